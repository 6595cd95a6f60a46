// The solver object, and GMRES.
#include "support.h"

static hx_space *curved_space(void) {
  return box_space((hx_box_options){{4, 3}, 2, .warp = 0.7}, (hx_space_options){.degree = 3});
}

static int64_t nodes_of(hx_space *space) { return hx_restriction_length(hx_space_restriction(space)); }

static hx_solver *solver_of(hx_operator *op, hx_solver_options options) {
  hx_solver *solver = NULL;
  ok(hx_solver_create(op, &options, &solver));
  return keep(solver);
}

// -k div grad u + c . grad u, with c = speed (1, 1), held all around.
static hx_operator *transport(hx_precision precision, double k, double speed) {
  hx_space *space = curved_space();
  hx_vector *velocity = vector_of(precision, 2 * nodes_of(space), NULL);
  hx_operator *convection = NULL;
  ok(hx_vector_fill(velocity, speed));
  ok(hx_operator_convection(space, &(hx_convection_options){.velocity = velocity}, &convection));
  return sum_of(
      helmholtz(space, (hx_helmholtz_options){k, .precision = precision, .mask = boundary_of(space, 1)}),
      keep(convection));
}

// Any matrix, as one element with a component for each row. Its factors are by columns.
static hx_operator *matrix(int rows, const double *factors) {
  hx_restriction *one = NULL;
  hx_operator *op = NULL;
  ok(hx_restriction_create(context, &(hx_restriction_options){1, 1, .offsets = (int32_t[]){0}}, &one));
  ok(hx_operator_create(context,
                        &(hx_operator_options){.in = {keep(one), .components = rows},
                                               .factors = vector_of(HX_F64, rows * rows, factors)},
                        &op));
  return keep(op);
}

// b = A u for a random u that is zero where it is masked.
static hx_vector *random_source(hx_operator *op, hx_precision precision, hx_vector **u) {
  const bool *mask = boundary_of(curved_space(), 1);
  *u = random_vector(precision, hx_operator_rows(op));
  for (int64_t i = 0; i < hx_operator_rows(op); i++)
    if (mask[i]) set(*u, i, 0);
  return act(op, HX_APPLY, *u);
}

static hx_vector *zeros_like(const hx_vector *v) {
  return vector_of(hx_vector_precision(v), hx_vector_length(v), NULL);
}

static void assert_close(const hx_vector *got, const hx_vector *expected, double tolerance) {
  for (int64_t i = 0; i < hx_vector_length(got); i++) assert_near(at(got, i), at(expected, i), tolerance);
}

TEST(its_cg_has_the_bits_of_the_one_call_form_each_time) {
  hx_space *space = curved_space();
  EACH_PRECISION(precision) for (int held = 0; held < 2; held++) EACH_PRECONDITIONER(preconditioner) {
    hx_operator *op = helmholtz(space, (hx_helmholtz_options){1, .precision = precision,
                                                              .mask = held ? boundary_of(space, 1) : NULL});
    hx_solver *solver = solver_of(op, (hx_solver_options){.preconditioner = preconditioner, .rtol = 1e-5});
    for (int repeat = 0; repeat < 2; repeat++) {
      hx_vector *b = random_vector(precision, nodes_of(space)),
                *x = random_vector(precision, nodes_of(space)), *y = copy_of(x);
      hx_cg_result once;
      hx_solver_result result;
      ok(hx_cg_solve(&(hx_cg_options){op, .preconditioner = preconditioner, .rtol = 1e-5}, 1, &b, &y, &once));
      ok(hx_solver_solve(solver, b, x, &result));
      assert_same(x, y);
      assert_int_equal(result.method, HX_CG);
      assert_int_equal(result.iterations, once.iterations);
      assert_bits(result.removed_source, once.removed_source);
    }
  }
}

TEST(gmres_solves_what_is_not_symmetric_and_is_chosen_for_it) {
  EACH_PRECISION(precision) for (int restart = 0; restart <= 7; restart += 7) {
    hx_operator *op = transport(precision, 1, 40);
    hx_vector *u, *b = random_source(op, precision, &u), *x = zeros_like(b);
    const double rtol = 256 * epsilon(precision);
    hx_solver_result result;
    ok(hx_solver_solve(solver_of(op, (hx_solver_options){.preconditioner = HX_PRECONDITIONER_JACOBI,
                                                         .rtol = rtol,
                                                         .restart = restart,
                                                         .true_residual = true}),
                       b, x, &result));
    assert_int_equal(result.method, HX_GMRES);
    assert_true(result.true_residual <= rtol * result.rhs_norm);
    assert_true(!restart || result.cycles >= result.iterations / restart);
    assert_close(x, u, 100 * rtol);
  }
  hx_operator *op = transport(HX_F64, 1, 1e-6);
  hx_vector *u, *b = random_source(op, HX_F64, &u);
  hx_solver_result result;
  ok(hx_solver_solve(solver_of(op, (hx_solver_options){0}), b, zeros_like(b), &result));
  assert_int_equal(result.method, HX_GMRES);
}

TEST(gmres_takes_boundary_values_singular_problems_and_multigrid_as_cg_does) {
  hx_space *space = curved_space();
  for (int held = 0; held < 2; held++) EACH_PRECONDITIONER(preconditioner) {
      hx_operator *op =
          helmholtz(space, (hx_helmholtz_options){1, .mask = held ? boundary_of(space, 1) : NULL});
      hx_vector *b = random_vector(HX_F64, nodes_of(space)), *x = random_vector(HX_F64, nodes_of(space)),
                *y = copy_of(x);
      ok(hx_solver_solve(solver_of(op, (hx_solver_options){HX_GMRES, preconditioner, .rtol = 1e-12}), b, x,
                         NULL));
      ok(hx_solver_solve(solver_of(op, (hx_solver_options){HX_CG, preconditioner, .rtol = 1e-12}), b, y,
                         NULL));
      assert_close(x, y, 1e-9);
    }
}

TEST(an_indefinite_operator_passes_from_cg_to_gmres_and_jacobi_takes_zero_as_one) {
  hx_operator *op = matrix(3, (double[]){2, 0, 1, 0, 4, 1, 1, 1, 0});
  hx_vector *u = vector_of(HX_F64, 3, (double[]){1, 2, 3}), *b = act(op, HX_APPLY, u), *x = zeros_like(b);
  hx_solver_options options = {HX_CG, HX_PRECONDITIONER_JACOBI, .rtol = 1e-13};
  fails(hx_solver_solve(solver_of(op, options), b, zeros_like(b), NULL), HX_INDEFINITE,
        "not positive definite");
  hx_solver_result result;
  options.method = HX_CG_OR_GMRES;
  ok(hx_solver_solve(solver_of(op, options), b, x, &result));
  assert_int_equal(result.method, HX_GMRES);
  assert_close(x, u, 1e-11);
}

TEST(it_follows_its_operator_to_new_factors) {
  hx_operator *op = matrix(2, (double[]){2, 0, 0, 3});
  hx_solver *solver = solver_of(op, (hx_solver_options){.preconditioner = HX_PRECONDITIONER_JACOBI});
  hx_vector *b = vector_of(HX_F64, 2, (double[]){1, 1});
  const double factors[][4] = {{2, 0, 0, 3}, {5, 0, 0, 1}, {5, 1, 0, 1}};
  for (int n = 0; n < 3; n++) {
    hx_solver_result result;
    ok(hx_operator_set_factors(op, vector_of(HX_F64, 4, factors[n])));
    ok(hx_solver_solve(solver, b, zeros_like(b), &result));
    assert_int_equal(result.method, n < 2 ? HX_CG : HX_GMRES);
    assert_int_equal(result.iterations, n < 2 ? 1 : 2);
  }
}

// No cycle shorter than a cyclic shift makes any headway on it.
TEST(a_slow_cycle_grows_unless_its_length_is_given) {
  enum { ROWS = 40 };
  double *shift = zeroed(ROWS * ROWS, sizeof *shift);
  for (int i = 0; i < ROWS; i++) shift[i * ROWS + (i + 1) % ROWS] = 1;
  hx_operator *op = matrix(ROWS, shift);
  hx_vector *b = vector_of(HX_F64, ROWS, NULL), *x = zeros_like(b);
  set(b, 0, 1);
  fails(hx_solver_solve(solver_of(op, (hx_solver_options){.restart = 30}), b, x, NULL), HX_NOT_CONVERGED,
        "a longer restart");
  hx_solver_result result;
  ok(hx_solver_solve(solver_of(op, (hx_solver_options){0}), b, x, &result));
  assert_int_equal(result.iterations, 30 + ROWS);
  assert_close(act(op, HX_APPLY, x), b, 1e-15);
}

static hx_status stop_at_five(void *user, int64_t iteration, double residual) {
  double *residuals = user;
  residuals[iteration] = residual;
  return iteration == 5 ? HX_ERROR_CALLBACK : HX_SUCCESS;
}

TEST(gmres_ends_with_a_cause_and_the_last_sound_iterate) {
  hx_operator *op = transport(HX_F64, 1, 40);
  hx_vector *u, *b = random_source(op, HX_F64, &u), *x = zeros_like(b), *y = zeros_like(b);
  hx_solver_result result;
  double residuals[6];
  fails(hx_solver_solve(solver_of(op, (hx_solver_options){.monitor = stop_at_five, .user = residuals}), b, y,
                        NULL),
        HX_ERROR_CALLBACK, "the monitor callback");
  fails(hx_solver_solve(solver_of(op, (hx_solver_options){.max_iterations = 5}), b, x, &result),
        HX_NOT_CONVERGED, "not converged after 5 iterations");
  assert_same(x, y);
  for (int k = 0; k < 5; k++) assert_true(residuals[k + 1] < residuals[k]);
  assert_near(result.last_residual, residuals[5], 1e-13 * residuals[0]);

  fails(hx_solver_solve(solver_of(op, (hx_solver_options){.rtol = 1e-30}), b, x, &result), HX_NOT_CONVERGED,
        "below what rounding allows");
  assert_close(x, u, 1e-13);

  hx_space *space = curved_space();
  hx_operator *loose = helmholtz(space, (hx_helmholtz_options){.diffusion = 1});
  ok(hx_vector_fill(b, 1));
  set(b, 0, 5);
  fails(hx_solver_solve(solver_of(loose, (hx_solver_options){HX_GMRES, .keep_constants = true}), b,
                        zeros_like(b), &result),
        HX_NOT_CONVERGED, "seems singular");
  assert_true(result.iterations < 4 * nodes_of(space));

  hx_vector *ones = vector_of(HX_F64, 2, (double[]){1, 1});
  fails(hx_solver_solve(solver_of(matrix(2, (double[4]){0}), (hx_solver_options){0}), ones, zeros_like(ones),
                        NULL),
        HX_NOT_CONVERGED, "seems singular");
  fails(hx_solver_solve(
            solver_of(matrix(2, (double[]){1, 1, 0, (double)NAN}), (hx_solver_options){.method = HX_GMRES}),
            ones, zeros_like(ones), NULL),
        HX_NOT_FINITE, "not finite");
}

TEST(gmres_works_in_any_units) {
  const double scales[][2] = {{1e-200, 1e-200}, {1e200, 1e200}, {1e200, 1},
                              {1e-200, 1},      {1, 1e-250},    {1, 1e250}};
  for (int n = 0; n < COUNT(scales); n++)
    for (hx_preconditioner p = HX_PRECONDITIONER_NONE; p <= HX_PRECONDITIONER_JACOBI; p++) {
      hx_vector *u, *b = random_source(transport(HX_F64, 1, 40), HX_F64, &u), *x = zeros_like(b);
      ok(hx_vector_combine(1, &scales[n][1], &b, b));
      hx_operator *op = transport(HX_F64, scales[n][0], 40 * scales[n][0]);
      ok(hx_solver_solve(solver_of(op, (hx_solver_options){.preconditioner = p, .rtol = 1e-10}), b, x, NULL));
      ok(hx_vector_combine(1, &(double){scales[n][0] / scales[n][1]}, &x, x));
      assert_close(x, u, 1e-8);
    }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ENTRY(its_cg_has_the_bits_of_the_one_call_form_each_time),
      ENTRY(gmres_solves_what_is_not_symmetric_and_is_chosen_for_it),
      ENTRY(gmres_takes_boundary_values_singular_problems_and_multigrid_as_cg_does),
      ENTRY(an_indefinite_operator_passes_from_cg_to_gmres_and_jacobi_takes_zero_as_one),
      ENTRY(it_follows_its_operator_to_new_factors),
      ENTRY(a_slow_cycle_grows_unless_its_length_is_given),
      ENTRY(gmres_ends_with_a_cause_and_the_last_sound_iterate),
      ENTRY(gmres_works_in_any_units)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
