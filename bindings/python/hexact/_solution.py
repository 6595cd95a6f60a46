"""What the solves share: their options, and how they end."""

from typing import Any, Literal, NamedTuple, TypeVar

from . import _api
from ._arrays import Array
from ._library import Error, error_of

Method = Literal["cg_or_gmres", "cg", "gmres"]
Preconditioner = Literal["none", "jacobi", "multigrid", "block_jacobi"]


class Solution(NamedTuple):
    x: Array
    iterations: int
    residual: float  # |r| / |b|, of the recurrence
    removed_source: float


class Root(NamedTuple):
    """Of a form's residual."""

    u: Array
    steps: int  # of Newton's method
    iterations: int  # of all the linear solves
    residual: float  # relative


class NotConverged(Error):
    """A solve stopped short, at `solution`."""

    def __init__(self, message: str, solution: "Solution | Root") -> None:
        super().__init__(message)
        self.solution = solution

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.solution), vars(self)


Outcome = TypeVar("Outcome", Solution, Root)


def relative_residual(result: Any) -> float:
    return float(result.last_residual / result.rhs_norm) if result.rhs_norm else 0.0


def solution_of(x: Array, result: Any) -> Solution:
    return Solution(x, result.iterations, relative_residual(result), result.removed_source)


def conclude(status: int, message: str, outcome: Outcome) -> Outcome:
    if status in (_api.HX_NOT_CONVERGED, _api.HX_INDEFINITE, _api.HX_NOT_FINITE):
        raise NotConverged(message, outcome)
    if status != _api.HX_SUCCESS:
        raise error_of(status, message)
    return outcome
