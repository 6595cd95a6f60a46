// The caller's own D reaches the Helmholtz kernel whenever it has a built-in pattern, however it is laid out.
// Any other reaches that of formulas.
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

int main(void) {
  const struct CMUnitTest tests[] = {COLD_TEST(every_pattern_is_fused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
