// Sizes and numberings within a tensor element.
#ifndef HX_POINT_SHAPE_H
#define HX_POINT_SHAPE_H

#include "point/types.h"

HX_INLINE int hx_power(int base, int exponent) {
  return (exponent > 0 ? base : 1) * (exponent > 1 ? base : 1) * (exponent > 2 ? base : 1);
}

// An order-1 element is x = sum_m a_m r^(m & 1) s^(m >> 1 & 1) t^(m >> 2). It keeps a_1 .. a_(2^d - 1), as
// [m - 1][i].
HX_INLINE int hx_multilinear_size(int dimension) { return ((1 << dimension) - 1) * dimension; }

HX_INLINE int hx_surface_nodes(int dimension, int nodes) {
  return hx_power(nodes, dimension) - hx_power(nodes - 2, dimension);
}

// Numbers the nodes on an element's surface, the only ones that a conforming mesh shares; -1 inside. The
// two faces normal to the last direction come first, then what the direction before adds, and so on, so
// that the nodes inside any one face stay close. Needs nodes >= 2.
HX_INLINE int hx_surface_slot(int dimension, int nodes, const int index[3]) {
  int first = 0, layers = 1, layer = 0; // over the interior indices of the directions already passed
  HX_UNROLL
  for (int axis = 2; axis >= 0; axis--) {
    if (axis >= dimension) continue;
    const int face = hx_power(nodes, axis);
    const int within = axis == 2 ? index[1] * nodes + index[0] : axis == 1 ? index[0] : 0;
    if (index[axis] == 0) return first + layer * face + within;
    if (index[axis] == nodes - 1) return first + (layers + layer) * face + within;
    first += 2 * layers * face;
    layers *= nodes - 2;
    layer = layer * (nodes - 2) + index[axis] - 1;
  }
  return -1;
}

#endif
