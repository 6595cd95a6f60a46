"""Solves on Gmsh's triangles and tetrahedra."""

import math
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from command import SANITIZED, CommandTest

os.environ.setdefault("HEXACT_BACKEND", "cpu")

ROUND = 'SetFactory("OpenCASCADE"); Mesh.MeshSizeMin = {size}; Mesh.MeshSizeMax = {size};'
DISK = ROUND + "Disk(1) = {{0, 0, 0, 1}};"

# A bent slab of hexahedra and prisms, and on the prisms a layer of tetrahedra.
MIXTURE = """
Point(1) = {{3, 0, 0}}; Extrude {{1, 0, 0}} {{ Point{{1}}; Layers{{{n}}}; }}
a[] = Extrude {{{{0, 0, 1}}, {{0, 0, 0}}, 0.2}} {{ Curve{{1}}; Layers{{{n}}}; Recombine; }};
b[] = Extrude {{{{0, 0, 1}}, {{0, 0, 0}}, 0.2}} {{ Curve{{a[0]}}; Layers{{{n}}}; }};
c[] = Extrude {{0, 0, 1}} {{ Surface{{a[1], b[1]}}; Layers{{{n}}}; Recombine; }};
Extrude {{0, 0, 1}} {{ Surface{{c[6]}}; Layers{{{n}}}; }}
"""


@unittest.skipUnless(shutil.which("gmsh"), "needs the gmsh program")
class Split(CommandTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def mesh(self, name, script):
        path = self.folder / f"{name}.msh"
        path.with_suffix(".geo").write_text(f'{script} Save "{path}";\n')
        subprocess.run(["gmsh", "-v", "1", path.with_suffix(".geo"), "-parse_and_exit"], check=True)
        return path

    def assert_rates(self, coarse, fine, degrees):
        for degree in degrees:
            errors = [
                self.warned(path, "--manufactured", "--degree", degree, "--rtol", 1e-8)["l2_error"]
                for path in (coarse, fine)
            ]
            self.assertAlmostEqual(
                math.log2(errors[0] / errors[1]), degree + 1, delta=0.25, msg=f"degree {degree}"
            )

    def test_the_rate_on_triangles(self):
        for order in 1, 3:
            with self.subTest(order=order):
                start = DISK.format(size=0.5) + "Mesh 2;"
                meshes = [self.mesh(n, start + n * "RefineMesh;" + f"SetOrder {order};") for n in (1, 2)]
                self.assert_rates(*meshes, (1, 2, 3))

    @unittest.skipIf(SANITIZED, "too slow")
    def test_the_rate_on_a_curved_mixture(self):
        meshes = [self.mesh(n, MIXTURE.format(n=n) + "Mesh 3; SetOrder 2;") for n in (2, 4)]
        self.assert_rates(*meshes, (1, 2))

    @unittest.skipIf(SANITIZED, "too slow")
    def test_multigrid_on_a_ball(self):
        ball = self.mesh("ball", 'SetFactory("OpenCASCADE"); Sphere(1) = {0, 0, 0, 1}; Mesh 3; SetOrder 2;')
        result = self.warned(ball, "--degree", 3, "--precond", "multigrid")
        self.assertLessEqual(result["iterations"], 40)
        self.assert_close(result["integral"], 4 * math.pi / 45, 1e-3)


if __name__ == "__main__":
    unittest.main()
