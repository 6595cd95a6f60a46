// Tries a compiled program against the interpreter, on special values. Compiled once per precision.
#include "form/trial.h"
#include "native/native.h"
#include "point/operations.h"

enum { POINTS = HX_TRIAL_POINTS };

// Lays the job's arrays end to end, each as [plane][point].
static void lay_out(hx_program_job *job, const int planes[HX_MAX_ARRAYS], const real *memory) {
  for (int a = 0; a < HX_MAX_ARRAYS; memory += (int64_t)planes[a++] * POINTS)
    job->arrays[a] = (hx_plane_array){.data = memory, .plane_stride = POINTS, .point_stride = 1};
}

static void compare(hx_native *native, const real *got, const real *expected, int64_t length) {
  for (int64_t i = 0; i < length && hx_ok(native->device.report); i++)
    if (!hx_trial_agrees(got[i], expected[i]))
      hx_fail(native->device.report, HX_ERROR_DEVICE,
              "%s miscompiles this form for %s: on trial it gives %a, where the interpreter gives %a",
              native->target.toolchain, native->target.architecture, (double)got[i], (double)expected[i]);
}

void HX_TYPED(hx_try_program)(hx_native *native, hx_driver_kernel *kernel, const hx_code *code) {
  hx_report *report = native->device.report;
  int planes[HX_MAX_ARRAYS];
  bool is_written[HX_MAX_ARRAYS];
  hx_survey_arrays(code, planes, is_written);
  int64_t length = 0;
  for (int a = 0; a < HX_MAX_ARRAYS; a++) length += (int64_t)planes[a] * POINTS;
  const size_t bytes = (size_t)length * sizeof(real);
  real *expected = hx_allocate(report, 2 * length + code->registers, sizeof(real));
  real *on_device = expected ? hx_driver_allocate(native->driver, bytes) : NULL;
  if (on_device) {
    real *got = expected + length, *registers = got + length;
    hx_program_job job = {.code = *code, .elements = 1, .points = POINTS};
    for (int64_t i = 0; i < length; i++) expected[i] = hx_trial_input(i / POINTS, (int)(i % POINTS));
    hx_driver_copy(native->driver, native->device.stream, HX_TO_DEVICE, on_device, expected, bytes);
    lay_out(&job, planes, on_device);
    hx_launch_kernel(native, kernel, hx_divide_up(POINTS, HX_PROGRAM_THREADS), &job);
    lay_out(&job, planes, expected);
    for (int i = 0; i < POINTS; i++) hx_program_at(&job, code->host, registers, 1, i);
    if (hx_ok(report))
      hx_driver_copy(native->driver, native->device.stream, HX_TO_HOST, got, on_device, bytes);
    compare(native, got, expected, length);
    hx_driver_release(native->driver, on_device);
  }
  hx_free(expected);
}
