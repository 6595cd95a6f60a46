// Finds which ranks hold the same things, given their global numbers. Each number goes to the rank that its
// hash picks, which introduces its holders to each other. So no rank needs an array of global size.
#ifndef HX_CORE_RANKS_RENDEZVOUS_H
#define HX_CORE_RANKS_RENDEZVOUS_H

#include "core/ranks/collectives.h"

// This rank's thing `index` is thing `other_index` of other_rank.
typedef struct {
  int32_t via, index, other_rank, other_index;
} hx_link;

// Mail of hx_link, one for each other holder of each number. A negative number is known to have none.
hx_mail hx_rendezvous(hx_call *call, int64_t count, const int64_t *numbers);

#endif
