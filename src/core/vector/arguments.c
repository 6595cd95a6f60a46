// Vectors as the arguments of a call: their checks, and their arrays as kernels see them.
#include "core/vector/vector.h"

#include <inttypes.h>

// ---- Checks

bool hx_check_precision(hx_report *report, hx_precision precision) {
  return HX_REQUIRE(report, precision == HX_F64 || precision == HX_F32,
                    "precision is %d, not HX_F64 or HX_F32", (int)precision);
}

bool hx_check_action(hx_report *report, hx_action action) {
  return HX_REQUIRE(report, (unsigned)action <= HX_TRANSPOSE_ADD, "action is %d, which is no hx_action",
                    (int)action);
}

bool hx_check_memory(hx_context *context, hx_memory memory, const char *name) {
  hx_report *report = &context->report;
  return HX_REQUIRE(report, memory == HX_HOST || memory == HX_DEVICE,
                    "the memory of %s is %d, not HX_HOST or HX_DEVICE", name, (int)memory) &&
         HX_REQUIRE(report, memory == HX_HOST || context->device->backend->memory == HX_DEVICE,
                    "%s is device memory, but %s runs on the host; to check device work against ref, use "
                    "verify:NAME, as in HEXACT_BACKEND=verify:cuda",
                    name, context->backend);
}

bool hx_check_given(hx_context *context, const hx_vector *vector, const char *name) {
  return HX_REQUIRE(&context->report, vector, "%s is NULL", name) &&
         HX_REQUIRE(&context->report, vector->object.context == context, "%s belongs to another context",
                    name);
}

bool hx_check_vector(hx_context *context, const hx_vector *vector, const char *name, hx_precision precision,
                     int64_t length) {
  static const char *const names[] = {"f64", "f32"};
  return hx_check_given(context, vector, name) &&
         HX_REQUIRE(&context->report, vector->precision == precision, "%s is %s, but the call is in %s", name,
                    names[vector->precision], names[precision]) &&
         HX_REQUIRE(&context->report, length < 0 || vector->length == length,
                    "%s has length %" PRId64 ", not %" PRId64, name, vector->length, length);
}

bool hx_check_extents(hx_report *report, hx_extent a, const char *a_name, hx_extent b, const char *b_name) {
  const uintptr_t a_first = (uintptr_t)a.data, b_first = (uintptr_t)b.data;
  return HX_REQUIRE(report,
                    a.memory != b.memory || !a_first || !b_first || a_first + a.bytes <= b_first ||
                        b_first + b.bytes <= a_first,
                    "%s overlaps %s", a_name, b_name);
}

bool hx_check_apart(const hx_vector *a, const char *a_name, const hx_vector *b, const char *b_name) {
  return hx_check_extents(&a->object.context->report, hx_extent_of(a), a_name, hx_extent_of(b), b_name);
}

bool hx_check_same_or_apart(const hx_vector *a, const char *a_name, const hx_vector *b, const char *b_name) {
  return (a->data == b->data && a->length == b->length) || hx_check_apart(a, a_name, b, b_name);
}

// ---- Arrays as kernels see them

static void *reach(const hx_vector *vector, bool read, bool written) {
  hx_context *context = vector->object.context;
  hx_device *device = context->device;
  if (vector->memory == device->backend->memory) return vector->data;
  hx_staged *staged = hx_call_allocate(context->call, 1, sizeof *staged);
  if (!staged) return NULL;
  *staged = (hx_staged){.next = context->call->staged,
                        .host = vector->data,
                        .device = hx_device_allocate(device, vector->length, hx_real_size(vector->precision)),
                        .bytes = hx_vector_bytes(vector),
                        .written = written};
  context->call->staged = staged;
  if (read) hx_device_copy(device, HX_TO_DEVICE, staged->device, staged->host, staged->bytes);
  return staged->device;
}

const void *hx_input(const hx_vector *vector) { return vector ? reach(vector, true, false) : NULL; }
void *hx_output(hx_vector *vector) { return reach(vector, false, true); }
void *hx_update(hx_vector *vector) { return reach(vector, true, true); }
