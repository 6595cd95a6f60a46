// Compiles kernels with NVRTC.
#include "native/driver.h"

#include <nvrtc.h>
#include <stdio.h>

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
  const char *const options[] = {architecture,  "--std=c++17",     "--fmad=false",
                                 "--ftz=false", "--prec-div=true", "--prec-sqrt=true"};

  hx_blob binary = {0};
  nvrtcProgram unit = NULL;
  nvrtcResult result = nvrtcCreateProgram(&unit, program, "hexact.cu", hx_source_count, texts, names);
  if (result == NVRTC_SUCCESS) result = nvrtcCompileProgram(unit, sizeof options / sizeof *options, options);
  if (result == NVRTC_SUCCESS) result = nvrtcGetCUBINSize(unit, &binary.size);
  if (result == NVRTC_SUCCESS) binary.bytes = hx_allocate(report, 1, binary.size);
  if (binary.bytes) result = nvrtcGetCUBIN(unit, binary.bytes);
  if (result != NVRTC_SUCCESS) report_failure(report, unit, result);
  nvrtcDestroyProgram(&unit);
  hx_free(names);
  return binary;
}
