// The probe finds arithmetic that was planted wrong, and its cached verdict says the same.
#include "support.h"

#include <stdlib.h>

static const work convect = {CONVECT, 5, .elements = 2};

static void wrong_arithmetic_makes_the_device_unavailable(void **state) {
  (void)state;
  static const struct {
    const char *edit, *reason;
  } faults[] = {
      {"native/kernels/probe.cu|real_fma(a, b, c)|a * b + c", "fma in f64 rounds differently"},
      {"native/kernels/probe.cu|a * b + c|real_fma(a, b, c)", "a b + c in f64 rounds differently"},
      {"native/kernels/probe.cu|a / b|HX_REAL_BITS == 32 ? a * (1 / b) : a / b", "division in f32"},
      {"native/kernels/probe.cu|c < 0 ? -c : c|c * c < 1e-300 ? 0 : c < 0 ? -c : c", "sqrt in f64"}};
  for (int n = 0; n < 2 * COUNT(faults); n++) {
    setenv("HEXACT_EMULATOR_EDIT", faults[n / 2].edit, 1);
    const outcome got = run("emulated_cuda", convect);
    assert_holds(got.message, "emulated_cuda is not available");
    assert_holds(got.message, "fails the probe");
    assert_holds(got.message, faults[n / 2].reason);
    assert_int_equal(got.status, HX_ERROR_BACKEND);
  }
}

static void a_wrong_matrix_instruction_only_turns_its_strategy_off(void **state) {
  (void)state;
  setenv("HEXACT_STRATEGY", "matrix", 1);
  const outcome sound = run_exactly("emulated_hip", convect);
  assert_holds(sound.description, "matrix strategy in f64 and f32, ");
  assert_holds(sound.strategy, "matrix");

  // In f64, the lanes of f32.
  setenv("HEXACT_EMULATOR_EDIT", "vendor.h|4 * slot + lane / 16|lane / 16 * 4 + slot", 1);
  for (int again = 0; again < 2; again++) {
    const outcome got = run_exactly("emulated_hip", convect);
    assert_holds(got.description, "matrix strategy in f32 (a matrix instruction failed the probe)");
    assert_int_equal(events("launch hx_convection_matrix"), 0);
  }
  const work single = {CONVECT, 5, .elements = 2, .precision = HX_F32};
  assert_holds(run_exactly("emulated_hip", single).strategy, "matrix");

  // The right terms, in another order.
  setenv("HEXACT_EMULATOR_EDIT", "vendor.h|return lane % 4;|return 3 - lane % 4;", 1);
  assert_holds(run_exactly("emulated_cuda", convect).description,
               "no matrix strategy (a matrix instruction failed the probe)");
}

static void gfx950_has_matrix_instructions(void **state) {
  (void)state;
  setenv("HEXACT_STRATEGY", "matrix", 1);
  const outcome got = run_exactly("emulated_hip:2", convect);
  assert_holds(got.description, "(gfx950)");
  assert_holds(got.description, "matrix strategy in f64 and f32, ");
  assert_holds(got.strategy, "matrix");
}

int main(void) {
  const struct CMUnitTest tests[] = {COLD_TEST(wrong_arithmetic_makes_the_device_unavailable),
                                     COLD_TEST(a_wrong_matrix_instruction_only_turns_its_strategy_off),
                                     COLD_TEST(gfx950_has_matrix_instructions)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
