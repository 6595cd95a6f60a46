// Element-local and weak convection against their formulas.
#include "support.h"

static hx_convect_arrays arrays_of(int n, int64_t elements, hx_vector *const derivative[3],
                                   hx_vector *const velocity[3], const hx_vector *cofactors,
                                   const hx_vector *inverse_determinant) {
  hx_convect_arrays arrays = {elements, n, .inverse_determinant = inverse_determinant};
  for (int r = 0; r < 3; r++) {
    arrays.derivative[r] = derivative[r];
    arrays.velocity[r] = velocity[r];
    for (int i = 0; i < 3; i++) arrays.cofactor[r][i] = part_of(cofactors, 3 * r + i, 9);
  }
  return arrays;
}

static wide naive_convection(const hx_convect_arrays *a, const hx_vector *u, int point) {
  wide sum = 0;
  for (int r = 0, stride = 1; r < 3; r++, stride *= a->n) {
    const int index = point / stride % a->n;
    wide derivative = 0;
    for (int l = 0; l < a->n; l++)
      derivative += (wide)at(a->derivative[r], index + l * a->n) * (wide)at(u, point + (l - index) * stride);
    for (int i = 0; i < 3; i++)
      sum += (wide)at(a->velocity[i], point) * (wide)at(a->cofactor[r][i], point) * derivative;
  }
  return (wide)at(a->inverse_determinant, point) * sum;
}

TEST(convect_follows_its_formula) {
  enum { ELEMENTS = 5 };
  for (int n = 2; n <= HX_MAX_NODES; n++) {
    EACH_PRECISION(precision) {
      const int length = ELEMENTS * power(n, 3);
      const hx_convect_arrays arrays =
          arrays_of(n, ELEMENTS, parts_of(random_vector(precision, 3 * n * n), 3),
                    parts_of(random_vector(precision, 3 * length), 3), random_vector(precision, 9 * length),
                    random_vector(precision, length));
      hx_vector *u = random_vector(precision, length), *du = copy_of(u);
      ok(hx_convect(&arrays, u, du));
      const double tolerance = 4 * epsilon(precision) * largest(du);
      for (int i = 0; i < length; i++) assert_near(at(du, i), naive_convection(&arrays, u, i), tolerance);
    }
  }
}

static hx_space *nodal_space(int n, int order) {
  return box_space((hx_box_options){{2, 2, n < 12 ? 3 : 2}, order, .warp = 0.7},
                   (hx_space_options){n - 1, .quadrature = HX_LOBATTO});
}

static void compare_forms(hx_precision precision, int n, int order) {
  enum { FIELDS = 5 };
  hx_space *space = nodal_space(n, order);
  const int64_t points = hx_space_points(space);
  hx_vector **velocity = parts_of(random_vector(precision, 3 * points), 3);
  hx_vector *u = random_vector(precision, FIELDS * points), *joined = copy_of(u), *separate = copy_of(u);
  ok(hx_space_convect(space, velocity, 1, &u, &joined));
  ok(hx_space_convect(space, velocity, FIELDS, parts_of(u, FIELDS), parts_of(separate, FIELDS)));
  assert_same(joined, separate);

  const double *by_rows = tables_of(hx_space_basis(space)).derivative;
  hx_vector *D = vector_of(precision, n * n, NULL), *du = vector_of(precision, points, NULL);
  for (int i = 0; i < n * n; i++) set(D, i % n * n + i / n, by_rows[i]);
  const hx_convect_arrays arrays = arrays_of(n, points / power(n, 3), (hx_vector *[]){D, D, D}, velocity,
                                             geometry_of(space, precision, HX_COFACTORS),
                                             geometry_of(space, precision, HX_INVERSE_DETERMINANT));
  for (int field = 0; field < FIELDS; field += 2) {
    ok(hx_convect(&arrays, part_of(u, field, FIELDS), du));
    assert_same(part_of(joined, field, FIELDS), du);
  }
}

TEST(the_two_forms_have_the_same_bits) {
  static const int shapes[][2] = {{2, 1}, {2, 2}, {3, 2}, {4, 1},  {4, 2},  {4, 3},
                                  {4, 5}, {7, 3}, {8, 7}, {16, 1}, {16, 15}};
  EACH_PRECISION(precision) {
    for (int n = 0; n < COUNT(shapes); n++) compare_forms(precision, shapes[n][0], shapes[n][1]);
  }
}

TEST(convecting_the_coordinates_gives_the_velocity) {
  for (int order = 1; order <= 4; order++) {
    hx_space *space = nodal_space(5, order);
    hx_vector *x = geometry_of(space, HX_F64, HX_POINT_COORDINATES), *du = copy_of(x);
    const hx_vector *velocity = random_vector(HX_F64, hx_vector_length(x));
    ok(hx_space_convect(space, parts_of(velocity, 3), 1, &x, &du));
    for (int64_t i = 0; i < hx_vector_length(x); i++) assert_near(at(du, i), at(velocity, i), 1e-13);
  }
}

// With c = (x^2, y^2, z^2) and v = u = x_i^2 on the unit box, (v, c . grad u) = 1/3. The integrand has
// degree 5 or more, which the three Lobatto nodes cannot integrate.
static void check_weak_form(int d, hx_precision precision, hx_space_options options, bool dealiased) {
  hx_space *space = box_space((hx_box_options){{2, d > 1 ? 2 : 0, d > 2 ? 2 : 0}, .warp = 0.7}, options);
  hx_vector *at_nodes = geometry_of(space, precision, HX_NODE_COORDINATES);
  hx_vector *at_points = geometry_of(space, precision, HX_POINT_COORDINATES);
  ok(hx_vector_multiply(at_nodes, at_nodes, at_nodes));
  ok(hx_vector_multiply(at_points, at_points, at_points));
  const hx_convection_options forms[] = {{.velocity = at_nodes}, {.velocity_at_points = at_points}};
  for (int form = 0; form < COUNT(forms); form++) {
    hx_operator *op = NULL;
    ok(hx_operator_convection(space, &forms[form], &op));
    keep(op);
    hx_vector *one = vector_of(precision, hx_space_nodes(space), NULL);
    ok(hx_vector_fill(one, 1));
    for (int i = 0; i < d; i++) {
      const hx_vector *u = part_of(at_nodes, i, d);
      const wide integral = inner(u, act(op, HX_APPLY, u));
      if (!dealiased) assert_true(fabsl(integral - 1.0L / 3) > 1e-4L && fabsl(integral - 1.0L / 3) < 0.05L);
      if (!dealiased) continue;
      assert_near(integral, 1.0L / 3, 32 * epsilon(precision));
      assert_near(inner(u, act(op, HX_TRANSPOSE, one)), 0.5, 32 * epsilon(precision)); // (1, c . grad u)
    }
  }
}

TEST(weak_convection_is_exact_only_when_dealiased) {
  for (int d = 1; d <= 3; d++) {
    EACH_PRECISION(precision) {
      check_weak_form(d, precision, (hx_space_options){2, .points = 5}, true);
      check_weak_form(d, precision, (hx_space_options){2, 6, HX_LOBATTO, HX_GRADIENT_DIRECT}, true);
      check_weak_form(d, precision, (hx_space_options){2, .quadrature = HX_LOBATTO}, false);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ENTRY(convect_follows_its_formula),
      ENTRY(the_two_forms_have_the_same_bits),
      ENTRY(convecting_the_coordinates_gives_the_velocity),
      ENTRY(weak_convection_is_exact_only_when_dealiased),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
