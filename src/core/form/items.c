// What a form declares: where each item lies, and the values that the caller gives it.
#include "core/form/form.h"

#include <math.h>
#include <string.h>

// ---- Names

static int item_named(const hx_form *form, const char *name, bool is_result) {
  for (int n = 0; n < form->script->item_count; n++)
    if (hx_is_result(form->script->items[n].kind) == is_result && !strcmp(form->script->items[n].name, name))
      return n;
  return -1;
}

static void refuse_name(const hx_form *form, const char *what, const char *name, hx_form_kind first,
                        hx_form_kind last) {
  const char *nearest = hx_script_nearest(form->script, name, first, last);
  if (nearest && strcmp(nearest, name) != 0)
    hx_fail(hx_form_report(form), HX_ERROR_ARGUMENT, "the form has no %s '%.100s'; did you mean '%s'?", what,
            name, nearest);
  else hx_fail(hx_form_report(form), HX_ERROR_ARGUMENT, "the form has no %s '%.100s'", what, name);
}

// The item of that name, whose kind is first to last; or -1 after a refusal.
static int find(const hx_form *form, const char *name, const char *what, hx_form_kind first,
                hx_form_kind last) {
  if (!HX_GIVEN(hx_form_report(form), name)) return -1;
  const int n = item_named(form, name, hx_is_result(first));
  if (n >= 0 && form->script->items[n].kind >= first && form->script->items[n].kind <= last) return n;
  refuse_name(form, what, name, first, last);
  return -1;
}

int hx_form_find_result(const hx_form *form, const char *name) {
  return find(form, name, "result", HX_FORM_GLOBAL_RESULT, HX_FORM_POINT_RESULT);
}

// ---- Spaces

static bool is_nodal(hx_form_kind kind) {
  return kind == HX_FORM_UNKNOWN || kind == HX_FORM_TEST || kind == HX_FORM_NODAL_FIELD ||
         kind == HX_FORM_NODAL_RESULT;
}

static bool are_equal(const double *a, const double *b, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    if (a[i] != b[i]) return false;
  return true;
}

static bool have_same_elements(const hx_space *a, const hx_space *b) {
  const int64_t elements = a->restriction->elements;
  return a->basis->dimension == b->basis->dimension && elements == b->restriction->elements &&
         !a->restriction->sharing == !b->restriction->sharing && a->shape->nodes == b->shape->nodes &&
         are_equal(a->coordinates, b->coordinates,
                   a->basis->dimension * elements * hx_basis_element_nodes(a->shape));
}

static bool check_restriction(hx_report *report, const hx_space *space) {
  return HX_REQUIRE(report,
                    space->restriction->components == 1 && !hx_restriction_is_oriented(space->restriction),
                    "a form needs spaces whose restrictions have one component and no orientation");
}

static bool check_space(const hx_form *form, const hx_space *space, int n) {
  hx_report *report = hx_form_report(form);
  const hx_basis *own = form->space->basis;
  return HX_REQUIRE(report, space, "spaces[%d] is NULL", n) &&
         HX_REQUIRE(report, space->object.context == form->object.context,
                    "spaces[%d] belongs to another context", n) &&
         check_restriction(report, space) &&
         HX_REQUIRE(report, have_same_elements(space, form->space),
                    "spaces[%d] does not have the elements of the form's space", n) &&
         HX_REQUIRE(report, space->basis->points == own->points,
                    "spaces[%d] has %d points a direction, but the form's space has %d. Give both the same "
                    "`points`",
                    n, space->basis->points, own->points) &&
         HX_REQUIRE(report,
                    are_equal(space->basis->tables.point_positions, own->tables.point_positions, own->points),
                    "spaces[%d] has another quadrature than the form's space", n);
}

// A name may be both a result's and another item's, and then both move.
static bool move_to_space(hx_form *form, const hx_form_options *options, int n) {
  hx_report *report = hx_form_report(form);
  const char *name = options->names[n];
  if (!HX_REQUIRE(report, name, "names[%d] is NULL", n) || !check_space(form, options->spaces[n], n))
    return false;
  bool is_found = false;
  for (int is_result = 0; is_result < 2; is_result++) {
    const int item = item_named(form, name, is_result);
    if (item < 0 || !is_nodal(form->script->items[item].kind)) continue;
    if (!HX_REQUIRE(report, !form->items[item].space, "names holds '%s' twice", name)) return false;
    hx_retain(form->items[item].space = options->spaces[n]);
    is_found = true;
  }
  if (!is_found)
    refuse_name(form, "unknown, test, nodal field or `nodes` result", name, HX_FORM_UNKNOWN,
                HX_FORM_NODAL_RESULT);
  return is_found;
}

// ---- Layout

static int64_t component_length(hx_form_kind kind, const hx_space *space) {
  if (is_nodal(kind)) return hx_space_nodes(space);
  if (kind == HX_FORM_POINT_FIELD || kind == HX_FORM_POINT_RESULT) return hx_space_points(space);
  return kind == HX_FORM_ELEMENT_FIELD ? space->restriction->elements : 1;
}

static bool check_limit(const hx_form *form, int item, int count, int limit, const char *what) {
  if (count > limit)
    hx_script_fail(hx_form_report(form), form->script, form->script->items[item].statement, HX_ERROR_ARGUMENT,
                   "the form passes the limit of %d %s", limit, what);
  return count <= limit;
}

static bool line_up(hx_form *form, hx_form_kind kind, hx_lineup *side) {
  const bool are_tests = kind == HX_FORM_TEST;
  for (int n = 0, components = 0; n < form->script->item_count; n++) {
    if (form->script->items[n].kind != kind) continue;
    components += hx_item_components(form, n);
    if (!check_limit(form, n, side->count + 1, HX_MAX_FIELDS, are_tests ? "tests" : "unknowns") ||
        !check_limit(form, n, components, HX_MAX_COMPONENTS,
                     are_tests ? "components of tests" : "components of unknowns"))
      return false;
    form->items[n].start = side->length;
    form->items[n].number = side->count;
    side->items[side->count++] = n;
    side->length += form->items[n].length;
  }
  return true;
}

static void write_param(hx_form *form, int item, const double *values) {
  hx_small_array rounded;
  const int count = hx_item_components(form, item);
  for (int c = 0; c < count; c++) hx_host_set(&rounded, form->precision, c, values[c]);
  hx_device_copy(form->arena.device, HX_TO_DEVICE,
                 hx_at(form->params, form->precision, form->items[item].number), &rounded,
                 count * hx_real_size(form->precision));
  form->is_fixed_stale |= form->fixes_by_params;
}

bool hx_form_lay_out(hx_form *form, const hx_form_options *options) {
  const hx_script *script = form->script;
  if (!check_restriction(hx_form_report(form), form->space)) return false;
  for (int n = 0; n < options->count; n++)
    if (!move_to_space(form, options, n)) return false;
  for (int n = 0, fields = 0; n < script->item_count; n++) {
    hx_item *item = &form->items[n];
    const hx_form_kind kind = script->items[n].kind;
    if (!item->space) hx_retain(item->space = form->space);
    item->length = hx_item_components(form, n) * component_length(kind, item->space);
    if (hx_is_field(kind)) item->number = HX_FIELD_SLOTS + fields++;
    if (!check_limit(form, n, fields, HX_MAX_DATA_FIELDS, "fields")) return false;
    if (kind != HX_FORM_PARAM) continue;
    item->number = form->param_count;
    form->param_count += (int)item->length;
  }
  if (!line_up(form, HX_FORM_UNKNOWN, &form->side[HX_IN]) ||
      !line_up(form, HX_FORM_TEST, &form->side[HX_OUT]))
    return false;
  if (form->side[HX_OUT].count == 0) form->side[HX_OUT] = form->side[HX_IN];
  form->data[HX_PARAMS_SLOT] = form->params =
      hx_device_allocate(form->arena.device, form->param_count, hx_real_size(form->precision));
  for (int n = 0; n < script->item_count; n++)
    if (script->items[n].kind == HX_FORM_PARAM) write_param(form, n, script->items[n].values);
  return hx_ok(hx_form_report(form));
}

// ---- Checks

bool hx_form_check_state(const hx_form *form, const hx_vector *u) {
  return (!u && form->side[HX_IN].count == 0) ||
         hx_check_vector(form->object.context, u, "u", form->precision, form->side[HX_IN].length);
}

bool hx_form_check_output(const hx_form *form, const hx_vector *out, const char *name, int64_t length) {
  if (!hx_check_vector(form->object.context, out, name, form->precision, length)) return false;
  for (int n = 0; n < form->script->item_count; n++) {
    if (!form->items[n].bound) continue;
    char field[128];
    snprintf(field, sizeof field, "the vector that is bound to '%s'", form->script->items[n].name);
    if (!hx_check_apart(out, name, form->items[n].bound, field)) return false;
  }
  return true;
}

bool hx_form_check_bound(const hx_form *form, const hx_formula *formula) {
  for (int n = 0; n < form->script->item_count; n++) {
    const hx_declaration *field = &form->script->items[n];
    if (hx_is_field(field->kind) && !form->items[n].bound &&
        hx_formula_reads(formula, form->items[n].number)) {
      hx_script_fail(hx_form_report(form), form->script, field->statement, HX_ERROR_ARGUMENT,
                     "the field '%s' is not bound; give it values with hx_form_bind", field->name);
      return false;
    }
  }
  return true;
}

bool hx_form_check_pairs(const hx_form *form) {
  hx_report *report = hx_form_report(form);
  const hx_declaration *items = form->script->items;
  const hx_lineup *unknowns = &form->side[HX_IN], *tests = &form->side[HX_OUT];
  if (unknowns->count != tests->count) {
    const hx_lineup *longer = unknowns->count > tests->count ? unknowns : tests;
    hx_script_fail(report, form->script, items[longer->items[longer->count - 1]].statement, HX_ERROR_ARGUMENT,
                   "each unknown needs one test, but the form has %d and %d", unknowns->count, tests->count);
    return false;
  }
  for (int n = 0; n < unknowns->count; n++) {
    const int u = unknowns->items[n], v = tests->items[n];
    if (hx_item_components(form, u) == hx_item_components(form, v) &&
        form->items[u].space->restriction == form->items[v].space->restriction)
      continue;
    hx_script_fail(report, form->script, items[v].statement, HX_ERROR_ARGUMENT,
                   "the unknown '%s' pairs with the test '%s', so they need the same shape and space",
                   items[u].name, items[v].name);
    return false;
  }
  return true;
}

// ---- Values

// A solve reads a field many times in one call, so one on the host is copied to the same place each time.
static const void *reach(hx_device *device, hx_item *field) {
  const hx_vector *values = field->bound;
  if (values->memory == device->backend->memory) return values->data;
  if (!field->mirror)
    field->mirror = hx_device_allocate(device, values->length, hx_real_size(values->precision));
  hx_device_copy(device, HX_TO_DEVICE, field->mirror, values->data, hx_vector_bytes(values));
  return field->mirror;
}

void hx_form_load(hx_form *form, const void *u) {
  for (int n = 0; n < form->script->item_count; n++) {
    hx_item *item = &form->items[n];
    if (form->script->items[n].kind == HX_FORM_UNKNOWN)
      form->data[item->number] = hx_at(u, form->precision, item->start);
    else if (item->bound) form->data[item->number] = reach(form->arena.device, item);
  }
}

// The param of that name, if the caller's array fits it; or -1 after a refusal.
static int find_param(const hx_form *form, const char *name, int count, const double *values) {
  hx_report *report = hx_form_report(form);
  const int item = find(form, name, "param", HX_FORM_PARAM, HX_FORM_PARAM);
  const bool fits =
      item >= 0 &&
      HX_REQUIRE(report, count == hx_item_components(form, item), "count is %d, but the param '%s' has %d",
                 count, name, hx_item_components(form, item)) &&
      HX_GIVEN(report, values);
  return fits ? item : -1;
}

static bool check_values(hx_report *report, int count, const double *values) {
  for (int c = 0; c < count; c++)
    if (!HX_REQUIRE(report, !isnan(values[c]), "values[%d] is NaN", c)) return false;
  return true;
}

hx_status hx_form_set(hx_form *form, const char *name, int count, const double *values) {
  hx_call call;
  const int item = hx_begin(&call, form, __func__) ? find_param(form, name, count, values) : -1;
  if (item >= 0 && check_values(call.report, count, values)) write_param(form, item, values);
  return hx_end(&call);
}

static void read_param(const hx_form *form, int item, double *values) {
  hx_small_array rounded = {{0}};
  const int count = hx_item_components(form, item);
  hx_device_copy(form->arena.device, HX_TO_HOST, &rounded,
                 hx_at(form->params, form->precision, form->items[item].number),
                 count * hx_real_size(form->precision));
  for (int c = 0; c < count && hx_ok(hx_form_report(form)); c++)
    values[c] = hx_host_get(&rounded, form->precision, c);
}

hx_status hx_form_get(hx_form *form, const char *name, int count, double *values) {
  hx_call call;
  const int item = hx_begin(&call, form, __func__) ? find_param(form, name, count, values) : -1;
  if (item >= 0) read_param(form, item, values);
  return hx_end(&call);
}

hx_status hx_form_bind(hx_form *form, const char *name, hx_vector *values) {
  hx_call call;
  const int item = hx_begin(&call, hx_either(form, values), __func__) && HX_GIVEN(call.report, form)
                       ? find(form, name, "field", HX_FORM_NODAL_FIELD, HX_FORM_ELEMENT_FIELD)
                       : -1;
  if (item >= 0 &&
      hx_check_vector(call.context, values, "values", form->precision, form->items[item].length)) {
    hx_retain(values);
    hx_release(form->items[item].bound);
    form->items[item].bound = values;
  }
  return hx_end(&call);
}

// ---- Queries

int hx_form_items(const hx_form *form) { return form ? form->script->item_count : 0; }

hx_status hx_form_get_item_sized(const hx_form *form, int index, hx_form_item *item, size_t size) {
  hx_call call;
  if (hx_begin(&call, form, __func__) && HX_GIVEN(call.report, item) &&
      HX_REQUIRE(call.report, index >= 0 && index < hx_form_items(form),
                 "index is %d, but the form has %d items", index, hx_form_items(form))) {
    const hx_declaration *declared = &form->script->items[index];
    const hx_form_item own = {.name = declared->name,
                              .kind = declared->kind,
                              .rank = declared->shape.rank,
                              .extents = {declared->shape.extents[0], declared->shape.extents[1]},
                              .start = form->items[index].start,
                              .length = form->items[index].length,
                              .space = form->items[index].space};
    hx_write_results(item, size, &own, sizeof own);
  }
  return hx_end(&call);
}

int64_t hx_form_length(const hx_form *form, const char *name) {
  if (!form || !name) return form ? form->side[HX_IN].length : 0;
  const int result = item_named(form, name, true),
            item = result >= 0 ? result : item_named(form, name, false);
  return item >= 0 ? form->items[item].length : -1;
}
