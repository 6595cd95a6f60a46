"""Checks on the way to C. Left alone, ctypes wraps integers, cuts text at a NUL and takes anything for a handle."""

import ctypes as ct
import functools
import math
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _api
from ._handle import Handle

Shape = tuple[int, ...]
Kind = TypeVar("Kind")


def wrong_type(name: str, value: object, wanted: str) -> TypeError:
    return TypeError(f"{name} must be {wanted}, not {type(value).__name__}")


def expect(name: str, value: object, kind: type[Kind]) -> Kind:
    if not isinstance(value, kind):
        raise wrong_type(name, value, f"a hexact.{kind.__name__}")
    if isinstance(value, Handle) and not value._as_parameter_:
        raise ValueError(f"{name} has been finalised by the garbage collector")
    return value


def integer(name: str, value: Any, kind: Any = ct.c_int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong_type(name, value, "an integer") from None
    if kind(number).value != number:
        raise ValueError(f"{name} is {number}, which is out of range")
    return number


def real(name: str, value: Any) -> float:
    try:
        return ct.c_double(value).value
    except TypeError:
        raise wrong_type(name, value, "a real number") from None
    except OverflowError:
        raise ValueError(f"{name} is out of range") from None


def flag(name: str, value: object) -> bool:
    if isinstance(value, str):  # "no" is true
        raise wrong_type(name, value, "a bool")
    return bool(value)


def mapping(name: str, value: object) -> dict[Any, Any]:
    if not isinstance(value, Mapping):
        raise wrong_type(name, value, "a dict")
    return dict(value)


def without_nul(name: str, encoded: bytes) -> bytes:
    if 0 in encoded:
        raise ValueError(f"{name} holds a NUL character")
    return encoded


def text(name: str, value: object) -> bytes:
    if not isinstance(value, str):
        raise wrong_type(name, value, "a str")
    return without_nul(name, value.encode())


def file_name(path: str | os.PathLike[str]) -> bytes:
    return without_nul("path", os.fsencode(path))


def enumerator(name: str, word: str, literal: Any) -> int:
    """The number that a word stands for, if the Literal's words are in the order of the enum."""
    words: tuple[str, ...] = literal.__args__
    if word not in words:
        raise ValueError(f"{name} is {word!r}, not one of {', '.join(map(repr, words))}")
    return words.index(word)


def action_of(add: object, transpose: object, out: object) -> int:
    if flag("add", add) and out is None:
        raise ValueError("add needs out")
    actions = (_api.HX_APPLY, _api.HX_ADD), (_api.HX_TRANSPOSE, _api.HX_TRANSPOSE_ADD)
    return actions[flag("transpose", transpose)][bool(add)]


PRECISIONS = {np.dtype(np.float64): _api.HX_F64, np.dtype(np.float32): _api.HX_F32}


def precision_of(dtype: Any, name: str = "dtype") -> int:
    precision = PRECISIONS.get(np.dtype(dtype))
    if precision is None:
        raise TypeError(f"{name} is {np.dtype(dtype)}, not float64 or float32")
    return precision


# ---- Structs and lists. Each keeps in `handles` those that it points to.


def converted(name: str, value: Any, kind: Any, handles: list[Any]) -> Any:
    if kind is ct.c_int or kind is ct.c_int64:
        return integer(name, value, kind)
    if kind is ct.c_double:
        return real(name, value)
    if kind is ct.c_bool:
        return flag(name, value)
    if isinstance(value, Handle):
        handles.append(value)
        return value._as_parameter_
    if isinstance(value, ct.Array) and kind is ct.c_void_p:
        handles.append(value)
        return ct.addressof(value)
    if issubclass(kind, ct.Array):
        return tuple(converted(name, item, kind._type_, handles) for item in value)
    return value


@functools.cache
def fields_of(struct: Any) -> dict[str, Any]:
    return dict(struct._fields_)


def filled(struct: Any, **fields: Any) -> Any:
    made, kinds = struct(), fields_of(struct)
    made.handles = []
    for name, value in fields.items():
        setattr(made, name, converted(name, value, kinds[name], made.handles))
    return made


def pointers(handles: Sequence[Handle]) -> Any:
    made: Any = (ct.c_void_p * len(handles))(*[handle._as_parameter_ for handle in handles])
    made.handles = handles
    return made


def texts(name: str, values: Iterable[object]) -> Any:
    encoded = [text(name, value) for value in values]
    return (ct.c_char_p * len(encoded))(*encoded)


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
        if given.size and (
            (given.dtype.kind == "b") != (dtype is bool) or not np.can_cast(given.dtype, dtype, "same_kind")
        ):
            raise TypeError(f"{name} is {given.dtype}, not {np.dtype(dtype)}")
        if given.dtype == bool:
            given = given.view(np.uint8) != 0  # to NumPy any byte is a bool, but to C only 0 and 1
        packed = np.require(given, dtype, ["C_CONTIGUOUS", "ALIGNED"])
        if packed.dtype.kind == "i" and not np.array_equal(packed, given):
            raise ValueError(f"{name} holds a value outside the range of {packed.dtype}")
        self._arrays.append(packed)
        return int(packed.ctypes.data)


def dimensions(table: ArrayLike, name: str, count: int) -> Shape:
    shape = np.shape(table)
    if len(shape) != count:
        raise ValueError(f"{name} has the shape {shape}, but needs {count} dimensions")
    return shape
