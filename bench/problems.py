"""The data of a case that both libraries get, and what each makes of it."""

import itertools
from collections.abc import Callable, Sequence
from ctypes import c_void_p
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from cases import Case

MU, LAMBDA = 1.0, 2.0
FILLING = 0.37  # of a D that is only timed


@dataclass
class Work:
    calls: Sequence[Callable[[], object]]  # to time: the work itself first
    synchronize: Callable[[], object]
    amount: int  # unknowns; or bytes for a basis or a copy, and entries for assembly
    figures: dict[str, Callable[[], float]] = field(default_factory=dict)  # to measure once, and alone
    answers: Sequence[c_void_p] = ()  # the vectors that the first calls write


@dataclass
class Mesh:
    """Hexahedra, for libCEED."""

    offsets: Any  # [element][node]
    coordinates: Any = None  # [3][node]; without them D is filled with a constant


def address(array: Any) -> c_void_p:
    return c_void_p(None if array is None else array.ctypes.data)


def random_values(length: int, dtype: Any = np.float64, seed: int = 1) -> Any:
    return np.random.default_rng(seed).random(length, dtype=dtype)


def displacement(case: Case, length: int) -> Any:
    """Its strains are below 1e-3, since libCEED's logarithm is a short series."""
    return random_values(length, seed=2) * (1e-4 / (case.cells * case.degree**2))


def lattice(count: int, step: int, side: int) -> Any:
    """The numbers of count^3 places, `step` apart, among side^3 that are numbered x fastest."""
    line = np.arange(count, dtype=np.int32) * step
    return ((line[:, None, None] * side + line[:, None]) * side + line).ravel()


def box_offsets(cells: int, degree: int) -> Any:
    """[element][node] of a box whose nodes are numbered x fastest."""
    side = cells * degree + 1
    return lattice(cells, degree, side)[:, None] + lattice(degree + 1, 1, side)


def tetrahedron_offsets(case: Case) -> Any:
    """[element][node] of a box whose cells are cut into six: a tetrahedron's vertices are a path along the
    three axes in some order. An edge, face or cell is known by its first vertex and its steps from there."""
    side = case.cells + 1
    kinds: dict[tuple[tuple[int, ...], int], int] = {}
    places = []
    for steps in itertools.permutations((1, side, side * side)):
        path = (0, *itertools.accumulate(steps))
        for dimension, nodes in enumerate(case.entity_nodes):
            for first, *rest in itertools.combinations(path, dimension + 1):
                shape = tuple(vertex - first for vertex in rest)
                places += [(first, kinds.setdefault((shape, n), len(kinds))) for n in range(nodes)]
    within = np.array([first * len(kinds) + kind for first, kind in places], np.int32)
    sparse = lattice(case.cells, 1, side)[:, None] * len(kinds) + within
    used = np.zeros(side**3 * len(kinds), bool)
    used[sparse] = True
    return (np.cumsum(used, dtype=np.int32) - 1)[sparse].reshape(6 * case.cells**3, -1)


def nedelec_orientations(case: Case, elements: int) -> Any:
    """T as [element][node][3]: a sign on each edge's nodes, and a face's turn on each pair of its nodes."""
    turns = np.array(
        [(1, 0, 0, 1), (-1, -1, 0, 1), (0, 1, -1, -1), (1, 0, -1, -1), (-1, -1, 1, 0), (0, 1, 1, 0)]
    )
    _, edge, face, cell = case.entity_nodes
    random, kinds = np.random.default_rng(3), 97
    pairs = np.zeros((kinds, 2 * face, 6), np.int8)
    pairs[:, :, 1:5] = turns[random.integers(6, size=(kinds, 4)).repeat(face // 2, axis=1)]
    rows = np.zeros((kinds, 6 * edge + 4 * face + cell, 3), np.int8)
    rows[:, :, 1] = 1
    rows[:, : 6 * edge, 1] = random.choice((-1, 1), size=(kinds, 6)).repeat(edge, axis=1)
    rows[:, 6 * edge : 6 * edge + 4 * face] = pairs.reshape(kinds, -1, 3)
    return rows[np.arange(elements) % kinds]


class Tetrahedra:
    """Three modes of test data, which stand for the gradient or the curl, and a symmetric D."""

    PLANES = np.array([[0, 5, 4], [5, 1, 3], [4, 3, 2]], np.intc)  # libCEED's order

    def __init__(self, case: Case) -> None:
        self.offsets = tetrahedron_offsets(case)
        self.elements, self.nodes = self.offsets.shape
        self.length = int(self.offsets.max()) + 1
        self.tridiagonal = nedelec_orientations(case, self.elements) if case.work == "dense-curl" else None
        self.tables = random_values(3 * case.element_points * self.nodes, seed=4) - 0.5
        self.factors = random_values(6 * case.all_points, seed=5) if case.series == "check" else None
