// The plain kernels as a textbook would write them. point/jobs.h describes each job.
#include "cpu/ref/ref.h"
#include "point/maps.h"
#include "point/steps.h"

// ---- Restriction

// local = E shared
static void gather(hx_device *device, const hx_gather_job *job) {
  (void)device;
  const real *shared = job->in;
  real *local = job->out;
  for (int c = 0; c < job->components; c++)
    for (int64_t i = 0; i < job->entries; i++) {
      const int64_t node = job->offsets[i] + c * job->component_stride;
      local[c * job->entries + i] = job->mask && job->mask[node] ? 0 : shared[node];
    }
}

// shared (+)= E' local. A node starts from its old value or its first contribution, and takes the rest one
// at a time.
static void scatter(hx_device *device, const hx_scatter_job *job) {
  (void)device;
  const hx_node_map *map = &job->map;
  const real *identity = job->identity;
  real *shared = job->out;
  for (int c = 0; c < job->components; c++)
    for (int64_t row = 0; row < map->rows; row++) {
      const int64_t node = (map->nodes ? map->nodes[row] : row) + c * job->component_stride;
      if (job->mask && job->mask[node]) {
        shared[node] = job->add ? shared[node] + identity[node] : identity[node];
        continue;
      }
      const real *local = (const real *)job->local + c * job->local_stride;
      int32_t next = map->starts[row];
      const int32_t end = map->starts[row + 1];
      real sum = job->add ? shared[node] : next < end ? local[map->slots[next++]] : 0;
      while (next < end) sum += local[map->slots[next++]];
      shared[node] = sum;
    }
}

// ---- Pointwise maps: point/maps.h has their formulas.

static void map(hx_device *device, const hx_map_job *job) {
  (void)device;
  for (int64_t i = 0; i < job->length; i++) hx_map_at(job, i);
}

static void geometry(hx_device *device, const hx_geometry_job *job) {
  (void)device;
  const int d = job->dimension;
  if (d < 1 || d > 3) __builtin_unreachable();
  for (int64_t i = 0; i < hx_geometry_length(job); i++) hx_geometry_at(job, d, i);
}

// out = D in, an entry of D at a time, so that each output is one chain by ascending input mode.
static void couple(hx_device *device, const hx_couple_job *job) {
  (void)device;
  enum { RUN = 256 };
  const int d = job->dimension;
  for (int64_t first = 0; first < job->length; first += RUN) {
    const int64_t count = job->length - first < RUN ? job->length - first : RUN;
    real *mode[HX_MAX_MODES] = {(real *)job->value + first}, out[HX_MAX_MODES][RUN] = {{0}};
    for (int r = 0; r < d; r++) mode[1 + r] = (real *)job->gradient + r * job->length + first;
    for (int m = 0; m <= d; m++)
      for (int n = 0; n <= d; n++) {
        const int plane = hx_plane(job->terms, d, m, n);
        if (plane < 0) continue;
        const real *factor = (const real *)job->factors + plane * job->factor_stride + first;
        for (int64_t i = 0; i < count; i++) out[m][i] = real_fma(factor[i], mode[n][i], out[m][i]);
      }
    for (int m = 0; m <= d; m++)
      if (m == 0 ? hx_writes_value(job->terms) : hx_writes_gradient(job->terms))
        for (int64_t i = 0; i < count; i++) mode[m][i] = out[m][i];
  }
}

static void convect(hx_device *device, const hx_convect_job *job) {
  (void)device;
  for (int64_t i = 0; i < job->length; i++) hx_convect_at(job, i);
}

// ---- Vector steps

// t = sum_c a_c b_c
static void product(hx_device *device, const hx_product_job *job) {
  (void)device;
  real *t = job->out;
  for (int64_t i = 0; i < job->length; i++) {
    real sum = job->resume ? t[i] : 0;
    for (int c = 0; c < job->count; c++) sum = real_fma(hx_load(job->a[c], i), hx_load(job->b[c], i), sum);
    t[i] = sum;
  }
}

// Deposits (a (scale b)) w for one column. scale and weights may be NULL.
static void deposit(hx_binned *sum, int64_t length, const real *a, const real *b, const real *scale,
                    const real *weights) {
  for (int64_t first = 0; first < length; first += HX_PARTIAL_TERMS) {
    hx_partial part = {0};
    for (int64_t i = first; i < length && i < first + HX_PARTIAL_TERMS; i++)
      hx_partial_add(&part, hx_dot_term(a[i], scale ? scale[i] * b[i] : b[i], weights ? weights[i] : 1));
    hx_binned_absorb(sum, part);
  }
}

// sum (a b) w
static void dot(hx_device *device, const hx_dot_job *job) {
  (void)device;
  hx_binned sum = {0};
  for (int c = 0; c < job->count; c++) deposit(&sum, job->length, job->a[c], job->b[c], NULL, job->weights);
  hx_tally_finish(job->dot, sum);
}

// p_new = beta p_old + z
static void direction(hx_device *device, const hx_direction_job *job) {
  (void)device;
  const real beta = hx_scalar_value(job->beta);
  for (int c = 0; c < job->count; c++) {
    const real *p_old = job->p_old[c], *z = job->z[c], *scale = job->scale[c];
    real *p_new = job->p_new[c];
    for (int64_t i = 0; i < job->length; i++)
      p_new[i] = real_fma(beta, p_old[i], scale ? scale[i] * z[i] : z[i]);
  }
}

// r -= alpha ap, with r.r and r.z
static void residual(hx_device *device, const hx_residual_job *job) {
  (void)device;
  const real alpha = hx_scalar_value(job->alpha);
  hx_binned rr = {0}, rz = {0};
  for (int c = 0; c < job->count; c++) {
    const real *ap = job->ap[c];
    real *r = job->r[c];
    for (int64_t i = 0; i < job->length; i++) r[i] = real_fma(-alpha, ap[i], r[i]);
    deposit(&rr, job->length, r, r, NULL, job->weights);
    if (job->scale[c]) deposit(&rz, job->length, r, r, job->scale[c], job->weights);
  }
  hx_tally_finish(job->rr, rr);
  if (job->scale[0]) hx_tally_finish(job->rz, rz);
}

// x += alpha_j p_j
static void solution(hx_device *device, const hx_solution_job *job) {
  (void)device;
  real *x = job->x;
  for (int j = 0; j < job->directions; j++) {
    const real alpha = hx_scalar_value(job->alpha[j]), *p = job->p[j];
    for (int64_t i = 0; i < job->length; i++) x[i] = real_fma(alpha, p[i], x[i]);
  }
}

const hx_kernels HX_TYPED(hx_ref_kernels) = {.gather = gather,
                                             .scatter = scatter,
                                             .contract = HX_TYPED(hx_ref_contract),
                                             .map = map,
                                             .geometry = geometry,
                                             .couple = couple,
                                             .convect = convect,
                                             .product = product,
                                             .dot = dot,
                                             .direction = direction,
                                             .residual = residual,
                                             .solution = solution};
