// Memory that a solver lends to one solve after another. A solve takes its pieces in order, and finds those
// of the last one in their places, so one that is like the last allocates nothing.
#ifndef HX_SOLVE_POOL_H
#define HX_SOLVE_POOL_H

#include "core/vector/vector.h"

// All zeros at first.
typedef struct {
  hx_context *context;
  hx_vector **vectors;    // of one length and precision
  hx_arena_array *blocks; // on the host
  int64_t vector_count, block_count, vectors_taken, blocks_taken;
  hx_arena arena;
  hx_scratch scalars; // where a solve takes small arrays on the device
} hx_pool;

// Begins a solve, to which all that was taken before is free.
void hx_pool_rewind(hx_pool *pool, hx_context *context);
void hx_pool_release(hx_pool *pool);

// Both return NULL after a failure.
hx_vector *hx_pool_vector(hx_pool *pool, hx_precision precision, int64_t length); // only a new one is +0
void *hx_pool_allocate(hx_pool *pool, int64_t count, size_t size);                // zeroed, on the host

#endif
