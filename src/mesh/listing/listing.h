// A mesh as a Gmsh file or the caller's arrays list it: nodes, elements of any shape and dimension, groups
// and periodic links.
#ifndef HX_MESH_LISTING_LISTING_H
#define HX_MESH_LISTING_LISTING_H

#include "mesh/list.h"
#include "mesh/listing/cell.h"
#include "mesh/source.h"

// Entities (points, curves, surfaces, volumes) and groups are numbered apart in each dimension. A key is both
// in one. A sign on the number gives only an orientation.
static inline int64_t hx_listed_key(int dimension, int32_t number) {
  return ((int64_t)dimension << 32) + (number < 0 ? -(int64_t)number : number);
}
static inline int hx_key_dimension(int64_t key) { return (int)(key >> 32); }
static inline int64_t hx_key_number(int64_t key) { return key & UINT32_MAX; }

typedef struct {
  int64_t tag, place;
  double x[3];
  int64_t entity; // or -1 if the source does not say
} hx_listed_node;

typedef struct {
  int64_t tag, place;
  int64_t first; // of its nodes in element_nodes
  int64_t entity;
  int64_t label; // what its groups are listed under: its entity, or its one group
  hx_cell_type type;
} hx_listed_element;

// The slave entity is the image of the master.
typedef struct {
  int64_t place, slave, master;
  hx_range pairs; // in linked_nodes
  bool has_map;
  double map[3][4]; // affine
} hx_listed_link;

// Everything may come in any order, and more than once.
typedef struct {
  const hx_source *source;
  int model_dimension; // of the highest entity
  HX_LIST(hx_listed_node) nodes;
  HX_LIST(hx_listed_element) elements;
  HX_LIST(int64_t) element_nodes; // tags; hx_listing_to_mesh turns them into indices of nodes
  HX_LIST(hx_listed_link) links;
  HX_LIST(const char *) words; // borrowed
  hx_pairs linked_nodes;       // a slave's tag and its master's
  hx_pairs names;              // group -> its name among the words
  hx_pairs groups;             // label -> group
  hx_pairs bounds;             // entity -> an entity on its boundary
  hx_pairs parents;            // entity of a partition -> the model's entity that it lies in
} hx_listing;

// Uses up the listing, even if the call has failed already. Returns the mesh, not yet partitioned, or NULL.
hx_mesh *hx_listing_to_mesh(hx_context *context, hx_listing *listing);

#endif
