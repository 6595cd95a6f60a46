// The solver object, and GMRES.
#include "form_support.h"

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

// ---- Preconditioners

static hx_solver_result solve_from_zero(hx_solver *solver, const hx_vector *b, hx_vector **x) {
  hx_solver_result result;
  ok(hx_solver_solve(solver, b, *x = zeros_like(b), &result));
  return result;
}

// Nothing but a reaction couples them, so under Lobatto's rule the blocks are the whole operator.
TEST(block_jacobi_inverts_what_couples_the_unknowns_of_a_node) {
  hx_space *space = box_space((hx_box_options){{3, 1}, .periodic = {false, true}},
                              (hx_space_options){.degree = 2, .quadrature = HX_LOBATTO});
  EACH_PRECISION(precision) {
    hx_form *form =
        form_with(space,
                  "unknown u[2]\n unknown p\n test v[2]\n test q\n fix u[1] on \"xmin\": 0\n"
                  "residual: (u[1] + (1 + x) * p) * v[0] + 1e6 * (3 * u[1] - u[0]) * v[1] + u[0] * q\n"
                  "residual on \"xmax\": (p + u[1]) * q",
                  (hx_form_options){.precision = precision});
    hx_vector *u = random_vector(precision, 3 * nodes_of(space)), *z = zeros_like(u);
    for (int64_t i = 0; i < nodes_of(space); i++) set(u, nodes_of(space) + i, 0); // and so where it is fixed
    hx_operator *op = jacobian_of(form, u);
    hx_solver *solver = solver_of(op, (hx_solver_options){.preconditioner = HX_PRECONDITIONER_BLOCK_JACOBI});
    ok(hx_solver_precondition(solver, act(op, HX_APPLY, u), z));
    assert_close(z, u, 200 * epsilon(precision));
  }
}

TEST(block_jacobi_takes_interleaved_components_new_factors_and_singular_blocks) {
  hx_restriction *nodes = NULL; // two, each followed by a gap
  hx_operator *op = NULL;
  ok(hx_restriction_create(
      context,
      &(hx_restriction_options){2, 1, (int32_t[]){0, 3}, .length = 6, .component_stride = 1, .components = 2},
      &nodes));
  const double factors[][8] = {{0, 2, 1, 1, 1, 1, 0, 1}, {2, 1, 4, 0, 4, 0, 8, 0}}; // [in][out][element]
  const double expected[][6] = {{2, 1, 3, -1, 6, 6}, {0.5, 0.25, 3, 4, 5, 6}};
  ok(hx_operator_create(
      context,
      &(hx_operator_options){.in.restriction = keep(nodes), .factors = vector_of(HX_F64, 8, factors[0])},
      &op));
  hx_solver *solver =
      solver_of(keep(op), (hx_solver_options){.preconditioner = HX_PRECONDITIONER_BLOCK_JACOBI});
  hx_vector *r = vector_of(HX_F64, 6, (double[]){1, 2, 3, 4, 5, 6}), *z = zeros_like(r);
  for (int n = 0; n < 2; n++) {
    ok(hx_operator_set_factors(op, vector_of(HX_F64, 8, factors[n])));
    ok(hx_solver_precondition(solver, r, z));
    assert_close(z, vector_of(HX_F64, 6, expected[n]), 1e-15);
  }
}

TEST(a_preconditioner_is_built_from_another_operator_and_follows_it) {
  hx_space *space = curved_space();
  hx_operator *op = transport(HX_F64, 1, 5);
  hx_operator *other = helmholtz(space, (hx_helmholtz_options){1, 1e4, .mask = boundary_of(space, 1)});
  hx_solver_options options = {.preconditioner = HX_PRECONDITIONER_MULTIGRID, .preconditioner_op = other};
  hx_solver *solver = solver_of(op, options);
  hx_vector *u, *b = random_source(op, HX_F64, &u), *x, *y;
  const int64_t before = solve_from_zero(solver, b, &x).iterations;
  ok(hx_operator_set_mass(other, 1, NULL));
  assert_in_range(solve_from_zero(solver, b, &x).iterations, 1, before / 2);
  assert_close(x, u, 1e-6);
  options.preconditioner_op = helmholtz(space, (hx_helmholtz_options){1, 1, .mask = boundary_of(space, 1)});
  solve_from_zero(solver_of(op, options), b, &y);
  assert_same(x, y);

  options.preconditioner_op = helmholtz(space, (hx_helmholtz_options){1, .mass = 1}); // with no mask
  solve_from_zero(solver_of(op, options), b, &y);
  assert_close(y, u, 1e-6);
  hx_operator *loose = options.preconditioner_op;
  options.preconditioner_op = other;
  refused(hx_solver_create(loose, &options, &solver), "masks entry 0, which op does not");
}

static hx_status solve_roughly(void *solver, int count, hx_vector *const in[], hx_vector *const out[],
                               void *stream) {
  (void)count, (void)stream;
  for (int64_t i = 0; i < hx_vector_length(*out); i++) assert_true(at(*out, i) == 0);
  return hx_solver_solve(*(hx_solver **)solver, *in, *out, NULL);
}

// A solve to a tolerance is no linear map, and each cuts the residual tenfold.
TEST(gmres_is_flexible_under_a_callback) {
  hx_operator *op = transport(HX_F64, 1, 10);
  hx_solver *inner = solver_of(op, (hx_solver_options){.rtol = 0.1});
  hx_solver *outer =
      solver_of(op, (hx_solver_options){.precondition = solve_roughly, .user = &inner, .rtol = 1e-12});
  hx_vector *u, *b = random_source(op, HX_F64, &u), *x;
  const hx_solver_result result = solve_from_zero(outer, b, &x);
  assert_true(result.method == HX_GMRES && result.cycles == 1 && result.iterations <= 12);
  assert_close(x, u, 1e-10);
  solve_from_zero(outer, b, &u);
  assert_same(x, u);
  inner = outer;
  refused(hx_solver_solve(outer, b, zeros_like(b), NULL), "own callback");
}

static hx_status fill_with(void *value, int count, hx_vector *const in[], hx_vector *const out[],
                           void *stream) {
  (void)count, (void)in, (void)stream;
  return hx_vector_fill(*out, *(double *)value);
}

TEST(gmres_names_a_preconditioner_that_is_at_fault) {
  hx_operator *op = transport(HX_F64, 1e-4, 1);
  hx_vector *u, *b = random_source(op, HX_F64, &u);
  double value = (double)NAN;
  hx_solver *solver = solver_of(op, (hx_solver_options){.precondition = fill_with, .user = &value});
  fails(hx_solver_solve(solver, b, zeros_like(b), NULL), HX_NOT_FINITE, "callback's result is not finite");
  value = 0;
  fails(hx_solver_solve(solver, b, zeros_like(b), NULL), HX_NOT_CONVERGED,
        "Either the precondition callback");
  solver = solver_of(op, (hx_solver_options){.preconditioner = HX_PRECONDITIONER_MULTIGRID});
  fails(hx_solver_solve(solver, b, zeros_like(b), NULL), HX_NOT_FINITE, "Multigrid has diverged");
}

static hx_status precondition_with(void *solver, int count, hx_vector *const in[], hx_vector *const out[],
                                   void *stream) {
  (void)count, (void)stream;
  return hx_solver_precondition(solver, *in, *out);
}

TEST(one_application_is_what_a_solve_applies) {
  hx_space *space = curved_space();
  const bool *mask = boundary_of(space, 1);
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){1, .mask = mask});
  for (hx_preconditioner p = HX_PRECONDITIONER_NONE; p <= HX_PRECONDITIONER_BLOCK_JACOBI; p++) {
    hx_solver *own = solver_of(op, (hx_solver_options){HX_CG, .preconditioner = p});
    hx_vector *b = random_vector(HX_F64, nodes_of(space)), *x, *y;
    solve_from_zero(own, b, &x);
    solve_from_zero(solver_of(op, (hx_solver_options){HX_CG, .precondition = precondition_with, .user = own}),
                    b, &y);
    assert_same(x, y);
    ok(hx_solver_precondition(own, b, x));
    for (int64_t i = 0; i < nodes_of(space); i++) assert_true(!mask[i] || at(x, i) == at(b, i));
  }
}

// ---- Time loops

TEST(a_changed_operator_and_its_solver_have_the_bits_of_new_ones) {
  EACH_PRECISION(precision) for (int order = 1; order <= 2; order++) {
    hx_space *space =
        box_space((hx_box_options){{4, 3}, order, .warp = 0.7}, (hx_space_options){.degree = 3});
    hx_vector *k[2], *c[2], *b = random_vector(precision, nodes_of(space)), *x[2];
    hx_operator *made[2][3];
    for (int n = 0; n < 2; n++) {
      k[n] = random_vector(precision, hx_space_points(space));
      for (int64_t i = 0; i < hx_space_points(space); i++) set(k[n], i, 2 + at(k[n], i));
      c[n] = random_vector(precision, 2 * nodes_of(space));
      made[n][0] = helmholtz(space, (hx_helmholtz_options){1 + n, 3 + n, .precision = precision});
      made[n][1] = helmholtz(space, (hx_helmholtz_options){0, 3 + n, k[n], .precision = precision});
      ok(hx_operator_convection(space, &(hx_convection_options){.velocity = c[n]}, &made[n][2]));
      keep(made[n][2]);
    }
    hx_solver *solvers[2][3];
    for (int n = 0; n < 6; n++) {
      hx_operator **ops = made[n / 3];
      const hx_solver_options options = {
          .preconditioner = n % 3 < 2 ? HX_PRECONDITIONER_MULTIGRID : HX_PRECONDITIONER_JACOBI, .rtol = 1e-2};
      solvers[n / 3][n % 3] = solver_of(n % 3 < 2 ? ops[n % 3] : sum_of(ops[0], ops[2]), options);
      solve_from_zero(solvers[n / 3][n % 3], b, x);
    }
    ok(hx_operator_set_diffusion(made[0][0], 2, NULL));
    ok(hx_operator_set_diffusion(made[0][1], 0, k[1]));
    for (int n = 0; n < 2; n++) ok(hx_operator_set_mass(made[0][n], 4, NULL));
    ok(hx_operator_set_velocity(made[0][2], c[1], NULL));
    for (int kind = 0; kind < 3; kind++) {
      assert_same(act(made[0][kind], HX_APPLY, b), act(made[1][kind], HX_APPLY, b));
      for (int n = 0; n < 2; n++) solve_from_zero(solvers[n][kind], b, &x[n]);
      assert_same(x[0], x[1]);
    }
    refused(hx_operator_set_diffusion(made[0][0], 0, k[0]), "as a constant");
    refused(hx_operator_set_diffusion(made[0][1], 1, NULL), "with values at the points");
  }
}

TEST(a_coefficient_that_cannot_change_is_refused_with_the_cure) {
  hx_operator *sum = transport(HX_F64, 1, 1),
              *laplace = helmholtz(curved_space(), (hx_helmholtz_options){.diffusion = 1});
  refused(hx_operator_set_diffusion(sum, 2, NULL), "change its term");
  refused(hx_operator_set_velocity(sum, NULL, NULL), "change its term");
  refused(hx_operator_set_mass(laplace, 2, NULL), "make it with one that is not zero");
}

TEST(the_null_space_comes_and_goes_with_the_mass) {
  hx_space *space = curved_space();
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){1, .mass = 1});
  hx_solver *solver = solver_of(op, (hx_solver_options){.preconditioner = HX_PRECONDITIONER_MULTIGRID});
  hx_vector *b = random_vector(HX_F64, nodes_of(space)), *x;
  for (int n = 1; n <= 3; n++) {
    ok(hx_operator_set_mass(op, n % 2, NULL));
    assert_int_equal(solve_from_zero(solver, b, &x).removed_source == 0, n % 2);
  }
  ok(hx_operator_set_diffusion(op, 0, NULL));
  refused(hx_operator_set_mass(op, 0, NULL), "both be zero");
}

// A wave that moves through the nodes' numbers lies in a space of two vectors, whatever the operator does.
TEST(earlier_solutions_give_the_guess_also_as_the_operator_changes) {
  hx_space *space = curved_space();
  const bool *mask = boundary_of(space, 1);
  EACH_PRECISION(precision) for (int history = 0; history <= 6; history += 3) {
    hx_operator *op = helmholtz(space, (hx_helmholtz_options){1, 1, .precision = precision, .mask = mask});
    const double rtol = precision == HX_F64 ? 1e-9 : 1e-5;
    hx_solver *solver = solver_of(op, (hx_solver_options){.rtol = rtol, .history = history});
    for (int step = 0; step < 9; step++) {
      hx_vector *u = vector_of(precision, nodes_of(space), NULL), *x;
      for (int64_t i = 0; i < nodes_of(space); i++) set(u, i, mask[i] ? 0 : sin((double)i + 0.5 * step));
      ok(hx_operator_set_mass(op, 1 + 50 * (step - step % 2), NULL));
      const hx_solver_result result = solve_from_zero(solver, act(op, HX_APPLY, u), &x);
      assert_close(x, u, 100 * rtol);
      assert_true(result.first_residual <= result.rhs_norm);
      assert_int_equal(result.first_residual < 100 * rtol * result.rhs_norm, history && step >= 2);
    }
  }
}

TEST(earlier_solutions_leave_boundary_values_and_any_units_alone) {
  const double scales[] = {1, 1e200, 1e-200, 1, 3};
  hx_operator *op = transport(HX_F64, 1, 10);
  hx_solver *solver = solver_of(op, (hx_solver_options){.rtol = 1e-10, .history = 4});
  hx_vector *source = random_vector(HX_F64, hx_operator_rows(op)),
            *guess = random_vector(HX_F64, hx_operator_rows(op));
  hx_vector *first = NULL;
  for (int n = 0; n < COUNT(scales); n++) {
    hx_vector *b = zeros_like(source), *x = zeros_like(source);
    ok(hx_vector_combine(1, &scales[n], &source, b));
    ok(hx_vector_combine(1, &scales[n], &guess, x));
    ok(hx_solver_solve(solver, b, x, NULL));
    ok(hx_vector_combine(1, &(double){1 / scales[n]}, &x, x));
    assert_close(x, first = first ? first : x, 1e-8);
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
      ENTRY(gmres_works_in_any_units),
      ENTRY(block_jacobi_inverts_what_couples_the_unknowns_of_a_node),
      ENTRY(block_jacobi_takes_interleaved_components_new_factors_and_singular_blocks),
      ENTRY(a_preconditioner_is_built_from_another_operator_and_follows_it),
      ENTRY(gmres_is_flexible_under_a_callback),
      ENTRY(gmres_names_a_preconditioner_that_is_at_fault),
      ENTRY(one_application_is_what_a_solve_applies),
      ENTRY(a_changed_operator_and_its_solver_have_the_bits_of_new_ones),
      ENTRY(a_coefficient_that_cannot_change_is_refused_with_the_cure),
      ENTRY(the_null_space_comes_and_goes_with_the_mass),
      ENTRY(earlier_solutions_give_the_guess_also_as_the_operator_changes),
      ENTRY(earlier_solutions_leave_boundary_values_and_any_units_alone)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
