// One solve of a linear system, and all of it that does not depend on the method: measuring the source and
// the guess, settling the units and the projection, and delivering x.
#ifndef HX_SOLVE_SOLVE_H
#define HX_SOLVE_SOLVE_H

#include "solve/history.h"
#include "solve/progress.h"

typedef struct {
  // Given to hx_solve_open.
  hx_system system;
  hx_history *history; // may be NULL
  int restart;         // the length of GMRES's cycles; 0 lets it choose

  hx_krylov krylov;
  hx_progress progress;
  hx_cg_result result; // in the system's units, until the end
  bool has_begun;      // as the monitor knows
  int cycles;          // that GMRES has taken
} hx_solve;

// A method. It starts from krylov.r, of norm progress.norm, and ends at progress.target or with an outcome.
// It returns false if it has changed the units instead, and so must be started again.
typedef bool hx_iteration(hx_solve *s);
hx_iteration hx_cg_iterate, hx_gmres_iterate;

// All are collective.

// Opens the system, and the rest. Either way, hx_system_close ends it.
bool hx_solve_open(hx_solve *s);

void hx_solve_run(hx_solve *s, hx_iteration *iterate);

// Brings x and the result to the caller's units. False if the call has failed.
bool hx_solve_finish(hx_solve *s);

// ---- For the methods

double hx_solve_goal(const hx_solve *s); // the least residual that can matter

// krylov.r = the compatible part of b - A x. Returns its norm.
double hx_solve_restart(hx_solve *s);

void hx_solve_count(hx_solve *s, double residual); // one more iteration, which the monitor is told of

#endif
