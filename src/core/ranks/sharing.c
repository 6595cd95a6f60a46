// Finds a restriction's joints, their owners, and the exchange that sums them.
#include "core/ranks/sharing.h"
#include "core/ranks/rendezvous.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  hx_parcel parcel; // once it has arrived, value is its place in the receiver's values
  int32_t node;     // at the receiver
  hx_key key;
} contribution;

typedef struct {
  hx_call *call;
  const hx_numbering *numbering;
  hx_sharing *sharing;
  hx_link *links;       // sorted by node
  int32_t *link_starts; // [node + 1]
  bool *is_ghost;       // [node]
  int32_t *renumbered;  // [node]
} builder;

static int32_t links_of(const builder *b, int32_t node) {
  return b->link_starts[node + 1] - b->link_starts[node];
}

static bool check_elements(hx_call *call, const hx_numbering *n) {
  for (int64_t e = 0; e < n->elements; e++)
    if (!HX_REQUIRE(call->report, n->global_elements[e] >= 0, "global_elements[%" PRId64 "] is %" PRId64, e,
                    n->global_elements[e]))
      return false;
  const hx_mail twins = hx_rendezvous(call, n->elements, n->global_elements);
  const hx_link *first = twins.items;
  return HX_REQUIRE(call->report, twins.count == 0, "the global element %" PRId64 " is also on rank %" PRId32,
                    n->global_elements[first->index], first->other_rank) &&
         hx_ok(call->report);
}

static int by_index(const void *a, const void *b) {
  return ((const hx_link *)a)->index - ((const hx_link *)b)->index;
}

static bool find_links(builder *b) {
  const hx_numbering *n = b->numbering;
  const hx_mail links = hx_rendezvous(b->call, n->nodes, n->global_nodes);
  b->links = links.items;
  b->link_starts = hx_call_allocate(b->call, n->nodes + 1, sizeof *b->link_starts);
  if (!b->link_starts || !b->links) return false;
  qsort(b->links, (size_t)links.count, links.size, by_index);
  for (int64_t i = 0; i < links.count; i++) b->link_starts[b->links[i].index + 1]++;
  for (int64_t node = 0; node < n->nodes; node++) b->link_starts[node + 1] += b->link_starts[node];
  for (int64_t slot = 0; slot < n->elements * n->element_nodes; slot++)
    if (links_of(b, n->offsets[slot])) b->sharing->rim = slot / n->element_nodes + 1;
  return true;
}

static bool find_exports(builder *b) {
  const hx_numbering *n = b->numbering;
  hx_sharing *s = b->sharing;
  int32_t *holder = hx_allocate(b->call->report, n->nodes, sizeof *holder); // the latest element, from 1
  bool *is_joint = hx_allocate(b->call->report, n->nodes, sizeof *is_joint);
  const int32_t *node = n->offsets, *end = n->offsets + n->elements * n->element_nodes;
  for (int32_t e = 0; holder && is_joint && e < n->elements; e++)
    for (int64_t l = 0; l < n->element_nodes; l++, holder[*node++] = e + 1) {
      const int32_t last = holder[*node] - 1;
      is_joint[*node] |=
          last < 0 ? links_of(b, *node) > 0
                   : n->global_elements[last] > n->global_elements[e] || (last < s->rim && e >= s->rim);
    }
  for (node = n->offsets; is_joint && node < end; node++) s->exchange.own += is_joint[*node];
  int32_t *next = s->exports = hx_allocate(b->call->report, s->exchange.own, sizeof *s->exports);
  for (node = n->offsets; next && is_joint && node < end; node++)
    if (is_joint[*node]) *next++ = (int32_t)(node - n->offsets);
  hx_free(is_joint);
  hx_free(holder);
  return hx_ok(b->call->report);
}

static contribution own_contribution(const builder *b, int32_t export) {
  const hx_numbering *n = b->numbering;
  const int32_t slot = b->sharing->exports[export];
  return (contribution){{hx_rank(b->call->context), export},
                        n->offsets[slot],
                        {n->global_elements[slot / n->element_nodes], (int32_t)(slot % n->element_nodes)}};
}

// Announces each export to the other holders of its node, and returns their announcements.
static hx_mail connect(builder *b) {
  hx_exchange *exchange = &b->sharing->exchange;
  int64_t count = 0;
  for (int32_t i = 0; i < exchange->own; i++) count += links_of(b, own_contribution(b, i).node);
  const hx_mail sent = hx_mail_make(b->call, count, sizeof(contribution));
  contribution *next = sent.items;
  for (int32_t i = 0; next && i < exchange->own; i++) {
    const contribution own = own_contribution(b, i);
    for (int32_t k = b->link_starts[own.node]; k < b->link_starts[own.node + 1]; k++)
      *next++ = (contribution){{b->links[k].other_rank, i}, b->links[k].other_index, own.key};
  }
  const hx_mail arrived = hx_route(b->call, sent);
  hx_exchange_connect(exchange, b->call->context->device, sent, arrived);
  return arrived;
}

static int in_summing_order(const void *a, const void *b) {
  const contribution *x = a, *y = b;
  if (x->node != y->node) return x->node - y->node;
  if (x->key.element != y->key.element) return x->key.element < y->key.element ? -1 : 1;
  return x->key.node - y->key.node;
}

// Sets the joints, still in their old numbers, with all of their map but the nodes.
static bool order_sums(builder *b, hx_mail arrived) {
  hx_call *call = b->call;
  hx_sharing *s = b->sharing;
  const int64_t own = s->exchange.own, count = own + arrived.count;
  contribution *all = hx_mail_make(call, count, sizeof *all).items;
  int32_t *starts = hx_call_allocate(call, count + 1, sizeof *starts),
          *slots = hx_call_allocate(call, count, sizeof *slots);
  b->is_ghost = hx_call_allocate(call, s->nodes, sizeof *b->is_ghost);
  if (!all || !starts || !slots || !b->is_ghost) return false;
  for (int32_t i = 0; i < count; i++) {
    all[i] = i < own ? own_contribution(b, i) : ((const contribution *)arrived.items)[i - own];
    all[i].parcel.value = i;
  }
  qsort(all, (size_t)count, sizeof *all, in_summing_order);
  int64_t rows = 0;
  for (int32_t i = 0; i < count; i++) {
    if (i == 0 || all[i].node != all[i - 1].node) rows++;
    starts[rows] = i + 1;
    slots[i] = all[i].parcel.value;
  }
  s->joints = hx_allocate(call->report, rows, sizeof *s->joints);
  s->first_keys = hx_allocate(call->report, rows, sizeof *s->first_keys);
  for (int64_t row = 0; s->joints && s->first_keys && row < rows; row++) {
    const contribution *first = &all[starts[row]];
    s->joints[row] = first->node;
    s->first_keys[row] = first->key;
    b->is_ghost[first->node] = first->parcel.value >= own;
  }
  hx_device *device = call->context->device;
  s->exchange.map = (hx_node_map){rows, NULL, hx_device_clone(device, starts, rows + 1, sizeof *starts),
                                  .slots = hx_device_clone(device, slots, count, sizeof *slots)};
  for (int32_t row = 0; row <= rows; row++) starts[row] = row;
  s->device_counting = hx_device_clone(device, starts, rows + 1, sizeof *starts);
  return hx_ok(call->report);
}

static bool renumber(builder *b) {
  const hx_numbering *n = b->numbering;
  hx_sharing *s = b->sharing;
  int32_t *number = b->renumbered = hx_call_allocate(b->call, n->nodes, sizeof *number);
  if (!number) return false;
  for (int64_t node = 0; node < n->nodes; node++) s->owned += !b->is_ghost[node];
  int32_t next[2] = {0, (int32_t)s->owned};
  for (int64_t node = 0; node < n->nodes; node++) number[node] = next[b->is_ghost[node]]++;
  for (int64_t slot = 0; slot < n->elements * n->element_nodes; slot++)
    n->offsets[slot] = number[n->offsets[slot]];
  for (int64_t row = 0; row < s->exchange.map.rows; row++) s->joints[row] = number[s->joints[row]];
  return true;
}

// Each owner tells the other holders its number for the node, and all ranks how many it owns.
static void find_homes(builder *b) {
  typedef struct {
    hx_home home;
    int32_t ghost; // in the receiver's old numbers
  } deed;
  hx_call *call = b->call;
  hx_sharing *s = b->sharing;
  hx_mail sent = hx_mail_make(call, b->link_starts[s->nodes], sizeof(deed));
  const hx_link *end = b->links + sent.count;
  sent.count = 0;
  for (const hx_link *link = b->links; link < end; link++)
    if (!b->is_ghost[link->index])
      ((deed *)sent.items)[sent.count++] =
          (deed){{link->other_rank, b->renumbered[link->index]}, link->other_index};
  s->homes = hx_allocate(call->report, s->nodes - s->owned, sizeof *s->homes);
  const hx_mail arrived = hx_route(call, sent);
  const deed *deeds = arrived.items;
  for (int64_t i = 0; i < arrived.count; i++)
    s->homes[b->renumbered[deeds[i].ghost] - s->owned] = deeds[i].home;

  const int ranks = hx_ranks(call->context);
  hx_division each = {0};
  int64_t total = 0;
  s->first_nodes = hx_allocate(call->report, ranks + 1, sizeof *s->first_nodes);
  if (hx_divide(call, 1, &each, &total) &&
      hx_collect(call, &s->owned, sizeof s->owned, each, s->first_nodes + 1))
    for (int rank = 0; rank < ranks; rank++) s->first_nodes[rank + 1] += s->first_nodes[rank];
  hx_free(each.counts);
}

static hx_sharing *make(hx_call *call, const hx_numbering *numbering, const hx_sharing *whole) {
  hx_device *device = call->context->device;
  hx_sharing *s = hx_allocate(call->report, 1, sizeof *s);
  if (!s) return NULL;
  *s = whole ? (hx_sharing){whole, .owned = whole->owned, .first_nodes = whole->first_nodes,
                            .homes = whole->homes}
             : (hx_sharing){.layout = s};
  builder b = {call, numbering, .sharing = s};
  s->nodes = numbering->nodes;
  s->global_elements = hx_allocate(call->report, numbering->elements, sizeof *s->global_elements);
  if (s->global_elements && numbering->elements)
    memcpy(s->global_elements, numbering->global_elements, numbering->elements * sizeof *s->global_elements);
  s->all_elements = (int64_t)hx_count_together(call, (uint64_t)numbering->elements);
  if (check_elements(call, numbering) && find_links(&b) && find_exports(&b) && order_sums(&b, connect(&b)) &&
      !whole && renumber(&b))
    find_homes(&b);
  s->exchange.map.nodes = hx_device_clone(device, s->joints, s->exchange.map.rows, sizeof *s->joints);
  s->device_exports = hx_device_clone(device, s->exports, s->exchange.own, sizeof *s->exports);
  if (hx_ok(call->report)) return s;
  hx_sharing_release(s, device);
  return NULL;
}

hx_sharing *hx_sharing_make(hx_call *call, const hx_numbering *numbering) {
  return make(call, numbering, NULL);
}

// Only a joint of the whole can be on another rank.
hx_sharing *hx_sharing_make_part(hx_call *call, const hx_sharing *whole, hx_numbering part) {
  int64_t *numbers = hx_call_allocate(call, whole->nodes, sizeof *numbers);
  if (!numbers) return NULL;
  for (int64_t node = 0; node < whole->nodes; node++) numbers[node] = -1;
  for (int64_t row = 0; row < whole->exchange.map.rows; row++)
    numbers[whole->joints[row]] = hx_global_node(whole, hx_rank(call->context), whole->joints[row]);
  part.nodes = whole->nodes;
  part.global_nodes = numbers;
  return make(call, &part, whole);
}

void hx_sharing_release(hx_sharing *sharing, hx_device *device) {
  if (!sharing) return;
  hx_exchange_release(&sharing->exchange, device);
  hx_device_release(device, sharing->device_exports);
  hx_device_release(device, sharing->device_counting);
  if (sharing->layout == sharing) {
    hx_free(sharing->first_nodes);
    hx_free(sharing->homes);
  }
  void *const arrays[] = {sharing->global_elements, sharing->exports, sharing->joints, sharing->first_keys,
                          sharing};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) hx_free(arrays[i]);
}
