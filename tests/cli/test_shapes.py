"""Meshes that are easily misread: slits, curved parts with the same corners, and Jacobians that vanish."""

import itertools
import os
import tempfile
import unittest
from math import cos, pi, sin
from pathlib import Path

from blocks import Blocks
from command import CommandTest

os.environ.setdefault("HEXACT_BACKEND", "cpu")

CASES = Path(__file__).parent / "cases"
QUICK = ("--degree", 1, "--mass", 1, "--rtol", 0.5)
COINCIDE, HANGING, UNLIKE = "coincide", "hanging node", "lie against each other"


def box(*ranges):
    return lambda *r: [low + t * (high - low) for t, (low, high) in zip(r, ranges)]


def then(first, second):
    return lambda *r: second(*first(*r))


def same(*x):
    return x


def tilt(x, y, *z):
    x, y = 0.8 * x - 0.6 * y, 0.6 * x + 0.8 * y
    return (x, 0.6 * y - 0.8 * z[0], 0.8 * y + 0.6 * z[0]) if z else (x, y)


def polar(radius, angle, *z):
    return (radius * cos(angle), radius * sin(angle), *z)


def bend(x, y, *z):
    return polar(1 + x, y, *z)


def stretch(x, y, *z):
    return tilt(1e-6 * x, y, *z)


def far_away(*x):
    return [1e6 + t for t in tilt(*x)]


class MeshTest(CommandTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name) / 'a "quoted\\ mesh é.msh'

    def save(self, blocks):
        self.path.write_text(blocks.text())
        return self.path

    def solve(self, blocks, *options):
        return self.record("solve", self.save(blocks), "--rtol", 1e-11, *options)

    def assert_warns(self, blocks, *kinds):
        warnings = self.warned(self.save(blocks), *QUICK)["warnings"]
        self.assertEqual(len(warnings), len(kinds), warnings)
        for kind, text in zip(kinds, warnings):
            self.assertIn(kind, text)
            self.assertIn(str(self.path), text)


class Slits(MeshTest):
    def test_unmerged_nodes(self):
        result = self.warned(CASES / "unmerged.msh")
        self.assert_close(result["integral"], 1 / 72, 1e-9)
        (text,) = result["warnings"]
        self.assertIn(
            "boundary faces of elements 2 and 3 coincide: nodes 2 and 5 are both at (0.5, 0, 0)", text
        )

    def test_a_hanging_node(self):
        result = self.warned(CASES / "hanging.msh", "--degree", 6)
        self.assert_close(result["integral"], 0.014292, 1e-4)
        (text,) = result["warnings"]
        self.assertIn("hanging node 7, at (0.5, 0.5, 0)", text)

    def test_two_blocks_side_by_side(self):
        """The right one starts at x and y, and has that many cells across."""
        rows = [
            (0, 0, 2, "joined", []),
            (0, 0, 2, "apart", [COINCIDE]),
            (1e-7, 0, 2, "apart", [COINCIDE]),
            (0, 0, 4, "joined", [HANGING]),
            (0, 0, 3, "apart", [HANGING]),
            (0, 0.9, 2, "apart", [HANGING]),
            (0, 1, 2, "apart", []),
            (0.01, 0, 2, "apart", []),
            (0.01, 0, 3, "apart", []),
        ]
        places = [(1, same), (1, tilt), (1, stretch), (1, far_away), (2, tilt), (2, bend)]
        for d, (order, place), (x, y, cells, body, kinds) in itertools.product((2, 3), places, rows):
            with self.subTest(d=d, place=place.__name__, order=order, x=x, y=y, cells=cells, body=body):
                blocks = Blocks(order, seed=cells)
                blocks.add(then(box((0, 1), (0, 1), (0, 1)), place), (2,) * d, "joined")
                blocks.add(then(box((1 + x, 2), (y, y + 1), (0, 1)), place), (cells,) * d, body)
                self.assert_warns(blocks, *kinds)

    def test_lines(self):
        for order, (start, body, kinds) in itertools.product(
            (1, 2), [(1, 0, []), (1, 1, [COINCIDE]), (1.01, 1, [])]
        ):
            self.assert_warns(Blocks(order, 1).add(box((0, 1)), [3]).add(box((start, 2)), [2], body), *kinds)

    def test_beams_that_cross_with_no_node_on_each_other(self):
        blocks = Blocks().add(then(box((0, 10), (8, 9), (0, 1)), tilt), (1, 1, 1))
        self.assert_warns(blocks.add(then(box((1, 2), (0, 10), (1, 2)), tilt), (1, 1, 1)), UNLIKE)

    def test_straight_faces_round_a_circle(self):
        """They overlap, or leave slivers."""
        for d, (inner, outer, body) in itertools.product((2, 3), [(12, 24, 0), (24, 12, 0), (17, 23, 1)]):
            with self.subTest(d=d, inner=inner, outer=outer):
                blocks = Blocks().add(then(box((1, 2), (0, 2 * pi), (0, 1)), polar), (2, inner, 1)[:d])
                blocks.add(then(box((2, 3), (0, 2 * pi), (0, 1)), polar), (2, outer, 1)[:d], body)
                self.assertIn(HANGING, self.warned(self.save(blocks), *QUICK)["warnings"][0])

    def test_a_ring_that_is_not_closed(self):
        for d, (end, kinds) in itertools.product((2, 3), [(2 * pi, []), (2 * pi - 1e-9, [COINCIDE])]):
            self.assert_warns(
                Blocks(2).add(then(box((1, 2), (0, end), (0, 1)), polar), (1, 3, 1)[:d]), *kinds
            )

    def test_thin_and_sharp_bodies_have_no_slit(self):
        def wedge(x, y, *z):
            return (x, (x + 1e-3) * 0.05 * y, *z)

        def cusp(sign):
            return lambda x, y, *z: (x, sign * (0.02 * max(x, 0) * (1 - y) + y), *z)

        for d, order in itertools.product((2, 3), (1, 2)):
            with self.subTest(d=d, order=order):
                shell = then(box((1, 1 + 1e-5), (0, 2 * pi), (0, 1)), polar)
                self.assert_warns(Blocks(order).add(shell, (1, 7, 2)[:d]))
                self.assert_warns(Blocks(order).add(wedge, (5, 1, 2)[:d]))
                blocks = Blocks(order)
                for sign in -1, 1:
                    blocks.add(then(box((-1, 1), (0, 1), (0, 1)), cusp(sign)), (4, 2, 1)[:d])
                self.assert_warns(blocks)

    def test_a_crowded_boundary_is_searched_to_the_end_or_says_so(self):
        """The search is bounded, so one that tried all pairs of these would give up."""
        n = 3000
        comb, onion = Blocks(), Blocks(2)
        for i in range(n):
            comb.add(then(box((i / n, (i + 0.5) / n), (i % 7 / 9, 2)), tilt), (1, 1))
        for i in range(n // 3):
            onion.add(then(box((1 + 2e-6 * i, 1 + 2e-6 * i + 1e-6), (0, 0.3)), polar), (1, 1))
        self.assert_warns(comb)
        self.assert_warns(Blocks().add(then(box((1e-3, 1), (0, 6), (0, 1e-3)), then(polar, tilt)), (1, n, 1)))
        warnings = self.warned(self.save(onion), *QUICK)["warnings"]
        self.assertIn("were checked for unmerged or hanging nodes", warnings[-1])


def half_ring(sign, turn=0):
    return then(box((1, 2), (turn, turn + sign * pi), (0, 1)), polar)


def beside_lens(sign, opening):
    return lambda x, y, *z: (2 * x - 1, sign * (y + (1 - y) * opening * 4 * x * (1 - x)), *z)


class SameCorners(MeshTest):
    def test_a_ring_of_two_cells(self):
        result = self.record("solve", CASES / "two-cell-ring.msh")
        self.assertEqual((result["elements"], result["dofs"]), (2, 24))
        self.assert_close(result["volume"], 8, 1e-13)

    def test_a_lens(self):
        result = self.record("solve", CASES / "lens-hole.msh")
        self.assertEqual(result["dofs"], 30)
        self.assert_close(result["integral"], 0.10236145, 1e-7)

    def test_rings_with_repeats_and_groups(self):
        """Each half is listed twice, and has its outer side in a group. A mirror swaps the two."""
        for d, seed in itertools.product((2, 3), range(4)):
            blocks = Blocks(2, seed)
            for sign, group in itertools.product((1, -1), (5, 6)):
                blocks.add(half_ring(sign), (1,) * d, group=group + 2 * sign)
            for sign, group in (1, 1), (-1, 2):
                blocks.add(lambda *r, sign=sign: half_ring(sign)(1, *r), (1,) * (d - 1), group=group)
            whole = self.solve(blocks)
            self.assertEqual((whole["elements"], whole["dofs"]), (2, 24 * 4 ** (d - 2)))
            self.assert_close(whole["volume"], 8, 1e-13)

            def integral(*conditions, blocks=blocks):
                options = itertools.chain(*(("--dirichlet", text) for text in conditions))
                return self.solve(blocks, "--source", 0, *options)["integral"]

            # Side 1 lies in cell 7, which overwrites it; side 2 does not.
            self.assert_close(integral("1=1", "7=0") + 1, 1, 1e-13)
            self.assertGreater(integral("2=1", "7=0"), 1)
            self.assert_close(integral("2=1", "7=0"), integral("1=1", "3=0"), 1e-9)

    def test_a_group_that_could_mean_either_side_is_refused(self):
        blocks = Blocks(2).add(beside_lens(1, 0.3), (1, 1)).add(beside_lens(-1, 0.3), (1, 1))
        blocks.add(lambda x: (2 * x - 1, 0), [1], group=1)
        self.assert_refused(["solve", self.save(blocks)], "it is not clear which is meant")

    def test_hexahedra_that_share_only_some_edges_of_a_face(self):
        def beside_bubble(sign):
            return lambda x, y, z: (x, sign * (y + (1 - y) * 4 * x * (1 - x) * z * (1 - z)), z)

        for seed, (place, dofs) in itertools.product(
            range(4), [(beside_bubble, 128 - 12), (lambda sign: beside_lens(sign, 0.3), 128 - 8)]
        ):
            half = self.solve(Blocks(2).add(place(1), (1, 1, 1)))
            both = self.solve(Blocks(2, seed).add(place(1), (1, 1, 1)).add(place(-1), (1, 1, 1)))
            self.assertEqual(both["dofs"], dofs)
            self.assert_close(both["integral"], 2 * half["integral"], 1e-9)

    def test_edges_that_nearly_agree(self):
        for opening, dofs, kinds in (1e-9, 28, []), (0.01, 30, [UNLIKE]), (-0.01, 30, [UNLIKE]):
            blocks = Blocks(2).add(beside_lens(1, opening), (1, 1)).add(beside_lens(-1, opening), (1, 1))
            self.assert_warns(blocks, *kinds)
            self.assertEqual(self.warned(self.path)["dofs"], dofs)

    def test_a_periodic_link_tells_the_halves_apart(self):
        """Nothing varies along the axis, so one period is the plane's problem."""
        plane = self.solve(Blocks(2).add(half_ring(1), (1, 1)).add(half_ring(-1), (1, 1)))
        ends = [-2, -1, 1, 2]
        half_turn = (-1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 1)
        for seed, (sign, matrix) in itertools.product(range(3), [(1, ()), (-1, half_turn)]):
            blocks = Blocks(2, seed).add(half_ring(1), (1, 1, 1)).add(half_ring(-1), (1, 1, 1))
            result = self.solve(blocks.link(2, [((sign * x, 0, 1), (x, 0, 0)) for x in ends], matrix))
            self.assertEqual(result["dofs"], 3 * plane["dofs"])
            self.assert_close(result["integral"], plane["integral"], 1e-9)


class VanishingJacobians(MeshTest):
    def test_a_straight_angle(self):
        path = CASES / "straight-angle.msh"
        for precision, words in itertools.product(("f64", "f32"), ("element 1 ", "use Gauss quadrature")):
            self.assert_refused(["solve", path, "--quadrature", "lobatto", "--precision", precision], words)
        self.assert_close(self.record("solve", path)["integral"], 0.02590902325, 1e-8)
        mass = self.record("solve", path, "--quadrature", "lobatto", "--diffusion", 0, "--mass", 1)
        self.assert_close(mass["volume"], 1, 1e-14)

    def test_other_kinds_name_their_element(self):
        def straight(x, y, *z):
            return tilt(x - 0.5 * x * y, y - 0.5 * x * y, *z)

        def quarter_point(x, *rest):
            return (x * x, *rest)

        def pinched_inside_a_side(x, y, *z):
            return (x - 4 * x * (1 - x) * y * (1 - y), y, *z)

        for order, place, dimensions in [
            (1, straight, (2, 3)),
            (2, quarter_point, (1, 2, 3)),
            (2, pinched_inside_a_side, (2, 3)),
        ]:
            for d in dimensions:
                blocks = Blocks(order, d).add(box((5, 6), (5, 6), (5, 6)), (2,) * d).add(place, (1,) * d)
                self.solve(blocks)
                line = ["solve", self.path, "--quadrature", "lobatto", "--degree", 4]
                self.assert_refused(line, f"element {2**d + 1} vanishes")


if __name__ == "__main__":
    unittest.main()
