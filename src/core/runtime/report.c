#define _GNU_SOURCE // madvise
#include "core/runtime/report.h"

#include "host/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void hx_fail(hx_report *report, hx_status status, const char *format, ...) {
  if (!hx_ok(report)) return;
  report->status = status;
  size_t used = 0;
  if (report->call && (status == HX_ERROR_ARGUMENT || status == HX_ERROR_MISMATCH)) {
    const char *wrapped = strstr(report->call, "_sized"); // the caller knows the wrapper's name
    const int length = (int)(wrapped ? (size_t)(wrapped - report->call) : strlen(report->call));
    used = (size_t)snprintf(report->message, sizeof report->message, "%.*s: ", length, report->call);
  }
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(report->message + used, sizeof report->message - used, format, arguments);
  va_end(arguments);
}

// A system that overcommits would grant more than it has, and kill the program later.
static bool could_fit(size_t bytes) { return bytes < 1 << 28 || (double)bytes <= hx_host_bytes(); }

// The first touch of a page is the largest cost of set-up, and huge pages cut it. It is only advice, and may
// fail.
static void ask_for_huge_pages(char *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
  enum { HUGE_PAGE = 1 << 21 };
  const size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
  if (bytes >= 2 * (size_t)HUGE_PAGE)
    madvise(memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#else
  (void)memory, (void)bytes;
#endif
}

void *hx_reallocate(hx_report *report, void *old, int64_t count, size_t size) {
  size_t bytes = 0;
  void *memory = NULL;
  if (count >= 0 && !__builtin_mul_overflow(count, size, &bytes) && could_fit(bytes)) {
    if (bytes == 0) bytes = 1;
    memory = old ? realloc(old, bytes) : calloc(1, bytes);
    if (memory && !old) ask_for_huge_pages(memory, bytes);
  }
  if (!memory)
    hx_fail(report, HX_ERROR_MEMORY, "out of host memory: cannot allocate %.3g GB",
            1e-9 * (double)count * (double)size);
  return memory;
}

void hx_free(void *memory) { free(memory); }
