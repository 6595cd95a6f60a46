// The geometry of one element, from its (order + 1)^d evenly spaced nodes, x fastest.
#ifndef HX_MESH_GMSH_SHAPE_H
#define HX_MESH_GMSH_SHAPE_H

#include "mesh/gmsh/types.h"

#include "core/runtime/report.h"

// Fills in one coordinate of the nodes that are on no edge. The result is the serendipity map itself: the
// sum over the axes of the multilinear blend of the edges along each, less d - 1 times that of the corners.
void hx_shape_complete(int dimension, int order, double *x);

// Reverses the first axis of one coordinate.
void hx_shape_mirror(int dimension, int order, double *x);

// Samples the determinant at 2 order + 1 Lobatto points per direction.
typedef struct {
  int dimension, nodes, points;
  double value[(2 * HX_GMSH_MAX_ORDER + 1) * (HX_GMSH_MAX_ORDER + 1)];
  double slope[(2 * HX_GMSH_MAX_ORDER + 1) * (HX_GMSH_MAX_ORDER + 1)];
  double *scratch; // for hx_free
} hx_shape_sampler;

bool hx_shape_sampler_init(hx_report *report, int dimension, int order, hx_shape_sampler *sampler);

// The sign of the determinant, or 0 if it has none. It may vanish on the element's surface, as it does at a
// straight angle. Coordinate a starts at x + a stride.
int hx_shape_sign(const hx_shape_sampler *sampler, const double *x, int64_t stride);

#endif
