"""What the comparison times."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

DEGREES = range(1, 10)
OPERATORS = ("bp1", "bp3", "bp5")
BASES = ("interp2", "interp3", "grad2", "grad3")
SIZES_DEGREE = 7

SOLIDS = ("elasticity", "neo-residual", "neo-jacobian")
SOLID_DEGREES = (2, 3, 4, 6)
FORM_DEGREES = range(2, 8)
DENSE = ("dense-apply", "dense-curl")
DENSE_POINTS = {2: 14, 3: 24, 4: 46}  # by degree: those of symmetric rules that are exact to twice as much
ASSEMBLY_SIZES = {1: 1e6, 2: 3e5, 3: 1e5, 4: 5e4}

STUDIES = ("degree", "basis", "size", "mesh", "solids", "form", "dense", "assembly", "start")


@dataclass(frozen=True)
class Case:
    """The series is `libCEED`, or `check` for both libraries on one small problem, or one of hexact's:

    straight  multilinear geometry       f32     the same in float
    curved    geometry of the degree     vector  the same as straight, on 3 components
    own       libCEED's offsets and D    file    a Gmsh mesh, and `twin` a curved box of its size
    form      straight, as a form        curved form, likewise
    cold      with an empty cache        warm    with the one that `cold` leaves
    """

    study: str
    series: str
    work: str
    degree: int
    size: float

    @property
    def components(self) -> int:
        return 3 if self.series == "vector" or self.work in SOLIDS else 1

    @property
    def points(self) -> int:
        """Along an axis."""
        return self.degree + (1 if self.work in ("bp5", *SOLIDS) else 2)

    @property
    def element_points(self) -> int:
        return DENSE_POINTS[self.degree] if self.work in DENSE else self.points**3

    @property
    def planes(self) -> int:
        """Of a stored symmetric D."""
        return 45 if self.work in SOLIDS else 1 if self.work == "bp1" else 6

    @property
    def entity_nodes(self) -> tuple[int, ...]:
        """Inside each vertex, edge, face and cell of a tetrahedron: Nedelec's first kind, or Lagrange."""
        if self.work == "dense-curl":
            return tuple(d * math.comb(self.degree, d) for d in range(4))
        return tuple(math.comb(self.degree - 1, d) for d in range(4))

    @property
    def cells(self) -> int:
        """Along each side of an operator's box."""
        if self.work in DENSE:
            a_cell = sum(count * nodes for count, nodes in zip((1, 7, 12, 6), self.entity_nodes))
            return max(1, round(math.pow(self.size / a_cell, 1 / 3)))
        return max(1, round((math.pow(self.size / self.components, 1 / 3) - 1) / self.degree))

    @property
    def all_points(self) -> int:
        return self.cells**3 * (6 if self.work in DENSE else 1) * self.element_points

    def basis_sizes(self) -> tuple[int, int, int, int]:
        """The dimension, the elements, and the lengths at the nodes and at the points."""
        dimension = int(self.work[-1])
        nodes = (self.degree + 1) ** dimension
        elements = max(1, round(self.size / nodes))
        directions = dimension if self.work.startswith("grad") else 1
        return dimension, elements, elements * nodes, elements * directions * self.points**dimension

    def device_bytes(self) -> float:
        """A generous estimate."""
        if self.work in BASES:
            return 1e9 + 8 * sum(self.basis_sizes()[2:])
        if self.work in (*SOLIDS, *DENSE):
            return 1e9 + 8 * self.all_points * (
                24 if self.work in DENSE else 96 if self.series == "own" else 48
            )
        copies = {"libCEED": 1, "curved": 1, "curved form": 2, "own": 2}.get(self.series, 0)
        each = 200 + 32 * (self.degree + 1) ** 3 + 8 * copies * self.planes * self.points**3
        return 1e9 + self.cells**3 * self.components * each


def beside_peer(study: str, work: str, degree: int, size: float, *series: str) -> Iterator[Case]:
    """libCEED's case, the check that hexact does the same work, and hexact's."""
    peer = Case(study, "libCEED", work, degree, size)
    yield peer
    yield replace(peer, series="check", size=peer.components * (3 * degree + 1) ** 3)
    yield from (replace(peer, series=name) for name in series)


def all_cases(size: float, mesh_nodes: int) -> Iterator[Case]:
    for degree in DEGREES:
        for work in OPERATORS:
            # At degree 1, BP3's factors would pass libCEED's 32-bit indices.
            own_size = min(size, 8e6) if (work, degree) == ("bp3", 1) else size
            yield from beside_peer(
                "degree", work, degree, own_size, "straight", "curved", "own", "f32", "vector"
            )
        for work in BASES:
            yield from (Case("basis", series, work, degree, size) for series in ("libCEED", "own"))
    for step in range(-7, 2):
        for series in ("libCEED", "straight", "curved"):
            yield Case("size", series, "bp5", SIZES_DEGREE, size * 3.0**step)
    for work in OPERATORS if mesh_nodes else ():
        yield from (Case("mesh", series, work, SIZES_DEGREE, mesh_nodes) for series in ("file", "twin"))

    for degree in SOLID_DEGREES:
        for work in SOLIDS:
            yield from beside_peer("solids", work, degree, size, "straight", "curved")
        yield Case("solids", "own", "elasticity", degree, size)
    for degree in FORM_DEGREES:
        for series in ("straight", "form", "curved", "curved form"):
            yield Case("form", series, "bp3", degree, size)
    for degree in DENSE_POINTS:
        for work in DENSE:
            yield from beside_peer("dense", work, degree, size, "own")
    for degree, most in ASSEMBLY_SIZES.items():
        yield from beside_peer("assembly", "assemble", degree, min(size / 20, most), "straight")
    yield from (Case("start", series, "neo-jacobian", 3, 1e4) for series in ("cold", "warm"))
