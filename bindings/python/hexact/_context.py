"""A back end, and the calls that take nothing but arrays."""

import ctypes as ct
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _api
from ._arrays import Array, Vector, borrow, output, pointers
from ._library import Handle, address, check, invoke, lib


class Difference(NamedTuple):
    """How many entries differ; the first, with its two values; and the worst, in ulps. An index of -1 is none."""

    entries: int
    first: int
    first_got: float
    first_expected: float
    worst: int
    worst_ulps: int


class Context(Handle):
    """A back end by name, or else HEXACT_BACKEND's, or the fastest. It serves one thread at a time."""

    def __init__(self, backend: str | None = None) -> None:
        self._stream = 0
        self._create(self, "hx_context_create", None if backend is None else backend.encode())
        self.backend: str = lib.hx_context_backend(self).decode()
        self.description: str = lib.hx_context_description(self).decode()

    def _call(self, name: str, *arguments: Any) -> None:
        check(self, invoke(name, *arguments))

    @property
    def stream(self) -> int:
        """The address of the CUDA or HIP stream. Borrowing a CuPy or PyTorch array sets it to their current one."""
        return self._stream

    @stream.setter
    def stream(self, stream: int) -> None:
        self._call("hx_context_set_stream", self, stream)
        self._stream = stream

    def synchronize(self) -> None:
        self._call("hx_context_synchronize", self)

    def borrow(self, array: Array) -> Vector:
        return Vector(self, array)

    def dot(self, a: Array, b: Array, weights: Array | None = None) -> float:
        """The sum of a b, with weights for one component, in bits that depend on no order."""
        first = borrow(self, a, "a")
        second = borrow(self, b, "b", first.shape, first.dtype)
        scale = None if weights is None else borrow(self, weights, "weights", dtype=first.dtype)
        value = ct.c_double()
        self._call(
            "hx_step_dot", 1, pointers([first]), pointers([second]), scale, _api.hx_total(ct.addressof(value))
        )
        return value.value

    def compare(self, got: Array, expected: Array) -> Difference:
        ours = borrow(self, got, "got")
        found = _api.hx_difference()
        self._call(
            "hx_vector_compare", ours, borrow(self, expected, "expected", ours.shape, ours.dtype), found
        )
        return Difference(found.count, *(getattr(found, name) for name in Difference._fields[1:]))

    def convect(
        self,
        u: Array,
        derivative: Sequence[Array],
        velocity: Sequence[Array],
        cofactors: Sequence[Array],
        inverse_determinant: Array,
        out: Array | None = None,
    ) -> Array:
        """v . grad u for u[element, n, n, n], from three column-major derivatives and nine cofactors."""
        field = borrow(self, u, "u")
        if len(field.shape) != 4 or len(set(field.shape[1:])) != 1:
            raise ValueError(f"u has the shape {field.shape}, not (elements, n, n, n)")
        if (len(derivative), len(velocity), len(cofactors)) != (3, 3, 9):
            raise ValueError("derivative, velocity and cofactors must hold 3, 3 and 9 arrays")
        tables = [borrow(self, table, "a derivative", field.shape[2:], field.dtype) for table in derivative]
        flow = [
            borrow(self, array, "each field", field.shape, field.dtype)
            for array in (*velocity, *cofactors, inverse_determinant)
        ]
        rows = tuple(pointers(flow[first : first + 3]) for first in (3, 6, 9))
        arrays = _api.hx_convect_arrays(
            *field.shape[:2], pointers(tables), pointers(flow[:3]), rows, address(flow[12])
        )
        result = output(self, out, field.shape, field.dtype, field)
        self._call("hx_convect", arrays, field, result)
        return result.array
