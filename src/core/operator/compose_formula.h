// A formula's job, composed of the plain kernels over bounded batches of elements.
#ifndef HX_CORE_OPERATOR_COMPOSE_FORMULA_H
#define HX_CORE_OPERATOR_COMPOSE_FORMULA_H

#include "core/runtime/arena.h"

// It stops short of E': each output is left in its `local`, as [component][element][node].
void hx_compose_formula(hx_scratch s, const hx_formula_job *job);

// What an element counts as in a batch.
int64_t hx_formula_job_size(const hx_formula_job *job);

// The planes of [element][row][point].
static inline hx_plane_array hx_rows_of(const void *array, int rows, int points) {
  return (hx_plane_array){array, .plane_stride = points, .element_stride = (int64_t)rows * points,
                          .point_stride = 1};
}

#endif
