// Forms on the physical groups of a file: two materials, the faces between them, an edge and a point.
#include "support.h"

#include <math.h>
#include <string.h>

// A quarter of a ring of two layers and of height 1, whose interface is at radius 2.
static hx_space *make_ring(void) {
  run_gmsh("Point(1) = {1, 0, 0}; Point(2) = {2, 0, 0}; Point(3) = {3, 0, 0}; Line(1) = {1, 2}; Line(2) = "
           "{3, 2};\n"
           "Transfinite Curve{1, 2} = 3;\n"
           "a[] = Extrude{0, 0, 1}{Curve{1}; Layers{2}; Recombine;};\n"
           "b[] = Extrude{0, 0, 1}{Curve{2}; Layers{2}; Recombine;};\n"
           "c[] = Extrude{{0, 0, 1}, {0, 0, 0}, Pi / 2}{Surface{a[1]}; Layers{4}; Recombine;};\n"
           "d[] = Extrude{{0, 0, 1}, {0, 0, 0}, Pi / 2}{Surface{b[1]}; Layers{4}; Recombine;};\n"
           "Physical Volume(\"steel\", 1) = {c[1]}; Physical Volume(\"foam\", 2) = {d[1]};\n"
           "Physical Surface(\"interface\", 1) = {c[3]}; Physical Curve(\"edge\", 5) = {1};\n"
           "Physical Point(\"corner\", 6) = {3};\n"
           "Mesh 3; SetOrder 3; Save \"ring.msh\";\n");
  hx_mesh *mesh = read_mesh("ring.msh");
  hx_space *space = space_on(mesh, 3, HX_GAUSS);
  hx_release(mesh);
  return space;
}

// The sum of the fixed values, whose residual at u = 0 is their negative; or else the result r.
static double value_of(hx_space *space, const char *text) {
  static double values[2048];
  hx_form *form = NULL;
  hx_vector *vector = NULL, *zero = NULL;
  SUCCEEDS(hx_form_create(space, text, NULL, &form));
  const int64_t nodes = hx_form_length(form, NULL), length = nodes > 0 ? nodes : 1;
  assert_true(length <= 2048);
  SUCCEEDS(hx_vector_borrow(context, HX_F64, length, HX_HOST, values, &vector));
  SUCCEEDS(hx_vector_create(context, HX_F64, length, &zero));
  SUCCEEDS(hx_vector_fill(zero, 0));
  SUCCEEDS(nodes > 0 ? hx_form_residual(form, zero, vector) : hx_form_evaluate(form, "r", NULL, vector));
  double sum = 0;
  for (int64_t i = 0; i < length; i++) sum += values[i];
  hx_release(zero);
  hx_release(vector);
  hx_release(form);
  return nodes > 0 ? -sum : sum;
}

static void expect_refusal(hx_space *space, const char *text, const char *words) {
  hx_form *form = NULL;
  assert_int_equal(hx_form_create(space, text, NULL, &form), HX_ERROR_ARGUMENT);
  assert_non_null(strstr(hx_context_message(context), words));
}

static void groups_of_every_dimension_serve_a_form(void **state) {
  (void)state;
  const double pi = acos(-1);
  hx_space *space = make_ring();
  expect_near(value_of(space, "integral r on cells 1: 1"), 0.75 * pi, 1e-4);
  expect_near(value_of(space, "integral r on 2: 1"), 1.25 * pi, 1e-4);
  expect_near(value_of(space, "integral r on faces 1: 1"), pi, 1e-4);
  expect_near(value_of(space, "integral r on \"interface\" from 1: dot(normal, position)"), 2 * pi, 1e-4);
  expect_near(value_of(space, "integral r on \"interface\" from \"foam\": dot(normal, position)"), -2 * pi,
              1e-4);
  expect_near(value_of(space, "integral r on boundary, \"interface\" from \"foam\": dot(normal, position)"),
              value_of(space, "integral r on \"foam\": dim"), 1e-13);
  expect_near(value_of(space, "unknown u\n fix u on \"edge\": x\n fix u on 6: x"), 7 * 1.5 + 3, 1e-9);
  expect_near(value_of(space, "unknown u\n fix u on \"interface\": 1"), 13 * 7, 0);
  expect_refusal(space, "integral r on 1: 1", "`on faces 1` or `on cells 1`");
  expect_refusal(space, "integral r on \"interface\": normal", "from");
  expect_refusal(space, "integral r on \"edge\": 1", "edges, which only `fix` takes");
  hx_release(space);
}

int main(void) {
  if (!have_gmsh()) return SKIPPED;
  const struct CMUnitTest tests[] = {cmocka_unit_test(groups_of_every_dimension_serve_a_form)};
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
