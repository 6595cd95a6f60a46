#include "core/vector/vector.h"

#include <inttypes.h>
#include <string.h>

static hx_device *device_of(const hx_vector *vector) { return vector->object.context->device; }

static bool check_shape(hx_report *report, hx_precision precision, int64_t length) {
  return hx_check_precision(report, precision) &&
         HX_REQUIRE(report, length >= 0 && length <= INT64_MAX / 16, "length is %" PRId64, length);
}

static bool check_array(hx_context *context, hx_precision precision, int64_t length, hx_memory memory,
                        const void *data) {
  return hx_check_memory(context, memory, "data") &&
         HX_REQUIRE(&context->report, data || length == 0, "data is NULL") &&
         HX_REQUIRE(&context->report, (uintptr_t)data % hx_real_size(precision) == 0,
                    "data is %p, which is not aligned to its entries", data);
}

static void get(const hx_vector *vector, void *host) {
  if (vector->memory == HX_DEVICE)
    hx_device_copy(device_of(vector), HX_TO_HOST, host, vector->data, hx_vector_bytes(vector));
  else if (vector->length) memmove(host, vector->data, hx_vector_bytes(vector));
}

void *hx_vector_fetch(const hx_vector *vector) {
  void *host = hx_allocate(device_of(vector)->report, vector->length, hx_real_size(vector->precision));
  if (host) get(vector, host);
  return host;
}

void hx_vector_put(hx_vector *vector, const void *host) {
  hx_device *device = device_of(vector);
  if (!hx_ok(device->report) || vector->length == 0) return;
  if (vector->memory == HX_HOST) {
    memmove(vector->data, host, hx_vector_bytes(vector));
    return;
  }
  hx_device_copy(device, HX_TO_DEVICE, vector->data, host, hx_vector_bytes(vector));
  device->backend->synchronize(device);
}

static void destroy(void *object) {
  const hx_vector *vector = object;
  hx_device_release(device_of(vector), vector->data);
}

hx_vector *hx_vector_make(hx_context *context, hx_precision precision, int64_t length) {
  hx_device *device = context->device;
  hx_vector *vector = hx_object_create(context, sizeof *vector, destroy);
  if (!vector) return NULL;
  *vector = (hx_vector){.object = vector->object,
                        .precision = precision,
                        .memory = device->backend->memory,
                        .owned = true,
                        .length = length,
                        .data = hx_device_allocate(device, length, hx_real_size(precision))};
  HX_RUN(device, precision, map, &(hx_map_job){.kind = HX_MAP_COPY, .length = length, .out = vector->data});
  return hx_object_finish(vector);
}

hx_status hx_vector_create(hx_context *context, hx_precision precision, int64_t length, hx_vector **vector) {
  hx_call call;
  if (hx_begin(&call, context, __func__) && HX_GIVEN(call.report, vector) &&
      check_shape(call.report, precision, length)) {
    hx_vector *made = hx_vector_make(context, precision, length);
    if (made) *vector = made;
  }
  return hx_end(&call);
}

hx_status hx_vector_borrow(hx_context *context, hx_precision precision, int64_t length, hx_memory memory,
                           void *data, hx_vector **vector) {
  hx_call call;
  if (hx_begin(&call, context, __func__) && HX_GIVEN(call.report, vector) &&
      check_shape(call.report, precision, length) && check_array(context, precision, length, memory, data)) {
    hx_vector *made = hx_object_create(context, sizeof *made, NULL);
    if (made) {
      *made = (hx_vector){made->object, precision, memory, .length = length, .data = data};
      *vector = made;
    }
  }
  return hx_end(&call);
}

static void destroy_view(void *object) { hx_release(((hx_vector *)object)->whole); }

hx_status hx_vector_view(hx_vector *vector, int64_t start, int64_t length, hx_vector **view) {
  hx_call call;
  if (hx_begin(&call, vector, __func__) && HX_GIVEN(call.report, view) &&
      HX_REQUIRE(call.report, start >= 0 && length >= 0 && length <= vector->length - start,
                 "start is %" PRId64 " and length is %" PRId64 ", but the vector has %" PRId64 " entries",
                 start, length, vector->length)) {
    hx_vector *made = hx_object_create(call.context, sizeof *made, destroy_view);
    if (made) {
      *made = (hx_vector){made->object,
                          vector->precision,
                          vector->memory,
                          .length = length,
                          .data = hx_at(vector->data, vector->precision, start),
                          .whole = vector->whole ? vector->whole : vector};
      hx_retain(made->whole);
      *view = made;
    }
  }
  return hx_end(&call);
}

hx_status hx_vector_rebind(hx_vector *vector, hx_memory memory, void *data) {
  hx_call call;
  if (hx_begin(&call, vector, __func__) &&
      HX_REQUIRE(call.report, !vector->owned, "the vector owns its memory; only a borrowed one can move") &&
      HX_REQUIRE(call.report, !vector->whole, "the vector is a view; only a borrowed one can move") &&
      check_array(call.context, vector->precision, vector->length, memory, data)) {
    vector->memory = memory;
    vector->data = data;
  }
  return hx_end(&call);
}

int64_t hx_vector_length(const hx_vector *vector) { return vector ? vector->length : 0; }
hx_precision hx_vector_precision(const hx_vector *vector) { return vector ? vector->precision : HX_F64; }
hx_memory hx_vector_memory(const hx_vector *vector) { return vector ? vector->memory : HX_HOST; }
void *hx_vector_data(const hx_vector *vector) { return vector ? vector->data : NULL; }

hx_status hx_vector_write(hx_vector *vector, const void *host) {
  hx_call call;
  if (hx_begin(&call, vector, __func__) && vector->length && HX_GIVEN(call.report, host))
    hx_vector_put(vector, host);
  return hx_end(&call);
}

hx_status hx_vector_read(const hx_vector *vector, void *host) {
  hx_call call;
  if (hx_begin(&call, vector, __func__) && vector->length && HX_GIVEN(call.report, host)) get(vector, host);
  return hx_end(&call);
}

hx_status hx_vector_fill(hx_vector *vector, double value) {
  hx_call call;
  if (hx_begin(&call, vector, __func__)) {
    const hx_map_job job = {HX_MAP_COPY, vector->length, .constant = value, .out = hx_output(vector)};
    HX_RUN(device_of(vector), vector->precision, map, &job);
  }
  return hx_end(&call);
}

hx_status hx_vector_copy(const hx_vector *in, hx_vector *out) {
  hx_call call;
  if (hx_begin(&call, hx_either(in, out), __func__) && hx_check_given(call.context, in, "in") &&
      hx_check_vector(call.context, out, "out", in->precision, in->length) &&
      hx_check_same_or_apart(out, "out", in, "in") && in->data != out->data) {
    if (in->memory == out->memory && in->memory == device_of(in)->backend->memory)
      hx_device_copy(device_of(in), HX_ON_DEVICE, out->data, in->data, hx_vector_bytes(in));
    else if (in->memory == HX_HOST) hx_vector_put(out, in->data);
    else get(in, out->data);
  }
  return hx_end(&call);
}

hx_status hx_vector_multiply(const hx_vector *a, const hx_vector *b, hx_vector *out) {
  hx_call call;
  if (hx_begin(&call, hx_either(a, out), __func__) && hx_check_given(call.context, a, "a") &&
      hx_check_vector(call.context, b, "b", a->precision, a->length) &&
      hx_check_vector(call.context, out, "out", a->precision, a->length) &&
      hx_check_same_or_apart(out, "out", a, "a") && hx_check_same_or_apart(out, "out", b, "b")) {
    const hx_map_job job = {HX_MAP_MULTIPLY, a->length, .a = hx_input(a), .b = hx_input(b),
                            .out = hx_output(out)};
    HX_RUN(device_of(a), a->precision, map, &job);
  }
  return hx_end(&call);
}
