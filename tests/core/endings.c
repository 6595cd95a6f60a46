// A solve that cannot converge ends early and says why, and one that can is left to.
#include "support.h"

// So that a solve with no limit fails the test, and does not hang it.
static hx_status watch(void *user, int64_t iteration, double residual) {
  (void)user, (void)residual;
  return iteration > 20000 ? HX_ERROR_CALLBACK : HX_SUCCESS;
}

static hx_cg_result last;

static hx_status solve(hx_cg_options options, hx_vector *b, hx_vector **x) {
  options.monitor = watch;
  options.true_residual = true;
  *x = vector_of(hx_vector_precision(b), hx_vector_length(b), NULL);
  return hx_cg_solve(&options, 1, &b, x, &last);
}

static hx_space *square(void) {
  return box_space((hx_box_options){{3, 3}, .warp = 0.5}, (hx_space_options){.degree = 3});
}

static hx_vector *unit_source(hx_space *space, hx_precision precision) {
  hx_vector *ones = vector_of(precision, hx_space_nodes(space), NULL);
  ok(hx_vector_fill(ones, 1));
  return act(helmholtz(space, (hx_helmholtz_options){.mass = 1, .precision = precision}), HX_APPLY, ones);
}

static hx_operator *poisson(hx_space *space, hx_precision precision) {
  return helmholtz(space, (hx_helmholtz_options){1, .mask = boundary_of(space, 1), .precision = precision});
}

static hx_operator *transport(hx_space *space, hx_precision precision, double speed) {
  hx_vector *velocity = vector_of(precision, 2 * hx_space_nodes(space), NULL);
  hx_operator *convection = NULL;
  ok(hx_vector_fill(velocity, speed));
  ok(hx_operator_convection(space, &(hx_convection_options){.velocity = velocity}, &convection));
  return sum_of(poisson(space, precision), keep(convection));
}

TEST(convection_stalls_whatever_the_ring) {
  hx_space *space = square();
  EACH_PRECISION(precision) for (int n = 0; n < 4; n++) {
    hx_cg_options options = {transport(space, precision, n < 2 ? 10 : 1000),
                             .preconditioner = (hx_preconditioner)(n % 2), .rtol = 1e-5};
    hx_vector *x[2];
    for (int k = 0; k < 2; k++, options.ring = 3) {
      fails(solve(options, unit_source(space, precision), &x[k]), HX_NOT_CONVERGED,
            "The operator is probably not symmetric");
      assert_in_range(last.iterations, 1, 256);
    }
    assert_same(x[0], x[1]);
  }
}

TEST(a_little_convection_converges) {
  hx_space *space = square();
  hx_vector *x = NULL;
  ok(solve((hx_cg_options){transport(space, HX_F64, 0.7), .rtol = 1e-10}, unit_source(space, HX_F64), &x));
  assert_true(last.iterations > 64 && last.true_residual < 2e-10 * last.rhs_norm);
}

// r plus a skew-symmetric part of it.
static hx_status twist(void *user, int count, hx_vector *const in[], hx_vector *const out[], void *stream) {
  (void)user, (void)count, (void)stream;
  const int64_t n = hx_vector_length(in[0]);
  for (int64_t i = 0; i < n; i++)
    set(out[0], i, at(in[0], i) + 3 * (at(in[0], (i + 1) % n) - at(in[0], (i + n - 1) % n)));
  return HX_SUCCESS;
}

TEST(a_preconditioner_may_be_the_cause) {
  hx_space *space = square();
  hx_vector *x = NULL;
  fails(solve((hx_cg_options){poisson(space, HX_F64), .precondition = twist, .rtol = 1e-8},
              unit_source(space, HX_F64), &x),
        HX_NOT_CONVERGED, "or the preconditioner is probably not symmetric");
  assert_in_range(last.iterations, 1, 4096);
}

TEST(a_problem_with_no_solution_neither_runs_on_nor_converges) {
  hx_space *space = square();
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){.diffusion = 1});
  EACH_PRECONDITIONER(m) for (int n = 0; n < 3; n++) {
    hx_vector *b = act(op, HX_APPLY, random_vector(HX_F64, hx_space_nodes(space))), *x = NULL;
    set(b, 0, at(b, 0) + pow(1e-3, n));
    const hx_status status =
        solve((hx_cg_options){op, .preconditioner = m, .rtol = 1e-11, .keep_constants = true}, b, &x);
    fails(status, status == HX_INDEFINITE ? status : HX_NOT_CONVERGED, "probably has no solution");
    assert_in_range(last.iterations, 1, 512);
  }
}

// It may be met, once the recurrence has underflowed to zero.
TEST(a_tolerance_below_rounding_is_named) {
  hx_space *space = square();
  int failures = 0;
  EACH_PRECISION(precision) EACH_PRECONDITIONER(m) {
    hx_vector *x = NULL;
    const hx_status status =
        solve((hx_cg_options){poisson(space, precision), .preconditioner = m, .rtol = 1e-300},
              unit_source(space, precision), &x);
    if (status != HX_SUCCESS) fails(status, HX_NOT_CONVERGED, "below what rounding allows");
    failures += status != HX_SUCCESS;
    assert_true(last.true_residual < 1e3 * epsilon(precision) * last.rhs_norm);
  }
  assert_true(failures > 0);
}

// The residual is above the first until the very end.
TEST(a_long_plateau_is_no_reason_to_stop) {
  hx_space *line = box_space((hx_box_options){{1200}, .order = 1}, (hx_space_options){.degree = 1});
  hx_vector *x = NULL;
  ok(solve((hx_cg_options){poisson(line, HX_F64), .rtol = 1e-6}, unit_source(line, HX_F64), &x));
  assert_true(last.iterations >= 600);
  assert_near(largest(x), 0.125, 1e-9);
}

// With a mass of 1e-16, the residual grows by 1e8, and the true one never comes back. Yet u is right.
TEST(nor_is_a_residual_that_soars) {
  hx_space *space = square();
  hx_vector *b = unit_source(space, HX_F64), *x = NULL;
  ok(solve((hx_cg_options){helmholtz(space, (hx_helmholtz_options){1, .mass = 1e-16}), .rtol = 1e-9}, b, &x));
  assert_true(last.true_residual > last.rhs_norm);
  for (int64_t i = 0; i < hx_vector_length(x); i++) assert_near(at(x, i), 1e16, 1e10);
}

static hx_status apply_diagonal(void *diagonal, int count, hx_vector *const in[], hx_vector *const out[],
                                void *stream) {
  (void)count, (void)stream;
  return hx_vector_multiply(diagonal, in[0], out[0]);
}

// Eigenvalues that are spread evenly over their exponents are CG's worst case.
TEST(with_no_cause_to_show_only_a_solve_with_no_limit_is_ended) {
  enum { LENGTH = 40 };
  hx_vector *diagonal = vector_of(HX_F32, LENGTH, NULL), *b = random_vector(HX_F32, LENGTH), *x = NULL;
  for (int i = 0; i < LENGTH; i++) set(diagonal, i, ldexp(1, -2 * i));
  hx_cg_options options = {.apply = apply_diagonal, .user = diagonal, .rtol = 1e-5};
  fails(solve(options, b, &x), HX_NOT_CONVERGED, "stalled after");
  options.max_iterations = last.iterations + 1;
  fails(solve(options, b, &x), HX_NOT_CONVERGED, "not converged after");
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(convection_stalls_whatever_the_ring),
                                     ENTRY(a_little_convection_converges),
                                     ENTRY(a_preconditioner_may_be_the_cause),
                                     ENTRY(a_problem_with_no_solution_neither_runs_on_nor_converges),
                                     ENTRY(a_tolerance_below_rounding_is_named),
                                     ENTRY(a_long_plateau_is_no_reason_to_stop),
                                     ENTRY(nor_is_a_residual_that_soars),
                                     ENTRY(with_no_cause_to_show_only_a_solve_with_no_limit_is_ended)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
