#include "core/element/node_map.h"
#include "point/shape.h"

#include <inttypes.h>

void hx_node_map_release(hx_device *device, hx_node_map *map) {
  hx_device_release(device, map->nodes);
  hx_device_release(device, map->starts);
  hx_device_release(device, map->slots);
  *map = (hx_node_map){0};
}

// Which local nodes a map takes: slot[l] among `slots` an element, or -1. NULL takes all, in their order.
typedef struct {
  const int *slot;
  int64_t slots;
} selection;

// How often the selection holds each node; [span].
static int32_t *count_nodes(const hx_restriction *r, selection chosen) {
  int32_t *count = hx_allocate(&r->object.context->report, r->span, sizeof *count);
  const int32_t *offsets = r->offsets;
  for (int64_t e = 0; count && e < r->elements; e++, offsets += r->element_nodes)
    for (int64_t l = 0; l < r->element_nodes; l++) count[offsets[l]] += !chosen.slot || chosen.slot[l] >= 0;
  return count;
}

// A row for each node that the selection holds. It uses up count. If `repeats` is given, it learns whether
// some row has two slots of one element.
static hx_node_map sort_rows(const hx_restriction *r, selection chosen, int32_t *count, bool *repeats) {
  hx_device *device = r->object.context->device;
  const int64_t entries = r->elements * chosen.slots;
  hx_node_map map = {0};
  for (int64_t node = 0; node < r->span; node++) map.rows += count[node] > 0;
  int32_t *nodes = hx_allocate(device->report, map.rows, sizeof *nodes);
  int32_t *starts = hx_allocate(device->report, map.rows + 1, sizeof *starts);
  int32_t *slots = hx_allocate(device->report, entries, sizeof *slots);
  if (nodes && starts && slots) {
    int32_t *next = count; // where each node's next slot goes
    for (int64_t node = 0, row = 0; node < r->span; node++) {
      if (count[node] == 0) continue;
      nodes[row] = (int32_t)node;
      starts[row + 1] = starts[row] + count[node];
      next[node] = starts[row++];
    }
    const int32_t *offsets = r->offsets;
    for (int64_t e = 0; e < r->elements; e++, offsets += r->element_nodes)
      for (int64_t l = 0; l < r->element_nodes; l++) {
        const int64_t slot = chosen.slot ? chosen.slot[l] : l;
        if (slot >= 0) slots[next[offsets[l]]++] = (int32_t)(e * chosen.slots + slot);
      }
    for (int64_t row = 0; repeats && row < map.rows; row++)
      for (int32_t i = starts[row] + 1; i < starts[row + 1]; i++)
        *repeats |=
            slots[i] - slots[i - 1] < chosen.slots && slots[i] / chosen.slots == slots[i - 1] / chosen.slots;
    if (map.rows && nodes[map.rows - 1] != map.rows - 1)
      map.nodes = hx_device_clone(device, nodes, map.rows, sizeof *nodes);
    map.starts = hx_device_clone(device, starts, map.rows + 1, sizeof *starts);
    map.slots = hx_device_clone(device, slots, entries, sizeof *slots);
  }
  hx_free(slots);
  hx_free(starts);
  hx_free(nodes);
  return map;
}

// Marks the entries of the shared vector that elements hold, and returns how many are left.
static int64_t mark_held(const hx_restriction *r, const int32_t *count, bool *held) {
  int64_t left = r->length;
  for (int c = 0; c < r->components; c++)
    for (int64_t node = 0; node < r->span; node++) {
      const int64_t entry = node + c * r->component_stride;
      if (count[node] == 0) continue;
      if (!HX_REQUIRE(&r->object.context->report, !held[entry],
                      "component_stride is %" PRId64 ", so two components share entry %" PRId64,
                      r->component_stride, entry))
        return 0;
      held[entry] = true;
      left--;
    }
  return left;
}

static void map_gaps(hx_restriction *r, const int32_t *count) {
  hx_device *device = r->object.context->device;
  bool *held = hx_allocate(device->report, r->length, sizeof *held);
  const int64_t rows = held ? mark_held(r, count, held) : 0;
  int32_t *list = rows ? hx_allocate(device->report, rows + 1, sizeof *list) : NULL;
  if (list &&
      HX_REQUIRE(device->report, r->length <= INT32_MAX,
                 "length is %" PRId64 "; a vector with unused entries is limited to 2^31 - 1", r->length)) {
    r->gaps.rows = rows;
    r->gaps.starts = hx_device_clone(device, list, rows + 1, sizeof *list); // still zero: every row is empty
    r->gaps.slots = hx_device_allocate(device, 0, sizeof *list);
    for (int64_t entry = 0, row = 0; entry < r->length; entry++)
      if (!held[entry]) list[row++] = (int32_t)entry;
    r->gaps.nodes = hx_device_clone(device, list, rows, sizeof *list);
  }
  hx_free(list);
  hx_free(held);
}

void hx_map_all_nodes(hx_restriction *restriction) {
  const selection all = {NULL, restriction->element_nodes};
  int32_t *count = count_nodes(restriction, all);
  if (!count) return;
  map_gaps(restriction, count);
  restriction->all = sort_rows(restriction, all, count, &restriction->repeats);
  hx_free(count);
}

hx_node_map hx_map_held_nodes(const hx_restriction *restriction) {
  const selection all = {NULL, restriction->element_nodes};
  int32_t *count = count_nodes(restriction, all);
  const hx_node_map map = count ? sort_rows(restriction, all, count, NULL) : (hx_node_map){0};
  hx_free(count);
  return map;
}

void hx_map_surface_nodes(const hx_restriction *restriction, int dimension, int nodes, hx_node_map *surface) {
  if (nodes < 3) return;
  hx_report *report = &restriction->object.context->report;
  int *slot = hx_allocate(report, restriction->element_nodes, sizeof *slot);
  if (!slot) return;
  for (int l = 0; l < restriction->element_nodes; l++)
    slot[l] = hx_surface_slot(dimension, nodes, (int[3]){l % nodes, l / nodes % nodes, l / nodes / nodes});
  const selection chosen = {slot, hx_surface_nodes(dimension, nodes)};
  int32_t *count = count_nodes(restriction, chosen);

  // The interior nodes are private if each adds a node to those of the surfaces.
  int64_t distinct = hx_restriction_entries(restriction) - restriction->elements * chosen.slots;
  for (int64_t node = 0; count && node < restriction->span; node++) distinct += count[node] > 0;
  if (count && distinct == restriction->all.rows) *surface = sort_rows(restriction, chosen, count, NULL);
  hx_free(count);
  hx_free(slot);
}
