#define _GNU_SOURCE // dladdr
#include "core/runtime/module.h"
#include "core/runtime/backend.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char installed[] = HX_INSTALLED_MODULE_DIR;

static bool find_module(const char *name, char path[PATH_MAX]) {
  char beside[PATH_MAX] = "";
  Dl_info library;
  if (dladdr(installed, &library) && realpath(library.dli_fname, beside)) *strrchr(beside, '/') = '\0';
  const char *const folders[] = {getenv("HEXACT_MODULE_DIR"), beside, installed};
  for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
    if (folders[i] && *folders[i] &&
        snprintf(path, PATH_MAX, "%s/libhexact_%s.so", folders[i], name) < PATH_MAX &&
        access(path, F_OK) == 0)
      return true;
  return false;
}

const void *hx_module_load(hx_report *report, hx_status failure, const char *name, const char *symbol) {
  char path[PATH_MAX];
  const bool found = find_module(name, path);
  if (!found) snprintf(path, sizeof path, "libhexact_%s.so", name); // for a static program's run path
  void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  const char *cause = module ? "" : dlerror();
  if (!found && strncmp(cause, path, strlen(path)) == 0) return NULL;
  const char *const *interface = module ? (const char **)dlsym(module, symbol) : NULL;
  if (!interface) hx_fail(report, failure, "%s", module ? dlerror() : cause);
  else if (strcmp(*interface, HX_INTERFACE) != 0)
    hx_fail(report, failure, "%s is from another version of hexact (%s, not " HX_INTERFACE ")", path,
            *interface);
  return hx_ok(report) ? (const void *)interface : NULL;
}
