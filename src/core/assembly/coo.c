// An operator's element matrices, and their rows and columns.
#include "core/assembly/indices.h"
#include "core/assembly/matrices.h"
#include "core/vector/vector.h"

#include <inttypes.h>

// The part of a range that falls in the next term, whose elements then leave the range's numbering.
static hx_batch take(hx_batch *range, const hx_term *term) {
  const int64_t elements = term->elements;
  const int64_t first = range->first < elements ? range->first : elements;
  const hx_batch part = {first, range->count < elements - first ? range->count : elements - first};
  *range = (hx_batch){range->first - first, range->count - part.count};
  return part;
}

int64_t hx_coo_entries(const hx_operator *op, int64_t first, int64_t count) {
  if (!op || first < 0 || count < 0 || count > hx_operator_elements(op) - first) return -1;
  hx_batch range = {first, count};
  int64_t entries = 0, more;
  for (int n = 0; n < op->count; n++) {
    const hx_term *term = op->terms[n];
    if (__builtin_mul_overflow(take(&range, term).count, term->side[HX_OUT].nodes, &more) ||
        __builtin_mul_overflow(more, term->side[HX_IN].nodes, &more) ||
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
static void write_values(hx_scratch s, hx_term *term, hx_batch range, void *out) {
  const int64_t stride = term->side[HX_OUT].nodes * term->side[HX_IN].nodes;
  hx_term_matrices(s, term, range, HX_BY_ELEMENTS, out);
  void *next = out;
  for (int in = 0; in < term->side[HX_IN].components; in++)
    for (int to = 0; to < term->side[HX_OUT].components; to++) {
      const hx_block block = hx_block_of(term, to, in);
      if (!hx_block_is_distinct(block))
        HX_RUN(s.device, s.precision, reorder,
               &(hx_reorder_job){.rank = 2,
                                 .axis = {{hx_block_size(block), 1, 1}, {range.count, stride, stride}},
                                 .in = hx_block_is_declared(block) ? out : NULL,
                                 .out = next});
      next = hx_at(next, s.precision, hx_block_size(block));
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
      hx_term *term = op->terms[n];
      const hx_batch part = take(&range, term);
      if (part.count) write_values(hx_scratch_of(&call.context->arena, op->precision), term, part, out);
      out = hx_at(out, op->precision, part.count * term->side[HX_OUT].nodes * term->side[HX_IN].nodes);
    }
  }
  return hx_end(&call);
}

static void write_indices(hx_term *term, int64_t element, hx_index_writer *rows, hx_index_writer *columns) {
  for (int in = 0; in < term->side[HX_IN].components; in++)
    for (int out = 0; out < term->side[HX_OUT].components; out++) {
      const hx_block block = hx_block_of(term, out, in);
      const int M = hx_field_nodes(block.of[HX_OUT].field), N = hx_field_nodes(block.of[HX_IN].field);
      for (int i = 0; i < M; i++) {
        const int64_t row = hx_global_index(&term->side[HX_OUT], block.of[HX_OUT], element * M + i);
        for (int j = 0; j < N; j++) {
          hx_put_index(rows, row);
          hx_put_index(columns, hx_global_index(&term->side[HX_IN], block.of[HX_IN], element * N + j));
        }
      }
    }
}

hx_status hx_coo_indices(hx_operator *op, int64_t first, int64_t count, hx_index_type type, hx_memory memory,
                         void *rows, void *columns) {
  hx_call call;
  if (hx_begin(&call, op, __func__) && check_range(call.report, op, first, count) &&
      hx_check_global_indices(op) &&
      hx_check_indices(
          call.context, type, memory,
          (hx_index_array){"rows", rows, hx_coo_entries(op, first, count), hx_last_index(op, HX_OUT)},
          (hx_index_array){"columns", columns, hx_coo_entries(op, first, count), hx_last_index(op, HX_IN)})) {
    hx_index_writer to_rows = hx_open_indices(&call, type, memory, rows);
    hx_index_writer to_columns = hx_open_indices(&call, type, memory, columns);
    hx_batch range = {first, count};
    for (int n = 0; n < op->count && to_rows.buffer && to_columns.buffer; n++) {
      const hx_batch part = take(&range, op->terms[n]);
      for (int64_t e = part.first; e < part.first + part.count; e++)
        write_indices(op->terms[n], e, &to_rows, &to_columns);
    }
    hx_flush_indices(&to_rows);
    hx_flush_indices(&to_columns);
  }
  return hx_end(&call);
}
