"""Restrictions: from the nodes to the elements, and back."""

import ctypes as ct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _api
from ._arguments import (
    Shape,
    Tables,
    dimensions,
    expect,
    filled,
    flag,
    integer,
)
from ._arrays import Array, borrow, by_component, output
from ._context import Context
from ._handle import Handle, fixed
from ._library import lib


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
