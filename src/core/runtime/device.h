// The core's side of a back end: its memory and its kernels, skipped once a call has failed.
#ifndef HX_CORE_RUNTIME_DEVICE_H
#define HX_CORE_RUNTIME_DEVICE_H

#include "core/runtime/backend.h"
#include "core/runtime/transport.h"

// Opens the back end that hx_context_create was given, and writes the name it goes by in the context.
hx_device *hx_device_open(hx_context *context, const char *request);

// verify:NAME, around the device of NAME. It takes that over, even if it fails.
hx_device *hx_verify_open(hx_device *checked, const hx_backend *oracle);

// Make the device current on this thread, and undo that. Both ignore NULL.
void hx_device_enter(hx_device *device);
void hx_device_leave(hx_device *device);

void *hx_device_allocate(hx_device *device, int64_t count, size_t size); // not zeroed
void hx_device_release(hx_device *device, const void *memory);           // ignores NULL
void hx_device_copy(hx_device *device, hx_direction direction, void *to, const void *from, size_t bytes);

// A new device copy of a host array, or NULL after a failure.
void *hx_device_clone(hx_device *device, const void *host, int64_t count, size_t size);

// The same for doubles, which are rounded to the precision.
void *hx_device_clone_reals(hx_device *device, hx_precision precision, const double *host, int64_t count);

void hx_node_map_release(hx_device *device, hx_node_map *map);

// Runs the plain kernel `entry` on a job. It looks for a failure first, so building the job must not fail.
#define HX_RUN(device, precision, entry, ...)                                                                \
  (hx_ok((device)->report) ? (device)->backend->kernels[precision]->entry(device, __VA_ARGS__) : (void)0)

// Whether the fused kernel `entry` took the job, or a failure has made it moot.
#define HX_FUSED(device, precision, entry, job)                                                              \
  (!hx_ok((device)->report) || ((device)->backend->kernels[precision]->entry &&                              \
                                (device)->backend->kernels[precision]->entry(device, job)))

// The plan that the entry makes for a job, or NULL.
#define HX_PLAN(device, precision, entry, job)                                                               \
  (hx_ok((device)->report) && (device)->backend->kernels[precision]->entry                                   \
       ? (device)->backend->kernels[precision]->entry(device, job)                                           \
       : NULL)

// The address of entry i of an array of reals; NULL stays NULL. Like strchr, it drops the const.
static inline void *hx_at(const void *array, hx_precision precision, int64_t i) {
  return array ? (char *)array + i * (int64_t)hx_real_size(precision) : NULL;
}

// Entry i of a host array of reals.
static inline double hx_host_get(const void *array, hx_precision precision, int64_t i) {
  return precision == HX_F64 ? ((const double *)array)[i] : (double)((const float *)array)[i];
}

static inline void hx_host_set(void *array, hx_precision precision, int64_t i, double value) {
  if (precision == HX_F64) ((double *)array)[i] = value;
  else ((float *)array)[i] = (float)value;
}

// Without `volatile`, GCC 12 drops both conversions where it vectorises two of these side by side.
static inline double hx_round(hx_precision precision, double value) {
  if (precision == HX_F64) return value;
  const volatile float rounded = (float)value;
  return (double)rounded;
}

#endif
