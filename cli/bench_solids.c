// The works of hexact bench that are forms: solids, with no loads and no fixed values.
#include "bench.h"

#define SOLID "unknown u[dim]\n test v[dim]\n param mu = 1\n param lambda = 2\n"

static const char linear[] = SOLID "stress = 2 * mu * sym(grad(u)) + lambda * div(u) * I\n"
                                   "residual: inner(stress, grad(v))\n";

static const char neo_hookean[] = SOLID "F = I + grad(u)\n"
                                        "H = transpose(inv(F))\n"
                                        "P = mu * (F - H) + lambda * log(det(F)) * H\n"
                                        "residual: inner(P, grad(v))\n";

// The input, the output, and each coordinate of the mesh once.
static void set_up_solid(bench_case *c, const char *text) {
  const double mesh_nodes = make_space(c, true);
  const hx_form_options options = {.precision = c->precision};
  require(c->context, hx_form_create(c->space, text, &options, &c->form));
  hold(c, c->form);
  make_shared_vectors(c, hx_space_restriction(c->space));
  c->entries += c->dimension * mesh_nodes;
}

// Test data as a displacement, with strains of about 1e-3: nodes are as near as 1 / (cells degree^2).
static void make_displacement(bench_case *c, uint64_t seed, hx_vector *u) {
  const int64_t cells = box_near((double)c->elements, c->dimension, 1, 0).cells[0];
  const double scale = 1e-3 / (double)(cells * c->degree * c->degree);
  require(c->context, hx_restriction_randomize(c->nodes, seed, u));
  require(c->context, hx_vector_combine(1, &scale, &u, u));
}

static void linearize(bench_case *c, const hx_vector *state) {
  require(c->context, hx_form_linearize(c->form, state, &c->op));
  hold(c, c->op);
}

void set_up_elasticity(bench_case *c) {
  set_up_solid(c, linear);
  linearize(c, c->in);
}

void set_up_neo_residual(bench_case *c) {
  set_up_solid(c, neo_hookean);
  make_displacement(c, FIELD_SEED, c->in);
}

// It must read its state too, which is least as the displacement itself.
void set_up_neo_jacobian(bench_case *c) {
  set_up_solid(c, neo_hookean);
  hx_vector *state = owned_vector(c, c->dofs);
  make_displacement(c, OTHER_SEED, state);
  linearize(c, state);
  c->entries += (double)c->dofs;
}
