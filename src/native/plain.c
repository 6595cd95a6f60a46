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
  hx_launch_plain((hx_native *)device, PRECISION, "scatter", 0, 0, job->map.rows, job);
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

static void geometry(hx_device *device, const hx_geometry_job *job) {
  hx_launch_plain((hx_native *)device, PRECISION, "geometry", job->dimension, 0, hx_geometry_length(job),
                  job);
}

static void couple(hx_device *device, const hx_couple_job *job) {
  hx_launch_plain((hx_native *)device, PRECISION, "couple", job->dimension, job->terms, job->length, job);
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

enum { STEP_THREADS = 256, MERGE_THREADS = 512 };

static hx_recipe step_recipe(const char *name, int threads, int columns, const void *weights,
                             const void *scale) {
  return (hx_recipe){
      "steps",
      name,
      PRECISION,
      threads,
      .shared_bytes = threads / 16 * (int64_t)sizeof(hx_binned),
      .defines = {{"HX_COLUMNS", columns}, {"HX_WEIGHTED", weights != NULL}, {"HX_SCALED", scale != NULL}}};
}

static int64_t step_blocks(int64_t length, int64_t most) {
  const int64_t blocks = hx_divide_up(length, (int64_t)STEP_THREADS * HX_STEP_DEPTH);
  return blocks < most ? blocks : most;
}

// Runs a step that leaves `sums` sums in parts, and merges those into the tallies.
static void run_summing(hx_native *native, const hx_recipe *recipe, int64_t length, const void *argument,
                        int sums, hx_tally first, hx_tally second) {
  const int blocks = (int)step_blocks(length, hx_sum_blocks(native));
  hx_launch(native, recipe, blocks, argument);
  hx_recipe merge = step_recipe("merge", MERGE_THREADS, 1, NULL, NULL);
  merge.precision = HX_F64; // it has no reals, so one kernel serves both
  hx_launch(native, &merge, sums, &(hx_merge_arguments){native->parts, blocks, {first, second}});
}

static void dot(hx_device *device, const hx_dot_job *job) {
  hx_native *native = (hx_native *)device;
  const hx_recipe recipe = step_recipe("dot", STEP_THREADS, job->count, job->weights, NULL);
  run_summing(native, &recipe, job->length, &(hx_dot_arguments){*job, native->parts}, 1, job->dot, job->dot);
}

static void residual(hx_device *device, const hx_residual_job *job) {
  hx_native *native = (hx_native *)device;
  const hx_recipe recipe = step_recipe("residual", STEP_THREADS, job->count, job->weights, job->scale[0]);
  run_summing(native, &recipe, job->length, &(hx_residual_arguments){*job, native->parts},
              job->scale[0] ? 2 : 1, job->rr, job->rz);
}

static void direction(hx_device *device, const hx_direction_job *job) {
  const hx_recipe recipe = step_recipe("direction", STEP_THREADS, job->count, NULL, job->scale[0]);
  hx_launch((hx_native *)device, &recipe, step_blocks(job->length, HX_MAX_BLOCKS), job);
}

static void solution(hx_device *device, const hx_solution_job *job) {
  const hx_recipe recipe = step_recipe("solution", STEP_THREADS, job->directions, NULL, NULL);
  hx_launch((hx_native *)device, &recipe, step_blocks(job->length, HX_MAX_BLOCKS), job);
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

const hx_kernels HX_TYPED(hx_native_kernels) = {
    gather,    scatter,  orient,   reorder,     contract,    map,
    geometry,  couple,   mix,      convect,     product,     dot,
    direction, residual, solution, fused_basis, fused_apply, .fused_convection = fused_convection};
