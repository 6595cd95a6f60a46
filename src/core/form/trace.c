// Finds the statement and the element that made a NaN or Inf. This runs only after one has been seen, so the
// programs that do the work carry no checks.
#include "core/form/form.h"
#include "core/vector/extremes.h"

#include <inttypes.h>
#include <math.h>

// The first such point, by global element. These are doubles, so that the ranks can take their least.
typedef struct {
  double element, statement, tag;
} culprit;

static const culprit nobody = {HUGE_VAL, HUGE_VAL, HUGE_VAL};

// For a statement at the nodes, `suspects` may pick some of them.
static void search_batch(hx_scratch s, hx_formula *trace, hx_batch batch, const bool *suspects,
                         culprit *first) {
  const hx_region *region = trace->region;
  const hx_space *space = region->space;
  const int64_t length = batch.count * region->points;
  const void *found = hx_formula_results(&s, trace, batch);
  void *host = hx_staging(s.arena, length * (int64_t)hx_real_size(s.precision));
  hx_device_copy(s.device, HX_TO_HOST, host, found, (size_t)length * hx_real_size(s.precision));
  for (int64_t i = 0; i < length && hx_ok(s.device->report); i++) {
    const double statement = hx_host_get(host, s.precision, i) - 1;
    if (statement < 0 ||
        (suspects && !suspects[space->restriction->offsets[batch.first * region->points + i]]))
      continue;
    const int64_t e = hx_region_element(region, batch.first + i / region->points);
    const double element = (double)hx_global_element(space->restriction, e);
    if (element < first->element)
      *first = (culprit){element, statement, space->tags ? (double)space->tags[e] : element};
  }
}

// Returns whether the search is over: it has found one, or has failed.
static bool search(hx_form *form, hx_region *region, hx_request request, const bool *suspects,
                   hx_report *outcome) {
  hx_call *call = hx_form_call(form);
  request.is_trace = true;
  hx_formula *trace = hx_form_formula(form, region, request);
  culprit first = nobody;
  if (trace && trace->results && hx_form_check_bound(form, trace))
    HX_EACH_FORMULA_BATCH (batch, trace) search_batch(hx_form_scratch(form), trace, batch, suspects, &first);
  hx_release(trace);

  double least = first.element;
  hx_extremes_together(call, HX_LEAST, 1, &least);
  if (first.element != least) first = nobody;
  hx_extremes_together(call, HX_LEAST, 1, &first.statement);
  hx_extremes_together(call, HX_LEAST, 1, &first.tag);
  if (!hx_ok(call->report) || isinf(least)) return !hx_ok(call->report);
  hx_script_fail(
      outcome, form->script, (int)first.statement, HX_NOT_FINITE, "%s a NaN or Inf in element %" PRId64,
      request.purpose == HX_FOR_ENTRIES ? "the derivative of this is" : "this gives", (int64_t)first.tag);
  return true;
}

static bool search_parts(hx_form *form, hx_purpose purpose, hx_report *outcome) {
  for (const hx_form_part *part = form->parts; part < form->parts + form->part_count; part++)
    if (search(form, part->region, hx_part_request(part, purpose), NULL, outcome)) return true;
  return false;
}

static bool search_rule(hx_form *form, int statement, const bool *suspects, hx_report *outcome) {
  return search(form, form->rules[statement].formula->region,
                (hx_request){.purpose = HX_FOR_VALUES, .count = 1, .statements = &statement}, suspects,
                outcome);
}

// The nodes where a `fix` or a `start` acts, and a value that it sets is not finite. NULL after a failure.
static const bool *suspects_of(hx_form *form, int statement, const void *values) {
  const hx_statement *setter = &form->script->statements[statement];
  const bool *marks = form->rules[statement].marks;
  const int64_t nodes = hx_space_nodes(form->items[setter->item].space);
  bool *suspects = hx_call_allocate(hx_form_call(form), nodes, sizeof *suspects);
  if (marks) hx_device_copy(form->arena.device, HX_TO_HOST, suspects, marks, (size_t)nodes);
  if (!hx_ok(hx_form_report(form))) return NULL;
  for (int64_t node = 0; node < nodes; node++) {
    bool is_finite = true;
    for (int c = 0; c < setter->count; c++)
      is_finite &=
          isfinite(hx_host_get(values, form->precision, hx_form_start_of(form, setter, c) + node)) != 0;
    suspects[node] = (!marks || suspects[node]) && !is_finite;
  }
  return suspects;
}

// A solve does not need the fields that only a `start` reads. Collective.
static bool is_bound(hx_form *form, const hx_formula *formula) {
  bool lacks_one = false;
  for (int slot = HX_FIELD_SLOTS; slot < HX_PARAMS_SLOT; slot++)
    lacks_one |= !form->data[slot] && hx_formula_reads(formula, slot);
  return !hx_count_together(hx_form_call(form), lacks_one);
}

// Among the `fix` or the `start` statements, whose values are laid out as u. The last one wins, so it is the
// first to ask.
static bool search_setters(hx_form *form, hx_statement_kind kind, const void *values, hx_report *outcome) {
  const size_t bytes = (size_t)form->side[HX_IN].length * hx_real_size(form->precision);
  void *host = hx_call_allocate(hx_form_call(form), (int64_t)bytes, 1);
  hx_device_copy(form->arena.device, HX_TO_HOST, host, values, bytes);
  for (int n = form->script->statement_count - 1; n >= 0; n--) {
    if (form->script->statements[n].kind != kind || !is_bound(form, form->rules[n].formula)) continue;
    if (search_rule(form, n, suspects_of(form, n, host), outcome)) return true;
  }
  return false;
}

void hx_form_trace(hx_form *form, const void *u, hx_report *outcome) {
  const bool has_unknowns = form->side[HX_IN].count > 0;
  hx_form_load(form, u);
  hx_form_refresh_fixed(form);
  if (form->mask && search_setters(form, HX_STATEMENT_FIX, form->fixed, outcome)) return;
  if (has_unknowns && search_setters(form, HX_STATEMENT_START, u, outcome)) return;
  if (!search_parts(form, HX_FOR_RESIDUAL, outcome) && has_unknowns)
    search_parts(form, HX_FOR_ENTRIES, outcome);
}

static void check_finite(hx_form *form, const char *name, const hx_vector *u) {
  hx_call *call = hx_form_call(form);
  const int item = name ? hx_form_find_result(form, name) : -1;
  if (item >= 0) {
    hx_form_load(form, hx_input(u));
    search_rule(form, form->script->items[item].statement, NULL, call->report);
  } else if (!name && hx_form_check_residual(form)) {
    hx_form_trace(form, hx_input(u), call->report);
  }
}

hx_status hx_form_check_finite(hx_form *form, const char *name, const hx_vector *u) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(form, u), __func__) && HX_GIVEN(call.report, form) &&
      hx_form_check_state(form, u))
    check_finite(form, name, u);
  return hx_end(&call);
}
