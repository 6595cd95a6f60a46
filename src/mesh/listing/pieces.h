// The geometry of a split cell. It has one piece at each corner: the multilinear image of a square or cube
// whose vertices are that corner and the centres of the edges, faces and cell that meet there.
//
// A cell's map has total degree p on each simplex. A multilinear map before it makes that degree p in each
// variable, so pieces of the same order p hold it exactly. A symmetry of the cell takes any piece to the
// first, so one table of weights serves them all.
#ifndef HX_MESH_LISTING_PIECES_H
#define HX_MESH_LISTING_PIECES_H

#include "core/runtime/report.h"
#include "mesh/listing/cell.h"

typedef struct {
  int piece_nodes;
  int16_t nodes[8][HX_CELL_MAX_NODES]; // [corner]: the cell's, in the order that they have seen from there
  double weights[];                    // [piece's node][cell's node], for corner 0
} hx_pieces;

// For hx_free; or NULL.
hx_pieces *hx_pieces_make(hx_report *report, hx_cell_type type);

#endif
