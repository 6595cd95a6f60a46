// Assembles more than 2^31 entries in one call on the back end that the argument names, and compares the
// first and the last element with ref. It needs 18 GB of device memory, and is skipped without them.
#include <hexact.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SKIPPED = 77, NODES = 512, POINTS = 8, MODES = 4, MOST_ELEMENTS = 8200 };

typedef struct {
  const char *name;
  bool dense, oriented;
  int components;
} problem;

static int32_t offsets[MOST_ELEMENTS * NODES];
static int8_t band[MOST_ELEMENTS * NODES * 3];
static double tables[MODES * POINTS * NODES], factors[MODES * MODES * MOST_ELEMENTS * POINTS];
static double got[4 * NODES * NODES], expected[4 * NODES * NODES];

static void check(hx_context *context, hx_status status) {
  if (status == HX_SUCCESS) return;
  puts(hx_context_message(context));
  exit(status == HX_ERROR_BACKEND || status == HX_ERROR_MEMORY ? SKIPPED : EXIT_FAILURE);
}

static hx_vector *borrow(hx_context *context, hx_memory memory, double *data, int64_t length) {
  hx_vector *vector = NULL;
  check(context, hx_vector_borrow(context, HX_F64, length, memory, data, &vector));
  return vector;
}

static hx_operator *make_operator(hx_context *context, const problem *p, int elements) {
  hx_vector *d = borrow(context, HX_HOST, factors, sizeof factors / sizeof *factors);
  hx_operator_options options = {.in.components = p->components, .factors = d, .shared = true};
  const hx_restriction_options numbering = {elements, NODES, offsets,
                                            .tridiagonal = p->oriented ? band : NULL};
  check(context, hx_restriction_create(context, &numbering, &options.in.restriction));
  check(context,
        p->dense
            ? hx_basis_dense(context, &(hx_dense_tables){MODES, POINTS, NODES, tables}, &options.in.basis)
            : hx_basis_lagrange(context, &(hx_lagrange_options){3, 8, .points = 2}, &options.in.basis));
  hx_operator *op = NULL;
  check(context, hx_operator_create(context, &options, &op));
  hx_release(options.in.basis);
  hx_release(options.in.restriction);
  hx_release(d);
  return op;
}

static bool is_right_at_both_ends(hx_context *tested, hx_context *ref, const problem *p) {
  const int elements = MOST_ELEMENTS / (p->components * p->components);
  hx_operator *op = make_operator(tested, p, elements), *oracle = make_operator(ref, p, elements);
  const int64_t size = hx_coo_entries(op, 0, 1);
  hx_vector *values = NULL, *wanted = borrow(ref, HX_HOST, expected, size);
  check(tested, hx_vector_create(tested, HX_F64, elements * size, &values));
  check(tested, hx_coo_values(op, 0, elements, values));
  bool right = elements * size > INT32_MAX + size;
  for (int e = 0; e < elements; e += elements - 1) {
    hx_vector *part =
        borrow(tested, hx_vector_memory(values), (double *)hx_vector_data(values) + e * size, size);
    check(tested, hx_vector_read(part, got));
    check(ref, hx_coo_values(oracle, e, 1, wanted));
    right &= memcmp(got, expected, (size_t)size * sizeof *got) == 0;
    hx_release(part);
  }
  printf("%s, %.4g entries as %s: %s\n", p->name, (double)(elements * size), hx_context_strategy(tested),
         right ? "right" : "WRONG");
  void *const objects[] = {wanted, values, oracle, op};
  for (size_t i = 0; i < sizeof objects / sizeof *objects; i++) hx_release(objects[i]);
  return right;
}

int main(int argc, char **argv) {
  static const problem problems[] = {{"tensor", false, false, 1},
                                     {"tensor, two components", false, false, 2},
                                     {"dense", true, false, 1},
                                     {"dense with T", true, true, 1}};
  hx_context *tested = NULL, *ref = NULL;
  hx_status status = hx_context_create(argv[argc - 1], &tested);
  check(tested, status);
  status = hx_context_create("ref", &ref);
  check(ref, status);
  for (int i = 0; i < MOST_ELEMENTS * NODES; i++) offsets[i] = i % 1009;
  for (int i = 0; i < MOST_ELEMENTS * NODES * 3; i++) band[i] = (int8_t)(i % 7 - 3);
  for (int i = 0; i < MODES * POINTS * NODES; i++) tables[i] = (i % 23 - 11) / (3.0 + i % 101);
  for (int i = 0; i < MODES * MODES * MOST_ELEMENTS * POINTS; i++)
    factors[i] = (i % 29 - 14) / (7.0 + i % 1013);
  int wrong = 0;
  for (size_t n = 0; n < sizeof problems / sizeof *problems; n++)
    wrong += !is_right_at_both_ends(tested, ref, &problems[n]);
  hx_release(ref);
  hx_release(tested);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
