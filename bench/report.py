"""The tables and plots of a comparison. A rate is in GDOF/s; or GB/s for a basis or a copy, and G entries/s
for assembly. A case that is missing shows as nan."""

import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from cases import (
    ASSEMBLY_SIZES,
    BASES,
    DEGREES,
    DENSE,
    DENSE_POINTS,
    FORM_DEGREES,
    OPERATORS,
    SIZES_DEGREE,
    SOLID_DEGREES,
    SOLIDS,
    Case,
)

Results = list[dict[str, Any]]

# Each series of hexact, its name, and what it is divided by.
SERIES = {
    "straight": ("straight", "libCEED"),
    "curved": ("curved", "libCEED"),
    "own": ("own offsets and D", "libCEED"),
    "vector": ("straight, 3 components", "straight"),
    "f32": ("straight, float", "straight"),
}
STUDY_DEGREES: dict[str, Iterable[int]] = {
    "solids": SOLID_DEGREES,
    "form": FORM_DEGREES,
    "dense": DENSE_POINTS,
    "assembly": ASSEMBLY_SIZES,
}
STYLES = {"straight": "C0o-", "curved": "C2s-", "own": "C1^-", "libCEED": "kx--"}


def select(results: Results, **wanted: object) -> Results:
    return [result for result in results if all(result[key] == value for key, value in wanted.items())]


def by_degree(results: Results, study: str, series: str, work: str, call: int = 0) -> list[float]:
    found = {r["degree"]: r["rates"][call] for r in select(results, study=study, series=series, work=work)}
    return [found.get(degree, math.nan) for degree in STUDY_DEGREES.get(study, DEGREES)]


def divide(a: list[float], b: list[float]) -> list[float]:
    return [x / y for x, y in zip(a, b)]


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def heading(*cells: object) -> str:
    return "\n" + row(*cells) + "\n" + "|---" * len(cells) + "|"


def summary(name: str, ratios: list[float]) -> str:
    return row(name, *(f"{value:.2f}" for value in (geometric_mean(ratios), min(ratios), max(ratios))))


def figures(name: str, values: list[float], mean: bool = False) -> str:
    return row(name, *(f"{value:#.3g}" for value in values), f"{geometric_mean(values):#.3g}" if mean else "")


def beside_peer(results: Results, study: str, work: str, unit: str, *series: str) -> Iterator[str]:
    peer = by_degree(results, study, "libCEED", work)
    yield heading(f"{work}, {unit}, degree", *STUDY_DEGREES[study], "geometric mean")
    yield figures("libCEED", peer)
    for name in series:
        ours = by_degree(results, study, name, work)
        yield figures(name, ours)
        yield figures(f"{name} / libCEED", divide(ours, peer), mean=True)


def in_applies(results: Results, study: str, series: str, work: str, call: int, name: str) -> str:
    costs = divide(by_degree(results, study, series, work), by_degree(results, study, series, work, call))
    return figures(f"{series}: {name}, in applies", costs, mean=True)


def solid_tables(results: Results, copy: float) -> Iterator[str]:
    def each(series: str, work: str, figure: Callable[[dict[str, Any]], float]) -> list[float]:
        found = {r["degree"]: figure(r) for r in select(results, study="solids", series=series, work=work)}
        return [found.get(degree, math.nan) for degree in SOLID_DEGREES]

    def share_of_copy(r: dict[str, Any]) -> float:
        case = Case(r["study"], r["series"], r["work"], r["degree"], r["size"])
        return float(100 * r["rates"][0] * 8 * (2 + case.planes * case.all_points / r["amount"]) / copy)

    for work in SOLIDS:
        yield from beside_peer(results, "solids", work, "GDOF/s", "straight", "curved")
        if work == "elasticity":
            yield figures("own offsets and D", by_degree(results, "solids", "own", work))
            yield figures(
                "the same, % of copy with its 45 planes", each("own", work, share_of_copy), mean=True
            )
        for series in ("straight", "curved") if work == "neo-jacobian" else ():
            yield in_applies(results, "solids", series, work, 1, "the diagonal")
            yield in_applies(results, "solids", series, work, 2, "a new state")
            yield figures(f"{series}: bytes a point", each(series, work, lambda r: float(r["bytes a point"])))


def form_tables(results: Results) -> Iterator[str]:
    yield heading("BP3, GDOF/s, degree", *FORM_DEGREES, "geometric mean")
    for shape, series in (("straight", "form"), ("curved", "curved form")):
        built_in, form = (by_degree(results, "form", name, "bp3") for name in (shape, series))
        yield figures(f"{shape}, built in", built_in)
        yield figures(f"{shape}, as a form", form)
        yield figures("form / built in", divide(form, built_in), mean=True)


def dense_tables(results: Results) -> Iterator[str]:
    for work in DENSE:
        yield from beside_peer(results, "dense", work, "GDOF/s", "own")
        yield from (
            in_applies(results, "dense", series, work, 1, "the diagonal") for series in ("own", "libCEED")
        )


def operator_tables(results: Results) -> Iterator[str]:
    rates = {(s, w): by_degree(results, "degree", s, w) for s in ("libCEED", *SERIES) for w in OPERATORS}
    timed = {s: SERIES[s] for s in SERIES if select(results, study="degree", series=s)}
    yield heading("ratio", "geometric mean", "least", "most")
    for series, (name, base) in timed.items():
        ratios = [a / b for work in OPERATORS for a, b in zip(rates[series, work], rates[base, work])]
        yield summary(f"{name} / {base}", ratios)
    for work in OPERATORS:
        yield heading(f"{work.upper()}, GDOF/s, degree", *DEGREES)
        yield row("libCEED", *(f"{rate:#.3g}" for rate in rates["libCEED", work]))
        for series, (name, base) in timed.items():
            pairs = zip(rates[series, work], rates[base, work])
            yield row(name, *(f"**{a:#.3g}**" if a < b else f"{a:#.3g}" for a, b in pairs))


def basis_tables(results: Results, copy: float) -> Iterator[str]:
    ours: list[float] = []
    theirs: list[float] = []
    yield heading("% of copy (libCEED's), degree", *DEGREES)
    for work in BASES:
        for direction, suffix in enumerate(("", " transposed")):
            own, peer = (
                by_degree(results, "basis", series, work, direction) for series in ("own", "libCEED")
            )
            cells = (f"{100 * a / copy:.0f} ({100 * b / copy:.0f})" for a, b in zip(own, peer))
            yield row(f"{work[-1]}D {work[:-1]}{suffix}", *cells)
            ours += own
            theirs += peer
    yield heading("ratio", "geometric mean", "least", "most")
    yield summary("hexact / copy", [a / copy for a in ours])
    yield summary("hexact / libCEED", [a / b for a, b in zip(ours, theirs)])


def tables(results: Results) -> Iterator[str]:
    copy = next((r["rates"][0] for r in select(results, study="copy")), math.nan)
    yield f"A copy moves {copy:.0f} GB/s."
    if select(results, study="degree"):
        yield from operator_tables(results)
    if select(results, study="basis"):
        yield from basis_tables(results, copy)
    if select(results, study="mesh"):
        yield heading(f"GDOF/s at degree {SIZES_DEGREE}", "unknowns", *map(str.upper, OPERATORS))
        for series, name in (("file", "the mesh"), ("twin", "curved box")):
            found = select(results, study="mesh", series=series)
            if found:
                yield row(name, found[0]["amount"], *(f"{result['rates'][0]:.1f}" for result in found))
    if select(results, study="solids"):
        yield from solid_tables(results, copy)
    if select(results, study="form"):
        yield from form_tables(results)
    if select(results, study="dense"):
        yield from dense_tables(results)
    if select(results, study="assembly"):
        yield from beside_peer(results, "assembly", "assemble", "G entries/s", "straight")
    if starts := select(results, study="start"):
        yield heading("from the text to the first Neo-Hookean apply", "seconds")
        yield from (row(f"{r['series']} cache", f"{r['seconds']:#.3g}") for r in starts)
    if checks := select(results, series="check"):
        yield heading("the libraries' answers", "cases", "largest difference")
        for work in dict.fromkeys(r["work"] for r in checks):
            differences = [r["difference"] for r in select(checks, work=work)]
            yield row(work, len(differences), f"{np.max(differences):.1e}")


def label(series: str) -> str:
    return f"hexact, {SERIES[series][0]}" if series in SERIES else series


def draw(results: Results, folder: Path) -> None:
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "hexact", "axes.grid": True, "grid.alpha": 0.3})
    degrees, sizes = (
        Figure(figsize=(10, 3.4), layout="constrained"),
        Figure(figsize=(6, 3.4), layout="constrained"),
    )
    for axes, work in zip(degrees.subplots(1, len(OPERATORS), sharey=True), OPERATORS):
        for series, style in STYLES.items():
            axes.plot(DEGREES, by_degree(results, "degree", series, work), style, label=label(series))
        axes.set(title=work.upper(), xlabel="degree", xticks=DEGREES)
    degrees.axes[1].legend()
    axes = sizes.subplots()
    for series in ("straight", "curved", "libCEED"):
        found = select(results, study="size", series=series)
        axes.plot(
            [r["amount"] for r in found], [r["rates"][0] for r in found], STYLES[series], label=label(series)
        )
    axes.set(title=f"BP5, degree {SIZES_DEGREE}", xlabel="unknowns", xscale="log")
    axes.legend()
    for study, figure in (("degree", degrees), ("size", sizes)):
        figure.axes[0].set(ylabel="GDOF/s", ylim=(0, None))
        if select(results, study=study):
            figure.savefig(folder / f"throughput-{study}.svg", metadata={"Date": None, "Creator": None})


def write(results: Results, folder: Path) -> None:
    text = "\n".join(tables(results)) + "\n"
    (folder / "tables.md").write_text(text)
    print(text, end="")
    if select(results, study="degree") or select(results, study="size"):
        draw(results, folder)
