// The host's side of kernels/formula_dense.h.
#include "native/formula.h"
#include "native/kernels/dense_arguments.h"

#include <stdio.h>
#include <string.h>

// Only a stored D has dense bases, and it has one field a side.
static bool covers(const hx_formula_job *job, const hx_task *task) {
  return job->input_count == 1 && job->output_count == 1 && task->output_count == 1 &&
         !job->jacobian.coefficients && job->inputs->field.offsets && !job->inputs->basis.tensor.dimension &&
         !job->outputs->basis.tensor.dimension;
}

static void attach(const hx_formula *formula, void *own) {
  const hx_nodal_planes *in = formula->job->inputs, *out = formula->job->outputs;
  const hx_dense_bases bases = {{{in->basis.table, in->orientation}, {out->basis.table, out->orientation}}};
  memcpy(own, &bases, sizeof bases);
}

// The bytes of an element in dense_layout.
static int64_t line_bytes(const hx_formula *formula, int side) {
  int64_t nodes = 1, modes = 1;
  for (int n = 0; n < 2; n++) {
    const hx_nodal_planes *p = hx_field_of(formula->job, n);
    const int64_t components = p->field.components,
                  depth = (int64_t)hx_mode_count(&p->basis) * p->basis.points;
    if (p->basis.table && components * p->basis.nodes > nodes) nodes = components * p->basis.nodes;
    if (components * depth > modes) modes = components * depth;
  }
  return (HX_LINE_PITCH(nodes, side) + HX_LINE_PITCH(modes, side)) *
         (int64_t)hx_real_size(formula->precision);
}

// Each block reads the whole of both tables, so more elements spare the cache. They are halved until three
// blocks fit in a processor, or one instruction's side is left.
static void offer_blocks(const hx_formula *formula, hx_task *task, hx_strategy strategy) {
  static const struct {
    int threads, elements, resident_threads;
  } blocks[] = {{128, 32, 768}, {128, 32, 512},  {128, 16, 1024}, {128, 64, 512},
                {256, 64, 768}, {256, 32, 1024}, {256, 128, 768}};
  const hx_target *target = &formula->native->target;
  const int side = strategy == HX_MATRIX ? target->warp / 4 : 1;
  const int64_t line = line_bytes(formula, side);
  for (size_t b = 0; b < sizeof blocks / sizeof *blocks && side * line <= target->shared_bytes; b++) {
    int elements = blocks[b].elements;
    while (elements > side && elements * line > target->shared_bytes / 3) elements /= 2;
    const int bytes = elements * (int)line;
    hx_offer(formula->native, task,
             (hx_candidate){strategy, blocks[b].threads, elements, bytes,
                            .resident_threads = hx_resident_threads(target, blocks[b].threads, bytes,
                                                                    blocks[b].resident_threads)});
  }
}

static void describe(const hx_formula *formula, hx_task *task, char declarations[HX_FORMULA_DECLARATIONS]) {
  const hx_formula_job *job = formula->job;
  if (!covers(job, task)) return;
  task->kind = "dense formula";
  task->width = job->inputs->basis.nodes;
  hx_define(&task->shape, "HX_DIMENSION", 1);
  hx_define(&task->shape, "HX_POINTS", job->program.points);
  for (int n = 0; n < 2; n++) {
    const hx_nodal_planes *p = hx_field_of(job, n);
    declarations += sprintf(declarations, "#define %s dense_field<%d, %d, %d, %d, %d, %d, %d>\n",
                            n ? "HX_OUTPUT" : "HX_INPUT", n, p->field.components, p->basis.nodes,
                            hx_mode_count(&p->basis), p->basis.table != NULL, p->orientation.signs != NULL,
                            p->orientation.tridiagonal != NULL);
  }
  offer_blocks(formula, task, HX_POINT);
  if (formula->native->target.matrix[formula->precision]) offer_blocks(formula, task, HX_MATRIX);
}

const hx_formula_kernel hx_dense_formula_kernel = {
    {[HX_POINT] = "formula_dense_point", [HX_MATRIX] = "formula_dense_matrix"}, describe, attach};
