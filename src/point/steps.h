// The arithmetic that the vector steps share.
#ifndef HX_POINT_STEPS_H
#define HX_POINT_STEPS_H

#include "point/jobs.h"
#include "point/real.h"

HX_INLINE real hx_scalar_value(hx_scalar scalar) {
  if (!scalar.numerator) return (real)scalar.constant;
  return (real)(scalar.denominator ? *scalar.numerator / *scalar.denominator : *scalar.numerator);
}

// One term of a dot. Without weights w is 1, which changes no bit.
HX_INLINE double hx_dot_term(real a, real b, real w) { return ((double)a * (double)b) * (double)w; }

// Delivers the terms of one job.
HX_INLINE void hx_tally_finish(hx_tally tally, hx_binned sum) {
  if (tally.resume) hx_binned_merge(&sum, *tally.sum);
  *tally.sum = sum;
  if (tally.value) *tally.value = hx_binned_value(&sum);
}

#endif
