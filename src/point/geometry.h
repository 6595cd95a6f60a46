// The geometry at one point. Arrays are sized for 3D, and lower dimensions use their leading entries.
//
//     jacobian[r][i] = dx_i/dr        cofactor[r][i] = det dr/dx_i
#ifndef HX_POINT_GEOMETRY_H
#define HX_POINT_GEOMETRY_H

#include "point/real.h"
#include "point/shape.h"

// Along a line in the last direction z, the Jacobian is base + z slope.
typedef struct {
  hx_value base[3][3], slope[2][3];
} hx_jacobian_line;

HX_INLINE hx_jacobian_line hx_multilinear_line(int dimension, const hx_value *a, hx_value r, hx_value s) {
  hx_jacobian_line line;
  HX_UNROLL
  for (int i = 0; i < dimension; i++) {
    const hx_value *x = a + i; // a_m is x[(m - 1) dimension]
    if (dimension == 1) {
      line.base[0][i] = x[0];
    } else if (dimension == 2) {
      line.base[0][i] = x[0];
      line.slope[0][i] = x[4];
      line.base[1][i] = hx_fma(r, x[4], x[2]);
    } else {
      line.base[0][i] = hx_fma(s, x[6], x[0]);
      line.slope[0][i] = hx_fma(s, x[18], x[12]);
      line.base[1][i] = hx_fma(r, x[6], x[3]);
      line.slope[1][i] = hx_fma(r, x[18], x[15]);
      line.base[2][i] = hx_fma(s, line.slope[1][i], hx_fma(r, x[12], x[9]));
    }
  }
  return line;
}

HX_INLINE void hx_jacobian_on_line(int dimension, const hx_jacobian_line *line, hx_value z,
                                   hx_value jacobian[3][3]) {
  HX_UNROLL
  for (int i = 0; i < dimension; i++) {
    HX_UNROLL
    for (int r = 0; r < dimension - 1; r++) jacobian[r][i] = hx_fma(z, line->slope[r][i], line->base[r][i]);
    jacobian[dimension - 1][i] = line->base[dimension - 1][i];
  }
}

// a_0 b_0 rounded, then one fma a term.
HX_INLINE hx_value hx_inner(int dimension, const hx_value a[3], const hx_value b[3]) {
  hx_value sum = a[0] * b[0];
  HX_UNROLL
  for (int i = 1; i < dimension; i++) sum = hx_fma(a[i], b[i], sum);
  return sum;
}

// Returns the determinant.
HX_INLINE hx_value hx_cofactors(int dimension, hx_value jacobian[3][3], hx_value cofactor[3][3]) {
  if (dimension == 1) {
    cofactor[0][0] = hx_splat(1);
  } else if (dimension == 2) {
    cofactor[0][0] = jacobian[1][1];
    cofactor[0][1] = -jacobian[1][0];
    cofactor[1][0] = -jacobian[0][1];
    cofactor[1][1] = jacobian[0][0];
  } else {
    HX_UNROLL
    for (int r = 0; r < 3; r++) {
      const hx_value *a = jacobian[(r + 1) % 3], *b = jacobian[(r + 2) % 3];
      cofactor[r][0] = hx_fma(a[1], b[2], -(a[2] * b[1]));
      cofactor[r][1] = hx_fma(a[2], b[0], -(a[0] * b[2]));
      cofactor[r][2] = hx_fma(a[0], b[1], -(a[1] * b[0]));
    }
  }
  return hx_inner(dimension, jacobian[dimension - 1], cofactor[dimension - 1]);
}

#endif
