// An operator's element matrices, and their rows and columns.
#include "core/assembly/indices.h"
#include "core/operator/operator.h"
#include "core/vector/vector.h"

#include <inttypes.h>

// The part of a range that falls in the next term, whose elements then leave the range's numbering.
static hx_batch take(hx_batch *range, const hx_form *form) {
  const int64_t elements = hx_form_elements(form);
  const int64_t first = range->first < elements ? range->first : elements;
  const hx_batch part = {first, range->count < elements - first ? range->count : elements - first};
  *range = (hx_batch){range->first - first, range->count - part.count};
  return part;
}

static int64_t blocks_of(const hx_form *form) {
  return (int64_t)form->side[HX_IN].components * form->side[HX_OUT].components;
}

int64_t hx_coo_entries(const hx_operator *op, int64_t first, int64_t count) {
  if (!op || first < 0 || count < 0 || count > hx_operator_elements(op) - first) return -1;
  hx_batch range = {first, count};
  int64_t entries = 0, more;
  for (int n = 0; n < op->count; n++) {
    const hx_form *form = &op->terms[n]->form;
    if (__builtin_mul_overflow(take(&range, form).count * hx_form_block_size(form), blocks_of(form), &more) ||
        __builtin_add_overflow(entries, more, &entries))
      return -1;
  }
  return entries;
}

static bool check_range(hx_report *report, const hx_operator *op, int64_t first, int64_t count) {
  const int64_t elements = hx_operator_elements(op);
  return HX_REQUIRE(report, first >= 0 && count >= 0 && count <= elements - first,
                    "first is %" PRId64 " and count is %" PRId64 ", but the operator has %" PRId64
                    " elements",
                    first, count, elements) &&
         HX_REQUIRE(report, hx_coo_entries(op, first, count) >= 0,
                    "the entries of %" PRId64 " elements pass 64-bit sizes", count);
}

// Components that share a block of D copy the first one's matrices.
static void write_values(hx_workspace *workspace, hx_form *form, hx_batch range, void *out) {
  const int64_t size = hx_form_block_size(form), stride = blocks_of(form) * size;
  void *next = out;
  for (int in = 0; in < form->side[HX_IN].components; in++)
    for (int to = 0; to < form->side[HX_OUT].components; to++, next = hx_at(next, form->precision, size)) {
      const int64_t block = hx_form_block(form, to, in);
      if (block >= 0 && (!form->shared || in == 0))
        hx_form_matrices(workspace, form, block, range, next, stride);
      else
        HX_RUN(workspace->device, form->precision, reorder,
               &(hx_reorder_job){
                   2, {{size, 1, 1}, {range.count, stride, stride}}, block < 0 ? NULL : out, next});
    }
}

hx_status hx_coo_values(hx_operator *op, int64_t first, int64_t count, hx_vector *values) {
  hx_call call;
  if (hx_begin(&call, hx_either(op, values), __func__) && HX_GIVEN(call.report, op) &&
      check_range(call.report, op, first, count) &&
      hx_check_vector(call.context, values, "values", op->precision, hx_coo_entries(op, first, count))) {
    hx_batch range = {first, count};
    void *out = hx_output(values);
    for (int n = 0; n < op->count; n++) {
      hx_form *form = &op->terms[n]->form;
      const hx_batch part = take(&range, form);
      if (part.count) write_values(&call.context->workspace, form, part, out);
      out = hx_at(out, op->precision, part.count * blocks_of(form) * hx_form_block_size(form));
    }
  }
  return hx_end(&call);
}

static void write_indices(const hx_form *form, int64_t element, hx_index_writer *rows,
                          hx_index_writer *columns) {
  const hx_form_side *in = &form->side[HX_IN], *out = &form->side[HX_OUT];
  const int M = hx_side_nodes(out), N = hx_side_nodes(in);
  for (int b = 0; b < in->components; b++)
    for (int a = 0; a < out->components; a++)
      for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
          hx_put_index(rows, hx_side_global_entry(out, a, element * M + i));
          hx_put_index(columns, hx_side_global_entry(in, b, element * N + j));
        }
}

hx_status hx_coo_indices(hx_operator *op, int64_t first, int64_t count, hx_index_type type, hx_memory memory,
                         void *rows, void *columns) {
  hx_call call;
  if (hx_begin(&call, op, __func__) && check_range(call.report, op, first, count) &&
      hx_check_global_indices(op) &&
      hx_check_indices(call.context, type, memory,
                       (hx_index_array){"rows", rows, hx_coo_entries(op, first, count),
                                        hx_operator_last_index(op, HX_OUT)},
                       (hx_index_array){"columns", columns, hx_coo_entries(op, first, count),
                                        hx_operator_last_index(op, HX_IN)})) {
    hx_index_writer to_rows = hx_open_indices(&call, type, memory, rows);
    hx_index_writer to_columns = hx_open_indices(&call, type, memory, columns);
    hx_batch range = {first, count};
    for (int n = 0; n < op->count && to_rows.buffer && to_columns.buffer; n++) {
      const hx_batch part = take(&range, &op->terms[n]->form);
      for (int64_t e = part.first; e < part.first + part.count; e++)
        write_indices(&op->terms[n]->form, e, &to_rows, &to_columns);
    }
    hx_flush_indices(&to_rows);
    hx_flush_indices(&to_columns);
  }
  return hx_end(&call);
}
