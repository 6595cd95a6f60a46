"""Vectors that stay in a context's memory."""

import ctypes as ct
import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._arguments import Shape, expect, integer, precision_of, real
from ._arrays import Array, Vector, borrow

if TYPE_CHECKING:
    from ._context import Context


def shape_of(extents: Any) -> Shape:
    listed = extents if isinstance(extents, tuple | list) else [extents]
    return tuple(integer("each extent", extent, ct.c_int64) for extent in listed)


class Resident(Vector):
    """An array in the context's own memory, so on a GPU it needs no other library. Context.zeros makes one.

    A call that is given one returns one. Indexing its first extent gives a view, and only `numpy` copies it to the
    host. Sums, and products by a number or by entries, have the library's bits.
    """

    writable = True
    __array_ufunc__ = None  # so that NumPy's own numbers leave a product to this class

    def __init__(self, context: "Context", shape: Shape, dtype: Any, *arguments: Any) -> None:
        if not arguments:
            raise TypeError("a Resident is made by Context.zeros or Context.array")
        vars(self).update(context=context, dtype=np.dtype(dtype), shape=shape, size=math.prod(shape))
        self._create(context, *arguments)

    @classmethod
    def _zeros(cls, context: "Context", extents: Any, dtype: DTypeLike) -> "Resident":
        shape = shape_of(extents)
        if min(shape, default=0) < 0:
            raise ValueError(f"shape is {shape}, which has a negative extent")
        size = integer("the size", math.prod(shape), ct.c_int64)
        return cls(context, shape, dtype, "hx_vector_create", context, precision_of(dtype), size)

    @property
    def array(self) -> "Resident":
        return self

    def _in(self, context: "Context", name: str) -> Vector:
        return expect(name, self, Resident)

    def _like(self, shape: Shape, dtype: Any) -> Vector:
        return self._zeros(self.context, shape, dtype)

    def __repr__(self) -> str:
        return f"<Resident {self.shape} of {self.dtype} on {self.context.backend}; numpy() has its values>"

    def numpy(self) -> NDArray[Any]:
        """A copy on the host."""
        host = np.empty(self.shape, self.dtype)
        self.context._call("hx_vector_read", self, host.ctypes.data)
        return host

    def copy(self) -> "Resident":
        made = self._zeros(self.context, self.shape, self.dtype)
        made[...] = self
        return made

    # ---- Views

    def _view(self, start: int, shape: Shape) -> "Resident":
        return Resident(self.context, shape, self.dtype, "hx_vector_view", self, start, math.prod(shape))

    def reshape(self, shape: int | Shape) -> "Resident":
        """A view. One extent may be -1."""
        return self._view(0, np.broadcast_to(0, self.shape).reshape(shape_of(shape)).shape)

    def __len__(self) -> int:
        return len(np.broadcast_to(0, self.shape))

    def __getitem__(self, index: Any) -> "Resident":
        if index is ...:
            return self
        rows, rest = range(len(self)), self.shape[1:]
        if not isinstance(index, slice):
            return self._view(rows[operator.index(index)] * math.prod(rest), rest)
        if rows[index].step != 1:
            raise ValueError("a slice of a Resident has no step, since a view is contiguous")
        return self._view(rows[index].start * math.prod(rest), (len(rows[index]), *rest))

    def __setitem__(self, index: Any, value: float | Array) -> None:
        part = self[index]
        if is_array(value):
            self.context._call("hx_vector_copy", part._operand(value), part)
        else:
            self.context._call("hx_vector_fill", part, real("the value", value))

    def __array__(self, *_: object, **__: object) -> NDArray[Any]:
        raise TypeError("a Resident comes to the host only through its numpy()")

    # ---- Arithmetic

    def _operand(self, other: Array) -> Vector:
        return borrow(self.context, other, "the other operand", self.shape, self.dtype)

    def _times(self, factor: float | Array, out: "Resident | None") -> Array:
        if is_array(factor):
            return self.context.multiply(self, factor, out)
        return self.context.combine([factor], [self], out)

    def _plus(self, signs: tuple[int, int], other: Array, out: "Resident | None" = None) -> Array:
        return self.context.combine(signs, [self, self._operand(other)], out)

    def __add__(self, other: Array) -> Array:
        return self._plus((1, 1), other)

    def __radd__(self, other: Array) -> Array:
        return self._plus((1, 1), other)

    def __iadd__(self, other: Array) -> Array:
        return self._plus((1, 1), other, self)

    def __sub__(self, other: Array) -> Array:
        return self._plus((1, -1), other)

    def __rsub__(self, other: Array) -> Array:
        return self._plus((-1, 1), other)

    def __isub__(self, other: Array) -> Array:
        return self._plus((1, -1), other, self)

    def __neg__(self) -> Array:
        return self._times(-1, None)

    def __mul__(self, factor: float | Array) -> Array:
        return self._times(factor, None)

    def __rmul__(self, factor: float | Array) -> Array:
        return self._times(factor, None)

    def __imul__(self, factor: float | Array) -> Array:
        return self._times(factor, self)


def is_array(value: object) -> bool:
    """As opposed to a number, which an array of no dimensions counts as."""
    return isinstance(value, Vector) or bool(getattr(value, "ndim", hasattr(value, "__dlpack__")))
