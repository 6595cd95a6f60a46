// Failures and host memory. This and the disk cache are all of the core that a back-end module links.
//
// A failure is sticky, as on a stdio stream: the first one of a call is kept, kernels submitted after it do
// not run, and the call returns it. So code checks only where it would otherwise use a missing result.
#ifndef HX_CORE_RUNTIME_REPORT_H
#define HX_CORE_RUNTIME_REPORT_H

#include "hexact/common.h"

typedef struct {
  hx_status status;
  const char *call; // the public function in progress
  char message[1024];
} hx_report;

// Records a failure, unless one is recorded already. Messages on arguments and mismatches name the call.
__attribute__((format(printf, 3, 4))) void hx_fail(hx_report *report, hx_status status, const char *format,
                                                   ...);

static inline bool hx_ok(const hx_report *report) { return report->status == HX_SUCCESS; }

// The truth of a condition on the arguments. The rest is the printf message for when it is false.
#define HX_REQUIRE(report, condition, ...)                                                                   \
  ((condition) || (hx_fail(report, HX_ERROR_ARGUMENT, __VA_ARGS__), false))

#define HX_GIVEN(report, pointer) HX_REQUIRE(report, pointer, #pointer " is NULL")

// The one allocator of host memory. With old = NULL the items are zero; else it resizes, as realloc does.
// On failure it reports, returns NULL and leaves old as it was.
void *hx_reallocate(hx_report *report, void *old, int64_t count, size_t size);
void hx_free(void *memory);

static inline void *hx_allocate(hx_report *report, int64_t count, size_t size) {
  return hx_reallocate(report, NULL, count, size);
}

#endif
