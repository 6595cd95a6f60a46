#include "core/operator.h"
#include "core/compose/compose.h"
#include "core/node_map.h"
#include "core/vector.h"

#include <math.h>

// ---- Construction

static void destroy(void *object) {
  hx_operator *op = object;
  hx_device *device = op->object.context->device;
  hx_workspace_clear(&op->workspace);
  hx_node_map_release(device, &op->job.surface);
  hx_device_release(device, op->job.plan);
  hx_device_release(device, op->job.mask);
  hx_device_release(device, op->job.factors);
  hx_release(op->space);
}

// Settles the default, too.
static bool check_components(const hx_space *space, int *components) {
  const int own = space->restriction->components;
  if (*components == 0) *components = own;
  return HX_REQUIRE(&space->object.context->report, *components > 0, "components is %d", *components) &&
         HX_REQUIRE(&space->object.context->report, own == 1 || *components == own,
                    "components is %d, but the restriction has %d", *components, own);
}

static bool check_derivative(const hx_space *space) {
  return HX_REQUIRE(&space->object.context->report, space->basis->tables.derivative,
                    "the basis has no derivative table");
}

// Factors are stored unless a fused kernel can recompute them from a few numbers an element.
static void settle_factors(hx_operator *op, const hx_physics *physics, bool fused) {
  hx_apply_job *job = &op->job;
  job->physics = (hx_physics){physics->terms, .diffusion = physics->diffusion, .mass = physics->mass};
  const bool constant = !physics->diffusion_at && !physics->mass_at && !(physics->terms & HX_CONVECTION);
  if (fused && constant && hx_space_is_multilinear(op->space)) {
    job->multilinear = hx_space_nodal(op->space, op->precision);
    return;
  }
  void *factors = hx_device_allocate(
      op->workspace.device, hx_planes(physics->terms, job->tensor.dimension) * hx_space_points(op->space),
      hx_real_size(op->precision));
  job->factors = factors;
  hx_space_evaluate(op->space, op->precision, HX_WANT_FACTORS, physics, factors);
}

static void create(hx_space *space, hx_precision precision, int components, const bool *mask,
                   const hx_physics *physics, hx_operator **result) {
  hx_device *device = space->object.context->device;
  const hx_restriction *restriction = space->restriction;
  const hx_tensor *tensor = hx_basis_tensor(space->basis, precision);
  hx_operator *op = tensor ? hx_object_create(space->object.context, sizeof *op, destroy) : NULL;
  if (!op) return;
  hx_retain(op->space = space);
  op->precision = precision;
  op->workspace.device = device;
  hx_apply_job *job = &op->job;
  *job = (hx_apply_job){.tensor = *tensor,
                        .components = components,
                        .elements = restriction->elements,
                        .component_stride = restriction->component_stride,
                        .length = restriction->length * (components / restriction->components),
                        .offsets = restriction->device_offsets,
                        .all = restriction->all};
  if (mask) job->mask = hx_device_clone(device, mask, job->length, sizeof *mask);
  const hx_kernels *kernels = device->backend->kernels[precision];
  if (kernels->plan_apply) job->plan = hx_ok(device->report) ? kernels->plan_apply(device, job) : NULL;
  else if (kernels->fused_apply)
    job->private_interiors =
        hx_map_surface_nodes(restriction, tensor->dimension, tensor->nodes, &job->surface);
  settle_factors(op, physics, kernels->fused_apply);
  if (hx_object_finish(op)) *result = op;
}

static bool check_coefficient(const hx_space *space, hx_precision precision, const char *name,
                              double constant, const char *vector_name, const hx_vector *at_points) {
  hx_context *context = space->object.context;
  return HX_REQUIRE(&context->report, isfinite(constant), "%s is %g", name, constant) &&
         (!at_points ||
          (HX_REQUIRE(&context->report, constant == 0, "%s is %g, but %s takes its place", name, constant,
                      vector_name) &&
           hx_check_vector(context, at_points, vector_name, precision, hx_space_points(space))));
}

hx_status hx_operator_helmholtz_sized(hx_space *space, const hx_helmholtz_options *options, size_t size,
                                      hx_operator **op) {
  hx_call call;
  hx_helmholtz_options o;
  if (hx_begin(&call, space, __func__) && HX_REQUIRE(call.report, op, "op is NULL") &&
      hx_read_options(call.report, &o, sizeof o, options, size) &&
      hx_check_precision(call.report, o.precision) && check_components(space, &o.components) &&
      check_coefficient(space, o.precision, "diffusion", o.diffusion, "diffusion_at_points",
                        o.diffusion_at_points) &&
      check_coefficient(space, o.precision, "mass", o.mass, "mass_at_points", o.mass_at_points)) {
    const int terms = (o.diffusion != 0 || o.diffusion_at_points ? HX_DIFFUSION : 0) |
                      (o.mass != 0 || o.mass_at_points ? HX_MASS : 0);
    if (HX_REQUIRE(call.report, terms, "diffusion and mass are both zero") &&
        (terms == HX_MASS || check_derivative(space)))
      create(space, o.precision, o.components, o.mask,
             &(hx_physics){terms, o.diffusion, o.mass, .diffusion_at = hx_input(o.diffusion_at_points),
                           .mass_at = hx_input(o.mass_at_points)},
             op);
  }
  return hx_end(&call);
}

// A nodal velocity at the points, [dimension][element][point], for hx_device_release.
static void *interpolate_velocity(hx_space *space, const hx_vector *velocity) {
  hx_context *context = space->object.context;
  const hx_restriction *restriction = space->restriction;
  const hx_precision precision = velocity->precision;
  const hx_tensor *tensor = hx_basis_tensor(space->basis, precision);
  if (!tensor) return NULL;
  const int d = tensor->dimension;
  const hx_gather_job gather = {.entries = hx_restriction_entries(restriction),
                                .component_stride = restriction->length,
                                .components = d,
                                .offsets = restriction->device_offsets,
                                .in = hx_input(velocity),
                                .out = hx_device_allocate(context->device,
                                                          d * hx_restriction_entries(restriction),
                                                          hx_real_size(precision))};
  HX_RUN(context->device, precision, gather, &gather);
  hx_basis_job job = hx_packed_basis_job(tensor, d, restriction->elements);
  job.in = gather.out;
  job.out = hx_device_allocate(context->device, d * hx_space_points(space), hx_real_size(precision));
  hx_run_basis(&context->workspace, precision, &job);
  hx_device_release(context->device, gather.out);
  return job.out;
}

hx_status hx_operator_convection_sized(hx_space *space, const hx_convection_options *options, size_t size,
                                       hx_operator **op) {
  hx_call call;
  hx_convection_options o;
  if (hx_begin(&call, space, __func__) && HX_REQUIRE(call.report, op, "op is NULL") &&
      hx_read_options(call.report, &o, sizeof o, options, size) && check_components(space, &o.components) &&
      check_derivative(space) &&
      HX_REQUIRE(call.report, !o.velocity != !o.velocity_at_points,
                 "give either velocity or velocity_at_points")) {
    const int d = space->basis->dimension;
    const hx_vector *given = o.velocity ? o.velocity : o.velocity_at_points;
    if (hx_check_vector(call.context, given, o.velocity ? "velocity" : "velocity_at_points", given->precision,
                        d * (o.velocity ? hx_space_nodes(space) : hx_space_points(space)))) {
      void *interpolated = o.velocity ? interpolate_velocity(space, given) : NULL;
      const void *velocity = o.velocity ? interpolated : hx_input(given);
      hx_physics physics = {.terms = HX_CONVECTION};
      for (int i = 0; i < d; i++)
        physics.velocity_at[i] = hx_at(velocity, given->precision, i * hx_space_points(space));
      create(space, given->precision, o.components, o.mask, &physics, op);
      hx_device_release(call.context->device, interpolated);
    }
  }
  return hx_end(&call);
}

int64_t hx_operator_length(const hx_operator *op) { return op ? op->job.length : 0; }

// ---- Use

void hx_operator_run(hx_operator *op, hx_action action, bool masked, const void *in, void *out) {
  hx_apply_job job = op->job;
  if (hx_transposes(action) && job.physics.terms == HX_CONVECTION)
    job.physics.terms = HX_CONVECTION_TRANSPOSED;
  if (!masked) job.mask = NULL;
  job.add = hx_adds(action);
  job.in = in;
  job.out = out;
  hx_run_apply(&op->workspace, op->precision, &job);
  hx_scatter_job gaps = hx_restriction_scatter_job(op->space->restriction, job.components);
  gaps.add = job.add;
  gaps.mask = job.mask;
  gaps.identity = gaps.local = in; // a gap has no slots, so any array will do for local
  gaps.local_stride = 0;
  gaps.out = out;
  hx_restriction_fill_gaps(op->space->restriction, op->precision, gaps);
}

void hx_operator_run_diagonal(hx_operator *op, void *out) {
  hx_device *device = op->workspace.device;
  const hx_restriction *restriction = op->space->restriction;
  hx_workspace workspace = {.device = device}; // its own, so that none of it stays
  void *local = hx_scratch(&workspace, HX_SCRATCH_LOCAL, hx_restriction_entries(restriction),
                           hx_real_size(op->precision));
  hx_compose_diagonal(&workspace, op->precision, &op->job, op->space->basis->tables.derivative,
                      restriction->repeats ? restriction->offsets : NULL, local);
  hx_scatter_job scatter = hx_restriction_scatter_job(restriction, op->job.components);
  scatter.local_stride = 0; // all components have the same element matrices
  scatter.local = local;
  scatter.out = out;
  HX_RUN(device, op->precision, scatter, &scatter);
  hx_restriction_fill_gaps(restriction, op->precision, scatter);
  if (op->job.mask)
    HX_RUN(device, op->precision, map,
           &(hx_map_job){HX_MAP_SELECT, op->job.length, 1, op->job.mask, NULL, out, out});
  hx_workspace_clear(&workspace);
}

hx_status hx_operator_prepare(hx_operator *op) {
  hx_call call;
  if (hx_begin(&call, op, __func__)) {
    hx_vector *in = hx_vector_make(call.context, op->precision, op->job.length);
    hx_vector *out = hx_vector_make(call.context, op->precision, op->job.length);
    if (in && out) {
      if (op->job.physics.terms == HX_CONVECTION)
        hx_operator_run(op, HX_TRANSPOSE, true, in->data, out->data);
      hx_operator_run(op, HX_APPLY, true, in->data, out->data);
    }
    hx_release(out);
    hx_release(in);
  }
  return hx_end(&call);
}

static hx_status act(hx_operator *op, hx_action action, const hx_vector *in, hx_vector *out,
                     const char *name) {
  hx_call call;
  if (hx_begin(&call, op, name) && hx_check_action(call.report, action) &&
      hx_check_vector(call.context, in, "in", op->precision, op->job.length) &&
      hx_check_vector(call.context, out, "out", op->precision, op->job.length) &&
      hx_check_apart(out, "out", in, "in"))
    hx_operator_run(op, action, true, hx_input(in), hx_adds(action) ? hx_update(out) : hx_output(out));
  return hx_end(&call);
}

hx_status hx_operator_act(hx_operator *op, hx_action action, const hx_vector *in, hx_vector *out) {
  return act(op, action, in, out, __func__);
}

hx_status hx_operator_apply(hx_operator *op, const hx_vector *in, hx_vector *out) {
  return act(op, HX_APPLY, in, out, __func__);
}

hx_status hx_operator_diagonal(hx_operator *op, hx_vector *diagonal) {
  hx_call call;
  if (hx_begin(&call, op, __func__) &&
      hx_check_vector(call.context, diagonal, "diagonal", op->precision, op->job.length))
    hx_operator_run_diagonal(op, hx_output(diagonal));
  return hx_end(&call);
}
