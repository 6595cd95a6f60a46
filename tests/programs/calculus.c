// The builder and its passes, against mathematics.
#include "form/builder.h"
#include "support.h"

enum { VARIABLES = 4 }; // with the keys 0 .. 3; those of their directions follow

static hx_report report;
static hx_builder *b;
static hx_wire x, y;

static int open_builder(void **state) {
  (void)state;
  report = (hx_report){0};
  b = hx_builder_create(&report, HX_F64);
  x = hx_variable(b, 0), y = hx_variable(b, 1);
  return report.status;
}

static int close_builder(void **state) {
  (void)state;
  hx_builder_release(b);
  return 0;
}

static hx_wire direction(void *builder, int64_t key) { return hx_variable(builder, key + VARIABLES); }

// By the transpose of the tangent.
static void differentiate(hx_wire f, hx_wire *tangent, hx_wire gradient[VARIABLES]) {
  hx_wire directions[VARIABLES];
  for (int i = 0; i < VARIABLES; i++) directions[i] = direction(b, i);
  hx_tangent(b, 1, &f, direction, b, tangent);
  assert_int_equal(hx_transpose_linear(b, 1, tangent, (hx_wire[]){HX_ONE}, VARIABLES, directions, gradient),
                   HX_LINEAR);
}

static void assert_gradient(hx_wire f, double at_x, double at_y, double by_x, double by_y) {
  hx_wire tangent, gradient[VARIABLES];
  differentiate(f, &tangent, gradient);
  const double point[2 * VARIABLES] = {at_x, at_y, [VARIABLES] = 1, 8};
  assert_true(value_of(b, gradient[0], point) == by_x);
  assert_true(value_of(b, gradient[1], point) == by_y);
  assert_true(value_of(b, tangent, point) == by_x + 8 * by_y);
}

static void test_values_are_shared_and_structure_drops_out(void **state) {
  (void)state;
  assert_int_equal(hx_add(b, x, y), hx_add(b, hx_variable(b, 0), y));
  assert_int_equal(hx_multiply_add(b, HX_ZERO, x, y), y);
  assert_int_equal(hx_multiply_add(b, x, HX_ONE, y), hx_add(b, x, y));
  assert_int_equal(hx_multiply_add(b, x, y, HX_ZERO), hx_multiply(b, x, y));
  assert_int_equal(hx_subtract(b, HX_ZERO, x), hx_negate(b, x));
  assert_true(isnan(value_of(b, hx_multiply(b, hx_constant(b, 0), x), (double[]){HUGE_VAL})));
  assert_int_not_equal(hx_constant(b, 0), hx_constant(b, -0.0));
}

static void test_folding_gives_the_bits_of_running(void **state) {
  (void)state;
  for (hx_precision precision = HX_F64; precision <= HX_F32; precision++) {
    hx_builder *own = hx_builder_create(&report, precision);
    const double point[3] = {0.7, 1.3, -0.1};
    for (hx_operation operation = HX_OP_ADD; operation <= HX_OP_ATAN2; operation++) {
      hx_wire v[3] = {HX_ZERO}, c[3] = {HX_ZERO};
      for (int n = 0; n < 3 && n < hx_operand_count(operation); n++)
        v[n] = hx_variable(own, n), c[n] = hx_constant(own, point[n]);
      double folded = 0;
      assert_true(hx_is_constant(own, hx_ternary(own, operation, c[0], c[1], c[2]), &folded));
      assert_true(same_bits(folded, value_of(own, hx_ternary(own, operation, v[0], v[1], v[2]), point)));
    }
    hx_builder_release(own);
  }
}

static void test_min_and_max_keep_nans_and_order_zeros(void **state) {
  (void)state;
  for (int n = 0; n < SPECIALS * SPECIALS; n++) {
    const double p[2] = {special(HX_F64, n / SPECIALS), special(HX_F64, n % SPECIALS)};
    const bool ascends = p[0] < p[1] || (p[0] == p[1] && signbit(p[0])), has_nan = isnan(p[0]) || isnan(p[1]);
    assert_true(
        same_bits(value_of(b, hx_binary(b, HX_OP_MIN, x, y), p), has_nan ? (double)NAN : p[!ascends]));
    assert_true(same_bits(value_of(b, hx_binary(b, HX_OP_MAX, x, y), p), has_nan ? (double)NAN : p[ascends]));
  }
}

// Each operand is squeezed into (0.2, 1.2), where every function is smooth.
static hx_wire random_function(uint64_t *seed) {
  enum { LENGTH = 12 };
  hx_wire pool[VARIABLES + LENGTH], f = HX_ZERO;
  for (int i = 0; i < VARIABLES; i++) pool[i] = hx_variable(b, i);
  for (int count = VARIABLES; count < VARIABLES + LENGTH; count++) {
    hx_operation operation;
    do operation = (hx_operation)between(seed, HX_OP_ADD, HX_OP_ATAN2 + 1);
    while (operation > HX_OP_SELECT && operation < HX_OP_EXP);
    hx_wire o[3] = {HX_ZERO};
    for (int n = 0; n < hx_operand_count(operation); n++) o[n] = pool[(int)between(seed, 0, count)];
    if (operation == HX_OP_SELECT) o[0] = hx_binary(b, HX_OP_LESS, o[0], hx_constant(b, 0.9));
    const hx_wire value = hx_unary(b, HX_OP_SIN, hx_ternary(b, operation, o[0], o[1], o[2]));
    pool[count] = hx_multiply_add(b, value, hx_constant(b, 0.5), hx_constant(b, 0.7));
    f = hx_add(b, f, pool[count]);
  }
  return f;
}

static void test_tangents_match_differences_and_transposes_are_adjoint(void **state) {
  (void)state;
  uint64_t seed = 0;
  for (int n = 0; n < 200; n++) {
    const hx_wire f = random_function(&seed);
    hx_wire tangent, gradient[VARIABLES];
    differentiate(f, &tangent, gradient);
    const double step = 1e-6;
    double at[2 * VARIABLES], ahead[VARIABLES], behind[VARIABLES], product = 0;
    for (int i = 0; i < 2 * VARIABLES; i++) at[i] = between(&seed, 0.2, 1.2);
    for (int i = 0; i < VARIABLES; i++) {
      ahead[i] = at[i] + step * at[VARIABLES + i], behind[i] = at[i] - step * at[VARIABLES + i];
      product += value_of(b, gradient[i], at) * at[VARIABLES + i];
    }
    const double slope = value_of(b, tangent, at);
    assert_true(fabs(slope - (value_of(b, f, ahead) - value_of(b, f, behind)) / (2 * step)) < 1e-7);
    assert_true(fabs(slope - product) < 1e-13);
  }
}

static void test_kinks(void **state) {
  (void)state;
  assert_gradient(hx_unary(b, HX_OP_ABS, x), 0, 0, 0, 0);
  assert_gradient(hx_unary(b, HX_OP_ABS, x), -2, 0, -1, 0);
  assert_gradient(hx_binary(b, HX_OP_MIN, x, y), 3, 3, 1, 0);
  assert_gradient(hx_binary(b, HX_OP_MAX, y, x), 3, 3, 0, 1);
  assert_gradient(hx_binary(b, HX_OP_POW, x, y), 0, 2.5, 0, 0);
  assert_gradient(hx_binary(b, HX_OP_POW, x, hx_constant(b, 0)), 0, 0, 0, 0);

  // sqrt(x y) is shared by two branches with different conditions, and x is used outside them too.
  const hx_wire root = hx_unary(b, HX_OP_SQRT, hx_multiply(b, x, y));
  const hx_wire one = hx_select(b, hx_binary(b, HX_OP_LESS, HX_ZERO, x), root, HX_ZERO);
  const hx_wire other = hx_select(b, hx_binary(b, HX_OP_LESS, x, hx_constant(b, 2)), y, root);
  const hx_wire f = hx_add(b, hx_add(b, one, other), x);
  assert_gradient(f, -1, 1, 1, 1);
  assert_gradient(f, 0, 1, 1, 1);
  assert_gradient(f, 1, 1, 1.5, 1.5);
  assert_gradient(f, 4, 1, 1.5, 2);

  hx_wire tangent, gradient[VARIABLES];
  differentiate(one, &tangent, gradient);
  assert_gradient(gradient[0], 0, 1, 0, 0);
  assert_gradient(gradient[0], 1, 1, -0.25, 0.25);
}

static hx_linearity linearity_in_y(hx_wire f) {
  hx_wire coefficient = HX_ONE;
  const hx_linearity linearity = hx_transpose_linear(b, 1, &f, &x, 1, &y, &coefficient);
  assert_true(linearity == HX_LINEAR || coefficient == HX_ZERO);
  return linearity;
}

static void test_what_is_not_linear_is_told_apart(void **state) {
  (void)state;
  assert_int_equal(linearity_in_y(hx_select(b, x, hx_quotient(b, y, x), hx_constant(b, 0))), HX_LINEAR);
  assert_int_equal(linearity_in_y(HX_ZERO), HX_LINEAR);
  const hx_wire affine[] = {x, HX_ONE, hx_add(b, x, y), hx_multiply_add(b, x, x, y), hx_select(b, x, y, x)};
  const hx_wire nonlinear[] = {hx_multiply(b, hx_add(b, x, y), y), hx_quotient(b, x, y),
                               hx_unary(b, HX_OP_ABS, y), hx_unary(b, HX_OP_SIN, y),
                               hx_select(b, y, y, HX_ZERO)};
  for (int n = 0; n < 5; n++) {
    assert_int_equal(linearity_in_y(affine[n]), HX_AFFINE);
    assert_int_equal(linearity_in_y(nonlinear[n]), HX_NONLINEAR);
  }
}

static bool is_key(void *key, int64_t other) { return *(int64_t *)key == other; }

static void test_a_program_keeps_only_what_it_needs(void **state) {
  (void)state;
  hx_wire sum = hx_variable(b, 9);
  for (int n = 0; n < 100000; n++) sum = hx_add(b, sum, y);
  assert_true(hx_depends(b, 1, &sum, is_key, &(int64_t){9}));
  assert_false(hx_depends(b, 1, &sum, is_key, &(int64_t){0}));
  hx_program *program = hx_finish(b, 4, (hx_wire[]){sum, HX_ZERO, y, y});
  assert_int_equal(program->input_count, 2);
  assert_memory_equal(program->keys, ((int64_t[]){1, 9}), 2 * sizeof(int64_t));
  assert_int_equal(program->code.registers, 2);
  double outputs[4];
  hx_program_evaluate(&report, program, (double[]){2, 1}, outputs);
  assert_memory_equal(outputs, ((double[]){200001, 0, 2, 2}), sizeof outputs);
  hx_free(program);
}

static void assert_too_large(const char *why) {
  assert_int_equal(report.status, HX_ERROR_ARGUMENT);
  assert_non_null(strstr(report.message, why));
  assert_int_equal(hx_add(b, x, y), HX_ZERO);
  assert_null(hx_finish(b, 1, &x));
  report = (hx_report){0};
}

static void test_limits(void **state) {
  (void)state;
  hx_wire sum = x, tangent = HX_ONE;
  for (int n = 0; n < HX_MAX_INSTRUCTIONS; n++) sum = hx_add(b, sum, y);
  assert_null(hx_finish(b, 1, &sum));
  assert_too_large("operations at a point");
  for (hx_wire more = sum; hx_ok(&report);) more = hx_add(b, more, y);
  assert_too_large("values");
  while (hx_ok(&report)) hx_depends(b, 1, &sum, is_key, &(int64_t){9});
  hx_tangent(b, 1, &sum, direction, b, &tangent);
  assert_int_equal(tangent, HX_ZERO);
  assert_too_large("steps");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_builder, close_builder)

int main(void) {
  const struct CMUnitTest tests[] = {TEST(test_values_are_shared_and_structure_drops_out),
                                     TEST(test_folding_gives_the_bits_of_running),
                                     TEST(test_min_and_max_keep_nans_and_order_zeros),
                                     TEST(test_tangents_match_differences_and_transposes_are_adjoint),
                                     TEST(test_kinks),
                                     TEST(test_what_is_not_linear_is_told_apart),
                                     TEST(test_a_program_keeps_only_what_it_needs),
                                     TEST(test_limits)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
