"""A back end, and the calls that take nothing but arrays."""

import ctypes as ct
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _api, _mpi
from ._arguments import Shape, filled, integer, pointers, real, text
from ._arrays import Array, Vector, borrow, gpu_arrays, output
from ._guard import Guard
from ._handle import Handle, fixed
from ._library import error_of, invoke, lib, next_warning, warn
from ._resident import Resident
from ._streams import Device, stream_of


class Difference(NamedTuple):
    """How many entries differ; the first, with its two values; and the worst, in ulps. An index of -1 is none."""

    entries: int
    first: int
    first_got: float
    first_expected: float
    worst: int
    worst_ulps: int


def owner_of(array: Array, default: "Context") -> "Context":
    """A call that takes nothing but arrays runs in the context of the first."""
    return array.context if isinstance(array, Vector) else default


def element_shape(vector: Vector, name: str) -> Shape:
    if len(vector.shape) not in (2, 3):
        raise ValueError(f"{name} has the shape {vector.shape}, not ([components,] elements, nodes)")
    return vector.shape[-2:]


class Context(Handle):
    """A back end by name, or else HEXACT_BACKEND's, or the fastest. Threads that share it take turns.

    With a communicator of mpi4py, it spans those ranks.
    """

    _guard: Guard = fixed()
    comm: Any = fixed()

    def __init__(self, backend: str | None = None, *, comm: Any = None) -> None:
        request = os.environ.get("HEXACT_BACKEND", "") if backend is None else backend
        self._guard, self._device, self.comm = Guard(), Device(), comm
        if comm is None:
            self._create(self, "hx_context_create", text("backend", request))
        else:
            self._create(self, _mpi.CONSTRUCTOR, text("backend", request), _mpi.handle_of(comm))
        self.backend: str = lib.hx_context_backend(self).decode()
        self.description: str = lib.hx_context_description(self).decode(errors="replace")
        if lib.hx_context_memory(self) == _api.HX_DEVICE:
            self._device.identify(self.backend, request, takes_turns=comm is not None and comm.size > 1)

    def _call(self, name: str, *arguments: Any) -> None:
        status, message = self._attempt(name, arguments)
        if status != _api.HX_SUCCESS:
            raise error_of(status, message)

    def _attempt(self, name: str, arguments: Sequence[Any]) -> tuple[int, str]:
        """Every call that may fail comes through here. It gives the status, and the cause of a failure."""
        guard, reference, message, warnings = self._guard, self._as_parameter_, "", []
        try:
            with guard.lock:
                status = (self._on_stream if self._device.kinds else invoke)(name, arguments)
                if status != _api.HX_SUCCESS:
                    message = lib.hx_context_message(reference).decode(errors="replace")
                while warning := next_warning(reference):
                    warnings.append(warning)
        finally:
            if guard.dropped:
                guard.sweep()
        for warning in warnings:
            warn(warning)
        if message and any(isinstance(given, Handle) and not given._as_parameter_ for given in arguments[:1]):
            message = f"{name} was given an object that the garbage collector has finalised"
        return status, message

    def _on_stream(self, name: str, arguments: Sequence[Any]) -> int:
        """A call goes on its arrays' current stream. If they have none in common, it returns finished."""
        streams = set()
        for library, array in () if self._device.by_hand else gpu_arrays(arguments).items():
            streams.add(library and self._device.follow(library, array))
            if status := self._hand_over_stream():
                return status
        status = self._hand_over_stream() or invoke(name, arguments)
        if status == _api.HX_SUCCESS and (None in streams or len(streams) > 1):
            return invoke("hx_context_synchronize", [self])
        return status

    def _hand_over_stream(self) -> int:
        """The library waits for its old stream as it takes the new one, so only then may the old one go."""
        stream = self._device.stream
        if stream is self._guard.stream:
            return _api.HX_SUCCESS
        status = invoke("hx_context_set_stream", [self, stream.address])
        self._guard.stream = stream
        return status

    @property
    def stream(self) -> int:
        """The address of the CUDA or HIP stream. Using a CuPy or PyTorch array sets it to their current one.

        It can be set to a stream object, which is kept alive, or to an address, which must live until the next.
        """
        return self._device.stream.address

    @stream.setter
    def stream(self, stream: Any) -> None:
        chosen = stream_of(stream)
        with self._guard.lock:
            self._device.stream, self._device.by_hand = chosen, True
            self._call("hx_context_set_stream", self, chosen.address)

    @property
    def strategy(self) -> str:
        """What the last call ran as. Setting it pins the native kernels' strategy, which changes no bit."""
        with self._guard.lock:
            return str(lib.hx_context_strategy(self).decode())

    @strategy.setter
    def strategy(self, strategy: str) -> None:
        self._call("hx_context_set_strategy", self, text("strategy", strategy))

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> Resident:
        """A new array in the context's own memory."""
        return Resident._zeros(self, shape, dtype)

    def array(self, array: Array) -> Resident:
        """A copy in the context's own memory."""
        given = borrow(self, array, "array")
        made = self.zeros(given.shape, given.dtype)
        made[...] = given
        return made

    def synchronize(self) -> None:
        self._call("hx_context_synchronize", self)

    def borrow(self, array: Array) -> Vector:
        vector = Vector(self, array)
        if vector._gpu_kind and vector._library:
            with self._guard.lock:
                self._device.follow(vector._library, array)
        return vector

    def dot(self, a: Array, b: Array, weights: Array | None = None) -> float:
        """The sum of a b, with weights for one component, in bits that depend on no order."""
        context = owner_of(a, self)
        first = borrow(context, a, "a")
        second = borrow(context, b, "b", first.shape, first.dtype)
        scale = None if weights is None else borrow(context, weights, "weights", dtype=first.dtype)
        value = ct.c_double()
        total = _api.hx_total(ct.addressof(value))
        context._call("hx_step_dot", 1, pointers([first]), pointers([second]), scale, total)
        return value.value

    def combine(
        self, coefficients: Sequence[float], arrays: Sequence[Array], out: Array | None = None
    ) -> Array:
        """The sum of each coefficient times its array, in order. out may be one of them."""
        if len(arrays) == 0 or len(arrays) != len(coefficients):
            raise ValueError(f"there are {len(coefficients)} coefficients for {len(arrays)} arrays")
        context = owner_of(arrays[0], self)
        first = borrow(context, arrays[0], "each array")
        terms = [first, *(borrow(context, a, "each array", first.shape, first.dtype) for a in arrays[1:])]
        factors = (ct.c_double * len(terms))(*[real("each coefficient", c) for c in coefficients])
        result = output(context, out, first.shape, first.dtype, first)
        context._call("hx_vector_combine", len(terms), factors, pointers(terms), result)
        return result.array

    def multiply(self, a: Array, b: Array, out: Array | None = None) -> Array:
        """Entry by entry. out may be a or b."""
        context = owner_of(a, self)
        first = borrow(context, a, "a")
        result = output(context, out, first.shape, first.dtype, first)
        context._call("hx_vector_multiply", first, borrow(context, b, "b", first.shape, first.dtype), result)
        return result.array

    def product(self, a: Array, b: Array, out: Array | None = None) -> Array:
        """The dot product at each node of two arrays [component, ...]."""
        context = owner_of(a, self)
        first = borrow(context, a, "a")
        if len(first.shape) < 2 or first.shape[0] == 0:
            raise ValueError(f"a has the shape {first.shape}, not (components, ...)")
        second = borrow(context, b, "b", first.shape, first.dtype)
        result = output(context, out, first.shape[1:], first.dtype, first)
        context._call("hx_step_product", 1, pointers([first]), pointers([second]), result)
        return result.array

    def digest(self, local: Array) -> int:
        """A hash of the bits of [component, element, node]. For shared nodes, see Restriction.digest."""
        context, digest = owner_of(local, self), ct.c_uint64()
        given = borrow(context, local, "local")
        context._call("hx_vector_digest", given, *element_shape(given, "local"), ct.byref(digest))
        return digest.value

    def randomize(self, seed: int, out: Array) -> Array:
        """Fills [component, element, node] with test data in [-1/2, 1/2)."""
        context = owner_of(out, self)
        given = borrow(context, out, "out")
        result, number = output(context, given, given.shape, None), integer("seed", seed, ct.c_uint64)
        context._call("hx_vector_randomize", result, *element_shape(result, "out"), number)
        return result.array

    def compare(self, got: Array, expected: Array) -> Difference:
        context = owner_of(got, self)
        ours = borrow(context, got, "got")
        theirs = borrow(owner_of(expected, context), expected, "expected", ours.shape, ours.dtype)
        if theirs.context is not context:  # so that no call needs two locks
            copy = np.empty(theirs.shape, theirs.dtype)
            theirs.context._call("hx_vector_read", theirs, copy.ctypes.data)
            theirs = Vector(context, copy)
        found = _api.hx_difference()
        context._call("hx_vector_compare", ours, theirs, found)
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
        context = owner_of(u, self)
        field = borrow(context, u, "u")
        if len(field.shape) != 4 or len(set(field.shape[1:])) != 1:
            raise ValueError(f"u has the shape {field.shape}, not (elements, n, n, n)")
        if (len(derivative), len(velocity), len(cofactors)) != (3, 3, 9):
            raise ValueError("derivative, velocity and cofactors must hold 3, 3 and 9 arrays")
        tables = [
            borrow(context, table, "a derivative", field.shape[2:], field.dtype) for table in derivative
        ]
        flow = [
            borrow(context, array, "each field", field.shape, field.dtype)
            for array in (*velocity, *cofactors, inverse_determinant)
        ]
        arrays = filled(
            _api.hx_convect_arrays,
            elements=field.shape[0],
            n=field.shape[1],
            derivative=tables,
            velocity=flow[:3],
            cofactor=[flow[3:6], flow[6:9], flow[9:12]],
            inverse_determinant=flow[12],
        )
        result = output(context, out, field.shape, field.dtype, field)
        context._call("hx_convect", arrays, field, result)
        return result.array
