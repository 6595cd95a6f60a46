"""Usage: mpiexec -n N python3 -m mpi4py ranks.py FOLDER

Takes two more steps of a run that FOLDER holds, and checks them against the same steps on one rank.
"""

import sys
import unittest
import warnings
from pathlib import Path

import hexact
import numpy as np
import scipy.sparse
from mpi4py import MPI
from support import HAS_HDF5

world, folder = MPI.COMM_WORLD, Path(sys.argv[1])
warnings.simplefilter("error")
TEXT = """
    unknown u[2]
    field old[2]
    energy: dot(u - old, u - old) + inner(grad(u), grad(u)) / 10 + exp(u[0])
    fix u on "xmin": [y, 0]
    integral mean: u
"""


def run(context, first, restarts):
    """On 4 elements, so that a fifth rank has none."""
    space = hexact.Space(hexact.Mesh.box(context, (2, 2), warp=0.5), 3)
    u, old = context.zeros((2, space.nodes)), context.zeros((2, space.nodes))
    form = hexact.Form(space, TEXT)
    form.bind("old", old)
    if restarts and first:
        hexact.read_checkpoint(space, folder / "run.h5", {"u": u})
    for step in range(first * restarts, first + 2):
        old[...] = u
        form.solve(u)
        if context.comm and step >= first:
            space.write_fields(folder / "run.pvd", {"u": u, "x": space.geometry()}, time=step / 4)
    if restarts:
        hexact.write_checkpoint(space, folder / "run.h5", {"u": u})
    jacobian, comm = form.linearize(u), context.comm or MPI.COMM_SELF
    rows = scipy.sparse.vstack(comm.allgather(jacobian.tocsr()))
    parts = comm.allgather(hexact.Operator.helmholtz(space, mass=1).tocoo())
    assert rows.shape == (98, 98) and np.isclose(sum(parts[1:], parts[0]).sum(), 1)
    return (
        space.restriction.digest(u),
        space.restriction.dot(u, old),
        form.evaluate("mean", u).tolist(),
        hexact.Probes(space, [[0.5, 0.5], [0.1, 0.9]]).gradients(u).tolist(),
        hexact.Probes(space, [[0.7, 0.5]]).values(u.numpy().ravel()).tolist(),
        sorted(rows.data),
    )


def own_partition(context):
    """Each rank has one line of a row, and learns how many lines hold each of its nodes."""
    rank, ranks = world.rank, world.size
    line = hexact.Restriction.from_global(context, [[10 * rank, 10 * rank + 10]], [rank])
    assert (line.share.all_nodes, line.share.global_elements.tolist()) == (ranks + 1, [rank])
    assert world.allreduce(line.share.owned_nodes) == ranks + 1
    assert line.gather_scatter(np.ones((1, 2))).tolist() == [[1 + (rank > 0), 1 + (rank < ranks - 1)]]


def disagreements(context):
    space, rank = hexact.Space(hexact.Mesh.box(context, (2, 2)), 1), world.rank
    for file, name, time in (f"{rank}.vtu", "u", 0), ("x.vtu", f"u{rank}", 0), ("x.vtu", "u", rank):
        with unittest.TestCase().assertRaisesRegex(ValueError, "differs among the ranks"):
            space.write_fields(folder / file, {name: space.geometry()}, time=time)


spread = hexact.Context(["cpu", "ref"][world.rank % 2], comm=world)
done = world.bcast(len(list(folder.glob("run_??????.*"))))
assert run(spread, done, HAS_HDF5) == run(hexact.Context("ref"), done, False)
own_partition(spread)
if world.size > 1:
    disagreements(spread)
assert float(world.allreduce(hexact.Sum([1e20, world.rank, -1e20]))) == sum(range(world.size))
