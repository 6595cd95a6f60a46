"""hexact solve --output, read back by VTK."""

import os
import resource
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import numpy as np
from command import HEXACT, SANITIZED, CommandTest, run
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkIOImage import vtkPNGReader
from vtkmodules.vtkIOXML import vtkXMLPUnstructuredGridReader, vtkXMLUnstructuredGridReader

ELBOW = Path(__file__).parents[2] / "examples/meshes/elbow.msh"
LAGRANGE_TYPES = {1: 68, 2: 70, 3: 72}
RAMP = ["--source", 0, "--dirichlet", "xmin=0", "--dirichlet", "xmax=1", "--rtol", 1e-12]  # u = x


def read_grid(path):
    reader = vtkXMLPUnstructuredGridReader() if path.endswith(".pvtu") else vtkXMLUnstructuredGridReader()
    reader.SetFileName(path)
    reader.Update()
    return reader.GetOutput()


def read_picture(path):
    """[row from the top][column][red, green, blue], from 0 to 1."""
    reader = vtkPNGReader()
    reader.SetFileName(str(path))
    reader.Update()
    width, height, _ = reader.GetOutput().GetDimensions()
    pixels = vtk_to_numpy(reader.GetOutput().GetPointData().GetScalars())
    return pixels.reshape(height, width, -1)[::-1, :, :3] / 255


def probe(grid):
    """The position and u at a random place in each cell, by VTK's own shape functions."""
    values, places = grid.GetPointData().GetArray("u"), np.random.default_rng(1)
    for number in range(grid.GetNumberOfCells()):
        cell = grid.GetCell(number)
        position, weights = [0, 0, 0], [0] * cell.GetNumberOfPoints()
        cell.EvaluateLocation(reference(0), places.random(3).tolist(), position, weights)
        yield position, np.dot(weights, [values.GetTuple(cell.GetPointId(n)) for n in range(len(weights))])


def manufactured(position, dimension):
    terms = zip((2, 3, 1.5), (0.3, 0.6, 0.45), position[:dimension])
    return 1 / (1 + sum(weight * (x - centre) ** 2 for weight, centre, x in terms))


class Output(CommandTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, *arguments):
        return self.record("solve", *arguments, "--output", self.folder / name)["output"]

    def test_cells_hold_the_solution_between_their_nodes(self):
        for dimension, mesh in enumerate(
            ["box:3", "box:3x4", "box:3x4x3" if SANITIZED else "kershaw:6:0.7"], 1
        ):
            grid = read_grid(self.write("u.vtu", mesh, "--degree", 7, "--manufactured", "--components", 2))
            self.assertEqual(grid.GetCellType(0), LAGRANGE_TYPES[dimension])
            self.assertEqual(grid.GetNumberOfPoints(), grid.GetNumberOfCells() * 8**dimension)
            for position, u in probe(grid):
                third = [0] * (dimension == 2)  # which makes it a vector
                np.testing.assert_allclose(u, [manufactured(position, dimension)] * 2 + third, atol=2e-6)

    def test_a_curved_mesh_keeps_its_order_at_degree_1(self):
        grid = read_grid(self.write("u.vtu", ELBOW, "--degree", 1, "--precision", "f32"))
        self.assertEqual(grid.GetNumberOfPoints(), 27 * grid.GetNumberOfCells())
        for (x, y, z), _ in probe(grid):
            self.assertLess(np.hypot(np.hypot(x, y) - 3, z), 1.001)

    def test_pictures_match_their_colour_bar(self):
        for mesh in "box:4x3", "box:2x2x2", "kershaw:6:0.3":
            image = read_picture(self.write("u.png", mesh, *RAMP))
            row, bar = image[300, 24 : 24 + 640], image[24 : 24 + 640, 700]
            np.testing.assert_allclose(row, bar[::-1], atol=0.01)
            self.assertFalse((image[24 : 24 + 640, 24 : 24 + 640] == 1).all(axis=2).any(), "a pixel is blank")
            self.assertTrue((image[:, 720:] == 0).any(), "the bar has no labels")

    @unittest.skipUnless("MPIEXEC" in os.environ, "MPI was not built")
    def test_ranks_write_a_piece_each_and_one_picture(self):
        def launch(name, *arguments):
            command = [
                os.environ["MPIEXEC"],
                "-n",
                3,
                HEXACT,
                "solve",
                *arguments,
                "--output",
                self.folder / name,
            ]
            return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout

        name = 'a&"b" <é>'
        self.assertIn(f"{name}.pvtu", launch(f"{name}.vtu", "box:2x1", *RAMP, "--components", 2))
        self.assertEqual(len(list(self.folder.glob("*_?.vtu"))), 3)
        found = list(probe(read_grid(str(self.folder / f"{name}.pvtu"))))
        self.assertEqual(len(found), 2)
        for position, u in found:
            np.testing.assert_allclose(u, [position[0], position[0], 0])
        launch("ranks.png", ELBOW)
        np.testing.assert_allclose(
            read_picture(self.folder / "ranks.png"), read_picture(self.write("u.png", ELBOW)), atol=0.005
        )

    def test_what_cannot_be_written_is_refused(self):
        for name, cause in ("u.txt", ".vtu or .png"), ("none/u.vtu", "No such file"), ("u.png", "2D or 3D"):
            self.assert_refused(["solve", "box:2", "--output", self.folder / name], cause)

    def test_a_failed_write_keeps_the_old_file(self):
        def fill_the_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))  # what LLVM's OpenMP needs to start

        for name in "u.vtu", "u.png":
            path = self.folder / name
            path.write_text("old")
            command = [HEXACT, "solve", "box:4x4", "--output", path]
            done = subprocess.run(
                command, preexec_fn=fill_the_disk, capture_output=True, text=True, check=False
            )
            self.assertEqual((done.returncode, path.read_text()), (2, "old"), done.stderr)
        self.assertEqual(len(list(self.folder.iterdir())), 2)

    def test_links_and_permissions_stay(self):
        (self.folder / "store").mkdir()
        for ending, start in (".vtu", b"<?xml"), (".png", b"\x89PNG"):
            link, via, target = (self.folder / f"{name}{ending}" for name in ("link", "store/via", "store/u"))
            link.symlink_to(f"store/via{ending}")
            via.symlink_to(target)
            self.write(link.name, "box:2x2")  # the target is not there yet
            for mode in 0o600, 0o664:
                target.write_text("old")
                target.chmod(mode)
                self.write(link.name, "box:2x2")
                self.assertTrue(link.is_symlink() and via.is_symlink())
                self.assertTrue(target.read_bytes().startswith(start))
                self.assertEqual(target.stat().st_mode & 0o777, mode)
        self.assertEqual(len(list(self.folder.rglob("*"))), 7)

    def test_links_that_lead_to_no_plain_file_are_refused(self):
        os.mkfifo(self.folder / "pipe")
        for to, cause in (
            ("pipe", "not a plain file"),
            ("u.vtu", "symbolic links"),
            ("none/u", "No such file"),
        ):
            link = self.folder / "u.vtu"
            link.symlink_to(to)
            self.assert_refused(["solve", "box:2", "--output", link], cause)
            self.assertEqual(os.readlink(link), to)
            link.unlink()

    def test_a_solve_that_gets_nowhere_keeps_the_old_file(self):
        path = self.folder / "u.vtu"
        path.write_text("old")
        overflow = ["--diffusion", 1e308, "--mass", 1e308, "--dirichlet", "xmin=1e308"]
        self.assertNotIn("output", self.record("solve", "box:4x4", *overflow, "--output", path, status=1))
        self.assertEqual(path.read_text(), "old")
        self.record("solve", "box:4x4", "--max-iter", 2, "--output", path, status=1)
        self.assertEqual(read_grid(str(path)).GetNumberOfCells(), 16)

    def test_ctrl_c_while_writing_leaves_a_whole_file(self):
        path = self.folder / "u.vtu"
        line = [HEXACT, "solve", "box:300x300", "--rtol", "10", "--precond", "none", "--output", path]
        with subprocess.Popen(
            line, stdout=subprocess.DEVNULL, env={**os.environ, "HEXACT_BACKEND": "cpu"}
        ) as process:
            while not any(self.folder.iterdir()) and process.poll() is None:
                time.sleep(0.001)
            process.send_signal(signal.SIGINT)
        self.assertEqual(list(self.folder.iterdir()), [path])
        self.assertEqual(read_grid(str(path)).GetNumberOfCells(), 300 * 300)

    def test_the_report_ends_by_naming_the_file(self):
        self.assertTrue(run("solve", "box:2x2", "--output", self.folder / "u.png").stdout.endswith("u.png\n"))


if __name__ == "__main__":
    unittest.main()
