// Rounds a sparse matrix to floats for the back end, and multiplies by it there.
#include "solve/multigrid/coarse/levels.h"

typedef struct {
  const hx_sparse *a;
  const double *left, *right;
  int32_t *starts, *columns;
  float *values;
} rounding;

static double dot(int n, const double *x, const double *y, int stride) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += x[i] * y[i * stride];
  return sum;
}

// Row i of each block in a row.
static void round_row(const rounding *job, int64_t row, int i, double *work) {
  const hx_sparse *a = job->a;
  const int m = a->height, n = a->width;
  const double *left = job->left ? job->left + (row * m + i) * m : NULL;
  int64_t next = ((int64_t)i * a->starts[a->rows] + a->starts[row]) * n;
  job->starts[i * a->rows + row] = (int32_t)next;
  HX_EACH_BLOCK (k, a, row) {
    const double *block = hx_sparse_block(a, k);
    const int64_t column = a->columns[k];
    for (int j = 0; j < n; j++) work[j] = left ? dot(m, left, block + j, n) : block[i * n + j];
    for (int j = 0; j < n; j++, next++) {
      job->columns[next] = (int32_t)(j * hx_halo_length(&a->halo) + column);
      job->values[next] = (float)(job->right ? dot(n, job->right + (column * n + j) * n, work, 1) : work[j]);
    }
  }
}

static void round_scalar_row(const rounding *job, int64_t row) {
  const hx_sparse *a = job->a;
  const double left = job->left ? job->left[row] : 1;
  job->starts[row] = a->starts[row];
  HX_EACH_BLOCK (k, a, row) {
    job->columns[k] = a->columns[k];
    job->values[k] = (float)(left * a->values[k] * (job->right ? job->right[a->columns[k]] : 1));
  }
}

static void round_rows(const void *argument, hx_part part) {
  const rounding *job = argument;
  for (int64_t row = part.first; row < part.end; row++)
    if (job->a->height * job->a->width == 1) round_scalar_row(job, row);
    else
      for (int i = 0; i < job->a->height; i++) round_row(job, row, i, part.scratch);
}

// Where the host writes an array of 32-bit words: in the array itself, if it can.
static void *open_array(hx_device *device, const void **array, int64_t count) {
  void *made = hx_device_allocate(device, count, sizeof(int32_t));
  *array = made;
  return device->backend->memory == HX_HOST ? made : hx_allocate(device->report, count, sizeof(int32_t));
}

static void close_array(hx_device *device, const void *array, void *host, int64_t count) {
  if (device->backend->memory == HX_HOST) return;
  hx_device_copy(device, HX_TO_DEVICE, (void *)array, host, count * sizeof(int32_t));
  hx_free(host);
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
  hx_device *device = setup->context->device;
  if (right) right = hx_halo_spread(setup, &a->halo, right, (size_t)a->width * a->width * sizeof *right);
  if (!hx_ok(setup->report)) return (hx_device_matrix){0};
  const int64_t rows = (int64_t)a->rows * a->height,
                entries = (int64_t)a->starts[a->rows] * a->height * a->width;
  const void *starts, *columns, *values;
  const rounding job = {a,
                        left,
                        right,
                        open_array(device, &starts, rows + 1),
                        open_array(device, &columns, entries),
                        open_array(device, &values, entries)};
  hx_loop loop = hx_sparse_loop(a);
  loop.scratch_bytes = a->width * sizeof(double);
  if (hx_host_run(setup->context, loop, round_rows, &job)) job.starts[rows] = (int32_t)entries;
  close_array(device, starts, job.starts, rows + 1);
  close_array(device, columns, job.columns, entries);
  close_array(device, values, job.values, entries);
  const hx_device_matrix made = {{rows, starts, columns, .values = values}, a->width, a->halo.exchange};
  a->halo.exchange = (hx_exchange){0};
  if (hx_ok(setup->report)) reserve_messages(coarse, &made);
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
