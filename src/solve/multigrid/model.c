#include "solve/multigrid/model.h"

#include <math.h>

// Collective. The mean exponent of the positive values of all ranks, or `none`. Integer sums have no order.
static int mean_exponent(hx_call *call, int64_t count, const double *values, int none) {
  int64_t sum = 0, positives = 0;
  for (int64_t i = 0; values && i < count; i++) {
    if (!(values[i] > 0) || isinf(values[i])) continue;
    sum += ilogb(values[i]);
    positives++;
  }
  sum = (int64_t)hx_count_together(call, (uint64_t)sum);
  positives = (int64_t)hx_count_together(call, (uint64_t)positives);
  return positives ? (int)(sum / positives) : none;
}

static int length_exponent(hx_call *call, const hx_space *space) {
  const int64_t elements = space->restriction->elements, nodes = hx_basis_element_nodes(space->shape);
  double *extents = hx_call_allocate(call, elements, sizeof *extents);
  for (int64_t n = 0; extents && n < space->basis->dimension * elements; n++) {
    const double *x = space->coordinates + n * nodes;
    for (int64_t l = 0; l < nodes; l++)
      extents[n % elements] = fmax(extents[n % elements], fabs(x[l] - x[0]));
  }
  return mean_exponent(call, elements, extents, 0);
}

static hx_coefficient read_coefficient(hx_call *call, const hx_operator *op, double constant,
                                       const void *at_points) {
  if (!at_points) return (hx_coefficient){.constant = constant};
  const int64_t count = hx_space_points(op->space), points = hx_basis_element_points(op->space->basis);
  const hx_coefficient c = {0, hx_call_allocate(call, count, sizeof(double)),
                            hx_call_allocate(call, count / points, sizeof(double))};
  void *given = hx_allocate(call->report, count, hx_real_size(op->precision));
  hx_device_copy(call->context->device, HX_TO_HOST, given, at_points, count * hx_real_size(op->precision));
  for (int64_t i = 0; hx_ok(call->report) && i < count; i++) {
    c.at_points[i] = hx_host_get(given, op->precision, i);
    c.means[i / points] += c.at_points[i] / (double)points;
  }
  // A definite operator may have some negative mass, which could make a smoother indefinite.
  for (int64_t e = 0; hx_ok(call->report) && e < count / points; e++) c.means[e] = fmax(c.means[e], 0);
  hx_free(given);
  return c;
}

enum { ABSENT = -10000 }; // below every exponent

static int exponent_of(const hx_model *model, const hx_coefficient *c) {
  return mean_exponent(model->call, model->op->terms[0]->elements, c->means,
                       c->constant > 0 ? ilogb(c->constant) : ABSENT);
}

// With lengths of 2^l, the two terms are of the sizes k 2^((d - 2) l) and m 2^(d l).
bool hx_model_open(hx_model *model, hx_call *call, const hx_operator *op) {
  const hx_physics *physics = &op->terms[0]->physics;
  const int d = op->space->basis->dimension, l = length_exponent(call, op->space);
  *model = (hx_model){call,
                      op,
                      d,
                      hx_operator_field(op)->components,
                      l,
                      .diffusion = read_coefficient(call, op, physics->diffusion, physics->diffusion_at),
                      .mass = read_coefficient(call, op, physics->mass, physics->mass_at)};
  const int stiffness = exponent_of(model, &model->diffusion) + (d - 2) * l;
  const int mass = exponent_of(model, &model->mass) + d * l;
  model->exponent = stiffness > mass ? stiffness : mass;
  if (model->exponent < ABSENT / 2) model->exponent = 0;
  return hx_ok(call->report);
}

// A coefficient times 2^exponent at the points of a space, for hx_device_release; NULL for a constant.
static void *place_coefficient(const hx_model *model, const hx_coefficient *c, int exponent,
                               const hx_space *space, hx_precision precision) {
  const int64_t count = hx_space_points(space), points = hx_basis_element_points(space->basis);
  void *host = c->at_points ? hx_allocate(model->call->report, count, hx_real_size(precision)) : NULL;
  if (!host) return NULL;
  const bool pointwise = space->basis == model->op->space->basis;
  for (int64_t i = 0; i < count; i++)
    hx_host_set(host, precision, i, ldexp(pointwise ? c->at_points[i] : c->means[i / points], exponent));
  void *placed = hx_device_clone(model->call->context->device, host, count, hx_real_size(precision));
  hx_free(host);
  return placed;
}

static hx_space *rescaled_space(const hx_model *model, hx_restriction *restriction, hx_basis *basis) {
  const hx_space *given = model->op->space;
  const int64_t count = model->dimension * restriction->elements * hx_basis_element_nodes(given->shape);
  double *coordinates = hx_allocate(model->call->report, count, sizeof *coordinates);
  const double factor = ldexp(1, -model->length_exponent);
  for (int64_t i = 0; coordinates && i < count; i++) coordinates[i] = factor * given->coordinates[i];
  return hx_space_adopt(restriction, basis, given->shape->nodes - 1, given->spacing, coordinates);
}

hx_operator *hx_model_operator(const hx_model *model, hx_restriction *restriction, hx_basis *basis,
                               hx_precision precision) {
  hx_space *space = restriction && basis ? rescaled_space(model, restriction, basis) : NULL;
  hx_operator *op = NULL;
  if (space) {
    const int mass_exponent = model->dimension * model->length_exponent - model->exponent;
    const int diffusion_exponent = mass_exponent - 2 * model->length_exponent;
    const hx_physics physics = {
        model->op->terms[0]->physics.pattern, ldexp(model->diffusion.constant, diffusion_exponent),
        ldexp(model->mass.constant, mass_exponent),
        .diffusion_at = place_coefficient(model, &model->diffusion, diffusion_exponent, space, precision),
        .mass_at = place_coefficient(model, &model->mass, mass_exponent, space, precision)};
    op = hx_operator_on_space(space, precision, model->components, &physics);
    hx_device_release(model->call->context->device, physics.diffusion_at);
    hx_device_release(model->call->context->device, physics.mass_at);
  }
  if (op && op->terms[0]->factors) { // it needs its geometry no more
    hx_release(op->space);
    op->space = op->terms[0]->space = NULL;
  }
  hx_release(space);
  return hx_object_finish_together(model->call, op);
}
