// Transposes a sparse matrix. The entries of a ghost column go to its owner. Threads then drop each row's
// number into the rows of the result, in whatever order, and those are sorted by name.
#include "solve/multigrid/coarse/sparse.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  hx_home row; // its rank is the receiver's until it arrives
  int32_t column;
  hx_key name;
  double values[];
} entry;

typedef struct {
  const hx_sparse *a;
  const hx_key *names;
  hx_mail arrived;
  hx_sparse *t;  // until it is sorted, a column past a's rows counts through the arrivals
  int32_t *next; // [row of t]: how many it has so far
} transposition;

int hx_by_name(const void *a, const void *b) {
  const hx_key *x = a, *y = b;
  if (x->element != y->element) return x->element < y->element ? -1 : 1;
  return x->node - y->node;
}

static hx_mail send_ghost_columns(const hx_setup *setup, const hx_sparse *a, const hx_key *names) {
  const size_t bytes = (size_t)a->height * a->width * sizeof *a->values;
  int64_t count = 0;
  for (int32_t k = 0; a->halo.ghosts && k < a->starts[a->rows]; k++) count += a->columns[k] >= a->halo.own;
  const hx_mail mail = hx_mail_make(setup->call, count, sizeof(entry) + bytes);
  count = 0;
  for (int32_t row = 0; count < mail.count; row++)
    HX_EACH_BLOCK (k, a, row) {
      if (a->columns[k] < a->halo.own) continue;
      const hx_home column = hx_halo_home(&a->halo, a->columns[k]);
      entry *e = (entry *)hx_address_of(mail, count++);
      e->row = (hx_home){column.rank, row};
      e->column = column.node;
      e->name = names[row];
      memcpy(e->values, hx_sparse_block(a, k), bytes);
    }
  return hx_setup_route(setup, mail);
}

static const entry *arrival(const transposition *job, int64_t source) {
  return (const entry *)hx_address_of(job->arrived, source - job->a->rows);
}

static void drop(const transposition *job, int32_t row, int32_t source) {
  const int32_t place = __atomic_fetch_add(&job->next[row], 1, __ATOMIC_RELAXED);
  if (job->t->columns) job->t->columns[job->t->starts[row] + place] = source;
}

// Only counts, until t has room.
static void drop_sources(const void *argument, hx_part part) {
  const transposition *job = argument;
  const hx_sparse *a = job->a;
  for (int32_t source = (int32_t)part.first; source < part.end; source++)
    if (source >= a->rows) drop(job, arrival(job, source)->column, source);
    else
      HX_EACH_BLOCK (k, a, source)
        if (a->columns[k] < a->halo.own) drop(job, a->columns[k], source);
}

typedef struct {
  hx_key name;
  int32_t source;
} named;

static void sort_sources(const transposition *job, int32_t row, named *list) {
  size_t count = 0;
  bool sorted = true;
  HX_EACH_BLOCK (k, job->t, row) {
    const int32_t source = job->t->columns[k];
    list[count] = (named){source < job->a->rows ? job->names[source] : arrival(job, source)->name, source};
    sorted &= count == 0 || hx_by_name(&list[count - 1], &list[count]) < 0;
    count++;
  }
  if (!sorted) qsort(list, count, sizeof *list, hx_by_name);
}

static const double *block_at(const hx_sparse *a, int32_t row, int32_t column) {
  int32_t k = a->starts[row];
  while (a->columns[k] != column) k++;
  return hx_sparse_block(a, k);
}

static void finish_rows(const void *argument, hx_part part) {
  const transposition *job = argument;
  const hx_sparse *a = job->a, *t = job->t;
  for (int32_t row = (int32_t)part.first; row < part.end; row++) {
    const named *next = part.scratch;
    sort_sources(job, row, part.scratch);
    HX_EACH_BLOCK (k, t, row) {
      const int32_t source = next++->source;
      const double *from = source < a->rows ? block_at(a, source, row) : arrival(job, source)->values;
      t->columns[k] = source < a->rows ? source : hx_halo_place(&t->halo, arrival(job, source)->row);
      for (int i = 0; i < t->height; i++)
        for (int j = 0; j < t->width; j++) hx_sparse_block(t, k)[i * t->width + j] = from[j * t->height + i];
    }
  }
}

hx_sparse hx_sparse_transpose(const hx_setup *setup, const hx_sparse *a, const hx_key *names) {
  hx_sparse t = {.rows = a->halo.own, .height = a->width, .width = a->height};
  if (!hx_ok(setup->report)) return t;
  const transposition job = {a, names, send_ghost_columns(setup, a, names), &t,
                             hx_call_allocate(setup->call, t.rows, sizeof *job.next)};
  hx_home *homes = hx_call_allocate(setup->call, job.arrived.count, sizeof *homes);
  t.starts = hx_allocate(setup->report, t.rows + 1, sizeof *t.starts);
  if (!job.next || !homes || !t.starts) return t;
  for (int64_t i = 0; i < job.arrived.count; i++) homes[i] = arrival(&job, a->rows + i)->row;
  t.halo = hx_halo_make(setup, a->rows, homes, job.arrived.count);

  const hx_loop sources = {.items = a->rows + job.arrived.count, .weight = hx_sparse_loop(a).weight};
  hx_host_run(setup->context, sources, drop_sources, &job);
  int32_t longest = 0;
  for (int32_t row = 0; row < t.rows; row++) {
    if (job.next[row] > longest) longest = job.next[row];
    t.starts[row + 1] = job.next[row];
    job.next[row] = 0;
  }
  if (!hx_sparse_reserve(setup, &t)) return t;
  hx_host_run(setup->context, sources, drop_sources, &job);
  hx_host_run(setup->context, (hx_loop){t.rows, longest, .scratch_bytes = longest * sizeof(named)},
              finish_rows, &job);
  return t;
}
