"""Meshes, restrictions, bases and spaces."""

import ctypes as ct
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _api
from ._arguments import (
    Shape,
    Tables,
    action_of,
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
from ._arrays import Array, Vector, borrow, check_shape, output
from ._cells import Cells, listed_blocks, mesh_arrays, meshio_blocks
from ._context import Context
from ._handle import Handle, fixed
from ._library import lib

Quadrature = Literal["gauss", "lobatto"]
Gradient = Literal["default", "direct", "collocated"]
Quantity = Literal["node_coordinates", "point_coordinates", "measure", "cofactors", "inverse_determinant"]


def dimensions(table: ArrayLike, name: str, count: int) -> Shape:
    shape = np.shape(table)
    if len(shape) != count:
        raise ValueError(f"{name} has the shape {shape}, but needs {count} dimensions")
    return shape


def by_component(context: Context, array: Array, name: str, *shape: int) -> tuple[Vector, Shape]:
    """Borrows an array of a shape with an optional leading extent, and returns that extent too, or ()."""
    vector = borrow(context, array, name)
    components = vector.shape[:1] if len(vector.shape) > len(shape) else ()
    check_shape(vector, name, (*components, *shape))
    return vector, components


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


class Share(NamedTuple):
    """A rank's place in the whole. Its vectors hold the nodes that it owns, and then its copies of others'."""

    owned_nodes: int
    first_node: int  # how many the lower ranks own
    all_nodes: int
    all_elements: int
    global_elements: NDArray[np.int64]


class Restriction(Handle):
    """From shared nodes, [component, node], to elements, [component, element, node]. Offsets count from 0."""

    context: Context = fixed()
    nodes: int = fixed()
    elements: int = fixed()
    element_nodes: int = fixed()
    share: Share = fixed()

    def __init__(
        self,
        context: Context,
        offsets: ArrayLike,
        *,
        nodes: int = 0,
        signs: ArrayLike | None = None,
        tridiagonal: ArrayLike | None = None,
    ) -> None:
        shape, table = dimensions(offsets, "offsets", 2), Tables()
        numbers = table(offsets, "offsets", np.int32, shape)
        self._make(
            context, shape, signs, tridiagonal, offsets=numbers, length=integer("nodes", nodes, ct.c_int64)
        )

    @classmethod
    def from_global(
        cls,
        context: Context,
        nodes: ArrayLike,
        elements: ArrayLike,
        *,
        signs: ArrayLike | None = None,
        tridiagonal: ArrayLike | None = None,
    ) -> "Restriction":
        """A partition of your own, by the global numbers of this rank's nodes, [element, node], and elements."""
        shape, table, made = dimensions(nodes, "nodes", 2), Tables(), cls.__new__(cls)
        made._make(
            context,
            shape,
            signs,
            tridiagonal,
            global_nodes=table(nodes, "nodes", np.int64, shape),
            global_elements=table(elements, "elements", np.int64, shape[:1]),
        )
        return made

    def _make(self, context: Context, shape: Shape, signs: Any, tridiagonal: Any, **numbering: Any) -> None:
        table = Tables()
        options = filled(
            _api.hx_restriction_options,
            elements=shape[0],
            element_nodes=shape[1],
            signs=table(signs, "signs", bool, shape),
            tridiagonal=table(tridiagonal, "tridiagonal", np.int8, (*shape, 3)),
            **numbering,
        )
        self._create(expect("context", context, Context), "hx_restriction_create", context, options)
        self._describe(context)

    def _describe(self, context: Context) -> None:
        self.context = context
        self.nodes = lib.hx_restriction_length(self)
        self.elements = lib.hx_restriction_elements(self)
        self.element_nodes = lib.hx_restriction_element_nodes(self)
        share, numbers = _api.hx_share(), np.arange(self.elements, dtype=np.int64)
        context._call("hx_restriction_get_share", self, share)
        if share.global_elements:
            ct.memmove(numbers.ctypes.data, share.global_elements, numbers.nbytes)
        self.share = Share(share.owned_nodes, share.first_node, share.all_nodes, share.all_elements, numbers)

    @property
    def offsets(self) -> NDArray[np.int32]:
        """A copy."""
        offsets = np.empty((self.elements, self.element_nodes), np.int32)
        own = lib.hx_restriction_offsets(expect("the restriction", self, Restriction))
        ct.memmove(offsets.ctypes.data, own, offsets.nbytes)
        return offsets

    def gather(self, shared: Array, out: Array | None = None) -> Array:
        given, components = by_component(self.context, shared, "shared", self.nodes)
        result = output(
            self.context, out, (*components, self.elements, self.element_nodes), given.dtype, given
        )
        self.context._call("hx_restriction_gather", self, given, result)
        return result.array

    def scatter(self, local: Array, out: Array | None = None, *, add: bool = False) -> Array:
        if flag("add", add) and out is None:
            raise ValueError("add needs out")
        given, components = by_component(self.context, local, "local", self.elements, self.element_nodes)
        result = output(self.context, out, (*components, self.nodes), given.dtype, given)
        self.context._call(
            "hx_restriction_scatter_add" if add else "hx_restriction_scatter", self, given, result
        )
        return result.array

    def gather_scatter(self, local: Array) -> Array:
        """The direct stiffness sum, in place."""
        given, _ = by_component(self.context, local, "local", self.elements, self.element_nodes)
        result = output(self.context, given, given.shape, None, name="local")
        self.context._call("hx_restriction_gather_scatter", self, result)
        return result.array

    def dot(self, a: Array, b: Array) -> float:
        """Of two shared vectors over all ranks, in which each node counts once."""
        first, value = borrow(self.context, a, "a"), ct.c_double()
        second = borrow(self.context, b, "b", first.shape, first.dtype)
        self.context._call("hx_restriction_dot", self, first, second, ct.byref(value))
        return value.value

    def randomize(self, seed: int, out: Array | None = None) -> Array:
        """Test data in [-1/2, 1/2) that depend on neither the numbering nor the partition."""
        components = () if out is None else by_component(self.context, out, "out", self.nodes)[1]
        result = output(self.context, out, (*components, self.nodes), float if out is None else None)
        self.context._call("hx_restriction_randomize", self, integer("seed", seed, ct.c_uint64), result)
        return result.array

    def digest(self, shared: Array) -> int:
        """A hash of the bits that depends on neither the numbering nor the back end."""
        digest = ct.c_uint64()
        self.context._call(
            "hx_restriction_digest", self, borrow(self.context, shared, "shared"), ct.byref(digest)
        )
        return digest.value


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
        self.context._call(
            "hx_space_write_vtu", self, file_name(path), text("name", name), borrow(self.context, u, "u")
        )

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
        named = filled(
            _api.hx_named_fields,
            count=len(fields),
            names=texts("each name", fields),
            values=pointers([borrow(self.context, values, name) for name, values in fields.items()]),
            spaces=pointers([expect("each space", spaces.get(name, self), Space) for name in fields]),
            time=None if time is None else (ct.c_double * 1)(real("time", time)),
        )
        self.context._call("hx_space_write_fields", self, file_name(path), named)
