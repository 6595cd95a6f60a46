#include "solve/system.h"
#include "solve/null_space.h"

#include <inttypes.h>
#include <math.h>

enum { DEFAULT_RING = 4, MAX_RING = 256 };

bool hx_check_cg_options(hx_context *context, const hx_cg_options *o) {
  hx_report *report = &context->report;
  return HX_REQUIRE(report, !o->op != !o->apply, "give either op or apply") &&
         HX_REQUIRE(report, !o->op || o->op->object.context == context, "op belongs to another context") &&
         HX_REQUIRE(report, (unsigned)o->preconditioner <= HX_PRECONDITIONER_MULTIGRID,
                    "preconditioner is %d, which is no hx_preconditioner", (int)o->preconditioner) &&
         HX_REQUIRE(report, !o->preconditioner || !o->precondition,
                    "give preconditioner or precondition, not both") &&
         HX_REQUIRE(report, !o->preconditioner || o->op, "preconditioner is built from op, which is NULL") &&
         HX_REQUIRE(report, o->rtol >= 0, "rtol is %g", o->rtol) &&
         HX_REQUIRE(report, o->atol >= 0, "atol is %g", o->atol) &&
         HX_REQUIRE(report, o->max_iterations >= 0, "max_iterations is %" PRId64, o->max_iterations) &&
         HX_REQUIRE(report, o->rtol > 0 || o->atol > 0 || o->max_iterations > 0,
                    "rtol, atol and max_iterations are all zero, so nothing would end the solve") &&
         HX_REQUIRE(report, o->ring >= 0 && o->ring <= MAX_RING, "ring is %d, not 1 to %d", o->ring,
                    MAX_RING);
}

void hx_pool_release(hx_pool *pool) {
  for (int64_t i = 0; i < pool->count; i++) hx_release(pool->vectors[i]);
  hx_free(pool->vectors);
}

static hx_vector *take_vector(hx_system *system) {
  hx_pool *pool = system->pool;
  if (system->taken == pool->count) {
    hx_vector **vectors =
        hx_reallocate(system->call->report, pool->vectors, pool->count + 1, sizeof(hx_vector *));
    if (!vectors) return NULL;
    pool->vectors = vectors;
    vectors[pool->count] =
        hx_vector_make(system->call->context, system->shape.precision, system->shape.length);
    if (!vectors[pool->count]) return NULL;
    pool->count++;
  }
  return pool->vectors[system->taken++];
}

hx_work hx_system_work(hx_system *system, int sets) {
  const int64_t count = (int64_t)sets * system->shape.count;
  const hx_work work = {hx_call_allocate(system->call, count, sizeof(hx_vector *)),
                        hx_call_allocate(system->call, count, sizeof(void *))};
  for (int64_t i = 0; work.vectors && work.arrays && i < count; i++) {
    work.vectors[i] = take_vector(system);
    work.arrays[i] = hx_vector_data(work.vectors[i]);
  }
  return work;
}

void hx_invert_diagonal(hx_operator *op, double at_zero, void *inverse) {
  hx_operator_run_diagonal(op, inverse);
  HX_RUN(op->arena.device, op->precision, map,
         &(hx_map_job){HX_MAP_INVERT, op->rows, .constant = at_zero, .a = inverse, .out = inverse});
}

// All arrays have the same operator, so they share one inverse diagonal.
static void build_jacobi(hx_system *system) {
  const hx_list_shape *shape = &system->shape;
  void *inverse = hx_vector_data(take_vector(system));
  void **list = hx_call_allocate(system->call, shape->count, sizeof *list);
  for (int c = 0; list && c < shape->count; c++) list[c] = inverse;
  system->jacobi = list;
  if (hx_agree(system->call) && system->options.op) hx_invert_diagonal(system->options.op, 0, inverse);
}

static hx_list_field layout_of(const hx_field *field) {
  const hx_sharing *sharing = field->restriction->sharing;
  const int64_t length = hx_field_length(field);
  return (hx_list_field){field->start, length, .column = sharing ? sharing->nodes : length,
                         .ghosts = hx_restriction_ghosts(field->restriction)};
}

// Copies of other ranks' nodes count in no sum. Returns how many entries of an array do count.
static int64_t leave_out_ghosts(hx_system *system) {
  const hx_cg_options *o = &system->options;
  hx_list_shape *shape = &system->shape;
  const hx_field_list *fields = o->op ? hx_operator_fields(o->op, HX_IN) : NULL;
  if (!fields || !fields->field->restriction->sharing) return shape->length;
  shape->spare = hx_device_allocate(shape->device, 2, sizeof(hx_binned));
  hx_list_field *layouts = hx_call_allocate(system->call, fields->count, sizeof *layouts);
  if (!layouts) return 0;
  int64_t counted = shape->length;
  for (int f = 0; f < fields->count; f++) {
    layouts[f] = layout_of(&fields->field[f]);
    counted -= fields->field[f].components * layouts[f].ghosts;
  }
  if (fields->count > 1) {
    shape->field_count = fields->count;
    shape->fields = layouts;
  } else {
    shape->column = layouts->column;
    shape->ghosts = layouts->ghosts;
    if (o->weights)
      hx_check_vector(system->call->context, o->weights, "weights", shape->precision, shape->column);
  }
  return counted;
}

// Both have the length of one component.
static bool check_single_field(const hx_system *system) {
  const hx_cg_options *o = &system->options;
  return HX_REQUIRE(system->call->report,
                    !o->op || hx_operator_fields(o->op, HX_IN)->count == 1 ||
                        (!o->weights && !o->node_volumes),
                    "weights and node_volumes are for an operator on one field");
}

static bool check_volumes(const hx_system *system) {
  const hx_cg_options *o = &system->options;
  const hx_list_shape *shape = &system->shape;
  if (!o->node_volumes) return true;
  const int64_t length = o->weights || shape->ghosts ? shape->column : -1, given = o->node_volumes->length;
  return hx_check_vector(system->call->context, o->node_volumes, "node_volumes", shape->precision, length) &&
         HX_REQUIRE(system->call->report, given ? shape->length % given == 0 : shape->length == 0,
                    "node_volumes has length %" PRId64 ", which does not divide that of b[0], %" PRId64,
                    given, shape->length) &&
         HX_REQUIRE(system->call->report, !o->op || !o->op->mask,
                    "node_volumes is for an operator with no mask");
}

bool hx_system_open(hx_system *system, hx_call *call, const hx_cg_options *options, hx_pool *pool, int count,
                    hx_vector *const b[], hx_vector *const x[]) {
  *system = (hx_system){.call = call, .options = *options, .pool = pool};
  call->outcome = &system->outcome;
  hx_cg_options *o = &system->options;
  hx_list_argument lists[] = {{.name = "b", b, HX_READ}, {.name = "x", x, HX_READ_WRITE}};
  if (!hx_check_cg_options(call->context, o) || !check_single_field(system) ||
      !hx_check_lists(call->context, count, 2, lists, o->weights, "weights", &system->shape) ||
      (o->op && !(hx_check_square(o->op) &&
                  hx_check_vector(call->context, b[0], "b[0]", o->op->precision, o->op->rows))))
    return false;
  const int64_t counted = leave_out_ghosts(system);
  if (!hx_ok(call->report) || !check_volumes(system) || !hx_reach_lists(call->context, 2, lists))
    return false;
  if (o->ring == 0) o->ring = DEFAULT_RING;
  system->unknowns = (double)hx_count_together(call, (uint64_t)(count * counted));
  system->b = lists[0].arrays;
  system->x = lists[1].arrays;
  system->weights = hx_input(o->weights);
  system->mask = o->op ? o->op->mask : NULL;
  system->sum = hx_device_allocate(system->shape.device, 1, sizeof *system->sum);
  if (o->preconditioner == HX_PRECONDITIONER_JACOBI) build_jacobi(system);
  if (o->preconditioner == HX_PRECONDITIONER_MULTIGRID) system->multigrid = hx_multigrid_of(call, o->op);
  if (hx_ok(call->report)) hx_null_space_find(system);
  return hx_ok(call->report);
}

void hx_system_close(hx_system *system) {
  hx_unstage(system->call);
  hx_release(system->null_space);
  hx_device_release(system->call->context->device, system->shape.spare);
  hx_device_release(system->call->context->device, system->sum);
  system->call->outcome = NULL;
  if (!hx_ok(&system->outcome))
    hx_fail(system->call->report, system->outcome.status, "%s", system->outcome.message);
}

bool hx_system_resume(hx_system *system) {
  if (!hx_agree(system->call) || (!hx_ok(&system->outcome) && system->outcome.status < HX_NOT_CONVERGED))
    return false;
  system->outcome.status = HX_SUCCESS;
  system->call->all_stopped = false;
  return true;
}

// ---- Vectors

void hx_system_map(const hx_system *system, hx_map_kind kind, hx_list a, hx_list b, hx_list out) {
  const hx_list_shape *shape = &system->shape;
  for (int c = 0; c < shape->count; c++) {
    hx_map_job job = {kind, shape->length, .mask = system->mask, .out = out[c]};
    job.a = a ? a[c] : NULL;
    job.b = b ? b[c] : NULL;
    HX_RUN(shape->device, shape->precision, map, &job);
  }
}

// In steps whose factors are doubles.
void hx_system_scale(const hx_system *system, int exponent, hx_list in, hx_list out) {
  enum { STEP = 1000 };
  const hx_list_shape *shape = &system->shape;
  const bool is_double = shape->precision == HX_F64;
  do {
    const int step = exponent > STEP ? STEP : exponent < -STEP ? -STEP : exponent;
    for (int c = 0; c < shape->count; c++)
      HX_RUN(shape->device, HX_F32, convert,
             &(hx_convert_job){shape->length, hx_two_to(step), is_double, is_double, in[c], out[c]});
    in = out;
    exponent -= step;
  } while (exponent);
}

double hx_system_dot(const hx_system *system, hx_list a, hx_list b) {
  hx_run_dot(&system->shape, a, b, system->weights, (hx_tally){.sum = system->sum});
  const hx_consensus all = hx_sum_together(system->call, 1, system->sum);
  return hx_sum_value(all.sums);
}

double hx_system_norm(const hx_system *system, hx_list u, hx_list scratch) {
  const double square = hx_system_dot(system, u, u);
  if (square > 0x1p-900 && square < 0x1p900) return sqrt(square);
  const int shift = square < 1 ? 600 : -600;
  hx_system_scale(system, shift, u, scratch);
  return ldexp(sqrt(hx_system_dot(system, scratch, scratch)), -shift);
}

void hx_system_add(const hx_system *system, double factor, hx_list x, hx_list y) {
  hx_run_solution(&system->shape, 1, &(hx_scalar){.constant = factor}, x, y);
}

void hx_system_boundary(const hx_system *system, hx_list x, hx_list out) {
  hx_system_map(system, system->mask ? HX_MAP_SELECT : HX_MAP_COPY, system->mask ? x : NULL, NULL, out);
}

void hx_system_interior(const hx_system *system, hx_list in, hx_list out) {
  if (system->mask) hx_system_map(system, HX_MAP_SELECT, NULL, in, out);
  else if (in != out) hx_system_map(system, HX_MAP_COPY, in, NULL, out);
}

// ---- Callbacks. They run in the caller's floating-point mode, and may leave a message in the context.

static bool before_callback(hx_system *system) {
  if (!hx_system_running(system)) return false;
  if (!hx_ok(system->call->report)) system->failure = *system->call->report;
  system->call->report->message[0] = '\0';
  fesetenv(&system->call->callers_mode);
  return true;
}

static void after_callback(hx_system *system, const char *name, hx_status status) {
  system->call->callers_mode = hx_enter_default_mode();
  const char *message = system->call->report->message;
  if (status != HX_SUCCESS)
    hx_fail(&system->outcome, status, "the %s callback returned \"%s\"%s%s", name, hx_status_name(status),
            *message ? ", after: " : "", message);
  if (!hx_ok(&system->failure)) *system->call->report = system->failure;
}

static void call_back(hx_system *system, const char *name, hx_cg_callback *callback, hx_work in,
                      hx_work out) {
  if (before_callback(system))
    after_callback(system, name,
                   callback(system->options.user, system->shape.count, in.vectors, out.vectors,
                            system->shape.device->stream));
}

void hx_system_apply(hx_system *system, bool masked, hx_work in, hx_work out) {
  if (system->options.apply) call_back(system, "apply", system->options.apply, in, out);
  else
    for (int c = 0; c < system->shape.count; c++)
      hx_operator_run(system->options.op, HX_APPLY, masked, in.arrays[c], out.arrays[c]);
}

void hx_system_residual(hx_system *system, bool boundary_only, hx_work scratch, hx_work r) {
  if (boundary_only && !system->mask) {
    hx_system_map(system, HX_MAP_COPY, system->b, NULL, r.arrays);
    return;
  }
  hx_system_map(system, boundary_only ? HX_MAP_SELECT : HX_MAP_COPY, system->x, NULL, r.arrays);
  hx_system_apply(system, false, r, scratch);
  hx_system_map(system, HX_MAP_SUBTRACT, system->b, scratch.arrays, r.arrays);
  hx_system_interior(system, r.arrays, r.arrays);
}

void hx_system_precondition(hx_system *system, double norm, hx_work in, hx_work out) {
  if (system->multigrid) {
    for (int c = 0; c < system->shape.count; c++)
      hx_multigrid_run(system->multigrid, norm, in.arrays[c], out.arrays[c]);
  } else if (system->options.precondition) {
    call_back(system, "precondition", system->options.precondition, in, out);
    hx_system_interior(system, out.arrays, out.arrays);
  } else if (system->jacobi) {
    hx_system_map(system, HX_MAP_MULTIPLY, system->jacobi, in.arrays, out.arrays);
  } else {
    hx_system_map(system, HX_MAP_COPY, in.arrays, NULL, out.arrays);
  }
  if (system->gain) hx_system_scale(system, system->gain, out.arrays, out.arrays);
}

void hx_system_monitor(hx_system *system, int64_t iteration, double residual) {
  if (system->options.monitor && before_callback(system))
    after_callback(system, "monitor", system->options.monitor(system->options.user, iteration, residual));
}
