// Dense bases and the caller's own D: contractions with tables too large for tiles, and D by its entries.
// A vector is consecutive outputs of one element.
#include "cpu/simd/kernels.h"

// ---- Matrix products

// c (+)= a b. b[depth][width] and c[rows][width] have contiguous rows.
typedef struct {
  const real *a, *b;
  real *c;
  int64_t a_row, a_column, b_row, c_row; // strides
  int64_t rows;
  int depth, width;
  bool add;
} product;

enum { BLOCK_ROWS = 6 }; // of two vectors each, so that a block and its operands fit 16 registers

// Past the last row, that row stands in and nothing is written.
HX_INLINE void multiply_block(const product *p, int64_t row, int column, int vectors, int count) {
  const int rows = hx_at_most(p->rows - row, BLOCK_ROWS);
  const real *a[BLOCK_ROWS];
  hx_value sum[BLOCK_ROWS][2], b[2];
  HX_UNROLL
  for (int r = 0; r < BLOCK_ROWS; r++) {
    a[r] = p->a + (row + hx_at_most(r, rows - 1)) * p->a_row;
    sum[r][0] = sum[r][1] = hx_splat(0);
  }
  for (int l = 0; l < p->depth; l++) {
    HX_UNROLL
    for (int v = 0; v < vectors; v++) b[v] = hx_read(p->b, l * p->b_row + column + v * HX_LANES, count);
    HX_UNROLL
    for (int n = 0; n < BLOCK_ROWS * vectors; n++) {
      const int r = n / vectors, v = n % vectors;
      sum[r][v] = hx_fma(hx_splat(a[r][l * p->a_column]), b[v], sum[r][v]);
    }
  }
  HX_UNROLL
  for (int n = 0; n < BLOCK_ROWS * vectors; n++) {
    const int r = n / vectors, v = n % vectors;
    const int64_t at = (row + r) * p->c_row + column + v * HX_LANES;
    if (r < rows) hx_write(p->c, at, count, p->add ? hx_read(p->c, at, count) + sum[r][v] : sum[r][v]);
  }
}

static void multiply(const product *p) {
  for (int64_t row = 0; row < p->rows; row += BLOCK_ROWS) {
    int column = 0;
    for (; column + 2 * HX_LANES <= p->width; column += 2 * HX_LANES)
      multiply_block(p, row, column, 2, HX_LANES);
    HX_EACH_VECTOR (rest, count, column, p->width) multiply_block(p, row, (int)rest, 1, count);
  }
}

// With no inner index, the elements are the rows of one product; else each has products of its own.
static void contract_part(const void *argument, hx_part part) {
  const hx_contract_job *job = argument;
  const bool by_elements = job->inner == 1 && job->row_stride == 1;
  for (int64_t e = part.first; e < (by_elements ? part.first + 1 : part.end); e++)
    for (int o = 0; o < job->outer; o++) {
      const real *in = (const real *)job->in + e * job->in_stride + o * job->columns * job->inner;
      real *out = (real *)job->out + e * job->out_stride + o * job->rows * job->inner;
      if (by_elements)
        multiply(&(product){in, job->table, out, job->in_stride, 1, job->column_stride, job->out_stride,
                            part.end - part.first, job->columns, job->rows, job->add});
      else
        multiply(&(product){job->table, in, out, job->row_stride, job->column_stride, job->inner, job->inner,
                            job->rows, job->columns, job->inner, job->add});
    }
}

void HX_SIMD(hx_contract_dense)(hx_device *device, const hx_contract_job *job) {
  const int64_t weight = (int64_t)job->outer * job->inner * job->rows * (1 + job->columns / HX_LANES);
  hx_cpu_run(device, (hx_loop){job->elements, weight, 1, 0}, contract_part, job);
}

// ---- D

// `count` entries of row m, from entry `at` on: consecutive points, or else consecutive inner indices of one
// point.
HX_INLINE void couple_vector(const hx_couple_job *job, int64_t element, int m, int at, int count) {
  const int64_t size = (int64_t)job->points * job->inner, point = element * job->points + at / job->inner;
  hx_value sum = hx_splat(0);
  for (int k = 0; k < job->columns; k++) {
    const int n = job->order ? job->order[k] : k,
              plane = job->planes[m * job->row_stride + n * job->column_stride];
    if (plane < 0) continue;
    const real *factor = (const real *)job->factors + plane * job->factor_stride + point;
    sum = hx_fma(job->inner == 1 ? hx_read(factor, 0, count) : hx_splat(*factor),
                 hx_read(job->in, element * job->in_stride + n * size + at, count), sum);
  }
  hx_write(job->out, (element * job->rows + m) * size + at, count, sum);
}

static void couple_part(const void *argument, hx_part part) {
  const hx_couple_job job = *(const hx_couple_job *)argument;
  const int run = job.inner == 1 ? job.points : job.inner;
  for (int64_t e = part.first; e < part.end; e++)
    for (int m = 0; m < job.rows; m++)
      for (int first = 0; first < job.points * job.inner; first += run) {
        HX_EACH_VECTOR (at, count, first, first + run) couple_vector(&job, e, m, (int)at, count);
      }
}

void HX_SIMD(hx_cpu_couple)(hx_device *device, const hx_couple_job *job) {
  hx_cpu_run(device, (hx_loop){job->elements, (int64_t)job->rows * job->points * job->inner, 1, 0},
             couple_part, job);
}
