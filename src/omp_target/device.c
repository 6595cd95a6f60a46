// Finds the device, and moves memory. Every operation has finished when it returns.
#include "omp_target/device.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// ---- The caller's stream
//
// OpenMP cannot queue work on a stream that it did not make. So each operation first waits for the caller's
// stream, and since it then runs to its end, it is in stream order on both sides.

// A function of a library that the process has loaded already, or NULL.
static void *loaded(const char *library, const char *name) {
  void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD), *function = handle ? dlsym(handle, name) : NULL;
  if (handle) dlclose(handle);
  return function;
}

// LLVM has the host sleep while it waits for an NVIDIA GPU, and waking can take longer than the kernel did.
// This puts back CUDA's default, which is to spin.
static void wait_actively(int gpu) {
  enum { CU_CTX_SCHED_BLOCKING_SYNC = 4, CU_CTX_MAP_HOST = 8 }; // the second is reported, but may not be set
  int (*get)(int gpu, unsigned *flags, int *active) = NULL, (*set)(int gpu, unsigned flags) = NULL;
  *(void **)&get = loaded("libcuda.so.1", "cuDevicePrimaryCtxGetState");
  *(void **)&set = loaded("libcuda.so.1", "cuDevicePrimaryCtxSetFlags_v2");
  const char *policy = getenv("OMP_WAIT_POLICY");
  if (policy && strcasecmp(policy, "passive") == 0) return;
  unsigned flags = 0;
  if (get && set && get(gpu, &flags, &(int){0}) == 0 && flags & CU_CTX_SCHED_BLOCKING_SYNC)
    set(gpu, flags & ~(CU_CTX_SCHED_BLOCKING_SYNC | CU_CTX_MAP_HOST));
}

static void find_vendor(hx_omp *omp) {
  hx_omp_vendor *vendor = &omp->vendor;
  if (omp->kind == HX_OMP_AMD) *(void **)&vendor->wait = loaded(NULL, "hipStreamSynchronize");
  if (omp->kind != HX_OMP_NVIDIA) return;
  enum { CU_POINTER_ATTRIBUTE_CONTEXT = 1, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9 };
  int (*attribute)(void *value, int which, void *pointer) = NULL, gpu = 0;
  *(void **)&attribute = loaded("libcuda.so.1", "cuPointerGetAttribute");
  *(void **)&vendor->push = loaded("libcuda.so.1", "cuCtxPushCurrent_v2");
  *(void **)&vendor->pop = loaded("libcuda.so.1", "cuCtxPopCurrent_v2");
  *(void **)&vendor->wait = loaded("libcuda.so.1", "cuStreamSynchronize");
  if (attribute && attribute(&vendor->context, CU_POINTER_ATTRIBUTE_CONTEXT, omp->meeting) == 0 &&
      attribute(&gpu, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, omp->meeting) == 0)
    wait_actively(gpu);
  else hx_fail(omp->device.report, HX_ERROR_BACKEND, "the CUDA driver does not know OpenMP's device memory");
}

static void enter(hx_device *device) {
  const hx_omp_vendor *vendor = &((hx_omp *)device)->vendor;
  if (vendor->context) vendor->push(vendor->context);
}

static void leave(hx_device *device) {
  const hx_omp_vendor *vendor = &((hx_omp *)device)->vendor;
  if (vendor->context) vendor->pop(&(void *){NULL});
}

static void synchronize(hx_device *device) {
  const hx_omp *omp = (hx_omp *)device;
  const int error = omp->vendor.wait ? omp->vendor.wait(device->stream) : 0;
  if (error) hx_fail(device->report, HX_ERROR_DEVICE, "the stream has failed with error %d", error);
  if (device->stream && !omp->vendor.wait && omp->kind != HX_OMP_HOST)
    hx_fail(device->report, HX_ERROR_ARGUMENT,
            "omp cannot wait for the stream, since the program is not linked to the HIP runtime");
}

// On the host a team is one thread, and there is a team to a core.
hx_omp_grid hx_omp_plan(hx_device *device, int64_t teams, int threads) {
  enum { MOST_TEAMS = 1 << 14 }; // on a GPU; beyond it a team takes several parts, and loads its tables once
  const hx_omp *omp = (hx_omp *)device;
  const bool host = omp->kind == HX_OMP_HOST;
  const int cores = omp_get_max_threads() < omp_get_num_procs() ? omp_get_max_threads() : omp_get_num_procs();
  const int most = host ? cores : MOST_TEAMS;
  synchronize(device);
  if (!hx_ok(device->report)) teams = 0;
  return (hx_omp_grid){omp->number, teams < most ? (int)teams : most, host ? 1 : threads};
}

// ---- Memory

static void *allocate(hx_device *device, size_t bytes) {
  void *memory = omp_target_alloc(bytes, ((hx_omp *)device)->number);
  if (!memory)
    hx_fail(device->report, HX_ERROR_MEMORY, "out of device memory: cannot allocate %.3g GB",
            1e-9 * (double)bytes);
  return memory;
}

static void release(hx_device *device, void *memory) {
  const hx_omp *omp = (hx_omp *)device;
  if (omp->vendor.wait) omp->vendor.wait(device->stream); // the next operation reports a failure
  omp_target_free(memory, omp->number);
}

void *hx_omp_registers(hx_device *device, size_t bytes) {
  hx_omp *omp = (hx_omp *)device;
  if (bytes > omp->register_bytes) {
    if (omp->registers) release(device, omp->registers);
    omp->registers = allocate(device, bytes);
    omp->register_bytes = omp->registers ? bytes : 0;
  }
  return omp->registers;
}

static void copy(hx_device *device, hx_direction direction, void *to, const void *from, size_t bytes) {
  const int there = ((hx_omp *)device)->number, here = omp_get_initial_device();
  synchronize(device);
  if (hx_ok(device->report) &&
      omp_target_memcpy(to, from, bytes, 0, 0, direction == HX_TO_HOST ? here : there,
                        direction == HX_TO_DEVICE ? here : there) != 0)
    hx_fail(device->report, HX_ERROR_DEVICE, "omp_target_memcpy failed on %zu bytes", bytes);
}

// ---- Opening

static _Atomic pid_t owner; // of the GPUs; the host device survives a fork

static hx_omp_kind identify(int number) {
  const hx_omp_kind kind = hx_omp_identify(number);
  if (kind != HX_OMP_NOT_OFFLOADED && kind != HX_OMP_HOST) owner = getpid();
  return kind;
}

// The ordinal counts GPUs, or the host's offload devices if those are asked for.
static bool find_device(hx_omp *omp, int ordinal) {
  const char *asked = getenv("HEXACT_OMP_HOST");
  const bool host = asked && strcmp(asked, "1") == 0;
  int found = 0, offloading = 0, count = 0;
  for (int number = 0; ordinal < 0 && number < omp_get_num_devices(); number++) {
    const int kind = identify(number);
    count += kind != HX_OMP_NOT_OFFLOADED && (kind == HX_OMP_HOST) == host;
  }
  ordinal = hx_device_number(ordinal, count);
  for (omp->number = 0; omp->number < omp_get_num_devices(); omp->number++) {
    omp->kind = identify(omp->number);
    if (omp->kind == HX_OMP_NOT_OFFLOADED) continue;
    offloading++;
    if ((omp->kind == HX_OMP_HOST) == host && found++ == ordinal) return true;
  }
  hx_report *report = omp->device.report;
  if (found) hx_fail(report, HX_ERROR_BACKEND, "there is no device %d; the last is %d", ordinal, found - 1);
  else if (!offloading)
    hx_fail(report, HX_ERROR_BACKEND, "OpenMP offloads to no device (is OMP_TARGET_OFFLOAD disabled?)");
  else
    hx_fail(report, HX_ERROR_BACKEND,
            "OpenMP finds no GPU for this build's images (" HX_OMP_IMAGES
            "); HEXACT_OMP_HOST=1 asks for the host offload device");
  return false;
}

static void close_omp(hx_device *device) {
  hx_omp *omp = (hx_omp *)device;
  enter(device);
  if (omp->meeting) omp_target_free(omp->meeting, omp->number);
  if (omp->registers) omp_target_free(omp->registers, omp->number);
  leave(device);
  hx_free(omp);
}

static void set_up(hx_omp *omp) {
  static const char *const kinds[] = {
      [HX_OMP_HOST] = "the host", [HX_OMP_NVIDIA] = "an NVIDIA GPU", [HX_OMP_AMD] = "an AMD GPU"};
  hx_device *device = &omp->device;
  if (omp->kind != HX_OMP_HOST) device->owner = owner;
  snprintf(device->description, sizeof device->description, "OpenMP offload to %s (device %d, Clang %d)",
           kinds[omp->kind], omp->number, __clang_major__);
  const char *wrong = hx_omp_probe(omp->number);
  if (wrong) hx_fail(device->report, HX_ERROR_DEVICE, "the device fails the probe of %s", wrong);
  else omp->meeting = allocate(device, sizeof *omp->meeting);
  if (!omp->meeting) return;
  copy(device, HX_TO_DEVICE, &omp->meeting->arrived, &(int){0}, sizeof(int));
  find_vendor(omp);
}

static hx_device *open_omp(hx_report *report, int ordinal) {
  hx_omp *omp = hx_check_owner(report, owner) ? hx_allocate(report, 1, sizeof *omp) : NULL;
  if (!omp) return NULL;
  omp->device = (hx_device){.backend = &hx_module_backend, .report = report, .operations_per_load = 3};
  if (find_device(omp, ordinal)) set_up(omp);
  if (hx_ok(report)) return &omp->device;
  close_omp(&omp->device);
  return NULL;
}

const hx_backend hx_module_backend = {.interface = HX_INTERFACE,
                                      .memory = HX_DEVICE,
                                      .open = open_omp,
                                      .close = close_omp,
                                      .enter = enter,
                                      .leave = leave,
                                      .allocate = allocate,
                                      .release = release,
                                      .synchronize = synchronize,
                                      .copy = copy,
                                      .kernels = {&hx_omp_kernels_f64, &hx_omp_kernels_f32}};
