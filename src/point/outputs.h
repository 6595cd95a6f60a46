// One output of each job that is not pointwise, for back ends that give every output a thread of its own.
// ref does not use these, so that it checks them.
#ifndef HX_POINT_OUTPUTS_H
#define HX_POINT_OUTPUTS_H

#include "point/diagonal.h"
#include "point/maps.h"
#include "point/steps.h"

HX_INLINE void hx_gather_at(const hx_gather_job *job, int64_t i) {
  for (int c = 0; c < job->components; c++) {
    const int64_t node = job->offsets[i] + c * job->component_stride;
    hx_store(job->out, c * job->entries + i, job->mask && job->mask[node] ? 0 : hx_load(job->in, node));
  }
}

// A row of a scatter goes in three stages, so that a thread can have the loads of several in flight.
// Contributions are fetched four at a time, side by side. Most nodes have no more.
enum { HX_AHEAD = 4 };

typedef struct {
  int32_t start, count, node, shift; // of the slots from `start` on
  int32_t slot[HX_AHEAD];
  real term[HX_AHEAD];
} hx_row;

HX_INLINE hx_row hx_row_open(const hx_node_map *map, int64_t number) {
  hx_echo echo = {0, {0, 0}};
  if (map->echoes) echo = map->echoes[(uint64_t)number / HX_ECHO_ROWS];
  const int32_t model = (int32_t)number - echo.back * HX_ECHO_ROWS;
  hx_row row = {map->starts[model],
                map->starts[model + 1],
                map->nodes ? map->nodes[model] + echo.shift[0] : (int32_t)number,
                echo.shift[1],
                {0},
                {0}};
  row.count -= row.start;
  HX_UNROLL
  for (int n = 0; n < HX_AHEAD; n++) row.slot[n] = n < row.count ? map->slots[row.start + n] : 0;
  return row;
}

// -0 changes no sum.
HX_INLINE void hx_row_fetch(const hx_scatter_job *job, int component, hx_row *row) {
  const real *local = (const real *)job->local + component * job->local_stride + row->shift;
  HX_UNROLL
  for (int n = 0; n < HX_AHEAD; n++) row->term[n] = n < row->count ? local[row->slot[n]] : (real)-0.0;
}

HX_INLINE void hx_row_finish(const hx_scatter_job *job, int component, const hx_row *row) {
  const int64_t node = row->node + component * job->component_stride;
  const real *local = (const real *)job->local + component * job->local_stride + row->shift;
  const int32_t *slots = job->map.slots + row->start;
  real sum = job->add ? hx_load(job->out, node) : (real)-0.0;
  if (job->mask && job->mask[node]) {
    sum += hx_load_or(job->identity, node, -0.0);
  } else if (row->count == 0 && !job->add) {
    sum = 0;
  } else {
    HX_UNROLL
    for (int n = 0; n < HX_AHEAD; n++) sum += row->term[n];
    HX_ROLLED
    for (int first = HX_AHEAD; first < row->count; first += HX_AHEAD) {
      real term[HX_AHEAD];
      HX_UNROLL
      for (int n = 0; n < HX_AHEAD; n++)
        term[n] = first + n < row->count ? local[slots[first + n]] : (real)-0.0;
      HX_UNROLL
      for (int n = 0; n < HX_AHEAD; n++) sum += term[n];
    }
  }
  hx_store(job->out, node, sum);
}

HX_INLINE void hx_scatter_at(const hx_scatter_job *job, int64_t number) {
  hx_row row = hx_row_open(&job->map, number);
  HX_ROLLED
  for (int c = 0; c < job->components; c++) {
    hx_row_fetch(job, c, &row);
    hx_row_finish(job, c, &row);
  }
}

// Entries are fetched eight at a time, side by side.
HX_INLINE void hx_sparse_at(const hx_sparse_job *job, int64_t row) {
  enum { AHEAD = 8 };
  const int32_t end = job->starts[row + 1];
  real sum = 0;
  HX_ROLLED
  for (int32_t first = job->starts[row]; first < end; first += AHEAD) {
    real value[AHEAD], in[AHEAD];
    HX_UNROLL
    for (int n = 0; n < AHEAD; n++) {
      const int32_t entry = n < end - first ? first + n : first;
      value[n] = hx_load(job->values, entry);
      in[n] = hx_load(job->in, job->columns[entry]);
    }
    HX_UNROLL
    for (int n = 0; n < AHEAD; n++) sum = n < end - first ? real_fma(value[n], in[n], sum) : sum;
  }
  hx_store(job->out, row, sum);
}

HX_INLINE int64_t hx_orient_length(const hx_orient_job *job) {
  return job->elements * job->outer * job->nodes * job->inner;
}

HX_INLINE void hx_orient_at(const hx_orient_job *job, int64_t index) {
  const int size = job->outer * job->nodes * job->inner;
  const int64_t element = index / size;
  const int within = (int)(index - element * size), l = within / job->inner % job->nodes;
  const hx_orientation o = {job->nodes, job->signs, job->tridiagonal};
  const real *in = (const real *)job->in + element * job->in_stride + within;
  hx_store(job->out, element * job->out_stride + within,
           hx_oriented(o, job->transpose, element, l, in, job->inner));
}

HX_INLINE int64_t hx_reorder_length(const hx_reorder_job *job) {
  int64_t length = 1;
  HX_UNROLL
  for (int a = 0; a < HX_MAX_RANK; a++) length *= a < job->rank ? job->axis[a].extent : 1;
  return length;
}

HX_INLINE void hx_reorder_at(const hx_reorder_job *job, int64_t index) {
  int64_t in = 0, out = 0;
  HX_UNROLL
  for (int a = 0; a < HX_MAX_RANK; a++) {
    if (a >= job->rank) continue;
    const int64_t rest = index / job->axis[a].extent, i = index - rest * job->axis[a].extent;
    in += i * job->axis[a].in_stride;
    out += i * job->axis[a].out_stride;
    index = rest;
  }
  hx_store(job->out, out, hx_load_or(job->in, in, 0));
}

HX_INLINE int64_t hx_couple_length(const hx_couple_job *job) {
  return job->elements * job->points * job->inner;
}

// Every row, at one point and inner index. Entries are fetched four at a time, side by side.
HX_INLINE void hx_couple_at(const hx_couple_job *job, int64_t index) {
  const int size = job->points * job->inner, rows = job->rows, columns = job->columns;
  const int64_t element = index / size, within = index - element * size, factor_stride = job->factor_stride;
  const real *factors = (const real *)job->factors + element * job->points + (int)within / job->inner;
  const real *in = (const real *)job->in + element * job->in_stride + within;
  real *out = (real *)job->out + element * rows * size + within;
  const int32_t *planes = job->planes, *order = job->order, row_stride = job->row_stride,
                stride = job->column_stride;
  for (int m = 0; m < rows; m++, planes += row_stride, out += size) {
    real sum = 0, factor[HX_AHEAD], value[HX_AHEAD];
    HX_ROLLED
    for (int first = 0; first < columns; first += HX_AHEAD) {
      HX_UNROLL
      for (int n = 0; n < HX_AHEAD; n++) { // -0 times +0 changes no sum
        const int column = first + n >= columns ? -1 : order ? order[first + n] : first + n;
        const int plane = column < 0 ? -1 : planes[column * stride];
        factor[n] = plane < 0 ? (real)-0.0 : factors[plane * factor_stride];
        value[n] = plane < 0 ? 0 : in[(int64_t)column * size];
      }
      HX_UNROLL
      for (int n = 0; n < HX_AHEAD; n++) sum = real_fma(factor[n], value[n], sum);
    }
    *out = sum;
  }
}

HX_INLINE int64_t hx_contract_length(const hx_contract_job *job) {
  return job->elements * job->outer * job->rows * job->inner;
}

HX_INLINE void hx_contract_at(const hx_contract_job *job, int64_t index) {
  const unsigned inner = job->inner, rows = job->rows, size = job->outer * rows * inner; // to divide faster
  const int64_t element = (int64_t)((uint64_t)index / size);
  const unsigned within = (unsigned)(index - element * size), q = within / inner % rows;
  const int64_t line =
      element * job->in_stride + (within / inner / rows * job->columns * inner + within % inner);
  real sum = 0;
  if (job->table)
    for (int l = 0; l < job->columns; l++)
      sum = real_fma(hx_load(job->table, (int)q * job->row_stride + l * job->column_stride),
                     hx_load(job->in, line + l * job->inner), sum);
  else sum = hx_load(job->in, line + q * inner);
  const int64_t out = element * job->out_stride + within;
  hx_store(job->out, out, job->add ? hx_load(job->out, out) + sum : sum);
}

HX_INLINE void hx_product_at(const hx_product_job *job, int64_t i) {
  real sum = job->resume ? hx_load(job->out, i) : 0;
  HX_UNROLL
  for (int c = 0; c < HX_MAX_COLUMNS; c++)
    if (c < job->count) sum = real_fma(hx_load(job->a[c], i), hx_load(job->b[c], i), sum);
  hx_store(job->out, i, sum);
}

#endif
