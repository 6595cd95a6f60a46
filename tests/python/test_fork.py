"""A pool of forked workers after the parent has used threads, which is multiprocessing's default before 3.14."""

import os
import signal
import subprocess
import sys
import unittest

PROGRAM = """
import ctypes, multiprocessing, sys

def make(backend):
    import hexact
    space = hexact.Space(hexact.Mesh.box(hexact.Context(backend), (4, 4, 4)), degree=3)
    return space, hexact.Operator.helmholtz(space, diffusion=1, mass=1)

def solve(space, op):
    return space.restriction.digest(op.solve(space.geometry()[0]).x)

def with_own_context(_):
    return solve(*make("cpu"))

def with_parents_context(_):
    return solve(*parents)

def in_pool(work):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        return pool.map(work, range(3))
"""


class Pools(unittest.TestCase):
    def assert_one_digest(self, count, script):
        """In a new interpreter, so that it alone decides what is loaded and which threads have run."""
        settings = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive", "HEXACT_CPU_GRAIN": "256"}
        with subprocess.Popen(
            [sys.executable, "-B", "-c", PROGRAM + script],
            env={**os.environ, **settings},
            stdout=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            try:
                digests = process.communicate(timeout=120)[0].split()
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                self.fail("the pool hangs")
        self.assertEqual((process.returncode, len(digests), len(set(digests))), (0, count, 1))

    def test_after_a_solve_in_the_parent(self):
        script = """
parents = make("cpu")
print(solve(*parents), *in_pool(with_own_context), *in_pool(with_parents_context), solve(*parents))
"""
        self.assert_one_digest(8, script)

    def test_when_another_library_had_the_threads_and_only_the_workers_import_hexact(self):
        script = """
region = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
ctypes.CDLL("libgomp.so.1").GOMP_parallel(region, None, 2, 0)
assert "hexact" not in sys.modules
print(*in_pool(with_own_context), solve(*make("ref")))
"""
        self.assert_one_digest(4, script)


if __name__ == "__main__":
    unittest.main()
