// Finds a CSR matrix's pattern, and where each entry of each element matrix goes in it.
#include "core/assembly/csr.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// ---- The pattern. Columns are visited in ascending order, so that no row needs sorting.

// An element of a term that holds a column, as one of its components.
typedef struct {
  int32_t term, component, element;
} holder;

// Counts the holders of each column in next, or lists them from there on.
static void visit_holders(const hx_operator *op, int64_t *next, holder *holders) {
  for (int n = 0; n < op->count; n++)
    for (int c = 0; c < op->terms[n]->side[HX_IN].components; c++) {
      const hx_component in = hx_component_of(op->terms[n], HX_IN, c);
      const int nodes = hx_field_nodes(in.field);
      for (int32_t e = 0; e < op->terms[n]->elements; e++)
        for (int j = 0; j < nodes; j++) {
          const int64_t at = next[hx_entry_of(in, e * nodes + j)]++;
          if (holders) holders[at] = (holder){n, c, e};
        }
    }
}

// Turns counts into their starts, in place, and returns the total.
static int64_t accumulate(int64_t *counts, int64_t length) {
  int64_t total = 0;
  for (int64_t i = 0; i < length; i++) {
    const int64_t count = counts[i];
    counts[i] = total;
    total += count;
  }
  return total;
}

typedef struct {
  const bool *mask;
  int64_t *last;    // [rows]: the latest column of each, from 1
  int64_t *next;    // [rows]
  int64_t *columns; // NULL to count them in next
} pattern;

static void add_entry(const pattern *p, int64_t row, int64_t column) {
  if (p->last[row] == column + 1) return;
  p->last[row] = column + 1;
  const int64_t at = p->next[row]++;
  if (p->columns) p->columns[at] = column;
}

static void add_rows(const pattern *p, hx_term *term, holder h, int64_t column) {
  HX_EACH_COUPLED (out, term, h.component) {
    const hx_block block = hx_block_of(term, out, h.component);
    const int nodes = hx_block_is_declared(block) ? hx_field_nodes(block.of[HX_OUT].field) : 0;
    for (int i = 0; i < nodes; i++) {
      const int64_t row = hx_entry_of(block.of[HX_OUT], h.element * nodes + i);
      if (!p->mask || !p->mask[row]) add_entry(p, row, column);
    }
  }
}

static void visit_entries(const pattern *p, const hx_operator *op, const int64_t *ends,
                          const holder *holders) {
  memset(p->last, 0, (size_t)op->rows * sizeof *p->last);
  for (int64_t column = 0; column < op->columns; column++) {
    if (p->mask && p->mask[column]) add_entry(p, column, column);
    else
      for (int64_t at = column ? ends[column - 1] : 0; at < ends[column]; at++)
        add_rows(p, op->terms[holders[at].term], holders[at], column);
  }
}

void hx_csr_find_pattern(hx_csr *csr, const bool *mask) {
  const hx_operator *op = csr->op;
  hx_report *report = &csr->object.context->report;
  int64_t *ends = hx_allocate(report, op->columns, sizeof *ends);
  if (!ends) return;
  visit_holders(op, ends, NULL);
  holder *holders = hx_allocate(report, accumulate(ends, op->columns), sizeof *holders);
  int64_t *last = hx_allocate(report, op->rows, sizeof *last);
  csr->starts = hx_allocate(report, op->rows + 1, sizeof *csr->starts);
  if (holders && last && csr->starts) {
    visit_holders(op, ends, holders);
    pattern p = {mask, last, csr->starts + 1, NULL}; // filling a row moves its start to its end
    visit_entries(&p, op, ends, holders);
    csr->entries = accumulate(p.next, op->rows);
    p.columns = csr->columns = hx_allocate(report, csr->entries, sizeof *csr->columns);
    if (p.columns) visit_entries(&p, op, ends, holders);
  }
  hx_free(last);
  hx_free(holders);
  hx_free(ends);
}

// ---- The sums. A batch's matrix rows are sorted by their node, and each node's entries by their column.

enum { BATCH_ENTRIES = 1 << 22 };

typedef struct {
  hx_csr *csr;
  const bool *mask;
  int32_t *place; // [columns]: where each is in the row at hand
  int32_t *next;  // [the longest row]

  hx_csr_sum sum; // being gathered in these:
  int32_t *nodes, *starts, *slots;
  int64_t *keys; // node 2^32 + matrix row
} planner;

static void finish_sum(planner *p) {
  hx_csr *csr = p->csr;
  hx_device *device = csr->object.context->device;
  const int64_t rows = p->sum.map.rows;
  p->sum.map.rows = 0;
  hx_csr_sum *sums = rows ? hx_reallocate(device->report, csr->sums, csr->sum_count + 1, sizeof *sums) : NULL;
  if (!sums) return;
  csr->sums = sums;
  sums[csr->sum_count] = p->sum;
  sums[csr->sum_count++].map =
      (hx_node_map){rows, hx_device_clone(device, p->nodes, rows, sizeof *p->nodes),
                    hx_device_clone(device, p->starts, rows + 1, sizeof *p->starts),
                    .slots = hx_device_clone(device, p->slots, p->starts[rows], sizeof *p->slots)};
}

// Counts the entries of some matrix rows in next, by their place, or lists their slots from there on.
static void visit_slots(const planner *p, const int64_t *keys, int64_t count, int32_t *slots) {
  const hx_component in = p->sum.block.of[HX_IN];
  const int rows = hx_field_nodes(p->sum.block.of[HX_OUT].field), columns = hx_field_nodes(in.field);
  for (int64_t k = 0; k < count; k++) {
    const int32_t row = (int32_t)(keys[k] & INT32_MAX);
    const int64_t first = (p->sum.batch.first + row / rows) * columns;
    for (int j = 0; j < columns; j++) {
      const int64_t column = hx_entry_of(in, first + j);
      if (p->mask && p->mask[column]) continue;
      const int32_t at = p->next[p->place[column]]++;
      if (slots) slots[at] = row * columns + j;
    }
  }
}

// Sends the matrix rows that the keys name to one row of the CSR matrix.
static void plan_row(planner *p, int64_t row, const int64_t *keys, int64_t count) {
  const int64_t first = p->csr->starts[row], length = p->csr->starts[row + 1] - first;
  if (first + length - p->sum.base > INT32_MAX) finish_sum(p);
  if (p->sum.map.rows == 0) p->sum.base = first;
  for (int32_t k = 0; k < length; k++) {
    p->place[p->csr->columns[first + k]] = k;
    p->next[k] = 0;
  }
  visit_slots(p, keys, count, NULL);
  for (int32_t k = 0; k < length; k++) {
    if (p->next[k] == 0) continue;
    const int64_t n = p->sum.map.rows++;
    p->nodes[n] = (int32_t)(first + k - p->sum.base);
    p->starts[n + 1] = p->starts[n] + p->next[k];
    p->next[k] = p->starts[n];
  }
  visit_slots(p, keys, count, p->slots);
}

static int ascending(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void sort_rows(const planner *p, const hx_restriction *r, hx_batch batch) {
  const int64_t count = batch.count * r->element_nodes;
  for (int64_t k = 0; k < count; k++)
    p->keys[k] = (int64_t)r->offsets[batch.first * r->element_nodes + k] << 32 | k;
  qsort(p->keys, (size_t)count, sizeof *p->keys, ascending);
}

static void plan_batch(planner *p, hx_term *term, hx_batch batch) {
  int64_t sorted = -1; // the start of the field whose rows the keys hold
  int64_t source = 0;
  for (int in = 0; in < term->side[HX_IN].components; in++)
    HX_EACH_COUPLED (out, term, in) {
      p->sum = (hx_csr_sum){.block = hx_block_of(term, out, in), .batch = batch, .source = source};
      if (!hx_block_is_declared(p->sum.block)) continue;
      if (!term->shared) source += batch.count * hx_block_size(p->sum.block);
      const hx_component rows = p->sum.block.of[HX_OUT];
      if (sorted != rows.field->start) sort_rows(p, rows.field->restriction, batch);
      sorted = rows.field->start;
      const int64_t count = batch.count * hx_field_nodes(rows.field);
      for (int64_t k = 0, end = 0; k < count; k = end) {
        while (end < count && p->keys[end] >> 32 == p->keys[k] >> 32) end++;
        const int64_t row = rows.start + (p->keys[k] >> 32);
        if (!p->mask || !p->mask[row]) plan_row(p, row, p->keys + k, end - k);
      }
      finish_sum(p);
    }
}

static int64_t most_nodes(const hx_field_list *fields) {
  int most = 1;
  for (int f = 0; f < fields->count; f++)
    if (hx_field_nodes(&fields->field[f]) > most) most = hx_field_nodes(&fields->field[f]);
  return most;
}

static void plan_term(planner *p, hx_term *term) {
  hx_report *report = &p->csr->object.context->report;
  const int64_t elements = term->elements, rows = most_nodes(&term->side[HX_OUT]),
                size = rows * most_nodes(&term->side[HX_IN]);
  const int64_t entries = hx_distinct_entries(term), widest = entries > size ? entries : size;
  const int64_t fit = widest < BATCH_ENTRIES ? BATCH_ENTRIES / widest : 1,
                most = fit < elements ? fit : elements;
  if (most * entries > p->csr->batch_entries) p->csr->batch_entries = most * entries;
  p->nodes = hx_allocate(report, most * size, sizeof *p->nodes);
  p->starts = hx_allocate(report, most * size + 1, sizeof *p->starts);
  p->slots = hx_allocate(report, most * size, sizeof *p->slots);
  p->keys = hx_allocate(report, most * rows, sizeof *p->keys);
  for (int64_t first = 0; first < elements && hx_ok(report); first += most)
    plan_batch(p, term, (hx_batch){first, most < elements - first ? most : elements - first});
  hx_free(p->keys);
  hx_free(p->slots);
  hx_free(p->starts);
  hx_free(p->nodes);
}

void hx_csr_plan_sums(hx_csr *csr, const bool *mask) {
  const hx_operator *op = csr->op;
  hx_report *report = &csr->object.context->report;
  int64_t longest = 0;
  for (int64_t row = 0; row < op->rows; row++)
    if (csr->starts[row + 1] - csr->starts[row] > longest) longest = csr->starts[row + 1] - csr->starts[row];
  if (!HX_REQUIRE(report, longest <= INT32_MAX, "a row has %" PRId64 " entries, past the limit of 2^31 - 1",
                  longest))
    return;
  planner p = {csr, mask, hx_allocate(report, op->columns, sizeof *p.place),
               .next = hx_allocate(report, longest, sizeof *p.next)};
  for (int n = 0; n < op->count && p.place && p.next; n++) plan_term(&p, op->terms[n]);
  hx_free(p.next);
  hx_free(p.place);
}
