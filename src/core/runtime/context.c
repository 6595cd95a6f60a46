#include "core/runtime/agreement.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NAME or NAME:N, or nothing.
static bool is_strategy(const char *text) {
  static const char *const names[] = {"point", "slab", "matrix"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    if (strncmp(text, names[i], strlen(names[i])) != 0) continue;
    const char *rest = text + strlen(names[i]);
    const size_t digits = *rest == ':' ? strspn(rest + 1, "0123456789") : 0;
    return *rest == '\0' || (digits >= 1 && digits <= 4 && rest[1 + digits] == '\0');
  }
  return *text == '\0';
}

static void pin_strategy(hx_device *device, const char *name, const char *strategy) {
  if (!strategy) strategy = "";
  if (HX_REQUIRE(device->report, is_strategy(strategy),
                 "%s is \"%s\"; it takes point, slab or matrix, with an optional :N", name, strategy))
    snprintf(device->pinned, sizeof device->pinned, "%s", strategy);
}

static void close_device(void *object) {
  hx_context *context = object;
  hx_device *device = context->device;
  if (!device) return;
  hx_device_enter(device);
  hx_arena_clear(&context->arena);
  hx_device_leave(device);
  device->backend->close(device);
  context->device = NULL;
}

static void destroy(void *object) {
  hx_context *context = object;
  close_device(context);
  if (context->transport) context->transport->close(context->transport);
}

static void open_device(hx_context *context, const char *backend) {
  if (!backend) backend = getenv("HEXACT_BACKEND");
  if (!backend || !*backend) backend = "auto";
  context->device = hx_device_open(context, backend);
  context->arena.device = context->device;
  if (!context->device) return;
  pin_strategy(context->device, "HEXACT_STRATEGY", getenv("HEXACT_STRATEGY"));
  context->threads = hx_threads_open(&context->report);
  if (context->transport) hx_threads_share(&context->threads, context->transport->host_size);
}

// With nowhere to put a context, one on the stack still tells the other ranks.
hx_status hx_context_create_on(const char *backend, hx_transport *transport, const hx_report *opening,
                               hx_context **context) {
  const fenv_t callers_mode = hx_enter_default_mode(); // probes and drivers compute
  hx_context stand_in = {.report = *opening};
  hx_report *report = &stand_in.report;
  hx_context *made = HX_GIVEN(report, context) ? hx_allocate(report, 1, sizeof *made) : NULL;
  if (context) *context = made;
  if (made)
    *made = (hx_context){{.references = 1, .context = made, .destroy = destroy}, .report = stand_in.report};
  else made = &stand_in;

  made->transport = transport;
  if (transport) {
    transport->report = &made->report;
    if (strcmp(transport->interface, HX_VERSION) != 0)
      hx_fail(&made->report, HX_ERROR_BACKEND, "hexact_mpi is version %s, not " HX_VERSION,
              transport->interface);
  }
  if (hx_ok(&made->report)) open_device(made, backend);
  if (!hx_agree(&(hx_call){.context = made, .report = &made->report})) close_device(made);
  if (made == &stand_in) destroy(made);
  fesetenv(&callers_mode);
  return made->report.status;
}

hx_status hx_context_create(const char *backend, hx_context **context) {
  return hx_context_create_on(backend, NULL, &(hx_report){0}, context);
}

static const hx_device *device_of(const hx_context *context) { return context ? context->device : NULL; }

const char *hx_context_message(const hx_context *context) {
  return context ? context->report.message : "there is no context";
}

const char *hx_context_backend(const hx_context *context) {
  return device_of(context) ? context->backend : "";
}

const char *hx_context_description(const hx_context *context) {
  return device_of(context) ? context->device->description : "";
}

const char *hx_context_strategy(const hx_context *context) {
  return device_of(context) ? context->device->strategy : "";
}

hx_memory hx_context_memory(const hx_context *context) {
  return device_of(context) ? context->device->backend->memory : HX_HOST;
}

hx_status hx_context_set_stream(hx_context *context, void *stream) {
  hx_call call;
  if (hx_begin(&call, context, __func__) && stream != context->device->stream) {
    context->device->backend->synchronize(context->device); // the two streams would share scratch arrays
    context->device->stream = stream;
  }
  return hx_end(&call);
}

hx_status hx_context_synchronize(hx_context *context) {
  hx_call call;
  if (hx_begin(&call, context, __func__)) context->device->backend->synchronize(context->device);
  return hx_end(&call);
}

hx_status hx_context_set_strategy(hx_context *context, const char *strategy) {
  hx_call call;
  if (hx_begin(&call, context, __func__)) pin_strategy(context->device, "strategy", strategy);
  return hx_end(&call);
}
