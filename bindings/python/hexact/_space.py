"""Spaces: a restriction, a basis and their geometry."""

import ctypes as ct
import math
import os
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _api
from ._arguments import (
    Shape,
    Tables,
    dimensions,
    enumerator,
    expect,
    file_name,
    filled,
    flag,
    integer,
    mapping,
    pointers,
    real,
    text,
    texts,
)
from ._arrays import Array, Vector, borrow, by_component, check_shape, output
from ._basis import Basis, Gradient, Quadrature
from ._context import Context
from ._handle import Handle, fixed
from ._library import lib, warn
from ._mesh import Mesh
from ._restriction import Restriction

Quantity = Literal["node_coordinates", "point_coordinates", "measure", "cofactors", "inverse_determinant"]


class Space(Handle):
    """The continuous Lagrange space of a degree on a mesh. from_arrays makes one without a mesh."""

    context: Context = fixed()
    restriction: Restriction = fixed()
    basis: Basis = fixed()
    nodes: int = fixed()

    def __init__(
        self,
        mesh: Mesh,
        degree: int,
        *,
        quadrature: Quadrature = "gauss",
        points: int = 0,
        gradient: Gradient = "default",
    ) -> None:
        options = filled(
            _api.hx_space_options,
            degree=degree,
            points=points,
            quadrature=enumerator("quadrature", quadrature, Quadrature),
            gradient=enumerator("gradient", gradient, Gradient),
        )
        self._create(expect("mesh", mesh, Mesh).context, "hx_space_create", mesh, options)
        self._describe(mesh.context)

    @classmethod
    def from_arrays(
        cls,
        restriction: Restriction,
        basis: Basis,
        coordinates: ArrayLike,
        *,
        order: int = 1,
        uniform: bool = False,
    ) -> "Space":
        """The elements' own nodes are [dimension, element, (order + 1)^dimension], at Lobatto or uniform positions."""
        expect("restriction", restriction, Restriction)
        expect("basis", basis, Basis)
        if not basis.dimension:
            raise ValueError(
                "basis is dense, but a space needs a tensor basis with weights and point_positions"
            )
        nodes = (max(integer("order", order), 1) + 1) ** basis.dimension
        shape, table = (basis.dimension, restriction.elements, nodes), Tables()
        options = filled(
            _api.hx_geometry_options,
            order=order,
            spacing=_api.HX_SPACING_UNIFORM if flag("uniform", uniform) else _api.HX_SPACING_LOBATTO,
            coordinates=table(coordinates, "coordinates", float, shape),
        )
        space = cls.__new__(cls)
        space._create(restriction.context, "hx_space_from_arrays", restriction, basis, options)
        space._describe(restriction.context)
        return space

    def _describe(self, context: Context) -> None:
        self.context = context
        self.restriction, self.basis = Restriction.__new__(Restriction), Basis.__new__(Basis)
        self.restriction._hold(context, lib.hx_space_restriction(self))
        self.restriction._describe(context)
        self.basis._hold(context, lib.hx_space_basis(self))
        self.basis._describe(context)
        self.nodes = self.restriction.nodes
        self._points = self.restriction.elements, self.basis.element_points

    def _check_layout(self, vector: Vector, name: str, place: str = "at_nodes") -> Shape:
        """It is flat, or ends with the extents of the place. Returns those of its components."""
        own = {"at_nodes": (self.nodes,), "at_points": self._points, "per_element": self._points[:1]}[place]
        size, is_flat = math.prod(own), len(vector.shape) == 1 and vector.shape != own
        if not is_flat and vector.size and vector.shape[-len(own) :] != own:
            raise ValueError(
                f"{name} has the shape {vector.shape}, which is not flat and does not end in {own}"
            )
        components = (math.ceil(vector.size / max(size, 1)),) if is_flat else vector.shape[: -len(own)]
        check_shape(vector, name, (*components, *own))
        return components

    def mark(self, group: str | int | None = None) -> NDArray[np.bool_]:
        """Which nodes are in a physical group, or on the boundary."""
        marks = np.zeros(self.nodes, bool)
        name = None if group is None else text("group", str(group))
        self.context._call("hx_space_mark", self, name, marks.ctypes.data)
        return marks

    def add_group(self, name: str, elements: ArrayLike, sides: ArrayLike | None = None) -> None:
        """Names some cells for forms and `mark`; or with their sides, 2 axis + end, some faces."""
        shape, table = dimensions(elements, "elements", 1), Tables()
        lists = table(elements, "elements", np.int32, shape), table(sides, "sides", np.int32, shape)
        self.context._call("hx_space_add_group", self, text("name", name), shape[0], *lists)

    def geometry(self, quantity: Quantity = "node_coordinates", out: Array | None = None) -> Array:
        """In the precision of out, or else as a new array of doubles."""
        d, kind = self.basis.dimension, enumerator("quantity", quantity, Quantity)
        shape = [(d, self.nodes), (d, *self._points), self._points, (d, d, *self._points), self._points][kind]
        result = output(self.context, out, shape, float if out is None else None)
        self.context._call("hx_space_geometry", self, kind, result)
        return result.array

    def convect(self, velocity: Sequence[Array], u: Array, out: Array | None = None) -> Array:
        """v . grad u for u[field, element, point], on a 3D space whose points are its nodes."""
        given, fields = by_component(self.context, u, "u", *self._points)
        if len(velocity) != 3:
            raise ValueError(f"velocity holds {len(velocity)} arrays, not 3")
        flow = [borrow(self.context, part, "a velocity", self._points, given.dtype) for part in velocity]
        result = output(self.context, out, (*fields, *self._points), given.dtype, given)
        self.context._call("hx_space_convect", self, pointers(flow), 1, pointers([given]), pointers([result]))
        return result.array

    def sample(self, u: Array, points: int) -> tuple[Array, Array]:
        """The position and u at so many evenly spaced points a direction, each [component, element, point]."""
        given, d = borrow(self.context, u, "u"), self.basis.dimension
        if not 2 <= integer("points", points) <= _api.HX_MAX_POINTS:
            raise ValueError(f"points is {points}, not 2 to {_api.HX_MAX_POINTS}")
        places = self.restriction.elements, int(points) ** d
        x = output(self.context, None, (d, *places), given.dtype, given)
        values = output(self.context, None, (*self._check_layout(given, "u"), *places), given.dtype, given)
        self.context._call("hx_space_sample", self, points, given, x, values)
        return x.array, values.array

    def write_vtu(self, path: str | os.PathLike[str], u: Array, name: str = "u") -> None:
        """u is [component, node] in memory, whatever its shape."""
        given = borrow(self.context, u, "u")
        if len(given.shape) == 2 and given.shape[0] == self.nodes and given.shape[1] not in (1, self.nodes):
            warn(f"u has the shape {given.shape}, but is written as [component, node]: transpose it")
        self.context._call("hx_space_write_vtu", self, file_name(path), text("name", name), given)

    def write_fields(
        self,
        path: str | os.PathLike[str],
        fields: Mapping[str, Array],
        spaces: Mapping[str, "Space"] | None = None,
        *,
        time: float | None = None,
    ) -> None:
        """Several functions in one .vtu file, or as the step of a .pvd series at this time.

        `spaces` names those that are on another space of these elements.
        """
        fields, spaces = mapping("fields", fields), mapping("spaces", {} if spaces is None else spaces)
        if unknown := spaces.keys() - fields.keys():
            raise ValueError(f"spaces names {unknown.pop()!r}, which is no field")
        values = [borrow(self.context, array, name) for name, array in fields.items()]
        owners = [expect("each space", spaces.get(name, self), Space) for name in fields]
        for name, vector, space in zip(fields, values, owners, strict=True):
            space._check_layout(vector, name)
        named = filled(
            _api.hx_named_fields,
            count=len(fields),
            names=texts("each name", fields),
            values=pointers(values),
            spaces=pointers(owners),
            time=None if time is None else (ct.c_double * 1)(real("time", time)),
        )
        self.context._call("hx_space_write_fields", self, file_name(path), named)
