// The signs S and the tridiagonal T of an element, at one node.
#ifndef HX_POINT_ORIENTATION_H
#define HX_POINT_ORIENTATION_H

#include "point/jobs.h"
#include "point/real.h"

// Entry `node` of S T v, or of T' S v. That entry of v is *v, and its neighbours are `stride` from it. They
// are read only under T, and only if the element has them.
HX_INLINE real hx_oriented(hx_orientation o, bool transpose, int64_t element, int node, const real *v,
                           int stride) {
  const int64_t own = element * o.nodes + node;
  if (!o.tridiagonal) return o.signs && o.signs[own] ? -*v : *v;
  real sum = 0;
  HX_UNROLL
  for (int step = -1; step <= 1; step++) {
    if (node + step < 0 || node + step >= o.nodes) continue;
    const real value = transpose && o.signs && o.signs[own + step] ? -v[step * stride] : v[step * stride];
    sum = real_fma((real)o.tridiagonal[transpose ? 3 * (own + step) + 1 - step : 3 * own + 1 + step], value,
                   sum);
  }
  return !transpose && o.signs && o.signs[own] ? -sum : sum;
}

#endif
