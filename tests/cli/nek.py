"""Writes small .re2 files. As a script, it fills a folder with seeds for the fuzzer."""

import itertools
import math
import struct
import sys
from dataclasses import dataclass, field
from pathlib import Path

ROUND = [(0, 0), (1, 0), (1, 1), (0, 1)]
CORNERS = {2: ROUND, 3: [(*corner, end) for end in (0, 1) for corner in ROUND]}
SIDES = [(1, 0), (0, 1), (1, 1), (0, 0), (2, 0), (2, 1)]  # each face's axis, and its end of it


@dataclass
class Re2:
    """A record is (element, side, values, code), with numbers from 1."""

    cells: list
    curves: list = field(default_factory=list)
    fields: list = field(default_factory=lambda: [[]])
    solid: int = 0

    def bytes(self, version=2, order="<"):
        count, dimension = len(self.cells), len(self.cells[0][0])
        integer, real, word = ("i", "f", 4) if version == 1 else ("d", "d", 8)
        header = f"#v00{version}{count:9}{dimension:3}{count - self.solid:9} this is the hdr"
        if version == 4:
            header = f"#v004{count:16}{dimension:3}{count - self.solid:16}{len(self.fields):4} hdr"
        out = [header.ljust(80).encode(), struct.pack(order + "f", 6.54321)]
        for cell in self.cells:
            numbers = [corner[axis] for axis in range(dimension) for corner in cell]
            out.append(struct.pack(f"{order}{integer}{len(numbers)}{real}", 0, *numbers))
        for records in [self.curves, *self.fields]:
            out.append(struct.pack(order + integer, len(records)))
            for element, side, values, code in records:
                out.append(
                    struct.pack(f"{order}2{integer}5{real}", element, side, *[*values, 0, 0, 0, 0, 0][:5])
                )
                out.append(code.ljust(word).encode())
        return b"".join(out)


def grid(counts, place=lambda *x: x):
    """The cells of the unit box, x fastest, with their corners moved."""
    return [
        [
            place(*((i + end) / n for i, end, n in zip(index[::-1], corner, counts)))
            for corner in CORNERS[len(counts)]
        ]
        for index in itertools.product(*map(range, counts[::-1]))
    ]


def turned(cell, axes, flips):
    """The same cell, with its axes in another order and some reversed."""
    corners = CORNERS[len(axes)]
    return [
        cell[corners.index(tuple(corner[a] ^ flip for a, flip in zip(axes, flips)))] for corner in corners
    ]


def faces(cells, test):
    """(element, side, middle) for the faces whose corners all pass."""
    dimension = len(cells[0][0])
    for element, cell in enumerate(cells, 1):
        for side, (axis, end) in enumerate(SIDES[: 2 * dimension], 1):
            own = [x for x, corner in zip(cell, CORNERS[dimension]) if corner[axis] == end]
            if all(test(*x) for x in own):
                yield element, side, [sum(x) / len(own) for x in zip(*own)]


def coded(cells, test, code, number=0):
    return [(element, side, [0, 0, 0, 0, number], code) for element, side, _ in faces(cells, test)]


def linked(cells, one, other, key):
    """Periodic records for two sides, whose faces pair off by a key of their middles."""
    sides = [sorted(faces(cells, test), key=lambda face: key(*face[2])) for test in (one, other)]
    return [(*a[:2], b[:2], "P") for pair in zip(*sides) for a, b in (pair, pair[::-1])]


def channel(dimension, cells=None):
    """Periodic in x, with walls at both ends of y. The upper half is solid, and has a second field."""
    cells = cells or grid([3, 2, 1][:dimension])
    links = linked(cells, lambda x, *_: x == 0, lambda x, *_: x == 1, lambda _, *rest: rest)
    flow = coded(cells, lambda _, y, *__: y == 0, "W", 7) + coded(cells, lambda _, y, *__: y == 0.5, "SYM", 8)
    heat = coded(cells, lambda _, y, *__: y == 1, "t")
    return Re2(cells, fields=[links + flow, links + heat], solid=len(cells) // 2)


def ring(dimension, count, listed=(2, 4, 6, 8)):
    """Between the radii 1 and 2, in two layers if it has a height."""

    def place(r, turn, *z):
        return ((1 + r) * math.cos(2 * math.pi * turn), (1 + r) * math.sin(2 * math.pi * turn), *z)

    cells = grid([1, count, 2][:dimension], place)
    sides = [side for side in listed if side <= 2**dimension]
    return Re2(
        cells, [(e + 1, side, [-1 if side % 4 == 0 else 2], "C") for e in range(len(cells)) for side in sides]
    )


def sector():
    """Half of a ring, periodic from end to end. It is cases/sector.re2, for the tests in C."""
    whole = ring(2, 8)
    links = [(1, 1, [4, 3], "P"), (4, 3, [1, 1], "P")]
    walls = [(element, 2, [0, 0, 0, 0, 1], "W") for element in range(1, 5)]
    return Re2(whole.cells[:4], whole.curves[:8], [links + walls], solid=1)


def shell(centre=(0.5, 0, -3)):
    """Between the radii 1 and 2, in six cells. Half of them are mirrored."""
    cells = []
    for axis, sign in itertools.product(range(3), (-1, 1)):
        rays = [([2 * u - 1, 2 * v - 1, sign] * 2)[axis : axis + 3] for u, v in ROUND]
        cells.append(
            [[c + r * x / math.sqrt(3) for c, x in zip(centre, ray)] for r in (1, 2) for ray in rays]
        )
    return Re2(cells, [(e + 1, 4 + r, [*centre, r], "s") for e in range(6) for r in (1, 2)])


def bulged(dimension):
    """Two cells. Only the second lists the curve between them, and it has another, which adds to its size."""
    z = [0] * (dimension - 2)
    return Re2(grid([2, 1, 1][:dimension]), [(2, 4, [0.6, 0.5, *z], "m"), (2, 2, [1.3, 0.5, *z], "m")])


if __name__ == "__main__":
    meshes = [channel(2), channel(3), ring(2, 3), ring(3, 8), sector(), shell(), bulged(2), bulged(3)]
    for n, (mesh, version) in enumerate(itertools.product(meshes, (1, 2, 4))):
        Path(sys.argv[1], f"{n}.re2").write_bytes(mesh.bytes(version, "<>"[n % 2]))
