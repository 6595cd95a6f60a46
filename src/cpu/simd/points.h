// Tables over the points of an element, and the geometry of a vector of consecutive points in one element.
#ifndef HX_CPU_SIMD_POINTS_H
#define HX_CPU_SIMD_POINTS_H

#include "cpu/simd/lanes.h"

// weights[point] = (wx wy) wz.
HX_INLINE void hx_point_weights(int dimension, int Q, const real *along, real *weights) {
  memcpy(weights, along, Q * sizeof *weights);
  for (int axis = 1, size = Q; axis < dimension; axis++, size *= Q)
    for (int q = Q - 1; q >= 0; q--)
      for (int n = 0; n < size; n++) weights[q * size + n] = weights[n] * along[q];
}

// positions[axis][point], for the axes that there are.
HX_INLINE void hx_point_positions(int dimension, int Q, const real *along, real *positions) {
  for (int axis = 0; axis < dimension; axis++)
    for (int outer = hx_power(Q, dimension - 1 - axis); outer > 0; outer--)
      for (int q = 0; q < Q; q++)
        for (int inner = hx_power(Q, axis); inner > 0; inner--) *positions++ = along[q];
}

HX_INLINE void hx_splat_multilinear(int dimension, const real *multilinear, int64_t element, hx_value *a) {
  const int size = hx_multilinear_size(dimension);
  for (int m = 0; m < size; m++) a[m] = hx_splat(multilinear[element * size + m]);
}

// At points first .. first + count - 1 of the element's `size`.
HX_INLINE void hx_jacobian_at_points(int dimension, const hx_value *a, const real *positions, int size,
                                     int64_t first, int count, hx_value jacobian[3][3]) {
  hx_value position[3] = {hx_splat(0), hx_splat(0), hx_splat(0)};
  HX_UNROLL
  for (int axis = 0; axis < dimension; axis++)
    position[axis] = hx_read(positions, axis * size + first, count);
  const hx_jacobian_line line = hx_multilinear_line(dimension, a, position[0], position[1]);
  hx_jacobian_on_line(dimension, &line, position[dimension - 1], jacobian);
}

#endif
