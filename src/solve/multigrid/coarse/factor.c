// The last level, which is small enough for every rank to gather and factor. Its unknowns have places, in the
// ranks' vectors end to end, and are eliminated in the order of their names.
#include "solve/multigrid/coarse/levels.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  hx_key name; // with the unknown's number in its point
  int32_t place;
  double magnitude;
  double values[]; // by place
} dense_row;

typedef struct {
  int n;
  hx_mail rows;    // sorted by name
  int32_t first;   // this rank's first place
  int32_t *orders; // [place]: its row
  const double *g; // [row][row]
} dense;

static dense_row *row_at(hx_mail rows, int64_t i) { return (dense_row *)hx_address_of(rows, i); }

// Collective. Sets the level's division, if it is shared.
static dense gather(const hx_setup *setup, hx_coarse_level *level, const hx_points *points,
                    const hx_sparse *a) {
  hx_division *division = &level->division;
  int64_t n = level->length;
  if (setup->shared && !hx_divide(setup->call, level->length, division, &n)) return (dense){0};
  const size_t bytes = sizeof(dense_row) + n * sizeof(double);
  const hx_mail own = hx_mail_make(setup->call, level->length, bytes);
  const dense d = {(int)n, setup->shared ? hx_mail_make(setup->call, n, bytes) : own,
                   setup->shared ? division->starts[setup->rank] : 0,
                   .orders = hx_call_allocate(setup->call, n, sizeof *d.orders)};
  for (int32_t place = 0; place < own.count; place++) {
    const int32_t p = place % points->count, i = place / points->count;
    dense_row *row = row_at(own, place);
    row->name = (hx_key){points->names[p].element, points->names[p].node * points->size + i};
    row->place = d.first + place;
    row->magnitude = points->magnitudes[p * points->size + i];
    HX_EACH_BLOCK (k, a, p) {
      const hx_home home = hx_halo_home(&a->halo, a->columns[k]);
      const int32_t first = setup->shared ? division->starts[home.rank] : 0,
                    stride = setup->shared ? division->counts[home.rank] / points->size : points->count;
      for (int j = 0; j < a->width; j++)
        row->values[first + j * stride + home.node] = hx_sparse_block(a, k)[i * a->width + j];
    }
  }
  if (setup->shared) hx_collect(setup->call, own.items, bytes, *division, d.rows.items);
  if (!hx_ok(setup->report)) return (dense){0};
  qsort(d.rows.items, (size_t)n, bytes, hx_by_name);
  for (int32_t i = 0; i < n; i++) d.orders[row_at(d.rows, i)->place] = i;
  return d;
}

// hx_eliminate's g for the matrix, or for its transpose, which also takes the signs of the pivots.
static void eliminate(const dense *d, bool definite, bool transposed, double *work, double *g) {
  const int n = d->n;
  double *magnitudes = work + n * n;
  for (int i = 0; i < n; i++) {
    magnitudes[i] = row_at(d->rows, i)->magnitude;
    for (int j = 0; j < n; j++)
      work[transposed ? j * n + i : i * n + j] = row_at(d->rows, i)->values[row_at(d->rows, j)->place];
  }
  hx_eliminate(n, definite, work, magnitudes, g);
  for (int i = 0; transposed && i < n; i++)
    for (int j = 0; work[i * n + i] < 0 && j <= i; j++) g[i * n + j] = -g[i * n + j];
}

static void visit(hx_sparse_row *r, int32_t column, double value) {
  double *entry = value != 0 ? hx_row_visit(r, column, 1) : NULL;
  if (entry) *entry = value;
}

static int32_t down_row(const void *job, hx_sparse_row r) {
  const dense *d = job;
  for (int j = 0; j <= r.row; j++) visit(&r, row_at(d->rows, j)->place, d->g[r.row * d->n + j]);
  return r.end;
}

static int32_t up_row(const void *job, hx_sparse_row r) {
  const dense *d = job;
  const int column = d->orders[d->first + r.row];
  for (int i = column; i < d->n; i++) visit(&r, i, d->g[i * d->n + column]);
  return r.end;
}

static hx_device_matrix make_factor(const hx_setup *setup, hx_coarse *coarse, const dense *d, int32_t rows,
                                    hx_row_task *task) {
  hx_sparse a = {rows, 1, 1, .halo.own = d->n};
  hx_sparse_build(setup, &a, 1, task, d);
  return hx_device_matrix_make(setup, coarse, NULL, &a, NULL);
}

void hx_coarse_factor(const hx_setup *setup, hx_coarse *coarse, hx_coarse_level *level,
                      const hx_points *points, const hx_sparse *a, bool symmetric) {
  level->is_factored = true;
  dense d = gather(setup, level, points, a);
  const int64_t n = d.n;
  double *work = hx_call_allocate(setup->call, 2 * n * n + n, sizeof *work);
  if (!work || !hx_ok(setup->report)) return;
  double *g = work + n * n + n;
  d.g = g;
  eliminate(&d, symmetric, false, work, g);
  level->down = make_factor(setup, coarse, &d, d.n, down_row);
  if (!symmetric) eliminate(&d, false, true, work, g);
  level->up = make_factor(setup, coarse, &d, (int32_t)level->length, up_row);
  for (int v = 2; v < 4; v++)
    level->vectors[v] = hx_device_allocate(setup->context->device, n, sizeof(float));
  if (setup->shared) hx_staging(&coarse->arena, 2 * n * (int64_t)sizeof(float));
}

// The staging array is there already, so a rank that has failed can still take part.
static const void *gather_residual(hx_coarse *coarse, const hx_coarse_level *level, const void *own) {
  hx_context *context = coarse->object.context;
  const int64_t n = level->down.job.rows;
  float *host = coarse->arena.staging.memory;
  hx_device_copy(context->device, HX_TO_HOST, host + n, own, level->length * sizeof *host);
  if (!context->call->all_failed)
    context->transport->collect(context->transport, sizeof *host, host + n, host, level->division);
  if (level->length) hx_device_copy(context->device, HX_TO_DEVICE, level->vectors[3], host, n * sizeof *host);
  return level->vectors[3];
}

void hx_coarse_run_factors(hx_coarse *coarse, const hx_coarse_level *level, const void *r, void *z) {
  if (coarse->shared) r = gather_residual(coarse, level, r);
  if (!level->length) return;
  hx_device_matrix_run(coarse, &level->down, r, level->vectors[2]);
  hx_device_matrix_run(coarse, &level->up, level->vectors[2], z);
}
