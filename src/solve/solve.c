#include "solve/solve.h"
#include "solve/null_space.h"
#include "solve/units.h"

#include <math.h>

bool hx_solve_open(hx_solve *s) {
  s->progress.krylov = &s->krylov;
  s->result.true_residual = (double)NAN;
  return hx_system_open(&s->system) && hx_krylov_open(&s->krylov, &s->system);
}

// ---- The start

static double target_of(const hx_solve *s) {
  const hx_cg_options *options = &s->system.options;
  return fmax(ldexp(options->atol, s->system.exponent), options->rtol * s->result.rhs_norm);
}

double hx_solve_goal(const hx_solve *s) {
  return fmax(target_of(s), hx_system_epsilon(&s->system) * s->result.rhs_norm);
}

// Starts from the compatible part of b - A y, and returns its norm. y is x, or only its boundary values.
static double restart(hx_solve *s, bool boundary_only, hx_removal *removal) {
  hx_system_residual(&s->system, boundary_only, s->krylov.ap, s->krylov.r);
  *removal = hx_make_compatible(&s->system, s->krylov.r.arrays);
  const double rr = hx_krylov_restart(&s->krylov);
  return hx_system_running(&s->system) ? sqrt(rr) : (double)NAN;
}

double hx_solve_restart(hx_solve *s) { return restart(s, false, &(hx_removal){0}); }

// Of the compatible and the removed part of b, one that is only the other's rounding error counts as zero.
// Returns the norm of the larger.
static double measure_source(hx_solve *s) {
  hx_removal removal;
  const double rounding = 16 * hx_system_epsilon(&s->system), norm = restart(s, true, &removal);
  s->result.rhs_norm = norm < rounding * removal.norm ? 0 : norm;
  s->result.removed_source = removal.norm > rounding * norm ? removal.source : 0;
  return removal.norm > norm ? removal.norm : norm;
}

// Settles the units and the projection.
static void prepare_source(hx_solve *s, bool projects_all) {
  hx_system *system = &s->system;
  const double size = measure_source(s);
  if (!hx_units_suit_norms(system, size, hx_solve_goal(s)) && hx_system_running(system) &&
      hx_units_change(&s->krylov))
    measure_source(s);
  const double norm = s->result.rhs_norm, target = target_of(s);
  if (hx_system_running(system) && norm > 0 && target > 0 &&
      hx_null_space_widen(system, s->krylov.r.arrays, projects_all ? 0 : target / norm))
    measure_source(s);
}

// Returns |r|. A guess so far off that its rounding errors would outweigh the solution is dropped.
static double measure_guess(hx_solve *s) {
  hx_system *system = &s->system;
  const double norm = s->result.rhs_norm;
  if (!isfinite(norm)) return norm;
  if (norm > 0) {
    const double first = hx_solve_restart(s);
    const bool is_far = isinf(first) || (isnan(first) && system->given_x) ||
                        hx_system_epsilon(system) * first > fmax(norm, target_of(s));
    if (!is_far || !hx_units_guess_is_finite(&s->krylov)) return first;
  }
  hx_system_boundary(system, system->x, system->x);
  return norm > 0 ? hx_solve_restart(s) : 0;
}

// Adds what the earlier solutions offer to a guess with this |r|, unless rounding makes that no gain.
static double improve_guess(hx_solve *s, double norm) {
  hx_system *system = &s->system;
  if (!s->history || !s->history->count || s->has_begun || !isfinite(norm) || norm <= target_of(s))
    return norm;
  const hx_work given = hx_krylov_direction(&s->krylov, 0);
  hx_system_map(system, HX_MAP_COPY, system->x, NULL, given.arrays);
  if (!hx_history_project(s->history, system, s->krylov.r.arrays)) return norm;
  const double improved = hx_solve_restart(s);
  if (improved < norm) return improved;
  hx_system_map(system, HX_MAP_COPY, given.arrays, NULL, system->x);
  return hx_solve_restart(s);
}

static void start(hx_solve *s, bool projects_all) {
  hx_system *system = &s->system;
  hx_cg_result *result = &s->result;
  prepare_source(s, projects_all);
  const double first = result->last_residual = improve_guess(s, measure_guess(s));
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

// ---- The iterations

void hx_solve_count(hx_solve *s, double residual) {
  s->result.last_residual = residual;
  hx_system_monitor(&s->system, ++s->result.iterations, ldexp(residual, -s->system.exponent));
}

// A source that is compatible only to about the tolerance can still lead CG astray.
static bool deserves_retry(hx_solve *s) {
  hx_system *system = &s->system;
  return s->progress.has_failed && s->progress.target > 0 && s->result.iterations > 0 &&
         hx_null_space_is_partial(system) && hx_system_resume(system);
}

static void attempt(hx_solve *s, hx_iteration *iterate, bool projects_all) {
  do start(s, projects_all);
  while (!iterate(s));
  hx_agree(s->system.call);
}

void hx_solve_run(hx_solve *s, hx_iteration *iterate) {
  attempt(s, iterate, false);
  if (!deserves_retry(s)) return;
  hx_system_boundary(&s->system, s->system.x, s->system.x);
  attempt(s, iterate, true);
}

// ---- The end

// It is wanted most when the solve has not converged, so that outcome is set aside meanwhile.
static void find_true_residual(hx_solve *s) {
  const hx_report outcome = s->system.outcome;
  if (!hx_system_resume(&s->system)) return;
  s->result.true_residual = hx_solve_restart(s);
  if (!hx_ok(&outcome)) s->system.outcome = outcome;
}

static void deliver(hx_solve *s) {
  hx_cg_result *result = &s->result;
  const bool is_solved = hx_ok(&s->system.outcome);
  if (is_solved || result->iterations > 0) hx_units_deliver(&s->krylov, result->rhs_norm > target_of(s));
  double *const figures[] = {&result->rhs_norm, &result->last_residual, &result->true_residual,
                             &result->removed_source};
  for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
    *figures[i] = ldexp(*figures[i], -s->system.exponent);
  hx_agree(s->system.call);
}

bool hx_solve_finish(hx_solve *s) {
  hx_remove_mean(&s->system, s->system.x);
  if (s->system.options.true_residual) find_true_residual(s);
  deliver(s);
  hx_system *system = &s->system;
  if (s->history && s->result.iterations > 0 && hx_ok(&system->outcome) && hx_ok(system->call->report))
    hx_history_add(s->history, system, system->given_x ? system->given_x : system->x);
  return hx_ok(s->system.call->report);
}
