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

static unsigned modes_of(bool value, bool gradient) {
  return (unsigned)value << HX_VALUE | (unsigned)gradient << HX_D_DR;
}

static hx_term *make_term(hx_field field, hx_precision precision, int pattern, bool is_stored) {
  hx_term description = {
      .precision = precision, .side = {{1, .field = {field}}, {1, .field = {field}}}, .shared = true};
  description.side[HX_IN].field->modes = modes_of(hx_reads_value(pattern), hx_reads_gradient(pattern));
  description.side[HX_OUT].field->modes = modes_of(hx_writes_value(pattern), hx_writes_gradient(pattern));
  hx_term *term = hx_term_make(&description);
  if (!term) return NULL;
  hx_term_declare_pattern(term, pattern);
  hx_term_finish(term, is_stored ? hx_planes(pattern, field.basis->dimension) : -1);
  hx_basis_tensor(field.basis, precision);
  return hx_object_finish(term);
}

hx_operator *hx_operator_of_pattern(hx_restriction *restriction, hx_basis *basis, hx_precision precision,
                                    int components, int pattern) {
  const hx_field field = {.restriction = restriction, .basis = basis, .components = components};
  return hx_operator_adopt(make_term(field, precision, pattern, true));
}

// Factors are stored unless they can be recomputed from a few numbers an element.
hx_operator *hx_operator_on_space(hx_space *space, hx_precision precision, int components,
                                  const hx_physics *physics) {
  const bool is_stored = physics->diffusion_at || physics->mass_at || physics->pattern == HX_CONVECTION ||
                         !hx_space_is_multilinear(space);
  const hx_field field = {.restriction = space->restriction, .basis = space->basis, .components = components};
  hx_term *term = make_term(field, precision, physics->pattern, is_stored);
  if (!term) return NULL;
  hx_retain(term->space = space);
  term->physics.diffusion = physics->diffusion;
  term->physics.mass = physics->mass;
  if (is_stored) hx_space_evaluate(space, precision, HX_WANT_FACTORS, physics, term->factors);
  else term->multilinear = hx_space_nodal(space, precision);
  hx_operator *op = hx_operator_adopt(term);
  if (op) op->space = space;
  return op;
}

static void *copy_at_points(const hx_term *term, const void *values) {
  if (!values) return NULL;
  hx_device *device = term->object.context->device;
  const size_t bytes = (size_t)(term->elements * term->points) * hx_real_size(term->precision);
  void *copy = hx_device_allocate(device, 1, bytes);
  hx_device_copy(device, HX_ON_DEVICE, copy, values, bytes);
  return copy;
}

static void create(hx_space *space, hx_precision precision, int components, const bool *mask,
                   const hx_physics *physics, hx_operator **result) {
  hx_operator *op = hx_operator_on_space(space, precision, components, physics);
  if (!op) return;
  hx_term *term = op->terms[0];
  term->physics.diffusion_at = copy_at_points(term, physics->diffusion_at);
  term->physics.mass_at = copy_at_points(term, physics->mass_at);
  hx_operator_deliver(op, mask, result);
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
