// The formulas of basis.h on the caller's arrays.
#include "cpu/ref/basis.h"

static void to_points(batch *b, const hx_basis_job *job, const real *in, real *out) {
  const hx_tensor *t = &job->tensor;
  const tensor u = load(b, cube(t->dimension, t->nodes), in, job->node_strides.element);
  tensor v[3] = {0};
  if (job->gradient) gradient(b, t, u, v);
  else v[0] = interpolate(b, t, u);
  for (int r = 0; r < (job->gradient ? t->dimension : 1); r++)
    store(b, v[r], out + r * job->point_strides.direction, job->point_strides.element, job->add);
}

static void to_nodes(batch *b, const hx_basis_job *job, const real *in, real *out) {
  const hx_tensor *t = &job->tensor;
  tensor v[3] = {0};
  for (int r = 0; r < (job->gradient ? t->dimension : 1); r++)
    v[r] = load(b, cube(t->dimension, t->points), in + r * job->point_strides.direction,
                job->point_strides.element);
  const tensor u = job->gradient ? gradient_transposed(b, t, v, NULL) : interpolate_transposed(b, t, v[0]);
  store(b, u, out, job->node_strides.element, job->add);
}

bool HX_TYPED(hx_ref_basis)(hx_device *device, const hx_basis_job *job) {
  for (int c = 0; c < job->components; c++) {
    const int64_t nodes = c * job->node_strides.component, points = c * job->point_strides.component;
    EACH_BATCH (b, device, job->elements, hx_tensor_size(&job->tensor))
      if (job->transpose) to_nodes(&b, job, (const real *)job->in + points, (real *)job->out + nodes);
      else to_points(&b, job, (const real *)job->in + nodes, (real *)job->out + points);
  }
  return hx_note_fused(device);
}
