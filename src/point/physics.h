// The physics at one point: the factors of D, its action on the modes, and convection.
#ifndef HX_POINT_PHYSICS_H
#define HX_POINT_PHYSICS_H

#include "point/geometry.h"
#include "point/patterns.h"

// K[r][s] = ((k w) / det) (C[r] . C[s]) for diffusion, and M = m (w det) for mass.
HX_INLINE void hx_helmholtz_factors(int pattern, int dimension, hx_value jacobian[3][3], hx_value weight,
                                    hx_value diffusion, hx_value mass, hx_value factor[HX_MAX_PLANES]) {
  hx_value cofactor[3][3];
  const hx_value determinant = hx_cofactors(dimension, jacobian, cofactor);
  if (pattern & HX_MASS) factor[hx_plane(pattern, dimension, 0, 0)] = mass * (weight * determinant);
  if (!(pattern & HX_DIFFUSION)) return;
  const hx_value scale = (diffusion * weight) / determinant;
  HX_UNROLL
  for (int r = 0; r < dimension; r++) {
    HX_UNROLL
    for (int s = r; s < dimension; s++)
      factor[hx_plane(pattern, dimension, r + 1, s + 1)] =
          scale * hx_inner(dimension, cofactor[r], cofactor[s]);
  }
}

// F[r] = w (C[r] . velocity).
HX_INLINE void hx_convection_factors(int dimension, hx_value jacobian[3][3], hx_value weight,
                                     const hx_value velocity[3], hx_value factor[HX_MAX_PLANES]) {
  hx_value cofactor[3][3];
  hx_cofactors(dimension, jacobian, cofactor);
  HX_UNROLL
  for (int r = 0; r < dimension; r++) factor[r] = weight * hx_inner(dimension, cofactor[r], velocity);
}

// out = D in: each output is one chain over its declared entries, by ascending mode.
HX_INLINE void hx_couple(int pattern, int dimension, const hx_value factor[HX_MAX_PLANES],
                         const hx_value in[HX_MAX_MODES], hx_value out[HX_MAX_MODES]) {
  HX_UNROLL
  for (int m = 0; m < HX_MAX_MODES; m++) {
    out[m] = hx_splat(0);
    HX_UNROLL
    for (int n = 0; n < HX_MAX_MODES; n++) {
      const int plane = hx_plane(pattern, dimension, m, n);
      if (plane >= 0) out[m] = hx_fma(factor[plane], in[n], out[m]);
    }
  }
}

// What convection needs at a point besides the field.
typedef struct {
  hx_value velocity[3], cofactor[3][3], inverse_determinant;
} hx_flow;

HX_INLINE void hx_flow_geometry(hx_value jacobian[3][3], hx_flow *flow) {
  flow->inverse_determinant = hx_splat(1) / hx_cofactors(3, jacobian, flow->cofactor);
}

// jacinv sum_i v_i (sum_r C[r][i] u_r), from the reference gradient u_r.
HX_INLINE hx_value hx_convect_point(const hx_flow *flow, const hx_value gradient[3]) {
  hx_value physical[3];
  HX_UNROLL
  for (int i = 0; i < 3; i++) {
    const hx_value column[3] = {flow->cofactor[0][i], flow->cofactor[1][i], flow->cofactor[2][i]};
    physical[i] = hx_inner(3, column, gradient);
  }
  return flow->inverse_determinant * hx_inner(3, flow->velocity, physical);
}

#endif
