#include "core/assembly/csr.h"
#include "core/assembly/indices.h"
#include "core/vector/vector.h"

static void destroy(void *object) {
  hx_csr *csr = object;
  hx_device *device = csr->object.context->device;
  for (int64_t n = 0; n < csr->sum_count; n++) hx_node_map_release(device, &csr->sums[n].map);
  hx_exchange_release(&csr->exchange, device);
  hx_device_release(device, csr->ones);
  hx_free(csr->sums);
  hx_free(csr->columns);
  hx_free(csr->starts);
  hx_release(csr->op);
}

static void mark_ones(hx_csr *csr, const bool *mask) {
  hx_device *device = csr->object.context->device;
  bool *ones = hx_allocate(device->report, csr->entries, sizeof *ones);
  for (int64_t row = 0; ones && row < csr->rows; row++)
    if (mask[row]) ones[csr->starts[row]] = true;
  csr->ones = hx_device_clone(device, ones, csr->entries, sizeof *ones);
  hx_free(ones);
}

static bool is_shared(const hx_csr *csr) { return csr->op->terms[0]->side->field->restriction->sharing; }

hx_status hx_csr_create(hx_operator *op, hx_csr **csr) {
  hx_call call;
  hx_csr *made =
      hx_begin_together(&call, op, __func__) && HX_GIVEN(call.report, csr) && hx_check_global_indices(op)
          ? hx_object_create(call.context, sizeof *made, destroy)
          : NULL;
  if (made) {
    hx_retain(made->op = op);
    const bool *mask = hx_operator_host_mask(op);
    if (is_shared(made)) {
      mask = hx_csr_plan_shared(&call, made, mask);
    } else {
      made->rows = op->rows;
      hx_csr_find_pattern(made, mask);
      if (hx_ok(call.report)) hx_csr_plan_sums(made, mask);
    }
    if (hx_ok(call.report) && mask) mark_ones(made, mask);
    if (hx_object_finish_together(&call, made)) *csr = made;
  }
  return hx_end(&call);
}

int64_t hx_csr_rows(const hx_csr *csr) { return csr ? csr->rows : 0; }
int64_t hx_csr_entries(const hx_csr *csr) { return csr ? csr->entries : 0; }

static bool have_one_batch(const hx_csr_sum *a, const hx_csr_sum *b) {
  return a->block.term == b->block.term && a->batch.first == b->batch.first;
}

// Each value starts as -0, which is to start from its first contribution.
static void fill(hx_csr *csr, void *values) {
  hx_scratch s = hx_scratch_of(&csr->object.context->arena, csr->op->precision);
  void *matrices = hx_take(&s, csr->batch_entries);
  HX_RUN(s.device, s.precision, map, &(hx_map_job){HX_MAP_COPY, csr->entries, -0.0, .out = values});
  for (int64_t n = 0; n < csr->sum_count; n++) {
    const hx_csr_sum *sum = &csr->sums[n];
    if (n == 0 || !have_one_batch(sum, sum - 1))
      hx_term_matrices(s, sum->block.term, sum->batch, HX_BY_BLOCKS, matrices);
    HX_RUN(s.device, s.precision, scatter,
           &(hx_scatter_job){sum->map, .components = 1, .add = true,
                             .local = hx_at(matrices, s.precision, sum->source),
                             .out = hx_at(values, s.precision, sum->base)});
  }
}

hx_status hx_csr_values(hx_csr *csr, hx_vector *values) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(csr, values), __func__) && HX_GIVEN(call.report, csr) &&
      hx_check_vector(call.context, values, "values", csr->op->precision, csr->entries) && hx_agree(&call)) {
    void *out = hx_output(values);
    if (is_shared(csr)) hx_csr_fill_shared(&call, csr, out);
    else fill(csr, out);
    if (csr->ones)
      HX_RUN(call.context->device, csr->op->precision, map,
             &(hx_map_job){HX_MAP_SELECT, csr->entries, 1, csr->ones, NULL, out, out});
  }
  return hx_end(&call);
}

static void write_all(hx_index_writer *writer, const int64_t *indices, int64_t count) {
  for (int64_t i = 0; i < count; i++) hx_put_index(writer, indices[i]);
  hx_flush_indices(writer);
}

hx_status hx_csr_indices(hx_csr *csr, hx_index_type type, hx_memory memory, void *row_starts, void *columns) {
  hx_call call;
  if (hx_begin(&call, csr, __func__) &&
      hx_check_indices(call.context, type, memory,
                       (hx_index_array){"row_starts", row_starts, csr->rows + 1, csr->entries},
                       (hx_index_array){"columns", columns, csr->entries, hx_last_index(csr->op, HX_IN)})) {
    hx_index_writer to_starts = hx_open_indices(&call, type, memory, row_starts);
    hx_index_writer to_columns = hx_open_indices(&call, type, memory, columns);
    if (to_starts.buffer && to_columns.buffer) {
      write_all(&to_starts, csr->starts, csr->rows + 1);
      write_all(&to_columns, csr->columns, csr->entries);
    }
  }
  return hx_end(&call);
}
