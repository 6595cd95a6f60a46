"""The solver object."""

import ctypes as ct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _api
from ._arguments import enumerator, expect, filled, wrong_type
from ._arrays import Array, borrow, output
from ._handle import Handle, fixed
from ._library import error_of
from ._monitor import Listener, Monitor, Relay, as_callback, as_list_callback, monitored, serve
from ._operator import Operator
from ._resident import Resident
from ._solution import Method, Preconditioner, Solution, conclude, solution_of


def go_on(_: float) -> int:
    return _api.HX_SUCCESS


def relay() -> Any:
    made: Any = Relay()
    made.__call__ = go_on
    return made


class Solver(Handle):
    """CG or GMRES for one operator. It keeps its work vectors, and follows the operator as that changes.

    The preconditioner is built from `preconditioner_op`, if that is given. Or it is a function from r to M^-1 r,
    on flat arrays: Residents if the solve is given one, and otherwise NumPy's.
    The first guess draws on the last `history` solutions.
    """

    operator: Operator = fixed()
    _is_resident = False  # whether the call in progress was given a Resident

    def __init__(
        self,
        operator: Operator,
        *,
        method: Method = "cg_or_gmres",
        preconditioner: Preconditioner | Callable[[Array], Array] = "jacobi",
        preconditioner_op: Operator | None = None,
        rtol: float = 0,
        atol: float = 0,
        max_iterations: int = 100000,
        restart: int = 0,
        history: int = 0,
        keep_constants: bool = False,
        true_residual: bool = False,
    ) -> None:
        if isinstance(preconditioner, Solver):
            raise wrong_type(
                "preconditioner", preconditioner, "a name or a function, such as a Solver's precondition"
            )
        self.operator = expect("operator", operator, Operator)
        self._preconditioner_op = preconditioner_op  # which may keep borrowed factors alive
        self._function = preconditioner if callable(preconditioner) else None
        self._relays = relay(), relay()
        self._callbacks = as_callback(self._relays[0]), as_list_callback(self._relays[1])
        options = filled(
            _api.hx_solver_options,
            method=enumerator("method", method, Method),
            rtol=rtol,
            atol=atol,
            max_iterations=max_iterations,
            restart=restart,
            history=history,
            keep_constants=keep_constants,
            true_residual=true_residual,
            monitor=self._callbacks[0],
        )
        if callable(preconditioner):
            options.precondition = self._callbacks[1]
        else:
            options.preconditioner = enumerator("preconditioner", preconditioner, Preconditioner)
        if preconditioner_op is not None:
            options.preconditioner_op = expect(
                "preconditioner_op", preconditioner_op, Operator
            )._as_parameter_
        self._create(operator.context, "hx_solver_create", operator, options)

    def _call_function(self, inputs: int, outputs: int) -> None:
        """Between two lists of one vector. If the function fails, z is r, so that x stays sound."""
        context, size, dtype = self.operator.context, self.operator.shape[0], self.operator.dtype
        r = context.zeros(size, dtype) if self._is_resident else np.empty(size, dtype)
        given, wanted = ct.c_void_p.from_address(inputs), ct.c_void_p.from_address(outputs)
        context._call("hx_vector_copy", given, wanted)
        context._call("hx_vector_copy", given, borrow(context, r, "r"))
        z = self._function(r) if self._function else r
        shape = self.operator._shapes[0]
        context._call(
            "hx_vector_copy", borrow(context, z, "the preconditioner's result", shape, dtype), wanted
        )

    def _attempt(self, name: str, arguments: Sequence[Any], monitor: Monitor | None) -> tuple[int, str]:
        context = self.operator.context
        raised: list[BaseException] = []

        def run(listener: Listener | None) -> tuple[int, str]:
            outer = [each.__call__ for each in self._relays]  # a callback may call this again, to be refused
            was_resident, self._is_resident = self._is_resident, isinstance(arguments[1], Resident)
            server = serve(context._guard, self._call_function, raised)
            try:
                next(server)
                self._relays[0].__call__, self._relays[1].__call__ = listener or go_on, server.send
                return context._attempt(name, arguments)
            finally:
                self._relays[0].__call__, self._relays[1].__call__ = outer
                self._is_resident = was_resident
                next(server, None)

        return monitored(context._guard, monitor, run, raised if self._function else None)

    def solve(self, b: Array, x: Array | None = None, *, monitor: Monitor | None = None) -> Solution:
        """x holds the first guess and any boundary values, and is overwritten."""
        result = _api.hx_solver_result()
        given, unknown = self.operator._system(b, x)
        status, message = self._attempt("hx_solver_solve", [self, given, unknown, result], monitor)
        return conclude(status, message, solution_of(unknown.array, result, result.method))

    def precondition(self, r: Array, out: Array | None = None) -> Array:
        """M^-1 r, once: for one of SciPy's solvers, say, or as a part of another solver's preconditioner."""
        op = self.operator
        given = borrow(op.context, r, "r", op._shapes[1], op.dtype)
        z = output(op.context, out, given.shape if out is None else op._shapes[0], op.dtype, given)
        status, message = self._attempt("hx_solver_precondition", [self, given, z], None)
        if status != _api.HX_SUCCESS:
            raise error_of(status, message)
        return z.array
