#include "solve/solver.h"
#include "solve/solve.h"
#include "solve/symmetry.h"

#include <inttypes.h>

enum { MAX_RESTART = 4096 };

static void destroy(void *object) {
  hx_solver *solver = object;
  hx_pool_release(&solver->pool);
  hx_history_release(&solver->history);
  hx_inverse_release(&solver->inverse, solver->object.context->device);
  for (int n = 0; n < 2; n++) hx_release(solver->seeded[n]);
  hx_release(solver->options.preconditioner_op);
  hx_release(solver->op);
}

// GMRES has a use for one direction only.
static hx_cg_options system_options(hx_operator *op, const hx_solver_options *o) {
  return (hx_cg_options){.op = op,
                         .preconditioner = o->preconditioner,
                         .precondition = o->precondition,
                         .monitor = o->monitor,
                         .user = o->user,
                         .rtol = o->rtol,
                         .atol = o->atol,
                         .max_iterations = o->max_iterations,
                         .ring = o->method == HX_GMRES ? 1 : 0,
                         .true_residual = o->true_residual,
                         .keep_constants = o->keep_constants};
}

// M^-1 would be singular where only it is masked.
static bool check_masks(hx_call *call, const hx_operator *op, const hx_operator *other) {
  const bool *other_mask = hx_operator_host_mask(other),
             *mask = other_mask ? hx_operator_host_mask(op) : NULL;
  for (int64_t i = 0; hx_ok(call->report) && other_mask && i < op->rows; i++)
    if (other_mask[i] && !(mask && mask[i]))
      hx_fail(call->report, HX_ERROR_ARGUMENT, "preconditioner_op masks entry %" PRId64 ", which op does not",
              i);
  return hx_ok(call->report);
}

static bool check_other_operator(hx_call *call, const hx_operator *op, const hx_solver_options *o) {
  const hx_operator *other = o->preconditioner_op;
  hx_report *report = call->report;
  return HX_REQUIRE(report, o->preconditioner,
                    "preconditioner_op is given, but no preconditioner to build from it: name Jacobi, block "
                    "Jacobi or multigrid") &&
         HX_REQUIRE(report, other->object.context == call->context,
                    "preconditioner_op belongs to another context") &&
         HX_REQUIRE(report, other->precision == op->precision,
                    "preconditioner_op and op differ in precision") &&
         HX_REQUIRE(report, other->rows == op->rows && other->columns == op->columns,
                    "preconditioner_op is %" PRId64 " x %" PRId64 ", but op is %" PRId64 " x %" PRId64,
                    other->rows, other->columns, op->rows, op->columns) &&
         HX_REQUIRE(report,
                    !hx_operator_field(other)->restriction->sharing ==
                        !hx_operator_field(op)->restriction->sharing,
                    "only one of preconditioner_op and op has global numbers") &&
         check_masks(call, op, other);
}

static bool check_options(hx_call *call, hx_operator *op, const hx_solver_options *o) {
  const hx_cg_options common = system_options(op, o);
  return HX_REQUIRE(call->report, (unsigned)o->method <= HX_GMRES, "method is %d, which is no hx_method",
                    (int)o->method) &&
         HX_REQUIRE(call->report, o->restart >= 0 && o->restart <= MAX_RESTART, "restart is %d, not 1 to %d",
                    o->restart, MAX_RESTART) &&
         HX_REQUIRE(call->report, o->history >= 0 && o->history <= HX_MOST_SOLUTIONS,
                    "history is %d, not 0 to %d", o->history, HX_MOST_SOLUTIONS) &&
         hx_check_cg_options(call->context, &common) && hx_check_square(op) &&
         (!o->preconditioner_op || check_other_operator(call, op, o));
}

// The operator whose symmetry M^-1 inherits, unless it is a diagonal, which has its own.
static hx_operator *mirrored_operator(const hx_solver *solver) {
  return solver->inverse.kind > HX_PRECONDITIONER_JACOBI ? solver->inverse.op : solver->op;
}

static bool needs_seeded_vectors(const hx_solver *solver) {
  return solver->options.method == HX_CG_OR_GMRES &&
         !(hx_is_symmetric_by_kind(solver->op) && hx_is_symmetric_by_kind(mirrored_operator(solver)));
}

hx_solver *hx_solver_make(hx_call *call, hx_operator *op, hx_solver_options options) {
  if (options.rtol == 0 && options.atol == 0) options.rtol = op->precision == HX_F64 ? 1e-8 : 1e-4;
  if (options.precondition && options.method == HX_CG_OR_GMRES) options.method = HX_GMRES;
  hx_solver *solver =
      check_options(call, op, &options) ? hx_object_create(call->context, sizeof *solver, destroy) : NULL;
  if (!solver) return hx_object_finish_together(call, NULL);
  hx_retain(solver->op = op);
  hx_retain(options.preconditioner_op);
  solver->options = options;
  solver->inverse = (hx_inverse){options.preconditioner,
                                 options.preconditioner_op ? options.preconditioner_op : op, .at_zero = 1};
  hx_history_make(&solver->history, op, options.history);
  for (int n = 0; needs_seeded_vectors(solver) && n < 2; n++)
    solver->seeded[n] = hx_seeded_vector(op, (uint64_t)n);
  if (hx_agree(call)) hx_inverse_follow(&solver->inverse, call);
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

// Collective. Looks at the operators anew if any rank's part has changed.
static void follow_operators(hx_solver *solver, hx_solve *s) {
  hx_system *system = &s->system;
  hx_operator *other = mirrored_operator(solver);
  if (!hx_has_changed(&solver->seen, system->call, hx_version_of(solver->op) + hx_version_of(other))) return;
  hx_history_note_new_operator(&solver->history);
  solver->suits_cg = solver->options.method == HX_CG_OR_GMRES &&
                     hx_is_symmetric(system, solver->op, solver->seeded, s->krylov.ap) &&
                     (other == solver->op || hx_is_symmetric(system, other, solver->seeded, s->krylov.ap));
  hx_note_done(&solver->seen, system->call);
}

// Returns the method that ended the solve. GMRES goes on from CG's x, unless that is worse than none.
static hx_method run(const hx_solver *solver, hx_solve *s) {
  const hx_method method = solver->options.method;
  if (method == HX_CG || solver->suits_cg) {
    hx_solve_run(s, hx_cg_iterate);
    if (method == HX_CG || s->system.outcome.status != HX_INDEFINITE || !hx_system_resume(&s->system))
      return HX_CG;
    if (!(s->result.last_residual <= s->result.rhs_norm))
      hx_system_boundary(&s->system, s->system.x, s->system.x);
  }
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

static bool check_use(const hx_call *call, const hx_solver *solver, const hx_vector *in, const char *in_name,
                      const hx_vector *out, const char *out_name) {
  return HX_GIVEN(call->report, solver) &&
         HX_REQUIRE(call->report, !solver->is_busy,
                    "the solver's own callback cannot use it: make another") &&
         hx_check_vector(call->context, in, in_name, solver->op->precision, solver->op->rows) &&
         hx_check_vector(call->context, out, out_name, in->precision, in->length) &&
         hx_check_apart(out, out_name, in, in_name);
}

// For the arrays b and x.
static hx_system system_of(hx_solver *solver, hx_call *call, void *const arrays[2]) {
  return (hx_system){.call = call,
                     .options = system_options(solver->op, &solver->options),
                     .inverse = &solver->inverse,
                     .pool = &solver->pool,
                     .shape = hx_shape_of(solver->op),
                     .b = arrays,
                     .x = arrays + 1,
                     .clears_z = true};
}

hx_status hx_solver_solve_sized(hx_solver *solver, const hx_vector *b, hx_vector *x, hx_solver_result *result,
                                size_t size) {
  hx_call call;
  if (!(hx_begin_together(&call, hx_either(solver, x), __func__) && check_use(&call, solver, b, "b", x, "x")))
    return hx_end(&call);
  void *const arrays[] = {(void *)hx_input(b), hx_update(x)};
  hx_solve s = {.system = system_of(solver, &call, arrays),
                .history = solver->history.room ? &solver->history : NULL,
                .restart = solver->options.restart};
  solver->is_busy = true;
  if (hx_solve_open(&s)) {
    follow_operators(solver, &s);
    const hx_method method = run(solver, &s);
    if (hx_solve_finish(&s) && result) {
      const hx_solver_result found = result_of(method, &s);
      hx_write_results(result, size, &found, sizeof found);
    }
  }
  hx_system_close(&s.system);
  solver->is_busy = false;
  return hx_end(&call);
}

// x = M^-1 b.
static void precondition_once(hx_system *system) {
  const hx_work r = hx_system_work(system, 1), z = hx_system_work(system, 1);
  if (!hx_agree(system->call)) return;
  hx_system_interior(system, system->b, r.arrays);
  const bool needs_norm = system->inverse->kind == HX_PRECONDITIONER_MULTIGRID;
  hx_system_precondition(system, needs_norm ? hx_system_norm(system, r.arrays, z.arrays) : 1, r, z);
  hx_agree(system->call);
  if (!hx_system_running(system)) return;
  if (system->mask) hx_system_map(system, HX_MAP_SELECT, system->b, z.arrays, system->x);
  else hx_system_map(system, HX_MAP_COPY, z.arrays, NULL, system->x);
}

hx_status hx_solver_precondition(hx_solver *solver, const hx_vector *r, hx_vector *z) {
  hx_call call;
  if (!(hx_begin_together(&call, hx_either(solver, z), __func__) && check_use(&call, solver, r, "r", z, "z")))
    return hx_end(&call);
  void *const arrays[] = {(void *)hx_input(r), solver->options.precondition ? hx_update(z) : hx_output(z)};
  hx_system system = system_of(solver, &call, arrays);
  system.options.keep_constants = true;
  solver->is_busy = true;
  if (hx_system_open(&system)) precondition_once(&system);
  hx_system_close(&system);
  solver->is_busy = false;
  return hx_end(&call);
}
