// Quadrature, the tensor basis and the restriction against their definitions.
#include "support.h"

TEST(rules_integrate_polynomials_exactly) {
  for (hx_quadrature rule = HX_GAUSS; rule <= HX_LOBATTO; rule++)
    for (int Q = 1 + (int)rule; Q <= HX_MAX_POINTS; Q++) {
      const hx_basis_tables t = tables_of(lagrange((hx_lagrange_options){1, 2, Q, .quadrature = rule}));
      for (int k = 0; k < 2 * (Q - (int)rule); k++) {
        wide sum = 0;
        for (int q = 0; q < Q; q++) sum += (wide)t.weights[q] * powl((wide)t.point_positions[q], k);
        assert_near(sum, k % 2 ? 0 : 2.0L / (k + 1), 2e-15);
      }
      for (int q = 0; q < Q; q++) assert_true(t.point_positions[q] == -t.point_positions[Q - 1 - q]);
      if (rule == HX_LOBATTO) assert_true(t.point_positions[0] == -1);
    }
}

// The product over the directions of ((r + 0.3 a) / 2)^degree at entry i of a tensor grid, differentiated
// along `along` unless that is negative.
static wide polynomial(int dimension, int degree, int along, const double *grid, int size, int i) {
  wide product = 1;
  for (int a = 0; a < dimension; a++, i /= size) {
    const wide x = ((wide)grid[i % size] + 0.3L * (a + 1)) / 2;
    product *= a != along ? powl(x, degree) : degree ? degree * powl(x, degree - 1) / 2 : 0;
  }
  return product;
}

static void check_exactness(hx_precision precision, hx_lagrange_options options) {
  const int d = options.dimension, P = options.nodes, Q = options.points, points = power(Q, d);
  hx_basis *basis = lagrange(options);
  const hx_basis_tables t = tables_of(basis);
  hx_vector *u = vector_of(precision, power(P, d), NULL), *value = vector_of(precision, points, NULL);
  hx_vector *gradient = vector_of(precision, d * points, NULL);
  for (int i = 0; i < power(P, d); i++) set(u, i, (double)polynomial(d, P - 1, -1, t.node_positions, P, i));
  ok(hx_basis_interpolate(basis, &(hx_basis_apply_options){.elements = 1}, u, value));
  ok(hx_basis_gradient(basis, &(hx_basis_apply_options){.elements = 1}, u, gradient));
  const double tolerance = 8 * epsilon(precision) * largest(u);
  const int n = P > Q ? P : Q;
  for (int q = 0; q < points; q++) {
    assert_near(at(value, q), polynomial(d, P - 1, -1, t.point_positions, Q, q), tolerance * 2);
    for (int r = 0; r < d; r++)
      assert_near(at(gradient, r * points + q), polynomial(d, P - 1, r, t.point_positions, Q, q),
                  tolerance * n * n);
  }
}

TEST(lagrange_bases_are_exact_on_their_polynomials) {
  EACH_PRECISION(precision) {
    for (int d = 1; d <= 3; d++)
      for (int P = 1; P <= HX_MAX_NODES; P += d) {
        check_exactness(precision, (hx_lagrange_options){d, P, P + 1, HX_GAUSS, HX_GRADIENT_COLLOCATED});
        check_exactness(precision, (hx_lagrange_options){d, P, P + 8, HX_LOBATTO, HX_GRADIENT_DIRECT});
        check_exactness(precision, (hx_lagrange_options){d, P, (P + 1) / 2, HX_GAUSS, HX_GRADIENT_DEFAULT});
        if (P > 1)
          check_exactness(precision, (hx_lagrange_options){d, P, P, HX_LOBATTO, HX_GRADIENT_DEFAULT});
      }
  }
}

// Entry (point, node) of the whole element's matrix: the value, or the derivative along `along`.
static wide matrix_entry(const hx_basis_tables *t, int along, int point, int node) {
  const int P = t->nodes, Q = t->points;
  wide product = 1;
  for (int a = 0; a < t->dimension; a++, point /= Q, node /= P) {
    const int q = point % Q, i = node % P;
    wide factor = 0;
    if (a != along) factor = (wide)t->interpolation[q * P + i];
    else if (t->gradient == HX_GRADIENT_DIRECT) factor = (wide)t->derivative[q * P + i];
    else
      for (int l = 0; l < Q; l++)
        factor += (wide)t->collocated_derivative[q * Q + l] * (wide)t->interpolation[l * P + i];
    product *= factor;
  }
  return product;
}

// Three elements of two components, with components nested inside the elements and gaps between all.
static void check_against_matrix(hx_precision precision, const hx_basis_tables *t, bool gradient,
                                 hx_action action) {
  enum { ELEMENTS = 3, COMPONENTS = 2 };
  const int nodes = power(t->nodes, t->dimension), points = power(t->points, t->dimension);
  const int directions = gradient ? t->dimension : 1;
  const hx_strides n = {2 * nodes + 3, nodes + 1, 0}, p = {7 * points + 9, points + 2, 2 * points + 4};
  const bool transposed = action >= HX_TRANSPOSE, add = action == HX_ADD || action == HX_TRANSPOSE_ADD;
  hx_vector *at_nodes = random_vector(precision, ELEMENTS * n.element);
  hx_vector *at_points = random_vector(precision, ELEMENTS * p.element);
  hx_vector *in = transposed ? at_points : at_nodes, *out = transposed ? at_nodes : at_points,
            *old = copy_of(out);
  hx_basis *basis = NULL;
  ok(hx_basis_from_tables(context, t, &basis));
  ok((gradient ? hx_basis_gradient : hx_basis_interpolate)(
      keep(basis), &(hx_basis_apply_options){ELEMENTS, COMPONENTS, action, n, p}, in, out));

  wide *sum = zeroed(hx_vector_length(out), sizeof *sum);
  bool *written = zeroed(hx_vector_length(out), sizeof *written);
  for (int r = 0; r < directions; r++)
    for (int entry = 0; entry < points * nodes; entry++) {
      const wide factor = matrix_entry(t, gradient ? r : -1, entry / nodes, entry % nodes);
      for (int run = 0; run < ELEMENTS * COMPONENTS; run++) {
        const int e = run / COMPONENTS, c = run % COMPONENTS;
        const int64_t node = e * n.element + c * n.component + entry % nodes;
        const int64_t point = e * p.element + c * p.component + r * p.direction + entry / nodes;
        sum[transposed ? node : point] += factor * (wide)at(in, transposed ? point : node);
        written[transposed ? node : point] = true;
      }
    }
  const double tolerance = 16 * epsilon(precision) * largest(out);
  for (int64_t i = 0; i < hx_vector_length(out); i++)
    if (written[i]) assert_near(at(out, i), sum[i] + (add ? (wide)at(old, i) : 0), tolerance);
    else assert_bits(at(out, i), at(old, i));
}

// Both directions are held to one matrix, so they are adjoint.
TEST(every_action_is_that_of_the_kronecker_product) {
  static const int sizes[][2] = {{1, 1}, {1, 3}, {4, 1}, {3, 5}, {4, 4}, {5, 2}};
  for (int n = 0; n < 3 * 2 * COUNT(sizes); n++) {
    const int P = sizes[n / 6][0], Q = sizes[n / 6][1];
    const hx_basis_tables t = {1 + n % 3,
                               P,
                               Q,
                               n % 2 ? HX_GRADIENT_DIRECT : HX_GRADIENT_COLLOCATED,
                               .interpolation = random_reals(Q * P),
                               .derivative = random_reals(Q * P),
                               .collocated_derivative = random_reals(Q * Q)};
    EACH_PRECISION(precision) {
      for (hx_action action = HX_APPLY; action <= HX_TRANSPOSE_ADD; action++) {
        check_against_matrix(precision, &t, false, action);
        check_against_matrix(precision, &t, true, action);
      }
    }
  }
}

static double chain(int terms, const double *row, int row_stride, const double *column, int column_stride) {
  double sum = 0;
  for (int l = 0; l < terms; l++) sum = fma(row[l * row_stride], column[l * column_stride], sum);
  return sum;
}

// x then y forward, y then x transposed, each one ascending chain; more elements than a batch holds.
TEST(contractions_run_in_the_stated_order) {
  enum { P = 7, Q = 9, ELEMENTS = 500 };
  const double *B = random_reals(Q * P), *u = random_reals(ELEMENTS * Q * Q);
  hx_basis *basis = NULL;
  ok(hx_basis_from_tables(context, &(hx_basis_tables){2, P, Q, .interpolation = B}, &basis));
  hx_vector *in = vector_of(HX_F64, ELEMENTS * Q * Q, u), *forward = copy_of(in), *back = copy_of(in);
  ok(hx_basis_interpolate(keep(basis), &(hx_basis_apply_options){.elements = ELEMENTS}, in, forward));
  ok(hx_basis_interpolate(basis, &(hx_basis_apply_options){ELEMENTS, .action = HX_TRANSPOSE}, in, back));
  for (int e = 0; e < ELEMENTS; e++) {
    double half[P * Q];
    for (int n = 0; n < P * Q; n++) half[n] = chain(P, &B[n % Q * P], 1, &u[(e * P + n / Q) * P], 1);
    for (int n = 0; n < Q * Q; n++)
      assert_bits(at(forward, e * Q * Q + n), chain(P, &B[n / Q * P], 1, &half[n % Q], Q));
    for (int n = 0; n < P * Q; n++) half[n] = chain(Q, &B[n / Q], P, &u[e * Q * Q + n % Q], Q);
    for (int n = 0; n < P * P; n++)
      assert_bits(at(back, e * P * P + n), chain(Q, &B[n % P], P, &half[n / P * Q], 1));
  }
}

TEST(zeros_are_not_skipped_but_the_identity_is) {
  hx_vector *in = vector_of(HX_F64, 6, (double[]){-0.0, (double)INFINITY, 1, -0.0, -0.0, -0.0});
  hx_vector *out = vector_of(HX_F64, 6, NULL);
  const hx_basis_apply_options two = {.elements = 2};
  ok(hx_basis_interpolate(lagrange((hx_lagrange_options){1, 3, .quadrature = HX_LOBATTO}), &two, in, out));
  assert_same(out, in);

  hx_basis *basis = NULL;
  const double permutation[] = {0, 1, 0, 1, 0, 0, 0, 0, 1};
  ok(hx_basis_from_tables(context, &(hx_basis_tables){1, 3, 3, .interpolation = permutation}, &basis));
  ok(hx_basis_interpolate(keep(basis), &two, in, out));
  assert_same(out, vector_of(HX_F64, 6, (double[]){(double)INFINITY, (double)NAN, (double)NAN, 0, 0, 0}));
}

TEST(weights_are_the_ordered_product) {
  hx_basis *basis = lagrange((hx_lagrange_options){3, .nodes = 3});
  const double *w = tables_of(basis).weights;
  hx_vector *out = vector_of(HX_F64, 4 * 64, NULL), *narrow = random_vector(HX_F32, 64),
            *old = copy_of(narrow);
  ok(hx_basis_weights(basis, &(hx_basis_apply_options){2, .components = 2}, out));
  ok(hx_basis_weights(basis, &(hx_basis_apply_options){1, .action = HX_ADD}, narrow));
  for (int i = 0; i < 4 * 64; i++) assert_bits(at(out, i), w[i % 4] * w[i / 4 % 4] * w[i / 16 % 4]);
  for (int i = 0; i < 64; i++)
    assert_bits(at(narrow, i),
                (double)((float)at(old, i) + (float)w[i % 4] * (float)w[i / 4 % 4] * (float)w[i / 16]));
}

// Base 1, two interlaced components, and a gap after every node.
TEST(a_shared_node_sums_in_ascending_order) {
  enum { ENTRIES = 60, LENGTH = 40 };
  int32_t offsets[ENTRIES];
  for (int i = 0; i < ENTRIES; i++) offsets[i] = 1 + 4 * (int32_t)(random_bits() >> 61);
  offsets[17] = 1 + 4 * 9; // alone on its node, so that its -0 must survive
  hx_restriction *restriction = NULL;
  ok(hx_restriction_create(context, &(hx_restriction_options){12, 5, offsets, LENGTH, 1, 2, .base = 1},
                           &restriction));
  hx_vector *local = random_vector(HX_F64, 2 * ENTRIES), *old = random_vector(HX_F64, LENGTH);
  hx_vector *scattered = copy_of(old), *added = copy_of(old), *gathered = copy_of(local);
  set(local, 17, -0.0);
  ok(hx_restriction_gather(keep(restriction), old, gathered));
  ok(hx_restriction_scatter(restriction, local, scattered));
  ok(hx_restriction_scatter_add(restriction, local, added));

  hx_vector *sum = vector_of(HX_F64, LENGTH, NULL), *total = copy_of(old);
  bool started[LENGTH] = {false};
  for (int i = 0; i < 2 * ENTRIES; i++) {
    const int node = offsets[i % ENTRIES] - 1 + i / ENTRIES;
    assert_bits(at(gathered, i), at(old, node));
    set(sum, node, started[node] ? at(sum, node) + at(local, i) : at(local, i));
    set(total, node, at(total, node) + at(local, i));
    started[node] = true;
  }
  assert_same(scattered, sum);
  assert_same(added, total);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ENTRY(rules_integrate_polynomials_exactly),
      ENTRY(lagrange_bases_are_exact_on_their_polynomials),
      ENTRY(every_action_is_that_of_the_kronecker_product),
      ENTRY(contractions_run_in_the_stated_order),
      ENTRY(zeros_are_not_skipped_but_the_identity_is),
      ENTRY(weights_are_the_ordered_product),
      ENTRY(a_shared_node_sums_in_ascending_order),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
