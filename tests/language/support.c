#include "support.h"

const double element_jacobian[3][3] = {{0.9, 0.2, -0.1}, {-0.3, 0.7, 0.15}, {0.05, -0.25, 1.2}};
const double point_weight = 0.375;

const char prelude[] =
    "unknown u[dim]\nunknown p\nfield f\nfield h at points\nfield e per element\n"
    "param a = 0.1\nparam b = 0.7\nparam c = -0.07\nparam d = 1.3\n"
    "param w = [0.3, -1.1, 0.6]\nparam A = [[2, 0.3, -0.7], [0.1, 1.9, 0.6], [-0.4, 0.2, 1.7]]\n"
    "param zero = 0\nparam nan = sqrt(-1)\n"
    "ab = a * b\n"
    "def add(a, b) = a + b\ndef times(s, t) = s * t\ndef raise(s, n) = s^n\n"
    "def flux(s) = -d * grad(s)\ndef entry(s, i) = s[i]\ndef half() = 1/2\n";

// In (-1, 1).
static double hashed(int salt, int item, int component, int mode) {
  return sin(1e3 * salt + 37.1 * item * item + 11.3 * component * (1 + mode) + 5.7 * mode + 0.4);
}

double nodal_value(int item, int component, int mode) { return hashed(1, item, component, mode); }
double direction(int item, int component, int mode) { return hashed(2, item, component, mode); }

static double nodal_input(const hx_script *script, hx_reading in, point where) {
  const bool is_unknown = script->items[in.item].kind == HX_FORM_UNKNOWN;
  if (is_unknown && where.is_at_rest) return 0;
  double value = nodal_value(in.item, in.component, in.mode);
  if (is_unknown) value += where.step * direction(in.item, in.component, in.mode);
  for (int r = 0; r < 3 && !in.mode; r++)
    value += where.offset[r] * nodal_value(in.item, in.component, 1 + r);
  return value;
}

static double input(const hx_script *script, hx_reading in, point where) {
  const int d = script->options.dimension, c = in.component;
  switch (in.kind) {
  case HX_READ_NODAL: return nodal_input(script, in, where);
  case HX_READ_DIRECTION: return direction(in.item, c, in.mode);
  case HX_READ_POINT_FIELD:
  case HX_READ_ELEMENT_FIELD: return hashed(3, in.item, c, 0);
  case HX_READ_PARAM: return script->items[in.item].values[c];
  case HX_READ_POSITION:
    return 0.25 * (1 + c) + where.offset[0] * element_jacobian[0][c] +
           where.offset[1] * element_jacobian[1][c] + where.offset[2] * element_jacobian[2][c];
  case HX_READ_JACOBIAN:
  case HX_READ_ELEMENT_JACOBIAN: return element_jacobian[c / d][c % d];
  case HX_READ_WEIGHT: return point_weight;
  case HX_READ_REFERENCE_NORMAL: return c ? 0 : -1;
  case HX_READ_INSIDE: return in.item == 0;
  case HX_READ_KEPT:
  case HX_READ_TEST: break;
  }
  fail_msg("a program reads an input of kind %d", in.kind);
  return 0;
}

hx_script *parse_as(const char *text, int dimension, hx_precision precision) {
  hx_report report = {0};
  hx_script *script = hx_script_parse(
      &report, text, (hx_script_options){.dimension = dimension, .degree = DEGREE, .precision = precision});
  assert_string_equal(report.message, "");
  return script;
}

static results run_lowered(const hx_script *script, const hx_lowered *lowered, const results *kept,
                           point where) {
  hx_report report = {0};
  double inputs[MOST_OUTPUTS];
  assert_true(lowered->read_count <= MOST_OUTPUTS && lowered->write_count <= MOST_OUTPUTS);
  results r = {.count = lowered->write_count, .kept = kept->count};
  for (int n = 0; n < lowered->read_count; n++) {
    const hx_reading in = lowered->reads[n];
    inputs[n] = in.kind == HX_READ_KEPT ? kept->at[in.component] : input(script, in, where);
  }
  for (int n = 0; n < r.count; n++) r.writes[n] = lowered->writes[n];
  hx_program_evaluate(&report, lowered->program, inputs, r.at);
  assert_string_equal(report.message, "");
  return r;
}

results run_request(const hx_script *script, hx_request request, point where) {
  hx_report report = {0};
  hx_lowered lowered = hx_script_lower(&report, script, request);
  assert_string_equal(report.message, "");
  results kept = {0};
  if (lowered.kept) kept = run_lowered(script, lowered.kept, &kept, where.kept_at ? *where.kept_at : where);
  const results r = run_lowered(script, &lowered, &kept, where);
  hx_lowered_clear(&lowered);
  return r;
}

bool is_on_faces(const hx_script *script, int statement) {
  const hx_script_place *place = &script->places[script->statements[statement].place];
  return place->kind == HX_AS_FACES || (place->on.count && place->on.words->number < 0);
}

results run_last(const char *text, int dimension, hx_request request, point where) {
  hx_script *script = parse(text, dimension);
  const int last = script->statement_count - 1;
  request.count = 1;
  request.statements = &last;
  request.is_on_faces = is_on_faces(script, last);
  const results r = run_request(script, request, where);
  hx_script_free(script);
  return r;
}

results value_of(const char *expression, int dimension, point where) {
  char text[2048];
  snprintf(text, sizeof text, "%smaximum it%s: %s", prelude,
           strstr(expression, "normal") ? " on boundary" : "", expression);
  return run_last(text, dimension, (hx_request){.purpose = HX_FOR_VALUES}, where);
}

double coefficient(const results *r, int item, int component, int mode) {
  for (int n = 0; n < r->count; n++)
    if (r->writes[n].item == item && r->writes[n].component == component && r->writes[n].mode == mode)
      return r->at[n];
  return 0;
}

void expect_close(double value, double expected, double tolerance, const char *what) {
  if (!(fabs(value - expected) <= tolerance * (1 + fabs(expected))))
    fail_msg("%.17g is not %.17g, for %s", value, expected, what);
}
