// A GPU's driver does not survive fork: in the child its calls fail, crash or wait for threads that are gone.
// So a GPU back end works only in the process that started its driver. That is its owner, or 0 if there is
// none.
#ifndef HX_CORE_RUNTIME_FORK_H
#define HX_CORE_RUNTIME_FORK_H

#include "core/runtime/report.h"

#include <unistd.h>

static inline bool hx_is_inherited(pid_t owner) { return owner && owner != getpid(); }

static inline bool hx_check_owner(hx_report *report, pid_t owner) {
  if (!hx_is_inherited(owner)) return true;
  hx_fail(report, HX_ERROR_DEVICE,
          "this process is a fork of one that had started the GPU's driver, which a child cannot use; "
          "fork before that, or start a new program (in Python, use multiprocessing's \"spawn\")");
  return false;
}

#endif
