#include "mesh/list.h"

#include <stdlib.h>

void *hx_list_grow(hx_report *report, void *at, int64_t count, int64_t *capacity, size_t size) {
  if (count < *capacity || !hx_ok(report)) return at;
  const int64_t wanted = 2 * count + 16;
  void *grown = hx_reallocate(report, at, wanted, size);
  if (!grown) return at;
  *capacity = wanted;
  return grown;
}

static int compare(const void *left, const void *right) {
  const int64_t *a = left, *b = right;
  const int i = a[0] == b[0];
  return (a[i] > b[i]) - (a[i] < b[i]);
}

void hx_list_sort(void *at, int64_t count, size_t size) {
  const char *records = at;
  int64_t sorted = 1;
  while (sorted < count && compare(records + (sorted - 1) * size, records + sorted * size) <= 0) sorted++;
  if (sorted < count) qsort(at, (size_t)count, size, compare);
}

int64_t hx_list_seek(const void *at, int64_t count, size_t size, int64_t key) {
  int64_t low = 0, high = count;
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    const void *record = (const char *)at + middle * size;
    if (*(const int64_t *)record < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

void hx_pairs_settle(hx_pairs *pairs) {
  HX_SORT(*pairs);
  int64_t kept = 0;
  for (int64_t i = 0; i < pairs->count; i++)
    if (!kept || compare(&pairs->at[kept - 1], &pairs->at[i])) pairs->at[kept++] = pairs->at[i];
  pairs->count = kept;
}
