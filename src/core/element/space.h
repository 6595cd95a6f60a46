// A space, and the geometry that it hands to kernels.
#ifndef HX_CORE_ELEMENT_SPACE_H
#define HX_CORE_ELEMENT_SPACE_H

#include "core/element/basis.h"
#include "core/element/group.h"
#include "core/element/restriction.h"
#include "hexact/space.h"

struct hx_space {
  hx_object object;
  hx_restriction *restriction;
  hx_basis *basis;
  hx_mesh *mesh; // a reference, set by the mesh layer; NULL for the caller's own arrays
  hx_groups groups;

  hx_basis *shape;     // from the geometry's nodes to the points
  hx_spacing spacing;  // of those nodes
  double *coordinates; // [dimension][element][geometry node], host

  int64_t *tags; // [element]: its name in the mesh's file, or NULL

  // By precision, each made on first use.
  void *nodal[2];        // order 1: multilinear coefficients; else coordinates less each element's first node
  void *positions[2];    // the coordinates, on the device
  void *convect[2];      // higher orders: what hx_space_convect reads; see convection.c
  bool is_invertible[2]; // once hx_space_check_invertible has found so
};

// hx_space_from_arrays, for a caller inside a call that has checked the arguments. It takes over the
// coordinates, which come from hx_allocate, even if it fails.
hx_space *hx_space_adopt(hx_restriction *restriction, hx_basis *basis, int order, hx_spacing spacing,
                         double *coordinates);

static inline bool hx_space_is_multilinear(const hx_space *space) {
  return space->shape->nodes == 2 && !space->shape->is_face;
}

// Refuses the space of the field of that name unless it has the elements and the geometry of the first.
bool hx_check_same_elements(const hx_space *a, const hx_space *b, const char *name);

// space->nodal[precision], and space->positions[precision].
const void *hx_space_nodal(hx_space *space, hx_precision precision);
const void *hx_space_positions(hx_space *space, hx_precision precision);

// For a batch, out[r][i][element][point] = dx_i/dr.
void hx_space_jacobian(hx_scratch s, hx_space *space, hx_batch batch, void *out);

// Writes out[plane][element][point] for all elements. physics is read only for HX_WANT_FACTORS.
void hx_space_evaluate(hx_space *space, hx_precision precision, hx_geometry_kind kind,
                       const hx_physics *physics, void *out);

// For work that divides by det. Refuses a space in which it vanishes at a point on an element's surface.
bool hx_space_check_invertible(hx_space *space, hx_precision precision);

// out[component][element][point] = B E in, for any basis on the space's nodes. in's components are `stride`
// apart.
void hx_space_interpolate(const hx_space *space, hx_basis *basis, int components, int64_t stride,
                          const hx_vector *in, void *out);

// hx_space_sample, for a caller inside a call that has checked the vectors.
void hx_space_run_sample(hx_space *space, int points, int components, const hx_vector *u,
                         hx_vector *coordinates, hx_vector *values);

#endif
