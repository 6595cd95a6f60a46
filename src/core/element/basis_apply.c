// Evaluates a basis on the caller's arrays.
#include "core/element/basis.h"
#include "core/element/compose.h"
#include "core/vector/vector.h"

#include <inttypes.h>

enum { LEVELS = 3 }; // elements, components, directions

// One side of an evaluation: runs of `size` entries, repeated at three levels.
typedef struct {
  const char *name; // of the option that gives the strides
  int64_t size, count[LEVELS], stride[LEVELS];
  int64_t extent; // entries from the first to the last
} layout;

static bool make_layout(hx_report *report, const hx_basis_apply_options *options, bool points, int size,
                        int directions, layout *side) {
  const hx_strides given = points ? options->point_strides : options->node_strides;
  *side = (layout){points ? "point_strides" : "node_strides",
                   size,
                   {options->elements, options->components, directions},
                   {given.element, given.component, given.direction},
                   size};
  int64_t packed = size;
  for (int level = 0; level < LEVELS; level++) {
    if (side->stride[level] == 0) side->stride[level] = packed;
    if (!HX_REQUIRE(report, side->stride[level] >= 0, "%s holds %" PRId64 "; strides are positive",
                    side->name, side->stride[level]) ||
        !HX_REQUIRE(report,
                    !__builtin_mul_overflow(side->stride[level], side->count[level], &packed) &&
                        packed < INT64_MAX / 16,
                    "%" PRId64 " elements with these %s pass 64-bit sizes", options->elements, side->name))
      return false;
    side->extent += packed - side->stride[level];
  }
  if (options->elements == 0) side->extent = 0;
  return true;
}

// Runs are distinct if each level steps over everything that the levels with smaller strides span.
static bool runs_are_distinct(const layout *side) {
  for (int level = 0; level < LEVELS; level++) {
    int64_t span = side->size;
    for (int inner = 0; inner < LEVELS; inner++)
      if (inner != level && side->stride[inner] <= side->stride[level])
        span += (side->count[inner] - 1) * side->stride[inner];
    if (side->count[level] > 1 && side->stride[level] < span) return false;
  }
  return true;
}

static bool check_fits(const hx_vector *vector, const char *name, const layout *side) {
  return HX_REQUIRE(&vector->object.context->report, vector->length >= side->extent,
                    "%s has length %" PRId64 ", but the elements, components and %s reach %" PRId64, name,
                    vector->length, side->name, side->extent);
}

static bool check_output(hx_context *context, const hx_vector *out, const layout *side) {
  return hx_check_given(context, out, "out") && check_fits(out, "out", side) &&
         HX_REQUIRE(&context->report, side->extent == 0 || runs_are_distinct(side),
                    "%s (%" PRId64 ", %" PRId64 ", %" PRId64 ") make outputs overlap", side->name,
                    side->stride[0], side->stride[1], side->stride[2]);
}

static void *output_array(hx_vector *out, const layout *side, bool add) {
  const bool whole = side->size * side->count[0] * side->count[1] * side->count[2] == out->length;
  return whole && !add ? hx_output(out) : hx_update(out);
}

static hx_strides strides_of(const layout *side) {
  return (hx_strides){side->stride[0], side->stride[1], side->stride[2]};
}

static bool read_options(hx_report *report, hx_basis_apply_options *own, const hx_basis_apply_options *given,
                         size_t size) {
  if (!hx_read_options(report, own, sizeof *own, given, size)) return false;
  if (own->components == 0) own->components = 1;
  return HX_REQUIRE(report, own->elements >= 0, "elements is %" PRId64, own->elements) &&
         HX_REQUIRE(report, own->components > 0, "components is %d", own->components) &&
         hx_check_action(report, own->action);
}

static void evaluate(hx_basis *basis, bool gradient, const hx_basis_apply_options *given, size_t size,
                     const hx_vector *in, hx_vector *out) {
  hx_context *context = basis->object.context;
  hx_report *report = &context->report;
  hx_basis_apply_options options;
  layout nodes, points;
  const int directions = basis->dense ? basis->dense : gradient ? basis->dimension : 1;
  if (!read_options(report, &options, given, size) ||
      !HX_REQUIRE(report, !gradient || basis->tables.derivative, "the basis has no derivative table") ||
      !make_layout(report, &options, false, hx_basis_element_nodes(basis), 1, &nodes) ||
      !make_layout(report, &options, true, hx_basis_element_points(basis), directions, &points))
    return;
  const bool transpose = hx_transposes(options.action), add = hx_adds(options.action);
  const layout *from = transpose ? &points : &nodes, *to = transpose ? &nodes : &points;
  if (!check_output(context, out, to) || !hx_check_vector(context, in, "in", out->precision, -1) ||
      !check_fits(in, "in", from) || !hx_check_apart(out, "out", in, "in"))
    return;
  const hx_tensor *tensor = basis->dense ? &(hx_tensor){0} : hx_basis_tensor(basis, out->precision);
  if (!tensor) return;
  const hx_basis_job job = {.tensor = *tensor,
                            .gradient = gradient,
                            .transpose = transpose,
                            .add = add,
                            .components = options.components,
                            .elements = options.elements,
                            .node_strides = strides_of(&nodes),
                            .point_strides = strides_of(&points),
                            .in = hx_input(in),
                            .out = output_array(out, to, add)};
  if (basis->dense) hx_basis_run_dense(basis, out->precision, &job);
  else hx_run_basis(hx_scratch_of(&context->arena, out->precision), &job);
}

hx_status hx_basis_interpolate_sized(hx_basis *basis, const hx_basis_apply_options *options, size_t size,
                                     const hx_vector *in, hx_vector *out) {
  hx_call call;
  if (hx_begin(&call, hx_either(basis, out), __func__) && HX_GIVEN(call.report, basis))
    evaluate(basis, false, options, size, in, out);
  return hx_end(&call);
}

hx_status hx_basis_gradient_sized(hx_basis *basis, const hx_basis_apply_options *options, size_t size,
                                  const hx_vector *in, hx_vector *out) {
  hx_call call;
  if (hx_begin(&call, hx_either(basis, out), __func__) && HX_GIVEN(call.report, basis))
    evaluate(basis, true, options, size, in, out);
  return hx_end(&call);
}

hx_status hx_basis_weights_sized(hx_basis *basis, const hx_basis_apply_options *options, size_t size,
                                 hx_vector *out) {
  hx_call call;
  hx_basis_apply_options own;
  layout points;
  if (hx_begin(&call, hx_either(basis, out), __func__) && HX_GIVEN(call.report, basis) &&
      read_options(call.report, &own, options, size) &&
      HX_REQUIRE(call.report, basis->tables.weights, "the basis has no weights") &&
      HX_REQUIRE(call.report, !hx_transposes(own.action),
                 "action is a transpose, which weights do not have") &&
      make_layout(call.report, &own, true, hx_basis_element_points(basis), 1, &points) &&
      check_output(call.context, out, &points)) {
    // The identity, with every element reading the same input.
    hx_contract_job job = {.elements = own.elements,
                           .out_stride = points.stride[0],
                           .outer = 1,
                           .rows = 1,
                           .columns = 1,
                           .inner = (int)points.size,
                           .add = hx_adds(own.action),
                           .in = hx_basis_element_weights(basis, out->precision)};
    void *array = output_array(out, &points, job.add);
    for (int c = 0; c < own.components && own.elements; c++) {
      job.out = hx_at(array, out->precision, c * points.stride[1]);
      HX_RUN(call.context->device, out->precision, contract, &job);
    }
  }
  return hx_end(&call);
}
