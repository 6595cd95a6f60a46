// Makes a mesh that holds its arrays. Every source but the box goes through it:
//
//     hx_mesh_builder b = {.source = &source};
//     if (hx_build_begin(&b, context, info, spacing)) {
//       ... fill b.vertices, b.coordinates and b.mesh->tags, and set b.mesh->vertex_count ...
//       if (hx_build_join(&b)) {
//         ... hx_build_seam, hx_build_group ...
//         if (hx_build_boundary(&b)) hx_build_warn_of_slits(&b);
//       }
//     }
//     return hx_build_end(&b);
#ifndef HX_MESH_BUILDER_H
#define HX_MESH_BUILDER_H

#include "mesh/list.h"
#include "mesh/mesh.h"
#include "mesh/source.h"

typedef struct {
  int dimension;
  int64_t number;   // or HX_NO_NUMBER
  const char *name; // or NULL; borrowed until hx_build_end
  hx_range patches; // of the builder's; runs may share them
} hx_listed_run;

typedef struct {
  const hx_source *source;

  // These serve messages, and may be left zero. The arrays are borrowed.
  const int64_t *places;      // [element]: where it is in the source
  const int64_t *vertex_tags; // [vertex]: its name there
  int64_t centres;            // how many of the last vertices came from splitting cells, and so have no name

  hx_mesh *mesh;
  int32_t *vertices;   // [element][corner], seams still open. Bit a of a corner is its end of axis a
  double *coordinates; // [dimension][element][node], x fastest

  // From hx_build_join on.
  hx_incidence incidence;
  bool *turned; // [element]: whether its first axis was reversed
  bool *open;   // [element][facet]: whether no neighbour or seam is known there
  HX_LIST(hx_seam) seams;
  HX_LIST(hx_patch) patches; // of the groups: append to it
  HX_LIST(hx_listed_run) runs;
} hx_mesh_builder;

// Takes the elements, dimension and order from info, refuses a size past the limits, and allocates the
// vertices, coordinates and tags.
bool hx_build_begin(hx_mesh_builder *b, hx_context *context, hx_mesh_info info, hx_spacing spacing);

// Finds the bounding box, turns mirrored elements round, and finds neighbours. It refuses an element that is
// tangled or has two hubs. No element may have one vertex twice.
bool hx_build_join(hx_mesh_builder *b);

// The refusal of an element that has several hubs. Returns false.
bool hx_refuse_hubs(const hx_source *source, int64_t place, int64_t tag, int hubs);

// Reverses an element's first axis, and marks it as turned.
void hx_build_mirror(hx_mesh_builder *b, int64_t element);

// A patch of an element as it was filled in, in the element as it now is.
static inline hx_patch hx_build_turn(const hx_mesh_builder *b, hx_patch patch) {
  patch.origin ^= b->turned[patch.element];
  return patch;
}

// Gives each node that elements share the position that it has in the first. For elements whose nodes were
// computed, and so differ by rounding.
bool hx_build_weld(hx_mesh_builder *b);

// Makes the nodes of two patches one, node for node. Facets then leave the boundary.
void hx_build_seam(hx_mesh_builder *b, hx_patch one, hx_patch other);

// Adds a run of a group. The runs of one group must be consecutive, and have one name.
void hx_build_group(hx_mesh_builder *b, hx_listed_run run);

// Lists the facets that are still open, and counts the pieces, after the last seam.
bool hx_build_boundary(hx_mesh_builder *b);

// Warns of faces of the boundary that lie against each other. The geometry's nodes must be evenly spaced.
void hx_build_warn_of_slits(const hx_mesh_builder *b);

// Clears the builder, at any stage. Returns the mesh, not yet partitioned, or NULL if the call has failed.
hx_mesh *hx_build_end(hx_mesh_builder *b);

#endif
