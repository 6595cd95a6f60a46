// Preconditioned conjugate gradients. Iteration k is
//
//     p_k = beta p_(k-1) + z_k        beta = (r.z)_k / (r.z)_(k-1)
//     r_(k+1) = r_k - alpha A p_k     alpha = (r.z)_k / (p.Ap)_k
//
// and x += alpha p waits until the ring of directions is full. Kernels divide for themselves, so the scalars
// stay on the device. The host reads them to decide whether to go on, which stalls a device; so it may queue
// a whole ring of iterations first. Those past the last never reach x, and the result is the same.
// Across ranks every sum passes through the host, and the scalars stay there.
#include "solve/null_space.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

// The sums of one iteration. A ring of them, one longer than the ring of directions, holds all pending
// alphas.
typedef struct {
  double rr, rz, pap;
} sums;

typedef struct {
  hx_solver solver;
  hx_work r, ap, z, ring; // z is r unless it is stored: Jacobi's is formed on the fly
  sums *device_sums, *host_sums;
  sums *sums;              // whichever of those the iteration works on
  hx_binned *accumulators; // [2], on the device
  hx_scalar *alphas;       // of the directions that x has not yet taken
  int pending;
  hx_removal removal; // from the last residual that was formed afresh
  hx_cg_result result;
} cg;

static int64_t slot(const cg *s, int64_t k) { return k % (s->solver.options.ring + 1); }
static hx_work direction(const cg *s, int64_t k) {
  return hx_work_set(&s->solver, s->ring, k % s->solver.options.ring);
}

static bool stores_z(const cg *s) { return s->solver.multigrid || s->solver.options.precondition; }
static bool is_preconditioned(const cg *s) { return s->solver.jacobi || stores_z(s); }

// (r.z)_k, in the host's or the device's ring.
static double *rz_in(const cg *s, sums *ring, int64_t k) {
  return is_preconditioned(s) ? &ring[slot(s, k)].rz : &ring[slot(s, k)].rr;
}

static hx_scalar quotient(const cg *s, const double *numerator, const double *denominator) {
  return s->sums == s->host_sums ? (hx_scalar){.constant = *numerator / *denominator}
                                 : (hx_scalar){numerator, denominator, 0};
}

static hx_tally tally(const cg *s, int n, double *value) {
  return (hx_tally){&s->accumulators[n], s->sums == s->host_sums ? NULL : value, false};
}

// Finishes the first `count` tallies.
static void reduce(cg *s, int count, double *const values[]) {
  if (s->sums != s->host_sums) return;
  const hx_consensus all = hx_sum_together(s->solver.call, count, s->accumulators);
  for (int n = 0; n < count; n++) *values[n] = hx_sum_value(&all.sums[n]);
}

static bool read_sums(cg *s) {
  if (s->sums != s->host_sums)
    hx_device_copy(s->solver.fields.device, HX_TO_HOST, s->host_sums, s->device_sums,
                   (size_t)(s->solver.options.ring + 1) * sizeof(sums));
  return hx_solver_running(&s->solver);
}

static void dot(cg *s, hx_list a, hx_list b, double *value) {
  hx_run_dot(&s->solver.fields, a, b, s->solver.weights, tally(s, 0, value));
  reduce(s, 1, &value);
}

static bool allocate(cg *s) {
  hx_solver *solver = &s->solver;
  const int ring = solver->options.ring;
  s->r = hx_solver_work(solver, 1);
  s->ap = hx_solver_work(solver, 1);
  s->z = stores_z(s) ? hx_solver_work(solver, 1) : s->r;
  s->ring = hx_solver_work(solver, ring);
  s->alphas = hx_call_allocate(solver->call, ring, sizeof *s->alphas);
  s->host_sums = hx_call_allocate(solver->call, ring + 1, sizeof(sums));
  s->device_sums = hx_device_clone(solver->fields.device, s->host_sums, ring + 1, sizeof(sums));
  s->accumulators = hx_device_allocate(solver->fields.device, 2, sizeof(hx_binned));
  s->sums = hx_solver_is_distributed(solver) ? s->host_sums : s->device_sums;
  return hx_agree(solver->call);
}

// Sets r = b - A y on the free entries, and returns |r|, with r.r in the sums of iteration 0. y is x, or
// only its boundary values. The first direction serves as scratch.
static double residual_of(cg *s, bool boundary_only) {
  hx_solver *solver = &s->solver;
  if (boundary_only && !solver->mask) {
    hx_solver_map(solver, HX_MAP_COPY, solver->b, NULL, s->r.arrays);
  } else {
    const hx_work y = direction(s, 0);
    hx_solver_map(solver, boundary_only ? HX_MAP_SELECT : HX_MAP_COPY, solver->x, NULL, y.arrays);
    hx_solver_apply(solver, false, y, s->ap);
    hx_solver_map(solver, HX_MAP_SUBTRACT, solver->b, s->ap.arrays, s->r.arrays);
    if (solver->mask) hx_solver_map(solver, HX_MAP_SELECT, NULL, s->r.arrays, s->r.arrays);
    hx_solver_map(solver, HX_MAP_COPY, NULL, NULL, y.arrays);
  }
  s->removal = hx_make_compatible(solver, s->r.arrays);
  dot(s, s->r.arrays, s->r.arrays, &s->sums[0].rr);
  return read_sums(s) ? sqrt(s->host_sums[0].rr) : (double)NAN;
}

static void flush(cg *s) {
  hx_run_solution(&s->solver.fields, s->pending, s->alphas, s->ring.arrays, s->solver.x);
  s->pending = 0;
}

// Queues iteration k. Rounding lets the residual of a singular system drift from compatible, which no step
// undoes.
static void iterate(cg *s, int64_t k) {
  enum { DRIFT_PERIOD = 4 };
  hx_solver *solver = &s->solver;
  sums *now = &s->sums[slot(s, k)], *next = &s->sums[slot(s, k + 1)];
  double *rz = rz_in(s, s->sums, k);
  if (k % DRIFT_PERIOD == 0) hx_make_compatible(solver, s->r.arrays);
  if (stores_z(s)) {
    hx_solver_precondition(solver, s->result.last_residual, s->r, s->z);
    dot(s, s->r.arrays, s->z.arrays, rz);
  } else if (solver->jacobi && k == 0) {
    hx_solver_map(solver, HX_MAP_MULTIPLY, solver->jacobi, s->r.arrays, s->ap.arrays);
    dot(s, s->r.arrays, s->ap.arrays, rz);
  }
  const hx_scalar beta = k ? quotient(s, rz, rz_in(s, s->sums, k - 1)) : (hx_scalar){0};
  const hx_work p = direction(s, k);
  hx_run_direction(&solver->fields, beta, direction(s, k ? k - 1 : 0).arrays, s->z.arrays, solver->jacobi,
                   p.arrays);
  hx_solver_apply(solver, true, p, s->ap);
  dot(s, p.arrays, s->ap.arrays, &now->pap);
  const hx_scalar alpha = s->alphas[k % solver->options.ring] = quotient(s, rz, &now->pap);
  hx_run_residual(&solver->fields, alpha, s->ap.arrays, s->r.arrays, solver->jacobi, solver->weights,
                  tally(s, 0, &next->rr), tally(s, 1, &next->rz));
  reduce(s, solver->jacobi ? 2 : 1, (double *[]){&next->rr, &next->rz});
}

// Queues iterations from k on, and returns their end. Running ahead pays where an iteration takes little
// longer than a stall, and is allowed where no callback would see it.
static int64_t queue_from(cg *s, int64_t k) {
  enum { SHORT_WORK = 1 << 22 };
  const hx_fields *fields = &s->solver.fields;
  const hx_cg_options *options = &s->solver.options;
  const bool ahead = fields->device->backend->memory == HX_DEVICE && options->op && !stores_z(s) &&
                     s->sums == s->device_sums && fields->length <= SHORT_WORK / fields->count;
  do iterate(s, k++);
  while (ahead && k % options->ring != 0 && k != options->max_iterations);
  read_sums(s);
  return k;
}

// Whether iteration k may count.
static bool is_sound(cg *s, int64_t k) {
  hx_report *outcome = &s->solver.outcome;
  const double rz = *rz_in(s, s->host_sums, k), pap = s->host_sums[slot(s, k)].pap;
  const double norm = sqrt(s->host_sums[slot(s, k + 1)].rr);
  if (isfinite(rz) && rz <= 0)
    hx_fail(outcome, HX_INDEFINITE,
            "the preconditioner is not positive definite: r.z = %g in iteration %" PRId64, rz, k + 1);
  else if (isfinite(pap) && pap <= 0)
    hx_fail(outcome, HX_INDEFINITE, "the operator is not positive definite: p.Ap = %g in iteration %" PRId64,
            pap, k + 1);
  else if (!isfinite(rz) || !isfinite(pap) || !isfinite(norm))
    hx_fail(outcome, HX_NOT_FINITE, "iteration %" PRId64 " is not finite: r.z = %g, p.Ap = %g, |r| = %g",
            k + 1, rz, pap, norm);
  return hx_ok(outcome);
}

// Of the compatible and the removed part of b, one that is only the other's rounding error counts as zero.
static void measure_source(cg *s) {
  const double rounding = 16 * (s->solver.fields.precision == HX_F64 ? DBL_EPSILON : (double)FLT_EPSILON);
  const double norm = residual_of(s, true);
  s->result.rhs_norm = norm < rounding * s->removal.norm ? 0 : norm;
  s->result.removed_source = s->removal.norm > rounding * norm ? s->removal.source : 0;
}

static void start(cg *s) {
  hx_solver *solver = &s->solver;
  hx_cg_result *result = &s->result;
  measure_source(s);
  if (result->rhs_norm == 0)
    hx_solver_map(solver, solver->mask ? HX_MAP_SELECT : HX_MAP_COPY, solver->mask ? solver->x : NULL, NULL,
                  solver->x);
  else
    result->first_residual = result->last_residual =
        isfinite(result->rhs_norm) ? residual_of(s, false) : result->rhs_norm;
  if (hx_solver_running(solver) && !isfinite(result->first_residual))
    hx_fail(&solver->outcome, HX_NOT_FINITE, "the %s is not finite: its norm is %g",
            isfinite(result->rhs_norm) ? "first residual" : "right-hand side", result->first_residual);
  hx_agree(solver->call);
  hx_solver_monitor(solver, 0, result->first_residual);
}

static void solve(cg *s) {
  hx_solver *solver = &s->solver;
  const hx_cg_options *options = &solver->options;
  hx_cg_result *result = &s->result;
  start(s);
  const double target = fmax(options->atol, options->rtol * result->rhs_norm);
  for (int64_t k = 0, queued = 0; hx_solver_running(solver) && result->last_residual > target; k++) {
    if (k > 0 && k == options->max_iterations) {
      hx_fail(&solver->outcome, HX_NOT_CONVERGED,
              "not converged after %" PRId64 " iterations: |r| = %g, above %g", k, result->last_residual,
              target);
      break;
    }
    if (k == queued) queued = queue_from(s, k);
    if (!hx_solver_running(solver) || !is_sound(s, k)) break;
    if (++s->pending == options->ring) flush(s);
    result->iterations = k + 1;
    result->last_residual = sqrt(s->host_sums[slot(s, k + 1)].rr);
    hx_solver_monitor(solver, k + 1, result->last_residual);
  }
  flush(s);
  hx_remove_mean(solver, solver->x);
  hx_agree(solver->call);
}

// It is wanted most when the solve has not converged, so that outcome is set aside meanwhile.
static void find_true_residual(cg *s) {
  const hx_report outcome = s->solver.outcome;
  if (!hx_ok(&outcome) && outcome.status < HX_NOT_CONVERGED) return;
  s->solver.outcome.status = HX_SUCCESS;
  s->solver.call->all_stopped = false;
  s->result.true_residual = residual_of(s, false);
  if (!hx_ok(&outcome)) s->solver.outcome = outcome;
}

hx_status hx_cg_solve_sized(const hx_cg_options *options, size_t options_size, int count,
                            hx_vector *const b[], hx_vector *const x[], hx_cg_result *result,
                            size_t result_size) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(hx_first(count, b), hx_first(count, x)), __func__)) {
    cg s = {.result.true_residual = (double)NAN};
    if (hx_solver_open(&s.solver, &call, options, options_size, count, b, x) && allocate(&s)) {
      solve(&s);
      if (s.solver.options.true_residual) find_true_residual(&s);
      if (result && hx_ok(call.report)) hx_write_results(result, result_size, &s.result, sizeof s.result);
    }
    hx_device_release(call.context->device, s.accumulators);
    hx_device_release(call.context->device, s.device_sums);
    hx_solver_close(&s.solver);
  }
  return hx_end(&call);
}
