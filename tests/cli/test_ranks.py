"""The command under the launcher that MPIEXEC names gives the figures of a serial run."""

import json
import os
import subprocess
import unittest
from pathlib import Path

from command import HEXACT, SANITIZED, CommandTest, figures
from test_forms import GALLERY

ELBOW = Path(__file__).parents[2] / "examples/meshes/elbow.msh"
CASES = Path(__file__).parent / "cases"
FOLDER = os.environ.get("HEXACT_MESH_DIR")
RANKS = (1, 2, 3, 4, 7)


def launch(arguments, ranks, backends=("cpu",), **environment):
    """Each back end gets that many ranks."""
    command = [os.environ["MPIEXEC"]]
    for backend in backends:
        command += [
            "-n",
            ranks,
            "env",
            f"HEXACT_BACKEND={backend}",
            HEXACT,
            "solve",
            *arguments,
            "--json",
            ":",
        ]
    return subprocess.run(
        list(map(str, command[:-1])),
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        check=False,
    )


class RanksTest(CommandTest):
    def assert_serial(self, arguments, counts, **options):
        serial = figures(self.record("solve", *arguments, HEXACT_BACKEND="cpu"))
        for ranks in counts:
            with self.subTest(arguments=arguments, ranks=ranks):
                done = launch(arguments, ranks, **options)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertEqual(figures(json.loads(done.stdout)), serial)


class Ranks(RanksTest):
    def test_a_name_that_the_index_cannot_hold_is_refused_before_the_solve(self):
        for name in b"caf\xe9.vtu", b"a\tb.vtu":
            done = launch(["box:2x2", "--output", os.fsdecode(name)], 2)
            self.assertEqual(done.returncode, 2)
            self.assertIn("the name of --output must be UTF-8", done.stderr)

    def test_a_file(self):
        self.assert_serial([ELBOW], RANKS)

    def test_other_partitions(self):
        self.assert_serial([ELBOW, "--degree", 2], (2, 7), HEXACT_PARTITION="random")
        self.assert_serial([ELBOW, "--degree", 2], (3,), HEXACT_PARTITION="contiguous")

    def test_generated_meshes(self):
        self.assert_serial(["kershaw:6:0.3", "--degree", 2, "--dirichlet", "xmin=1"], (4, 7))
        self.assert_serial(["box:7x5", "--manufactured", "--components", 2, "--precision", "f32"], (3,))

    def test_refined_and_moved_meshes(self):
        self.assert_serial(["kershaw:2:0.3", "--refine", 1, "--map", "[z, y, exp(x)]", "--degree", 2], (3,))
        sector = [
            CASES / "sector.re2",
            "--refine",
            3,
            "--map",
            "[y, x]",
            "--dirichlet",
            "W=x * y",
            "--degree",
            2,
        ]
        self.assert_serial(sector, (2, 5), HEXACT_PARTITION="random")

    def test_ranks_that_hold_no_element(self):
        self.assert_serial(["box:2"], (7,))
        self.assert_serial(["box:1x1x1"], (2,))

    def test_multigrid(self):
        self.assert_serial(
            [ELBOW, "--degree", 4, "--precond", "multigrid"], (1, 3), HEXACT_PARTITION="random"
        )
        self.assert_serial(["kershaw:8:0.3", "--precond", "multigrid"], (3,))
        self.assert_serial(["box:2x1", "--degree", 5, "--precond", "multigrid"], (3,))

    def test_a_back_end_to_each_rank(self):
        self.assert_serial(["box:3x4x3"], (1,), backends=("ref", "cpu", "verify:cpu"))

    def test_a_warning_is_given_once(self):
        done = launch([CASES / "hanging.msh"], 3)
        self.assertEqual(figures(json.loads(done.stdout)), figures(self.warned(CASES / "hanging.msh")))
        self.assertEqual(done.stderr.count("hanging node 7"), 1)

    def test_curved_cells_with_the_same_corners(self):
        self.assert_serial([CASES / "lens-hole.msh"], (2,))

    def test_a_split_mesh(self):
        arguments = [CASES / "mixture.msh", "--degree", 2, "--dirichlet", "floor=1", "--precond", "multigrid"]
        serial = figures(self.warned(*arguments))
        for ranks, method in (2, "metis"), (5, "random"):
            done = launch(arguments, ranks, HEXACT_PARTITION=method)
            self.assertEqual(figures(json.loads(done.stdout)), serial)

    def test_an_error_is_printed_once(self):
        for arguments, backends, cause in [
            (["box:4x4", "--dirichlet", "lid=1"], ("cpu",), "lid"),
            ([CASES / "straight-angle.msh", "--quadrature", "lobatto"], ("cpu",), "element 1 vanishes"),
            (["missing.msh"], ("cpu",), "missing.msh"),
            (["box:4x4", "--degree", 99], ("cpu",), "--degree"),
            (["box:4x4"], ("cpu", "absent"), "on rank 2"),
        ]:
            with self.subTest(cause=cause):
                done = launch(arguments, 2, backends)
                self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
                (message,) = [line for line in done.stderr.splitlines() if line.startswith("hexact:")]
                self.assertIn(cause, message)


class Forms(RanksTest):
    def test_the_gallery(self):
        for arguments in GALLERY:
            self.assert_serial(arguments, (2,) if SANITIZED else (2, 5), HEXACT_PARTITION="random")
        self.assert_serial(GALLERY[-1], (1,))

    def test_expressions(self):
        self.assert_serial(
            ["box:3x3", "--source", "exp(x)", "--mass", "y", "--dirichlet", "xmax=sin(y)"], (2,)
        )
        done = launch(["box:4", "--diffusion", "0.9 - x"], 2)
        self.assertEqual((done.returncode, done.stderr.count("at least 0")), (2, 1))


@unittest.skipUnless(FOLDER, "HEXACT_MESH_DIR does not name a folder of meshes")
class RealMeshes(RanksTest):
    def test_a_periodic_torus(self):
        counts = (3,) if SANITIZED else RANKS
        self.assert_serial([Path(FOLDER, "mfem-periodic-torus-sector.msh"), "--mass", 1], counts)

    def test_a_curved_pipe(self):
        degree, counts = (1, (2,)) if SANITIZED else (2, RANKS)
        self.assert_serial([Path(FOLDER, "nekrs-turbPipe.msh"), "--degree", degree], counts)


if __name__ == "__main__":
    unittest.main()
