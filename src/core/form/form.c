// Makes a form. Every statement is lowered here, so that no error of the text is left for a later call.
#include "core/form/form.h"

#include <string.h>
#include <xxhash.h>

static void destroy(void *object) {
  hx_form *form = object;
  hx_device *device = form->arena.device;
  const hx_script *script = form->script;
  hx_arena_clear(&form->arena);
  hx_release(form->residual);
  for (int n = 0; form->rules && n < script->statement_count; n++) {
    hx_release(form->rules[n].sum);
    hx_release(form->rules[n].formula);
    hx_device_release(device, form->rules[n].marks);
  }
  for (int n = 0; n < form->node_points_count; n++) {
    hx_release(form->node_points[n].region);
    hx_device_release(device, form->node_points[n].is_later);
    hx_device_release(device, form->node_points[n].positions);
    hx_device_release(device, form->node_points[n].counts);
  }
  for (int n = 0; form->regions && n < script->place_count; n++) hx_release(form->regions[n]);
  for (int n = 0; form->items && n < script->item_count; n++) {
    hx_device_release(device, form->items[n].mirror);
    hx_release(form->items[n].bound);
    hx_release(form->items[n].space);
  }
  const void *const on_device[] = {form->params, form->insides, form->device_mask, form->fixed};
  for (size_t i = 0; i < sizeof on_device / sizeof *on_device; i++) hx_device_release(device, on_device[i]);
  void *const on_host[] = {form->items, form->rules,           form->regions, form->node_points,
                           form->parts, form->part_statements, form->mask};
  for (size_t i = 0; i < sizeof on_host / sizeof *on_host; i++) hx_free(on_host[i]);
  hx_node_map_release(device, &form->fixed_rows);
  hx_script_free(form->script);
  hx_release(form->space);
}

// Ranks with different forms would wait for messages that never come.
static bool check_same_text(hx_form *form, const char *text) {
  const uint64_t hash = XXH3_64bits_withSeed(text, strnlen(text, HX_MAX_TEXT), form->precision);
  return HX_REQUIRE(hx_form_report(form),
                    hx_count_together(hx_form_call(form), hash) ==
                        hash * (uint64_t)hx_ranks(form->object.context),
                    "the text or the precision is not the same on every rank");
}

static bool read_script(hx_form *form, const char *text) {
  hx_report *report = hx_form_report(form);
  const hx_basis *basis = form->space->basis;
  const hx_script *script = form->script = hx_script_parse(report, text,
                                                           (hx_script_options){.dimension = basis->dimension,
                                                                               .degree = basis->nodes - 1,
                                                                               .precision = form->precision});
  if (!script) return false;
  form->items = hx_allocate(report, script->item_count, sizeof *form->items);
  form->rules = hx_allocate(report, script->statement_count, sizeof *form->rules);
  form->regions = hx_allocate(report, script->place_count, sizeof(hx_region *));
  form->node_points = hx_allocate(report, script->item_count, sizeof *form->node_points);
  return hx_ok(report);
}

static bool make_rule(hx_form *form, int number) {
  const hx_statement *statement = &form->script->statements[number];
  const hx_statement_kind kind = statement->kind;
  hx_rule *rule = &form->rules[number];
  hx_region *region = form->regions[statement->place];
  if (kind == HX_STATEMENT_FIX || kind == HX_STATEMENT_START || kind == HX_STATEMENT_NODES) {
    rule->nodes = hx_form_node_points(form, form->items[statement->item].space);
    if (!rule->nodes) return false;
    region = rule->nodes->region;
  }
  rule->formula = hx_form_formula(form, region,
                                  (hx_request){.purpose = HX_FOR_VALUES, .count = 1, .statements = &number});
  if (rule->formula && rule->nodes && statement->depends_on_element)
    rule->sum = hx_sum_at_nodes(rule->formula);
  return hx_ok(hx_form_report(form));
}

// The kinds from `fix` on are those that have rules.
static bool make_rules(hx_form *form) {
  for (int n = 0; n < form->script->statement_count; n++)
    if (form->script->statements[n].kind >= HX_STATEMENT_FIX && !make_rule(form, n)) return false;
  return true;
}

static hx_form *create(hx_space *space, const char *text, const hx_form_options *options) {
  hx_form *form = hx_object_create(space->object.context, sizeof *form, destroy);
  if (!form) return NULL;
  hx_retain(form->space = space);
  form->precision = options->precision;
  form->arena.device = space->object.context->device;
  if (check_same_text(form, text) && read_script(form, text) && hx_form_lay_out(form, options) &&
      hx_form_find_places(form) && make_rules(form) && hx_form_mark_fixed(form) && form->side[HX_OUT].count)
    form->residual = hx_form_operator(form, HX_FOR_RESIDUAL, (hx_wiring){.data = form->data});
  return form;
}

hx_precision hx_form_precision(const hx_form *form) { return form->precision; }

hx_status hx_form_create_sized(hx_space *space, const char *text, const hx_form_options *options, size_t size,
                               hx_form **form) {
  hx_call call;
  hx_form_options o;
  if (hx_begin_together(&call, space, __func__) && HX_GIVEN(call.report, text) &&
      HX_GIVEN(call.report, form) && hx_read_options(call.report, &o, sizeof o, options, size) &&
      hx_check_precision(call.report, o.precision) &&
      HX_REQUIRE(call.report, o.count >= 0, "count is %d", o.count) &&
      HX_REQUIRE(call.report, o.count == 0 || (o.names && o.spaces),
                 "count is %d, but names or spaces is NULL", o.count)) {
    hx_form *made = hx_object_finish_together(&call, create(space, text, &o));
    if (made) *form = made;
  }
  return hx_end(&call);
}
