// The product of three sparse matrices, which makes a level's matrix from the one above.
#include "solve/multigrid/coarse/sparse.h"

#include <string.h>

// The row at hand of r a, which each thread keeps for itself.
typedef struct {
  int32_t *marks, *columns;
  double *values;
} half_rows;

typedef struct {
  hx_sparse r, a, p;
  int64_t room; // for the entries of a row of r a
  half_rows half;
} triple;

// Adds a block times a row of b, as far as the sum has columns and values.
static inline void add_row(hx_sparse_row *sum, int height, const double *block, const hx_sparse *b,
                           int32_t row) {
  const int64_t size = (int64_t)height * b->width;
  if (!sum->columns) {
    HX_EACH_BLOCK (k, b, row) hx_row_count(sum, b->columns[k]);
  } else if (!sum->values) {
    HX_EACH_BLOCK (k, b, row) hx_row_entry(sum, b->columns[k]);
  } else if (size * b->height == 1) {
    const double factor = *block;
    HX_EACH_BLOCK (k, b, row) sum->values[hx_row_entry(sum, b->columns[k])] += factor * b->values[k];
  } else {
    HX_EACH_BLOCK (k, b, row)
      hx_add_product(height, b->height, b->width, block, hx_sparse_block(b, k),
                     sum->values + hx_row_entry(sum, b->columns[k]) * size);
  }
}

// Gustavson's algorithm, twice. r a would be the largest matrix of all, so it is never stored.
static int32_t multiply_row(const void *argument, hx_sparse_row sum) {
  const triple job = *(const triple *)argument;
  const int64_t size = (int64_t)job.r.height * job.a.width;
  double *values = job.half.values + sum.part * job.room * size;
  hx_sparse_row half = {.marks = job.half.marks + (int64_t)sum.part * hx_halo_length(&job.a.halo),
                        .columns = job.half.columns + sum.part * job.room,
                        .values = sum.values ? values : NULL};
  HX_EACH_BLOCK (k, &job.r, sum.row)
    add_row(&half, job.r.height, hx_sparse_block(&job.r, k), &job.a, job.r.columns[k]);
  for (int32_t k = 0; k < half.end; k++) {
    add_row(&sum, job.r.height, values + k * size, &job.p, half.columns[k]);
    half.marks[half.columns[k]] = 0;
  }
  if (half.values) memset(values, 0, (size_t)(half.end * size) * sizeof *values);
  return sum.end;
}

static int64_t longest_row(const hx_sparse *a) {
  int32_t longest = 0;
  for (int32_t row = 0; row < a->rows; row++)
    if (a->starts[row + 1] - a->starts[row] > longest) longest = a->starts[row + 1] - a->starts[row];
  return longest;
}

static hx_sparse multiply(const hx_setup *setup, triple job) {
  const int64_t parts = setup->context->threads.count, columns = hx_halo_length(&job.a.halo);
  job.room = longest_row(&job.r) * longest_row(&job.a);
  if (job.room > columns) job.room = columns;
  job.half = (half_rows){
      hx_call_allocate(setup->call, parts * columns, sizeof(int32_t)),
      hx_call_allocate(setup->call, parts * job.room, sizeof(int32_t)),
      hx_call_allocate(setup->call, parts * job.room * job.r.height * job.a.width, sizeof(double))};
  hx_sparse c = {job.r.rows, job.r.height, job.p.width,
                 .halo = hx_halo_make(setup, job.p.halo.own, job.p.halo.homes, job.p.halo.ghosts)};
  hx_sparse_build(setup, &c, hx_sparse_loop(&job.r).weight * hx_sparse_loop(&job.a).weight, multiply_row,
                  &job);
  return c;
}

hx_sparse hx_sparse_product(const hx_setup *setup, const hx_sparse *r, const hx_sparse *a,
                            const hx_sparse *p) {
  if (!hx_ok(setup->report)) return (hx_sparse){0};
  if (!setup->shared) return multiply(setup, (triple){*r, *a, .p = *p});
  triple job = {*r, .a = hx_sparse_extend(setup, a, &r->halo)};
  hx_halo_connect(setup, &job.a.halo);
  if (hx_ok(setup->report)) job.p = hx_sparse_extend(setup, p, &job.a.halo);
  const hx_sparse c = hx_ok(setup->report) ? multiply(setup, job) : (hx_sparse){0};
  hx_sparse_free(setup, &job.a);
  hx_sparse_free(setup, &job.p);
  return c;
}
