// Chooses a back end by name, and loads it if it is a module.
#include "core/runtime/context.h"
#include "core/runtime/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const hx_backend hx_cpu_backend, hx_ref_backend;

// In the order that "auto" tries them. It ends at cpu, which fails only on a bad setting that the user must
// see.
static const struct {
  const char *name;
  const hx_backend *built_in; // NULL for a module
  bool automatic;
  const char *gpu_node; // a file that the vendor's kernel driver makes where there is a GPU
} known[] = {{"cuda", .automatic = true, .gpu_node = "/dev/nvidiactl"},
             {"hip", .automatic = true, .gpu_node = "/dev/kfd"},
             {"omp", .automatic = false},
             {"cpu", &hx_cpu_backend, .automatic = true},
             {"ref", &hx_ref_backend, .automatic = false}};

enum { KNOWN = sizeof known / sizeof *known, MAX_NAME = 24 };

const char *hx_backend_name(int index) { return index >= 0 && index < KNOWN ? known[index].name : NULL; }

static int find_known(const char *name) {
  for (int i = 0; i < KNOWN; i++)
    if (strcmp(name, known[i].name) == 0) return i;
  return -1;
}

static void refuse_unknown(hx_report *report, const char *name) {
  char names[KNOWN * (MAX_NAME + 2)] = "";
  for (int i = 0; i < KNOWN; i++)
    snprintf(names + strlen(names), sizeof names - strlen(names), ", %s", known[i].name);
  hx_fail(report, HX_ERROR_BACKEND, "there is no back end \"%s\"; the names are auto%s and verify:NAME", name,
          names);
}

static const hx_backend *load_module(hx_report *report, const char *name) {
  const hx_backend *backend = hx_module_load(report, HX_ERROR_BACKEND, name, "hx_module_backend");
  if (backend) return backend;
  if (find_known(name) < 0) refuse_unknown(report, name);
  hx_fail(report, HX_ERROR_BACKEND, "libhexact_%s.so was not built, or is not " HX_MODULE_PLACES, name);
  return NULL;
}

static void put_name_before_reason(hx_report *report, const char *name) {
  const hx_report cause = *report;
  report->status = HX_SUCCESS;
  hx_fail(report, cause.status, "%s is not available: %s", name, cause.message);
}

// A negative ordinal leaves the choice open. It fails as hx_backend's open does.
static hx_device *open_named(hx_context *context, const char *name, int ordinal) {
  hx_report *report = &context->report;
  const hx_transport *transport = context->transport;
  const int index = find_known(name);
  const hx_backend *backend = index >= 0 ? known[index].built_in : NULL;
  if (!backend) backend = load_module(report, name);
  if (!backend && index >= 0 && known[index].gpu_node && access(known[index].gpu_node, F_OK) == 0)
    report->status = HX_ERROR_DEVICE;
  if (backend && ordinal < 0)
    ordinal = transport && backend->memory == HX_DEVICE ? -1 - transport->host_rank : 0;
  hx_device *device = backend ? backend->open(report, ordinal) : NULL;
  if (device) device->context = context;
  if (device && transport && backend->share_host) backend->share_host(device, transport->host_size);
  if (!device && (backend || index >= 0)) put_name_before_reason(report, name);
  return device;
}

// It passes over a GPU that is missing in silence, and one that cannot be used with a warning. A full GPU or
// a bad setting is an error.
static hx_device *open_fastest(hx_context *context, char *name, size_t name_size) {
  hx_report *report = &context->report;
  hx_device *device = NULL;
  for (int i = 0; i < KNOWN; i++) {
    if (!known[i].automatic) continue;
    *report = (hx_report){0};
    device = open_named(context, known[i].name, -1);
    snprintf(name, name_size, "%s", known[i].name);
    if (report->status == HX_ERROR_DEVICE)
      hx_warn(context, "auto passes over a GPU, since %s", report->message);
    else if (report->status != HX_ERROR_BACKEND) break;
  }
  return device;
}

static hx_device *open_plain(hx_context *context, const char *request, char *name, size_t name_size) {
  if (strcmp(request, "auto") == 0) return open_fastest(context, name, name_size);
  const size_t letters = strspn(request, "abcdefghijklmnopqrstuvwxyz0123456789_");
  const char *rest = request + letters;
  const size_t digits = *rest == ':' ? strspn(rest + 1, "0123456789") : 0;
  if (letters == 0 || letters > MAX_NAME || digits > 4 || rest[digits ? 1 + digits : 0] != '\0') {
    refuse_unknown(&context->report, request);
    return NULL;
  }
  snprintf(name, name_size, "%.*s", (int)letters, request);
  return open_named(context, name, digits ? (int)strtol(rest + 1, NULL, 10) : -1);
}

hx_device *hx_device_open(hx_context *context, const char *request) {
  static const char verify[] = "verify:";
  const size_t prefix = strncmp(request, verify, strlen(verify)) == 0 ? strlen(verify) : 0;
  memcpy(context->backend, verify, prefix);
  hx_device *device =
      open_plain(context, request + prefix, context->backend + prefix, sizeof context->backend - prefix);
  // To the caller, a device that does not open is a back end that is not available.
  if (context->report.status == HX_ERROR_DEVICE) context->report.status = HX_ERROR_BACKEND;
  return device && prefix ? hx_verify_open(device, &hx_ref_backend) : device;
}
