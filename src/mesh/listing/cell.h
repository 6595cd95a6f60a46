// The shapes of cells, and the order of their nodes, which is Gmsh's.
//
// Each shape is a product of simplices, and lies in the unit cube with its corner 0 at the origin: its first
// axes span a triangle or a tetrahedron, and any others are intervals. At order p its nodes lie on the cube's
// lattice of (p + 1)^d points, whose positions are counted x fastest.
#ifndef HX_MESH_LISTING_CELL_H
#define HX_MESH_LISTING_CELL_H

#include "hexact/mesh.h"

enum { HX_CELL_SHAPES = HX_CELL_HEXAHEDRON + 1, HX_CELL_MAX_ORDER = 10, HX_CELL_MAX_NODES = 1000 };

typedef struct {
  const char *name, *plural;
  int dimension;
  int simplex; // how many axes span one: 2 or 3, or else 0
  int max_order;
  int corner_count, edge_count, face_count;
  uint8_t corners[8];       // bit a is the coordinate along axis a
  uint8_t neighbours[8][3]; // of each corner, along the axes of a right-handed frame there
  uint8_t edges[12][2];
  struct {
    uint8_t shape, frame[3]; // a corner, and its two neighbours
  } faces[6];
} hx_cell_outline;

extern const hx_cell_outline hx_cell_outlines[HX_CELL_SHAPES];

typedef struct {
  int16_t nodes; // 0 for no type
  uint8_t shape, dimension, order;
  bool is_complete; // or else it has only the nodes on its edges
} hx_cell_type;

hx_cell_type hx_cell_type_of(hx_cell_shape shape, int order, bool is_complete);

static inline const hx_cell_outline *hx_outline_of(hx_cell_type type) {
  return &hx_cell_outlines[type.shape];
}

// Where each node lies on the lattice. The nodes of an incomplete cell are the first of these.
void hx_cell_positions(hx_cell_type type, int positions[HX_CELL_MAX_NODES]);

// Gmsh goes round each face of a hexahedron, where we count in binary. The map is its own inverse.
static inline int hx_cell_corner(int corner) { return corner ^ (corner >> 1 & 1); }

#endif
