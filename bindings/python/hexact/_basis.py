"""Tensor and dense bases."""

import ctypes as ct
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _api
from ._arguments import (
    Shape,
    Tables,
    action_of,
    dimensions,
    enumerator,
    expect,
    filled,
)
from ._arrays import Array, borrow, output
from ._context import Context
from ._handle import Handle, fixed

Quadrature = Literal["gauss", "lobatto"]
Gradient = Literal["default", "direct", "collocated"]


def table_shapes(points: int, nodes: int) -> dict[str, Shape]:
    """Of a tensor basis's 1D tables."""
    return {
        "interpolation": (points, nodes),
        "derivative": (points, nodes),
        "collocated_derivative": (points, points),
        "weights": (points,),
        "point_positions": (points,),
        "node_positions": (nodes,),
    }


class Basis(Handle):
    """Made by lagrange, from_tables or dense. It maps [component, element, node] to [component, element, point]."""

    context: Context = fixed()
    dimension: int = fixed()  # 0 if dense
    element_nodes: int = fixed()
    element_points: int = fixed()

    def __init__(self, context: Context, constructor: str, options: Any) -> None:
        if not (isinstance(constructor, str) and constructor.startswith("hx_basis_")):
            raise TypeError("a Basis is made by Basis.lagrange, Basis.from_tables or Basis.dense")
        self._create(expect("context", context, Context), constructor, context, options)
        self._describe(context, options if constructor == "hx_basis_dense" else None)

    def _describe(self, context: Context, dense: Any = None) -> None:
        tables = _api.hx_basis_tables()
        context._call("hx_basis_get_tables", self, tables)
        self.context, self.dimension = context, tables.dimension
        self.element_nodes = dense.nodes if dense else tables.nodes**tables.dimension
        self.element_points = dense.points if dense else tables.points**tables.dimension
        self._modes: Shape = (dense.modes,) if dense else ()

    @classmethod
    def lagrange(
        cls,
        context: Context,
        dimension: int,
        nodes: int,
        *,
        points: int = 0,
        quadrature: Quadrature = "gauss",
        gradient: Gradient = "default",
    ) -> "Basis":
        options = filled(
            _api.hx_lagrange_options,
            dimension=dimension,
            nodes=nodes,
            points=points,
            quadrature=enumerator("quadrature", quadrature, Quadrature),
            gradient=enumerator("gradient", gradient, Gradient),
        )
        return cls(context, "hx_basis_lagrange", options)

    @classmethod
    def from_tables(
        cls,
        context: Context,
        dimension: int,
        interpolation: ArrayLike,
        *,
        derivative: ArrayLike | None = None,
        collocated_derivative: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        point_positions: ArrayLike | None = None,
        node_positions: ArrayLike | None = None,
        gradient: Gradient = "default",
    ) -> "Basis":
        """The 1D tables, [point, node]."""
        (points, nodes), table = dimensions(interpolation, "interpolation", 2), Tables()
        given = interpolation, derivative, collocated_derivative, weights, point_positions, node_positions
        shapes = table_shapes(points, nodes).items()
        options = filled(
            _api.hx_basis_tables,
            dimension=dimension,
            nodes=nodes,
            points=points,
            **{
                name: table(values, name, float, shape)
                for values, (name, shape) in zip(given, shapes, strict=True)
            },
            gradient=enumerator("gradient", gradient, Gradient),
        )
        return cls(context, "hx_basis_from_tables", options)

    @classmethod
    def dense(cls, context: Context, tables: ArrayLike) -> "Basis":
        """From [mode, point, node]. Its values at the points have the mode for a first index."""
        shape, table = dimensions(tables, "tables", 3), Tables()
        options = filled(
            _api.hx_dense_tables,
            modes=shape[0],
            points=shape[1],
            nodes=shape[2],
            tables=table(tables, "tables", float, shape),
        )
        return cls(context, "hx_basis_dense", options)

    @property
    def tables(self) -> dict[str, NDArray[np.float64]]:
        """Copies of the 1D tables that it has, under the names that from_tables takes."""
        own, found = _api.hx_basis_tables(), {}
        self.context._call("hx_basis_get_tables", self, own)
        for name, shape in table_shapes(own.points, own.nodes).items():
            if address := getattr(own, name):
                found[name] = np.empty(shape)
                ct.memmove(found[name].ctypes.data, address, found[name].nbytes)
        return found

    def interpolate(
        self, values: Array, out: Array | None = None, *, transpose: bool = False, add: bool = False
    ) -> Array:
        return self._apply("hx_basis_interpolate", self._modes, values, out, transpose, add)

    def gradient(
        self, values: Array, out: Array | None = None, *, transpose: bool = False, add: bool = False
    ) -> Array:
        """At the points, the direction is a first index."""
        return self._apply("hx_basis_gradient", (self.dimension,), values, out, transpose, add)

    def weights(self, out: Array | None = None) -> Array:
        """Of the quadrature, for one element: in the precision of out, or else as a new array of doubles."""
        result = output(self.context, out, (self.element_points,), float if out is None else None)
        self.context._call("hx_basis_weights", self, filled(_api.hx_basis_apply_options, elements=1), result)
        return result.array

    def _apply(
        self, name: str, modes: Shape, values: Array, out: Array | None, transpose: bool, add: bool
    ) -> Array:
        action, transpose = action_of(add, transpose, out), bool(transpose)
        given = borrow(self.context, values, "values")
        middle = given.shape[len(modes) if transpose else 0 : -1]  # the components, if any, and the elements
        shapes = (*middle, self.element_nodes), (*modes, *middle, self.element_points)
        if len(middle) not in (1, 2) or given.shape != shapes[transpose]:
            wanted = ", ".join(
                map(str, [*modes * transpose, "[components,] elements", shapes[transpose][-1]])
            )
            raise ValueError(f"values has the shape {given.shape}, not ({wanted})")
        result = output(self.context, out, shapes[not transpose], given.dtype, given)
        options = filled(
            _api.hx_basis_apply_options,
            elements=middle[-1],
            components=middle[0] if len(middle) == 2 else 1,
            action=action,
        )
        self.context._call(name, self, options, given, result)
        return result.array
