// The device of verify:NAME: it forwards memory to NAME, and mirrors and compares arrays.
#include "core/verify/verify.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

hx_device *hx_verify_checked(hx_device *device) {
  hx_device *checked = ((hx_verify *)device)->checked;
  checked->stream = device->stream;
  memcpy(checked->pinned, device->pinned, sizeof checked->pinned);
  return checked;
}

// ---- Mirrors

static const size_t item_size[] = {[HX_ITEM_F64] = sizeof(double),
                                   [HX_ITEM_F32] = sizeof(float),
                                   [HX_ITEM_INT64] = sizeof(int64_t),
                                   [HX_ITEM_INT32] = sizeof(int32_t),
                                   [HX_ITEM_BOOL] = sizeof(bool)};

// A packed host copy of the array as it is now.
static void *fetch(hx_device *device, const hx_mirrored *array) {
  const size_t size = item_size[array->item], bytes = (size_t)array->count * size;
  char *host = hx_ok(device->report) ? hx_allocate(device->report, array->planes * array->count, size) : NULL;
  for (int64_t plane = 0; host && plane < array->planes; plane++)
    hx_device_copy(device, HX_TO_HOST, host + plane * bytes,
                   (const char *)array->original + plane * array->stride * size, bytes);
  return host;
}

void *hx_verify_mirror(hx_device *device, hx_mirrored array) {
  hx_verify *verify = (hx_verify *)device;
  if (!array.original || !hx_ok(device->report)) return NULL;
  // ref can read a host input where it is: it runs first, unless the kernel is fused and so not in place.
  if (!array.output && array.planes == 1 && device->backend->memory == HX_HOST) return (void *)array.original;
  array.mirror = fetch(device, &array);
  verify->arrays[verify->count++] = array;
  return hx_ok(device->report) ? array.mirror : NULL;
}

// Writes both values if item i differs. All NaNs are equal.
static bool differs(const hx_mirrored *array, const void *got, int64_t i, char *text, size_t text_size) {
  const size_t size = item_size[array->item];
  if (memcmp((const char *)got + i * size, (const char *)array->mirror + i * size, size) == 0) return false;
  if (array->item == HX_ITEM_INT64) {
    snprintf(text, text_size, "%" PRId64 ", but ref has %" PRId64, ((const int64_t *)got)[i],
             ((const int64_t *)array->mirror)[i]);
    return true;
  }
  const hx_precision precision = (hx_precision)array->item;
  const double value = hx_host_get(got, precision, i), expected = hx_host_get(array->mirror, precision, i);
  snprintf(text, text_size, "%a, but ref has %a", value, expected);
  return !isnan(value) || !isnan(expected);
}

static void compare(hx_device *device, const char *kernel, const hx_mirrored *array) {
  void *got = fetch(device, array);
  const int64_t items = array->planes * array->count;
  const bool same = !got || memcmp(got, array->mirror, (size_t)items * item_size[array->item]) == 0;
  char values[96];
  for (int64_t i = 0; !same && i < items && hx_ok(device->report); i++)
    if (differs(array, got, i, values, sizeof values))
      hx_fail(device->report, HX_ERROR_MISMATCH, "after the kernel %s, %s[%" PRId64 "] is %s", kernel,
              array->output, i / array->count * array->stride + i % array->count, values);
  hx_free(got);
}

void hx_verify_compare(hx_device *device, const char *kernel) {
  hx_verify *verify = (hx_verify *)device;
  for (int n = 0; n < verify->count; n++) {
    if (kernel && verify->arrays[n].output) compare(device, kernel, &verify->arrays[n]);
    hx_free(verify->arrays[n].mirror);
  }
  verify->count = 0;
}

// ---- The table

static void enter(hx_device *device) { hx_device_enter(hx_verify_checked(device)); }
static void leave(hx_device *device) { hx_device_leave(hx_verify_checked(device)); }

static void *allocate(hx_device *device, size_t bytes) {
  hx_device *checked = hx_verify_checked(device);
  return checked->backend->allocate(checked, bytes);
}

static void release(hx_device *device, void *memory) { hx_device_release(hx_verify_checked(device), memory); }

static void synchronize(hx_device *device) {
  hx_device *checked = hx_verify_checked(device);
  checked->backend->synchronize(checked);
}

static void copy(hx_device *device, hx_direction direction, void *to, const void *from, size_t bytes) {
  hx_device_copy(hx_verify_checked(device), direction, to, from, bytes);
}

static void close_verify(hx_device *device) {
  hx_verify *verify = (hx_verify *)device;
  hx_arena_clear(&verify->oracle);
  verify->oracle.device->backend->close(verify->oracle.device);
  verify->checked->backend->close(hx_verify_checked(device));
  hx_free(verify);
}

// The core plans by which fused entries exist, so these must be NAME's.
static hx_kernels matching(hx_kernels own, const hx_kernels *checked) {
  if (!checked->fused_basis) own.fused_basis = NULL;
  if (!checked->fused_convection) own.fused_convection = NULL;
  if (!checked->fused_matrices) own.fused_matrices = NULL;
  if (!checked->plan_apply) own.plan_apply = NULL;
  if (!checked->plan_formula) own.plan_formula = NULL;
  return own;
}

hx_device *hx_verify_open(hx_device *checked, const hx_backend *oracle) {
  hx_verify *verify = hx_allocate(checked->report, 1, sizeof *verify);
  hx_device *ref = verify ? oracle->open(checked->report, 0) : NULL;
  if (!ref) {
    checked->backend->close(checked);
    hx_free(verify);
    return NULL;
  }
  verify->checked = checked;
  verify->oracle.device = ref;
  verify->kernels[HX_F64] = matching(hx_verify_kernels_f64, checked->backend->kernels[HX_F64]);
  verify->kernels[HX_F32] = matching(hx_verify_kernels_f32, checked->backend->kernels[HX_F32]);
  verify->backend = (hx_backend){.memory = checked->backend->memory,
                                 .close = close_verify,
                                 .enter = enter,
                                 .leave = leave,
                                 .allocate = allocate,
                                 .release = release,
                                 .synchronize = synchronize,
                                 .copy = copy,
                                 .kernels = {&verify->kernels[HX_F64], &verify->kernels[HX_F32]}};
  verify->device = (hx_device){.backend = &verify->backend,
                               .report = checked->report,
                               .operations_per_load = checked->operations_per_load,
                               .owner = checked->owner};
  snprintf(verify->device.description, sizeof verify->device.description, "%.230s, checked against ref",
           checked->description);
  return &verify->device;
}
