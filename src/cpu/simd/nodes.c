// E and E' of one component of a batch. order.h has the order of the sums.
#include "cpu/simd/batch.h"

enum { ENTRY_WORK = 3 }; // in vector operations, for the lookahead

static const real nothing = (real)-0.0; // changes no sum

static hx_notes notes_of(const hx_tile_batch *b, const hx_sum_order *order, int64_t list) {
  return hx_notes_of(order, b->first / HX_LANES, list);
}

// An entry is [element][node].
static real *entry_of(hx_value *tile, int nodes, int entry) {
  return (real *)(tile + entry % nodes) + entry / nodes;
}

// ---- E

static void clear_masked(const hx_tile_batch *b, const hx_stage_field *field, const hx_sum_order *order,
                         int c, hx_value *tile) {
  const int nodes = field->nodes;
  if (order) {
    const hx_notes masked = notes_of(b, order, HX_MASKED + c);
    for (const hx_note *note = masked.first; note != masked.end; note++)
      *entry_of(tile, nodes, note->masked.entry) = 0;
    return;
  }
  for (int e = 0; e < b->lanes; e++)
    for (int n = 0; n < nodes; n++)
      if (field->mask[c * field->component_stride + field->offsets[(b->first + e) * nodes + n]])
        tile[n][e] = 0;
}

// Plain loads beat the gather instructions. Spare lanes repeat the last element.
void HX_SIMD(hx_gather_tile)(hx_tile_batch *b, const hx_stage_field *field, const hx_sum_order *order, int c,
                             hx_value *restrict tile) {
  const int nodes = field->nodes;
  const real *in = (const real *)field->in + c * field->component_stride;
  if (!field->offsets) {
    HX_SIMD(hx_tile_read)(tile, in + b->first * nodes, (hx_rows){nodes, nodes, b->lanes}, &b->ahead);
    return;
  }
  const int32_t *offsets[HX_LANES];
  HX_UNROLL
  for (int e = 0; e < HX_LANES; e++)
    offsets[e] = field->offsets + (b->first + hx_at_most(e, b->lanes - 1)) * nodes;
  for (int n = 0; n < nodes; n++) {
    if (n % 8 == 0) hx_look_step(&b->ahead, 8 * ENTRY_WORK * HX_LANES);
    hx_value u = hx_splat(0);
    HX_UNROLL
    for (int e = 0; e < HX_LANES; e++) u[e] = in[offsets[e][n]];
    tile[n] = u;
  }
  if (field->mask) clear_masked(b, field, order, c, tile);
}

// ---- E'

static void open_nodes(hx_notes opened, real *out) {
  for (const hx_note *note = opened.first; note != opened.end; note++) {
    const int64_t first = note->opened.first, end = first + note->opened.count;
    HX_EACH_VECTOR (node, count, first, end) hx_write(out, node, count, hx_splat(nothing));
  }
}

static void export_slots(hx_exports exports, int c, int64_t first, int64_t end, hx_value *tile, int nodes) {
  int64_t i = 0;
  for (int64_t past = exports.count; i < past;) {
    const int64_t middle = (i + past) / 2;
    if (exports.slots[middle] < first) i = middle + 1;
    else past = middle;
  }
  for (; i < exports.count && exports.slots[i] < end; i++)
    ((real *)exports.values)[c * exports.stride + i] =
        *entry_of(tile, nodes, (int)(exports.slots[i] - first));
}

// An element at a time, straight from its lane: a transpose would cost more stores than it saves loads.
HX_INLINE void add_lanes(hx_tile_batch *b, const hx_value *tile, int nodes, const int32_t *targets,
                         bool may_skip, real *out) {
  for (int e = 0; e < b->lanes; e++, targets += nodes) {
    hx_look_step(&b->ahead, ENTRY_WORK * nodes);
    const real *lane = (const real *)tile + e;
    HX_UNROLL_BY(4)
    for (int n = 0; n < nodes; n++)
      if (!may_skip || targets[n] >= 0) out[targets[n]] += lane[n * HX_LANES];
  }
}

void HX_SIMD(hx_scatter_tile)(hx_tile_batch *b, const hx_stage_field *field, const hx_sum_order *order, int c,
                              hx_value *tile) {
  const int nodes = field->nodes, entries = b->lanes * nodes;
  const int64_t first = b->first * nodes, start = c * field->component_stride;
  const int32_t *offsets = field->offsets + first;
  real *out = (real *)field->out + start;
  if (!field->add) open_nodes(notes_of(b, order, HX_OPENED), out);
  export_slots(field->exports, c, first, first + entries, tile, nodes);

  const hx_notes masked = field->mask ? notes_of(b, order, HX_MASKED + c) : (hx_notes){0};
  for (const hx_note *note = masked.first; note != masked.end; note++)
    *entry_of(tile, nodes, note->masked.entry) =
        note->masked.is_first && field->in ? ((const real *)field->in)[start + offsets[note->masked.entry]]
                                           : nothing;
  const hx_notes deferred = notes_of(b, order, HX_DEFERRED);
  if (deferred.first == deferred.end) {
    add_lanes(b, tile, nodes, offsets, false, out);
    return;
  }
  int32_t *targets = memcpy(hx_common_tile(b, HX_TILE_SPARE), offsets, entries * sizeof *targets);
  real *waiting = (real *)order->waiting + (int64_t)c * order->places;
  for (const hx_note *note = deferred.first; note != deferred.end; note++) {
    waiting[note->deferred.place] = *entry_of(tile, nodes, note->deferred.entry);
    targets[note->deferred.entry] = -1;
  }
  add_lanes(b, tile, nodes, targets, true, out);
}

typedef struct {
  const hx_stage_field *field;
  const hx_sum_order *order;
} late_job;

static void add_late_part(const void *argument, hx_part part) {
  const late_job *job = argument;
  const hx_sum_order *order = job->order;
  for (int64_t c = 0; c < job->field->components; c++) {
    const real *waiting = (const real *)order->waiting + c * order->places;
    real *out = (real *)job->field->out + c * job->field->component_stride;
    for (int64_t row = part.first; row < part.end; row++) {
      real sum = out[order->late_nodes[row]];
      for (int32_t n = order->late_starts[row]; n < order->late_starts[row + 1]; n++) sum += waiting[n];
      out[order->late_nodes[row]] = sum;
    }
  }
}

void HX_SIMD(hx_add_late)(hx_device *device, const hx_stage_field *field, const hx_sum_order *order) {
  hx_cpu_run(device, (hx_loop){.items = order->late_rows, .weight = 4 * (int64_t)field->components},
             add_late_part, &(late_job){field, order});
}

void HX_SIMD(hx_look_at_nodes)(hx_tile_batch *b, const hx_stage_field *field, const hx_sum_order *order,
                               const void *vector) {
  const hx_notes opened = hx_notes_of(order, b->first / HX_LANES + 1, HX_OPENED);
  for (const hx_note *note = opened.first; note != opened.end && b->ahead.count < HX_MOST_RANGES; note++)
    for (int c = 0; c < field->components; c++)
      hx_look_at(&b->ahead, vector, sizeof(real), c * field->component_stride + note->opened.first,
                 note->opened.count);
}
