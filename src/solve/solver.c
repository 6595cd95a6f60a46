#include "solve/solver.h"
#include "solve/null_space.h"

#include <inttypes.h>

enum { DEFAULT_RING = 4, MAX_RING = 256 };

static bool check_options(hx_context *context, const hx_cg_options *o) {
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

static hx_vector *own_vector(hx_solver *solver) {
  hx_vector **owned =
      hx_reallocate(solver->call->report, solver->owned, solver->owned_count + 1, sizeof(hx_vector *));
  if (!owned) return NULL;
  solver->owned = owned;
  return owned[solver->owned_count++] =
             hx_vector_make(solver->call->context, solver->shape.precision, solver->shape.length);
}

hx_work hx_solver_work(hx_solver *solver, int sets) {
  const int64_t count = (int64_t)sets * solver->shape.count;
  const hx_work work = {hx_call_allocate(solver->call, count, sizeof(hx_vector *)),
                        hx_call_allocate(solver->call, count, sizeof(void *))};
  for (int64_t i = 0; work.vectors && work.arrays && i < count; i++) {
    work.vectors[i] = own_vector(solver);
    work.arrays[i] = hx_vector_data(work.vectors[i]);
  }
  return work;
}

// All arrays have the same operator, so they share one inverse diagonal.
static void build_jacobi(hx_solver *solver) {
  const hx_list_shape *shape = &solver->shape;
  void *inverse = hx_vector_data(own_vector(solver));
  void **list = hx_call_allocate(solver->call, shape->count, sizeof *list);
  for (int c = 0; list && c < shape->count; c++) list[c] = inverse;
  solver->jacobi = list;
  if (!hx_agree(solver->call)) return;
  hx_operator_run_diagonal(solver->options.op, inverse);
  HX_RUN(shape->device, shape->precision, map,
         &(hx_map_job){HX_MAP_INVERT, shape->length, .a = inverse, .out = inverse});
}

// Copies of other ranks' nodes count in no sum.
static bool leave_out_ghosts(hx_solver *solver) {
  const hx_cg_options *o = &solver->options;
  const hx_sharing *sharing = o->op ? hx_operator_field(o->op)->restriction->sharing : NULL;
  if (!sharing) return true;
  solver->shape.column = sharing->nodes;
  solver->shape.ghosts = sharing->nodes - sharing->owned;
  solver->shape.spare = hx_device_allocate(solver->shape.device, 2, sizeof(hx_binned));
  return !o->weights ||
         hx_check_vector(solver->call->context, o->weights, "weights", o->op->precision, sharing->nodes);
}

static bool check_volumes(const hx_solver *solver) {
  const hx_cg_options *o = &solver->options;
  const hx_list_shape *shape = &solver->shape;
  if (!o->node_volumes) return true;
  const int64_t length = o->weights || shape->ghosts ? shape->column : -1, given = o->node_volumes->length;
  return hx_check_vector(solver->call->context, o->node_volumes, "node_volumes", shape->precision, length) &&
         HX_REQUIRE(solver->call->report, given ? shape->length % given == 0 : shape->length == 0,
                    "node_volumes has length %" PRId64 ", which does not divide that of b[0], %" PRId64,
                    given, shape->length) &&
         HX_REQUIRE(solver->call->report, !o->op || !o->op->mask,
                    "node_volumes is for an operator with no mask");
}

bool hx_solver_open(hx_solver *solver, hx_call *call, const hx_cg_options *options, size_t size, int count,
                    hx_vector *const b[], hx_vector *const x[]) {
  *solver = (hx_solver){.call = call};
  call->outcome = &solver->outcome;
  hx_cg_options *o = &solver->options;
  hx_list_argument lists[] = {{.name = "b", b, HX_READ}, {.name = "x", x, HX_READ_WRITE}};
  if (!hx_read_options(call->report, o, sizeof *o, options, size) || !check_options(call->context, o) ||
      !hx_check_lists(call->context, count, 2, lists, o->weights, "weights", &solver->shape) ||
      (o->op && !(hx_check_square(o->op) &&
                  hx_check_vector(call->context, b[0], "b[0]", o->op->precision, o->op->rows))) ||
      !leave_out_ghosts(solver) || !check_volumes(solver) || !hx_reach_lists(call->context, 2, lists))
    return false;
  if (o->ring == 0) o->ring = DEFAULT_RING;
  const hx_list_shape *shape = &solver->shape;
  solver->unknowns =
      (double)hx_count_together(call, (uint64_t)(hx_columns(shape) * (shape->column - shape->ghosts)));
  solver->b = lists[0].arrays;
  solver->x = lists[1].arrays;
  solver->weights = hx_input(o->weights);
  solver->mask = o->op ? o->op->mask : NULL;
  solver->sum = hx_device_allocate(solver->shape.device, 1, sizeof *solver->sum);
  if (o->preconditioner == HX_PRECONDITIONER_JACOBI) build_jacobi(solver);
  if (o->preconditioner == HX_PRECONDITIONER_MULTIGRID) solver->multigrid = hx_multigrid_of(call, o->op);
  if (hx_ok(call->report)) hx_null_space_find(solver);
  return hx_ok(call->report);
}

void hx_solver_close(hx_solver *solver) {
  hx_unstage(solver->call);
  for (int64_t i = 0; i < solver->owned_count; i++) hx_release(solver->owned[i]);
  hx_free(solver->owned);
  hx_release(solver->null_space);
  hx_device_release(solver->call->context->device, solver->shape.spare);
  hx_device_release(solver->call->context->device, solver->sum);
  solver->call->outcome = NULL;
  if (!hx_ok(&solver->outcome))
    hx_fail(solver->call->report, solver->outcome.status, "%s", solver->outcome.message);
}

bool hx_solver_resume(hx_solver *solver) {
  if (!hx_agree(solver->call) || (!hx_ok(&solver->outcome) && solver->outcome.status < HX_NOT_CONVERGED))
    return false;
  solver->outcome.status = HX_SUCCESS;
  solver->call->all_stopped = false;
  return true;
}

// ---- Vectors

void hx_solver_map(const hx_solver *solver, hx_map_kind kind, hx_list a, hx_list b, hx_list out) {
  const hx_list_shape *shape = &solver->shape;
  for (int c = 0; c < shape->count; c++) {
    hx_map_job job = {kind, shape->length, .mask = solver->mask, .out = out[c]};
    job.a = a ? a[c] : NULL;
    job.b = b ? b[c] : NULL;
    HX_RUN(shape->device, shape->precision, map, &job);
  }
}

// In steps whose factors are doubles.
void hx_solver_scale(const hx_solver *solver, int exponent, hx_list in, hx_list out) {
  enum { STEP = 1000 };
  const hx_list_shape *shape = &solver->shape;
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

double hx_solver_dot(const hx_solver *solver, hx_list a, hx_list b) {
  hx_run_dot(&solver->shape, a, b, solver->weights, (hx_tally){.sum = solver->sum});
  const hx_consensus all = hx_sum_together(solver->call, 1, solver->sum);
  return hx_sum_value(all.sums);
}

void hx_solver_boundary(const hx_solver *solver, hx_list x, hx_list out) {
  hx_solver_map(solver, solver->mask ? HX_MAP_SELECT : HX_MAP_COPY, solver->mask ? x : NULL, NULL, out);
}

void hx_solver_interior(const hx_solver *solver, hx_list in, hx_list out) {
  if (solver->mask) hx_solver_map(solver, HX_MAP_SELECT, NULL, in, out);
  else if (in != out) hx_solver_map(solver, HX_MAP_COPY, in, NULL, out);
}

// ---- Callbacks. They run in the caller's floating-point mode, and may leave a message in the context.

static bool before_callback(hx_solver *solver) {
  if (!hx_solver_running(solver)) return false;
  if (!hx_ok(solver->call->report)) solver->failure = *solver->call->report;
  solver->call->report->message[0] = '\0';
  fesetenv(&solver->call->callers_mode);
  return true;
}

static void after_callback(hx_solver *solver, const char *name, hx_status status) {
  solver->call->callers_mode = hx_enter_default_mode();
  const char *message = solver->call->report->message;
  if (status != HX_SUCCESS)
    hx_fail(&solver->outcome, status, "the %s callback returned \"%s\"%s%s", name, hx_status_name(status),
            *message ? ", after: " : "", message);
  if (!hx_ok(&solver->failure)) *solver->call->report = solver->failure;
}

static void call_back(hx_solver *solver, const char *name, hx_cg_callback *callback, hx_work in,
                      hx_work out) {
  if (before_callback(solver))
    after_callback(solver, name,
                   callback(solver->options.user, solver->shape.count, in.vectors, out.vectors,
                            solver->shape.device->stream));
}

void hx_solver_apply(hx_solver *solver, bool masked, hx_work in, hx_work out) {
  if (solver->options.apply) call_back(solver, "apply", solver->options.apply, in, out);
  else
    for (int c = 0; c < solver->shape.count; c++)
      hx_operator_run(solver->options.op, HX_APPLY, masked, in.arrays[c], out.arrays[c]);
}

void hx_solver_residual(hx_solver *solver, bool boundary_only, hx_work scratch, hx_work r) {
  if (boundary_only && !solver->mask) {
    hx_solver_map(solver, HX_MAP_COPY, solver->b, NULL, r.arrays);
    return;
  }
  hx_solver_map(solver, boundary_only ? HX_MAP_SELECT : HX_MAP_COPY, solver->x, NULL, r.arrays);
  hx_solver_apply(solver, false, r, scratch);
  hx_solver_map(solver, HX_MAP_SUBTRACT, solver->b, scratch.arrays, r.arrays);
  hx_solver_interior(solver, r.arrays, r.arrays);
}

void hx_solver_precondition(hx_solver *solver, double norm, hx_work in, hx_work out) {
  if (solver->multigrid) {
    for (int c = 0; c < solver->shape.count; c++)
      hx_multigrid_run(solver->multigrid, norm, in.arrays[c], out.arrays[c]);
  } else if (solver->options.precondition) {
    call_back(solver, "precondition", solver->options.precondition, in, out);
    hx_solver_interior(solver, out.arrays, out.arrays);
  } else if (solver->jacobi) {
    hx_solver_map(solver, HX_MAP_MULTIPLY, solver->jacobi, in.arrays, out.arrays);
  } else {
    hx_solver_map(solver, HX_MAP_COPY, in.arrays, NULL, out.arrays);
  }
  if (solver->gain) hx_solver_scale(solver, solver->gain, out.arrays, out.arrays);
}

void hx_solver_monitor(hx_solver *solver, int64_t iteration, double residual) {
  if (solver->options.monitor && before_callback(solver))
    after_callback(solver, "monitor", solver->options.monitor(solver->options.user, iteration, residual));
}
