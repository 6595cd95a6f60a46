"""Other libraries' arrays, as vectors that borrow them."""

import ctypes as ct
import math
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _api
from ._library import Handle

if TYPE_CHECKING:
    from ._context import Context

Array = Any  # of NumPy, or with __dlpack__; or a Vector
Shape = tuple[int, ...]

CPU, CUDA, CUDA_HOST, ROCM, ROCM_HOST, CUDA_MANAGED = 1, 2, 3, 10, 11, 13  # DLPack's kinds of device
FLOAT = 2  # and of number


class DLTensor(ct.Structure):
    _fields_ = (
        ("data", ct.c_void_p),
        ("device_type", ct.c_int32),
        ("device_id", ct.c_int32),
        ("ndim", ct.c_int32),
        ("code", ct.c_uint8),
        ("bits", ct.c_uint8),
        ("lanes", ct.c_uint16),
        ("shape", ct.POINTER(ct.c_int64)),
        ("strides", ct.POINTER(ct.c_int64)),
        ("byte_offset", ct.c_uint64),
    )


open_capsule = ct.PYFUNCTYPE(ct.POINTER(DLTensor), ct.py_object, ct.c_char_p)(
    ("PyCapsule_GetPointer", ct.pythonapi)
)


def precision_of(dtype: Any, name: str = "dtype") -> int:
    precisions = {np.dtype(np.float64): _api.HX_F64, np.dtype(np.float32): _api.HX_F32}
    if np.dtype(dtype) not in precisions:
        raise TypeError(f"{name} is {np.dtype(dtype)}, not float64 or float32")
    return precisions[np.dtype(dtype)]


def library_of(array: Array) -> Any:
    """The module numpy, cupy or torch, if the array is one of theirs."""
    for name, kind in ("numpy", "ndarray"), ("cupy", "ndarray"), ("torch", "Tensor"):
        if name in sys.modules and isinstance(array, getattr(sys.modules[name], kind)):
            return sys.modules[name]
    return None


def export(context: "Context", array: Array, device: int) -> Any:
    """A DLPack capsule. The context moves to the current stream of CuPy or PyTorch; others wait for its own."""
    if device in (CPU, CUDA_HOST, ROCM_HOST):
        return array.__dlpack__()
    library = library_of(array)
    if library is None:
        return array.__dlpack__(stream=context.stream or (0 if device == ROCM else 1))
    is_torch = library.__name__ == "torch"
    context.stream = (
        library.cuda.current_stream(array.device).cuda_stream
        if is_torch
        else library.cuda.get_current_stream().ptr
    )
    return array.__dlpack__(stream=-1)


def is_packed(shape: Shape, strides: Shape) -> bool:
    packed = (extent == 1 or strides[n] == math.prod(shape[n + 1 :]) for n, extent in enumerate(shape))
    return 0 in shape or all(packed)


class Vector(Handle):
    """An array that a context has borrowed, and keeps alive. Calls take it in place of the array, and sooner."""

    def __init__(self, context: "Context", array: Array, name: str = "the array") -> None:
        self.array, self.context, self.writable = array, context, True
        memory = _api.HX_HOST
        if isinstance(array, np.ndarray):  # NumPy's own DLPack refuses what is read-only
            self.dtype, self.shape, self.writable = array.dtype, array.shape, array.flags.writeable
            data, packed = array.ctypes.data, array.flags.c_contiguous
        elif hasattr(array, "__dlpack__"):
            device = int(array.__dlpack_device__()[0])
            if device not in (CPU, CUDA, CUDA_HOST, ROCM, ROCM_HOST, CUDA_MANAGED):
                raise TypeError(f"{name} is on DLPack's device type {device}, not the host, CUDA or ROCm")
            memory = _api.HX_DEVICE if device in (CUDA, ROCM, CUDA_MANAGED) else _api.HX_HOST
            self._capsule = export(context, array, device)
            tensor = open_capsule(self._capsule, b"dltensor").contents
            if (tensor.code, tensor.lanes) != (FLOAT, 1) or tensor.bits not in (32, 64):
                raise TypeError(
                    f"{name} is {getattr(array, 'dtype', 'of another type')}, not float64 or float32"
                )
            self.dtype, self.shape = np.dtype(f"float{tensor.bits}"), tuple(tensor.shape[: tensor.ndim])
            data = (tensor.data or 0) + tensor.byte_offset
            packed = not tensor.strides or is_packed(self.shape, tuple(tensor.strides[: tensor.ndim]))
        else:
            raise TypeError(f"{name} is a {type(array).__name__}, not an array")
        precision = precision_of(self.dtype, name)
        if not packed:
            raise ValueError(f"{name} is not C-contiguous, and hexact makes no copy")
        self.size = math.prod(self.shape)
        self._create(context, "hx_vector_borrow", context, precision, self.size, memory, data)


def borrow(
    context: "Context", array: Array, name: str, shape: Shape | None = None, dtype: Any = None
) -> Vector:
    """The array has the shape, with any leading extents of 1 left out; or is flat."""
    vector = array if isinstance(array, Vector) else Vector(context, array, name)
    if dtype is not None and vector.dtype != dtype:
        raise TypeError(f"{name} is {vector.dtype}, not {np.dtype(dtype)}")
    if shape is not None and (
        vector.size != math.prod(shape)
        or vector.shape not in (shape[max(len(shape) - len(vector.shape), 0) :], (vector.size,))
    ):
        raise ValueError(f"{name} has the shape {vector.shape}, not {shape} or {(math.prod(shape),)}")
    return vector


def output(
    context: "Context", out: Array | None, shape: Shape, dtype: Any, like: Vector | None = None
) -> Vector:
    """Borrows `out`; or else a new array from the library of `like`, or from NumPy."""
    if out is None:
        library = np if like is None else library_of(like.array)
        if library is None:
            raise TypeError("out is needed for arrays that are not NumPy's, CuPy's or PyTorch's")
        is_torch = like is not None and library.__name__ == "torch"
        out = like.array.new_empty(shape) if like and is_torch else library.empty(shape, dtype)
    vector = borrow(context, out, "out", shape, dtype)
    if not vector.writable:
        raise ValueError("out is read-only")
    return vector


class Tables:
    """Host arrays that a constructor copies. They stay alive as long as this does."""

    def __init__(self) -> None:
        self._arrays: list[Any] = []

    def __call__(self, table: Any, name: str, dtype: Any, shape: Shape) -> int | None:
        """The address of the table as that type, which must hold its values; None for None."""
        if table is None:
            return None
        given = np.asarray(table)
        if given.shape not in (shape, (math.prod(shape),)):
            raise ValueError(f"{name} has the shape {given.shape}, not {shape}")
        if given.size and (given.dtype.kind == "b") != (dtype is bool):
            raise TypeError(f"{name} is {given.dtype}, not {np.dtype(dtype)}")
        packed = np.ascontiguousarray(
            given.astype(dtype, casting="same_kind" if given.size else "unsafe", copy=False)
        )
        if packed.dtype.kind == "i" and not np.array_equal(packed, given):
            raise ValueError(f"{name} holds a value outside the range of {packed.dtype}")
        self._arrays.append(packed)
        return int(packed.ctypes.data)


def pointers(vectors: Sequence[Handle]) -> Any:
    return (ct.c_void_p * len(vectors))(*(vector._as_parameter_ for vector in vectors))
