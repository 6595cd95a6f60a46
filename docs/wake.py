"""Draws docs/wake.png, the vorticity in the checkpoint wake.h5 that the commands of docs/flow.md leave."""

import warnings

import hexact
import numpy as np
from matplotlib import colormaps, image

LENGTH, HEIGHT, PIXEL = 2.2, 0.41, 0.0022  # of the channel
FULL_COLOUR = 25  # at this vorticity

mesh = hexact.Mesh.read(hexact.Context(), "examples/meshes/cylinder.msh")
space = hexact.Space(mesh, degree=7, quadrature="lobatto")
u = np.zeros((2, space.nodes))
hexact.read_checkpoint(space, "wake.h5", {"u": u})
vorticity = hexact.Form(space, "unknown u[2]\n nodes vorticity: curl(u)").evaluate("vorticity", u)

x, y = np.meshgrid(np.arange(PIXEL / 2, LENGTH, PIXEL), np.arange(PIXEL / 2, HEIGHT, PIXEL))
warnings.filterwarnings("ignore", "the probe at")  # inside the cylinder, which gives NaN
pixels = hexact.Probes(space, np.column_stack([x.ravel(), y.ravel()])).values(vorticity).reshape(x.shape)
colours = colormaps["RdBu_r"].with_extremes(bad="0.35")
image.imsave("docs/wake.png", pixels, vmin=-FULL_COLOUR, vmax=FULL_COLOUR, cmap=colours, origin="lower")
