"""The C library, and its handles."""

import ctypes as ct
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


class Error(RuntimeError):
    """A failure in the library. Bad arguments raise ValueError instead, and a lack of memory MemoryError."""


def invoke(name: str, *arguments: Any) -> int:
    """Calls a function as C would, through its inline wrapper if it has one, and returns the status."""
    passed = []
    for place, argument in enumerate(arguments):
        passed += [argument, ct.sizeof(argument)] if place in _api.SIZED.get(name, ()) else [argument]
    return int(getattr(lib, f"{name}_sized" if name in _api.SIZED else name)(*passed))


def message_of(context: "Handle") -> str:
    return str(lib.hx_context_message(context).decode(errors="replace"))


def check(context: "Handle", status: int) -> None:
    kinds = {_api.HX_ERROR_ARGUMENT: ValueError, _api.HX_ERROR_MEMORY: MemoryError}
    if status != _api.HX_SUCCESS:
        raise kinds.get(status, Error)(message_of(context))


def choice(name: str, word: str, words: Sequence[str]) -> int:
    """The enumerator that a word stands for, if `words` are in the order of the enum."""
    if word not in words:
        raise ValueError(f"{name} is {word!r}, not one of {', '.join(map(repr, words))}")
    return words.index(word)


def filled(struct: Any, **fields: Any) -> Any:
    """ctypes would wrap an integer that does not fit."""
    made = struct(**fields)
    for name, value in fields.items():
        if isinstance(value, int) and isinstance(getattr(made, name), int) and getattr(made, name) != value:
            raise ValueError(f"{name} is {value}, which is out of range")
    return made


class Handle:
    """Holds one reference to an object of the library, which keeps alive what it was made from."""

    _as_parameter_: ct.c_void_p  # how ctypes passes it

    def _create(self, context: "Handle", constructor: str, *arguments: Any) -> None:
        self._as_parameter_ = ct.c_void_p()
        check(context, invoke(constructor, *arguments, ct.byref(self._as_parameter_)))

    def _share(self, address: int) -> None:
        self._as_parameter_ = ct.c_void_p(address)
        lib.hx_retain(self)

    def __del__(self, release: Any = lib.hx_release) -> None:  # at exit, the globals may go first
        release(getattr(self, "_as_parameter_", None))

    def __reduce__(self) -> str:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")


def address(handle: Handle | None) -> ct.c_void_p | None:
    """For the field of a struct."""
    return None if handle is None else handle._as_parameter_
