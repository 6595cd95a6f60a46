#include "twins.h"

#include <stdlib.h>

hx_context *spread;
int rank, ranks;

void spread_at(hx_status got, hx_status expected, const char *words, const char *file, int line) {
  hx_context *serial = context;
  context = spread;
  expect_at(got, expected, words, file, line);
  context = serial;
}

enum { DIMENSION = 3, DEGREE = 3 };

// Every rank draws the same numbers.
static int64_t choose_elements(partition kind, int64_t all, int64_t *held) {
  int64_t count = 0;
  for (int64_t e = 0; e < all; e++) {
    const int64_t drawn = (int64_t)(random_bits() >> 33);
    if (rank != (kind == IN_RUNS ? e * ranks / all : kind == AT_RANDOM ? drawn % ranks : ranks - 1)) continue;
    const int64_t place = kind == IN_RUNS ? count : drawn / ranks % (count + 1);
    held[count++] = held[place];
    held[place] = e;
  }
  return count;
}

static hx_space *space_on(hx_context *on, const hx_restriction_options *numbering,
                          const double *coordinates) {
  hx_restriction *restriction = NULL;
  hx_basis *basis = NULL;
  hx_space *space = NULL;
  on_ranks(hx_restriction_create(on, numbering, &restriction));
  on_ranks(hx_basis_lagrange(on, &(hx_lagrange_options){DIMENSION, DEGREE + 1, .points = 0}, &basis));
  on_ranks(hx_space_from_arrays(keep(restriction), keep(basis),
                                &(hx_geometry_options){.order = DEGREE, .coordinates = coordinates}, &space));
  return keep(space);
}

twins make_twins(partition kind) {
  hx_space *box = box_space((hx_box_options){{1, 4, 5}, .order = 2, .periodic = {true}, .warp = 0.5},
                            (hx_space_options){.degree = DEGREE, .quadrature = HX_LOBATTO});
  const int64_t all = hx_restriction_elements(hx_space_restriction(box));
  const int32_t *offsets = hx_restriction_offsets(hx_space_restriction(box));
  const double *x = hx_vector_data(geometry_of(box, HX_F64, HX_POINT_COORDINATES));
  const int size = power(DEGREE + 1, DIMENSION);
  int64_t *held = zeroed(all, sizeof *held), *names = zeroed(all * size, sizeof *names);
  double *held_x = zeroed(DIMENSION * all * size, sizeof *held_x);
  twins t = {.element_nodes = size, .elements = choose_elements(kind, all, held)};
  for (int64_t i = 0; i < t.elements * size; i++) {
    const int64_t slot = held[i / size] * size + i % size;
    names[i] = (int64_t)((uint64_t)offsets[slot] * 0x9e3779b97f4a7c15 & INT64_MAX);
    for (int d = 0; d < DIMENSION; d++) held_x[d * t.elements * size + i] = x[d * all * size + slot];
  }
  t.whole = space_on(context, &(hx_restriction_options){all, size, .offsets = offsets}, x);
  t.part = space_on(
      spread, &(hx_restriction_options){t.elements, size, .global_nodes = names, .global_elements = held},
      held_x);
  on_ranks(hx_restriction_get_share(hx_space_restriction(t.part), &t.share));
  t.node_of = zeroed(t.share.nodes, sizeof *t.node_of);
  for (int64_t i = 0; i < t.elements * size; i++)
    t.node_of[hx_restriction_offsets(hx_space_restriction(t.part))[i]] =
        offsets[held[i / size] * size + i % size];
  return t;
}

hx_vector *on_host(hx_precision precision, int64_t length) {
  hx_vector *vector = NULL;
  on_ranks(hx_vector_borrow(spread, precision, length, HX_HOST, zeroed(length, sizeof(double)), &vector));
  return keep(vector);
}

hx_vector *share_of(const twins *t, const hx_vector *whole) {
  const int64_t all = t->share.all_nodes, nodes = t->share.nodes;
  hx_vector *part = on_host(hx_vector_precision(whole), hx_vector_length(whole) / all * nodes);
  for (int64_t i = 0; i < hx_vector_length(part); i++)
    set(part, i, at(whole, i / nodes * all + t->node_of[i % nodes]));
  return part;
}

static hx_vector *share_by_element(const twins *t, const hx_vector *whole, int64_t size) {
  const int64_t all = t->share.all_elements * size, held = t->elements * size;
  hx_vector *part = on_host(hx_vector_precision(whole), hx_vector_length(whole) / all * held);
  for (int64_t i = 0; i < hx_vector_length(part); i++)
    set(part, i, at(whole, i / held * all + t->share.global_elements[i % held / size] * size + i % size));
  return part;
}

hx_vector *local_share_of(const twins *t, const hx_vector *whole) {
  return share_by_element(t, whole, t->element_nodes);
}

hx_vector *point_share_of(const twins *t, const hx_vector *whole) {
  return share_by_element(t, whole, hx_space_points(t->whole) / t->share.all_elements);
}

twin_operators twin_helmholtz(const twins *t, hx_helmholtz_options options) {
  twin_operators op = {.whole = helmholtz(t->whole, options)};
  const int64_t nodes = t->share.nodes, length = hx_operator_rows(op.whole) / t->share.all_nodes * nodes;
  if (options.mask) {
    bool *mask = zeroed(length, sizeof *mask);
    for (int64_t i = 0; i < length; i++)
      mask[i] = options.mask[i / nodes * t->share.all_nodes + t->node_of[i % nodes]];
    options.mask = mask;
  }
  if (options.diffusion_at_points)
    options.diffusion_at_points = point_share_of(t, options.diffusion_at_points);
  on_ranks(hx_operator_helmholtz(t->part, &options, &op.part));
  keep(op.part);
  return op;
}

twin_operators twin_convection(const twins *t, const hx_vector *velocity, int components) {
  twin_operators op = {0};
  hx_convection_options options = {.velocity = velocity, .components = components};
  ok(hx_operator_convection(t->whole, &options, &op.whole));
  options.velocity = share_of(t, velocity);
  on_ranks(hx_operator_convection(t->part, &options, &op.part));
  return (twin_operators){keep(op.whole), keep(op.part)};
}

twin_operators twin_sum(twin_operators a, twin_operators b) {
  twin_operators sum = {0};
  ok(hx_operator_sum(context, 2, (hx_operator *[]){a.whole, b.whole}, &sum.whole));
  on_ranks(hx_operator_sum(spread, 2, (hx_operator *[]){a.part, b.part}, &sum.part));
  return (twin_operators){keep(sum.whole), keep(sum.part)};
}
