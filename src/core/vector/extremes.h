// Maxima and minima. A NaN wins over any number, and -0 is below +0, so the order does not matter.
#ifndef HX_CORE_VECTOR_EXTREMES_H
#define HX_CORE_VECTOR_EXTREMES_H

#include "core/runtime/context.h"

typedef enum { HX_LEAST, HX_GREATEST } hx_extreme;

// The extreme of no values: an infinity, which loses to all.
double hx_extreme_of_none(hx_extreme which);

// *so_far becomes the extreme of itself and an array. Both are reals on the device.
void hx_fold_extreme(hx_scratch s, hx_extreme which, const void *array, int64_t length, void *so_far);

// Replaces each value by its extreme over the ranks. Collective.
void hx_extremes_together(hx_call *call, hx_extreme which, int count, double *values);

#endif
