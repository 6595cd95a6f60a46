// Two facets meet if they have the same set of nodes, which a hash of 127 bits stands for. Half of it
// introduces them, and they then trade the rest, with their positions.
#include "core/element/facets.h"
#include "core/ranks/rendezvous.h"

#include <math.h>
#include <xxhash.h>

typedef struct {
  int32_t rank, to, from; // the facets
  uint64_t hash[2];
  int64_t element; // global
  double middle[3], thickness;
} card;

// With plain offsets, no other rank holds the node.
static XXH128_hash_t hash_node(const hx_restriction *r, int32_t node) {
  const int rank = hx_rank(r->object.context);
  const int64_t name[2] = {r->sharing ? hx_global_node(r->sharing, rank, node) : node,
                           r->sharing ? -1 : rank};
  return XXH3_128bits(name, sizeof name);
}

// The mean of a coordinate over a facet's nodes.
static double middle_of(const hx_space *space, int64_t element, int side, int i) {
  const int d = space->basis->dimension;
  const hx_walk walk = hx_patch_walk(hx_patch_facet(d, element, side), d, space->shape->nodes - 1, true);
  const double *x =
      space->coordinates + i * space->restriction->elements * hx_basis_element_nodes(space->shape);
  double sum = 0;
  for (int b = 0; b < walk.count[1]; b++)
    for (int a = 0; a < walk.count[0]; a++) sum += x[hx_walk_at(&walk, a, b, 0)];
  return sum / (walk.count[0] * walk.count[1]);
}

static card card_of(const hx_space *space, int32_t facet) {
  const hx_restriction *r = space->restriction;
  const int d = space->basis->dimension, element = facet / (2 * d), side = facet % (2 * d);
  const hx_walk walk = hx_patch_walk(hx_patch_facet(d, element, side), d, space->basis->nodes - 1, true);
  card own = {.from = facet, .element = hx_global_element(r, element)};
  for (int b = 0; b < walk.count[1]; b++)
    for (int a = 0; a < walk.count[0]; a++) {
      const XXH128_hash_t hash = hash_node(r, r->offsets[hx_walk_at(&walk, a, b, 0)]);
      own.hash[0] += hash.low64;
      own.hash[1] += hash.high64;
    }
  for (int i = 0; i < d; i++) {
    own.middle[i] = middle_of(space, element, side, i);
    own.thickness += fabs(own.middle[i] - middle_of(space, element, side ^ 1, i));
  }
  return own;
}

// The sides of a seam are an element or more apart.
static void meet(const card *own, const card *other, hx_neighbour *neighbour) {
  if (own->hash[1] != other->hash[1] || neighbour->contact == HX_CONTACT_INNER) return;
  double distance = 0;
  for (int i = 0; i < 3; i++) distance += fabs(own->middle[i] - other->middle[i]);
  *neighbour = (hx_neighbour){
      .contact =
          distance < 1e-3 * fmin(own->thickness, other->thickness) ? HX_CONTACT_INNER : HX_CONTACT_SEAM,
      .is_lower = own->element != other->element ? own->element < other->element : own->from < other->from,
      .rank = other->rank,
      .facet = other->from};
}

static int64_t facets_of(const hx_space *space) {
  return space->restriction->elements * 2 * space->basis->dimension;
}

// With one node an element, none is on a facet.
static void find_neighbours(hx_call *call, const hx_space *space, hx_neighbour *neighbours) {
  const int64_t count = space->basis->nodes > 1 ? facets_of(space) : 0;
  card *cards = hx_mail_make(call, count, sizeof *cards).items;
  int64_t *numbers = hx_call_allocate(call, count, sizeof *numbers);
  if (!cards || !numbers) return;
  for (int32_t f = 0; f < count; f++) {
    cards[f] = card_of(space, f);
    numbers[f] = (int64_t)(cards[f].hash[0] >> 1);
  }
  const hx_mail links = hx_rendezvous(call, count, numbers),
                sent = hx_mail_make(call, links.count, sizeof *cards);
  for (int64_t i = 0; i < sent.count; i++) {
    const hx_link link = ((const hx_link *)links.items)[i];
    card *copy = (card *)sent.items + i;
    *copy = cards[link.index];
    copy->rank = link.other_rank;
    copy->to = link.other_index;
  }
  const hx_mail arrived = hx_route(call, sent);
  for (int64_t i = 0; i < arrived.count; i++) {
    const card *other = (const card *)arrived.items + i;
    meet(&cards[other->to], other, &neighbours[other->to]);
  }
}

const hx_neighbour *hx_space_neighbours(hx_space *space) {
  hx_call *call = space->object.context->call;
  if (!space->groups.neighbours) {
    hx_neighbour *neighbours = hx_allocate(call->report, facets_of(space), sizeof *neighbours);
    if (neighbours) find_neighbours(call, space, neighbours);
    if (hx_agree(call)) space->groups.neighbours = neighbours; // on all ranks or none
    else hx_free(neighbours);
  }
  return hx_ok(call->report) ? space->groups.neighbours : NULL;
}

const bool *hx_marked_across(hx_space *space, const bool *marks) {
  hx_call *call = space->object.context->call;
  const hx_neighbour *neighbours = hx_space_neighbours(space);
  bool *across = hx_call_allocate(call, facets_of(space), sizeof *across);
  hx_mail sent = hx_mail_make(call, facets_of(space), sizeof(hx_parcel));
  hx_parcel *parcels = sent.items;
  if (!neighbours || !across || !parcels) return NULL;
  sent.count = 0;
  for (int64_t f = 0; f < facets_of(space); f++)
    if (marks[f] && neighbours[f].contact == HX_CONTACT_INNER)
      parcels[sent.count++] = (hx_parcel){neighbours[f].rank, neighbours[f].facet};
  const hx_mail arrived = hx_route(call, sent);
  for (int64_t i = 0; i < arrived.count; i++) across[((const hx_parcel *)arrived.items)[i].value] = true;
  return hx_ok(call->report) ? across : NULL;
}
