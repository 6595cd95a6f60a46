// The apply's two shortcuts keep ref's bits, and are really taken: echoes in place of indices, and a
// direction that is made as it is gathered.
#include "support.h"

#include <stdlib.h>

static const char diffusion[] = "unknown u[2]\n param k = 1\n energy: k * inner(grad(u), grad(u))";

// In a long row of elements, nearly all repeat the second.
static void assert_reads_echoes(const char *edit, work w) {
  w.elements = 131;
  unsetenv("HEXACT_EMULATOR_EDIT");
  const outcome sound = run_exactly("emulated_cuda", w);
  setenv("HEXACT_EMULATOR_EDIT", edit, 1);
  const outcome got = run("emulated_cuda", w);
  assert_string_equal(got.message, "");
  assert_int_not_equal(got.bits, sound.bits);
}

static void the_ordered_sum_reads_echoes(void **state) {
  (void)state;
  assert_reads_echoes("point/outputs.h|echo.shift[1],|0,", (work){HELMHOLTZ, 2, .points = 2});
  assert_reads_echoes("point/outputs.h|echo.shift[1],|0,", (work){HELMHOLTZ, 3, 3, .action = HX_ADD});
}

static void stored_factors_bring_echoes_of_elements(void **state) {
  (void)state;
  static const char edit[] = "native/kernels/element_io.h|? echo.shift[1]|? 0";
  assert_reads_echoes(edit, (work){HELMHOLTZ, 4, 5, .curved = true});
  assert_reads_echoes(edit, (work){FORM, 3, 4, .curved = true, .form = diffusion});
}

// Only the first direction takes a kernel of its own. The last block is part full, and has idle threads.
static void cg_makes_its_directions_in_the_gather(void **state) {
  (void)state;
  static const char *const with_and_without_prefetching[] = {"slab:0", "slab:6"};
  for (int n = 0; n < COUNT(with_and_without_prefetching); n++) {
    setenv("HEXACT_STRATEGY", with_and_without_prefetching[n], 1);
    run_exactly("emulated_hip", (work){SOLVE, 4, 5, 13, .preconditioner = (hx_preconditioner)n});
    assert_int_equal(events("launch hx_direction_kernel"), 1);
  }
}

// There the apply writes over the vector that its direction is made from.
static void so_does_the_smoother(void **state) {
  (void)state;
  const work w = {SOLVE, 5, 6, 7, .preconditioner = HX_PRECONDITIONER_MULTIGRID};
  const outcome sound = run_exactly("emulated_cuda", w);
  setenv("HEXACT_EMULATOR_EDIT", "native/kernels/apply_slab.cu|? scale[k] * z[k]|? z[k]", 1);
  assert_int_not_equal(run("emulated_cuda", w).bits, sound.bits);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      COLD_TEST(the_ordered_sum_reads_echoes), COLD_TEST(stored_factors_bring_echoes_of_elements),
      COLD_TEST(cg_makes_its_directions_in_the_gather), COLD_TEST(so_does_the_smoother)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
