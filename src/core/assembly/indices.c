#include "core/assembly/indices.h"
#include "core/vector/vector.h"

#include <inttypes.h>
#include <string.h>

static size_t size_of(hx_index_type type) { return type == HX_INT32 ? sizeof(int32_t) : sizeof(int64_t); }

static bool check_array(hx_report *report, hx_index_type type, hx_index_array array) {
  return HX_REQUIRE(report, array.data || array.count == 0, "%s is NULL", array.name) &&
         HX_REQUIRE(report, type == HX_INT64 || array.largest <= INT32_MAX,
                    "%s reach %" PRId64 ", which needs HX_INT64", array.name, array.largest);
}

bool hx_check_indices(hx_context *context, hx_index_type type, hx_memory memory, hx_index_array rows,
                      hx_index_array columns) {
  hx_report *report = &context->report;
  return HX_REQUIRE(report, type == HX_INT64 || type == HX_INT32, "type is %d, not HX_INT64 or HX_INT32",
                    (int)type) &&
         hx_check_memory(context, memory, rows.name) && check_array(report, type, rows) &&
         check_array(report, type, columns) &&
         hx_check_extents(report, (hx_extent){memory, rows.data, rows.count * size_of(type)}, rows.name,
                          (hx_extent){memory, columns.data, columns.count * size_of(type)}, columns.name);
}

hx_index_writer hx_open_indices(hx_call *call, hx_index_type type, hx_memory memory, void *array) {
  return (hx_index_writer){call->context->device, type, memory, array,
                           .buffer = hx_call_allocate(call, HX_INDEX_BUFFER, size_of(type))};
}

void hx_flush_indices(hx_index_writer *writer) {
  const size_t bytes = (size_t)writer->used * size_of(writer->type);
  if (bytes == 0) return;
  if (writer->memory == HX_HOST) memcpy(writer->next, writer->buffer, bytes);
  else hx_device_copy(writer->device, HX_TO_DEVICE, writer->next, writer->buffer, bytes);
  writer->next += bytes;
  writer->used = 0;
}

int64_t hx_first_index(const hx_field_list *fields, int rank) {
  int64_t first = 0;
  for (const hx_field *field = fields->field; field < fields->field + fields->count; field++)
    first += field->components * field->restriction->sharing->first_nodes[rank];
  return first;
}

hx_owner hx_owner_of(const hx_field_list *fields, hx_component component, int64_t local) {
  const hx_restriction *r = component.field->restriction;
  const hx_home home = hx_home_of(r->sharing, hx_rank(r->object.context), r->offsets[local]);
  hx_owner owner = {home.rank, home.node};
  for (const hx_field *field = fields->field; field <= component.field; field++) {
    const int64_t *first = &field->restriction->sharing->first_nodes[home.rank];
    owner.entry += (field == component.field ? component.index : field->components) * (first[1] - first[0]);
  }
  return owner;
}

int64_t hx_global_index(const hx_field_list *fields, hx_component component, int64_t local) {
  if (!component.field->restriction->sharing) return hx_entry_of(component, local);
  const hx_owner owner = hx_owner_of(fields, component, local);
  return hx_first_index(fields, owner.rank) + owner.entry;
}

int64_t hx_last_index(const hx_operator *op, int side) {
  const hx_field_list *fields = &op->terms[0]->side[side];
  return (fields->field->restriction->sharing ? hx_first_index(fields, hx_ranks(op->object.context))
                                              : fields->length) -
         1;
}
