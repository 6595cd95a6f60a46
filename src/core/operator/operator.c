// What all operators share: the object, its action and its diagonal.
#include "core/operator/operator.h"
#include "core/vector/vector.h"

#include <inttypes.h>

// ---- Construction

static void destroy(void *object) {
  hx_operator *op = object;
  hx_device *device = op->object.context->device;
  hx_workspace_clear(&op->workspace);
  for (int n = 0; op->schedules && n < op->count; n++) hx_schedule_release(&op->schedules[n]);
  hx_free(op->schedules);
  hx_device_release(device, op->mask);
  hx_device_release(device, op->form.factors);
  hx_form_release(&op->form);
  hx_free(op->layout.source);
  hx_device_release(device, op->physics.diffusion_at);
  hx_device_release(device, op->physics.mass_at);
  hx_release(op->multigrid);
  hx_release(op->null_space);
  hx_release(op->space);
  for (int n = 0; n < op->count; n++)
    if (op->terms[n] != op) hx_release(op->terms[n]);
  hx_free(op->terms);
}

hx_operator *hx_operator_allocate(hx_context *context, hx_precision precision, int64_t rows, int64_t columns,
                                  int terms) {
  hx_operator *op = hx_object_create(context, sizeof *op, destroy);
  if (!op) return NULL;
  op->precision = precision;
  op->rows = rows;
  op->columns = columns;
  op->workspace.device = context->device;
  op->terms = hx_allocate(&context->report, terms, sizeof(hx_operator *));
  return hx_object_finish(op);
}

hx_operator *hx_operator_open(const hx_form *form, const bool *mask) {
  hx_operator *op =
      hx_operator_allocate(form->side->restriction->object.context, form->precision,
                           hx_side_length(&form->side[HX_OUT]), hx_side_length(&form->side[HX_IN]), 1);
  if (!op) return NULL;
  op->terms[op->count++] = op;
  op->form = *form;
  hx_form_open(&op->form);
  if (mask) op->mask = hx_device_clone(op->workspace.device, mask, op->rows, sizeof *mask);
  return hx_object_finish(op);
}

void hx_operator_set_up_job(hx_operator *op, int terms) {
  const hx_form_side *side = op->form.side;
  hx_restriction *restriction = side->restriction;
  const hx_tensor *tensor = hx_basis_tensor(side->basis, op->precision);
  if (!tensor) return;
  hx_apply_job *job = &op->job;
  *job = (hx_apply_job){.tensor = *tensor,
                        .components = side->components,
                        .elements = restriction->elements,
                        .component_stride = restriction->component_stride,
                        .length = op->rows,
                        .factor_stride = restriction->elements * hx_side_points(side),
                        .offsets = restriction->device_offsets,
                        .mask = op->mask,
                        .all = restriction->all,
                        .physics.pattern = terms};
  op->schedules = hx_allocate(op->workspace.device->report, 1, sizeof *op->schedules);
  if (op->schedules) hx_schedule_make(op->schedules, restriction, op->precision, job);
  op->form.job = job;
}

void hx_operator_schedule_sum(hx_operator *sum) {
  hx_device *device = sum->workspace.device;
  if (!sum->mask || !device->backend->kernels[sum->precision]->plan_apply) return;
  sum->schedules = hx_allocate(device->report, sum->count, sizeof *sum->schedules);
  for (int n = 0; sum->schedules && n < sum->count; n++) {
    const hx_form *form = &sum->terms[n]->form;
    if (!form->job) continue;
    hx_apply_job job = *form->job;
    job.mask = sum->mask;
    hx_schedule_make(&sum->schedules[n], form->side->restriction, sum->precision, &job);
  }
}

const bool *hx_operator_host_mask(const hx_operator *op) {
  bool *mask = op->mask ? hx_call_allocate(op->object.context->call, op->rows, sizeof *mask) : NULL;
  if (mask) hx_device_copy(op->workspace.device, HX_TO_HOST, mask, op->mask, (size_t)op->rows * sizeof *mask);
  return mask;
}

int64_t hx_operator_rows(const hx_operator *op) { return op ? op->rows : 0; }
int64_t hx_operator_columns(const hx_operator *op) { return op ? op->columns : 0; }

int64_t hx_operator_elements(const hx_operator *op) {
  int64_t elements = 0;
  for (int n = 0; op && n < op->count; n++) elements += hx_form_elements(&op->terms[n]->form);
  return elements;
}

bool hx_check_square(const hx_operator *op) {
  return HX_REQUIRE(&op->object.context->report, op->rows == op->columns,
                    "the operator is %" PRId64 " x %" PRId64 ", not square", op->rows, op->columns);
}

// ---- Use

static int transposed(int terms) {
  return terms == HX_CONVECTION              ? HX_CONVECTION_TRANSPOSED
         : terms == HX_CONVECTION_TRANSPOSED ? HX_CONVECTION
                                             : terms;
}

static void run_term(hx_operator *op, int n, hx_action action, const bool *mask, const void *in, void *out) {
  hx_workspace *workspace = &op->workspace;
  hx_form *form = &op->terms[n]->form;
  if (form->job) {
    hx_apply_job job = *form->job;
    if (hx_transposes(action)) job.physics.pattern = transposed(job.physics.pattern);
    job.mask = mask;
    job.add = hx_adds(action);
    job.in = in;
    job.out = out;
    hx_schedule_run(workspace, op->schedules ? &op->schedules[n] : op->terms[n]->schedules, form->precision,
                    &job);
  } else {
    hx_form_apply(workspace, form, action, mask, in, out);
  }
  const hx_form_side *target = &form->side[hx_transposes(action) ? HX_IN : HX_OUT];
  hx_scatter_job gaps = hx_restriction_scatter_job(target->restriction, target->components);
  gaps.add = hx_adds(action);
  gaps.mask = mask;
  gaps.identity = gaps.local = in; // a gap has no slots, so any array will do for local
  gaps.local_stride = 0;
  gaps.out = out;
  hx_restriction_fill_gaps(target->restriction, form->precision, gaps);
}

void hx_operator_run(hx_operator *op, hx_action action, bool masked, const void *in, void *out) {
  const bool *mask = masked ? op->mask : NULL;
  run_term(op, 0, action, mask, in, out);
  if (mask && op->count > 1) { // a masked row takes its input once: the later terms add -0
    void *rest = hx_scratch(&op->workspace, HX_SCRATCH_MASKED, op->rows, hx_real_size(op->precision));
    HX_RUN(op->workspace.device, op->precision, map,
           &(hx_map_job){HX_MAP_SELECT, op->rows, -0.0, mask, NULL, in, rest});
    in = rest;
  }
  for (int n = 1; n < op->count; n++)
    run_term(op, n, hx_transposes(action) ? HX_TRANSPOSE_ADD : HX_ADD, mask, in, out);
}

void hx_operator_run_diagonal(hx_operator *op, void *out) {
  for (int n = 0; n < op->count; n++) hx_form_diagonal(&op->terms[n]->form, n > 0, out);
  if (op->mask)
    HX_RUN(op->workspace.device, op->precision, map,
           &(hx_map_job){HX_MAP_SELECT, op->rows, 1, op->mask, NULL, out, out});
}

// Whether the transpose runs the very kernels of the operator.
static bool is_self_adjoint(const hx_operator *op) {
  for (int n = 0; n < op->count; n++) {
    const hx_apply_job *job = op->terms[n]->form.job;
    if (!job || transposed(job->physics.pattern) != job->physics.pattern) return false;
  }
  return true;
}

hx_status hx_operator_prepare(hx_operator *op) {
  hx_call call;
  if (hx_begin_together(&call, op, __func__)) {
    hx_vector *in = hx_vector_make(call.context, op->precision, op->columns);
    hx_vector *out = hx_vector_make(call.context, op->precision, op->rows);
    const hx_action last = is_self_adjoint(op) ? HX_ADD : HX_TRANSPOSE_ADD;
    for (hx_action action = HX_APPLY; action <= last && hx_agree(&call) && in && out; action++) {
      const bool back = hx_transposes(action);
      hx_operator_run(op, action, true, (back ? out : in)->data, (back ? in : out)->data);
    }
    hx_release(out);
    hx_release(in);
  }
  return hx_end(&call);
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
      hx_check_apart(out, "out", in, "in"))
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

hx_status hx_operator_diagonal(hx_operator *op, hx_vector *diagonal) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(op, diagonal), __func__) && HX_GIVEN(call.report, op) &&
      hx_check_square(op) && hx_check_vector(call.context, diagonal, "diagonal", op->precision, op->rows) &&
      hx_agree(&call))
    hx_operator_run_diagonal(op, hx_output(diagonal));
  return hx_end(&call);
}
