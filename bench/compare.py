#!/usr/bin/env python3
"""Times hexact beside libCEED, and writes results.json, tables.md and two plots.

hexact runs on HEXACT_BACKEND. Each case has a process of its own. Several are set up at once, and then timed
one at a time while the others wait. It needs NumPy, and Matplotlib for the plots.

Wherever libCEED is timed as an operator, both libraries also do a small problem of that kind on the same data,
and their answers must agree to rounding.
"""

import argparse
import json
import math
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import report
from cases import BASES, DENSE, SIZES_DEGREE, STUDIES, Case, all_cases
from ours import Hexact
from peer import Ceed, compile_qfunctions
from problems import Work

# Of the largest entry. F - H cancels at small strains, which costs the residual some five digits.
TOLERANCE = 1e-10


def seconds_of(call: Callable[[], object], work: Work) -> float:
    """The median of five batches of about 10 ms, or of three calls if one takes over 0.2 s."""

    def batch(repeats: int) -> float:
        work.synchronize()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        work.synchronize()
        return (time.perf_counter() - start) / repeats

    first = batch(1)
    if first > 0.2:
        return statistics.median([first, batch(1), batch(1)])
    repeats = math.ceil(0.01 / batch(2))
    return statistics.median(batch(repeats) for _ in range(5))


def difference(case: Case, hexact: Hexact, ceed: Ceed) -> float:
    """The largest between the two libraries' answers, over the largest entry."""
    pairs = []
    if case.work in DENSE:
        pairs.append((hexact.work(case), ceed.work(case)))
    else:
        for shape in ("straight", "curved"):
            space = hexact.space(replace(case, series=shape))
            pairs.append((hexact.work_on(case, space), ceed.work_on(case, hexact.mesh_of(case, space))))
    differences = []
    for ours, theirs in pairs:
        for n, answer in enumerate(theirs.answers):
            ours.calls[n]()
            theirs.calls[n]()
            a, b = hexact.read(ours.answers[n]), ceed.read(answer)
            differences.append(np.abs(a - b).max() / np.abs(b).max())
    return float(np.max(differences))


def set_up(case: Case, options: argparse.Namespace) -> Work:
    def ceed() -> Ceed:
        resource = options.basis_resource if case.work in BASES else options.resource
        return Ceed(options.libceed, resource, options.scratch / "qfunctions.so")

    if case.series == "libCEED":
        return ceed().work(case)
    if case.study == "start":
        os.environ["HEXACT_CACHE_DIR"] = str(options.scratch / "cache")
    hexact = Hexact(options.hexact)
    if case.series != "check":
        return hexact.work(case, options.mesh)
    found = difference(case, hexact, ceed())
    return Work([], hexact.synchronize, 0, {"difference": lambda: found})


def serve(case: Case, options: argparse.Namespace, parent: Connection) -> None:
    """Sets up, says so, waits for its turn, reports, and waits until all are done."""
    work = set_up(case, options)
    for call in work.calls:
        call()
    work.synchronize()
    parent.send("ready")
    parent.recv()
    rates = [1e-9 * work.amount / seconds_of(call, work) for call in work.calls]
    parent.send(
        {"amount": work.amount, "rates": rates} | {name: find() for name, find in work.figures.items()}
    )
    parent.recv()


class Worker:
    """A case's process. One that dies or is late is reported, and gives no result."""

    def __init__(self, case: Case, options: argparse.Namespace) -> None:
        self.case = case
        self.pipe, there = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("fork").Process(target=serve, args=(case, options, there))
        self.process.start()
        there.close()

    def reply(self, deadline: float, message: str = "") -> Any:
        try:
            if message:
                self.pipe.send(message)
            if self.pipe.poll(max(0, deadline - time.monotonic())):
                return self.pipe.recv()
            print(f"took too long: {self.case}", file=sys.stderr)
        except (EOFError, OSError):
            print(f"failed: {self.case}", file=sys.stderr)
        self.process.kill()
        return None


def run_round(cases: list[Case], options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    workers = [Worker(case, options) for case in cases]
    deadline = time.monotonic() + options.patience
    for worker in [worker for worker in workers if worker.reply(deadline)]:
        if result := worker.reply(time.monotonic() + options.patience, "your turn"):
            yield asdict(worker.case) | result
    for worker in workers:
        worker.process.kill()
    for worker in workers:
        worker.process.join()


def rounds(cases: list[Case], jobs: int, memory: float) -> Iterator[list[Case]]:
    """Groups the largest first, so that cases which take long to set up do so together."""
    group: list[Case] = []
    for case in sorted(cases, key=lambda case: (case.work in BASES, case.degree)):
        if group and (len(group) == jobs or sum(c.device_bytes() for c in [*group, case]) > memory):
            yield group
            group = []
        group.append(case)
    yield group


def is_wanted(case: Case, options: argparse.Namespace) -> bool:
    return (
        case.study in options.studies
        and (options.libceed or case.series not in ("libCEED", "check"))
        and all(not some or getattr(case, key) in some for key, some in options.only.items())
    )


def measure(options: argparse.Namespace) -> list[dict[str, Any]]:
    results = list(run_round([Case("copy", "own", "copy", 0, min(2**26, 4 * options.size))], options))
    probe = [Case("mesh", "file", "bp5", SIZES_DEGREE, 0)] if options.mesh else []
    mesh_nodes = sum(result["amount"] for result in run_round(probe, options))
    cases = [case for case in all_cases(options.size, mesh_nodes) if is_wanted(case, options)]
    if options.libceed and any(case.study in ("solids", "dense") for case in cases):
        checkout = options.checkout or Path(options.libceed).resolve().parents[1]
        compile_qfunctions(checkout.resolve(), options.scratch / "qfunctions.so")
    done = 0
    for group in rounds(cases, options.jobs, 1e9 * options.memory):
        results += run_round(group, options)
        (options.output / "results.json").write_text(json.dumps(results, indent=0))
        done += len(group)
        print(f"{done} of {len(cases)} cases", file=sys.stderr)
    options.failures = len(cases) + 1 - len(results)
    for result in results:
        if not result.get("difference", 0) <= TOLERANCE:
            print(f"the libraries disagree: {result}", file=sys.stderr)
            options.failures += 1
    return results


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("libceed", nargs="?", help="the path of libceed.so; without it, hexact is timed alone")
    add("--checkout", type=Path, help="its source, if that is not the folder above the library's")
    add("--hexact", default=str(Path(__file__).parents[1] / "build/lib/libhexact.so"), help="its path")
    add("--resource", default="/gpu/cuda/gen", help="libCEED's back end for operators")
    add("--basis-resource", default="/gpu/cuda/shared", help="and for bases")
    add("--size", type=float, default=2e7, help="unknowns")
    add("--mesh", default="", help="a 3D Gmsh file, to time beside a curved box of its size")
    add("--studies", nargs="+", choices=STUDIES, default=STUDIES, help="which to run")
    add("--works", nargs="+", help="only these, such as neo-jacobian")
    add("--series", nargs="+", help="only these, such as straight libCEED")
    add("--degrees", nargs="+", type=int, help="only these")
    add("--patience", type=float, default=300, help="seconds that a case may take to set up, and to be timed")
    add("--jobs", type=int, default=os.cpu_count(), help="cases to set up at once")
    add("--memory", type=float, default=70, help="GB of device memory that they may share")
    add("--output", type=Path, default=Path("build/comparison"), help="a folder")
    add("--redraw", action="store_true", help="time nothing, and use the folder's results.json")
    parser.set_defaults(failures=0)
    options = parser.parse_args()
    options.only = {"work": options.works, "series": options.series, "degree": options.degrees}
    for path in (options.libceed, options.mesh, None if options.redraw else options.hexact):
        if path and not Path(path).is_file():
            parser.error(f"{path} is not a file")

    options.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        results = (
            json.loads((options.output / "results.json").read_text()) if options.redraw else measure(options)
        )
    report.write(results, options.output)
    return 1 if options.failures else 0


if __name__ == "__main__":
    sys.exit(main())
