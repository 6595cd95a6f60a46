// A term's coarser self: the same physics between other fields, which follows the term when its D changes.
//
//     the term's D    at a lower degree                              on the cells between its nodes
//     a formula       the same formula at the same points            stored
//     recomputed      recomputed at as many Gauss points as nodes    stored
//     stored          stored at as many Gauss points as nodes        stored
//
// The first is Galerkin's P' A P, so it keeps every null vector. A stored D is lumped: each new point takes
// the old ones by how far their shares of the element overlap its own. That keeps D's sum and its
// definiteness.
#ifndef HX_CORE_OPERATOR_COARSER_H
#define HX_CORE_OPERATOR_COARSER_H

#include "core/operator/term.h"

typedef struct {
  hx_precision precision; // a formula is shared only in its own, and otherwise stored
  int dimension;          // of a term that has no basis
  int nodes;              // a direction
  bool is_refined;        // each element becomes the cells between its nodes, x fastest, and nodes is 2
  bool is_wide;           // the basis is that of hx_widen
  bool stores;            // even a D that the term recomputes
} hx_coarsening;

// The wide basis has the same span as the Lagrange basis on Lobatto's nodes, and the same inner functions.
// Those of the two ends are
// ((1 -+ x) / 2)^degree, which reach well into the element. With T[node][function] their values, these set
// table[rows][nodes] to table T, and table[nodes][columns] to T^-1 table.
void hx_widen(int rows, int nodes, double *table);
void hx_to_wide_coefficients(int nodes, int columns, double *table);

// For a term whose fields all have one restriction and one tensor basis, with weights and positions. With no
// basis, its points count as Lobatto's nodes, and it keeps them. At the term's own degree it keeps the
// points, and the basis too unless that is to be wide. D is not yet set. NULL after a failure.
hx_term *hx_term_coarser(hx_term *term, hx_restriction *restriction, hx_coarsening how);

// Sets D to the term's, times a scale, which must be 1 where they share a formula. Only tables come from the
// host.
void hx_term_follow(hx_term *coarser, const hx_term *term, bool is_refined, double scale);

// Two modes of a basis, which name an entry of D.
typedef struct {
  int out, in;
} hx_mode_pair;

// For a term on cells, totals[pair][element] = the sum of that entry over the element's points and over the
// components that D tells apart, on the host, until the call ends. NULL after a failure.
const double *hx_term_totals(hx_term *term, int count, const hx_mode_pair pairs[]);

#endif
