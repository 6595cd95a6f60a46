#include "core/operator/formula.h"

static void destroy(void *object) {
  hx_formula *formula = object;
  hx_device *device = formula->object.context->device;
  for (int n = 0; n < formula->count; n++) hx_field_release_tables(device, &formula->sources[n].field);
  hx_device_release(device, formula->kept);
  hx_release(formula->keeps);
  hx_plan_release(formula->plan);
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
  for (; formula; formula = formula->keeps)
    for (int n = 0; n < formula->count; n++)
      if (formula->sources[n].kind < HX_SOURCE_KEPT && formula->sources[n].slot == slot) return true;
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
      if (source->kind == HX_SOURCE_GEOMETRY)
        nodes += 3 * hx_basis_element_nodes(formula->region->members->shape);
    }
  }
  return (planes * formula->region->points + nodes + 3) / 4; // no less than hx_formula_job_size
}

// ---- Jobs

void hx_work_start(hx_formula_work *work, const hx_routine *routine, hx_batch batch, int points) {
  work->job = (hx_formula_job){.program = {.code = routine->code, .elements = batch.count, .points = points},
                               .inputs = work->inputs,
                               .outputs = work->outputs};
}

hx_nodal_planes hx_planes_of(hx_field *field, hx_precision precision, hx_batch batch, int array) {
  return (hx_nodal_planes){.field = hx_stage_field_of(field, batch),
                           .orientation = hx_orientation_from(field->restriction->orientation, batch.first),
                           .basis = hx_modes_of(field, precision, array == HX_RESULT_ARRAY),
                           .array = array,
                           .plane = field->row,
                           .component_step = hx_field_modes(field),
                           .mode_step = 1};
}

// The position is the value of the members' coordinates, and the Jacobian is their gradient, by [r][i].
static void add_coordinates(hx_formula_work *work, hx_space *space, hx_precision precision, hx_batch batch,
                            int array, bool is_jacobian) {
  const int d = space->basis->dimension, nodes = hx_basis_element_nodes(space->shape);
  const int64_t stride = space->restriction->elements * nodes;
  const void *coordinates = (is_jacobian ? hx_space_nodal : hx_space_positions)(space, precision);
  const hx_tensor *shape = hx_basis_tensor(space->shape, precision);
  if (!shape) return;
  if (is_jacobian && hx_space_is_multilinear(space)) {
    work->job.jacobian = (hx_multilinear_planes){
        .coefficients = hx_at(coordinates, precision, batch.first * hx_multilinear_size(d)),
        .array = array,
        .dimension = d,
        .points = shape->points,
        .positions = shape->positions};
    return;
  }
  work->inputs[work->job.input_count++] = (hx_nodal_planes){
      .field = {.components = d,
                .nodes = nodes,
                .elements = batch.count,
                .component_stride = stride,
                .length = (d - 1) * stride + batch.count * nodes,
                .in = hx_at(coordinates, precision, batch.first * nodes)},
      .basis = {nodes, work->job.program.points, is_jacobian ? hx_derivative_modes(d) : 1, .tensor = *shape},
      .array = array,
      .component_step = 1,
      .mode_step = d};
}

static void add_source(hx_scratch *s, hx_formula_work *work, hx_formula *formula, int number,
                       hx_batch batch) {
  hx_source *source = &formula->sources[number];
  hx_region *region = formula->region;
  const int array = HX_FIRST_SOURCE + number;
  hx_plane_array *planes = &work->job.program.arrays[array];
  switch (source->kind) {
  case HX_SOURCE_NODES: {
    hx_nodal_planes *input = &work->inputs[work->job.input_count++];
    *input = hx_planes_of(&source->field, s->precision, batch, array);
    input->field.in = formula->data[source->slot];
    break;
  }
  case HX_SOURCE_CONSTANTS: *planes = (hx_plane_array){formula->data[source->slot], .plane_stride = 1}; break;
  case HX_SOURCE_KEPT:
    *planes = (hx_plane_array){hx_at(formula->kept, s->precision, batch.first * region->points),
                               region->count * region->points, region->points, 1};
    break;
  case HX_SOURCE_GEOMETRY:
    if (source->slot > HX_REGION_JACOBIAN)
      *planes = hx_region_geometry(*s, region, (hx_region_quantity)source->slot, batch);
    else
      add_coordinates(work, region->members, s->precision, batch, array, source->slot == HX_REGION_JACOBIAN);
    break;
  default:
    *planes = hx_region_read(s, region, batch, source->field.components, source->kind == HX_SOURCE_POINTS,
                             formula->data[source->slot]);
  }
}

void hx_work_add_sources(hx_scratch *s, hx_formula_work *work, hx_formula *formula, hx_batch batch) {
  for (int n = 0; formula->routine.code.length && n < formula->count; n++)
    add_source(s, work, formula, n, batch);
}

// ---- A formula by itself

// Into results[result][member][point] of the batch, or into totals.
static void run(hx_scratch s, hx_formula *formula, hx_batch batch, void *results, hx_totals totals) {
  const int points = formula->region->points;
  if (formula->results == 0) return;
  hx_formula_work work;
  hx_work_start(&work, &formula->routine, batch, points);
  hx_work_add_sources(&s, &work, formula, batch);
  if (totals.kind) work.job.totals = totals;
  else work.job.program.arrays[HX_RESULT_ARRAY] = (hx_plane_array){results, batch.count * points, points, 1};
  if (!hx_ok(s.device->report)) return;
  if (!formula->has_asked && batch.count) {
    formula->plan = HX_PLAN(s.device, s.precision, plan_formula, &work.job);
    formula->has_asked = hx_ok(s.device->report);
  }
  work.job.plan = formula->plan;
  if (formula->plan && batch.count) formula->plan->run_formula(s.device, &work.job);
  else hx_compose_formula(s, &work.job);
}

void *hx_formula_results(hx_scratch *s, hx_formula *formula, hx_batch batch) {
  void *results = hx_take(s, formula->results * batch.count * formula->region->points);
  run(*s, formula, batch, results, (hx_totals){0});
  return results;
}

void hx_formula_fill(hx_scratch s, hx_formula *formula, void *results) {
  run(s, formula, (hx_batch){0, formula->region->count}, results, (hx_totals){0});
}

void hx_formula_total(hx_scratch s, hx_formula *formula, hx_total_kind kind, void *totals) {
  run(s, formula, (hx_batch){0, formula->region->count}, NULL,
      (hx_totals){.kind = kind, .array = HX_RESULT_ARRAY, .planes = formula->results, .values = totals});
}

void hx_formula_keep(hx_scratch s, hx_formula *formula) {
  const hx_region *region = formula->region;
  if (!formula->keeps) return;
  void *kept = formula->kept
                   ? formula->kept
                   : hx_device_allocate(s.device, formula->keeps->results * region->count * region->points,
                                        hx_real_size(s.precision));
  hx_formula_fill(s, formula->keeps, kept);
  if (formula->kept || hx_ok(s.device->report)) formula->kept = kept;
  else hx_device_release(s.device, kept);
}
