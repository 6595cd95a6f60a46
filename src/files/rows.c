#include "files/rows.h"
#include "core/ranks/collectives.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_BYTES = 1 << 20 };

// An element, as mail. Its row may follow it.
typedef struct {
  int32_t rank, index; // in a list
  int64_t number;      // global
} label;

static label *label_at(hx_mail mail, int64_t i) { return (label *)hx_address_of(mail, i); }

static int by_number(const void *a, const void *b) {
  const int64_t first = ((const label *)a)->number, second = ((const label *)b)->number;
  return (first > second) - (first < second);
}

// ---- Batches

// Some of this rank's elements, by ascending number.
typedef struct {
  const label *first;
  int64_t count;
} run;

static int64_t count_up_to(run r, int64_t number) {
  int64_t low = 0;
  for (int64_t high = r.count; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (r.first[middle].number <= number) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Collective. Takes from `left` this rank's part of the `size` lowest elements that are left on all, by
// bisecting on the number of the last. The first try is right unless the numbers have gaps.
static run take_batch(hx_call *call, run *left, int64_t done, int64_t size) {
  int64_t low = done + size - 1, high = INT64_MAX, last = low;
  while (hx_ok(call->report)) {
    const int64_t found = (int64_t)hx_count_together(call, (uint64_t)count_up_to(*left, last));
    if (found == size) break;
    if (found < size) low = last + 1;
    else high = last - 1;
    last = low + (high - low) / 2;
  }
  const run batch = {left->first, count_up_to(*left, last)};
  *left = (run){left->first + batch.count, left->count - batch.count};
  return batch;
}

typedef void batch_mover(hx_call *call, hx_store *store, const hx_rows *rows, run batch);

static void each_batch(hx_call *call, hx_store *store, const hx_rows *rows, batch_mover *move) {
  const void *start = call->temporaries;
  label *own = hx_call_allocate(call, rows->keys.elements, sizeof *own);
  if (!own) return;
  for (int32_t e = 0; e < rows->keys.elements; e++)
    own[e] = (label){.index = e, .number = hx_keyed_element(&rows->keys, e)};
  qsort(own, (size_t)rows->keys.elements, sizeof *own, by_number);
  run left = {own, rows->keys.elements};
  const int64_t all = rows->whole.elements,
                most = 1 + BATCH_BYTES / (int64_t)(sizeof(label) + hx_row_bytes(&rows->whole));
  for (int64_t done = 0; done < all && hx_ok(call->report); done += most) {
    const void *mark = call->temporaries;
    move(call, store, rows, take_batch(call, &left, done, all - done < most ? all - done : most));
    hx_call_free_since(call, mark);
  }
  hx_call_free_since(call, start);
}

// ---- One batch

static size_t size_with_row(const hx_rows *rows) {
  return sizeof(label) +
         (hx_row_bytes(&rows->whole) + sizeof(int64_t) - 1) / sizeof(int64_t) * sizeof(int64_t);
}

// For rank 0, with room for the rows or without.
static hx_mail labels_of(hx_call *call, run batch, size_t size) {
  const hx_mail mail = hx_mail_make(call, batch.count, size);
  for (int64_t i = 0; i < mail.count; i++) *label_at(mail, i) = batch.first[i];
  return mail;
}

// Between an element's row and the rank's values.
static void copy_row(const hx_rows *rows, label *l, bool into_row) {
  const hx_precision precision = rows->whole.precision;
  const size_t size = hx_real_size(precision);
  char *in_row = (char *)(l + 1);
  for (int64_t c = 0; c < rows->keys.components; c++)
    for (int64_t n = 0; n < rows->keys.nodes; n++, in_row += size) {
      void *value = hx_at(rows->values, precision, hx_keyed_entry(&rows->keys, l->index, n, c));
      memcpy(into_row ? in_row : value, into_row ? value : in_row, size);
    }
}

static void sort_mail(hx_mail mail) { qsort(mail.items, (size_t)mail.count, mail.size, by_number); }

static void write_batch(hx_call *call, hx_store *store, const hx_rows *rows, run batch) {
  const size_t bytes = hx_row_bytes(&rows->whole);
  const hx_mail sent = labels_of(call, batch, size_with_row(rows));
  for (int64_t i = 0; i < sent.count; i++) copy_row(rows, label_at(sent, i), true);
  const hx_mail arrived = hx_route(call, sent);
  char *packed = arrived.count ? hx_call_allocate(call, arrived.count, bytes) : NULL;
  if (!packed) return;
  sort_mail(arrived);
  for (int64_t i = 0; i < arrived.count; i++) memcpy(packed + i * bytes, label_at(arrived, i) + 1, bytes);
  store->rows(store, arrived.count, packed);
}

static void read_batch(hx_call *call, hx_store *store, const hx_rows *rows, run batch) {
  const size_t bytes = hx_row_bytes(&rows->whole);
  const hx_mail asked = hx_route(call, labels_of(call, batch, sizeof(label)));
  const hx_mail answers = hx_mail_make(call, asked.count, size_with_row(rows));
  char *packed = answers.count ? hx_call_allocate(call, answers.count, bytes) : NULL;
  if (packed) {
    sort_mail(asked);
    store->rows(store, asked.count, packed);
    for (int64_t i = 0; i < asked.count; i++) {
      *label_at(answers, i) = *label_at(asked, i);
      memcpy(label_at(answers, i) + 1, packed + i * bytes, bytes);
    }
  }
  const hx_mail arrived = hx_route(call, answers);
  for (int64_t i = 0; i < arrived.count; i++) copy_row(rows, label_at(arrived, i), false);
}

void hx_rows_write(hx_call *call, hx_store *store, const hx_rows *rows) {
  each_batch(call, store, rows, write_batch);
}

void hx_rows_read(hx_call *call, hx_store *store, const hx_rows *rows) {
  each_batch(call, store, rows, read_batch);
}
