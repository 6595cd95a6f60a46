// The geometry of one element, from its (order + 1)^d nodes, x fastest.
#ifndef HX_MESH_SHAPE_H
#define HX_MESH_SHAPE_H

#include "core/runtime/report.h"
#include "hexact/space.h"
#include "point/shape.h"

// Fills in one coordinate of the evenly spaced nodes that are on no edge. The result is the serendipity map:
// the sum over the axes of the multilinear blend of the edges along each, less d - 1 times that of the
// corners.
void hx_shape_complete(int dimension, int order, double *x);

// Reverses the first axis of one coordinate.
void hx_shape_mirror(int dimension, int order, double *x);

// Samples the determinant at 2 order + 1 Lobatto points per direction.
typedef struct {
  int dimension, nodes, points;
  double value[2 * HX_MAX_NODES * HX_MAX_NODES];
  double slope[2 * HX_MAX_NODES * HX_MAX_NODES];
  double *scratch; // for hx_free
} hx_shape_sampler;

bool hx_shape_sampler_init(hx_report *report, int dimension, int order, hx_spacing spacing,
                           hx_shape_sampler *sampler);

// The sign of the determinant, or 0 if it has none. It may vanish on the element's surface, as it does at a
// straight angle. Coordinate a starts at x + a stride.
int hx_shape_sign(const hx_shape_sampler *sampler, const double *x, int64_t stride);

#endif
