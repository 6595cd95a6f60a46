// Single entries of the element matrices of dense bases, and one output of the kernel `diagonal`.
//
// Under T, an entry of T_out' S_out A S_in T_in needs the 3 x 3 entries of A around it. So the diagonal needs
// a band of five.
#ifndef HX_POINT_DIAGONAL_H
#define HX_POINT_DIAGONAL_H

#include "point/orientation.h"

// A row that a matrix lacks is never used, so the nearest stands in for it.
HX_INLINE int hx_nearest_row(int row, int rows) { return row < 0 ? 0 : row < rows ? row : rows - 1; }

// (T_out' S_out A)[i][j]. Each total starts from -0, which is to start from its first chain.
HX_INLINE real hx_left_oriented_entry(const hx_matrices_job *a, int64_t element, int i, int j) {
  const int depth = a->out_modes * a->points;
  real total[3] = {(real)-0.0, (real)-0.0, (real)-0.0};
  HX_ROLLED
  for (int start = 0; start < depth; start += HX_MAX_CHAIN) {
    const int end = depth - start < HX_MAX_CHAIN ? depth : start + HX_MAX_CHAIN;
    real chain[3] = {0, 0, 0};
    HX_ROLLED
    for (int k = start; k < end; k++) {
      const int m = k / a->points, q = k - m * a->points;
      real db = 0; // (D B_in)[k][j]
      HX_ROLLED
      for (int n = 0; n < a->in_modes; n++)
        if (a->planes[m][n] >= 0)
          db = real_fma(hx_load(a->factors, a->planes[m][n] * a->factor_stride + element * a->points + q),
                        hx_load(a->in_table, (n * a->points + q) * a->columns + j), db);
      HX_UNROLL
      for (int r = 0; r < 3; r++)
        chain[r] =
            real_fma(hx_load(a->out_table, k * a->rows + hx_nearest_row(i - 1 + r, a->rows)), db, chain[r]);
    }
    HX_UNROLL
    for (int r = 0; r < 3; r++) total[r] += chain[r];
  }
  return hx_oriented(a->out_orientation, true, element, i, &total[1], 1);
}

HX_INLINE real hx_oriented_entry(const hx_matrices_job *a, int64_t element, int i, int j) {
  real row[3] = {0, 0, 0};
  HX_UNROLL
  for (int c = 0; c < 3; c++)
    if (c == 1 || (a->in_orientation.tridiagonal && j - 1 + c >= 0 && j - 1 + c < a->columns))
      row[c] = hx_left_oriented_entry(a, element, i, j - 1 + c);
  return hx_oriented(a->in_orientation, true, element, j, &row[1], 1);
}

// Adds to row i of an element its matching entries. `known` is the entry (i, i), or NULL.
HX_INLINE void hx_add_matches(const hx_diagonal_job *job, int64_t element, int i, const real *known) {
  const int columns = job->a.in_orientation.nodes;
  const int64_t row = element * job->a.out_orientation.nodes + i;
  const int32_t *offsets = job->row_offsets ? job->column_offsets + element * columns : NULL;
  const int64_t wanted = offsets ? job->row_offsets[row] + job->shift : 0;
  const int end = offsets ? columns : i + 1;
  real sum = hx_load(job->a.out, row);
  HX_ROLLED
  for (int j = offsets ? 0 : i; j < end; j++) {
    if (offsets && offsets[j] != wanted) continue;
    if (known && j == i) sum += *known;
    else
      sum += job->matrices ? hx_load(job->matrices, row * columns + j)
                           : hx_oriented_entry(&job->a, element, i, j);
  }
  hx_store(job->a.out, row, sum);
}

HX_INLINE int64_t hx_diagonal_length(const hx_diagonal_job *job) {
  return job->a.elements * job->a.out_orientation.nodes;
}

HX_INLINE void hx_diagonal_at(const hx_diagonal_job *job, int64_t index) {
  const int64_t element = index / job->a.out_orientation.nodes;
  hx_add_matches(job, element, (int)(index - element * job->a.out_orientation.nodes), NULL);
}

#endif
