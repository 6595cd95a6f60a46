// The host's side of kernels/assemble_*.cu.
#include "native/kernels/assemble_arguments.h"
#include "native/native.h"

#include <string.h>

// What both kinds of task share. A matrix has `size` entries.
static hx_task task_of(hx_precision precision, const char *kind, int width, int64_t elements, int64_t stride,
                       int64_t size, void *out) {
  return (hx_task){.precision = precision,
                   .kind = kind,
                   .width = width,
                   .points = elements * size,
                   .output_count = 1,
                   .output_lengths = {(elements - 1) * stride + size},
                   .outputs = {out}};
}

// ---- Tensor bases. A candidate's elements are sheets.

static size_t table_bytes(const hx_matrices_job *job, hx_precision precision, int nodes) {
  return (size_t)(2 * job->points * nodes) * hx_real_size(precision);
}

static bool tables_fit(const hx_matrices_job *job, hx_precision precision) {
  return sizeof(hx_sheet_arguments) + table_bytes(job, precision, job->rows + job->columns) <=
         HX_MAX_ARGUMENT_BYTES;
}

static void run_tensor(hx_native *native, const hx_task *task, const hx_candidate *candidate,
                       void *const outputs[]) {
  const hx_matrices_job *job = task->job;
  struct {
    hx_sheet_arguments job;
    char copies[HX_MAX_ARGUMENT_BYTES - sizeof(hx_sheet_arguments)];
  } arguments = {.job = {job->elements, job->out_stride, .pairs = job->pairs, .factors = job->factors,
                         .out = outputs[0]}};
  for (int m = 0; m < HX_MAX_MODES; m++)
    for (int n = 0; n < HX_MAX_MODES; n++)
      arguments.job.plane_starts[m][n] = job->planes[m][n] * job->factor_stride;
  if (tables_fit(job, task->precision)) {
    const size_t first = table_bytes(job, task->precision, job->rows);
    memcpy(arguments.copies, job->out_table, first);
    memcpy(arguments.copies + first, job->in_table, table_bytes(job, task->precision, job->columns));
  }
  const int64_t sheets = job->elements * (job->dimension == 3 ? job->rows * job->columns : 1);
  const hx_recipe recipe = hx_recipe_of(task, candidate);
  hx_launch(native, &recipe, hx_divide_up(sheets, candidate->elements), &arguments);
}

static bool tensor_matrices(hx_native *native, hx_precision precision, const hx_matrices_job *job) {
  if (job->dimension == 1) return false;
  unsigned declared = 0;
  bool symmetric = true;
  for (int m = 0; m < HX_MAX_MODES; m++)
    for (int n = 0; n < HX_MAX_MODES; n++) {
      declared |= (unsigned)(job->planes[m][n] >= 0) << (m * HX_MAX_MODES + n);
      symmetric &= job->planes[m][n] == job->planes[n][m];
    }
  const int width = job->rows * job->columns, count = __builtin_popcount(declared);
  hx_task task = task_of(precision, job->dimension == 3 ? "tensor matrices" : "", job->columns, job->elements,
                         job->out_stride, hx_power(width, job->dimension), job->out);
  task.job = job;
  task.run = run_tensor;
  task.shape = (hx_recipe){"assemble_tensor", "assemble_tensor", precision,
                           .defines = {{"HX_DIMENSION", job->dimension},
                                       {"HX_POINTS", job->points},
                                       {"HX_ROWS", job->rows},
                                       {"HX_COLUMNS", job->columns},
                                       {"HX_DECLARED", declared},
                                       {"HX_DECLARED_COUNT", count},
                                       {"HX_SYMMETRIC", symmetric},
                                       {"HX_TABLES_BY_VALUE", tables_fit(job, precision)}}};

  static const struct {
    int threads, resident_threads;
  } blocks[] = {{128, 0}, {128, 384}, {128, 512}, {128, 768}, {64, 384}, {64, 512}, {256, 512}, {256, 768}};
  const int real = (int)hx_real_size(precision), sheet_bytes = HX_SHEET_SIZE(count, job->points) * real;
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
    int sheets = blocks[i].threads / width;
    if (sheets * sheet_bytes > native->target.shared_bytes / 2)
      sheets = native->target.shared_bytes / 2 / sheet_bytes;
    if (sheets == 0) sheets = 1;
    const int result_bytes = 2 * width * HX_PITCH(job->columns) * real;
    hx_offer(native, &task,
             (hx_candidate){HX_SLAB, sheets * width, sheets,
                            sheets * (sheet_bytes > result_bytes ? sheet_bytes : result_bytes),
                            .resident_threads = blocks[i].resident_threads});
  }
  return hx_perform(native, &task);
}

// ---- Dense bases. A candidate's elements are the rows of its tile.

static void run_dense(hx_native *native, const hx_task *task, const hx_candidate *candidate,
                      void *const outputs[]) {
  const hx_matrices_job *job = task->job;
  const int64_t run = hx_divide_up(job->elements, candidate->threads / 2 / HX_STRIP);
  hx_dense_arguments arguments = {job->elements, run,          job->out_stride,  job->out_table,
                                  job->in_table, job->factors, .out = outputs[0]};
  for (int m = 0; m < job->out_modes; m++)
    for (int n = 0; n < job->in_modes; n++)
      arguments.plane_starts[m][n] = job->planes[m][n] * job->factor_stride;
  hx_recipe recipe = hx_recipe_of(task, candidate);
  recipe.file = recipe.name =
      candidate->strategy == HX_MATRIX ? "assemble_dense_matrix" : "assemble_dense_point";
  hx_launch(native, &recipe,
            hx_divide_up(run * job->columns, HX_STRIP) * hx_divide_up(job->rows, candidate->elements),
            &arguments);
}

static bool dense_matrices(hx_native *native, hx_precision precision, const hx_matrices_job *job) {
  bool full = true;
  for (int n = 0; n < job->out_modes * job->in_modes; n++)
    full &= job->planes[n / job->in_modes][n % job->in_modes] >= 0;
  hx_task task = task_of(precision, "dense matrices", job->rows, job->elements, job->out_stride,
                         (int64_t)job->rows * job->columns, job->out);
  task.job = job;
  task.run = run_dense;
  task.shape = (hx_recipe){"assemble_dense", "assemble_dense", precision,
                           .defines = {{"HX_POINTS", job->points},
                                       {"HX_ROWS", job->rows},
                                       {"HX_COLUMNS", job->columns},
                                       {"HX_OUT_MODES", job->out_modes},
                                       {"HX_IN_MODES", job->in_modes},
                                       {"HX_FULL", full}}};

  // The rows are shared evenly among as few tiles as hold them, in steps of 16.
  static const struct {
    int threads, rows, resident_threads;
  } blocks[] = {{128, 64, 0}, {128, 64, 384}, {128, 32, 512}, {256, 64, 0}, {256, 32, 512}, {256, 32, 768}};
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
    const int rows = 16 * (int)hx_divide_up(job->rows, 16 * hx_divide_up(job->rows, blocks[i].rows));
    const int entries = HX_SLICE * (HX_SLICE_PITCH(rows) + HX_SLICE_PITCH(blocks[i].threads / 2));
    hx_candidate candidate = {HX_POINT, blocks[i].threads, rows, entries * (int)hx_real_size(precision),
                              .resident_threads = blocks[i].resident_threads};
    hx_offer(native, &task, candidate);
    candidate.strategy = HX_MATRIX;
    if (native->target.matrix[precision]) hx_offer(native, &task, candidate);
  }
  return hx_perform(native, &task);
}

bool hx_native_matrices(hx_native *native, hx_precision precision, const hx_matrices_job *job) {
  return !hx_matrices_are_oriented(job) &&
         (job->dimension ? tensor_matrices : dense_matrices)(native, precision, job);
}
