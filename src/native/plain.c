// The table of kernels: the host's side of kernels/plain.cu and kernels/steps.cu. Compiled once per
// precision.
#include "native/native.h"
#include "point/outputs.h"

#define PRECISION (HX_REAL_BITS == 64 ? HX_F64 : HX_F32)

// ---- A thread for each output

static void gather(hx_device *device, const hx_gather_job *job) {
  hx_launch_plain((hx_native *)device, PRECISION, "gather", 0, 0, job->entries, job);
}

static void scatter(hx_device *device, const hx_scatter_job *job) {
  hx_launch_scatter((hx_native *)device, PRECISION, job);
}

static void orient(hx_device *device, const hx_orient_job *job) {
  hx_launch_plain((hx_native *)device, PRECISION, "orient", 0, 0, hx_orient_length(job), job);
}

static void reorder(hx_device *device, const hx_reorder_job *job) {
  hx_launch_plain((hx_native *)device, PRECISION, "reorder", 0, 0, hx_reorder_length(job), job);
}

static void contract(hx_device *device, const hx_contract_job *job) {
  hx_launch_plain((hx_native *)device, PRECISION, "contract", 0, 0, hx_contract_length(job), job);
}

static void map(hx_device *device, const hx_map_job *job) {
  hx_launch_plain((hx_native *)device, PRECISION, "map", 0, 0, job->length, job);
}

static void convert(hx_device *device, const hx_convert_job *job) {
  hx_launch_plain((hx_native *)device, PRECISION, "convert", 0, 0, job->length, job);
}

static void sparse(hx_device *device, const hx_sparse_job *job) {
  hx_launch_plain((hx_native *)device, PRECISION, "sparse", 0, 0, job->rows, job);
}

static void geometry(hx_device *device, const hx_geometry_job *job) {
  hx_launch_plain((hx_native *)device, PRECISION, "geometry", job->dimension, 0, hx_geometry_length(job),
                  job);
}

static void couple(hx_device *device, const hx_couple_job *job) {
  hx_launch_plain((hx_native *)device, PRECISION, "couple", job->dimension, job->pattern, job->length, job);
}

static void mix(hx_device *device, const hx_mix_job *job) {
  hx_launch_plain((hx_native *)device, PRECISION, "mix", 0, 0, hx_mix_length(job), job);
}

static void convect(hx_device *device, const hx_convect_job *job) {
  hx_launch_plain((hx_native *)device, PRECISION, "convect", 0, 0, job->length, job);
}

static void product(hx_device *device, const hx_product_job *job) {
  hx_launch_plain((hx_native *)device, PRECISION, "product", 0, 0, job->length, job);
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
static bool fused_apply(hx_device *device, const hx_apply_job *job) {
  return hx_native_apply((hx_native *)device, PRECISION, job);
}
static bool fused_convection(hx_device *device, const hx_convection_job *job) {
  return hx_native_convection((hx_native *)device, PRECISION, job);
}
static bool fused_tensor_matrices(hx_device *device, const hx_tensor_matrices_job *job) {
  return hx_native_tensor_matrices((hx_native *)device, PRECISION, job);
}
static bool fused_dense_matrices(hx_device *device, const hx_dense_matrices_job *job) {
  return hx_native_dense_matrices((hx_native *)device, PRECISION, job);
}

const hx_kernels HX_TYPED(hx_native_kernels) = {.gather = gather,
                                                .scatter = scatter,
                                                .orient = orient,
                                                .reorder = reorder,
                                                .contract = contract,
                                                .map = map,
                                                .geometry = geometry,
                                                .couple = couple,
                                                .mix = mix,
                                                .convert = convert,
                                                .sparse = sparse,
                                                .convect = convect,
                                                .product = product,
                                                .dot = dot,
                                                .direction = direction,
                                                .residual = residual,
                                                .solution = solution,
                                                .fused_basis = fused_basis,
                                                .fused_apply = fused_apply,
                                                .fused_convection = fused_convection,
                                                .fused_tensor_matrices = fused_tensor_matrices,
                                                .fused_dense_matrices = fused_dense_matrices};
