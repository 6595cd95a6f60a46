// Linear combinations of vectors.
#include "core/vector/lists.h"

#include <stdio.h>

static bool check_terms(hx_context *context, int count, hx_vector *const in[], const hx_vector *out) {
  for (int j = 0; j < count; j++) {
    char name[16];
    snprintf(name, sizeof name, "in[%d]", j);
    if (!hx_check_vector(context, in[j], name, out->precision, out->length) ||
        !hx_check_same_or_apart(out, "out", in[j], name))
      return false;
  }
  return true;
}

// A pass takes HX_MAX_DIRECTIONS terms. The sum is formed in scratch if out is a term of a later one.
static void combine(hx_call *call, int count, const double *coefficients, hx_vector *const in[],
                    hx_vector *out) {
  hx_scratch s = hx_scratch_of(&call->context->arena, out->precision);
  const void **arrays = hx_call_allocate(call, count, sizeof *arrays);
  if (!arrays) return;
  bool is_read_late = false;
  for (int j = 0; j < count; j++) {
    arrays[j] = hx_input(in[j]);
    is_read_late |= j >= HX_MAX_DIRECTIONS && in[j]->data == out->data;
  }
  void *result = hx_output(out), *sum = is_read_late ? hx_take(&s, out->length) : result;
  for (int j = 0; j < count;) {
    hx_solution_job job = {.length = out->length, .is_fresh = j == 0, .x = sum};
    for (; j < count && job.directions < HX_MAX_DIRECTIONS; j++, job.directions++) {
      job.alpha[job.directions].constant = coefficients[j];
      job.p[job.directions] = arrays[j];
    }
    HX_RUN(s.device, s.precision, solution, &job);
  }
  if (sum != result) hx_device_copy(s.device, HX_ON_DEVICE, result, sum, hx_vector_bytes(out));
}

hx_status hx_vector_combine(int count, const double *coefficients, hx_vector *const in[], hx_vector *out) {
  hx_call call;
  if (hx_begin(&call, hx_either(out, hx_first(count, in)), __func__) &&
      HX_REQUIRE(call.report, count >= 1, "count is %d", count) && HX_GIVEN(call.report, coefficients) &&
      HX_GIVEN(call.report, in) && hx_check_given(call.context, out, "out") &&
      check_terms(call.context, count, in, out))
    combine(&call, count, coefficients, in, out);
  return hx_end(&call);
}
