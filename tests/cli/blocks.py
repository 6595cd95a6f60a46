"""Writes meshes of order 1 or 2 that are made of mapped blocks, in Gmsh's format 2.2."""

import itertools
import random

from msh import CORNERS

TYPES = {1: [15, 1, 3, 5], 2: [15, 8, 10, 12]}  # by order and dimension

# The corners that each further node of order 2 is the middle of, by dimension.
MIDDLES = ["", "01", "01 12 23 30 02", "01 03 04 12 15 23 26 37 45 47 56 67 02 05 07 16 27 46 06"]


def reference_nodes(dimension, order):
    corners = [corner[:dimension] for corner in CORNERS[: 2**dimension]]
    pairs = MIDDLES[dimension].split() if order == 2 else []
    return corners + [[(a + b) / 2 for a, b in zip(corners[int(i)], corners[int(j)])] for i, j in pairs]


class Blocks:
    """The nodes of one body are merged where they meet. With a seed, each cell gets a random symmetry."""

    def __init__(self, order=1, seed=None):
        self.order, self.rng = order, seed is not None and random.Random(seed)
        self.tags, self.positions, self.elements, self.links = {}, [], [], []

    def node(self, position, body=0):
        position = (*position, 0, 0)[:3]
        key = (body, *(round(x, 13) for x in position))
        if key not in self.tags:
            self.positions.append(position)
            self.tags[key] = len(self.positions)
        return self.tags[key]

    def add(self, place, cells, body=0, group=0):
        """The image of the unit line, square or cube under `place`, in that many cells a direction."""
        d = len(cells)
        for origin in itertools.product(*map(range, cells)):
            axes = self.rng.sample(range(d), d) if self.rng else range(d)
            flips = [self.rng and self.rng.randrange(2) for _ in cells]
            nodes = [
                self.node(
                    place(*((origin[a] + abs(flips[a] - r[axes[a]])) / cells[a] for a in range(d))), body
                )
                for r in reference_nodes(d, self.order)
            ]
            self.elements.append((TYPES[self.order][d], 2, group, group, *nodes))
        return self

    def link(self, dimension, pairs, matrix=()):
        """Pairs of a slave's position and its master's."""
        lines = [(dimension, 101, 102), *([("Affine", *matrix)] if matrix else []), (len(pairs),)]
        self.links.append(lines + [tuple(map(self.node, pair)) for pair in pairs])
        return self

    def text(self):
        lines = [["$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes"], [len(self.positions)]]
        lines += [(tag, *x) for tag, x in enumerate(self.positions, 1)]
        lines += [["$EndNodes\n$Elements"], [len(self.elements)]]
        lines += [(tag, *element) for tag, element in enumerate(self.elements, 1)]
        lines += [["$EndElements\n$Periodic"], [len(self.links)], *itertools.chain(*self.links)]
        lines += [["$EndPeriodic"]]
        return "".join(" ".join(map(str, line)) + "\n" for line in lines)
