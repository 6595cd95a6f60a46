// The two forms of element-local convection.
#include "cases.h"

// Any 15 consecutive shapes hold every n, and any 30 hold each in both precisions.
static int draw_n(const trial *t, int first) { return 2 + (first - 2 + t->shape * 13) % 15; }

void convect_case(trial *t) {
  hx_convect_arrays arrays = {.n = draw_n(t, 8)};
  describe(t, "n = %d", arrays.n);
  arrays.elements = draw_elements(t, power(arrays.n, 3));
  const int64_t length = arrays.elements * power(arrays.n, 3);
  hx_vector **velocity = list_of(t, input, "velocity", 3, length);
  hx_vector **cofactor = list_of(t, input, "cofactor", 9, length);
  for (int r = 0; r < 3; r++) {
    arrays.derivative[r] = finite_input(t, (const char *[]){"Dx", "Dy", "Dz"}[r], power(arrays.n, 2), 0);
    arrays.velocity[r] = velocity[r];
    for (int i = 0; i < 3; i++) arrays.cofactor[r][i] = cofactor[3 * r + i];
  }
  arrays.inverse_determinant = finite_input(t, "inverse_determinant", length, 0);
  hx_vector *u = input(t, "u", length), *du = output(t, "du", length);
  pin_strategy(t);
  must(t, hx_convect(&arrays, u, du));
  note_strategy(t);
}

// The geometry is straight, or curved to an order equal to, below or above the space's.
void space_convect_case(trial *t) {
  const int n = draw_n(t, 7), fields = t->shape < 2 ? 1 + 2 * t->shape : of_shape(t, "fields", 1, 5);
  const int orders[] = {1, n - 1, 2, 1, n < HX_MAX_NODES ? n : 3, n - 1, 1};
  const space_shape shape = {{3, n, n, .quadrature = HX_LOBATTO}, orders[t->shape % COUNT(orders)], 1, GRID};
  hx_space *space = draw_space(t, &shape, fields);
  const int64_t points = hx_space_points(space);
  const int count = of_case(t, "separate", 0, 1) ? fields : 1;
  describe(t, ", %d fields in %d vectors", fields, count);
  hx_vector **velocity = list_of(t, input, "velocity", 3, points);
  hx_vector **u = list_of(t, input, "u", count, fields / count * points);
  hx_vector **du = list_of(t, output, "du", count, fields / count * points);
  pin_strategy(t);
  must(t, hx_space_convect(space, velocity, count, u, du));
  note_strategy(t);
}
