// The emulator's checks can fail: each test plants a fault in a real kernel.
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const backends[] = {"emulated_cuda", "emulated_hip"};
static const work convect = {CONVECT, 5, .elements = 3};
static const char diffusion[] = "unknown u[2]\n param k = 1\n energy: k * inner(grad(u), grad(u))";

static void replace_barrier(const char *file, const char *text) {
  char edit[256];
  snprintf(edit, sizeof edit, "native/kernels/%s|hx_barrier();|%s", file, text);
  setenv("HEXACT_EMULATOR_EDIT", edit, 1);
}

static void a_missing_barrier_changes_the_bits(void **state) {
  (void)state;
  static const struct {
    const char *file, *strategy;
    work work;
  } kernels[] = {{"convection.h", "point", {CONVECT, 5, .elements = 3}},
                 {"convection.h", "slab", {CONVECT, 5, .elements = 3}},
                 {"convection_matrix.cu", "matrix", {CONVECT, 5, .elements = 3}},
                 {"basis.cu", "slab", {INTERPOLATE, 4, 5, .elements = 3}},
                 {"lines.h", "slab", {GRADIENT, 4, 5, .elements = 3}},
                 {"columns.h", "slab", {HELMHOLTZ, 4, 5, .elements = 3}},
                 {"apply_point.cu", "point", {HELMHOLTZ, 2, 3, .elements = 3}},
                 {"formula_tensor.cu", "slab", {FORM, 3, 4, .elements = 24, .form = diffusion}},
                 {"formula_tensor.cu", "point", {FORM, 3, 4, .elements = 24, .form = diffusion}}};
  for (int n = 0; n < COUNT(kernels); n++)
    for (int b = 0; b < COUNT(backends); b++) {
      setenv("HEXACT_STRATEGY", kernels[n].strategy, 1);
      unsetenv("HEXACT_EMULATOR_EDIT");
      const outcome sound = run_exactly(backends[b], kernels[n].work);
      replace_barrier(kernels[n].file, "");
      const outcome got = run(backends[b], kernels[n].work);
      assert_string_equal(got.message, "");
      if (got.bits == sound.bits) fail_msg("%s missed the fault in %s", backends[b], kernels[n].file);
    }
}

static void assert_reported(const char *fault, const char *message) {
  setenv("HEXACT_STRATEGY", "point", 1);
  replace_barrier("convection.h", fault);
  for (int b = 0; b < COUNT(backends); b++) {
    const outcome got = run(backends[b], convect);
    assert_holds(got.message, message);
    assert_holds(got.message, "hx_convection_point_kernel");
    assert_int_equal(got.status, HX_ERROR_DEVICE);
  }
}

static void threads_that_fail_to_meet_are_reported(void **state) {
  (void)state;
  assert_reported("if (hx_thread() != 7) hx_barrier();", "thread 7 reached the end");
  assert_reported("if (hx_thread() < 64) hx_barrier();", "thread 64 reached the end");
  assert_reported("if (hx_thread() < 64) hx_barrier(); else hx_barrier();", "a barrier elsewhere");
  assert_reported("if (hx_thread() % 2) hx_shuffle_xor(0, 1); hx_barrier();", "reached a shuffle");
}

static void stray_writes_are_reported(void **state) {
  (void)state;
  assert_reported("hx_barrier(); ((char *)hx_shared())[HX_SHARED_BYTES] = 0;", "shared memory");
  assert_reported("hx_barrier(); ((char *)hx_shared())[-1] = 0;", "shared memory");
  assert_reported("hx_barrier(); hx_store(job.du[0], 3 * 125, 0);", "outside an array of 3000 bytes");
  assert_reported("hx_barrier(); hx_store(job.du[0], -1, 0);", "outside an array of 3000 bytes");
}

// Here and below, the fault leaves its finding in the first input, once that has been read.
static void fresh_shared_memory_is_poisoned(void **state) {
  (void)state;
  setenv("HEXACT_STRATEGY", "point", 1);
  setenv("HEXACT_EMULATOR_EDIT",
         "native/kernels/convection_point.cu|const block_range range"
         "|hx_store((void *)job.u[0], 0, *(real *)hx_shared()); return; const block_range range",
         1);
  const outcome got = run("emulated_cuda", convect);
  assert_string_equal(got.message, "");
  assert_true(got.first_input != got.first_input);
}

// Each block's last thread to run sets a bit: 1 for the highest thread, 2 for the lowest and 4 for another.
static void threads_run_in_three_orders(void **state) {
  (void)state;
  setenv("HEXACT_STRATEGY", "point", 1);
  setenv("HEXACT_EMULATOR_EDIT",
         "native/kernels/convection_point.cu|const block_range range"
         "|static int found; int &last = *(int *)hx_shared(); last = hx_thread(); hx_barrier();"
         "found |= last == HX_THREADS - 1 ? 1 : last == 0 ? 2 : 4;"
         "hx_store((void *)job.u[0], 0, found); return; const block_range range",
         1);
  assert_true(run("emulated_hip", (work){CONVECT, 8, .elements = 12}).first_input == 7);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      COLD_TEST(a_missing_barrier_changes_the_bits), COLD_TEST(threads_that_fail_to_meet_are_reported),
      COLD_TEST(stray_writes_are_reported), COLD_TEST(fresh_shared_memory_is_poisoned),
      COLD_TEST(threads_run_in_three_orders)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
