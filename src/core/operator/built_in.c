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

static const char *cure_for_sum(const hx_operator *op) {
  return op->count > 1 ? ": change its term, and the sum follows" : "";
}

// Sets the mass or the diffusion, whose bit of the pattern is `kind`.
static void set_coefficient(hx_operator *op, int kind, double constant, const hx_vector *at_points) {
  hx_report *report = &op->object.context->report;
  hx_term *term = op->terms[0];
  hx_physics physics = term->physics;
  const char *name = kind == HX_MASS ? "mass" : "diffusion";
  const void *values = kind == HX_MASS ? physics.mass_at : physics.diffusion_at;
  *(kind == HX_MASS ? &physics.mass : &physics.diffusion) = constant;
  if (!(HX_REQUIRE(report, op->space, "the operator was not made by hx_operator_helmholtz%s",
                   cure_for_sum(op)) &&
        HX_REQUIRE(report, physics.pattern & kind,
                   "the operator was made with no %s: make it with one that is not zero", name) &&
        HX_REQUIRE(report, !at_points == !values || !term->elements,
                   "the operator's %s was made %s, and must stay so", name,
                   values ? "with values at the points" : "as a constant") &&
        check_coefficient(op->space, op->precision, name, constant, "at_points", at_points) &&
        HX_REQUIRE(report,
                   at_points || physics.mass != 0 || physics.diffusion != 0 || physics.mass_at ||
                       physics.diffusion_at || !term->elements,
                   "diffusion and mass would both be zero")))
    return;
  if (values)
    hx_device_copy(op->arena.device, HX_ON_DEVICE, (void *)values, hx_input(at_points),
                   (size_t)hx_space_points(op->space) * hx_real_size(op->precision));
  term->physics = physics;
  term->version++;
  if (term->factors) hx_space_evaluate(op->space, op->precision, HX_WANT_FACTORS, &physics, term->factors);
}

hx_status hx_operator_set_diffusion(hx_operator *op, double diffusion, const hx_vector *at_points) {
  hx_call call;
  if (hx_begin(&call, hx_either(op, at_points), __func__) && HX_GIVEN(call.report, op))
    set_coefficient(op, HX_DIFFUSION, diffusion, at_points);
  return hx_end(&call);
}

hx_status hx_operator_set_mass(hx_operator *op, double mass, const hx_vector *at_points) {
  hx_call call;
  if (hx_begin(&call, hx_either(op, at_points), __func__) && HX_GIVEN(call.report, op))
    set_coefficient(op, HX_MASS, mass, at_points);
  return hx_end(&call);
}

// ---- Convection

static bool check_velocity(const hx_space *space, hx_precision precision, const hx_vector *nodal,
                           const hx_vector *at_points) {
  hx_context *context = space->object.context;
  return HX_REQUIRE(&context->report, !nodal != !at_points, "give either velocity or velocity_at_points") &&
         hx_check_vector(context, nodal ? nodal : at_points, nodal ? "velocity" : "velocity_at_points",
                         precision,
                         space->basis->dimension * (nodal ? hx_space_nodes(space) : hx_space_points(space)));
}

typedef struct {
  hx_physics physics;
  void *interpolated; // a nodal velocity at the points, for hx_device_release
} flow;

static flow flow_of(hx_space *space, hx_precision precision, const hx_vector *nodal,
                    const hx_vector *at_points) {
  const int d = space->basis->dimension;
  flow f = {.physics.pattern = HX_CONVECTION};
  if (nodal) {
    f.interpolated = hx_device_allocate(space->object.context->device, d * hx_space_points(space),
                                        hx_real_size(precision));
    hx_space_interpolate(space, space->basis, d, hx_space_nodes(space), nodal, f.interpolated);
  }
  const void *velocity = nodal ? f.interpolated : hx_input(at_points);
  for (int i = 0; i < d; i++)
    f.physics.velocity_at[i] = hx_at(velocity, precision, i * hx_space_points(space));
  return f;
}

hx_status hx_operator_convection_sized(hx_space *space, const hx_convection_options *options, size_t size,
                                       hx_operator **op) {
  hx_call call;
  hx_convection_options o;
  if (hx_begin_together(&call, space, __func__) && HX_GIVEN(call.report, op) &&
      hx_read_options(call.report, &o, sizeof o, options, size) && check_components(space, &o.components) &&
      check_derivative(space)) {
    const hx_precision precision = hx_vector_precision(o.velocity ? o.velocity : o.velocity_at_points);
    if (check_velocity(space, precision, o.velocity, o.velocity_at_points)) {
      const flow f = flow_of(space, precision, o.velocity, o.velocity_at_points);
      create(space, precision, o.components, o.mask, &f.physics, op);
      hx_device_release(call.context->device, f.interpolated);
    }
  }
  return hx_end(&call);
}

hx_status hx_operator_set_velocity(hx_operator *op, const hx_vector *velocity,
                                   const hx_vector *velocity_at_points) {
  hx_call call;
  if (hx_begin(&call, hx_either(op, hx_either(velocity, velocity_at_points)), __func__) &&
      HX_GIVEN(call.report, op) &&
      HX_REQUIRE(call.report, op->space && op->terms[0]->physics.pattern == HX_CONVECTION,
                 "the operator was not made by hx_operator_convection%s", cure_for_sum(op)) &&
      check_velocity(op->space, op->precision, velocity, velocity_at_points)) {
    const flow f = flow_of(op->space, op->precision, velocity, velocity_at_points);
    op->terms[0]->version++;
    hx_space_evaluate(op->space, op->precision, HX_WANT_FACTORS, &f.physics, op->terms[0]->factors);
    hx_device_release(call.context->device, f.interpolated);
  }
  return hx_end(&call);
}
