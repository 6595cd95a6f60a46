// Connects each input and output of a lowered program to a plane of a formula's arrays.
#include "core/form/form.h"

enum { QUANTITIES = HX_REGION_NORMAL + 1, MAX_SOURCES = HX_SLOTS + QUANTITIES + 1 };
_Static_assert(HX_MAX_FIELDS + MAX_SOURCES <= HX_MAX_ARRAYS, "a job can read every source, and its operand");

hx_field hx_form_field(hx_form *form, hx_region *region, int item) {
  hx_space *space = form->items[item].space;
  hx_field field = {.components = hx_item_components(form, item)};
  if (hx_agree(hx_form_call(form))) field.restriction = hx_region_restriction(region, space);
  if (field.restriction) field.basis = hx_region_basis(region, space);
  return field;
}

bool hx_form_check_mode(const hx_form *form, int item, int mode) {
  return HX_REQUIRE(hx_form_report(form), mode == 0 || form->items[item].space->basis->tables.derivative,
                    "the form takes a gradient of '%s', but its basis has no derivative table",
                    form->script->items[item].name);
}

static hx_source data_source(hx_source_kind kind, int slot, int components) {
  return (hx_source){kind, slot, .field.components = components};
}

// The source of any reading but a direction.
static hx_source source_of(const hx_form *form, const hx_region *region, hx_reading read) {
  const int d = form->space->basis->dimension;
  switch (read.kind) {
  case HX_READ_POSITION: return data_source(HX_SOURCE_GEOMETRY, HX_REGION_POSITION, d);
  case HX_READ_JACOBIAN: return data_source(HX_SOURCE_GEOMETRY, HX_REGION_JACOBIAN, d * d);
  case HX_READ_ELEMENT_JACOBIAN:
    return data_source(HX_SOURCE_GEOMETRY,
                       region->kind == HX_REGION_FACES ? HX_REGION_ELEMENT_JACOBIAN : HX_REGION_JACOBIAN,
                       d * d);
  case HX_READ_WEIGHT: return data_source(HX_SOURCE_GEOMETRY, HX_REGION_WEIGHT, 1);
  case HX_READ_REFERENCE_NORMAL: return data_source(HX_SOURCE_GEOMETRY, HX_REGION_NORMAL, d);
  case HX_READ_KEPT: return data_source(HX_SOURCE_KEPT, 0, 0);
  case HX_READ_PARAM: return data_source(HX_SOURCE_CONSTANTS, HX_PARAMS_SLOT, form->param_count);
  case HX_READ_INSIDE: return data_source(HX_SOURCE_ELEMENTS, HX_INSIDES_SLOT, form->script->inside_count);
  default:
    return data_source(read.kind == HX_READ_POINT_FIELD     ? HX_SOURCE_POINTS
                       : read.kind == HX_READ_ELEMENT_FIELD ? HX_SOURCE_ELEMENTS
                                                            : HX_SOURCE_NODES,
                       form->items[read.item].number, hx_item_components(form, read.item));
  }
}

// Its number in the formula, which is the count of sources if it is new.
static int number_of(const hx_formula *formula, hx_source source) {
  int n = 0;
  while (n < formula->count &&
         (formula->sources[n].kind != source.kind || formula->sources[n].slot != source.slot))
    n++;
  return n;
}

static void add_reading(hx_form *form, hx_formula *formula, hx_reading read) {
  hx_source source = source_of(form, formula->region, read);
  const int n = number_of(formula, source);
  if (n == formula->count) {
    if (source.kind == HX_SOURCE_NODES) source.field = hx_form_field(form, formula->region, read.item);
    formula->sources[formula->count++] = source;
  }
  if (source.kind == HX_SOURCE_NODES && hx_form_check_mode(form, read.item, read.mode))
    hx_field_add_modes(&formula->sources[n].field, 1U << read.mode);
}

int hx_form_row(const hx_form *form, const hx_field_list *side, int item, int component, int mode) {
  const hx_field *field = &side->field[form->items[item].number];
  return field->row + hx_field_row(field, component, mode);
}

static hx_plane_place place_of(const hx_form *form, const hx_formula *formula, const hx_field_list *from,
                               hx_reading read) {
  if (read.kind == HX_READ_DIRECTION)
    return (hx_plane_place){HX_OPERAND_ARRAY, hx_form_row(form, from, read.item, read.component, read.mode)};
  const int n = number_of(formula, source_of(form, formula->region, read));
  hx_plane_place place = {HX_FIRST_SOURCE + n, read.component};
  if (read.kind == HX_READ_NODAL)
    place.plane = hx_field_row(&formula->sources[n].field, read.component, read.mode);
  if (read.kind == HX_READ_PARAM) place.plane += form->items[read.item].number;
  if (read.kind == HX_READ_INSIDE) place.plane = read.item;
  return place;
}

// In a term, the rows that the program does not write follow its own.
static bool place_outputs(const hx_form *form, const hx_lowered *lowered, const hx_field_list *to,
                          hx_plane_place *outputs) {
  bool *is_written = to ? hx_call_allocate(hx_form_call(form), to->rows, sizeof *is_written) : NULL;
  int count = 0;
  for (; count < lowered->write_count; count++) {
    const hx_writing w = lowered->writes[count];
    const int plane = to ? hx_form_row(form, to, w.item, w.component, w.mode) : count;
    outputs[count] = (hx_plane_place){HX_RESULT_ARRAY, plane};
    if (is_written) is_written[plane] = true;
  }
  for (int row = 0; is_written && row < to->rows; row++)
    if (!is_written[row]) outputs[count++] = (hx_plane_place){HX_RESULT_ARRAY, row};
  return hx_ok(hx_form_report(form));
}

static void make_routine(const hx_form *form, hx_formula *formula, const hx_lowered *lowered,
                         hx_wiring wiring) {
  const hx_program nothing = {.precision = form->precision};
  formula->results = wiring.to ? wiring.to->rows : lowered->write_count;
  if (formula->results == 0) return;
  hx_plane_place *inputs =
      hx_allocate(hx_form_report(form), lowered->read_count + formula->results, sizeof *inputs);
  if (!inputs) return;
  hx_plane_place *outputs = inputs + lowered->read_count;
  for (int n = 0; n < lowered->read_count; n++)
    inputs[n] = place_of(form, formula, wiring.from, lowered->reads[n]);
  if (place_outputs(form, lowered, wiring.to, outputs))
    formula->routine = hx_routine_make(form->arena.device, lowered->program ? lowered->program : &nothing,
                                       inputs, formula->results, outputs);
  hx_free(inputs);
}

static hx_formula *wire(hx_form *form, hx_region *region, const hx_lowered *lowered, hx_wiring wiring) {
  const hx_report *report = hx_form_report(form);
  const int most = lowered->read_count < MAX_SOURCES ? lowered->read_count : MAX_SOURCES;
  hx_formula *formula = hx_formula_make(region, most, wiring.data, wiring.keeper);
  if (!formula) return NULL;
  for (int n = 0; n < lowered->read_count && hx_ok(report); n++)
    if (lowered->reads[n].kind != HX_READ_DIRECTION) add_reading(form, formula, lowered->reads[n]);
  if (hx_ok(report)) make_routine(form, formula, lowered, wiring);
  return hx_object_finish(formula);
}

hx_formula *hx_form_wire(hx_form *form, hx_region *region, const hx_lowered *lowered, hx_wiring wiring) {
  hx_formula *formula = wire(form, region, lowered, wiring);
  if (formula && lowered->kept)
    formula->keeps = wire(form, region, lowered->kept, (hx_wiring){.data = wiring.data});
  return hx_object_finish(formula);
}

// A contraction takes an operation for each entry of its line, and about as much again to move them. A value
// is one of those in each direction, after a load through the offsets, and a gradient two.
static hx_prices prices_on(const hx_region *region) {
  const hx_basis *basis = region->members->basis, *shape = region->members->shape;
  const int load = region->object.context->device->operations_per_load, d = basis->dimension;
  const int sweep = 2 * d * basis->points, shape_sweep = 2 * d * shape->nodes;
  return (hx_prices){.load = load,
                     .value = load + sweep,
                     .gradient = load + 2 * sweep,
                     .position = load + shape_sweep,
                     .jacobian = hx_space_is_multilinear(region->members) ? d : load + shape_sweep + sweep};
}

hx_lowered hx_form_lower(const hx_form *form, const hx_region *region, hx_request request) {
  hx_report *report = hx_form_report(form);
  request.is_on_faces = region->kind == HX_REGION_FACES;
  request.prices = prices_on(region);
  return request.count && hx_ok(report) ? hx_script_lower(report, form->script, request) : (hx_lowered){0};
}

hx_formula *hx_form_formula(hx_form *form, hx_region *region, hx_request request) {
  hx_lowered lowered = hx_form_lower(form, region, request);
  hx_formula *formula = hx_form_wire(form, region, &lowered, (hx_wiring){.data = form->data});
  hx_lowered_clear(&lowered);
  return formula;
}
