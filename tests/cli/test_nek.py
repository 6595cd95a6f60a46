"""Nek's .re2 files: those that nek.py writes, and the real ones in HEXACT_MESH_DIR."""

import itertools
import math
import os
import random
import subprocess
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

import nek
from command import HEXACT, CommandTest, figures

FOLDER = os.environ.get("HEXACT_MESH_DIR")


def sizes(info):
    return {group["name"] or group["number"]: group["size"] for group in info["groups"]}


def any_way_round(cells, seed):
    rng, dimension = random.Random(seed), len(cells[0][0])
    return [
        nek.turned(cell, rng.sample(range(dimension), dimension), rng.choices((0, 1), k=dimension))
        for cell in cells
    ]


class NekTest(CommandTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def save(self, mesh, **options):
        path = self.folder / "mesh"  # it is known by its content
        path.write_bytes(mesh if isinstance(mesh, bytes) else mesh.bytes(**options))
        return path

    def outputs(self, path, text, *options):
        (self.folder / "form").write_text(text)
        return self.record("solve", path, "--form", self.folder / "form", *options)["outputs"]


class Files(NekTest):
    def test_every_version_and_byte_order(self):
        for dimension in 2, 3:
            mesh = nek.channel(dimension, nek.grid([4, 2, 1][:dimension]))  # floats hold these corners
            solves = []
            for version, order in itertools.product((1, 2, 3, 4), "<>"):
                path = self.save(mesh, version=version, order=order)
                solves.append(
                    figures(self.record("solve", path, "--dirichlet", "W=0", "--dirichlet", "t:2=0"))
                )
                self.assertEqual(solves[-1], solves[0])
            self.assertEqual(solves[0]["dofs"], 12 * 7 * 4 ** (dimension - 2))
            self.assert_close(solves[0]["integral"], 1 / 12, 1e-7)

    def test_groups(self):
        path = self.save(nek.channel(3))
        info = self.record("info", path)
        self.assertEqual(
            sizes(info),
            {7: 3, 8: 3, "P": 4, "SYM": 3, "W": 3, "P:2": 4, "t:2": 3, "unset": 12, "fluid": 3, "solid": 3},
        )
        self.assertEqual((info["order"], info["pieces"], info["periodic"]), (1, 1, True))
        found = self.outputs(path, 'integral a on "solid": y\nintegral b on 8: y\nintegral c on "t:2": y')
        for name, value in {"a": 0.375, "b": 0.5, "c": 1}.items():
            self.assert_close(found[name], value, 1e-13)
        self.assert_refused(["solve", path, "--dirichlet", "t=0"], '"P:2" (surfaces), "t:2" (surfaces)')

    def test_stray_numbers_make_no_group(self):
        records = [(1, 1, [0, 0, 0, 0, 1], "W"), (1, 2, [], "v"), (1, 3, [], "E")]
        info = self.record("info", self.save(nek.Re2(nek.grid([1, 1]), fields=[records])))
        self.assertEqual(sizes(info), {"W": 1, "v": 1, "unset": 2, "fluid": 1})

    def test_a_pipe(self):
        done = subprocess.run(
            [HEXACT, "info", "/dev/stdin"], input=nek.channel(2).bytes(), capture_output=True, check=True
        )
        self.assertIn(b"SYM", done.stdout)


class Joins(NekTest):
    def test_the_tolerance_follows_the_cells(self):
        """They range over a factor of 1e9, and each corner is off by a thousandth of its cell."""
        rng = random.Random(1)
        cells = nek.grid([20, 20], lambda x, y: (3 ** (20 * x), 3 ** (20 * y)))
        rough = [
            [[x + 1e-3 * min(cell[0]) * rng.uniform(-1, 1) for x in corner] for corner in cell]
            for cell in cells
        ]
        self.assertEqual(self.record("info", self.save(nek.Re2(rough)))["pieces"], 1)
        self.assertEqual(self.record("solve", self.folder / "mesh", "--degree", 1)["dofs"], 21 * 21)

    def test_a_vertex_is_where_it_comes_first(self):
        cells = nek.grid([2, 1])
        clean = figures(self.record("solve", self.save(nek.Re2(cells))))
        cells[1][0] = (0.501, -0.002)
        self.assertEqual(figures(self.record("solve", self.save(nek.Re2(cells)))), clean)

    def test_a_gap_stays_and_a_hanging_node_is_told(self):
        apart = nek.grid([1, 1]) + nek.grid([1, 1], lambda x, y: (x + 1.05, y))
        self.assertEqual(self.record("info", self.save(nek.Re2(apart)))["pieces"], 2)
        hanging = nek.grid([1, 1]) + nek.grid([1, 2], lambda x, y: (x + 1, y))
        self.assertIn("hanging node", self.warned(self.save(nek.Re2(hanging)))["warnings"][0])

    def test_periodic_faces_in_any_orientation(self):
        """A twisted link would spoil the solution, sin(2 pi x) y (1 - y) z (1 - z)."""
        source = "sin(2*pi*x+1) * (4*pi^2*y*(1-y)*z*(1-z) + 2*y*(1-y) + 2*z*(1-z))"
        form = f"""unknown u\ntest v\nresidual: dot(grad(u), grad(v)) - {source} * v\nfix u on boundary: 0
            maximum error: abs(u - sin(2*pi*x+1) * y*(1-y) * z*(1-z))"""
        for seed in range(3):
            path = self.save(nek.channel(3, any_way_round(nek.grid([3, 2, 2]), seed)))
            self.assertLess(self.outputs(path, form, "--degree", 5)["error"], 1e-5)

    def test_a_sector(self):
        """The radius is the same on both sides of the link, so it is a continuous function."""
        for angle in math.pi / 3, math.pi:

            def place(r, t, z, angle=angle):
                return ((1 + r) * math.cos(angle * t), (1 + r) * math.sin(angle * t), z)

            cells = any_way_round(nek.grid([1, 4, 1], place), 5)
            ends = [lambda x, y, _, at=at: abs(math.atan2(y, x) - at) < 1e-9 for at in (0, angle)]
            path = self.save(nek.Re2(cells, fields=[nek.linked(cells, *ends, lambda *_: 0)]))
            form = (
                "unknown u\ntest v\nf = x^2 + y^2 + 3 * z\nresidual: (u - f) * v\nmaximum error: abs(u - f)"
            )
            self.assertLess(self.outputs(path, form, "--degree", 2, "--rtol", 1e-12)["error"], 1e-9)
            self.assertEqual(self.record("solve", path, "--degree", 2)["dofs"], 3 * 8 * 3)


class Curves(NekTest):
    def measure(self, mesh, **options):
        form = "integral inner: 1\nintegral outer on boundary: dot(position, normal) / dim"
        found = self.outputs(self.save(mesh, **options), form, "--degree", 14)
        self.assert_close(found["outer"], found["inner"], 1e-12)  # so no cells overlap or part
        return found["inner"]

    def test_midside_nodes(self):
        self.assert_close(self.measure(nek.bulged(2)), 1.2, 1e-14)
        self.assert_close(self.measure(nek.bulged(3)), 1.1, 1e-14)
        self.assertEqual(self.record("info", self.folder / "mesh")["order"], 2)
        for side in range(1, 13):  # each edge moves out along a diagonal, and so adds to two faces
            a, b = (side - 1, (side - 1) & 4 | side & 3) if side <= 8 else (side - 9, side - 5)
            node = [0.5 + 1.3 * ((p + q) / 2 - 0.5) for p, q in zip(nek.CORNERS[3][a], nek.CORNERS[3][b])]
            self.assert_close(self.measure(nek.Re2(nek.grid([1, 1, 1]), [(1, side, node, "m")])), 1.1, 1e-14)

    def test_circles(self):
        for dimension, count, order in (2, 4, 9), (2, 64, 4), (3, 8, 7):
            self.assert_close(self.measure(nek.ring(dimension, count)), 3 * math.pi, 1e-8)
            self.assertEqual(self.record("info", self.folder / "mesh")["order"], order)
        self.assert_close(self.measure(nek.ring(2, 8), version=1, order=">"), 3 * math.pi, 1e-6)
        self.assertEqual(
            self.measure(nek.Re2(nek.grid([1, 1]), [(1, 1, [1e300], "C")])),
            self.measure(nek.Re2(nek.grid([1, 1]), [(1, 1, [0.5, 0], "m")])),
        )

    def test_a_curve_reaches_the_cells_that_do_not_list_it(self):
        mesh = nek.ring(3, 8)
        whole = self.measure(mesh)
        fewer = [record for record in mesh.curves if record[0] > 8 or record[1] <= 4]
        self.assert_close(self.measure(replace(mesh, curves=fewer)), whole, 1e-14)

    def test_spheres(self):
        self.assert_close(self.measure(nek.shell()), 28 / 3 * math.pi, 1e-5)

    def test_warnings(self):
        mesh = nek.bulged(2)
        for record, cause in ((1, 2, [0.4, 0.5], "m"), "another curve"), ((1, 1, [], "S"), "of type S"):
            (warning,) = self.warned(self.save(replace(mesh, curves=[*mesh.curves, record])))["warnings"]
            self.assertIn(cause, warning)


class Refusals(NekTest):
    def test_headers(self):
        good = nek.channel(2).bytes()
        for start, cause in [
            (b"# a script", "nor a .re2 file"),
            (b"#v005", "versions 1 to 4"),
            (b"#v002        6  4", "a dimension of 2 or 3"),
            (b"#v002        6  2        7", "how many of the elements are fluid"),
            (b"#v004 6 2 6 hdr", "the count of fields"),
            (b"#v004 999999999999 3 1 1 ", "limit of 2^31 corners"),
            (b"#v002500000000", "truncated"),
            (good[:80] + b"\r\n", "byte 80: the header is not followed by 6.54321"),
        ]:
            self.assert_refused(["info", self.save(start + good[len(start) :])], cause)
        (self.folder / "a.rea").write_text(" ****** PARAMETERS *****")
        self.assert_refused(["info", self.folder / "a.rea"], "reatore2")

    def test_a_truncated_file(self):
        whole = replace(nek.channel(2), curves=[(1, 1, [9], "C")]).bytes(version=4)
        for size in [*range(2, len(whole), 61), 84 + 6 * 72, len(whole) - 7 * 64 - 8, len(whole) - 1]:
            self.assert_refused(["info", self.save(whole[:size])], f"byte {size}: the file ends inside")

    def test_cells(self):
        for corner, cause in ((math.inf, 0), "not finite"), ((1, 0), "collapsed"), ((0.9, 0.9), "tangled"):
            cells = nek.grid([2, 1])
            cells[1][0] = corner
            self.assert_refused(["info", self.save(nek.Re2(cells))], cause)
        self.assert_refused(
            ["info", self.save(nek.Re2(nek.grid([1, 1]) * 2))], "elements 1 and 2 are tangled"
        )

    def test_cells_that_lie_over_each_other(self):
        steps = [0.0101 * i for i in range(18)]
        cells = [
            nek.grid([1, 1, 1], lambda *x, by=by: [a + b for a, b in zip(x, by)])[0]
            for by in itertools.product(steps, repeat=3)
        ]
        self.assert_refused(["info", self.save(nek.Re2(cells))], "limit of 512 steps")

    def test_curves(self):
        for record, cause in [
            ((2, 1, [], "m"), "side 1 of element 2, but there are 1 elements"),
            ((1, 13, [], "m"), "of 12 sides"),
            ((1, 1, [0.4], "C"), "an arc of radius 0.4, but its ends are 1 apart"),
            ((1, 1, [0.5, 0.5, 0.5, 1], "s"), "a corner is 0.866025 from the centre"),
            ((1, 7, [], "s"), "is not a face"),
            ((1, 1, [], "e"), "general surface"),
            ((1, 1, [math.nan], "m"), "tangled"),
        ]:
            self.assert_refused(["info", self.save(nek.Re2(nek.grid([1, 1, 1]), [record]))], cause)

    def test_links(self):
        cells = nek.grid([2, 1], lambda x, y: (x + 1, y * (1 + x)))
        for records, cause in [
            ([(1, 4, [3, 2], "P")], "there is no such face"),
            ([(1, 4, [1, 4], "P")], "that is the same face"),
            ([(1, 4, [2, 2], "P")], "no translation"),
        ]:
            self.assert_refused(["info", self.save(nek.Re2(cells, fields=[records]))], cause)
        for records, cause in [
            ([(1, 4, [1, 2], "P")], "not on the boundary"),
            ([(1, 4, [2, 2], "P"), (2, 2, [2, 1], "P")], "a third face"),
        ]:
            self.assert_refused(["info", self.save(nek.Re2(nek.grid([2, 1]), fields=[records]))], cause)


@unittest.skipUnless(FOLDER, "HEXACT_MESH_DIR does not name a folder of meshes")
class RealMeshes(NekTest):
    def test_sizes_and_groups(self):
        bump = math.pi * 0.5**2 * (0.05 + 2 / 3 * 0.5)  # a hemisphere on a short cylinder
        for name, cells, volume, tolerance, groups in [
            ("nekrs-conj_ht", 192, 16, 1e-12, {"fluid": 96, "solid": 96, "W": 48, "v": 12, "O": 12, "P": 64}),
            ("nekrs-ktauChannel", 60, 8, 1e-12, {"W": 5, "SYM": 5, "P": 24, "unset": 120}),
            ("nekrs-ethier", 32, 4.1252937, 1e-7, {"EXO": 24, 1: 24}),
            ("nekrs-hemi", 2042, 18.2 * 6.4 * 3.25 - bump, 3e-8, {"SYM": 736, "W": 428, "O": 38, "v": 30}),
            ("nek5000-mv_cyl", 150, 1.5, 1e-7, {}),
        ]:
            with self.subTest(name=name):
                path = Path(FOLDER, f"{name}.re2")
                info = self.record("info", path)
                self.assertEqual((info["cells"], info["pieces"]), (cells, 1))
                self.assertLessEqual(groups.items(), sizes(info).items())
                self.assert_close(self.record("solve", path, "--degree", 1)["volume"], volume, tolerance)


if __name__ == "__main__":
    unittest.main()
