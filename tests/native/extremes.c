// The kernels that the conformance suite's samples may miss, on the back end that the argument names: the
// largest shapes, which press on the limits of a block, every size of the matrix strategy, and those of the
// probe and the tuner.
#include "support.h"

#include <stdlib.h>
#include <string.h>

static const char *backend;
static const char diffusion[] = "unknown u\n param k = 1\n energy: k * dot(grad(u), grad(u))";

static void the_largest_shapes_give_refs_bits(void **state) {
  (void)state;
  static const work works[] = {{INTERPOLATE, 16, 24, .elements = 2},
                               {GRADIENT, 16, 24, .elements = 2},
                               {GRADIENT, 16, 17, .elements = 2},
                               {GRADIENT, 16, 17, .elements = 2, .action = HX_TRANSPOSE},
                               {GRADIENT, 16, 24, .elements = 2, .action = HX_TRANSPOSE},
                               {HELMHOLTZ, 16, 17, .elements = 2},
                               {HELMHOLTZ, 16, 24, .elements = 2, .curved = true},
                               {FORM, 16, 17, .elements = 2, .form = diffusion},
                               {CONVECT, 12, .elements = 2},
                               {CONVECT, 12, .elements = 2, .fields = 3, .curved = true},
                               {CONVECT, 16, .elements = 2},
                               {CONVECT, 16, .elements = 2, .fields = 4, .curved = true},
                               {CONVECT, 16, .elements = 2, .fields = 8, .curved = true}};
  static const char *const strategies[] = {"point", "slab", "matrix"};
  for (int n = 0; n < 2 * COUNT(works); n++)
    for (int s = 0; s < (works[n / 2].kind == CONVECT ? COUNT(strategies) : 1); s++) {
      work w = works[n / 2];
      w.precision = n % 2 ? HX_F32 : HX_F64;
      setenv("HEXACT_STRATEGY", strategies[s], 1);
      run_exactly(backend, w);
    }
}

// The count of elements leaves the last block partly empty.
static void the_matrix_strategy_gives_refs_bits_at_every_size(void **state) {
  (void)state;
  const bool has_matrix[] = {
      [HX_F64] = strcmp(backend, "emulated_hip:1") != 0, [HX_F32] = strcmp(backend, "emulated_hip") == 0};
  setenv("HEXACT_STRATEGY", "matrix", 1);
  for (hx_precision precision = HX_F64; precision <= HX_F32; precision++)
    for (int n = 4; n <= 12 && has_matrix[precision]; n++) {
      const work w = {CONVECT, n, .elements = n < 8 ? 37 : 3, .precision = precision};
      assert_holds(run_exactly(backend, w).strategy, "matrix");
    }
}

static void the_tuner_runs_in_both_precisions(void **state) {
  (void)state;
  unsetenv("HEXACT_STRATEGY");
  setenv("HEXACT_TUNE", "1", 1);
  run_exactly(backend, (work){INTERPOLATE, 2, 2, .elements = 1, .precision = HX_F64});
  run_exactly(backend, (work){INTERPOLATE, 2, 2, .elements = 1, .precision = HX_F32});
}

int main(int argc, char **argv) {
  backend = argv[argc - 1];
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_largest_shapes_give_refs_bits),
                                     cmocka_unit_test(the_matrix_strategy_gives_refs_bits_at_every_size),
                                     cmocka_unit_test(the_tuner_runs_in_both_precisions)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
