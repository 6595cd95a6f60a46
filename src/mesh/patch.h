// A patch is a vertex, an edge, a face or the whole of one element, seen in a frame of its own. Two patches
// whose frames run through the same vertices walk the same nodes in the same order, however their elements
// are turned. So no table of relative orientations is needed.
//
// Bit a of a corner's number is its end of axis a, in an element and in a patch alike.
#ifndef HX_MESH_PATCH_H
#define HX_MESH_PATCH_H

#include "core/runtime/report.h"
#include "mesh/xyz.h"
#include "point/shape.h"

typedef struct {
  int32_t element;
  uint8_t origin;  // a corner of the element
  uint8_t axis[3]; // each the bit of the element's axis that it runs along, from origin; 0 past the last
} hx_patch;

// The patch that spans the axes whose bits are set, in ascending order.
hx_patch hx_patch_spanning(int64_t element, int origin, int axes);

// Facet 2 a + end is at that end of axis a.
hx_patch hx_patch_facet(int dimension, int64_t element, int facet);

static inline int hx_patch_axes(hx_patch patch) { return patch.axis[0] | patch.axis[1] | patch.axis[2]; }

// The place of a facet in an array [element][facet].
static inline int64_t hx_facet_index(int dimension, hx_patch facet) {
  const int normal = ((1 << dimension) - 1) ^ hx_patch_axes(facet);
  return 2 * ((int64_t)facet.element * dimension + normal / 2) + ((facet.origin & normal) != 0);
}

// Whether the facet's frame and the inward normal are left-handed. So it tells which side its element is on.
bool hx_facet_is_mirrored(int dimension, hx_patch facet);

static inline int hx_patch_dimension(hx_patch patch) {
  return (patch.axis[0] != 0) + (patch.axis[1] != 0) + (patch.axis[2] != 0);
}

// The element's corner that is the given corner of the patch.
static inline int hx_patch_corner(hx_patch patch, int corner) {
  return patch.origin ^ (corner & 1 ? patch.axis[0] : 0) ^ (corner & 2 ? patch.axis[1] : 0) ^
         (corner & 4 ? patch.axis[2] : 0);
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

// The nodes of the elements' geometry, evenly spaced in each.
typedef struct {
  int dimension, order;
  int64_t elements;
  const double *coordinates; // [dimension][element][node], borrowed
} hx_geometry;

// The position of the node at a place in [element][node].
static inline hx_xyz hx_geometry_node(const hx_geometry *geometry, int64_t place) {
  const int64_t stride = geometry->elements * hx_power(geometry->order + 1, geometry->dimension);
  hx_xyz x = {0};
  for (int a = 0; a < 3 && a < geometry->dimension; a++) x.at[a] = geometry->coordinates[a * stride + place];
  return x;
}

hx_xyz hx_patch_position(const hx_geometry *geometry, hx_patch patch, int corner);

// From corner 0 to the mean of the patch's nodes.
hx_xyz hx_patch_middle(const hx_geometry *geometry, hx_patch patch);

// Whether two patches with the same vertices have the same shape too, to the digits of a file. Curved ones
// need not: think of the two sides of a lens. With a geometry of all zeros, they are taken to.
bool hx_patch_is_same(const hx_geometry *geometry, hx_patch one, hx_patch other);

// The elements around each vertex.
typedef struct {
  int dimension;
  const int32_t *vertices; // [element][corner], borrowed
  int32_t *starts;         // [vertex + 1], into slots
  int32_t *slots;          // element 2^d + corner, ascending for each vertex
} hx_incidence;

bool hx_incidence_build(hx_report *report, int dimension, int64_t elements, const int32_t *vertices,
                        int64_t vertex_count, hx_incidence *incidence);
void hx_incidence_clear(hx_incidence *incidence);

static inline int32_t hx_elements_around(const hx_incidence *incidence, int32_t vertex) {
  return incidence->starts[vertex + 1] - incidence->starts[vertex];
}

// A vertex with more elements than this is a hub. An element may have only one, so that every search is
// short.
enum { HX_HUB_ELEMENTS = 4096 };

// The vertices of a patch, by its own corners. Returns its dimension.
int hx_patch_vertices(const hx_incidence *incidence, hx_patch patch, int32_t vertices[8]);

// Finds the patch with these 2^dimension vertices, in the lowest element from `from` on that has one.
bool hx_patch_find(const hx_incidence *incidence, int dimension, const int32_t *vertices, int64_t from,
                   hx_patch *found);

// The same, for one that has the shape of this patch too.
bool hx_patch_find_same(const hx_incidence *incidence, const hx_geometry *geometry, hx_patch patch,
                        int64_t from, hx_patch *found);

#endif
