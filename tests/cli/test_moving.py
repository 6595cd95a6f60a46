"""--refine, --map, and hexact info MESH."""

import json
import math
import unittest
from pathlib import Path

from command import CommandTest, figures, run

ELBOW = Path(__file__).parents[2] / "examples/meshes/elbow.msh"
CASES = Path(__file__).parent / "cases"
ANNULUS = "(1 + y) * [cos(pi * x / 2), sin(pi * x / 2)]"  # a quarter of one, mirrored


class Info(CommandTest):
    def test_a_box(self):
        sides = [("xmin", 2), ("xmax", 2), ("ymin", 3), ("ymax", 3)]
        self.assertEqual(
            self.record("info", "box:3x2"),
            {
                "mesh": "box:3x2",
                "dimension": 2,
                "cells": 6,
                "order": 1,
                "lower": [0, 0],
                "upper": [1, 1],
                "periodic": False,
                "pieces": 1,
                "groups": [
                    {"name": name, "number": n, "dimension": 1, "size": size}
                    for n, (name, size) in enumerate(sides, 1)
                ],
                "warnings": [],
            },
        )
        self.assertRegex(run("info", "box:3x2").stdout, r"\n +1 +3 +4  ymax\n$")

    def test_warnings(self):
        done = run("info", CASES / "hanging.msh", "--refine", 1, "--json")
        (warning,) = json.loads(done.stdout)["warnings"]
        self.assertIn("hanging node", warning)
        self.assertEqual((done.returncode, done.stderr), (0, f"hexact: warning: {warning}\n"))

    def test_refusals(self):
        self.assert_refused(["info", "missing.msh"], "cannot read missing.msh")
        self.assert_refused(["info", "--refine", 1], "needs a MESH")
        self.assert_refused(["info", "box:1", "box:2"], "unexpected argument")


class Refine(CommandTest):
    def test_a_box_gets_more_cells(self):
        refined, fine = (
            figures(self.record("solve", *mesh)) for mesh in (["box:1x2", "--refine", 2], ["box:4x8"])
        )
        self.assertEqual(refined | {"mesh": "box:4x8"}, fine)

    def test_it_is_the_same_problem_as_on_the_finer_mesh(self):
        options = ["--degree", 2, "--rtol", 1e-12, "--dirichlet", "xmin=y", "--dirichlet", "zmax=0"]
        refined = self.record("solve", "kershaw:1:1", "--refine", 2, *options)
        fine = self.record("solve", "box:4x4x4", *options)
        self.assertEqual(refined["dofs"], fine["dofs"])
        self.assert_close(refined["integral"], fine["integral"], 1e-10)

    def test_curved_cells_and_groups_stay(self):
        coarse, fine = (self.record("info", ELBOW, "--refine", n) for n in (0, 1))
        self.assertEqual((fine["cells"], fine["order"]), (8 * coarse["cells"], coarse["order"]))
        self.assertEqual(
            fine["groups"], [g | {"size": g["size"] << g["dimension"]} for g in coarse["groups"]]
        )

    def test_curved_cells_with_the_same_corners(self):
        coarse = self.record("solve", CASES / "lens-hole.msh", "--degree", 8)
        for options in ["--degree", 2, "--refine", 2], ["--degree", 8, "--map", "[y, x]"]:
            other = self.record("solve", CASES / "lens-hole.msh", *options)
            self.assertEqual(other["dofs"], coarse["dofs"])
            self.assert_close(other["volume"], coarse["volume"], 1e-13)

    def test_sizes_past_the_limits(self):
        for command in "info", "solve":
            for mesh in "box:2x2x2", "kershaw:2:1", ELBOW:
                done = run(command, mesh, "--refine", 30)
                self.assertEqual(done.returncode, 2)
                self.assertRegex(done.stderr, "pass the limit|of memory")
        self.assert_refused(["solve", "box:2", "--refine", -1], "--refine must be an integer from 0 to 30")


class Map(CommandTest):
    def test_the_order(self):
        for options, order in ([], 3), (["--map-order", 1], 1), (["--map-order", 9], 9):
            self.assertEqual(self.record("info", "box:2x2", "--map", ANNULUS, *options)["order"], order)
        self.assert_close(
            self.record("solve", "box:1x1", "--map", ANNULUS, "--map-order", 1)["volume"], 1.5, 1e-14
        )
        self.assert_close(
            self.record("solve", "box:2x1", "--map", ANNULUS, "--degree", 8)["volume"], 0.75 * math.pi, 1e-13
        )

    def test_refinement_comes_first_and_the_error_falls(self):
        """From 0 on the inner circle to 1 on the outer one, u = log2(r)."""
        exact = math.pi / 2 * (2 - 0.75 / math.log(2))
        options = [
            "--source",
            0,
            "--dirichlet",
            "ymin=0",
            "--dirichlet",
            "ymax=1",
            "--degree",
            2,
            "--rtol",
            1e-13,
        ]
        errors = [
            abs(
                self.record("solve", "box:2x1", "--map", ANNULUS, "--refine", n, *options)["integral"] - exact
            )
            for n in (2, 3)
        ]
        self.assertGreater(math.log2(errors[0] / errors[1]), 3.8)

    def test_a_graded_channel(self):
        info = self.record(
            "info", "box:4x10x4", "--map", "[2*pi*x, tanh(3*(2*y-1)) / tanh(3), pi*z]", "--map-order", 1
        )
        self.assertEqual((info["lower"], info["upper"]), ([0, -1, 0], [2 * math.pi, 1, math.pi]))

    def test_a_line_and_a_file(self):
        self.assert_close(self.record("solve", "box:3", "--map", "1 - 2 * x")["volume"], 2, 1e-14)
        volume = self.record("solve", ELBOW, "--degree", 2)["volume"]
        self.assert_close(
            self.record("solve", ELBOW, "--degree", 2, "--map", "-2 * position")["volume"], 8 * volume, 1e-13
        )

    def test_the_bits_are_those_of_every_back_end(self):
        first, second = (
            figures(self.record("solve", "box:3x2", "--map", ANNULUS, HEXACT_BACKEND=name))
            for name in ("ref", "verify:cpu")
        )
        self.assertEqual(first, second)

    def test_refusals(self):
        for expression, cause in [
            ("[x, w]", "--map: line 1, column 5"),
            ("2 * x, y", "as [2 * x, y] does"),
            ("x", "as [2 * x, y] does"),
            ("[x, y, z]", "a map of a 2D mesh"),
            ("[x, y]\nnodes a: 1", "one expression"),
            ("jacobian * position", "only on x, y and z"),
            ("[x, log(y)]", "not finite at (0, 0, 0)"),
            ("[x, 0]", "tangles element 0"),
            ("[(x - 0.3)^2, y]", "changes sign"),
            ("[abs(x - 0.5), y]", "the mesh is folded"),
        ]:
            self.assert_refused(["solve", "box:2x2", "--map", expression], cause)
        ring = "(1 + x) * [cos(2 * pi * y), sin(2 * pi * y)]"  # flat to rounding, with straight halves
        self.assert_refused(["solve", "box:2x2", "--map", ring, "--map-order", 1], "tangles element 0")
        self.assert_refused(["solve", "box:2", "--map", "x", "--map", "x"], "may be given once")
        self.assert_refused(["solve", "box:2", "--map-order", 2], "needs --map")


if __name__ == "__main__":
    unittest.main()
