"""Filters a compilation database for clang-tidy, from standard input to standard output.

A file that is compiled several ways is linted in one. For cpu's kernels that is the portable one, as the x86
intrinsics take long to parse; kernels.c brings in the header of each other instruction set.
"""

import json
import re
import sys

chosen = {}
for entry in json.load(sys.stdin):
    vectors = re.search(r"targets/(?!portable)\w+\.h", entry["command"])
    if vectors and not entry["file"].endswith("/kernels.c"):
        continue
    # Clang cannot read another compiler's precompiled header.
    entry["command"] = re.sub(r" -include \S*cmake_pch\.h", "", entry["command"])
    chosen[entry["file"], vectors and vectors[0]] = entry
json.dump(list(chosen.values()), sys.stdout)
