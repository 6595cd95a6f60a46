#include "matrices.h"

matrix zero_matrix(int64_t rows, int64_t columns) {
  return (matrix){rows, columns, zeroed(rows * columns, sizeof(wide))};
}

hx_restriction *restriction_of(hx_restriction_options options) {
  hx_restriction *restriction = NULL;
  ok(hx_restriction_create(context, &options, &restriction));
  return keep(restriction);
}

hx_basis *dense_basis(hx_dense_tables tables) {
  hx_basis *basis = NULL;
  ok(hx_basis_dense(context, &tables, &basis));
  return keep(basis);
}

hx_operator *operator_of(hx_operator_options options) {
  hx_operator *op = NULL;
  ok(hx_operator_create(context, &options, &op));
  return keep(op);
}

hx_csr *csr_of(hx_operator *op) {
  hx_csr *csr = NULL;
  ok(hx_csr_create(op, &csr));
  return keep(csr);
}

static hx_vector *undefined_vector(hx_precision precision, int64_t length) {
  hx_vector *vector = vector_of(precision, length, NULL);
  ok(hx_vector_fill(vector, (double)NAN));
  return vector;
}

hx_vector *coo_values(hx_operator *op, hx_precision precision) {
  hx_vector *values = undefined_vector(precision, hx_coo_entries(op, 0, hx_operator_elements(op)));
  ok(hx_coo_values(op, 0, hx_operator_elements(op), values));
  return values;
}

matrix from_coo(hx_operator *op, hx_precision precision) {
  const hx_vector *values = coo_values(op, precision);
  const int64_t entries = hx_vector_length(values);
  int64_t *rows = zeroed(entries, sizeof *rows), *columns = zeroed(entries, sizeof *columns);
  ok(hx_coo_indices(op, 0, hx_operator_elements(op), HX_INT64, HX_HOST, rows, columns));
  const matrix a = zero_matrix(hx_operator_rows(op), hx_operator_columns(op));
  for (int64_t k = 0; k < entries; k++) *entry(a, rows[k], columns[k]) += (wide)at(values, k);
  return a;
}

matrix from_csr(hx_operator *op, hx_csr *csr, hx_precision precision) {
  const matrix a = zero_matrix(hx_operator_rows(op), hx_operator_columns(op));
  hx_vector *values = undefined_vector(precision, hx_csr_entries(csr));
  int32_t *starts = zeroed(a.rows + 1, sizeof *starts),
          *columns = zeroed(hx_csr_entries(csr), sizeof *columns);
  ok(hx_csr_values(csr, values));
  ok(hx_csr_indices(csr, HX_INT32, HX_HOST, starts, columns));
  assert_int_equal(starts[0], 0);
  assert_int_equal(starts[a.rows], hx_csr_entries(csr));
  for (int64_t row = 0; row < a.rows; row++)
    for (int32_t k = starts[row]; k < starts[row + 1]; k++) {
      assert_in_range(columns[k], k > starts[row] ? columns[k - 1] + 1 : 0, a.columns - 1);
      *entry(a, row, columns[k]) = (wide)at(values, k);
    }
  return a;
}

static wide tolerance_of(matrix a, hx_precision precision) {
  wide most = 0;
  for (int64_t i = 0; i < a.rows * a.columns; i++) most = fmaxl(most, fabsl(a.entries[i]));
  assert_true(most > 0);
  return 30 * most * (wide)epsilon(precision);
}

void assert_matrices_near(matrix got, matrix expected, hx_precision precision) {
  assert_int_equal(got.rows, expected.rows);
  assert_int_equal(got.columns, expected.columns);
  const wide tolerance = tolerance_of(expected, precision);
  for (int64_t i = 0; i < got.rows * got.columns; i++)
    assert_near(got.entries[i], expected.entries[i], tolerance);
}

static void assert_acts_as(hx_operator *op, hx_precision precision, hx_action action, matrix a) {
  const bool transpose = action >= HX_TRANSPOSE, add = action == HX_ADD || action == HX_TRANSPOSE_ADD;
  const int64_t inputs = transpose ? a.rows : a.columns, outputs = transpose ? a.columns : a.rows;
  const hx_vector *in = random_vector(precision, inputs), *old = random_vector(precision, outputs);
  hx_vector *out = copy_of(old);
  ok(hx_operator_act(op, action, in, out));
  const wide tolerance = 3 * tolerance_of(a, precision) + 8 * (wide)epsilon(precision);
  for (int64_t i = 0; i < outputs; i++) {
    wide sum = add ? (wide)at(old, i) : 0;
    for (int64_t j = 0; j < inputs; j++)
      sum += *(transpose ? entry(a, j, i) : entry(a, i, j)) * (wide)at(in, j);
    assert_near(at(out, i), sum, tolerance);
  }
}

void assert_is_matrix(hx_operator *op, hx_precision precision, matrix expected) {
  assert_matrices_near(from_csr(op, csr_of(op), precision), expected, precision);
  for (hx_action action = HX_APPLY; action <= HX_TRANSPOSE_ADD; action++)
    assert_acts_as(op, precision, action, expected);
  if (expected.rows != expected.columns) return;
  hx_vector *diagonal = undefined_vector(precision, expected.rows);
  ok(hx_operator_diagonal(op, diagonal));
  const wide tolerance = tolerance_of(expected, precision);
  for (int64_t i = 0; i < expected.rows; i++) assert_near(at(diagonal, i), *entry(expected, i, i), tolerance);
}
