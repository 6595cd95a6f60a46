// No compiler is trusted: a compiled program is tried against the interpreter on these inputs.
#ifndef HX_FORM_TRIAL_H
#define HX_FORM_TRIAL_H

#include "point/real.h"

#include <float.h>
#include <math.h>
#include <xxhash.h>

enum { HX_TRIAL_POINTS = 256 };

// At the first points all inputs are special, and then ever fewer, so that a NaN does not hide the rest.
static inline real hx_trial_input(int64_t plane, int point) {
#if HX_REAL_BITS == 64
  const real tiny = DBL_TRUE_MIN, least_normal = DBL_MIN, huge = DBL_MAX;
#else
  const real tiny = FLT_TRUE_MIN, least_normal = FLT_MIN, huge = FLT_MAX;
#endif
  const real specials[] = {0, 1, 0, 1, 2, tiny, least_normal, huge, (real)INFINITY, (real)NAN};
  const int kinds = point % 2 ? 4 : sizeof specials / sizeof *specials; // zeros and ones, which cancel
  const uint64_t random = XXH3_64bits_withSeed(&plane, sizeof plane, (uint64_t)point);
  const bool is_special = random % (1U << (point / 32)) == 0;
  const real size = is_special ? specials[(random >> 8) % kinds] : (real)((double)(random >> 11) * 0x1p-52);
  return random >> 7 & 1 && (is_special || point % 4) ? -size : size;
}

// The same bits, or two NaNs.
static inline bool hx_trial_agrees(real got, real expected) {
  return isnan(got) ? isnan(expected) : got == expected && !signbit(got) == !signbit(expected);
}

#endif
