// A tree of oriented boxes around pieces of surface, which finds those that may lie against a given piece.
//
// It halves the pieces by count, so grading does not deepen it, and a box turns with its longest piece, so
// stretching does not loosen it. Pieces that face the same way are passed over however near they are.
#ifndef HX_MESH_TREE_H
#define HX_MESH_TREE_H

#include "core/runtime/report.h"
#include "mesh/xyz.h"

typedef struct {
  hx_xyz centre;
  hx_xyz axis[3]; // orthonormal
  double half[3]; // of the extent along each
  double spread;  // every unit normal is within this distance of axis[0]
} hx_bounds;

// Two unit normals are opposite if their sum is shorter than this: to about 30 degrees.
#define HX_OPPOSITE 0.5

// The pieces are first sorted by which of -x, +x, .., +z is nearest to their normal.
enum { HX_TRUNKS = 6 };

typedef struct {
  int64_t count;
  struct hx_leaf *leaves; // [count]
  hx_bounds *branches;    // branch i has the children 2 i + 1 and 2 i + 2
} hx_trunk;

typedef struct {
  const hx_bounds *pieces; // borrowed
  hx_trunk trunks[HX_TRUNKS];
  int64_t steps; // the boxes that searches have tried so far
} hx_tree;

bool hx_tree_build(hx_report *report, const hx_bounds *pieces, int64_t count, hx_tree *tree);
void hx_tree_clear(hx_tree *tree);

// Offers each piece that may touch these bounds with an opposite normal, until one is accepted.
typedef bool hx_tree_visitor(void *user, int64_t piece);
bool hx_tree_search(hx_tree *tree, const hx_bounds *bounds, hx_tree_visitor *accepts, void *user);

#endif
