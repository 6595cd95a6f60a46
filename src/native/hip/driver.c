// The HIP runtime.
#include "native/driver.h"

#include <errno.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// HIP has a current device for each thread, and no stack of them. A callback may change it between two
// nested calls, so each level keeps what it found.
enum { MAX_NESTING = 32 };

struct hx_driver {
  hx_report *report;
  int device, depth;
  int callers_device[MAX_NESTING];
};

struct hx_driver_kernel {
  hipModule_t module;
  hipFunction_t function;
  unsigned threads, shared_bytes;
  char image[]; // the runtime may go on reading the binary that it was given
};

// From HIP 7 on, a failure stays the thread's last error until it is read, and the caller would take one of
// ours for its own.
static hipError_t forget(hipError_t result) {
  if (result != hipSuccess) (void)hipGetLastError();
  return result;
}

static bool succeeded(hx_driver *driver, const char *function, hipError_t result) {
  if (forget(result) != hipSuccess)
    hx_fail(driver->report, result == hipErrorOutOfMemory ? HX_ERROR_MEMORY : HX_ERROR_DEVICE, "%s: %s",
            function, hipGetErrorString(result));
  return result == hipSuccess;
}

#define CALL(function, ...) succeeded(driver, #function, function(__VA_ARGS__))

static bool gpus_may_be_hidden(void) {
  return getenv("HIP_VISIBLE_DEVICES") || getenv("ROCR_VISIBLE_DEVICES") || getenv("CUDA_VISIBLE_DEVICES");
}

static void report_no_device(hx_report *report) {
  const int error = access("/dev/kfd", R_OK | W_OK) == 0 ? 0 : errno;
  if (error == EACCES)
    hx_fail(report, HX_ERROR_DEVICE, "this user may not open the AMD GPU; join the group of /dev/kfd");
  else if (error) hx_fail(report, HX_ERROR_BACKEND, "no AMD GPU (/dev/kfd: %s)", strerror(error));
  else if (!gpus_may_be_hidden())
    hx_fail(report, HX_ERROR_DEVICE,
            "there is an AMD GPU, but HIP %d.%d does not see it; build hexact with a ROCm that supports it "
            "(set ROCM_PATH)",
            HIP_VERSION_MAJOR, HIP_VERSION_MINOR);
}

static bool pick_device(hx_driver *driver, int ordinal) {
  int count = 0;
  const hipError_t result = forget(hipGetDeviceCount(&count));
  ordinal = hx_device_number(ordinal, count);
  if (count == 0) report_no_device(driver->report);
  if ((result == hipErrorNoDevice || succeeded(driver, "hipGetDeviceCount", result)) && ordinal >= count)
    hx_fail(driver->report, HX_ERROR_BACKEND, "there is no device %d; the driver sees %d", ordinal, count);
  driver->device = ordinal;
  return hx_ok(driver->report);
}

// The architecture comes with its features, as in gfx90a:sramecc+:xnack-, and hipRTC takes it so.
static bool describe(hx_driver *driver, hx_target *target) {
  hipDeviceProp_t device;
  int version = 0, major = 0, minor = 0;
  if (!CALL(hipGetDeviceProperties, &device, driver->device) || !CALL(hipRuntimeGetVersion, &version))
    return false;
  hiprtcVersion(&major, &minor);
  *target = (hx_target){.warp = device.warpSize,
                        .processors = device.multiProcessorCount,
                        .shared_bytes = (int)device.sharedMemPerBlock};
  snprintf(target->name, sizeof target->name, "%.127s", *device.name ? device.name : "AMD GPU");
  snprintf(target->architecture, sizeof target->architecture, "%.63s", device.gcnArchName);
  snprintf(target->toolchain, sizeof target->toolchain, "hipRTC %d.%d, runtime %d", major, minor, version);
  hx_driver_aim(driver->report, target);
  return hx_ok(driver->report);
}

hx_driver *hx_driver_open(hx_report *report, int ordinal, hx_target *target) {
  hx_driver *driver = hx_allocate(report, 1, sizeof *driver);
  if (!driver) return NULL;
  driver->report = report;
  if (pick_device(driver, ordinal) && describe(driver, target)) return driver;
  hx_free(driver);
  return NULL;
}

void hx_driver_close(hx_driver *driver) { hx_free(driver); }

void hx_driver_enter(hx_driver *driver) {
  int found = driver->device;
  if (CALL(hipGetDevice, &found) && found != driver->device) CALL(hipSetDevice, driver->device);
  if (driver->depth < MAX_NESTING) driver->callers_device[driver->depth] = found;
  driver->depth++;
}

void hx_driver_leave(hx_driver *driver) {
  driver->depth--;
  if (driver->depth < MAX_NESTING && driver->callers_device[driver->depth] != driver->device)
    forget(hipSetDevice(driver->callers_device[driver->depth]));
}

void *hx_driver_allocate(hx_driver *driver, size_t bytes) {
  void *memory = NULL;
  const hipError_t result = hipMalloc(&memory, bytes);
  if (result == hipErrorOutOfMemory)
    hx_fail(driver->report, HX_ERROR_MEMORY, "out of device memory: cannot allocate %.3g GB",
            1e-9 * (double)bytes);
  return succeeded(driver, "hipMalloc", result) ? memory : NULL;
}

// hipFree itself waits for the device.
void hx_driver_release(hx_driver *driver, void *memory) { (void)driver, forget(hipFree(memory)); }

void *hx_driver_allocate_pinned(hx_driver *driver, size_t bytes) {
  void *memory = NULL;
  return CALL(hipHostMalloc, &memory, bytes, hipHostMallocDefault) ? memory : NULL;
}

void hx_driver_release_pinned(hx_driver *driver, void *memory) { (void)driver, forget(hipHostFree(memory)); }

void hx_driver_synchronize(hx_driver *driver, void *stream) { CALL(hipStreamSynchronize, stream); }

void hx_driver_copy(hx_driver *driver, void *stream, hx_direction direction, void *to, const void *from,
                    size_t bytes) {
  if (CALL(hipMemcpyAsync, to, from, bytes, hipMemcpyDefault, stream) && direction != HX_ON_DEVICE)
    hx_driver_synchronize(driver, stream);
}

// A kernel may have all of a block's shared memory without asking.
hx_driver_kernel *hx_driver_load(hx_driver *driver, hx_blob binary, const char *symbol, int threads,
                                 int shared_bytes) {
  hx_driver_kernel *kernel = hx_allocate(driver->report, 1, sizeof *kernel + binary.size);
  if (!kernel) return NULL;
  *kernel = (hx_driver_kernel){.threads = (unsigned)threads, .shared_bytes = (unsigned)shared_bytes};
  memcpy(kernel->image, binary.bytes, binary.size);
  if (CALL(hipModuleLoadData, &kernel->module, kernel->image) &&
      CALL(hipModuleGetFunction, &kernel->function, kernel->module, symbol))
    return kernel;
  hx_driver_unload(driver, kernel);
  return NULL;
}

void hx_driver_unload(hx_driver *driver, hx_driver_kernel *kernel) {
  (void)driver;
  if (kernel->module) forget(hipModuleUnload(kernel->module));
  hx_free(kernel);
}

// HIP counts a grid in threads, in 32 bits.
void hx_driver_launch(hx_driver *driver, void *stream, hx_driver_kernel *kernel, int64_t blocks,
                      const void *argument) {
  void *arguments[] = {(void *)argument};
  if (blocks * kernel->threads > UINT32_MAX)
    hx_fail(driver->report, HX_ERROR_DEVICE, "%" PRId64 " blocks of %u threads do not fit one launch", blocks,
            kernel->threads);
  else
    CALL(hipModuleLaunchKernel, kernel->function, (unsigned)blocks, 1, 1, kernel->threads, 1, 1,
         kernel->shared_bytes, stream, arguments, NULL);
}
