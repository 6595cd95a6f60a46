// A patch is a vertex, an edge, a face or the whole of one element, seen in a frame of its own. Two patches
// whose frames run through the same vertices walk the same nodes in the same order, however their elements
// are turned. So no table of relative orientations is needed.
//
// Bit a of a corner's number is its end of axis a, in an element and in a patch alike.
#ifndef HX_CORE_ELEMENT_PATCH_H
#define HX_CORE_ELEMENT_PATCH_H

#include "point/shape.h"

typedef struct {
  int32_t element;
  uint8_t origin;  // a corner of the element
  uint8_t axis[3]; // each the bit of the element's axis that it runs along, from origin; 0 past the last
} hx_patch;

// The patch that spans the axes whose bits are set, in ascending order.
static inline hx_patch hx_patch_spanning(int64_t element, int origin, int axes) {
  hx_patch patch = {.element = (int32_t)element, .origin = (uint8_t)origin};
  for (int bit = 1, used = 0; bit < 8; bit *= 2)
    if (axes & bit) patch.axis[used++] = (uint8_t)bit;
  return patch;
}

// Facet 2 a + end is at that end of axis a.
static inline hx_patch hx_patch_facet(int dimension, int64_t element, int facet) {
  const int normal = 1 << facet / 2;
  return hx_patch_spanning(element, facet % 2 * normal, ((1 << dimension) - 1) ^ normal);
}

static inline int hx_patch_axes(hx_patch patch) { return patch.axis[0] | patch.axis[1] | patch.axis[2]; }

// The place of a facet in an array [element][facet].
static inline int64_t hx_facet_index(int dimension, hx_patch facet) {
  const int normal = ((1 << dimension) - 1) ^ hx_patch_axes(facet);
  return 2 * ((int64_t)facet.element * dimension + normal / 2) + ((facet.origin & normal) != 0);
}

// The places of a patch's nodes in an array [element][node], in the order of its frame: all of them, or
// only those that are not on its rim.
typedef struct {
  int64_t first;
  int count[3], step[3];
} hx_walk;

// The distance in an element of n^d nodes that one step along each of a set of axes covers.
static inline int hx_axes_stride(int axes, int n) {
  return (axes & 1) + n * ((axes >> 1 & 1) + n * (axes >> 2));
}

static inline hx_walk hx_patch_walk(hx_patch patch, int dimension, int degree, bool with_rim) {
  const int n = degree + 1, origin = degree * hx_axes_stride(patch.origin, n);
  hx_walk walk = {.first = (int64_t)patch.element * hx_power(n, dimension) + origin};
  for (int a = 0; a < 3; a++) {
    const int bit = patch.axis[a];
    walk.step[a] = (patch.origin & bit ? -1 : 1) * hx_axes_stride(bit, n);
    walk.count[a] = !bit ? 1 : with_rim ? n : n - 2;
    if (!with_rim) walk.first += walk.step[a];
  }
  return walk;
}

static inline int64_t hx_walk_at(const hx_walk *walk, int i, int j, int k) {
  return walk->first + (i * walk->step[0] + j * walk->step[1] + k * walk->step[2]);
}

#endif
