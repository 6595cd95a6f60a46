// The geometry of one element, from its (order + 1)^d nodes, x fastest.
#ifndef HX_MESH_SHAPE_H
#define HX_MESH_SHAPE_H

#include "hexact/space.h"
#include "mesh/patch.h"

// Fills in one coordinate of the evenly spaced nodes that are on no edge. The result is the serendipity map:
// the sum over the axes of the multilinear blend of the edges along each, less d - 1 times that of the
// corners.
void hx_shape_complete(int dimension, int order, double *x);

// Reverses the first axis of one coordinate.
void hx_shape_mirror(int dimension, int order, double *x);

// For each element, the sign of its determinant at 2 order + 1 Lobatto points per direction. It may vanish on
// the element's surface, as it does at a straight angle. 0 if there is no one sign, or if the element's
// middle is thinner than `least_thickness` of its size. For hx_free, or NULL.
int8_t *hx_shape_signs(hx_context *context, const hx_geometry *geometry, hx_spacing spacing,
                       double least_thickness);

// The positions on [-1,1] of a geometry's nodes.
void hx_shape_nodes(hx_spacing spacing, int count, double *nodes);

#endif
