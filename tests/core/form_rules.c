// The rules of the language that only a whole mesh shows. tests/language has those of one point.
#include "form_support.h"

#include "conformance/random_form.h"

static hx_space *square(void) {
  return box_space((hx_box_options){.cells = {3, 2}}, (hx_space_options){.degree = 2});
}

TEST(extremes_keep_a_nan_and_order_the_zeros) {
  EACH_PRECISION(precision) {
    hx_form *form = form_with(square(),
                              "s = [where(x < 0.5, 0, -0), where(x < 0.5, -0, 0), sqrt(abs(x - 0.5) - 0.1)]\n"
                              "maximum most: s\nminimum least: s",
                              (hx_form_options){.precision = precision});
    hx_vector *most = undefined(precision, 3), *least = vector_of(precision, 3, NULL);
    ok(hx_form_evaluate(form, "most", NULL, most));
    ok(hx_form_evaluate(form, "least", NULL, least));
    for (int n = 0; n < 2; n++) {
      assert_bits(at(most, n), 0.0);
      assert_bits(at(least, n), -0.0);
    }
    assert_true(isnan(at(most, 2)) && isnan(at(least, 2)));
  }
}

TEST(an_energy_needs_no_test_and_goes_to_the_paired_ones) {
  hx_space *space = square();
  hx_vector *u = random_vector(HX_F64, 3 * hx_space_nodes(space));
  const hx_vector *alone =
      residual_of(form_of(space, "unknown u[2]\nunknown p\nenergy: p * div(u)\nenergy on 2: p^3"), u);
  const hx_vector *paired = residual_of(form_of(space, "unknown u[2]\ntest v[2]\nenergy: 0\nunknown p\ntest "
                                                       "q\nenergy: p * div(u)\nresidual on 2: 3 * p^2 * q"),
                                        u);
  const hx_vector *written =
      residual_of(form_of(space, "test v[2]\ntest q\nunknown u[2]\nunknown p\nresidual: q * div(u) + p * "
                                 "div(v)\nresidual on 2: 3 * p^2 * q"),
                  u);
  assert_true(largest(written) > 0.01);
  for (int64_t i = 0; i < hx_vector_length(u); i++) {
    assert_near(at(alone, i), at(written, i), 1e-14);
    assert_near(at(paired, i), at(written, i), 1e-14);
  }
}

TEST(the_mesh_decides_where_normals_and_fields_at_points_exist) {
  hx_space *space = square();
  hx_form *form = NULL;
  ok(hx_space_add_group(space, "steel", 1, &(int32_t){0}, NULL));
  refused(hx_form_create(space, "test v\nresidual on \"steel\": normal[0] * v", NULL, &form),
          "line 2, column 22: `normal`");
  refused(hx_form_create(space, "field h at points\nmaximum m on \"xmin\": h", NULL, &form),
          "line 2, column 22: `h`");
  refused(hx_form_create(space, "\ns = inside(\"stell\")\nnodes s: s", NULL, &form), "line 2");
}

// Each face of a line is one node with the measure 1, and 1 + 2^60 rounds to 2^60.
TEST(places_add_in_the_order_of_their_residuals) {
  hx_space *line = box_space((hx_box_options){.cells = {1}}, (hx_space_options){.degree = 1});
  const hx_vector *u = vector_of(HX_F64, 2, NULL);
#define ONE "residual on boundary: v\n"
#define PAIR "residual on \"xmax\": 2^60 * v\n residual on \"xmin\", \"xmax\": -2^60 * x * v\n"
  const char *const texts[] = {"unknown u\n test v\n" ONE PAIR, "unknown u\n test v\n" PAIR ONE,
                               "unknown u\n test v\n integral area on boundary: 1\n" PAIR ONE};
  const int32_t end = hx_restriction_offsets(hx_space_restriction(line))[1];
  for (int n = 0; n < COUNT(texts); n++) assert_bits(at(residual_of(form_of(line, texts[n]), u), end), n > 0);
}

TEST(every_result_of_a_random_form_is_finite) {
  hx_space *space = square();
  for (int seed = 0; seed < 12; seed++) {
    const hx_precision precision = seed % 2 ? HX_F32 : HX_F64;
    hx_form *form = form_with(space, make_random_form((uint64_t)seed, false).text,
                              (hx_form_options){.precision = precision});
    const hx_vector *u = random_vector(precision, hx_form_length(form, NULL));
    ok(hx_form_check_finite(form, NULL, u));
    static const char *const results[] = {"total", "flux", "most", "least", "sample", "field"};
    for (int n = 0; n < 6; n++) ok(hx_form_check_finite(form, results[n], u));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(extremes_keep_a_nan_and_order_the_zeros),
                                     ENTRY(an_energy_needs_no_test_and_goes_to_the_paired_ones),
                                     ENTRY(the_mesh_decides_where_normals_and_fields_at_points_exist),
                                     ENTRY(places_add_in_the_order_of_their_residuals),
                                     ENTRY(every_result_of_a_random_form_is_finite)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
