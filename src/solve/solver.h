// The solver object: what outlives a solve.
#ifndef HX_SOLVE_SOLVER_H
#define HX_SOLVE_SOLVER_H

#include "hexact/solver.h"
#include "solve/history.h"

struct hx_solver {
  hx_object object;
  hx_operator *op;           // a reference
  hx_solver_options options; // with the default tolerance filled in, and a reference to preconditioner_op
  hx_inverse inverse;
  hx_history history;
  hx_pool pool;
  bool is_busy; // in a call, whose callbacks must leave all this alone

  hx_sighting seen;     // of the two operators
  hx_vector *seeded[2]; // if the method is to be chosen by a test
  bool suits_cg;
};

// Collective. hx_solver_create, for a caller inside a call. NULL after a failure.
hx_solver *hx_solver_make(hx_call *call, hx_operator *op, hx_solver_options options);

#endif
