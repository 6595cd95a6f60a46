// Makes the order of a sum from the rows of a restriction, by a counting sort: one pass to count and one to
// place.
#include "cpu/simd/order.h"

typedef struct {
  int32_t opened_end; // one past the last node that the batch has opened; 0 before the first
  int32_t part_end;   // the first slot that a later part holds
} batch_state;

typedef struct {
  const hx_stage_field *field;
  int32_t batch_slots;
  batch_state *batches;
  int64_t *next;      // [batch][list]: a count, and then where the next note goes
  hx_sum_order order; // with no arrays while counting
} sorter;

static void add_note(sorter *s, int32_t slot, int64_t list, hx_note note) {
  const int64_t next = s->next[slot / s->batch_slots * s->order.lists + list]++;
  if (s->order.notes) s->order.notes[next] = note;
}

static void defer_late_slots(sorter *s, int32_t node, const int32_t *slot, const int32_t *end,
                             int32_t part_end) {
  hx_sum_order *order = &s->order;
  for (; slot < end; slot++)
    if (*slot >= part_end)
      add_note(s, *slot, HX_DEFERRED, (hx_note){.deferred = {*slot % s->batch_slots, order->places++}});
  if (order->notes) {
    order->late_nodes[order->late_rows] = node;
    order->late_starts[order->late_rows + 1] = order->places;
  }
  order->late_rows++;
}

static void walk_rows(sorter *s) {
  const hx_stage_field *field = s->field;
  const hx_node_map map = field->all;
  s->order.late_rows = s->order.places = 0;
  for (int64_t row = 0; row < map.rows; row++) {
    const int32_t node = map.nodes ? map.nodes[row] : (int32_t)row;
    const int32_t *first = map.slots + map.starts[row], *end = map.slots + map.starts[row + 1];
    const int32_t batch = *first / s->batch_slots;
    batch_state *opener = &s->batches[batch];
    if (node == 0 || opener->opened_end != node)
      add_note(s, *first, HX_OPENED, (hx_note){.opened = {node, 1}});
    else if (s->order.notes) s->order.notes[s->next[batch * s->order.lists + HX_OPENED] - 1].opened.count++;
    opener->opened_end = node + 1;

    if (end[-1] >= opener->part_end) defer_late_slots(s, node, first, end, opener->part_end);
    for (int c = 0; field->mask && c < field->components; c++)
      for (const int32_t *slot = first; field->mask[node + c * field->component_stride] && slot < end; slot++)
        add_note(s, *slot, HX_MASKED + c, (hx_note){.masked = {*slot % s->batch_slots, slot == first}});
  }
}

// Gives a counted order its arrays, in one block that starts with room for the order itself.
static hx_sum_order *lay_out(hx_device *device, sorter *s, int64_t batches, size_t real_size) {
  hx_sum_order *order = &s->order;
  const int64_t lists = batches * order->lists, late_words = 2 * ((int64_t)order->late_rows + 1);
  int64_t notes = 0;
  for (int64_t n = 0; n < lists; n++) notes += s->next[n];
  hx_sum_order *block =
      hx_allocate(device->report, 1,
                  sizeof *order + (lists + 1) * sizeof(int64_t) + notes * sizeof(hx_note) +
                      late_words * sizeof(int32_t) + real_size * s->field->components * order->places);
  if (!block) return NULL;
  order->starts = (int64_t *)(block + 1);
  order->notes = (hx_note *)(order->starts + lists + 1);
  order->late_nodes = (int32_t *)(order->notes + notes);
  order->late_starts = order->late_nodes + order->late_rows;
  order->waiting = order->late_nodes + late_words;
  order->starts[0] = order->late_starts[0] = 0;
  for (int64_t n = 0; n < lists; n++) {
    order->starts[n + 1] = order->starts[n] + s->next[n];
    s->next[n] = order->starts[n];
  }
  for (int64_t b = 0; b < batches; b++) s->batches[b].opened_end = 0;
  return block;
}

hx_sum_order *hx_sum_order_make(hx_device *device, const hx_stage_field *field, hx_loop loop,
                                size_t real_size) {
  const int nodes = field->nodes, width = loop.unit;
  const int64_t batches = (field->elements + width - 1) / width;
  const int64_t lists = HX_MASKED + (int64_t)(field->mask ? field->components : 0);
  sorter s = {field,
              width * nodes,
              hx_allocate(device->report, batches, sizeof *s.batches),
              hx_allocate(device->report, batches * lists, sizeof *s.next),
              {.lists = lists}};
  hx_sum_order *order = NULL;
  if (s.batches && s.next) {
    const int parts = hx_cpu_parts(device, loop);
    for (int64_t b = 0, part = 1; part <= parts; part++)
      for (const int64_t end = hx_loop_cut(loop, parts, (int)part); b * width < end; b++)
        s.batches[b].part_end = (int32_t)(end * nodes);
    walk_rows(&s);
    order = lay_out(device, &s, batches, real_size);
  }
  if (order) {
    walk_rows(&s);
    *order = s.order;
  }
  hx_free(s.next);
  hx_free(s.batches);
  return order;
}
