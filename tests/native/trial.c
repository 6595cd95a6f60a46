// A form's program is compiled once, and kept only if it passes its trial.
#include "support.h"

#include <stdlib.h>

static const work form = {FORM, 2, .elements = 1, .form = "unknown u\n param k = 1\n points f: -(k * u)"};

static void a_program_is_compiled_once_for_any_param(void **state) {
  (void)state;
  run_exactly("emulated_cuda", form);
  assert_int_equal(events("compile HX_KERNEL(program)"), 1);
  assert_int_equal(events("compile HX_KERNEL(formula_tensor)"), 1);
  assert_int_equal(events("launch hx_program_kernel"), 1); // the trial
  assert_int_equal(events("launch hx_formula_tensor_kernel"), 2);
  run_exactly("emulated_cuda", form);
  assert_int_equal(events("compile "), 0);
  assert_int_equal(events("launch hx_program_kernel"), 0);
  assert_int_equal(events("launch hx_formula_tensor_kernel"), 2);
}

// The work's own numbers hold no zero, so only the trial can find this.
static void a_compiler_that_loses_the_sign_of_zero_is_refused(void **state) {
  (void)state;
  setenv("HEXACT_EMULATOR_EDIT", "point/operations.h|hx_from_bits(hx_to_bits(a) ^ HX_SIGN_BIT)|0 - a", 1);
  for (int again = 0; again < 2; again++) {
    const outcome got = run("emulated_cuda", form);
    assert_int_equal(got.status, HX_ERROR_DEVICE);
    assert_holds(got.message, "miscompiles this form");
    assert_int_equal(events("compile HX_KERNEL(program)"), 1);
    assert_int_equal(events("compile HX_KERNEL(formula_tensor)"), 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {COLD_TEST(a_program_is_compiled_once_for_any_param),
                                     COLD_TEST(a_compiler_that_loses_the_sign_of_zero_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
