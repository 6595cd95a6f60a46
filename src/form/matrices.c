// The functions of vectors and matrices.
#include "form/built_in.h"

enum { MAX_INVERTED = 6, MAX_SQUARE = 32 }; // rows: cofactors cost n!, and a value has at most 32^2 entries

hx_wire hx_inner_product(hx_builder *builder, int count, const hx_wire *a, int a_stride, const hx_wire *b,
                         int b_stride) {
  hx_wire sum = hx_multiply(builder, a[0], b[0]);
  for (int n = 1; n < count; n++) sum = hx_multiply_add(builder, a[n * a_stride], b[n * b_stride], sum);
  return sum;
}

// NOLINTBEGIN(misc-no-recursion): at most MAX_INVERTED deep

static hx_wire determinant(hx_builder *builder, int n, const hx_wire *a);

// The minor takes its rows and columns cyclically from those after (i, j), so it needs no sign if n is odd.
static hx_wire cofactor(hx_builder *builder, int n, const hx_wire *a, int i, int j) {
  const int m = n - 1;
  if (!m) return HX_ONE;
  hx_wire rest[MAX_INVERTED * MAX_INVERTED] = {HX_ZERO};
  for (int r = 0; r < m; r++)
    for (int c = 0; c < m; c++) rest[r * m + c] = a[(i + 1 + r) % n * n + (j + 1 + c) % n];
  const hx_wire value = determinant(builder, m, rest);
  return m * (i + j) % 2 ? hx_negate(builder, value) : value;
}

// By the last row.
static hx_wire determinant(hx_builder *builder, int n, const hx_wire *a) {
  hx_wire cofactors[MAX_INVERTED] = {HX_ZERO};
  for (int j = 0; j < n; j++) cofactors[j] = cofactor(builder, n, a, n - 1, j);
  return hx_inner_product(builder, n, &a[(n - 1) * n], 1, cofactors, 1);
}

// NOLINTEND(misc-no-recursion)

hx_wire hx_cofactor_matrix(hx_builder *builder, int n, const hx_wire *a, hx_wire *cofactors) {
  for (int k = 0; k < n * n; k++) cofactors[k] = cofactor(builder, n, a, k / n, k % n);
  return determinant(builder, n, a);
}

// ---- Products

static hx_tensor inner(hx_unroller *u, const hx_tensor *a) {
  if (!hx_same_shape(a[0].shape, a[1].shape)) return hx_refuse_shapes(u, a, "equal shapes");
  return hx_scalar(u, hx_inner_product(u->builder, hx_entries(a->shape), a[0].at, 1, a[1].at, 1));
}

static hx_tensor dot(hx_unroller *u, const hx_tensor *a) {
  if (a->shape.rank == 1 && hx_same_shape(a[0].shape, a[1].shape)) return inner(u, a);
  const bool has_matrix = a[0].shape.rank == 2 || a[1].shape.rank == 2;
  return hx_refuse_shapes(
      u, a, has_matrix ? "two vectors (matrices have `*` and `inner`)" : "two vectors of one length");
}

// The selection gives it the derivative 0 at 0.
static hx_tensor norm(hx_unroller *u, const hx_tensor *a) {
  hx_builder *b = u->builder;
  const hx_wire square = hx_inner_product(b, hx_entries(a->shape), a->at, 1, a->at, 1);
  return hx_scalar(u, hx_select(b, square, hx_unary(b, HX_OP_SQRT, square), HX_ZERO));
}

static hx_tensor outer(hx_unroller *u, const hx_tensor *a) {
  if (a[0].shape.rank != 1 || a[1].shape.rank != 1) return hx_refuse_shapes(u, a, "two vectors");
  const int rows = a[0].shape.extents[0], columns = a[1].shape.extents[0];
  if (!hx_fits(u, (int64_t)rows * columns)) return a[0];
  hx_wire *at = hx_new_entries(u, rows * columns);
  for (int n = 0; n < rows * columns; n++)
    at[n] = hx_multiply(u->builder, a[0].at[n / columns], a[1].at[n % columns]);
  return (hx_tensor){.shape = hx_matrix_of(rows, columns), .at = at};
}

// The determinant of (a, b), or the cofactors of a third row below them.
static hx_tensor cross(hx_unroller *u, const hx_tensor *a) {
  const int n = a->shape.extents[0];
  if (a->shape.rank != 1 || !hx_same_shape(a[0].shape, a[1].shape) || n < 2 || n > 3)
    return hx_refuse_shapes(u, a, "two vectors of 2, or two of 3");
  hx_wire rows[9] = {HX_ZERO};
  for (int k = 0; k < 2 * n; k++) rows[k] = a[k / n].at[k % n];
  if (n == 2) return hx_scalar(u, determinant(u->builder, 2, rows));
  hx_wire *at = hx_new_entries(u, 3);
  for (int j = 0; j < 3; j++) at[j] = cofactor(u->builder, 3, rows, 2, j);
  return (hx_tensor){.shape = a->shape, .at = at};
}

// ---- Matrices

static hx_tensor transpose(hx_unroller *u, const hx_tensor *a) {
  if (a->shape.rank != 2) return hx_refuse_shapes(u, a, "a matrix");
  const int rows = a->shape.extents[1], columns = a->shape.extents[0];
  hx_wire *at = hx_new_entries(u, rows * columns);
  for (int n = 0; n < rows * columns; n++) at[n] = a->at[n % columns * rows + n / columns];
  return (hx_tensor){.shape = hx_matrix_of(rows, columns), .at = at};
}

// Its rows, or 0 after a refusal.
static int square_size(hx_unroller *u, const hx_tensor *a, int most) {
  const int n = a->shape.extents[0];
  if (!hx_same_shape(a->shape, hx_matrix_of(n, n))) hx_refuse_shapes(u, a, "a square matrix");
  else if (HX_REQUIRE(u->report, n <= most, "`%s` takes at most %d rows, not %d", hx_rule_name(u), most, n))
    return n;
  return 0;
}

static hx_tensor trace(hx_unroller *u, const hx_tensor *a) {
  const int n = square_size(u, a, MAX_SQUARE);
  hx_wire sum = HX_ZERO;
  for (int i = 0; i < n; i++) sum = hx_add(u->builder, sum, a->at[i * n + i]);
  return hx_scalar(u, sum);
}

static hx_tensor sym(hx_unroller *u, const hx_tensor *a) {
  hx_builder *b = u->builder;
  const int n = square_size(u, a, MAX_SQUARE);
  hx_wire *at = hx_new_entries(u, n * n);
  for (int i = 0; i < n; i++) {
    at[i * n + i] = a->at[i * n + i];
    for (int j = i + 1; j < n; j++)
      at[i * n + j] = at[j * n + i] =
          hx_multiply(b, hx_constant(b, 0.5), hx_add(b, a->at[i * n + j], a->at[j * n + i]));
  }
  return (hx_tensor){.shape = a->shape, .at = at};
}

static hx_tensor det(hx_unroller *u, const hx_tensor *a) {
  const int n = square_size(u, a, MAX_INVERTED);
  return n ? hx_scalar(u, determinant(u->builder, n, a->at)) : *a;
}

static hx_tensor inv(hx_unroller *u, const hx_tensor *a) {
  hx_builder *b = u->builder;
  const int n = square_size(u, a, MAX_INVERTED);
  if (!n) return *a;
  hx_wire cofactors[MAX_INVERTED * MAX_INVERTED], *at = hx_new_entries(u, n * n);
  const hx_wire reciprocal = hx_quotient(b, HX_ONE, hx_cofactor_matrix(b, n, a->at, cofactors));
  for (int k = 0; k < n * n; k++) at[k] = hx_multiply(b, reciprocal, cofactors[k % n * n + k / n]);
  return (hx_tensor){.shape = a->shape, .at = at};
}

static hx_tensor identity(hx_unroller *u, const hx_tensor *a) {
  const int n =
      u->step->count ? hx_whole_number(u, *a, "the size of an identity", 1, MAX_SQUARE) : u->dimension;
  hx_wire *at = hx_new_entries(u, n * n);
  for (int i = 0; i < n; i++) at[i * n + i] = HX_ONE;
  return (hx_tensor){.shape = hx_matrix_of(n, n), .at = at};
}

const hx_built_in hx_matrix_functions[] = {
    {.name = "dot", .count = 2, .apply = dot},
    {.name = "inner", .count = 2, .apply = inner},
    {.name = "norm", .count = 1, .apply = norm},
    {.name = "outer", .count = 2, .apply = outer},
    {.name = "cross", .count = 2, .apply = cross},
    {.name = "transpose", .count = 1, .apply = transpose},
    {.name = "trace", .count = 1, .apply = trace},
    {.name = "sym", .count = 1, .apply = sym},
    {.name = "det", .count = 1, .apply = det},
    {.name = "inv", .count = 1, .apply = inv},
    {.name = "identity", .count = 1, .apply = identity},
    {.name = "I", .apply = identity},
    {0},
};
