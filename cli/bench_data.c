// What the works of hexact bench are made of: boxes of a given size, and test data.
#include "bench.h"

#include <math.h>

void *hold(bench_case *c, void *object) { return c->owned[c->owned_count++] = object; }

void release_case(bench_case *c) {
  while (c->owned_count > 0) hx_release(c->owned[--c->owned_count]);
}

hx_vector *owned_vector(bench_case *c, int64_t length) {
  return hold(c, new_vector(c->context, c->precision, length));
}

hx_vector *random_field(bench_case *c, int components, int64_t element_nodes, uint64_t seed) {
  hx_vector *field = owned_vector(c, components * c->elements * element_nodes);
  require(c->context, hx_vector_randomize(field, c->elements, element_nodes, seed));
  return field;
}

double power(double base, int exponent) {
  double result = 1;
  for (int i = 0; i < exponent; i++) result *= base;
  return result;
}

int64_t nearest_count(double value) { return value < 1 ? 1 : llround(value); }

hx_box_options box_near(double target, int dimension, int per_cell, int extra) {
  hx_box_options box = {0};
  for (int d = 0; d < dimension - 1; d++) {
    box.cells[d] = 1;
    while (power(((double)box.cells[d] + 0.5) * per_cell + extra, dimension - d) < target) box.cells[d]++;
    target /= (double)(box.cells[d] * per_cell + extra);
  }
  box.cells[dimension - 1] = nearest_count((target - extra) / per_cell);
  return box;
}

double make_space(bench_case *c, bool shared) {
  const double target = (double)c->requested_dofs / c->components;
  hx_box_options box = box_near(target, c->dimension, shared ? c->degree : c->degree + 1, shared ? 1 : 0);
  box.order = c->curved ? c->degree : 1;
  box.warp = 0.5;
  hx_mesh *mesh = NULL;
  require(c->context, hx_mesh_box(c->context, &box, &mesh));
  const hx_space_options options = {.degree = c->degree,
                                    .points = c->work->has_few_points ? c->degree + 1 : 0,
                                    .quadrature = c->work->quadrature};
  require(c->context, hx_space_create(mesh, &options, &c->space));
  hold(c, c->space);
  hx_release(mesh);
  c->elements = hx_restriction_elements(hx_space_restriction(c->space));

  double mesh_nodes = 1;
  for (int d = 0; d < c->dimension; d++) mesh_nodes *= (double)(box.cells[d] * box.order + 1);
  return mesh_nodes;
}

void make_shared_vectors(bench_case *c, hx_restriction *nodes) {
  c->nodes = nodes;
  c->dofs = c->components * hx_restriction_length(nodes);
  c->entries = 2 * (double)c->dofs;
  c->in = owned_vector(c, c->dofs);
  c->out = owned_vector(c, c->dofs);
  require(c->context, hx_restriction_randomize(nodes, FIELD_SEED, c->in));
}
