"""hexact solve --probe."""

import tempfile
import unittest
from pathlib import Path

from command import CommandTest, run

RAMP = ["--source", 0, "--dirichlet", "boundary=x + 2 * y", "--rtol", 1e-13]


class Probes(CommandTest):
    def form(self, text):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        Path(folder.name, "a.form").write_text(text)
        return ["--form", Path(folder.name, "a.form")]

    def assert_near(self, found, expected):
        for got, wanted in zip(found, expected, strict=True):
            self.assertAlmostEqual(got, wanted, places=10)

    def test_it_reads_u_on_a_curved_mesh_with_the_same_bits_everywhere(self):
        line = ["solve", "box:3x2", "--map", "[x + y^2 / 4, y]", *RAMP]
        points = ["--probe", "0.5,0.25", "--probe", "1.25, 1,0", "--probe=-0,0"]
        found = self.record(*line, *points, HEXACT_BACKEND="cpu")["probes"]
        self.assert_near(found, [1, 3.25, 0])
        self.assertEqual(self.record(*line, *points, HEXACT_BACKEND="ref")["probes"], found)
        self.assertEqual(self.record(*line)["probes"], [])
        self.assertRegex(run(*line, *points).stdout, r"probes +0\.5,0\.25 = (1|0\.9999)")
        self.assert_near(self.record(*line, *points[:2], "--components", 2)["probes"][0], [1, 1])

    def test_a_form_gives_its_first_unknown_for_each_solve(self):
        form = self.form(
            "param a = 1\nunknown u[2][2]\nunknown p\nenergy: inner(u, u) / 2 - a * (u[0][1] * x + u[1][0] * z) + p^2"
        )
        line = ["solve", "box:2x2x2", *form, "--set", "a=1,2", "--probe", "0.1,0.2,0.3", "--rtol", 1e-13]
        for a, record in zip((1, 2), self.records(*line), strict=True):
            ((first, second),) = record["probes"]
            self.assert_near(first + second, [0, a * 0.1, a * 0.3, 0])

    def test_a_point_outside_is_null_with_a_warning(self):
        result = self.warned("box:2x2", *RAMP, "--probe", "1.001,0.5", "--probe", "0,0")
        self.assertEqual(result["probes"], [None, 0])
        self.assertEqual(result["warnings"], ["the probe at (1.001, 0.5) lies outside the mesh"])

    def test_bad_points_are_refused(self):
        for point in "0.5", "0,0,1", "0,0,0,0", "":
            self.assert_refused(["solve", "box:2x2", "--probe", point], "must be X,Y on a 2D mesh")
        for point in "0,nan", "0,y", "0,":
            self.assert_refused(["solve", "box:2x2", "--probe", point], "finite number")
        self.assert_refused(["solve", "box:2", *self.form("integral a: x"), "--probe", "0"], "no unknown")


if __name__ == "__main__":
    unittest.main()
