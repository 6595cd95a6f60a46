// Lists that grow as records arrive, so that no count in a file's header sizes an allocation. Sorted, they
// are the reader's dictionaries.
#ifndef HX_MESH_LIST_H
#define HX_MESH_LIST_H

#include "core/runtime/report.h"

#define HX_LIST(type)                                                                                        \
  struct {                                                                                                   \
    type *at;                                                                                                \
    int64_t count, capacity;                                                                                 \
  }

// Does nothing once the call has failed.
#define HX_APPEND(report, list, ...)                                                                         \
  ((list).at = hx_list_grow(report, (list).at, (list).count, &(list).capacity, sizeof *(list).at),           \
   hx_ok(report) ? (void)((list).at[(list).count++] = (__VA_ARGS__)) : (void)0)

// The array with room for one more, or as it was if memory ran out.
void *hx_list_grow(hx_report *report, void *at, int64_t count, int64_t *capacity, size_t size);

typedef struct {
  int64_t key, value;
} hx_pair;

typedef HX_LIST(hx_pair) hx_pairs;

// For records that start with two int64_t, as a pair does: sorts by the first, then the second.
#define HX_SORT(list) hx_list_sort((list).at, (list).count, sizeof *(list).at)
void hx_list_sort(void *at, int64_t count, size_t size);

// The index of the first record of a sorted list whose key is not below this one.
#define HX_SEEK(list, key) hx_list_seek((list).at, (list).count, sizeof *(list).at, key)
int64_t hx_list_seek(const void *at, int64_t count, size_t size, int64_t key);

// Sorts pairs and drops repeats.
void hx_pairs_settle(hx_pairs *pairs);

// The pairs with one key are at [first, end) of a sorted list.
typedef struct {
  int64_t first, end;
} hx_range;

static inline hx_range hx_pairs_range(const hx_pairs *pairs, int64_t key) {
  return (hx_range){HX_SEEK(*pairs, key), HX_SEEK(*pairs, key + 1)};
}

#endif
