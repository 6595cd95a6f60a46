// The connected pieces of an operator's mesh, over all ranks, and whether anything holds each.
//
// Diffusion joins the nodes of an element. In a component, a piece is held by a masked entry, by a mass that
// is not zero, or by a term of any other kind, which may see its constant. Otherwise the operator does not.
#ifndef HX_SOLVE_PIECES_H
#define HX_SOLVE_PIECES_H

#include "core/operator/operator.h"

// All that the search for a null space asks of one term of an operator.
typedef struct {
  const hx_restriction *restriction; // of its input
  bool has_one_layout;               // whether its output has the same
  int components;
  hx_space *space;              // NULL unless it is a Helmholtz term
  bool diffuses, has_mass;      // anywhere
  const void *diffusion, *mass; // [element][point] on the device; NULL for a constant
} hx_term_summary;

hx_term_summary hx_summary_of(const hx_operator *op, int n);

// For a message: a piece's least global element, and about where that is.
typedef struct {
  int64_t element;
  double position[3];
} hx_landmark;

// A part is what one rank's elements join by themselves. Parts are numbered by rank.
typedef struct {
  int components;
  int64_t nodes, stride;     // component c is the `nodes` entries from c * stride on
  const hx_sharing *sharing; // may be NULL

  int32_t count;          // 0 if all are held
  hx_landmark *landmarks; // [piece]
  bool *is_held;          // [piece][component]

  int32_t *part_of;  // [node], among this rank's; -1 where no element holds it
  int32_t *piece_of; // [part]
  int32_t first_part, own_parts, parts;
  hx_division division; // of the parts
  hx_binned *sums;      // scratch for hx_pieces_dot, if there are several pieces
} hx_pieces;

// Collective, and linear in the mesh. It fills a zeroed struct.
void hx_pieces_find(hx_pieces *pieces, hx_call *call, const hx_operator *op);
void hx_pieces_release(hx_pieces *pieces); // and zeroes it

// The piece of a node, or -1.
static inline int32_t hx_piece_at(const hx_pieces *pieces, int64_t node) {
  return pieces->part_of[node] < 0 ? -1 : pieces->piece_of[pieces->first_part + pieces->part_of[node]];
}

// Collective. dots[piece] = the global sum of a b over the piece, for host arrays of one component.
void hx_pieces_dot(const hx_pieces *pieces, hx_call *call, hx_precision precision, const void *a,
                   const void *b, double *dots);

// ---- constants.c

// Collective. Writes the coefficients of the function 1 in the Helmholtz terms' bases to the zeroed
// ones[node]. False if they cannot represent it.
bool hx_find_ones(const hx_pieces *pieces, hx_call *call, const hx_operator *op, void *ones);

#endif
