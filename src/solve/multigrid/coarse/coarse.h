// Multigrid from degree 1 down: an operator is assembled, and coarsened by smoothed aggregation. Each rank
// holds its own rows of every level but the last, and no bit depends on the partition or on the threads.
#ifndef HX_SOLVE_MULTIGRID_COARSE_H
#define HX_SOLVE_MULTIGRID_COARSE_H

#include "core/operator/operator.h"

// Vectors are [component][node], on the nodes of the restriction of the corners, with this rank's ghosts.
typedef struct {
  // In double. Each term has all its fields on one restriction. That of hx_operator_field, or its whole, has
  // every element. The operator's own mask is ignored.
  hx_operator *op;
  int exponent;     // the matrix is 2^-exponent times the operator, and must suit floats
  bool symmetric;   // on every rank alike
  const bool *mask; // on the host; may be NULL

  // The near null space is the constants of each component, and these further modes, such as rotations.
  int modes;
  const double *near_null; // [mode][component][node], on the host
} hx_coarse_problem;

typedef struct hx_coarse hx_coarse; // an object, for hx_release

// Collective if the restriction has global numbers. It keeps nothing of the problem, and the aggregates
// depend on its values, so a refresh is a release and another make. NULL after a failure.
hx_coarse *hx_coarse_make(hx_call *call, const hx_coarse_problem *problem);

// One V-cycle: z is about A^-1 r, and +0 where masked. Both are floats in the back end's memory, and may be
// one array. It reads only the owners' entries of r, and sets all of z. Collective, also after a failure.
void hx_coarse_solve(hx_coarse *coarse, const void *r, void *z);

#endif
