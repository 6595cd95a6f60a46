// hip/driver.c on a mock of the runtime's device management, which takes the place of the library's.
#include "native/driver.h"
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const architectures[] = {"gfx90a:sramecc+:xnack-", "gfx908", "gfx1030", "gfx942",
                                            "gfx950"};
static int devices = COUNT(architectures), current, kfd_error;

// As in HIP 7, a failure stays until it is read.
static hipError_t last_error;
static hipError_t fail_with(hipError_t error) { return last_error = error; }

hipError_t hipGetLastError(void) {
  const hipError_t error = last_error;
  return last_error = hipSuccess, error;
}

hipError_t hipGetDeviceCount(int *count) {
  return (*count = devices) ? hipSuccess : fail_with(hipErrorNoDevice);
}
hipError_t hipRuntimeGetVersion(int *runtimeVersion) { return *runtimeVersion = 1, hipSuccess; }
hipError_t hipGetDevice(int *deviceId) { return *deviceId = current, hipSuccess; }
hipError_t hipSetDevice(int deviceId) { return current = deviceId, hipSuccess; }
hipError_t hipMalloc(void **ptr, size_t size) {
  return (void)ptr, (void)size, fail_with(hipErrorOutOfMemory);
}
hipError_t hipHostMalloc(void **ptr, size_t size, unsigned flags) {
  return (void)flags, hipMalloc(ptr, size);
}
hipError_t hipFree(void *ptr) { return (void)ptr, fail_with(hipErrorInvalidValue); }

hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId) {
  *prop = (hipDeviceProp_t){.warpSize = deviceId == 2 ? 32 : 64, .sharedMemPerBlock = 160 << 10};
  snprintf(prop->gcnArchName, sizeof prop->gcnArchName, "%s", architectures[deviceId]);
  return hipSuccess;
}

int access(const char *name, int type) {
  if (strcmp(name, "/dev/kfd") != 0) return faccessat(AT_FDCWD, name, type, 0);
  return (errno = kfd_error) ? -1 : 0;
}

// Those after the first three are later than some releases of hipRTC, which must then be named.
static void the_target_follows_the_architecture(void **state) {
  (void)state;
  for (int n = 0; n < COUNT(architectures); n++) {
    hx_report report = {0};
    hx_target target;
    hx_driver *driver = hx_driver_open(&report, n, &target);
    assert_true(driver || (n >= 3 && report.status == HX_ERROR_DEVICE && strstr(report.message, "hipRTC")));
    if (driver) hx_driver_close(driver);
    assert_string_equal(target.architecture, architectures[n]);
    assert_int_equal(target.warp, n == 2 ? 32 : 64);
    assert_int_equal(target.shared_bytes, 64 << 10);
    assert_int_equal(target.matrix[HX_F64] + target.matrix[HX_F32], n == 1 || n == 2 ? 0 : 2);
    assert_false(target.measured);
  }
  hx_report report = {0};
  assert_null(hx_driver_open(&report, 5, &(hx_target){0}));
  assert_string_equal(report.message, "there is no device 5; the driver sees 5");
}

static void assert_opens_as(hx_status status, const char *cause) {
  hx_report report = {0};
  assert_null(hx_driver_open(&report, -1, &(hx_target){0}));
  assert_int_equal(report.status, status);
  assert_non_null(strstr(report.message, cause));
  assert_int_equal(last_error, hipSuccess);
}

// auto warns of HX_ERROR_DEVICE.
static void a_gpu_out_of_reach_differs_from_none(void **state) {
  (void)state;
  unsetenv("HIP_VISIBLE_DEVICES"), unsetenv("ROCR_VISIBLE_DEVICES"), unsetenv("CUDA_VISIBLE_DEVICES");
  devices = 0;
  kfd_error = ENOENT;
  assert_opens_as(HX_ERROR_BACKEND, "no AMD GPU");
  kfd_error = EACCES;
  assert_opens_as(HX_ERROR_DEVICE, "join the group");
  kfd_error = 0;
  assert_opens_as(HX_ERROR_DEVICE, "a ROCm that supports it");
  setenv("ROCR_VISIBLE_DEVICES", "", 1);
  assert_opens_as(HX_ERROR_BACKEND, "the driver sees 0");
  devices = COUNT(architectures);
}

static void no_failure_is_left_as_the_callers_last_error(void **state) {
  (void)state;
  hx_report report = {0};
  hx_driver *driver = hx_driver_open(&report, 0, &(hx_target){0});
  assert_null(hx_driver_allocate(driver, 1));
  assert_int_equal(report.status, HX_ERROR_MEMORY);
  assert_int_equal(last_error, hipSuccess);
  assert_null(hx_driver_allocate_pinned(driver, 1));
  assert_int_equal(last_error, hipSuccess);
  hx_driver_release(driver, &report);
  assert_int_equal(last_error, hipSuccess);
  hx_driver_close(driver);

  last_error = hipErrorInvalidValue; // the caller's own
  hx_driver_close(hx_driver_open(&(hx_report){0}, 0, &(hx_target){0}));
  assert_int_equal(hipGetLastError(), hipErrorInvalidValue);
}

static void each_level_restores_the_callers_device(void **state) {
  (void)state;
  hx_report report = {0};
  hx_target target;
  current = 2;
  hx_driver *driver = hx_driver_open(&report, 1, &target);
  assert_int_equal(current, 2);
  hx_driver_enter(driver);
  assert_int_equal(current, 1);
  current = 3; // as a callback may
  hx_driver_enter(driver);
  hx_driver_enter(driver);
  hx_driver_leave(driver);
  assert_int_equal(current, 1);
  hx_driver_leave(driver);
  assert_int_equal(current, 3);
  current = 1;
  hx_driver_leave(driver);
  assert_int_equal(current, 2);
  hx_driver_close(driver);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_target_follows_the_architecture),
                                     cmocka_unit_test(a_gpu_out_of_reach_differs_from_none),
                                     cmocka_unit_test(no_failure_is_left_as_the_callers_last_error),
                                     cmocka_unit_test(each_level_restores_the_callers_device)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
