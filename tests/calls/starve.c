#include "starve.h"

#include <stddef.h>

allocator heap = {.granted = -1};

bool is_refused(void) {
  if (heap.paused && *heap.paused) return false;
  heap.asked_again |= heap.has_failed;
  if (heap.granted < 0) return false;
  if (heap.granted-- > 0) return false;
  if (heap.stays_empty) heap.granted = 0;
  return heap.has_failed = true;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the linker's. Modules call them too.
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
void __real_free(void *block);
#pragma GCC visibility push(default)
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *old, size_t size);
void __wrap_free(void *block);
#pragma GCC visibility pop

void *__wrap_calloc(size_t count, size_t size) {
  void *block = is_refused() ? NULL : __real_calloc(count, size);
  heap.live += block != NULL;
  return block;
}

void *__wrap_realloc(void *old, size_t size) { return is_refused() ? NULL : __real_realloc(old, size); }

void __wrap_free(void *block) {
  heap.live -= block != NULL;
  __real_free(block);
}
// NOLINTEND(bugprone-reserved-identifier)
