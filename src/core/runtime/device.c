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

void *hx_scratch(hx_workspace *workspace, hx_scratch_slot slot, int64_t count, size_t size) {
  const int64_t bytes = count * (int64_t)size;
  if (!workspace->memory[slot] || workspace->bytes[slot] < bytes) {
    hx_device_release(workspace->device, workspace->memory[slot]);
    workspace->memory[slot] = hx_device_allocate(workspace->device, count, size);
    workspace->bytes[slot] = bytes;
  }
  return workspace->memory[slot];
}

static void release_staging(hx_workspace *workspace) {
  hx_device *device = workspace->device;
  if (workspace->staging && device->backend->release_pinned)
    device->backend->release_pinned(device, workspace->staging);
  else hx_free(workspace->staging);
  workspace->staging = NULL;
}

void *hx_staging(hx_workspace *workspace, int64_t bytes) {
  hx_device *device = workspace->device;
  if (hx_ok(device->report) && (!workspace->staging || workspace->staging_bytes < bytes)) {
    release_staging(workspace);
    workspace->staging = device->backend->allocate_pinned
                             ? device->backend->allocate_pinned(device, (size_t)bytes)
                             : hx_allocate(device->report, bytes, 1);
    workspace->staging_bytes = bytes;
  }
  return workspace->staging;
}

void hx_workspace_clear(hx_workspace *workspace) {
  release_staging(workspace);
  for (int slot = 0; slot < HX_SCRATCH_SLOTS; slot++) {
    hx_device_release(workspace->device, workspace->memory[slot]);
    workspace->memory[slot] = NULL;
  }
}
