import hexact
import numpy as np

space = hexact.Space(hexact.Mesh.box(hexact.Context(), (3, 2), warp=0.5), degree=4)
op = hexact.Operator.helmholtz(space, diffusion=1, mass=2)
x = op.solve(np.ones(space.nodes), preconditioner="none", rtol=1e-10).x
print(f"{space.restriction.digest(x):016x}")
