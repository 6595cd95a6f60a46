"""The tables and plots of a comparison. A rate is in GDOF/s, or in GB/s for a basis or a copy."""

import math
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from cases import BASES, DEGREES, OPERATORS, SIZES_DEGREE

Results = list[dict[str, Any]]

# Each series of hexact, its name, and what it is divided by.
SERIES = {
    "straight": ("straight", "libCEED"),
    "curved": ("curved", "libCEED"),
    "own": ("own offsets and D", "libCEED"),
    "vector": ("straight, 3 components", "straight"),
    "f32": ("straight, float", "straight"),
}
STYLES = {"straight": "C0o-", "curved": "C2s-", "own": "C1^-", "libCEED": "kx--"}


def select(results: Results, **wanted: object) -> Results:
    return [result for result in results if all(result[key] == value for key, value in wanted.items())]


def by_degree(results: Results, study: str, series: str, work: str, direction: int = 0) -> list[float]:
    found = {
        r["degree"]: r["rates"][direction] for r in select(results, study=study, series=series, work=work)
    }
    return [found.get(degree, math.nan) for degree in DEGREES]


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def heading(*cells: object) -> str:
    return "\n" + row(*cells) + "\n" + "|---" * len(cells) + "|"


def summary(name: str, ratios: list[float]) -> str:
    return row(name, *(f"{value:.2f}" for value in (geometric_mean(ratios), min(ratios), max(ratios))))


def operator_tables(results: Results) -> Iterator[str]:
    rates = {(s, w): by_degree(results, "degree", s, w) for s in ("libCEED", *SERIES) for w in OPERATORS}
    yield heading("ratio", "geometric mean", "least", "most")
    for series, (name, base) in SERIES.items():
        ratios = [a / b for work in OPERATORS for a, b in zip(rates[series, work], rates[base, work])]
        yield summary(f"{name} / {base}", ratios)
    for work in OPERATORS:
        yield heading(f"{work.upper()}, GDOF/s, degree", *DEGREES)
        yield row("libCEED", *(f"{rate:#.3g}" for rate in rates["libCEED", work]))
        for series, (name, base) in SERIES.items():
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
    copy = select(results, study="copy")[0]["rates"][0]
    yield f"A copy moves {copy:.0f} GB/s."
    if select(results, study="degree"):
        yield from operator_tables(results)
    if select(results, study="basis"):
        yield from basis_tables(results, copy)
    if select(results, study="mesh"):
        yield heading(f"GDOF/s at degree {SIZES_DEGREE}", "unknowns", *map(str.upper, OPERATORS))
        for series, name in (("file", "the mesh"), ("twin", "curved box")):
            found = select(results, study="mesh", series=series)
            yield row(name, found[0]["amount"], *(f"{result['rates'][0]:.1f}" for result in found))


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
    draw(results, folder)
