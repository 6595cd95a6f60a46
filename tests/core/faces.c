// Forms on groups of cells and of faces, against mathematics.
#include "form_support.h"

#include <stdio.h>

// The first component of a result of a form with no unknowns.
static double first_of(hx_form *form, const char *name) {
  hx_vector *result = undefined(HX_F64, hx_form_length(form, name));
  ok(hx_form_evaluate(form, name, NULL, result));
  return at(result, 0);
}

static double value_of(hx_space *space, const char *text) { return first_of(form_of(space, text), "r"); }

static void assert_refused(hx_space *space, const char *text, const char *words) {
  hx_form *form = NULL;
  refused(hx_form_create(space, text, NULL, &form), words);
}

static hx_space *bent_box(int dimension, int order, hx_space_options options) {
  return box_space(
      (hx_box_options){{4, dimension > 1 ? 3 : 0, dimension > 2 ? 2 : 0}, .order = order, .warp = 0.7},
      options);
}

// Of a box that is 4 cells long: the halves "left" and "right", and the faces "middle" between them.
static void add_halves(hx_space *space, bool from_left, bool from_right) {
  for (int32_t e = 0; e < hx_restriction_elements(hx_space_restriction(space)); e++) {
    ok(hx_space_add_group(space, e % 4 < 2 ? "left" : "right", 1, &e, NULL));
    if (from_left && e % 4 == 1) ok(hx_space_add_group(space, "middle", 1, &e, &(int32_t){1}));
    if (from_right && e % 4 == 2) ok(hx_space_add_group(space, "middle", 1, &e, &(int32_t){0}));
  }
}

// Both integrands are polynomials on the reference element, which these points integrate exactly.
TEST(the_divergence_theorem_holds_for_any_function_of_the_space) {
  for (int n = 0; n < 3 * 3 * 2; n++) EACH_PRECISION(precision) {
      hx_space *space = bent_box(n % 3 + 1, n / 3 % 3 + 1,
                                 (hx_space_options){.degree = 2, .points = 7, .quadrature = n / 9});
      add_halves(space, true, false);
      hx_form *form =
          form_with(space,
                    "unknown u[dim]\n integral source: div(u)\n integral flux on boundary: dot(u, normal)\n"
                    "integral half_source on \"right\": div(u)\n"
                    "integral half_flux on boundary, \"middle\" from \"right\": dot(u, normal)",
                    (hx_form_options){.precision = precision});
      const hx_vector *u = random_vector(precision, hx_form_length(form, NULL));
      const char *const names[] = {"source", "flux", "half_source", "half_flux"};
      for (int i = 0; i < COUNT(names); i += 2) {
        const double source = at(result_of(form, names[i], u), 0);
        assert_true(fabs(source) > 1e-4);
        assert_near(at(result_of(form, names[i + 1], u), 0), source, 50 * epsilon(precision));
      }
    }
}

// A linear function lies in the space, however its elements bend.
TEST(every_side_has_the_whole_gradient_and_the_elements_own_jacobian) {
  for (int d = 1; d <= 3; d++)
    for (int side = 0; side < 2 * d; side++) {
      hx_space *space = bent_box(d, 2, (hx_space_options){.degree = 3, .quadrature = side % 2});
      hx_space *flat = box_space((hx_box_options){.cells = {4, d > 1 ? 3 : 0, d > 2 ? 2 : 0}},
                                 (hx_space_options){.degree = 1});
      char text[256];
      snprintf(text, sizeof text,
               "unknown u[dim]\n maximum error on %d: norm(grad(u) - I)\n integral n on %d: normal\n"
               "integral J on %d: jacobian",
               side + 1, side + 1, side + 1);
      hx_form *form = form_of(space, text);
      const hx_vector *u = geometry_of(space, HX_F64, HX_NODE_COORDINATES);
      const hx_vector *normal = result_of(form, "n", u);
      const hx_vector *jacobian =
          result_of(form_of(flat, text), "J", geometry_of(flat, HX_F64, HX_NODE_COORDINATES));
      assert_near(at(result_of(form, "error", u), 0), 0, 1e-13);
      for (int i = 0; i < d; i++) {
        assert_near(at(normal, i), i != side / 2 ? 0 : side % 2 ? 1 : -1, 1e-14);
        for (int r = 0; r < d; r++) assert_near(at(jacobian, i * d + r), i == r ? 0.5 / (4 - i) : 0, 1e-14);
      }
    }
}

TEST(an_inner_face_counts_once_and_has_a_side_only_with_from) {
  for (int listed = 1; listed <= 3; listed++) {
    hx_space *space = box_space((hx_box_options){.cells = {4, 2, 2}}, (hx_space_options){.degree = listed});
    add_halves(space, listed & 1, listed & 2);
    assert_near(value_of(space, "integral r on \"middle\", \"middle\": x"), 0.5, 1e-14);
    assert_near(value_of(space, "integral r on \"middle\" from \"left\": normal"), 1, 1e-14);
    assert_near(value_of(space, "integral r on \"middle\" from \"right\": normal"), -1, 1e-14);
    assert_near(value_of(space, "integral r on \"middle\" from \"left\", \"right\": 1"), 1, 1e-14);
    assert_near(value_of(space, "integral r on boundary from \"left\": 1"), 3, 1e-14);
    assert_near(value_of(space, "integral r on boundary: where(inside(\"right\"), x, 0)"), 2.5, 1e-14);
    assert_refused(space, "integral r on \"middle\": normal", "from");
    assert_refused(space, "integral r on \"middle\" from \"left\", \"right\": normal", "from");
  }
}

TEST(a_periodic_side_keeps_its_place_and_is_no_boundary) {
  for (int cells = 1; cells <= 3; cells++) {
    hx_space *space =
        box_space((hx_box_options){{cells, 2}, .periodic = {true}}, (hx_space_options){.degree = 1});
    assert_near(value_of(space, "integral r on \"xmax\": x * normal"), 1, 1e-14);
    assert_near(value_of(space, "integral r on \"xmin\", \"xmax\": 1"), 2, 1e-14);
    assert_near(value_of(space, "integral r on boundary: 1"), 2, 1e-14);
  }
  hx_space *torus =
      box_space((hx_box_options){{3, 3}, .periodic = {true, true}}, (hx_space_options){.degree = 2});
  assert_bits(value_of(torus, "integral r on boundary: 1"), 0);
}

TEST(a_group_reads_its_own_part_of_a_field) {
  hx_space *space = bent_box(2, 2, (hx_space_options){.degree = 2});
  add_halves(space, false, false);
  double columns[2 * 12];
  for (int n = 0; n < COUNT(columns); n++) columns[n] = n < 12 ? -1 : n % 4;
  hx_form *form = form_of(
      space, "field p[2] at points\n field k[2] per element\n maximum far on \"right\": norm(p - position)\n"
             "minimum cells on \"right\": k[1]\n minimum faces on \"xmax\": k[1]");
  ok(hx_form_bind(form, "p", geometry_of(space, HX_F64, HX_POINT_COORDINATES)));
  ok(hx_form_bind(form, "k", vector_of(HX_F64, COUNT(columns), columns)));
  assert_bits(first_of(form, "far"), 0);
  assert_bits(first_of(form, "cells"), 2);
  assert_bits(first_of(form, "faces"), 3);
}

// Every mode meets every other. The ring of one cell holds its nodes twice.
TEST(a_jacobian_on_faces_has_its_diagonal_and_its_matrix) {
  for (int n = 0; n < 3 * 2 * 2; n++) {
    const int d = n % 3 + 1;
    hx_space *space = box_space(
        (hx_box_options){
            {n < 6 ? 2 : 1, d > 1 ? 2 : 0, d > 2}, .order = 2, .periodic = {n >= 6}, .warp = 0.5},
        (hx_space_options){.degree = 2, .quadrature = n / 3 % 2});
    hx_form *form =
        form_of(space, "unknown u\n test v\n def mix(w, b) = w + dot(grad(w), position + b * normal)\n"
                       "residual on boundary, \"xmax\": mix(u, 1) * mix(v, -2)");
    const int64_t length = hx_space_nodes(space);
    hx_vector *u = random_vector(HX_F64, length), *w = random_vector(HX_F64, length);
    hx_vector *residual = residual_of(form, u), *diagonal = undefined(HX_F64, length);
    hx_operator *jacobian = jacobian_of(form, w);
    hx_csr *csr = NULL;
    ok(hx_operator_diagonal(jacobian, diagonal));
    ok(hx_csr_create(jacobian, &csr));
    int64_t *starts = zeroed(length + 1, sizeof *starts),
            *columns = zeroed(hx_csr_entries(keep(csr)), sizeof *columns);
    hx_vector *values = vector_of(HX_F64, hx_csr_entries(csr), NULL);
    ok(hx_csr_indices(csr, HX_INT64, HX_HOST, starts, columns));
    ok(hx_csr_values(csr, values));
    const hx_vector *product = act(jacobian, HX_APPLY, u);
    const double tolerance = 1e-13 * largest(residual);
    assert_true(largest(diagonal) > 0.1);
    assert_near(inner(act(jacobian, HX_TRANSPOSE, w), u), inner(w, product), 10 * tolerance);
    for (int64_t row = 0; row < length; row++) {
      double sum = 0, own = 0;
      for (int64_t k = starts[row]; k < starts[row + 1]; k++) {
        sum += at(values, k) * at(u, columns[k]);
        if (columns[k] == row) own = at(values, k);
      }
      assert_near(at(product, row), at(residual, row), tolerance);
      assert_near(sum, at(residual, row), tolerance);
      assert_near(own, at(diagonal, row), tolerance);
    }
  }
}

// The integral over the boundary equals that of a divergence, so the two matrices cancel. There are several
// batches of faces.
TEST(integration_by_parts_holds_between_two_spaces) {
  for (int d = 2; d <= 3; d++) {
    const hx_box_options box = {{d == 2 ? 400 : 30, 2, d > 2}, .order = 2, .warp = 0.5};
    hx_space *space = box_space(box, (hx_space_options){.degree = 2, .points = 5});
    hx_space *lower = box_space(box, (hx_space_options){.degree = 1, .points = 5});
    hx_form *form = form_with(space,
                              "unknown u[dim]\n unknown p\n test v[dim]\n test q\n"
                              "residual: div(p * v) + 2 * div(q * u)\n"
                              "residual on boundary: -dot(p * v + 2 * q * u, normal)",
                              (hx_form_options){.count = 2,
                                                .names = (const char *[]){"p", "q"},
                                                .spaces = (hx_space *[]){lower, lower}});
    const hx_vector *u = random_vector(HX_F64, hx_form_length(form, NULL));
    hx_csr *csr = NULL;
    ok(hx_csr_create(jacobian_of(form, u), &csr));
    hx_vector *values = undefined(HX_F64, hx_csr_entries(keep(csr)));
    ok(hx_csr_values(csr, values));
    assert_true(hx_vector_length(values) > hx_vector_length(u));
    assert_near(sqrtl(inner(values, values)), 0, 1e-13);
    const hx_vector *residual = residual_of(form, u);
    assert_near(sqrtl(inner(residual, residual)), 0, 1e-13);
  }
}

TEST(a_space_from_arrays_finds_its_boundary) {
  for (int n = 0; n < 3 * 2; n++) {
    const int d = n % 3 + 1, degree = n / 3 + 1;
    hx_space *box = box_space(
                 (hx_box_options){{4, d > 1 ? 3 : 0, d > 2 ? 2 : 0}, .periodic = {false, d > 1}, .warp = 0.5},
                 (hx_space_options){.degree = degree, .quadrature = HX_LOBATTO}),
             *own = NULL;
    const double *x = hx_vector_data(geometry_of(box, HX_F64, HX_POINT_COORDINATES));
    ok(hx_space_from_arrays(hx_space_restriction(box), hx_space_basis(box),
                            &(hx_geometry_options){.order = degree, .coordinates = x}, &own));
    assert_memory_equal(boundary_of(keep(own), 1), boundary_of(box, 1), hx_space_nodes(box));
    assert_near(value_of(own, "integral r on boundary: 1"), d == 3 ? 4 : 2, 1e-14);
    bool *marks = zeroed(hx_space_nodes(own), sizeof *marks);
    refused(hx_space_mark(own, "xmin", marks), "no groups");
    ok(hx_space_add_group(own, "7", 1, &(int32_t){3}, &(int32_t){1}));
    ok(hx_space_mark(own, "7", marks));
    int marked = 0;
    for (int64_t node = 0; node < hx_space_nodes(own); node++) marked += marks[node];
    assert_int_equal(marked, power(degree + 1, d - 1));
    assert_near(value_of(own, "minimum r on 7: x"), 1, 1e-14);
  }
}

TEST(a_wrong_place_is_refused_with_its_cause) {
  hx_space *space = box_space((hx_box_options){.cells = {4, 2}}, (hx_space_options){.degree = 1});
  add_halves(space, true, false);
  ok(hx_space_add_group(space, "xmin", 1, &(int32_t){0}, NULL));
  ok(hx_space_add_group(space, "none", 0, NULL, NULL));
  assert_near(value_of(space, "integral r on cells \"xmin\": 1"), 0.125, 1e-15);
  assert_near(value_of(space, "integral r on faces \"xmin\": 1"), 1, 1e-15);
  assert_refused(space, "integral r on \"xmin\": 1", "on faces \"xmin\"");
  assert_refused(
      space, "integral r on \"lef\": 1",
      "4 \"ymax\" (curves), \"left\" (surfaces), \"middle\" (curves), \"right\" (surfaces), \"xmin\"");
  assert_refused(space, "integral r on \"left\", 2: 1", "one dimension");
  assert_refused(space, "integral r on faces \"left\": 1", "not faces");
  assert_refused(space, "integral r on \"none\": 1", "holds no cell");
  assert_refused(space, "integral r on \"left\" from \"left\": 1", "`from`");
  assert_refused(space, "integral r on \"middle\" from 2: 1", "not cells");
  assert_refused(space, "integral r on \"xmax\" from \"left\": 1", "none of these faces");
  assert_refused(space, "integral r: where(inside(\"xmax\"), 1, 0)", "not cells");
  refused(hx_space_add_group(space, "far", 1, &(int32_t){8}, NULL), "elements[0] is 8");
  refused(hx_space_add_group(space, "far", 1, &(int32_t){7}, &(int32_t){4}), "sides[0] is 4, not 0 to 3");
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(the_divergence_theorem_holds_for_any_function_of_the_space),
                                     ENTRY(every_side_has_the_whole_gradient_and_the_elements_own_jacobian),
                                     ENTRY(an_inner_face_counts_once_and_has_a_side_only_with_from),
                                     ENTRY(a_periodic_side_keeps_its_place_and_is_no_boundary),
                                     ENTRY(a_group_reads_its_own_part_of_a_field),
                                     ENTRY(a_jacobian_on_faces_has_its_diagonal_and_its_matrix),
                                     ENTRY(integration_by_parts_holds_between_two_spaces),
                                     ENTRY(a_space_from_arrays_finds_its_boundary),
                                     ENTRY(a_wrong_place_is_refused_with_its_cause)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
