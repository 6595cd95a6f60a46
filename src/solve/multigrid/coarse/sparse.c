// Builds sparse matrices, and fetches other ranks' rows.
#include "solve/multigrid/coarse/sparse.h"

#include <inttypes.h>
#include <string.h>

bool hx_sparse_reserve(const hx_setup *setup, hx_sparse *a) {
  if (!hx_ok(setup->report)) return false;
  const int64_t size = (int64_t)a->height * a->width;
  int64_t entries = 0;
  for (int32_t row = 0; row < a->rows; row++) a->starts[row + 1] = (int32_t)(entries += a->starts[row + 1]);
  if (!HX_REQUIRE(setup->report, entries * size <= INT32_MAX,
                  "multigrid needs a matrix of %" PRId64 " entries on one rank, past the limit of 2^31 - 1",
                  entries * size))
    return false;
  a->columns = hx_allocate(setup->report, entries, sizeof *a->columns);
  a->values = hx_allocate(setup->report, entries * size, sizeof *a->values);
  return hx_ok(setup->report);
}

void hx_sparse_free(const hx_setup *setup, hx_sparse *a) {
  hx_halo_release(setup->context->device, &a->halo);
  hx_free(a->starts);
  hx_free(a->columns);
  hx_free(a->values);
  *a = (hx_sparse){0};
}

// ---- Building

typedef struct {
  const hx_sparse *a;
  hx_row_task *task;
  const void *job;
} build_job;

static void count_rows(const void *argument, hx_part part) {
  const build_job *b = argument;
  for (int32_t row = (int32_t)part.first; row < part.end; row++)
    b->a->starts[row + 1] =
        b->task(b->job, (hx_sparse_row){.marks = part.scratch, .row = row, .part = part.index});
}

// The values are zero already, but a fresh page that is read before it is written faults twice.
static void fill_rows(const void *argument, hx_part part) {
  const build_job *b = argument;
  const hx_sparse *a = b->a;
  for (int32_t row = (int32_t)part.first; row < part.end; row++) {
    const int32_t first = a->starts[row];
    double *values = hx_sparse_block(a, first);
    memset(values, 0, (size_t)(hx_sparse_block(a, a->starts[row + 1]) - values) * sizeof *values);
    b->task(b->job, (hx_sparse_row){part.scratch, a->columns, a->values, row, first, first, part.index});
  }
}

void hx_sparse_build(const hx_setup *setup, hx_sparse *a, int64_t weight, hx_row_task *task,
                     const void *job) {
  const hx_loop loop = {a->rows, weight, .scratch_bytes = hx_halo_length(&a->halo) * sizeof(int32_t)};
  const build_job b = {a, task, job};
  a->starts = hx_allocate(setup->report, a->rows + 1, sizeof *a->starts);
  hx_host_run(setup->context, loop, count_rows, &b);
  if (hx_sparse_reserve(setup, a)) hx_host_run(setup->context, loop, fill_rows, &b);
}

// Numbers some columns by another halo.
static void relabel(const hx_halo *from, const hx_halo *to, int64_t count, const int32_t *in, int32_t *out) {
  for (int64_t k = 0; k < count; k++)
    out[k] = in[k] < from->own ? in[k] : hx_halo_place(to, hx_halo_home(from, in[k]));
}

void hx_sparse_connect(const hx_setup *setup, hx_sparse *a) {
  if (!setup->shared || !hx_ok(setup->report)) return;
  hx_halo *old = &a->halo;
  hx_home *used = hx_call_allocate(setup->call, old->ghosts, sizeof *used);
  if (!used) return;
  for (int32_t ghost = 0; ghost < old->ghosts; ghost++) used[ghost].rank = -1;
  for (int32_t k = 0; k < a->starts[a->rows]; k++)
    if (a->columns[k] >= old->own) used[a->columns[k] - old->own] = hx_halo_home(old, a->columns[k]);
  const hx_halo halo = hx_halo_make(setup, old->own, used, old->ghosts);
  if (hx_ok(setup->report)) relabel(old, &halo, a->starts[a->rows], a->columns, a->columns);
  hx_halo_release(setup->context->device, old);
  a->halo = halo;
  hx_halo_connect(setup, &a->halo);
}

// ---- Other ranks' rows

typedef struct {
  int32_t rank, unused;
  hx_home column;
  double values[];
} entry;

// Sends each row of b to the ranks that have it as a ghost.
static hx_mail send_rows(const hx_setup *setup, const hx_sparse *b, const hx_halo *rows) {
  const hx_neighbours *to = &rows->exchange.neighbours;
  const size_t bytes = (size_t)b->height * b->width * sizeof *b->values;
  int64_t count = 0;
  for (int32_t i = 0; i < to->send_starts[to->count]; i++)
    count += b->starts[rows->sends[i] + 1] - b->starts[rows->sends[i]];
  const hx_mail mail = hx_mail_make(setup->call, count, sizeof(entry) + bytes);
  count = 0;
  for (int n = 0; mail.items && n < to->count; n++)
    for (int32_t i = to->send_starts[n]; i < to->send_starts[n + 1]; i++)
      HX_EACH_BLOCK (k, b, rows->sends[i]) {
        entry *e = (entry *)hx_address_of(mail, count++);
        e->rank = to->ranks[n];
        e->column = hx_halo_home(&b->halo, b->columns[k]);
        memcpy(e->values, hx_sparse_block(b, k), bytes);
      }
  return hx_route(setup->call, mail);
}

hx_sparse hx_sparse_extend(const hx_setup *setup, const hx_sparse *b, const hx_halo *rows) {
  hx_sparse c = {.rows = hx_halo_length(rows), .height = b->height, .width = b->width};
  const hx_mail arrived = send_rows(setup, b, rows);
  hx_home *homes = hx_call_allocate(setup->call, arrived.count + b->halo.ghosts, sizeof *homes);
  c.starts = hx_allocate(setup->report, c.rows + 1, sizeof *c.starts);
  if (!homes || !c.starts) return c;
  for (int64_t i = 0; i < arrived.count; i++) homes[i] = ((entry *)hx_address_of(arrived, i))->column;
  for (int32_t ghost = 0; ghost < b->halo.ghosts; ghost++)
    homes[arrived.count + ghost] = b->halo.homes[ghost];
  c.halo = hx_halo_make(setup, b->halo.own, homes, arrived.count + b->halo.ghosts);
  for (int32_t row = 0; row < b->rows; row++) c.starts[row + 1] = b->starts[row + 1] - b->starts[row];
  if (!hx_halo_fetch(setup, rows, c.starts + 1, sizeof *c.starts) || !hx_sparse_reserve(setup, &c)) return c;
  const int32_t own = b->starts[b->rows];
  const size_t bytes = arrived.size - sizeof(entry);
  relabel(&b->halo, &c.halo, own, b->columns, c.columns);
  memcpy(c.values, b->values, own * bytes);
  for (int32_t i = 0; i < arrived.count; i++) {
    c.columns[own + i] = hx_halo_place(&c.halo, homes[i]);
    memcpy(hx_sparse_block(&c, own + i), ((entry *)hx_address_of(arrived, i))->values, bytes);
  }
  return c;
}
