// A CSR matrix on shared restrictions. Each entry of each element matrix goes to the owner of its row, which
// sorts a row's entries by column, term, global element and place in the element. One exchange sums them.
#include "core/assembly/csr.h"
#include "core/assembly/indices.h"

#include <inttypes.h>
#include <stdlib.h>

// One row of one block of an element's matrix.
typedef struct {
  int32_t term, component[2], local; // local is element * rows + row
  int32_t first_value;
} strip;

typedef struct {
  hx_parcel parcel;
  int32_t row; // at its owner
  int32_t term, place;
  int64_t column, element;
} entry;

typedef struct {
  hx_call *call;
  hx_csr *csr;
  const bool *mask;
  int rank;
  int64_t strip_count;
  strip *strips;
  int32_t *strip_starts, *arrival_starts; // [row + 1]: into strip_order, and into the arrivals
  int32_t *strip_order;
  entry *arrivals; // sorted by row
} planner;

static hx_component component_of(const planner *p, strip s, int side) {
  return hx_component_of(p->csr->op->terms[s.term], side, s.component[side]);
}

static int columns_of(const planner *p, strip s) { return hx_field_nodes(component_of(p, s, HX_IN).field); }

static bool is_masked(const planner *p, hx_component component, int64_t local) {
  return p->mask && p->mask[hx_entry_of(component, local)];
}

static hx_owner row_of(const planner *p, strip s) {
  return hx_owner_of(&p->csr->op->terms[s.term]->side[HX_OUT], component_of(p, s, HX_OUT), s.local);
}

// Writes those in columns that are not masked, and returns the end.
static entry *list_entries(const planner *p, strip s, entry *next) {
  const hx_component in = component_of(p, s, HX_IN);
  const int rows = hx_field_nodes(component_of(p, s, HX_OUT).field), columns = hx_field_nodes(in.field);
  const int64_t element = s.local / rows;
  const hx_owner row = row_of(p, s);
  for (int j = 0; j < columns; j++)
    if (!is_masked(p, in, element * columns + j))
      *next++ = (entry){
          .parcel = {row.rank, s.first_value + j},
          .row = (int32_t)row.entry,
          .term = s.term,
          .place = s.local % rows * columns + j,
          .column = hx_global_index(&p->csr->op->terms[s.term]->side[HX_IN], in, element * columns + j),
          .element = hx_global_element(in.field->restriction, element)};
  return next;
}

// Lays out the values, a block after another, and lists the strips of the rows that are not masked. With no
// strips it only counts them.
static void list_strips(planner *p) {
  const hx_operator *op = p->csr->op;
  int64_t values = 0;
  p->strip_count = 0;
  for (int n = 0; n < op->count; n++)
    for (int in = 0; in < op->terms[n]->side[HX_IN].components; in++)
      HX_EACH_COUPLED (out, op->terms[n], in) {
        const hx_block block = hx_block_of(op->terms[n], out, in);
        if (!hx_block_is_declared(block)) continue;
        const int64_t locals = hx_restriction_entries(block.of[HX_OUT].field->restriction);
        const int64_t columns = hx_field_nodes(block.of[HX_IN].field);
        const int64_t first = block.term->shared && in > 0 ? values - locals * columns : values;
        for (int32_t local = 0; local < locals; local++) {
          if (is_masked(p, block.of[HX_OUT], local)) continue;
          if (p->strips)
            p->strips[p->strip_count] = (strip){n, {in, out}, local, (int32_t)(first + local * columns)};
          p->strip_count++;
        }
        values = first + locals * columns;
      }
  p->csr->exchange.own = values;
}

static int by_row(const void *a, const void *b) { return ((const entry *)a)->row - ((const entry *)b)->row; }

// Sends away the entries of others' rows, and groups by row what stays and what arrives.
static bool group_by_row(planner *p) {
  hx_csr *csr = p->csr;
  int64_t leaving = 0;
  for (int64_t i = 0; i < p->strip_count; i++) {
    const hx_owner row = row_of(p, p->strips[i]);
    if (row.rank == p->rank) p->strip_starts[row.entry]++;
    else leaving += columns_of(p, p->strips[i]);
  }
  hx_mail sent = hx_mail_make(p->call, leaving, sizeof(entry));
  entry *next = sent.items;
  if (!next) return false;
  for (int64_t row = 0; row < csr->rows; row++) p->strip_starts[row + 1] += p->strip_starts[row];
  for (int32_t i = 0; i < p->strip_count; i++) {
    const hx_owner row = row_of(p, p->strips[i]);
    if (row.rank == p->rank) p->strip_order[--p->strip_starts[row.entry]] = i;
    else next = list_entries(p, p->strips[i], next);
  }
  sent.count = next - (entry *)sent.items;
  const hx_mail arrived = hx_route(p->call, sent);
  hx_exchange_connect(&csr->exchange, p->call->context->device, sent, arrived);
  if (!hx_ok(p->call->report)) return false;
  p->arrivals = arrived.items;
  for (int64_t i = 0; i < arrived.count; i++) {
    p->arrivals[i].parcel.value = (int32_t)(csr->exchange.own + i);
    p->arrival_starts[p->arrivals[i].row + 1]++;
  }
  qsort(p->arrivals, (size_t)arrived.count, arrived.size, by_row);
  for (int64_t row = 0; row < csr->rows; row++) p->arrival_starts[row + 1] += p->arrival_starts[row];
  return true;
}

static int in_summing_order(const void *a, const void *b) {
  const entry *x = a, *y = b;
  if (x->column != y->column) return x->column < y->column ? -1 : 1;
  if (x->term != y->term) return x->term - y->term;
  if (x->element != y->element) return x->element < y->element ? -1 : 1;
  return x->place - y->place;
}

// At least as many as sort_row finds.
static int64_t entries_in(const planner *p, int64_t row) {
  int64_t count = p->arrival_starts[row + 1] - p->arrival_starts[row];
  for (int32_t k = p->strip_starts[row]; k < p->strip_starts[row + 1]; k++)
    count += columns_of(p, p->strips[p->strip_order[k]]);
  return count;
}

static int64_t sort_row(const planner *p, int64_t row, entry *entries) {
  entry *next = entries;
  for (int32_t k = p->arrival_starts[row]; k < p->arrival_starts[row + 1]; k++) *next++ = p->arrivals[k];
  for (int32_t k = p->strip_starts[row]; k < p->strip_starts[row + 1]; k++)
    next = list_entries(p, p->strips[p->strip_order[k]], next);
  qsort(entries, (size_t)(next - entries), sizeof *entries, in_summing_order);
  return next - entries;
}

static bool check_values(hx_report *report, int64_t count) {
  return HX_REQUIRE(
      report, count <= INT32_MAX,
      "one rank would assemble %" PRId64 " entries of element matrices, past the limit of 2^31 - 1", count);
}

// A masked row has one entry, with no slots.
static void find_sums(planner *p, const bool *masked_rows, int64_t first_row) {
  hx_csr *csr = p->csr;
  hx_call *call = p->call;
  int64_t total = csr->rows, longest = 0;
  for (int64_t row = 0; row < csr->rows; row++) {
    total += entries_in(p, row);
    if (entries_in(p, row) > longest) longest = entries_in(p, row);
  }
  if (!check_values(call->report, total) ||
      !check_values(call->report, csr->exchange.own + p->arrival_starts[csr->rows]))
    return;
  entry *entries = hx_call_allocate(call, longest, sizeof *entries);
  int32_t *starts = hx_call_allocate(call, total + 1, sizeof *starts),
          *slots = hx_call_allocate(call, total, sizeof *slots);
  csr->starts = hx_allocate(call->report, csr->rows + 1, sizeof *csr->starts);
  csr->columns = hx_allocate(call->report, total, sizeof *csr->columns);
  if (!entries || !starts || !slots || !csr->starts || !csr->columns) return;
  int32_t used = 0;
  for (int64_t row = 0; row < csr->rows; csr->starts[++row] = csr->entries) {
    if (masked_rows && masked_rows[row]) {
      csr->columns[csr->entries++] = first_row + row;
      starts[csr->entries] = used;
    }
    const int64_t count = sort_row(p, row, entries);
    for (int64_t i = 0; i < count; i++) {
      if (i == 0 || entries[i].column != entries[i - 1].column)
        csr->columns[csr->entries++] = entries[i].column;
      slots[used++] = entries[i].parcel.value;
      starts[csr->entries] = used;
    }
  }
  hx_device *device = call->context->device;
  csr->exchange.map =
      (hx_node_map){csr->entries, NULL, hx_device_clone(device, starts, csr->entries + 1, sizeof *starts),
                    .slots = hx_device_clone(device, slots, used, sizeof *slots)};
}

static const hx_sharing *layout_of(const hx_field *field) {
  return field->restriction->sharing ? field->restriction->sharing->layout : NULL;
}

static bool check_terms(hx_report *report, const hx_operator *op) {
  for (int n = 1; n < op->count; n++)
    for (int side = HX_IN; side <= HX_OUT; side++) {
      const hx_field_list *own = &op->terms[n]->side[side], *first = &op->terms[0]->side[side];
      for (int f = 0; f < first->count; f++)
        if (!HX_REQUIRE(report, f < own->count && layout_of(&own->field[f]) == layout_of(&first->field[f]),
                        "across ranks, the terms of an assembled sum need the same restrictions"))
          return false;
    }
  return true;
}

// The marks of the entries that this rank owns.
static const bool *mask_of_rows(hx_call *call, const hx_csr *csr, const bool *mask) {
  hx_term *term = csr->op->terms[0];
  bool *rows = mask ? hx_call_allocate(call, csr->rows, sizeof *rows) : NULL, *next = rows;
  for (int c = 0; rows && c < term->side[HX_OUT].components; c++) {
    const hx_component component = hx_component_of(term, HX_OUT, c);
    for (int64_t node = 0; node < component.field->restriction->sharing->owned; node++)
      *next++ = mask[component.start + node];
  }
  return rows;
}

const bool *hx_csr_plan_shared(hx_call *call, hx_csr *csr, const bool *mask) {
  const hx_field_list *out = &csr->op->terms[0]->side[HX_OUT];
  planner p = {call, csr, mask, .rank = hx_rank(call->context)};
  csr->rows = hx_first_index(out, p.rank + 1) - hx_first_index(out, p.rank);
  list_strips(&p);
  if (!check_terms(call->report, csr->op) || !check_values(call->report, csr->exchange.own) ||
      !check_values(call->report, p.strip_count + csr->rows))
    return NULL;
  p.strips = hx_call_allocate(call, p.strip_count, sizeof *p.strips);
  p.strip_order = hx_call_allocate(call, p.strip_count, sizeof *p.strip_order);
  p.strip_starts = hx_call_allocate(call, csr->rows + 1, sizeof *p.strip_starts);
  p.arrival_starts = hx_call_allocate(call, csr->rows + 1, sizeof *p.arrival_starts);
  const bool *masked_rows = mask_of_rows(call, csr, mask);
  if (!p.strips || !p.strip_order || !p.strip_starts || !p.arrival_starts) return NULL;
  list_strips(&p);
  if (group_by_row(&p)) find_sums(&p, masked_rows, hx_first_index(out, p.rank));
  return masked_rows;
}

// In the layout of list_strips.
void hx_csr_fill_shared(hx_call *call, hx_csr *csr, void *values) {
  const hx_operator *op = csr->op;
  hx_scratch s = hx_scratch_of(&call->context->arena, op->precision);
  hx_transfer transfer = hx_transfer_open(&s, call, &csr->exchange, 1);
  void *next = transfer.values;
  for (int n = 0; n < op->count; n++) {
    hx_term *term = op->terms[n];
    hx_term_matrices(s, term, (hx_batch){0, term->elements}, HX_BY_BLOCKS, next);
    next = hx_at(next, op->precision, term->elements * hx_distinct_entries(term));
  }
  hx_transfer_send(&transfer);
  hx_transfer_sum(&transfer, (hx_scatter_job){.out = values});
}
