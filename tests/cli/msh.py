"""Writes a sheared box of quadrilaterals or hexahedra as a Gmsh file, in forms that Gmsh itself would not choose."""

import itertools
import random
import struct
from dataclasses import dataclass

CORNERS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
TYPES = [15, 1, 3, 5]  # by dimension
NAMES = {"wall": "paroi chauffée", "baffle": "inner baffle"}


@dataclass(frozen=True)
class Box:
    cells: tuple
    periodic: int = 0  # how many of the first directions

    # None of these may change a result, but for the scale.
    version: str = "4.1"
    binary: bool = False
    seed: int = 0
    shuffled: bool = False  # the tags, and the order in the file
    first_tag: int = 1
    tag_step: int = 1
    strays: bool = False  # an unused node, a point and a line
    turned: float = 0  # the share of the cells that get a random symmetry
    mirrored: bool = False  # all of them
    groups: int = 1  # that the cells are in
    entities: bool = True
    parametric: bool = False
    affine: bool = True
    scale: float = 1
    height: float = 0  # of a 2D mesh
    axes: tuple = (0, 1, 2)  # which coordinate the file has as each of its own
    line_end: str = "\n"
    comments: bool = False

    @property
    def dimension(self):
        return len(self.cells)

    def grid(self, extra):
        return list(itertools.product(*(range(n + extra) for n in self.cells)))

    def position(self, index):
        """The shear has the period of the box, so that opposite sides match."""
        shift = 0.07 * (sum((a + 2) * (i % n) for a, (i, n) in enumerate(zip(index, self.cells))) % 3)
        x = [self.scale * (i + shift) / n for i, n in zip(index, self.cells)]
        return [(*x, self.height)[a] for a in self.axes]

    def cell(self, origin, rng):
        axes, flips = list(range(self.dimension)), [self.mirrored, 0, 0]
        if rng.random() < self.turned:
            rng.shuffle(axes)
            flips = [rng.randrange(2) for _ in axes]
        return [
            tuple(i + (corner[a] ^ flips[a]) for i, a in zip(origin, axes))
            for corner in CORNERS[: 2**self.dimension]
        ]

    def faces(self, layer):
        """Across the last direction."""
        return [
            [
                (*(i + c for i, c in zip(origin[:-1], corner)), layer)
                for corner in CORNERS[: 2 ** (self.dimension - 1)]
            ]
            for origin in self.grid(0)
            if origin[-1] == 0
        ]

    def blocks(self, rng):
        """Each is an entity's dimension, its groups and its elements. The number 1 serves two dimensions."""
        d = self.dimension
        cells = (d, [1, 5, 6][: self.groups], [self.cell(origin, rng) for origin in self.grid(0)])
        tagged = [(d - 1, [1, 3], self.faces(0)), (d - 1, [2], self.faces(1))] if self.groups else []
        far = [(-2,) * d, (-3,) * d]
        return tagged + [cells] + ([(0, [], [far[:1]]), (1, [], [far])] if self.strays else [])

    def tags(self, count, rng):
        tags = [self.first_tag + self.tag_step * i for i in range(count)]
        return rng.sample(tags, count) if self.shuffled else tags

    def numbers(self, kinds, *values):
        """A line of them: i is an int, Q a size and d a real."""
        if self.binary:
            return struct.pack("=" + kinds, *values)
        return " ".join(map(repr, values)).encode() + b"\n"

    def sizes(self, *values):
        return self.numbers("Q" * len(values), *values)

    def links(self, tag):
        for a in range(self.periodic):
            pairs = [(tag[i], tag[(*i[:a], 0, *i[a + 1 :])]) for i in self.grid(1) if i[a] == self.cells[a]]
            row = self.axes.index(a)
            matrix = [float(r == c) + self.scale * (r == row and c == 3) for r in range(4) for c in range(4)]
            yield (self.dimension - 1, 20 + a, 30 + a), matrix if self.affine else [], pairs

    def sections_2(self, tag, blocks, rng):
        nodes = b"".join(self.numbers("iddd", tag[i], *self.position(i)) for i in tag)
        yield "Nodes", b"%d\n" % len(tag) + nodes
        listed = [
            (TYPES[d], [group, entity, *(tag[i] for i in element)])
            for entity, (d, groups, elements) in enumerate(blocks, 1)
            for element in elements
            for group in groups or [0]
        ]
        body = b"%d\n" % len(listed)
        for number, (kind, rest) in zip(self.tags(len(listed), rng), listed):
            head = (kind, 1, 2, number) if self.binary else (number, kind, 2)
            body += self.numbers("i" * (len(head) + len(rest)), *head, *rest)
        yield "Elements", body
        body = f"{self.periodic}\n"
        for entities, matrix, pairs in self.links(tag):
            lines = [entities, *([["Affine", *matrix]] if matrix else []), [len(pairs)], *pairs]
            body += "".join(" ".join(map(str, line)) + "\n" for line in lines)
        yield "Periodic", body.encode()

    def sections_4(self, tag, blocks, rng):
        body = self.sizes(*(sum(block[0] == d for block in blocks) for d in range(4)))
        for entity, (d, groups, _) in sorted(enumerate(blocks, 1), key=lambda pair: pair[1][0]):
            box, bounds = [0.0] * (6 if d or self.version == "4.0" else 3), [0] * (d > 0)
            kinds = "i" + "d" * len(box) + "Q" + "i" * len(groups) + "Q" * len(bounds)
            body += self.numbers(kinds, entity, *box, len(groups), *groups, *bounds)
        if self.entities:
            yield "Entities", body
        yield from (self.sections_4_0 if self.version == "4.0" else self.sections_4_1)(tag, blocks, rng)

    def sections_4_0(self, tag, blocks, rng):
        parameters = [0.5] * (self.dimension % 3 * self.parametric)
        body = self.sizes(1, len(tag)) + self.numbers(
            "iiiQ", 1, self.dimension, int(self.parametric), len(tag)
        )
        kinds = "iddd" + "d" * len(parameters)
        yield (
            "Nodes",
            body + b"".join(self.numbers(kinds, tag[i], *self.position(i), *parameters) for i in tag),
        )
        numbers = self.tags(sum(len(block[2]) for block in blocks), rng)
        body = self.sizes(len(blocks), len(numbers))
        for entity, (d, _, elements) in enumerate(blocks, 1):
            body += self.numbers("iiiQ", entity, d, TYPES[d], len(elements))
            for element in elements:
                body += self.numbers("i" * (1 + 2**d), numbers.pop(0), *(tag[i] for i in element))
        yield "Elements", body
        body = self.numbers("i", self.periodic)
        for entities, matrix, pairs in self.links(tag):
            body += self.numbers("iii", *entities)
            if matrix:
                body += (self.numbers("q", -1) if self.binary else b"Affine ") + self.numbers(
                    "d" * 16, *matrix
                )
            body += self.sizes(len(pairs)) + b"".join(self.numbers("ii", *pair) for pair in pairs)
        yield "Periodic", body

    def sections_4_1(self, tag, blocks, rng):
        parameters = [0.5] * (self.dimension * self.parametric)
        body = self.sizes(1, len(tag), min(tag.values()), max(tag.values()))
        body += self.numbers("iiiQ", self.dimension, 1, int(self.parametric), len(tag))
        body += b"".join(map(self.sizes, tag.values()))
        body += b"".join(
            self.numbers("d" * (3 + len(parameters)), *self.position(i), *parameters) for i in tag
        )
        yield "Nodes", body
        numbers = self.tags(sum(len(block[2]) for block in blocks), rng)
        body = self.sizes(len(blocks), len(numbers), min(numbers), max(numbers))
        for entity, (d, _, elements) in enumerate(blocks, 1):
            body += self.numbers("iiiQ", d, entity, TYPES[d], len(elements))
            body += b"".join(self.sizes(numbers.pop(0), *(tag[i] for i in element)) for element in elements)
        yield "Elements", body
        body = self.sizes(self.periodic)
        for entities, matrix, pairs in self.links(tag):
            body += self.numbers("iii", *entities) + self.numbers(
                "Q" + "d" * len(matrix), len(matrix), *matrix
            )
            body += self.sizes(len(pairs)) + b"".join(self.sizes(*pair) for pair in pairs)
        yield "Periodic", body

    def file(self):
        rng = random.Random(self.seed)
        indices = self.grid(1) + [(-k,) * self.dimension for k in (2, 3, 4) if self.strays]
        if self.shuffled:
            rng.shuffle(indices)
        tag = dict(zip(indices, self.tags(len(indices), rng)))
        one = struct.pack("=i", 1) if self.binary else b""
        sections = [("MeshFormat", f"{self.version} {int(self.binary)} 8\n".encode() + one)]
        if self.comments:
            sections += [("Comments", b"costs $5\n$Nodes are below\n"), ("Unheard", b"1 2 3\n")]
        if self.groups:
            names = "".join(
                f'{self.dimension - 1} {n} "{name}"\n' for n, name in enumerate(NAMES.values(), 1)
            )
            sections.append(("PhysicalNames", f"2\n{names}".encode()))
        sections += (self.sections_2 if self.version == "2.2" else self.sections_4)(
            tag, self.blocks(rng), rng
        )
        end = b"\n$End" if self.binary else b"$End"
        text = b"".join(
            b"$" + name.encode() + b"\n" + body + end + name.encode() + b"\n" for name, body in sections
        )
        return text if self.line_end == "\n" else text.replace(b"\n", self.line_end.encode()).rstrip()
