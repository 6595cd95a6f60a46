// What every public call does on its way in and out.
#include "core/runtime/agreement.h"

#include <pthread.h>
#include <string.h>

static bool has_forked; // spares a process that is no fork a system call in each public call
static void note_fork(void) { has_forked = true; }
__attribute__((constructor)) static void watch_for_forks(void) { pthread_atfork(NULL, NULL, note_fork); }

bool hx_begin(hx_call *call, const void *object, const char *name) {
  hx_context *context = object ? ((const hx_object *)object)->context : NULL;
  *call = (hx_call){.context = context};
  if (!context) return false;
  call->report = &context->report;
  if (!context->device) return false; // the report still says why
  if (has_forked && !hx_check_owner(call->report, context->device->owner)) return false;
  call->outer = context->call;
  call->outer_name = call->outer ? context->report.call : NULL;
  context->call = call;
  context->report.status = HX_SUCCESS;
  context->report.call = name;
  call->callers_mode = hx_enter_default_mode();
  hx_device_enter(context->device);
  return true;
}

bool hx_begin_together(hx_call *call, const void *object, const char *name) {
  const bool begun = hx_begin(call, object, name);
  call->ends_together = true;
  return begun;
}

// Temporaries are a linked list, through a header that keeps what follows it aligned.
typedef union temporary {
  union temporary *next;
  max_align_t alignment;
} temporary;

void *hx_call_allocate(hx_call *call, int64_t count, size_t size) {
  // Whole items stand in for the header, so that the allocator's own check covers overflow.
  temporary *header = hx_allocate(call->report, count + (int64_t)((sizeof *header + size - 1) / size), size);
  if (!header) return NULL;
  header->next = call->temporaries;
  call->temporaries = header;
  return header + 1;
}

void hx_call_free_since(hx_call *call, const void *mark) {
  while (call->temporaries != mark) {
    temporary *header = call->temporaries;
    call->temporaries = header->next;
    hx_free(header);
  }
}

void hx_unstage(hx_call *call) {
  hx_device *device = call->context->device;
  if (call->staged) device->backend->synchronize(device);
  for (const hx_staged *staged = call->staged; staged; staged = staged->next) {
    if (staged->written) hx_device_copy(device, HX_TO_HOST, staged->host, staged->device, staged->bytes);
    hx_device_release(device, staged->device);
  }
  call->staged = NULL;
}

hx_status hx_end(hx_call *call) {
  hx_context *context = call->context;
  if (!context) return HX_ERROR_ARGUMENT;
  if (context->call != call) return context->report.status; // it did not begin
  if (call->ends_together) hx_agree(call);
  hx_unstage(call);
  hx_call_free_since(call, NULL);
  hx_device_leave(context->device);
  fesetenv(&call->callers_mode);
  const hx_status status = context->report.status;
  context->report.status = HX_SUCCESS;
  context->report.call = call->outer_name;
  context->call = call->outer;
  return status;
}

bool hx_read_options(hx_report *report, void *options, size_t own_size, const void *given, size_t size) {
  memset(options, 0, own_size);
  if (!given) return true;
  for (size_t byte = own_size; byte < size; byte++)
    if (!HX_REQUIRE(report, ((const char *)given)[byte] == 0,
                    "the options set a field (at byte %zu) that hexact " HX_VERSION " does not have", byte))
      return false;
  memcpy(options, given, size < own_size ? size : own_size);
  return true;
}

void hx_write_results(void *given, size_t size, const void *results, size_t own_size) {
  memset(given, 0, size);
  memcpy(given, results, size < own_size ? size : own_size);
}
