// What meshes that are made from another share: moved ones, refined ones, and a rank's part of one.
#ifndef HX_MESH_DERIVED_H
#define HX_MESH_DERIVED_H

#include "mesh/builder.h"

// How the elements come from the parent's. Bit a of c is the end of axis a that child c of an element is at.
typedef struct {
  bool is_halved; // element e becomes the 2^d elements 2^d e + c
  int order;
  hx_spacing spacing;
} hx_descent;

// Begins a mesh with all but its vertices and patches. Its coordinates interpolate the parent's.
bool hx_derive_begin(hx_mesh_builder *b, const hx_mesh *parent, hx_descent descent);

// Reverses the first axis of every element, before hx_derive_end.
void hx_derive_mirror(hx_mesh_builder *b);

// Collective, also after a failure. The mesh gets the parent's groups, seams and boundary, and each rank
// keeps what comes from its own elements. Returns NULL if the call has failed.
hx_mesh *hx_derive_end(hx_mesh_builder *b, const hx_mesh *parent, hx_descent descent);

// A mesh's run, for a builder that has the same patches. They are the first so many of its group_patches.
hx_listed_run hx_list_run(const hx_mesh *mesh, int64_t run);
int64_t hx_mesh_count_group_patches(const hx_mesh *mesh);

// Collective. A rank's part of a stored mesh, without the elements that do not touch its own. NULL after a
// failure.
hx_mesh *hx_mesh_trim(hx_call *call, const hx_mesh *mesh);

#endif
