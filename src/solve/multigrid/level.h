// One level of the hierarchy: an operator A, a smoother s S s with a diagonal s, and the interpolation P from
// the next level. All arrays are floats in the back end's memory.
//
// s and the weights are zero at masked entries, so no correction reaches those, and A and S need no mask.
#ifndef HX_SOLVE_MULTIGRID_LEVEL_H
#define HX_SOLVE_MULTIGRID_LEVEL_H

#include "core/vector/columns.h"
#include "solve/multigrid/coarse/coarse.h"
#include "solve/multigrid/grid.h"

enum { HX_LEVEL_RING = 4 };

typedef struct hx_level {
  struct hx_level *next;
  hx_context *context;
  hx_grid *grid;
  int components;
  hx_arena arena;
  hx_list_shape shape;
  void *residual, *solution;

  // The last level is at degree 1. It has nothing more than this, and its two arrays are one.
  hx_coarse *coarse;

  // Whether its vectors are coefficients of the wide basis. The first such level is below one with only P.
  bool is_wide;

  // A is `gain` times the operator. One in float has that in its own D, unless it has a formula or is the
  // caller's.
  hx_operator *op, *schwarz;
  bool is_borrowed, is_scaled;
  double gain;
  const bool *mask; // may be NULL

  // P = weights E' (interpolation) E_next. With no interpolation the next level has the same nodes, and P =
  // I.
  hx_basis *interpolation;
  void *weights, *scaled_weights; // 1 / multiplicity, and that over s

  void *scale;        // s
  double bottom, top; // of the eigenvalues of s S s A that the polynomial damps; top estimates the largest
  int order;          // of the smoothing polynomial

  void *spare, *directions[HX_LEVEL_RING];
} hx_level;

// ---- level.c

// Collective. The levels on a grid and on those below it, with all that does not depend on D. NULL after a
// failure.
hx_level *hx_levels_make(const hx_model *model, hx_grid *grid, hx_survey survey);
void hx_levels_release(hx_level *first);

// Collective. Brings a level that has an operator up to date with the model's D.
void hx_level_refresh(const hx_model *model, hx_level *level, hx_boxes boxes);

static inline hx_restriction *hx_level_restriction(const hx_level *level) {
  return level->grid->restrictions[0];
}
static inline hx_scratch hx_level_scratch(hx_level *level) { return hx_scratch_of(&level->arena, HX_F32); }
void hx_level_map(const hx_level *level, hx_map_kind kind, const void *a, const void *b, void *out);
void hx_level_mask(const hx_level *level, void *array); // zeroes its masked entries

// Collective. NaN after a failure.
double hx_level_dot(hx_level *level, hx_precision precision, void *a, void *b);

// out = A in, and out = A's diagonal.
void hx_level_apply(hx_level *level, const void *in, void *out);
void hx_level_diagonal(hx_scratch s, hx_level *level, void *out);

// out = the sum of the elements' local[element][node], in each component.
void hx_level_assemble(hx_scratch s, const hx_level *level, const void *local, void *out);

// next->residual = P' (residual / s), and out = P next->solution.
void hx_level_restrict(hx_level *level);
void hx_level_prolong(hx_level *level, void *out);

// ---- schwarz.c

// S on a level's nodes, for the basis of its operator, with no factors yet; or NULL.
hx_operator *hx_schwarz_make(const hx_level *level, const hx_basis *basis);

// Collective. Sets S's factors and the scale, and leaves noise in the residual.
void hx_schwarz_refresh(hx_level *level, const hx_basis *basis, const float *boxes);

// ---- cycle.c

// Collective. Sets the polynomial's order and interval, from noise in the residual.
void hx_level_lanczos(hx_level *level);

// The solution becomes about A^-1 times the residual, which is used up.
void hx_level_cycle(hx_level *level);

#endif
