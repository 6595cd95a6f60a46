#include "core/runtime/device.h"

void hx_device_enter(hx_device *device) {
  if (device && device->backend->enter) device->backend->enter(device);
}

void hx_device_leave(hx_device *device) {
  if (device && device->backend->leave) device->backend->leave(device);
}

void *hx_device_allocate(hx_device *device, int64_t count, size_t size) {
  size_t bytes = 0;
  if (count < 0 || __builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
    hx_fail(device->report, HX_ERROR_MEMORY, "out of memory: cannot allocate %.3g GB",
            1e-9 * (double)count * (double)size);
  return hx_ok(device->report) ? device->backend->allocate(device, bytes ? bytes : 1) : NULL;
}

void hx_device_release(hx_device *device, const void *memory) {
  if (memory) device->backend->release(device, (void *)memory);
}

void hx_device_copy(hx_device *device, hx_direction direction, void *to, const void *from, size_t bytes) {
  if (hx_ok(device->report) && bytes) device->backend->copy(device, direction, to, from, bytes);
}

void *hx_device_clone(hx_device *device, const void *host, int64_t count, size_t size) {
  void *clone = hx_device_allocate(device, count, size);
  hx_device_copy(device, HX_TO_DEVICE, clone, host, (size_t)count * size);
  if (hx_ok(device->report)) return clone;
  hx_device_release(device, clone);
  return NULL;
}

void *hx_device_clone_reals(hx_device *device, hx_precision precision, const double *host, int64_t count) {
  void *rounded = hx_ok(device->report) ? hx_allocate(device->report, count, hx_real_size(precision)) : NULL;
  for (int64_t i = 0; rounded && i < count; i++) hx_host_set(rounded, precision, i, host[i]);
  void *clone = hx_device_clone(device, rounded, count, hx_real_size(precision));
  hx_free(rounded);
  return clone;
}

void hx_node_map_release(hx_device *device, hx_node_map *map) {
  hx_device_release(device, map->nodes);
  hx_device_release(device, map->starts);
  hx_device_release(device, map->slots);
  hx_device_release(device, map->echoes);
  *map = (hx_node_map){0};
}
