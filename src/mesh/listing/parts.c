#include "mesh/listing/parts.h"

#include <string.h>
#include <xxhash.h>

typedef struct {
  int32_t corners[8];
} key;

static key key_of(const hx_cell_part *part) {
  key sorted = {{-1, -1, -1, -1, -1, -1, -1, -1}};
  for (int c = 0; c < part->count; c++) {
    int i = c;
    for (; i > 0 && sorted.corners[i - 1] < part->corners[c]; i--) sorted.corners[i] = sorted.corners[i - 1];
    sorted.corners[i] = part->corners[c];
  }
  return sorted;
}

static int32_t *corners_of(const hx_part_table *parts, int64_t number) {
  return parts->corners + number * parts->width;
}

static size_t key_bytes(const hx_part_table *parts) { return parts->width * sizeof(int32_t); }

// The capacity is a power of two. Parts with one key follow each other from here, up to an empty slot.
static int32_t *first_slot(const hx_part_table *parts, const int32_t *corners) {
  return parts->slots + (XXH3_64bits(corners, key_bytes(parts)) & (uint64_t)(2 * parts->capacity - 1));
}

static int32_t *next_slot(const hx_part_table *parts, const int32_t *slot) {
  return parts->slots + ((slot - parts->slots + 1) & (2 * parts->capacity - 1));
}

// From a part with other corners it is infinite.
static double distance_to(const hx_part_table *parts, int32_t number, const key *sorted, hx_xyz bulge) {
  if (memcmp(corners_of(parts, number), sorted->corners, key_bytes(parts)) != 0) return HUGE_VAL;
  return parts->are_curved ? hx_xyz_distance(parts->bulges[number], bulge) : 0;
}

static bool grow(hx_report *report, hx_part_table *parts) {
  const int64_t capacity = parts->capacity ? 2 * parts->capacity : 16;
  int32_t *corners = hx_reallocate(report, parts->corners, capacity, key_bytes(parts));
  if (corners) parts->corners = corners;
  hx_xyz *bulges = parts->are_curved ? hx_reallocate(report, parts->bulges, capacity, sizeof *bulges) : NULL;
  if (bulges) parts->bulges = bulges;
  int32_t *slots = hx_ok(report) ? hx_allocate(report, 2 * capacity, sizeof *slots) : NULL;
  if (!slots) return false;
  hx_free(parts->slots);
  parts->slots = slots;
  parts->capacity = capacity;
  for (int32_t number = 0; number < parts->count; number++) {
    int32_t *slot = first_slot(parts, corners_of(parts, number));
    while (*slot) slot = next_slot(parts, slot);
    *slot = number + 1;
  }
  return true;
}

int32_t hx_parts_enter(hx_report *report, hx_part_table *parts, const hx_cell_part *part, double tolerance) {
  if (parts->count == parts->capacity && !grow(report, parts)) return HX_NO_PART;
  const key sorted = key_of(part);
  int32_t *slot = first_slot(parts, sorted.corners);
  for (; *slot; slot = next_slot(parts, slot)) {
    const double distance = distance_to(parts, *slot - 1, &sorted, part->bulge);
    if (distance <= tolerance && distance < HUGE_VAL) return *slot - 1;
  }
  memcpy(corners_of(parts, parts->count), sorted.corners, key_bytes(parts));
  if (parts->are_curved) parts->bulges[parts->count] = part->bulge;
  *slot = (int32_t)++parts->count;
  return *slot - 1;
}

int32_t hx_parts_find(const hx_part_table *parts, const hx_cell_part *part) {
  if (!parts->count) return HX_NO_PART;
  const key sorted = key_of(part);
  int32_t nearest = HX_NO_PART;
  double least = HUGE_VAL, second = HUGE_VAL;
  for (const int32_t *slot = first_slot(parts, sorted.corners); *slot; slot = next_slot(parts, slot)) {
    const double distance = distance_to(parts, *slot - 1, &sorted, part->bulge);
    second = fmin(second, fmax(least, distance));
    if (distance < least) {
      least = distance;
      nearest = *slot - 1;
    }
  }
  return nearest == HX_NO_PART || second > 2 * least ? nearest : HX_UNCLEAR_PART;
}

hx_cell_part hx_parts_get(const hx_part_table *parts, int32_t number) {
  hx_cell_part part = {0};
  if (parts->are_curved) part.bulge = parts->bulges[number];
  for (; part.count < parts->width && corners_of(parts, number)[part.count] >= 0; part.count++)
    part.corners[part.count] = corners_of(parts, number)[part.count];
  return part;
}

void hx_parts_clear(hx_part_table *parts) {
  hx_free(parts->corners);
  hx_free(parts->bulges);
  hx_free(parts->slots);
}
