// The constants that a singular system does not see, one for each component that has no mass and no mask.
//
// With v = M 1, the integrals of the basis functions, a source b is compatible if 1.b = 0, and a solution x
// has zero mean if v.x = 0.
#ifndef HX_SOLVE_NULL_SPACE_H
#define HX_SOLVE_NULL_SPACE_H

#include "solve/solver.h"

// Collective. Sets the solver's null_space, if its system has one.
void hx_null_space_find(hx_solver *solver);

typedef struct {
  double source; // the largest in magnitude of the multiples of v that were taken
  double norm;   // of all that was taken
} hx_removal;

// Collective. b -= (1.b / 1.v) v, and x -= (v.x / 1.v) 1.
hx_removal hx_make_compatible(hx_solver *solver, hx_list b);
void hx_remove_mean(hx_solver *solver, hx_list x);

#endif
