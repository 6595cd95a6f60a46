// M^-1, for the preconditioners that the library builds from an operator.
#ifndef HX_SOLVE_INVERSE_H
#define HX_SOLVE_INVERSE_H

#include "hexact/cg.h"
#include "solve/multigrid/multigrid.h"
#include "solve/point_blocks.h"
#include "solve/sighting.h"

// The caller sets the first three, and leaves the rest zero.
typedef struct {
  hx_preconditioner kind;
  hx_operator *op; // borrowed; not read if there is no preconditioner
  double at_zero;  // what Jacobi takes for 1 / 0

  hx_sighting seen;
  void *diagonal; // Jacobi's inverse, on the device
  hx_point_blocks blocks;
  hx_multigrid *multigrid; // the operator's
} hx_inverse;

// Collective. Builds it, or brings it up to date with the operator. False after a failure.
bool hx_inverse_follow(hx_inverse *inverse, hx_call *call);
void hx_inverse_release(hx_inverse *inverse, hx_device *device);

// z = M^-1 r, on arrays that are apart. `norm` is about |r|.
void hx_inverse_run(const hx_inverse *inverse, double norm, const void *r, void *z);

// Collective. inverse = 1 / the operator's diagonal, and `at_zero` where that is zero.
void hx_invert_diagonal(hx_operator *op, double at_zero, void *inverse);

// Collective. hx_choose_preconditioner, for a caller inside a call.
hx_preconditioner hx_best_preconditioner(const hx_operator *op);

#endif
