"""What the solves share: their options, and how they end."""

import math
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from . import _api
from ._arrays import Array
from ._library import Error, error_of

Method = Literal["cg_or_gmres", "cg", "gmres"]
Preconditioner = Literal["none", "jacobi", "multigrid", "block_jacobi"]


class SolutionTuple(NamedTuple):
    x: Array
    iterations: int
    residual: float  # |r| / |b|, of the recurrence
    removed_source: float


class Solution(SolutionTuple):
    """It unpacks into four, as it always will. The rest are reached by name alone."""

    method: Method | None = None  # that ended the solve
    true_residual: float = math.nan  # |b - A x| / |b|, if the solve was asked for it
    first_residual: float = math.nan  # |r| / |b| of the guess, with what the history adds to it
    rhs_norm: float = math.nan  # |b|
    cycles: int = 0  # of GMRES


class RootTuple(NamedTuple):
    u: Array
    steps: int  # of Newton's method
    iterations: int  # of all the linear solves
    residual: float  # |R| / rhs_norm
    method: Method  # of the last linear solve
    preconditioner: Preconditioner  # likewise


class Root(RootTuple):
    """Of a form's residual. It unpacks into six, and these two are reached by name alone."""

    first_residual: float = math.nan  # |R| / rhs_norm of the guess
    rhs_norm: float = math.nan  # |R| of a u that holds only its fixed values


class NotConverged(Error):
    """A solve stopped short, at `solution`."""

    def __init__(self, message: str, solution: "Solution | Root") -> None:
        super().__init__(message)
        self.solution = solution

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.solution), vars(self)


Outcome = TypeVar("Outcome", Solution, Root)


def relative(norm: float, result: Any) -> float:
    """A zero b has no residual, unless that is NaN."""
    return float(norm / result.rhs_norm) if result.rhs_norm else math.nan if math.isnan(norm) else 0.0


def solution_of(x: Array, result: Any, method: int) -> Solution:
    solution = Solution(x, result.iterations, relative(result.last_residual, result), result.removed_source)
    solution.method, solution.true_residual = get_args(Method)[method], relative(result.true_residual, result)
    solution.first_residual, solution.rhs_norm = relative(result.first_residual, result), result.rhs_norm
    solution.cycles = getattr(result, "cycles", 0)
    return solution


def root_of(u: Array, result: Any) -> Root:
    names = get_args(Method)[result.method], get_args(Preconditioner)[result.preconditioner]
    root = Root(u, result.steps, result.iterations, relative(result.last_residual, result), *names)
    root.first_residual, root.rhs_norm = relative(result.first_residual, result), result.rhs_norm
    return root


def conclude(status: int, message: str, outcome: Outcome) -> Outcome:
    if status in (_api.HX_NOT_CONVERGED, _api.HX_INDEFINITE, _api.HX_NOT_FINITE):
        raise NotConverged(message, outcome)
    if status != _api.HX_SUCCESS:
        raise error_of(status, message)
    return outcome
