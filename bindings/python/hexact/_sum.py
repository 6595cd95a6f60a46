"""Sums whose bits depend on neither the order of the terms nor how they are split."""

import numpy as np
from numpy.typing import ArrayLike

from . import _api
from ._arguments import Tables
from ._library import invoke, lib


def accumulate(name: str, *arguments: object) -> None:
    if invoke(name, arguments) != _api.HX_SUCCESS:  # these calls have no context, and so no message
        raise ValueError("the Sum is damaged: no terms could have given it")


class Sum:
    """The sum of some numbers on the host, not yet rounded. `+` merges two, and `float` rounds one.

    It can be pickled, so mpi4py's `allreduce` adds those of all ranks.
    """

    def __init__(self, terms: ArrayLike = ()) -> None:
        given, table = np.asarray(terms), Tables()
        self._words = _api.hx_sum()
        accumulate("hx_sum_add", self._words, given.size, table(given, "terms", float, given.shape))

    def __add__(self, other: "Sum") -> "Sum":
        if not isinstance(other, Sum):
            return NotImplemented
        both = Sum()
        for part in self, other:
            accumulate("hx_sum_merge", both._words, part._words)
        return both

    def __float__(self) -> float:
        return float(lib.hx_sum_value(self._words))

    def __repr__(self) -> str:
        return f"<Sum of {float(self)!r}>"
