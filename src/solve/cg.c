// Preconditioned conjugate gradients. `iterate` is the method, and the rest decides when to stop.
#include "solve/null_space.h"
#include "solve/solve.h"
#include "solve/units.h"

#include <math.h>

// Rounding lets a singular system's r drift from compatible, and no step undoes that.
enum { DRIFT_PERIOD = 4 };

// Queues iteration k:
//
//     z = M^-1 r
//     p = z + beta p                       beta = r.z / (r.z before), or 0 at first
//     r -= alpha A p,  x += alpha p        alpha = r.z / p.Ap
static void iterate(hx_solve *s, int64_t k) {
  hx_krylov *v = &s->krylov;
  if (k % DRIFT_PERIOD == 0) hx_make_compatible(&s->system, v->r.arrays);

  const double *rz = hx_krylov_precondition(v, k, s->progress.norm);
  const hx_scalar beta = k ? hx_krylov_quotient(v, rz, hx_krylov_rz(v, k - 1)) : (hx_scalar){0};
  const double *pap = hx_krylov_advance(v, k, beta, hx_progress_reviews(&s->progress, k + 1));
  hx_krylov_update(v, k, hx_krylov_quotient(v, rz, pap));
}

// Runs iterations from k on, and returns their end. Any past the last never reach x.
static int64_t iterate_from(hx_solve *s, int64_t k) {
  do iterate(s, k++);
  while (hx_krylov_runs_ahead(&s->krylov, k) && !hx_progress_reviews(&s->progress, k) &&
         s->progress.earlier + k != s->system.options.max_iterations);
  hx_krylov_wait(&s->krylov);
  return k;
}

// The first iteration shows the sizes of the operator and the preconditioner.
static bool changes_units(hx_solve *s) {
  const hx_krylov_sums sums = hx_krylov_sums_of(&s->krylov, 0);
  if (isnan(sums.rz) && s->system.options.precondition) return false; // the callback's own
  return !hx_units_suit_sums(&s->system, sums, fmin(hx_solve_goal(s) / s->progress.norm, 1)) &&
         hx_units_change(&s->krylov);
}

bool hx_cg_iterate(hx_solve *s) {
  hx_system *system = &s->system;
  hx_progress *progress = &s->progress;
  if (hx_system_running(system) && progress->norm > progress->target) hx_krylov_begin(&s->krylov);
  for (int64_t k = 0, done = 0; hx_system_running(system) && progress->norm > progress->target; k++) {
    if (k == done) done = iterate_from(s, k);
    if (!hx_system_running(system)) break;
    if (k == 0 && changes_units(s)) return false;
    if (!hx_progress_admit(progress, k)) break;
    hx_krylov_accept(&s->krylov);
    hx_solve_count(s, progress->norm);
    if (hx_system_running(system) && !hx_progress_judge(progress, k + 1)) break;
  }
  hx_krylov_flush(&s->krylov);
  return true;
}

// Gives the system its shape, b and x.
static bool read_lists(hx_system *system, int count, hx_vector *const b[], hx_vector *const x[]) {
  hx_context *context = system->call->context;
  const hx_cg_options *o = &system->options;
  hx_list_argument lists[] = {{.name = "b", b, HX_READ}, {.name = "x", x, HX_READ_WRITE}};
  const bool are_good =
      HX_REQUIRE(&context->report,
                 !o->op || hx_operator_fields(o->op, HX_IN)->count == 1 || (!o->weights && !o->node_volumes),
                 "weights and node_volumes are for an operator on one field") &&
      hx_check_lists(context, count, 2, lists, o->weights, "weights", &system->shape) &&
      (!o->op ||
       (hx_check_square(o->op) && hx_check_vector(context, b[0], "b[0]", o->op->precision, o->op->rows))) &&
      hx_reach_lists(context, 2, lists);
  system->b = lists[0].arrays;
  system->x = lists[1].arrays;
  return are_good;
}

hx_status hx_cg_solve_sized(const hx_cg_options *options, size_t options_size, int count,
                            hx_vector *const b[], hx_vector *const x[], hx_cg_result *result,
                            size_t result_size) {
  hx_call call;
  hx_cg_options o;
  if (!(hx_begin_together(&call, hx_either(hx_first(count, b), hx_first(count, x)), __func__) &&
        hx_read_options(call.report, &o, sizeof o, options, options_size) &&
        hx_check_cg_options(call.context, &o)))
    return hx_end(&call);
  hx_pool pool = {0};
  hx_inverse inverse = {o.preconditioner, o.op, .at_zero = 0};
  hx_solve s = {.system = {.call = &call, .options = o, .inverse = &inverse, .pool = &pool}};
  if (read_lists(&s.system, count, b, x) && hx_solve_open(&s)) {
    hx_solve_run(&s, hx_cg_iterate);
    if (hx_solve_finish(&s) && result) hx_write_results(result, result_size, &s.result, sizeof s.result);
  }
  hx_system_close(&s.system);
  hx_inverse_release(&inverse, call.context->device);
  hx_pool_release(&pool);
  return hx_end(&call);
}
