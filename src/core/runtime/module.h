// The optional parts that are loaded at run time, as libhexact_NAME.so. A module stays loaded, since GPU
// runtimes do not survive being unloaded.
#ifndef HX_CORE_RUNTIME_MODULE_H
#define HX_CORE_RUNTIME_MODULE_H

#include "core/runtime/report.h"

// For a message on a module that is missing.
#define HX_MODULE_PLACES                                                                                     \
  "in HEXACT_MODULE_DIR, beside the library, in " HX_INSTALLED_MODULE_DIR " or on the loader's path"

// The table that a module exports as `symbol`, which starts with its HX_INTERFACE. NULL if the module is
// missing, which is the caller's to report, or if it is unusable, which is reported as `failure`.
const void *hx_module_load(hx_report *report, hx_status failure, const char *name, const char *symbol);

#endif
