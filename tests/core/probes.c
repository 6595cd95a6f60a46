// Probes against mathematics: a space holds the polynomials of its reference coordinates, and so the
// position.
#include "support.h"

static hx_probes *probes_at(hx_space *space, int64_t count, const double *points, double tolerance) {
  hx_probes *probes = NULL;
  ok(hx_probes_create(space, &(hx_probe_options){count, points, tolerance}, &probes));
  return keep(probes);
}

static hx_space *mapped_space(hx_box_options box, const char *map, int degree) {
  hx_mesh *plain = NULL, *mesh = NULL;
  hx_space *space = NULL;
  ok(hx_mesh_box(context, &box, &plain));
  ok(hx_mesh_map(keep(plain), map, box.order, &mesh));
  ok(hx_space_create(keep(mesh), &(hx_space_options){.degree = degree}, &space));
  return keep(space);
}

// On a geometry of order 2, this is of degree 6 in each reference coordinate.
static double cubic(const double x[3], int c, double gradient[3]) {
  const double s = x[0] + (2 + c) * x[1] - x[2];
  memcpy(gradient, (double[]){3 * s * s + x[1], 3 * (2 + c) * s * s + x[0], -3 * s * s}, 3 * sizeof *x);
  return s * s * s + x[0] * x[1];
}

TEST(polynomials_and_their_gradients_are_exact_on_curved_elements) {
  enum { POINTS = 200, COMPONENTS = 2 };
  for (int d = 1; d <= 3; d++) EACH_PRECISION(precision) {
      hx_space *space = box_space((hx_box_options){{3, d > 1 ? 2 : 0, d > 2 ? 2 : 0}, 2, .warp = 0.8},
                                  (hx_space_options){.degree = 6});
      const int64_t nodes = hx_space_nodes(space);
      const hx_vector *x = geometry_of(space, HX_F64, HX_NODE_COORDINATES);
      hx_vector *u = vector_of(precision, COMPONENTS * nodes, NULL),
                *values = vector_of(precision, COMPONENTS * POINTS, NULL),
                *gradients = vector_of(precision, COMPONENTS * d * POINTS, NULL);
      double *points = random_reals(POINTS * d), place[3] = {0}, exact[3];
      for (int i = 0; i < POINTS * d; i++) points[i] = fabs(points[i]);
      for (int64_t i = 0; i < COMPONENTS * nodes; i++) {
        for (int axis = 0; axis < d; axis++) place[axis] = at(x, axis * nodes + i % nodes);
        set(u, i, cubic(place, (int)(i / nodes), exact));
      }
      ok(hx_probes_evaluate(probes_at(space, POINTS, points, 0), u, values, gradients));
      for (int c = 0; c < COMPONENTS; c++)
        for (int p = 0; p < POINTS; p++) {
          memcpy(place, points + p * d, d * sizeof *points);
          assert_near(at(values, c * POINTS + p), cubic(place, c, exact), 1e3 * epsilon(precision));
          for (int i = 0; i < d; i++)
            assert_near(at(gradients, (c * d + i) * POINTS + p), exact[i], 3e4 * epsilon(precision));
        }
      assert_null(hx_context_next_warning(context));
    }
}

// Each node and quadrature point must be found in the first element that has it, and read its own position.
static void assert_finds_its_own_points(hx_space *space, int d, double tolerance) {
  const hx_restriction *restriction = hx_space_restriction(space);
  const int64_t elements = hx_restriction_elements(restriction),
                size = hx_restriction_element_nodes(restriction);
  const hx_vector *position = geometry_of(space, HX_F64, HX_NODE_COORDINATES);
  for (hx_quantity where = HX_NODE_COORDINATES; where <= HX_POINT_COORDINATES; where++) {
    const hx_vector *x = geometry_of(space, HX_F64, where);
    const int64_t count = hx_vector_length(x) / d;
    double *points = zeroed(count * d, sizeof *points);
    int64_t *expected = zeroed(count, sizeof *expected);
    for (int64_t i = 0; i < count * d; i++) points[i] = at(x, i % d * count + i / d);
    if (where == HX_POINT_COORDINATES)
      for (int64_t p = 0; p < count; p++) expected[p] = p / (count / elements);
    else
      for (int64_t i = elements * size - 1; i >= 0; i--)
        expected[hx_restriction_offsets(restriction)[i]] = i / size;
    hx_probes *probes = probes_at(space, count, points, 0);
    assert_memory_equal(hx_probes_elements(probes), expected, count * sizeof *expected);
    hx_vector *found = vector_of(HX_F64, count * d, NULL);
    ok(hx_probes_evaluate(probes, position, found, NULL));
    for (int64_t i = 0; i < count * d; i++) assert_near(at(found, i), at(x, i), tolerance);
  }
}

TEST(a_shared_point_belongs_to_the_lowest_element) {
  const hx_space_options cubics = {.degree = 3};
  assert_finds_its_own_points(box_space((hx_box_options){{3, 2, 2}, 3, .warp = 1}, cubics), 3, 1e-14);
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  ok(hx_mesh_read(context, ELBOW, &mesh));
  ok(hx_space_create(keep(mesh), &(hx_space_options){.degree = 2, .points = 2}, &space));
  assert_finds_its_own_points(keep(space), 3, 1e-14);
  ok(hx_mesh_kershaw(context, 6, 0.02, &mesh));
  ok(hx_space_create(keep(mesh), &(hx_space_options){.degree = 1}, &space));
  assert_finds_its_own_points(keep(space), 3, 1e-14);

  const double beside[] = {0.5 + 1e-11, 0.5 + 1e-8, 0.5 - 1e-8};
  const hx_probes *probes = probes_at(box_space((hx_box_options){.cells = {2}}, cubics), 3, beside, 0.1);
  assert_memory_equal(hx_probes_elements(probes), ((int64_t[]){0, 1, 0}), 3 * sizeof(int64_t));
}

TEST(bent_thin_small_and_distant_elements_are_found) {
  const struct {
    const char *map;
    int order;
    double tolerance;
  } cases[] = {{"(1 + x) * [cos(4 * y), sin(4 * y)]", 8, 1e-14}, // 115 degrees an element
               {"(1 + x / 1000) * [cos(y), sin(y)]", 4, 1e-14},  // a boundary layer
               {"1e-60 * [x + y^2, y]", 2, 1e-74},
               {"[1e4 + x + y^2, y - 1e4]", 2, 1e-10}};
  for (int n = 0; n < COUNT(cases); n++)
    assert_finds_its_own_points(
        mapped_space((hx_box_options){{3, 2}, .order = cases[n].order}, cases[n].map, cases[n].order), 2,
        cases[n].tolerance);
}

TEST(a_point_outside_is_reported) {
  hx_space *ring =
      mapped_space((hx_box_options){{2, 4}, .order = 3}, "(1 + x) * [cos(3 * y), sin(3 * y)]", 3);
  const double points[][2] = {{0, 1.5}, {0, 0.5}, {0, 0.99}, {1e300, 0}, {1.5, -1e-8}};
  hx_probes *probes = probes_at(ring, 5, *points, 0);
  assert_memory_equal(hx_probes_elements(probes) + 1, ((int64_t[]){-1, -1, -1, 0}), 4 * sizeof(int64_t));
  assert_string_equal(hx_context_next_warning(context),
                      "the probe at (0, 0.5) lies outside the mesh, as do 2 more");
  hx_vector *y = part_of(geometry_of(ring, HX_F64, HX_NODE_COORDINATES), 1, 2),
            *values = vector_of(HX_F64, 5, NULL), *gradients = vector_of(HX_F64, 10, NULL);
  ok(hx_probes_evaluate(probes, y, values, gradients));
  assert_near(at(values, 0), 1.5, 1e-14);
  assert_near(at(gradients, 5), 1, 1e-13);
  assert_true(isnan(at(values, 1)) && isnan(at(gradients, 1)) && isnan(at(gradients, 6)));

  ok(hx_probes_evaluate(probes_at(ring, 1, points[2], 0.1), y, part_of(values, 0, 5), NULL));
  assert_near(at(values, 0), 0.99, 1e-14);
  assert_null(hx_context_next_warning(context));

  ok(hx_probes_evaluate(probes_at(ring, 1, points[1], 0), y, part_of(values, 0, 5), NULL));
  assert_true(isnan(at(values, 0)));
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(polynomials_and_their_gradients_are_exact_on_curved_elements),
                                     ENTRY(a_shared_point_belongs_to_the_lowest_element),
                                     ENTRY(bent_thin_small_and_distant_elements_are_found),
                                     ENTRY(a_point_outside_is_reported)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
