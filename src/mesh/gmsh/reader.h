// The Gmsh reader. sections.c lists what a file of either format says; cells.c, links.c and physical.c make a
// mesh of that.
#ifndef HX_MESH_GMSH_READER_H
#define HX_MESH_GMSH_READER_H

#include "mesh/builder.h"
#include "mesh/gmsh/scanner.h"
#include "mesh/gmsh/types.h"
#include "mesh/list.h"

// Gmsh numbers its entities (points, curves, surfaces, volumes) and its physical groups apart in each
// dimension. A key is both in one. A sign on the number gives only an orientation.
static inline int64_t hx_gmsh_key(int dimension, int32_t number) {
  return ((int64_t)dimension << 32) + (number < 0 ? -(int64_t)number : number);
}
static inline int hx_gmsh_key_dimension(int64_t key) { return (int)(key >> 32); }
static inline int64_t hx_gmsh_key_number(int64_t key) { return key & UINT32_MAX; }

typedef struct {
  int64_t tag, place;
  double x[3];
  int64_t entity; // or -1 if the file does not say
} hx_gmsh_node;

typedef struct {
  int64_t tag, place;
  int64_t first; // of its nodes in element_nodes
  int64_t entity;
  int64_t label; // what its groups are listed under: the entity in format 4.1, and its one group in 2.2
  hx_gmsh_type type;
} hx_gmsh_element;

// The slave entity is the image of the master.
typedef struct {
  int64_t place, slave, master;
  hx_range pairs; // in linked_nodes
  bool has_map;
  double map[3][4]; // affine
} hx_gmsh_link;

// What the file says. Nodes, elements and dictionaries are sorted.
typedef struct {
  hx_scanner scanner;
  int format;          // 2 or 4
  int model_dimension; // of the highest entity
  HX_LIST(hx_gmsh_node) nodes;
  HX_LIST(hx_gmsh_element) elements;
  HX_LIST(int64_t) element_nodes; // tags, until hx_gmsh_make_cells turns them into indices of nodes
  HX_LIST(hx_gmsh_link) links;
  hx_pairs linked_nodes; // a slave's tag and its master's, in the file's order
  hx_pairs names;        // group -> where its name is in the scanner's bytes
  hx_pairs groups;       // label -> group
  hx_pairs bounds;       // entity -> an entity on its boundary
  hx_pairs parents;      // entity of a partition -> the model's entity that it lies in
} hx_gmsh_file;

bool hx_gmsh_parse(hx_report *report, const char *path, hx_gmsh_file *file);
void hx_gmsh_clear(hx_gmsh_file *file);

// The index of the node with this tag, or -1.
int64_t hx_gmsh_find_node(const hx_gmsh_file *file, int64_t tag);

// The state of one reading.
typedef struct {
  hx_report *report;
  hx_gmsh_file file;
  hx_mesh_builder builder;
  HX_LIST(int64_t) cells; // the file's element for each of the mesh's
  int32_t *vertex_of;     // [node]: -1 if it is the corner of no cell
  HX_LIST(int64_t) vertex_tags;
  int64_t *places; // [cell]
} hx_gmsh_reader;

// Fills the mesh's info, vertices, geometry and tags, and the rest of the reader.
bool hx_gmsh_make_cells(hx_gmsh_reader *reader, hx_context *context);

// From an element's first node to the mean of its nodes, in the mesh's dimensions.
hx_xyz hx_gmsh_middle(const hx_gmsh_reader *reader, const hx_gmsh_element *element);

// Finds a patch with these vertices. If they differ in shape, it takes the one whose hx_patch_middle is
// clearly the nearest, or else refuses what is at `place` in the file.
bool hx_gmsh_find_patch(const hx_gmsh_reader *reader, int dimension, const int32_t *vertices, hx_xyz middle,
                        int64_t place, hx_patch *found);

// Fills the mesh's seams, and closes their facets.
bool hx_gmsh_make_seams(hx_gmsh_reader *reader);

// Fills the mesh's groups.
bool hx_gmsh_make_groups(hx_gmsh_reader *reader);

// NULL if the call has failed.
hx_mesh *hx_gmsh_read(hx_context *context, const char *path);

#endif
