// The table, and the plain kernels as simple loops. point/jobs.h describes each job.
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
        if (identity) shared[node] = job->add ? shared[node] + identity[node] : identity[node];
        continue;
      }
      const real *local = (const real *)job->local + c * job->local_stride;
      int32_t next = map->starts[row];
      const int32_t end = map->starts[row + 1];
      real sum = job->add ? shared[node] : 0;
      if (!job->add && next < end) sum = local[map->slots[next++]];
      while (next < end) sum += local[map->slots[next++]];
      shared[node] = sum;
    }
}

// out = A in
static void sparse(hx_device *device, const hx_sparse_job *job) {
  (void)device;
  const real *values = job->values, *in = job->in;
  for (int64_t row = 0; row < job->rows; row++) {
    real sum = 0;
    for (int32_t k = job->starts[row]; k < job->starts[row + 1]; k++)
      sum = real_fma(values[k], in[job->columns[k]], sum);
    hx_store(job->out, row, sum);
  }
}

// out = S T in or T' S in, on one line of an element. T[l][k] is band[2 l + 1 + k].
static void orient_line(const hx_orient_job *job, int64_t element, const real *in, real *out) {
  const bool *signs = job->signs ? job->signs + element * job->nodes : NULL;
  const bool *before = job->transpose ? signs : NULL, *after = job->transpose ? NULL : signs;
  const signed char *band = job->tridiagonal ? job->tridiagonal + 3 * element * job->nodes : NULL;
  for (int l = 0; l < job->nodes; l++) {
    real sum = 0;
    for (int k = l > 0 ? l - 1 : 0; k <= l + 1 && k < job->nodes; k++) {
      const real value = before && before[k] ? -in[k * job->inner] : in[k * job->inner];
      if (band) sum = real_fma(band[job->transpose ? 2 * k + 1 + l : 2 * l + 1 + k], value, sum);
      else if (k == l) sum = value; // T is the identity
    }
    out[l * job->inner] = after && after[l] ? -sum : sum;
  }
}

static void orient(hx_device *device, const hx_orient_job *job) {
  (void)device;
  for (int64_t e = 0; e < job->elements; e++)
    for (int o = 0; o < job->outer; o++)
      for (int i = 0; i < job->inner; i++) {
        const int line = o * job->nodes * job->inner + i;
        orient_line(job, e, (const real *)job->in + e * job->in_stride + line,
                    (real *)job->out + e * job->out_stride + line);
      }
}

// ---- Contraction

static void contract(hx_device *device, const hx_contract_job *job) {
  HX_TYPED(hx_ref_contract)(device, job);
}

static void diagonal(hx_device *device, const hx_diagonal_job *job) {
  HX_TYPED(hx_ref_diagonal)(device, job);
}

// ---- Layout

// The indices count up like an odometer.
static void reorder(hx_device *device, const hx_reorder_job *job) {
  (void)device;
  for (int a = 0; a < job->rank; a++)
    if (job->axis[a].extent == 0) return;
  int64_t index[HX_MAX_RANK] = {0}, in = 0, out = 0;
  for (int a = 0; a < job->rank;) {
    hx_store(job->out, out, hx_load_or(job->in, in, 0));
    for (a = 0; a < job->rank; a++) {
      const int64_t step = index[a] + 1 < job->axis[a].extent ? 1 : -index[a];
      index[a] += step;
      in += step * job->axis[a].in_stride;
      out += step * job->axis[a].out_stride;
      if (step == 1) break;
    }
  }
}

// ---- Pointwise maps: point/maps.h has their formulas.

static void map(hx_device *device, const hx_map_job *job) {
  (void)device;
  for (int64_t i = 0; i < job->length; i++) hx_map_at(job, i);
}

static void program(hx_device *device, const hx_program_job *job) {
  hx_scratch s = hx_scratch_of(&((hx_ref *)device)->arena, HX_REAL_BITS == 64 ? HX_F64 : HX_F32);
  real *registers = hx_take(&s, job->code.registers);
  for (int64_t i = 0; hx_ok(device->report) && i < job->elements * job->points; i++)
    hx_program_at(job, job->code.host, registers, 1, i);
}

static void convert(hx_device *device, const hx_convert_job *job) {
  (void)device;
  for (int64_t i = 0; i < job->length; i++) hx_convert_at(job, i);
}

static void geometry(hx_device *device, const hx_geometry_job *job) {
  (void)device;
  const int d = job->dimension;
  if (d < 1 || d > 3) __builtin_unreachable(); // for the compiler's bounds checks
  for (int64_t i = 0; i < hx_geometry_length(job); i++) hx_geometry_at(job, d, i);
}

// out = D in, an entry of D at a time, so that each output is one chain in the job's order.
static void couple(hx_device *device, const hx_couple_job *job) {
  (void)device;
  const int size = job->points * job->inner;
  real *out = job->out;
  for (int64_t e = 0; e < job->elements; e++)
    for (int m = 0; m < job->rows; m++, out += size) {
      for (int i = 0; i < size; i++) out[i] = 0;
      for (int k = 0; k < job->columns; k++) {
        const int n = job->order ? job->order[k] : k,
                  plane = job->planes[m * job->row_stride + n * job->column_stride];
        if (plane < 0) continue;
        const real *factor = (const real *)job->factors + plane * job->factor_stride + e * job->points;
        const real *in = (const real *)job->in + e * job->in_stride + (int64_t)n * size;
        for (int q = 0; q < job->points; q++)
          for (int i = q * job->inner; i < (q + 1) * job->inner; i++)
            out[i] = real_fma(factor[q], in[i], out[i]);
      }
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
  real alpha[HX_MAX_DIRECTIONS];
  for (int j = 0; j < job->directions; j++) alpha[j] = hx_scalar_value(job->alpha[j]);
  for (int64_t i = 0; i < job->length; i++) {
    real x = job->is_fresh ? (real)-0.0 : hx_load(job->x, i);
    for (int j = 0; j < job->directions; j++) x = real_fma(alpha[j], hx_load(job->p[j], i), x);
    hx_store(job->x, i, x);
  }
}

const hx_kernels HX_TYPED(hx_ref_kernels) = {.fused_basis = HX_TYPED(hx_ref_basis),
                                             .fused_convection = HX_TYPED(hx_ref_convection),
                                             .fused_matrices = HX_TYPED(hx_ref_matrices),
                                             .plan_apply = HX_TYPED(hx_ref_plan_apply),
                                             HX_PLAIN_KERNELS(HX_ENTRY)};
