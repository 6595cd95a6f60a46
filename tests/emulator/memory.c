// Device memory: poisoned when it is allocated and released, between two guard zones.
#include "emulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct allocation {
  allocation *next;
  size_t size;
  _Alignas(16) char zones[]; // a guard, the bytes, a guard
};

void emulator_abort(const char *fault) {
  fprintf(stderr, "emulator: %s\n", fault);
  abort();
}

static bool is_poison(const char *guard) {
  unsigned char changes = 0;
  for (int i = 0; i < GUARD_BYTES; i++) changes |= (unsigned char)guard[i] ^ POISON;
  return !changes;
}

bool is_guarded(const char *bytes, size_t size) {
  return is_poison(bytes - GUARD_BYTES) && is_poison(bytes + size);
}

void *memory_allocate(hx_report *report, allocation **list, size_t bytes) {
  allocation *made = hx_allocate(report, 1, sizeof *made + bytes + 2 * GUARD_BYTES);
  if (!made) return NULL;
  *made = (allocation){*list, bytes};
  memset(made->zones, POISON, bytes + 2 * GUARD_BYTES);
  *list = made;
  return made->zones + GUARD_BYTES;
}

void memory_release(allocation **list, void *memory) {
  while (*list && (*list)->zones + GUARD_BYTES != memory) list = &(*list)->next;
  allocation *found = *list;
  if (!found) emulator_abort("memory was released that this device does not hold");
  if (!is_guarded(memory, found->size)) emulator_abort("the host wrote outside an array on the device");
  memset(memory, POISON, found->size);
  *list = found->next;
  hx_free(found);
}

void memory_check(hx_report *report, allocation *list, const char *culprit) {
  for (allocation *a = list; a; a = a->next) {
    if (is_guarded(a->zones + GUARD_BYTES, a->size)) continue;
    hx_fail(report, HX_ERROR_DEVICE, "%s: a write outside an array of %zu bytes", culprit, a->size);
    memset(a->zones, POISON, GUARD_BYTES);
    memset(a->zones + GUARD_BYTES + a->size, POISON, GUARD_BYTES);
  }
}
