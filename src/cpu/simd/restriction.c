// The plain kernels that move entries about. point/jobs.h describes each job.
#include "cpu/simd/kernels.h"

static void gather_part(const void *argument, hx_part part) {
  const hx_gather_job *job = argument;
  for (int c = 0; c < job->components; c++) {
    const real *shared = (const real *)job->in + c * job->component_stride;
    const bool *mask = job->mask ? job->mask + c * job->component_stride : NULL;
    real *local = (real *)job->out + c * job->entries;
    for (int64_t i = part.first; i < part.end; i++)
      local[i] = mask && mask[job->offsets[i]] ? 0 : shared[job->offsets[i]];
  }
}

void HX_SIMD(hx_cpu_gather)(hx_device *device, const hx_gather_job *job) {
  hx_cpu_run(device, hx_entry_loop(job->entries, job->components), gather_part, job);
}

static void scatter_part(const void *argument, hx_part part) {
  const hx_scatter_job job = *(const hx_scatter_job *)argument;
  const real *identity = job.identity;
  real *shared = job.out;
  for (int c = 0; c < job.components; c++) {
    const real *local = (const real *)job.local + c * job.local_stride;
    for (int64_t row = part.first; row < part.end; row++) {
      const int64_t node = (job.map.nodes ? job.map.nodes[row] : row) + c * job.component_stride;
      const int32_t first = job.map.starts[row], end = job.map.starts[row + 1];
      real sum = job.add ? shared[node] : (real)-0.0; // which changes no sum
      if (job.mask && job.mask[node]) sum += identity ? identity[node] : (real)-0.0;
      else if (first == end && !job.add) sum = 0;
      else
        for (int32_t n = first; n < end; n++) sum += local[job.map.slots[n]];
      shared[node] = sum;
    }
  }
}

void HX_SIMD(hx_cpu_scatter)(hx_device *device, const hx_scatter_job *job) {
  hx_cpu_run(device, hx_entry_loop(job->map.rows, 2 * job->components), scatter_part, job);
}

static void sparse_part(const void *argument, hx_part part) {
  const hx_sparse_job job = *(const hx_sparse_job *)argument;
  const real *values = job.values, *in = job.in;
  for (int64_t row = part.first; row < part.end; row++) {
    real sum = 0;
    for (int32_t k = job.starts[row]; k < job.starts[row + 1]; k++)
      sum = real_fma(values[k], in[job.columns[k]], sum);
    ((real *)job.out)[row] = sum;
  }
}

void HX_SIMD(hx_cpu_sparse)(hx_device *device, const hx_sparse_job *job) {
  hx_cpu_run(device, (hx_loop){job->rows, job->starts[job->rows] / (job->rows + 1) + 1, 1, 0}, sparse_part,
             job);
}

// Node l of one line of an element, whose entries are job->inner apart.
HX_INLINE real oriented(const hx_orient_job *job, int64_t element, int l, const real *line) {
  const int64_t node = element * job->nodes + l;
  const bool *signs = job->signs;
  if (!job->tridiagonal) return signs && signs[node] ? -line[l * job->inner] : line[l * job->inner];
  real sum = 0;
  for (int step = l > 0 ? -1 : 0; step <= (l + 1 < job->nodes); step++) {
    const real value = line[(l + step) * job->inner];
    const int64_t entry = job->transpose ? 3 * (node + step) + 1 - step : 3 * node + 1 + step;
    sum = real_fma((real)job->tridiagonal[entry],
                   job->transpose && signs && signs[node + step] ? -value : value, sum);
  }
  return !job->transpose && signs && signs[node] ? -sum : sum;
}

static void orient_part(const void *argument, hx_part part) {
  const hx_orient_job job = *(const hx_orient_job *)argument;
  for (int64_t e = part.first; e < part.end; e++) {
    const real *in = (const real *)job.in + e * job.in_stride;
    real *out = (real *)job.out + e * job.out_stride;
    for (int o = 0; o < job.outer; o++, in += job.nodes * job.inner)
      for (int l = 0; l < job.nodes; l++)
        for (int i = 0; i < job.inner; i++) *out++ = oriented(&job, e, l, in + i);
  }
}

void HX_SIMD(hx_cpu_orient)(hx_device *device, const hx_orient_job *job) {
  hx_cpu_run(device, (hx_loop){job->elements, (int64_t)job->outer * job->nodes * job->inner, 1, 0},
             orient_part, job);
}

// An item is a run along the first axis.
static void reorder_part(const void *argument, hx_part part) {
  const hx_reorder_job job = *(const hx_reorder_job *)argument;
  const real *in = job.in;
  real *out = job.out;
  for (int64_t run = part.first; run < part.end; run++) {
    int64_t from = 0, to = 0, rest = run;
    for (int a = 1; a < job.rank; rest /= job.axis[a++].extent) {
      from += rest % job.axis[a].extent * job.axis[a].in_stride;
      to += rest % job.axis[a].extent * job.axis[a].out_stride;
    }
    for (int64_t i = 0; i < job.axis->extent; i++)
      out[to + i * job.axis->out_stride] = in ? in[from + i * job.axis->in_stride] : 0;
  }
}

void HX_SIMD(hx_cpu_reorder)(hx_device *device, const hx_reorder_job *job) {
  int64_t runs = 1;
  for (int a = 1; a < job->rank; a++) runs *= job->axis[a].extent;
  hx_cpu_run(device, (hx_loop){runs, job->axis->extent, 1, 0}, reorder_part, job);
}
