// A size is the binary exponent of a norm, as a double: -Inf for zero, and +Inf or NaN if it is not finite.
#include "solve/units.h"
#include "solve/null_space.h"

#include <math.h>

static int most_exponent(const hx_system *system) {
  return system->shape.precision == HX_F64 ? DBL_MAX_EXP : FLT_MAX_EXP;
}

static double least_real(const hx_system *system) { return ldexp(1, 2 - most_exponent(system)); }

// Each leaves room above, since iterates grow. Below, the last norm or dot must stand clear of what its terms
// lose to underflow.
static bool reals_fit(const hx_system *system, double first, double last) {
  const double loss = sqrt(system->unknowns) * least_real(system) * hx_system_epsilon(system);
  return fabs(first) <= ldexp(1, most_exponent(system) - 28) && fabs(last) >= 1024 * loss;
}

static bool dots_fit(const hx_system *system, double first, double last) {
  return fabs(first) <= 0x1p896 && fabs(last) >= 64 * system->unknowns * 0x1p-1056;
}

bool hx_units_suit_norms(const hx_system *system, double first, double last) {
  return reals_fit(system, first, last) && dots_fit(system, first * first, last * last);
}

bool hx_units_suit_sums(const hx_system *system, hx_krylov_sums sums, double fall) {
  const double z = sums.rz / sqrt(sums.rr), ap = sums.pap / z, alpha = sums.rz / sums.pap, x = alpha * z;
  return dots_fit(system, sums.rz, sums.rz * fall * fall) &&
         dots_fit(system, sums.pap, sums.pap * fall * fall) && reals_fit(system, z, z * fall) &&
         reals_fit(system, ap, ap * fall) && reals_fit(system, x, x * fall) &&
         reals_fit(system, alpha, alpha * hx_system_epsilon(system));
}

// ---- Measuring

// It overwrites u if the squares leave the range of double, and then *shift says by what power of two.
static double size_in_place(const hx_system *system, hx_list u, int *shift) {
  double square = hx_system_dot(system, u, u);
  *shift = isnormal(square) ? 0 : square < 1 ? 600 : -600;
  if (*shift) {
    hx_system_scale(system, *shift, u, u);
    square = hx_system_dot(system, u, u);
  }
  return floor(logb(square) / 2) - *shift;
}

// Scales u to a norm of about 1, and returns the size that it had.
static double normalize(const hx_system *system, hx_list u) {
  int shift = 0;
  const double size = size_in_place(system, u, &shift);
  if (isfinite(size)) hx_system_scale(system, -(int)size - shift, u, u);
  return size;
}

static double size_of(hx_krylov *s, hx_list u) {
  hx_system_map(s->system, HX_MAP_COPY, u, NULL, s->r.arrays);
  return normalize(s->system, s->r.arrays);
}

bool hx_units_guess_is_finite(hx_krylov *s) {
  return size_of(s, s->system->given_x ? s->system->given_x : s->system->x) < (double)INFINITY;
}

// The larger of those of the source and of the boundary values.
static double size_of_data(hx_krylov *s) {
  hx_system_interior(s->system, s->system->b, s->r.arrays);
  hx_system_boundary(s->system, s->system->x, s->ap.arrays);
  const double b = normalize(s->system, s->r.arrays), g = normalize(s->system, s->ap.arrays);
  return isnan(b) || b > g ? b : g;
}

static void fail_for_size(hx_system *system, const char *what, double size) {
  hx_fail(&system->outcome, size > 0 ? HX_NOT_FINITE : HX_NOT_CONVERGED,
          "%s about 1e%.0f, is too %s for %s: change the problem's units", what, 0.30103 * size,
          size > 0 ? "large" : "small", system->shape.precision == HX_F64 ? "double" : "float");
}

// Whether numbers of this size have lost half their digits.
static bool underflows(const hx_system *system, double size) {
  return isfinite(size) && size < logb(least_real(system) * sqrt(hx_system_epsilon(system)));
}

// ---- Changing

static int multiple_near(double size, int step) { return step * (int)round(size / step); }

// Float has too little range for whole bins, so half ones must do: they keep the bits of all but 1.r.
static void rescale(hx_system *system, hx_list given_b, double size) {
  const int exponent = system->exponent =
      multiple_near(size, HX_FOLD_BITS / (system->shape.precision == HX_F64 ? 1 : 2));
  hx_system_scale(system, exponent, given_b, system->b);
  hx_system_scale(system, exponent, system->given_x, system->x);
}

// With r = a x, the gain makes z like x. Then r = a^(1/3) keeps r, x, r.r and r.x within a^(2/3) of 1.
bool hx_units_change(hx_krylov *s) {
  hx_system *system = s->system;
  const double data = system->given_x ? (double)NAN : size_of_data(s);
  if (!isfinite(data)) return false;
  const hx_list given_b = system->b;
  const hx_work b = hx_system_work(system, 1), x = hx_system_work(system, 1), z = hx_krylov_direction(s, 0);
  if (!hx_agree(system->call)) return false;
  system->given_x = system->x;
  system->b = b.arrays;
  system->x = x.arrays;
  rescale(system, given_b, -data); // so that A g can be formed

  hx_system_residual(system, true, s->ap, s->r);
  hx_make_compatible(system, s->r.arrays);
  const double r = normalize(system, s->r.arrays) - system->exponent;
  if (!isfinite(r)) return true;
  hx_system_precondition(system, 1, s->r, z);
  const double m = normalize(system, z.arrays);
  hx_system_apply(system, true, z, s->ap);
  const double a = normalize(system, s->ap.arrays);
  if (!isfinite(a) || !isfinite(m)) return true;
  if (underflows(system, a)) fail_for_size(system, "the operator, with entries of", a);
  if (!system->jacobi) system->gain = -multiple_near(a + m, HX_FOLD_BITS);
  rescale(system, given_b, a / 3 - r);
  return true;
}

void hx_units_deliver(hx_krylov *s, bool must_fit) {
  hx_system *system = s->system;
  if (!system->given_x) return;
  const double size = size_of(s, system->x) - system->exponent;
  hx_system_scale(system, -system->exponent, system->x, s->ap.arrays);
  if (system->mask) hx_system_map(system, HX_MAP_SELECT, system->given_x, s->ap.arrays, system->given_x);
  else hx_system_map(system, HX_MAP_COPY, s->ap.arrays, NULL, system->given_x);
  if (!hx_units_guess_is_finite(s) || (must_fit && underflows(system, size)))
    fail_for_size(system, "the solution, with a norm of", size);
}
