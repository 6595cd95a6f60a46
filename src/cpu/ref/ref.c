// The device and memory of the reference back end.
#include "cpu/ref/ref.h"

#include <stdio.h>
#include <string.h>

extern const hx_backend hx_ref_backend;

static hx_device *open_ref(hx_report *report, int ordinal) {
  if (ordinal != 0) {
    hx_fail(report, HX_ERROR_BACKEND, "there is no device %d; the host is device 0", ordinal);
    return NULL;
  }
  hx_ref *ref = hx_allocate(report, 1, sizeof *ref);
  if (!ref) return NULL;
  ref->device = (hx_device){.backend = &hx_ref_backend, .report = report};
  ref->arena.device = &ref->device;
  const char *why = "", *kernels = hx_ref_probe_blis_f64(&why);
  ref->blis = kernels && hx_ref_probe_blis_f32(&why);
  snprintf(ref->device.description, sizeof ref->device.description,
           ref->blis ? "contractions by BLIS (%s kernels)" : "contractions by a plain fma loop (%s)",
           ref->blis ? kernels : why);
  return &ref->device;
}

static void close_ref(hx_device *device) {
  hx_arena_clear(&((hx_ref *)device)->arena);
  hx_free(((hx_ref *)device)->matrices);
  hx_free(device);
}

static void *allocate(hx_device *device, size_t bytes) { return hx_allocate(device->report, 1, bytes); }

static void release(hx_device *device, void *memory) {
  (void)device;
  hx_free(memory);
}

static void synchronize(hx_device *device) { (void)device; }

static void copy(hx_device *device, hx_direction direction, void *to, const void *from, size_t bytes) {
  (void)device, (void)direction;
  memcpy(to, from, bytes);
}

const hx_backend hx_ref_backend = {.interface = HX_INTERFACE,
                                   .memory = HX_HOST,
                                   .open = open_ref,
                                   .close = close_ref,
                                   .allocate = allocate,
                                   .release = release,
                                   .synchronize = synchronize,
                                   .copy = copy,
                                   .kernels = {&hx_ref_kernels_f64, &hx_ref_kernels_f32}};
