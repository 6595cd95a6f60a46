"""Pictures, through Matplotlib. Each pixel is a probe, so curved elements and high degrees show as they are."""

import os
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import expect, file_name
from ._arrays import Array, borrow
from ._probes import Probes
from ._space import Space

PIXELS, LEAST_PIXELS = 400, 32  # along the longest side, and the other


def bounding_box(space: Space) -> NDArray[np.float64]:
    """[dimension, end], of all ranks."""
    x = space.sample(np.zeros(space.nodes), 5)[0]
    ends = np.array([[-axis.min(initial=np.inf), axis.max(initial=-np.inf)] for axis in x])
    comm = space.context.comm
    return np.asarray(np.max([ends] if comm is None else comm.allgather(ends), axis=0) * [-1, 1])


def section(space: Space, u: Array, box: NDArray[np.float64], shown: list[int]) -> NDArray[Any]:
    """The values at the centres of the pixels, or their magnitudes. The last axis shown is the first index."""
    sizes = box[:, 1] - box[:, 0]
    counts = np.ones(len(box), int)
    counts[shown] = np.maximum(PIXELS * sizes[shown] / sizes[shown].max(), LEAST_PIXELS).round()
    lines = [
        low + size * (np.arange(n) + 0.5) / n for (low, _), size, n in zip(box, sizes, counts, strict=True)
    ]
    points = np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1).reshape(-1, len(box))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the probe at")  # such a pixel stays blank
        values = Probes(space, points).values(u).reshape(-1, *counts[shown])
    return np.asarray(values[0] if len(values) == 1 else np.hypot.reduce(values)).T


def plot(
    space: Space, u: Array, path: str | os.PathLike[str] | None = None, *, axes: Any = None, **style: Any
) -> Any:
    """Draws u, or its magnitude if it has several components, and returns Matplotlib's figure.

    In 3D it shows the plane that halves the shortest side of the bounding box. With a path, rank 0 saves it.
    Other keywords, such as cmap, vmin and vmax, go to Matplotlib's imshow, or in 1D to its plot.
    """
    from matplotlib.axes import Axes  # Matplotlib is optional
    from matplotlib.figure import Figure

    given = borrow(expect("space", space, Space).context, u, "u")
    name = None if path is None else os.fsdecode(file_name(path))
    if not (axes is None or isinstance(axes, Axes)):
        raise TypeError(f"axes must be Matplotlib's Axes, not {type(axes).__name__}")
    box = bounding_box(space)
    shown = list(range(len(box)))
    if len(box) == 3:  # a tie hides the later axis
        sizes = box[:, 1] - box[:, 0]
        shown.remove(np.flatnonzero(sizes <= 1.001 * sizes.min())[-1])
    values = section(space, given, box, shown)

    if axes is None and name is None:
        from matplotlib import pyplot  # which can show it, and keeps it until it is closed

        axes = pyplot.figure().subplots()
    elif axes is None:
        axes = Figure().subplots()
    if len(box) == 1:
        axes.plot(np.linspace(box[0, 0], box[0, 1], 2 * len(values) + 1)[1::2], values, **style)
    else:
        image = axes.imshow(values, origin="lower", extent=box[shown].ravel(), **style)
        axes.figure.colorbar(image, ax=axes)
        axes.set_ylabel("xyz"[shown[1]])
    axes.set_xlabel("xyz"[shown[0]])
    if name is not None and (space.context.comm is None or space.context.comm.rank == 0):
        axes.figure.savefig(name, dpi=150, bbox_inches="tight")
    return axes.figure
