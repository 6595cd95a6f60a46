#include "hexact/sum.h"
#include "core/runtime/context.h"
#include "point/binned.h"

#include <math.h>
#include <string.h>

_Static_assert(sizeof(hx_sum) == sizeof(hx_binned), "hx_sum is hx_binned as the caller sees it");

// False for words that no sum has, such as those of a damaged message.
static bool unpack(const hx_sum *sum, hx_binned *binned) {
  if (!sum) return false;
  memcpy(binned, sum, sizeof *binned);
  bool sound = (uint64_t)binned->level <= HX_TOP_LEVEL && (uint64_t)binned->special <= HX_NAN;
  for (int k = 0; k < HX_FOLDS; k++)
    sound = sound && (uint64_t)binned->primary[k] >> HX_CARRY_BITS == 0 && binned->carry[k] > INT64_MIN / 4 &&
            binned->carry[k] < INT64_MAX / 4;
  return sound;
}

hx_status hx_sum_add(hx_sum *sum, int64_t count, const double *terms) {
  hx_binned binned;
  if (!unpack(sum, &binned) || count < 0 || count > INT64_MAX / 16 || (count && !terms))
    return HX_ERROR_ARGUMENT;
  const fenv_t callers_mode = hx_enter_default_mode();
  for (int64_t first = 0; first < count; first += HX_PARTIAL_TERMS) {
    hx_partial part = {0};
    for (int64_t i = first; i < count && i < first + HX_PARTIAL_TERMS; i++) hx_partial_add(&part, terms[i]);
    hx_binned_absorb(&binned, part);
  }
  memcpy(sum, &binned, sizeof binned);
  fesetenv(&callers_mode);
  return HX_SUCCESS;
}

hx_status hx_sum_merge(hx_sum *sum, const hx_sum *other) {
  hx_binned binned, addend;
  if (!unpack(sum, &binned) || !unpack(other, &addend)) return HX_ERROR_ARGUMENT;
  hx_binned_merge(&binned, addend);
  memcpy(sum, &binned, sizeof binned);
  return HX_SUCCESS;
}

double hx_sum_value(const hx_sum *sum) {
  hx_binned binned;
  if (!unpack(sum, &binned)) return (double)NAN;
  const fenv_t callers_mode = hx_enter_default_mode();
  const volatile double value = hx_binned_value(&binned); // volatile: rounded before the mode goes back
  fesetenv(&callers_mode);
  return value;
}
