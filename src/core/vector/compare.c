#include "hexact/compare.h"
#include "core/vector/vector.h"

#include <math.h>
#include <string.h>

// The place of a number among all of its precision, in ascending order.
static uint64_t place_of(double value, hx_precision precision) {
  const float single = (float)value;
  uint32_t word = 0;
  memcpy(&word, &single, sizeof word);
  const uint64_t middle = UINT64_C(1) << 63;
  const uint64_t magnitude = precision == HX_F64 ? (uint64_t)hx_bits_of(value) & ~middle : word & INT32_MAX;
  return signbit(value) ? middle - 1 - magnitude : middle + magnitude;
}

static int64_t ulps_between(double a, double b, hx_precision precision) {
  if (isnan(a) || isnan(b)) return isnan(a) && isnan(b) ? 0 : INT64_MAX;
  const uint64_t x = place_of(a, precision), y = place_of(b, precision), ulps = x < y ? y - x : x - y;
  return ulps < INT64_MAX ? (int64_t)ulps : INT64_MAX;
}

static hx_difference compare(hx_precision precision, int64_t length, const void *got, const void *expected) {
  hx_difference d = {.first = -1, .worst = -1};
  for (int64_t i = 0; i < length; i++) {
    const double a = hx_host_get(got, precision, i), b = hx_host_get(expected, precision, i);
    const int64_t ulps = ulps_between(a, b, precision);
    if (ulps == 0) continue;
    if (d.count++ == 0) d.first = i, d.first_got = a, d.first_expected = b;
    if (ulps > d.worst_ulps) d.worst = i, d.worst_ulps = ulps;
  }
  return d;
}

hx_status hx_vector_compare_sized(const hx_vector *got, const hx_vector *expected, hx_difference *difference,
                                  size_t size) {
  hx_call call;
  if (hx_begin(&call, hx_either(got, expected), __func__) && HX_GIVEN(call.report, got) &&
      HX_GIVEN(call.report, expected) && HX_GIVEN(call.report, difference) &&
      hx_check_vector(call.context, got, "got", expected->precision, expected->length)) {
    void *theirs = hx_call_allocate(&call, got->length, hx_real_size(got->precision));
    const hx_status status = theirs ? hx_vector_read(expected, theirs) : HX_SUCCESS; // in its own context
    if (status != HX_SUCCESS)
      hx_fail(call.report, status, "expected cannot be read: %s", hx_status_name(status));
    void *ours = hx_vector_fetch(got);
    if (ours && theirs && hx_ok(call.report)) {
      const hx_difference own = compare(got->precision, got->length, ours, theirs);
      hx_write_results(difference, size, &own, sizeof own);
    }
    hx_free(ours);
  }
  return hx_end(&call);
}
