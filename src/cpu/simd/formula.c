// The fused kernel of any program between tensor bases. batch.h has its steps, and formula.h its plan.
#include "cpu/simd/formula.h"

#include <math.h>

typedef struct {
  const hx_formula_job *job;
  const hx_formula_plan *plan;
  hx_tile_basis *bases; // [field]
  hx_tile_batch batch;
} worker;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares it
#define EACH_COPY(copy, plan, traffic)                                                                       \
  for (const hx_copied_plane *copy = (plan)->copies + (plan)->copy_starts[traffic];                          \
       (copy) < (plan)->copies + (plan)->copy_starts[(traffic) + 1]; (copy)++)
// NOLINTEND(bugprone-macro-parentheses)

// ---- Planes in memory

static void read_shared(const worker *w, const hx_copied_plane *copy) {
  const hx_plane_array *array = &w->job->program.arrays[copy->array];
  real *table = (real *)(w->batch.tiles + copy->place);
  for (int point = 0; point < (array->point_stride ? w->job->program.points : 1); point++)
    table[point] = *hx_plane_entry(array, copy->plane, 0, point);
}

// Between a plane's port and `count` of its points, from `first` on.
HX_INLINE void move(worker *w, const hx_copied_plane *copy, bool writes, int first, int count) {
  const hx_plane_array *array = &w->job->program.arrays[copy->array];
  hx_tile_batch *b = &w->batch;
  hx_value *run = b->tiles + copy->place;
  real *entries = hx_plane_entry(array, copy->plane, b->first, first);
  const hx_rows rows = {array->element_stride, count, b->lanes};
  if (array->point_stride == 1) {
    if (writes) HX_SIMD(hx_tile_write)(run, entries, rows, false, &b->ahead);
    else HX_SIMD(hx_tile_read)(run, entries, rows, &b->ahead);
    return;
  }
  for (int n = 0; n < count; n++, entries += array->point_stride) {
    if (!writes) run[n] = hx_splat(0);
    for (int e = 0; e < b->lanes; e++)
      if (writes) entries[e * rows.stride] = run[n][e];
      else run[n][e] = entries[e * rows.stride];
  }
}

// ---- Totals

static hx_value total_of_none(hx_total_kind kind) {
  return hx_splat(kind == HX_TOTAL_SUM ? 0 : kind == HX_TOTAL_LEAST ? (real)INFINITY : -(real)INFINITY);
}

HX_INLINE hx_value extreme_of(hx_total_kind kind, hx_value a, hx_value b) {
  return kind == HX_TOTAL_LEAST ? hx_minimum(a, b) : hx_maximum(a, b);
}

static hx_running_total *totals_in(const hx_formula_plan *plan, hx_value *tiles) {
  return (hx_running_total *)(tiles + plan->totals);
}

static void add_to_totals(const worker *w, int count) {
  const hx_total_kind kind = w->job->totals.kind;
  hx_value ones[HX_RUN_POINTS];
  for (int n = 0; n < HX_RUN_POINTS; n++) ones[n] = hx_splat(1);
  EACH_COPY(copy, w->plan, HX_TOTALLED) {
    hx_running_total *total = &totals_in(w->plan, w->batch.tiles)[copy->plane];
    hx_value *run = w->batch.tiles + copy->place;
    for (int e = w->batch.lanes; e < HX_LANES; e++)
      for (int n = 0; n < count; n++) run[n][e] = total_of_none(kind)[0];
    if (kind == HX_TOTAL_SUM)
      hx_deposit(&total->sum, (hx_products){.a = (real *)run, .b = (real *)ones}, 0, count * HX_LANES);
    else
      for (int n = 0; n < count; n++) total->extreme = extreme_of(kind, total->extreme, run[n]);
  }
}

static void join_totals(hx_device *device, const hx_formula_plan *plan, const hx_totals *totals, int parts) {
  for (int n = 0; n < totals->planes; n++) {
    hx_binned sum = {0};
    hx_value extreme = total_of_none(totals->kind);
    for (int part = 0; part < parts; part++) {
      hx_running_total *own = &totals_in(plan, hx_cpu_scratch(device, part))[n];
      if (totals->kind == HX_TOTAL_SUM) hx_binned_merge(&sum, hx_settle(&own->sum));
      else
        for (int e = 0; e < HX_LANES; e++)
          extreme = extreme_of(totals->kind, extreme, hx_splat(own->extreme[e]));
    }
    if (totals->kind == HX_TOTAL_SUM) ((hx_binned *)totals->values)[n] = sum;
    else ((real *)totals->values)[n] = extreme[0];
  }
}

// ---- A batch

static void run_program(worker *w, int first, int count) {
  HX_SIMD(hx_run_points)(&w->plan->program, w->batch.tiles, w->plan->offsets + first, count, &w->batch.ahead);
}

// Points first .. end - 1. A run that they end within stays in its ports for the next layers.
static void couple(worker *w, int first, int end) {
  const hx_formula_plan *plan = w->plan;
  if (plan->copy_starts[HX_READ_BY_RUN] == plan->copy_starts[HX_TRAFFICS]) {
    run_program(w, first, end - first);
    return;
  }
  for (int start = first - first % HX_RUN_POINTS; start < end; first = start += HX_RUN_POINTS) {
    const int count = hx_at_most(w->job->program.points - start, HX_RUN_POINTS);
    if (first == start) EACH_COPY(copy, plan, HX_READ_BY_RUN) move(w, copy, false, start, count);
    run_program(w, first, hx_at_most(start + count, end) - first);
    if (start + count > end) return;
    EACH_COPY(copy, plan, HX_WRITTEN) move(w, copy, true, start, count);
    if (w->job->totals.kind) add_to_totals(w, count);
  }
}

static void run_batch(worker *w) {
  const hx_formula_job *job = w->job;
  const hx_formula_plan *plan = w->plan;
  const hx_field_component *inputs = plan->component, *outputs = inputs + plan->input_components,
                           *end = inputs + plan->components;
  hx_tile_batch *b = &w->batch;
  for (const hx_field_component *c = inputs; c < outputs; c++) {
    HX_SIMD(hx_gather_tile)(b, &hx_field_of(job, c->field)->field, plan->orders[c->field], c->number,
                            hx_node_tile(b, &w->bases[c->field], &c->tiles));
    HX_SIMD(hx_open_modes)(b, &w->bases[c->field], &c->tiles);
  }
  if (job->jacobian.coefficients)
    HX_SIMD(hx_tabulate_jacobian)(b, &job->jacobian, (hx_value(*)[3][3])(b->tiles + plan->jacobian));
  EACH_COPY(copy, plan, HX_READ_BY_BATCH) move(w, copy, false, 0, 1);
  for (int k = 0; k < plan->layers; k += plan->step) {
    const hx_layers layers = {k, hx_at_most(plan->layers - k, plan->step)};
    for (const hx_field_component *c = inputs; c < outputs; c++)
      HX_SIMD(hx_enter_layers)(b, &w->bases[c->field], &c->tiles, layers);
    couple(w, k * plan->layer_points, (k + layers.count) * plan->layer_points);
    for (const hx_field_component *c = outputs; c < end; c++)
      HX_SIMD(hx_leave_layers)(b, &w->bases[c->field], &c->tiles, layers);
  }
  for (const hx_field_component *c = outputs; c < end; c++) {
    HX_SIMD(hx_close_modes)(b, &w->bases[c->field], &c->tiles);
    HX_SIMD(hx_scatter_tile)(b, &hx_field_of(job, c->field)->field, plan->orders[c->field], c->number,
                             hx_node_tile(b, &w->bases[c->field], &c->tiles));
  }
}

// ---- The next batch

static void look_at_plane(worker *w, const hx_copied_plane *copy, int64_t first, int64_t lanes) {
  const hx_plane_array *array = &w->job->program.arrays[copy->array];
  if (array->element_stride <= w->job->program.points) // or other planes lie between its elements
    hx_look_at(&w->batch.ahead, hx_plane_entry(array, copy->plane, first, 0), sizeof(real), 0,
               lanes * array->element_stride);
}

static void look_at_field(worker *w, int f, int64_t first, int64_t lanes) {
  const hx_stage_field *field = &hx_field_of(w->job, f)->field;
  const hx_sum_order *order = w->plan->orders[f];
  const bool is_input = f < w->job->input_count;
  hx_lookahead *ahead = &w->batch.ahead;
  for (int c = 0; !field->offsets && c < field->components; c++)
    hx_look_at(ahead, field->in, sizeof(real), c * field->component_stride + first * field->nodes,
               lanes * field->nodes);
  if (field->offsets && !(is_input && order)) // the output brings those
    hx_look_at(ahead, field->offsets, sizeof(int32_t), first * field->nodes, lanes * field->nodes);
  if (order) HX_SIMD(hx_look_at_nodes)(&w->batch, field, order, is_input ? field->in : field->out);
}

static void look_ahead(worker *w, int64_t end) {
  const hx_multilinear_planes *jacobian = &w->job->jacobian;
  const int64_t first = w->batch.first + HX_LANES, lanes = hx_at_most(end - first, HX_LANES);
  const int size = hx_multilinear_size(jacobian->dimension);
  hx_lookahead *ahead = &w->batch.ahead;
  if (lanes <= 0) return;
  hx_look_anew(ahead);
  if (jacobian->coefficients)
    hx_look_at(ahead, jacobian->coefficients, sizeof(real), first * size, lanes * size);
  for (hx_traffic traffic = HX_READ_BY_BATCH; traffic <= HX_WRITTEN; traffic++)
    EACH_COPY(copy, w->plan, traffic) look_at_plane(w, copy, first, lanes);
  for (int f = w->plan->field_count - 1; f >= 0; f--) look_at_field(w, f, first, lanes);
  hx_look_start(ahead);
}

// ---- The job

static void formula_part(const void *argument, hx_part part) {
  const hx_formula_job *job = argument;
  const hx_formula_plan *plan = (const hx_formula_plan *)job->plan;
  hx_value *tiles = part.scratch;
  worker w = {job, plan, (hx_tile_basis *)(tiles + plan->bases), {.room = plan->room, .tiles = tiles}};
  for (int f = 0; f < plan->field_count; f++) {
    const hx_tensor tensor = hx_tensor_of(&hx_field_of(job, f)->basis);
    HX_SIMD(hx_tile_basis_pack)(&w.bases[f], &tensor, &w.batch.ahead);
  }
  EACH_COPY(copy, plan, HX_READ_ONCE) read_shared(&w, copy);
  for (int n = 0; n < job->totals.planes; n++)
    if (job->totals.kind == HX_TOTAL_SUM) totals_in(plan, tiles)[n].sum = (hx_running_sum){0};
    else totals_in(plan, tiles)[n].extreme = total_of_none(job->totals.kind);
  if (!plan->program.library.entry) // for the idle vectors of a short block
    memset(tiles + plan->program.registers, 0,
           sizeof(hx_value) * HX_REGISTER_VECTORS * plan->program.code.registers);

  HX_EACH_VECTOR (e, lanes, part.first, part.end) {
    w.batch.first = e;
    w.batch.lanes = lanes;
    look_ahead(&w, part.end);
    run_batch(&w);
  }
}

void HX_SIMD(hx_run_formula)(hx_device *device, const hx_formula_job *job) {
  hx_formula_plan *plan = (hx_formula_plan *)job->plan;
  const int64_t operations = job->program.elements * job->program.points * job->program.code.length;
  if (plan->patience > 0) {
    plan->patience -= operations;
    if (plan->patience <= 0) HX_SIMD(hx_compile_points)(device, &plan->program);
  }
  hx_loop loop = hx_formula_loop(job);
  loop.scratch_bytes = plan->vectors * sizeof(hx_value);
  const int parts = hx_cpu_run(device, loop, formula_part, job);
  if (parts) join_totals(device, plan, &job->totals, parts);
  for (int f = 0; f < job->output_count; f++)
    HX_SIMD(hx_add_late)(device, &job->outputs[f].field, plan->orders[job->input_count + f]);
  hx_note_strategy(device, plan->program.library.entry ? "compiled" : "interpreted");
}
