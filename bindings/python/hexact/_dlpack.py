"""Reads DLPack capsules, of version 1 or of none. A capsule is never consumed, so it frees its tensor when it goes."""

import ctypes as ct
from typing import Any, NamedTuple

import numpy as np

from ._arguments import Shape

CPU, CUDA, CUDA_HOST, ROCM, ROCM_HOST, CUDA_MANAGED = 1, 2, 3, 10, 11, 13  # kinds of device
ON_HOST, ON_GPU = (CPU, CUDA_HOST, ROCM_HOST), (CUDA, ROCM, CUDA_MANAGED)
FLOAT = 2  # a kind of number
READ_ONLY, IS_COPIED = 1, 2  # flags
NO_WAIT = -1  # in place of a stream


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


class DLManagedTensorVersioned(ct.Structure):
    _fields_ = (
        ("major", ct.c_uint32),
        ("minor", ct.c_uint32),
        ("manager_ctx", ct.c_void_p),
        ("deleter", ct.c_void_p),
        ("flags", ct.c_uint64),
        ("dl_tensor", DLTensor),
    )


def capsule_function(name: str, result: Any) -> Any:
    return ct.PYFUNCTYPE(result, ct.py_object, ct.c_char_p)((name, ct.pythonapi))


is_capsule = capsule_function("PyCapsule_IsValid", ct.c_int)
open_capsule = capsule_function("PyCapsule_GetPointer", ct.POINTER(DLTensor))
open_versioned = capsule_function("PyCapsule_GetPointer", ct.POINTER(DLManagedTensorVersioned))
DTYPES = {(FLOAT, 64, 1): np.dtype(np.float64), (FLOAT, 32, 1): np.dtype(np.float32)}


class Tensor(NamedTuple):
    capsule: object  # keeps the data alive
    data: int
    dtype: Any
    shape: Shape
    packed: bool
    writable: bool  # a copy is not: its producer would never see the result


def device_of(array: Any, name: str) -> tuple[int, int]:
    """The kind and the number."""
    if not (hasattr(array, "__dlpack__") and hasattr(array, "__dlpack_device__")):
        raise TypeError(f"{name} is of the type {type(array).__name__}, not an array")
    kind, number = map(int, array.__dlpack_device__())
    if kind not in ON_HOST + ON_GPU:
        raise TypeError(f"{name} is on DLPack's device type {kind}, not the host, CUDA or ROCm")
    return kind, number


def is_packed(shape: Shape, strides: Shape) -> bool:
    step = 1
    for extent, stride in zip(reversed(shape), reversed(strides), strict=True):
        if extent != 1 and stride != step:
            return 0 in shape
        step *= extent
    return True


def export(array: Any, name: str, stream: int | None = None) -> Tensor:
    """An array on a GPU is given the stream that must wait for it, and one on the host none."""
    options = {} if stream is None else {"stream": stream}
    try:
        capsule = array.__dlpack__(max_version=(1, 0), **options)
    except TypeError:  # a producer from before DLPack 1.0
        capsule = array.__dlpack__(**options)

    if is_capsule(capsule, b"dltensor_versioned"):
        managed = open_versioned(capsule, b"dltensor_versioned").contents
        if managed.major != 1:
            raise TypeError(f"{name} comes as DLPack {managed.major}.{managed.minor}, not 1")
        tensor, flags = managed.dl_tensor, managed.flags
    elif is_capsule(capsule, b"dltensor"):
        tensor, flags = open_capsule(capsule, b"dltensor").contents, 0
    else:
        raise TypeError(f"the __dlpack__ of {name} returns no unused DLPack capsule")

    if stream is None and tensor.device_type not in ON_HOST:
        raise TypeError(f"the __dlpack__ and the __dlpack_device__ of {name} name different devices")
    dtype = DTYPES.get((tensor.code, tensor.bits, tensor.lanes))
    if dtype is None:
        raise TypeError(f"{name} is {getattr(array, 'dtype', 'of another type')}, not float64 or float32")
    shape = tuple(tensor.shape[: tensor.ndim])
    return Tensor(
        capsule,
        (tensor.data or 0) + tensor.byte_offset,
        dtype,
        shape,
        packed=not tensor.strides or is_packed(shape, tuple(tensor.strides[: tensor.ndim])),
        writable=not flags & (READ_ONLY | IS_COPIED),
    )
