// Sparse matrices of small blocks of doubles, on the host, whose rows are spread over the ranks.
//
// How rows and columns are numbered depends on the partition. The order of a row's entries never does, and
// each sum follows it. After a failure a function returns a matrix that is good only for hx_sparse_free.
#ifndef HX_SOLVE_MULTIGRID_COARSE_SPARSE_H
#define HX_SOLVE_MULTIGRID_COARSE_SPARSE_H

#include "solve/multigrid/coarse/halo.h"

typedef struct {
  int32_t rows;
  int height, width; // of a block
  hx_halo halo;      // of the columns
  int32_t *starts, *columns;
  double *values; // [entry][height][width]
} hx_sparse;

#define HX_EACH_BLOCK(k, matrix, row)                                                                        \
  for (int32_t k = (matrix)->starts[row], k##_end = (matrix)->starts[(row) + 1]; (k) < k##_end; (k)++)

static inline double *hx_sparse_block(const hx_sparse *a, int32_t entry) {
  return a->values + (int64_t)entry * a->height * a->width;
}

// A loop over the rows.
static inline hx_loop hx_sparse_loop(const hx_sparse *a) {
  return (hx_loop){.items = a->rows, .weight = a->rows && a->starts ? a->starts[a->rows] / a->rows + 1 : 1};
}

// ---- Building. Each row is visited twice: to count its columns, and then to list them as they are first
// met.

typedef struct {
  int32_t *marks;   // [column]: one past its latest entry; or when counting, one past its latest row
  int32_t *columns; // the matrix's; NULL when counting
  double *values;   // the matrix's, which start as 0
  int32_t row, first, end;
  int part; // of the loop over the rows
} hx_sparse_row;

static inline void hx_row_count(hx_sparse_row *r, int32_t column) {
  r->end += r->marks[column] != r->row + 1;
  r->marks[column] = r->row + 1;
}

// The entry of a column, when not counting.
static inline int32_t hx_row_entry(hx_sparse_row *r, int32_t column) {
  if (r->marks[column] <= r->first) {
    r->columns[r->end] = column;
    r->marks[column] = ++r->end;
  }
  return r->marks[column] - 1;
}

// Either of the two. It returns the entry's block of `size` values, or NULL when counting.
static inline double *hx_row_visit(hx_sparse_row *r, int32_t column, int64_t size) {
  if (r->columns) return r->values + hx_row_entry(r, column) * size;
  hx_row_count(r, column);
  return NULL;
}

// Visits a row's columns, and returns its new end.
typedef int32_t hx_row_task(const void *job, hx_sparse_row row);

// Completes a matrix that has its rows, blocks and halo. `weight` is about the work of a row.
void hx_sparse_build(const hx_setup *setup, hx_sparse *a, int64_t weight, hx_row_task *task, const void *job);

// Collective. Drops the ghosts that no entry has, and connects the halo.
void hx_sparse_connect(const hx_setup *setup, hx_sparse *a);

void hx_sparse_free(const hx_setup *setup, hx_sparse *a);

// ---- Algebra. Each is collective, and leaves its result's halo to be connected.

// b, followed by the rows that are the ghosts of a connected halo.
hx_sparse hx_sparse_extend(const hx_setup *setup, const hx_sparse *b, const hx_halo *rows);

// A row's entries are in ascending order of the names of a's rows.
hx_sparse hx_sparse_transpose(const hx_setup *setup, const hx_sparse *a, const hx_key *names);

// (r a) p. Terms are met and added in the order of the left factor's entries, then the right's. r's halo must
// be connected.
hx_sparse hx_sparse_product(const hx_setup *setup, const hx_sparse *r, const hx_sparse *a,
                            const hx_sparse *p);

// For qsort, on items that start with a name.
int hx_by_name(const void *a, const void *b);

// ---- For those

// Turns the rows' lengths, at starts + 1, into starts, and makes room for the entries. False after a failure.
bool hx_sparse_reserve(const hx_setup *setup, hx_sparse *a);

// c += a b, where a is m x l and b is l x n.
static inline void hx_add_product(int m, int l, int n, const double *restrict a, const double *restrict b,
                                  double *restrict c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = c[i * n + j];
      for (int k = 0; k < l; k++) sum += a[i * l + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

#endif
