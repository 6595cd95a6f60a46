"""A heated plate in a stream, in both precisions. NumPy does only what IEEE arithmetic fixes to the bit."""

import hashlib

import hexact
import numpy as np


def show(name, array):
    print(f"  {name:16} {array.dtype} {array.shape} {hashlib.sha256(array.tobytes()).hexdigest()[:16]}")


def show_solve(name, op, b, x=None):
    residuals = []
    rtol = 1e-9 if op.dtype == np.float64 else 1e-4
    solution = op.solve(b, x, rtol=rtol, monitor=lambda _, residual: residuals.append(residual))
    show(name, solution.x)
    show("residuals", np.array(residuals))
    print(f"  {'iterations':16} {solution.iterations}, less {solution.removed_source.hex()}")


context = hexact.Context()
space = hexact.Space(hexact.Mesh.box(context, (4, 3), order=2, warp=0.5), degree=3)
for dtype in (np.float64, np.float32):
    print(np.dtype(dtype))
    x, y = space.geometry().astype(dtype)
    conductivity = (1 + space.geometry("point_coordinates")[0]).astype(dtype)
    cold = space.mark("xmin")
    mass = hexact.Operator.helmholtz(space, mass=1, dtype=dtype)
    conduction = hexact.Operator.helmholtz(space, diffusion=conductivity, mask=cold, dtype=dtype)
    source = mass @ (x * y)
    show("source", source)
    print(f"  {'integral':16} {context.dot(source, np.ones_like(x)).hex()}")
    show_solve("fixed", conduction, source, y * cold)
    show_solve("insulated", hexact.Operator.helmholtz(space, diffusion=1, dtype=dtype), source)

    # A loss of heat, as the caller's own D on the values alone.
    measure = space.geometry("measure").astype(dtype)
    loss = hexact.Operator.from_factors(measure, hexact.Side(space.restriction, space.basis, modes=[0]))
    show_solve("with a loss", hexact.Operator.sum(conduction, loss), source)

    stream = hexact.Operator.sum(conduction, hexact.Operator.convection(space, np.stack([y, -x])))
    show("apply", stream @ x)
    show("transpose", stream.T @ x)
    show("diagonal", stream.diagonal())
    matrix = stream.tocsr()
    show("csr values", matrix.data)
    show("csr columns", matrix.indices.astype(np.int64))
    print(f"  {'digest':16} {space.restriction.digest(stream.apply(x, y.copy(), add=True)):016x}")

    local = space.restriction.gather(np.stack([x, y]))
    show("gradient", space.basis.gradient(local))
    show("round trip", space.basis.interpolate(space.basis.interpolate(local), transpose=True))
