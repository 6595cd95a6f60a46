#include "solve/pool.h"

#include <string.h>

void hx_pool_rewind(hx_pool *pool, hx_context *context) {
  pool->context = context;
  pool->vectors_taken = pool->blocks_taken = 0;
  pool->arena.device = context->device;
  pool->scalars = hx_scratch_of(&pool->arena, HX_F64);
}

void hx_pool_release(hx_pool *pool) {
  for (int64_t i = 0; i < pool->vector_count; i++) hx_release(pool->vectors[i]);
  for (int64_t i = 0; i < pool->block_count; i++) hx_free(pool->blocks[i].memory);
  hx_free(pool->vectors);
  hx_free(pool->blocks);
  if (pool->context) hx_arena_clear(&pool->arena);
}

hx_vector *hx_pool_vector(hx_pool *pool, hx_precision precision, int64_t length) {
  const int64_t count = pool->vector_count;
  if (pool->vectors_taken == count) {
    hx_vector **vectors =
        hx_reallocate(&pool->context->report, pool->vectors, count + 1, sizeof(hx_vector *));
    if (!vectors) return NULL;
    pool->vectors = vectors;
    vectors[count] = hx_vector_make(pool->context, precision, length);
    if (!vectors[count]) return NULL;
    pool->vector_count++;
  }
  return pool->vectors[pool->vectors_taken++];
}

void *hx_pool_allocate(hx_pool *pool, int64_t count, size_t size) {
  hx_report *report = &pool->context->report;
  if (pool->blocks_taken == pool->block_count) {
    hx_arena_array *blocks = hx_reallocate(report, pool->blocks, pool->block_count + 1, sizeof *blocks);
    if (!blocks) return NULL;
    pool->blocks = blocks;
    blocks[pool->block_count++] = (hx_arena_array){0};
  }
  hx_arena_array *block = &pool->blocks[pool->blocks_taken++];
  const int64_t bytes = count * (int64_t)size;
  if (block->memory && block->bytes >= bytes) return memset(block->memory, 0, (size_t)bytes);
  hx_free(block->memory);
  *block = (hx_arena_array){hx_allocate(report, count, size), bytes};
  return block->memory;
}
