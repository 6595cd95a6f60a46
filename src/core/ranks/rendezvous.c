#include "core/ranks/rendezvous.h"

#include <stdlib.h>
#include <xxhash.h>

typedef struct {
  int32_t rank, index;
  int64_t number;
} claim;

static int by_number(const void *a, const void *b) {
  const int64_t x = ((const claim *)a)->number, y = ((const claim *)b)->number;
  return (x > y) - (x < y);
}

// Returns how many links the sorted claims make. links may be NULL, to count them.
static int64_t introduce(const claim *claims, int64_t count, hx_link *links) {
  int64_t made = 0;
  for (int64_t first = 0, end = 0; first < count; first = end) {
    while (end < count && claims[end].number == claims[first].number) end++;
    if (!links) made += (end - first) * (end - first - 1);
    for (int64_t i = first; links && i < end; i++)
      for (int64_t j = first; j < end; j++)
        if (j != i)
          links[made++] = (hx_link){claims[i].rank, claims[i].index, claims[j].rank, claims[j].index};
  }
  return made;
}

hx_mail hx_rendezvous(hx_call *call, int64_t count, const int64_t *numbers) {
  int64_t claimed = 0;
  for (int64_t i = 0; i < count; i++) claimed += numbers[i] >= 0;
  const hx_mail own = hx_mail_make(call, claimed, sizeof(claim));
  claim *next = own.items;
  for (int32_t i = 0; next && i < count; i++)
    if (numbers[i] >= 0)
      *next++ =
          (claim){(int32_t)(XXH3_64bits(&numbers[i], sizeof *numbers) % (uint64_t)hx_ranks(call->context)), i,
                  numbers[i]};
  const hx_mail claims = hx_route(call, own);
  if (claims.count) qsort(claims.items, (size_t)claims.count, claims.size, by_number);
  const hx_mail links = hx_mail_make(call, introduce(claims.items, claims.count, NULL), sizeof(hx_link));
  if (links.items) introduce(claims.items, claims.count, links.items);
  return hx_route(call, links);
}
