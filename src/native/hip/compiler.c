// Compiles kernels with hipRTC.
#include "native/driver.h"

#include <dlfcn.h>
#include <hip/hiprtc.h>
#include <stdio.h>
#include <string.h>

// Whether `architecture`, less its features, is `processor`.
static bool is_processor(const char *architecture, const char *processor) {
  const size_t length = strcspn(architecture, ":");
  return length == strlen(processor) && strncmp(architecture, processor, length) == 0;
}

// hipRTC has no list of architectures, and crashes on one that it does not know. The list is in comgr, the
// library that it loads with its first program. True also if that cannot be asked.
static bool compiler_knows(const char *architecture) {
  hiprtcProgram unit = NULL;
  if (hiprtcCreateProgram(&unit, " ", "hexact.cu", 0, NULL, NULL) == HIPRTC_SUCCESS)
    hiprtcDestroyProgram(&unit);
  void *comgr = dlopen("libamd_comgr.so.3", RTLD_LAZY | RTLD_NOLOAD);
  if (!comgr) comgr = dlopen("libamd_comgr.so.2", RTLD_LAZY | RTLD_NOLOAD);
  if (!comgr) return true;
  int (*isa_name)(size_t index, const char **name) = NULL; // such as amdgcn-amd-amdhsa--gfx90a
  *(void **)&isa_name = dlsym(comgr, "amd_comgr_get_isa_name");
  bool is_known = !isa_name;
  const char *name = NULL;
  for (size_t i = 0; !is_known && isa_name(i, &name) == 0; i++)
    is_known = strstr(name, "gfx") && is_processor(architecture, strstr(name, "gfx"));
  dlclose(comgr);
  return is_known;
}

// The limit and the architectures with MFMA are those of vendor.h.
void hx_driver_aim(hx_report *report, hx_target *target) {
  const char *architecture = target->architecture;
  if (target->shared_bytes > 64 << 10) target->shared_bytes = 64 << 10;
  target->matrix[HX_F64] = target->matrix[HX_F32] = is_processor(architecture, "gfx90a") ||
                                                    is_processor(architecture, "gfx942") ||
                                                    is_processor(architecture, "gfx950");
  if (!compiler_knows(architecture))
    hx_fail(report, HX_ERROR_DEVICE,
            "%s is %s, which this ROCm (%s) does not compile for; build hexact with one that does (set "
            "ROCM_PATH)",
            target->name, architecture, target->toolchain);
}

static void report_failure(hx_report *report, hiprtcProgram program, hiprtcResult result) {
  size_t size = 0;
  char *log = program && hiprtcGetProgramLogSize(program, &size) == HIPRTC_SUCCESS
                  ? hx_allocate(report, (int64_t)size + 1, 1)
                  : NULL;
  if (log) hiprtcGetProgramLog(program, log);
  hx_fail(report, HX_ERROR_DEVICE, "%s: %s", hiprtcGetErrorString(result), log ? log : "no log");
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
  char architecture[sizeof target->architecture + 32], warp[32];
  snprintf(architecture, sizeof architecture, "--gpu-architecture=%s", target->architecture);
  snprintf(warp, sizeof warp, "-DHX_WARP=%d", target->warp);
  const char *options[] = {architecture,
                           warp,
                           "-std=c++17",
                           "-ffp-contract=off",
                           "-fno-gpu-flush-denormals-to-zero",
                           "-fhip-fp32-correctly-rounded-divide-sqrt"};

  hx_blob binary = {0};
  hiprtcProgram unit = NULL;
  hiprtcResult result = hiprtcCreateProgram(&unit, program, "hexact.cu", hx_source_count, texts, names);
  if (result == HIPRTC_SUCCESS)
    result = hiprtcCompileProgram(unit, sizeof options / sizeof *options, options);
  if (result == HIPRTC_SUCCESS) result = hiprtcGetCodeSize(unit, &binary.size);
  if (result == HIPRTC_SUCCESS) binary.bytes = hx_allocate(report, 1, binary.size);
  if (binary.bytes) result = hiprtcGetCode(unit, binary.bytes);
  if (result != HIPRTC_SUCCESS) report_failure(report, unit, result);
  if (unit) hiprtcDestroyProgram(&unit);
  hx_free(names);
  return binary;
}
