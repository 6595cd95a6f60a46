// A form's residual and Jacobian, against the built-in operators, against differences, and against each
// other.
#include "form_support.h"
#include "matrices.h"

#include <stdio.h>

static hx_space *curved(int dimension, int degree) {
  return box_space((hx_box_options){{2, dimension > 1 ? 2 : 0, dimension > 2}, .order = 2, .warp = 0.5},
                   (hx_space_options){.degree = degree, .points = 4});
}

static matrix by_columns(hx_operator *op, hx_precision precision) {
  const matrix a = zero_matrix(hx_operator_rows(op), hx_operator_columns(op));
  hx_vector *unit = vector_of(precision, a.columns, NULL);
  for (int64_t j = 0; j < a.columns; j++) {
    set(unit, j, 1);
    const hx_vector *column = act(op, HX_APPLY, unit);
    for (int64_t i = 0; i < a.rows; i++) *entry(a, i, j) = (wide)at(column, i);
    set(unit, j, 0);
  }
  return a;
}

static void assert_vectors_near(const hx_vector *got, const hx_vector *expected, double relative) {
  const double tolerance = relative * largest(expected);
  for (int64_t i = 0; i < hx_vector_length(got); i++) assert_near(at(got, i), at(expected, i), tolerance);
}

// The direction leaves the fixed entries alone, since the Jacobian does not read them.
static void assert_is_derivative(hx_form *form, const hx_vector *u) {
  const double h = 1e-5;
  hx_vector *direction = random_vector(HX_F64, hx_vector_length(u)), *moved[2] = {copy_of(u), copy_of(u)};
  const hx_vector *image = act(jacobian_of(form, u), HX_APPLY, direction);
  for (int64_t i = 0; i < hx_vector_length(u); i++) {
    if (at(image, i) == at(direction, i)) set(direction, i, 0); // a row of the identity
    for (int n = 0; n < 2; n++) set(moved[n], i, at(u, i) + (n ? h : -h) * at(direction, i));
  }
  hx_vector *behind = residual_of(form, moved[0]), *slope = residual_of(form, moved[1]);
  for (int64_t i = 0; i < hx_vector_length(u); i++) set(slope, i, (at(slope, i) - at(behind, i)) / (2 * h));
  assert_vectors_near(act(jacobian_of(form, u), HX_APPLY, direction), slope, 1e-7);
}

TEST(helmholtz_as_a_form_is_the_built_in_operator) {
  for (int d = 1; d <= 3; d++) EACH_PRECISION(precision) {
      hx_space *space = curved(d, 2);
      hx_form *form = form_with(space, "unknown u\nenergy: dot(grad(u), grad(u)) + 1.5 * u^2",
                                (hx_form_options){.precision = precision});
      hx_operator *op = helmholtz(space, (hx_helmholtz_options){2, 3, .precision = precision});
      const hx_vector *u = random_vector(precision, hx_space_nodes(space));
      assert_vectors_near(residual_of(form, u), act(op, HX_APPLY, u), 100 * epsilon(precision));
      assert_is_matrix(jacobian_of(form, u), precision, from_coo(op, precision));
    }
}

static const char mixed[] = "unknown u[dim]\nunknown p\ntest v[dim]\ntest q\n"
                            "field c\nfield k at points\nfield m per element\nparam a = 2\n"
                            "residual: a * k * inner(grad(u), grad(v)) + dot(grad(u) * u, v) - p * div(v)\n"
                            "residual: m * q * div(u) + c * sin(p) * q\n"
                            "residual on \"xmax\": p^2 * dot(grad(u) * normal, v)\n"
                            "residual on \"xmin\": x * q\n"
                            "fix u[0] on \"xmin\": 1 + y\n";

typedef struct {
  hx_form *form;
  hx_vector *u, *c;
} problem;

static problem make_mixed(int dimension) {
  hx_mesh *mesh = NULL;
  hx_space *spaces[2] = {NULL};
  ok(hx_mesh_box(
      context, &(hx_box_options){{2, dimension > 1 ? 2 : 0, dimension > 2}, .order = 2, .warp = 0.5}, &mesh));
  keep(mesh);
  for (int n = 0; n < 2; n++) {
    ok(hx_space_create(mesh, &(hx_space_options){.degree = 2 - n, .points = 3}, &spaces[n]));
    keep(spaces[n]);
  }
  hx_form *form = form_with(spaces[0], mixed,
                            (hx_form_options){.count = 2,
                                              .names = (const char *[]){"p", "q"},
                                              .spaces = (hx_space *[]){spaces[1], spaces[1]}});
  const problem made = {form, random_vector(HX_F64, hx_form_length(form, NULL)),
                        random_vector(HX_F64, hx_form_length(form, "c"))};
  assert_int_equal(hx_vector_length(made.u),
                   dimension * hx_space_nodes(spaces[0]) + hx_space_nodes(spaces[1]));
  ok(hx_form_bind(form, "c", made.c));
  ok(hx_form_bind(form, "k", random_vector(HX_F64, hx_space_points(spaces[0]))));
  ok(hx_form_bind(form, "m", random_vector(HX_F64, hx_form_length(form, "m"))));
  return made;
}

TEST(several_spaces_and_faces_make_an_ordinary_operator) {
  for (int d = 1; d <= 3; d++) {
    const problem p = make_mixed(d);
    hx_operator *jacobian = jacobian_of(p.form, p.u);
    assert_is_derivative(p.form, p.u);
    assert_is_matrix(jacobian, HX_F64, by_columns(jacobian, HX_F64));
  }
}

TEST(a_jacobian_keeps_its_state_until_it_is_moved) {
  const problem p = make_mixed(2);
  const hx_vector *x = random_vector(HX_F64, hx_vector_length(p.u));
  hx_operator *jacobian = jacobian_of(p.form, p.u), *sum = sum_of(jacobian, jacobian);
  hx_csr *csr = csr_of(jacobian);
  const hx_vector *before = act(jacobian, HX_APPLY, x);
  ok(hx_vector_fill(p.u, 0.25));
  ok(hx_vector_fill(p.c, 3));
  ok(hx_form_set(p.form, "a", 1, &(double){5}));
  assert_same(act(jacobian, HX_APPLY, x), before);

  ok(hx_operator_set_state(jacobian, p.u));
  hx_operator *fresh = jacobian_of(p.form, p.u);
  assert_true(inner(act(fresh, HX_APPLY, x), x) != inner(before, x));
  assert_same(act(jacobian, HX_TRANSPOSE, x), act(fresh, HX_TRANSPOSE, x));
  assert_same(act(sum, HX_APPLY, x), act(sum_of(fresh, fresh), HX_APPLY, x));
  assert_matrices_near(from_csr(jacobian, csr, HX_F64), by_columns(fresh, HX_F64), HX_F64);
  refused(hx_operator_set_state(sum, p.u), "not made by hx_form_linearize");
}

TEST(a_form_with_faces_alone_writes_every_row) {
  hx_space *space = curved(2, 2);
  hx_form *form = form_of(space, "unknown u\ntest v\nresidual on \"ymax\": u^2 * v");
  hx_vector *u = vector_of(HX_F64, hx_space_nodes(space), NULL);
  ok(hx_vector_fill(u, 2));
  assert_near(inner(residual_of(form, u), u), 8, 1e-13);
  hx_operator *jacobian = jacobian_of(form, u);
  assert_is_matrix(jacobian, HX_F64, from_coo(jacobian, HX_F64));
}

TEST(a_gradient_is_a_rectangular_jacobian) {
  hx_space *space = curved(2, 2);
  hx_form *form = form_of(space, "unknown p\ntest v[2]\nresidual: dot(grad(p), v)");
  hx_vector *x = part_of(geometry_of(space, HX_F64, HX_NODE_COORDINATES), 0, 2);
  hx_vector *r = undefined(HX_F64, 2 * hx_space_nodes(space)), *ones = copy_of(x);
  ok(hx_vector_fill(ones, 1));
  ok(hx_form_residual(form, x, r));
  assert_near(inner(part_of(r, 0, 2), ones), 1, 1e-13);
  assert_near(inner(part_of(r, 1, 2), ones), 0, 1e-13);
  hx_operator *jacobian = jacobian_of(form, x);
  assert_vectors_near(act(jacobian, HX_APPLY, x), r, 1e-14);
  assert_is_matrix(jacobian, HX_F64, from_coo(jacobian, HX_F64));
}

TEST(tests_alone_give_a_load_vector) {
  hx_space *space = curved(2, 2);
  hx_form *form = form_of(space, "test v\nresidual: 3 * v\nresidual on boundary: v");
  hx_vector *load = undefined(HX_F64, hx_space_nodes(space)), *ones = copy_of(load);
  hx_operator *jacobian = NULL;
  ok(hx_vector_fill(ones, 1));
  ok(hx_form_residual(form, NULL, load));
  assert_near(inner(load, ones), 7, 1e-13);
  ok(hx_form_check_finite(form, NULL, NULL));
  refused(hx_form_linearize(form, NULL, &jacobian), "no unknown");
  refused(hx_form_residual(form_of(space, ""), NULL, load), "no residual");
}

// Enough elements for several batches, with an element that holds a node twice.
TEST(batches_and_repeated_nodes) {
  hx_space *space =
      box_space((hx_box_options){{1, 12, 12}, .periodic = {true}}, (hx_space_options){.degree = 2});
  hx_form *form = form_of(space, "unknown u\nenergy: dot(grad(u), grad(u)) / 2 + u^2 / 2");
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){.diffusion = 1, .mass = 1});
  hx_vector *u = random_vector(HX_F64, hx_space_nodes(space)), *got = copy_of(u), *expected = copy_of(u);
  assert_vectors_near(residual_of(form, u), act(op, HX_APPLY, u), 1e-13);
  ok(hx_operator_diagonal(jacobian_of(form, u), got));
  ok(hx_operator_diagonal(op, expected));
  assert_vectors_near(got, expected, 1e-13);
}

// The most of everything, which is also the most scratch arrays.
TEST(the_limits_are_reached_and_not_passed) {
  hx_space *space = curved(1, 1);
  char *text = zeroed(8192, 1), *end = text;
  for (int n = 0; n < 16; n++) end += sprintf(end, "unknown u%d\n", n);
  for (int n = 0; n < 64; n++) end += sprintf(end, "field c%d\nenergy: c%d * u%d^4\n", n, n, n % 16);
  hx_form *form = form_of(space, text), *other = NULL;
  for (int n = 0; n < 64; n++) {
    char name[16];
    sprintf(name, "c%d", n);
    ok(hx_form_bind(form, name, random_vector(HX_F64, hx_space_nodes(space))));
  }
  assert_is_derivative(form, random_vector(HX_F64, hx_form_length(form, NULL)));
  sprintf(end, "unknown w");
  refused(hx_form_create(space, text, NULL, &other), "limit of 16 unknowns");
  sprintf(end, "field w");
  refused(hx_form_create(space, text, NULL, &other), "limit of 64 fields");
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(helmholtz_as_a_form_is_the_built_in_operator),
                                     ENTRY(several_spaces_and_faces_make_an_ordinary_operator),
                                     ENTRY(a_jacobian_keeps_its_state_until_it_is_moved),
                                     ENTRY(a_form_with_faces_alone_writes_every_row),
                                     ENTRY(a_gradient_is_a_rectangular_jacobian),
                                     ENTRY(tests_alone_give_a_load_vector),
                                     ENTRY(batches_and_repeated_nodes),
                                     ENTRY(the_limits_are_reached_and_not_passed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
