// What the ranks of a context do together. With no transport there is one rank, and they work all the same.
//
// Each begins by sharing any rank's failure with all. After that none communicates again in this call, so
// code may return early from a local failure, as long as its call ends with hx_begin_together's agreement.
#ifndef HX_CORE_RANKS_COLLECTIVES_H
#define HX_CORE_RANKS_COLLECTIVES_H

#include "core/runtime/context.h"

static inline int hx_rank(const hx_context *context) {
  return context->transport ? context->transport->rank : 0;
}
static inline int hx_ranks(const hx_context *context) {
  return context->transport ? context->transport->size : 1;
}

// Each returns whether every rank is sound.
bool hx_reduce(hx_call *call, hx_consensus *consensus);
bool hx_agree(hx_call *call);

// The sum over the ranks; 0 after a failure.
uint64_t hx_count_together(hx_call *call, uint64_t count);

// A number that the ranks have in common, such as of components. One that cannot tell, having no nodes, gives
// 0.
int hx_common_count(hx_call *call, int count);

// hx_object_finish, once the ranks have agreed. The object may be NULL.
void *hx_object_finish_together(hx_call *call, void *object);

// The sums over the ranks of one or two accumulators on the device.
hx_consensus hx_sum_together(hx_call *call, int count, const hx_binned *sums);

// Items of `size` bytes. Each starts with an int32_t: the rank that it goes to, or that it came from.
typedef struct {
  void *items;
  int64_t count;
  size_t size;
} hx_mail;

static inline int32_t *hx_address_of(hx_mail mail, int64_t i) {
  return (int32_t *)((char *)mail.items + (size_t)i * mail.size);
}

// Zeroed items that last until the call ends. After a failure there are none.
hx_mail hx_mail_make(hx_call *call, int64_t count, size_t size);

// Sorts the mail by rank, keeping the order within each, and returns what arrives, in the same order.
hx_mail hx_route(hx_call *call, hx_mail mail);

// Every rank's count, and where its items start when all are end to end. False if they are 2^31 or more.
bool hx_divide(hx_call *call, int64_t count, hx_division *division, int64_t *total); // free division->counts

// all = every rank's items, end to end.
bool hx_collect(hx_call *call, const void *items, size_t size, hx_division division, void *all);

#endif
