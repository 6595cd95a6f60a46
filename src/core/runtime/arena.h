// Scratch memory on a device, and the batches of elements that keep it small.
//
// An arena is a stack of arrays that grow on demand and then stay, so that repeating a call allocates
// nothing. An hx_scratch is a place in that stack. It is passed by value, so what a function takes is free
// again when it returns:
//
//     static void work(hx_scratch s, ...) {
//       void *first = hx_take(&s, n);
//       helper(s, first, ...); // takes its own arrays past `first`
//     }
#ifndef HX_CORE_RUNTIME_ARENA_H
#define HX_CORE_RUNTIME_ARENA_H

#include "core/runtime/device.h"

enum { HX_ARENA_DEPTH = 224 };

typedef struct {
  void *memory;
  int64_t bytes;
} hx_arena_array;

typedef struct {
  hx_device *device;
  hx_arena_array arrays[HX_ARENA_DEPTH], staging;
} hx_arena;

void hx_arena_clear(hx_arena *arena);

// The arena's one array on the host, pinned if the back end can.
void *hx_staging(hx_arena *arena, int64_t bytes);

typedef struct {
  hx_device *device;
  hx_precision precision;
  hx_arena *arena;
  int taken;
} hx_scratch;

// The bottom of an arena that no caller is using.
static inline hx_scratch hx_scratch_of(hx_arena *arena, hx_precision precision) {
  return (hx_scratch){.device = arena->device, .precision = precision, .arena = arena};
}

// Not zeroed. After a failure it may be NULL.
void *hx_take_bytes(hx_scratch *s, int64_t bytes);

static inline void *hx_take(hx_scratch *s, int64_t reals) {
  return hx_take_bytes(s, reals * (int64_t)hx_real_size(s->precision));
}

// ---- Batches

// Elements first .. first + count - 1.
typedef struct {
  int64_t first, count;
} hx_batch;

// The batch that starts at `first`, for elements of `size` entries. It is empty at the end, and after a
// failure.
hx_batch hx_batch_at(const hx_device *device, int64_t elements, int64_t size, int64_t first);

#define HX_EACH_BATCH(b, device, elements, size)                                                             \
  for (hx_batch b = hx_batch_at(device, elements, size, 0); (b).count;                                       \
       (b) = hx_batch_at(device, elements, size, (b).first + (b).count))

#endif
