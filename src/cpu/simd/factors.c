// D at the points of a batch: its factors are recomputed from a multilinear map, or transposed from memory.
#include "cpu/simd/helmholtz.h"

// The modes of every component in a group, at a run of points.
typedef struct {
  hx_value *const *mode;
  int64_t next, end; // from one component to the next, and past the last
} group;

HX_INLINE void couple_point(int pattern, int d, const hx_value factor[HX_MAX_PLANES], group g, int point) {
  int64_t at = point;
  do {
    hx_value in[HX_MAX_MODES], out[HX_MAX_MODES];
    HX_UNROLL
    for (int m = 0; m < HX_MAX_MODES; m++)
      in[m] =
          m <= d && (m ? hx_reads_gradient(pattern) : hx_reads_value(pattern)) ? g.mode[m][at] : hx_splat(0);
    hx_couple(pattern, d, factor, in, out);
    HX_UNROLL
    for (int m = 0; m < HX_MAX_MODES; m++)
      if (m <= d && (m ? hx_writes_gradient(pattern) : hx_writes_value(pattern))) g.mode[m][at] = out[m];
  } while ((at += g.next) < g.end);
}

// ---- Recomputed

HX_INLINE void couple_recomputed(const hx_helmholtz_state *s, int pattern, int d, int first, int layers,
                                 group g) {
  const int Q = s->job->tensor.points;
  const hx_value diffusion = hx_splat((real)s->job->physics.diffusion);
  const hx_value mass = hx_splat((real)s->job->physics.mass);
  const real *weights = s->weights + first * Q * Q;
  hx_value(*table)[3][3] = s->jacobian;
  for (int k = first, point = 0; k < first + layers; k++)
    for (int j = 0; j < (d > 1 ? Q : 1); j++) {
      hx_look_step(s->basis->ahead, Q * (pattern == HX_MASS ? 12 : 50));
      hx_value jacobian[3][3], factor[HX_MAX_PLANES];
      HX_UNROLL
      for (int x = 0; x < d; x++) jacobian[0][x] = table[k * Q + j][0][x];
      for (int i = 0; i < Q; i++, point++) {
        HX_UNROLL
        for (int x = 0; x < d; x++) {
          if (d > 1) jacobian[1][x] = table[k * Q + i][1][x];
          if (d > 2) jacobian[2][x] = table[j * Q + i][2][x];
        }
        hx_helmholtz_factors(pattern, d, jacobian, hx_splat(weights[point]), diffusion, mass, factor);
        couple_point(pattern, d, factor, g, point);
      }
    }
}

// ---- Stored

HX_INLINE void couple_stored(const hx_helmholtz_state *s, int pattern, int d, int first, int layers,
                             group g) {
  const hx_apply_job *job = s->job;
  const int Q = job->tensor.points, size = s->basis->points, points = d == 3 ? layers * Q * Q : size;
  const real *factors = (const real *)job->factors + s->batch.first * size + first * Q * Q;
  for (int point = 0; point < points; point += HX_LANES) {
    const hx_rows rows = {size, hx_at_most(points - point, HX_LANES), s->batch.lanes};
    hx_value planes[HX_MAX_PLANES][HX_LANES], factor[HX_MAX_PLANES];
    for (int n = 0; n < hx_planes(pattern, d); n++)
      HX_SIMD(hx_tile_read)(planes[n], factors + n * job->factor_stride + point, rows, s->basis->ahead);
    for (int i = 0; i < rows.size; i++) {
      // There are too many rows for the processor to follow, so each point asks for more of one element's.
      HX_UNROLL
      for (int n = 0; n < hx_planes(pattern, d); n++) {
        __builtin_prefetch(factors + n * job->factor_stride + i * size + point + 2 * HX_LANES);
        factor[n] = planes[n][i];
      }
      couple_point(pattern, d, factor, g, point + i);
    }
  }
}

// ---- The terms and the dimension become constants

HX_INLINE void couple_terms(const hx_helmholtz_state *s, int pattern, int d, int first, int layers, group g) {
  if (pattern & (HX_CONVECTION | HX_CONVECTION_TRANSPOSED) || s->job->factors)
    couple_stored(s, pattern, d, first, layers, g);
  else couple_recomputed(s, pattern, d, first, layers, g);
}

HX_INLINE void couple(const hx_helmholtz_state *s, int d, int first, int layers, group g) {
  switch (s->job->physics.pattern) {
  case HX_MASS: couple_terms(s, HX_MASS, d, first, layers, g); break;
  case HX_DIFFUSION: couple_terms(s, HX_DIFFUSION, d, first, layers, g); break;
  case HX_MASS | HX_DIFFUSION: couple_terms(s, HX_MASS | HX_DIFFUSION, d, first, layers, g); break;
  case HX_CONVECTION: couple_terms(s, HX_CONVECTION, d, first, layers, g); break;
  default: couple_terms(s, HX_CONVECTION_TRANSPOSED, d, first, layers, g);
  }
}

void HX_SIMD(hx_couple_layers)(const hx_helmholtz_state *s, int first, int layers,
                               hx_value *const modes[HX_MAX_MODES]) {
  hx_value *const own[HX_MAX_MODES] = {modes[0], modes[1], modes[2], modes[3]}; // no store can change these
  const int64_t next = HX_COMPONENT_TILES * s->basis->room;
  const group g = {own, next, s->count * next};
  if (s->basis->dimension == 3) couple(s, 3, first, layers, g);
  else if (s->basis->dimension == 2) couple(s, 2, first, layers, g);
  else couple(s, 1, first, layers, g);
}
