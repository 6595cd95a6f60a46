// A module for tests alone: see planted.h.
#include "planted.h"
#include "core/operator/formula.h"
#include "cpu/ref/ref.h"

#include <math.h>

extern const hx_backend hx_ref_backend;

// Tests open one faulty device at a time.
static fault planted;
static hx_kernels kernels, float_kernels;
static hx_backend backend;

static void nudge(fault when, void *output, int64_t i) {
  if (planted == when) ((double *)output)[i] = nextafter(((double *)output)[i], HUGE_VAL);
}

#define WRAP(kernel, output)                                                                                 \
  static void kernel(hx_device *device, const hx_##kernel##_job *job) {                                      \
    hx_ref_kernels_f64.kernel(device, job);                                                                  \
    nudge(FAULT_##kernel, output, PLANTED_INDEX);                                                            \
  }
PLANTED_KERNELS(WRAP)

static void dot(hx_device *device, const hx_dot_job *job) {
  hx_ref_kernels_f64.dot(device, job);
  nudge(FAULT_dot, job->dot.value, 0);
  if (planted == FAULT_accumulator) job->dot.sum->primary[0]++;
}

static void program(hx_device *device, const hx_program_job *job) {
  hx_ref_kernels_f64.program(device, job);
  const hx_instruction *store = &job->code.host[job->code.length - 1];
  const hx_plane_array *out = &job->arrays[store->array];
  nudge(FAULT_program, (void *)out->data, store->plane * out->plane_stride);
}

#define WRAP_FLOAT(kernel, writes_floats)                                                                    \
  static void kernel(hx_device *device, const hx_##kernel##_job *job) {                                      \
    hx_ref_kernels_f32.kernel(device, job);                                                                  \
    float *entry = (float *)job->out + PLANTED_INDEX;                                                        \
    if (planted == FAULT_##kernel && (writes_floats)) *entry = nextafterf(*entry, INFINITY);                 \
  }
WRAP_FLOAT(convert, !job->out_is_double)
WRAP_FLOAT(sparse, true)

static void map_with_other_nan(hx_device *device, const hx_map_job *job) {
  hx_ref_kernels_f64.map(device, job);
  double *out = job->out;
  for (int64_t i = 0; i < job->length; i++)
    if (isnan(out[i])) out[i] = -out[i];
}

static bool conclude(hx_device *device, fault when, void *output) {
  nudge(when, output, PLANTED_INDEX);
  hx_note_strategy(device, *device->pinned ? device->pinned : "fused");
  return true;
}

#define FUSE(work, output)                                                                                   \
  static bool fused_##work(hx_device *device, const hx_##work##_job *job) {                                  \
    return planted != DECLINES && hx_ref_kernels_f64.fused_##work(device, job) &&                            \
           conclude(device, FAULT_fused_##work, output);                                                     \
  }
FUSE(basis, job->out)
FUSE(convection, job->du[0])
FUSE(matrices, job->out)

static void fused_apply(hx_device *device, const hx_apply_job *job) {
  job->plan->inner->run(device, job);
  conclude(device, FAULT_fused_apply, job->field.out);
}

static hx_plan *plan_apply(hx_device *device, const hx_apply_job *job) {
  if (planted == DECLINES) return NULL;
  return hx_plan_make(device, sizeof(hx_plan),
                      (hx_plan){.run = fused_apply, .inner = hx_ref_kernels_f64.plan_apply(device, job)});
}

static void fused_formula(hx_device *device, const hx_formula_job *job) {
  hx_ref_kernels_f64.program(device, &job->program);
  conclude(device, FAULT_fused_formula, (void *)job->program.arrays[HX_RESULT_ARRAY].data);
}

// For planes in memory alone.
static hx_plan *plan_formula(hx_device *device, const hx_formula_job *job) {
  if (planted == DECLINES || job->input_count || job->output_count || job->totals.kind ||
      job->jacobian.coefficients)
    return NULL;
  return hx_plan_make(device, sizeof(hx_plan), (hx_plan){.run_formula = fused_formula});
}

static hx_device *open_planted(hx_report *report, int ordinal) {
  planted = (fault)ordinal;
#define ENTRY(kernel, output) HX_ENTRY(kernel)
  kernels = (hx_kernels){PLANTED_KERNELS(ENTRY).dot = dot, .convert = hx_ref_kernels_f64.convert,
                         .sparse = hx_ref_kernels_f64.sparse, .program = program};
  if (planted == OTHER_NAN) kernels.map = map_with_other_nan;
  if (planted <= NO_FAULT || planted >= FAULT_fused_basis) {
    kernels.fused_basis = fused_basis;
    kernels.plan_apply = plan_apply;
    kernels.plan_formula = plan_formula;
    kernels.fused_convection = fused_convection;
    kernels.fused_matrices = fused_matrices;
  }
  backend = hx_ref_backend;
  backend.kernels[HX_F64] = &kernels;
  float_kernels = hx_ref_kernels_f32;
  float_kernels.fused_basis = NULL;
  float_kernels.fused_convection = NULL;
  float_kernels.fused_matrices = NULL;
  float_kernels.plan_apply = NULL;
  float_kernels.convert = convert;
  float_kernels.sparse = sparse;
  backend.kernels[HX_F32] = &float_kernels;
  hx_device *device = backend.open(report, 0);
  if (device) device->backend = &backend;
  return device;
}

const hx_backend hx_module_backend = {.interface = HX_INTERFACE, .open = open_planted};
