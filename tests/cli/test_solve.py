"""hexact solve, against solutions known in closed form."""

import json
import math
import tempfile
import unittest
from pathlib import Path

from command import SANITIZED, CommandTest, run

# [0, 3] with its ends linked.
PERIODIC_LINE = """$MeshFormat
2.2 0 8
$EndMeshFormat
$Nodes
4
1 0 0 0
2 3 0 0
3 1 0 0
4 2 0 0
$EndNodes
$Elements
3
1 1 2 1 1 1 3
2 1 2 1 1 3 4
3 1 2 1 1 4 2
$EndElements
$Periodic
1
0 2 1
1
2 1
$EndPeriodic
"""

# [0, 1] and [2, 3], with the point 0 as group 1.
TWO_LINES = """$MeshFormat
2.2 0 8
$EndMeshFormat
$Nodes
4
1 0 0 0
2 1 0 0
3 2 0 0
4 3 0 0
$EndNodes
$Elements
3
1 15 2 1 1 1
2 1 2 2 1 1 2
3 1 2 2 2 3 4
$EndElements
"""


class SolveTest(CommandTest):
    def solve(self, line, **options):
        return self.record("solve", *line.split(), **options)


class Results(SolveTest):
    def test_report(self):
        result = self.solve("box:4x3x2")
        self.assertEqual((result["elements"], result["dofs"]), (24, 13 * 10 * 7))
        self.assert_close(result["volume"], 1, 1e-14)
        self.assertIs(result["converged"], True)
        self.assertGreater(result["iterations"], 0)
        self.assertTrue(1e-10 < result["residual"] < 1.01e-8)
        self.assertRegex(result["digest"], "^[0-9a-f]{16}$")
        self.assertGreater(min(result["setup_seconds"], result["solve_seconds"]), 0)
        self.assertNotIn("l2_error", result)

        for_people = dict(line.split() for line in run("solve", "box:4x3x2").stdout.splitlines())
        self.assertEqual(for_people.keys(), result.keys() - {"probes", "warnings"})
        self.assertEqual(float(for_people["integral"]), result["integral"])

    def test_diffusion_and_source(self):
        # u = f x (1 - x) / 2k
        for rule in ("gauss", "lobatto"):
            result = self.solve(f"box:5 --diffusion 4 --source -6 --quadrature {rule} --rtol 1e-13")
            self.assert_close(result["integral"], -6 / 4 / 12, 1e-12)

    def test_mass(self):
        # -u'' + 4 u = 1 has u = (1 - cosh(2x - 1) / cosh 1) / 4
        result = self.solve("box:4 --degree 8 --mass 4 --rtol 1e-13")
        self.assert_close(result["integral"], (1 - math.tanh(1)) / 4, 1e-12)

    def test_other_boundaries_are_natural(self):
        # u = 2 + y - y^2 / 2
        result = self.solve("kershaw:2:0.5 --dirichlet ymin=2 --rtol 1e-13")
        self.assert_close(result["integral"], 2 + 1 / 3, 1e-11)
        self.assertEqual(self.solve("kershaw:2:0.5 --dirichlet 3=2 --rtol 1e-13")["digest"], result["digest"])

    def test_the_last_condition_wins(self):
        # One bilinear element, with all four vertices fixed: the integral is their mean.
        fixed = "box:1x1 --degree 1 --dirichlet xmax=0"
        self.assert_close(self.solve(f"{fixed} --dirichlet xmin=4 --dirichlet ymin=8")["integral"], 5, 1e-14)
        self.assert_close(self.solve(f"{fixed} --dirichlet ymin=8 --dirichlet xmin=4")["integral"], 4, 1e-14)

    def test_components_are_copies(self):
        one, three = (self.solve(f"box:3x3 --dirichlet 1=1 --rtol 1e-12 --components {n}") for n in (1, 3))
        self.assertEqual((three["dofs"], three["volume"]), (3 * one["dofs"], one["volume"]))
        self.assert_close(three["integral"], 3 * one["integral"], 1e-10)

    def test_single_precision(self):
        double, single = (self.solve(f"box:3x3 --dirichlet xmin=1 --precision {p}") for p in ("f64", "f32"))
        self.assert_close(single["integral"], double["integral"], 1e-4)
        self.assertNotEqual(single["integral"], double["integral"])
        stated = self.solve("box:3x3 --dirichlet xmin=1 --precision f32 --rtol 1e-5")
        self.assertEqual(stated["digest"], single["digest"])

    def test_jacobi_is_the_default_when_small_and_helps(self):
        line = "kershaw:6:0.3 --degree 2"
        default, jacobi, none = (
            self.solve(f"{line} {p}") for p in ("", "--precond jacobi", "--precond none")
        )
        self.assertEqual(default["digest"], jacobi["digest"])
        self.assertLess(jacobi["iterations"], none["iterations"])
        self.assert_close(none["integral"], jacobi["integral"], 1e-7)

    def test_multigrid_is_the_default_where_it_pays(self):
        for line, precond in [
            ("box:19x19", "jacobi"),
            ("box:20x20", "multigrid"),
            ("box:6x6x6 --degree 7 --rtol 0.01", "multigrid"),
        ]:
            default, named = self.solve(line), self.solve(f"{line} --precond {precond}")
            self.assertEqual((default["precond"], default["digest"]), (precond, named["digest"]))

    def test_multigrid_on_sheared_meshes(self):
        options = f"--degree {2 if SANITIZED else 7} --quadrature lobatto --precond multigrid"
        for epsilon, most in [(1, 12), (0.3, 45), (0.05, 200)]:
            result = self.solve(f"kershaw:6:{epsilon} {options}")
            self.assertLessEqual(result["iterations"], most)
            self.assertLess(result["residual"], 2e-8)

    def test_a_singular_problem_loses_the_mean_of_its_source(self):
        with tempfile.TemporaryDirectory() as folder:
            ring = Path(folder, "ring.msh")
            ring.write_text(PERIODIC_LINE)
            for precond in ("none", "jacobi", "multigrid"):
                done = run("solve", ring, "--source", 0.3, "--precond", precond, "--json")
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertIn("its mean, 0.3, was taken", done.stderr)
                result = json.loads(done.stdout)
                self.assertEqual((result["integral"], result["iterations"]), (0, 0))
                self.assert_close(result["removed_source"], 0.3, 1e-14)

    def test_a_piece_that_nothing_holds(self):
        with tempfile.TemporaryDirectory() as folder:
            lines = Path(folder, "lines.msh")
            lines.write_text(TWO_LINES)
            self.assert_refused(
                ["solve", lines, "--dirichlet", "1=0"], "element 1 (counted from 0), near (2.5,"
            )
            self.assert_close(self.solve(f"{lines} --dirichlet 1=4 --source 0")["integral"], 4, 1e-12)
            self.assert_close(self.solve(str(lines))["integral"], 2 / 12, 1e-12)

    def test_any_units(self):
        for precond in ("none", "jacobi", "multigrid"):
            line = f"box:4x4x4 --precond {precond}"
            for source in (1e-305, 1e-200, 1e-155, 1e200, 1e305):
                result = self.solve(f"{line} --source {source}")
                self.assert_close(result["integral"], 0.020166025606685 * source, 1e-11)
                self.assertTrue(1e-10 < result["residual"] < 1.01e-8)
            for k, g in [(1e-200, 1), (1e200, 1e-200), (1e-200, 1e-200), (1e200, 1e200)]:
                result = self.solve(f"{line} --diffusion {k} --source 0 --dirichlet xmin={g}")
                self.assert_close(result["integral"], g, 1e-7)
                self.assertTrue(result["residual"] is None if k == g else 0 < result["residual"] < 1.01e-8)
            result = self.solve(f"{line} --precision f32 --source 1e-36 --diffusion 1e-20")
            self.assert_close(result["integral"], 0.0201660256e-16, 1e-4)

    def test_zero_source(self):
        result = self.solve("box:2x2 --source 0")
        self.assertEqual([result[key] for key in ("iterations", "residual", "integral")], [0, 0, 0])

    def test_iteration_limit(self):
        result = self.solve("box:6x6 --max-iter 3", status=1)
        self.assertEqual((result["converged"], result["iterations"]), (False, 3))
        self.assertGreater(result["residual"], 1e-3)

    def test_overflow_is_reported_in_valid_json(self):
        result = self.solve("box:4 --diffusion 1e308 --dirichlet xmin=1e308", status=1)
        self.assertEqual((result["converged"], result["residual"]), (False, None))


class Manufactured(SolveTest):
    def test_error_falls_at_rate_degree_plus_one(self):
        for coarse, fine, degree, options in [
            ("box:16", "box:32", 4, ""),
            ("box:8x8", "box:16x16", 1, ""),
            ("box:8x8", "box:16x16", 3, "--diffusion 0.5 --mass 3 --components 2"),
            ("box:8x8", "box:16x16", 3, "--quadrature lobatto"),
            ("box:5x5x5", "box:10x10x10", 2, ""),
        ]:
            with self.subTest(mesh=fine, degree=degree, options=options):
                line = f"--manufactured --rtol 1e-13 --degree {degree} {options}"
                errors = [self.solve(f"{mesh} {line}")["l2_error"] for mesh in (coarse, fine)]
                self.assertAlmostEqual(math.log2(errors[0] / errors[1]), degree + 1, delta=0.25)

    def test_curved_mesh_away_from_the_unit_cube(self):
        elbow = Path(__file__).resolve().parents[2] / "examples/meshes/elbow.msh"
        low, high = (self.record("solve", elbow, "--manufactured", "--degree", p)["l2_error"] for p in (2, 4))
        self.assertLess(high, low / 20)

    def test_single_precision(self):
        double, single = (self.solve(f"box:3x3 --manufactured --precision {p}") for p in ("f64", "f32"))
        self.assert_close(single["l2_error"], double["l2_error"], 0.05)


class BadInput(SolveTest):
    def test_command_lines(self):
        for line, cause in [
            ("", "MESH"),
            ("box:2 box:3", "'box:3'"),
            ("nowhere.msh", "nowhere.msh"),
            ("box:", "box:NX"),
            ("box:2x", "box:NX"),
            ("box:0x2", "'0'"),
            ("box:2x2x2x2", "at most 3"),
            ("box:100000x100000x100000", "100000"),
            ("kershaw:6", "kershaw:N:EPS"),
            ("kershaw:6:1.5", "1.5"),
            ("box:2 --degree", "--degree"),
            ("box:2 --degree 0", "1 to 15"),
            ("box:2 --degree 16", "1 to 15"),
            ("box:2 --degree 2.5", "'2.5'"),
            ("box:2 --degree nan", "'nan'"),
            ("box:2 --components 0", "--components"),
            ("box:2 --diffusion -1", "at least 0"),
            ("box:2 --diffusion 0", "both be 0"),
            ("box:2 --mass 1,5", "'1,5'"),
            ("box:2 --source inf", "finite"),
            ("box:2 --source 1e60 --precision f32", "f32"),
            ("box:2 --rtol=", "--rtol"),
            ("box:2 --max-iter 0", "--max-iter"),
            ("box:2 --precision half", "f64 or f32"),
            ("box:2 --quadrature radau", "gauss or lobatto"),
            ("box:2 --precond ilu", "'ilu'"),
            ("box:2 --dirichlet xmin", "GROUP=VALUE"),
            ("box:2 --dirichlet xmin=hot", "'hot'"),
            ("box:2 --dirichlet inlet=1", "inlet"),
            ("box:2 --manufactured --source 1", "--source"),
            ("box:2 --manufactured --dirichlet xmin=0", "--dirichlet"),
        ]:
            self.assert_refused(["solve", *line.split()], cause)

    def test_a_periodic_mesh(self):
        with tempfile.TemporaryDirectory() as folder:
            circle = Path(folder, "circle.msh")
            circle.write_text(PERIODIC_LINE)
            self.assert_refused(["solve", circle, "--mass", 2, "--manufactured"], "periodic")
            self.assert_close(self.record("solve", circle, "--mass", 2)["integral"], 3 / 2, 1e-7)


if __name__ == "__main__":
    unittest.main()
