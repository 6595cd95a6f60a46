// What all operators share: the object and its action.
#include "core/operator/operator.h"
#include "core/vector/vector.h"

#include <inttypes.h>
#include <string.h>

// ---- Construction

static void destroy(void *object) {
  hx_operator *op = object;
  hx_arena_clear(&op->arena);
  for (int n = 0; n < op->count; n++) {
    for (int transposed = 0; transposed < 2; transposed++) hx_schedule_release(&op->schedules[n][transposed]);
    hx_release(op->terms[n]);
  }
  hx_free(op->schedules);
  hx_free(op->terms);
  hx_free(op->layout.source);
  hx_device_release(op->arena.device, op->mask);
  hx_release(op->multigrid);
  hx_release(op->null_space);
}

hx_operator *hx_operator_of(int count, hx_term *const terms[]) {
  hx_context *context = terms[0]->object.context;
  hx_operator *op = hx_object_create(context, sizeof *op, destroy);
  if (!op) return NULL;
  op->precision = terms[0]->precision;
  op->rows = terms[0]->side[HX_OUT].length;
  op->columns = terms[0]->side[HX_IN].length;
  op->arena.device = context->device;
  op->terms = hx_allocate(&context->report, count, sizeof(hx_term *));
  op->schedules = hx_allocate(&context->report, count, sizeof *op->schedules);
  for (; op->terms && op->schedules && op->count < count; op->count++)
    hx_retain(op->terms[op->count] = terms[op->count]);
  return hx_object_finish(op);
}

hx_operator *hx_operator_adopt(hx_term *term) {
  hx_operator *op = term ? hx_operator_of(1, &term) : NULL;
  hx_release(term);
  return op;
}

const bool *hx_operator_host_mask(const hx_operator *op) {
  bool *mask = op->mask ? hx_call_allocate(op->object.context->call, op->rows, sizeof *mask) : NULL;
  if (mask) hx_device_copy(op->arena.device, HX_TO_HOST, mask, op->mask, (size_t)op->rows * sizeof *mask);
  return mask;
}

int64_t hx_operator_rows(const hx_operator *op) { return op ? op->rows : 0; }
int64_t hx_operator_columns(const hx_operator *op) { return op ? op->columns : 0; }

int64_t hx_operator_elements(const hx_operator *op) {
  int64_t elements = 0;
  for (int n = 0; op && n < op->count; n++) elements += op->terms[n]->elements;
  return elements;
}

bool hx_check_square(const hx_operator *op) {
  return HX_REQUIRE(&op->object.context->report, op->rows == op->columns,
                    "the operator is %" PRId64 " x %" PRId64 ", not square", op->rows, op->columns);
}

// ---- Use

// A built-in pattern has the same stages each way, unless a back end has taken it as a program.
static void run_term(hx_scratch s, hx_operator *op, int n, hx_operands operands) {
  hx_term *term = op->terms[n];
  const bool may_share = hx_term_is_built_in(term);
  hx_schedule *schedule = op->schedules[n];
  if (!operands.transpose || may_share) hx_schedule_make(s, schedule, term, false, op->mask);
  if (operands.transpose && (!may_share || schedule->runs_program))
    hx_schedule_make(s, ++schedule, term, true, op->mask);
  hx_schedule_run(s, schedule, term, operands);
}

// The few faces of a form must not hide what its cells ran as.
static void add_term(hx_scratch s, hx_operator *op, int n, hx_operands operands) {
  char first[sizeof s.device->strategy];
  memcpy(first, s.device->strategy, sizeof first);
  run_term(s, op, n, operands);
  if (op->terms[n]->formulas[HX_TO_APPLY] && strcmp(s.device->strategy, "composed") == 0)
    hx_note_strategy(s.device, first);
}

void hx_operator_run(hx_operator *op, hx_action action, bool masked, const void *in, void *out) {
  hx_scratch s = hx_scratch_of(&op->arena, op->precision);
  hx_operands operands = {.transpose = hx_transposes(action),
                          .add = hx_adds(action),
                          .mask = masked ? op->mask : NULL,
                          .in = in,
                          .out = out};
  bool may_fuse_later = false;
  for (int n = 1; n < op->count; n++) may_fuse_later |= hx_term_is_built_in(op->terms[n]);
  void *free_part = op->mask && may_fuse_later ? hx_take(&s, op->rows) : NULL;
  run_term(s, op, 0, operands);
  if (operands.mask && may_fuse_later) { // a fused kernel adds a masked row's input, so give it -0 there
    HX_RUN(s.device, s.precision, map,
           &(hx_map_job){HX_MAP_SELECT, op->rows, .constant = -0.0, .mask = op->mask, .b = in,
                         .out = free_part});
    operands.in = free_part;
  }
  operands.add = operands.is_later = true;
  for (int n = 1; n < op->count; n++) add_term(s, op, n, operands);
}

bool hx_operator_run_on_direction(hx_operator *op, bool masked, const hx_new_direction *direction, void *p,
                                  void *out) {
  if (op->count > 1 || p == direction->p_old || !hx_schedule_makes_direction(op->schedules[0])) return false;
  run_term(hx_scratch_of(&op->arena, op->precision), op, 0,
           (hx_operands){.mask = masked ? op->mask : NULL, .in = p, .out = out, .direction = direction});
  return true;
}

hx_status hx_operator_prepare(hx_operator *op) {
  hx_call call;
  if (hx_begin_together(&call, op, __func__)) {
    hx_vector *in = hx_vector_make(call.context, op->precision, op->columns);
    hx_vector *out = hx_vector_make(call.context, op->precision, op->rows);
    for (hx_action action = HX_APPLY; action <= HX_TRANSPOSE_ADD && hx_agree(&call) && in && out; action++) {
      const bool back = hx_transposes(action);
      hx_operator_run(op, action, true, (back ? out : in)->data, (back ? in : out)->data);
    }
    hx_release(out);
    hx_release(in);
  }
  return hx_end(&call);
}

static bool check_not_lent(const hx_operator *op, const hx_vector *out) {
  for (int n = 0; n < op->count; n++) {
    const hx_vector *lent = op->terms[n]->loan.vector;
    if (lent && !hx_check_apart(out, "out", lent, "the borrowed factors")) return false;
  }
  return true;
}

static hx_status act(hx_operator *op, hx_action action, const hx_vector *in, hx_vector *out,
                     const char *name) {
  hx_call call;
  if (!(hx_begin(&call, hx_either(op, out), name) && HX_GIVEN(call.report, op))) return hx_end(&call);
  if (hx_check_action(call.report, action) &&
      hx_check_vector(call.context, in, "in", op->precision,
                      hx_transposes(action) ? op->rows : op->columns) &&
      hx_check_vector(call.context, out, "out", op->precision,
                      hx_transposes(action) ? op->columns : op->rows) &&
      hx_check_apart(out, "out", in, "in") && check_not_lent(op, out))
    hx_operator_run(op, action, true, hx_input(in), hx_adds(action) ? hx_update(out) : hx_output(out));
  else if (call.context->transport) // no kernel runs, but the neighbours hear of the refusal
    hx_operator_run(op, hx_transposes(action) ? HX_TRANSPOSE : HX_APPLY, true, NULL, NULL);
  return hx_end(&call);
}

hx_status hx_operator_act(hx_operator *op, hx_action action, const hx_vector *in, hx_vector *out) {
  return act(op, action, in, out, __func__);
}

hx_status hx_operator_apply(hx_operator *op, const hx_vector *in, hx_vector *out) {
  return act(op, HX_APPLY, in, out, __func__);
}
