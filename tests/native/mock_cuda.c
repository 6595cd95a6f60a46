// A machine with one NVIDIA GPU, for LD_PRELOAD: its driver, its device file, and the architectures that its
// NVRTC knows. It runs only the probe. Each of these variables is a number, and 0 if it is not set:
//
//     MOCK_GPU, MOCK_DRIVER    the compute capability, as in 90; the driver's major version
//     MOCK_OLDEST, MOCK_NEWEST the capabilities that NVRTC knows
//     MOCK_INIT, MOCK_LOAD     what cuInit and cuModuleLoadData return
//     MOCK_FUSES               1 if a b + c is rounded once
//
// What it is given to load, and how kernels are launched, goes to the file MOCK_LOG.
#pragma GCC visibility push(default)
#include "native/kernels/arguments.h"

#include <cuda.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTBEGIN(misc-unused-parameters, performance-no-int-to-ptr, readability-inconsistent-*)

static int setting(const char *name) {
  const char *value = getenv(name);
  return value ? (int)strtol(value, NULL, 10) : 0;
}

static void note(const char *line) {
  const char *path = getenv("MOCK_LOG");
  FILE *log = path ? fopen(path, "a") : NULL;
  if (!log) abort();
  fprintf(log, "%s\n", line);
  fclose(log);
}

int access(const char *path, int mode) {
  if (strcmp(path, "/dev/nvidiactl") != 0) return faccessat(AT_FDCWD, path, mode, 0);
  errno = ENOENT;
  return setting("MOCK_GPU") ? 0 : -1;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *count) {
  return *count = setting("MOCK_NEWEST") - setting("MOCK_OLDEST") + 1, NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *known) {
  for (int n = setting("MOCK_OLDEST"); n <= setting("MOCK_NEWEST"); n++) *known++ = n;
  return NVRTC_SUCCESS;
}

// ---- The device

CUresult cuInit(unsigned flags) { return (CUresult)setting("MOCK_INIT"); }
CUresult cuDriverGetVersion(int *version) { return *version = 1000 * setting("MOCK_DRIVER"), CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult error, const char **text) { return *text = "a mock error", CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *count) { return *count = 1, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  return snprintf(name, (size_t)size, "Mock GPU"), CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
  *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? setting("MOCK_GPU") / 10
           : which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? setting("MOCK_GPU") % 10
           : which == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT     ? 1
                                                                   : 99 << 10;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { return CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext context) { return CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext *context) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream stream) { return CUDA_SUCCESS; }

// NVRTC asks for this, to share the driver's cache.
CUresult cuGetExportTable(const void **table, const CUuuid *which) { return CUDA_ERROR_NOT_SUPPORTED; }

// ---- Memory

CUresult cuMemAlloc(CUdeviceptr *memory, size_t bytes) {
  return *memory = (uintptr_t)calloc(1, bytes), CUDA_SUCCESS;
}
CUresult cuMemFree(CUdeviceptr memory) { return free((void *)memory), CUDA_SUCCESS; }
CUresult cuMemAllocHost(void **memory, size_t bytes) { return *memory = malloc(bytes), CUDA_SUCCESS; }
CUresult cuMemFreeHost(void *memory) { return free(memory), CUDA_SUCCESS; }

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return memmove((void *)to, (void *)from, bytes), CUDA_SUCCESS;
}

// ---- Kernels

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  note(memcmp(image, "\177ELF", 4) == 0 ? "machine code" : image);
  return (CUresult)setting("MOCK_LOAD");
}

CUresult cuModuleUnload(CUmodule module) { return CUDA_SUCCESS; }
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) { return CUDA_SUCCESS; }
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  return CUDA_SUCCESS;
}

#define PROBE(type, suffix)                                                                                  \
  for (int i = 0; i < HX_PROBE_SIZE; i++) {                                                                  \
    const type *in = (const type *)job->in + i, a = in[0], b = in[HX_PROBE_SIZE], c = in[2 * HX_PROBE_SIZE]; \
    const type fused = fma##suffix(a, b, c);                                                                 \
    const type out[] = {fused, setting("MOCK_FUSES") ? fused : a * b + c, a / b,                             \
                        sqrt##suffix(fabs##suffix(c))};                                                      \
    for (int n = 0; n < HX_PROBE_OPERATIONS; n++) ((type *)job->out)[n * HX_PROBE_SIZE + i] = out[n];        \
  }

// The probe runs in f64 and then in f32. Its matrix kernel, a single warp, is left to fail.
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra) {
  static int probes;
  const hx_probe_arguments *job = arguments[0];
  note(config->numAttrs ? "launched to overlap" : "launched in turn");
  if (config->blockDimX != HX_PROBE_SIZE) return CUDA_SUCCESS;
  if (probes++ % 2 == 0) PROBE(double, )
  else PROBE(float, f)
  return CUDA_SUCCESS;
}

// NOLINTEND(misc-unused-parameters, performance-no-int-to-ptr, readability-inconsistent-*)
