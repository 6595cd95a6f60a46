"""Runs clang-tidy on the kernel sources, under the emulator's prelude: lint_kernels.py RECORDS

RECORDS is the folder of the emulator's logs, which the tests leave in build/tests/native/records.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from programs import SOURCES, recorded, widest

# For each vendor: a precision, part of the name of the kernels to lint, and the macros of its compiler.
VENDORS = {
    "cuda": (64, "", ["-D__CUDA_ARCH__=900"]),
    "hip": (32, "matrix", ["-D__gfx90a__", "-DHX_WARP=64"]),
}

WAIVED = [
    # A kernel's shape is a set of constants, so some conditions, branches and values are always trivial.
    "misc-redundant-expression",
    "bugprone-branch-clone",
    "bugprone-sizeof-expression",
    "clang-analyzer-deadcode.DeadStores",
    # C++ idioms that the C side, which shares these headers and macros, does not have.
    "misc-use-anonymous-namespace",
    "misc-const-correctness",
    "performance-enum-size",
    # It misses a write whose index depends on a template's argument.
    "readability-non-const-parameter",
]


def lint(vendor, folder):
    precision, wanted, macros = VENDORS[vendor]
    files = []
    for (kernel, bits), programs in recorded(sys.argv[1], vendor).items():
        if bits == precision and wanted in kernel:
            files.append(Path(folder, f"{vendor}_{kernel}.cpp"))
            files[-1].write_text(widest(programs))
    checks = ",".join(f"-{check}" for check in WAIVED)
    prelude = SOURCES.parent / "tests/emulator/prelude.h"
    tidy = ["clang-tidy-19", "--quiet", f"--config-file={SOURCES.parent}/.clang-tidy", f"--checks={checks}"]
    flags = ["-std=c++17", f"-I{SOURCES}", f"-I{SOURCES}/native/{vendor}", f"-include{prelude}", *macros]
    return subprocess.Popen([*tidy, *files, "--", *flags])


with tempfile.TemporaryDirectory() as scratch:
    statuses = [process.wait() for process in [lint(vendor, scratch) for vendor in VENDORS]]
    sys.exit(any(statuses))
