// A module for tests alone: see planted.h.
#include "planted.h"
#include "core/element/compose.h"
#include "cpu/ref/ref.h"

#include <math.h>
#include <stdio.h>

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

#define WRAP_FLOAT(kernel)                                                                                   \
  static void kernel(hx_device *device, const hx_##kernel##_job *job) {                                      \
    hx_ref_kernels_f32.kernel(device, job);                                                                  \
    float *entry = (float *)job->out + PLANTED_INDEX;                                                        \
    if (planted == FAULT_##kernel) *entry = nextafterf(*entry, INFINITY);                                    \
  }
WRAP_FLOAT(convert)
WRAP_FLOAT(sparse)

static void map_with_other_nan(hx_device *device, const hx_map_job *job) {
  hx_ref_kernels_f64.map(device, job);
  double *out = job->out;
  for (int64_t i = 0; i < job->length; i++)
    if (isnan(out[i])) out[i] = -out[i];
}

#define FUSE(work, output)                                                                                   \
  static bool fused_##work(hx_device *device, const hx_##work##_job *job) {                                  \
    if (planted == DECLINES) return false;                                                                   \
    hx_workspace workspace = {.device = device};                                                             \
    hx_compose_##work(&workspace, HX_F64, job);                                                              \
    hx_workspace_clear(&workspace);                                                                          \
    nudge(FAULT_fused_##work, output, PLANTED_INDEX);                                                        \
    snprintf(device->strategy, sizeof device->strategy, "%s", *device->pinned ? device->pinned : "fused");   \
    return true;                                                                                             \
  }
FUSE(basis, job->out)
FUSE(apply, job->out)
FUSE(convection, job->du[0])
FUSE(tensor_matrices, job->out)
FUSE(dense_matrices, job->out)

static hx_device *open_planted(hx_report *report, int ordinal) {
  planted = (fault)ordinal;
#define ENTRY(kernel, output) .kernel = (kernel),
  kernels = (hx_kernels){PLANTED_KERNELS(ENTRY).dot = dot};
  if (planted == OTHER_NAN) kernels.map = map_with_other_nan;
  if (planted == NO_FAULT || planted >= FAULT_fused_basis) {
    kernels.fused_basis = fused_basis;
    kernels.fused_apply = fused_apply;
    kernels.fused_convection = fused_convection;
    kernels.fused_tensor_matrices = fused_tensor_matrices;
    kernels.fused_dense_matrices = fused_dense_matrices;
  }
  backend = hx_ref_backend;
  backend.kernels[HX_F64] = &kernels;
  float_kernels = hx_ref_kernels_f32;
  float_kernels.convert = convert;
  float_kernels.sparse = sparse;
  backend.kernels[HX_F32] = &float_kernels;
  hx_device *device = backend.open(report, 0);
  if (device) device->backend = &backend;
  return device;
}

const hx_backend hx_module_backend = {.interface = HX_INTERFACE, .open = open_planted};
