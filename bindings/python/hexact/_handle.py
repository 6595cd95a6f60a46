"""Objects of the library."""

import ctypes as ct
from typing import TYPE_CHECKING, Any

from ._guard import Reference
from ._library import lib

if TYPE_CHECKING:
    from ._context import Context


class Fixed:
    """An attribute that is set once, since sizes of the library's buffers or lives of its objects rest on it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, instance: object, value: object) -> None:
        if self.name in vars(instance):
            raise AttributeError(f"the {self.name} of this {type(instance).__name__} cannot be changed")
        vars(instance)[self.name] = value


def fixed() -> Any:
    return Fixed()


class Handle:
    """Holds one reference to an object of the library, which keeps alive what it was made from."""

    _as_parameter_: ct.c_void_p = fixed()  # how ctypes passes it

    def _hold(self, context: "Context", address: int | None = None) -> None:
        reference = Reference()
        reference.guard = context._guard
        self._as_parameter_ = reference
        lib.hx_retain(address)
        reference.value = address

    def _create(self, context: "Context", constructor: str, *arguments: Any) -> None:
        self._hold(context)
        context._call(constructor, *arguments, ct.byref(self._as_parameter_))

    def __reduce__(self) -> str:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")
