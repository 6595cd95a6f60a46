// Preconditioned conjugate gradients. `iterate` is the method, and the rest decides when to start and stop.
#include "solve/null_space.h"
#include "solve/progress.h"
#include "solve/units.h"

#include <math.h>

typedef struct {
  hx_system system;
  hx_krylov krylov;
  hx_progress progress;
  hx_cg_result result; // in the system's units, until the end
  bool has_begun;      // as the monitor knows
} cg;

// Rounding lets a singular system's r drift from compatible, and no step undoes that.
enum { DRIFT_PERIOD = 4 };

// Queues iteration k:
//
//     z = M^-1 r
//     p = z + beta p                       beta = r.z / (r.z before), or 0 at first
//     r -= alpha A p,  x += alpha p        alpha = r.z / p.Ap
static void iterate(cg *s, int64_t k) {
  hx_krylov *v = &s->krylov;
  if (k % DRIFT_PERIOD == 0) hx_make_compatible(&s->system, v->r.arrays);

  const double *rz = hx_krylov_precondition(v, k, s->progress.norm);
  const hx_scalar beta = k ? hx_krylov_quotient(v, rz, hx_krylov_rz(v, k - 1)) : (hx_scalar){0};
  const hx_work p = hx_krylov_new_direction(v, k, beta);
  if (hx_progress_reviews(&s->progress, k + 1)) hx_krylov_overlap(v, k);
  const double *pap = hx_krylov_apply(v, k, p);
  hx_krylov_update(v, k, hx_krylov_quotient(v, rz, pap));
}

// Runs iterations from k on, and returns their end. Any past the last never reach x.
static int64_t iterate_from(cg *s, int64_t k) {
  do iterate(s, k++);
  while (hx_krylov_runs_ahead(&s->krylov, k) && !hx_progress_reviews(&s->progress, k) &&
         s->progress.earlier + k != s->system.options.max_iterations);
  hx_krylov_wait(&s->krylov);
  return k;
}

// ---- The start

static double target_of(const cg *s) {
  const hx_cg_options *options = &s->system.options;
  return fmax(ldexp(options->atol, s->system.exponent), options->rtol * s->result.rhs_norm);
}

// The least residual that can matter.
static double goal_of(const cg *s) {
  return fmax(target_of(s), hx_system_epsilon(&s->system) * s->result.rhs_norm);
}

// Starts from the compatible part of b - A y, and returns its norm. y is x, or only its boundary values.
static double restart(cg *s, bool boundary_only, hx_removal *removal) {
  hx_system_residual(&s->system, boundary_only, s->krylov.ap, s->krylov.r);
  *removal = hx_make_compatible(&s->system, s->krylov.r.arrays);
  const double rr = hx_krylov_restart(&s->krylov);
  return hx_system_running(&s->system) ? sqrt(rr) : (double)NAN;
}

// Of the compatible and the removed part of b, one that is only the other's rounding error counts as zero.
// Returns the norm of the larger.
static double measure_source(cg *s) {
  hx_removal removal;
  const double rounding = 16 * hx_system_epsilon(&s->system), norm = restart(s, true, &removal);
  s->result.rhs_norm = norm < rounding * removal.norm ? 0 : norm;
  s->result.removed_source = removal.norm > rounding * norm ? removal.source : 0;
  return removal.norm > norm ? removal.norm : norm;
}

// Settles the units and the projection.
static void prepare_source(cg *s, bool projects_all) {
  hx_system *system = &s->system;
  const double size = measure_source(s);
  if (!hx_units_suit_norms(system, size, goal_of(s)) && hx_system_running(system) &&
      hx_units_change(&s->krylov))
    measure_source(s);
  const double norm = s->result.rhs_norm, target = target_of(s);
  if (hx_system_running(system) && norm > 0 && target > 0 &&
      hx_null_space_widen(system, s->krylov.r.arrays, projects_all ? 0 : target / norm))
    measure_source(s);
}

// Returns |r|. A guess so far off that its rounding errors would outweigh the solution is dropped.
static double measure_guess(cg *s) {
  hx_system *system = &s->system;
  const double norm = s->result.rhs_norm;
  if (!isfinite(norm)) return norm;
  if (norm > 0) {
    const double first = restart(s, false, &(hx_removal){0});
    const bool is_far = isinf(first) || (isnan(first) && system->given_x) ||
                        hx_system_epsilon(system) * first > fmax(norm, target_of(s));
    if (!is_far || !hx_units_guess_is_finite(&s->krylov)) return first;
  }
  hx_system_boundary(system, system->x, system->x);
  return norm > 0 ? restart(s, false, &(hx_removal){0}) : 0;
}

static void start(cg *s, bool projects_all) {
  hx_system *system = &s->system;
  hx_cg_result *result = &s->result;
  prepare_source(s, projects_all);
  const double first = result->last_residual = measure_guess(s);
  if (hx_system_running(system) && !isfinite(first))
    hx_fail(&system->outcome, HX_NOT_FINITE, "the %s is not finite: its norm is %g",
            isfinite(result->rhs_norm) ? "first residual" : "right-hand side", first);
  hx_agree(system->call);
  s->progress.earlier = result->iterations;
  hx_progress_start(&s->progress, result->rhs_norm, first, target_of(s));
  if (s->has_begun) return;
  s->has_begun = true;
  result->first_residual = ldexp(first, -system->exponent);
  hx_system_monitor(system, 0, result->first_residual);
}

// ---- The solve

// The first iteration shows the sizes of the operator and the preconditioner.
static bool changes_units(cg *s) {
  const hx_krylov_sums sums = hx_krylov_sums_of(&s->krylov, 0);
  if (isnan(sums.rz) && s->system.options.precondition) return false; // the callback's own
  return !hx_units_suit_sums(&s->system, sums, fmin(goal_of(s) / s->progress.norm, 1)) &&
         hx_units_change(&s->krylov);
}

// False if it has changed the units, and so must be made again.
static bool attempt(cg *s, bool projects_all) {
  hx_system *system = &s->system;
  hx_progress *progress = &s->progress;
  start(s, projects_all);
  for (int64_t k = 0, done = 0; hx_system_running(system) && progress->norm > progress->target; k++) {
    if (k == done) done = iterate_from(s, k);
    if (!hx_system_running(system)) break;
    if (k == 0 && changes_units(s)) return false;
    if (!hx_progress_admit(progress, k)) break;
    hx_krylov_accept(&s->krylov);
    s->result.iterations++;
    s->result.last_residual = progress->norm;
    hx_system_monitor(system, s->result.iterations, ldexp(progress->norm, -system->exponent));
    if (hx_system_running(system) && !hx_progress_judge(progress, k + 1)) break;
  }
  hx_krylov_flush(&s->krylov);
  hx_agree(system->call);
  return true;
}

// A source that is compatible only to about the tolerance can still lead CG astray.
static bool deserves_retry(cg *s) {
  hx_system *system = &s->system;
  return s->progress.has_failed && s->progress.target > 0 && s->result.iterations > 0 &&
         hx_null_space_is_partial(system) && hx_system_resume(system);
}

static void solve(cg *s) {
  while (!attempt(s, false)) continue;
  if (deserves_retry(s)) {
    hx_system_boundary(&s->system, s->system.x, s->system.x);
    while (!attempt(s, true)) continue;
  }
  hx_remove_mean(&s->system, s->system.x);
}

// It is wanted most when the solve has not converged, so that outcome is set aside meanwhile.
static void find_true_residual(cg *s) {
  const hx_report outcome = s->system.outcome;
  if (!hx_system_resume(&s->system)) return;
  s->result.true_residual = restart(s, false, &(hx_removal){0});
  if (!hx_ok(&outcome)) s->system.outcome = outcome;
}

static void deliver(cg *s) {
  hx_cg_result *result = &s->result;
  const bool is_solved = hx_ok(&s->system.outcome);
  if (is_solved || result->iterations > 0) hx_units_deliver(&s->krylov, result->rhs_norm > target_of(s));
  double *const figures[] = {&result->rhs_norm, &result->last_residual, &result->true_residual,
                             &result->removed_source};
  for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
    *figures[i] = ldexp(*figures[i], -s->system.exponent);
  hx_agree(s->system.call);
}

hx_status hx_cg_solve_sized(const hx_cg_options *options, size_t options_size, int count,
                            hx_vector *const b[], hx_vector *const x[], hx_cg_result *result,
                            size_t result_size) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(hx_first(count, b), hx_first(count, x)), __func__)) {
    cg s = {.progress.krylov = &s.krylov, .result.true_residual = (double)NAN};
    if (hx_system_open(&s.system, &call, options, options_size, count, b, x) &&
        hx_krylov_open(&s.krylov, &s.system)) {
      solve(&s);
      if (s.system.options.true_residual) find_true_residual(&s);
      deliver(&s);
      if (result && hx_ok(call.report)) hx_write_results(result, result_size, &s.result, sizeof s.result);
    }
    hx_krylov_close(&s.krylov);
    hx_system_close(&s.system);
  }
  return hx_end(&call);
}
