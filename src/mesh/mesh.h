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

// Each source's own mesh is a struct that starts with this one. The two large arrays are written on demand,
// so that a generated mesh never holds them.
struct hx_mesh {
  hx_object object;
  hx_mesh_info info;
  hx_spacing spacing;
  int64_t vertex_count;
  void (*write_vertices)(const hx_mesh *mesh, int32_t *vertices);      // [element][corner], seams still open
  void (*write_coordinates)(const hx_mesh *mesh, double *coordinates); // [dimension][element][node]

  // Only a file has these.
  hx_geometry geometry; // to tell apart the edges and faces that have the same vertices
  int64_t *tags;        // [element]: its name there

  // On a context with a transport, a mesh may be just a block of the whole. These two then give global
  // numbers. A node's may be -1 if no other rank can hold it.
  int64_t (*name_element)(const hx_mesh *mesh, int64_t element);
  int64_t (*name_node)(const hx_mesh *mesh, int degree, int64_t element, const int index[3]);
  hx_mesh_share share;

  hx_patch *boundary; // the facets that have one element and no seam
  hx_seam *seams;
  hx_group_run *groups;
  int64_t boundary_count, seam_count, group_count;
  hx_patch *group_patches; // what the groups point into
  char *group_names;
};

// The destructor of the part above.
void hx_mesh_destroy(void *object);

// Refuses a space that would pass the limit of a restriction or this process's memory. The count of elements
// is a double so that any request can be stated.
bool hx_mesh_check_size(hx_report *report, double elements, int dimension, int order, int degree);

// The offsets [element][node] of the continuous space of this degree, for hx_free; or NULL.
int32_t *hx_mesh_number(const hx_mesh *mesh, int degree);

// ---- On a context with a transport

// These two are collective, and set the share: by METIS, or to the elements whose entry is this rank (NULL
// for all).
void hx_mesh_partition(hx_call *call, hx_mesh *mesh);
void hx_mesh_take_share(hx_call *call, hx_mesh *mesh, const int32_t *ranks);

// The share's nodes at this degree, until the call ends.
bool hx_mesh_number_share(hx_call *call, const hx_mesh *mesh, int degree, hx_numbering *numbering);

#endif
