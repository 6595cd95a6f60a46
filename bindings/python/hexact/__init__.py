"""High-order finite element kernels that return the same bits on every back end.

Arrays of NumPy, CuPy, PyTorch or any DLPack library are used in place. The C headers define each operation.
"""

from ._api import HX_VERSION as __version__
from ._arrays import Vector
from ._context import Context, Difference
from ._library import Error
from ._operator import NotConverged, Operator, Side, Solution
from ._space import Basis, Mesh, Restriction, Space

__all__ = [
    "Basis",
    "Context",
    "Difference",
    "Error",
    "Mesh",
    "NotConverged",
    "Operator",
    "Restriction",
    "Side",
    "Solution",
    "Space",
    "Vector",
    "__version__",
]
