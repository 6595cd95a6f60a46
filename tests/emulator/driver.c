// The emulator as a driver. It refuses what a vendor's driver would, and work is done when a call returns.
#include "emulator.h"
#include "scratch.h"

#include <dlfcn.h>
#include <string.h>
#include <xxhash.h>

// Each has one processor, so that small problems already make the blocks of a global sum stride.
static const hx_target devices[] = {
#ifdef EMULATE_CUDA
    {"emulated NVIDIA GPU", "sm_90", "", 32, 1, MAX_SHARED_BYTES, .matrix[HX_F64] = true, .measured = true},
#else
    {"emulated AMD GPU", "gfx90a", "", 64, 1, 64 << 10, .matrix = {true, true}},
    {"emulated AMD GPU", "gfx1030", "", 32, 1, 64 << 10, .matrix = {false, false}},
    {"emulated AMD GPU", "gfx950", "", 64, 1, 64 << 10, .matrix = {true, true}},
#endif
};

enum { DEVICES = sizeof devices / sizeof *devices };

struct hx_driver {
  hx_report *report;
  const hx_target *target;
  allocation *memory;
  int entered;
  unsigned seed;
};

typedef struct {
  uint64_t hash; // of the binary
  void *handle;
} library;

struct hx_driver_kernel {
  grid_kernel kernel;
  library library;
  char symbol[64];
};

hx_driver *hx_driver_open(hx_report *report, int ordinal, hx_target *target) {
  ordinal = hx_device_number(ordinal, DEVICES);
  if (ordinal >= DEVICES)
    hx_fail(report, HX_ERROR_BACKEND, "there is no device %d; the driver sees %d", ordinal, DEVICES);
  else *target = devices[ordinal];
  describe_toolchain(target);
  hx_driver *driver = hx_ok(report) ? hx_allocate(report, 1, sizeof *driver) : NULL;
  if (driver) *driver = (hx_driver){report, .target = &devices[ordinal]};
  return driver;
}

void hx_driver_close(hx_driver *driver) {
  if (driver->memory) emulator_abort("the device was closed with memory still allocated");
  if (driver->entered) emulator_abort("the device was entered and left unequally often");
  hx_free(driver);
}

void hx_driver_enter(hx_driver *driver) { driver->entered++; }
void hx_driver_leave(hx_driver *driver) { driver->entered--; }

static void require_current(const hx_driver *driver) {
  if (driver->entered <= 0) emulator_abort("the device was used while it was not current");
}

void *hx_driver_allocate(hx_driver *driver, size_t bytes) {
  require_current(driver);
  if (bytes == 0) emulator_abort("no bytes were asked for");
  return memory_allocate(driver->report, &driver->memory, bytes);
}

void hx_driver_release(hx_driver *driver, void *memory) {
  require_current(driver);
  memory_release(&driver->memory, memory);
}

void *hx_driver_allocate_pinned(hx_driver *driver, size_t bytes) {
  require_current(driver);
  return hx_allocate(driver->report, 1, bytes);
}

void hx_driver_release_pinned(hx_driver *driver, void *memory) {
  require_current(driver);
  hx_free(memory);
}

static void log_stream(const char *use, void *stream) {
  if (stream) log_event("%s %p\n", use, stream);
}

void hx_driver_synchronize(hx_driver *driver, void *stream) {
  log_stream("wait", stream);
  require_current(driver);
}

void hx_driver_copy(hx_driver *driver, void *stream, hx_direction direction, void *to, const void *from,
                    size_t bytes) {
  log_stream("queue", stream);
  require_current(driver);
  memmove(to, from, bytes);
  if (direction != HX_TO_HOST) memory_check(driver->report, driver->memory, "a copy");
}

// An unloaded kernel's library waits here for the next context that wants it, since opening one is slow.
static library *spare(uint64_t hash) {
  enum { SPARES = 1024 };
  static _Thread_local library spares[SPARES];
  return &spares[hash % SPARES];
}

static void close_library(library closed) {
  library *slot = spare(closed.hash);
  if (slot->handle) dlclose(slot->handle);
  *slot = closed;
}

static library open_library(hx_report *report, hx_blob binary) {
  library opened = {.hash = XXH3_64bits(binary.bytes, binary.size)}, *slot = spare(opened.hash);
  if (slot->handle && slot->hash == opened.hash) {
    opened = *slot;
    slot->handle = NULL;
    return opened;
  }
  const scratch_path folder = scratch_create(report);
  if (!hx_ok(report)) return opened;
  scratch_append(report, &folder, "kernel.so", binary.bytes, binary.size);
  const scratch_path path = scratch_file(&folder, "kernel.so");
  if (hx_ok(report)) opened.handle = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
  if (!opened.handle && hx_ok(report)) hx_fail(report, HX_ERROR_DEVICE, "%s", dlerror());
  scratch_remove(&folder);
  return opened;
}

hx_driver_kernel *hx_driver_load(hx_driver *driver, hx_blob binary, const char *symbol, int threads,
                                 int shared_bytes) {
  hx_report *report = driver->report;
  require_current(driver);
  if (threads < 1 || threads > MAX_THREADS || shared_bytes > driver->target->shared_bytes)
    hx_fail(report, HX_ERROR_DEVICE, "%s: no block has %d threads and %d bytes", symbol, threads,
            shared_bytes);
  hx_driver_kernel *loaded = hx_ok(report) ? hx_allocate(report, 1, sizeof *loaded) : NULL;
  if (!loaded) return NULL;
  strncpy(loaded->symbol, symbol, sizeof loaded->symbol - 1);
  loaded->kernel = (grid_kernel){loaded->symbol, NULL, threads, shared_bytes, driver->target->warp};
  loaded->library = open_library(report, binary);
  void *handle = loaded->library.handle;
  if (handle && dlsym(handle, symbol)) {
    *(void **)&loaded->kernel.function = dlsym(handle, "emulated_thread");
    log_event("load %s\n%s", symbol, (const char *)dlsym(handle, "emulated_program"));
    return loaded;
  }
  hx_fail(report, HX_ERROR_DEVICE, "the program has no %s", symbol);
  hx_driver_unload(driver, loaded);
  return NULL;
}

void hx_driver_unload(hx_driver *driver, hx_driver_kernel *kernel) {
  require_current(driver);
  if (kernel->library.handle) close_library(kernel->library);
  hx_free(kernel);
}

void hx_driver_launch(hx_driver *driver, void *stream, hx_driver_kernel *kernel, int64_t blocks,
                      const void *argument) {
  log_stream("queue", stream);
  require_current(driver);
  if (blocks < 1) emulator_abort("a launch had no blocks");
  log_event("launch %s %d %d\n", kernel->symbol, kernel->kernel.threads, (int)blocks);
  grid_run(driver->report, &kernel->kernel, blocks, argument, &driver->seed);
  memory_check(driver->report, driver->memory, kernel->symbol);
}
