// An OpenMP program that calls omp on the host offload device, with its own device memory, and with its
// worker threads left in another rounding mode.
#include "hexact.h"

#include <fenv.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = (1 << 24) + 1000 }; // more terms for a thread than its registers can hold

static void require(bool good, const char *cause) {
  if (good) return;
  fprintf(stderr, "caller: %s\n", cause);
  exit(1);
}

// r -= 0.3 (r r), and the sum of its squares.
static hx_sum step(hx_context *context, hx_memory memory, double *data) {
  hx_vector *r = NULL, *square = NULL;
  hx_sum sum = {0};
  const bool failed = hx_vector_borrow(context, HX_F64, LENGTH, memory, data, &r) ||
                      hx_vector_create(context, HX_F64, LENGTH, &square) ||
                      hx_vector_multiply(r, r, square) ||
                      hx_step_residual(1, (hx_scalars){&(double){0.3}, HX_HOST}, &square, &r, NULL,
                                       (hx_total){.accumulator = &sum});
  require(!failed, hx_context_message(context));
  hx_release(square);
  hx_release(r);
  return sum;
}

int main(void) {
  hx_context *omp = NULL, *ref = NULL;
  unsetenv("HEXACT_OMP_HOST");
  require(hx_context_create("omp", &omp) ? strstr(hx_context_message(omp), "HEXACT_OMP_HOST=1")
                                         : strstr(hx_context_description(omp), "GPU"),
          "omp took the host unasked");
  hx_release(omp);
  setenv("HEXACT_OMP_HOST", "1", 1);
  require(hx_context_create("omp:9999", &omp) == HX_ERROR_BACKEND, "omp opened a device that is not there");
  hx_release(omp);
  require(!hx_context_create("omp", &omp) && !hx_context_create("ref", &ref), "a back end is missing");

  const int device =
      (int)strtol(strstr(hx_context_description(omp), "device ") + strlen("device "), NULL, 10);
  const size_t bytes = LENGTH * sizeof(double);
  double *expected = malloc(bytes), *got = malloc(bytes), *own = omp_target_alloc(bytes, device);
  require(expected && got && own, "out of memory");
  for (int i = 0; i < LENGTH; i++) expected[i] = 1 + i % 1009 / 1009.0;
  omp_target_memcpy(own, expected, bytes, 0, 0, device, omp_get_initial_device());

#pragma omp parallel
  fesetround(FE_UPWARD);
  const hx_sum sum = step(omp, HX_DEVICE, own), expected_sum = step(ref, HX_HOST, expected);
  require(fegetround() == FE_UPWARD, "the caller's rounding mode was lost");
  omp_target_memcpy(got, own, bytes, 0, 0, omp_get_initial_device(), device);
  require(memcmp(got, expected, bytes) == 0, "the vector differs from ref's");
  require(memcmp(&sum, &expected_sum, sizeof sum) == 0, "the sum differs from ref's");

  omp_target_free(own, device);
  free(got);
  free(expected);
  hx_release(ref);
  hx_release(omp);
  return 0;
}
