#include "core/operator/schedule.h"
#include "core/element/node_map.h"

// Where a stage's contributions to one field go.
typedef struct {
  hx_node_map opened, continued; // the nodes that it reaches first, and those that earlier batches have
  hx_node_map surface;           // for a plan that leaves local values, if the interiors are private
  int64_t first_export;
  hx_exports exports;
} destination;

struct hx_stage {
  hx_batch elements;
  hx_plan *plan;   // NULL if it is composed
  destination *to; // [field]
};

// ---- A stage's jobs

// E' of one of the target's fields. A masked row takes `identity`.
static hx_stage_field output_of(const hx_term *term, const hx_stage *stage, int f, hx_operands v,
                                const void *identity) {
  const hx_field *field = &term->side[hx_target_side(v.transpose)].field[f];
  const destination *to = &stage->to[f];
  hx_stage_field output = hx_stage_field_of(field, stage->elements);
  output.mask = v.mask ? v.mask + field->start : NULL;
  output.in = hx_at(identity, term->precision, field->start);
  output.add = v.add;
  output.all = to->opened;
  output.surface = to->surface;
  if (to->surface.starts)
    output.surface_nodes = hx_surface_nodes(field->basis->dimension, field->basis->nodes);
  output.out = hx_at(v.out, term->precision, field->start);
  return output;
}

static hx_apply_job built_in_job(const hx_term *term, const hx_stage *stage, hx_operands v) {
  const hx_tensor *tensor = &term->side->field->basis->tensor[term->precision];
  const int64_t first = stage->elements.first;
  const hx_plane_array factors = hx_stored_factors(term, first);
  hx_apply_job job = {.plan = stage->plan,
                      .term = term,
                      .field = output_of(term, stage, 0, v, v.in),
                      .tensor = *tensor,
                      .physics = term->physics,
                      .factor_stride = factors.plane_stride,
                      .factors = factors.data,
                      .multilinear = hx_at(term->multilinear, term->precision,
                                           first * hx_multilinear_size(tensor->dimension)),
                      .direction = v.direction};
  if (v.transpose) job.physics.pattern = hx_transposed_pattern(job.physics.pattern);
  return job;
}

static bool formula_job(hx_scratch *s, hx_term *term, const hx_stage *stage, hx_operands v,
                        hx_formula_work *work) {
  if (!hx_term_describe(s, term, stage->elements, v, work)) return false;
  work->job.plan = stage->plan;
  for (int f = 0; f < work->job.output_count; f++)
    work->outputs[f].field = output_of(term, stage, f, v, v.mask && !v.is_later ? v.in : NULL);
  return hx_ok(s->device->report);
}

// ---- Making it

static hx_stage *add_stage(hx_schedule *schedule, hx_report *report, hx_batch elements) {
  destination *to = hx_allocate(report, schedule->target->count, sizeof *to);
  if (!to) return NULL;
  for (int f = 0; f < schedule->target->count; f++) {
    const hx_sharing *sharing = schedule->target->field[f].restriction->sharing;
    if (sharing && elements.first < sharing->rim) schedule->rim = schedule->count + 1;
    if (schedule->count == 0) continue;
    const destination *before = &schedule->stages[schedule->count - 1].to[f];
    to[f].first_export = before->first_export + before->exports.count;
  }
  schedule->stages[schedule->count] = (hx_stage){.elements = elements, .to = to};
  return &schedule->stages[schedule->count++];
}

// Lists a stage's exports as slots of its local values, or of the surfaces of a tensor basis. That fails, and
// returns false, if one is inside an element.
static bool list_exports(destination *to, const hx_restriction *r, hx_batch elements,
                         const hx_basis *surfaces) {
  if (!r->sharing) return true;
  hx_call *call = r->object.context->call;
  const int32_t *exports = r->sharing->exports + to->first_export;
  const int64_t nodes = r->element_nodes, end = (elements.first + elements.count) * nodes;
  int64_t count = 0;
  while (to->first_export + count < r->sharing->exchange.own && exports[count] < end) count++;
  int32_t *slots = hx_call_allocate(call, count, sizeof *slots);
  for (int64_t i = 0; slots && i < count; i++) {
    slots[i] = (int32_t)(exports[i] - elements.first * nodes);
    if (!surfaces) continue;
    const int P = surfaces->nodes, d = surfaces->dimension, l = (int)(slots[i] % nodes);
    const int slot = hx_surface_slot(d, P, (int[3]){l % P, l / P % P, l / P / P});
    if (slot < 0) return false;
    slots[i] = (int32_t)(slots[i] / nodes) * hx_surface_nodes(d, P) + slot;
  }
  to->exports = (hx_exports){.count = count,
                             .slots = hx_device_clone(call->context->device, slots, count, sizeof *slots)};
  return true;
}

static hx_plan *ask_for_plan(hx_scratch s, const hx_schedule *schedule, hx_term *term, const hx_stage *stage,
                             hx_operands v) {
  if (schedule->runs_program) {
    hx_formula_work work;
    return formula_job(&s, term, stage, v, &work) ? HX_PLAN(s.device, s.precision, plan_formula, &work.job)
                                                  : NULL;
  }
  if (!hx_basis_tensor(term->side->field->basis, s.precision)) return NULL;
  const hx_apply_job job = built_in_job(term, stage, v);
  return HX_PLAN(s.device, s.precision, plan_apply, &job);
}

// A plan that leaves local values may write private interiors straight to the output.
static void list_local_values(destination *to, const hx_field *field, hx_batch elements, bool leaves_local) {
  hx_restriction *r = field->restriction;
  if (leaves_local && hx_field_is_tensor(field) && !hx_restriction_is_oriented(r)) {
    to->surface = hx_map_surfaces_of(r, elements, field->basis->dimension, field->basis->nodes);
    hx_map_echoes(r, field->basis->dimension, field->basis->nodes);
  }
  if (to->surface.starts && list_exports(to, r, elements, field->basis)) return;
  hx_restriction_release_map(r, &to->surface);
  list_exports(to, r, elements, NULL);
}

// Returns whether the back end has a kernel. Each stage opens all its nodes: those of both are joints.
static bool plan_stage(hx_scratch s, hx_schedule *schedule, hx_term *term, hx_batch elements, hx_operands v) {
  const hx_field_list *target = schedule->target;
  if (elements.count == 0) return true;
  hx_stage *stage = add_stage(schedule, s.device->report, elements);
  if (!stage) return false;
  for (int f = 0; f < target->count; f++)
    stage->to[f].opened = hx_map_nodes_of(target->field[f].restriction, elements);
  stage->plan = ask_for_plan(s, schedule, term, stage, v);
  for (int f = 0; stage->plan && f < target->count; f++)
    list_local_values(&stage->to[f], &target->field[f], elements, stage->plan->leaves_local);
  return stage->plan;
}

static void open_schedule(hx_schedule *schedule, hx_field_list *target, int64_t most) {
  hx_schedule_release(schedule);
  schedule->stages = hx_allocate(&target->field->restriction->object.context->report, most, sizeof(hx_stage));
  schedule->target = target;
}

// The elements that go first. Fields that differ on them are not cut at all.
static int64_t rim_of(const hx_field_list *target, int64_t elements) {
  const hx_sharing *first = target->field->restriction->sharing;
  for (int f = 1; first && f < target->count; f++)
    if (target->field[f].restriction->sharing->rim != first->rim) return elements;
  return first ? first->rim : 0;
}

static bool plan(hx_scratch s, hx_schedule *schedule, hx_term *term, hx_operands v, bool as_program) {
  hx_field_list *target = &term->side[hx_target_side(v.transpose)];
  const hx_kernels *kernels = s.device->backend->kernels[s.precision];
  const bool is_plain = hx_term_is_built_in(term) && (!term->loan.vector || term->loan.is_plain);
  if (as_program ? !kernels->plan_formula : !kernels->plan_apply || !is_plain) return false;
  for (int f = 0; f < target->count; f++)
    if (!target->field[f].modes) return false;
  const int64_t rim = rim_of(target, term->elements);
  open_schedule(schedule, target, 2);
  schedule->runs_program = as_program;
  return schedule->stages && plan_stage(s, schedule, term, (hx_batch){0, rim}, v) &&
         plan_stage(s, schedule, term, (hx_batch){rim, term->elements - rim}, v);
}

static void cut_into_batches(hx_schedule *schedule, hx_term *term, hx_field_list *target) {
  hx_device *device = term->object.context->device;
  const int64_t size = hx_composed_size(term), each = hx_batch_at(device, term->elements, size, 0).count;
  open_schedule(schedule, target, each ? (term->elements + each - 1) / each : 0);
  hx_batch_mapper mappers[HX_MAX_FIELDS] = {{0}};
  HX_EACH_BATCH (batch, device, term->elements, size) {
    hx_stage *stage = add_stage(schedule, device->report, batch);
    for (int f = 0; stage && f < target->count; f++) {
      const hx_restriction *restriction = target->field[f].restriction;
      hx_map_batch(&mappers[f], restriction, batch, &stage->to[f].opened, &stage->to[f].continued);
      list_exports(&stage->to[f], restriction, batch, NULL);
    }
  }
  for (int f = 0; f < target->count; f++) hx_free(mappers[f].nodes);
}

void hx_schedule_make(hx_scratch s, hx_schedule *schedule, hx_term *term, bool transpose, const bool *mask) {
  const hx_report *report = &term->object.context->report;
  if (schedule->target || !hx_ok(report)) return;
  const hx_operands v = {.transpose = transpose, .mask = mask};
  if (!plan(s, schedule, term, v, false) && !plan(s, schedule, term, v, true))
    cut_into_batches(schedule, term, &term->side[hx_target_side(transpose)]);
  if (!hx_ok(report)) hx_schedule_release(schedule);
}

void hx_schedule_release(hx_schedule *schedule) {
  for (int64_t n = 0; schedule->target && n < schedule->count; n++) {
    hx_stage *stage = &schedule->stages[n];
    for (int f = 0; f < schedule->target->count; f++) {
      const hx_restriction *restriction = schedule->target->field[f].restriction;
      hx_restriction_release_map(restriction, &stage->to[f].opened);
      hx_restriction_release_map(restriction, &stage->to[f].continued);
      hx_restriction_release_map(restriction, &stage->to[f].surface);
      hx_device_release(restriction->object.context->device, stage->to[f].exports.slots);
    }
    hx_plan_release(stage->plan);
    hx_free(stage->to);
  }
  hx_free(schedule->stages);
  *schedule = (hx_schedule){0};
}

// ---- Running it

// The gather must reach every entry of the vector.
bool hx_schedule_makes_direction(const hx_schedule *schedule) {
  if (schedule->count != 1 || !schedule->stages->plan || !schedule->stages->plan->makes_direction)
    return false;
  const hx_restriction *restriction = schedule->target->field->restriction;
  return !restriction->sharing && !restriction->gaps.rows;
}

static hx_exports exports_of(const destination *to, const hx_joints *joints, hx_precision precision) {
  hx_exports exports = to->exports;
  exports.stride = joints->transfer.stride;
  exports.values = hx_at(joints->transfer.values, precision, to->first_export);
  return exports;
}

static void open_output(hx_scratch *s, const hx_stage *stage, int f, const hx_joints joints[],
                        hx_stage_field *output) {
  output->exports = exports_of(&stage->to[f], &joints[f], s->precision);
  if (stage->plan->leaves_local)
    output->local = hx_take(s, output->components * hx_local_sum_of(output).local_stride);
}

static void export_local(hx_scratch s, const hx_stage_field *output) {
  if (output->local)
    hx_export(s, output->exports, output->components, output->local, hx_local_sum_of(output).local_stride);
}

static void run_built_in(hx_scratch s, hx_term *term, const hx_stage *stage, hx_operands v,
                         const hx_joints joints[]) {
  hx_apply_job job = built_in_job(term, stage, v);
  open_output(&s, stage, 0, joints, &job.field);
  if (hx_ok(s.device->report)) stage->plan->run(s.device, &job);
  export_local(s, &job.field);
}

static void run_formula(hx_scratch s, hx_term *term, const hx_stage *stage, hx_operands v,
                        const hx_joints joints[]) {
  hx_formula_work work;
  if (!formula_job(&s, term, stage, v, &work)) return;
  for (int f = 0; f < work.job.output_count; f++) open_output(&s, stage, f, joints, &work.outputs[f].field);
  if (hx_ok(s.device->report)) stage->plan->run_formula(s.device, &work.job);
  for (int f = 0; f < work.job.output_count; f++) export_local(s, &work.outputs[f].field);
}

static void run_composed(hx_scratch s, hx_term *term, const hx_stage *stage, hx_operands v,
                         const hx_joints joints[]) {
  const hx_field_list *target = &term->side[hx_target_side(v.transpose)];
  void *local[HX_MAX_FIELDS] = {NULL};
  for (int f = 0; f < target->count; f++)
    local[f] =
        hx_take(&s, stage->elements.count * target->field[f].components * hx_field_nodes(&target->field[f]));
  hx_compose_batch(s, term, stage->elements, v, local);
  for (int f = 0; f < target->count; f++) {
    hx_scatter_job sum = joints[f].sum;
    sum.local = local[f];
    sum.local_stride = stage->elements.count * hx_field_nodes(&target->field[f]);
    hx_export(s, exports_of(&stage->to[f], &joints[f], s.precision), sum.components, sum.local,
              sum.local_stride);
    sum.map = stage->to[f].opened;
    if (sum.map.rows) HX_RUN(s.device, s.precision, scatter, &sum);
    sum.map = stage->to[f].continued;
    sum.add = true;
    sum.identity = NULL; // a masked row took its input when it was opened
    if (sum.map.rows) HX_RUN(s.device, s.precision, scatter, &sum);
  }
}

void hx_schedule_run(hx_scratch s, const hx_schedule *schedule, hx_term *term, hx_operands v) {
  const hx_field_list *target = &term->side[hx_target_side(v.transpose)];
  hx_joints joints[HX_MAX_FIELDS] = {0};
  for (int f = 0; f < target->count; f++) {
    const hx_field *field = &target->field[f];
    hx_scatter_job sum = hx_restriction_scatter_job(field->restriction, field->components);
    sum.add = v.add;
    sum.mask = v.mask ? v.mask + field->start : NULL;
    sum.identity = v.mask && !v.is_later ? hx_at(v.in, s.precision, field->start) : NULL;
    sum.out = hx_at(v.out, s.precision, field->start);
    joints[f] = hx_joints_open(&s, term->object.context->call, field->restriction->sharing, sum);
  }
  for (int64_t n = 0; n <= schedule->count; n++) {
    if (n == schedule->rim) hx_joints_send(&joints[0]);
    if (n == schedule->count) break;
    const hx_stage *stage = &schedule->stages[n];
    (!stage->plan             ? run_composed
     : schedule->runs_program ? run_formula
                              : run_built_in)(s, term, stage, v, joints);
  }
  for (int f = 0; f < target->count; f++) {
    if (f > 0) hx_joints_send(&joints[f]); // one exchange is in flight at a time
    hx_joints_finish(&joints[f]);
    hx_restriction_fill_gaps(s, target->field[f].restriction, joints[f].sum);
  }
}
