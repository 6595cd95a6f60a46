#include "solve/solver.h"
#include "solve/solve.h"
#include "solve/symmetry.h"

enum { MAX_RESTART = 4096 };

static void destroy(void *object) {
  hx_solver *solver = object;
  hx_pool_release(&solver->pool);
  hx_device_release(solver->object.context->device, solver->jacobi);
  for (int n = 0; n < 2; n++) hx_release(solver->seeded[n]);
  hx_release(solver->op);
}

// The solver brings its own Jacobi. GMRES has a use for one direction only.
static hx_cg_options system_options(hx_operator *op, const hx_solver_options *o) {
  return (hx_cg_options){.op = op,
                         .preconditioner = o->preconditioner == HX_PRECONDITIONER_JACOBI
                                               ? HX_PRECONDITIONER_NONE
                                               : o->preconditioner,
                         .monitor = o->monitor,
                         .user = o->user,
                         .rtol = o->rtol,
                         .atol = o->atol,
                         .max_iterations = o->max_iterations,
                         .ring = o->method == HX_GMRES ? 1 : 0,
                         .true_residual = o->true_residual,
                         .keep_constants = o->keep_constants};
}

static bool check_options(hx_call *call, hx_operator *op, const hx_solver_options *o) {
  const hx_cg_options common = system_options(op, o);
  return HX_REQUIRE(call->report, (unsigned)o->method <= HX_GMRES, "method is %d, which is no hx_method",
                    (int)o->method) &&
         HX_REQUIRE(call->report, o->restart >= 0 && o->restart <= MAX_RESTART, "restart is %d, not 1 to %d",
                    o->restart, MAX_RESTART) &&
         hx_check_cg_options(call->context, &common) && hx_check_square(op);
}

hx_solver *hx_solver_make(hx_call *call, hx_operator *op, hx_solver_options options) {
  if (options.rtol == 0 && options.atol == 0) options.rtol = op->precision == HX_F64 ? 1e-8 : 1e-4;
  hx_solver *solver =
      check_options(call, op, &options) ? hx_object_create(call->context, sizeof *solver, destroy) : NULL;
  if (solver) {
    hx_retain(solver->op = op);
    solver->options = options;
    solver->version = -1;
    if (options.preconditioner == HX_PRECONDITIONER_JACOBI)
      solver->jacobi = hx_device_allocate(call->context->device, op->rows, hx_real_size(op->precision));
    for (int n = 0; options.method == HX_CG_OR_GMRES && n < 2; n++)
      solver->seeded[n] = hx_seeded_vector(op, (uint64_t)n);
  }
  if (hx_agree(call) && options.preconditioner == HX_PRECONDITIONER_MULTIGRID) hx_multigrid_of(call, op);
  return hx_object_finish_together(call, solver);
}

hx_status hx_solver_create_sized(hx_operator *op, const hx_solver_options *options, size_t size,
                                 hx_solver **solver) {
  hx_call call;
  hx_solver_options o;
  if (hx_begin_together(&call, op, __func__) && HX_GIVEN(call.report, solver) &&
      hx_read_options(call.report, &o, sizeof o, options, size)) {
    hx_solver *made = hx_solver_make(&call, op, o);
    if (made) *solver = made;
  }
  return hx_end(&call);
}

// ---- Solving

// Collective. Looks at the operator anew if any rank's part has changed.
static void follow_operator(hx_solver *solver, hx_solve *s) {
  hx_call *call = s->system.call;
  const bool has_jacobi = solver->options.preconditioner == HX_PRECONDITIONER_JACOBI;
  int64_t version = 0;
  for (int n = 0; n < solver->op->count; n++) version += solver->op->terms[n]->version;
  if (has_jacobi) s->system.jacobi = &solver->jacobi;
  if (!hx_count_together(call, version != solver->version)) return;
  if (has_jacobi) hx_invert_diagonal(solver->op, 1, solver->jacobi);
  if (*solver->seeded && hx_agree(call))
    solver->is_symmetric = hx_is_symmetric(&s->system, solver->seeded, s->krylov.ap);
  solver->version = hx_agree(call) ? version : -1;
}

// Returns the method that ended the solve. GMRES goes on from CG's x, unless that is worse than none.
static hx_method run(const hx_solver *solver, hx_solve *s) {
  const hx_method method = solver->options.method;
  if (method == HX_CG || (method == HX_CG_OR_GMRES && solver->is_symmetric)) {
    hx_solve_run(s, hx_cg_iterate);
    if (method == HX_CG || s->system.outcome.status != HX_INDEFINITE || !hx_system_resume(&s->system))
      return HX_CG;
    if (!(s->result.last_residual <= s->result.rhs_norm))
      hx_system_boundary(&s->system, s->system.x, s->system.x);
  }
  s->restart = solver->options.restart;
  hx_solve_run(s, hx_gmres_iterate);
  return HX_GMRES;
}

static hx_solver_result result_of(hx_method method, const hx_solve *s) {
  const hx_cg_result *r = &s->result;
  return (hx_solver_result){.method = method,
                            .cycles = s->cycles,
                            .iterations = r->iterations,
                            .rhs_norm = r->rhs_norm,
                            .first_residual = r->first_residual,
                            .last_residual = r->last_residual,
                            .true_residual = r->true_residual,
                            .removed_source = r->removed_source};
}

hx_status hx_solver_solve_sized(hx_solver *solver, const hx_vector *b, hx_vector *x, hx_solver_result *result,
                                size_t size) {
  hx_call call;
  if (!(hx_begin_together(&call, hx_either(solver, x), __func__) && HX_GIVEN(call.report, solver) &&
        hx_check_vector(call.context, b, "b", solver->op->precision, solver->op->rows) &&
        hx_check_vector(call.context, x, "x", b->precision, b->length) && hx_check_apart(x, "x", b, "b")))
    return hx_end(&call);
  const hx_cg_options options = system_options(solver->op, &solver->options);
  hx_solve s;
  if (hx_solve_open(&s, &call, &options, &solver->pool, 1, (hx_vector *[]){(hx_vector *)b}, &x)) {
    follow_operator(solver, &s);
    const hx_method method = run(solver, &s);
    if (hx_solve_finish(&s) && result) {
      const hx_solver_result found = result_of(method, &s);
      hx_write_results(result, size, &found, sizeof found);
    }
  }
  hx_solve_close(&s);
  return hx_end(&call);
}
