// Moves items among all the ranks of a context. Each call begins with an agreement.
#ifndef HX_CORE_RANKS_COLLECTIVES_H
#define HX_CORE_RANKS_COLLECTIVES_H

#include "core/runtime/agreement.h"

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

// Gives every rank the bytes of rank 0.
bool hx_broadcast(hx_call *call, void *bytes, size_t size);

// Refuses the call unless all ranks have the same value, such as a hash, of what is named.
bool hx_check_common(hx_call *call, uint64_t value, const char *what);

#endif
