#include "solve/system.h"
#include "solve/null_space.h"

#include <inttypes.h>
#include <math.h>

enum { DEFAULT_RING = 4, MAX_RING = 256 };

bool hx_check_cg_options(hx_context *context, const hx_cg_options *o) {
  hx_report *report = &context->report;
  return HX_REQUIRE(report, !o->op != !o->apply, "give either op or apply") &&
         HX_REQUIRE(report, !o->op || o->op->object.context == context, "op belongs to another context") &&
         HX_REQUIRE(report, (unsigned)o->preconditioner <= HX_PRECONDITIONER_BLOCK_JACOBI,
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

hx_work hx_system_work(hx_system *system, int sets) {
  const int64_t count = (int64_t)sets * system->shape.count;
  const hx_work work = {hx_pool_allocate(system->pool, count, sizeof(hx_vector *)),
                        hx_pool_allocate(system->pool, count, sizeof(void *))};
  for (int64_t i = 0; work.vectors && work.arrays && i < count; i++) {
    work.vectors[i] = hx_pool_vector(system->pool, system->shape.precision, system->shape.length);
    work.arrays[i] = hx_vector_data(work.vectors[i]);
  }
  return work;
}

// All arrays have the same operator, so they share one inverse diagonal.
static void prepare_inverse(hx_system *system) {
  if (!hx_inverse_follow(system->inverse, system->call) || system->inverse->kind != HX_PRECONDITIONER_JACOBI)
    return;
  void **list = hx_pool_allocate(system->pool, system->shape.count, sizeof *list);
  for (int c = 0; list && c < system->shape.count; c++) list[c] = system->inverse->diagonal;
  system->jacobi = list;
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
  shape->spare = hx_take_bytes(&system->pool->scalars, 2 * sizeof(hx_binned));
  hx_list_field *layouts = hx_pool_allocate(system->pool, fields->count, sizeof *layouts);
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

bool hx_system_open(hx_system *system) {
  hx_call *call = system->call;
  hx_cg_options *o = &system->options;
  call->outcome = &system->outcome;
  hx_pool_rewind(system->pool, call->context);
  const int64_t counted = leave_out_ghosts(system);
  if (!hx_ok(call->report) || !check_volumes(system)) return false;
  if (o->ring == 0) o->ring = DEFAULT_RING;
  system->unknowns = (double)hx_count_together(call, (uint64_t)(system->shape.count * counted));
  system->weights = hx_input(o->weights);
  system->mask = o->op ? o->op->mask : NULL;
  system->sums = hx_take_bytes(&system->pool->scalars, HX_MOST_DOTS * sizeof *system->sums);
  if (system->inverse && hx_ok(call->report)) prepare_inverse(system);
  if (hx_ok(call->report)) hx_null_space_find(system);
  return hx_ok(call->report);
}

void hx_system_close(hx_system *system) {
  hx_unstage(system->call);
  hx_release(system->null_space);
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

// One reduction among the ranks carries two sums.
void hx_system_dots(const hx_system *system, int count, hx_list a, hx_list b, double *dots) {
  for (int n = 0; n < count; n++)
    hx_run_dot(&system->shape, a + (int64_t)n * system->shape.count, b, system->weights,
               (hx_tally){.sum = system->sums + n});
  for (int n = 0; n < count; n += 2) {
    const int pair = n + 1 < count ? 2 : 1;
    const hx_consensus all = hx_sum_together(system->call, pair, system->sums + n);
    for (int k = 0; k < pair; k++) dots[n + k] = hx_sum_value(&all.sums[k]);
  }
}

double hx_system_dot(const hx_system *system, hx_list a, hx_list b) {
  double dot = 0;
  hx_system_dots(system, 1, a, b, &dot);
  return dot;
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

// Collective, unless the operator has plain offsets: then only some ranks may have a mask, and so be here.
// Unlike a dot, it takes no weights, which may be zero.
static bool is_known_zero(const hx_system *system, hx_list u, hx_list scratch) {
  if (hx_system_is_distributed(system) && !hx_operator_field(system->options.op)->restriction->sharing)
    return false;
  hx_system unweighted = *system;
  unweighted.weights = NULL;
  return hx_system_norm(&unweighted, u, scratch) == 0;
}

// Boundary values that are all zero need no apply. Nor does the library's operator need a copy of x.
void hx_system_residual(hx_system *system, bool boundary_only, hx_work scratch, hx_work r) {
  hx_work y = r;
  if (boundary_only) {
    if (system->mask) hx_system_boundary(system, system->x, r.arrays);
    if (!system->mask || is_known_zero(system, r.arrays, scratch.arrays)) {
      hx_system_interior(system, system->b, r.arrays);
      return;
    }
  } else if (system->options.op) {
    y = (hx_work){.arrays = (void **)system->x};
  } else {
    hx_system_map(system, HX_MAP_COPY, system->x, NULL, r.arrays);
  }
  hx_system_apply(system, false, y, scratch);
  hx_system_map(system, HX_MAP_SUBTRACT, system->b, scratch.arrays, r.arrays);
  hx_system_interior(system, r.arrays, r.arrays);
}

// What is not built from the system's own operator may not know its mask.
void hx_system_precondition(hx_system *system, double norm, hx_work in, hx_work out) {
  const hx_inverse *inverse = system->inverse;
  if (system->options.precondition) {
    if (system->clears_z) hx_system_map(system, HX_MAP_COPY, NULL, NULL, out.arrays);
    call_back(system, "precondition", system->options.precondition, in, out);
    hx_system_interior(system, out.arrays, out.arrays);
  } else if (inverse && inverse->kind) {
    for (int c = 0; c < system->shape.count; c++) hx_inverse_run(inverse, norm, in.arrays[c], out.arrays[c]);
    if (inverse->op != system->options.op) hx_system_interior(system, out.arrays, out.arrays);
  } else {
    hx_system_map(system, HX_MAP_COPY, in.arrays, NULL, out.arrays);
  }
  if (system->gain) hx_system_scale(system, system->gain, out.arrays, out.arrays);
}

void hx_system_monitor(hx_system *system, int64_t iteration, double residual) {
  if (system->options.monitor && before_callback(system))
    after_callback(system, "monitor", system->options.monitor(system->options.user, iteration, residual));
}
