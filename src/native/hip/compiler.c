// Compiles kernels with hipRTC.
#include "native/driver.h"

#include <hip/hiprtc.h>
#include <stdio.h>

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
