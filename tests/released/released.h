// What the recorded C programs share. Like them, it uses the API of 0.1 alone.
#ifndef HEXACT_RELEASED_H
#define HEXACT_RELEASED_H

#include <hexact.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static hx_context *context;
static hx_precision precision; // of the vectors made below
static void *handles[256];     // to release when a case ends
static int handle_count;

static inline void check(hx_status status) {
  if (status == HX_SUCCESS) return;
  fprintf(stderr, "%s: %s\n", hx_status_name(status), hx_context_message(context));
  exit(EXIT_FAILURE);
}

static inline void *keep(void *handle) {
  if (handle_count == sizeof handles / sizeof *handles) abort();
  return handles[handle_count++] = handle;
}

// Runs a case under its title, in both precisions.
static inline void run(const char *title, void (*program)(void)) {
  for (precision = HX_F64; precision <= HX_F32; precision++) {
    printf("%s, in %s\n", title, precision == HX_F64 ? "double" : "float");
    check(hx_context_create(NULL, &context));
    program();
    while (handle_count) hx_release(handles[--handle_count]);
    hx_release(context);
  }
}

static inline void *allocate(int64_t count, size_t size) {
  void *memory = calloc((size_t)count, size);
  if (!memory) abort();
  return memory;
}

// ---- Data

static inline hx_vector *zeros(int64_t length) {
  hx_vector *vector = NULL;
  check(hx_vector_create(context, precision, length, &vector));
  return keep(vector);
}

// In [-1/2, 1/2).
static inline hx_vector *noise(int64_t length, uint64_t seed) {
  hx_vector *vector = zeros(length);
  check(hx_vector_randomize(vector, length, 1, seed));
  return vector;
}

// In [1/2, 3/2).
static inline hx_vector *positive_noise(int64_t length, uint64_t seed) {
  hx_vector *vector = noise(length, seed), *ones = zeros(length);
  check(hx_vector_fill(ones, 1));
  check(hx_step_direction(1, (hx_scalars){.values = &(double){1}}, &ones, &vector, &vector));
  return vector;
}

static inline hx_space *box_space(hx_box_options box, hx_space_options options) {
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  check(hx_mesh_box(context, &box, &mesh));
  check(hx_space_create(keep(mesh), &options, &space));
  return keep(space);
}

static inline hx_operator *helmholtz(hx_space *space, hx_helmholtz_options options) {
  hx_operator *op = NULL;
  options.precision = precision;
  check(hx_operator_helmholtz(space, &options, &op));
  return keep(op);
}

static inline hx_operator *sum_of(int count, hx_operator *const terms[]) {
  hx_operator *sum = NULL;
  check(hx_operator_sum(context, count, terms, &sum));
  return keep(sum);
}

// ---- Results

static inline void print_digest(const char *name, const hx_vector *vector) {
  uint64_t digest = 0;
  check(hx_vector_digest(vector, hx_vector_length(vector), 1, &digest));
  printf("  %-16s %016" PRIx64 "\n", name, digest);
}

// The count, and a sum in which each index is weighted by its place.
static inline void print_indices(const char *name, int64_t count, const int64_t *indices) {
  int64_t sum = 0;
  for (int64_t i = 0; i < count; i++) sum += (i + 1) * indices[i];
  printf("  %-16s %" PRId64 " %" PRId64 "\n", name, count, sum);
}

static inline void print_actions(hx_operator *op) {
  static const char *const names[] = {"apply", "add", "transpose", "transpose-add"};
  const int64_t rows = hx_operator_rows(op), columns = hx_operator_columns(op);
  for (hx_action action = HX_APPLY; action <= HX_TRANSPOSE_ADD; action++) {
    const bool transposed = action >= HX_TRANSPOSE;
    hx_vector *out = noise(transposed ? columns : rows, 2);
    check(hx_operator_act(op, action, noise(transposed ? rows : columns, 1), out));
    print_digest(names[action], out);
  }
}

static inline void print_diagonal(hx_operator *op) {
  hx_vector *diagonal = zeros(hx_operator_rows(op));
  check(hx_operator_diagonal(op, diagonal));
  print_digest("diagonal", diagonal);
}

// Of all elements but the first.
static inline void print_coo(hx_operator *op) {
  const int64_t count = hx_operator_elements(op) - 1, entries = hx_coo_entries(op, 1, count);
  hx_vector *values = zeros(entries);
  int64_t *indices = allocate(2 * entries, sizeof *indices);
  check(hx_coo_values(op, 1, count, values));
  check(hx_coo_indices(op, 1, count, HX_INT64, HX_HOST, indices, indices + entries));
  print_digest("coo values", values);
  print_indices("coo indices", 2 * entries, indices);
  free(indices);
}

static inline void print_csr(hx_operator *op) {
  hx_csr *csr = NULL;
  check(hx_csr_create(op, &csr));
  const int64_t starts = hx_csr_rows(keep(csr)) + 1, entries = hx_csr_entries(csr);
  hx_vector *values = zeros(entries);
  int64_t *indices = allocate(starts + entries, sizeof *indices);
  check(hx_csr_values(csr, values));
  check(hx_csr_indices(csr, HX_INT64, HX_HOST, indices, indices + starts));
  print_digest("csr values", values);
  print_indices("csr indices", starts + entries, indices);
  free(indices);
}

// All that a square operator gives short of a solve.
static inline void print_operator(hx_operator *op) {
  print_actions(op);
  print_diagonal(op);
  print_coo(op);
  print_csr(op);
}

// CG under Jacobi. The source, the first guess and any boundary values are noise.
static inline void print_solve(hx_operator *op) {
  hx_vector *b = noise(hx_operator_rows(op), 3), *x = noise(hx_operator_rows(op), 4);
  const hx_cg_options options = {
      .op = op, .preconditioner = HX_PRECONDITIONER_JACOBI, .rtol = precision == HX_F64 ? 1e-9 : 1e-4};
  hx_cg_result result;
  check(hx_cg_solve(&options, 1, &b, &x, &result));
  print_digest("solution", x);
  printf("  %-16s %" PRId64 ", to %a of %a, less %a\n", "iterations", result.iterations, result.last_residual,
         result.rhs_norm, result.removed_source);
}

#endif
