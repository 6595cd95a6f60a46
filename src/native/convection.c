// The host's side of kernels/convection_*.cu.
#include "native/native.h"

static void run(hx_native *native, const hx_task *task, const hx_candidate *candidate,
                void *const outputs[]) {
  static const char *const kernels[HX_STRATEGIES] = {"convection_point", "convection_slab",
                                                     "convection_matrix"};
  const hx_convection_job *job = task->job;
  hx_convection_arguments arguments = {
      .elements = job->elements,
      .row_stride = job->column_major ? 1 : job->n,
      .column_stride = job->column_major ? job->n : 1,
      .derivative = {job->derivative[0], job->derivative[1], job->derivative[2]},
      .flow = job->flow,
      .geometry = job->multilinear ? job->multilinear : job->coordinates,
      .positions = job->positions};
  for (int f = 0; f < job->count; f++) {
    arguments.u[f] = job->u[f];
    arguments.du[f] = outputs[f];
  }
  hx_recipe recipe = hx_recipe_of(task, candidate);
  recipe.file = recipe.name = kernels[candidate->strategy];
  hx_launch(native, &recipe, hx_divide_up(job->elements, candidate->elements), &arguments);
}

static int at_least_one(int count) { return count > 1 ? count : 1; }

// `staged` arrays go through shared memory.
static void offer_candidates(const hx_native *native, hx_task *task, int n, int staged) {
  const int size = n * n * n, real = (int)hx_real_size(task->precision);
  const int packed = staged * size * real, tables = 3 * n * n * real;

  // A block takes as many elements as give its threads so many points each, and evens out its chunks.
  static const struct {
    int threads, points, depth;
  } blocks[] = {{256, 1, 1}, {256, 2, 2}, {256, 4, 2}, {128, 4, 1},
                {128, 4, 2}, {512, 2, 2}, {256, 4, 4}, {512, 2, 1}};
  const int warp = native->target.warp;
  const bool matrix = native->target.matrix[task->precision] && n >= 4 && n <= 12;
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
    const int elements = at_least_one(blocks[i].threads * blocks[i].points / size);
    const int chunks = (int)hx_divide_up((int64_t)elements * size, blocks[i].threads);
    const int threads = (int)hx_divide_up((int64_t)elements * size, (int64_t)chunks * warp) * warp;
    const int depth = blocks[i].depth < chunks ? blocks[i].depth : chunks;
    hx_offer(native, task,
             (hx_candidate){HX_POINT, threads, elements, elements * packed + tables, .depth = depth});
    if (matrix && i < 5)
      hx_offer(native, task,
               (hx_candidate){HX_MATRIX, threads, elements, 3 * staged * elements * HX_TILE_SIZE(3, n) * real,
                              .depth = depth});
  }

  // A slab's columns and rows must fit in registers.
  if ((staged + 2) * n * real > 640) return;
  static const struct {
    int threads, resident_threads, depth;
  } slabs[] = {{128, 0, 2}, {128, 512, 2}, {128, 0, 4}, {128, 384, 3},
               {256, 0, 2}, {256, 512, 2}, {256, 0, 4}, {128, 384, 1}};
  for (size_t i = 0; i < sizeof slabs / sizeof *slabs; i++) {
    const int elements = at_least_one(slabs[i].threads / (n * n));
    hx_offer(native, task,
             (hx_candidate){HX_SLAB, elements * n * n, elements, elements * packed + tables,
                            slabs[i].resident_threads, .depth = slabs[i].depth < n ? slabs[i].depth : n});
  }
}

bool hx_native_convection(hx_native *native, hx_precision precision, const hx_convection_job *job) {
  static const char *const kinds[] = {"convection", "straight convection", "curved convection"};
  const hx_flow_source source = job->multilinear   ? HX_FROM_MULTILINEAR
                                : job->coordinates ? HX_FROM_COORDINATES
                                                   : HX_FROM_ARRAYS;
  hx_task task = {.precision = precision,
                  .kind = kinds[source],
                  .width = job->n,
                  .shape = {"convection", "convection", .precision = precision},
                  .points = job->elements * hx_power(job->n, 3),
                  .job = job,
                  .run = run};
  for (int f = 0; f < job->count; f++) hx_add_output(&task, job->du[f], job->elements * hx_power(job->n, 3));
  hx_define(&task.shape, "HX_N", job->n);
  hx_define(&task.shape, "HX_FIELDS", job->count);
  hx_define(&task.shape, "HX_SOURCE", source);
  offer_candidates(native, &task, job->n, job->count + (source == HX_FROM_COORDINATES ? 3 : 0));
  return hx_perform(native, &task);
}
