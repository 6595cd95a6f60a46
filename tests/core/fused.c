// Usage: test_core_fused BACKEND STRATEGY
// The back end runs bases, operators and convection by that strategy. A composition has the bits of a fused
// kernel, so no other test would notice it in that kernel's place. The shapes are those of every build.
#include "support.h"

static const char *backend, *strategy;

static int begin_on_backend(void **state) {
  begin_test(state);
  hx_release(context);
  return hx_context_create(backend, &context) != HX_SUCCESS;
}

// A dense basis is composed on every back end, so no earlier strategy outlives it.
static void reset_strategy(void) {
  hx_basis *basis = NULL;
  ok(hx_basis_dense(context, &(hx_dense_tables){1, 1, 1, &(double){1}}, &basis));
  ok(hx_basis_interpolate(keep(basis), &(hx_basis_apply_options){.elements = 1}, vector_of(HX_F64, 1, NULL),
                          vector_of(HX_F64, 1, NULL)));
  assert_string_equal(hx_context_strategy(context), "composed");
}

#define assert_strategy(call)                                                                                \
  do {                                                                                                       \
    reset_strategy();                                                                                        \
    ok(call);                                                                                                \
    assert_string_equal(hx_context_strategy(context), strategy);                                             \
  } while (0)

static hx_space *cubic_space(int order, hx_quadrature quadrature) {
  return box_space((hx_box_options){.cells = {2, 2, 2}, .order = order, .warp = 0.5},
                   (hx_space_options){.degree = 3, .quadrature = quadrature});
}

TEST(bases) {
  hx_basis *basis = lagrange((hx_lagrange_options){.dimension = 3, .nodes = 4, .points = 5});
  const hx_basis_apply_options forward = {.elements = 2}, back = {.elements = 2, .action = HX_TRANSPOSE_ADD};
  EACH_PRECISION(precision) {
    hx_vector *nodes = vector_of(precision, 2 * 64, NULL), *values = vector_of(precision, 2 * 125, NULL);
    hx_vector *gradient = vector_of(precision, 3 * 2 * 125, NULL);
    assert_strategy(hx_basis_interpolate(basis, &forward, nodes, values));
    assert_strategy(hx_basis_interpolate(basis, &back, values, nodes));
    assert_strategy(hx_basis_gradient(basis, &forward, nodes, gradient));
    assert_strategy(hx_basis_gradient(basis, &back, gradient, nodes));
  }
}

static void assert_actions(hx_operator *op, hx_precision precision) {
  hx_vector *in = vector_of(precision, hx_operator_columns(op), NULL);
  hx_vector *out = vector_of(precision, hx_operator_rows(op), NULL);
  for (hx_action action = HX_APPLY; action <= HX_TRANSPOSE_ADD; action++)
    assert_strategy(hx_operator_act(op, action, in, out));
}

static void assert_operators(hx_space *space, hx_precision precision) {
  hx_vector *k = vector_of(precision, hx_space_points(space), NULL);
  ok(hx_vector_fill(k, 2));
  const hx_helmholtz_options kinds[] = {
      {.mass = 1, .precision = precision},
      {.diffusion = 1, .precision = precision, .mask = boundary_of(space, 1)},
      {.diffusion_at_points = k, .mass = 1, .precision = precision, .components = 3}};
  for (int i = 0; i < COUNT(kinds); i++) assert_actions(helmholtz(space, kinds[i]), precision);

  const hx_convection_options flow = {.velocity = vector_of(precision, 3 * hx_space_nodes(space), NULL)};
  hx_operator *convection = NULL;
  ok(hx_operator_convection(space, &flow, &convection));
  assert_actions(keep(convection), precision);
}

TEST(operators) {
  for (int order = 1; order <= 2; order++)
    for (hx_quadrature quadrature = HX_GAUSS; quadrature <= HX_LOBATTO; quadrature++)
      for (hx_precision precision = HX_F64; precision <= HX_F32; precision++)
        assert_operators(cubic_space(order, quadrature), precision);
}

TEST(convection_of_local_fields) {
  EACH_PRECISION(precision) {
    hx_vector *u = vector_of(precision, 8 * 64, NULL), *du = vector_of(precision, 8 * 64, NULL);
    for (int order = 1; order <= 3; order++) {
      hx_space *space = cubic_space(order, HX_LOBATTO);
      assert_strategy(hx_space_convect(space, (hx_vector *[]){u, u, u}, 1, &u, &du));
    }
    const hx_vector *d = vector_of(precision, 4 * 4, NULL);
    const hx_convect_arrays arrays = {.elements = 8,
                                      .n = 4,
                                      .derivative = {d, d, d},
                                      .velocity = {u, u, u},
                                      .cofactor = {{u, u, u}, {u, u, u}, {u, u, u}},
                                      .inverse_determinant = u};
    assert_strategy(hx_convect(&arrays, u, du));
  }
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  backend = arguments[1];
  strategy = arguments[2];
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(bases, begin_on_backend, end_test),
      cmocka_unit_test_setup_teardown(operators, begin_on_backend, end_test),
      cmocka_unit_test_setup_teardown(convection_of_local_fields, begin_on_backend, end_test)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
