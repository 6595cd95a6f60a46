#include "solve/null_space.h"
#include "core/operator.h"

#include <math.h>

// Component c is the `length` entries from c * stride on. If components interleave, `ones` and `volumes` are
// zero at the others' entries.
struct hx_null_space {
  hx_object object;
  int components;
  bool *is_free; // [component]; NULL if all are
  int64_t stride;
  hx_fields fields; // of one component
  void *ones, *volumes;
  const void *weights; // the caller's, for storage that repeats nodes
  hx_binned *sum;
  double volume, norm; // 1.v and |v|
};

static void destroy(void *object) {
  hx_null_space *null = object;
  hx_device *device = null->object.context->device;
  hx_device_release(device, null->ones);
  hx_device_release(device, null->volumes);
  hx_device_release(device, null->sum);
  hx_free(null->is_free);
}

static double dot(const hx_null_space *null, void *a, void *b) {
  hx_run_dot(&null->fields, &a, &b, null->weights, (hx_tally){.sum = null->sum});
  const hx_consensus all = hx_sum_together(null->object.context->call, 1, null->sum);
  return hx_sum_value(all.sums);
}

static void shape(hx_null_space *null, hx_precision precision, int64_t length, int64_t room) {
  hx_device *device = null->object.context->device;
  null->fields = (hx_fields){device, precision, 1, length, .column = length};
  null->ones = hx_device_allocate(device, room, hx_real_size(precision));
  null->volumes = hx_device_allocate(device, room, hx_real_size(precision));
  null->sum = hx_device_allocate(device, 1, sizeof *null->sum);
}

static void measure(hx_null_space *null) {
  null->volume = dot(null, null->ones, null->volumes);
  null->norm = sqrt(dot(null, null->volumes, null->volumes));
}

// ---- Of the caller's operator

static hx_null_space *adopt(const hx_solver *solver) {
  hx_null_space *null = hx_object_create(solver->call->context, sizeof *null, destroy);
  if (!null) return NULL;
  const hx_vector *volumes = solver->options.node_volumes;
  const hx_fields *fields = &solver->fields;
  null->stride = volumes->length;
  null->components =
      hx_common_count(solver->call, volumes->length ? (int)(fields->length / volumes->length) : 0);
  shape(null, fields->precision, volumes->length, volumes->length);
  null->fields.ghosts = fields->ghosts;
  null->weights = solver->weights;
  HX_RUN(fields->device, fields->precision, map,
         &(hx_map_job){HX_MAP_COPY, volumes->length, 1, .out = null->ones});
  HX_RUN(fields->device, fields->precision, map,
         &(hx_map_job){HX_MAP_COPY, volumes->length, .a = hx_input(volumes), .out = null->volumes});
  measure(null);
  if (!(null->volume > 0))
    hx_fail(solver->call->report, HX_ERROR_ARGUMENT, "the sum of node_volumes is %g, not positive",
            null->volume);
  return hx_object_finish_together(solver->call, null);
}

// ---- Of a diffusion operator

// Returns whether any component is free of the mask on all ranks.
static bool find_free_components(hx_null_space *null, hx_call *call, const hx_operator *op) {
  const hx_restriction *r = op->space->restriction;
  const bool *mask = hx_operator_host_mask(op);
  bool any = false;
  null->is_free = hx_allocate(call->report, null->components, sizeof *null->is_free);
  for (int c = 0; null->is_free && c < null->components; c++) {
    bool masked = false;
    for (int64_t i = 0; mask && !masked && i < hx_restriction_entries(r); i++)
      masked = mask[c * null->stride + r->offsets[i]];
    any |= null->is_free[c] = hx_count_together(call, masked) == 0;
  }
  return any && hx_ok(call->report);
}

static void examine(hx_null_space *null, hx_call *call, const hx_operator *op) {
  const hx_restriction *r = op->space->restriction;
  const size_t size = hx_real_size(op->precision);
  null->stride = r->component_stride;
  null->components = op->form.side->components;
  if (!find_free_components(null, call, op)) {
    null->components = 0;
    return;
  }
  shape(null, op->precision, r->span, r->length);
  null->fields.ghosts = hx_restriction_ghosts(r);
  void *ones = hx_call_allocate(call, r->length, size);
  for (int64_t i = 0; ones && i < hx_restriction_entries(r); i++)
    hx_host_set(ones, op->precision, r->offsets[i], 1);
  hx_device_copy(call->context->device, HX_TO_DEVICE, null->ones, ones, r->length * size);
  hx_operator *mass =
      hx_operator_on_space(op->space, op->precision, r->components, NULL, &(hx_physics){HX_MASS, .mass = 1});
  if (hx_agree(call)) hx_operator_run(mass, HX_APPLY, false, null->ones, null->volumes);
  hx_release(mass);
  measure(null);
}

static bool is_diffusion(const hx_operator *op) {
  return op && op->space && op->physics.terms == HX_DIFFUSION &&
         !hx_restriction_is_oriented(op->space->restriction);
}

// A new reference to the operator's, which it keeps.
static hx_null_space *of_operator(hx_call *call, hx_operator *op) {
  if (!op->null_space) {
    hx_null_space *null = hx_object_create(call->context, sizeof *null, destroy);
    if (null) examine(null, call, op);
    op->null_space = hx_object_finish_together(call, null);
  }
  hx_retain(op->null_space);
  return op->null_space;
}

void hx_null_space_find(hx_solver *solver) {
  const hx_cg_options *o = &solver->options;
  if (o->keep_constants || (!o->node_volumes && !is_diffusion(o->op))) return;
  hx_null_space *null = o->node_volumes ? adopt(solver) : of_operator(solver->call, o->op);
  if (null && null->components) solver->null_space = null;
  else hx_release(null);
}

// ---- Projections

// u -= (probe.u / 1.v) along, in each free component.
static hx_removal project(hx_solver *solver, hx_list list, void *probe, void *along) {
  const hx_null_space *null = solver->null_space;
  double largest = 0, squares = 0;
  for (int n = 0; n < solver->fields.count; n++)
    for (int c = 0; c < null->components; c++) {
      if (null->is_free && !null->is_free[c]) continue;
      void *u = hx_at(list[n], null->fields.precision, c * null->stride);
      const double multiple = dot(null, probe, u) / null->volume;
      hx_run_solution(&null->fields, 1, &(hx_scalar){.constant = -multiple}, &along, &u);
      if (fabs(multiple) > fabs(largest)) largest = multiple;
      squares += multiple * multiple;
    }
  return (hx_removal){largest, sqrt(squares) * null->norm};
}

hx_removal hx_make_compatible(hx_solver *solver, hx_list b) {
  const hx_null_space *null = solver->null_space;
  return null ? project(solver, b, null->ones, null->volumes) : (hx_removal){0};
}

void hx_remove_mean(hx_solver *solver, hx_list x) {
  const hx_null_space *null = solver->null_space;
  if (null) project(solver, x, null->volumes, null->ones);
}
