#include "core/space.h"
#include "core/compose/compose.h"
#include "core/tables.h"
#include "core/vector.h"

#include <inttypes.h>
#include <string.h>

static void destroy(void *object) {
  hx_space *space = object;
  for (int precision = HX_F64; precision <= HX_F32; precision++) {
    hx_device_release(space->object.context->device, space->nodal[precision]);
    hx_device_release(space->object.context->device, space->convect[precision]);
  }
  hx_free(space->coordinates);
  hx_release(space->shape);
  hx_release(space->mesh);
  hx_release(space->basis);
  hx_release(space->restriction);
}

hx_space *hx_space_adopt(hx_restriction *restriction, hx_basis *basis, int order, hx_spacing spacing,
                         double *coordinates) {
  hx_space *space = hx_object_create(basis->object.context, sizeof *space, destroy);
  if (!space) {
    hx_free(coordinates);
    return NULL;
  }
  hx_retain(space->restriction = restriction);
  hx_retain(space->basis = basis);
  space->spacing = spacing;
  space->coordinates = coordinates;
  double nodes[HX_MAX_NODES];
  if (spacing == HX_SPACING_UNIFORM) hx_uniform(order + 1, nodes);
  else hx_lobatto(order + 1, nodes, NULL);
  space->shape = hx_basis_make_interpolant(
      basis->object.context,
      (hx_basis_tables){basis->dimension, order + 1, basis->points,
                        .collocated_derivative = basis->tables.collocated_derivative,
                        .point_positions = basis->tables.point_positions, .node_positions = nodes});
  return hx_object_finish(space);
}

static bool check_parts(hx_report *report, const hx_restriction *restriction, const hx_basis *basis,
                        const hx_geometry_options *geometry) {
  return HX_REQUIRE(report, basis, "basis is NULL") &&
         HX_REQUIRE(report, basis->object.context == restriction->object.context,
                    "basis belongs to another context") &&
         HX_REQUIRE(report, restriction->element_nodes == hx_basis_element_nodes(basis),
                    "the restriction has %" PRId64 " nodes an element, but the basis has %d",
                    restriction->element_nodes, hx_basis_element_nodes(basis)) &&
         HX_REQUIRE(report, basis->tables.weights && basis->tables.point_positions,
                    "the basis needs weights and point_positions") &&
         HX_REQUIRE(report, geometry->order >= 0 && geometry->order < HX_MAX_NODES,
                    "order is %d, not 1 to %d", geometry->order, HX_MAX_NODES - 1) &&
         HX_REQUIRE(report, (unsigned)geometry->spacing <= HX_SPACING_UNIFORM,
                    "spacing is %d, which is no hx_spacing", (int)geometry->spacing) &&
         HX_REQUIRE(report, geometry->coordinates || restriction->elements == 0, "coordinates is NULL");
}

hx_status hx_space_from_arrays_sized(hx_restriction *restriction, hx_basis *basis,
                                     const hx_geometry_options *geometry, size_t size, hx_space **space) {
  hx_call call;
  hx_geometry_options own;
  if (hx_begin_together(&call, restriction, __func__) && HX_REQUIRE(call.report, space, "space is NULL") &&
      hx_read_options(call.report, &own, sizeof own, geometry, size) &&
      check_parts(call.report, restriction, basis, &own)) {
    const int order = own.order ? own.order : 1;
    const int64_t count = basis->dimension * restriction->elements * hx_power(order + 1, basis->dimension);
    double *coordinates = hx_allocate(call.report, count, sizeof *coordinates);
    if (coordinates && own.coordinates)
      memcpy(coordinates, own.coordinates, (size_t)count * sizeof *coordinates);
    hx_space *made =
        hx_object_finish_together(&call, hx_space_adopt(restriction, basis, order, own.spacing, coordinates));
    if (made) *space = made;
  }
  return hx_end(&call);
}

hx_restriction *hx_space_restriction(const hx_space *space) { return space ? space->restriction : NULL; }
hx_basis *hx_space_basis(const hx_space *space) { return space ? space->basis : NULL; }
int64_t hx_space_nodes(const hx_space *space) { return space ? space->restriction->length : 0; }

int64_t hx_space_points(const hx_space *space) {
  return space ? space->restriction->elements * hx_basis_element_points(space->basis) : 0;
}

void hx_space_interpolate(const hx_space *space, hx_basis *basis, int components, int64_t stride,
                          const hx_vector *in, void *out) {
  hx_context *context = space->object.context;
  const hx_restriction *restriction = space->restriction;
  const hx_tensor *tensor = hx_basis_tensor(basis, in->precision);
  if (!tensor) return;
  void *local = hx_device_allocate(context->device, components * hx_restriction_entries(restriction),
                                   hx_real_size(in->precision));
  hx_restriction_run_gather(restriction, in->precision, components, stride, hx_input(in), local);
  hx_basis_job job = hx_packed_basis_job(tensor, components, restriction->elements);
  job.in = local;
  job.out = out;
  hx_run_basis(&context->workspace, in->precision, &job);
  hx_device_release(context->device, local);
}

// ---- The geometry that kernels read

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
