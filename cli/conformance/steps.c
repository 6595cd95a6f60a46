// Vectors, and the steps of conjugate gradients.
#include "cases.h"

#include <inttypes.h>
#include <math.h>

// `count` vectors of `length` entries, which hold components of `column` entries each.
typedef struct {
  int count;
  int64_t column, length;
} fields;

static int64_t draw_length(trial *t, int columns) {
  const int64_t wish = t->variant.elements;
  const int64_t length = wish == LARGE ? LARGE / columns
                         : wish < 7    ? wish
                                       : wish * of_case(t, "length", 1, 99);
  describe(t, "length %" PRId64, length);
  return length;
}

// The kernels take four components at a time, so there are fewer, four, and more.
static fields draw_fields(trial *t, int sets) {
  const int components = (int[]){1, 3, 6, 2, 4, 9, 5}[t->shape % 7];
  const int count = of_case(t, "separate", 0, 2) ? components : 1;
  const int64_t column = draw_length(t, components * sets);
  describe(t, ", %d components in %d vectors", components, count);
  return (fields){count, column, components / count * column};
}

// Doubles on the host or in the context's memory, wherever the vectors are.
static hx_vector *scalars(trial *t, const char *name, int count, bool is_output) {
  const bool on_host = of_case(t, name, 0, 1);
  describe(t, ", %s on the %s", name, on_host ? "host" : "device");
  double *values = draw_values(t, name, count, DATA_PLAIN);
  if (t->variant.data == DATA_TINY && count > 0 && of_case(t, "zero", 0, 2) == 0) values[0] *= 0;
  return place(t, name, count, values, (placement){HX_F64, on_host, .is_output = is_output});
}

static hx_scalars draw_scalars(trial *t, const char *name, int count) {
  const hx_vector *values = scalars(t, name, count, false);
  return (hx_scalars){hx_vector_data(values), hx_vector_memory(values)};
}

// The value, and for some cases the accumulator's words after it.
static hx_total draw_total(trial *t) {
  const bool accumulator = of_case(t, "accumulator", 0, 1);
  const hx_vector *total = scalars(t, "total", 1 + (accumulator ? sizeof(hx_sum) / sizeof(double) : 0), true);
  double *value = hx_vector_data(total);
  return (hx_total){value, accumulator ? (void *)(value + 1) : NULL, hx_vector_memory(total)};
}

// Also widens the data of half the plain cases, since only sums care.
static const hx_vector *draw_weights(trial *t, fields f) {
  if (t->variant.data == DATA_PLAIN && of_case(t, "wide", 0, 1)) t->variant.data = DATA_WIDE;
  if (of_case(t, "weighted", 0, 1)) return NULL;
  describe(t, ", weighted");
  return finite_input(t, "weights", f.column, 1);
}

void fill_case(trial *t) {
  const double values[] = {0.1, -0.0, 0x1p-140, 0x1p-1060, (double)INFINITY, (double)NAN};
  must(t, hx_vector_fill(output(t, "out", draw_length(t, 1)),
                         values[of_case(t, "value", 0, COUNT(values) - 1)]));
}

// Between the host and the context's memory too.
void copy_case(trial *t) {
  const int64_t length = draw_length(t, 1);
  const hx_vector *in = input(t, "in", length);
  t->variant.staged = of_case(t, "to the host", 0, 1);
  must(t, hx_vector_copy(in, output(t, "out", length)));
}

void multiply_case(trial *t) {
  const int64_t length = draw_length(t, 1);
  hx_vector *out = output(t, "out", length);
  const int in_place = of_case(t, "in place", 0, 3);
  must(t, hx_vector_multiply(in_place & 1 ? out : input(t, "a", length),
                             in_place & 2 ? out : input(t, "b", length), out));
}

void product_case(trial *t) {
  const fields f = draw_fields(t, 1);
  must(t, hx_step_product(f.count, list_of(t, input, "a", f.count, f.length),
                          list_of(t, input, "b", f.count, f.length), output(t, "t", f.column)));
}

void dot_case(trial *t) {
  const fields f = draw_fields(t, 1);
  const hx_vector *weights = draw_weights(t, f);
  hx_vector **a = list_of(t, input, "a", f.count, f.length);
  hx_vector **b = of_case(t, "norm", 0, 3) ? list_of(t, input, "b", f.count, f.length) : a;
  must(t, hx_step_dot(f.count, a, b, weights, draw_total(t)));
}

void direction_case(trial *t) {
  const fields f = draw_fields(t, 1);
  const int in_place = of_case(t, "in place", 0, 2);
  hx_vector **p_new = list_of(t, output, "p_new", f.count, f.length);
  hx_vector **p_old = in_place == 1 ? p_new : list_of(t, input, "p_old", f.count, f.length);
  hx_vector **z = in_place == 2 ? p_new : list_of(t, input, "z", f.count, f.length);
  must(t, hx_step_direction(f.count, draw_scalars(t, "beta", 1), p_old, z, p_new));
}

void residual_case(trial *t) {
  const fields f = draw_fields(t, 1);
  const hx_vector *weights = draw_weights(t, f);
  must(t, hx_step_residual(f.count, draw_scalars(t, "alpha", 1), list_of(t, input, "ap", f.count, f.length),
                           list_of(t, output, "r", f.count, f.length), weights, draw_total(t)));
}

void solution_case(trial *t) {
  const int directions = (3 + 7 * t->shape) % 11;
  const fields f = draw_fields(t, directions / 4 + 1);
  describe(t, ", %d directions", directions);
  must(t, hx_step_solution(f.count, directions, draw_scalars(t, "alphas", directions),
                           list_of(t, input, "p", directions * f.count, f.length),
                           list_of(t, output, "x", f.count, f.length)));
}
