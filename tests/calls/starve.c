#include "starve.h"

#include <search.h>
#include <stddef.h>
#include <stdint.h>

allocator heap = {.granted = -1};

bool is_refused(void) {
  if (heap.paused && *heap.paused) return false;
  heap.asked_again |= heap.has_failed;
  if (heap.granted < 0) return false;
  if (heap.granted-- > 0) return false;
  if (heap.stays_empty) heap.granted = 0;
  return heap.has_failed = true;
}

// The blocks that are counted. The library also frees some that a module has allocated unseen, such as plans.
static void *blocks;

static int compare(const void *a, const void *b) {
  return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void *count_in(void *block) {
  heap.live += block && tsearch(block, &blocks, compare);
  return block;
}

static void count_out(void *block) { heap.live -= tdelete(block, &blocks, compare) != NULL; }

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
  return is_refused() ? NULL : count_in(__real_calloc(count, size));
}

void *__wrap_realloc(void *old, size_t size) {
  void *block = is_refused() ? NULL : __real_realloc(old, size);
  if (block) count_out(old);
  return count_in(block);
}

void __wrap_free(void *block) {
  count_out(block);
  __real_free(block);
}
// NOLINTEND(bugprone-reserved-identifier)
