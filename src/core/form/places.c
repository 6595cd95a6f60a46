// From the places that a script names to the regions of its space.
#include "core/form/form.h"

#include <inttypes.h>

// It lasts until the call ends.
static hx_union union_of(hx_call *call, hx_group_words groups) {
  enum { DIGITS = 24 };
  hx_group_name *names = hx_call_allocate(call, groups.count, sizeof *names);
  char *digits = hx_call_allocate(call, groups.count, DIGITS);
  if (!names || !digits) return (hx_union){0};
  for (int n = 0; n < groups.count; n++, digits += DIGITS) {
    const hx_group_word word = groups.words[n];
    const bool is_number = !word.name && word.number >= 0;
    snprintf(digits, DIGITS, "%" PRId64, word.number);
    names[n] = (hx_group_name){is_number ? digits : word.name, is_number};
  }
  return (hx_union){groups.count, names};
}

static hx_place place_of(const hx_form *form, int statement) {
  static const hx_place_kind kinds[] = {
      [HX_AS_GROUPED] = HX_ON_ANY, [HX_AS_CELLS] = HX_ON_CELLS, [HX_AS_FACES] = HX_ON_FACES};
  const hx_script_place *place = &form->script->places[form->script->statements[statement].place];
  return (hx_place){kinds[place->kind], union_of(hx_form_call(form), place->on),
                    union_of(hx_form_call(form), place->from)};
}

void hx_form_mark_nodes(hx_form *form, int statement, bool *marks) {
  const hx_place place = place_of(form, statement);
  if (!hx_agree(hx_form_call(form))) return;
  hx_place_mark_nodes(form->space, &place, form->items[form->script->statements[statement].item].space,
                      marks);
  hx_script_blame(hx_form_report(form), form->script, statement);
}

// ---- Regions

static bool is_weak(hx_statement_kind kind) {
  return kind == HX_STATEMENT_RESIDUAL || kind == HX_STATEMENT_ENERGY;
}

static bool is_at_points(hx_statement_kind kind) {
  return is_weak(kind) || (kind >= HX_STATEMENT_INTEGRAL && kind <= HX_STATEMENT_POINTS);
}

static bool find_region(hx_form *form, int number) {
  hx_report *report = hx_form_report(form);
  const hx_statement *statement = &form->script->statements[number];
  hx_region **region = &form->regions[statement->place];
  if (!*region) {
    const hx_place place = place_of(form, number);
    if (!hx_agree(hx_form_call(form))) return false;
    *region = hx_region_make(form->space, &place);
  }
  if (*region && statement->takes_gradients) hx_space_check_invertible(form->space, form->precision);
  hx_script_blame(report, form->script, number);
  if (*region && (*region)->has_inner_faces && statement->depends_on_element)
    hx_script_fail(
        report, form->script, number, HX_ERROR_ARGUMENT,
        "the group has inner faces, and this depends on their side; pick one with `from` and a group "
        "of cells");
  return hx_ok(report);
}

// Adds the part of a place, whose statements go from `list` on, and returns their end.
static int *add_part(hx_form *form, int place, int *list) {
  hx_form_part part = {form->regions[place], .statements = list};
  for (int n = 0; n < form->script->statement_count; n++)
    if (is_weak(form->script->statements[n].kind) && form->script->statements[n].place == place)
      list[part.count++] = n;
  form->parts[form->part_count++] = part;
  return list + part.count;
}

static bool has_part(const hx_form *form, int place) {
  for (int n = 0; n < form->part_count; n++)
    if (form->parts[n].region == form->regions[place]) return true;
  return false;
}

// Only `residual` and `energy` statements order the parts, so that a result changes no bit of the residual.
static bool list_parts(hx_form *form) {
  const hx_script *script = form->script;
  form->parts = hx_allocate(hx_form_report(form), script->place_count, sizeof *form->parts);
  int *list = form->part_statements =
      hx_allocate(hx_form_report(form), script->statement_count, sizeof *list);
  if (!form->parts || !list) return false;
  list = add_part(form, 0, list);
  for (hx_region_kind kind = HX_REGION_CELLS; kind <= HX_REGION_FACES; kind++)
    for (const hx_statement *s = script->statements; s < script->statements + script->statement_count; s++)
      if (is_weak(s->kind) && form->regions[s->place]->kind == kind && !has_part(form, s->place))
        list = add_part(form, s->place, list);
  return true;
}

static bool mark_insides(hx_form *form) {
  hx_call *call = hx_form_call(form);
  const hx_script *script = form->script;
  const int64_t elements = form->space->restriction->elements, length = script->inside_count * elements;
  bool *marks = hx_call_allocate(call, length, sizeof *marks);
  void *reals = hx_call_allocate(call, length, hx_real_size(form->precision));
  for (int n = 0; n < script->inside_count; n++) {
    const hx_union groups = union_of(call, script->insides[n].on);
    if (!hx_agree(call)) return false;
    hx_union_mark_cells(form->space, groups, marks + n * elements);
    hx_script_blame(call->report, script, script->insides[n].statement);
  }
  if (!marks || !reals) return false;
  for (int64_t i = 0; i < length; i++) hx_host_set(reals, form->precision, i, marks[i]);
  form->data[HX_INSIDES_SLOT] = form->insides =
      hx_device_clone(form->arena.device, reals, length, hx_real_size(form->precision));
  return hx_ok(call->report);
}

bool hx_form_find_places(hx_form *form) {
  if (!hx_agree(hx_form_call(form))) return false;
  form->regions[0] = hx_region_make(form->space, &(hx_place){0});
  if (!form->regions[0]) return false;
  for (int n = 0; n < form->script->statement_count; n++)
    if (is_at_points(form->script->statements[n].kind) && !find_region(form, n)) return false;
  return list_parts(form) && mark_insides(form);
}
