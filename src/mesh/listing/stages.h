// The stages from a listing to a mesh, in their order. A cell is one of the listing's elements of the highest
// dimension. It becomes one element of the mesh, or in a split mesh one piece for each of its corners.
#ifndef HX_MESH_LISTING_STAGES_H
#define HX_MESH_LISTING_STAGES_H

#include "mesh/builder.h"
#include "mesh/listing/listing.h"
#include "mesh/listing/parts.h"
#include "mesh/listing/pieces.h"

typedef struct {
  hx_report *report;
  hx_listing *listing;
  hx_mesh_builder builder;
  hx_mesh_info info;
  int axes[3]; // the listing's coordinate that each of the mesh's is

  HX_LIST(int64_t) cells; // the listing's element for each
  int64_t shape_counts[HX_CELL_SHAPES];
  int32_t *first_element;       // [element of the listing]: for a cell or its repeat, the mesh's
  int64_t *places;              // [element of the mesh]
  int32_t *vertex_of;           // [node]: -1 if it is the corner of no cell
  HX_LIST(int64_t) vertex_tags; // of those corners

  // The vertices of a split mesh are the corners, then the centres of the cells, then those of the parts.
  bool is_split;
  hx_part_table parts;                                         // edges and faces
  hx_pieces *pieces[HX_CELL_SHAPES][HX_CELL_MAX_ORDER + 1][2]; // by type, each made on first use
} hx_stages;

static inline const int64_t *hx_nodes_of(const hx_stages *s, const hx_listed_element *element) {
  return s->listing->element_nodes.at + element->first;
}

static inline const hx_listed_element *hx_cell_at(const hx_stages *s, int64_t cell) {
  return &s->listing->elements.at[s->cells.at[cell]];
}

// In the mesh's dimensions.
static inline hx_xyz hx_node_position(const hx_stages *s, int64_t node) {
  hx_xyz x = {0};
  for (int a = 0; a < 3 && a < s->info.dimension; a++) x.at[a] = s->listing->nodes.at[node].x[a];
  return x;
}

// How many of the mesh's elements, or patches, an element of the listing becomes.
static inline int hx_piece_count(const hx_stages *s, const hx_listed_element *element) {
  return s->is_split ? hx_outline_of(element->type)->corner_count : 1;
}

#define HX_CURE_BOUNDARY "mesh it with gmsh -%d, and put the %s in a physical group or set Mesh.SaveAll = 1"

// ---- nodes.c

// Sorts the nodes by tag, and keeps the first of each.
bool hx_settle_nodes(hx_listing *listing);

// The index of the node with this tag, or -1.
int64_t hx_find_node(const hx_listing *listing, int64_t tag);

bool hx_resolve_node_tags(hx_listing *listing);

// Finds the axes that the cells extend along, puts those first in the listing, and fills the info's box.
bool hx_lay_flat(hx_stages *s);

// ---- cells.c

// Lists the cells, with their repeats, and sets the dimension and order.
bool hx_pick_cells(hx_stages *s);

// Numbers the corners, drops repeated cells, and counts the elements of the mesh.
bool hx_number_corners(hx_stages *s);

// Fills the builder's vertices, coordinates and tags.
bool hx_fill_elements(hx_stages *s);

// From an element's first node to the mean of its nodes.
hx_xyz hx_listed_middle(const hx_stages *s, const hx_listed_element *element);

// ---- split.c

// Fills the vertices and coordinates of a cell's pieces.
bool hx_split_cell(hx_stages *s, int64_t cell);

// The vertices of the piece of a face, edge or point at one of its corners, and its hx_patch_middle. False if
// the mesh has no such vertices.
bool hx_find_piece(hx_stages *s, const hx_listed_element *element, int corner, int32_t vertices[8],
                   hx_xyz *middle);

// The vertex at the centre of an edge or face, or -1. If several fit, it refuses what is at `place`.
int32_t hx_find_centre(const hx_stages *s, const hx_cell_part *part, int64_t place);

// The edge or face whose centre a vertex is.
hx_cell_part hx_part_around(const hx_stages *s, int32_t vertex);

// ---- groups.c

// Finds a patch with these vertices. If they differ in shape, it takes the one whose hx_patch_middle is
// clearly the nearest, or else refuses what is at `place`.
bool hx_find_listed_patch(const hx_stages *s, int dimension, const int32_t *vertices, hx_xyz middle,
                          int64_t place, hx_patch *found);

bool hx_make_groups(hx_stages *s);

// ---- links.c

bool hx_make_seams(hx_stages *s);

#endif
