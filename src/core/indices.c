#include "core/indices.h"
#include "core/vector.h"

#include <inttypes.h>
#include <string.h>

static size_t size_of(hx_index_type type) { return type == HX_INT32 ? sizeof(int32_t) : sizeof(int64_t); }

bool hx_check_indices(hx_context *context, hx_index_type type, hx_memory memory, const char *name,
                      const void *array, int64_t count, int64_t largest) {
  hx_report *report = &context->report;
  return HX_REQUIRE(report, type == HX_INT64 || type == HX_INT32, "type is %d, not HX_INT64 or HX_INT32",
                    (int)type) &&
         hx_check_memory(context, memory, name) &&
         HX_REQUIRE(report, array || count == 0, "%s is NULL", name) &&
         HX_REQUIRE(report, type == HX_INT64 || largest <= INT32_MAX,
                    "%s reach %" PRId64 ", which needs HX_INT64", name, largest);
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
