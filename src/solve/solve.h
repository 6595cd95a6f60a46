// One solve of a linear system, and all of it that does not depend on the method: measuring the source and
// the guess, settling the units and the projection, and delivering x.
#ifndef HX_SOLVE_SOLVE_H
#define HX_SOLVE_SOLVE_H

#include "solve/progress.h"

typedef struct {
  hx_system system;
  hx_krylov krylov;
  hx_progress progress;
  hx_cg_result result; // in the system's units, until the end
  bool has_begun;      // as the monitor knows
  int cycles;          // that GMRES has taken
  int restart;         // their length; 0 lets it choose
} hx_solve;

// A method. It starts from krylov.r, of norm progress.norm, and ends at progress.target or with an outcome.
// It returns false if it has changed the units instead, and so must be started again.
typedef bool hx_iteration(hx_solve *s);
hx_iteration hx_cg_iterate, hx_gmres_iterate;

// All are collective.

// As hx_system_open. Either way, hx_solve_close ends it.
bool hx_solve_open(hx_solve *s, hx_call *call, const hx_cg_options *options, hx_pool *pool, int count,
                   hx_vector *const b[], hx_vector *const x[]);
void hx_solve_close(hx_solve *s);

void hx_solve_run(hx_solve *s, hx_iteration *iterate);

// Brings x and the result to the caller's units. False if the call has failed.
bool hx_solve_finish(hx_solve *s);

// ---- For the methods

double hx_solve_goal(const hx_solve *s); // the least residual that can matter

// krylov.r = the compatible part of b - A x. Returns its norm.
double hx_solve_restart(hx_solve *s);

void hx_solve_count(hx_solve *s, double residual); // one more iteration, which the monitor is told of

#endif
