"""What the comparison times."""

import math
from dataclasses import dataclass

DEGREES = range(1, 10)
OPERATORS = ("bp1", "bp3", "bp5")
BASES = ("interp2", "interp3", "grad2", "grad3")
SIZES_DEGREE = 7


@dataclass(frozen=True)
class Case:
    """The series is `libCEED`, or one of hexact's:

    straight  multilinear geometry       f32     the same in float
    curved    geometry of the degree     vector  the same as straight, on 3 components
    own       libCEED's offsets and D    file    a Gmsh mesh, and `twin` a curved box of its size
    """

    study: str
    series: str
    work: str
    degree: int
    size: float

    @property
    def components(self) -> int:
        return 3 if self.series == "vector" else 1

    @property
    def points(self) -> int:
        return self.degree + (1 if self.work == "bp5" else 2)

    @property
    def planes(self) -> int:
        return 1 if self.work == "bp1" else 6

    @property
    def cells(self) -> int:
        """Along each side of an operator's box."""
        return max(1, round((math.pow(self.size / self.components, 1 / 3) - 1) / self.degree))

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
        copies = {"libCEED": 1, "curved": 1, "own": 2}.get(self.series, 0)
        each = 200 + 32 * (self.degree + 1) ** 3 + 8 * copies * self.planes * self.points**3
        return 1e9 + self.cells**3 * self.components * each


def all_cases(size: float, mesh_nodes: int) -> list[Case]:
    cases = []
    for degree in DEGREES:
        for work in OPERATORS:
            # At degree 1, BP3's factors would pass libCEED's 32-bit indices.
            own_size = min(size, 8e6) if (work, degree) == ("bp3", 1) else size
            for series in ("libCEED", "straight", "curved", "own", "f32", "vector"):
                cases.append(Case("degree", series, work, degree, own_size))
        for work in BASES:
            cases += [Case("basis", series, work, degree, size) for series in ("libCEED", "own")]
    for step in range(-7, 2):
        for series in ("libCEED", "straight", "curved"):
            cases.append(Case("size", series, "bp5", SIZES_DEGREE, size * 3.0**step))
    for work in OPERATORS if mesh_nodes else ():
        cases += [Case("mesh", series, work, SIZES_DEGREE, mesh_nodes) for series in ("file", "twin")]
    return cases
