"""The C library, and what it reports."""

import ctypes as ct
import itertools
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _api

# A wheel has the library in this package. An installed prefix has the package in LIBDIR/python.
_here = Path(__file__).resolve().parent
lib = ct.CDLL(str((_here / "lib" if (_here / "lib").is_dir() else _here.parents[1]) / "libhexact.so"))
for _name, (_result, *_parameters) in _api.SIGNATURES.items():
    getattr(lib, _name).restype = _result
    getattr(lib, _name).argtypes = _parameters

# It returns at once, so it keeps the interpreter's lock, which a busy thread would be slow to give back.
next_warning = ct.PYFUNCTYPE(*_api.SIGNATURES["hx_context_next_warning"])(("hx_context_next_warning", lib))

ARITHMETIC_VERSION: int = lib.hx_arithmetic_version()  # result bits change only with this number

# Those that this version knows, present or not.
BACKENDS: tuple[str, ...] = tuple(
    name.decode() for name in itertools.takewhile(bool, map(lib.hx_backend_name, itertools.count()))
)

mpi_calls: dict[str, Any] = {}  # those of libhexact_mpi, once it is loaded


class Error(RuntimeError):
    """A failure in the library. Bad arguments raise ValueError instead, and a lack of memory MemoryError."""


def invoke(name: str, arguments: Sequence[Any]) -> int:
    """Calls a function as C would, through its inline wrapper if it has one, and returns the status."""
    if name in _api.SIZED:
        arguments = list(arguments)
        for place in reversed(_api.SIZED[name]):
            given = arguments[place]
            arguments.insert(place + 1, ct.sizeof(given._type_ if isinstance(given, ct.Array) else given))
        name += "_sized"
    status: int = (mpi_calls.get(name) or getattr(lib, name))(*arguments)
    return status


def error_of(status: int, message: str) -> Exception:
    kinds = {_api.HX_ERROR_ARGUMENT: ValueError, _api.HX_ERROR_MEMORY: MemoryError}
    return kinds.get(status, Error)(message)


def warn(text: bytes | str) -> None:
    """At the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text if isinstance(text, str) else text.decode(errors="replace"), RuntimeWarning, level)
