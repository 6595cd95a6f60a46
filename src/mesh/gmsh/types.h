// Gmsh's element types, and the order in which it lists an element's nodes.
#ifndef HX_MESH_GMSH_TYPES_H
#define HX_MESH_GMSH_TYPES_H

#include <stdbool.h>
#include <stdint.h>

enum { HX_GMSH_MAX_ORDER = 10, HX_GMSH_MAX_NODES = 1000 }; // hexahedra stop at order 9

typedef struct {
  int16_t nodes; // 0 for a type that is not read; an incomplete type has only those on its edges
  uint8_t dimension, order;
  bool triangle; // read only so that they can be passed over where they are not cells
} hx_gmsh_type;

hx_gmsh_type hx_gmsh_type_of(int number);

// For a type that is not read: "tetrahedra", "prisms" or "pyramids", or NULL if it is unknown.
const char *hx_gmsh_solid_name(int number);

// positions[i] is where Gmsh's node i lies among the (order + 1)^d nodes, x fastest. The nodes of an
// incomplete element are the first of these.
void hx_gmsh_node_positions(int dimension, int order, int *positions);

// Gmsh goes round each face, where we count in binary. The map is its own inverse.
static inline int hx_gmsh_corner(int corner) { return corner ^ (corner >> 1 & 1); }

#endif
