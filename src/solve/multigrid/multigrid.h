// A V-cycle for elliptic operators on one space, in float. docs/multigrid.md describes the method.
//
//     degree p, p/2, .. 2 or 3    Chebyshev on Schwarz    level.c, cycle.c, schwarz.c
//     degree 1                    smoothed aggregation    coarse/
//
// The grids and the arrays are made once. All that depends on D is set by a refresh, the first time too.
#ifndef HX_SOLVE_MULTIGRID_H
#define HX_SOLVE_MULTIGRID_H

#include "core/assembly/matrices.h"

typedef struct hx_multigrid hx_multigrid;

// Collective. Whether a hierarchy can be built for the operator. A no is no failure.
bool hx_multigrid_accepts(const hx_operator *op);

// Collective. Whether it can, and should repay its set-up in one solve.
bool hx_multigrid_pays(const hx_operator *op);

// Collective. The operator's hierarchy, which it keeps once built, and refreshes in place when the `version`
// of a term has moved. NULL after a failure.
hx_multigrid *hx_multigrid_of(hx_call *call, hx_operator *op);

// z = M^-1 r, on arrays of the operator's precision, with +0 at masked entries. `norm` is about |r|.
void hx_multigrid_run(hx_multigrid *multigrid, double norm, const void *r, void *z);

#endif
