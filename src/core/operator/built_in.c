// The operators on a space: Helmholtz and convection.
#include "core/operator/operator.h"
#include "core/vector/vector.h"

#include <math.h>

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
static void settle_factors(hx_operator *op, const hx_physics *physics) {
  hx_device *device = op->workspace.device;
  hx_apply_job *job = &op->job;
  job->physics.diffusion = physics->diffusion;
  job->physics.mass = physics->mass;
  const bool fused = op->form.job && device->backend->kernels[op->precision]->fused_apply;
  const bool constant = !physics->diffusion_at && !physics->mass_at && !(physics->pattern & HX_CONVECTION);
  if (fused && constant && hx_space_is_multilinear(op->space)) {
    job->multilinear = hx_space_nodal(op->space, op->precision);
    return;
  }
  void *factors = hx_device_allocate(
      device, hx_planes(physics->pattern, op->space->basis->dimension) * hx_space_points(op->space),
      hx_real_size(op->precision));
  job->factors = op->form.factors = factors;
  hx_space_evaluate(op->space, op->precision, HX_WANT_FACTORS, physics, factors);
}

static unsigned modes_of(const hx_basis *basis, bool value, bool gradient) {
  return hx_modes_to_evaluate(basis, (unsigned)value << HX_VALUE | (unsigned)gradient << HX_D_DR);
}

hx_operator *hx_operator_of_terms(hx_restriction *restriction, hx_basis *basis, hx_precision precision,
                                  int components, const bool *mask, int pattern) {
  const unsigned in = modes_of(basis, hx_reads_value(pattern), hx_reads_gradient(pattern));
  const unsigned out = modes_of(basis, hx_writes_value(pattern), hx_writes_gradient(pattern));
  const hx_form form = {
      precision,
      {{restriction, basis, components, .evaluated = in}, {restriction, basis, components, .evaluated = out}},
      .shared = true};
  hx_operator *op = hx_operator_open(&form, mask);
  if (!op) return NULL;
  op->physics.pattern = pattern;
  hx_form_declare_terms(&op->form, pattern);
  hx_form_finish(&op->form);
  if (!hx_restriction_is_oriented(restriction)) hx_operator_set_up_job(op, pattern);
  return hx_object_finish(op);
}

hx_operator *hx_operator_on_space(hx_space *space, hx_precision precision, int components, const bool *mask,
                                  const hx_physics *physics) {
  hx_operator *op =
      hx_operator_of_terms(space->restriction, space->basis, precision, components, mask, physics->pattern);
  if (!op) return NULL;
  hx_retain(op->space = space);
  settle_factors(op, physics);
  return hx_object_finish(op);
}

static void *copy_at_points(const hx_operator *op, const void *values) {
  if (!values) return NULL;
  void *copy =
      hx_device_allocate(op->workspace.device, hx_space_points(op->space), hx_real_size(op->precision));
  hx_device_copy(op->workspace.device, HX_ON_DEVICE, copy, values,
                 hx_space_points(op->space) * hx_real_size(op->precision));
  return copy;
}

static void create(hx_space *space, hx_precision precision, int components, const bool *mask,
                   const hx_physics *physics, hx_operator **result) {
  mask = hx_agree_on_mask(space->object.context->call, space->restriction, components, mask);
  hx_operator *op = hx_operator_on_space(space, precision, components, mask, physics);
  if (!op) return;
  op->physics = (hx_physics){physics->pattern, physics->diffusion, physics->mass,
                             .diffusion_at = copy_at_points(op, physics->diffusion_at),
                             .mass_at = copy_at_points(op, physics->mass_at)};
  if (hx_object_finish_together(space->object.context->call, op)) *result = op;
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
  if (hx_begin_together(&call, space, __func__) && HX_GIVEN(call.report, op) &&
      hx_read_options(call.report, &o, sizeof o, options, size) &&
      hx_check_precision(call.report, o.precision) && check_components(space, &o.components) &&
      check_coefficient(space, o.precision, "diffusion", o.diffusion, "diffusion_at_points",
                        o.diffusion_at_points) &&
      check_coefficient(space, o.precision, "mass", o.mass, "mass_at_points", o.mass_at_points)) {
    const int pattern = (o.diffusion != 0 || o.diffusion_at_points ? HX_DIFFUSION : 0) |
                        (o.mass != 0 || o.mass_at_points ? HX_MASS : 0);
    if (HX_REQUIRE(call.report, pattern, "diffusion and mass are both zero") &&
        (pattern == HX_MASS || (check_derivative(space) && hx_space_check_invertible(space, o.precision))))
      create(space, o.precision, o.components, o.mask,
             &(hx_physics){pattern, o.diffusion, o.mass, .diffusion_at = hx_input(o.diffusion_at_points),
                           .mass_at = hx_input(o.mass_at_points)},
             op);
  }
  return hx_end(&call);
}

// A nodal velocity at the points, [dimension][element][point], for hx_device_release.
static void *interpolate_velocity(hx_space *space, const hx_vector *velocity) {
  const int d = space->basis->dimension;
  void *at_points = hx_device_allocate(space->object.context->device, d * hx_space_points(space),
                                       hx_real_size(velocity->precision));
  hx_space_interpolate(space, space->basis, d, hx_space_nodes(space), velocity, at_points);
  return at_points;
}

hx_status hx_operator_convection_sized(hx_space *space, const hx_convection_options *options, size_t size,
                                       hx_operator **op) {
  hx_call call;
  hx_convection_options o;
  if (hx_begin_together(&call, space, __func__) && HX_GIVEN(call.report, op) &&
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
      hx_physics physics = {.pattern = HX_CONVECTION};
      for (int i = 0; i < d; i++)
        physics.velocity_at[i] = hx_at(velocity, given->precision, i * hx_space_points(space));
      create(space, given->precision, o.components, o.mask, &physics, op);
      hx_device_release(call.context->device, interpolated);
    }
  }
  return hx_end(&call);
}
