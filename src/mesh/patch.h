// The patches of a mesh: where they lie, and how to find one from its vertices.
#ifndef HX_MESH_PATCH_H
#define HX_MESH_PATCH_H

#include "core/element/patch.h"
#include "core/runtime/report.h"
#include "mesh/xyz.h"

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

// The nodes of the elements' geometry.
typedef struct {
  int dimension, order;
  int64_t elements;
  const double *coordinates; // [dimension][element][node], borrowed
  bool vertices_suffice;     // whether edges or faces with the same vertices are known to be the same
} hx_geometry;

static inline bool hx_vertices_suffice(const hx_geometry *geometry) {
  return geometry->order <= 1 || geometry->vertices_suffice;
}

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
