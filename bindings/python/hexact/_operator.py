"""Operators, their matrices, and solves."""

import ctypes as ct
from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse.linalg import LinearOperator

from . import _api
from ._arguments import (
    Shape,
    Tables,
    action_of,
    enumerator,
    expect,
    filled,
    flag,
    integer,
    pointers,
    precision_of,
    real,
)
from ._arrays import Array, Vector, borrow, check_shape, output
from ._basis import Basis
from ._context import Context
from ._handle import Handle, fixed
from ._library import lib
from ._monitor import Monitor, as_callback, monitored
from ._resident import is_array
from ._restriction import Restriction
from ._solution import Preconditioner, Solution, conclude, solution_of
from ._space import Space


class Side(NamedTuple):
    """The input or the output of an operator with your own D. No basis is the identity."""

    restriction: Restriction
    basis: Basis | None = None
    components: int = 1
    modes: Sequence[int] | None = None  # default: all of the basis's


def vector_shape(components: int, nodes: int) -> Shape:
    return max(integer("components", components), 1), nodes


def checked(name: str, side: Side) -> Side:
    expect(f"{name}.restriction", expect(name, side, Side).restriction, Restriction)
    if side.basis is not None:
        expect(f"{name}.basis", side.basis, Basis)
    return side


def side_of(side: Side, table: Tables) -> Any:
    modes = 0 if side.modes is None else len(side.modes)
    return filled(
        _api.hx_side,
        restriction=side.restriction,
        basis=side.basis,
        components=side.components,
        modes=modes,
        mode_list=table(side.modes, "modes", np.intc, (modes,)),
    )


def extents_of_d(side: Side, shared: bool) -> Shape:
    """On that side: its modes, and unless D is shared its components."""
    modes, basis = 0 if side.modes is None else len(side.modes), side.basis
    if modes == 0 and basis is not None:
        modes = basis._modes[0] if basis._modes else 1 + basis.dimension * ("derivative" in basis.tables)
    return (max(modes, 1), max(side.components, 1))[: 1 if flag("shared", shared) else 2]


def coefficient(
    space: Space, value: float | Array, name: str, dtype: DTypeLike
) -> tuple[float, Vector | None]:
    if is_array(value):
        return 0, borrow(space.context, value, name, space._points, dtype)
    return real(name, float(value) if isinstance(value, str) else value), None


def borrow_velocity(space: Space, velocity: Array, dtype: DTypeLike | None = None) -> tuple[Vector, bool]:
    """The vector, and whether it is at the points."""
    given = borrow(space.context, velocity, "velocity", dtype=dtype)
    at_points = len(given.shape) == 3
    check_shape(given, "velocity", (space.basis.dimension, *(space._points if at_points else (space.nodes,))))
    return given, at_points


class Operator(Handle, LinearOperator):  # type: ignore[misc]
    """Made by helmholtz, convection, from_factors or sum. Vectors are flat, or [component, node]."""

    context: Context = fixed()
    shape: Shape = fixed()
    _space: Space | None = None  # of a built-in operator
    _terms: Sequence["Operator"] = ()  # of a sum, since they keep their borrowed factors alive
    _borrowed: Sequence[Vector] = ()

    def __init__(
        self,
        context: Context,
        dtype: DTypeLike,
        shapes: tuple[Shape, Shape],
        constructor: str,
        *arguments: Any,
    ) -> None:
        if not (isinstance(constructor, str) and constructor.startswith("hx_operator_")):
            raise TypeError("an Operator is made by Operator.helmholtz, convection, from_factors or sum")
        self._create(context, constructor, *arguments)
        self._describe(context, dtype, shapes)
        if isinstance(arguments[0], Space):
            self._space = arguments[0]

    def _describe(self, context: Context, dtype: DTypeLike, shapes: tuple[Shape, Shape]) -> None:
        self.context, self._shapes = context, shapes  # of the input and the output
        LinearOperator.__init__(self, dtype, (lib.hx_operator_rows(self), lib.hx_operator_columns(self)))

    def _across(self, rows: int, columns: int) -> "Operator":
        """Notes its size over all ranks."""
        self._global_shape = rows, columns
        return self

    @classmethod
    def helmholtz(
        cls,
        space: Space,
        *,
        diffusion: float | Array = 0,
        mass: float | Array = 0,
        mask: ArrayLike | None = None,
        components: int = 1,
        dtype: DTypeLike = np.float64,
    ) -> "Operator":
        """(k grad v, grad u) + (m v, u). A coefficient is a number, or [element, point]."""
        shape, table = vector_shape(components, expect("space", space, Space).nodes), Tables()
        (k, k_at), (m, m_at) = (
            coefficient(space, diffusion, "diffusion", dtype),
            coefficient(space, mass, "mass", dtype),
        )
        options = filled(
            _api.hx_helmholtz_options,
            diffusion=k,
            mass=m,
            diffusion_at_points=k_at,
            mass_at_points=m_at,
            mask=table(mask, "mask", bool, shape),
            components=components,
            precision=precision_of(dtype),
        )
        size = shape[0] * space.restriction.share.all_nodes
        return cls(space.context, dtype, (shape, shape), "hx_operator_helmholtz", space, options)._across(
            size, size
        )

    @classmethod
    def convection(
        cls, space: Space, velocity: Array, *, mask: ArrayLike | None = None, components: int = 1
    ) -> "Operator":
        """(v, c . grad u), with c as [dimension, node] or [dimension, element, point]."""
        shape, table = vector_shape(components, expect("space", space, Space).nodes), Tables()
        given, at_points = borrow_velocity(space, velocity)
        options = filled(
            _api.hx_convection_options,
            mask=table(mask, "mask", bool, shape),
            components=components,
            **{"velocity_at_points" if at_points else "velocity": given},
        )
        size = shape[0] * space.restriction.share.all_nodes
        made = cls(space.context, given.dtype, (shape, shape), "hx_operator_convection", space, options)
        return made._across(size, size)

    @classmethod
    def from_factors(
        cls,
        factors: Array,
        side: Side,
        out: Side | None = None,
        *,
        shared: bool = False,
        symmetric: bool = False,
        mask: ArrayLike | None = None,
        planes: ArrayLike | None = None,
        copy: bool = True,
    ) -> "Operator":
        """Your own D, as [mode_in, component_in, mode_out, component_out, element, point].

        Or else the factors are [plane, element, point], and `planes` has the plane of each entry of D, or -1.
        With copy=False, factors in the back end's memory are read in place: call set_factors after a change.
        """
        context, table = checked("side", side).restriction.context, Tables()
        out = side if out is None else checked("out", out)
        first, second = (vector_shape(s.components, s.restriction.nodes) for s in (side, out))
        given = borrow(context, factors, "factors")
        points = side.basis.element_points if side.basis else side.restriction.element_nodes
        check_shape(given, "factors", (*given.shape[:-2], side.restriction.elements, points))
        options = filled(
            _api.hx_operator_options,
            **{"in": side_of(side, table), "out": side_of(out, table)},
            factors=given,
            shared=shared,
            symmetric=symmetric,
            mask=table(mask, "mask", bool, second),
            planes=table(planes, "planes", np.intc, extents_of_d(side, shared) + extents_of_d(out, shared)),
            borrow=not flag("copy", copy),
        )
        made = cls(context, given.dtype, (first, second), "hx_operator_create", context, options)
        made._borrowed = () if copy else (given,)
        return made._across(
            second[0] * out.restriction.share.all_nodes, first[0] * side.restriction.share.all_nodes
        )

    @classmethod
    def sum(cls, first: "Operator", *others: "Operator") -> "Operator":
        """The library's sum, which can be assembled and solved. `a + b` is SciPy's, which only applies."""
        terms = [expect("each term", term, Operator) for term in (first, *others)]
        context = first.context
        made = cls(
            context, first.dtype, first._shapes, "hx_operator_sum", context, len(terms), pointers(terms)
        )
        made._terms = terms
        return made._across(*max(term._global_shape for term in terms))

    def _set_coefficient(self, name: str, value: float | Array) -> None:
        if self._space is None:
            raise ValueError("the operator was not made by Operator.helmholtz; in a sum, change the term")
        self.context._call(
            f"hx_operator_set_{name}", self, *coefficient(self._space, value, name, self.dtype)
        )

    def set_diffusion(self, diffusion: float | Array) -> None:
        """In place, so that sums and solvers follow. It stays a number, or stays [element, point]."""
        self._set_coefficient("diffusion", diffusion)

    def set_mass(self, mass: float | Array) -> None:
        """As set_diffusion."""
        self._set_coefficient("mass", mass)

    def set_velocity(self, velocity: Array) -> None:
        """In place, in either shape."""
        if self._space is None:
            raise ValueError("the operator was not made by Operator.convection; in a sum, change the term")
        given, at_points = borrow_velocity(self._space, velocity, self.dtype)
        self.context._call("hx_operator_set_velocity", self, *((None, given) if at_points else (given, None)))

    def set_factors(self, factors: Array) -> None:
        """In place, laid out as those that from_factors was given."""
        given = borrow(self.context, factors, "factors")
        with self.context._guard.lock:
            # Both arrays are kept until the call is known to have succeeded, since a Ctrl-C may follow it.
            self._borrowed = self._borrowed and (*self._borrowed, given)
            self.context._call("hx_operator_set_factors", self, given)
            self._borrowed = self._borrowed[-1:]

    def choose_preconditioner(self) -> Preconditioner:
        """Multigrid where it should repay its set-up in one solve, and otherwise Jacobi."""
        choice = ct.c_int()
        self.context._call("hx_choose_preconditioner", self, ct.byref(choice))
        names: tuple[Preconditioner, ...] = get_args(Preconditioner)
        return names[choice.value]

    def prepare(self) -> None:
        """After this, applying it to device arrays allocates nothing, so a graph can capture that."""
        self.context._call("hx_operator_prepare", self)

    def apply(
        self, u: Array, out: Array | None = None, *, add: bool = False, transpose: bool = False
    ) -> Array:
        action, transpose = action_of(add, transpose, out), bool(transpose)
        given = borrow(self.context, u, "u", self._shapes[transpose], self.dtype)
        shape = self._shapes[not transpose]
        flat = out is None and len(given.shape) == 1
        result = output(self.context, out, (shape[0] * shape[1],) if flat else shape, self.dtype, given)
        self.context._call("hx_operator_act", self, action, given, result)
        return result.array

    def diagonal(self, out: Array | None = None) -> Array:
        result = output(self.context, out, self.shape[:1] if out is None else self._shapes[1], self.dtype)
        self.context._call("hx_operator_diagonal", self, result)
        return result.array

    def tocsr(self) -> Any:
        """A scipy.sparse.csr_array. Masked rows and columns are the identity's.

        On several ranks it holds the rows that this one owns, with global columns.
        """
        csr = Handle()
        csr._create(self.context, "hx_csr_create", self)
        rows, values = lib.hx_csr_rows(csr), np.empty(lib.hx_csr_entries(csr), self.dtype)
        starts, columns = np.empty(rows + 1, np.int64), np.empty(len(values), np.int64)
        self.context._call("hx_csr_values", csr, self.context.borrow(values))
        self.context._call(
            "hx_csr_indices", csr, _api.HX_INT64, _api.HX_HOST, starts.ctypes.data, columns.ctypes.data
        )
        return scipy.sparse.csr_array((values, columns, starts), (rows, self._global_shape[1]))

    def tocoo(self) -> Any:
        """A scipy.sparse.coo_array of this rank's element matrices, in their order and with no mask."""
        every = 0, lib.hx_operator_elements(self)
        values = np.empty(max(lib.hx_coo_entries(self, *every), 0), self.dtype)
        rows, columns = np.empty((2, len(values)), np.int64)
        self.context._call("hx_coo_values", self, *every, self.context.borrow(values))
        self.context._call(
            "hx_coo_indices", self, *every, _api.HX_INT64, _api.HX_HOST, rows.ctypes.data, columns.ctypes.data
        )
        return scipy.sparse.coo_array((values, (rows, columns)), self._global_shape)

    def _system(self, b: Array, x: Array | None) -> tuple[Vector, Vector]:
        """Borrows the two vectors of a solve. The default x is zero."""
        given = borrow(self.context, b, "b", self._shapes[1], self.dtype)
        unknown = output(
            self.context, x, given.shape if x is None else self._shapes[0], self.dtype, given, "x"
        )
        if x is None:
            self.context._call("hx_vector_fill", unknown, 0)
        return given, unknown

    def solve(
        self,
        b: Array,
        x: Array | None = None,
        *,
        preconditioner: Preconditioner = "jacobi",
        rtol: float = 1e-8,
        atol: float = 0,
        max_iterations: int = 100000,
        monitor: Monitor | None = None,
        true_residual: bool = False,
    ) -> Solution:
        """Conjugate gradients. x holds the first guess and any boundary values, and is overwritten."""
        given, unknown = self._system(b, x)
        options = filled(
            _api.hx_cg_options,
            op=self,
            preconditioner=enumerator("preconditioner", preconditioner, Preconditioner),
            rtol=rtol,
            atol=atol,
            max_iterations=max_iterations,
            true_residual=true_residual,
        )
        result = _api.hx_cg_result()

        def run(listener: Any) -> tuple[int, str]:
            options.monitor = as_callback(listener)
            return self.context._attempt(
                "hx_cg_solve", [options, 1, pointers([given]), pointers([unknown]), result]
            )

        status, message = monitored(self.context._guard, monitor, run)
        return conclude(status, message, solution_of(unknown.array, result, _api.HX_CG))

    # ---- SciPy's side, which knows only NumPy, and passes a vector as a column too.

    def dot(self, x: Any) -> Any:
        is_foreign = isinstance(x, Vector) or (hasattr(x, "__dlpack__") and not isinstance(x, np.ndarray))
        return self.apply(x) if is_foreign else super().dot(x)

    def __matmul__(self, x: Any) -> Any:
        return super().__matmul__(x) if np.isscalar(x) else self.dot(x)

    def _matvec(self, x: Any) -> Any:
        return self.apply(np.asarray(x).reshape(-1))

    def _rmatvec(self, x: Any) -> Any:
        return self.apply(np.asarray(x).reshape(-1), transpose=True)

    def _matmat(self, x: Any) -> Any:
        return np.stack([self.apply(column) for column in np.ascontiguousarray(x.T)], axis=1)

    def _rmatmat(self, x: Any) -> Any:
        return np.stack([self.apply(column, transpose=True) for column in np.ascontiguousarray(x.T)], axis=1)
