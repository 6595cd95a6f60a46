"""Meshes and their groups."""

import ctypes as ct
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from . import _api
from ._arguments import (
    expect,
    file_name,
    filled,
    integer,
    real,
    text,
)
from ._cells import Cells, listed_blocks, mesh_arrays, meshio_blocks
from ._context import Context
from ._handle import Handle, fixed


class Group(NamedTuple):
    """One of a mesh's groups. Its size counts elements, faces, edges or vertices."""

    name: str | None
    number: int | None
    dimension: int
    size: int


class Mesh(Handle):
    """Made by read, from_arrays, from_meshio, box or kershaw."""

    context: Context = fixed()

    def __init__(self, context: Context, constructor: str, *arguments: Any) -> None:
        if not (isinstance(constructor, str) and constructor.startswith("hx_mesh_")):
            raise TypeError("a Mesh is made by Mesh.read, Mesh.from_arrays, Mesh.box or Mesh.kershaw")
        self.context = expect("context", context, Context)
        is_derived = bool(arguments) and isinstance(arguments[0], Mesh)  # such a call takes no context
        self._create(context, constructor, *(arguments if is_derived else (context, *arguments)))
        info = _api.hx_mesh_info()
        context._call("hx_mesh_get_info", self, info)
        self.elements: int = info.elements
        self.dimension: int = info.dimension
        self.order: int = info.order
        self.pieces: int = info.pieces
        self.periodic: bool = info.periodic
        self.lower: tuple[float, ...] = tuple(info.lower[: info.dimension])
        self.upper: tuple[float, ...] = tuple(info.upper[: info.dimension])

    @classmethod
    def read(cls, context: Context, path: str | os.PathLike[str]) -> "Mesh":
        return cls(context, "hx_mesh_read", file_name(path))

    @classmethod
    def from_arrays(
        cls,
        context: Context,
        coordinates: ArrayLike,
        cells: Cells,
        groups: Mapping[str | int, Cells] | None = None,
    ) -> "Mesh":
        """coordinates is [node, dimension]. The cells, and those of each group, are [cell, node] by shape."""
        return cls(context, "hx_mesh_from_arrays", mesh_arrays(coordinates, [*listed_blocks(cells, groups)]))

    @classmethod
    def from_meshio(cls, context: Context, mesh: Any) -> "Mesh":
        """Its cell sets and the numbers that its format gives to cells become groups."""
        blocks = [*meshio_blocks(mesh)]
        return cls(context, "hx_mesh_from_arrays", mesh_arrays(mesh.points, blocks))

    @classmethod
    def box(
        cls,
        context: Context,
        cells: Sequence[int],
        *,
        order: int = 1,
        periodic: Sequence[bool] = (),
        warp: float = 0,
    ) -> "Mesh":
        if len(cells) > 3 or len(periodic) > len(cells):
            raise ValueError("cells holds at most 3 counts, and periodic no more than cells")
        options = filled(_api.hx_box_options, cells=cells, order=order, periodic=periodic, warp=warp)
        return cls(context, "hx_mesh_box", options)

    @classmethod
    def kershaw(cls, context: Context, cells: int, epsilon: float) -> "Mesh":
        return cls(context, "hx_mesh_kershaw", integer("cells", cells, ct.c_int64), real("epsilon", epsilon))

    def refine(self, levels: int = 1) -> "Mesh":
        """A mesh in which each element is halved along every axis, that many times."""
        return Mesh(self.context, "hx_mesh_refine", self, integer("levels", levels))

    def map(self, expression: str, order: int = 0) -> "Mesh":
        """The mesh moved to a position such as "[x, y^2]", with a geometry of this order or else of its own."""
        return Mesh(
            self.context, "hx_mesh_map", self, text("expression", expression), integer("order", order)
        )

    def groups(self) -> tuple[Group, ...]:
        info, group, found = _api.hx_mesh_info(), _api.hx_mesh_group(), []
        self.context._call("hx_mesh_get_info", self, info)
        for index in range(info.groups):
            self.context._call("hx_mesh_get_group", self, index, group)
            name = None if group.name is None else group.name.decode(errors="replace")
            found.append(
                Group(name, group.number if group.number >= 0 else None, group.dimension, group.size)
            )
        return tuple(found)
