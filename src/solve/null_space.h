// The constants that a singular system does not see: one for each component of each piece that nothing holds.
//
// Let 1 be the coefficients of that constant, and v = M 1 the integrals of the basis functions. A source b is
// compatible if 1.b = 0, and a solution x has zero mean if v.x = 0. The system's `projection` says over what
// these sums run. For one diffusion operator, or with node_volumes, it starts as each component that nothing
// holds. Otherwise it starts as nothing, since CG needs no help with a compatible source.
#ifndef HX_SOLVE_NULL_SPACE_H
#define HX_SOLVE_NULL_SPACE_H

#include "solve/system.h"

// All are collective.

// The operator's, which it keeps until a coefficient changes. NULL after a failure.
hx_null_space *hx_null_space_of(hx_call *call, hx_operator *op);

// Sets the system's null_space and projection, if its system is singular.
void hx_null_space_find(hx_system *system);

// Whether the projection leaves some constant out.
bool hx_null_space_is_partial(const hx_system *system);

// If those constants would keep the residual r from falling to `fraction` of itself, projects them too and
// returns true. That is refused for a loose piece with a source, in a component that is held elsewhere.
bool hx_null_space_widen(hx_system *system, hx_list r, double fraction);

typedef struct {
  double source; // the largest in magnitude of the multiples of v that were taken
  double norm;   // of all that was taken
} hx_removal;

// b -= (1.b / 1.v) v, and x -= (v.x / 1.v) 1.
hx_removal hx_make_compatible(hx_system *system, hx_list b);
void hx_remove_mean(hx_system *system, hx_list x);

#endif
