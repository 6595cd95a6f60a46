// The one reduction among the ranks of a context. With no transport there is one rank, and it works all the
// same.
//
// It shares any rank's failure with all. After that none communicates again in this call, so code may return
// early from a local failure, as long as its call ends with hx_begin_together's agreement.
#ifndef HX_CORE_RUNTIME_AGREEMENT_H
#define HX_CORE_RUNTIME_AGREEMENT_H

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

// The components of the vector of that name, which must be the same on each rank that holds any of it. 0
// after a failure.
int hx_components_together(hx_call *call, int components, bool holds_any, const char *name);

// hx_object_finish, once the ranks have agreed. The object may be NULL.
void *hx_object_finish_together(hx_call *call, void *object);

// The sums over the ranks of one or two accumulators on the device.
hx_consensus hx_sum_together(hx_call *call, int count, const hx_binned *sums);

#endif
