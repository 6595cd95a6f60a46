// A CSR matrix on shared restrictions. Each entry of each element matrix goes to the owner of its row, which
// sorts a row's entries by column, term, global element and place in the element. One exchange sums them.
#include "core/assembly/csr.h"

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

static const hx_form_side *side_of(const planner *p, strip s, int side) {
  return &p->csr->op->terms[s.term]->form.side[side];
}

static bool is_masked(const planner *p, const hx_form_side *side, int component, int64_t local) {
  return p->mask && p->mask[hx_side_entry(side, component, local)];
}

// The owner of a strip's row, and that row's number there.
static hx_home row_of(const planner *p, strip s) {
  const hx_form_side *out = side_of(p, s, HX_OUT);
  const hx_sharing *sharing = out->restriction->sharing;
  const hx_home home = hx_home_of(sharing, p->rank, out->restriction->offsets[s.local]);
  const int64_t first = out->components * sharing->first_nodes[home.rank];
  return (hx_home){home.rank,
                   (int32_t)(hx_global_entry(sharing, home, out->components, s.component[HX_OUT]) - first)};
}

// Writes those in columns that are not masked, and returns the end.
static entry *list_entries(const planner *p, strip s, entry *next) {
  const hx_form_side *in = side_of(p, s, HX_IN);
  const int rows = hx_side_nodes(side_of(p, s, HX_OUT)), columns = hx_side_nodes(in);
  const int64_t element = s.local / rows;
  const hx_home row = row_of(p, s);
  for (int j = 0; j < columns; j++)
    if (!is_masked(p, in, s.component[HX_IN], element * columns + j))
      *next++ = (entry){{row.rank, s.first_value + j},
                        row.node,
                        s.term,
                        s.local % rows * columns + j,
                        hx_side_global_entry(in, s.component[HX_IN], element * columns + j),
                        in->restriction->sharing->global_elements[element]};
  return next;
}

// Lays out the values, a block after another, and lists the strips of the rows that are not masked. With no
// strips it only counts them.
static void list_strips(planner *p) {
  const hx_operator *op = p->csr->op;
  int64_t values = 0;
  p->strip_count = 0;
  for (int n = 0; n < op->count; n++) {
    const hx_form *form = &op->terms[n]->form;
    const hx_form_side *out = &form->side[HX_OUT];
    const int64_t locals = hx_restriction_entries(out->restriction),
                  columns = hx_side_nodes(&form->side[HX_IN]);
    for (int b = 0; b < form->side[HX_IN].components; b++)
      for (int a = 0; a < out->components; a++) {
        if (hx_form_block(form, a, b) < 0) continue;
        const int64_t first = form->shared && b > 0 ? values - locals * columns : values;
        for (int32_t local = 0; local < locals; local++) {
          if (is_masked(p, out, a, local)) continue;
          if (p->strips)
            p->strips[p->strip_count] = (strip){n, {b, a}, local, (int32_t)(first + local * columns)};
          p->strip_count++;
        }
        values = first + locals * columns;
      }
  }
  p->csr->exchange.own = values;
}

static int by_row(const void *a, const void *b) { return ((const entry *)a)->row - ((const entry *)b)->row; }

// Sends away the entries of others' rows, and groups by row what stays and what arrives.
static bool group_by_row(planner *p) {
  hx_csr *csr = p->csr;
  int64_t leaving = 0;
  for (int64_t i = 0; i < p->strip_count; i++) {
    const hx_home row = row_of(p, p->strips[i]);
    if (row.rank == p->rank) p->strip_starts[row.node]++;
    else leaving += hx_side_nodes(side_of(p, p->strips[i], HX_IN));
  }
  hx_mail sent = hx_mail_make(p->call, leaving, sizeof(entry));
  entry *next = sent.items;
  if (!next) return false;
  for (int64_t row = 0; row < csr->rows; row++) p->strip_starts[row + 1] += p->strip_starts[row];
  for (int32_t i = 0; i < p->strip_count; i++) {
    const hx_home row = row_of(p, p->strips[i]);
    if (row.rank == p->rank) p->strip_order[--p->strip_starts[row.node]] = i;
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
    count += hx_side_nodes(side_of(p, p->strips[p->strip_order[k]], HX_IN));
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
                    hx_device_clone(device, slots, used, sizeof *slots)};
}

static bool check_terms(hx_report *report, const hx_operator *op) {
  for (int n = 1; n < op->count; n++)
    for (int side = HX_IN; side <= HX_OUT; side++) {
      const hx_sharing *own = op->terms[n]->form.side[side].restriction->sharing;
      const hx_sharing *first = op->terms[0]->form.side[side].restriction->sharing;
      if (!HX_REQUIRE(report, own == first,
                      "across ranks, the terms of an assembled sum need the same restrictions"))
        return false;
    }
  return true;
}

const bool *hx_csr_plan_shared(hx_call *call, hx_csr *csr, const bool *mask) {
  const hx_form_side *out = &csr->op->terms[0]->form.side[HX_OUT];
  const hx_sharing *sharing = out->restriction->sharing;
  planner p = {call, csr, mask, .rank = hx_rank(call->context)};
  csr->rows = out->components * sharing->owned;
  list_strips(&p);
  if (!check_terms(call->report, csr->op) || !check_values(call->report, csr->exchange.own) ||
      !check_values(call->report, p.strip_count + csr->rows))
    return NULL;
  p.strips = hx_call_allocate(call, p.strip_count, sizeof *p.strips);
  p.strip_order = hx_call_allocate(call, p.strip_count, sizeof *p.strip_order);
  p.strip_starts = hx_call_allocate(call, csr->rows + 1, sizeof *p.strip_starts);
  p.arrival_starts = hx_call_allocate(call, csr->rows + 1, sizeof *p.arrival_starts);
  bool *masked_rows = mask ? hx_call_allocate(call, csr->rows, sizeof *masked_rows) : NULL;
  if (!p.strips || !p.strip_order || !p.strip_starts || !p.arrival_starts) return NULL;
  for (int64_t row = 0; masked_rows && row < csr->rows; row++)
    masked_rows[row] = mask[row / sharing->owned * sharing->nodes + row % sharing->owned];
  list_strips(&p);
  if (group_by_row(&p)) find_sums(&p, masked_rows, out->components * sharing->first_nodes[p.rank]);
  return masked_rows;
}

// In the layout of list_strips.
void hx_csr_fill_shared(hx_call *call, hx_csr *csr, void *values) {
  hx_workspace *workspace = &call->context->workspace;
  const hx_operator *op = csr->op;
  const hx_transfer transfer = hx_transfer_open(call, workspace, &csr->exchange, op->precision, 1);
  void *next = transfer.values;
  for (int n = 0; n < op->count; n++) {
    hx_form *form = &op->terms[n]->form;
    const int64_t size = hx_form_block_size(form), elements = hx_form_elements(form);
    for (int b = 0; b < hx_form_blocks(form, HX_IN); b++)
      for (int a = 0; a < hx_form_blocks(form, HX_OUT); a++) {
        if (hx_form_block(form, a, b) < 0) continue;
        hx_form_matrices(workspace, form, hx_form_block(form, a, b), (hx_batch){0, elements}, next, size);
        next = hx_at(next, op->precision, elements * size);
      }
  }
  hx_transfer_send(&transfer);
  hx_transfer_sum(&transfer, (hx_scatter_job){.out = values});
}
