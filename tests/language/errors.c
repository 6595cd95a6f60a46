// Each error, with its place. In these texts `@` is not part of the form: it marks where the error must
// point.
#include "support.h"

#include <stdlib.h>

// The first error in parsing a text, or in lowering any statement.
static hx_report error_of(const char *text, int dimension) {
  hx_report report = {0};
  hx_script *script = hx_script_parse(
      &report, text, (hx_script_options){.dimension = dimension, .degree = DEGREE, .precision = HX_F64});
  assert_true(!script == !hx_ok(&report));
  for (int s = 0; script && s < script->statement_count; s++) {
    const hx_statement_kind kind = script->statements[s].kind;
    if (kind < HX_STATEMENT_RESIDUAL) continue;
    const hx_request request = {.purpose = kind <= HX_STATEMENT_ENERGY ? HX_FOR_JACOBIAN : HX_FOR_VALUES,
                                .count = 1,
                                .statements = &s,
                                .is_on_faces = is_on_faces(script, s)};
    hx_lowered lowered = hx_script_lower(&report, script, request);
    hx_lowered_clear(&lowered);
  }
  hx_script_free(script);
  return report;
}

static void expect_words(hx_report report, const char *words) {
  if (report.status != HX_ERROR_ARGUMENT || !strstr(report.message, words))
    fail_msg("\"%s\" is not in: %s", words, report.message);
}

typedef struct {
  const char *text, *words;
} refusal;

static void expect_refusals(const refusal *cases, int count, int dimension) {
  for (const refusal *r = cases; r < cases + count; r++) {
    char text[512], place[64];
    snprintf(text, sizeof text,
             "unknown u[dim]\nunknown p\ntest v[dim]\ntest q\nparam mu = 1\nfield f\nfield h at points\n%s",
             r->text);
    int line = 1, column = 1;
    char *mark = text;
    for (; *mark != '@'; mark++) {
      line += *mark == '\n';
      column = *mark == '\n' ? 1 : column + 1;
    }
    memmove(mark, mark + 1, strlen(mark));
    snprintf(place, sizeof place, "line %d, column %d: ", line, column);
    const hx_report report = error_of(text, dimension);
    expect_words(report, r->words);
    expect_words(report, place);
  }
}

static void characters(void **state) {
  (void)state;
  static const refusal cases[] = {
      {"s = 1 @\xE2\x88\x92 2", "Unicode minus"},
      {"@\xCE\xBC = 1", "outside ASCII"},
      {"fix p on @\xE2\x80\x9Cxmin\xE2\x80\x9D: 0", "curly quote"},
      {"fix p on @'xmin': 0", "double quotes"},
      {"fix p on @\"xmin: 0\ns = \"", "not closed"},
      {"s = p@**2", "`^`"},
      {"s = p @&& p", "`and`"},
      {"s = @!p", "`not`"},
      {"s = 1@; t = 2", "line of its own"},
      {"s = @$", "character `$`"},
      {"s = @\x01", "control character 1"},
      {"s = @2p", "needs `*`"},
      {"s = @1d0", "1e-3"},
      {"s = @0x10", "1e-3"},
      {"s = @1e999", "too large"},
      {"s = @(1 +\n2\nt = 3", "never closed"},
      {"s = [1, 2@)", "does not match the `[` on line 8"},
      {"s = 1@)", "closes no bracket"},
  };
  expect_refusals(cases, COUNT(cases), 3);
  expect_words(error_of("\xFF\xFEu", 3), "UTF-16");
}

static void grammar(void **state) {
  (void)state;
  static const refusal cases[] = {
      {"s = 1 +@\n2", "only while a bracket is open"},
      {"s = 1\n@+ 2", "only while a bracket is open"},
      {"s = 2 @p", "expected an operator or the end of the line, but found `p`"},
      {"s = 0 < p @< 1", "do not chain"},
      {"s = where(p @= 1, 2, 3)", "`==`"},
      {"s = (1@, 2)", "`[a, b]`"},
      {"s = @[]", "at least one"},
      {"s = I[0@, 1]", "`A[i][j]`"},
      {"s = @\"steel\"", "expected a value, but found a quoted name"},
      {"@and = 1", "reserved"},
      {"param @not = 1", "reserved"},
      {"@residul: p * q", "did you mean `residual`?"},
      {"@g(s) = s", "`def name(a, b)"},
      {"@u[0] = 1", "defined whole"},
      {"residual @p * q", "expected `:`"},
      {"param t@", "expected `=`"},
      {"unknown s@, t", "of its own"},
      {"unknown s[2][2]@[2]", "at most two"},
      {"field s at @cells", "`points` or `nodes`"},
      {"field s @on points", "`per element`"},
      {"fix p@: 0", "expected `on`"},
      {"fix p on @xmin: 0", "double quotes"},
      {"fix p on @1.5: 0", "whole number"},
      {"fix p on 1 @from 2: 0", "in a `fix`"},
      {"residual on cells 1 @from 2: q", "on cells"},
      {"start p @on 1: 0", "takes no `on`"},
      {"nodes s @on 1: 0", "takes no `on`"},
      {"points s @on 1: 0", "takes no `on`"},
      {"integral@: 1", "expected a name"},
      {"integral @on \"top\": 1", "needs a name"},
  };
  expect_refusals(cases, COUNT(cases), 3);
}

static void names(void **state) {
  (void)state;
  static const refusal cases[] = {
      {"lambda = 1\ns = @lamda", "unknown name `lamda`: did you mean `lambda`?"},
      {"s = @sinh(x)", "unknown name `sinh`: write `(expm1(a) - expm1(-a)) / 2`"},
      {"s = @gard(u)", "did you mean `grad`?"},
      {"s = @Mu", "did you mean `mu`?"},
      {"def g(speed) = @sped", "did you mean `speed`?"},
      {"def g(speed) = 1\ns = @speed", "unknown name `speed`"},
      {"s = @viscosity", "unknown name `viscosity`\n"},
      {"s = @t\nt = 1", "before its definition on line 9"},
      {"s = @t\nparam t = 1", "before its definition on line 9"},
      {"s = @s + 1", "its own definition"},
      {"def g(s) = @g(s)", "no recursion"},
      {"@mu = 2", "already defined on line 5"},
      {"nodes s: 1\nintegral @s: 1", "the result `s` is already defined on line 8"},
      {"integral s: 1\nt = @s", "is a result"},
      {"def g(s, @s) = s", "already a parameter"},
      {"s = @mu(1 + p)", "not a function"},
      {"s = @sin", "needs its arguments"},
      {"s = @dot(u)", "takes 2 arguments, not 1"},
      {"def g(s) = s\nt = @g(1, 2)", "takes 1 argument, not 2"},
      {"fix @q on 1: 0", "takes an unknown"},
      {"start @uu: 0", "did you mean `u`?"},
  };
  expect_refusals(cases, COUNT(cases), 3);
}

static void shapes(void **state) {
  (void)state;
  static const refusal cases[] = {
      {"s = u @+ 1", "equal shapes, not a vector of 3 and a scalar"},
      {"s = 2 * u @- I", "a vector of 3 and a 3x3 matrix"},
      {"s = u @* u", "`dot(a, b)` or `outer(a, b)`"},
      {"s = u @* I", "transpose"},
      {"s = I @* [1, 2]", "a 3x3 matrix and a vector of 2"},
      {"s = 1 @/ u", "a scalar on its right"},
      {"s = u@^2", "scalars, not a vector of 3 and a scalar"},
      {"s = u @> 0", "not a vector of 3 and a scalar"},
      {"s = @not u", "a scalar, not a vector of 3"},
      {"s = @exp(I)", "a scalar, not a 3x3 matrix"},
      {"s = @where(p, u, 0)", "not a scalar, a vector of 3 and a scalar"},
      {"s = @dot(I, I)", "`inner`"},
      {"s = @dot(u, [1, 2])", "one length"},
      {"s = @inner(u, I)", "equal shapes"},
      {"s = @outer(u, 1)", "two vectors"},
      {"s = @cross(u, [1, 2])", "two of 3"},
      {"s = @transpose(u)", "a matrix"},
      {"s = @trace(outer(u, [1, 2]))", "square matrix, not a 3x2 matrix"},
      {"s = @det(u)", "square"},
      {"s = @sym(1)", "square"},
      {"s = @inv(identity(7))", "at most 6 rows"},
      {"s = @identity(mu)", "must be a constant"},
      {"s = @[u, 1]", "one shape"},
      {"s = @[I, I]", "scalars or vectors"},
      {"s = u@[3]", "an index into a vector of 3 must be a whole number from 0 to 2, not 3"},
      {"s = u@[-1]", "not -1"},
      {"s = u@[0.5]", "not 0.5"},
      {"s = u@[mu]", "constant"},
      {"s = p@[0]", "no index"},
      {"s = @grad(outer(u, u))", "a scalar or a vector"},
      {"s = @div(p)", "not a scalar"},
      {"s = @curl(p)", "a vector of 3"},
      {"def g(s) = s @+ 1\nt = g(2)\nr = g(u)", "in the call of `g` on line 10"},
      {"unknown @s[0]", "from 1 to 1024"},
      {"field @s[33][33]", "at most 1024 entries"},
      {"param s[2] = @[1, 2, 3]", "a vector of 2 or a scalar, not a vector of 3"},
      {"fix u on 1: @[1, 2]", "a vector of 3 or a scalar, not a vector of 2"},
      {"fix u[0] on 1: @position", "must be a scalar"},
      {"fix @u[3] on 1: 0", "from 0 to 2"},
      {"fix @p[0] on 1: 0", "no index"},
      {"residual: @v", "must be a scalar, not a vector of 3"},
      {"energy: @u", "must be a scalar"},
  };
  expect_refusals(cases, COUNT(cases), 3);
  expect_refusals(&(refusal){"s = @curl(u)", "one dimension"}, 1, 1);
}

static void uses(void **state) {
  (void)state;
  static const refusal cases[] = {
      {"residual: @q * q", "nonlinearly"},
      {"residual: @q * v[0]", "nonlinearly"},
      {"residual: @sin(q)", "nonlinearly"},
      {"residual: @p / q", "nonlinearly"},
      {"residual: @where(q > 0, q, 0)", "nonlinearly"},
      {"residual: @p * q - 1", "a term here has no test"},
      {"residual: @where(p > 0, q, 1)", "a term here has no test"},
      {"residual: @p", "has no test"},
      {"energy: p * @q", "`q` is a test: only a `residual`"},
      {"s = 2 * q\nintegral t: @s", "`s` uses a test"},
      {"unknown s\n@energy: s^2", "by `s` has no test"},
      {"residual: dot(@normal, v)", "only faces have a normal"},
      {"residual on cells 1: dot(@normal, v)", "only faces"},
      {"s = mu * normal\nresidual on \"steel\": dot(v, @s)", "`s` uses `normal`"},
      {"nodes s: @normal", "only faces"},
      {"residual on boundary: @h * q", "no values on faces"},
      {"integral s on faces 1: @h", "no values on faces"},
      {"nodes s: @h", "no values at the nodes"},
      {"fix p on 1: x + @p", "`p` is an unknown: `fix` and `start` read only"},
      {"fix u on 1: @normal", "read only"},
      {"fix u on 1: @grad(f)", "read only"},
      {"start p: @h", "read only"},
      {"field e per element\nstart p: @e", "a field per element"},
      {"start p: @inside(1)", "read only"},
      {"s = @div(grad(p))", "second derivatives of a field"},
      {"s = @grad(div(v))", "second derivatives of a field"},
      {"s = @grad(grad(f))", "second derivatives of a field"},
      {"s = @grad(h)", "a field at points"},
      {"s = @div(normal)", "geometry"},
      {"param s = @2 * mu", "must be a constant"},
      {"param s = @x", "must be a constant"},
  };
  expect_refusals(cases, COUNT(cases), 3);
}

static void a_message_shows_the_line(void **state) {
  (void)state;
  assert_string_equal(
      error_of("\xEF\xBB\xBFs = 1\r\n\r\n\tt = inside(\"\xC3\xA9\") + r # why\r\n", 2).message,
      "line 3, column 20: unknown name `r`\n"
      "     t = inside(\"\xC3\xA9\") + r # why\n"
      "                       ^");

  hx_script *script = parse("test v\nresidual on \"tip\": v", 2);
  hx_report report = {.call = "hx_form_create"};
  hx_fail(&report, HX_ERROR_ARGUMENT, "no such group");
  hx_script_blame(&report, script, 1);
  assert_string_equal(report.message, "hx_form_create: line 2, column 13: no such group\n"
                                      "    residual on \"tip\": v\n"
                                      "                ^");
  assert_string_equal(hx_script_nearest(script, "V", HX_FORM_UNKNOWN, HX_FORM_TEST), "v");
  assert_null(hx_script_nearest(script, "V", HX_FORM_PARAM, HX_FORM_PARAM));
  hx_script_free(script);
}

// The head, then `count` copies of each part in turn. In a part, `?` is the copy's number and `!` the next.
static hx_report error_of_copies(const char *head, int count, const char *const parts[2], const char *tail) {
  char *text = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&text, &size);
  assert_non_null(stream);
  fputs(head, stream);
  for (int part = 0; part < 2 && parts[part]; part++) {
    for (int n = 0; n < count; n++)
      for (const char *c = parts[part]; *c; c++)
        if (*c == '?' || *c == '!') fprintf(stream, "%d", n + (*c == '!'));
        else fputc(*c, stream);
    if (!part) fputs(tail, stream);
  }
  fclose(stream);
  const hx_report report = error_of(text, 3);
  free(text);
  return report;
}

static void limits(void **state) {
  (void)state;
  static const struct {
    const char *head, *parts[2], *tail;
    int accepted, refused;
    const char *words;
  } cases[] = {
      {"", {"#"}, "", HX_MAX_TEXT, HX_MAX_TEXT + 1, "longer than the limit of 1048576 bytes"},
      {"points s: ",
       {"(1 or 1 and not 1 < 1 + 2 * ", ")"},
       "x",
       HX_MAX_NESTING,
       HX_MAX_NESTING + 1,
       "more than 200 deep"},
      {"points s: ", {"-"}, "x", 1000, 100000, "nested too deeply"},
      {"s = ", {"x^"}, "x", 1000, 100000, "nested too deeply"},
      {"def f0(s) = s\n",
       {"def f!(s) = f?(s)\nt? = f!(x)\n"},
       "",
       HX_MAX_NESTING - 1,
       HX_MAX_NESTING,
       "more than 200 deep"},
      {"def f0(s) = s\n",
       {"def f!(s) = f?(f?(s))\nt? = f!(x)\n"},
       "",
       12,
       100,
       "unrolls to more than the limit"},
      {"points s: [0", {", 1"}, "]", HX_MAX_ENTRIES - 1, HX_MAX_ENTRIES, "at most 1024 entries"},
      {"", {"param s? = 1\n"}, "", HX_MAX_ACTIONS, HX_MAX_ACTIONS + 1, "at most 4096 statements"},
      {"s0 = x\n", {"s! = s? + y\n"}, "points t: s20000", 20000, 80000, "longer than"},
      {"points s: x", {"+y"}, "", 20000, 200000, "line 1, column 1: "},
      {"points s: x^1", {"0"}, "", 3, 4, "write `pow`"},
  };
  for (int n = 0; n < COUNT(cases); n++) {
    assert_string_equal(
        error_of_copies(cases[n].head, cases[n].accepted, cases[n].parts, cases[n].tail).message, "");
    expect_words(error_of_copies(cases[n].head, cases[n].refused, cases[n].parts, cases[n].tail),
                 cases[n].words);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(characters), cmocka_unit_test(grammar), cmocka_unit_test(names),
      cmocka_unit_test(shapes),     cmocka_unit_test(uses),    cmocka_unit_test(a_message_shows_the_line),
      cmocka_unit_test(limits),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
