// What the kernels of formulas share on the host: the plan, the inlined program, the arguments, the choice
// among candidates, and the ordered sums that follow. kernels/formula.h is the device's side.
#ifndef HX_NATIVE_FORMULA_H
#define HX_NATIVE_FORMULA_H

#include "native/native.h"

enum { HX_FORMULA_DECLARATIONS = 8192 }; // bytes

// A job, as a kernel sees it.
typedef struct {
  const hx_native *native;
  hx_precision precision;
  const hx_formula_job *job;
  size_t room; // for the kernel's own arguments
} hx_formula;

// The kernel for one kind of basis.
typedef struct {
  const char *names[HX_STRATEGIES]; // of its files and functions, by a candidate's strategy

  // Gives the task, which has its outputs, its kind, its width, its own defines, among them HX_DIMENSION, and
  // its candidates: none for a job that it does not cover. It may write macros of its own into
  // `declarations`, which are empty. A candidate's block takes one batch of its `elements`, or with totals
  // strides over them. Then the shared memory that it lacks for those is added.
  void (*describe)(const hx_formula *formula, hx_task *task, char declarations[HX_FORMULA_DECLARATIONS]);

  // Writes the kernel's own arguments, which are aligned to 8 bytes.
  void (*attach)(const hx_formula *formula, void *own);
} hx_formula_kernel;

extern const hx_formula_kernel hx_tensor_formula_kernel, hx_dense_formula_kernel;

// The inputs, and then the outputs.
static inline int hx_field_count(const hx_formula_job *job) { return job->input_count + job->output_count; }
static inline const hx_nodal_planes *hx_field_of(const hx_formula_job *job, int n) {
  return n < job->input_count ? &job->inputs[n] : &job->outputs[n - job->input_count];
}

#endif
