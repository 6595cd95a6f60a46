"""High-order finite element kernels that return the same bits on every back end.

Arrays of NumPy, CuPy, PyTorch or any DLPack library are used in place. The C headers define each operation.
"""

from ._api import HX_VERSION as __version__
from ._arrays import Vector
from ._basis import Basis
from ._checkpoint import read_checkpoint, write_checkpoint
from ._context import Context, Difference
from ._form import Form, Item, Jacobian
from ._library import ARITHMETIC_VERSION, BACKENDS, Error
from ._mesh import Group, Mesh
from ._operator import Operator, Side
from ._plot import plot
from ._probes import Probes
from ._resident import Resident
from ._restriction import Restriction, Share
from ._solution import NotConverged, Root, Solution
from ._solver import Solver
from ._space import Space
from ._sum import Sum

__all__ = [
    "ARITHMETIC_VERSION",
    "BACKENDS",
    "Basis",
    "Context",
    "Difference",
    "Error",
    "Form",
    "Group",
    "Item",
    "Jacobian",
    "Mesh",
    "NotConverged",
    "Operator",
    "Probes",
    "Resident",
    "Restriction",
    "Root",
    "Share",
    "Side",
    "Solution",
    "Solver",
    "Space",
    "Sum",
    "Vector",
    "__version__",
    "plot",
    "read_checkpoint",
    "write_checkpoint",
]
