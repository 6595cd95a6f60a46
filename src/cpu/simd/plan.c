// Makes a plan from the rows of a restriction, by a counting sort: one pass to count and one to place.
#include "cpu/simd/plan.h"
#include "point/shape.h"

typedef struct {
  int32_t opened_end; // one past the last node that the batch has opened; 0 before the first
  int32_t part_end;   // the first slot that a later part holds
} batch_state;

typedef struct {
  const hx_apply_job *job;
  int32_t batch_slots;
  batch_state *batches;
  int64_t *next;    // [batch][list]: a count, and then where the next note goes
  hx_cpu_plan plan; // with no arrays while counting
} sorter;

static void add_note(sorter *s, int32_t slot, int64_t list, hx_note note) {
  const int64_t next = s->next[slot / s->batch_slots * s->plan.lists + list]++;
  if (s->plan.notes) s->plan.notes[next] = note;
}

static void defer_late_slots(sorter *s, int32_t node, const int32_t *slot, const int32_t *end,
                             int32_t part_end) {
  hx_cpu_plan *plan = &s->plan;
  for (; slot < end; slot++)
    if (*slot >= part_end)
      add_note(s, *slot, HX_DEFERRED, (hx_note){.deferred = {*slot % s->batch_slots, plan->places++}});
  if (plan->notes) {
    plan->late_nodes[plan->late_rows] = node;
    plan->late_starts[plan->late_rows + 1] = plan->places;
  }
  plan->late_rows++;
}

static void walk_rows(sorter *s) {
  const hx_apply_job *job = s->job;
  const hx_node_map map = job->field.all;
  s->plan.late_rows = s->plan.places = 0;
  for (int64_t row = 0; row < map.rows; row++) {
    const int32_t node = map.nodes ? map.nodes[row] : (int32_t)row;
    const int32_t *first = map.slots + map.starts[row], *end = map.slots + map.starts[row + 1];
    const int32_t batch = *first / s->batch_slots;
    batch_state *opener = &s->batches[batch];
    if (node == 0 || opener->opened_end != node)
      add_note(s, *first, HX_OPENED, (hx_note){.opened = {node, 1}});
    else if (s->plan.notes) s->plan.notes[s->next[batch * s->plan.lists + HX_OPENED] - 1].opened.count++;
    opener->opened_end = node + 1;

    if (end[-1] >= opener->part_end) defer_late_slots(s, node, first, end, opener->part_end);
    for (int c = 0; job->field.mask && c < job->field.components; c++)
      for (const int32_t *slot = first; job->field.mask[node + c * job->field.component_stride] && slot < end;
           slot++)
        add_note(s, *slot, HX_MASKED + c, (hx_note){.masked = {*slot % s->batch_slots, slot == first}});
  }
}

// Gives a counted plan its arrays, in one block that starts with room for the plan itself.
static hx_cpu_plan *lay_out(hx_device *device, sorter *s, int64_t batches, size_t real_size) {
  hx_cpu_plan *plan = &s->plan;
  const int64_t lists = batches * plan->lists, late_words = 2 * ((int64_t)plan->late_rows + 1);
  int64_t notes = 0;
  for (int64_t n = 0; n < lists; n++) notes += s->next[n];
  hx_cpu_plan *block =
      hx_allocate(device->report, 1,
                  sizeof *plan + (lists + 1) * sizeof(int64_t) + notes * sizeof(hx_note) +
                      late_words * sizeof(int32_t) + real_size * s->job->field.components * plan->places);
  if (!block) return NULL;
  plan->starts = (int64_t *)(block + 1);
  plan->notes = (hx_note *)(plan->starts + lists + 1);
  plan->late_nodes = (int32_t *)(plan->notes + notes);
  plan->late_starts = plan->late_nodes + plan->late_rows;
  plan->waiting = plan->late_nodes + late_words;
  plan->starts[0] = plan->late_starts[0] = 0;
  for (int64_t n = 0; n < lists; n++) {
    plan->starts[n + 1] = plan->starts[n] + s->next[n];
    s->next[n] = plan->starts[n];
  }
  for (int64_t b = 0; b < batches; b++) s->batches[b].opened_end = 0;
  return block;
}

hx_cpu_plan *hx_cpu_make_plan(hx_device *device, const hx_apply_job *job, int width, size_t real_size) {
  const int nodes = hx_power(job->tensor.nodes, job->tensor.dimension);
  const int64_t batches = (job->field.elements + width - 1) / width;
  const hx_loop loop = {job->field.elements, (int64_t)job->field.components * nodes, width, 0};
  const int64_t lists = HX_MASKED + (int64_t)(job->field.mask ? job->field.components : 0);
  sorter s = {job,
              width * nodes,
              hx_allocate(device->report, batches, sizeof *s.batches),
              hx_allocate(device->report, batches * lists, sizeof *s.next),
              {.loop = loop, .lists = lists}};
  hx_cpu_plan *plan = NULL;
  if (s.batches && s.next) {
    const int parts = hx_cpu_parts(device, loop);
    for (int64_t b = 0, part = 1; part <= parts; part++)
      for (const int64_t end = hx_loop_cut(loop, parts, (int)part); b * width < end; b++)
        s.batches[b].part_end = (int32_t)(end * nodes);
    walk_rows(&s);
    plan = lay_out(device, &s, batches, real_size);
  }
  if (plan) {
    walk_rows(&s);
    *plan = s.plan;
  }
  hx_free(s.next);
  hx_free(s.batches);
  return plan;
}
