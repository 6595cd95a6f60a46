// Solves A x = b by preconditioned conjugate gradients, where A is symmetric and positive definite. b and x
// may be several coupled components, with one alpha and one beta. For repeated solves, see solver.h.
//
//     const hx_cg_options options = {.op = op, .preconditioner = HX_PRECONDITIONER_JACOBI, .rtol = 1e-8};
//     hx_cg_result result;
//     hx_cg_solve(&options, 1, &b, &x, &result);
//
// It starts from the given x and stops when the recurrence's weighted 2-norm |r| <= max(atol, rtol |b|).
// A zero b gives x = 0 at once. Vectors and scalars stay in the context's memory.
//
// With an operator that has a Dirichlet mask, the masked entries of x are the boundary values g, and those
// of b are ignored. The system solved, and measured by |b|, is the one for x - g.
//
// A diffusion operator with no mass is singular in each component that has no masked entry. There, the
// constant source that makes b incompatible is taken from it, |b| measures the rest, and x has zero integral.
// The same is done for a sum of Helmholtz operators, and on each piece of a mesh, where b needs it. But a
// source on a piece that no mask or mass holds is refused if another piece is held.
//
// b, x and the operator may be in any units. A solve that will not converge ends early, and its message names
// the likely cause. docs/solver.md has the details of all three.
#ifndef HEXACT_CG_H
#define HEXACT_CG_H

#include "common.h"

HX_BEGIN_DECLARATIONS

// out = A in, or out = M^-1 in, for all components at once. The vectors live in the context's memory, and
// device work belongs on `stream`. It may call the library, but not release or change what the solve was
// given. Any status but HX_SUCCESS ends the solve. It must be linear, since `in` is scaled where the caller's
// units would under- or overflow.
typedef hx_status hx_cg_callback(void *user, int count, hx_vector *const in[], hx_vector *const out[],
                                 void *stream);

// Called with |r| before the first iteration and after each. Any status but HX_SUCCESS ends the solve.
typedef hx_status hx_cg_monitor(void *user, int64_t iteration, double residual);

typedef enum {
  HX_PRECONDITIONER_NONE = 0,
  HX_PRECONDITIONER_JACOBI,
  HX_PRECONDITIONER_MULTIGRID,   // see docs/multigrid.md. The operator keeps it for later solves
  HX_PRECONDITIONER_BLOCK_JACOBI // inverts the block that couples the components of each node
} hx_preconditioner;

typedef struct {
  hx_operator *op;                  // applied to each vector of the list; or else
  hx_cg_callback *apply;            // the caller's operator
  hx_preconditioner preconditioner; // built from op; or else
  hx_cg_callback *precondition;     // the caller's preconditioner
  hx_cg_monitor *monitor;
  void *user;               // for the three callbacks
  const hx_vector *weights; // of the dots; the length of one component
  double rtol, atol;
  int64_t max_iterations; // default: until it converges or stalls, which needs a tolerance
  int ring;               // directions kept between updates of x: memory for speed, no bit changes; default 4
  bool true_residual;     // spend one more application on the result's true_residual
  bool keep_constants;    // treat no operator as singular
  // Says that some other operator is singular in every component: the integral of each basis function, M 1,
  // with the length of one component.
  const hx_vector *node_volumes;
} hx_cg_options;

typedef struct {
  int64_t iterations;
  double rhs_norm;                      // |b|
  double first_residual, last_residual; // |r|
  double true_residual;                 // |b - A x| if asked for, else NaN
  double removed_source;                // that constant, the largest of any piece; 0 if b was compatible
} hx_cg_result;

// b and x are lists of count vectors, as in steps.h; result may be NULL. After HX_NOT_CONVERGED,
// HX_INDEFINITE, HX_NOT_FINITE or a callback's status, x and result hold the last sound iterate.
HX_API hx_status hx_cg_solve_sized(const hx_cg_options *options, size_t options_size, int count,
                                   hx_vector *const b[], hx_vector *const x[], hx_cg_result *result,
                                   size_t result_size);
static inline hx_status hx_cg_solve(const hx_cg_options *options, int count, hx_vector *const b[],
                                    hx_vector *const x[], hx_cg_result *result) {
  return hx_cg_solve_sized(options, sizeof *options, count, b, x, result, sizeof *result);
}

// Builds and compiles what the first solve with HX_PRECONDITIONER_MULTIGRID would.
HX_API hx_status hx_cg_prepare_multigrid(hx_operator *op);

HX_END_DECLARATIONS

#endif
