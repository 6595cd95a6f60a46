// Solves A x = b for a square operator by CG or GMRES, and R(u) = 0 for a form by Newton's method, whose
// steps solve (dR/du) d = R. docs/solver.md has the details.
//
//     hx_solver_create(op, &(hx_solver_options){.method = HX_GMRES, .rtol = 1e-10}, &solver);
//     hx_solver_solve(solver, b, x, &result);
//
// A solver keeps its preconditioner, its work vectors and its earlier solutions, and follows its operator to
// new coefficients, factors or a new state. It starts from the given x and stops when
// |r| <= max(atol, rtol |b|). Masks, singular problems and units are as in cg.h.
#ifndef HEXACT_SOLVER_H
#define HEXACT_SOLVER_H

#include "cg.h"

HX_BEGIN_DECLARATIONS

typedef enum {
  HX_CG_OR_GMRES = 0, // CG if seeded vectors find the operator symmetric, unless it then proves indefinite
  HX_CG,
  HX_GMRES // restarted, and preconditioned on the right; flexible under multigrid or a callback
} hx_method;

typedef struct {
  hx_method method;
  hx_preconditioner preconditioner; // Jacobi takes a zero diagonal as 1
  double rtol, atol;                // if both are zero, rtol is 1e-8, or 1e-4 in float
  int64_t max_iterations;           // default: until it converges or stalls
  int restart;                      // GMRES's iterations in a cycle; default: 30, doubled where that is slow
  bool true_residual, keep_constants; // as in cg.h
  hx_cg_monitor *monitor;
  void *user; // for the two callbacks; kept

  // `preconditioner` is built from this operator in place of op: say, from the diffusion in a sum. It has the
  // vectors of op, and masks no entry that op does not. It is followed as op is.
  hx_operator *preconditioner_op;
  // Or else M^-1 is the caller's, on one vector. It need be linear and symmetric only if the method is HX_CG.
  // It finds its output zero, which an inner solve may take as its guess.
  hx_cg_callback *precondition;

  // How many of its last solutions it keeps, 0 to 32, at two vectors each. The guess gains the combination of
  // them that leaves the least residual, and first_residual is what is then left.
  int history;
} hx_solver_options;

typedef struct {
  hx_method method; // that ended the solve
  int cycles;       // of GMRES
  int64_t iterations;
  double rhs_norm, first_residual, last_residual, true_residual, removed_source; // as in cg.h
} hx_solver_result;

HX_API hx_status hx_solver_create_sized(hx_operator *op, const hx_solver_options *options, size_t size,
                                        hx_solver **solver);
static inline hx_status hx_solver_create(hx_operator *op, const hx_solver_options *options,
                                         hx_solver **solver) {
  return hx_solver_create_sized(op, options, sizeof *options, solver);
}

// result may be NULL. After HX_NOT_CONVERGED, HX_INDEFINITE, HX_NOT_FINITE or a callback's status, x and
// result hold the last sound iterate. On vectors in the context's memory, and while the operators stay as
// they are, a solve allocates only if it needs more work vectors than any before it.
HX_API hx_status hx_solver_solve_sized(hx_solver *solver, const hx_vector *b, hx_vector *x,
                                       hx_solver_result *result, size_t size);
static inline hx_status hx_solver_solve(hx_solver *solver, const hx_vector *b, hx_vector *x,
                                        hx_solver_result *result) {
  return hx_solver_solve_sized(solver, b, x, result, sizeof *result);
}

// z = M^-1 r, once, for an iteration of your own or in another solver's callback. A masked entry of z is that
// of r, as the operator's masked rows are the identity's.
HX_API hx_status hx_solver_precondition(hx_solver *solver, const hx_vector *r, hx_vector *z);

// Multigrid if it takes the operator and should repay its set-up in one solve, and otherwise Jacobi. The
// choice depends on no back end or partition.
HX_API hx_status hx_choose_preconditioner(hx_operator *op, hx_preconditioner *preconditioner);

typedef struct {
  hx_method method;                 // of the linear solves
  hx_preconditioner preconditioner; // here 0 is the default: hx_choose_preconditioner's for the Jacobian
  double rtol, atol;                // of the form's residual, with the defaults above
  int64_t max_iterations;           // of each linear solve
  int restart;
  int max_steps;          // of Newton's method; default 50
  hx_cg_monitor *monitor; // called before the first step and after each
  void *user;
  bool unpreconditioned;         // the way to ask for no preconditioner
  hx_cg_monitor *linear_monitor; // of each linear solve; HX_ERROR_CALLBACK ends Newton's method too
} hx_newton_options;

typedef struct {
  hx_method method;   // of the last linear solve
  int steps;          // of Newton's method
  int64_t iterations; // of all the linear solves
  double rhs_norm;    // |R| of a u that holds only its fixed values; or else, if that is no use, of the guess
  double first_residual, last_residual; // |R|
  hx_preconditioner preconditioner;     // of the last linear solve
} hx_newton_result;

// Solves R(u) = 0 by Newton's method with a line search, from the given u: see hx_form_start. It stops when
// the fixed entries have their values and |R| <= max(atol, rtol min(rhs_norm, |R| of the guess)), or when
// only rounding is left of R. A linear problem takes one step. result may be NULL. If it does not converge, u
// and result hold the last sound step.
HX_API hx_status hx_form_solve_sized(hx_form *form, const hx_newton_options *options, size_t options_size,
                                     hx_vector *u, hx_newton_result *result, size_t result_size);
static inline hx_status hx_form_solve(hx_form *form, const hx_newton_options *options, hx_vector *u,
                                      hx_newton_result *result) {
  return hx_form_solve_sized(form, options, sizeof *options, u, result, sizeof *result);
}

HX_END_DECLARATIONS

#endif
