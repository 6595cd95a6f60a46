// Restrictions from global numbers, and what a rank owns of one.
#include "core/element/restriction.h"

#include <inttypes.h>
#include <xxhash.h>

hx_restriction *hx_restriction_make_shared(hx_call *call, const hx_numbering *numbering,
                                           hx_restriction_options options) {
  hx_sharing *sharing = hx_sharing_make(call, numbering);
  if (!sharing) return NULL;
  const int components = options.components ? options.components : 1;
  hx_restriction *restriction = hx_restriction_make(
      call->context,
      &(hx_restriction_options){numbering->elements, numbering->element_nodes, numbering->offsets,
                                .length = components * numbering->nodes, .components = components,
                                .signs = options.signs, .tridiagonal = options.tridiagonal});
  if (restriction) restriction->sharing = sharing;
  else hx_sharing_release(sharing, call->context->device);
  return restriction;
}

static bool check_global(hx_report *report, const hx_restriction_options *o) {
  return HX_REQUIRE(
             report, !o->offsets && !o->length && !o->component_stride && !o->base,
             "with global numbers on any rank, leave offsets, length, component_stride and base unset") &&
         HX_REQUIRE(report, o->global_nodes || o->elements == 0, "global_nodes is NULL") &&
         HX_REQUIRE(report, o->global_elements || o->elements == 0, "global_elements is NULL");
}

// Through a hash table with linear probing.
bool hx_number_by_first_use(hx_call *call, int64_t elements, int64_t element_nodes, const int64_t *given,
                            hx_numbering *n) {
  const int64_t entries = elements * element_nodes, buckets = 2 * entries + 1;
  int64_t *names = hx_call_allocate(call, entries, sizeof *names);
  *n = (hx_numbering){elements, element_nodes, .offsets = hx_call_allocate(call, entries, sizeof(int32_t)),
                      .global_nodes = names};
  int32_t *table =
      hx_ok(call->report) ? hx_allocate(call->report, buckets, sizeof *table) : NULL; // nodes, from 1
  for (int64_t i = 0; table && i < entries; i++) {
    if (!HX_REQUIRE(call->report, given[i] >= 0, "global_nodes[%" PRId64 "][%" PRId64 "] is %" PRId64,
                    i / n->element_nodes, i % n->element_nodes, given[i]))
      break;
    int64_t bucket = (int64_t)(XXH3_64bits(&given[i], sizeof *given) % (uint64_t)buckets);
    while (table[bucket] && names[table[bucket] - 1] != given[i]) bucket = (bucket + 1) % buckets;
    if (!table[bucket]) {
      names[n->nodes] = given[i];
      table[bucket] = (int32_t)++n->nodes;
    }
    n->offsets[i] = table[bucket] - 1;
  }
  hx_free(table);
  return hx_ok(call->report);
}

hx_restriction *hx_restriction_make_global(hx_call *call, const hx_restriction_options *options) {
  hx_numbering numbering;
  if (!check_global(call->report, options) ||
      !hx_number_by_first_use(call, options->elements, options->element_nodes, options->global_nodes,
                              &numbering))
    return NULL;
  numbering.global_elements = options->global_elements;
  return hx_restriction_make_shared(call, &numbering, *options);
}

bool hx_check_global_numbers(const hx_restriction *restriction) {
  hx_context *context = restriction->object.context;
  return HX_REQUIRE(&context->report, restriction->sharing || hx_ranks(context) == 1,
                    "on several ranks, the restriction needs global_nodes and global_elements");
}

static hx_share share_of(const hx_restriction *restriction) {
  const hx_context *context = restriction->object.context;
  const hx_sharing *s = restriction->sharing;
  const int64_t nodes = restriction->length / restriction->components;
  if (!s) return (hx_share){nodes, nodes, .all_nodes = nodes, .all_elements = restriction->elements};
  const hx_neighbours *neighbours = &s->exchange.neighbours;
  return (hx_share){nodes,
                    s->owned,
                    s->first_nodes[hx_rank(context)],
                    s->first_nodes[hx_ranks(context)],
                    s->all_elements,
                    s->global_elements,
                    neighbours->count,
                    neighbours->send_starts[neighbours->count]};
}

hx_status hx_restriction_get_share_sized(const hx_restriction *restriction, hx_share *share, size_t size) {
  hx_call call;
  if (hx_begin(&call, restriction, __func__) && HX_GIVEN(call.report, share)) {
    const hx_share own = share_of(restriction);
    hx_write_results(share, size, &own, sizeof own);
  }
  return hx_end(&call);
}
