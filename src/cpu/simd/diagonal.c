// The diagonals of dense bases, with an element in each lane. point/diagonal.h has all other entries.
#include "cpu/simd/kernels.h"
#include "cpu/simd/tile.h"

#include "point/diagonal.h"

enum { BAND = 5, CENTRE = 2 };

// D by its rows, whose declared entries are numbered in order.
typedef struct {
  const hx_diagonal_job *job;
  int room;                       // for a tile of factors
  int starts[HX_DENSE_MODES + 1]; // [m]: its first entry
  int modes[HX_DENSE_MODES * HX_DENSE_MODES], planes[HX_DENSE_MODES * HX_DENSE_MODES];
} sparse_rows;

// band[r] = A[j - CENTRE + r][j], for the rows within `reach` of j.
HX_INLINE void multiply_column(const sparse_rows *d, const hx_value *factors, int j, int reach,
                               hx_value band[BAND]) {
  const hx_matrices_job *a = &d->job->a;
  const int N = a->rows, Q = a->points;
  const real *out_row = a->out_table, *in_column = (const real *)a->in_table + j;
  hx_value chain[BAND];
  int rows[BAND];
  HX_UNROLL
  for (int r = 0; r < BAND; r++) {
    rows[r] = hx_nearest_row(j - CENTRE + r, N);
    band[r] = hx_splat((real)-0.0);
    chain[r] = hx_splat(0);
  }
  for (int m = 0, k = 1; m < a->out_modes; m++)
    for (int q = 0; q < Q; q++, k++, out_row += N) {
      hx_value db = hx_splat(0);
      for (int n = d->starts[m]; n < d->starts[m + 1]; n++)
        db = hx_fma(factors[n * d->room + q], hx_splat(in_column[(d->modes[n] * Q + q) * N]), db);
      HX_UNROLL
      for (int r = CENTRE - reach; r <= CENTRE + reach; r++)
        chain[r] = hx_fma(hx_splat(out_row[rows[r]]), db, chain[r]);
      if (k % HX_MAX_CHAIN && k < a->out_modes * Q) continue;
      HX_UNROLL
      for (int r = CENTRE - reach; r <= CENTRE + reach; r++) {
        band[r] += chain[r];
        chain[r] = hx_splat(0);
      }
    }
}

static void finish_row(const hx_diagonal_job *job, const hx_value *bands, int64_t element, int lane, int i) {
  real row[3] = {0};
  for (int c = 0, j = i - 1; c < 3; c++, j++) {
    if (j != i && (!job->a.in_orientation.tridiagonal || j < 0 || j >= job->a.columns)) continue;
    const real *entry = (const real *)&bands[j * BAND + CENTRE + i - j] + lane;
    row[c] = hx_oriented(job->a.out_orientation, true, element, i, entry, HX_LANES);
  }
  const real known = hx_oriented(job->a.in_orientation, true, element, i, &row[1], 1);
  hx_add_matches(job, element, i, &known);
}

static void banded_part(const void *argument, hx_part part) {
  const sparse_rows *d = argument;
  const hx_matrices_job *a = &d->job->a;
  const int entries = d->starts[a->out_modes];
  hx_lookahead idle = {0};
  hx_value *factors = part.scratch, *bands = factors + entries * d->room;
  HX_EACH_VECTOR (e, lanes, part.first, part.end) {
    for (int n = 0; n < entries; n++) {
      const real *plane = (const real *)a->factors + d->planes[n] * a->factor_stride + e * a->points;
      HX_SIMD(hx_tile_read)(factors + n * d->room, plane, (hx_rows){a->points, a->points, lanes}, &idle);
    }
    for (int j = 0; j < a->columns; j++)
      if (hx_matrices_have_t(a)) multiply_column(d, factors, j, CENTRE, bands + j * BAND);
      else multiply_column(d, factors, j, 0, bands + j * BAND);
    for (int lane = 0; lane < lanes; lane++)
      for (int i = 0; i < a->rows; i++) finish_row(d->job, bands, e + lane, lane, i);
  }
}

static void plain_part(const void *argument, hx_part part) {
  for (int64_t i = part.first; i < part.end; i++) hx_diagonal_at(argument, i);
}

void HX_SIMD(hx_cpu_diagonal)(hx_device *device, const hx_diagonal_job *job) {
  const hx_matrices_job *a = &job->a;
  const int depth = job->matrices ? 1 : a->out_modes * a->points;
  if (job->matrices || a->rows != a->columns) {
    hx_cpu_run(device, hx_entry_loop(hx_diagonal_length(job), depth + a->in_orientation.nodes), plain_part,
               job);
    return;
  }
  sparse_rows d = {job, .room = hx_tile_room(a->points)};
  int entries = 0;
  for (int m = 0; m < a->out_modes; d.starts[++m] = entries)
    for (int n = 0; n < a->in_modes; n++) {
      if (a->planes[m][n] < 0) continue;
      d.modes[entries] = n;
      d.planes[entries++] = a->planes[m][n];
    }
  const size_t bytes = sizeof(hx_value) * (size_t)(entries * d.room + a->columns * BAND);
  hx_cpu_run(device, (hx_loop){a->elements, (int64_t)depth * a->rows, HX_LANES, bytes}, banded_part, &d);
}
