// A form's programs run as one kernel each, under any candidate, and cost what their places do.
#include "support.h"

#include <stdlib.h>

#define SOLID "unknown u[dim]\n test v[dim]\n param k = 1\n"
#define CELLS SOLID "residual: k * inner(sym(grad(u)), grad(v))\n"

static void assert_no_plain_kernel_ran(void) {
  assert_int_equal(events("launch hx_gather_kernel") + events("launch hx_basis_kernel"), 0);
  assert_int_equal(events("launch hx_contract_kernel") + events("launch hx_dot_kernel"), 0);
  assert_int_equal(events("launch hx_program_kernel"), events("compile HX_KERNEL(program)")); // the trials
}

// The work runs its form twice.
static void a_residual_is_one_kernel_and_its_ordered_sum(void **state) {
  (void)state;
  run_exactly("emulated_cuda", (work){FORM, 3, 3, .elements = 20, .form = CELLS});
  assert_int_equal(events("launch hx_formula_tensor_kernel"), 2);
  assert_int_equal(events("launch hx_scatter_kernel"), 2);
  assert_no_plain_kernel_ran();
}

// With so many elements, blocks take several batches.
static void a_total_is_summed_in_the_kernel_that_computes_it(void **state) {
  (void)state;
  static const char *const forms[] = {SOLID "integral f: k * u", SOLID "maximum f: k * grad(u)"};
  for (int n = 0; n < COUNT(forms); n++) {
    run_exactly("emulated_hip", (work){FORM, 2, 4, .elements = 401, .form = forms[n]});
    assert_int_equal(events("launch hx_formula_tensor_kernel"), 2);
    assert_no_plain_kernel_ran();
  }
}

static void faces_cost_the_same_on_a_longer_mesh(void **state) {
  (void)state;
  static const char *const forms[] = {CELLS, CELLS "residual on \"xmax\": k * dot(normal, v) * div(u)"};
  int64_t blocks[2][2];
  for (int n = 0; n < 2; n++)
    run("emulated_cuda", (work){FORM, 3, 3, .elements = 1, .form = forms[n]}); // leaves no trial to count
  for (int is_long = 0; is_long < 2; is_long++)
    for (int n = 0; n < 2; n++) {
      run_exactly("emulated_cuda", (work){FORM, 3, 3, .elements = is_long ? 300 : 2, .form = forms[n]});
      blocks[is_long][n] = blocks_launched();
    }
  assert_true(blocks[1][0] > blocks[0][0] && blocks[0][1] > blocks[0][0]);
  assert_int_equal(blocks[1][1] - blocks[1][0], blocks[0][1] - blocks[0][0]);
}

static void the_tuner_takes_several_outputs_and_totals(void **state) {
  (void)state;
  static const char *const forms[] = {"unknown u\n unknown p\n param k = 1\n energy: k * u * p",
                                      "unknown u\n param k = 1\n integral f: k * u"};
  setenv("HEXACT_TUNE", "1", 1);
  for (int n = 0; n < COUNT(forms); n++) {
    run_exactly("emulated_cuda", (work){FORM, 3, 3, .elements = 2, .precision = HX_F32, .form = forms[n]});
    assert_true(events("launch hx_compare_kernel") > 1);
    run_exactly("emulated_cuda", (work){FORM, 3, 3, .elements = 2, .precision = HX_F32, .form = forms[n]});
    assert_int_equal(events("launch hx_compare_kernel"), 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {COLD_TEST(a_residual_is_one_kernel_and_its_ordered_sum),
                                     COLD_TEST(a_total_is_summed_in_the_kernel_that_computes_it),
                                     COLD_TEST(faces_cost_the_same_on_a_longer_mesh),
                                     COLD_TEST(the_tuner_takes_several_outputs_and_totals)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
