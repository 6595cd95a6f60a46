#include "core/operator/formula.h"

static void destroy(void *object) {
  hx_formula *formula = object;
  hx_device *device = formula->object.context->device;
  for (int n = 0; n < formula->count; n++) hx_field_release_tables(device, &formula->sources[n].field);
  hx_routine_release(device, &formula->routine);
  hx_release(formula->keeper);
  hx_release(formula->region);
}

hx_formula *hx_formula_make(hx_region *region, int sources, const void *const *data, void *keeper) {
  hx_formula *formula =
      hx_object_create(region->object.context, sizeof *formula + sources * sizeof(hx_source), destroy);
  if (!formula) return NULL;
  hx_retain(formula->region = region);
  hx_retain(formula->keeper = keeper);
  formula->data = data;
  return formula;
}

bool hx_formula_reads(const hx_formula *formula, int slot) {
  for (int n = 0; n < formula->count; n++)
    if (formula->sources[n].kind != HX_SOURCE_GEOMETRY && formula->sources[n].slot == slot) return true;
  return false;
}

int64_t hx_formula_size(const hx_formula *formula) {
  int64_t planes = 1 + formula->results, nodes = 0;
  for (const hx_source *source = formula->sources; source < formula->sources + formula->count; source++) {
    const int64_t components = source->field.components;
    if (source->kind == HX_SOURCE_NODES) {
      planes += components * hx_field_modes(&source->field);
      nodes += components * hx_field_nodes(&source->field);
    } else if (source->kind == HX_SOURCE_POINTS || source->kind == HX_SOURCE_GEOMETRY) {
      planes += components;
    }
  }
  return (planes * formula->region->points + nodes + 3) / 4; // as hx_composed_size counts
}

// modes = B E values.
static void interpolate(hx_scratch s, hx_field *field, hx_batch batch, const void *values, void *modes) {
  void *local = hx_take(&s, batch.count * field->components * hx_field_nodes(field));
  hx_restriction_run_gather(s, field->restriction, batch,
                            (hx_gather_job){.components = field->components, .in = values, .out = local});
  hx_field_evaluate(s, field,
                    (hx_field_batch){.elements = batch.count,
                                     .components = field->components,
                                     .rows = field->components * hx_field_modes(field),
                                     .nodes = local,
                                     .modes = modes});
}

static hx_plane_array array_of(hx_planes_view view) {
  return (hx_plane_array){view.data, view.plane_stride, view.member_stride, view.point_stride};
}

static hx_plane_array read_source(hx_scratch *s, hx_formula *formula, hx_source *source, hx_batch batch) {
  hx_region *region = formula->region;
  if (source->kind == HX_SOURCE_GEOMETRY)
    return array_of(hx_region_geometry(s, region, (hx_region_quantity)source->slot, batch));
  const void *values = formula->data[source->slot];
  if (source->kind == HX_SOURCE_CONSTANTS) return (hx_plane_array){values, .plane_stride = 1};
  if (source->kind != HX_SOURCE_NODES)
    return array_of(
        hx_region_read(s, region, batch, source->field.components, source->kind == HX_SOURCE_POINTS, values));
  const int rows = source->field.components * hx_field_modes(&source->field);
  void *modes = hx_take(s, batch.count * rows * region->points);
  interpolate(*s, &source->field, batch, values, modes);
  return hx_rows_of(modes, rows, region->points);
}

void hx_formula_run(hx_scratch s, hx_formula *formula, hx_batch batch, hx_plane_array operand,
                    hx_plane_array result) {
  if (formula->results == 0) return;
  hx_program_job job = {.elements = batch.count,
                        .points = formula->region->points,
                        .arrays = {[HX_OPERAND_ARRAY] = operand, [HX_RESULT_ARRAY] = result}};
  for (int n = 0; n < formula->count; n++)
    job.arrays[HX_FIRST_SOURCE + n] = read_source(&s, formula, &formula->sources[n], batch);
  hx_routine_run(s.device, &formula->routine, &job);
}

void *hx_formula_results(hx_scratch *s, hx_formula *formula, hx_batch batch) {
  const int points = formula->region->points;
  void *results = hx_take(s, formula->results * batch.count * points);
  hx_formula_run(*s, formula, batch, (hx_plane_array){0},
                 (hx_plane_array){results, batch.count * points, points, 1});
  return results;
}

void hx_formula_fill(hx_scratch s, hx_formula *formula, void *results) {
  const int points = formula->region->points;
  HX_EACH_FORMULA_BATCH (b, formula)
    hx_formula_run(s, formula, b, (hx_plane_array){0},
                   (hx_plane_array){hx_at(results, s.precision, b.first * points),
                                    formula->region->count * points, points, 1});
}
