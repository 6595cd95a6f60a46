// What operators.c reads and writes: the vectors, through E and E', and the factors of D.
#ifndef HX_CPU_REF_OPERANDS_H
#define HX_CPU_REF_OPERANDS_H

#include "cpu/ref/tensor.h"

// ---- E and E'

// A masked input is read as +0.
static inline tensor gather(batch *b, const hx_apply_job *job, int component) {
  const tensor u = make(b, cube(job->tensor.dimension, job->tensor.nodes));
  for (int64_t i = 0; i < length_of(b, u); i++) {
    const int64_t node =
        job->field.offsets[b->first * size_of(u) + i] + component * job->field.component_stride;
    u.at[i] = job->field.mask && job->field.mask[node] ? 0 : hx_load(job->field.in, node);
  }
  return u;
}

// Each sum starts from its old value, or from -0, which changes no term. A masked row is its input.
static inline void start_sums(const hx_apply_job *job, int component) {
  real *out = job->field.out;
  for (int64_t row = 0; row < job->field.all.rows; row++) {
    const int64_t node =
        (job->field.all.nodes ? job->field.all.nodes[row] : row) + component * job->field.component_stride;
    if (!job->field.add) out[node] = (real)-0.0;
    if (job->field.mask && job->field.mask[node]) out[node] += hx_load(job->field.in, node);
  }
}

// Adds by ascending element, then local node. Other ranks get a copy of what they need.
static inline void scatter(const batch *b, const hx_apply_job *job, int component, tensor v,
                           int64_t *exported) {
  const hx_exports exports = job->field.exports;
  for (int64_t i = 0; i < length_of(b, v); i++) {
    const int64_t slot = b->first * size_of(v) + i;
    const int64_t node = job->field.offsets[slot] + component * job->field.component_stride;
    if (!job->field.mask || !job->field.mask[node]) ((real *)job->field.out)[node] += v.at[i];
    if (*exported < exports.count && exports.slots[*exported] == slot)
      hx_store(exports.values, component * exports.stride + (*exported)++, v.at[i]);
  }
}

// ---- D

// The factors of a batch, [plane][element][point], by hx_helmholtz_factors of point/physics.h.
static inline real *compute_factors(batch *b, const hx_apply_job *job) {
  const hx_tensor *t = &job->tensor;
  const int d = t->dimension, points = hx_power(t->points, d);
  if (d < 1 || d > 3 || !job->multilinear) __builtin_unreachable(); // for the compiler's own checks
  real *planes = make(b, cube(1, hx_planes(job->physics.pattern, d) * points)).at;
  const hx_geometry_job geometry = {.kind = HX_WANT_FACTORS,
                                    .dimension = d,
                                    .points = t->points,
                                    .elements = b->count,
                                    .out_stride = b->count * points,
                                    .physics = job->physics,
                                    .positions = t->positions.host,
                                    .weights = t->weights.host,
                                    .multilinear =
                                        (const real *)job->multilinear + b->first * hx_multilinear_size(d),
                                    .out = planes};
  for (int64_t i = 0; i < b->count * points; i++) hx_geometry_at(&geometry, d, i);
  return planes;
}

// D[out][in] for the modes (value, d/dr, d/ds, d/dt), where the pattern has that entry.
static inline void find_factors(batch *b, const hx_apply_job *job, tensor D[HX_MAX_MODES][HX_MAX_MODES]) {
  const tensor shape = cube(job->tensor.dimension, job->tensor.points);
  real *planes = job->factors ? view(b, shape, job->factors).at : compute_factors(b, job);
  const int64_t stride = job->factors ? job->factor_stride : length_of(b, shape);
  for (int m = 0; m < HX_MAX_MODES; m++)
    for (int n = 0; n < HX_MAX_MODES; n++) {
      const int plane = hx_plane(job->physics.pattern, job->tensor.dimension, m, n);
      D[m][n] = shape;
      if (planes && plane >= 0) D[m][n].at = planes + plane * stride;
    }
}

#endif
