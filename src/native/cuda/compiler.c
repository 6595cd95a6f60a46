// Compiles kernels with NVRTC: to machine code for a GPU that it knows, and to PTX for a newer one.
#define _GNU_SOURCE // dladdr
#include "native/cuda/architecture.h"

#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <stdio.h>

// The kernels use nothing later, and later PTX has names that drivers have dropped since.
enum { NEWEST_PTX = 90 };

// NVIDIA's own switch, for seeing that a program will run on later GPUs.
static bool ptx_is_forced(void) {
  const char *forced = getenv("CUDA_FORCE_PTX_JIT");
  return forced && strcmp(forced, "1") == 0;
}

// The limits are those of vendor.h.
static void aim_at(hx_target *target, const char *kind, int capability) {
  const int shared_limit = (capability >= 90 ? 227 : capability >= 80 ? 163 : 96) << 10;
  snprintf(target->architecture, sizeof target->architecture, "%s_%d", kind, capability);
  if (target->shared_bytes > shared_limit) target->shared_bytes = shared_limit;
  target->matrix[HX_F64] = capability >= 80;
}

void hx_driver_aim(hx_report *report, hx_target *target) {
  const int device = hx_capability(target);
  int count = 0, ptx = 0, major = 0, minor = 0;
  bool is_known = false;
  nvrtcVersion(&major, &minor);
  nvrtcGetNumSupportedArchs(&count);
  int *known = hx_allocate(report, count, sizeof *known);
  if (!known) return;
  nvrtcGetSupportedArchs(known);
  for (int i = 0; i < count; i++) {
    is_known |= known[i] == device;
    if (known[i] <= device && known[i] <= NEWEST_PTX && known[i] > ptx) ptx = known[i];
  }
  hx_free(known);
  if (device < 70) hx_fail(report, HX_ERROR_DEVICE, "%s is sm_%d; the least is sm_70", target->name, device);
  else if (is_known && !ptx_is_forced()) aim_at(target, "sm", device);
  else if (ptx) aim_at(target, "compute", ptx);
  else
    hx_fail(
        report, HX_ERROR_DEVICE,
        "%s is sm_%d, which NVRTC %d.%d no longer compiles for; build hexact with CUDA %d or earlier (set "
        "CUDA_HOME)",
        target->name, device, major, minor, major - 1);
}

// NVRTC asks the loader for this library by name, and not every release has a run path that leads there. One
// that is loaded already is found wherever it came from. If this fails, NVRTC's own search and message
// remain.
static void load_builtins_beside_nvrtc(void) {
  Dl_info nvrtc;
  char folder[PATH_MAX], path[PATH_MAX + 64];
  if (!dladdr(__extension__(void *) nvrtcVersion, &nvrtc) || !realpath(nvrtc.dli_fname, folder)) return;
  *strrchr(folder, '/') = '\0';
  int major = 0, minor = 0;
  nvrtcVersion(&major, &minor);
  snprintf(path, sizeof path, "%s/libnvrtc-builtins.so.%d.%d", folder, major, minor);
  dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

static void report_failure(hx_report *report, nvrtcProgram program, nvrtcResult result) {
  size_t size = 0;
  char *log = nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS
                  ? hx_allocate(report, (int64_t)size + 1, 1)
                  : NULL;
  if (log) nvrtcGetProgramLog(program, log);
  hx_fail(report, HX_ERROR_DEVICE, "%s: %s", nvrtcGetErrorString(result), log ? log : "no log");
  hx_free(log);
}

hx_blob hx_driver_compile(hx_report *report, const hx_target *target, const char *program) {
  const char **names = hx_allocate(report, 2 * (int64_t)hx_source_count, sizeof *names);
  if (!names) return (hx_blob){0};
  const char **texts = names + hx_source_count;
  for (int i = 0; i < hx_source_count; i++) {
    names[i] = hx_sources[i].name;
    texts[i] = hx_sources[i].text;
  }
  char architecture[sizeof target->architecture + 32];
  snprintf(architecture, sizeof architecture, "--gpu-architecture=%s", target->architecture);
  // Without the last, NVRTC takes a generic lambda for host code.
  const char *const options[] = {architecture,      "--std=c++17",      "--fmad=false",   "--ftz=false",
                                 "--prec-div=true", "--prec-sqrt=true", "-default-device"};

  // Without contraction the PTX has mul.rn and add.rn, which the driver's compiler may not fuse either.
  const bool ptx = hx_is_ptx(target);
  load_builtins_beside_nvrtc();
  hx_blob binary = {0};
  nvrtcProgram unit = NULL;
  nvrtcResult result = nvrtcCreateProgram(&unit, program, "hexact.cu", hx_source_count, texts, names);
  if (result == NVRTC_SUCCESS) result = nvrtcCompileProgram(unit, sizeof options / sizeof *options, options);
  if (result == NVRTC_SUCCESS) result = (ptx ? nvrtcGetPTXSize : nvrtcGetCUBINSize)(unit, &binary.size);
  if (result == NVRTC_SUCCESS) binary.bytes = hx_allocate(report, 1, binary.size);
  if (binary.bytes) result = (ptx ? nvrtcGetPTX : nvrtcGetCUBIN)(unit, binary.bytes);
  if (result != NVRTC_SUCCESS) report_failure(report, unit, result);
  nvrtcDestroyProgram(&unit);
  hx_free(names);
  return binary;
}
