// The Jacobian of a batch of multilinear elements.
#include "cpu/simd/batch.h"

HX_INLINE void tabulate(int d, int Q, const real *position, const hx_value *coefficients,
                        hx_value (*restrict table)[3][3]) {
  for (int a = 0; a < Q; a++) {
    const hx_value at_a = hx_splat(position[a]);
    const hx_jacobian_line line = hx_multilinear_line(d, coefficients, at_a, at_a);
    if (d < 3) hx_jacobian_on_line(d, &line, at_a, table[a]);
    for (int b = 0; d == 3 && b < Q; b++) {
      const hx_value at_b = hx_splat(position[b]);
      hx_jacobian_line crossed = line; // dx/dr and dx/ds at t = b, but dx/dt at s = b
      HX_UNROLL
      for (int i = 0; i < 3; i++)
        crossed.base[2][i] = hx_multilinear_line(d, coefficients, at_a, at_b).base[2][i];
      hx_jacobian_on_line(d, &crossed, at_b, table[b * Q + a]);
    }
  }
}

void HX_SIMD(hx_tabulate_jacobian)(hx_tile_batch *b, const hx_multilinear_planes *geometry,
                                   hx_value (*table)[3][3]) {
  const int size = hx_multilinear_size(geometry->dimension), Q = geometry->points;
  hx_value coefficients[32];
  HX_SIMD(hx_tile_read)(coefficients, (const real *)geometry->coefficients + b->first * size,
                        (hx_rows){size, size, b->lanes}, &b->ahead);
  if (geometry->dimension == 3) tabulate(3, Q, geometry->positions.host, coefficients, table);
  else if (geometry->dimension == 2) tabulate(2, Q, geometry->positions.host, coefficients, table);
  else tabulate(1, Q, geometry->positions.host, coefficients, table);
}
