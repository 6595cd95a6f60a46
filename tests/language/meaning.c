// What expressions mean, and the bits that docs/arithmetic.md promises for them.
#include "support.h"

#include "../mesh/support.h"

#include <locale.h>
#include <stdlib.h>

static const double a = 0.1, b = 0.7, c = -0.07, d = 1.3; // the prelude's params

static bool same_bits(double x, double y) {
  return isnan(x) ? isnan(y) : x == y && !signbit(x) == !signbit(y);
}

typedef struct {
  const char *text;
  double value;
} known;

static void expect_bits(const known *cases, int count) {
  for (const known *k = cases; k < cases + count; k++) {
    const results r = value_of(k->text, 3, (point){0});
    if (r.count != 1 || !same_bits(*r.at, k->value)) fail_msg("%s is %a, not %a", k->text, *r.at, k->value);
  }
}

static void operators_have_the_usual_precedence(void **state) {
  (void)state;
  const known cases[] = {
      {"1/2", 0.5},
      {"1 + 2 * 3", 7},
      {"(1 + 2) * 3", 9},
      {"8 / 4 / 2", 1},
      {"8 - 4 - 2", 2},
      {"2^3^2", 512},
      {"-3^2", -9},
      {"(-3)^2", 9},
      {"2^-2", 0.25},
      {"2^-1 * 8", 4},
      {"2 * -3", -6},
      {"- -2", 2},
      {"+2", 2},
      {"-w[1]^2", -(1.1 * 1.1)},
      {".5 + 5. + 1e1 + 25E-2", 15.75},
      {"1 + 1 < 3", 1},
      {"2 <= 2", 1},
      {"2 > 2", 0},
      {"3 >= 2", 1},
      {"a == b", 0},
      {"a != b", 1},
      {"b > a", 1},
      {"1 or 0 and 0", 1},
      {"not 0 and 0", 0},
      {"not 1 > 2", 1},
      {"not not 5", 1},
      {"a and b", 1},
      {"zero or c", 1},
      {"nan < 1 or nan >= 1", 0},
      {"where(a < b and not c > 0, 3, 4)", 3},
      {"where(zero, 3, 4)", 4},
      {"dim", 3},
      {"degree", DEGREE},
      {"pi", 3.141592653589793},
      {"A[2][dim - 2]", 0.2},
      {"[[1, 2], [3, 4]][1][0]", 3},
      {"inside(\"steel\") + 2 * inside(7, 8) + 4 * inside(\"steel\")", 5},
  };
  expect_bits(cases, COUNT(cases));
}

static void the_syntax_decides_where_an_fma_goes(void **state) {
  (void)state;
  const double ab = a * b, cd = c * d;
  assert_true(fma(a, b, c) != ab + c);
  const known cases[] = {
      {"a * b + c", fma(a, b, c)},
      {"c + a * b", fma(a, b, c)},
      {"c + (a * b)", fma(a, b, c)},
      {"-c - a * b", fma(-a, b, -c)},
      {"a * b - (-c)", fma(a, b, c)},
      {"a * b + c * d", fma(c, d, ab)},
      {"c * d * a + b", fma(cd, a, b)},
      {"(a * [b, b] + [c, d])[0]", fma(a, b, c)},
      {"b^2 - 0.49", fma(b, b, -0.49)},
      {"ab + c", ab + c},
      {"[a * b][0] + c", ab + c},
      {"-(a * b) - c", -ab - c},
      {"(a * b + c) - (ab + c)", fma(a, b, c) - (ab + c)}, // sharing a * b changes neither
      {"add(a * b, c)", fma(a, b, c)},
      {"times(a, b) + c", fma(a, b, c)},
      {"dot([a, c], [b, d])", fma(c, d, ab)},
      {"([[a, c]] * [b, d])[0]", fma(c, d, ab)},
      {"det([[a, b], [c, d]])", fma(a, d, -(b * c))},
      {"fma(a, b, c)", fma(a, b, c)},
      {"a + b + c + d", ((a + b) + c) + d},
      {"a / 3", a / 3},
      {"a * 3 * 7", (a * 3) * 7},
      {"d^5", d * d * d * d * d},
      {"d^-3", 1 / (d * d * d)},
      {"c^3.0", c * c * c},
      {"raise(d, 5)", d * d * d * d * d},
      {"nan^0", 1},
  };
  expect_bits(cases, COUNT(cases));
}

static void zeros_ones_and_special_values(void **state) {
  (void)state;
  const known cases[] = {
      {"0 * nan", 0},
      {"zero * nan", (double)NAN},
      {"(1 - 1) * nan", (double)NAN},
      {"(I * [nan, 2, nan])[1]", 2},
      {"0 / 0", (double)NAN},
      {"1 / -0", -HUGE_VAL},
      {"-zero + 0", -0.0},
      {"-zero + zero", 0},
      {"min(0, -0)", -0.0},
      {"min(-zero, zero)", -0.0},
      {"max(-zero, zero)", 0},
      {"max(zero, -zero)", 0},
      {"min(nan, 1)", (double)NAN},
      {"min(1, nan)", (double)NAN},
      {"max(nan, 1)", (double)NAN},
      {"max(1, nan)", (double)NAN},
      {"abs(-zero)", 0},
      {"norm([zero, zero])", 0},
      {"norm([nan, 1])", (double)NAN},
      {"where(c > 0, sqrt(c), 0)", 0},
  };
  expect_bits(cases, COUNT(cases));
}

static void functions_are_the_usual_ones(void **state) {
  (void)state;
  const known cases[] = {
      {"sqrt(b)", sqrt(b)},   {"exp(b)", exp(b)},           {"expm1(b)", expm1(b)}, {"log(b)", log(b)},
      {"log1p(b)", log1p(b)}, {"pow(b, d)", pow(b, d)},     {"b^d", pow(b, d)},     {"b^0.5", sqrt(b)},
      {"c^dim", c * c * c},   {"sin(b)", sin(b)},           {"cos(b)", cos(b)},     {"tan(b)", tan(b)},
      {"tanh(b)", tanh(b)},   {"atan2(b, c)", atan2(b, c)}, {"abs(c)", -c},
  };
  for (const known *k = cases; k < cases + COUNT(cases); k++)
    expect_close(*value_of(k->text, 3, (point){0}).at, k->value, 1e-15, k->text);
}

static void vectors_and_matrices_obey_their_identities(void **state) {
  (void)state;
  static const struct {
    int dimension;
    const char *left, *right;
  } cases[] = {
      {3, "A[1]", "[0.1, 1.9, 0.6]"},
      {3, "[[1, 2, 3], [4, 5, 6]] * [1, 10, 100]", "[321, 654]"},
      {3, "[[1, 2], [3, 4]] * [[0, 1, 2], [1, 0, 2]]", "[[2, 1, 6], [4, 3, 14]]"},
      {3, "2 * [1, 2] * 3 / 4 - [1, 1]", "[0.5, 2]"},
      {3, "[dot([1, 2], [3, 4]), inner([[1, 2], [3, 4]], [[5, 6], [7, 8]]), inner(2, 3)]", "[11, 70, 6]"},
      {3, "[norm([3, 4]), norm([[1, 2], [2, 4]]), norm(-2)]", "[5, 5, 2]"},
      {3, "outer([1, 2], [3, 4, 5])", "[[3, 4, 5], [6, 8, 10]]"},
      {3, "cross([1, 2, 3], [4, 5, 7])", "[-1, 5, -3]"},
      {2, "cross([1, 2], [3, 4])", "-2"},
      {3, "transpose([[1, 2, 3], [4, 5, 6]])", "[[1, 4], [2, 5], [3, 6]]"},
      {3, "sym([[1, 2], [4, 8]])", "[[1, 3], [3, 8]]"},
      {3, "[trace(A), det(A), det([[d]])]", "[5.6, dot(A[0], cross(A[1], A[2])), d]"},
      {1, "inv(jacobian) * jacobian", "I"},
      {2, "inv(jacobian) * jacobian", "[[1, 0], [0, 1]]"},
      {3, "A * inv(A)", "identity(3)"},
      {3, "det(identity(4) + outer([1, 2, 3, 4], [a, b, c, d]))", "1 + a + 2 * b + 3 * c + 4 * d"},
      {3, "inv(identity(6) + outer([1, 2, 3, 4, 5, 6], [1, 1, 1, 1, -1, 1]))",
       "identity(6) - outer([1, 2, 3, 4, 5, 6], [1, 1, 1, 1, -1, 1]) / 12"},
      {3, "[abs([-1, 2]), min([1, 5], [3, 4]), max([1, 5], [3, 4])]", "[[1, 2], [1, 4], [3, 5]]"},
      {3, "where(a > b, A, I)", "I"},
      {3, "[entry(w, 2), half()]", "[0.6, 0.5]"},
      {3, "position", "[x, y, z]"},
      {3, "[x, y, z]", "[0.25, 0.5, 0.75]"},
      {1, "[position[0], y, z]", "[0.25, 0, 0]"},
      {2, "jacobian", "[[0.9, -0.3], [0.2, 0.7]]"},
      {1, "normal", "[-1]"},
      {2, "normal", "[-0.7, -0.3] / sqrt(0.58)"},
      {3, "normal", "-inv(jacobian)[0] / norm(inv(jacobian)[0])"},
      {3, "grad([x * y, z^2])", "[[y, x, 0], [0, 0, 2 * z]]"},
      {3, "grad(u)[1]", "grad(u[1])"},
      {3, "div(u)", "trace(grad(u))"},
      {2, "div([[x, x * y], [y, 3 * y], [0, x]])", "[1 + x, 3, 0]"},
      {3, "curl([y * z, x^2, x * y^2])", "[2 * x * y, y - y^2, 2 * x - z]"},
      {2, "curl([y^2, 3 * x])", "3 - 2 * y"},
      {2, "curl(x * y^2)", "[2 * x * y, -y^2]"},
      {3, "div(grad(x^2 * y + z^3))", "2 * y + 6 * z"},
      {3, "flux(p * f)", "-d * (p * grad(f) + f * grad(p))"},
      {2, "grad(e * p + a + inside(1))", "e * grad(p)"},
  };
  for (int n = 0; n < COUNT(cases); n++) {
    const results left = value_of(cases[n].left, cases[n].dimension, (point){0});
    const results right = value_of(cases[n].right, cases[n].dimension, (point){0});
    assert_int_equal(left.count, right.count);
    for (int k = 0; k < left.count; k++) expect_close(left.at[k], right.at[k], 1e-14, cases[n].left);
  }
}

static double last_value(const char *text, hx_precision precision) {
  hx_script *script = parse_as(text, 2, precision);
  const int last = script->statement_count - 1;
  const results r = run_request(
      script, (hx_request){.purpose = HX_FOR_VALUES, .count = 1, .statements = &last}, (point){0});
  hx_script_free(script);
  return *r.at;
}

static void literals_round_twice_and_constants_fold_in_real(void **state) {
  (void)state;
  // Just above a tie of floats, which the double is on.
  assert_true(last_value("points it: 1.00000005960464477539062500001", HX_F32) == 1);
  assert_true(last_value("points it: 16777216 + 1 + 1", HX_F32) == 16777216);
  assert_true(last_value("points it: 16777216 + 1 + 1", HX_F64) == 16777218);
  assert_true(last_value("points it: 5e-324", HX_F64) == 0x1p-1074);
}

static void a_forms_own_names_shadow_all_others(void **state) {
  (void)state;
  static const known cases[] = {
      {"param pi = 3\nI = 2\nx = 5\ndim = 7\npoints it: pi * I * x * dim", 210},
      {"def sin(s) = 2 * s\nnorm = 4\ninside = 1\npoints it: sin(norm) + inside", 9},
      {"def f() = pi\npi = 3\npoints it: f() > pi", 1}, // a def sees the names before it
      {"s = 5\ndef f(s) = s + 1\npoints it: f(2) * s", 15},
      {"residual = 1\ntest = 2\non = 3\ndef = 4\nparam param = 5\nboundary = 6\n"
       "maximum maximum on boundary: residual + test + on + def + param + boundary",
       21},
      {"J = 3\nnodes J: J\npoints K: J + 1", 4},
      {"nodes J: 1\nJ = 3\npoints K: J", 3},
  };
  for (const known *k = cases; k < cases + COUNT(cases); k++)
    expect_close(last_value(k->text, HX_F64), k->value, 0, k->text);
}

static void files_are_read_as_editors_save_them(void **state) {
  (void)state;
  static const char *const texts[] = {
      "s = 1.5\npoints it: s + 1",
      "\xEF\xBB\xBF# Ma\xC3\x9F \xE2\x88\x92 \"(\r\ns = 1.5 # \xB5\r\n\r\npoints it: s + 1\r\n",
      "s = 1.5\rpoints it: s + 1\r",
      "\n\n\ts\t=\xC2\xA0 1.5  \n  points it:(s   # goes on\n\n    + [1,\n 2][0])\n# the end",
  };
  for (int n = 0; n < COUNT(texts); n++) assert_true(last_value(texts[n], HX_F64) == 2.5);
}

static void the_decimal_mark_is_a_point_in_any_locale(void **state) {
  (void)state;
  run_program((char *[]){"localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./comma", NULL}, "localedef.log");
  setenv("LOCPATH", ".", 1);
  const bool installed = setlocale(LC_NUMERIC, "comma");
  unsetenv("LOCPATH");
  if (!installed) skip(); // Debian's package locales has the source
  const double half = strtod("0,5", NULL), value = last_value("points it: max(1.5,2.25)", HX_F64);
  setlocale(LC_NUMERIC, "C");
  assert_true(half == 0.5 && value == 2.25);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(operators_have_the_usual_precedence),
      cmocka_unit_test(the_syntax_decides_where_an_fma_goes),
      cmocka_unit_test(zeros_ones_and_special_values),
      cmocka_unit_test(functions_are_the_usual_ones),
      cmocka_unit_test(vectors_and_matrices_obey_their_identities),
      cmocka_unit_test(literals_round_twice_and_constants_fold_in_real),
      cmocka_unit_test(a_forms_own_names_shadow_all_others),
      cmocka_unit_test(files_are_read_as_editors_save_them),
      cmocka_unit_test_setup_teardown(the_decimal_mark_is_a_point_in_any_locale, enter_scratch,
                                      leave_scratch),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
