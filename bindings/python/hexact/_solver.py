"""The solver object."""

from typing import Any

from . import _api
from ._arguments import enumerator, expect, filled
from ._arrays import Array
from ._handle import Handle, fixed
from ._monitor import Listener, Monitor, Relay, as_callback, monitored
from ._operator import Operator
from ._solution import Method, Preconditioner, Solution, conclude, solution_of


def go_on(_: float) -> int:
    return _api.HX_SUCCESS


class Solver(Handle):
    """CG or GMRES for one operator. It keeps its work vectors, and follows a Jacobian to a new state."""

    operator: Operator = fixed()

    def __init__(
        self,
        operator: Operator,
        *,
        method: Method = "cg_or_gmres",
        preconditioner: Preconditioner = "jacobi",
        rtol: float = 0,
        atol: float = 0,
        max_iterations: int = 100000,
        restart: int = 0,
    ) -> None:
        self.operator = expect("operator", operator, Operator)
        self._relay: Any = Relay()
        self._relay.__call__, self._callback = go_on, as_callback(self._relay)
        options = filled(
            _api.hx_solver_options,
            method=enumerator("method", method, Method),
            preconditioner=enumerator("preconditioner", preconditioner, Preconditioner),
            rtol=rtol,
            atol=atol,
            max_iterations=max_iterations,
            restart=restart,
            monitor=self._callback,
        )
        self._create(operator.context, "hx_solver_create", operator, options)

    def solve(self, b: Array, x: Array | None = None, *, monitor: Monitor | None = None) -> Solution:
        """x holds the first guess and any boundary values, and is overwritten."""
        context, result = self.operator.context, _api.hx_solver_result()
        given, unknown = self.operator._system(b, x)

        def run(listener: Listener | None) -> tuple[int, str]:
            outer = self._relay.__call__  # a monitor may call this again
            try:
                self._relay.__call__ = listener or go_on
                return context._attempt("hx_solver_solve", [self, given, unknown, result])
            finally:
                self._relay.__call__ = outer

        status, message = monitored(context._guard, monitor, run)
        return conclude(status, message, solution_of(unknown.array, result))
