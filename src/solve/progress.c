#include "solve/progress.h"
#include "solve/null_space.h"
#include "solve/units.h"

#include <inttypes.h>
#include <math.h>

void hx_progress_start(hx_progress *p, double rhs_norm, double first_residual, double target) {
  *p = (hx_progress){.krylov = p->krylov,
                     .earlier = p->earlier,
                     .spare = p->spare,
                     .target = target,
                     .rounding = 16 * hx_system_epsilon(p->krylov->system) * fmax(rhs_norm, first_residual),
                     .norm = first_residual,
                     .least = first_residual,
                     .milestone = first_residual,
                     .least_rz = (double)INFINITY};
}

// ---- Endings

static bool is_below_rounding(const hx_progress *p) { return p->target > 0 && p->least < p->rounding; }

static const char *likely_cause(const hx_progress *p) {
  if (is_below_rounding(p)) return ". The tolerance is below what rounding allows: raise it";
  if (p->is_asymmetric)
    return p->krylov->system->options.precondition
               ? ". The operator or the preconditioner is probably not symmetric, as CG needs: use GMRES"
               : ". The operator is probably not symmetric, as CG needs: use GMRES";
  if (p->has_soared || p->has_underflowed)
    return ". The problem probably has no solution: the operator seems singular, as it is where no Dirichlet "
           "node or mass holds a part of the mesh";
  return "";
}

static void give_up(const hx_progress *p, const char *how, int64_t count) {
  hx_system *system = p->krylov->system;
  hx_fail(&system->outcome, HX_NOT_CONVERGED, "%s after %" PRId64 " iterations: |r| = %g, %s %g%s", how,
          p->earlier + count, ldexp(p->norm, -system->exponent),
          p->norm > p->target ? "above" : "for a tolerance of", ldexp(p->target, -system->exponent),
          likely_cause(p));
}

static bool is_sound(const hx_progress *p, int64_t k, hx_krylov_sums sums, double norm) {
  hx_report *outcome = &p->krylov->system->outcome;
  const bool bad_rz = isfinite(sums.rz) && sums.rz <= 0, bad_pap = isfinite(sums.pap) && sums.pap <= 0;
  if (!bad_rz && !bad_pap && isfinite(sums.rz) && isfinite(sums.pap) && isfinite(norm)) return true;
  if (k > 0 && is_below_rounding(p)) give_up(p, "broke down", k);
  else if (bad_rz || bad_pap)
    hx_fail(outcome, HX_INDEFINITE, "the %s is not positive definite: %s = %g in iteration %" PRId64 "%s",
            bad_rz ? "preconditioner" : "operator", bad_rz ? "r.z" : "p.Ap", bad_rz ? sums.rz : sums.pap,
            p->earlier + k + 1, k > 0 ? likely_cause(p) : "");
  else
    hx_fail(outcome, HX_NOT_FINITE, "iteration %" PRId64 " is not finite: r.z = %g, p.Ap = %g, |r| = %g%s",
            p->earlier + k + 1, sums.rz, sums.pap, norm, k > 0 ? likely_cause(p) : "");
  return false;
}

// ---- Evidence

// In exact arithmetic r.z grows by at most the condition number, and alpha_(k-1) p_k.A p_(k-1) = r_(k-1).z_k.
bool hx_progress_admit(hx_progress *p, int64_t k) {
  const hx_system *system = p->krylov->system;
  const hx_krylov_sums sums = hx_krylov_sums_of(p->krylov, k);
  const double norm = sqrt(hx_krylov_sums_of(p->krylov, k + 1).rr), alpha = sums.rz / sums.pap;
  p->has_failed = !is_sound(p, k, sums, norm);
  if (p->has_failed) return false;
  if (hx_progress_reviews(p, k + 1))
    p->overlap = p->last_alpha * sums.overlap / sqrt(sums.rz) / sqrt(p->last_rz);
  p->has_soared |= sums.rz > p->least_rz * fmin(0x1p40, 1 / hx_system_epsilon(system));
  p->is_asymmetric |= fabs(p->overlap) > 0.01 && !p->has_soared; // after that, rounding has the same effect
  p->has_underflowed = !hx_units_suit_sums(system, sums, 1);
  p->energy += alpha * sums.rz;
  p->least_rz = fmin(p->least_rz, sums.rz);
  p->last_rz = sums.rz;
  p->last_alpha = alpha;
  p->norm = norm;
  if (norm < p->least) p->least = norm, p->least_at = k + 1;
  if (norm < p->milestone / 2) p->milestone = norm, p->milestone_at = k + 1;
  return true;
}

// Whether x is made of rounding errors, as when it has run off along a null vector. The gap between the true
// residual and r, which the iteration never sees, then does about as much work on x as the source has.
static bool is_lost(hx_progress *p) {
  hx_krylov *s = p->krylov;
  hx_system *system = s->system;
  if (!p->spare.arrays) p->spare = hx_system_work(system, 1);
  if (!hx_agree(system->call)) return false;
  hx_krylov_flush(s);
  hx_system_residual(system, false, s->ap, p->spare);
  hx_make_compatible(system, p->spare.arrays);
  if (p->norm > p->target) // else r is small, and may be that of an iteration that ran ahead
    hx_system_map(system, HX_MAP_SUBTRACT, p->spare.arrays, s->r.arrays, p->spare.arrays);
  const double gap = sqrt(hx_system_dot(system, p->spare.arrays, p->spare.arrays));
  const double work = hx_system_dot(system, system->x, p->spare.arrays);
  return !(gap <= p->target) && !(fabs(work) <= 0.1 * p->energy);
}

// Without symmetry CG may still converge. But once each residual all but repeats the one before, the
// directions grow, the steps shrink, and the residual rises for good. Short of that, it is given much longer.
static bool is_jammed(const hx_progress *p, int64_t count) {
  const bool is_rising = fabs(p->overlap) > 0.9 && p->norm > fmax(1.5 * p->reviewed_norm, 16 * p->least);
  return (is_rising && count >= 128 && count >= 4 * p->least_at) ||
         (fabs(p->overlap) > 0.01 && count >= 4096 && count >= 16 * p->milestone_at &&
          count >= 2 * p->least_at);
}

// The last resort, for a solve with no limit.
static bool is_endless(const hx_progress *p, int64_t count) {
  const hx_system *system = p->krylov->system;
  return !system->options.max_iterations && count >= 4096 && count >= 64 * p->milestone_at &&
         (double)count >= 64 * system->unknowns;
}

bool hx_progress_judge(hx_progress *p, int64_t count) {
  const bool has_converged = p->norm <= p->target,
             is_review = !has_converged && hx_progress_reviews(p, count);
  const bool is_last = p->earlier + count == p->krylov->system->options.max_iterations;
  const bool is_spent = p->has_underflowed && count >= 2 * p->least_at;
  const bool is_stalled = is_review && (is_spent || is_jammed(p, count) || is_endless(p, count));
  if (is_review) p->reviewed_norm = p->norm;
  if (is_last && !has_converged) give_up(p, "not converged", count);
  else if (is_stalled) give_up(p, "stalled", count);
  else if ((is_review || has_converged) && p->has_soared && is_lost(p)) give_up(p, "lost in rounding", count);
  else return true;
  p->has_failed = !is_last;
  return false;
}
