// Sums whose bits depend on neither the order of the terms nor how they are split.
//
// This is binned summation with three 40-bit folds (Demmel, Ahrens and Nguyen, "Efficient Reproducible
// Floating Point Summation and BLAS"). Before the final rounding, n terms are in error by at most
// n max(2^-80 max|x|, 2^-1056). Any NaN, or infinities of both signs, give NaN.
//
//     hx_sum mine = {0}, yours = {0};
//     hx_sum_add(&mine, 2, (double[]){1e16, 1});
//     hx_sum_add(&yours, 1, (double[]){-1e16});
//     hx_sum_merge(&mine, &yours);
//     printf("%g\n", hx_sum_value(&mine)); // 1, where adding in this order gives 0
#ifndef HEXACT_SUM_H
#define HEXACT_SUM_H

#include "common.h"

HX_BEGIN_DECLARATIONS

// An accumulator. All zeros is the empty sum. It is plain data: send it as 8 64-bit integers.
typedef struct hx_sum {
  int64_t words[8];
} hx_sum;

// These need no context, so they leave no message. They refuse words that no sum could have, and the value
// of those is NaN.
HX_API hx_status hx_sum_add(hx_sum *sum, int64_t count, const double *terms /* [count], host */);
HX_API hx_status hx_sum_merge(hx_sum *sum, const hx_sum *other);
HX_API double hx_sum_value(const hx_sum *sum);

HX_END_DECLARATIONS

#endif
