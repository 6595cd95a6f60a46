// Convection of element-local fields: three derivatives, then the pointwise formula.
#include "core/element/compose.h"

// out[r] = the derivative of a batch's field along r; the three are `stride` apart.
static void differentiate(hx_scratch s, const hx_convection_job *job, hx_batch batch, const void *field,
                          void *out, int64_t stride) {
  const hx_axis identity = {.points = job->n,
                            .nodes = job->n,
                            .point_stride = job->column_major ? 1 : job->n,
                            .node_stride = job->column_major ? job->n : 1};
  for (int r = 0; r < 3; r++) {
    hx_sweep sweep = {3,
                      {identity, identity, identity},
                      .elements = batch.count,
                      .in = hx_at(field, s.precision, batch.first * hx_power(job->n, 3)),
                      .out = hx_at(out, s.precision, r * stride)};
    sweep.axis[r].table = job->derivative[r];
    hx_compose_sweep(s, &sweep);
  }
}

void hx_point_at_flow_geometry(hx_flow_arrays *flow, hx_precision precision, const void *planes,
                               int64_t stride) {
  for (int n = 0; n < 9; n++) flow->cofactor[n / 3][n % 3] = hx_at(planes, precision, n * stride);
  flow->inverse_determinant = hx_at(planes, precision, 9 * stride);
}

// A batch's velocity and geometry, computing the geometry if the job does not hold it.
static hx_flow_arrays batch_flow(hx_scratch *s, const hx_convection_job *job, hx_batch batch) {
  const int64_t size = hx_power(job->n, 3), first = batch.first * size, length = batch.count * size;
  hx_flow_arrays flow = {.inverse_determinant = hx_at(job->flow.inverse_determinant, s->precision, first)};
  for (int i = 0; i < 3; i++) {
    flow.velocity[i] = hx_at(job->flow.velocity[i], s->precision, first);
    for (int r = 0; r < 3; r++) flow.cofactor[r][i] = hx_at(job->flow.cofactor[r][i], s->precision, first);
  }
  if (!job->multilinear && !job->coordinates) return flow;

  hx_geometry_job geometry = {.kind = HX_WANT_COFACTORS,
                              .dimension = 3,
                              .points = job->n,
                              .elements = batch.count,
                              .out_stride = length,
                              .positions = job->positions,
                              .multilinear =
                                  hx_at(job->multilinear, s->precision, batch.first * hx_multilinear_size(3)),
                              .out = hx_take(s, HX_FLOW_PLANES * length)};
  if (!job->multilinear) {
    geometry.jacobian = hx_take(s, 9 * length);
    for (int i = 0; i < 3; i++)
      differentiate(*s, job, batch, hx_at(job->coordinates, s->precision, i * job->elements * size),
                    hx_at(geometry.jacobian, s->precision, i * length), 3 * length);
  }
  hx_point_at_flow_geometry(&flow, s->precision, geometry.out, length);
  HX_RUN(s->device, s->precision, geometry, &geometry);
  geometry.kind = HX_WANT_INVERSE_DETERMINANT;
  geometry.out = hx_at(geometry.out, s->precision, 9 * length);
  HX_RUN(s->device, s->precision, geometry, &geometry);
  return flow;
}

static void convect_batch(hx_scratch s, const hx_convection_job *job, hx_batch batch) {
  const int64_t size = hx_power(job->n, 3);
  hx_convect_job convect = {.length = batch.count * size, .flow = batch_flow(&s, job, batch)};
  void *gradient = hx_take(&s, 3 * convect.length);
  convect.gradient = gradient;
  for (int field = 0; field < job->count; field++) {
    differentiate(s, job, batch, job->u[field], gradient, convect.length);
    convect.out = hx_at(job->du[field], s.precision, batch.first * size);
    HX_RUN(s.device, s.precision, convect, &convect);
  }
}

void hx_compose_convection(hx_scratch s, const hx_convection_job *job) {
  HX_EACH_BATCH (batch, s.device, job->elements, hx_power(job->n, 3)) convect_batch(s, job, batch);
  hx_note_strategy(s.device, "composed");
}

void hx_run_convection(hx_scratch s, const hx_convection_job *job) {
  if (job->elements && !HX_FUSED(s.device, s.precision, fused_convection, job)) hx_compose_convection(s, job);
}
