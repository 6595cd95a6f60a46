// The host's side of kernels/dense_diagonal.cu. A candidate's depth is the points that it stages at once.
#include "native/kernels/dense_arguments.h"
#include "native/native.h"

#include <string.h>

static void run(hx_native *native, const hx_task *task, const hx_candidate *candidate,
                void *const outputs[]) {
  hx_band_arguments arguments = *(const hx_band_arguments *)task->job;
  arguments.job.a.out = outputs[0];
  const hx_recipe recipe = hx_recipe_of(task, candidate);
  hx_launch(native, &recipe, hx_divide_up(arguments.job.a.elements, candidate->elements), &arguments);
}

// Lists the declared entries of each row of D, and returns the most in a row.
static int list_modes(hx_band_arguments *arguments, bool *are_even) {
  const hx_matrices_job *a = &arguments->job.a;
  int widest = 0, entries = 0;
  memset(arguments->modes, -1, sizeof arguments->modes);
  for (int m = 0; m < a->out_modes; m++) {
    int width = 0;
    for (int n = 0; n < a->in_modes; n++)
      if (a->planes[m][n] >= 0) arguments->modes[m][width++] = (signed char)n;
    if (width > widest) widest = width;
    entries += width;
  }
  *are_even = entries == widest * a->out_modes;
  return widest;
}

// Under T a thread's 60 sums in double need 120 registers, which leaves room for 384 threads at most.
static void offer_blocks(const hx_native *native, hx_task *task, const hx_matrices_job *a, int width) {
  enum { MOST_GROUPS = 16, STAGED_BYTES = 32 << 10 };
  static const struct {
    int threads, resident_threads[2]; // by whether there is a T
  } blocks[] = {{128, {512, 256}}, {128, {384, 384}}, {64, {512, 256}}, {256, {512, 256}}};
  const bool banded = hx_matrices_have_t(a);
  const int real = (int)hx_real_size(task->precision),
            across = (int)hx_divide_up(a->rows, HX_OWN_COLUMNS(banded));
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
    const int groups = blocks[i].threads / across < MOST_GROUPS ? blocks[i].threads / across : MOST_GROUPS;
    if (groups == 0) continue;
    const int elements = groups * HX_OWN_ELEMENTS, fit = STAGED_BYTES / (width * elements * real);
    const int slice = (int)hx_divide_up(a->points, hx_divide_up(a->points, fit));
    const int factors = width * HX_PITCH(slice), rows = a->rows * (banded ? 3 : 1);
    const int threads = groups * across, bytes = elements * (factors > rows ? factors : rows) * real;
    const int resident =
        hx_resident_threads(&native->target, threads, bytes, blocks[i].resident_threads[banded]);
    hx_offer(native, task, (hx_candidate){HX_POINT, threads, elements, bytes, resident, .depth = slice});
  }
}

bool hx_native_dense_diagonal(hx_native *native, hx_precision precision, const hx_diagonal_job *job) {
  const hx_matrices_job *a = &job->a;
  if (job->matrices || a->rows != a->columns) return false;
  hx_band_arguments arguments = {.job = *job};
  bool are_even = false;
  const int width = list_modes(&arguments, &are_even);
  hx_task task = {.precision = precision,
                  .kind = "dense diagonal",
                  .width = a->rows,
                  .shape = {"dense_diagonal", "dense_diagonal", precision,
                            .defines = {{"HX_NODES", a->rows},
                                        {"HX_POINTS", a->points},
                                        {"HX_OUT_MODES", a->out_modes},
                                        {"HX_WIDTH", width},
                                        {"HX_EVEN_ROWS", are_even},
                                        {"HX_BANDED", hx_matrices_have_t(a)},
                                        {"HX_MATCHED", job->row_offsets != NULL}}},
                  .points = a->elements * a->rows,
                  .job = &arguments,
                  .output_count = 1,
                  .output_lengths = {a->elements * a->rows},
                  .outputs = {a->out},
                  .run = run};
  if (width) offer_blocks(native, &task, a, width);
  return hx_perform(native, &task);
}
