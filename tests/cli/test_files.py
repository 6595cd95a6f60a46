"""Files as people really have them give the results of their clean twins, or a refusal that says what to do."""

import os
import random
import shutil
import subprocess
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from command import CommandTest
from msh import NAMES, Box

os.environ.setdefault("HEXACT_BACKEND", "cpu")  # or each of hundreds of runs loads the GPUs' libraries

FORMATS = [
    {"version": version, "binary": binary} for version in ("2.2", "4.0", "4.1") for binary in (False, True)
]
HABITS = [
    {"shuffled": True},
    {"tag_step": 1001},
    {"first_tag": 2_000_000_000},
    {"first_tag": 2**32 - 5, "tag_step": 2**32},
    {"strays": True},
    {"turned": 0.5},
    {"turned": 1},
    {"mirrored": True},
    {"groups": 3},
    {"parametric": True},
    {"affine": False},
    {"height": -7.3},
    {"scale": 1e-9},
    {"scale": 1e9},
    {"line_end": "\r\n"},
    {"line_end": " \t\n\n"},
    {"comments": True},
]
BOXES = [Box((3, 2)), Box((1, 3), 1), Box((2, 2, 3)), Box((1, 2, 2), 2), Box((2, 3), 2), Box((2, 1, 2), 3)]


def can_be_written(box):
    """Binary 2.2 and 4.0 have 32-bit tags, and no binary file survives a change of line ends."""
    return not box.binary or (
        box.line_end == "\n" and (box.version == "4.1" or box.first_tag + 99 * box.tag_step < 2**31)
    )


class Files(CommandTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name) / "mesh.msh"

    def solve(self, box, *options):
        """With u = 0 on a side and on an inner layer, or with a mass. Lengths are in units of the scale."""
        self.path.write_bytes(box.file())
        if box.groups and box.entities:
            options += ("--dirichlet", f"{NAMES['wall']}=0", "--dirichlet", "2=0")
        else:
            options += ("--mass", box.scale**-2)
        result = self.record("solve", self.path, "--rtol", 1e-13, *options)
        result["volume"] /= box.scale**box.dimension
        result["integral"] /= box.scale ** (box.dimension + 2)
        return result

    def assert_twins(self, got, clean, tolerance=1e-10):
        self.assertEqual((got["elements"], got["dofs"]), (clean["elements"], clean["dofs"]))
        self.assert_close(got["volume"], clean["volume"], tolerance)
        self.assert_close(got["integral"], clean["integral"], tolerance)

    def test_each_habit_and_random_mixtures(self):
        rng = random.Random(1)
        clean = {box: self.solve(box) for box in BOXES}
        mixtures = [{k: v for habit in rng.sample(HABITS, 6) for k, v in habit.items()} for _ in range(12)]
        for habit in HABITS + mixtures:
            for form in FORMATS:
                twin = rng.choice(BOXES)
                box = replace(twin, seed=rng.randrange(1000), **form, **habit)
                with self.subTest(box):
                    if can_be_written(box):
                        self.assert_twins(self.solve(box), clean[twin])

    def test_the_clean_twins_are_right(self):
        for box in BOXES:
            result = self.solve(replace(box, groups=0))
            dofs = 1
            for a, cells in enumerate(box.cells):
                dofs *= 3 * cells + (a >= box.periodic)
            self.assertEqual(result["dofs"], dofs)
            if box.periodic == box.dimension:  # then u = 1 on one period
                self.assert_close(result["volume"], 1, 1e-13)
                self.assert_close(result["integral"], 1, 1e-11)

    def test_no_groups_and_no_entities(self):
        for twin in BOXES[:4]:
            clean = self.solve(replace(twin, groups=0))
            self.assert_twins(self.solve(replace(twin, groups=0, version="2.2")), clean)
            self.assert_twins(self.solve(replace(twin, entities=False)), clean)

    def test_size_does_not_matter_to_multigrid_or_in_float(self):
        for twin in (Box((9, 8)), Box((4, 4, 4))):
            clean = self.solve(twin, "--precond", "multigrid")
            for scale in (1e-9, 1e9):
                box = replace(twin, scale=scale)
                result = self.solve(box, "--precond", "multigrid")
                self.assert_twins(result, clean)
                self.assertAlmostEqual(result["iterations"], clean["iterations"], delta=1)
                self.assert_twins(self.solve(box, "--precision", "f32", "--rtol", 1e-5), clean, 1e-4)

    def test_the_unit_square_as_other_programs_save_it(self):
        for name in "node-twice", "z-roundoff", "format-1", "format-4.0", "xz-plane":
            result = self.warned(Path(__file__).parent / "cases" / f"{name}.msh", "--degree", 3)
            self.assert_twins(result, {"elements": 1, "dofs": 16, "volume": 1, "integral": 5 / 144})
            self.assertEqual(len(result["warnings"]), name == "xz-plane")

    def test_any_coordinate_plane(self):
        box = Box((3, 2), 1, height=0.7)
        clean = self.solve(box, "--source", "1 + x + 3 * y")
        for axes, plane in ((0, 2, 1), "x and z"), ((2, 0, 1), "y and z"):
            self.path.write_bytes(replace(box, axes=axes).file())
            result = self.warned(
                self.path,
                "--source",
                "1 + x + 3 * y",
                "--rtol",
                1e-13,
                "--dirichlet",
                "1=0",
                "--dirichlet",
                "2=0",
            )
            self.assertEqual(result["digest"], clean["digest"])
            self.assertIn(f"a plane of {plane}, which are called x and y", result["warnings"][0])

    def test_refusals_name_the_cause_and_the_cure(self):
        good = Box((2, 1), version="2.2", groups=0).file()
        for text, words in [
            (good[:-40], ["truncated", "save or copy it again"]),
            (good.replace(b"2.2 0 8", b"3 0 8"), ["format 3.0", "-format msh41"]),
            (b"$NOD\n0\n$ENDNOD\n$ELM\n1\n1 1 0 0 3 1 2 3\n$ENDELM\n", ["line 6", "count of nodes"]),
            (b'(0 "Fluent")\n(2 3)\n', ["Fluent", "convert it"]),
            (b"Point(1) = {0, 0, 0};\n", [".geo script", "gmsh -3"]),
            (good.replace(b" 3 5 6 4\n", b" 3 5 4 6\n"), ["element 2 is tangled", "refine or smooth"]),
        ]:
            self.path.write_bytes(text)
            for word in words:
                self.assert_refused(["solve", self.path], word)
        self.path.write_bytes(Box((2, 2)).file())
        for word in ('unknown group "inlet"', *NAMES.values()):
            self.assert_refused(["solve", self.path, "--dirichlet", "inlet=0"], word)

    @unittest.skipUnless(shutil.which("gmsh"), "needs the gmsh program")
    def test_refusals_of_what_gmsh_writes(self):
        line = "Point(1) = {1, 0, 0, 1}; Extrude {0, 1, 0} { Point{1}; }"
        square = line + "Extrude {1, 0, 0} { Curve{1}; }"
        quadrilaterals = line + "Extrude {1, 0, 0} { Curve{1}; Layers{1}; Recombine; }"
        for script, words in [
            (
                square + "Extrude {0, 0, 1} { Surface{5}; } Transfinite Surface{5}; Recombine Surface{5};",
                ["pyramids", "drop Recombine", "SubdivisionAlgorithm"],
            ),
            (
                quadrilaterals
                + "Extrude {0, 0, 1} { Surface{5}; Layers{1}; Recombine; } Physical Surface(1) = {5};",
                ["only the boundary", "put the volume in a physical group"],
            ),
            (
                line + "Extrude {{0, 1, 0}, {0, 0, 0}, 1} { Curve{1}; Layers{2}; Recombine; }",
                ["curved or tilted in 3D", "must be constant"],
            ),
        ]:
            self.path.with_suffix(".geo").write_text(script + "\n")
            subprocess.run(["gmsh", "-3", "-v", "1", self.path.with_suffix(".geo")], check=True)
            for word in words:
                self.assert_refused(["solve", self.path], word)


class Limits(CommandTest):
    def test_requests_past_a_limit_or_past_memory(self):
        """Any of these would take minutes, or be killed, if it were started."""
        for line, cause in [
            ("solve box:100000x100000x100000", "below 2^31"),
            ("solve box:2147483647x2147483647x2147483647", "below 2^31"),
            ("solve kershaw:100000:0.3", "below 2^31"),
            ("solve box:60x60x60 --degree 15 --components 1024", "GB of memory"),
            ("bench bp5 --dofs 1e11", "GB of memory"),
            ("bench convect --dofs 1e11", "GB of memory"),
        ]:
            self.assert_refused(line.split(), cause, HEXACT_BACKEND="cpu")


if __name__ == "__main__":
    unittest.main()
