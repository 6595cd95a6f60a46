// Convection of element-local fields: three derivatives, then the pointwise formula.
#include "core/element/compose.h"

// out[r] = the derivative of a batch's field along r; the three are `stride` apart.
static void differentiate(hx_workspace *workspace, hx_precision precision, const hx_convection_job *job,
                          hx_batch batch, const void *field, void *out, int64_t stride) {
  const hx_axis identity = {NULL, job->n, job->n, job->column_major};
  for (int r = 0; r < 3; r++) {
    hx_sweep sweep = {3,
                      {identity, identity, identity},
                      .elements = batch.count,
                      .in = hx_at(field, precision, batch.first * hx_power(job->n, 3)),
                      .out = hx_at(out, precision, r * stride)};
    sweep.axis[r].table = job->derivative[r];
    hx_compose_sweep(workspace, precision, &sweep);
  }
}

void hx_point_at_flow_geometry(hx_flow_arrays *flow, hx_precision precision, const void *planes,
                               int64_t stride) {
  for (int n = 0; n < 9; n++) flow->cofactor[n / 3][n % 3] = hx_at(planes, precision, n * stride);
  flow->inverse_determinant = hx_at(planes, precision, 9 * stride);
}

// A batch's velocity and geometry, computing the geometry if the job does not hold it.
static hx_flow_arrays batch_flow(hx_workspace *workspace, hx_precision precision,
                                 const hx_convection_job *job, hx_batch batch) {
  const int64_t size = hx_power(job->n, 3), first = batch.first * size, length = batch.count * size;
  hx_flow_arrays flow = {.inverse_determinant = hx_at(job->flow.inverse_determinant, precision, first)};
  for (int i = 0; i < 3; i++) {
    flow.velocity[i] = hx_at(job->flow.velocity[i], precision, first);
    for (int r = 0; r < 3; r++) flow.cofactor[r][i] = hx_at(job->flow.cofactor[r][i], precision, first);
  }
  if (!job->multilinear && !job->coordinates) return flow;

  hx_geometry_job geometry = {
      .kind = HX_WANT_COFACTORS,
      .dimension = 3,
      .points = job->n,
      .elements = batch.count,
      .out_stride = length,
      .positions = job->positions,
      .multilinear = hx_at(job->multilinear, precision, batch.first * hx_multilinear_size(3)),
      .out = hx_scratch(workspace, HX_SCRATCH_FACTORS, HX_FLOW_PLANES * length, hx_real_size(precision))};
  if (!job->multilinear) {
    geometry.jacobian = hx_scratch(workspace, HX_SCRATCH_GRADIENT, 9 * length, hx_real_size(precision));
    for (int i = 0; i < 3; i++)
      differentiate(workspace, precision, job, batch,
                    hx_at(job->coordinates, precision, i * job->elements * size),
                    hx_at(geometry.jacobian, precision, i * length), 3 * length);
  }
  hx_point_at_flow_geometry(&flow, precision, geometry.out, length);
  HX_RUN(workspace->device, precision, geometry, &geometry);
  geometry.kind = HX_WANT_INVERSE_DETERMINANT;
  geometry.out = hx_at(geometry.out, precision, 9 * length);
  HX_RUN(workspace->device, precision, geometry, &geometry);
  return flow;
}

void hx_compose_convection(hx_workspace *workspace, hx_precision precision, const hx_convection_job *job) {
  hx_device *device = workspace->device;
  const int64_t size = hx_power(job->n, 3);
  for (hx_batch b = {0}; (b = hx_batch_at(device, job->elements, 3, job->n, b.first + b.count)).count;) {
    hx_convect_job convect = {.length = b.count * size, .flow = batch_flow(workspace, precision, job, b)};
    void *gradient = hx_scratch(workspace, HX_SCRATCH_GRADIENT, 3 * convect.length, hx_real_size(precision));
    convect.gradient = gradient;
    for (int field = 0; field < job->count; field++) {
      differentiate(workspace, precision, job, b, job->u[field], gradient, convect.length);
      convect.out = hx_at(job->du[field], precision, b.first * size);
      HX_RUN(device, precision, convect, &convect);
    }
  }
  hx_note_composed(device);
}

void hx_run_convection(hx_workspace *workspace, hx_precision precision, const hx_convection_job *job) {
  if (job->elements && !HX_FUSED(workspace->device, precision, fused_convection, job))
    hx_compose_convection(workspace, precision, job);
}
