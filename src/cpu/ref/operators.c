// The built-in operators, each E' B' D B E on one component at a time.
#include "cpu/ref/basis.h"

// ---- E and E'

// A masked input is read as +0.
static tensor gather(batch *b, const hx_apply_job *job, int component) {
  const tensor u = make(b, cube(job->tensor.dimension, job->tensor.nodes));
  for (int64_t i = 0; i < length_of(b, u); i++) {
    const int64_t node = job->offsets[b->first * size_of(u) + i] + component * job->component_stride;
    u.at[i] = job->mask && job->mask[node] ? 0 : hx_load(job->in, node);
  }
  return u;
}

// Each sum starts from its old value, or from -0, which changes no term. A masked row is its input.
static void start_sums(const hx_apply_job *job, int component) {
  real *out = job->out;
  for (int64_t row = 0; row < job->all.rows; row++) {
    const int64_t node = (job->all.nodes ? job->all.nodes[row] : row) + component * job->component_stride;
    if (!job->add) out[node] = (real)-0.0;
    if (job->mask && job->mask[node]) out[node] += hx_load(job->in, node);
  }
}

// Adds by ascending element, then local node. Other ranks get a copy of what they need.
static void scatter(const batch *b, const hx_apply_job *job, int component, tensor v, int64_t *exported) {
  const hx_exports exports = job->exports;
  for (int64_t i = 0; i < length_of(b, v); i++) {
    const int64_t slot = b->first * size_of(v) + i;
    const int64_t node = job->offsets[slot] + component * job->component_stride;
    if (!job->mask || !job->mask[node]) ((real *)job->out)[node] += v.at[i];
    if (*exported < exports.count && exports.slots[*exported] == slot)
      hx_store(exports.values, component * exports.stride + (*exported)++, v.at[i]);
  }
}

// ---- D

// The factors of a batch, [plane][element][point], by hx_helmholtz_factors of point/physics.h.
static real *compute_factors(batch *b, const hx_apply_job *job) {
  const hx_tensor *t = &job->tensor;
  const int d = t->dimension, points = hx_power(t->points, d);
  if (d < 1 || d > 3) __builtin_unreachable();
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
static void find_factors(batch *b, const hx_apply_job *job, tensor D[HX_MAX_MODES][HX_MAX_MODES]) {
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

// ---- The operators

// (v, A u) = (m v, u) + (k grad v, grad u). With the factors M = m w det and K = (k w / det) C C', that is
//
//     A = E' (B' M B + G' K G) E
static void helmholtz(hx_device *device, const hx_apply_job *job) {
  const hx_tensor *t = &job->tensor;
  const bool has_mass = job->physics.pattern & HX_MASS, has_diffusion = job->physics.pattern & HX_DIFFUSION;
  for (int c = 0; c < job->components; c++) {
    int64_t exported = 0;
    start_sums(job, c);
    EACH_BATCH (b, device, job->elements, hx_tensor_size(t)) {
      tensor D[HX_MAX_MODES][HX_MAX_MODES], du[3], flux[3], mass = {0};
      find_factors(&b, job, D);
      const tensor u = gather(&b, job, c);
      if (has_mass) mass = chain(&b, 1, &D[0][0], (tensor[]){interpolate(&b, t, u)}); // M B u
      if (has_diffusion) {
        gradient(&b, t, u, du);
        for (int r = 0; r < t->dimension; r++) flux[r] = chain(&b, t->dimension, &D[1 + r][1], du); // K G u
      }
      const tensor v = has_diffusion ? gradient_transposed(&b, t, flux, has_mass ? &mass : NULL)
                                     : interpolate_transposed(&b, t, mass);
      scatter(&b, job, c, v, &exported);
    }
  }
  hx_note_fused(device);
}

// (v, A u) = (v, c . grad u). With the factors F = w C c, that is
//
//     A = E' B' F G E        and        A' = E' G' F' B E
static void weak_convection(hx_device *device, const hx_apply_job *job) {
  const hx_tensor *t = &job->tensor;
  for (int c = 0; c < job->components; c++) {
    int64_t exported = 0;
    start_sums(job, c);
    EACH_BATCH (b, device, job->elements, hx_tensor_size(t)) {
      tensor D[HX_MAX_MODES][HX_MAX_MODES], du[3], v;
      find_factors(&b, job, D);
      const tensor u = gather(&b, job, c);
      if (job->physics.pattern == HX_CONVECTION) {
        gradient(&b, t, u, du);
        v = interpolate_transposed(&b, t, chain(&b, t->dimension, &D[0][1], du));
      } else {
        const tensor value = interpolate(&b, t, u);
        for (int r = 0; r < t->dimension; r++) du[r] = chain(&b, 1, &D[1 + r][0], &value);
        v = gradient_transposed(&b, t, du, NULL);
      }
      scatter(&b, job, c, v, &exported);
    }
  }
  hx_note_fused(device);
}

hx_plan *HX_TYPED(hx_ref_plan_apply)(hx_device *device, const hx_apply_job *job) {
  const bool is_helmholtz = job->physics.pattern & (HX_MASS | HX_DIFFUSION);
  return hx_plan_make(device, sizeof(hx_plan), (hx_plan){.run = is_helmholtz ? helmholtz : weak_convection});
}
