// A form's results, its `fix` and `start` values, its items, and what it refuses.
#include "form_support.h"

static hx_space *square(int cells, int degree) {
  return box_space((hx_box_options){.cells = {cells, cells}},
                   (hx_space_options){.degree = degree, .points = 4});
}

static hx_vector *coordinate(hx_space *space, hx_quantity where, int axis) {
  return part_of(geometry_of(space, HX_F64, where), axis, 2);
}

TEST(global_results_over_several_batches) {
  hx_space *space = square(70, 1);
  hx_form *form = form_of(space, "param s = [[1, 2], [3, 4]]\nintegral moments: s * x^2 * y\n"
                                 "maximum top: [x, -y]\nminimum low on \"xmax\": x\npoints at: [y, x]");
  const hx_vector *moments = result_of(form, "moments", NULL), *top = result_of(form, "top", NULL);
  for (int n = 0; n < 4; n++) assert_near(at(moments, n), (n + 1) / 6.0, 1e-14);
  const hx_vector *points = result_of(form, "at", NULL), *x = coordinate(space, HX_POINT_COORDINATES, 0);
  const int64_t count = hx_space_points(space);
  for (int64_t i = 0; i < count; i++) assert_near(at(points, count + i), at(x, i), 1e-15);
  assert_bits(at(top, 0), largest(part_of(points, 1, 2)));
  assert_bits(at(top, 1), -at(points, 0));
  assert_near(at(result_of(form, "low", NULL), 0), 1, 1e-15);
  ok(hx_form_set(form, "s", 4, (double[]){0, 0, 0, -6}));
  assert_near(at(result_of(form, "moments", NULL), 3), -1, 1e-14);
}

TEST(a_node_has_its_first_value_or_the_mean) {
  hx_space *line = box_space((hx_box_options){.cells = {2}}, (hx_space_options){.degree = 1});
  EACH_PRECISION(precision) {
    hx_form *form =
        form_with(line, "unknown u\nfield m per element\nnodes u: u\nnodes m: m\nnodes slope: grad(u)",
                  (hx_form_options){.precision = precision});
    const int32_t *node = hx_restriction_offsets(hx_space_restriction(line));
    hx_vector *u = vector_of(precision, 3, NULL);
    set(u, node[1], 0.5);
    set(u, node[3], 2);
    ok(hx_form_bind(form, "m", vector_of(precision, 2, (double[]){1, 4})));
    assert_same(result_of(form, "u", u), u);
    const hx_vector *m = result_of(form, "m", u), *slope = result_of(form, "slope", u);
    for (int n = 0; n < 3; n++) {
      assert_bits(at(m, node[n + n / 2]), 1 + 1.5 * n);
      assert_near(at(slope, node[n + n / 2]), 1 + n, 10 * epsilon(precision));
    }
  }
}

TEST(a_nodal_result_moves_a_field_to_another_space) {
  hx_space *fine = square(2, 3), *coarse = square(2, 1);
  hx_form *form = form_with(fine, "field c\nnodes lifted: c",
                            (hx_form_options){.count = 1, .names = (const char *[]){"c"}, .spaces = &coarse});
  ok(hx_form_bind(form, "c", coordinate(coarse, HX_NODE_COORDINATES, 1)));
  const hx_vector *lifted = result_of(form, "lifted", NULL), *y = coordinate(fine, HX_NODE_COORDINATES, 1);
  for (int64_t i = 0; i < hx_space_nodes(fine); i++) assert_near(at(lifted, i), at(y, i), 1e-15);
}

TEST(the_last_fix_wins_and_follows_params_and_fields) {
  hx_space *space = square(2, 2);
  const int64_t nodes = hx_space_nodes(space);
  hx_form *form = form_of(space, "unknown u[2]\nparam a = 1\nfield g\nstart u: [7, x]\n"
                                 "fix u on \"xmin\": a\nfix u[1] on \"ymin\": g\n");
  hx_vector *g = random_vector(HX_F64, nodes), *u = undefined(HX_F64, 2 * nodes);
  const hx_vector *x = coordinate(space, HX_NODE_COORDINATES, 0),
                  *y = coordinate(space, HX_NODE_COORDINATES, 1);
  ok(hx_form_bind(form, "g", g));
  for (int a = 1; a <= 2; a++) {
    ok(hx_form_start(form, u));
    const hx_vector *r = residual_of(form, vector_of(HX_F64, 2 * nodes, NULL));
    for (int64_t i = 0; i < nodes; i++) {
      assert_bits(at(u, i), 7);
      assert_near(at(u, nodes + i), at(x, i), 1e-15);
      assert_near(-at(r, i), at(x, i) == 0 ? a : 0, 0);
      assert_near(-at(r, nodes + i), at(y, i) == 0 ? at(g, i) : at(x, i) == 0 ? a : 0, 0);
    }
    ok(hx_form_set(form, "a", 1, &(double){2}));
    ok(hx_vector_fill(g, 3));
  }
  form = form_of(space, "unknown u[2]\nparam a = 1\nfix u on boundary: a");
  for (int a = 3; a <= 4; a++) {
    ok(hx_form_set(form, "a", 1, &(double){a}));
    assert_bits(largest(residual_of(form, vector_of(HX_F64, 2 * nodes, NULL))), a);
  }
}

TEST(a_caller_reads_the_mask_the_fixed_values_and_the_params) {
  hx_space *space = square(2, 2);
  const int64_t nodes = hx_space_nodes(space);
  const hx_vector *x = coordinate(space, HX_NODE_COORDINATES, 0);
  assert_null(hx_form_mask(form_of(space, "unknown u")));
  EACH_PRECISION(precision) {
    hx_form *form =
        form_with(space, "unknown u\nunknown p\nparam b = 5\nparam a = [1, 2]\nfix p on \"xmax\": a[1]",
                  (hx_form_options){.precision = precision});
    double a[2] = {0};
    ok(hx_form_set(form, "a", 2, (double[]){3, 0.1}));
    ok(hx_form_get(form, "a", 2, a));
    assert_bits(a[0], 3);
    assert_bits(a[1], precision == HX_F64 ? 0.1 : (double)0.1F);
    hx_vector *before = random_vector(precision, 2 * nodes), *u = copy_of(before);
    ok(hx_form_fix(form, u));
    for (int64_t i = 0; i < 2 * nodes; i++) {
      const bool is_fixed = i >= nodes && at(x, i - nodes) > 0.99;
      assert_int_equal(hx_form_mask(form)[i], is_fixed);
      assert_bits(at(u, i), is_fixed ? a[1] : at(before, i));
    }
  }
}

TEST(a_nan_names_its_statement_and_element) {
  hx_space *space = square(4, 1);
  hx_form *form = form_of(space, "unknown u\ntest v\nparam a = 2\nparam b = 2\n"
                                 "s = log(a - y)\n"
                                 "residual: (s + sqrt(u)) * v\n"
                                 "fix u on \"xmin\": log(b - y - 9 * x)\n"
                                 "integral total on \"xmax\": s");
  hx_vector *u = vector_of(HX_F64, hx_space_nodes(space), NULL);
  fails(hx_form_check_finite(form, NULL, u), HX_NOT_FINITE, "derivative");
  ok(hx_vector_fill(u, 1));
  ok(hx_form_check_finite(form, NULL, u));
  ok(hx_form_check_finite(form, "total", u));
  ok(hx_form_set(form, "a", 1, &(double){0.5}));
  assert_true(isnan(at(result_of(form, "total", u), 0)));
  fails(hx_form_check_finite(form, "total", u), HX_NOT_FINITE, "element 11");
  fails(hx_form_check_finite(form, NULL, u), HX_NOT_FINITE, "element 8");
  fails(hx_form_check_finite(form, NULL, u), HX_NOT_FINITE, "s = log(a - y)");
  ok(hx_form_set(form, "b", 1, &(double){0.9}));
  fails(hx_form_check_finite(form, NULL, u), HX_NOT_FINITE, "fix u on");
}

TEST(items_lie_end_to_end) {
  hx_space *space = square(1, 1);
  hx_form *form = form_of(space, "unknown u[2]\nunknown p\nfield s[2][3] at points\nintegral p: u");
  hx_form_item item;
  assert_int_equal(hx_form_items(form), 4);
  ok(hx_form_get_item(form, 1, &item));
  assert_string_equal(item.name, "p");
  assert_true(item.kind == HX_FORM_UNKNOWN && item.start == 8 && item.length == 4 && item.space == space);
  ok(hx_form_get_item(form, 2, &item));
  assert_true(item.rank == 2 && item.extents[1] == 3 && item.length == 6 * 16);
  assert_int_equal(hx_form_length(form, "p"), 2);
  assert_int_equal(hx_form_length(form, "q"), -1);
}

static hx_status create(hx_space *space, const char *text, const char *name, hx_space *other) {
  hx_form *form = NULL;
  const hx_status status = hx_form_create(
      space, text, &(hx_form_options){.count = name != NULL, .names = &name, .spaces = &other}, &form);
  hx_release(form);
  return status;
}

TEST(refusals_name_their_cause) {
  hx_space *space = square(2, 1);
  const char *text =
      "unknown u\ntest v\nfield speed\nresidual: speed * u * v\nfix u on boundary: 0\nnodes w: u";
  refused(create(space, text, "u", square(3, 1)), "does not have the elements");
  refused(
      create(space, text, "u", box_space((hx_box_options){.cells = {2, 2}}, (hx_space_options){.degree = 1})),
      "3 points a direction");
  refused(create(space, text, "u", square(2, 2)), "the same shape and space");
  refused(create(space, text, "sped", space), "did you mean 'speed'");
  refused(create(space, "\nintegral a on \"roof\": 1", NULL, NULL), "integral a on");
  refused(create(space, "integral a: normal", NULL, NULL), "normal");
  ok(hx_space_add_group(space, "middle", 1, &(int32_t){0}, &(int32_t){1}));
  ok(create(space, "unknown u\nintegral a on \"middle\": u", NULL, NULL));
  refused(create(space, "unknown u\nintegral a on \"middle\": grad(u)", NULL, NULL), "`from`");

  hx_form *form = form_of(space, text);
  hx_operator *jacobian = NULL;
  hx_vector *u = random_vector(HX_F64, 9), *r = copy_of(u);
  refused(hx_form_residual(form, u, r), "'speed' is not bound");
  refused(hx_form_linearize(form, u, &jacobian), "'speed' is not bound");
  ok(hx_form_evaluate(form, "w", u, r));
  ok(hx_form_bind(form, "speed", r));
  refused(hx_form_residual(form, u, r), "overlaps the vector that is bound to 'speed'");
  refused(hx_form_set(form, "speed", 1, &(double){1}), "no param 'speed'");
  refused(hx_form_evaluate(form, "u", u, r), "no result 'u'");
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(global_results_over_several_batches),
                                     ENTRY(a_node_has_its_first_value_or_the_mean),
                                     ENTRY(a_nodal_result_moves_a_field_to_another_space),
                                     ENTRY(the_last_fix_wins_and_follows_params_and_fields),
                                     ENTRY(a_caller_reads_the_mask_the_fixed_values_and_the_params),
                                     ENTRY(a_nan_names_its_statement_and_element),
                                     ENTRY(items_lie_end_to_end),
                                     ENTRY(refusals_name_their_cause)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
