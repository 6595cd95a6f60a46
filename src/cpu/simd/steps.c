// Pointwise maps and the vector steps. point/jobs.h describes each job.
#include "cpu/simd/kernels.h"
#include "cpu/simd/sums.h"
#include "point/convert.h"
#include "point/operations.h"

// ---- Maps

HX_INLINE hx_value map_vector(const hx_map_job *job, int64_t i, int count) {
  hx_value a = hx_read_or(job->a, i, count, job->constant);
  const hx_value b = hx_read_or(job->b, i, count, job->constant);
  switch (job->kind) {
  case HX_MAP_COPY: break;
  case HX_MAP_MULTIPLY: return a * b;
  case HX_MAP_SUBTRACT: return a - b;
  case HX_MAP_DIVIDE: return a / b;
  case HX_MAP_INVERT:
    return (hx_value)(((hx_term_bits)(1 / a) & (hx_term_bits)(a != 0)) |
                      ((hx_term_bits)b & (hx_term_bits)(a == 0)));
  case HX_MAP_ROOT: return hx_square_root(a);
  case HX_MAP_MINIMUM: return hx_minimum(a, b);
  case HX_MAP_MAXIMUM: return hx_maximum(a, b);
  case HX_MAP_SELECT:
    for (int lane = 0; lane < count; lane++) a[lane] = job->mask[i + lane] ? a[lane] : b[lane];
  }
  return a;
}

static void map_part(const void *argument, hx_part part) {
  const hx_map_job job = *(const hx_map_job *)argument;
  HX_EACH_VECTOR (i, count, part.first, part.end) hx_write(job.out, i, count, map_vector(&job, i, count));
}

void HX_SIMD(hx_cpu_map)(hx_device *device, const hx_map_job *job) {
  hx_cpu_run(device, hx_entry_loop(job->length, 1), map_part, job);
}

static void convert_part(const void *argument, hx_part part) {
  const hx_convert_job job = *(const hx_convert_job *)argument;
  for (int64_t i = part.first; i < part.end; i++) hx_convert_at(&job, i);
}

void HX_SIMD(hx_cpu_convert)(hx_device *device, const hx_convert_job *job) {
  hx_cpu_run(device, hx_entry_loop(job->length, 1), convert_part, job);
}

// ---- Steps with no sum

static void product_part(const void *argument, hx_part part) {
  const hx_product_job job = *(const hx_product_job *)argument;
  HX_EACH_VECTOR (i, count, part.first, part.end) {
    hx_value sum = hx_read_or(job.resume ? job.out : NULL, i, count, 0);
    for (int c = 0; c < job.count; c++)
      sum = hx_fma(hx_read(job.a[c], i, count), hx_read(job.b[c], i, count), sum);
    hx_write(job.out, i, count, sum);
  }
}

void HX_SIMD(hx_cpu_product)(hx_device *device, const hx_product_job *job) {
  hx_cpu_run(device, hx_entry_loop(job->length, job->count), product_part, job);
}

static void direction_part(const void *argument, hx_part part) {
  const hx_direction_job *job = argument;
  const hx_value beta = hx_splat(hx_scalar_value(job->beta));
  for (int c = 0; c < job->count; c++) {
    const real *p_old = job->p_old[c], *z = job->z[c], *scale = job->scale[c];
    real *p_new = job->p_new[c];
    HX_EACH_VECTOR (i, count, part.first, part.end) {
      hx_value term = hx_read(z, i, count);
      if (scale) term *= hx_read(scale, i, count);
      hx_write(p_new, i, count, hx_fma(beta, hx_read(p_old, i, count), term));
    }
  }
}

void HX_SIMD(hx_cpu_direction)(hx_device *device, const hx_direction_job *job) {
  hx_cpu_run(device, hx_entry_loop(job->length, job->count), direction_part, job);
}

static void solution_part(const void *argument, hx_part part) {
  const hx_solution_job job = *(const hx_solution_job *)argument;
  hx_value alpha[HX_MAX_DIRECTIONS];
  for (int j = 0; j < job.directions; j++) alpha[j] = hx_splat(hx_scalar_value(job.alpha[j]));
  HX_EACH_VECTOR (i, count, part.first, part.end) {
    hx_value x = job.is_fresh ? hx_splat((real)-0.0) : hx_read(job.x, i, count);
    for (int j = 0; j < job.directions; j++) x = hx_fma(alpha[j], hx_read(job.p[j], i, count), x);
    hx_write(job.x, i, count, x);
  }
}

void HX_SIMD(hx_cpu_solution)(hx_device *device, const hx_solution_job *job) {
  hx_cpu_run(device, hx_entry_loop(job->length, 1), solution_part, job);
}

// ---- Steps with sums

typedef struct {
  const void *job;
  hx_binned (*sums)[2]; // [part]
} summing;

static void deliver(const summing *s, int parts, int which, hx_tally tally) {
  hx_binned total = {0};
  for (int part = 0; part < parts; part++) hx_binned_merge(&total, s->sums[part][which]);
  if (parts) hx_tally_finish(tally, total);
}

static void dot_part(const void *argument, hx_part part) {
  const summing *s = argument;
  const hx_dot_job *job = s->job;
  hx_running_sum sum = {0};
  for (int c = 0; c < job->count; c++)
    for (int64_t i = part.first; i < part.end; i += HX_SUM_BLOCK)
      hx_deposit(&sum, (hx_products){job->a[c], job->b[c], NULL, job->weights}, i,
                 hx_at_most(part.end - i, HX_SUM_BLOCK));
  s->sums[part.index][0] = hx_settle(&sum);
}

void HX_SIMD(hx_cpu_dot)(hx_device *device, const hx_dot_job *job) {
  const summing s = {job, ((hx_cpu *)device)->sums};
  deliver(&s, hx_cpu_run(device, hx_entry_loop(job->length, job->count), dot_part, &s), 0, job->dot);
}

// A block of r is updated, then summed while it is in the first cache.
static void residual_part(const void *argument, hx_part part) {
  const summing *s = argument;
  const hx_residual_job *job = s->job;
  const hx_value alpha = hx_splat(hx_scalar_value(job->alpha));
  hx_running_sum rr = {0}, rz = {0};
  for (int c = 0; c < job->count; c++) {
    const real *ap = job->ap[c], *scale = job->scale[c];
    real *r = job->r[c];
    for (int64_t first = part.first; first < part.end; first += HX_SUM_BLOCK) {
      const int size = hx_at_most(part.end - first, HX_SUM_BLOCK);
      HX_EACH_VECTOR (i, count, first, first + size)
        hx_write(r, i, count, hx_fma(-alpha, hx_read(ap, i, count), hx_read(r, i, count)));
      hx_deposit(&rr, (hx_products){r, r, NULL, job->weights}, first, size);
      if (scale) hx_deposit(&rz, (hx_products){r, r, scale, job->weights}, first, size);
    }
  }
  s->sums[part.index][0] = hx_settle(&rr);
  s->sums[part.index][1] = hx_settle(&rz);
}

void HX_SIMD(hx_cpu_residual)(hx_device *device, const hx_residual_job *job) {
  const summing s = {job, ((hx_cpu *)device)->sums};
  const int parts = hx_cpu_run(device, hx_entry_loop(job->length, job->count), residual_part, &s);
  deliver(&s, parts, 0, job->rr);
  if (job->scale[0]) deliver(&s, parts, 1, job->rz);
}
