#include "core/element/node_map.h"
#include "point/shape.h"

#include <inttypes.h>

void hx_restriction_release_map(const hx_restriction *restriction, hx_node_map *map) {
  if (map->starts && (map->starts == restriction->all.starts || map->starts == restriction->surface.starts))
    *map = (hx_node_map){0};
  hx_node_map_release(restriction->object.context->device, map);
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
  for (int c = 0; r->sharing && c < r->components; c++) // another rank's elements may hold a joint alone
    for (int64_t row = 0; row < r->sharing->exchange.map.rows; row++) {
      bool *entry = &held[r->sharing->joints[row] + c * r->component_stride];
      left -= !*entry;
      *entry = true;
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

static hx_restriction view_of(const hx_restriction *restriction, hx_batch elements) {
  hx_restriction view = *restriction;
  view.elements = elements.count;
  view.offsets += elements.first * view.element_nodes;
  return view;
}

hx_node_map hx_map_nodes_of(const hx_restriction *restriction, hx_batch elements) {
  if (elements.count == restriction->elements) return restriction->all;
  const hx_restriction view = view_of(restriction, elements);
  const selection all = {NULL, view.element_nodes};
  int32_t *count = count_nodes(&view, all);
  const hx_node_map map = count ? sort_rows(&view, all, count, NULL) : (hx_node_map){0};
  hx_free(count);
  return map;
}

// An interior node is private if it is held once. Taking those from the counts leaves the surfaces'.
static hx_node_map map_surfaces(const hx_restriction *r, int dimension, int nodes) {
  int *slot = hx_call_allocate(r->object.context->call, r->element_nodes, sizeof *slot);
  int32_t *count = slot ? count_nodes(r, (selection){NULL, r->element_nodes}) : NULL;
  bool are_private = count;
  for (int l = 0; count && l < r->element_nodes; l++)
    slot[l] = hx_surface_slot(dimension, nodes, (int[3]){l % nodes, l / nodes % nodes, l / nodes / nodes});
  for (int64_t e = 0; are_private && e < r->elements; e++)
    for (int64_t l = 0; l < r->element_nodes; l++)
      if (slot[l] < 0) are_private &= --count[r->offsets[e * r->element_nodes + l]] == 0;
  const selection surfaces = {slot, hx_surface_nodes(dimension, nodes)};
  const hx_node_map map = are_private ? sort_rows(r, surfaces, count, NULL) : (hx_node_map){0};
  hx_free(count);
  return map;
}

hx_node_map hx_map_surfaces_of(hx_restriction *restriction, hx_batch elements, int dimension, int nodes) {
  const bool is_whole = elements.count == restriction->elements;
  if (nodes < 3) return (hx_node_map){0};
  if (is_whole && restriction->surface_width == nodes) return restriction->surface;
  const hx_restriction view = view_of(restriction, elements);
  const hx_node_map map = map_surfaces(&view, dimension, nodes);
  if (is_whole && !restriction->surface_width && hx_ok(&restriction->object.context->report)) {
    restriction->surface = map;
    restriction->surface_width = nodes;
  }
  return map;
}

// ---- Batches. Their rows come in the order of first use, so that the work follows the size of the batch.

struct hx_node_state {
  int32_t count, next; // in this batch: the slots that have no row yet, and where the next one goes
  bool is_opened;
};

static hx_node_map map_batch(struct hx_node_state *state, const hx_restriction *batch, bool continued) {
  hx_device *device = batch->object.context->device;
  const int64_t entries = hx_restriction_entries(batch);
  int32_t *nodes = hx_allocate(device->report, 3 * entries + 1, sizeof *nodes);
  if (!nodes) return (hx_node_map){0};
  int32_t *slots = nodes + entries, *starts = slots + entries, rows = 0;
  for (int32_t i = 0; i < entries; i++) {
    struct hx_node_state *node = &state[batch->offsets[i]];
    if (node->is_opened != continued) continue;
    if (node->count) {
      nodes[rows] = batch->offsets[i];
      node->next = starts[rows++];
      starts[rows] = node->next + node->count;
      node->count = 0;
    }
    slots[node->next++] = i;
  }
  const hx_node_map map = {rows, hx_device_clone(device, nodes, rows, sizeof *nodes),
                           hx_device_clone(device, starts, rows + 1, sizeof *starts),
                           hx_device_clone(device, slots, starts[rows], sizeof *slots)};
  hx_free(nodes);
  return map;
}

void hx_map_batch(hx_batch_mapper *mapper, const hx_restriction *restriction, hx_batch batch,
                  hx_node_map *opened, hx_node_map *continued) {
  if (batch.count == restriction->elements) {
    *opened = restriction->all;
    return;
  }
  const hx_restriction view = view_of(restriction, batch);
  if (!mapper->nodes)
    mapper->nodes = hx_allocate(&view.object.context->report, view.span, sizeof *mapper->nodes);
  if (!mapper->nodes) return;
  for (int64_t i = 0; i < hx_restriction_entries(&view); i++) mapper->nodes[view.offsets[i]].count++;
  *opened = map_batch(mapper->nodes, &view, false);
  *continued = map_batch(mapper->nodes, &view, true);
  for (int64_t i = 0; i < hx_restriction_entries(&view); i++) mapper->nodes[view.offsets[i]].is_opened = true;
}
