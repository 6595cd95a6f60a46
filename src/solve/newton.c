// Newton's method for R(u) = 0, with a backtracking line search:
//
//     J(u) d = R(u)       as far as quadratic convergence needs
//     u -= t d            for the first t of 1, 1/2, 1/4, ... that lowers |R|
//
// A good step may raise |R| a thousandfold, as in a slender solid. So where t would be small, full steps are
// first tried under a watchdog, which goes back unless they lower |R| a hundredfold in the end.
//
// A fixed row of R is u - g, so a guess that misses the fixed values is lifted to them by the linear problem.
#include "core/form/calls.h"
#include "solve/solver.h"
#include "solve/symmetry.h"

#include <math.h>

enum {
  DEFAULT_STEPS = 50,
  MOST_HALVINGS = 20,
  HALVINGS_BEFORE_WATCH = 2,
  MOST_WATCHED_STEPS = 20,
  MOST_TIGHTENINGS = 2
};

typedef struct {
  hx_work u, r;
  double norm;     // |R(u)|
  bool is_lifting; // whether u misses its fixed values
} state;

// Where the full steps began.
typedef struct {
  hx_work u;
  double norm, length; // |R| and |d| there
  int steps;           // since then; 0 if there is no watch
  bool has_failed;     // and so is not tried again
} watchdog;

typedef struct {
  hx_form *form;
  hx_solver *solver; // of the Jacobian
  hx_system system;  // for the vectors, the monitor and the outcome; its x is the caller's u
  int max_steps;
  bool may_give_up_multigrid; // since it is only the default
  state now, trial;
  watchdog watch;
  hx_work d, scratch;
  double target, enough, rounding_limit; // of |R|
  int tightenings;                       // of the target
  hx_newton_result result;
} newton;

static double norm_of(newton *s, hx_work v) {
  return hx_system_norm(&s->system, v.arrays, s->scratch.arrays);
}

// Fills in all of a state from its u.
static void evaluate(newton *s, state *at) {
  hx_form_run_residual(s->form, *at->u.arrays, *at->r.arrays);
  at->norm = norm_of(s, at->r);
  hx_system_boundary(&s->system, at->r.arrays, s->scratch.arrays);
  at->is_lifting = norm_of(s, s->scratch) > 0;
}

static void accept_trial(newton *s) {
  const state old = s->now;
  s->now = s->trial;
  s->trial = old;
  s->result.last_residual = s->now.norm;
  hx_system_monitor(&s->system, ++s->result.steps, s->now.norm);
}

// Names the statement and the element if the form can, and else says what was found.
static void blame(newton *s, const state *at, const char *finding) {
  hx_form_trace(s->form, *at->u.arrays, &s->system.outcome);
  hx_fail(&s->system.outcome, HX_NOT_FINITE, "%s", finding);
}

// |R| of u, or of 0 if that is NULL, once it has its fixed values.
static double norm_when_fixed(newton *s, void *const *u) {
  hx_system_map(&s->system, HX_MAP_COPY, u, NULL, s->trial.u.arrays);
  hx_form_run_fix(s->form, *s->trial.u.arrays);
  evaluate(s, &s->trial);
  return s->trial.norm;
}

// The target is relative to the guess's residual too. Otherwise the last solution might pass for the next, as
// after a short time step, and a simulation would stand still.
static void start(newton *s) {
  hx_system *system = &s->system;
  const double load = norm_when_fixed(s, NULL);
  hx_system_map(system, HX_MAP_COPY, system->x, NULL, s->now.u.arrays);
  evaluate(s, &s->now);
  const double first = s->result.first_residual = s->result.last_residual = s->now.norm;
  const double change = s->now.is_lifting ? norm_when_fixed(s, system->x) : first;
  s->result.rhs_norm = isfinite(load) && load > 0 ? load : first;
  s->target = fmax(system->options.atol, system->options.rtol * fmin(s->result.rhs_norm, change));
  s->enough = system->options.rtol * s->result.rhs_norm;
  s->rounding_limit = hx_system_rounding_limit(system) * fmax(s->result.rhs_norm, first);
  if (hx_system_running(system) && !isfinite(first)) blame(s, &s->now, "the first residual is not finite");
  hx_system_monitor(system, 0, first);
}

// A guess may be so good that the target is out of reach. Then it is no failure to get no further.
static bool is_enough(const newton *s) { return !s->now.is_lifting && s->now.norm <= s->enough; }

// ---- The direction

// Collective. Multigrid is for elliptic forms, and nothing but a solve shows that a form is not one.
static bool turn_to_jacobi(newton *s, const hx_report *failure) {
  hx_call *call = s->system.call;
  if (!hx_agree(call)) return false;
  hx_warn(call->context,
          "Newton's method goes on with Jacobi, since the solve under multigrid failed in step %d: %s",
          s->result.steps + 1, failure->message);
  hx_solver_options options = s->solver->options;
  options.preconditioner = HX_PRECONDITIONER_JACOBI;
  hx_solver *solver = hx_solver_make(call, s->solver->op, options);
  if (!solver) return false;
  hx_release(s->solver);
  s->solver = solver;
  s->result.preconditioner = HX_PRECONDITIONER_JACOBI;
  s->may_give_up_multigrid = false;
  return true;
}

// Solves J d = R, and reports in *failure unless that converges, or stalls at rounding. Returns whether
// another preconditioner might do better.
static bool solve_linear(newton *s, hx_report *failure) {
  hx_system *system = &s->system;
  hx_system_boundary(system, s->now.r.arrays, s->d.arrays);
  if (!hx_agree(system->call)) return false;
  hx_solver_result linear = {0};
  const hx_status status = hx_solver_solve(s->solver, *s->now.r.vectors, *s->d.vectors, &linear);
  s->result.method = linear.method;
  s->result.iterations += linear.iterations;
  const int64_t limit = s->solver->options.max_iterations;
  const bool is_cut_short = limit && linear.iterations >= limit;
  const bool is_at_rounding = status == HX_NOT_CONVERGED && !is_cut_short &&
                              linear.last_residual <= fmin(s->rounding_limit, linear.rhs_norm / 2);
  const bool is_refused = status == HX_ERROR_ARGUMENT && s->may_give_up_multigrid; // at this state
  *failure = (hx_report){0};
  if (status == HX_ERROR_CALLBACK) hx_fail(&system->outcome, status, "%s", system->call->report->message);
  else if (status < HX_NOT_CONVERGED && !is_refused)
    system->call->report->status = status; // with its message
  else if (!is_at_rounding) hx_fail(failure, status, "%s", system->call->report->message);
  return !hx_ok(failure) && !is_cut_short;
}

static void find_direction(newton *s, hx_report *failure) {
  hx_solver_options *options = &s->solver->options;
  const bool is_linear = hx_jacobian_is_constant(s->solver->op);
  const double least = s->watch.steps ? fmin(s->watch.norm, s->now.norm) : s->now.norm;
  const double forcing = is_linear ? 0 : fmin(1e-4, least / s->result.rhs_norm) * (least / s->now.norm);
  options->rtol = fmax(forcing, hx_system_epsilon(&s->system));
  options->atol = s->target / 2;
  if (s->result.steps > 0 && !is_linear) hx_jacobian_move(s->solver->op, *s->now.u.arrays);
  if (solve_linear(s, failure) && s->may_give_up_multigrid && !is_enough(s) && turn_to_jacobi(s, failure))
    solve_linear(s, failure);
}

static void fail_direction(newton *s, const hx_report *failure) {
  if (failure->status == HX_NOT_FINITE) hx_form_trace(s->form, *s->now.u.arrays, &s->system.outcome);
  const bool suspects_guess = s->result.steps == 0 && !hx_jacobian_is_constant(s->solver->op);
  hx_fail(&s->system.outcome, failure->status, "the Jacobian's solve failed in Newton step %d%s: %s",
          s->result.steps + 1, suspects_guess ? ", perhaps only at this guess (try another `start`)" : "",
          failure->message);
}

// ---- Rounding, which may keep |R| above the tolerance

// Whether a linear form's |R|, though above the tolerance, is what errors in the last few bits of u would
// make it.
static bool is_residual_noise(newton *s) {
  hx_system *system = &s->system;
  if (!hx_jacobian_is_constant(s->solver->op) || s->now.is_lifting || s->now.norm <= s->target ||
      s->now.norm > s->rounding_limit)
    return false;
  hx_vector *noise = hx_seeded_vector(s->solver->op, 0);
  double size = 0;
  if (hx_agree(system->call)) {
    hx_system_map(system, HX_MAP_MULTIPLY, &noise->data, s->now.u.arrays, s->trial.u.arrays);
    hx_system_apply(system, false, s->trial.u, s->trial.r);
    size = norm_of(s, s->trial.r);
  }
  hx_release(noise);
  return s->now.norm <= 256 * hx_system_epsilon(system) * size;
}

// A step of less than sqrt(epsilon) u would leave only rounding, so if it does not halve |R|, that is all
// there is.
static bool is_step_noise(newton *s) {
  return !s->now.is_lifting && s->now.norm <= s->rounding_limit && s->trial.norm > s->now.norm / 2 &&
         norm_of(s, s->d) <= sqrt(hx_system_epsilon(&s->system)) * norm_of(s, s->now.u);
}

// ---- Rows of unlike sizes

// Beside a penalty, |R| does not see the other rows. But R over the Jacobian's diagonal has the units of u in
// every row. If that is above rtol |u|, this lowers the target to suit, and returns true.
static bool tighten(newton *s) {
  hx_system *system = &s->system;
  const hx_cg_options *o = &system->options;
  if (s->result.steps == 0 || s->target <= o->atol || s->tightenings++ == MOST_TIGHTENINGS) return false;
  const hx_work scaled = s->trial.r;
  hx_invert_diagonal(s->solver->op, 0, *scaled.arrays);
  hx_system_map(system, HX_MAP_MULTIPLY, scaled.arrays, s->now.r.arrays, scaled.arrays);
  const double size = fmax(norm_of(s, s->now.u), hx_system_norm(system, system->x, s->scratch.arrays));
  const double excess = norm_of(s, scaled) / (fmax(o->rtol, 256 * hx_system_epsilon(system)) * size);
  if (!(excess > 1 && isfinite(excess))) return false;
  s->target = fmax(o->atol, s->now.norm * fmax(o->rtol, 1e-3 / excess));
  return s->now.norm > s->target;
}

// ---- The line search

// While u is lifted, |R| mixes the units of u and of the equations, so any finite value will do.
static bool is_better(const newton *s, double t) {
  return isfinite(s->trial.norm) && (s->now.is_lifting || s->trial.norm <= fma(-1e-4, t, 1) * s->now.norm);
}

static void try_step(newton *s, double t) {
  hx_system_map(&s->system, HX_MAP_COPY, s->now.u.arrays, NULL, s->trial.u.arrays);
  hx_system_add(&s->system, -t, s->d.arrays, s->trial.u.arrays);
  if (t == 1) hx_form_run_fix(s->form, *s->trial.u.arrays); // u - (u - g) may not be g
  evaluate(s, &s->trial);
}

// Near a fold the full step is far too long, and raises |R| by much.
static const char *cause_of_failure(const newton *s, double full_step_norm) {
  if (s->now.norm <= s->rounding_limit) return "The tolerance may be below what rounding allows: raise it";
  if (full_step_norm <= 16 * s->now.norm)
    return "R does not follow its Jacobian here. Rounding may hide so small a load, as I + grad(u) hides a "
           "small strain: use a linear form, or double. Or else a kink is in the way";
  return "There may be no solution near: take a better guess, or raise the load in smaller steps";
}

static void fail_search(newton *s, double full_step_norm) {
  hx_report *outcome = &s->system.outcome;
  if (!isfinite(s->trial.norm)) blame(s, &s->trial, "the line search failed: no step has a finite residual");
  hx_fail(outcome, HX_NOT_CONVERGED,
          "the line search failed in Newton step %d: no step lowers |R| = %g, above %g. %s",
          s->result.steps + 1, s->now.norm, s->target, cause_of_failure(s, full_step_norm));
}

// ---- The watchdog

// Takes the full step, if it is finite and rounding is not what holds |R| up.
static bool begin_watch(newton *s) {
  watchdog *watch = &s->watch;
  if (watch->has_failed || s->now.is_lifting || s->now.norm <= s->rounding_limit) return false;
  try_step(s, 1);
  if (!isfinite(s->trial.norm) || !hx_system_running(&s->system)) return false;
  *watch = (watchdog){watch->u, .norm = s->now.norm, .length = norm_of(s, s->d), .steps = 1};
  hx_system_map(&s->system, HX_MAP_COPY, s->now.u.arrays, NULL, watch->u.arrays);
  accept_trial(s);
  return true;
}

// Another full step, while they stay finite and shorter than the first; or else the step back.
static void take_watched_step(newton *s, bool has_direction) {
  watchdog *watch = &s->watch;
  const bool goes_on = has_direction && watch->steps < MOST_WATCHED_STEPS && norm_of(s, s->d) < watch->length;
  if (goes_on) try_step(s, 1);
  watch->has_failed = !goes_on || !isfinite(s->trial.norm);
  if (watch->has_failed) {
    hx_system_map(&s->system, HX_MAP_COPY, watch->u.arrays, NULL, s->trial.u.arrays);
    evaluate(s, &s->trial);
  }
  const bool has_arrived = s->trial.norm <= fmax(watch->norm / 100, s->rounding_limit);
  watch->steps = watch->has_failed || has_arrived ? 0 : watch->steps + 1;
  accept_trial(s);
}

// ---- The solve

// Returns whether only rounding is left of R.
static bool search(newton *s) {
  hx_system *system = &s->system;
  double full_step_norm = 0;
  for (int halvings = 0; hx_agree(system->call) && hx_system_running(system); halvings++) {
    const double t = ldexp(1, -halvings);
    try_step(s, t);
    if (t == 1) full_step_norm = s->trial.norm;
    if (t == 1 && is_step_noise(s)) return true;
    if (!hx_system_running(system)) break;
    if (is_better(s, t)) {
      accept_trial(s);
      return is_residual_noise(s);
    }
    if (halvings == HALVINGS_BEFORE_WATCH && begin_watch(s)) break;
    if (halvings < MOST_HALVINGS) continue;
    if (is_enough(s)) return true;
    fail_search(s, full_step_norm);
  }
  return false;
}

static bool step(newton *s) {
  hx_report failure = {0};
  find_direction(s, &failure);
  if (!hx_agree(s->system.call) || !hx_system_running(&s->system)) return false;
  if (s->watch.steps) take_watched_step(s, hx_ok(&failure));
  else if (hx_ok(&failure)) return search(s);
  else if (is_enough(s)) return true;
  else fail_direction(s, &failure);
  return false;
}

static void solve(newton *s) {
  hx_system *system = &s->system;
  hx_work *const works[] = {&s->now.u, &s->now.r, &s->trial.u, &s->trial.r, &s->watch.u, &s->d, &s->scratch};
  for (size_t n = 0; n < sizeof works / sizeof *works; n++) *works[n] = hx_system_work(system, 1);
  if (!hx_agree(system->call)) return;
  start(s);
  while (hx_agree(system->call) && hx_system_running(system) &&
         (s->now.is_lifting || s->now.norm > s->target || tighten(s))) {
    const bool is_last = s->result.steps == s->max_steps;
    if (is_last ? is_enough(s) : step(s)) break;
    if (is_last)
      hx_fail(&system->outcome, HX_NOT_CONVERGED,
              "Newton's method has not converged after %d steps: |R| = %g, above %g", s->result.steps,
              s->now.norm, s->target);
  }
  if (hx_agree(system->call)) hx_system_map(system, HX_MAP_COPY, s->now.u.arrays, NULL, system->x);
}

// Collective. The solver of the Jacobian at u, with Newton's own tolerances for now; or NULL.
static hx_solver *make_solver(hx_call *call, hx_form *form, const hx_newton_options *o, const hx_vector *u) {
  const void *guess = hx_input(u);
  hx_operator *jacobian = hx_agree(call) ? hx_form_make_jacobian(form, guess) : NULL;
  if (!jacobian) return NULL;
  const bool is_given = o->preconditioner || o->unpreconditioned;
  const hx_solver_options options = {.method = o->method,
                                     .preconditioner =
                                         is_given ? o->preconditioner : hx_best_preconditioner(jacobian),
                                     .rtol = o->rtol,
                                     .atol = o->atol,
                                     .max_iterations = o->max_iterations,
                                     .restart = o->restart,
                                     .monitor = o->linear_monitor,
                                     .user = o->user};
  hx_solver *solver = hx_solver_make(call, jacobian, options);
  hx_release(jacobian);
  return solver;
}

hx_status hx_form_solve_sized(hx_form *form, const hx_newton_options *options, size_t options_size,
                              hx_vector *u, hx_newton_result *result, size_t result_size) {
  hx_call call;
  hx_newton_options o;
  if (!(hx_begin_together(&call, hx_either(form, u), __func__) && HX_GIVEN(call.report, form) &&
        hx_read_options(call.report, &o, sizeof o, options, options_size) &&
        HX_REQUIRE(call.report, o.max_steps >= 0, "max_steps is %d", o.max_steps) &&
        HX_REQUIRE(call.report, !o.preconditioner || !o.unpreconditioned,
                   "give preconditioner or unpreconditioned, not both") &&
        hx_form_check_solvable(form, u)))
    return hx_end(&call);
  newton s = {form, make_solver(&call, form, &o, u), .max_steps = o.max_steps ? o.max_steps : DEFAULT_STEPS};
  if (!s.solver) return hx_end(&call);
  s.result.preconditioner = s.solver->options.preconditioner;
  s.may_give_up_multigrid = !o.preconditioner && s.result.preconditioner == HX_PRECONDITIONER_MULTIGRID;
  const hx_cg_options common = {.op = s.solver->op,
                                .monitor = o.monitor,
                                .user = o.user,
                                .rtol = s.solver->options.rtol,
                                .atol = o.atol,
                                .keep_constants = true};
  hx_pool pool = {0};
  void *x = hx_update(u);
  s.system =
      (hx_system){.call = &call, .options = common, .pool = &pool, .shape = hx_shape_of(common.op), .x = &x};
  if (hx_system_open(&s.system)) solve(&s);
  if (result && hx_ok(call.report)) hx_write_results(result, result_size, &s.result, sizeof s.result);
  hx_system_close(&s.system);
  hx_pool_release(&pool);
  hx_release(s.solver);
  return hx_end(&call);
}
