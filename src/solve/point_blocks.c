#include "solve/point_blocks.h"
#include "core/assembly/matrices.h"
#include "core/runtime/agreement.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

typedef double square[HX_WIDEST_BLOCK][HX_WIDEST_BLOCK];

// The components of one block.
typedef struct {
  int first, size;
  int64_t shifts[HX_WIDEST_BLOCK]; // of their entries in a vector, from the first's
} bundle;

typedef struct {
  hx_call *call;
  hx_operator *op;
  int components, count, width; // count bundles, of which the largest has `width` components
  bundle *bundles;
  int32_t *bundle_at; // [row]: one more than that of the block whose first row this is, or 0
  int32_t *starts;    // [row + 1], of M^-1. A row of no block has just a 1
} layout;

// ---- Which entries are a block

static int64_t start_of(hx_term *term, int side, int component) {
  return hx_component_of(term, side, component).start;
}

static bool have_one_layout(const hx_operator *op, int components) {
  for (int n = 0; n < op->count; n++)
    for (int side = HX_IN; side <= HX_OUT; side++) {
      if (op->terms[n]->side[side].components != components) return false;
      for (int c = 0; c < components; c++)
        if (start_of(op->terms[n], side, c) != start_of(op->terms[0], HX_OUT, c)) return false;
    }
  return true;
}

static void bundle_components(layout *l, const hx_field_list *fields) {
  hx_term *term = l->op->terms[0];
  bundle *last = NULL;
  for (int f = 0, c = 0; f < fields->count; f++)
    for (int k = 0; k < fields->field[f].components; k++, c++) {
      if (!last || last->size == HX_WIDEST_BLOCK ||
          (k == 0 && fields->field[f].restriction != fields->field[f - 1].restriction))
        (last = &l->bundles[l->count++])->first = c;
      last->shifts[last->size++] = start_of(term, HX_OUT, c) - start_of(term, HX_OUT, last->first);
      if (last->size > l->width) l->width = last->size;
    }
}

// Across ranks a node may be in none of this rank's elements.
static void find_blocks(const layout *l, int b) {
  for (int n = 0; n < l->op->count; n++) {
    const hx_component first = hx_component_of(l->op->terms[n], HX_OUT, l->bundles[b].first);
    const hx_restriction *r = first.field->restriction;
    for (int64_t i = 0; i < (r->sharing ? r->sharing->nodes : hx_restriction_entries(r)); i++)
      l->bundle_at[r->sharing ? first.start + i : hx_entry_of(first, i)] = b + 1;
  }
}

static const bundle *bundle_at(const layout *l, int64_t row) {
  return l->bundle_at[row] ? &l->bundles[l->bundle_at[row] - 1] : NULL;
}

// False if two blocks share a row.
static bool count_entries(const layout *l) {
  for (int64_t row = 0; row < l->op->rows; row++) {
    const bundle *b = bundle_at(l, row);
    for (int i = 0; b && i < b->size; i++) {
      int32_t *count = &l->starts[row + b->shifts[i] + 1];
      if (*count) return false;
      *count = b->size;
    }
  }
  for (int64_t row = 0; row < l->op->rows; row++)
    l->starts[row + 1] = l->starts[row] + (l->starts[row + 1] ? l->starts[row + 1] : 1);
  return true;
}

static bool lay_out(layout *l) {
  static const char *const mismatch =
      "point-block Jacobi needs an operator whose terms all lay out the same components, on both sides";
  hx_report *report = l->call->report;
  const hx_field_list *fields = hx_operator_fields(l->op, HX_OUT);
  const int64_t rows = l->op->rows;
  l->components = fields->components;
  l->bundles = hx_call_allocate(l->call, l->components, sizeof *l->bundles);
  if (!l->bundles || !HX_REQUIRE(report, have_one_layout(l->op, l->components), "%s", mismatch)) return false;
  bundle_components(l, fields);
  if (!HX_REQUIRE(report, rows <= INT32_MAX / (l->width ? l->width : 1),
                  "%" PRId64 " rows in blocks of %d pass point-block Jacobi's limit of 2^31 - 1 entries",
                  rows, l->width))
    return false;
  l->bundle_at = hx_call_allocate(l->call, rows, sizeof *l->bundle_at);
  l->starts = hx_call_allocate(l->call, rows + 1, sizeof *l->starts);
  if (!l->bundle_at || !l->starts) return false;
  for (int b = 0; b < l->count; b++) find_blocks(l, b);
  return HX_REQUIRE(report, count_entries(l), "%s", mismatch);
}

static void make_pattern(hx_point_blocks *blocks, const layout *l) {
  hx_device *device = l->op->arena.device;
  const int64_t rows = l->op->rows, entries = l->starts[rows];
  int32_t *columns = hx_allocate(device->report, entries, sizeof *columns);
  for (int64_t row = 0; columns && row < rows; row++) columns[l->starts[row]] = (int32_t)row;
  for (int64_t row = 0; columns && row < rows; row++) {
    const bundle *b = bundle_at(l, row);
    for (int i = 0; b && i < b->size; i++)
      for (int j = 0; j < b->size; j++)
        columns[l->starts[row + b->shifts[i]] + j] = (int32_t)(row + b->shifts[j]);
  }
  hx_point_blocks_release(blocks, device);
  blocks->starts = hx_device_clone(device, l->starts, rows + 1, sizeof *l->starts);
  blocks->columns = hx_device_clone(device, columns, entries, sizeof *columns);
  blocks->values = hx_device_allocate(device, entries, hx_real_size(l->op->precision));
  hx_free(columns);
}

// ---- The values

// Collective. values = M, on the host, a column of every block at a time.
static void fetch_blocks(const layout *l, void *values) {
  hx_operator *op = l->op;
  const size_t size = hx_real_size(op->precision);
  int *partners = hx_call_allocate(l->call, l->components, sizeof *partners);
  char *host = hx_allocate(l->call->report, op->rows, size);
  void *column = hx_device_allocate(op->arena.device, op->rows, size);
  for (int j = 0; hx_agree(l->call) && partners && host && j < l->width; j++) {
    for (const bundle *b = l->bundles; b < l->bundles + l->count; b++)
      for (int i = 0; i < b->size; i++) partners[b->first + i] = j < b->size ? b->first + j : -1;
    hx_operator_run_pairs(op, partners, column);
    hx_device_copy(op->arena.device, HX_TO_HOST, host, column, (size_t)op->rows * size);
    for (int64_t row = 0; row < op->rows; row++)
      if (l->starts[row] + j < l->starts[row + 1])
        hx_host_set(values, op->precision, l->starts[row] + j, hx_host_get(host, op->precision, row));
  }
  hx_device_release(op->arena.device, column);
  hx_free(host);
}

static void swap_rows(int n, square a, int i, int k) {
  for (int j = 0; j < n; j++) {
    const double kept = a[i][j];
    a[i][j] = a[k][j];
    a[k][j] = kept;
  }
}

// Gauss-Jordan elimination with partial pivoting, once each row is divided by its largest entry. It uses up
// a. False if a pivot is only the rounding error of its column.
static bool invert(int n, square a, square inverse, double epsilon) {
  double sizes[HX_WIDEST_BLOCK] = {0};
  for (int i = 0; i < n; i++) {
    double largest = 0;
    for (int j = 0; j < n; j++) largest = fmax(largest, fabs(a[i][j]));
    if (!(largest > 0)) return false;
    for (int j = 0; j < n; j++) {
      a[i][j] /= largest;
      inverse[i][j] = i == j ? 1 / largest : 0;
      sizes[j] = fmax(sizes[j], fabs(a[i][j]));
    }
  }
  for (int k = 0; k < n; k++) {
    int best = k;
    for (int i = k + 1; i < n; i++)
      if (fabs(a[i][k]) > fabs(a[best][k])) best = i;
    swap_rows(n, a, k, best);
    swap_rows(n, inverse, k, best);
    const double pivot = a[k][k];
    if (!(fabs(pivot) > 64 * epsilon * sizes[k])) return false;
    for (int j = 0; j < n; j++) a[k][j] /= pivot, inverse[k][j] /= pivot;
    for (int i = 0; i < n; i++) {
      const double factor = -a[i][k];
      for (int j = 0; i != k && j < n; j++) {
        a[i][j] = fma(factor, a[k][j], a[i][j]);
        inverse[i][j] = fma(factor, inverse[k][j], inverse[i][j]);
      }
    }
  }
  return true;
}

// Masked rows and columns are the identity's. A singular block is taken as its diagonal, with 1 for 0.
static void invert_block(const layout *l, const bundle *b, int64_t row, const bool *mask, void *values) {
  const hx_precision precision = l->op->precision;
  square a, inverse;
  double diagonal[HX_WIDEST_BLOCK];
  for (int i = 0; i < b->size; i++)
    for (int j = 0; j < b->size; j++) {
      const bool is_masked = mask && (mask[row + b->shifts[i]] || mask[row + b->shifts[j]]);
      a[i][j] = is_masked ? i == j : hx_host_get(values, precision, l->starts[row + b->shifts[i]] + j);
      if (i == j) diagonal[i] = a[i][i] == 0 ? 1 : a[i][i];
    }
  const bool is_regular =
      invert(b->size, a, inverse, precision == HX_F64 ? DBL_EPSILON : (double)FLT_EPSILON);
  for (int i = 0; i < b->size; i++)
    for (int j = 0; j < b->size; j++)
      hx_host_set(values, precision, l->starts[row + b->shifts[i]] + j,
                  is_regular ? inverse[i][j]
                  : i == j   ? 1 / diagonal[i]
                             : 0);
}

// Rows of no block are gaps between the nodes.
static void invert_blocks(const layout *l, const bool *mask, void *values) {
  for (int64_t row = 0; row < l->op->rows; row++) {
    const bundle *b = bundle_at(l, row);
    if (b) invert_block(l, b, row, mask, values);
    else if (l->starts[row + 1] == l->starts[row] + 1)
      hx_host_set(values, l->op->precision, l->starts[row], 1);
  }
}

void hx_point_blocks_invert(hx_point_blocks *blocks, hx_call *call, hx_operator *op) {
  layout l = {.call = call, .op = op};
  if (!lay_out(&l)) return;
  if (!blocks->values) make_pattern(blocks, &l);
  const size_t size = hx_real_size(op->precision);
  const bool *mask = hx_operator_host_mask(op);
  void *values = hx_allocate(call->report, l.starts[op->rows], size);
  fetch_blocks(&l, values);
  if (hx_ok(call->report)) invert_blocks(&l, mask, values);
  hx_device_copy(op->arena.device, HX_TO_DEVICE, blocks->values, values, (size_t)l.starts[op->rows] * size);
  hx_free(values);
}

void hx_point_blocks_release(hx_point_blocks *blocks, hx_device *device) {
  hx_device_release(device, blocks->starts);
  hx_device_release(device, blocks->columns);
  hx_device_release(device, blocks->values);
  *blocks = (hx_point_blocks){0};
}

void hx_point_blocks_run(const hx_point_blocks *blocks, const hx_operator *op, const void *r, void *z) {
  HX_RUN(op->arena.device, op->precision, sparse,
         &(hx_sparse_job){op->rows, blocks->starts, blocks->columns, blocks->values, r, z});
}
