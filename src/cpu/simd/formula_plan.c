// Lays a formula out among a thread's tiles. formula.h describes the result.
#include "cpu/simd/formula.h"
#include "cpu/simd/kernels.h"

enum { MOST_SCRATCH = 64 << 20 }; // bytes of a thread. Past that the composition's batches are smaller

typedef struct {
  hx_port_kind kind;
  bool is_used, is_placed;
  int when; // the last instruction that uses it
} port;

typedef struct {
  const hx_formula_job *job;
  hx_formula_plan *plan;
  int dimension, Q; // of the points; 0 if nothing gives them a shape
  int planes[HX_MAX_ARRAYS], first_port[HX_MAX_ARRAYS];
  bool is_written[HX_MAX_ARRAYS];
  port *ports;
  bool may_compile;
} layout;

// ---- What it covers

static bool shares_shape(layout *l, int dimension, int Q) {
  if (!l->dimension) l->dimension = dimension, l->Q = Q;
  return l->dimension == dimension && l->Q == Q;
}

// Not faces, dense tables or orientations.
static bool is_covered(layout *l) {
  const hx_formula_job *job = l->job;
  if (job->jacobian.coefficients) shares_shape(l, job->jacobian.dimension, job->jacobian.points);
  for (int f = 0; f < job->input_count + job->output_count; f++) {
    const hx_nodal_planes *p = hx_field_of(job, f);
    const hx_tensor *t = &p->basis.tensor;
    if (p->basis.table || t->ends.host || hx_is_oriented(p->orientation) ||
        (t->dimension && !shares_shape(l, t->dimension, t->points)))
      return false;
  }
  return job->program.code.length > 0;
}

// ---- Places

// A vector lies between two arrays, so that those of 4096 bytes do not all fall in one set of the cache.
static int32_t take(layout *l, int64_t vectors) {
  const int64_t place = l->plan->vectors;
  l->plan->vectors += vectors + 1;
  return place < MOST_SCRATCH / (int64_t)sizeof(hx_value) ? (int32_t)place : 0;
}

static int32_t take_bytes(layout *l, size_t bytes) { return take(l, (int64_t)(bytes / sizeof(hx_value))); }

// NULL if the program does not use that plane.
static port *port_of(const layout *l, int array, int plane) {
  port *p = plane < l->planes[array] ? &l->ports[l->first_port[array] + plane] : NULL;
  return p && p->is_used ? p : NULL;
}

static void set_port(layout *l, port *p, hx_port_kind kind, int32_t place) {
  if (!p) return;
  p->kind = kind;
  p->is_placed = true;
  l->plan->program.ports[p - l->ports] = place * (int32_t)sizeof(hx_value);
}

// ---- Fields

static bool is_collocated(const layout *l, const hx_field_component *c) {
  return hx_tensor_of(&hx_field_of(l->job, c->field)->basis).collocated;
}

static bool has_tile(const layout *l, const hx_field_component *c, int mode) {
  return mode ? c->tiles.has_gradient && mode <= l->dimension : c->tiles.has_value || is_collocated(l, c);
}

static port *port_of_mode(const layout *l, const hx_field_component *c, int mode) {
  const hx_nodal_planes *p = hx_field_of(l->job, c->field);
  if (!(p->basis.modes >> mode & 1)) return NULL;
  return port_of(l, p->array,
                 p->plane + c->number * p->component_step + (mode - !c->tiles.has_value) * p->mode_step);
}

// An output takes an input's tile if the program has loaded from it before it stores.
static bool can_replace(const layout *l, const hx_field_component *out, const hx_field_component *in,
                        int mode) {
  const port *stored = port_of_mode(l, out, mode), *loaded = port_of_mode(l, in, mode);
  return has_tile(l, in, mode) && is_collocated(l, in) == is_collocated(l, out) &&
         (!stored || !loaded || loaded->when < stored->when);
}

static void place_component(layout *l, int n) {
  const hx_formula_plan *plan = l->plan;
  hx_field_component *c = &plan->component[n];
  const int output = n - plan->input_components, whole = hx_tile_room(l->job->program.points);
  const hx_field_component *in =
      output >= 0 && output < plan->input_components ? &plan->component[output] : NULL;
  for (int mode = 0; mode < HX_MAX_MODES; mode++) {
    if (!has_tile(l, c, mode)) continue;
    const bool in_layers = hx_is_in_layers(is_collocated(l, c), mode);
    c->tiles.mode[mode] = in && can_replace(l, c, in, mode)
                              ? in->tiles.mode[mode]
                              : take(l, in_layers ? plan->step * plan->layer_points : whole);
    set_port(l, port_of_mode(l, c, mode), in_layers ? HX_IN_LAYERS : HX_IN_TILE, c->tiles.mode[mode]);
  }
  const bool sums_apart = output >= 0 && c->tiles.has_value && c->tiles.has_gradient && is_collocated(l, c);
  c->tiles.sum = sums_apart ? take(l, whole) : c->tiles.mode[0];
}

static void list_components(const hx_formula_job *job, hx_formula_plan *plan) {
  for (int f = 0; f < plan->field_count; f++) {
    const hx_nodal_planes *p = hx_field_of(job, f);
    const hx_tensor tensor = hx_tensor_of(&p->basis);
    if (plan->room < hx_tensor_room(&tensor)) plan->room = hx_tensor_room(&tensor);
    for (int c = 0; c < p->field.components; c++)
      plan->component[plan->components++] =
          (hx_field_component){f, c, {.has_value = p->basis.modes & 1, .has_gradient = p->basis.modes > 1}};
    if (f < job->input_count) plan->input_components = plan->components;
  }
}

// ---- Other planes

static void place_jacobian(layout *l) {
  const hx_multilinear_planes *m = &l->job->jacobian;
  const int d = m->dimension;
  if (!m->coefficients) return;
  l->plan->jacobian = take(l, 9 * m->points * m->points);
  for (int n = 0; n < d * d; n++)
    set_port(l, port_of(l, m->array, n), HX_IN_JACOBIAN + n / d, l->plan->jacobian + n / d * 3 + n % d);
}

static hx_traffic traffic_of(const layout *l, int a) {
  const hx_plane_array *array = &l->job->program.arrays[a];
  if (l->job->totals.kind && a == l->job->totals.array) return HX_TOTALLED;
  if (l->is_written[a]) return HX_WRITTEN;
  return !array->element_stride ? HX_READ_ONCE : array->point_stride ? HX_READ_BY_RUN : HX_READ_BY_BATCH;
}

static int32_t place_copy(layout *l, port *p, hx_traffic traffic, const hx_plane_array *array) {
  const hx_port_kind kind = traffic >= HX_READ_BY_RUN     ? HX_IN_RUN
                            : traffic == HX_READ_BY_BATCH ? HX_BY_ELEMENT
                            : array->point_stride         ? HX_IN_TABLE
                                                          : HX_BY_JOB;
  const int32_t place = kind == HX_IN_TABLE ? take_bytes(l, l->job->program.points * sizeof(real))
                                            : take(l, kind == HX_IN_RUN ? HX_RUN_POINTS : 0);
  set_port(l, p, kind, place);
  return place;
}

static void place_copies(layout *l) {
  hx_formula_plan *plan = l->plan;
  int count = 0;
  for (hx_traffic traffic = 0; traffic < HX_TRAFFICS; plan->copy_starts[++traffic] = count)
    for (int a = 0; a < HX_MAX_ARRAYS; a++)
      for (int n = 0; n < l->planes[a] && traffic_of(l, a) == traffic; n++) {
        port *p = port_of(l, a, n);
        if (p && !p->is_placed)
          plan->copies[count++] =
              (hx_copied_plane){a, n, place_copy(l, p, traffic, &l->job->program.arrays[a])};
      }
}

// ---- The program

static bool is_transfer(const hx_instruction *now) {
  return now->operation == HX_OP_LOAD || now->operation == HX_OP_STORE;
}

static void find_uses(layout *l) {
  const hx_code *code = &l->job->program.code;
  for (int n = 0; n < code->length; n++)
    if (is_transfer(&code->host[n]))
      l->ports[l->first_port[code->host[n].array] + code->host[n].plane] = (port){.is_used = true, .when = n};
}

static void connect_code(const layout *l, hx_instruction *connected) {
  const hx_code *code = &l->job->program.code;
  for (int n = 0; n < code->length; n++) {
    connected[n] = code->host[n];
    if (!is_transfer(&connected[n])) continue;
    connected[n].plane += l->first_port[connected[n].array];
    connected[n].array = (short)l->ports[connected[n].plane].kind;
  }
}

static void list_offsets(const layout *l) {
  const hx_formula_plan *plan = l->plan;
  const int vector = sizeof(hx_value), Q = l->Q ? l->Q : 1;
  for (int point = 0; point < l->job->program.points; point++) {
    const int i = point % Q, j = point / Q % Q, k = point / Q / Q % Q;
    plan->offsets[point] =
        (hx_point_offsets){{[HX_IN_TILE] = point * vector,
                            [HX_IN_LAYERS] = point % (plan->step * plan->layer_points) * vector,
                            [HX_IN_RUN] = point % HX_RUN_POINTS * vector,
                            [HX_IN_JACOBIAN] = (k * Q + j) * 9 * vector,
                            [HX_IN_JACOBIAN + 1] = (k * Q + i) * 9 * vector,
                            [HX_IN_JACOBIAN + 2] = (j * Q + i) * 9 * vector,
                            [HX_IN_TABLE] = point * (int)sizeof(real)}};
  }
}

// ---- The plan

static void lay_out(layout *l) {
  const hx_formula_job *job = l->job;
  hx_formula_plan *plan = l->plan;
  list_components(job, plan);
  plan->layers = l->dimension == 3 ? l->Q : 1;
  plan->layer_points = job->program.points / plan->layers;
  const int arrays = HX_MAX_MODES * (plan->input_components ? plan->input_components : 1);
  const int in_cache = hx_layers_in_cache(l->Q ? l->Q : 1, arrays);
  // A single step leaves the interpreter the fewest short blocks.
  plan->step = l->may_compile ? hx_at_most(in_cache, plan->layers) : plan->layers;
  plan->vectors = (int64_t)HX_COMMON_TILES * plan->room;

  find_uses(l);
  for (int n = 0; n < plan->components; n++) place_component(l, n);
  place_jacobian(l);
  place_copies(l);
  plan->program.registers = take(l, (int64_t)job->program.code.registers * HX_REGISTER_VECTORS);
  plan->totals = take_bytes(l, job->totals.planes * sizeof(hx_running_total));
  plan->bases = take_bytes(l, plan->field_count * sizeof(hx_tile_basis));
  connect_code(l, (hx_instruction *)plan->program.code.host);
}

static bool has_same_nodes(const hx_stage_field *in, const hx_stage_field *out) {
  return in->offsets == out->offsets &&
         (!in->mask || (in->mask == out->mask && in->components == out->components &&
                        in->component_stride == out->component_stride));
}

static void order_sums(hx_device *device, const hx_formula_job *job, hx_formula_plan *plan) {
  for (int out = 0; out < job->output_count && hx_ok(device->report); out++) {
    hx_sum_order *order =
        hx_sum_order_make(device, &job->outputs[out].field, hx_formula_loop(job), sizeof(real));
    plan->orders[job->input_count + out] = order;
    for (int in = 0; in < job->input_count; in++)
      if (has_same_nodes(&job->inputs[in].field, &job->outputs[out].field)) plan->orders[in] = order;
  }
}

static void release(hx_plan *released) {
  hx_formula_plan *plan = (hx_formula_plan *)released;
  for (int f = plan->input_count; plan->orders && f < plan->field_count; f++) hx_free(plan->orders[f]);
  hx_library_close(plan->program.library);
  hx_free((void *)plan->program.code.host);
  hx_free(plan->program.ports);
  hx_free(plan->offsets);
  hx_free(plan->component);
  hx_free((void *)plan->orders);
  hx_free(plan->copies);
}

static bool allocate(hx_report *report, layout *l) {
  const hx_formula_job *job = l->job;
  hx_formula_plan *plan = l->plan;
  int ports = 0, components = 0;
  hx_survey_arrays(&job->program.code, l->planes, l->is_written);
  for (int a = 0; a < HX_MAX_ARRAYS; ports += l->planes[a++]) l->first_port[a] = ports;
  plan->input_count = job->input_count;
  plan->field_count = job->input_count + job->output_count;
  for (int f = 0; f < plan->field_count; f++) components += hx_field_of(job, f)->field.components;
  plan->program = (hx_tile_program){.code = job->program.code, .port_count = ports};
  plan->program.code.host = hx_allocate(report, job->program.code.length, sizeof(hx_instruction));
  plan->program.ports = hx_allocate(report, ports, sizeof *plan->program.ports);
  plan->offsets = hx_allocate(report, job->program.points, sizeof *plan->offsets);
  plan->component = hx_allocate(report, components, sizeof *plan->component);
  plan->orders = (hx_sum_order **)hx_allocate(report, plan->field_count, sizeof *plan->orders);
  plan->copies = hx_allocate(report, ports, sizeof *plan->copies);
  l->ports = hx_allocate(report, ports, sizeof *l->ports);
  return hx_ok(report);
}

// An operator is made to be applied many times, so it is compiled at once.
hx_plan *HX_SIMD(hx_plan_formula)(hx_device *device, const hx_formula_job *job) {
  const hx_compiler *compiler = &((hx_cpu *)device)->compiler;
  layout l = {.job = job, .may_compile = hx_has_compiler(compiler)};
  if (!is_covered(&l)) return NULL;
  hx_plan *plan = hx_plan_make(device, sizeof *l.plan,
                               (hx_plan){.run_formula = HX_SIMD(hx_run_formula), .release = release});
  if (!plan) return NULL;
  l.plan = (hx_formula_plan *)plan;
  if (allocate(device->report, &l)) lay_out(&l);
  const bool fits = hx_ok(device->report) && l.plan->vectors <= MOST_SCRATCH / (int64_t)sizeof(hx_value) &&
                    job->program.points <= MOST_SCRATCH / (int)sizeof(hx_value);
  if (fits) {
    list_offsets(&l);
    order_sums(device, job, l.plan);
    if (job->output_count) HX_SIMD(hx_compile_points)(device, &l.plan->program);
    else l.plan->patience = compiler->worthwhile;
  }
  hx_free(l.ports);
  if (fits && hx_ok(device->report)) return plan;
  hx_plan_release(plan);
  return NULL;
}
