// A fused operator. One kernel takes each element from gather to B', and stores the nodes that it alone
// holds; the plain scatter then sums the shared ones in order.
#include "omp_target/tile.h"

// value = E in, for the component that starts at `base`.
HX_INLINE void gather(hx_tiles s, const hx_apply_job *job, int64_t base) {
  const hx_team team = s.team;
  const int P = s.P;
  const real *in = (const real *)job->field.in + base;
  const bool *mask = job->field.mask;
  HX_EACH(t, s.elements * P * P) {
    const hx_line z = hx_line_at(s, 2, P, P, t);
    const int32_t *offsets = job->field.offsets + (s.first + z.element) * (P * P * P) + (z.b * P + z.a);
    real line[HX_MAX_NODES];
    HX_UNROLL
    for (int k = 0; k < P; k++) line[k] = in[offsets[k * P * P]];
    if (mask) {
      HX_UNROLL
      for (int k = 0; k < P; k++) line[k] = mask[base + offsets[k * P * P]] ? 0 : line[k];
    }
    hx_write_line(line, P, hx_tile(s, 0) + z.start, hx_tile_stride(s, 2));
  }
  HX_BARRIER
}

// D at the points of a line along z. pattern is the job's, as a constant.
HX_INLINE void couple_line(hx_tiles s, const hx_apply_job *job, int pattern, hx_line z) {
  const int Q = s.Q;
  const int64_t element = s.first + z.element, plane = job->factor_stride;
  const real *factors = job->factors, *weights = job->tensor.weights.device;
  const real *positions = job->tensor.positions.device;
  const real diffusion = (real)job->physics.diffusion, mass = (real)job->physics.mass;
  const bool stored = pattern & (HX_CONVECTION | HX_CONVECTION_TRANSPOSED) || factors;
  hx_jacobian_line geometry = {0};
  real weight = 0;
  if (!stored) {
    geometry = hx_multilinear_line(3, (const real *)job->multilinear + element * hx_multilinear_size(3),
                                   positions[z.a], positions[z.b]);
    weight = weights[z.a] * weights[z.b];
  }
  HX_ROLLED
  for (int k = 0; k < Q; k++) {
    real factor[HX_MAX_PLANES], jacobian[3][3], in[HX_MAX_MODES], out[HX_MAX_MODES];
    if (stored) {
      HX_UNROLL
      for (int n = 0; n < hx_planes(pattern, 3); n++)
        factor[n] = factors[n * plane + element * (Q * Q * Q) + ((k * Q + z.b) * Q + z.a)];
    } else {
      hx_jacobian_on_line(3, &geometry, positions[k], jacobian);
      hx_helmholtz_factors(pattern, 3, jacobian, weight * weights[k], diffusion, mass, factor);
    }
    const int at = z.start + k * hx_tile_stride(s, 2);
    HX_UNROLL
    for (int m = 0; m < HX_MAX_MODES; m++)
      in[m] = (m ? hx_reads_gradient(pattern) : hx_reads_value(pattern)) ? hx_tile(s, m)[at] : 0;
    hx_couple(pattern, 3, factor, in, out);
    HX_UNROLL
    for (int m = 0; m < HX_MAX_MODES; m++)
      if (m ? hx_writes_gradient(pattern) : hx_writes_value(pattern)) hx_tile(s, m)[at] = out[m];
  }
}

HX_INLINE void couple(hx_tiles s, const hx_apply_job *job) {
  const hx_team team = s.team;
  HX_EACH(t, s.elements * s.Q * s.Q) {
    const hx_line z = hx_line_at(s, 2, s.Q, s.Q, t);
    switch (job->physics.pattern) {
    case HX_MASS: couple_line(s, job, HX_MASS, z); break;
    case HX_DIFFUSION: couple_line(s, job, HX_DIFFUSION, z); break;
    case HX_MASS | HX_DIFFUSION: couple_line(s, job, HX_MASS | HX_DIFFUSION, z); break;
    case HX_CONVECTION: couple_line(s, job, HX_CONVECTION, z); break;
    default: couple_line(s, job, HX_CONVECTION_TRANSPOSED, z); break;
    }
  }
  HX_BARRIER
}

HX_INLINE int local_slots(const hx_apply_job *job, int P) {
  return job->field.surface_nodes ? hx_surface_nodes(3, P) : P * P * P;
}

// The result along a line of z: the value tile, or `with_divergence` what hx_diverge would leave there.
HX_INLINE void read_result(hx_tiles s, int pattern, bool with_divergence, hx_line z, real line[]) {
  const int stride = hx_tile_stride(s, 2);
  if (!with_divergence || hx_writes_value(pattern)) hx_read_line(hx_tile(s, 0) + z.start, stride, s.P, line);
  if (!with_divergence) return;
  HX_UNROLL
  for (int k = 0; k < s.P; k++) {
    const real sum = hx_divergence_at(s, z.start + k * stride);
    line[k] = hx_writes_value(pattern) ? line[k] + sum : sum;
  }
}

// Sends the result to out where a node is private, and to local elsewhere.
HX_INLINE void store(hx_tiles s, const hx_apply_job *job, int component, bool with_divergence) {
  const hx_team team = s.team;
  const int P = s.P;
  const int64_t base = component * job->field.component_stride;
  const bool *mask = job->field.mask, add = job->field.add;
  const real *in = (const real *)job->field.in + base;
  real *out = (real *)job->field.out + base;
  HX_EACH(t, s.elements * P * P) {
    const hx_line z = hx_line_at(s, 2, P, P, t);
    const int64_t element = s.first + z.element;
    real *local =
        (real *)job->field.local + (component * job->field.elements + element) * local_slots(job, P);
    real line[HX_MAX_NODES] = {0};
    read_result(s, job->physics.pattern, with_divergence, z, line);
    if (!job->field.surface_nodes) {
      hx_write_line(line, P, local + (z.b * P + z.a), P * P);
      continue;
    }
    // Between its ends a line is all inside, or all on the surface with evenly spaced slots.
    local[hx_surface_slot(3, P, (const int[3]){z.a, z.b, 0})] = line[0];
    local[hx_surface_slot(3, P, (const int[3]){z.a, z.b, P - 1})] = line[P - 1];
    const int second = hx_surface_slot(3, P, (const int[3]){z.a, z.b, 1});
    if (second >= 0) {
      hx_write_line(line + 1, P - 2, local + second,
                    hx_surface_slot(3, P, (const int[3]){z.a, z.b, 2}) - second);
      continue;
    }
    const int32_t *offsets = job->field.offsets + element * (P * P * P) + (z.b * P + z.a);
    int32_t nodes[HX_MAX_NODES];
    HX_UNROLL
    for (int k = 1; k < P - 1; k++) nodes[k] = offsets[k * P * P];
    if (mask) {
      HX_UNROLL
      for (int k = 1; k < P - 1; k++) line[k] = mask[base + nodes[k]] ? in[nodes[k]] : line[k];
    }
    if (add) {
      HX_UNROLL
      for (int k = 1; k < P - 1; k++) line[k] = out[nodes[k]] + line[k];
    }
    HX_UNROLL
    for (int k = 1; k < P - 1; k++) out[nodes[k]] = line[k];
  }
  HX_BARRIER
}

HX_INLINE void apply(hx_team team, int P, int Q, const hx_apply_job *job, real *memory) {
  hx_tiles s = hx_open_tiles(team, P, Q, &job->tensor, memory);
  const int pattern = job->physics.pattern;
  HX_EACH_PART(first, job->field.elements, HX_TILE_ELEMENTS(Q)) {
    s.first = first;
    s.elements = (int)hx_least(HX_TILE_ELEMENTS(Q), job->field.elements - first);
    HX_ROLLED
    for (int c = 0; c < job->field.components; c++) {
      gather(s, job, c * job->field.component_stride);
      hx_interpolate(s, false);
      if (hx_reads_gradient(pattern)) hx_differentiate(s, false);
      couple(s, job);
      const bool ends_at_points = P == Q && hx_writes_gradient(pattern);
      if (ends_at_points) hx_differentiate(s, true);
      else if (hx_writes_gradient(pattern)) hx_diverge(s, hx_writes_value(pattern));
      hx_interpolate(s, true);
      store(s, job, c, ends_at_points);
    }
  }
}

static void scatter(hx_device *device, const hx_apply_job *job) {
  const hx_scatter_job sum = hx_local_sum_of(&job->field);
  HX_TYPED(hx_omp_kernels).scatter(device, &sum);
  hx_note_fused(device);
}

#define KERNEL(P, Q)                                                                                         \
  static void HX_TYPED(apply_##P##_##Q)(hx_device * device, const hx_apply_job *job) {                       \
    HX_LAUNCH(hx_plan_tiles(device, job->field.elements, Q), job, real, HX_TILE_MEMORY(Q),                   \
              apply(team, P, Q, job, shared));                                                               \
    scatter(device, job);                                                                                    \
  }
#define NODAL_KERNEL(n) KERNEL(n, n)
HX_OMP_SHAPES(NODAL_KERNEL, KERNEL)

#define TRY(P, Q)                                                                                            \
  if (hx_has_shape(&job->tensor, P, Q)) plan.run = HX_TYPED(apply_##P##_##Q);
#define TRY_NODAL(n) TRY(n, n)

hx_plan *HX_TYPED(hx_omp_plan_apply)(hx_device *device, const hx_apply_job *job) {
  hx_plan plan = {.leaves_local = true};
  if (!job->tensor.collocated && job->physics.pattern != HX_MASS) return NULL;
  HX_OMP_SHAPES(TRY_NODAL, TRY)
  return plan.run ? hx_plan_make(device, sizeof plan, plan) : NULL;
}
