"""Blocks of cells for hx_mesh_from_arrays, from the caller's arrays or from a mesh of meshio."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _api
from ._arguments import Tables, enumerator, filled, integer, mapping, text, wrong_type
from ._library import warn

CellShape = Literal["point", "line", "triangle", "quadrilateral", "tetrahedron", "prism", "hexahedron"]
Cells = Mapping[CellShape, ArrayLike] | Sequence[tuple[CellShape, ArrayLike]]


class Block(NamedTuple):
    shape: str
    cells: ArrayLike  # [cell, node]
    group: int = 0
    name: str | None = None


def pairs(name: str, cells: Cells) -> list[tuple[CellShape, ArrayLike]]:
    if isinstance(cells, Mapping):
        return list(cells.items())
    if not isinstance(cells, (list, tuple)) or any(
        not isinstance(pair, (list, tuple)) or len(pair) != 2 or not isinstance(pair[0], str)
        for pair in cells
    ):
        raise TypeError(
            f"{name} must be a dict of arrays by shape, such as {{'line': [[0, 1]]}}, or a list of such pairs"
        )
    return list(cells)


def listed_blocks(cells: Cells, groups: object) -> Iterator[Block]:
    yield from (Block(*pair) for pair in pairs("cells", cells))
    for key, members in mapping("groups", {} if groups is None else groups).items():
        number, name = (0, key) if isinstance(key, str) else (integer("a group's number", key), None)
        if name is None and number < 1:
            raise ValueError(f"a group's number is {number}, and must be positive")
        yield from (Block(*pair, number, name) for pair in pairs(f"group {key!r}", members))


def mesh_arrays(coordinates: ArrayLike, blocks: Sequence[Block]) -> Any:
    """An hx_mesh_arrays, which keeps its arrays alive."""
    if not blocks:
        raise ValueError("the mesh has no cells")
    table, structs = Tables(), []
    for block in blocks:
        extents = np.shape(block.cells)
        if len(extents) != 2 and extents != (0,) or extents[0] and not extents[1]:
            raise ValueError(f"the {block.shape} cells have the shape {extents}, not [cell, node]")
        structs.append(
            filled(
                _api.hx_cell_block,
                shape=enumerator("a shape", block.shape, CellShape),
                cell_nodes=extents[-1],
                count=extents[0],
                cells=table(block.cells, f"the array of {block.shape} cells", np.int32, extents),
                group=block.group,
                name=None if block.name is None else text("a group's name", block.name),
            )
        )
    extents = np.shape(coordinates)
    if len(extents) != 2 or not 1 <= extents[1] <= 3:
        raise ValueError(
            f"coordinates has the shape {extents}, not [node, dimension] with a dimension of 1 to 3"
        )
    arrays = filled(
        _api.hx_mesh_arrays,
        dimension=extents[1],
        node_count=extents[0],
        coordinates=table(coordinates, "coordinates", np.float64, extents),
        block_count=len(structs),
        blocks=(_api.hx_cell_block * len(structs))(*structs),
    )
    arrays.handles += [table, structs]
    return arrays


# ---- meshio

SHAPES = {
    "vertex": "point",
    "line": "line",
    "triangle": "triangle",
    "quad": "quadrilateral",
    "tetra": "tetrahedron",
    "wedge": "prism",
    "hexahedron": "hexahedron",
}

# What each format's reader calls the numbers of groups. The first that a mesh has is taken.
NUMBERS = (
    "gmsh:physical",
    "medit:ref",
    "nastran:ref",
    "su2:tag",
    "ugrid:ref",
    "tetgen:ref",
    "netgen:index",
    "avsucd:material",
    "CellEntityIds",
)

# Where each of Gmsh's nodes is in VTK's order, which meshio has at order 2. At other orders it has Gmsh's.
HEXAHEDRON = [*range(9), 11, 16, 9, 17, 10, 18, 19, 12, 15, 13, 14, 24, 22, 20, 21, 23, 25, 26]
WEDGE = [*range(7), 8, 12, 7, 13, 14, 9, 11, 10, 15, 17, 16]
FROM_VTK = {
    "tetra10": [*range(8), 9, 8],
    "hexahedron20": HEXAHEDRON[:20],
    "hexahedron27": HEXAHEDRON,
    "wedge15": WEDGE[:15],
    "wedge18": WEDGE,
}


def edge_misfit(points: NDArray[Any], prisms: NDArray[Any]) -> float:
    """How far the nodes of the edges 0-2, 0-3 and 1-2 are from their middles, if the order is Gmsh's."""
    middles = (points[prisms[:, [0, 0, 1]]] + points[prisms[:, [2, 3, 2]]]) / 2
    return float(np.sum((points[prisms[:, 7:10]] - middles) ** 2))


def meshio_block(points: NDArray[Any], kind: str, listed: ArrayLike) -> tuple[str, NDArray[Any]]:
    family = re.sub(r"\d+$", "", kind)
    if family == "pyramid":
        raise ValueError(
            "the mesh holds pyramids, which are not split: make two tetrahedra of each, or remesh"
        )
    if family not in SHAPES:
        raise ValueError(f"the mesh holds cells of the type {kind!r}, not one of {', '.join(SHAPES)}")
    cells, order = np.asarray(listed), FROM_VTK.get(kind)
    if order is None or cells.shape[1:] != (len(order),):
        return SHAPES[family], cells
    # meshio leaves a wedge18 in the order of the format that it came from.
    if kind == "wedge18" and edge_misfit(points, cells) < edge_misfit(points, cells[:, order]):
        return SHAPES[family], cells
    return SHAPES[family], cells[:, order]


def physical_groups(mesh: Any) -> dict[str, tuple[int, int]]:
    """The number and dimension of each of Gmsh's names. Other formats keep other things in field_data."""
    entries = {name: np.asarray(entry) for name, entry in mesh.field_data.items()}
    return {
        name: (int(entry[0]), int(entry[1]))
        for name, entry in entries.items()
        if "gmsh:physical" in mesh.cell_data and entry.shape == (2,) and entry.dtype.kind in "iu"
    }


def meshio_blocks(mesh: Any) -> Iterator[Block]:
    if not all(hasattr(mesh, name) for name in ("points", "cells", "cell_data", "cell_sets", "field_data")):
        raise wrong_type("mesh", mesh, "a meshio.Mesh")
    if getattr(mesh, "gmsh_periodic", None):
        raise ValueError(
            "the mesh has periodic links, which only Mesh.read honours: read the file with that, or set "
            "gmsh_periodic to None"
        )
    points = np.asarray(mesh.points)
    blocks = [meshio_block(points, block.type, block.data) for block in mesh.cells]
    yield from (Block(shape, cells) for shape, cells in blocks)

    if point_sets := [name for name in getattr(mesh, "point_sets", ()) if name not in mesh.cell_sets]:
        warn(f"sets of points, such as {point_sets[0]!r}, make no groups: give their faces as sets of cells")
    numbered: Any = next((mesh.cell_data[name] for name in NUMBERS if name in mesh.cell_data), [])
    keys = physical_groups(mesh)
    names = {key: name for name, key in keys.items()}
    for (shape, cells), listed in zip(blocks, numbered):
        dimension = {"point": 0, "line": 1, "triangle": 2, "quadrilateral": 2}.get(shape, 3)
        numbers = np.abs(np.ravel(listed)).astype(int)
        order = np.argsort(numbers, kind="stable")
        distinct, firsts = np.unique(numbers[order], return_index=True)
        for number, members in zip(distinct.tolist(), np.split(order, firsts[1:])):
            yield Block(shape, cells[members], number, names.get((number, dimension)))
    for name, sets in mesh.cell_sets.items():
        number = keys[name][0] if name in keys and names[keys[name]] == name else 0
        for (shape, cells), members in zip(blocks, [] if name.startswith("gmsh:") else sets):
            if members is not None and len(members):
                yield Block(shape, cells[np.asarray(members)], number, name)
