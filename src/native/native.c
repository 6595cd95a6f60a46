// A native back end as the core sees it: its device and its memory.
#include "native/native.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static hx_driver *driver_of(hx_device *device) { return ((hx_native *)device)->driver; }

static void enter(hx_device *device) { hx_driver_enter(driver_of(device)); }
static void leave(hx_device *device) { hx_driver_leave(driver_of(device)); }
static void *allocate(hx_device *device, size_t bytes) {
  return hx_driver_allocate(driver_of(device), bytes);
}
static void release(hx_device *device, void *memory) { hx_driver_release(driver_of(device), memory); }
static void *allocate_pinned(hx_device *device, size_t bytes) {
  return hx_driver_allocate_pinned(driver_of(device), bytes);
}
static void release_pinned(hx_device *device, void *memory) {
  hx_driver_release_pinned(driver_of(device), memory);
}
static void synchronize(hx_device *device) { hx_driver_synchronize(driver_of(device), device->stream); }

static void copy(hx_device *device, hx_direction direction, void *to, const void *from, size_t bytes) {
  hx_driver_copy(driver_of(device), device->stream, direction, to, from, bytes);
}

static void close_native(hx_device *device) {
  hx_native *native = (hx_native *)device;
  enter(device);
  if (native->meeting) release(device, native->meeting); // which waits for the kernels unloaded next
  for (int64_t i = 0; i < native->known_count; i++)
    if (native->known[i].kernel) hx_driver_unload(native->driver, native->known[i].kernel);
  leave(device);
  hx_driver_close(native->driver);
  hx_cache_close(&native->cache);
  hx_free(native->known);
  hx_free(native);
}

// `offered` is the target before the probe.
static void describe(hx_native *native, const hx_target *offered) {
  const hx_target *t = &native->target;
  const bool failed =
      t->matrix[HX_F64] != offered->matrix[HX_F64] || t->matrix[HX_F32] != offered->matrix[HX_F32];
  const char *matrix = t->matrix[HX_F64]
                           ? t->matrix[HX_F32] ? "matrix strategy in f64 and f32" : "matrix strategy in f64"
                       : t->matrix[HX_F32] ? "matrix strategy in f32"
                                           : "no matrix strategy";
  snprintf(native->device.description, sizeof native->device.description, "%.64s (%.24s), %.64s, %s%s%s",
           t->name, t->architecture, t->toolchain, matrix,
           failed ? " (a matrix instruction failed the probe)" : "",
           t->measured ? "" : ", defaults unmeasured");
}

static bool read_tune(hx_report *report) {
  const char *tune = getenv("HEXACT_TUNE");
  if (!tune || !*tune || strcmp(tune, "0") == 0) return false;
  return HX_REQUIRE(report, strcmp(tune, "1") == 0, "HEXACT_TUNE is \"%s\", not 0 or 1", tune);
}

static void open_meeting(hx_native *native) {
  const hx_sum_meeting empty = {0};
  native->meeting =
      allocate(&native->device, sizeof empty + 2 * (size_t)hx_sum_blocks(native) * sizeof(hx_binned));
  if (native->meeting) copy(&native->device, HX_TO_DEVICE, native->meeting, &empty, sizeof empty);
}

static hx_device *open_native(hx_report *report, int ordinal) {
  static _Atomic pid_t owner;
  hx_native *native = hx_check_owner(report, owner) ? hx_allocate(report, 1, sizeof *native) : NULL;
  if (!native) return NULL;
  native->device = (hx_device){
      .backend = &hx_module_backend, .report = report, .operations_per_load = 20, .owner = getpid()};
  native->driver = hx_driver_open(report, ordinal, &native->target);
  if (report->status != HX_ERROR_BACKEND) owner = getpid(); // the driver found a GPU
  if (!native->driver) {
    hx_free(native);
    return NULL;
  }
  native->tune = read_tune(report);
  native->cache = hx_cache_for(&native->target);
  const hx_target offered = native->target;
  enter(&native->device);
  open_meeting(native);
  hx_probe(native);
  leave(&native->device);
  describe(native, &offered);
  if (hx_ok(report)) return &native->device;
  close_native(&native->device);
  return NULL;
}

const hx_backend hx_module_backend = {.interface = HX_INTERFACE,
                                      .memory = HX_DEVICE,
                                      .open = open_native,
                                      .close = close_native,
                                      .enter = enter,
                                      .leave = leave,
                                      .allocate = allocate,
                                      .release = release,
                                      .synchronize = synchronize,
                                      .allocate_pinned = allocate_pinned,
                                      .release_pinned = release_pinned,
                                      .copy = copy,
                                      .kernels = {&hx_native_kernels_f64, &hx_native_kernels_f32}};
