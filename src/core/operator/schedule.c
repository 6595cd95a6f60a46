#include "core/operator/schedule.h"
#include "core/element/node_map.h"

static hx_apply_job job_of(const hx_stage *stage, hx_precision precision, hx_apply_job job) {
  const int d = job.tensor.dimension;
  const int64_t first = stage->elements.first;
  job.elements = stage->elements.count;
  job.offsets += first * hx_power(job.tensor.nodes, d);
  job.factors = hx_at(job.factors, precision, first * hx_power(job.tensor.points, d));
  job.multilinear = hx_at(job.multilinear, precision, first * hx_multilinear_size(d));
  job.all = stage->all;
  job.surface = stage->surface;
  job.private_interiors = stage->private_interiors;
  job.plan = stage->plan;
  job.exports = stage->exports;
  return job;
}

// Lists the stage's exports, and returns whether all are on the surfaces of their elements.
static bool list_exports(hx_stage *stage, const hx_restriction *restriction, const hx_tensor *tensor) {
  hx_call *call = restriction->object.context->call;
  const hx_sharing *sharing = restriction->sharing;
  const int P = tensor->nodes, d = tensor->dimension, nodes = hx_power(P, d);
  int32_t *slots = hx_call_allocate(call, sharing->exchange.own, sizeof *slots);
  int32_t *surface_slots = hx_call_allocate(call, sharing->exchange.own, sizeof *slots);
  bool on_surfaces = P > 1;
  hx_exports *exports = &stage->exports;
  for (int64_t i = 0; slots && surface_slots && i < sharing->exchange.own; i++) {
    const int e = (int)(sharing->exports[i] / nodes - stage->elements.first), l = sharing->exports[i] % nodes;
    if (e < 0 || e >= stage->elements.count) continue;
    const int slot = hx_surface_slot(d, P, (int[3]){l % P, l / P % P, l / P / P});
    on_surfaces &= slot >= 0;
    slots[exports->count] = e * nodes + l;
    surface_slots[exports->count++] = e * hx_surface_nodes(d, P) + slot;
  }
  exports->slots = hx_device_clone(call->context->device, slots, exports->count, sizeof *slots);
  exports->surface_slots =
      hx_device_clone(call->context->device, surface_slots, exports->count, sizeof *slots);
  return on_surfaces;
}

// A stage of all the elements borrows the restriction's map.
static void map_surface(hx_stage *stage, hx_restriction *restriction, const hx_restriction *part,
                        const hx_tensor *tensor) {
  const bool is_whole = part->elements == restriction->elements;
  if (is_whole && restriction->surface_width == tensor->nodes) stage->surface = restriction->surface;
  else hx_map_surface_nodes(part, tensor->dimension, tensor->nodes, &stage->surface);
  stage->private_interiors = stage->surface.starts != NULL;
  if (is_whole && !restriction->surface_width && hx_ok(&restriction->object.context->report)) {
    restriction->surface = stage->surface;
    restriction->surface_width = tensor->nodes;
  }
}

static void make_stage(hx_stage *stage, hx_restriction *restriction, hx_precision precision,
                       const hx_apply_job *job) {
  hx_device *device = restriction->object.context->device;
  const hx_kernels *kernels = device->backend->kernels[precision];
  hx_restriction part = *restriction; // a view of the stage's elements
  part.elements = stage->elements.count;
  part.offsets += stage->elements.first * part.element_nodes;
  if (part.elements < restriction->elements) part.all = hx_map_held_nodes(&part);
  stage->all = part.all;
  const bool on_surfaces = !restriction->sharing || list_exports(stage, restriction, &job->tensor);
  if (!hx_ok(device->report)) return;
  if (kernels->plan_apply) {
    const hx_apply_job own = job_of(stage, precision, *job);
    stage->plan = kernels->plan_apply(device, &own);
  } else if (kernels->fused_apply && on_surfaces) {
    map_surface(stage, restriction, &part, &job->tensor);
  }
}

void hx_schedule_make(hx_schedule *schedule, hx_restriction *restriction, hx_precision precision,
                      const hx_apply_job *job) {
  const int64_t rim = restriction->sharing ? restriction->sharing->rim : 0;
  *schedule =
      (hx_schedule){restriction, {{.elements = {0, rim}}, {.elements = {rim, restriction->elements - rim}}}};
  for (hx_stage *stage = schedule->stages; stage < schedule->stages + 2; stage++)
    if (stage->elements.count) make_stage(stage, restriction, precision, job);
}

void hx_schedule_release(hx_schedule *schedule) {
  if (!schedule->restriction) return;
  hx_device *device = schedule->restriction->object.context->device;
  for (hx_stage *stage = schedule->stages; stage < schedule->stages + 2; stage++) {
    if (stage->elements.count < schedule->restriction->elements) hx_node_map_release(device, &stage->all);
    if (stage->surface.starts != schedule->restriction->surface.starts)
      hx_node_map_release(device, &stage->surface);
    hx_device_release(device, stage->plan);
    hx_device_release(device, stage->exports.slots);
    hx_device_release(device, stage->exports.surface_slots);
  }
}

void hx_schedule_run(hx_workspace *workspace, const hx_schedule *schedule, hx_precision precision,
                     const hx_apply_job *job) {
  const hx_sharing *sharing = schedule->restriction->sharing;
  hx_apply_job rest = job_of(&schedule->stages[1], precision, *job);
  if (!sharing) {
    hx_run_apply(workspace, precision, &rest);
    return;
  }
  hx_apply_job rim = job_of(&schedule->stages[0], precision, *job);
  const hx_scatter_job joints = {.component_stride = job->component_stride,
                                 .components = job->components,
                                 .add = job->add,
                                 .mask = job->mask,
                                 .identity = job->in,
                                 .out = job->out};
  const hx_transfer transfer =
      hx_joints_open(schedule->restriction->object.context->call, workspace, sharing, precision, &joints);
  rim.exports.stride = rest.exports.stride = transfer.stride;
  rim.exports.values = transfer.values;
  rest.exports.values = hx_at(transfer.values, precision, rim.exports.count);
  hx_run_apply(workspace, precision, &rim);
  hx_transfer_send(&transfer);
  hx_run_apply(workspace, precision, &rest);
  hx_joints_finish(&transfer, sharing, &joints);
}
