#include "support.h"

#include <float.h>
#include <stdlib.h>

hx_context *context;

typedef struct kept {
  struct kept *next;
  void (*release)(void *);
  void *pointer;
} kept;

static kept *pool;
static uint64_t random_state;

static void *keep_for(void (*release)(void *), void *pointer) {
  kept *entry = malloc(sizeof *entry);
  if (!entry || !pointer) abort();
  *entry = (kept){pool, release, pointer};
  pool = entry;
  return pointer;
}

void *keep(void *object) { return keep_for(hx_release, object); }
void *zeroed(int64_t count, size_t size) { return keep_for(free, calloc(count ? (size_t)count : 1, size)); }

int begin_test(void **state) {
  (void)state;
  random_state = 1;
  return hx_context_create("ref", &context) != HX_SUCCESS;
}

int end_test(void **state) {
  (void)state;
  for (kept *next; pool; pool = next) {
    next = pool->next;
    pool->release(pool->pointer);
    free(pool);
  }
  hx_release(context);
  return 0;
}

// ---- Assertions

void expect_at(hx_status got, hx_status expected, const char *words, const char *file, int line) {
  if (got == expected && strstr(hx_context_message(context), words)) return;
  print_error("got \"%s\" (%s), not \"%s\" (%s)\n", hx_status_name(got), hx_context_message(context),
              hx_status_name(expected), words);
  _fail(file, line);
}

void near_at(wide got, wide expected, wide tolerance, const char *file, int line) {
  if (fabsl(got - expected) <= tolerance) return;
  print_error("%.18Lg is not within %.3Lg of %.18Lg\n", got, tolerance, expected);
  _fail(file, line);
}

void bits_at(double got, double expected, const char *file, int line) {
  if (isnan(got) ? isnan(expected) : memcmp(&got, &expected, sizeof got) == 0) return;
  print_error("%a is not %a\n", got, expected);
  _fail(file, line);
}

void same_at(const hx_vector *got, const hx_vector *expected, const char *file, int line) {
  bits_at((double)hx_vector_length(got), (double)hx_vector_length(expected), file, line);
  for (int64_t i = 0; i < hx_vector_length(got); i++) bits_at(at(got, i), at(expected, i), file, line);
}

// ---- Data

double epsilon(hx_precision precision) { return precision == HX_F64 ? DBL_EPSILON : (double)FLT_EPSILON; }

int power(int base, int exponent) {
  int product = 1;
  while (exponent-- > 0) product *= base;
  return product;
}

// Marsaglia's xorshift, scrambled by a multiplication.
uint64_t random_bits(void) {
  random_state ^= random_state >> 12;
  random_state ^= random_state << 25;
  random_state ^= random_state >> 27;
  return random_state * 0x2545f4914f6cdd1d;
}

double random_real(void) { return (double)(random_bits() >> 11) * 0x1p-52 - 1; }

double *random_reals(int64_t count) {
  double *values = zeroed(count, sizeof *values);
  for (int64_t i = 0; i < count; i++) values[i] = random_real();
  return values;
}

hx_vector *vector_of(hx_precision precision, int64_t length, const double *values) {
  hx_vector *vector = NULL;
  ok(hx_vector_create(context, precision, length, &vector));
  for (int64_t i = 0; values && i < length; i++) set(vector, i, values[i]);
  return keep(vector);
}

hx_vector *random_vector(hx_precision precision, int64_t length) {
  hx_vector *vector = vector_of(precision, length, NULL);
  for (int64_t i = 0; i < length; i++) set(vector, i, random_real());
  return vector;
}

hx_vector *copy_of(const hx_vector *vector) {
  hx_vector *copy = vector_of(hx_vector_precision(vector), hx_vector_length(vector), NULL);
  ok(hx_vector_copy(vector, copy));
  return copy;
}

hx_vector *part_of(const hx_vector *whole, int index, int parts) {
  const hx_precision precision = hx_vector_precision(whole);
  const int64_t length = hx_vector_length(whole) / parts, size = precision == HX_F64 ? 8 : 4;
  hx_vector *part = NULL;
  ok(hx_vector_borrow(context, precision, length, HX_HOST,
                      (char *)hx_vector_data(whole) + index * length * size, &part));
  return keep(part);
}

hx_vector **parts_of(const hx_vector *whole, int parts) {
  hx_vector **list = zeroed(parts, sizeof(hx_vector *));
  for (int i = 0; i < parts; i++) list[i] = part_of(whole, i, parts);
  return list;
}

double at(const hx_vector *vector, int64_t i) {
  const void *data = hx_vector_data(vector);
  return hx_vector_precision(vector) == HX_F64 ? ((const double *)data)[i] : (double)((const float *)data)[i];
}

void set(hx_vector *vector, int64_t i, double value) {
  if (hx_vector_precision(vector) == HX_F64) ((double *)hx_vector_data(vector))[i] = value;
  else ((float *)hx_vector_data(vector))[i] = (float)value;
}

wide inner(const hx_vector *a, const hx_vector *b) {
  assert_int_equal(hx_vector_length(a), hx_vector_length(b));
  wide sum = 0;
  for (int64_t i = 0; i < hx_vector_length(a); i++) sum += (wide)at(a, i) * (wide)at(b, i);
  return sum;
}

double largest(const hx_vector *vector) {
  double most = 0;
  for (int64_t i = 0; i < hx_vector_length(vector); i++) {
    assert_true(isfinite(at(vector, i)));
    most = fmax(most, fabs(at(vector, i)));
  }
  return most;
}

// ---- Objects

hx_basis *lagrange(hx_lagrange_options options) {
  hx_basis *basis = NULL;
  ok(hx_basis_lagrange(context, &options, &basis));
  return keep(basis);
}

hx_basis_tables tables_of(const hx_basis *basis) {
  hx_basis_tables tables;
  ok(hx_basis_get_tables(basis, &tables));
  return tables;
}

hx_space *box_space(hx_box_options box, hx_space_options options) {
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  ok(hx_mesh_box(context, &box, &mesh));
  ok(hx_space_create(keep(mesh), &options, &space));
  return keep(space);
}

hx_vector *geometry_of(hx_space *space, hx_precision precision, hx_quantity quantity) {
  const int d = tables_of(hx_space_basis(space)).dimension;
  const int planes = quantity <= HX_POINT_COORDINATES ? d : quantity == HX_COFACTORS ? d * d : 1;
  const int64_t each = quantity == HX_NODE_COORDINATES ? hx_space_nodes(space) : hx_space_points(space);
  hx_vector *out = vector_of(precision, planes * each, NULL);
  ok(hx_space_geometry(space, quantity, out));
  return out;
}

bool *boundary_of(const hx_space *space, int components) {
  bool *mask = zeroed(components * hx_space_nodes(space), sizeof *mask);
  for (int c = 0; c < components; c++) ok(hx_space_mark(space, NULL, mask + c * hx_space_nodes(space)));
  return mask;
}

hx_operator *helmholtz(hx_space *space, hx_helmholtz_options options) {
  hx_operator *op = NULL;
  ok(hx_operator_helmholtz(space, &options, &op));
  return keep(op);
}

hx_operator *sum_of(hx_operator *a, hx_operator *b) {
  hx_operator *sum = NULL;
  ok(hx_operator_sum(context, 2, (hx_operator *[]){a, b}, &sum));
  return keep(sum);
}

hx_vector *act(hx_operator *op, hx_action action, const hx_vector *in) {
  hx_vector *out = vector_of(hx_vector_precision(in), hx_operator_rows(op), NULL);
  ok(hx_vector_fill(out, (double)NAN));
  ok(hx_operator_act(op, action, in, out));
  return out;
}
