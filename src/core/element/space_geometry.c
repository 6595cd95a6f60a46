// The geometry of a space, as kernels read it.
#include "core/element/compose.h"
#include "core/element/face.h"
#include "core/element/space.h"

#include <inttypes.h>
#include <math.h>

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

// An item is an element's coefficients; or else, for higher orders, one of its coordinates at every node.
typedef struct {
  const hx_space *space;
  hx_precision precision;
  int size;      // of an item
  int64_t first; // the item that `out` starts with
  void *out;
} nodal_job;

static void write_coefficients(const void *argument, hx_part part) {
  const nodal_job job = *(const nodal_job *)argument;
  const int d = job.space->basis->dimension;
  for (int64_t e = part.first; e < part.end; e++)
    for (int i = 0; i < d; i++) {
      const int64_t first = (i * job.space->restriction->elements + job.first + e) << d;
      double a[8] = {0};
      if (d == 3) multilinear_coefficients(3, job.space->coordinates + first, a); // which is then unrolled
      else multilinear_coefficients(d, job.space->coordinates + first, a);
      for (int m = 1; m < 1 << d; m++)
        hx_host_set(job.out, job.precision, e * job.size + (m - 1) * d + i, a[m]);
    }
}

static void write_differences(const void *argument, hx_part part) {
  const nodal_job job = *(const nodal_job *)argument;
  for (int64_t item = part.first; item < part.end; item++) {
    const double *x = job.space->coordinates + (job.first + item) * job.size;
    for (int l = 0; l < job.size; l++) hx_host_set(job.out, job.precision, item * job.size + l, x[l] - x[0]);
  }
}

// A GPU gets it in pieces through one buffer, since fresh pages for the whole would cost more than the work.
const void *hx_space_nodal(hx_space *space, hx_precision precision) {
  enum { PIECE = 1 << 21 };
  if (space->nodal[precision]) return space->nodal[precision];
  hx_context *context = space->object.context;
  const int d = space->basis->dimension;
  const bool multilinear = hx_space_is_multilinear(space),
             is_host = context->device->backend->memory == HX_HOST;
  const int size = multilinear ? hx_multilinear_size(d) : hx_basis_element_nodes(space->shape);
  const size_t bytes = size * hx_real_size(precision);
  const int64_t items = space->restriction->elements * (multilinear ? 1 : d),
                most = is_host || items < PIECE / size ? items : PIECE / size;
  void *nodal = hx_device_allocate(context->device, items, bytes);
  void *buffer = is_host ? NULL : hx_allocate(&context->report, most, bytes);
  nodal_job job = {space, precision, size, .out = is_host ? nodal : buffer};
  for (; job.first < items && hx_ok(&context->report); job.first += most) {
    const hx_loop loop = {.items = items - job.first < most ? items - job.first : most, .weight = size};
    hx_host_run(context, loop, multilinear ? write_coefficients : write_differences, &job);
    if (buffer)
      hx_device_copy(context->device, HX_TO_DEVICE, hx_at(nodal, precision, job.first * size), buffer,
                     (size_t)loop.items * bytes);
  }
  hx_free(buffer);
  if (hx_ok(&context->report)) return space->nodal[precision] = nodal;
  hx_device_release(context->device, nodal);
  return NULL;
}

static hx_physics physics_from(const hx_physics *physics, hx_precision precision, int64_t point) {
  hx_physics part = *physics;
  part.diffusion_at = hx_at(part.diffusion_at, precision, point);
  part.mass_at = hx_at(part.mass_at, precision, point);
  for (int i = 0; i < 3; i++) part.velocity_at[i] = hx_at(part.velocity_at[i], precision, point);
  return part;
}

// What an element counts as in a batch.
static int size_of(const hx_space *space) {
  const int nodes = hx_basis_element_nodes(space->shape), points = hx_basis_element_points(space->shape);
  return nodes > points ? nodes : points;
}

// The derivatives of the coordinates at the points of a batch.
static void differentiate(hx_scratch s, hx_space *space, hx_batch b, void *out) {
  const void *nodal = hx_space_nodal(space, s.precision);
  const hx_tensor *shape = hx_basis_tensor(space->shape, s.precision);
  if (!shape) return;
  const int d = shape->dimension;
  const int64_t nodes = hx_basis_element_nodes(space->shape), points = hx_basis_element_points(space->shape);
  const hx_basis_job job = {.tensor = *shape,
                            .gradient = true,
                            .components = d,
                            .elements = b.count,
                            .node_strides = {nodes, space->restriction->elements * nodes, 0},
                            .point_strides = {points, b.count * points, d * b.count * points},
                            .in = hx_at(nodal, s.precision, b.first * nodes),
                            .out = out};
  if (space->shape->is_face) hx_run_face_basis(s, hx_derivative_modes(d), &job);
  else hx_run_basis(s, &job);
}

// Runs a job on a batch. The caller has set what is wanted, and where it goes.
static void evaluate_batch(hx_scratch s, hx_space *space, hx_batch b, hx_geometry_job job) {
  const hx_precision precision = s.precision;
  const void *nodal = hx_space_nodal(space, precision);
  const hx_tensor *tensor = hx_basis_tensor(space->basis, precision);
  if (!tensor) return;
  const int d = job.dimension = tensor->dimension;
  job.points = tensor->points;
  job.elements = b.count;
  job.positions = tensor->positions.device;
  job.weights = tensor->weights.device;
  if (hx_space_is_multilinear(space)) {
    job.multilinear = hx_at(nodal, precision, b.first * hx_multilinear_size(d));
  } else {
    void *jacobian = hx_take(&s, b.count * hx_basis_element_points(space->basis) * d * d);
    differentiate(s, space, b, jacobian);
    job.jacobian = jacobian;
  }
  HX_RUN(s.device, precision, geometry, &job);
}

const void *hx_space_positions(hx_space *space, hx_precision precision) {
  if (!space->positions[precision])
    space->positions[precision] = hx_device_clone_reals(
        space->object.context->device, precision, space->coordinates,
        space->basis->dimension * space->restriction->elements * hx_basis_element_nodes(space->shape));
  return space->positions[precision];
}

void hx_space_jacobian(hx_scratch s, hx_space *space, hx_batch batch, void *out) {
  const int64_t length = batch.count * hx_basis_element_points(space->basis);
  if (hx_space_is_multilinear(space))
    evaluate_batch(s, space, batch,
                   (hx_geometry_job){.kind = HX_WANT_JACOBIAN, .out_stride = length, .out = out});
  else differentiate(s, space, batch, out);
}

void hx_space_evaluate(hx_space *space, hx_precision precision, hx_geometry_kind kind,
                       const hx_physics *physics, void *out) {
  const hx_scratch s = hx_scratch_of(&space->object.context->arena, precision);
  HX_EACH_BATCH (b, s.device, space->restriction->elements, size_of(space)) {
    const int64_t first = b.first * hx_basis_element_points(space->basis);
    hx_geometry_job job = {
        .kind = kind, .out_stride = hx_space_points(space), .out = hx_at(out, precision, first)};
    if (kind == HX_WANT_FACTORS) job.physics = physics_from(physics, precision, first);
    evaluate_batch(s, space, b, job);
  }
}

// ---- A determinant that vanishes

// Whether an element's least det is zero beside its greatest: to rounding, or to the digits of a file if that
// leaves it negative.
static bool vanishes(const void *inverses, hx_precision precision, int points) {
  double least = HUGE_VAL, greatest = 0;
  for (int q = 0; q < points; q++) {
    const double det = 1 / hx_host_get(inverses, precision, q);
    if (det < least) least = det;
    if (det > greatest) greatest = det;
  }
  const double rounding = precision == HX_F64 ? 1e-13 : 5e-7;
  return least < rounding * greatest && least > -(rounding + 2e-8) * greatest;
}

typedef struct {
  const void *inverses; // [element][point], of a batch
  hx_precision precision;
  int points;
  bool *is_flat; // [element]
} flatness_job;

static void find_flat_elements(const void *argument, hx_part part) {
  const flatness_job *job = argument;
  for (int64_t e = part.first; e < part.end; e++)
    job->is_flat[e] =
        vanishes(hx_at(job->inverses, job->precision, e * job->points), job->precision, job->points);
}

static bool has_surface_points(const hx_basis *basis) {
  for (int q = 0; q < basis->points; q++)
    if (fabs(basis->tables.point_positions[q]) == 1) return true;
  return false;
}

bool hx_space_check_invertible(hx_space *space, hx_precision precision) {
  if (space->is_invertible[precision] || !has_surface_points(space->basis)) return true;
  hx_context *context = space->object.context;
  const int points = hx_basis_element_points(space->basis);
  const size_t size = hx_real_size(precision);
  const int64_t most =
      hx_batch_at(context->device, space->restriction->elements, size_of(space), 0).count * points;
  hx_scratch s = hx_scratch_of(&context->arena, precision);
  void *host = hx_call_allocate(context->call, most, size), *inverses = hx_take(&s, most);
  const flatness_job job = {host, precision, points,
                            hx_call_allocate(context->call, most / points, sizeof(bool))};
  HX_EACH_BATCH (b, s.device, space->restriction->elements, size_of(space)) {
    evaluate_batch(s, space, b, (hx_geometry_job){.kind = HX_WANT_INVERSE_DETERMINANT, .out = inverses});
    hx_device_copy(context->device, HX_TO_HOST, host, inverses, (size_t)(b.count * points) * size);
    hx_host_run(context, (hx_loop){.items = b.count, .weight = points}, find_flat_elements, &job);
    for (int64_t e = b.first; e < b.first + b.count && hx_ok(&context->report); e++)
      if (job.is_flat[e - b.first])
        hx_fail(&context->report, HX_ERROR_MESH,
                "the Jacobian of element %" PRId64
                " vanishes at a Lobatto point on its surface, as at a straight angle, and diffusion divides "
                "by it; use Gauss quadrature, whose points lie inside, or remesh there",
                space->tags ? space->tags[e] : hx_global_element(space->restriction, e));
  }
  return space->is_invertible[precision] = hx_ok(&context->report);
}
