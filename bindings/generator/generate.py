#!/usr/bin/env python3
"""Rewrites what is made from the public headers. With --check, it only fails if any of that is out of date."""

import argparse
import sys

import fortran
import headers
import python
import reference


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    core = headers.in_order()
    everything = [*core, headers.ROOT / "include/hexact/mpi.h"]
    texts = {
        "bindings/fortran/hexact.f90": fortran.core(headers.read(core)),
        "bindings/fortran/hexact_mpi.f90": fortran.mpi(headers.read(everything)),
        "bindings/python/hexact/_api.py": python.declarations(headers.read(core)),
        "docs/api.md": reference.page(everything),
    }
    stale = 0
    for name, text in texts.items():
        path = headers.ROOT / name
        if not check:
            path.write_text(text)
        elif path.read_text() != text:
            print(f"{name} is out of date: run bindings/generator/generate.py", file=sys.stderr)
            stale = 1
    return stale


if __name__ == "__main__":
    sys.exit(main())
