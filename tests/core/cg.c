// The conjugate gradient driver.
#include "support.h"

static hx_space *curved_space(void) {
  return box_space((hx_box_options){{3, 2}, 2, .warp = 0.7}, (hx_space_options){.degree = 3});
}

// A diagonal system behind callbacks, which count their calls and can be told to fail.
typedef struct {
  hx_vector *diagonal, *inverse;
  int applications, fail_at, monitored, stop_at;
  double residuals[64];
} diagonal_system;

static hx_status multiply_each(const hx_vector *by, int count, hx_vector *const in[],
                               hx_vector *const out[]) {
  for (int c = 0; c < count; c++) ok(hx_vector_multiply(by, in[c], out[c]));
  return HX_SUCCESS;
}

static hx_status apply_diagonal(void *user, int count, hx_vector *const in[], hx_vector *const out[],
                                void *stream) {
  diagonal_system *s = user;
  assert_null(stream);
  return ++s->applications == s->fail_at ? HX_ERROR_CALLBACK : multiply_each(s->diagonal, count, in, out);
}

static hx_status apply_inverse(void *user, int count, hx_vector *const in[], hx_vector *const out[],
                               void *stream) {
  (void)stream;
  return multiply_each(((diagonal_system *)user)->inverse, count, in, out);
}

static hx_status monitor(void *user, int64_t iteration, double residual) {
  diagonal_system *s = user;
  assert_int_equal(iteration, s->monitored);
  s->residuals[s->monitored++] = residual;
  return s->monitored == s->stop_at ? HX_ERROR_CALLBACK : HX_SUCCESS;
}

enum { LENGTH = 40, EIGENVALUES = 5 };

static hx_cg_options diagonal_options(diagonal_system *s) {
  *s = (diagonal_system){vector_of(HX_F64, LENGTH, NULL), .inverse = vector_of(HX_F64, LENGTH, NULL)};
  for (int i = 0; i < LENGTH; i++) {
    set(s->diagonal, i, 1 << i % EIGENVALUES);
    set(s->inverse, i, 1 / at(s->diagonal, i));
  }
  return (hx_cg_options){.apply = apply_diagonal, .monitor = monitor, .user = s, .rtol = 1e-12};
}

TEST(it_takes_one_iteration_for_each_eigenvalue) {
  diagonal_system s;
  hx_cg_options options = diagonal_options(&s);
  hx_vector *b = random_vector(HX_F64, LENGTH), *x = vector_of(HX_F64, LENGTH, NULL);
  hx_cg_result result;
  ok(hx_cg_solve(&options, 1, &b, &x, &result));
  assert_int_equal(result.iterations, EIGENVALUES);
  for (int i = 0; i < LENGTH; i++) assert_near(at(x, i), at(b, i) * at(s.inverse, i), 1e-13);
  assert_int_equal(s.monitored, EIGENVALUES + 1);
  assert_bits(s.residuals[0], result.first_residual);
  assert_bits(s.residuals[EIGENVALUES], result.last_residual);
  assert_near(result.rhs_norm, sqrtl(inner(b, b)), 1e-15);
  assert_true(isnan(result.true_residual));

  const double second = s.residuals[2];
  options = diagonal_options(&s);
  options.atol = second;
  ok(hx_vector_fill(x, 0));
  ok(hx_cg_solve(&options, 1, &b, &x, &result));
  assert_int_equal(result.iterations, 2);

  options = diagonal_options(&s);
  options.precondition = apply_inverse;
  ok(hx_cg_solve(&options, 1, &b, &x, &result));
  assert_int_equal(result.iterations, 1);
}

TEST(trivial_and_unsound_systems_end_at_once) {
  static const struct {
    double b, x, entry, inverse; // b and x are multiples of one solution; entry 0 of A and of M^-1 vary
    hx_status status;
    const char *words;
    int applications;
  } systems[] = {{0, 3, 1, 1, HX_SUCCESS, "", 0},
                 {1, 1, 1, 1, HX_SUCCESS, "", 1},
                 {1, 0, -1000, 1, HX_INDEFINITE, "the operator is not positive definite", 2},
                 {1, 0, 1, -1000, HX_INDEFINITE, "the preconditioner is not positive definite", 2},
                 {(double)NAN, 0, 1, 1, HX_NOT_FINITE, "right-hand side is not finite", 0},
                 {1, (double)INFINITY, 1, 1, HX_NOT_FINITE, "first residual is not finite", 1},
                 {1, 0, (double)NAN, 1, HX_NOT_FINITE, "first residual is not finite", 1},
                 {1, 0, 1, (double)NAN, HX_NOT_FINITE, "iteration 1 is not finite", 2}};
  for (int n = 0; n < COUNT(systems); n++) {
    diagonal_system s;
    hx_cg_options options = diagonal_options(&s);
    options.precondition = apply_inverse;
    hx_vector *b = copy_of(s.diagonal), *x = copy_of(b);
    for (int i = 0; i < LENGTH; i++) set(b, i, systems[n].b * at(b, i));
    ok(hx_vector_fill(x, systems[n].x));
    set(s.diagonal, 0, systems[n].entry);
    set(s.inverse, 0, systems[n].inverse);
    hx_cg_result result;
    fails(hx_cg_solve(&options, 1, &b, &x, &result), systems[n].status, systems[n].words);
    assert_int_equal(result.iterations, 0);
    assert_int_equal(s.applications, systems[n].applications);
    for (int i = 0; i < LENGTH; i++) assert_bits(at(x, i), systems[n].b == 0 ? 0 : systems[n].x);
  }
}

TEST(every_early_exit_leaves_the_last_sound_iterate) {
  enum { LIMIT, APPLY, MONITOR };
  hx_vector *b = random_vector(HX_F64, LENGTH), *x[3];
  for (int cause = LIMIT; cause <= MONITOR; cause++) {
    diagonal_system s;
    hx_cg_options options = diagonal_options(&s);
    options.ring = cause == LIMIT ? 1 : 8;
    options.max_iterations = cause == LIMIT ? 3 : 0;
    s.fail_at = cause == APPLY ? 5 : 0;
    s.stop_at = cause == MONITOR ? 4 : 0;
    x[cause] = vector_of(HX_F64, LENGTH, NULL);
    hx_cg_result result;
    fails(hx_cg_solve(&options, 1, &b, &x[cause], &result),
          cause == LIMIT ? HX_NOT_CONVERGED : HX_ERROR_CALLBACK,
          ((const char *[]){"after 3 iterations", "the apply callback", "the monitor callback"}[cause]));
    assert_int_equal(result.iterations, 3);
    assert_true(largest(x[cause]) > 0);
    assert_same(x[cause], x[LIMIT]);
  }
}

TEST(neither_the_ring_nor_separate_arrays_change_a_bit) {
  enum { COMPONENTS = 5 };
  hx_space *space = curved_space();
  EACH_PRECISION(precision) {
    hx_helmholtz_options physics = {1, 2, .mask = boundary_of(space, COMPONENTS), .precision = precision};
    hx_operator *one = helmholtz(space, physics);
    physics.components = COMPONENTS;
    hx_operator *all = helmholtz(space, physics);
    const hx_vector *b = random_vector(precision, hx_operator_rows(all));
    const hx_vector *guess = random_vector(precision, hx_operator_rows(all));
    for (hx_preconditioner kind = HX_PRECONDITIONER_NONE; kind <= HX_PRECONDITIONER_JACOBI; kind++) {
      hx_vector *x[12];
      hx_cg_result results[COUNT(x)];
      for (int ring = 0; ring < COUNT(x); ring++) {
        const int count = ring % 3 == 1 ? COMPONENTS : 1;
        const hx_cg_options options = {count > 1 ? one : all, .preconditioner = kind, .rtol = 1e-4,
                                       .ring = ring, .true_residual = true};
        x[ring] = copy_of(guess);
        ok(hx_cg_solve(&options, count, parts_of(b, count), parts_of(x[ring], count), &results[ring]));
        assert_same(x[ring], x[0]);
        assert_memory_equal(&results[ring], &results[0], sizeof *results);
      }
      assert_true(results[0].iterations > COUNT(x));
      assert_near(results[0].true_residual, results[0].last_residual, 1e-5 * results[0].rhs_norm);
    }
  }
}

TEST(the_driver_is_the_loop_of_the_public_steps) {
  hx_operator *op = helmholtz(curved_space(), (hx_helmholtz_options){1, .mass = 2});
  hx_vector *b = random_vector(HX_F64, hx_operator_rows(op)),
            *x = vector_of(HX_F64, hx_operator_rows(op), NULL);
  hx_vector *solved = copy_of(x), *p = copy_of(x), *r = copy_of(b), *inverse = copy_of(x), *z = copy_of(x);
  ok(hx_operator_diagonal(op, inverse));
  for (int64_t i = 0; i < hx_operator_rows(op); i++) set(inverse, i, 1 / at(inverse, i));
  const hx_cg_options options = {op, .preconditioner = HX_PRECONDITIONER_JACOBI, .rtol = 1e-9};
  hx_cg_result result;
  ok(hx_cg_solve(&options, 1, &b, &solved, &result));
  double rz = 0, rr = 0, pap = 0;
  for (int k = 0; k < result.iterations; k++) {
    const double before = rz;
    ok(hx_vector_multiply(inverse, r, z));
    ok(hx_step_dot(1, &r, &z, NULL, (hx_total){.value = &rz}));
    ok(hx_step_direction(1, (hx_scalars){&(double){k ? rz / before : 0}, HX_HOST}, &p, &z, &p));
    hx_vector *ap = act(op, HX_APPLY, p);
    ok(hx_step_dot(1, &p, &ap, NULL, (hx_total){.value = &pap}));
    const hx_scalars alpha = {&(double){rz / pap}, HX_HOST};
    ok(hx_step_residual(1, alpha, &ap, &r, NULL, (hx_total){.value = &rr}));
    ok(hx_step_solution(1, 1, alpha, &p, &x));
  }
  assert_same(solved, x);
  assert_bits(result.last_residual, sqrt(rr));
}

// Storage that holds every entry twice, with weights of 1/2, poses the same problem.
TEST(weights_undo_repeated_storage) {
  diagonal_system s;
  hx_cg_options options = diagonal_options(&s);
  options.monitor = NULL;
  hx_vector *b = random_vector(HX_F64, LENGTH), *x = vector_of(HX_F64, LENGTH, NULL), *halves = copy_of(x);
  hx_vector *twice[] = {copy_of(x), copy_of(x)};
  hx_cg_result plain, weighted;
  ok(hx_cg_solve(&options, 1, &b, &x, &plain));
  ok(hx_vector_fill(halves, 0.5));
  options.weights = halves;
  ok(hx_cg_solve(&options, 2, (hx_vector *[]){b, b}, twice, &weighted));
  assert_same(twice[1], x);
  assert_bits(weighted.rhs_norm, plain.rhs_norm);
  assert_bits(weighted.last_residual, plain.last_residual);
}

// 1 + 2 x - y is harmonic and lies in the space, so its boundary values bring it back whole.
TEST(boundary_values_are_lifted) {
  hx_space *space = curved_space();
  const int64_t nodes = hx_space_nodes(space);
  const bool *boundary = boundary_of(space, 1);
  const hx_vector *coordinates = geometry_of(space, HX_F64, HX_NODE_COORDINATES);
  hx_vector *x = random_vector(HX_F64, nodes), *b = vector_of(HX_F64, nodes, NULL), *exact = copy_of(b),
            *lifted = copy_of(b);
  for (int64_t i = 0; i < nodes; i++) {
    set(exact, i, 1 + 2 * at(coordinates, i) - at(coordinates, nodes + i));
    if (!boundary[i]) continue;
    set(x, i, at(exact, i));
    set(lifted, i, at(exact, i));
    set(b, i, (double)NAN); // ignored
  }
  hx_cg_result result;
  const hx_cg_options options = {helmholtz(space, (hx_helmholtz_options){1, .mask = boundary}),
                                 .rtol = 1e-13};
  ok(hx_cg_solve(&options, 1, &b, &x, &result));
  hx_vector *load = act(helmholtz(space, (hx_helmholtz_options){.diffusion = 1}), HX_APPLY, lifted);
  for (int64_t i = 0; i < nodes; i++) {
    assert_near(at(x, i), at(exact, i), boundary[i] ? 0 : 1e-11);
    if (boundary[i]) set(load, i, 0);
  }
  assert_near(result.rhs_norm, sqrtl(inner(load, load)), 1e-13);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ENTRY(it_takes_one_iteration_for_each_eigenvalue),
      ENTRY(trivial_and_unsound_systems_end_at_once),
      ENTRY(every_early_exit_leaves_the_last_sound_iterate),
      ENTRY(neither_the_ring_nor_separate_arrays_change_a_bit),
      ENTRY(the_driver_is_the_loop_of_the_public_steps),
      ENTRY(weights_undo_repeated_storage),
      ENTRY(boundary_values_are_lifted),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
