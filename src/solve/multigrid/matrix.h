// Sparse matrices of doubles on the host, for the set-up. After a failure each function returns one with no
// rows.
#ifndef HX_SOLVE_MULTIGRID_MATRIX_H
#define HX_SOLVE_MULTIGRID_MATRIX_H

#include "core/runtime/device.h"

// By rows. A row's entries are in any order, and a column may occur twice.
typedef struct {
  int32_t rows, width;
  int32_t *starts, *columns;
  double *values;
} hx_matrix;

#define HX_EACH_ENTRY(k, matrix, row)                                                                        \
  for (int32_t k = (matrix).starts[row]; (k) < (matrix).starts[(row) + 1]; (k)++)

// With room for that many entries. Fill it row after row, with hx_matrix_begin_row and hx_matrix_put.
hx_matrix hx_matrix_make(hx_report *report, int64_t rows, int64_t width, int64_t entries);
void hx_matrix_free(hx_matrix matrix);

static inline void hx_matrix_begin_row(hx_matrix matrix, int32_t row) {
  matrix.starts[row + 1] = matrix.starts[row];
}

static inline void hx_matrix_put(hx_matrix matrix, int32_t row, int32_t column, double value) {
  matrix.columns[matrix.starts[row + 1]] = column;
  matrix.values[matrix.starts[row + 1]++] = value;
}

static inline int32_t hx_matrix_entries(hx_matrix matrix) {
  return matrix.rows ? matrix.starts[matrix.rows] : 0;
}

hx_matrix hx_matrix_transpose(hx_report *report, hx_matrix a);

// A row lists each column once, as first met, and adds its terms in the order of a's entries, then b's.
hx_matrix hx_matrix_product(hx_report *report, hx_matrix a, hx_matrix b);

// A copy in the back end's memory, in float.
hx_sparse_job hx_matrix_upload(hx_device *device, hx_matrix a);

#endif
