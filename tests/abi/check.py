#!/usr/bin/env python3
"""Usage: tests/abi/check.py FOLDER [--record]

Builds the library with debug information in FOLDER, and fails if it would break a program that was written against
the recorded interface. hexact.abi has the functions and types, for abidiff. names.txt has what no symbol shows:
the constants, and the inline and MPI functions.
"""

import os
import subprocess
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.dont_write_bytecode = True
sys.path.insert(0, str(ROOT / "bindings/generator"))
import headers

FOLDER = Path(sys.argv[1]).resolve()


def spelled(variable):
    return "const " * variable.const + variable.base + "*" * variable.stars + "[]" * len(variable.extents)


def names():
    api = headers.read([*headers.in_order(), ROOT / "include/hexact/mpi.h"])
    found = [f"{name} = {value}" for name, value in api.constants.items() if not name.endswith("_VERSION")]
    found += [f"{name}.{field.name}" for name, fields in api.structs.items() for field in fields]
    for name, function in api.public().items():
        found.append(f"{spelled(function.result)} {name}({', '.join(map(spelled, function.parameters))})")
    return sorted(found)


def describe_library():
    options = ["-DHEXACT_TESTS=OFF", "-DHEXACT_SIMD=OFF", "-DHEXACT_SHAPES=few", "-DCMAKE_BUILD_TYPE=Debug"]
    configure = ["cmake", "-S", ROOT, "-B", FOLDER, "-G", "Ninja", "--log-level=WARNING", *options]
    subprocess.run(configure, check=True, env={**os.environ, "CFLAGS": ""})
    subprocess.run(["cmake", "--build", FOLDER, "--target", "hexact"], check=True, stdout=subprocess.DEVNULL)
    portable = [
        "--no-corpus-path",
        "--no-comp-dir-path",
        "--no-show-locs",
        "--short-locs",
        "--no-architecture",
    ]
    public = ["--headers-dir", ROOT / "include", "--drop-private-types", "--exported-interfaces-only"]
    command = ["abidw", *portable, "--no-elf-needed", *public, "--suppressions", HERE / "private.suppr"]
    return subprocess.run(
        [*command, FOLDER / "lib/libhexact.so"], check=True, capture_output=True, text=True
    ).stdout


def breaks(old, new):
    """abidiff's report, or nothing."""
    paths = FOLDER / "old.abi", FOLDER / "new.abi"
    for path, text in zip(paths, (old, new)):
        path.write_text(text)
    command = ["abidiff", "--no-added-syms", "--suppressions", HERE / "allowed.suppr", *paths]
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    return (done.stdout + done.stderr or "abidiff failed") if done.returncode else ""


class Interface(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.recorded, cls.built = (HERE / "hexact.abi").read_text(), describe_library()

    def test_the_library_keeps_its_functions_and_types(self):
        report = breaks(self.recorded, self.built)
        self.assertFalse(report, report)

    def test_the_headers_keep_their_names(self):
        self.assertEqual(set((HERE / "names.txt").read_text().splitlines()) - set(names()), set())

    def test_a_break_would_be_seen(self):
        for old, new in [
            ("hx_operator_apply", "hx_operator_use"),
            ("name='HX_F32' value='1'", "name='HX_F32' value='2'"),
            ("layout-offset-in-bits='64'", "layout-offset-in-bits='96'"),
        ]:
            with self.subTest(old):
                self.assertTrue(breaks(self.recorded, self.recorded.replace(old, new)))


if __name__ == "__main__":
    if "--record" in sys.argv:
        (HERE / "hexact.abi").write_text(describe_library())
        (HERE / "names.txt").write_text("".join(f"{name}\n" for name in names()))
    else:
        unittest.main(argv=sys.argv[:1])
