// Convection, from the caller's arrays and on a space.
#include "hexact/convection.h"
#include "core/element/compose.h"
#include "core/element/space.h"
#include "core/vector/lists.h"

#include <inttypes.h>

static bool check_field(const hx_vector *field, const char *name, int64_t length, const hx_vector *du) {
  return hx_check_vector(du->object.context, field, name, du->precision, length) &&
         hx_check_apart(du, "du", field, name);
}

static const char *const velocity_names[] = {"velocity[0]", "velocity[1]", "velocity[2]"};

static bool check_arrays(hx_report *report, const hx_convect_arrays *a, const hx_vector *u,
                         const hx_vector *du) {
  static const char *const derivative_names[] = {"derivative[0]", "derivative[1]", "derivative[2]"};
  static const char *const cofactor_names[3][3] = {{"cofactor[0][0]", "cofactor[0][1]", "cofactor[0][2]"},
                                                   {"cofactor[1][0]", "cofactor[1][1]", "cofactor[1][2]"},
                                                   {"cofactor[2][0]", "cofactor[2][1]", "cofactor[2][2]"}};
  if (!HX_REQUIRE(report, a->n >= 2 && a->n <= HX_MAX_NODES, "n is %d, not 2 to %d", a->n, HX_MAX_NODES) ||
      !HX_REQUIRE(report, a->elements >= 0 && a->elements <= INT64_MAX >> 16, "elements is %" PRId64,
                  a->elements))
    return false;
  const int64_t length = a->elements * hx_power(a->n, 3);
  bool good = hx_check_vector(du->object.context, du, "du", du->precision, length) &&
              check_field(u, "u", length, du) &&
              check_field(a->inverse_determinant, "inverse_determinant", length, du);
  for (int r = 0; r < 3; r++) {
    good = good && check_field(a->derivative[r], derivative_names[r], hx_power(a->n, 2), du) &&
           check_field(a->velocity[r], velocity_names[r], length, du);
    for (int i = 0; i < 3; i++)
      good = good && check_field(a->cofactor[r][i], cofactor_names[r][i], length, du);
  }
  return good;
}

hx_status hx_convect_sized(const hx_convect_arrays *arrays, size_t size, const hx_vector *u, hx_vector *du) {
  hx_call call;
  hx_convect_arrays a;
  if (hx_begin(&call, hx_either(u, du), __func__) && hx_check_given(call.context, du, "du") &&
      hx_read_options(call.report, &a, sizeof a, arrays, size) && check_arrays(call.report, &a, u, du)) {
    hx_convection_job job = {.n = a.n,
                             .count = 1,
                             .elements = a.elements,
                             .column_major = true,
                             .flow.inverse_determinant = hx_input(a.inverse_determinant),
                             .u = {hx_input(u)},
                             .du = {hx_output(du)}};
    for (int r = 0; r < 3; r++) {
      job.derivative[r] = hx_input(a.derivative[r]);
      job.flow.velocity[r] = hx_input(a.velocity[r]);
      for (int i = 0; i < 3; i++) job.flow.cofactor[r][i] = hx_input(a.cofactor[r][i]);
    }
    hx_run_convection(hx_scratch_of(&call.context->arena, du->precision), &job);
  }
  return hx_end(&call);
}

// A curved element's Jacobian is the collocated derivative of its coordinates at the points, so those three
// arrays are all that a kernel needs. Geometry of a higher order than the space has no collocated form, and
// keeps its cofactors and inverse determinant instead.
static void *store_curved_geometry(hx_space *space, hx_precision precision, const hx_tensor *shape) {
  hx_context *context = space->object.context;
  const int64_t points = hx_space_points(space);
  void *stored = hx_device_allocate(context->device, (shape->collocated ? 3 : HX_FLOW_PLANES) * points,
                                    hx_real_size(precision));
  if (shape->collocated) {
    hx_basis_job job = hx_packed_basis_job(shape, 3, space->restriction->elements);
    job.in = hx_space_nodal(space, precision);
    job.out = stored;
    hx_run_basis(hx_scratch_of(&context->arena, precision), &job);
  } else {
    hx_space_evaluate(space, precision, HX_WANT_COFACTORS, NULL, stored);
    hx_space_evaluate(space, precision, HX_WANT_INVERSE_DETERMINANT, NULL,
                      hx_at(stored, precision, 9 * points));
  }
  if (hx_ok(&context->report)) return stored;
  hx_device_release(context->device, stored);
  return NULL;
}

static void set_geometry(hx_space *space, hx_precision precision, hx_convection_job *job) {
  const hx_tensor *shape = hx_basis_tensor(space->shape, precision);
  if (!shape) return;
  if (hx_space_is_multilinear(space)) {
    job->multilinear = hx_space_nodal(space, precision);
  } else if (!shape->interpolation.device) {
    job->coordinates = hx_space_nodal(space, precision);
  } else {
    if (!space->convect[precision])
      space->convect[precision] = store_curved_geometry(space, precision, shape);
    if (shape->collocated) job->coordinates = space->convect[precision];
    else hx_point_at_flow_geometry(&job->flow, precision, space->convect[precision], hx_space_points(space));
  }
}

static bool check_velocity(const hx_space *space, hx_vector *const velocity[3], int count,
                           hx_vector *const du[]) {
  for (int i = 0; i < 3; i++)
    for (int field = 0; field < count; field++)
      if (!check_field(velocity[i], velocity_names[i], hx_space_points(space), du[field])) return false;
  return true;
}

static void convect_fields(hx_space *space, hx_vector *const velocity[3], const hx_list_shape *shape,
                           hx_list_argument lists[2]) {
  hx_context *context = space->object.context;
  const hx_tensor *tensor = hx_basis_tensor(space->basis, shape->precision);
  if (!tensor ||
      !HX_REQUIRE(
          &context->report,
          tensor->dimension == 3 && tensor->nodes >= 2 && !tensor->interpolation.device &&
              tensor->derivative.device,
          "the space must be 3D, with its points at its nodes (HX_LOBATTO with the default points)") ||
      !hx_reach_lists(context, 2, lists))
    return;
  hx_convection_job job = {
      .n = tensor->nodes, .elements = space->restriction->elements, .positions = tensor->positions.device};
  for (int i = 0; i < 3; i++) {
    job.derivative[i] = tensor->derivative.device;
    job.flow.velocity[i] = hx_input(velocity[i]);
  }
  set_geometry(space, shape->precision, &job);
  for (int64_t k = 0; k < hx_columns(shape); k += job.count) {
    job.count = hx_group(shape, k);
    for (int c = 0; c < job.count; c++) {
      job.u[c] = hx_column(shape, lists[0].arrays, k + c);
      job.du[c] = hx_column(shape, lists[1].arrays, k + c);
    }
    hx_run_convection(hx_scratch_of(&context->arena, shape->precision), &job);
  }
}

hx_status hx_space_convect(hx_space *space, hx_vector *const velocity[3], int count, hx_vector *const u[],
                           hx_vector *const du[]) {
  hx_call call;
  hx_list_shape shape;
  hx_list_argument lists[] = {{.name = "u", u, HX_READ}, {.name = "du", du, HX_WRITE}};
  if (hx_begin(&call, hx_either(space, hx_first(count, du)), __func__) && HX_GIVEN(call.report, space) &&
      HX_REQUIRE(call.report, count >= 0, "count is %d", count) && count > 0 &&
      HX_GIVEN(call.report, velocity) &&
      hx_check_lists(call.context, count, 2, lists, velocity[0], "velocity[0]", &shape) &&
      check_velocity(space, velocity, count, du))
    convect_fields(space, velocity, &shape, lists);
  return hx_end(&call);
}
