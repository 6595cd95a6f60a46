// A tensor basis by sum factorisation, and a dense one as a matrix product.
#include "core/element/compose.h"

void hx_compose_sweep(hx_scratch s, const hx_sweep *sweep) {
  int extent[3] = {1, 1, 1}, order[3] = {0, 0, 0}, steps = 0;
  for (int n = 0; n < sweep->dimension; n++) {
    const int a = sweep->transpose ? sweep->dimension - 1 - n : n;
    extent[a] = sweep->transpose ? sweep->axis[a].points : sweep->axis[a].nodes;
    if (sweep->axis[a].table) order[steps++] = a;
  }
  if (steps == 0) steps = 1; // the identity along x copies

  hx_contract_job job = {.elements = sweep->elements, .in = sweep->in};
  job.in_stride = sweep->in_stride ? sweep->in_stride : extent[0] * extent[1] * extent[2];
  for (int step = 0; step < steps; step++) {
    const int a = order[step];
    const hx_axis *axis = &sweep->axis[a];
    const int point_stride = axis->point_stride ? axis->point_stride : axis->nodes;
    const int node_stride = axis->node_stride ? axis->node_stride : 1;
    job.table = axis->table;
    job.row_stride = sweep->transpose ? node_stride : point_stride;
    job.column_stride = sweep->transpose ? point_stride : node_stride;
    job.columns = extent[a];
    job.rows = extent[a] = sweep->transpose ? axis->nodes : axis->points;
    job.inner = (a > 0 ? extent[0] : 1) * (a > 1 ? extent[1] : 1);
    job.outer = (a < 1 ? extent[1] : 1) * (a < 2 ? extent[2] : 1);

    const bool last = step == steps - 1;
    const int size = job.outer * job.rows * job.inner;
    job.add = last && sweep->add;
    job.out_stride = last && sweep->out_stride ? sweep->out_stride : size;
    job.out = last ? sweep->out : hx_take(&s, sweep->elements * size);
    HX_RUN(s.device, s.precision, contract, &job);
    job.in = job.out;
    job.in_stride = job.out_stride;
  }
}

// Both forms of the gradient are a stage that all directions share, then a stage for each direction:
//
//                   shared            direction r
//     collocated    B B B             D along r alone
//     direct        the identity      G along r, B along the others
static void set_shared_stage(const hx_basis_job *job, hx_sweep *sweep) {
  const hx_tensor *t = &job->tensor;
  const hx_axis identity = {.points = t->nodes, .nodes = t->nodes};
  const hx_axis interpolation = {t->interpolation.device, .points = t->points, .nodes = t->nodes};
  for (int a = 0; a < 3; a++) sweep->axis[a] = job->gradient && !t->collocated ? identity : interpolation;
}

static void set_direction_stage(const hx_tensor *t, int direction, hx_sweep *sweep) {
  const int columns = t->collocated ? t->points : t->nodes;
  for (int a = 0; a < 3; a++)
    sweep->axis[a] =
        (hx_axis){t->collocated ? NULL : t->interpolation.device, .points = t->points, .nodes = columns};
  sweep->axis[direction].table = t->derivative.device;
}

// One component of one batch. `whole` maps its input to its output.
static void evaluate(hx_scratch s, const hx_basis_job *job, hx_sweep whole) {
  const hx_tensor *t = &job->tensor;
  hx_sweep shared = whole, direction = whole;
  set_shared_stage(job, &shared);
  if (!job->gradient) {
    hx_compose_sweep(s, &shared);
    return;
  }
  const int64_t length = whole.elements * hx_power(t->collocated ? t->points : t->nodes, t->dimension);
  void *between = hx_take(&s, length);
  if (!job->transpose) {
    if (shared.axis[0].table) {
      direction.in = shared.out = between;
      direction.in_stride = shared.out_stride = 0;
      shared.add = false;
      hx_compose_sweep(s, &shared);
    }
    for (int r = 0; r < t->dimension; r++) {
      set_direction_stage(t, r, &direction);
      direction.out = hx_at(whole.out, s.precision, r * job->point_strides.direction);
      hx_compose_sweep(s, &direction);
    }
  } else {
    const bool has_shared = shared.axis[0].table || job->add;
    shared.in = between, shared.in_stride = 0;
    if (has_shared) direction.out = between, direction.out_stride = 0;
    for (int r = 0; r < t->dimension; r++) { // (x + y) + z
      set_direction_stage(t, r, &direction);
      direction.in = hx_at(whole.in, s.precision, r * job->point_strides.direction);
      direction.add = r > 0;
      hx_compose_sweep(s, &direction);
    }
    if (has_shared) hx_compose_sweep(s, &shared);
  }
}

void hx_compose_basis(hx_scratch s, const hx_basis_job *job) {
  const hx_strides from = job->transpose ? job->point_strides : job->node_strides;
  const hx_strides to = job->transpose ? job->node_strides : job->point_strides;
  HX_EACH_BATCH (b, s.device, job->elements, hx_tensor_size(&job->tensor))
    for (int c = 0; c < job->components; c++)
      evaluate(s, job,
               (hx_sweep){.dimension = job->tensor.dimension,
                          .transpose = job->transpose,
                          .add = job->add,
                          .elements = b.count,
                          .in_stride = from.element,
                          .out_stride = to.element,
                          .in = hx_at(job->in, s.precision, c * from.component + b.first * from.element),
                          .out = hx_at(job->out, s.precision, c * to.component + b.first * to.element)});
  hx_note_strategy(s.device, "composed");
}

void hx_run_basis(hx_scratch s, const hx_basis_job *job) {
  if (job->elements && !HX_FUSED(s.device, s.precision, fused_basis, job)) hx_compose_basis(s, job);
}

hx_basis_job hx_packed_basis_job(const hx_tensor *tensor, int components, int64_t elements) {
  const int64_t nodes = hx_power(tensor->nodes, tensor->dimension);
  const int64_t points = hx_power(tensor->points, tensor->dimension);
  return (hx_basis_job){.tensor = *tensor,
                        .components = components,
                        .elements = elements,
                        .node_strides = {nodes, elements * nodes, 0},
                        .point_strides = {points, elements * points, components * elements * points}};
}

void hx_compose_dense(hx_device *device, hx_precision precision, hx_contract_job job) {
  job.outer = job.row_stride = 1;
  job.column_stride = job.rows;
  for (int left = job.columns; left > 0; left -= HX_MAX_CHAIN) {
    job.columns = left < HX_MAX_CHAIN ? left : HX_MAX_CHAIN;
    HX_RUN(device, precision, contract, &job);
    job.table = hx_at(job.table, precision, (int64_t)job.columns * job.rows);
    job.in = hx_at(job.in, precision, (int64_t)job.columns * job.inner);
    job.add = true;
  }
}
