// A region is where a statement of a form acts: some cells or some faces of a space. Its members stand in for
// elements, and each space gives them a restriction and a basis, so a term on a region is a term like any
// other:
//
//     hx_region *top = hx_region_make(space, &(hx_place){.on = {1, &(hx_group_name){"zmax"}}});
//     hx_field field = {hx_region_restriction(top, space), hx_region_basis(top, space), .components = 1,
//     ...};
//
// A face is its whole element, with the nodes reordered into a frame in which the face is at -1 on the last
// axis. So one basis serves all sides. Derivatives and the Jacobian are by the axes of that frame; gradients
// in space, normals and areas do not depend on it.
#ifndef HX_CORE_ELEMENT_REGION_H
#define HX_CORE_ELEMENT_REGION_H

#include "core/element/place.h"

// ---- Regions. They are objects, for hx_release.

typedef enum { HX_REGION_CELLS, HX_REGION_FACES, HX_REGION_NODES } hx_region_kind;

typedef struct {
  hx_object object;
  hx_space *space;
  hx_region_kind kind;
  int64_t count;        // of members on this rank, which may be none
  int points;           // of a member
  int32_t *elements;    // [member], ascending; NULL if it has every element
  uint8_t *sides;       // [member], of faces: 2 axis + end
  bool has_inner_faces; // on any rank, whose side no `from` has picked; each counts from its lower element

  hx_space *members;              // a space whose elements they are, for their geometry
  struct hx_region_field *fields; // for each space that has asked

  // On the device, each made on first use.
  const int32_t *offsets[2];               // [at_points], into the data of all elements
  void *normals[2], *element_jacobians[2]; // by precision
} hx_region;

// Collective. NULL after a failure.
hx_region *hx_region_make(hx_space *space, const hx_place *place);

// Every cell, with the space's nodes as its points. It has no weights.
hx_region *hx_region_at_nodes(hx_space *space);

static inline int64_t hx_region_element(const hx_region *region, int64_t member) {
  return region->elements ? region->elements[member] : member;
}

// These two are for any space of the same elements and points. The region keeps the result, which is NULL
// after a failure. The restriction has the layout and the owners of the space's own, and the first call is
// collective.
hx_restriction *hx_region_restriction(hx_region *region, hx_space *space);
hx_basis *hx_region_basis(hx_region *region, hx_space *space);

// ---- Data at a batch of members, on the device, with members counted from the batch's first. A repeat
// allocates nothing.

typedef enum {
  HX_REGION_POSITION, // planes [i]
  HX_REGION_JACOBIAN, // planes [r][i]: dx_i/dr, by the axes that the region's bases differentiate along
  HX_REGION_ELEMENT_JACOBIAN, // the same by the element's own axes, which differ on faces
  HX_REGION_WEIGHT,           // one plane
  HX_REGION_NORMAL            // planes [r], on faces: the n for which sum_r n[r] C[r][i] points outward
} hx_region_quantity;

// One of the last three, which the region keeps, in the scratch's precision. The element's Jacobian is so
// only on faces.
hx_plane_array hx_region_geometry(hx_scratch s, hx_region *region, hx_region_quantity quantity,
                                  hx_batch batch);

// The batch's part of values[component][element], or with at_points, values[component][element][point], which
// are for all the space's elements. It takes at most one array.
hx_plane_array hx_region_read(hx_scratch *s, hx_region *region, hx_batch batch, int components,
                              bool at_points, const void *values);

#endif
