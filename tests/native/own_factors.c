// The caller's own D reaches the Helmholtz kernel whenever it has a built-in pattern, however it is laid out.
// Any other reaches that of formulas, and between dense bases their own.
#include "support.h"

static void every_pattern_is_fused(void **state) {
  (void)state;
  enum { NODES = 4, POINTS = 9, COMPONENTS = 2 };
  static const int gradient[] = {HX_D_DS, HX_D_DR}, helmholtz[] = {3, -1, -1, -1, 0, 2, -1, 2, 1};
  static const struct {
    hx_operator_options options;
    bool is_built_in;
  } cases[] = {{{.in = {.modes = 2, .mode_list = gradient}, .symmetric = true}, true},
               {{.in = {.components = COMPONENTS, .modes = 2, .mode_list = gradient},
                 .plane_stride = 1,
                 .point_stride = 3,
                 .shared = true,
                 .symmetric = true},
                true},
               {{.planes = helmholtz}, true},
               {{.in = {.modes = 2, .mode_list = gradient}}, false}};
  hx_context *context = NULL;
  hx_restriction *restriction = NULL;
  hx_basis *basis = NULL;
  hx_vector *factors = NULL;
  const hx_restriction_options numbering = {1, NODES, .offsets = (const int32_t[]){3, 1, 0, 2}};
  assert_int_equal(hx_context_create("emulated_cuda", &context), HX_SUCCESS);
  assert_int_equal(hx_restriction_create(context, &numbering, &restriction), HX_SUCCESS);
  assert_int_equal(hx_basis_lagrange(context, &(hx_lagrange_options){2, .nodes = 2}, &basis), HX_SUCCESS);
  assert_int_equal(hx_vector_create(context, HX_F64, 4 * POINTS, &factors), HX_SUCCESS);
  for (int n = 0; n < COUNT(cases); n++) {
    hx_operator_options options = cases[n].options;
    options.in.restriction = restriction;
    options.in.basis = basis;
    options.factors = factors;
    hx_operator *op = NULL;
    assert_int_equal(hx_operator_create(context, &options, &op), HX_SUCCESS);
    const int before = events("launch hx_formula_tensor_kernel");
    assert_int_equal(hx_operator_prepare(op), HX_SUCCESS);
    assert_holds(hx_context_strategy(context), "slab");
    assert_int_equal(events("launch hx_formula_tensor_kernel") == before, cases[n].is_built_in);
    hx_release(op);
  }
  void *const objects[] = {factors, basis, restriction, context};
  for (int n = 0; n < COUNT(objects); n++) hx_release(objects[n]);
}

// An edge element, which has signs and T.
static void dense_bases_need_no_plain_kernel_but_the_ordered_sum(void **state) {
  (void)state;
  enum { MODES = 2, POINTS = 5, NODES = 3 };
  hx_context *context = NULL;
  hx_operator *op = NULL;
  hx_vector *factors = NULL, *in = NULL, *out = NULL;
  hx_operator_options options = {0};
  const hx_restriction_options numbering = {1, NODES, .offsets = (const int32_t[]){2, 0, 1},
                                            .signs = (const bool[NODES]){true},
                                            .tridiagonal = (const int8_t[]){0, 1, 0, 0, 1, -1, 1, 0, 0}};
  const hx_dense_tables tables = {MODES, POINTS, NODES, (const double[MODES * POINTS * NODES]){1}};
  assert_int_equal(hx_context_create("emulated_hip", &context), HX_SUCCESS);
  assert_int_equal(hx_restriction_create(context, &numbering, &options.in.restriction), HX_SUCCESS);
  assert_int_equal(hx_basis_dense(context, &tables, &options.in.basis), HX_SUCCESS);
  assert_int_equal(hx_vector_create(context, HX_F64, MODES * MODES * POINTS, &factors), HX_SUCCESS);
  assert_int_equal(hx_vector_create(context, HX_F64, NODES, &in), HX_SUCCESS);
  assert_int_equal(hx_vector_create(context, HX_F64, NODES, &out), HX_SUCCESS);
  options.factors = factors;
  assert_int_equal(hx_operator_create(context, &options, &op), HX_SUCCESS);
  assert_int_equal(hx_operator_prepare(op), HX_SUCCESS);
  const int before = events("launch ");
  assert_int_equal(hx_operator_apply(op, in, out), HX_SUCCESS);
  assert_holds(hx_context_strategy(context), "matrix");
  assert_int_equal(events("launch ") - before, 2);
  assert_int_equal(hx_operator_diagonal(op, out), HX_SUCCESS);
  assert_int_equal(events("launch hx_dense_diagonal_kernel"), 1);
  assert_int_equal(events("launch hx_assemble"), 0);
  void *const objects[] = {op, in, out, factors, options.in.basis, options.in.restriction, context};
  for (int n = 0; n < COUNT(objects); n++) hx_release(objects[n]);
}

int main(void) {
  const struct CMUnitTest tests[] = {COLD_TEST(every_pattern_is_fused),
                                     COLD_TEST(dense_bases_need_no_plain_kernel_but_the_ordered_sum)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
