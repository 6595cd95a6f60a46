// hip/driver.c on a mock of the runtime's device management, which takes the place of the library's.
#include "native/driver.h"
#include "support.h"

#include <hip/hip_runtime_api.h>
#include <stdio.h>

static const char *const architectures[] = {"gfx90a:sramecc+:xnack-", "gfx942", "gfx908", "gfx1030"};
static int current;

hipError_t hipGetDeviceCount(int *count) { return *count = COUNT(architectures), hipSuccess; }
hipError_t hipRuntimeGetVersion(int *runtimeVersion) { return *runtimeVersion = 1, hipSuccess; }
hipError_t hipGetDevice(int *deviceId) { return *deviceId = current, hipSuccess; }
hipError_t hipSetDevice(int deviceId) { return current = deviceId, hipSuccess; }

hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId) {
  *prop = (hipDeviceProp_t){.warpSize = deviceId == 3 ? 32 : 64, .sharedMemPerBlock = 160 << 10};
  snprintf(prop->gcnArchName, sizeof prop->gcnArchName, "%s", architectures[deviceId]);
  return hipSuccess;
}

static void the_target_follows_the_architecture(void **state) {
  (void)state;
  hx_report report = {0};
  hx_target target;
  for (int n = 0; n < COUNT(architectures); n++) {
    hx_driver_close(hx_driver_open(&report, n, &target));
    assert_string_equal(target.architecture, architectures[n]);
    assert_int_equal(target.warp, n == 3 ? 32 : 64);
    assert_int_equal(target.shared_bytes, 64 << 10);
    assert_int_equal(target.matrix[HX_F64] + target.matrix[HX_F32], n < 2 ? 2 : 0);
    assert_false(target.measured);
  }
  assert_null(hx_driver_open(&report, 4, &target));
  assert_string_equal(report.message, "there is no device 4; the driver sees 4");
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
                                     cmocka_unit_test(each_level_restores_the_callers_device)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
