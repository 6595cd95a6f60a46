// A mesh: what its source, a generator or a file, hands to the numbering of nodes.
#ifndef HX_MESH_MESH_H
#define HX_MESH_MESH_H

#include "core/context.h"
#include "hexact/mesh.h"
#include "hexact/space.h"
#include "mesh/patch.h"

// A run of the patches of a physical group. The runs of a group are consecutive.
typedef struct {
  int dimension;
  int64_t number;
  const char *name; // or NULL
  const hx_patch *patches;
  int64_t count;
} hx_group;

// Two patches whose nodes are one, node for node.
typedef struct {
  hx_patch side[2];
} hx_seam;

// Each source's own mesh is a struct that starts with this one. The two large arrays are written on demand,
// so that a generated mesh never holds them.
struct hx_mesh {
  hx_object object;
  hx_mesh_info info;
  hx_spacing spacing;
  int64_t vertex_count;
  void (*write_vertices)(const hx_mesh *mesh, int32_t *vertices);      // [element][corner], seams still open
  void (*write_coordinates)(const hx_mesh *mesh, double *coordinates); // [dimension][element][node]

  hx_patch *boundary; // the facets that have one element and no seam
  hx_seam *seams;
  hx_group *groups;
  int64_t boundary_count, seam_count, group_count;
  hx_patch *group_patches; // what the groups point into
  char *group_names;
};

// The destructor of the part above.
void hx_mesh_destroy(void *object);

// Refuses a space that would pass the limit of a restriction or this machine's memory. The count of elements
// is a double so that any request can be stated.
bool hx_mesh_check_size(hx_report *report, double elements, int dimension, int order, int degree);

// The offsets [element][node] of the continuous space of this degree, for hx_free; or NULL.
int32_t *hx_mesh_number(const hx_mesh *mesh, int degree);

#endif
