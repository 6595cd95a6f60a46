// What a script tells of its items, places and statements.
#include "support.h"

static void items_have_their_kinds_shapes_and_defaults(void **state) {
  (void)state;
  hx_script *script = parse("unknown u[dim]\nunknown p\ntest v[dim]\ntest q[1]\n"
                            "field c[dim + 1]\nfield s[3][2] at points\nfield k per element\nn = 2\n"
                            "param M = [[1, 2], [3, pi / n]]\nparam g[3] = exp(0)\n"
                            "integral F: grad(u)\nmaximum m: c\nminimum l: p\npoints s: s\nnodes u: u",
                            2);
  static const struct {
    const char *name;
    hx_form_kind kind;
    hx_extents shape;
  } items[] = {
      {"u", HX_FORM_UNKNOWN, {1, {2, 1}}},       {"p", HX_FORM_UNKNOWN, {0, {1, 1}}},
      {"v", HX_FORM_TEST, {1, {2, 1}}},          {"q", HX_FORM_TEST, {1, {1, 1}}},
      {"c", HX_FORM_NODAL_FIELD, {1, {3, 1}}},   {"s", HX_FORM_POINT_FIELD, {2, {3, 2}}},
      {"k", HX_FORM_ELEMENT_FIELD, {0, {1, 1}}}, {"M", HX_FORM_PARAM, {2, {2, 2}}},
      {"g", HX_FORM_PARAM, {1, {3, 1}}},         {"F", HX_FORM_GLOBAL_RESULT, {2, {2, 2}}},
      {"m", HX_FORM_GLOBAL_RESULT, {1, {3, 1}}}, {"l", HX_FORM_GLOBAL_RESULT, {0, {1, 1}}},
      {"s", HX_FORM_POINT_RESULT, {2, {3, 2}}},  {"u", HX_FORM_NODAL_RESULT, {1, {2, 1}}},
  };
  assert_int_equal(script->item_count, COUNT(items));
  for (int n = 0; n < COUNT(items); n++) {
    assert_string_equal(script->items[n].name, items[n].name);
    assert_int_equal(script->items[n].kind, items[n].kind);
    assert_memory_equal(&script->items[n].shape, &items[n].shape, sizeof(hx_extents));
    assert_int_equal(script->statements[script->items[n].statement].item, n);
  }
  assert_memory_equal(script->items[7].values, ((double[]){1, 2, 3, 3.141592653589793 / 2}),
                      4 * sizeof(double));
  assert_memory_equal(script->items[8].values, ((double[]){1, 1, 1}), 3 * sizeof(double));
  assert_int_equal(script->items[0].test, 2);
  assert_int_equal(script->items[1].test, -1);
  hx_script_free(script);

  script = parse("# nothing\n", 3);
  assert_int_equal(script->statement_count, 0);
  hx_script_free(script);
}

static void places_are_kept_by_name(void **state) {
  (void)state;
  hx_script *script =
      parse("test v\nresidual: v\nresidual on \"a # b\", 7, boundary: v\nresidual on cells 1: v\n"
            "residual on faces 1: v\nintegral i on \"joint\" from \"steel\", 2: 1\n"
            "maximum m on faces 1: inside(\"1\") + inside(1)\nminimum l on \"joint\": inside(1)",
            3);
  static const int places[] = {0, 0, 1, 2, 3, 4, 3, 5};
  for (int s = 0; s < COUNT(places); s++) assert_int_equal(script->statements[s].place, places[s]);
  const hx_script_place *p = script->places;
  assert_true(p[0].on.count == 0 && p[1].on.count == 3 && p[1].kind == HX_AS_GROUPED);
  assert_string_equal(p[1].on.words[0].name, "a # b");
  assert_true(!p[1].on.words[1].name && p[1].on.words[1].number == 7 && p[1].on.words[2].number == -1);
  assert_true(p[2].kind == HX_AS_CELLS && p[3].kind == HX_AS_FACES && p[3].statement == 4);
  assert_true(p[4].from.count == 2 && p[4].from.words[1].number == 2 && p[5].from.count == 0);
  assert_int_equal(script->inside_count, 2);
  hx_script_free(script);
}

static void statements_know_whether_they_depend_on_the_element(void **state) {
  (void)state;
  static const struct {
    const char *text;
    bool depends, takes_gradients;
  } cases[] = {
      {"nodes s: p * f + a * x", false, false},
      {"nodes s: grad(x^2)", false, false},
      {"nodes s: [p, div(u)][0]", false, false},
      {"nodes s: grad(f)", true, true},
      {"nodes s: e", true, false},
      {"nodes s: inside(1)", true, false},
      {"nodes s: jacobian", true, false},
      {"integral s on 1: p", false, false},
      {"integral s on 1: normal", true, false},
      {"test v\nresidual on 1: p * v", false, false},
      {"test v\nresidual on 1: grad(v)[0]", true, true},
      {"energy on 1: p^2", false, false},
  };
  for (int n = 0; n < COUNT(cases); n++) {
    char text[1024];
    snprintf(text, sizeof text, "%s%s", prelude, cases[n].text);
    hx_script *script = parse(text, 3);
    const hx_statement last = script->statements[script->statement_count - 1];
    if (last.depends_on_element != cases[n].depends || last.takes_gradients != cases[n].takes_gradients)
      fail_msg("%s", cases[n].text);
    hx_script_free(script);
  }
}

static void fix_and_start_set_their_components(void **state) {
  (void)state;
  static const struct {
    const char *text;
    int first, count;
    double values[6];
  } cases[] = {
      {"fix s on 1: 7", 0, 6, {7, 7, 7, 7, 7, 7}},
      {"fix s[1] on 1: position", 3, 3, {0.25, 0.5, 0.75}},
      {"fix s[1][dim - 1] on boundary: k * x", 5, 1, {0.5}},
      {"start s: [[1, 2, 3], [4, 5, 0]]", 0, 6, {1, 2, 3, 4, 5, 0}},
  };
  for (int n = 0; n < COUNT(cases); n++) {
    char text[128];
    snprintf(text, sizeof text, "param k = 2\nunknown s[2][3]\n%s", cases[n].text);
    const results r = run_last(text, 3, (hx_request){.purpose = HX_FOR_VALUES}, (point){0});
    assert_int_equal(r.count, cases[n].count);
    for (int k = 0; k < r.count; k++)
      assert_true(coefficient(&r, 1, cases[n].first + k, 0) == cases[n].values[k]);
  }
}

static void only_integrals_hold_the_measure(void **state) {
  (void)state;
  static const struct {
    const char *text;
    int dimension;
    double square; // of the size of the cell or face, over the reference one's
  } cases[] = {
      {"integral s: 1", 1, 0.81},
      {"integral s: 1", 2, 0.69 * 0.69},
      {"integral s on boundary: 1", 1, 1},
      {"integral s on boundary: 1", 2, 0.58},
      {"integral s on boundary: 1", 3, 0.6025 * 1.505 - 0.01 * 0.01}, // Gram's determinant
  };
  const hx_request request = {.purpose = HX_FOR_VALUES};
  for (int n = 0; n < COUNT(cases); n++)
    expect_close(*run_last(cases[n].text, cases[n].dimension, request, (point){0}).at,
                 point_weight * sqrt(cases[n].square), 1e-15, cases[n].text);
  assert_true(*run_last("minimum s: 3", 2, request, (point){0}).at == 3);
}

static void a_trace_names_the_statement_that_made_a_nan(void **state) {
  (void)state;
  static const struct {
    const char *text;
    hx_purpose purpose;
    int line;
  } cases[] = {
      {"s = sqrt(u + 1)\nresidual: s * v", HX_FOR_RESIDUAL, 0},
      {"s = sqrt(u - 1)\nt = s + 1\nresidual: t * v", HX_FOR_RESIDUAL, 3},
      {"s = u - 1\nt = log(s)\nr = t * v\nresidual: r", HX_FOR_RESIDUAL, 4},
      {"s = u - 1\nresidual: log(s) * v", HX_FOR_RESIDUAL, 4},
      {"s = sqrt(u - 1)\nt = where(u > 1, s, 0)\nr = 1 / t\nintegral i: r - r", HX_FOR_VALUES, 5},
      {"s = sqrt(u - 1)\nintegral i: where(u > 1, s, 0)", HX_FOR_VALUES, 0},
      {"s = log(u)\ndef g(t) = s * t\npoints i: g(u)", HX_FOR_VALUES, 3},
      {"s = [normal[0], log(u)]\npoints i: s[1]", HX_FOR_VALUES, 4}, // cells have no normal to test
      {"s = sqrt(u)\nresidual: s * v", HX_FOR_RESIDUAL, 0},
      {"s = sqrt(u)\nresidual: s * v", HX_FOR_JACOBIAN, 3},
      {"s = u + x\nenergy: sqrt(u) * s", HX_FOR_RESIDUAL, 4},
  };
  for (int n = 0; n < COUNT(cases); n++) {
    char text[256];
    snprintf(text, sizeof text, "unknown u\ntest v\n%s", cases[n].text);
    const results r = run_last(text, 2, (hx_request){.purpose = cases[n].purpose, .is_trace = true},
                               (point){.is_at_rest = true});
    expect_close(*r.at, cases[n].line, 0, cases[n].text);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(items_have_their_kinds_shapes_and_defaults),
      cmocka_unit_test(places_are_kept_by_name),
      cmocka_unit_test(statements_know_whether_they_depend_on_the_element),
      cmocka_unit_test(fix_and_start_set_their_components),
      cmocka_unit_test(only_integrals_hold_the_measure),
      cmocka_unit_test(a_trace_names_the_statement_that_made_a_nan),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
