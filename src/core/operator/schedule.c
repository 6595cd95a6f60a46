#include "core/operator/schedule.h"
#include "core/element/node_map.h"

// Where a stage's contributions to one field go.
typedef struct {
  hx_node_map opened, continued; // the nodes that it reaches first, and those that earlier batches have
  int64_t first_export;
  hx_exports exports;
} destination;

struct hx_stage {
  hx_batch elements;
  hx_plan *plan;       // NULL if it is composed
  hx_node_map surface; // for a plan that leaves local values, if the interiors are private
  destination *to;     // [field]
};

// The term's arrays for a stage, as a fused kernel takes them.
static hx_apply_job job_of(hx_term *term, const hx_stage *stage, hx_operands v) {
  const hx_field *field = term->side->field;
  const hx_tensor *tensor = &field->basis->tensor[term->precision];
  const int64_t first = stage->elements.first;
  hx_apply_job job = {.plan = stage->plan,
                      .term = term,
                      .tensor = *tensor,
                      .components = field->components,
                      .elements = stage->elements.count,
                      .component_stride = field->restriction->component_stride,
                      .length = term->side->length,
                      .factor_stride = term->elements * term->points,
                      .add = v.add,
                      .offsets = field->restriction->device_offsets + first * hx_field_nodes(field),
                      .mask = v.mask,
                      .all = stage->to->opened,
                      .surface = stage->surface,
                      .private_interiors = stage->surface.starts != NULL,
                      .physics = term->physics,
                      .factors = hx_at(term->factors, term->precision, first * term->points),
                      .multilinear = hx_at(term->multilinear, term->precision,
                                           first * hx_multilinear_size(tensor->dimension)),
                      .in = v.in,
                      .out = v.out};
  if (v.transpose) job.physics.pattern = hx_transposed_pattern(job.physics.pattern);
  return job;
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

// Returns whether the back end has a kernel. Each stage opens all its nodes: those of both are joints.
static bool plan_stage(hx_schedule *schedule, hx_term *term, hx_batch elements, const bool *mask) {
  hx_device *device = term->object.context->device;
  const hx_field *field = term->side->field;
  if (elements.count == 0) return true;
  hx_stage *stage = add_stage(schedule, device->report, elements);
  if (!stage) return false;
  stage->to->opened = hx_map_nodes_of(field->restriction, elements);
  if (!hx_basis_tensor(field->basis, term->precision)) return false;
  const hx_apply_job job = job_of(term, stage, (hx_operands){.mask = mask});
  stage->plan = device->backend->kernels[term->precision]->plan_apply(device, &job);
  if (!stage->plan) return false;
  if (stage->plan->leaves_local)
    stage->surface = hx_map_surfaces_of(field->restriction, elements, job.tensor.dimension, job.tensor.nodes);
  if (stage->surface.starts && list_exports(stage->to, field->restriction, elements, field->basis))
    return true;
  hx_restriction_release_map(field->restriction, &stage->surface);
  return list_exports(stage->to, field->restriction, elements, NULL);
}

static void open_schedule(hx_schedule *schedule, hx_field_list *target, int64_t most) {
  hx_schedule_release(schedule);
  schedule->stages = hx_allocate(&target->field->restriction->object.context->report, most, sizeof(hx_stage));
  schedule->target = target;
}

static bool plan(hx_schedule *schedule, hx_term *term, const bool *mask) {
  if (!hx_term_is_built_in(term) ||
      !term->object.context->device->backend->kernels[term->precision]->plan_apply)
    return false;
  const hx_sharing *sharing = term->side->field->restriction->sharing;
  const int64_t rim = sharing ? sharing->rim : 0;
  open_schedule(schedule, &term->side[HX_OUT], 2);
  return schedule->stages && plan_stage(schedule, term, (hx_batch){0, rim}, mask) &&
         plan_stage(schedule, term, (hx_batch){rim, term->elements - rim}, mask);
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

void hx_schedule_make(hx_schedule *schedule, hx_term *term, bool transpose, const bool *mask) {
  const hx_report *report = &term->object.context->report;
  if (schedule->target || !hx_ok(report)) return;
  if (!plan(schedule, term, mask)) cut_into_batches(schedule, term, &term->side[hx_target_side(transpose)]);
  if (!hx_ok(report)) hx_schedule_release(schedule);
}

void hx_schedule_release(hx_schedule *schedule) {
  for (int64_t n = 0; schedule->target && n < schedule->count; n++) {
    hx_stage *stage = &schedule->stages[n];
    for (int f = 0; f < schedule->target->count; f++) {
      const hx_restriction *restriction = schedule->target->field[f].restriction;
      hx_restriction_release_map(restriction, &stage->to[f].opened);
      hx_restriction_release_map(restriction, &stage->to[f].continued);
      hx_device_release(restriction->object.context->device, stage->to[f].exports.slots);
    }
    hx_restriction_release_map(schedule->target->field->restriction, &stage->surface);
    hx_plan_release(stage->plan);
    hx_free(stage->to);
  }
  hx_free(schedule->stages);
  *schedule = (hx_schedule){0};
}

// ---- Running it

static hx_exports exports_of(const destination *to, const hx_joints *joints, hx_precision precision) {
  hx_exports exports = to->exports;
  exports.stride = joints->transfer.stride;
  exports.values = hx_at(joints->transfer.values, precision, to->first_export);
  return exports;
}

static void run_fused(hx_scratch s, hx_term *term, const hx_stage *stage, hx_operands v,
                      const hx_joints *joints) {
  hx_apply_job job = job_of(term, stage, v);
  const int64_t slots = hx_local_sum_of(&job).local_stride;
  job.exports = exports_of(stage->to, joints, s.precision);
  if (stage->plan->leaves_local) job.local = hx_take(&s, job.components * slots);
  if (hx_ok(s.device->report)) stage->plan->run(s.device, &job);
  if (stage->plan->leaves_local) hx_export(s, job.exports, job.components, job.local, slots);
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
    if (n < schedule->count)
      (schedule->stages[n].plan ? run_fused : run_composed)(s, term, &schedule->stages[n], v, joints);
  }
  for (int f = 0; f < target->count; f++) {
    if (f > 0) hx_joints_send(&joints[f]); // one exchange is in flight at a time
    hx_joints_finish(&joints[f]);
    hx_restriction_fill_gaps(s, target->field[f].restriction, joints[f].sum);
  }
}
