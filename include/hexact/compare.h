// Compares two vectors bit for bit, as a test of a kernel of your own against ref does.
//
//     hx_difference difference;
//     hx_vector_compare(u, v, &difference);
//     if (difference.count) printf("%g, not %g\n", difference.first_got, difference.first_expected);
#ifndef HEXACT_COMPARE_H
#define HEXACT_COMPARE_H

#include "common.h"

HX_BEGIN_DECLARATIONS

// All NaNs are equal. Neighbouring numbers of the vectors' precision are one ulp apart, and so are -0 and +0.
// A NaN is INT64_MAX ulps from any number.
typedef struct {
  int64_t count;                    // of the entries that differ
  int64_t first;                    // the least index among them, or -1
  double first_got, first_expected; // the values there
  int64_t worst, worst_ulps;        // the first index of the largest difference, or -1; and that difference
} hx_difference;

// The vectors have one length and precision, and may belong to different contexts. A difference is no
// failure.
HX_API hx_status hx_vector_compare_sized(const hx_vector *got, const hx_vector *expected,
                                         hx_difference *difference, size_t size);
static inline hx_status hx_vector_compare(const hx_vector *got, const hx_vector *expected,
                                          hx_difference *difference) {
  return hx_vector_compare_sized(got, expected, difference, sizeof *difference);
}

HX_END_DECLARATIONS

#endif
