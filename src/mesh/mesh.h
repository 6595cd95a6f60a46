// A mesh: what its source, a generator or a file, hands to the numbering of nodes.
#ifndef HX_MESH_MESH_H
#define HX_MESH_MESH_H

#include "core/element/group.h"
#include "core/ranks/sharing.h"
#include "hexact/mesh.h"
#include "hexact/space.h"
#include "mesh/patch.h"

// Two patches whose nodes are one, node for node.
typedef struct {
  hx_patch side[2];
} hx_seam;

// The elements that this rank holds, those that touch another rank's first.
typedef struct {
  int64_t count, all_elements;
  int32_t *elements;        // [count], of the mesh
  int64_t *global_elements; // [count]
  int32_t *places;          // [element of the mesh]: where it is among those, or -1
} hx_mesh_share;

// How a mesh came from a block of a box, which still names its nodes.
typedef struct {
  hx_mesh *box;     // retained
  int levels;       // of refinement
  uint64_t mirrors; // bit l: whether the elements were turned round after l of them
} hx_lineage;

// Each source's own mesh is a struct that starts with this one. The two large arrays are written on demand,
// so that a generated mesh never holds them.
struct hx_mesh {
  hx_object object;
  hx_mesh_info info;
  hx_spacing spacing;
  int64_t vertex_count;
  void (*write_vertices)(const hx_mesh *mesh, int32_t *vertices);      // [element][corner], seams still open
  void (*write_coordinates)(const hx_mesh *mesh, double *coordinates); // [dimension][element][node]

  hx_geometry geometry; // of a mesh that holds its arrays; else zero
  int64_t *tags;        // [element]: its name in its file, or NULL

  // On a context with a transport, a mesh is a rank's part of the whole: a block of a box, or else its own
  // elements and those that touch them, by ascending global number. Only the former needs name_node, which
  // may give -1 if no other rank can hold the node.
  int64_t *numbers; // [element], global; a box has name_element instead
  int64_t (*name_element)(const hx_mesh *mesh, int64_t element);
  int64_t (*name_node)(const hx_mesh *mesh, int degree, int64_t element, const int index[3]);
  hx_lineage lineage;
  hx_mesh_share share;

  hx_patch *boundary; // the facets that have one element and no seam
  hx_seam *seams;
  hx_group_run *groups;
  int64_t boundary_count, seam_count, group_count;
  hx_patch *group_patches; // what the groups point into
  char *group_names;
  int64_t last_group, last_run; // where hx_mesh_get_group was, so that a loop over all is linear
};

static inline int64_t hx_mesh_global_element(const hx_mesh *mesh, int64_t element) {
  return mesh->numbers        ? mesh->numbers[element]
         : mesh->name_element ? mesh->name_element(mesh, element)
                              : element;
}

// Whether an element is this rank's own.
static inline bool hx_mesh_holds(const hx_mesh *mesh, int64_t element) {
  return !mesh->share.places || mesh->share.places[element] >= 0;
}

// The destructor of the part above.
void hx_mesh_destroy(void *object);

// Refuses a space that would pass the limit of a restriction or this process's memory. The count of elements
// is a double so that any request can be stated.
bool hx_mesh_check_size(hx_report *report, double elements, int dimension, int order, int degree);

// The offsets [element][node] of the continuous space of this degree, for hx_free; or NULL.
int32_t *hx_mesh_number(const hx_mesh *mesh, int degree);
int32_t *hx_mesh_number_open(const hx_mesh *mesh, int degree); // as if it had no seams

// ---- On a context with a transport

// Collective. The first rank alone calls `make`, which returns a whole mesh or fails. Every rank gets its
// warnings, and its failure or a part of the mesh. With no transport, the result is the whole.
hx_mesh *hx_mesh_make_and_deal(hx_call *call, hx_mesh *(*make)(hx_call *call, const void *from),
                               const void *from);

// A rank for each element of a whole mesh, until the call ends; or NULL.
int32_t *hx_mesh_choose_ranks(hx_call *call, const hx_mesh *mesh);

// Collective. Sets the share to the elements whose entry is this rank (NULL for all).
void hx_mesh_take_share(hx_call *call, hx_mesh *mesh, const int32_t *ranks);

// The share's nodes at this degree, until the call ends.
bool hx_mesh_number_share(hx_call *call, const hx_mesh *mesh, int degree, hx_numbering *numbering);

#endif
