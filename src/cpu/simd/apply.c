// A fused operator. A batch goes from gather to scatter within one thread's cache, and plan.h keeps the
// order.
#include "cpu/simd/elements.h"
#include "cpu/simd/kernels.h"
#include "cpu/simd/plan.h"
#include "cpu/simd/points.h"

static const real nothing = (real)-0.0; // changes no sum

static const hx_cpu_plan *plan_of(const hx_apply_job *job) { return (const hx_cpu_plan *)job->plan; }

// One component of the job's vectors.
typedef struct {
  const real *in;
  real *out, *waiting;
} column;

static column column_of(const hx_apply_job *job, int64_t c) {
  const hx_cpu_plan *plan = plan_of(job);
  const int64_t first = c * job->field.component_stride;
  return (column){(const real *)job->field.in + first, (real *)job->field.out + first,
                  (real *)plan->waiting + c * plan->places};
}

// ---- E and E' for one component of a batch

typedef struct {
  hx_batch_state state;
  real *local;                      // [element][node]
  int32_t *targets;                 // likewise
  int64_t first_export, end_export; // of the batch
} worker;

static hx_notes notes_of(const hx_batch_state *s, int64_t list) {
  if (list >= HX_MASKED && !s->job->field.mask) return (hx_notes){0};
  return hx_notes_of(plan_of(s->job), s->first / HX_LANES, list);
}

// Plain loads beat the gather instructions. Spare lanes repeat the last element.
static void gather(const hx_batch_state *s, int c, hx_value *restrict tile) {
  const int nodes = s->basis->nodes;
  const real *in = column_of(s->job, c).in;
  const int32_t *offsets[HX_LANES];
  HX_UNROLL
  for (int e = 0; e < HX_LANES; e++)
    offsets[e] = s->job->field.offsets + (s->first + hx_at_most(e, s->lanes - 1)) * nodes;
  for (int n = 0; n < nodes; n++) {
    hx_value u = hx_splat(0);
    HX_UNROLL
    for (int e = 0; e < HX_LANES; e++) u[e] = in[offsets[e][n]];
    tile[n] = u;
  }
  const hx_notes masked = notes_of(s, HX_MASKED + c);
  for (const hx_note *note = masked.first; note != masked.end; note++)
    tile[note->masked.entry % nodes][note->masked.entry / nodes] = 0;
}

static void open_nodes(const hx_batch_state *s, real *out) {
  const hx_notes opened = notes_of(s, HX_OPENED);
  for (const hx_note *note = opened.first; note != opened.end; note++) {
    const int64_t first = note->opened.first, end = first + note->opened.count;
    HX_EACH_VECTOR (node, count, first, end) hx_write(out, node, count, hx_splat(nothing));
  }
}

static void scatter(const worker *w, int c, const hx_value *tile) {
  const hx_batch_state *s = &w->state;
  const column v = column_of(s->job, c);
  const int nodes = s->basis->nodes, entries = s->lanes * nodes;
  const int32_t *offsets = s->job->field.offsets + s->first * nodes;
  real *restrict local = w->local;
  if (!s->job->field.add) open_nodes(s, v.out);
  HX_SIMD(hx_tile_write)(tile, local, (hx_rows){nodes, nodes, s->lanes}, false, &s->basis->ahead);

  const hx_exports exports = s->job->field.exports;
  for (int64_t i = w->first_export; i < w->end_export; i++)
    ((real *)exports.values)[c * exports.stride + i] = local[exports.slots[i] - s->first * nodes];

  const hx_notes masked = notes_of(s, HX_MASKED + c), deferred = notes_of(s, HX_DEFERRED);
  for (const hx_note *note = masked.first; note != masked.end; note++)
    local[note->masked.entry] = note->masked.is_first ? v.in[offsets[note->masked.entry]] : nothing;
  if (deferred.first == deferred.end) {
    HX_UNROLL
    for (int i = 0; i < entries; i++) v.out[offsets[i]] += local[i];
    return;
  }
  int32_t *targets = memcpy(w->targets, offsets, entries * sizeof *targets);
  for (const hx_note *note = deferred.first; note != deferred.end; note++) {
    v.waiting[note->deferred.place] = local[note->deferred.entry];
    targets[note->deferred.entry] = -1;
  }
  HX_UNROLL
  for (int i = 0; i < entries; i++)
    if (targets[i] >= 0) v.out[targets[i]] += local[i];
}

// ---- A batch

static void apply_batch(worker *w) {
  hx_batch_state *s = &w->state;
  const hx_apply_job *job = s->job;
  if (!job->factors) HX_SIMD(hx_tabulate_jacobian)(s);
  for (int first = 0; first < job->field.components; first += s->count) {
    s->count = hx_at_most(job->field.components - first, HX_GROUP);
    for (int c = 0; c < s->count; c++) gather(s, first + c, hx_node_tile(s, c));
    HX_SIMD(hx_apply_elements)(s);
    for (int c = 0; c < s->count; c++) scatter(w, first + c, hx_node_tile(s, c));
  }
}

// ---- The job

// In tiles. Those of the components follow, and then the Jacobian's tables.
enum { LOCAL, TARGETS, WEIGHTS, SWEEP, COMPONENTS = SWEEP + 2 };

static int tiles_of(const hx_apply_job *job) {
  return COMPONENTS + hx_at_most(job->field.components, HX_GROUP) * HX_COMPONENT_TILES;
}

// For the batch from element `first` on, if the part has one. Of its nodes, only those it opens are out of
// cache.
static void look_ahead(const hx_apply_job *job, hx_tile_basis *basis, int64_t first, int64_t end) {
  hx_lookahead *ahead = &basis->ahead;
  const int64_t lanes = hx_at_most(end - first, HX_LANES);
  if (lanes <= 0) return;
  hx_look_anew(ahead);
  hx_look_at(ahead, job->field.offsets, sizeof(int32_t), first * basis->nodes, lanes * basis->nodes);
  const int size = hx_multilinear_size(basis->dimension);
  if (!job->factors) hx_look_at(ahead, job->multilinear, sizeof(real), first * size, lanes * size);
  for (int n = 0; job->factors && n < hx_planes(job->physics.pattern, basis->dimension); n++)
    hx_look_at(ahead, job->factors, sizeof(real), n * job->factor_stride + first * basis->points,
               lanes * basis->points);
  const hx_notes opened = hx_notes_of(plan_of(job), first / HX_LANES, HX_OPENED);
  for (const hx_note *note = opened.first; note != opened.end && ahead->count < HX_MOST_RANGES; note++)
    for (int c = 0; c < job->field.components; c++) {
      const column v = column_of(job, c);
      hx_look_at(ahead, v.in, sizeof(real), note->opened.first, note->opened.count);
      hx_look_at(ahead, v.out, sizeof(real), note->opened.first, note->opened.count);
    }
  hx_look_start(ahead);
}

// How many exports come before a slot, if at least `known` do.
static int64_t exports_before(const hx_apply_job *job, int64_t known, int64_t slot) {
  while (known < job->field.exports.count && job->field.exports.slots[known] < slot) known++;
  return known;
}

static void apply_part(const void *argument, hx_part part) {
  const hx_apply_job *job = argument;
  hx_tile_basis own, *basis = &own;
  HX_SIMD(hx_tile_basis_pack)(basis, &job->tensor);
  hx_value *scratch = part.scratch;
  worker w = {{job, basis, .tiles = scratch + COMPONENTS * basis->room,
               .sweep = scratch + SWEEP * basis->room,
               .jacobian = (hx_value(*)[3][3])(scratch + tiles_of(job) * basis->room),
               .weights = (real *)(scratch + WEIGHTS * basis->room)},
              .local = (real *)(scratch + LOCAL * basis->room),
              .targets = (int32_t *)(scratch + TARGETS * basis->room)};
  if (!job->factors)
    hx_point_weights(basis->dimension, job->tensor.points, job->tensor.weights.host, w.state.weights);
  HX_EACH_VECTOR (e, lanes, part.first, part.end) {
    w.state.first = e;
    w.state.lanes = lanes;
    w.first_export = exports_before(job, w.end_export, e * basis->nodes);
    w.end_export = exports_before(job, w.first_export, (e + lanes) * basis->nodes);
    look_ahead(job, basis, e + HX_LANES, part.end);
    apply_batch(&w);
  }
}

static void add_late_part(const void *argument, hx_part part) {
  const hx_apply_job *job = argument;
  const hx_cpu_plan *plan = plan_of(job);
  for (int c = 0; c < job->field.components; c++) {
    const column v = column_of(job, c);
    for (int64_t row = part.first; row < part.end; row++) {
      real sum = v.out[plan->late_nodes[row]];
      for (int32_t n = plan->late_starts[row]; n < plan->late_starts[row + 1]; n++) sum += v.waiting[n];
      v.out[plan->late_nodes[row]] = sum;
    }
  }
}

static void apply(hx_device *device, const hx_apply_job *job) {
  const hx_cpu_plan *plan = plan_of(job);
  hx_loop loop = plan->loop;
  loop.scratch_bytes =
      (tiles_of(job) * hx_tensor_room(&job->tensor) + 9 * hx_power(job->tensor.points, 2)) * sizeof(hx_value);
  hx_cpu_run(device, loop, apply_part, job);
  hx_cpu_run(device, (hx_loop){plan->late_rows, 4 * (int64_t)job->field.components, 1, 0}, add_late_part,
             job);
  hx_note_fused(device);
}

hx_plan *HX_SIMD(hx_plan_apply)(hx_device *device, const hx_apply_job *job) {
  hx_plan *plan = (hx_plan *)hx_cpu_make_plan(device, job, HX_LANES, sizeof(real));
  if (plan) plan->run = apply;
  return plan;
}
