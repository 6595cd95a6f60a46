// An operator: E' B' D B E.
#include "core/element/compose.h"

hx_factors hx_compose_factors(hx_workspace *workspace, hx_precision precision, const hx_apply_job *job,
                              hx_batch batch) {
  const hx_tensor *t = &job->tensor;
  const int64_t points = hx_power(t->points, t->dimension), length = batch.count * points;
  if (job->factors)
    return (hx_factors){hx_at(job->factors, precision, batch.first * points), job->factor_stride};
  const hx_geometry_job geometry = {
      .kind = HX_WANT_FACTORS,
      .dimension = t->dimension,
      .points = t->points,
      .elements = batch.count,
      .out_stride = length,
      .physics = job->physics,
      .positions = t->positions.device,
      .weights = t->weights.device,
      .multilinear = hx_at(job->multilinear, precision, batch.first * hx_multilinear_size(t->dimension)),
      .out = hx_scratch(workspace, HX_SCRATCH_FACTORS, hx_planes(job->physics.pattern, t->dimension) * length,
                        hx_real_size(precision))};
  HX_RUN(workspace->device, precision, geometry, &geometry);
  return (hx_factors){geometry.out, length};
}

typedef enum { VALUE, GRADIENT } mode;

static void evaluate(hx_workspace *workspace, hx_precision precision, hx_basis_job job, mode which,
                     hx_action action, const void *in, void *out) {
  job.gradient = which == GRADIENT;
  job.transpose = action == HX_TRANSPOSE || action == HX_TRANSPOSE_ADD;
  job.add = action == HX_TRANSPOSE_ADD;
  job.in = in;
  job.out = out;
  hx_run_basis(workspace, precision, &job);
}

void hx_compose_elements(hx_workspace *workspace, hx_precision precision, const hx_apply_job *job,
                         hx_batch batch, hx_factors factors, const void *in, void *out) {
  const hx_tensor *t = &job->tensor;
  const int pattern = job->physics.pattern;
  const int64_t length = batch.count * hx_power(t->points, t->dimension);
  void *value = hx_scratch(workspace, HX_SCRATCH_VALUE, length, hx_real_size(precision));
  void *gradient = hx_scratch(workspace, HX_SCRATCH_GRADIENT, t->dimension * length, hx_real_size(precision));
  const hx_couple_job couple = {pattern,        t->dimension, length,  factors.stride,
                                factors.planes, value,        gradient};
  const hx_basis_job basis = hx_packed_basis_job(t, 1, batch.count);

  if (t->collocated) {
    // The gradient is taken among the points, so both modes share one interpolation each way.
    const hx_tensor among_points = {t->dimension, t->points, t->points, true, .derivative = t->derivative};
    const hx_basis_job derivative = hx_packed_basis_job(&among_points, 1, batch.count);
    evaluate(workspace, precision, basis, VALUE, HX_APPLY, in, value);
    if (hx_reads_gradient(pattern))
      evaluate(workspace, precision, derivative, GRADIENT, HX_APPLY, value, gradient);
    HX_RUN(workspace->device, precision, couple, &couple);
    if (hx_writes_gradient(pattern))
      evaluate(workspace, precision, derivative, GRADIENT,
               hx_writes_value(pattern) ? HX_TRANSPOSE_ADD : HX_TRANSPOSE, gradient, value);
    evaluate(workspace, precision, basis, VALUE, HX_TRANSPOSE, value, out);
  } else {
    if (hx_reads_value(pattern)) evaluate(workspace, precision, basis, VALUE, HX_APPLY, in, value);
    if (hx_reads_gradient(pattern)) evaluate(workspace, precision, basis, GRADIENT, HX_APPLY, in, gradient);
    HX_RUN(workspace->device, precision, couple, &couple);
    if (hx_writes_gradient(pattern))
      evaluate(workspace, precision, basis, GRADIENT, HX_TRANSPOSE, gradient, out);
    if (hx_writes_value(pattern))
      evaluate(workspace, precision, basis, VALUE,
               hx_writes_gradient(pattern) ? HX_TRANSPOSE_ADD : HX_TRANSPOSE, value, out);
  }
}

void hx_compose_exports(hx_device *device, hx_precision precision, const hx_exports *exports,
                        const int32_t *slots, int components, const void *local, int64_t local_stride) {
  for (int c = 0; exports->count && c < components; c++)
    HX_RUN(device, precision, gather,
           &(hx_gather_job){exports->count, .components = 1, .offsets = slots,
                            .in = hx_at(local, precision, c * local_stride),
                            .out = hx_at(exports->values, precision, c * exports->stride)});
}

void hx_compose_apply(hx_workspace *workspace, hx_precision precision, const hx_apply_job *job) {
  hx_device *device = workspace->device;
  const int64_t nodes = hx_power(job->tensor.nodes, job->tensor.dimension), entries = job->elements * nodes;
  void *local = hx_scratch(workspace, HX_SCRATCH_LOCAL, job->components * entries, hx_real_size(precision));
  for (hx_batch b = {0};
       (b = hx_tensor_batch(device, &job->tensor, job->elements, b.first + b.count)).count;) {
    const hx_factors factors = hx_compose_factors(workspace, precision, job, b);
    for (int c = 0; c < job->components; c++) {
      const hx_gather_job gather = {
          .entries = b.count * nodes,
          .components = 1,
          .offsets = job->offsets + b.first * nodes,
          .mask = job->mask ? job->mask + c * job->component_stride : NULL,
          .in = hx_at(job->in, precision, c * job->component_stride),
          .out = hx_scratch(workspace, HX_SCRATCH_NODES, b.count * nodes, hx_real_size(precision))};
      HX_RUN(device, precision, gather, &gather);
      hx_compose_elements(workspace, precision, job, b, factors, gather.out,
                          hx_at(local, precision, c * entries + b.first * nodes));
    }
  }
  HX_RUN(device, precision, scatter,
         &(hx_scatter_job){.map = job->all,
                           .component_stride = job->component_stride,
                           .local_stride = entries,
                           .components = job->components,
                           .add = job->add,
                           .mask = job->mask,
                           .identity = job->in,
                           .local = local,
                           .out = job->out});
  hx_compose_exports(device, precision, &job->exports, job->exports.slots, job->components, local, entries);
  hx_note_composed(device);
}

void hx_run_apply(hx_workspace *workspace, hx_precision precision, const hx_apply_job *job) {
  if (job->elements == 0) return;
  const hx_tensor *t = &job->tensor;
  const int slots =
      job->private_interiors ? hx_surface_nodes(t->dimension, t->nodes) : hx_power(t->nodes, t->dimension);
  hx_apply_job fused = *job;
  if (!job->plan)
    fused.local = hx_scratch(workspace, HX_SCRATCH_LOCAL, job->components * job->elements * slots,
                             hx_real_size(precision));
  if (!HX_FUSED(workspace->device, precision, fused_apply, &fused))
    hx_compose_apply(workspace, precision, job);
  else if (!job->plan)
    hx_compose_exports(workspace->device, precision, &job->exports,
                       job->private_interiors ? job->exports.surface_slots : job->exports.slots,
                       job->components, fused.local, job->elements * slots);
}
