// A size is the binary exponent of a norm, as a double: -Inf for zero, and +Inf or NaN if it is not finite.
#include "solve/units.h"
#include "solve/null_space.h"

#include <math.h>

static int most_exponent(const hx_solver *solver) {
  return solver->shape.precision == HX_F64 ? DBL_MAX_EXP : FLT_MAX_EXP;
}

static double least_real(const hx_solver *solver) { return ldexp(1, 2 - most_exponent(solver)); }

// Each leaves room above, since iterates grow. Below, the last norm or dot must stand clear of what its terms
// lose to underflow.
static bool reals_fit(const hx_solver *solver, double first, double last) {
  const double loss = sqrt(solver->unknowns) * least_real(solver) * hx_solver_epsilon(solver);
  return fabs(first) <= ldexp(1, most_exponent(solver) - 28) && fabs(last) >= 1024 * loss;
}

static bool dots_fit(const hx_solver *solver, double first, double last) {
  return fabs(first) <= 0x1p896 && fabs(last) >= 64 * solver->unknowns * 0x1p-1056;
}

bool hx_units_suit_norms(const hx_solver *solver, double first, double last) {
  return reals_fit(solver, first, last) && dots_fit(solver, first * first, last * last);
}

bool hx_units_suit_sums(const hx_solver *solver, hx_krylov_sums sums, double fall) {
  const double z = sums.rz / sqrt(sums.rr), ap = sums.pap / z, alpha = sums.rz / sums.pap, x = alpha * z;
  return dots_fit(solver, sums.rz, sums.rz * fall * fall) &&
         dots_fit(solver, sums.pap, sums.pap * fall * fall) && reals_fit(solver, z, z * fall) &&
         reals_fit(solver, ap, ap * fall) && reals_fit(solver, x, x * fall) &&
         reals_fit(solver, alpha, alpha * hx_solver_epsilon(solver));
}

// ---- Measuring

// It overwrites u if the squares leave the range of double, and then *shift says by what power of two.
static double size_in_place(const hx_solver *solver, hx_list u, int *shift) {
  double square = hx_solver_dot(solver, u, u);
  *shift = isnormal(square) ? 0 : square < 1 ? 600 : -600;
  if (*shift) {
    hx_solver_scale(solver, *shift, u, u);
    square = hx_solver_dot(solver, u, u);
  }
  return floor(logb(square) / 2) - *shift;
}

// Scales u to a norm of about 1, and returns the size that it had.
static double normalize(const hx_solver *solver, hx_list u) {
  int shift = 0;
  const double size = size_in_place(solver, u, &shift);
  if (isfinite(size)) hx_solver_scale(solver, -(int)size - shift, u, u);
  return size;
}

static double size_of(hx_krylov *s, hx_list u) {
  hx_solver_map(s->solver, HX_MAP_COPY, u, NULL, s->r.arrays);
  return normalize(s->solver, s->r.arrays);
}

bool hx_units_guess_is_finite(hx_krylov *s) {
  return size_of(s, s->solver->given_x ? s->solver->given_x : s->solver->x) < (double)INFINITY;
}

// The larger of those of the source and of the boundary values.
static double size_of_data(hx_krylov *s) {
  hx_solver_interior(s->solver, s->solver->b, s->r.arrays);
  hx_solver_boundary(s->solver, s->solver->x, s->ap.arrays);
  const double b = normalize(s->solver, s->r.arrays), g = normalize(s->solver, s->ap.arrays);
  return isnan(b) || b > g ? b : g;
}

static void fail_for_size(hx_solver *solver, const char *what, double size) {
  hx_fail(&solver->outcome, size > 0 ? HX_NOT_FINITE : HX_NOT_CONVERGED,
          "%s about 1e%.0f, is too %s for %s: change the problem's units", what, 0.30103 * size,
          size > 0 ? "large" : "small", solver->shape.precision == HX_F64 ? "double" : "float");
}

// Whether numbers of this size have lost half their digits.
static bool underflows(const hx_solver *solver, double size) {
  return isfinite(size) && size < logb(least_real(solver) * sqrt(hx_solver_epsilon(solver)));
}

// ---- Changing

static int multiple_near(double size, int step) { return step * (int)round(size / step); }

// Float has too little range for whole bins, so half ones must do: they keep the bits of all but 1.r.
static void rescale(hx_solver *solver, hx_list given_b, double size) {
  const int exponent = solver->exponent =
      multiple_near(size, HX_FOLD_BITS / (solver->shape.precision == HX_F64 ? 1 : 2));
  hx_solver_scale(solver, exponent, given_b, solver->b);
  hx_solver_scale(solver, exponent, solver->given_x, solver->x);
}

// With r = a x, the gain makes z like x. Then r = a^(1/3) keeps r, x, r.r and r.x within a^(2/3) of 1.
bool hx_units_change(hx_krylov *s) {
  hx_solver *solver = s->solver;
  const double data = solver->given_x ? (double)NAN : size_of_data(s);
  if (!isfinite(data)) return false;
  const hx_list given_b = solver->b;
  const hx_work b = hx_solver_work(solver, 1), x = hx_solver_work(solver, 1), z = hx_krylov_direction(s, 0);
  if (!hx_agree(solver->call)) return false;
  solver->given_x = solver->x;
  solver->b = b.arrays;
  solver->x = x.arrays;
  rescale(solver, given_b, -data); // so that A g can be formed

  hx_solver_residual(solver, true, s->ap, s->r);
  hx_make_compatible(solver, s->r.arrays);
  const double r = normalize(solver, s->r.arrays) - solver->exponent;
  if (!isfinite(r)) return true;
  hx_solver_precondition(solver, 1, s->r, z);
  const double m = normalize(solver, z.arrays);
  hx_solver_apply(solver, true, z, s->ap);
  const double a = normalize(solver, s->ap.arrays);
  if (!isfinite(a) || !isfinite(m)) return true;
  if (underflows(solver, a)) fail_for_size(solver, "the operator, with entries of", a);
  if (!solver->jacobi) solver->gain = -multiple_near(a + m, HX_FOLD_BITS);
  rescale(solver, given_b, a / 3 - r);
  return true;
}

void hx_units_deliver(hx_krylov *s, bool must_fit) {
  hx_solver *solver = s->solver;
  if (!solver->given_x) return;
  const double size = size_of(s, solver->x) - solver->exponent;
  hx_solver_scale(solver, -solver->exponent, solver->x, s->ap.arrays);
  if (solver->mask) hx_solver_map(solver, HX_MAP_SELECT, solver->given_x, s->ap.arrays, solver->given_x);
  else hx_solver_map(solver, HX_MAP_COPY, s->ap.arrays, NULL, solver->given_x);
  if (!hx_units_guess_is_finite(s) || (must_fit && underflows(solver, size)))
    fail_for_size(solver, "the solution, with a norm of", size);
}
