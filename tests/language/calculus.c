// Derivatives against differences, transposes against adjoints, and the kinks.
#include "support.h"

#include "conformance/random_form.h"

static const double step = 1e-6;

static results lowered_for(hx_purpose purpose, const char *text, int dimension, point where) {
  return run_last(text, dimension, (hx_request){.purpose = purpose}, where);
}

static void gradients_follow_the_chain_rule(void **state) {
  (void)state;
  static const char expression[] =
      "[sin(p * x) / (2 + f^2), exp(dot(u, position)) + norm(u), det(I + outer(u, u))]";
  char text[256];
  snprintf(text, sizeof text, "grad(%s) * jacobian", expression);
  for (int d = 1; d <= 3; d++) {
    const results exact = value_of(text, d, (point){0});
    for (int r = 0; r < d; r++) {
      point ahead = {0}, behind = {0};
      ahead.offset[r] = step;
      behind.offset[r] = -step;
      const results high = value_of(expression, d, ahead), low = value_of(expression, d, behind);
      for (int c = 0; c < 3; c++)
        expect_close(exact.at[c * d + r], (high.at[c] - low.at[c]) / (2 * step), 1e-8, text);
    }
  }
}

// With a field in place of the test, the integrand is the coefficients times that field's modes.
static void a_residual_holds_the_coefficients_of_its_tests(void **state) {
  (void)state;
  static const char integrand[] =
      "inner(grad(u) * grad(u), sym(grad(v))) + div(u[0] * v) - where(x > 0, v[0], 0) / 3";
  for (int on_faces = 0; on_faces < 2; on_faces++)
    for (int d = 1; d <= 3; d++) {
      char text[256];
      const char *place = on_faces ? " on boundary" : "";
      snprintf(text, sizeof text, "unknown u[dim]\ntest v[dim]\nresidual%s: %s", place, integrand);
      const results r = lowered_for(HX_FOR_RESIDUAL, text, d, (point){0});
      double sum = 0;
      for (int n = 0; n < r.count; n++)
        sum += r.at[n] * nodal_value(r.writes[n].item, r.writes[n].component, r.writes[n].mode);
      snprintf(text, sizeof text, "unknown u[dim]\nfield v[dim]\nintegral i%s: %s", place, integrand);
      expect_close(sum, *lowered_for(HX_FOR_VALUES, text, d, (point){0}).at, 1e-14, text);
    }
}

static void an_energy_gives_the_residual_of_its_stress(void **state) {
  (void)state;
  static const char *const heads[] = {"unknown u[dim]\nparam mu = 1.5\n",
                                      "unknown u[dim]\nparam mu = 1.5\ntest v[dim]\n"};
  static const char strain[] = "F = I + grad(u) / 9\nJ = det(F)\nH = transpose(inv(F))\n";
  char text[512];
  snprintf(text, sizeof text, "%s%sresidual: inner(mu * (F - H) + 2 * log(J) * H, grad(v)) / 9", heads[1],
           strain);
  const results expected = lowered_for(HX_FOR_RESIDUAL, text, 3, (point){0});
  for (int has_test = 0; has_test < 2; has_test++) {
    snprintf(text, sizeof text, "%s%senergy: mu * (inner(F, F) / 2 - log(J)) + log(J)^2", heads[has_test],
             strain);
    const results r = lowered_for(HX_FOR_RESIDUAL, text, 3, (point){0});
    assert_int_equal(r.count, 9);
    for (int n = 0; n < r.count; n++) {
      assert_int_equal(r.writes[n].item, has_test ? 2 : 0);
      expect_close(r.at[n], expected.at[n], 1e-15, text);
    }
  }
}

static void structural_zeros_are_left_out(void **state) {
  (void)state;
  static const char stokes[] = "unknown u[dim]\nunknown p\ntest v[dim]\ntest q\n"
                               "residual: inner(grad(u), grad(v)) - p * div(v) - div(u) * q + x * v[0]";
  assert_int_equal(lowered_for(HX_FOR_RESIDUAL, stokes, 3, (point){0}).count, 9 + 1 + 1);
  assert_int_equal(lowered_for(HX_FOR_JACOBIAN, stokes, 3, (point){0}).count, 9 + 1);
  assert_int_equal(lowered_for(HX_FOR_ENTRIES, stokes, 3, (point){0}).count, 27 + 9 + 9);
  assert_int_equal(lowered_for(HX_FOR_ENTRIES, "unknown u\ntest v\nresidual: v", 3, (point){0}).count, 0);
  assert_int_equal(lowered_for(HX_FOR_RESIDUAL, "test v\nresidual: z * v", 2, (point){0}).count, 0);
}

static void kinks_have_their_stated_derivatives(void **state) {
  (void)state;
  static const struct {
    const char *text;
    double slope; // at u = 0
  } cases[] = {
      {"residual: where(u > 0, sqrt(u), 0) * v", 0},
      {"residual: where(u > 0, sqrt(u - 1) * v, 3 * u * v)", 3},
      {"residual: where(u <= 0, 2 * u, log(u)) * v", 2},
      {"energy: where(u > 0, sqrt(u), u^2)", 2},
      {"energy: where(u > 0, where(x > 0, 1 / u, 1), 0) + u^2", 2},
      {"residual: abs(u) * v", 0},
      {"residual: norm([u, 2 * u]) * v", 0},
      {"energy: norm([u, 2 * u])^3", 0},
      {"residual: min(2 * u, 3 * u) * v", 2},
      {"residual: max(2 * u, 3 * u) * v", 2},
      {"residual: max(0, u) * v", 0},
      {"residual: (u^2 + u^1 + u^0) * v", 1},
      {"residual: u^2.5 * v", 0},
  };
  const double measure = point_weight * element_jacobian[0][0];
  const point rest = {.is_at_rest = true};
  for (int n = 0; n < COUNT(cases); n++) {
    char text[128];
    snprintf(text, sizeof text, "unknown u\ntest v\n%s", cases[n].text);
    const double slope = measure * cases[n].slope;
    assert_true(isfinite(*lowered_for(HX_FOR_RESIDUAL, text, 1, rest).at));
    expect_close(*lowered_for(HX_FOR_ENTRIES, text, 1, rest).at, slope, 1e-15, text);
    expect_close(*lowered_for(HX_FOR_JACOBIAN, text, 1, rest).at, slope * direction(0, 0, 0), 1e-15, text);
    expect_close(*lowered_for(HX_FOR_TRANSPOSE, text, 1, rest).at, slope * direction(1, 0, 0), 1e-15, text);
  }
}

static double against_direction(const results *r) {
  double sum = 0;
  for (int n = 0; n < r->count; n++)
    sum += r->at[n] * direction(r->writes[n].item, r->writes[n].component, r->writes[n].mode);
  return sum;
}

static void check_jacobian(const hx_script *script, bool on_faces, const char *text) {
  int statements[8];
  hx_request request = {.purpose = HX_FOR_RESIDUAL, .statements = statements, .is_on_faces = on_faces};
  for (int s = 0; s < script->statement_count; s++) {
    const hx_statement_kind kind = script->statements[s].kind;
    if ((kind == HX_STATEMENT_RESIDUAL || kind == HX_STATEMENT_ENERGY) && is_on_faces(script, s) == on_faces)
      statements[request.count++] = s;
  }
  const results high = run_request(script, request, (point){.step = step}),
                low = run_request(script, request, (point){.step = -step});
  request.purpose = HX_FOR_JACOBIAN;
  const results forward = run_request(script, request, (point){0});
  request.purpose = HX_FOR_TRANSPOSE;
  const results backward = run_request(script, request, (point){0});
  request.purpose = HX_FOR_ENTRIES;
  const results entries = run_request(script, request, (point){0});

  assert_true(high.count > 0);
  for (int n = 0; n < high.count; n++) {
    const hx_writing row = high.writes[n];
    const double exact = coefficient(&forward, row.item, row.component, row.mode);
    expect_close(exact, (high.at[n] - low.at[n]) / (2 * step), 1e-7, text);
    double product = 0;
    for (int k = 0; k < entries.count; k++) {
      const hx_writing e = entries.writes[k];
      if (e.item == row.item && e.component == row.component && e.mode == row.mode)
        product += entries.at[k] * direction(e.in_item, e.in_component, e.in_mode);
    }
    expect_close(product, exact, 1e-12, text);
  }
  expect_close(against_direction(&backward), against_direction(&forward), 1e-12, text);
}

static void random_forms_have_exact_jacobians(void **state) {
  (void)state;
  for (int seed = 0; seed < 90; seed++) {
    const random_form form = make_random_form((uint64_t)seed, seed % 2);
    hx_script *script = parse(form.text, 1 + seed % 3);
    check_jacobian(script, false, form.text);
    check_jacobian(script, true, form.text);
    hx_script_free(script);
  }
}

// Another statement may share values with it, and make them in another order.
static void a_statement_keeps_its_bits_whatever_else_the_form_holds(void **state) {
  (void)state;
  static const char tail[] = "energy: sin(u) * cos(u) * exp(u) + tan(u) / (3 + u)";
  char alone[256], beside[256];
  snprintf(alone, sizeof alone, "unknown u\n%s", tail);
  snprintf(beside, sizeof beside, "unknown u\ns = tan(u)\nintegral i: 3 + u + s + exp(u) + cos(u)\n%s", tail);
  for (int n = 0; n < 8; n++)
    assert_true(*lowered_for(HX_FOR_RESIDUAL, alone, 2, (point){.step = n}).at ==
                *lowered_for(HX_FOR_RESIDUAL, beside, 2, (point){.step = n}).at);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(gradients_follow_the_chain_rule),
      cmocka_unit_test(a_residual_holds_the_coefficients_of_its_tests),
      cmocka_unit_test(an_energy_gives_the_residual_of_its_stress),
      cmocka_unit_test(structural_zeros_are_left_out),
      cmocka_unit_test(kinks_have_their_stated_derivatives),
      cmocka_unit_test(random_forms_have_exact_jacobians),
      cmocka_unit_test(a_statement_keeps_its_bits_whatever_else_the_form_holds),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
