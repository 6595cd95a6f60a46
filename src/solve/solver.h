// The solver object: what outlives a solve.
#ifndef HX_SOLVE_SOLVER_H
#define HX_SOLVE_SOLVER_H

#include "hexact/solver.h"
#include "solve/system.h"

struct hx_solver {
  hx_object object;
  hx_operator *op;           // a reference
  hx_solver_options options; // with the default tolerance filled in
  hx_pool pool;

  // What is known of the operator, as it was when its terms' versions added up to `version`.
  int64_t version;      // -1 at first
  void *jacobi;         // the inverse diagonal, on the device; or NULL
  hx_vector *seeded[2]; // if the method is to be chosen, by
  bool is_symmetric;
};

// Collective. hx_solver_create, for a caller inside a call. NULL after a failure.
hx_solver *hx_solver_make(hx_call *call, hx_operator *op, hx_solver_options options);

#endif
