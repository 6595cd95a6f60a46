"""Probes."""

import ctypes as ct

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _api
from ._arguments import Shape, Tables, dimensions, expect, filled
from ._arrays import Array, borrow, output
from ._handle import Handle, fixed
from ._library import lib
from ._space import Space


class Probes(Handle):
    """Points of a mesh, [point, dimension], found once. One outside gives a warning, the element -1, and NaN.

    A result comes to the host, unless there is an `out`.
    """

    space: Space = fixed()
    elements: NDArray[np.int64] = fixed()  # global

    def __init__(self, space: Space, points: ArrayLike, *, tolerance: float = 0) -> None:
        self.space = expect("space", space, Space)
        count, table = dimensions(points, "points", 2)[0], Tables()
        options = filled(
            _api.hx_probe_options,
            count=count,
            points=table(points, "points", float, (count, space.basis.dimension)),
            tolerance=tolerance,
        )
        self._create(space.context, "hx_probes_create", space, options)
        self.elements = np.empty(count, np.int64)
        ct.memmove(self.elements.ctypes.data, lib.hx_probes_elements(self), self.elements.nbytes)
        comm = space.context.comm
        self._has_empty_rank = comm is not None and 0 in comm.allgather(space.nodes)

    def values(self, u: Array, out: Array | None = None) -> Array:
        """[component, point] for u[component, node]. There may be any number of component indices."""
        return self._evaluate(u, out, ())

    def gradients(self, u: Array, out: Array | None = None) -> Array:
        """[component, dimension, point]."""
        return self._evaluate(u, out, (self.space.basis.dimension,))

    def _evaluate(self, u: Array, out: Array | None, modes: Shape) -> Array:
        context = self.space.context
        given = borrow(context, u, "u")
        components = self.space._check_layout(given, "u")
        if self._has_empty_rank:  # which cannot tell them from a flat array
            components = max(context.comm.allgather((self.space.nodes, components)))[1]
        result = output(context, out, (*components, *modes, len(self.elements)), given.dtype)
        context._call("hx_probes_evaluate", self, given, *((None, result) if modes else (result, None)))
        return result.array
