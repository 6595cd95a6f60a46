// The geometry of a space, as kernels read it.
#include "core/compose/compose.h"
#include "core/space.h"

// From one coordinate of the vertices to the coefficients a_m, by a half sum and a half difference along
// each direction in turn.
static void multilinear_coefficients(int dimension, const double *vertices, double a[8]) {
  for (int m = 0; m < 1 << dimension; m++) a[m] = vertices[m] - vertices[0];
  for (int bit = 1; bit < 1 << dimension; bit *= 2)
    for (int m = 0; m < 1 << dimension; m++) {
      if (m & bit) continue;
      const double low = a[m], high = a[m | bit];
      a[m] = (high + low) / 2;
      a[m | bit] = (high - low) / 2;
    }
}

const void *hx_space_nodal(hx_space *space, hx_precision precision) {
  if (space->nodal[precision]) return space->nodal[precision];
  hx_device *device = space->object.context->device;
  const int d = space->basis->dimension, nodes = hx_basis_element_nodes(space->shape);
  const bool multilinear = hx_space_is_multilinear(space);
  const int64_t elements = space->restriction->elements;
  const int64_t count = elements * (multilinear ? hx_multilinear_size(d) : d * nodes);
  void *host = hx_allocate(device->report, count, hx_real_size(precision));
  for (int64_t e = 0; host && e < elements; e++)
    for (int i = 0; i < d; i++) {
      const int64_t first = (i * elements + e) * nodes;
      const double *x = space->coordinates + first;
      if (multilinear) {
        double a[8] = {0};
        multilinear_coefficients(d, x, a);
        for (int m = 1; m < nodes; m++) hx_host_set(host, precision, (e * (nodes - 1) + m - 1) * d + i, a[m]);
      } else {
        for (int l = 0; l < nodes; l++) hx_host_set(host, precision, first + l, x[l] - x[0]);
      }
    }
  space->nodal[precision] = hx_device_clone(device, host, count, hx_real_size(precision));
  hx_free(host);
  return space->nodal[precision];
}

static hx_physics physics_from(const hx_physics *physics, hx_precision precision, int64_t point) {
  hx_physics part = *physics;
  part.diffusion_at = hx_at(part.diffusion_at, precision, point);
  part.mass_at = hx_at(part.mass_at, precision, point);
  for (int i = 0; i < 3; i++) part.velocity_at[i] = hx_at(part.velocity_at[i], precision, point);
  return part;
}

void hx_space_evaluate(hx_space *space, hx_precision precision, hx_geometry_kind kind,
                       const hx_physics *physics, void *out) {
  hx_workspace *workspace = &space->object.context->workspace;
  const void *nodal = hx_space_nodal(space, precision);
  const hx_tensor *tensor = hx_basis_tensor(space->basis, precision),
                  *shape = hx_basis_tensor(space->shape, precision);
  if (!tensor || !shape) return;
  const int d = tensor->dimension;
  const int64_t elements = space->restriction->elements, points = hx_basis_element_points(space->basis);
  for (hx_batch b = {0};
       (b = hx_tensor_batch(workspace->device, shape, elements, b.first + b.count)).count;) {
    hx_geometry_job job = {.kind = kind,
                           .dimension = d,
                           .points = tensor->points,
                           .elements = b.count,
                           .out_stride = elements * points,
                           .positions = tensor->positions.device,
                           .weights = tensor->weights.device,
                           .out = hx_at(out, precision, b.first * points)};
    if (kind == HX_WANT_FACTORS) job.physics = physics_from(physics, precision, b.first * points);
    if (hx_space_is_multilinear(space)) {
      job.multilinear = hx_at(nodal, precision, b.first * hx_multilinear_size(d));
    } else {
      hx_basis_job jacobian = hx_packed_basis_job(shape, d, b.count);
      jacobian.gradient = true;
      jacobian.node_strides.component = elements * jacobian.node_strides.element;
      jacobian.in = hx_at(nodal, precision, b.first * jacobian.node_strides.element);
      job.jacobian = jacobian.out =
          hx_scratch(workspace, HX_SCRATCH_GRADIENT, b.count * points * d * d, hx_real_size(precision));
      hx_run_basis(workspace, precision, &jacobian);
    }
    HX_RUN(workspace->device, precision, geometry, &job);
  }
}
