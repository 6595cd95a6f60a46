// The cycle, its Chebyshev smoother, and the Lanczos steps that estimate the smoother's spectrum.
//
// With T = s S s A, a level multiplies the error by p(T) before and after the coarse correction P C P'. One
// Richardson step joins that correction, so that the cycle B has
//
//     I - B A = p(T) (I - T / top - P C P' A) p(T)
//     B = g(T) s S s + p(T) P C P' p(T)',        g(t) = (1 - p(t)^2 (1 - t / top)) / t
//
// For 0 < t <= top, |p| < 1. Above top, 1 - t / top < 0. Below 0, both exceed 1. So g > 0 everywhere, and B
// is positive definite however far the estimate `top` is from the truth: an eigenvalue that it missed costs
// CG iterations, and no more. Without the Richardson step, g would be negative just above top.
//
// All three parts alternate two steps: a new direction from the residual r, and an update along it. A level
// keeps q = s r / sigma, and each direction less a factor, so that either step is one operator and one vector
// pass.
#include "solve/multigrid/eigen.h"
#include "solve/multigrid/level.h"

#include <math.h>

typedef struct {
  hx_level *level;
  double sigma;
  int taken;                      // directions so far
  hx_scalar steps[HX_LEVEL_RING]; // along those that the solution has not yet taken
} recurrence;

static void *direction(const recurrence *rec, int k) { return rec->level->directions[k % HX_LEVEL_RING]; }

// out = beta old + s z.
static void scaled_sum(const hx_level *level, double beta, void *old, void *z, void *out) {
  hx_run_direction(&level->shape, (hx_scalar){.constant = beta}, &old, &z, &level->scale, &out);
}

// Returns S q.
static void *relax(hx_level *level) {
  hx_operator_run(level->schwarz, HX_APPLY, false, level->residual, level->spare);
  return level->spare;
}

// The next direction is s z, plus beta times the last.
static void new_direction(recurrence *rec, double beta, void *z) {
  if (beta == 0) hx_level_map(rec->level, HX_MAP_MULTIPLY, rec->level->scale, z, direction(rec, rec->taken));
  else scaled_sum(rec->level, beta, direction(rec, rec->taken - 1), z, direction(rec, rec->taken));
  rec->taken++;
}

// spare = A times the last direction.
static void apply(const recurrence *rec) {
  hx_level_apply(rec->level, direction(rec, rec->taken - 1), rec->level->spare);
}

// Both of those, in one pass where the operator can.
static void advance(recurrence *rec, double beta, void *z) {
  hx_level *level = rec->level;
  const hx_new_direction from = {
      {.constant = beta}, direction(rec, rec->taken ? rec->taken - 1 : 0), z, level->scale};
  if (beta != 0 && level->is_scaled &&
      hx_operator_run_on_direction(level->op, false, &from, direction(rec, rec->taken), level->spare)) {
    rec->taken++;
    return;
  }
  new_direction(rec, beta, z);
  apply(rec);
}

// r -= step spare.
static void update_residual(recurrence *rec, double step) {
  scaled_sum(rec->level, -rec->sigma / step, rec->level->residual, rec->level->spare, rec->level->residual);
  rec->sigma = -step;
}

// ---- The cycle

// Moves along the last direction, which has been applied. But the final update of a cycle needs no residual.
static void update(recurrence *rec, double step, bool is_final) {
  hx_level *level = rec->level;
  const int pending = (rec->taken - 1) % HX_LEVEL_RING + 1;
  rec->steps[pending - 1] = (hx_scalar){.constant = step};
  if (is_final || pending == HX_LEVEL_RING)
    hx_run_solution(&level->shape, pending, rec->steps, level->directions, &level->solution);
  if (!is_final) update_residual(rec, step);
}

// Chebyshev's iteration for the eigenvalues in centre +- radius moves by d_0, d_1, ..., where
//
//     rho_0 = radius / centre,      rho_i = 1 / (2 / rho_0 - rho_(i-1))
//     d_0 = s S s r_0 / centre,     d_i = rho_i rho_(i-1) d_(i-1) + (2 rho_i / radius) s S s r_i
static void chebyshev(recurrence *rec, bool ends_cycle) {
  hx_level *level = rec->level;
  const double centre = (level->top + level->bottom) / 2, radius = (level->top - level->bottom) / 2;
  double rho = radius / centre, step = 0;
  for (int i = 0; i < level->order; i++) {
    const double last_rho = rho, last_step = step;
    if (i > 0) rho = 1 / (2 * centre / radius - rho);
    step = (i > 0 ? 2 * rho / radius : 1 / centre) * rec->sigma;
    const bool is_final = ends_cycle && i + 1 == level->order;
    (is_final ? new_direction : advance)(rec, rho * last_rho * last_step / step, relax(level));
    update(rec, step, is_final);
  }
}

// Moves by (P C P' + s S s / top) r.
// NOLINTNEXTLINE(misc-no-recursion): on the next level
static void correct(recurrence *rec) {
  hx_level *level = rec->level;
  hx_level_restrict(level);
  hx_level_cycle(level->next);
  void *d = direction(rec, rec->taken++);
  hx_level_prolong(level, d);
  scaled_sum(level, level->top, d, relax(level), d);
  apply(rec);
  update(rec, rec->sigma / level->top, false);
}

// NOLINTNEXTLINE(misc-no-recursion): through correct
void hx_level_cycle(hx_level *level) {
  if (!level->next) {
    hx_coarse_solve(level->coarse, level->residual, level->solution);
    return;
  }
  if (!level->op) {
    hx_level_restrict(level);
    hx_level_cycle(level->next);
    hx_level_prolong(level, level->solution);
    return;
  }
  recurrence rec = {level, .sigma = 1};
  hx_level_map(level, HX_MAP_MULTIPLY, level->scale, level->residual, level->residual);
  hx_level_map(level, HX_MAP_COPY, NULL, NULL, level->solution);
  chebyshev(&rec, false);
  correct(&rec);
  chebyshev(&rec, true);
}

// ---- The polynomial

// The orders, and the ratios of the intervals' ends, that converge fastest. On a regular mesh the largest
// eigenvalue is just under 2.
typedef struct {
  int order;
  double width;
} polynomial;

static const polynomial regular = {2, 4}, distorted = {5, 50}, wide = {12, 300};

// The alphas and betas of conjugate gradients give Lanczos's tridiagonal matrix, whose largest eigenvalue
// approaches that of s S s A from below.
void hx_level_lanczos(hx_level *level) {
  enum { STEPS = 12 };
  const double margin = 1.02, exhausted = 0x1p-40;
  // The noise is multiplied by s / s, which is 0 where masked.
  hx_level_map(level, HX_MAP_INVERT, level->scale, NULL, level->spare);
  hx_level_map(level, HX_MAP_MULTIPLY, level->scale, level->spare, level->spare);
  hx_level_map(level, HX_MAP_MULTIPLY, level->residual, level->spare, level->residual);

  hx_square lanczos = {0};
  recurrence rec = {level, .sigma = 1};
  double first_rz = 0, last_rz = 0, last_sigma = 0, last_alpha = 1;
  for (int k = 0; k < STEPS; k++) {
    void *z = relax(level);
    const double qz = hx_level_dot(level, HX_F32, level->residual, z), rz = rec.sigma * rec.sigma * qz;
    const double beta = k ? rz / last_rz : 0;
    if (k == 0) first_rz = rz;
    if (!(rz > exhausted * first_rz)) break;
    advance(&rec, beta * last_sigma / rec.sigma, z);
    const double alpha = qz / hx_level_dot(level, HX_F32, direction(&rec, k), level->spare);
    if (!(alpha > 0) || isinf(alpha)) break;
    lanczos.size = k + 1;
    lanczos.at[k][k] = 1 / alpha + beta / last_alpha;
    if (k > 0) lanczos.at[k][k - 1] = lanczos.at[k - 1][k] = sqrt(beta) / last_alpha;
    last_rz = rz, last_sigma = rec.sigma, last_alpha = alpha;
    update_residual(&rec, alpha * rec.sigma);
  }
  hx_diagonalize(&lanczos);
  double largest = 1; // nothing is lost by an estimate this low, and a level with no free entry needs one
  for (int k = 0; k < lanczos.size; k++) largest = fmax(largest, lanczos.at[k][k]);
  const polynomial chosen = level->is_wide ? wide : largest > 2.5 ? distorted : regular;
  level->order = chosen.order;
  level->top = margin * largest;
  level->bottom = level->top / chosen.width;
}
