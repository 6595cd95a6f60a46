// The CUDA driver API. libcuda comes with the GPU's driver, not with a toolkit, so it is opened at run time.
#include "native/cuda/architecture.h"

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <unistd.h>

// cuda.h maps each name to its current version, such as cuMemAlloc_v2, for member and symbol alike.
// clang-format off
#define CUDA_FUNCTIONS(X)                                                                                    \
  X(cuInit) X(cuDriverGetVersion) X(cuGetErrorString)                                                        \
  X(cuDeviceGet) X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDeviceGetAttribute)                              \
  X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuCtxPushCurrent) X(cuCtxPopCurrent)            \
  X(cuMemAlloc) X(cuMemFree) X(cuMemAllocHost) X(cuMemFreeHost) X(cuMemcpyAsync) X(cuStreamSynchronize)      \
  X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncSetAttribute) X(cuLaunchKernelEx)
// clang-format on
#define DECLARE(function) __typeof__(function) *(function);
#define SYMBOL(function) #function
#define LOOK_UP(function) *(void **)&driver->function = look_up(driver, library, SYMBOL(function));

struct hx_driver {
  hx_report *report;
  CUdevice device;
  CUcontext context;
  bool overlaps;   // whether kernels wait for their predecessors by themselves: see vendor.h
  bool lags_nvrtc; // by a major version, so that it may not read NVRTC's code
  CUDA_FUNCTIONS(DECLARE)
};

struct hx_driver_kernel {
  CUmodule module;
  CUfunction function;
  unsigned threads, shared_bytes;
};

static bool succeeded(hx_driver *driver, const char *function, CUresult result) {
  if (result == CUDA_SUCCESS) return true;
  const char *text = NULL;
  driver->cuGetErrorString(result, &text);
  hx_fail(driver->report, result == CUDA_ERROR_OUT_OF_MEMORY ? HX_ERROR_MEMORY : HX_ERROR_DEVICE, "%s: %s",
          function, text ? text : "unknown error");
  return false;
}

#define CALL(function, ...) succeeded(driver, #function, driver->function(__VA_ARGS__))

static void *look_up(hx_driver *driver, void *library, const char *symbol) {
  void *function = dlsym(library, symbol);
  if (!function)
    hx_fail(driver->report, HX_ERROR_DEVICE,
            "the NVIDIA driver has no %s; install one for CUDA 11.8 or later", symbol);
  return function;
}

static void report_no_driver(hx_driver *driver, const char *cause) {
  const bool has_gpu = access("/dev/nvidiactl", F_OK) == 0;
  hx_fail(driver->report, has_gpu ? HX_ERROR_DEVICE : HX_ERROR_BACKEND, "no NVIDIA driver (%s)", cause);
}

static bool load_functions(hx_driver *driver) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library) {
    report_no_driver(driver, dlerror());
    return false;
  }
  CUDA_FUNCTIONS(LOOK_UP)
  return hx_ok(driver->report);
}

static int attribute(hx_driver *driver, CUdevice_attribute which) {
  int value = 0;
  CALL(cuDeviceGetAttribute, &value, which, driver->device);
  return value;
}

static bool describe(hx_driver *driver, hx_target *target) {
  const int major = attribute(driver, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  const int minor = attribute(driver, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  *target =
      (hx_target){.warp = 32,
                  .processors = attribute(driver, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                  .shared_bytes = attribute(driver, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                  .measured = true};
  int version = 0, nvrtc_major = 0, nvrtc_minor = 0;
  nvrtcVersion(&nvrtc_major, &nvrtc_minor);
  CALL(cuDriverGetVersion, &version);
  CALL(cuDeviceGetName, target->name, sizeof target->name, driver->device);
  snprintf(target->architecture, sizeof target->architecture, "sm_%d%d", major, minor);
  snprintf(target->toolchain, sizeof target->toolchain, "NVRTC %d.%d, driver %d.%d", nvrtc_major, nvrtc_minor,
           version / 1000, version % 1000 / 10);
  if (hx_ok(driver->report)) hx_driver_aim(driver->report, target);
  driver->overlaps = hx_capability(target) >= 90;
  driver->lags_nvrtc = version / 1000 < nvrtc_major;
  return hx_ok(driver->report);
}

static bool pick_device(hx_driver *driver, int ordinal) {
  int count = 0;
  const CUresult started = driver->cuInit(0);
  if (started == CUDA_ERROR_STUB_LIBRARY) report_no_driver(driver, "libcuda.so.1 is a toolkit's stub");
  if (started == CUDA_ERROR_NOT_INITIALIZED)
    hx_fail(driver->report, HX_ERROR_DEVICE,
            "the driver cannot start, as happens in a fork of a process that has "
            "used CUDA; fork before that, or start a new program");
  if (started != CUDA_ERROR_NO_DEVICE &&
      !(succeeded(driver, "cuInit", started) && CALL(cuDeviceGetCount, &count)))
    return false;
  ordinal = hx_device_number(ordinal, count);
  if (ordinal < count) return CALL(cuDeviceGet, &driver->device, ordinal);
  hx_fail(driver->report, HX_ERROR_BACKEND, "there is no device %d; the driver sees %d", ordinal, count);
  return false;
}

hx_driver *hx_driver_open(hx_report *report, int ordinal, hx_target *target) {
  hx_driver *driver = hx_allocate(report, 1, sizeof *driver);
  if (!driver) return NULL;
  driver->report = report;
  if (load_functions(driver) && pick_device(driver, ordinal) && describe(driver, target) &&
      CALL(cuDevicePrimaryCtxRetain, &driver->context, driver->device))
    return driver;
  hx_free(driver);
  return NULL;
}

void hx_driver_close(hx_driver *driver) {
  driver->cuDevicePrimaryCtxRelease(driver->device);
  hx_free(driver);
}

void hx_driver_enter(hx_driver *driver) { CALL(cuCtxPushCurrent, driver->context); }

void hx_driver_leave(hx_driver *driver) {
  CUcontext own = NULL;
  driver->cuCtxPopCurrent(&own);
}

void *hx_driver_allocate(hx_driver *driver, size_t bytes) {
  CUdeviceptr memory = 0;
  const CUresult result = driver->cuMemAlloc(&memory, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    hx_fail(driver->report, HX_ERROR_MEMORY, "out of device memory: cannot allocate %.3g GB",
            1e-9 * (double)bytes);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers
  return succeeded(driver, "cuMemAlloc", result) ? (void *)(uintptr_t)memory : NULL;
}

// cuMemFree itself waits for the device.
void hx_driver_release(hx_driver *driver, void *memory) { driver->cuMemFree((uintptr_t)memory); }

void *hx_driver_allocate_pinned(hx_driver *driver, size_t bytes) {
  void *memory = NULL;
  return CALL(cuMemAllocHost, &memory, bytes) ? memory : NULL;
}

void hx_driver_release_pinned(hx_driver *driver, void *memory) { driver->cuMemFreeHost(memory); }

void hx_driver_synchronize(hx_driver *driver, void *stream) { CALL(cuStreamSynchronize, stream); }

void hx_driver_copy(hx_driver *driver, void *stream, hx_direction direction, void *to, const void *from,
                    size_t bytes) {
  if (CALL(cuMemcpyAsync, (uintptr_t)to, (uintptr_t)from, bytes, stream) && direction != HX_ON_DEVICE)
    hx_driver_synchronize(driver, stream);
}

hx_driver_kernel *hx_driver_load(hx_driver *driver, hx_blob binary, const char *symbol, int threads,
                                 int shared_bytes) {
  hx_driver_kernel *kernel = hx_allocate(driver->report, 1, sizeof *kernel);
  if (!kernel) return NULL;
  *kernel = (hx_driver_kernel){.threads = (unsigned)threads, .shared_bytes = (unsigned)shared_bytes};
  const CUresult loaded = driver->cuModuleLoadData(&kernel->module, binary.bytes);
  if (driver->lags_nvrtc && loaded != CUDA_SUCCESS && loaded != CUDA_ERROR_OUT_OF_MEMORY)
    hx_fail(driver->report, HX_ERROR_DEVICE,
            "the driver cannot load code from a later CUDA; update it, or build hexact with the driver's "
            "CUDA (set CUDA_HOME)");
  if (succeeded(driver, "cuModuleLoadData", loaded) &&
      CALL(cuModuleGetFunction, &kernel->function, kernel->module, symbol) &&
      CALL(cuFuncSetAttribute, kernel->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
           shared_bytes))
    return kernel;
  hx_driver_unload(driver, kernel);
  return NULL;
}

void hx_driver_unload(hx_driver *driver, hx_driver_kernel *kernel) {
  if (kernel->module) driver->cuModuleUnload(kernel->module);
  hx_free(kernel);
}

void hx_driver_launch(hx_driver *driver, void *stream, hx_driver_kernel *kernel, int64_t blocks,
                      const void *argument) {
  void *arguments[] = {(void *)argument};
  CUlaunchAttribute overlap = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
  const CUlaunchConfig config = {(unsigned)blocks,     1,      1,        kernel->threads, 1, 1,
                                 kernel->shared_bytes, stream, &overlap, driver->overlaps};
  CALL(cuLaunchKernelEx, &config, kernel->function, arguments, NULL);
}
