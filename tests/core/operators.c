// Geometry and operators against mathematics.
#include "support.h"

// Spaces on warped boxes: both rules, both gradients, and geometry of lower, equal and higher order.
static const struct {
  hx_box_options box;
  hx_space_options space;
} samples[] = {
    {{{4}, .order = 2, .warp = 0.8}, {.degree = 5}},
    {{{3, 2}, .warp = 0.8}, {.degree = 1}},
    {{{2, 3}, .order = 3, .warp = 0.8}, {3, .quadrature = HX_LOBATTO}},
    {{{2, 2}, .order = 4, .warp = 0.5}, {3, .points = 3}},
    {{{2, 2, 2}, .warp = 0.8}, {2, .quadrature = HX_LOBATTO}},
    {{{2, 1, 2}, .order = 2, .warp = 0.8}, {.degree = 2}},
    {{{2, 2, 1}, .order = 3, .warp = 0.5}, {2, .gradient = HX_GRADIENT_DIRECT}},
    // One element across a periodic direction holds each node of that face twice.
    {{{1}, .periodic = {true}}, {.degree = 3}},
    {{{1, 2}, 2, {true, true}, 0.5}, {2, .quadrature = HX_LOBATTO}},
    {{{1, 1, 1}, 2, {true, true, true}, 0.5}, {.degree = 3}},
    {{{2, 1, 1}, 1, {false, true, true}, 0.5}, {.degree = 1}},
};

static hx_space *sample(int n) { return box_space(samples[n].box, samples[n].space); }
static int dimension_of(const hx_space *space) { return tables_of(hx_space_basis(space)).dimension; }

static hx_vector *constant(hx_precision precision, int64_t length, double value) {
  hx_vector *vector = vector_of(precision, length, NULL);
  ok(hx_vector_fill(vector, value));
  return vector;
}

static hx_vector *positive(hx_precision precision, int64_t length) {
  hx_vector *vector = random_vector(precision, length);
  for (int64_t i = 0; i < length; i++) set(vector, i, 2 + at(vector, i));
  return vector;
}

static bool *random_mask(int64_t length) {
  bool *mask = zeroed(length, sizeof *mask);
  for (int64_t i = 0; i < length; i++) mask[i] = random_real() > 0.5;
  return mask;
}

enum { MASS, DIFFUSION, HELMHOLTZ, CONVECTION, KINDS };

static hx_operator *make(int kind, hx_space *space, hx_precision precision, int components,
                         const bool *mask) {
  hx_helmholtz_options options = {kind == DIFFUSION ? 0.7 : 0, kind == MASS ? 1.5 : 0, .mask = mask,
                                  .components = components, .precision = precision};
  if (kind == HELMHOLTZ) {
    options.diffusion_at_points = positive(precision, hx_space_points(space));
    options.mass_at_points = positive(precision, hx_space_points(space));
  }
  if (kind != CONVECTION) return helmholtz(space, options);
  hx_operator *op = NULL;
  const hx_vector *velocity = random_vector(precision, dimension_of(space) * hx_space_nodes(space));
  ok(hx_operator_convection(space, &(hx_convection_options){velocity, NULL, components, mask}, &op));
  return keep(op);
}

// Calls `check` on every sample, kind and precision, unmasked on one component and masked on two.
static void for_each_operator(void check(hx_operator *op, int kind, hx_precision precision,
                                         const bool *mask)) {
  for (int n = 0; n < COUNT(samples); n++) {
    hx_space *space = sample(n);
    const bool *mask = random_mask(2 * hx_space_nodes(space));
    for (int kind = 0; kind < KINDS; kind++) {
      EACH_PRECISION(precision) {
        check(make(kind, space, precision, 1, NULL), kind, precision, NULL);
        check(make(kind, space, precision, 2, mask), kind, precision, mask);
      }
    }
  }
}

static void check_adjoint(hx_operator *op, int kind, hx_precision precision, const bool *mask) {
  (void)mask;
  const int64_t length = hx_operator_rows(op);
  const hx_vector *u = random_vector(precision, length), *v = random_vector(precision, length);
  const hx_vector *au = act(op, HX_APPLY, u), *atv = act(op, HX_TRANSPOSE, v);
  const double tolerance = 16 * epsilon(precision) * sqrt((double)length) * fmax(largest(au), largest(atv));
  assert_true(largest(au) > 0);
  assert_near(inner(v, au), inner(atv, u), tolerance);
  if (kind != CONVECTION) assert_near(inner(v, au), inner(act(op, HX_APPLY, v), u), tolerance);
  if (kind != CONVECTION) assert_true(inner(u, au) > 0);

  hx_vector *sum = copy_of(v);
  ok(hx_operator_act(op, HX_ADD, u, sum));
  ok(hx_operator_act(op, HX_TRANSPOSE_ADD, v, sum));
  for (int64_t i = 0; i < length; i++)
    assert_near(at(sum, i), at(v, i) + at(au, i) + at(atv, i), tolerance + 16 * epsilon(precision));
}

TEST(transposes_are_adjoint_and_helmholtz_is_symmetric) { for_each_operator(check_adjoint); }

static void check_diagonal(hx_operator *op, int kind, hx_precision precision, const bool *mask) {
  (void)kind;
  const int64_t length = hx_operator_rows(op);
  hx_vector *diagonal = random_vector(precision, length), *unit = vector_of(precision, length, NULL);
  hx_vector *column = copy_of(unit);
  ok(hx_operator_diagonal(op, diagonal));
  for (int64_t i = 0; i < length; i++) {
    set(unit, i, 1);
    ok(hx_operator_apply(op, unit, column));
    set(unit, i, 0);
    if (mask && mask[i]) assert_bits(at(diagonal, i), 1);
    assert_near(at(diagonal, i), at(column, i),
                64 * epsilon(precision) * fmax(largest(column), largest(diagonal)));
  }
}

TEST(the_diagonal_is_that_of_unit_vectors) { for_each_operator(check_diagonal); }

static void check_mask(hx_operator *op, int kind, hx_precision precision, const bool *mask) {
  (void)kind;
  if (!mask) return;
  hx_vector *u = random_vector(precision, hx_operator_rows(op)), *spoiled = copy_of(u);
  for (int64_t i = 0; i < hx_operator_rows(op); i++)
    if (mask[i]) set(spoiled, i, (double)NAN);
  const hx_vector *clean = act(op, HX_APPLY, u), *out = act(op, HX_APPLY, spoiled);
  for (int64_t i = 0; i < hx_operator_rows(op); i++) assert_bits(at(clean, i), at(mask[i] ? u : out, i));
}

TEST(masked_inputs_are_never_read_and_masked_rows_are_the_identity) { for_each_operator(check_mask); }

TEST(constants_are_in_the_null_space) {
  for (int n = 0; n < COUNT(samples); n++) {
    EACH_PRECISION(precision) {
      hx_space *space = sample(n);
      for (int kind = DIFFUSION; kind <= CONVECTION; kind += CONVECTION - DIFFUSION) {
        hx_operator *op = make(kind, space, precision, 1, NULL);
        const double scale = largest(act(op, HX_APPLY, random_vector(precision, hx_space_nodes(space))));
        assert_near(largest(act(op, HX_APPLY, constant(precision, hx_space_nodes(space), 1))), 0,
                    128 * epsilon(precision) * scale);
      }
    }
  }
}

TEST(components_have_the_bits_of_separate_applications) {
  hx_space *space = sample(5);
  hx_operator *one = make(DIFFUSION, space, HX_F64, 1, NULL),
              *three = make(DIFFUSION, space, HX_F64, 3, NULL);
  const hx_vector *u = random_vector(HX_F64, hx_operator_rows(three)), *au = act(three, HX_APPLY, u);
  for (int c = 0; c < 3; c++) assert_same(part_of(au, c, 3), act(one, HX_APPLY, part_of(u, c, 3)));
}

// The warp keeps the unit box, the coordinates lie in the space, and the rule is exact for the mass. So
// (1, 1) = 1, (x_i, x_i) = 1/3 and (grad x_i, grad x_j) = [i = j].
TEST(integrals_of_the_coordinates_are_exact) {
  for (int n = 0; n < 3 * 3; n++) {
    const int d = 1 + n % 3, order = 1 + n / 3;
    hx_space *space = box_space((hx_box_options){{3, d > 1 ? 2 : 0, d > 2 ? 2 : 0}, order, .warp = 0.8},
                                (hx_space_options){order, .points = 3 * order + 1});
    EACH_PRECISION(precision) {
      const double tolerance = 64 * epsilon(precision);
      const hx_vector *measure = geometry_of(space, precision, HX_MEASURE);
      assert_near(inner(measure, constant(precision, hx_space_points(space), 1)), 1, tolerance);
      hx_vector **x = parts_of(geometry_of(space, precision, HX_NODE_COORDINATES), d);
      hx_operator *mass = helmholtz(space, (hx_helmholtz_options){.mass = 3, .precision = precision});
      hx_operator *diffusion = helmholtz(space, (hx_helmholtz_options){2, .precision = precision});
      for (int i = 0; i < d; i++) {
        assert_near(inner(x[i], act(mass, HX_APPLY, x[i])), 1, tolerance);
        for (int j = 0; j < d; j++)
          assert_near(inner(x[i], act(diffusion, HX_APPLY, x[j])), 2 * (i == j), tolerance);
      }
      // With k = m = x_0: (k grad x_0, grad x_0) + (m x_0, x_0) = 1/2 + 1/4.
      const hx_vector *k = part_of(geometry_of(space, precision, HX_POINT_COORDINATES), 0, d);
      hx_operator *both = helmholtz(space, (hx_helmholtz_options){0, 0, k, k, .precision = precision});
      assert_near(inner(x[0], act(both, HX_APPLY, x[0])), 0.75, tolerance);
    }
  }
}

// One quadratic element with uniform nodes, far from the origin, under x = (r + s^2 / 4, 2 s + r / 2).
TEST(the_callers_geometry_gives_its_cofactors) {
  double coordinates[2][9];
  for (int l = 0; l < 9; l++) {
    const int r = l % 3 - 1, s = l / 3 - 1;
    coordinates[0][l] = 1e6 + r + s * s / 4.0;
    coordinates[1][l] = 1e6 + 2 * s + r / 2.0;
  }
  hx_restriction *restriction = NULL;
  ok(hx_restriction_create(context, &(hx_restriction_options){1, 4, .offsets = (int32_t[]){0, 1, 2, 3}},
                           &restriction));
  hx_basis *basis = lagrange((hx_lagrange_options){2, 2, .points = 4});
  hx_space *space = NULL;
  ok(hx_space_from_arrays(keep(restriction), basis,
                          &(hx_geometry_options){2, HX_SPACING_UNIFORM, coordinates[0]}, &space));
  keep(space);
  EACH_PRECISION(precision) {
    const hx_vector *cofactors = geometry_of(space, precision, HX_COFACTORS);
    const hx_vector *inverse = geometry_of(space, precision, HX_INVERSE_DETERMINANT);
    for (int q = 0; q < 16; q++) {
      const double s = tables_of(basis).point_positions[q / 4], expected[] = {2, -s / 2, -0.5, 1};
      for (int n = 0; n < 4; n++)
        assert_near(at(cofactors, 16 * n + q), expected[n], 64 * epsilon(precision));
      assert_near(at(inverse, q), 1 / (2 - s / 4), 64 * epsilon(precision));
    }
  }
}

// ---- Convergence, for -laplace u + u = f with u = exp(x / 2 + y / 3 + z / 4) sin(3 x + 2 y + z)

static void exact(const hx_vector *coordinates, int d, int64_t i, double *u, double *f) {
  double growth = 0, phase = 0, even = 1, odd = 0;
  for (int a = 0; a < d; a++) {
    const double x = at(coordinates, a * (hx_vector_length(coordinates) / d) + i), g = 1.0 / (2 + a),
                 k = 3 - a;
    growth += g * x;
    phase += k * x;
    even += k * k - g * g;
    odd -= 2 * g * k;
  }
  *u = exp(growth) * sin(phase);
  *f = even * *u + odd * exp(growth) * cos(phase);
}

static double l2_error(int d, int64_t cells, hx_space_options options) {
  const hx_box_options box = {{cells, d > 1 ? cells : 0, d > 2 ? cells : 0}, options.degree + 1, .warp = 0.5};
  hx_space *space = box_space(box, options),
           *fine = box_space(box, (hx_space_options){options.degree, .points = options.degree + 3});
  const int64_t nodes = hx_space_nodes(space);
  const bool *boundary = boundary_of(space, 1);
  const hx_vector *x = geometry_of(space, HX_F64, HX_NODE_COORDINATES);
  hx_vector *u = vector_of(HX_F64, nodes, NULL), *f = copy_of(u);
  double value = 0, source = 0;
  for (int64_t i = 0; i < nodes; i++) {
    exact(x, d, i, &value, &source);
    set(u, i, boundary[i] ? value : 0);
    set(f, i, source);
  }
  hx_vector *b = act(helmholtz(space, (hx_helmholtz_options){.mass = 1}), HX_APPLY, f);
  const hx_cg_options cg = {helmholtz(space, (hx_helmholtz_options){1, 1, .mask = boundary}),
                            .preconditioner = HX_PRECONDITIONER_JACOBI, .rtol = 1e-12};
  ok(hx_cg_solve(&cg, 1, &b, &u, NULL));

  const int64_t elements = power((int)cells, d);
  hx_vector *local = vector_of(HX_F64, elements * power(options.degree + 1, d), NULL);
  hx_vector *error = vector_of(HX_F64, hx_space_points(fine), NULL);
  ok(hx_restriction_gather(hx_space_restriction(fine), u, local));
  ok(hx_basis_interpolate(hx_space_basis(fine), &(hx_basis_apply_options){.elements = elements}, local,
                          error));
  x = geometry_of(fine, HX_F64, HX_POINT_COORDINATES);
  for (int64_t i = 0; i < hx_space_points(fine); i++) {
    exact(x, d, i, &value, &source);
    set(error, i, (at(error, i) - value) * (at(error, i) - value));
  }
  return sqrt((double)inner(error, geometry_of(fine, HX_F64, HX_MEASURE)));
}

TEST(the_error_falls_at_rate_degree_plus_one_on_curved_meshes) {
  for (int d = 1; d <= 3; d++)
    for (int degree = 1; degree <= (d < 3 ? 4 : 3); degree++) {
      const hx_space_options options = {degree, .quadrature = (d + degree) % 2 ? HX_GAUSS : HX_LOBATTO};
      const int cells = d < 3 ? 8 : 4;
      assert_near(log2(l2_error(d, cells, options) / l2_error(d, 2 * cells, options)), degree + 1, 0.3);
    }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ENTRY(transposes_are_adjoint_and_helmholtz_is_symmetric),
      ENTRY(the_diagonal_is_that_of_unit_vectors),
      ENTRY(masked_inputs_are_never_read_and_masked_rows_are_the_identity),
      ENTRY(constants_are_in_the_null_space),
      ENTRY(components_have_the_bits_of_separate_applications),
      ENTRY(integrals_of_the_coordinates_are_exact),
      ENTRY(the_callers_geometry_gives_its_cofactors),
      ENTRY(the_error_falls_at_rate_degree_plus_one_on_curved_meshes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
