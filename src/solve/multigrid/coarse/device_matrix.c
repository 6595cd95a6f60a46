// Rounds a sparse matrix to floats for the back end, and multiplies by it there.
#include "solve/multigrid/coarse/levels.h"

// Row i of each block in a row of blocks makes one row. All those with i = 0 come first.
typedef struct {
  const hx_sparse *a;
  const double *left, *right;
  void *out;
} rounding;

static int64_t start_of(const hx_sparse *a, int64_t row, int i) {
  return ((int64_t)i * a->starts[a->rows] + a->starts[row]) * a->width;
}

static double dot(int n, const double *x, const double *y, int stride) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += x[i] * y[i * stride];
  return sum;
}

static void round_row(const rounding *job, int64_t row, int i, double *work) {
  const hx_sparse *a = job->a;
  const int m = a->height, n = a->width;
  const double *left = job->left ? job->left + (row * m + i) * m : NULL;
  float *next = (float *)job->out + start_of(a, row, i);
  HX_EACH_BLOCK (k, a, row) {
    const double *block = hx_sparse_block(a, k);
    const int64_t column = a->columns[k];
    for (int j = 0; j < n; j++) work[j] = left ? dot(m, left, block + j, n) : block[i * n + j];
    for (int j = 0; j < n; j++)
      *next++ = (float)(job->right ? dot(n, job->right + (column * n + j) * n, work, 1) : work[j]);
  }
}

static void round_scalar_row(const rounding *job, int64_t row) {
  const hx_sparse *a = job->a;
  const double left = job->left ? job->left[row] : 1;
  float *values = job->out;
  HX_EACH_BLOCK (k, a, row)
    values[k] = (float)(left * a->values[k] * (job->right ? job->right[a->columns[k]] : 1));
}

static void write_values(const void *argument, hx_part part) {
  const rounding *job = argument;
  for (int64_t row = part.first; row < part.end; row++)
    if (job->a->height * job->a->width == 1) round_scalar_row(job, row);
    else
      for (int i = 0; i < job->a->height; i++) round_row(job, row, i, part.scratch);
}

static void write_columns(const void *argument, hx_part part) {
  const rounding *job = argument;
  const hx_sparse a = *job->a;
  for (int i = 0; i < a.height; i++) {
    int32_t *next = (int32_t *)job->out + start_of(&a, part.first, i);
    for (int32_t k = a.starts[part.first]; k < a.starts[part.end]; k++)
      for (int j = 0; j < a.width; j++) *next++ = j * hx_halo_length(&a.halo) + a.columns[k];
  }
}

// All but the first, which is 0.
static void write_starts(const void *argument, hx_part part) {
  const rounding *job = argument;
  int32_t *starts = job->out;
  for (int64_t i = 0; i < job->a->height; i++)
    for (int64_t row = part.first; row < part.end; row++)
      starts[i * job->a->rows + row + 1] = (int32_t)start_of(job->a, row + 1, (int)i);
}

// An array of 32-bit words in the back end's memory. The host writes in the array itself, if it can.
static void *make_array(const hx_setup *setup, rounding job, int64_t count, hx_task *task) {
  hx_device *device = setup->context->device;
  const bool is_direct = device->backend->memory == HX_HOST;
  void *array = hx_device_allocate(device, count, sizeof(int32_t));
  job.out = is_direct ? array : hx_allocate(setup->report, count, sizeof(int32_t));
  if (job.out && count) *(int32_t *)job.out = 0;
  hx_loop loop = hx_sparse_loop(job.a);
  loop.scratch_bytes = job.a->width * sizeof(double);
  hx_host_run(setup->context, loop, task, &job);
  if (is_direct) return array;
  hx_device_copy(device, HX_TO_DEVICE, array, job.out, count * sizeof(int32_t));
  hx_free(job.out);
  return array;
}

static void reserve_messages(hx_coarse *coarse, const hx_device_matrix *a) {
  const hx_neighbours *list = &a->exchange.neighbours;
  if (!list->count) return;
  hx_scratch s = hx_scratch_of(&coarse->arena, HX_F32);
  hx_transfer_open(&s, NULL, &a->exchange, a->width);
  const int64_t items = (int64_t)list->send_starts[list->count] + list->receive_starts[list->count];
  if (s.device->backend->memory == HX_DEVICE) hx_staging(s.arena, items * a->width * (int64_t)sizeof(float));
}

hx_device_matrix hx_device_matrix_make(const hx_setup *setup, hx_coarse *coarse, const double *left,
                                       hx_sparse *a, const double *right) {
  if (right) right = hx_halo_spread(setup, &a->halo, right, (size_t)a->width * a->width * sizeof *right);
  hx_device_matrix made = {.job.rows = (int64_t)a->rows * a->height, .width = a->width};
  if (hx_ok(setup->report)) {
    const int64_t entries = start_of(a, 0, a->height);
    const rounding job = {a, left, .right = right};
    made.job.values = make_array(setup, job, entries, write_values);
    hx_free(a->values); // now, since this is where the set-up has the most memory
    a->values = NULL;
    made.job.columns = make_array(setup, job, entries, write_columns);
    made.job.starts = make_array(setup, job, made.job.rows + 1, write_starts);
    made.exchange = a->halo.exchange;
    a->halo.exchange = (hx_exchange){0};
  }
  if (hx_ok(setup->report)) reserve_messages(coarse, &made);
  hx_sparse_free(setup, a);
  return made;
}

void hx_device_matrix_release(hx_device *device, hx_device_matrix *a) {
  hx_device_release(device, a->job.starts);
  hx_device_release(device, a->job.columns);
  hx_device_release(device, a->job.values);
  hx_exchange_release(&a->exchange, device);
}

void hx_device_matrix_run(hx_coarse *coarse, const hx_device_matrix *a, const void *in, void *out) {
  hx_scratch s = hx_scratch_of(&coarse->arena, HX_F32);
  hx_sparse_job job = a->job;
  job.in = in;
  job.out = out;
  if (a->exchange.neighbours.count) {
    hx_transfer t = hx_transfer_open(&s, coarse->object.context->call, &a->exchange, a->width);
    const int64_t own = a->exchange.own;
    HX_RUN(s.device, HX_F32, reorder,
           &(hx_reorder_job){2, {{own, 1, 1}, {a->width, own, t.stride}}, in, t.values});
    hx_transfer_send(&t);
    hx_transfer_sum(&t, (hx_scatter_job){0}); // which has no sums
    job.in = t.values;
  }
  if (job.rows) HX_RUN(s.device, HX_F32, sparse, &job);
}
