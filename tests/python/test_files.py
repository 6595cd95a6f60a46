"""Checkpoints and probes from Python, and checkpoints as h5py sees them."""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import hexact
import numpy as np
from hexact import Context, Mesh, Operator, Probes, Solver, Space, read_checkpoint, write_checkpoint
from numpy.testing import assert_allclose, assert_array_equal
from support import HAS_HDF5, LIBRARY, make_space, random

needs_hdf5 = unittest.skipUnless(HAS_HDF5, "HDF5 was not built")
needs_h5py = unittest.skipUnless(importlib.util.find_spec("h5py"), "there is no h5py")


class Checkpoints(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name, "state.h5")

    def march(self, backend, steps, restarts=False):
        """The heat equation, with a loose tolerance, so that the earlier solutions show in the result."""
        space = make_space(backend)
        mass, op = Operator.helmholtz(space, mass=1), Operator.helmholtz(space, diffusion=0.1, mass=1)
        solver = Solver(op, preconditioner="multigrid", rtol=1e-3, history=3)
        state = {"u": space.geometry()[0] ** 2, "step": 0, "solver": solver}
        if restarts:
            state = read_checkpoint(space, self.path, state)
        for step in range(state["step"], steps):
            state.update(u=solver.solve(mass @ state["u"]).x, step=step + 1)
        write_checkpoint(space, self.path, state)
        return self.path.read_bytes()

    @needs_hdf5
    def test_a_restart_on_another_back_end_ends_in_the_same_file(self):
        unbroken = self.march("cpu", 6)
        self.assertNotEqual(self.march("ref", 4), unbroken)
        self.assertEqual(self.march("cpu", 6, restarts=True), unbroken)

    @needs_hdf5
    @needs_h5py
    def test_h5py_reads_the_documented_format(self):
        import h5py

        mesh = Mesh.box(Context("cpu"), (3, 2))
        space, low = Space(mesh, 3), Space(mesh, 1)
        solver = Solver(Operator.helmholtz(space, mass=1), history=2)
        solutions = [solver.solve(random(70)).x for _ in range(3)]
        u, p, strain, k = random((2, 70)), random(12, np.float32), random((2, 2, 6, 25)), random(6)
        more = {"at_points": {"ε": strain}, "per_element": {"k": k}, "spaces": {"p": low}}
        write_checkpoint(space, self.path, {"u": u, "p": p, "time": 0.1, "solver": solver}, **more)
        with h5py.File(self.path) as file:
            self.assertEqual(set(file), {".coordinates", "u", "p", "time", "solver", "ε", "k"})
            self.assertEqual((file.attrs["hexact_checkpoint"], file["time"][()]), (1, 0.1))
            assert_array_equal(file["u"], space.restriction.gather(u).swapaxes(0, 1))
            assert_allclose(file["u"].attrs["positions"], [-1, -(0.2**0.5), 0.2**0.5, 1])
            assert_array_equal(file["p"][:, 0], low.restriction.gather(p))
            self.assertEqual(file["p"].dtype, np.float32)
            assert_array_equal(file["ε"], strain.reshape(4, 6, 25).swapaxes(0, 1))
            assert_array_equal(file["k"], k.reshape(6, 1, 1))
            assert_array_equal(file[".coordinates"], low.restriction.gather(low.geometry()).swapaxes(0, 1))
            self.assertEqual(file["solver"].attrs["solutions"], 2)
            assert_array_equal(file["solver/1.0"][:, 0], space.restriction.gather(solutions[1]))

        found = np.zeros_like(strain)
        read_checkpoint(space, self.path, {}, at_points={"ε": found})
        assert_array_equal(found, strain)
        for version, cause in (2, "format version 2.*later hexact"), (None, "no checkpoint of hexact"):
            with h5py.File(self.path, "r+") as file:
                file.attrs.pop("hexact_checkpoint")
                file.attrs.update({"hexact_checkpoint": version} if version else {})
            self.assertRaisesRegex(hexact.Error, cause, read_checkpoint, space, self.path, {"time": 0.0})

    def test_what_would_be_stored_wrongly_is_refused(self):
        space, frozen = make_space(), np.zeros(70)
        frozen.flags.writeable = False
        for call, items, cause in [
            (write_checkpoint, {"u": np.zeros((70, 2))}, "shape"),
            (write_checkpoint, {"seed": 2**53 + 1}, "no double"),
            (read_checkpoint, {"u": frozen}, "read-only"),
        ]:
            self.assertRaisesRegex(ValueError, cause, call, space, self.path, items)
        self.assertFalse(self.path.exists())

    @needs_hdf5
    @needs_h5py
    def test_a_file_that_h5py_has_open_can_be_read(self):
        import h5py

        space = make_space()
        write_checkpoint(space, self.path, {"time": 0.5})
        with h5py.File(self.path, "r"):
            self.assertEqual(read_checkpoint(space, self.path, {"time": 0.0}), {"time": 0.5})

    def test_without_hdf5_the_message_names_the_cure(self):
        prefix = self.path.parent
        shutil.copy(LIBRARY, prefix)
        shutil.copytree(Path(hexact.__file__).parent, prefix / "python/hexact", ignore=lambda *_: ["lib"])
        code = "from hexact import *; write_checkpoint(Space(Mesh.box(Context('cpu'), [1]), 1), 'x.h5', {'t': 0})"
        done = subprocess.run(
            [sys.executable, "-c", code],
            cwd=prefix / "python",
            env={},
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode == 0:
            self.skipTest("the module is installed where the library always looks")
        self.assertRegex(done.stderr, "Error: checkpoints need .* install HDF5 .*libhdf5-dev")
        self.assertEqual(list(prefix.glob("python/x.h5*")), [])


class Probing(unittest.TestCase):
    def test_values_and_gradients_take_the_shape_of_the_field(self):
        space = make_space()
        (x, y), points = space.geometry(), random((5, 2))
        probes, (a, b) = Probes(space, points), points.T
        assert_allclose(probes.values(x * y), a * b)
        assert_allclose(probes.values(np.array([[x, y]] * 3)), [[a, b]] * 3)
        assert_allclose(probes.values(np.concatenate([x, y])), [a, b])
        assert_allclose(probes.gradients(np.array([x * y, x * x])), [[b, a], [2 * a, 0 * a]], atol=1e-13)
        self.assertRaisesRegex(ValueError, "shape", probes.values, np.zeros((70, 2)))

    def test_a_point_outside_warns(self):
        space = make_space()
        with self.assertWarnsRegex(RuntimeWarning, r"\(2, 0\) lies outside"):
            probes = Probes(space, [[1, 1], [2, 0]])
        assert_array_equal(probes.elements, [5, -1])
        assert_allclose(probes.values(np.ones(70)), [1, np.nan])
