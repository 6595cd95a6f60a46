// The table of kernels: the host's side of kernels/plain.cu and kernels/steps.cu. Compiled once per
// precision.
#include "native/native.h"
#include "point/outputs.h"

#define PRECISION (HX_REAL_BITS == 64 ? HX_F64 : HX_F32)

// ---- A thread for each output

#define PLAIN(name, dimension, outputs)                                                                      \
  static void name(hx_device *device, const hx_##name##_job *job) {                                          \
    hx_launch_plain((hx_native *)device, PRECISION, #name, dimension, outputs, job);                         \
  }

PLAIN(gather, 0, job->entries)
PLAIN(orient, 0, hx_orient_length(job))
PLAIN(reorder, 0, hx_reorder_length(job))
PLAIN(contract, 0, hx_contract_length(job))
PLAIN(map, 0, job->length)
PLAIN(convert, 0, job->length)
PLAIN(sparse, 0, job->rows)
PLAIN(geometry, job->dimension, hx_geometry_length(job))
PLAIN(couple, 0, hx_couple_length(job))
PLAIN(convect, 0, job->length)
PLAIN(product, 0, job->length)

static void scatter(hx_device *device, const hx_scatter_job *job) {
  hx_launch_scatter((hx_native *)device, PRECISION, job);
}

static void diagonal(hx_device *device, const hx_diagonal_job *job) {
  if (!hx_native_dense_diagonal((hx_native *)device, PRECISION, job))
    hx_launch_plain((hx_native *)device, PRECISION, "diagonal", 0, hx_diagonal_length(job), job);
}

static void program(hx_device *device, const hx_program_job *job) {
  hx_launch_program((hx_native *)device, PRECISION, job);
}

// ---- Vector steps

#ifndef HX_STEP_THREADS // a power of two, at least a warp; the bits do not depend on it
#define HX_STEP_THREADS 256
#endif

static void launch_step(hx_device *device, const char *name, int columns, const void *weights,
                        const void *scale, int64_t length, int64_t most_blocks, const void *argument) {
  const hx_recipe recipe = {
      "steps",
      name,
      PRECISION,
      HX_STEP_THREADS,
      .shared_bytes = (HX_STEP_THREADS / 16 + 1) * sizeof(hx_binned),
      .defines = {{"HX_COLUMNS", columns}, {"HX_WEIGHTED", weights != NULL}, {"HX_SCALED", scale != NULL}}};
  const int64_t blocks = length ? hx_divide_up(length, (int64_t)HX_STEP_THREADS * HX_STEP_DEPTH) : 1;
  hx_launch((hx_native *)device, &recipe, blocks < most_blocks ? blocks : most_blocks, argument);
}

static void dot(hx_device *device, const hx_dot_job *job) {
  const hx_native *native = (hx_native *)device;
  launch_step(device, "dot", job->count, job->weights, NULL, job->length, hx_sum_blocks(native),
              &(hx_dot_arguments){*job, native->meeting});
}

static void residual(hx_device *device, const hx_residual_job *job) {
  const hx_native *native = (hx_native *)device;
  launch_step(device, "residual", job->count, job->weights, job->scale[0], job->length, hx_sum_blocks(native),
              &(hx_residual_arguments){*job, native->meeting});
}

static void direction(hx_device *device, const hx_direction_job *job) {
  launch_step(device, "direction", job->count, NULL, job->scale[0], job->length, HX_MAX_BLOCKS, job);
}

static void solution(hx_device *device, const hx_solution_job *job) {
  launch_step(device, "solution", job->directions, NULL, NULL, job->length, HX_MAX_BLOCKS, job);
}

// ---- Fused kernels

static bool fused_basis(hx_device *device, const hx_basis_job *job) {
  return hx_native_basis((hx_native *)device, PRECISION, job);
}
static hx_plan *plan_apply(hx_device *device, const hx_apply_job *job) {
  return hx_native_plan_apply((hx_native *)device, PRECISION, job);
}
static hx_plan *plan_formula(hx_device *device, const hx_formula_job *job) {
  return hx_native_plan_formula((hx_native *)device, PRECISION, job);
}
static bool fused_convection(hx_device *device, const hx_convection_job *job) {
  return hx_native_convection((hx_native *)device, PRECISION, job);
}
static bool fused_matrices(hx_device *device, const hx_matrices_job *job) {
  return hx_native_matrices((hx_native *)device, PRECISION, job);
}

const hx_kernels HX_TYPED(hx_native_kernels) = {.fused_basis = fused_basis,
                                                .fused_convection = fused_convection,
                                                .fused_matrices = fused_matrices,
                                                .plan_apply = plan_apply,
                                                .plan_formula = plan_formula,
                                                HX_PLAIN_KERNELS(HX_ENTRY)};
