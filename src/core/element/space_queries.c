// What a caller can read from a space: coordinates, geometric factors, and samples of a function.
#include "core/element/compose.h"
#include "core/element/space.h"
#include "core/element/tables.h"
#include "core/vector/vector.h"
#include "hexact/output.h"

// One coordinate of a batch at the points of `shape`, interpolated in double and brought to the host.
static void interpolate_coordinate(const hx_space *space, const hx_tensor *shape, int i, hx_batch batch,
                                   double *host) {
  hx_scratch s = hx_scratch_of(&space->object.context->arena, HX_F64);
  hx_basis_job job = hx_packed_basis_job(shape, 1, batch.count);
  const double *x =
      space->coordinates + (i * space->restriction->elements + batch.first) * job.node_strides.element;
  void *nodes = hx_take(&s, job.node_strides.component);
  job.in = nodes;
  job.out = hx_take(&s, job.point_strides.component);
  hx_device_copy(s.device, HX_TO_DEVICE, nodes, x, (size_t)job.node_strides.component * sizeof *x);
  hx_run_basis(s, &job);
  hx_device_copy(s.device, HX_TO_HOST, host, job.out, (size_t)job.point_strides.component * sizeof *x);
}

// Gives each joint the value of its first contribution, to which the others add -0.
static void settle_joints(hx_call *call, const hx_restriction *restriction, double *exported,
                          hx_precision precision, void *host) {
  const hx_sharing *s = restriction->sharing;
  int32_t *row_of = hx_call_allocate(call, s->nodes, sizeof *row_of);
  if (!row_of) return;
  for (int32_t row = 0; row < s->exchange.map.rows; row++) row_of[s->joints[row]] = row;
  for (int64_t i = 0; i < s->exchange.own; i++) {
    const hx_key first = s->first_keys[row_of[restriction->offsets[s->exports[i]]]];
    if (first.element != s->global_elements[s->exports[i] / restriction->element_nodes] ||
        first.node != s->exports[i] % restriction->element_nodes)
      exported[i] = -0.0;
  }
  const double *sums = hx_joints_sum(call, s, exported);
  for (int64_t row = 0; sums && row < s->exchange.map.rows; row++)
    hx_host_set(host, precision, s->joints[row], sums[row]);
}

// The coordinates at the points of `shape`: element-local, or at the first holder of each of the offsets.
static void write_coordinates(const hx_space *space, hx_basis *shape, const int32_t *offsets,
                              hx_vector *out) {
  hx_call *call = space->object.context->call;
  const hx_tensor *tensor = shape ? hx_basis_tensor(shape, HX_F64) : NULL;
  if (!tensor) return;
  hx_device *device = call->context->device;
  const int64_t elements = space->restriction->elements, size = hx_basis_element_points(shape);
  const int64_t length = out->length / tensor->dimension;
  double *values = hx_call_allocate(
      call, hx_batch_at(device, elements, hx_tensor_size(tensor), 0).count * size, sizeof *values);
  void *host = hx_call_allocate(call, out->length, hx_real_size(out->precision));
  bool *written = hx_call_allocate(call, out->length, sizeof *written);
  const hx_sharing *sharing = offsets ? space->restriction->sharing : NULL;
  const int64_t exports = sharing ? sharing->exchange.own : 0;
  double *exported = hx_call_allocate(call, exports, sizeof *exported);
  if (!values || !host || !written || !exported) return;
  for (int i = 0; i < tensor->dimension; i++) {
    int64_t next = 0;
    HX_EACH_BATCH (b, device, elements, hx_tensor_size(tensor)) {
      interpolate_coordinate(space, tensor, i, b, values);
      for (int64_t n = 0; n < b.count * size; n++) {
        const int64_t local = b.first * size + n, entry = i * length + (offsets ? offsets[local] : local);
        if (!written[entry]) hx_host_set(host, out->precision, entry, values[n]);
        written[entry] = true;
        if (next < exports && sharing->exports[next] == local) exported[next++] = values[n];
      }
    }
    if (sharing)
      settle_joints(call, space->restriction, exported, out->precision,
                    hx_at(host, out->precision, i * length));
  }
  hx_vector_put(out, host);
}

static void write_node_coordinates(const hx_space *space, hx_vector *out) {
  if (!hx_basis_check_positions(space->basis)) return;
  hx_basis *shape = hx_basis_redirect(space->shape, space->basis->nodes, space->basis->tables.node_positions);
  write_coordinates(space, shape, space->restriction->offsets, out);
  hx_release(shape);
}

static int64_t quantity_length(const hx_space *space, hx_quantity quantity) {
  const int64_t d = space->basis->dimension;
  if (quantity == HX_NODE_COORDINATES) return d * hx_space_nodes(space);
  return hx_space_points(space) * (quantity == HX_POINT_COORDINATES ? d
                                   : quantity == HX_COFACTORS       ? d * d
                                                                    : 1);
}

hx_status hx_space_geometry(hx_space *space, hx_quantity quantity, hx_vector *out) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(space, out), __func__) && HX_GIVEN(call.report, space) &&
      HX_REQUIRE(call.report, (unsigned)quantity <= HX_INVERSE_DETERMINANT,
                 "quantity is %d, which is no hx_quantity", (int)quantity) &&
      hx_check_vector(call.context, out, "out", hx_vector_precision(out), quantity_length(space, quantity))) {
    const hx_physics unit_mass = {.pattern = HX_MASS, .mass = 1};
    const hx_geometry_kind kind = quantity == HX_MEASURE     ? HX_WANT_FACTORS
                                  : quantity == HX_COFACTORS ? HX_WANT_COFACTORS
                                                             : HX_WANT_INVERSE_DETERMINANT;
    if (quantity == HX_NODE_COORDINATES) write_node_coordinates(space, out);
    else if (quantity == HX_POINT_COORDINATES) write_coordinates(space, space->shape, NULL, out);
    else hx_space_evaluate(space, out->precision, kind, &unit_mass, hx_output(out));
  }
  return hx_end(&call);
}

void hx_space_run_sample(hx_space *space, int points, int components, const hx_vector *u,
                         hx_vector *coordinates, hx_vector *values) {
  if (!hx_basis_check_positions(space->basis)) return;
  double positions[HX_MAX_POINTS];
  hx_uniform(points, positions);
  hx_basis *shape = hx_basis_redirect(space->shape, points, positions),
           *basis = hx_basis_redirect(space->basis, points, positions);
  if (basis) {
    hx_space_interpolate(space, basis, components, space->restriction->component_stride, u,
                         hx_output(values));
    write_coordinates(space, shape, NULL, coordinates);
  }
  hx_release(basis);
  hx_release(shape);
}

hx_status hx_space_sample(hx_space *space, int points, const hx_vector *u, hx_vector *coordinates,
                          hx_vector *values) {
  hx_call call;
  if (hx_begin(&call, hx_either(space, u), __func__) && HX_GIVEN(call.report, space) &&
      HX_REQUIRE(call.report, points >= 2 && points <= HX_MAX_POINTS, "points is %d, not 2 to %d", points,
                 HX_MAX_POINTS)) {
    const int d = space->basis->dimension, components = hx_restriction_components(space->restriction, u, "u");
    const int64_t count = space->restriction->elements * hx_power(points, d);
    if (components &&
        hx_check_vector(call.context, coordinates, "coordinates", hx_vector_precision(coordinates),
                        d * count) &&
        hx_check_vector(call.context, values, "values", u->precision, components * count) &&
        hx_check_apart(values, "values", u, "u") && hx_check_apart(coordinates, "coordinates", u, "u") &&
        hx_check_apart(values, "values", coordinates, "coordinates"))
      hx_space_run_sample(space, points, components, u, coordinates, values);
  }
  return hx_end(&call);
}
