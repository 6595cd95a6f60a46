#include "core/element/node_map.h"
#include "core/element/echoes.h"
#include "core/element/key_sort.h"
#include "point/shape.h"

#include <inttypes.h>

void hx_restriction_release_map(const hx_restriction *restriction, hx_node_map *map) {
  if (map->starts && (map->starts == restriction->all.starts || map->starts == restriction->surface.starts))
    *map = (hx_node_map){0};
  hx_node_map_release(restriction->object.context->device, map);
}

static hx_keyed keys_of(const hx_restriction *r, hx_batch elements) {
  return (hx_keyed){r->offsets + elements.first * r->element_nodes, elements.count, r->element_nodes, r->span,
                    .slots = r->element_nodes};
}

// A map on its way to the device, with a row for every node.
typedef struct {
  int32_t *starts, *slots; // [span + 1], and by rows. A host back end needs no copy of the slots
  hx_rows_found rows;
} sorted;

static bool is_host(const hx_device *device) { return device->backend->memory == HX_HOST; }

static sorted sort_slots(hx_context *context, hx_keyed keyed) {
  hx_device *device = context->device;
  const int64_t entries = keyed.elements * keyed.slots;
  sorted s = {.starts = hx_allocate(device->report, keyed.span + 1, sizeof *s.starts),
              .slots = is_host(device) ? hx_device_allocate(device, entries, sizeof *s.slots)
                                       : hx_allocate(device->report, entries, sizeof *s.slots)};
  if (s.starts && s.slots) s.rows = hx_sort_by_key(context, keyed, s.starts, s.slots);
  return s;
}

static void clear_sorted(hx_device *device, sorted *s) {
  if (is_host(device)) hx_device_release(device, s->slots);
  else hx_free(s->slots);
  hx_free(s->starts);
}

// The map of the rows that are not empty. It spoils the starts.
static hx_node_map keep_rows(hx_context *context, sorted *s) {
  hx_device *device = context->device;
  const int64_t rows = s->rows.count;
  int32_t *starts = s->starts;
  int64_t row = 0;
  while (row < rows && starts[row + 1] > starts[row]) row++;
  int32_t *nodes = row < rows ? hx_allocate(device->report, rows, sizeof *nodes) : NULL;
  row = 0;
  for (int32_t node = 0; nodes && row < rows; node++) {
    if (starts[node + 1] == starts[row]) continue;
    nodes[row++] = node;
    starts[row] = starts[node + 1];
  }
  hx_node_map map = {rows, .slots = s->slots};
  if (is_host(device)) s->slots = NULL;
  else map.slots = hx_device_clone(device, s->slots, starts[rows], sizeof *s->slots);
  if (nodes) map.nodes = hx_device_clone(device, nodes, rows, sizeof *nodes);
  map.starts = hx_device_clone(device, starts, rows + 1, sizeof *starts);
  map.echoes = hx_find_row_echoes(context, &(hx_node_map){rows, nodes, starts, .slots = s->slots});
  hx_free(nodes);
  return map;
}

// Marks the entries of the shared vector that elements hold, and returns how many are left.
static int64_t mark_held(const hx_restriction *r, const int32_t *starts, bool *held) {
  int64_t left = r->length;
  for (int c = 0; c < r->components; c++)
    for (int64_t node = 0; node < r->span; node++) {
      const int64_t entry = node + c * r->component_stride;
      if (starts[node + 1] == starts[node]) continue;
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

static void map_gaps(hx_restriction *r, const int32_t *starts) {
  if (r->component_stride >= r->span && r->length == r->components * r->all.rows) return; // there are none
  hx_device *device = r->object.context->device;
  bool *held = hx_allocate(device->report, r->length, sizeof *held);
  const int64_t rows = held ? mark_held(r, starts, held) : 0;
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
  hx_context *context = restriction->object.context;
  sorted s = sort_slots(context, keys_of(restriction, hx_all_elements(restriction)));
  restriction->all.rows = s.rows.count;
  restriction->repeats = s.rows.repeats;
  if (hx_ok(&context->report)) map_gaps(restriction, s.starts);
  if (hx_ok(&context->report)) restriction->all = keep_rows(context, &s);
  clear_sorted(context->device, &s);
}

// It has no arrays after a failure, or if `rows` is not negative and it would have another number of them.
static hx_node_map map_of(hx_context *context, hx_keyed keyed, int64_t rows) {
  sorted s = sort_slots(context, keyed);
  hx_node_map map = {0};
  if (hx_ok(&context->report) && (rows < 0 || s.rows.count == rows)) map = keep_rows(context, &s);
  if (!hx_ok(&context->report)) hx_node_map_release(context->device, &map);
  clear_sorted(context->device, &s);
  return map;
}

hx_node_map hx_map_nodes_of(const hx_restriction *restriction, hx_batch elements) {
  if (elements.count == restriction->elements) return restriction->all;
  return map_of(restriction->object.context, keys_of(restriction, elements), -1);
}

static int64_t count_nodes(const hx_restriction *r, hx_batch elements) {
  if (elements.count == r->elements) return r->all.rows;
  int32_t *counts = hx_allocate(&r->object.context->report, r->span + 1, sizeof *counts);
  const int64_t nodes =
      counts ? hx_sort_by_key(r->object.context, keys_of(r, elements), counts, NULL).count : 0;
  hx_free(counts);
  return nodes;
}

// The interiors are private just if each of their entries adds a node to those of the surfaces.
static hx_node_map map_surfaces(const hx_restriction *r, hx_batch elements, int dimension, int nodes) {
  hx_keyed surfaces = keys_of(r, elements);
  int *slot = hx_call_allocate(r->object.context->call, r->element_nodes, sizeof *slot);
  for (int l = 0; slot && l < r->element_nodes; l++)
    slot[l] = hx_surface_slot(dimension, nodes, (int[3]){l % nodes, l / nodes % nodes, l / nodes / nodes});
  surfaces.slot = slot;
  surfaces.slots = hx_surface_nodes(dimension, nodes);
  const int64_t rows = count_nodes(r, elements) - elements.count * (r->element_nodes - surfaces.slots);
  return slot && rows >= 0 ? map_of(r->object.context, surfaces, rows) : (hx_node_map){0};
}

hx_node_map hx_map_surfaces_of(hx_restriction *restriction, hx_batch elements, int dimension, int nodes) {
  const bool is_whole = elements.count == restriction->elements;
  if (nodes < 3) return (hx_node_map){0};
  if (is_whole && restriction->surface_width == nodes) return restriction->surface;
  const hx_node_map map = map_surfaces(restriction, elements, dimension, nodes);
  if (is_whole && !restriction->surface_width && hx_ok(&restriction->object.context->report)) {
    restriction->surface = map;
    restriction->surface_width = nodes;
  }
  return map;
}

void hx_map_echoes(hx_restriction *restriction, int dimension, int nodes) {
  if (restriction->echo_width) return;
  restriction->echoes = hx_find_element_echoes(restriction, dimension, nodes);
  if (hx_ok(&restriction->object.context->report)) restriction->echo_width = nodes;
}

// ---- Batches. Their rows come in the order of first use, so that the work follows the size of the batch.

static hx_restriction view_of(const hx_restriction *restriction, hx_batch elements) {
  hx_restriction view = *restriction;
  view.elements = elements.count;
  view.offsets += elements.first * view.element_nodes;
  return view;
}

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
                           .slots = hx_device_clone(device, slots, starts[rows], sizeof *slots)};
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
