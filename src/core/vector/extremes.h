// Maxima and minima. A NaN wins over any number, and -0 is below +0, so the order does not matter.
#ifndef HX_CORE_VECTOR_EXTREMES_H
#define HX_CORE_VECTOR_EXTREMES_H

#include "core/runtime/context.h"

typedef enum { HX_LEAST, HX_GREATEST } hx_extreme;

// The extreme of no values: an infinity, which loses to all.
double hx_extreme_of_none(hx_extreme which);

// The extreme of `so_far` and an array of reals on the device, for which it waits.
double hx_extreme_of(hx_scratch s, hx_extreme which, double so_far, const void *array, int64_t length);

// Replaces each value by its extreme over the ranks. Collective.
void hx_extremes_together(hx_call *call, hx_extreme which, int count, double *values);

#endif
