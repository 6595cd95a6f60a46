#include "solve/multigrid/matrix.h"

#include <inttypes.h>

hx_matrix hx_matrix_make(hx_report *report, int64_t rows, int64_t width, int64_t entries) {
  if (!hx_ok(report) || !HX_REQUIRE(report, rows < INT32_MAX && entries <= INT32_MAX,
                                    "multigrid needs a matrix of %" PRId64 " rows and %" PRId64
                                    " entries, past the limit of 2^31 - 1",
                                    rows, entries))
    return (hx_matrix){0};
  const hx_matrix matrix = {(int32_t)rows, (int32_t)width, hx_allocate(report, rows + 1, sizeof(int32_t)),
                            hx_allocate(report, entries, sizeof(int32_t)),
                            hx_allocate(report, entries, sizeof(double))};
  if (hx_ok(report)) return matrix;
  hx_matrix_free(matrix);
  return (hx_matrix){0};
}

void hx_matrix_free(hx_matrix matrix) {
  hx_free(matrix.starts);
  hx_free(matrix.columns);
  hx_free(matrix.values);
}

hx_matrix hx_matrix_transpose(hx_report *report, hx_matrix a) {
  const hx_matrix t = hx_matrix_make(report, a.width, a.rows, hx_matrix_entries(a));
  if (!t.rows) return t;
  for (int32_t k = 0; k < hx_matrix_entries(a); k++) t.starts[a.columns[k] + 1]++;
  for (int32_t row = 0, total = 0; row < t.rows; row++) { // each row ends where it starts, until it is filled
    const int32_t count = t.starts[row + 1];
    t.starts[row + 1] = total;
    total += count;
  }
  for (int32_t row = 0; row < a.rows; row++)
    HX_EACH_ENTRY (k, a, row) hx_matrix_put(t, a.columns[k], row, a.values[k]);
  return t;
}

// Gustavson's algorithm. It counts first, and marks[column] is then the last row that had it, from 1; next it
// is one past that entry's place.
hx_matrix hx_matrix_product(hx_report *report, hx_matrix a, hx_matrix b) {
  int32_t *marks = hx_ok(report) ? hx_allocate(report, b.width, sizeof *marks) : NULL;
  if (!marks) return (hx_matrix){0};
  int64_t entries = 0;
  for (int32_t row = 0; row < a.rows; row++)
    HX_EACH_ENTRY (k, a, row)
      HX_EACH_ENTRY (l, b, a.columns[k]) {
        entries += marks[b.columns[l]] != row + 1;
        marks[b.columns[l]] = row + 1;
      }
  for (int32_t column = 0; column < b.width; column++) marks[column] = 0;
  const hx_matrix c = hx_matrix_make(report, a.rows, b.width, entries);
  for (int32_t row = 0; row < c.rows; row++) {
    hx_matrix_begin_row(c, row);
    HX_EACH_ENTRY (k, a, row)
      HX_EACH_ENTRY (l, b, a.columns[k]) {
        int32_t *mark = &marks[b.columns[l]];
        if (*mark <= c.starts[row]) {
          hx_matrix_put(c, row, b.columns[l], 0);
          *mark = c.starts[row + 1];
        }
        c.values[*mark - 1] += a.values[k] * b.values[l];
      }
  }
  hx_free(marks);
  return c;
}

hx_sparse_job hx_matrix_upload(hx_device *device, hx_matrix a) {
  const int32_t entries = hx_matrix_entries(a);
  float *values = hx_allocate(device->report, entries, sizeof *values);
  for (int32_t k = 0; values && k < entries; k++) values[k] = (float)a.values[k];
  const hx_sparse_job job = {a.rows, hx_device_clone(device, a.starts, a.rows + 1, sizeof *a.starts),
                             hx_device_clone(device, a.columns, entries, sizeof *a.columns),
                             .values = hx_device_clone(device, values, entries, sizeof *values)};
  hx_free(values);
  return job;
}
