"""Meshes from arrays and from meshio."""

import itertools
import shutil
import subprocess
import tempfile
import unittest
import warnings
from pathlib import Path
from types import SimpleNamespace

import hexact
import numpy as np
from hexact import Context, Form, Mesh, Operator, Space

try:
    import meshio
except ImportError:
    meshio = None

#  3 - 4 - 5
#  |   | / |
#  0 - 1 - 2
POINTS = [[0, 0], [1, 0], [2, 0], [0, 1], [1, 1], [2, 1]]
CELLS = {"quadrilateral": [[0, 1, 4, 3]], "triangle": [[1, 2, 5], [1, 5, 4]]}

# Hexahedra beside prisms, under tetrahedra, all bent. Each group has a name but 7, and two share a volume.
MODEL = """
Point(1) = {3, 0, 0, 1}; Extrude {1, 0, 0} { Point{1}; Layers{1}; }
quads[] = Extrude {{0, 0, 1}, {0, 0, 0}, 0.2} { Curve{1}; Layers{1}; Recombine; };
triangles[] = Extrude {{0, 0, 1}, {0, 0, 0}, 0.2} { Curve{quads[0]}; Layers{1}; };
swept[] = Extrude {0, 0, 1} { Surface{quads[1], triangles[1]}; Layers{1}; Recombine; };
top[] = Extrude {0, 0, 1} { Surface{swept[6]}; Layers{1}; };
Physical Volume("all", 1) = {1:3}; Physical Volume("cap", 2) = {3};
Physical Surface("floor", 1) = {quads[1], triangles[1]}; Physical Surface(7) = {top[0]};
Physical Curve("rim", 3) = {1}; Physical Point("tip", 4) = {1};
"""


def integral(mesh, where="", integrand="1"):
    return float(Form(Space(mesh, 3), f"integral i {where}: {integrand}").evaluate("i"))


class Quiet(unittest.TestCase):
    def setUp(self):
        self.context = Context("cpu")
        catcher = warnings.catch_warnings()
        catcher.__enter__()
        self.addCleanup(catcher.__exit__, None, None, None)
        warnings.filterwarnings("ignore", ".*split into")


class Arrays(Quiet):
    def test_a_mixture_with_groups(self):
        groups = {"right": {"triangle": CELLS["triangle"]}, 5: [("line", [[0, 3]]), ("line", [[2, 5]])]}
        with self.assertWarnsRegex(RuntimeWarning, "2 triangles and 1 quadrilateral were split into 10"):
            mesh = Mesh.from_arrays(self.context, POINTS, CELLS, groups)
        self.assertEqual((mesh.elements, mesh.dimension, mesh.order), (10, 2, 1))
        self.assertAlmostEqual(integral(mesh, 'on "right"', "x"), 1.5)

        # -u'' = 2, with u = 0 at both ends.
        space = Space(mesh, 2)
        mask, x = space.mark(5), space.geometry("node_coordinates")[0]
        b = np.where(mask, 0, Operator.helmholtz(space, mass=2) @ np.ones(space.nodes))
        laplace = Operator.helmholtz(space, diffusion=1, mask=mask)
        u = laplace.solve(b, preconditioner="multigrid", rtol=1e-13).x
        np.testing.assert_allclose(u, x * (2 - x), atol=1e-11)

    def test_a_member_counts_once_and_a_stray_one_is_told(self):
        square = {"quadrilateral": CELLS["quadrilateral"]}
        with self.assertWarnsRegex(RuntimeWarning, r"element 3, a line of blocks\[1\], is no face"):
            mesh = Mesh.from_arrays(
                self.context, POINTS, square, {"wall": {"line": [[0, 1], [1, 0], [0, 4]]}}
            )
        self.assertEqual(mesh.groups(), (("wall", 1, 1, 1),))

    def test_refining_and_moving(self):
        ring = Mesh.box(self.context, (1, 2), periodic=(False, True)).refine(2)
        ring = ring.map("(1 + x) * [cos(2 * pi * y), sin(2 * pi * y)]", order=8)
        self.assertEqual((ring.elements, ring.periodic, ring.upper), (32, True, (2, 2)))
        self.assertAlmostEqual(integral(ring), 3 * np.pi, places=5)

    def test_refusals(self):
        for cells, groups, error, cause in [
            ({"quad": [[0, 1, 4, 3]]}, None, ValueError, "not one of 'point'"),
            ({"triangle": [0, 1, 3]}, None, ValueError, r"not \[cell, node\]"),
            ({"triangle": [[0.0, 1, 3]]}, None, TypeError, "float64, not int32"),
            ({"triangle": [[0, 1, 6]]}, None, ValueError, "is 6, not 0 to 5"),
            ({"triangle": [[0, 1, 4, 3]]}, None, ValueError, "no triangle has that many"),
            ({"triangle": [[0, 1, 3], [0, 1, 2]]}, None, hexact.Error, "element 1 is tangled"),
            ({"quadrilateral": [[0, 1, 3, 4]]}, None, hexact.Error, "in Gmsh's order"),
            ({}, None, ValueError, "no cells"),
            (CELLS, {0: CELLS}, ValueError, "must be positive"),
            (CELLS, {"wall": [[0, 1, 2]]}, TypeError, "group 'wall' must be a dict"),
        ]:
            self.assertRaisesRegex(error, cause, Mesh.from_arrays, self.context, POINTS, cells, groups)


@unittest.skipUnless(meshio and shutil.which("gmsh"), "needs meshio and the gmsh program")
class Meshio(Quiet):
    def setUp(self):
        super().setUp()
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def gmsh(self, script):
        (self.folder / "model.geo").write_text(script + "\n")
        subprocess.run(["gmsh", "-v", "1", "model.geo", "-parse_and_exit"], cwd=self.folder, check=True)

    def assert_same(self, mesh, twin, groups=()):
        ours, theirs = Space(mesh, 2), Space(twin, 2)
        np.testing.assert_array_equal(
            ours.geometry("point_coordinates"), theirs.geometry("point_coordinates")
        )
        np.testing.assert_array_equal(ours.restriction.offsets, theirs.restriction.offsets)
        for group in None, *groups:
            np.testing.assert_array_equal(ours.mark(group), theirs.mark(group))

    def test_gmsh_files_are_as_the_reader_has_them(self):
        saves = 'Mesh.MshFileVersion = 2.2; Save "{0}-2.msh"; Mesh.MshFileVersion = 4.1; Save "{0}-4.msh";'
        self.gmsh(MODEL + "Mesh 3;" + saves.format(1) + "SetOrder 2;" + saves.format(2))
        for order, version in itertools.product((1, 2), (2, 4)):
            with self.subTest(order=order, version=version):
                path = self.folder / f"{order}-{version}.msh"
                mesh = Mesh.from_meshio(self.context, meshio.read(path, "gmsh"))
                self.assertEqual(mesh.groups(), Mesh.read(self.context, path).groups())
                self.assert_same(
                    mesh, Mesh.read(self.context, path), ["all", "cap", "floor", 7, "rim", "tip", 2]
                )

    def test_incomplete_cells_and_higher_orders(self):
        for kind, volume, order in ("hexahedron20", 1, 2), ("hexahedron64", 1, 3), ("tetra20", 3, 3):
            self.gmsh(
                f"{MODEL} Delete Physicals; Physical Volume(1) = {{{volume}}}; Mesh 3;"
                f'Mesh.SecondOrderIncomplete = {int(order == 2)}; SetOrder {order}; Save "solid.msh";'
            )
            path = self.folder / "solid.msh"
            read = meshio.read(path, "gmsh")
            self.assertEqual(read.cells[0].type, kind)
            self.assert_same(Mesh.from_meshio(self.context, read), Mesh.read(self.context, path))

    def test_wedges_in_the_order_of_vtk(self):
        """Some versions of meshio cannot make a block of wedge15."""
        corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [0, 1, 1]], float)
        parts = ["01", "12", "20", "34", "45", "53", "03", "14", "25", "0143", "1254", "2035"]
        points = np.array([*corners, *(corners[list(map(int, part))].mean(0) for part in parts)])
        points[:, 2] *= 1 + points[:, 0]
        for nodes in 15, 18:
            mesh = meshio.Mesh(points, [])
            mesh.cells = [SimpleNamespace(type=f"wedge{nodes}", data=[range(nodes)])]
            self.assertAlmostEqual(integral(Mesh.from_meshio(self.context, mesh)), 2 / 3)

    def test_the_sets_of_another_format(self):
        path = self.folder / "plate.inp"
        path.write_text(
            "*NODE\n"
            + "".join(f"{n}, {x}, {y}\n" for n, (x, y) in enumerate(POINTS, 1))
            + "*ELEMENT, TYPE=CPS4\n1, 1, 2, 5, 4\n*ELEMENT, TYPE=CPS3\n2, 2, 3, 6\n3, 2, 6, 5\n"
            + "*ELSET, ELSET=steel\n1, 3\n*NSET, NSET=left\n1, 4\n"
        )
        with self.assertWarnsRegex(RuntimeWarning, "such as 'left'"):
            mesh = Mesh.from_meshio(self.context, meshio.read(path))
        self.assertAlmostEqual(integral(mesh, 'on "steel"'), 1.5)

    def test_the_numbers_of_another_format(self):
        plate = meshio.Mesh(
            np.array(POINTS, float), [("triangle", CELLS["triangle"])], cell_data={"ref": [[4, 9]]}
        )
        meshio.write(self.folder / "plate.mesh", plate)
        mesh = Mesh.from_meshio(self.context, meshio.read(self.folder / "plate.mesh"))
        self.assertEqual([(group.number, group.size) for group in mesh.groups()], [(4, 3), (9, 3)])

    def test_format_4_0_as_meshio_writes_it(self):
        plate = meshio.Mesh(
            np.array(POINTS, float), [("quad", CELLS["quadrilateral"]), ("triangle", CELLS["triangle"])]
        )
        for binary in False, True:
            meshio.gmsh.write(self.folder / "plate.msh", plate, "4.0", binary)
            self.assert_same(
                Mesh.read(self.context, self.folder / "plate.msh"), Mesh.from_meshio(self.context, plate)
            )

    def test_refusals(self):
        for kind, nodes, cause in ("pyramid", 5, "two tetrahedra"), ("polygon", 5, "'polygon'"):
            mesh = meshio.Mesh(np.eye(5, 3), [(kind, [range(nodes)])])
            self.assertRaisesRegex(ValueError, cause, Mesh.from_meshio, self.context, mesh)
        mesh = meshio.Mesh(POINTS, [("line", [[0, 1]])], gmsh_periodic=[[0, (2, 1), None, [[1, 0]]]])
        self.assertRaisesRegex(ValueError, "periodic", Mesh.from_meshio, self.context, mesh)
