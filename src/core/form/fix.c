// The `fix` and `start` statements.
#include "core/form/form.h"

int64_t hx_form_start_of(const hx_form *form, const hx_statement *statement, int component) {
  const hx_item *unknown = &form->items[statement->item];
  return unknown->start + (statement->first + component) * hx_space_nodes(unknown->space);
}

static void mark(hx_form *form, int number) {
  const hx_statement *fix = &form->script->statements[number];
  const int64_t nodes = hx_space_nodes(form->items[fix->item].space);
  bool *marks = hx_allocate(hx_form_report(form), nodes, sizeof *marks);
  if (!marks) return;
  hx_form_mark_nodes(form, number, marks);
  for (int c = 0; c < fix->count; c++)
    for (int64_t node = 0; node < nodes; node++)
      form->mask[hx_form_start_of(form, fix, c) + node] |= marks[node];
  for (int slot = HX_FIELD_SLOTS; slot < HX_PARAMS_SLOT; slot++)
    form->fixes_by_fields |= hx_formula_reads(form->rules[number].formula, slot);
  form->fixes_by_params |= hx_formula_reads(form->rules[number].formula, HX_PARAMS_SLOT);
  form->rules[number].marks = hx_device_clone(form->arena.device, marks, nodes, sizeof *marks);
  hx_free(marks);
}

static void list_fixed_rows(hx_form *form, int64_t length) {
  hx_device *device = form->arena.device;
  int32_t count = 0;
  if (!HX_REQUIRE(device->report, length <= INT32_MAX, "a form with `fix` takes at most 2^31 - 1 unknowns"))
    return;
  for (int64_t i = 0; i < length; i++) count += form->mask[i];
  int32_t *rows = hx_call_allocate(hx_form_call(form), count, sizeof *rows);
  int32_t *counting = hx_call_allocate(hx_form_call(form), (int64_t)count + 1, sizeof *counting);
  if (!rows || !counting) return;
  for (int32_t i = 0, n = 0; n < count; i++)
    if (form->mask[i]) rows[n++] = i;
  for (int64_t n = 0; n <= count; n++) counting[n] = (int32_t)n;
  form->fixed_rows =
      (hx_node_map){.rows = count,
                    .nodes = hx_device_clone(device, rows, count, sizeof *rows),
                    .starts = hx_device_clone(device, counting, (int64_t)count + 1, sizeof *counting),
                    .slots = hx_device_clone(device, counting, count, sizeof *counting)};
}

bool hx_form_mark_fixed(hx_form *form) {
  hx_report *report = hx_form_report(form);
  const int64_t length = form->side[HX_IN].length;
  for (int n = 0; n < form->script->statement_count && hx_ok(report); n++) {
    if (form->script->statements[n].kind != HX_STATEMENT_FIX) continue;
    if (hx_form_check_pairs(form) && !form->mask)
      form->mask = hx_allocate(report, length, sizeof *form->mask);
    if (form->mask) mark(form, n);
  }
  if (form->mask) {
    form->device_mask = hx_device_clone(form->arena.device, form->mask, length, sizeof *form->mask);
    list_fixed_rows(form, length);
    form->fixed = hx_device_allocate(form->arena.device, length, hx_real_size(form->precision));
    HX_RUN(form->arena.device, form->precision, map, &(hx_map_job){HX_MAP_COPY, length, .out = form->fixed});
  }
  form->is_fixed_stale = true;
  return hx_ok(report);
}

bool hx_form_check_rules(const hx_form *form, hx_statement_kind kind) {
  for (int n = 0; n < form->script->statement_count; n++)
    if (form->script->statements[n].kind == kind && !hx_form_check_bound(form, form->rules[n].formula))
      return false;
  return true;
}

static void run_fix(hx_scratch s, const hx_form *form, int number) {
  const hx_statement *fix = &form->script->statements[number];
  const int64_t nodes = hx_space_nodes(form->items[fix->item].space);
  void *values = hx_take(&s, fix->count * nodes);
  hx_rule_run_at_nodes(s, &form->rules[number], values);
  for (int c = 0; c < fix->count; c++) {
    void *fixed = hx_at(form->fixed, s.precision, hx_form_start_of(form, fix, c));
    HX_RUN(s.device, s.precision, map,
           &(hx_map_job){HX_MAP_SELECT, nodes, .mask = form->rules[number].marks,
                         .a = hx_at(values, s.precision, c * nodes), .b = fixed, .out = fixed});
  }
}

// A failure may have left one rank's values stale, and then all work them out again.
void hx_form_refresh_fixed(hx_form *form) {
  if (!form->mask || !hx_count_together(hx_form_call(form), form->is_fixed_stale || form->fixes_by_fields))
    return;
  for (int n = 0; n < form->script->statement_count; n++)
    if (form->script->statements[n].kind == HX_STATEMENT_FIX) run_fix(hx_form_scratch(form), form, n);
  form->is_fixed_stale = !hx_ok(hx_form_report(form));
}

void hx_form_run_fix(hx_form *form, void *u) {
  if (!form->mask) return;
  hx_form_load(form, NULL);
  hx_form_refresh_fixed(form);
  HX_RUN(form->arena.device, form->precision, map,
         &(hx_map_job){HX_MAP_SELECT, form->side[HX_IN].length, .mask = form->device_mask, .a = form->fixed,
                       .b = u, .out = u});
}

static void run_start(hx_form *form, void *u) {
  const hx_scratch s = hx_form_scratch(form);
  hx_form_load(form, NULL);
  HX_RUN(s.device, s.precision, map, &(hx_map_job){HX_MAP_COPY, form->side[HX_IN].length, .out = u});
  for (int n = 0; n < form->script->statement_count; n++) {
    const hx_statement *start = &form->script->statements[n];
    if (start->kind == HX_STATEMENT_START)
      hx_rule_run_at_nodes(s, &form->rules[n], hx_at(u, s.precision, hx_form_start_of(form, start, 0)));
  }
}

// Whether the statements of a kind are to run on u. A form with no unknown takes NULL, and has none.
static bool may_run(hx_call *call, const hx_form *form, hx_statement_kind kind, const hx_vector *u) {
  return HX_GIVEN(call->report, form) && (u || form->side[HX_IN].count) &&
         hx_form_check_output(form, u, "u", form->side[HX_IN].length) && hx_form_check_rules(form, kind) &&
         hx_agree(call);
}

hx_status hx_form_start(hx_form *form, hx_vector *u) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(form, u), __func__) && may_run(&call, form, HX_STATEMENT_START, u))
    run_start(form, hx_output(u));
  return hx_end(&call);
}

hx_status hx_form_fix(hx_form *form, hx_vector *u) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(form, u), __func__) && may_run(&call, form, HX_STATEMENT_FIX, u))
    hx_form_run_fix(form, hx_update(u));
  return hx_end(&call);
}

const bool *hx_form_mask(const hx_form *form) { return form ? form->mask : NULL; }
