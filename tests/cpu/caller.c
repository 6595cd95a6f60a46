// cpu among the caller's own threads, and its settings.
#include <hexact.h>

#include <fenv.h>
#include <omp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

// The digest of ten steps of CG, or 0 after a failure.
static uint64_t solve(const char *backend) {
  hx_context *context = NULL;
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  hx_operator *op = NULL;
  hx_vector *b = NULL, *x = NULL;
  uint64_t digest = 0;
  const bool ready = !hx_context_create(backend, &context) &&
                     !hx_mesh_box(context, &(hx_box_options){.cells = {5, 4, 3}, .warp = 0.5}, &mesh) &&
                     !hx_space_create(mesh, &(hx_space_options){.degree = 3}, &space) &&
                     !hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion = 1, .mass = 1}, &op) &&
                     !hx_vector_create(context, HX_F64, hx_operator_rows(op), &b) &&
                     !hx_vector_create(context, HX_F64, hx_operator_rows(op), &x) &&
                     !hx_restriction_randomize(hx_space_restriction(space), 1, b);
  const hx_cg_options options = {op, .preconditioner = HX_PRECONDITIONER_JACOBI, .max_iterations = 10};
  if (ready && hx_cg_solve(&options, 1, &b, &x, NULL) == HX_NOT_CONVERGED)
    hx_restriction_digest(hx_space_restriction(space), x, &digest);
  void *objects[] = {x, b, op, space, mesh, context};
  for (size_t i = 0; i < sizeof objects / sizeof *objects; i++) hx_release(objects[i]);
  return digest;
}

static void works_inside_a_parallel_region(void **state) {
  (void)state;
  const uint64_t expected = solve("ref");
  assert_int_not_equal(expected, 0);
  for (int levels = 1; levels <= 2; levels++) {
    omp_set_max_active_levels(levels);
    uint64_t digests[3] = {0};
#pragma omp parallel for num_threads(3)
    for (int i = 0; i < 3; i++) digests[i] = solve("cpu");
    for (int i = 0; i < 3; i++) assert_int_equal(digests[i], expected);
  }
}

static void keeps_the_rounding_mode_of_the_callers_threads(void **state) {
  (void)state;
  const uint64_t expected = solve("ref");
#pragma omp parallel
  fesetround(FE_UPWARD);
  assert_int_equal(solve("cpu"), expected);
  int changed = 0;
#pragma omp parallel reduction(+ : changed)
  {
    changed += fegetround() != FE_UPWARD;
    fesetround(FE_TONEAREST);
  }
  assert_int_equal(changed, 0);
}

static void names_its_instruction_set_and_refuses_an_unknown_one(void **state) {
  (void)state;
  hx_context *context = NULL;
  setenv("HEXACT_CPU_ISA", "portable", 1);
  assert_int_equal(hx_context_create("cpu", &context), HX_SUCCESS);
  assert_string_equal(hx_context_description(context), "portable, 3 threads");
  hx_release(context);
  setenv("HEXACT_CPU_ISA", "sse9", 1);
  assert_int_equal(hx_context_create("cpu", &context), HX_ERROR_BACKEND);
  assert_non_null(strstr(hx_context_message(context), "HEXACT_CPU_ISA is \"sse9\""));
  hx_release(context);
  unsetenv("HEXACT_CPU_ISA");
}

int main(void) {
  setenv("HEXACT_CPU_GRAIN", "256", 1);
  omp_set_num_threads(3);
  const struct CMUnitTest tests[] = {cmocka_unit_test(names_its_instruction_set_and_refuses_an_unknown_one),
                                     cmocka_unit_test(keeps_the_rounding_mode_of_the_callers_threads),
                                     cmocka_unit_test(works_inside_a_parallel_region)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
