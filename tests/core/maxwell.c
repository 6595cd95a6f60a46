// Second-order Nedelec elements on the unit cube, with each element turned or mirrored at random.
//
// Along its own direction, a component of the field is linear; across it, quadratic. So an element has 27
// lines, each with the field's values at its two ends. A line of the mesh holds its mean a and slope b along
// the positive axis instead, and T gives the values (a - b, a + b), or -(a + b, a - b) if the element's
// direction runs the other way.
#include "matrices.h"

enum { LINES = 27, NODES = 2 * LINES, Q = 3, POINTS = Q * Q * Q };

typedef struct {
  int n, side; // cells and grid points along an edge of the cube
  int length;
  hx_side values, curls;
  bool *walls;
} cavity;

// Line l of an element runs along l / 9, at the nodes l % 3 and l / 3 % 3 of the next two directions. The
// modes are the three values, then the three curls.
static hx_basis *nedelec_basis(void) {
  const hx_basis_tables linear = tables_of(lagrange((hx_lagrange_options){1, 2, .points = Q}));
  const hx_basis_tables quadratic = tables_of(lagrange((hx_lagrange_options){1, 3, .points = Q}));
  double(*tables)[POINTS][NODES] = zeroed(6, sizeof *tables);
  for (int point = 0; point < POINTS; point++)
    for (int node = 0; node < NODES; node++) {
      const int q[3] = {point % Q, point / Q % Q, point / Q / Q}, line = node / 2;
      const int r = line / 9, s = (r + 1) % 3, t = (r + 2) % 3, at_s = q[s] * 3 + line % 3,
                at_t = q[t] * 3 + line / 3 % 3;
      const double along = linear.interpolation[q[r] * 2 + node % 2];
      tables[r][point][node] = along * quadratic.interpolation[at_s] * quadratic.interpolation[at_t];
      tables[3 + s][point][node] = along * quadratic.interpolation[at_s] * quadratic.derivative[at_t];
      tables[3 + t][point][node] = -along * quadratic.derivative[at_s] * quadratic.interpolation[at_t];
    }
  return dense_basis((hx_dense_tables){6, POINTS, NODES, &tables[0][0][0]});
}

// The line along `axis` whose middle is this point of the grid.
static int line_number(const cavity *c, int axis, const int middle[3]) {
  return ((axis * c->n + middle[axis] / 2) * c->side + middle[(axis + 1) % 3]) * c->side +
         middle[(axis + 2) % 3];
}

static void number_element(const cavity *c, int element, int32_t *offsets, bool *signs, int8_t (*band)[3]) {
  const int first = (int)(random_bits() % 3), turn = 1 + (int)(random_bits() % 2),
            flips = (int)(random_bits() >> 61);
  for (int line = 0; line < LINES; line++) {
    const int r = line / 9, step[3] = {0, line % 3 - 1, line / 3 % 3 - 1};
    int middle[3] = {2 * (element % c->n) + 1, 2 * (element / c->n % c->n) + 1,
                     2 * (element / c->n / c->n) + 1};
    for (int k = 1; k < 3; k++) {
      const int direction = (r + k) % 3;
      middle[(first + turn * direction) % 3] += flips >> direction & 1 ? -step[k] : step[k];
    }
    const bool reversed = flips >> r & 1;
    for (int end = 0; end < 2; end++) {
      offsets[2 * line + end] = 2 * line_number(c, (first + turn * r) % 3, middle) + end;
      signs[2 * line + end] = reversed;
      band[2 * line + end][1 - end] = 1;
      band[2 * line + end][2 - end] = end == reversed ? -1 : 1;
    }
  }
}

static cavity make_cavity(int n) {
  static const int values[] = {0, 1, 2}, curls[] = {3, 4, 5};
  const int elements = n * n * n, side = 2 * n + 1;
  cavity c = {n, side, .length = 2 * 3 * n * side * side};
  int32_t *offsets = zeroed(elements * NODES, sizeof *offsets);
  bool *signs = zeroed(elements * NODES, sizeof *signs);
  int8_t(*band)[3] = zeroed(elements * NODES, sizeof *band);
  for (int e = 0; e < elements; e++)
    number_element(&c, e, offsets + e * NODES, signs + e * NODES, band + e * NODES);
  hx_restriction *restriction = restriction_of(
      (hx_restriction_options){elements, NODES, offsets, .signs = signs, .tridiagonal = *band});
  c.values = c.curls = (hx_side){restriction, nedelec_basis(), .modes = 3, .mode_list = values};
  c.curls.mode_list = curls;
  c.walls = zeroed(c.length, sizeof *c.walls);
  for (int i = 0; i < c.length; i++)
    c.walls[i] = i / 2 % side % (2 * n) == 0 || i / 2 / side % side % (2 * n) == 0;
  return c;
}

// With J = h / 2 times an orthogonal matrix, the Piola maps leave a multiple of the identity.
static const int identity_planes[] = {0, -1, -1, -1, 0, -1, -1, -1, 0};

static hx_vector *weights_times(const cavity *c, double scale) {
  const double *w = tables_of(lagrange((hx_lagrange_options){1, 2, .points = Q})).weights;
  hx_vector *factors = vector_of(HX_F64, c->n * c->n * c->n * POINTS, NULL);
  for (int i = 0; i < hx_vector_length(factors); i++)
    set(factors, i, scale * w[i % Q] * w[i / Q % Q] * w[i / Q / Q % Q]);
  return factors;
}

static hx_operator *curl_curl(const cavity *c, const bool *mask) {
  return operator_of((hx_operator_options){c->curls, .factors = weights_times(c, 2 * c->n),
                                           .planes = identity_planes, .mask = mask});
}

TEST(curl_curl_annihilates_gradients) {
  const cavity c = make_cavity(3);
  const double *potential = random_reals(c.side * c.side * c.side);
  hx_vector *gradient = vector_of(HX_F64, c.length, NULL);
  for (int point = 0; point < c.side * c.side * c.side; point++)
    for (int axis = 0, stride = 1; axis < 3; axis++, stride *= c.side) {
      const int middle[3] = {point % c.side, point / c.side % c.side, point / c.side / c.side};
      if (middle[axis] % 2 == 0) continue;
      const double *phi = potential + point;
      set(gradient, 2 * line_number(&c, axis, middle), (phi[stride] - phi[-stride]) / 2);
      set(gradient, 2 * line_number(&c, axis, middle) + 1, phi[stride] - 2 * phi[0] + phi[-stride]);
    }
  hx_operator *op = curl_curl(&c, NULL);
  assert_true(largest(act(op, HX_APPLY, random_vector(HX_F64, c.length))) > 10);
  assert_true(largest(gradient) > 1);
  assert_near(largest(act(op, HX_APPLY, gradient)), 0, 1e-12);
  assert_is_matrix(op, HX_F64, from_coo(op, HX_F64));
}

// By Sylvester's law, the eigenvalues below the shift are as many as the negative pivots of K - shift M.
static int negative_pivots(matrix a) {
  int count = 0;
  for (int64_t k = 0; k < a.rows; k++) {
    count += *entry(a, k, k) < 0;
    for (int64_t i = k + 1; i < a.rows; i++) {
      const wide multiple = *entry(a, k, i) / *entry(a, k, k);
      for (int64_t j = i; multiple != 0 && j < a.rows; j++) *entry(a, i, j) -= multiple * *entry(a, k, j);
    }
  }
  return count;
}

// The least eigenvalue above those of the gradients, which are one for each grid point inside the cube.
static double lowest_eigenvalue(int n) {
  const cavity c = make_cavity(n);
  hx_operator *mass = operator_of(
      (hx_operator_options){c.values, .factors = weights_times(&c, 0), .planes = identity_planes});
  hx_operator *shifted = sum_of(curl_curl(&c, c.walls), mass);
  hx_csr *csr = csr_of(shifted);
  const int gradients = power(2 * n - 1, 3);
  double low = 0, high = 25;
  while (high - low > 1e-3) {
    const double shift = (low + high) / 2;
    ok(hx_operator_set_factors(mass, weights_times(&c, -shift / (2 * n))));
    const int below = negative_pivots(from_csr(shifted, csr, HX_F64));
    assert_true(below == gradients || below == gradients + 3); // the cube has three such modes
    *(below == gradients ? &low : &high) = shift;
  }
  return high;
}

TEST(the_lowest_eigenvalue_tends_to_two_pi_squared) {
  const double exact = 2 * 9.869604401089358, coarse = lowest_eigenvalue(2) - exact,
               fine = lowest_eigenvalue(3) - exact;
  print_message("errors %.4f on 2^3 elements and %.4f on 3^3\n", coarse, fine);
  assert_true(fine > 0 && fine < 0.035);
  assert_near(log(coarse / fine) / log(1.5), 4, 0.3);
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(curl_curl_annihilates_gradients),
                                     ENTRY(the_lowest_eigenvalue_tends_to_two_pi_squared)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
