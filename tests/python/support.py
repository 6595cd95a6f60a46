"""For the tests of the Python package, wherever it is installed:

HEXACT_MODULE_DIR=build/tests/emulated python3 -m unittest discover tests/python
"""

import functools
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from hexact import Context, Error, Mesh, Operator, Space, _library

LIBRARY = Path(_library.lib._name)
HAS_HDF5 = LIBRARY.with_name("libhexact_hdf5.so").exists()
random = np.random.default_rng(1).random


@functools.cache
def is_present(backend):
    try:
        return bool(Context(backend))
    except Error:
        return False


def backends():
    """cpu, and those with a memory of their own: the emulator, and any real GPU."""
    return ["cpu", *filter(is_present, ["emulated_cuda", "cuda", "hip"])]


def make_space(backend="cpu", cells=(3, 2), **options):
    return Space(Mesh.box(Context(backend), cells, warp=0.5), 3, **options)


def helmholtz(backend="cpu", **options):
    """It has 70 nodes."""
    return Operator.helmholtz(make_space(backend), diffusion=1, mass=2, **options)


def in_threads(function, count):
    """The results of function(0) to function(count - 1), which start together."""
    start = threading.Barrier(count)
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda number: (start.wait(), function(number))[1], range(count)))


def isolated(test):
    """Runs a test in a process of its own, which must neither crash, hang nor ignore an exception."""

    @functools.wraps(test)
    def run(self):
        if os.environ.get("ISOLATED_TEST") == self.id():
            return test(self)
        done = subprocess.run(
            [sys.executable, "-B", "-m", "unittest", self.id()],
            cwd=os.path.dirname(__file__),
            env={**os.environ, "ISOLATED_TEST": self.id(), "OMP_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("Exception ignored", done.stderr)

    return run
