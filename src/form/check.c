// Unrolls every statement once. That gives the shapes and the defaults, and shows what each statement uses.
#include "form/built_in.h"

static const hx_wording *wording_of(const hx_script *script, int statement) {
  return &script->syntax->wordings[statement];
}

// ---- What a statement may use

static unsigned mentions_of(const hx_script *script, const hx_postfix *step) {
  switch (step->kind) {
  case HX_STEP_NAME:
  case HX_STEP_CALL: return wording_of(script, step->which)->mentions;
  case HX_STEP_BUILT_IN: return step->built_in->uses;
  case HX_STEP_INSIDE: return HX_USES_INSIDE;
  default: return 0;
  }
}

// Points at the first word that brings in something forbidden.
static void forbid(hx_report *report, const hx_script *script, int statement, unsigned forbidden,
                   const char *rule) {
  static const char *const things[] = {
      "an unknown", "a test",       "a param",  "a field",    "a field at points", "a field per element",
      "`inside`",   "the position", "`normal`", "`jacobian`", "a gradient"}; // by bit
  const hx_wording *wording = wording_of(script, statement);
  for (int s = wording->first_step; s < wording->end_step; s++) {
    const hx_postfix *step = &script->syntax->steps[s];
    const unsigned found = mentions_of(script, step) & wording->uses & forbidden;
    if (!found) continue;
    const bool is_known = step->kind == HX_STEP_BUILT_IN || step->kind == HX_STEP_INSIDE;
    const bool is_declared = !is_known && script->statements[step->which].kind == HX_STATEMENT_DECLARATION;
    if (is_known)
      hx_fail_at(report, script->syntax, step->token->offset, "%s cannot stand here: %s",
                 hx_token_phrase(step->token).text, rule);
    else
      hx_fail_at(report, script->syntax, step->token->offset, "%s %s %s: %s",
                 hx_token_phrase(step->token).text, is_declared ? "is" : "uses", things[__builtin_ctz(found)],
                 rule);
    return;
  }
}

void hx_check_place(hx_report *report, const hx_script *script, int statement, bool is_on_faces) {
  if (is_on_faces)
    forbid(report, script, statement, HX_USES_POINT_FIELD, "such a field has no values on faces");
  else
    forbid(report, script, statement, HX_USES_NORMAL,
           "only faces have a normal, and this statement acts on cells");
}

static void check_uses(hx_unroller *u, hx_script *script, int number) {
  hx_statement *statement = &script->statements[number];
  const unsigned uses = script->syntax->wordings[number].uses;
  const hx_script_place *place = &script->places[statement->place];
  statement->takes_gradients = uses & HX_USES_GRADIENT;
  statement->depends_on_element =
      uses & (HX_USES_GRADIENT | HX_USES_NORMAL | HX_USES_JACOBIAN | HX_USES_INSIDE | HX_USES_ELEMENT_FIELD);

  if (statement->kind == HX_STATEMENT_FIX || statement->kind == HX_STATEMENT_START) {
    forbid(u->report, script, number, ~(unsigned)(HX_USES_POSITION | HX_USES_PARAM | HX_USES_NODAL_FIELD),
           "`fix` and `start` read only the position, params and the values of nodal fields");
    return;
  }
  if (statement->kind != HX_STATEMENT_RESIDUAL)
    forbid(u->report, script, number, HX_USES_TEST, "only a `residual` may use one");
  if (statement->kind == HX_STATEMENT_NODES)
    forbid(u->report, script, number, HX_USES_POINT_FIELD, "such a field has no values at the nodes");
  // The mesh decides the other places.
  if (!place->on.count || place->kind != HX_AS_GROUPED)
    hx_check_place(u->report, script, number, place->kind == HX_AS_FACES);
}

// ---- Each kind of statement. A failure gets its place from the caller.

static hx_extents declared_shape(hx_unroller *u, int rank, const hx_tensor *subscripts) {
  hx_extents shape = {rank, {1, 1}};
  for (int n = 0; n < rank; n++)
    shape.extents[n] = hx_whole_number(u, subscripts[n], "a length", 1, HX_MAX_ENTRIES);
  hx_fits(u, hx_entries(shape));
  return shape;
}

static bool serves(hx_unroller *u, hx_extents value, hx_extents wanted) {
  return HX_REQUIRE(u->report, !value.rank || hx_same_shape(value, wanted), "the value must be %s%s, not %s",
                    hx_shape_phrase(wanted).text, wanted.rank ? " or a scalar" : "",
                    hx_shape_phrase(value).text);
}

static void check_param(hx_unroller *u, hx_declaration *param, hx_tensor value) {
  if (!param->shape.rank) param->shape = value.shape;
  if (!serves(u, value.shape, param->shape)) return;
  double *values = hx_allocate(u->report, hx_entries(param->shape), sizeof *values);
  param->values = values;
  for (int n = 0; values && n < hx_entries(param->shape); n++)
    if (!hx_is_constant(u->builder, value.at[value.shape.rank ? n : 0], &values[n]))
      hx_fail(u->report, HX_ERROR_ARGUMENT,
              "a param's value must be a constant: for one that follows others, write `%.64s = ...`",
              param->name);
}

// Returns the shape of the components.
static hx_extents check_components(hx_unroller *u, hx_statement *statement, int count,
                                   const hx_tensor *subscripts) {
  hx_extents shape = u->script->items[statement->item].shape;
  for (int n = 0; n < count && HX_REQUIRE(u->report, shape.rank, "a scalar takes no index"); n++) {
    statement->first += shape.extents[1] * hx_whole_number(u, subscripts[n], hx_index_phrase(shape).text, 0,
                                                           shape.extents[0] - 1);
    shape = (hx_extents){shape.rank - 1, {shape.extents[1], 1}};
  }
  statement->count = hx_entries(shape);
  return shape;
}

static void check_integrand(hx_unroller *u, hx_statement_kind kind, hx_tensor value, unsigned uses) {
  if (!HX_REQUIRE(u->report, !value.shape.rank, "%s must be a scalar, not %s: `dot` or `inner` makes one",
                  kind == HX_STATEMENT_ENERGY ? "an energy" : "a residual",
                  hx_shape_phrase(value.shape).text) ||
      kind == HX_STATEMENT_ENERGY)
    return;
  const hx_linearity linearity = hx_coefficients_of(u, 1, value.at, &(hx_wire){HX_ONE}).linearity;
  if (linearity == HX_LINEAR) return;
  hx_fail(u->report, HX_ERROR_ARGUMENT, "a residual must be linear in the tests, but %s",
          linearity == HX_NONLINEAR ? "one enters here nonlinearly"
          : uses & HX_USES_TEST     ? "a term here has no test"
                                    : "this one has no test");
}

// Returns the token to point at, if it failed.
static const hx_token *check_shapes(hx_unroller *u, hx_script *script, int number, const hx_tensor *values) {
  hx_statement *statement = &script->statements[number];
  const hx_wording *wording = wording_of(script, number);
  const hx_tensor *value = &values[wording->subscripts];
  switch (statement->kind) {
  case HX_STATEMENT_DECLARATION:
    script->items[statement->item].shape = declared_shape(u, wording->subscripts, values);
    if (!hx_ok(u->report) || !wording->value) return wording->name;
    check_param(u, &script->items[statement->item], *value);
    break;
  case HX_STATEMENT_RESIDUAL:
  case HX_STATEMENT_ENERGY: check_integrand(u, statement->kind, *value, wording->uses); break;
  case HX_STATEMENT_FIX:
  case HX_STATEMENT_START: {
    const hx_extents wanted = check_components(u, statement, wording->subscripts, values);
    if (!hx_ok(u->report)) return wording->start + 1;
    serves(u, value->shape, wanted);
    break;
  }
  default: script->items[statement->item].shape = value->shape;
  }
  return wording->value;
}

static void check_statement(hx_unroller *u, hx_script *script, int number) {
  const hx_statement *statement = &script->statements[number];
  hx_wording *wording = &script->syntax->wordings[number];
  const bool declares = statement->kind == HX_STATEMENT_DECLARATION;
  if (declares) wording->mentions = hx_uses_of_item(script->items[statement->item].kind);
  for (int s = wording->first_step; s < wording->end_step && !declares; s++)
    wording->mentions |= mentions_of(script, &script->syntax->steps[s]);
  if (statement->kind == HX_STATEMENT_FUNCTION) return;

  const hx_tensor *values = hx_unroll(u, number);
  if (!values || statement->kind == HX_STATEMENT_DEFINITION) return;
  if (!declares) wording->uses = hx_uses_of(u, u->values[number]);
  const hx_token *culprit = check_shapes(u, script, number, values);
  hx_blame_at(u->report, script->syntax, culprit->offset);
  if (!declares) check_uses(u, script, number);
}

// ---- Unknowns and their tests

static void pair_in_order(hx_script *script) {
  bool has_tests = false;
  for (int item = 0; item < script->item_count; item++) has_tests |= script->items[item].kind == HX_FORM_TEST;
  int test = -1;
  for (int item = 0; item < script->item_count; item++) {
    hx_declaration *unknown = &script->items[item];
    if (unknown->kind != HX_FORM_UNKNOWN) continue;
    for (test++; test < script->item_count && script->items[test].kind != HX_FORM_TEST;) test++;
    if (!has_tests) unknown->test = item;
    else if (test < script->item_count && hx_same_shape(script->items[test].shape, unknown->shape))
      unknown->test = test;
  }
}

typedef struct {
  const hx_declaration *items, *found;
} unpaired_search;

static bool is_unpaired(void *user, int64_t key) {
  unpaired_search *search = user;
  const hx_reading input = hx_reading_of(key);
  if (input.kind != HX_READ_NODAL) return false;
  search->found = &search->items[input.item];
  return search->found->kind == HX_FORM_UNKNOWN && search->found->test < 0;
}

static void check_energy(hx_unroller *u, int statement) {
  unpaired_search search = {.items = u->script->items, .found = u->script->items};
  const bool lacks_test = hx_depends(u->builder, 1, u->values[statement].at, is_unpaired, &search);
  if (lacks_test)
    hx_fail(u->report, HX_ERROR_ARGUMENT,
            "the energy's derivative by `%.64s` has no test to go to: the tests pair with the unknowns in "
            "order, and this one's must be %s",
            search.found->name, hx_shape_phrase(search.found->shape).text);
  hx_blame_at(u->report, u->script->syntax, wording_of(u->script, statement)->start->offset);
}

void hx_check_statements(hx_report *report, hx_script *script) {
  hx_unroller u;
  hx_unroller_start(&u, report, script);
  for (int s = 0; s < script->statement_count && hx_ok(report); s++) check_statement(&u, script, s);
  pair_in_order(script);
  for (int s = 0; s < script->statement_count && hx_ok(report); s++)
    if (script->statements[s].kind == HX_STATEMENT_ENERGY) check_energy(&u, s);
  hx_unroller_clear(&u);
}
