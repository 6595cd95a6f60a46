#include "core/runtime/arena.h"

void *hx_take_bytes(hx_scratch *s, int64_t bytes) {
  if (s->taken == HX_ARENA_DEPTH) {
    hx_fail(s->device->report, HX_ERROR_MEMORY, "more than %d scratch arrays are in use", HX_ARENA_DEPTH);
    return NULL;
  }
  hx_arena_array *array = &s->arena->arrays[s->taken++];
  if (!array->memory || array->bytes < bytes) {
    hx_device_release(s->device, array->memory);
    *array = (hx_arena_array){hx_device_allocate(s->device, bytes, 1), bytes};
  }
  return array->memory;
}

static void release_staging(hx_arena *arena) {
  hx_device *device = arena->device;
  if (arena->staging.memory && device->backend->release_pinned)
    device->backend->release_pinned(device, arena->staging.memory);
  else hx_free(arena->staging.memory);
}

void *hx_staging(hx_arena *arena, int64_t bytes) {
  hx_device *device = arena->device;
  if (hx_ok(device->report) && (!arena->staging.memory || arena->staging.bytes < bytes)) {
    release_staging(arena);
    arena->staging.memory = device->backend->allocate_pinned
                                ? device->backend->allocate_pinned(device, (size_t)bytes)
                                : hx_allocate(device->report, bytes, 1);
    arena->staging.bytes = bytes;
  }
  return arena->staging.memory;
}

void hx_arena_clear(hx_arena *arena) {
  release_staging(arena);
  for (int n = 0; n < HX_ARENA_DEPTH; n++) hx_device_release(arena->device, arena->arrays[n].memory);
  *arena = (hx_arena){.device = arena->device};
}

// A batch stays in its threads' caches on a CPU, and fills a GPU.
hx_batch hx_batch_at(const hx_device *device, int64_t elements, int64_t size, int64_t first) {
  const int64_t threads = device->threads ? device->threads : 1;
  const int64_t entries = device->backend->memory == HX_HOST ? threads << 14 : 1 << 22;
  const int64_t most = size < entries ? entries / size : 1, left = elements - first;
  return (hx_batch){first, !hx_ok(device->report) ? 0 : left < most ? left : most};
}
