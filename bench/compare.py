#!/usr/bin/env python3
"""Times hexact beside libCEED, and writes results.json, tables.md and two plots.

hexact runs on HEXACT_BACKEND. Each case has a process of its own. Several are set up at once, and then timed
one at a time while the others wait. It needs NumPy and Matplotlib.
"""

import argparse
import json
import math
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import report
from cases import BASES, SIZES_DEGREE, Case, all_cases
from libraries import Ceed, Hexact, Work


def seconds_of(call: Callable[[], object], work: Work) -> float:
    """The median of five batches of about 10 ms."""

    def batch(repeats: int) -> float:
        work.synchronize()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        work.synchronize()
        return (time.perf_counter() - start) / repeats

    repeats = math.ceil(0.01 / batch(3))
    return statistics.median(batch(repeats) for _ in range(5))


def serve(case: Case, options: argparse.Namespace, parent: Connection) -> None:
    """Sets up, says so, waits for its turn, reports the rates, and waits until all are done."""
    if case.series == "libCEED":
        resource = options.basis_resource if case.work in BASES else options.resource
        work = Ceed(options.libceed, resource).work(case)
    else:
        work = Hexact(options.hexact).work(case, options.mesh)
    for call in work.calls:
        call()
    work.synchronize()
    parent.send(work.amount)
    parent.recv()
    parent.send([1e-9 * work.amount / seconds_of(call, work) for call in work.calls])
    parent.recv()


def run_round(cases: list[Case], options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """A case whose process dies has its cause on standard error, and no result."""
    workers = []
    for case in cases:
        here, there = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(target=serve, args=(case, options, there))
        process.start()
        there.close()
        workers.append((case, here, process))
    ready = []
    for case, pipe, _ in workers:
        try:
            ready.append((case, pipe, pipe.recv()))
        except EOFError:
            print(f"failed: {case}", file=sys.stderr)
    for case, pipe, amount in ready:
        pipe.send("your turn")
        yield asdict(case) | {"amount": amount, "rates": pipe.recv()}
    for _, _, process in workers:
        process.kill()
    for _, _, process in workers:
        process.join()


def rounds(cases: list[Case], jobs: int, memory: float) -> Iterator[list[Case]]:
    """Groups the largest first, so that cases which take long to set up do so together."""
    group: list[Case] = []
    for case in sorted(cases, key=lambda case: (case.work in BASES, case.degree)):
        if group and (len(group) == jobs or sum(c.device_bytes() for c in [*group, case]) > memory):
            yield group
            group = []
        group.append(case)
    yield group


def measure(options: argparse.Namespace) -> list[dict[str, Any]]:
    results = list(run_round([Case("copy", "own", "copy", 0, min(2**26, 4 * options.size))], options))
    probe = [Case("mesh", "file", "bp5", SIZES_DEGREE, 0)] if options.mesh else []
    mesh_nodes = sum(result["amount"] for result in run_round(probe, options))
    cases = [
        case
        for case in all_cases(options.size, mesh_nodes)
        if case.study in options.studies and (options.libceed or case.series != "libCEED")
    ]
    done = 0
    for group in rounds(cases, options.jobs, 1e9 * options.memory):
        results += run_round(group, options)
        (options.output / "results.json").write_text(json.dumps(results, indent=0))
        done += len(group)
        print(f"{done} of {len(cases)} cases", file=sys.stderr)
    options.failures = len(cases) + 1 - len(results)
    return results


def main() -> int:
    studies = ["degree", "basis", "size", "mesh"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("libceed", nargs="?", help="the path of libceed.so; without it, hexact is timed alone")
    add("--hexact", default=str(Path(__file__).parents[1] / "build/lib/libhexact.so"), help="its path")
    add("--resource", default="/gpu/cuda/gen", help="libCEED's back end for operators")
    add("--basis-resource", default="/gpu/cuda/shared", help="and for bases")
    add("--size", type=float, default=2e7, help="unknowns")
    add("--mesh", default="", help="a 3D Gmsh file, to time beside a curved box of its size")
    add("--studies", nargs="+", choices=studies, default=studies, help="which to run")
    add("--jobs", type=int, default=os.cpu_count(), help="cases to set up at once")
    add("--memory", type=float, default=70, help="GB of device memory that they may share")
    add("--output", type=Path, default=Path("build/comparison"), help="a folder")
    add("--redraw", action="store_true", help="time nothing, and use the folder's results.json")
    parser.set_defaults(failures=0)
    options = parser.parse_args()
    for path in (options.libceed, options.mesh, None if options.redraw else options.hexact):
        if path and not Path(path).is_file():
            parser.error(f"{path} is not a file")

    options.output.mkdir(parents=True, exist_ok=True)
    results = (
        json.loads((options.output / "results.json").read_text()) if options.redraw else measure(options)
    )
    report.write(results, options.output)
    return 1 if options.failures else 0


if __name__ == "__main__":
    sys.exit(main())
