"""Other libraries' arrays, as vectors that borrow them."""

import ctypes as ct
import gc
import math
from collections.abc import Iterable
from functools import partial
from types import MethodType
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _api, _dlpack
from ._arguments import Shape, precision_of, wrong_type
from ._handle import Handle, fixed
from ._library import lib
from ._streams import Library, library_of

if TYPE_CHECKING:
    from ._context import Context

Array = Any  # of NumPy, or with __dlpack__; or a Vector


class Borrowed(ct.c_void_p):
    """The reference to a borrowed vector, which any thread may release without the context's lock."""

    # Most calls drop some. So this finaliser runs no Python code, in which a Ctrl-C would be lost.
    __del__ = property(partial(MethodType, lib.hx_release))


class Vector(Handle):
    """An array that a context has borrowed, and keeps alive. Calls take it in place of the array, and sooner."""

    array: Array = fixed()
    context: "Context" = fixed()
    dtype: Any = fixed()
    shape: Shape = fixed()
    size: int = fixed()
    writable: bool
    _library: Library | None = None
    _gpu_kind = 0  # DLPack's, or 0 on the host

    def __init__(self, context: "Context", array: Array, name: str = "the array") -> None:
        if not hasattr(context, "_device"):
            raise wrong_type("context", context, "a hexact.Context")
        self._as_parameter_ = reference = Borrowed()
        if isinstance(array, np.ndarray):  # before NumPy 2.1, its DLPack refuses what is read-only
            data, dtype, shape, flags = array.ctypes.data, array.dtype, array.shape, array.flags
            packed, writable = flags.c_contiguous, flags.writeable
        else:
            self._capsule, data, dtype, shape, packed, writable = self._export(context, array, name)
        precision, size = precision_of(dtype, name), math.prod(shape)
        if not packed:
            raise ValueError(f"{name} is not C-contiguous, and hexact makes no copy")
        vars(self).update(
            array=array, context=context, dtype=dtype, shape=shape, size=size, writable=writable
        )
        memory = _api.HX_DEVICE if self._gpu_kind else _api.HX_HOST
        context._call("hx_vector_borrow", context, precision, size, memory, data, ct.byref(reference))

    def _in(self, context: "Context", name: str) -> "Vector":
        """Itself, ready for a call. It is borrowed anew if another finaliser has reached it as garbage, or if its
        producer must be awaited again."""
        is_foreign = self._gpu_kind != 0 and self._library is None
        is_stale = gc.is_finalized(self._as_parameter_) or (is_foreign and not context._device.by_hand)
        return Vector(context, self.array, name) if is_stale else self

    def _like(self, shape: Shape, dtype: Any) -> "Vector | None":
        """A new array of the same library, if that is known."""
        if isinstance(self.array, np.ndarray):
            return Vector(self.context, np.empty(shape, dtype))
        if self._library is None:
            return None
        return Vector(self.context, self._library.empty_beside(self.array, shape))

    def _export(self, context: "Context", array: Array, name: str) -> _dlpack.Tensor:
        kind, number = _dlpack.device_of(array, name)
        self._library, device = library_of(array), context._device
        if kind in _dlpack.ON_HOST:
            return _dlpack.export(array, name)
        device.check(name, kind, number)
        self._gpu_kind = kind
        if self._library is not None:
            device.by_hand = False
            return self._library.export(array, name)
        with context._guard.lock:  # so that the stream stays
            return _dlpack.export(array, name, device.number_for(kind))


def gpu_arrays(arguments: Iterable[Any]) -> dict[Library | None, Array]:
    """One from each library that a call is given arrays of, also through lists and structs."""
    found = {}
    for argument in arguments:
        if isinstance(argument, Vector):
            if argument._gpu_kind:
                found[argument._library] = argument.array
        elif hasattr(argument, "handles"):
            found.update(gpu_arrays(argument.handles))
    return found


def check_shape(vector: Vector, name: str, shape: Shape) -> None:
    """It has the shape, with any leading extents of 1 left out; or is flat; or is empty on a rank with no elements."""
    if vector.size == 0 and 0 in shape:
        return
    if vector.size != math.prod(shape) or vector.shape not in (
        shape[max(len(shape) - len(vector.shape), 0) :],
        (vector.size,),
    ):
        flat = "" if len(shape) == 1 else f" or {(math.prod(shape),)}"
        raise ValueError(f"{name} has the shape {vector.shape}, not {shape}{flat}")


def borrow(
    context: "Context", array: Array, name: str, shape: Shape | None = None, dtype: Any = None
) -> Vector:
    if not isinstance(array, Vector):
        vector = Vector(context, array, name)
    elif array.context is not context:
        raise ValueError(f"{name} belongs to another context")
    else:
        vector = array._in(context, name)
    if dtype is not None and vector.dtype != dtype:
        raise TypeError(f"{name} is {vector.dtype}, not {np.dtype(dtype)}")
    if shape is not None:
        check_shape(vector, name, shape)
    return vector


def output(
    context: "Context",
    out: Array | None,
    shape: Shape,
    dtype: Any,
    like: Vector | None = None,
    name: str = "out",
) -> Vector:
    """Borrows `out`; or else a new array from the library of `like`, or from NumPy."""
    if out is None:
        made = Vector(context, np.empty(shape, dtype)) if like is None else like._like(shape, dtype)
        if made is None:
            raise TypeError(f"{name} is needed for arrays that are not NumPy's, CuPy's or PyTorch's")
        return made
    vector = borrow(context, out, name, shape, dtype)
    if not vector.writable:
        raise ValueError(f"{name} is read-only, or its library hands out only a copy")
    return vector


def by_component(context: "Context", array: Array, name: str, *shape: int) -> tuple[Vector, Shape]:
    """Borrows an array of a shape with an optional leading extent, and returns that extent too, or ()."""
    vector = borrow(context, array, name)
    components = vector.shape[:1] if len(vector.shape) > len(shape) else ()
    check_shape(vector, name, (*components, *shape))
    return vector, components
