// Fused interpolation and gradient, and their transposes.
#include "omp_target/tile.h"

// A line along z in one side's array, whose elements are n^3.
HX_INLINE int64_t line_start(hx_tiles s, const hx_strides *strides, int n, int c, int direction, hx_line z) {
  return direction * strides->direction + c * strides->component + (s.first + z.element) * strides->element +
         (z.b * n + z.a);
}

// Fills the value tile, or the three of the gradient.
HX_INLINE void load(hx_tiles s, const real *in, const hx_strides *strides, int n, int c, bool gradient) {
  const hx_team team = s.team;
  HX_EACH(t, s.elements * n * n) {
    const hx_line z = hx_line_at(s, 2, n, n, t);
    HX_ROLLED
    for (int r = 0; r < (gradient ? 3 : 1); r++) {
      real line[HX_MAX_POINTS];
      hx_read_line(in + line_start(s, strides, n, c, r, z), n * n, n, line);
      hx_write_line(line, n, hx_tile(s, gradient + r) + z.start, hx_tile_stride(s, 2));
    }
  }
  HX_BARRIER
}

HX_INLINE void store(hx_tiles s, const hx_basis_job *job, const hx_strides *strides, int n, int c,
                     bool gradient) {
  const hx_team team = s.team;
  const bool add = job->add;
  HX_EACH(t, s.elements * n * n) {
    const hx_line z = hx_line_at(s, 2, n, n, t);
    HX_ROLLED
    for (int r = 0; r < (gradient ? 3 : 1); r++) {
      real *out = (real *)job->out + line_start(s, strides, n, c, r, z);
      HX_ROLLED
      for (int k = 0; k < n; k++) {
        const real value = hx_tile(s, gradient + r)[z.start + k * hx_tile_stride(s, 2)];
        out[k * n * n] = add ? out[k * n * n] + value : value;
      }
    }
  }
  HX_BARRIER
}

HX_INLINE void evaluate(hx_team team, int P, int Q, const hx_basis_job *job, real *memory) {
  hx_tiles s = hx_open_tiles(team, P, Q, &job->tensor, memory);
  const bool gradient = job->gradient;
  HX_EACH_PART(first, job->elements, HX_TILE_ELEMENTS(Q)) {
    s.first = first;
    s.elements = (int)hx_least(HX_TILE_ELEMENTS(Q), job->elements - first);
    HX_ROLLED
    for (int c = 0; c < job->components; c++)
      if (job->transpose) {
        load(s, job->in, &job->point_strides, Q, c, gradient);
        if (gradient) hx_diverge(s, false);
        hx_interpolate(s, true);
        store(s, job, &job->node_strides, P, c, false);
      } else {
        load(s, job->in, &job->node_strides, P, c, false);
        hx_interpolate(s, false);
        if (gradient) hx_differentiate(s, false);
        store(s, job, &job->point_strides, Q, c, gradient);
      }
  }
}

#define TRY(P, Q)                                                                                            \
  if (hx_has_shape(&job->tensor, P, Q)) {                                                                    \
    HX_LAUNCH(hx_plan_tiles(device, job->elements, Q), job, real, HX_TILE_MEMORY(Q),                         \
              evaluate(team, P, Q, job, shared));                                                            \
    return hx_note_fused(device);                                                                            \
  }
#define TRY_NODAL(n) TRY(n, n)

bool HX_TYPED(hx_omp_basis)(hx_device *device, const hx_basis_job *job) {
  if (job->gradient && !job->tensor.collocated) return false;
  HX_OMP_SHAPES(TRY_NODAL, TRY)
  return false;
}
