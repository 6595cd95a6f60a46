#include "hexact/sum.h"
#include "point/binned.h"

#include <fenv.h>
#include <string.h>

_Static_assert(sizeof(hx_sum) == sizeof(hx_binned), "hx_sum is hx_binned as the caller sees it");

static hx_binned unpack(const hx_sum *sum) {
  hx_binned binned;
  memcpy(&binned, sum, sizeof binned);
  return binned;
}

void hx_sum_add(hx_sum *sum, int64_t count, const double *terms) {
  if (!sum || !terms) return;
  fenv_t callers_mode;
  fegetenv(&callers_mode);
  fesetenv(FE_DFL_ENV);
  hx_binned binned = unpack(sum);
  for (int64_t first = 0; first < count; first += HX_PARTIAL_TERMS) {
    hx_partial part = {0};
    for (int64_t i = first; i < count && i < first + HX_PARTIAL_TERMS; i++) hx_partial_add(&part, terms[i]);
    hx_binned_absorb(&binned, part);
  }
  memcpy(sum, &binned, sizeof binned);
  fesetenv(&callers_mode);
}

void hx_sum_merge(hx_sum *sum, const hx_sum *other) {
  if (!sum || !other) return;
  hx_binned binned = unpack(sum);
  hx_binned_merge(&binned, unpack(other));
  memcpy(sum, &binned, sizeof binned);
}

double hx_sum_value(const hx_sum *sum) {
  if (!sum) return 0;
  fenv_t callers_mode;
  fegetenv(&callers_mode);
  fesetenv(FE_DFL_ENV);
  const hx_binned binned = unpack(sum);
  const volatile double value = hx_binned_value(&binned); // volatile: rounded before the mode goes back
  fesetenv(&callers_mode);
  return value;
}
