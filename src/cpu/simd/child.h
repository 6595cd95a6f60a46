// Runs another program from inside the caller's process, which may have threads, may ignore SIGCHLD or reap
// every child, and must see nothing on its streams.
#ifndef HX_CPU_SIMD_CHILD_H
#define HX_CPU_SIMD_CHILD_H

#include "core/runtime/report.h"

#include <limits.h>

// The file that a name stands for, as a shell would find it. False if there is none that can be run.
bool hx_find_program(const char *name, char path[PATH_MAX]);

double hx_clock(void); // in seconds

typedef enum {
  HX_CHILD_ENDED, // with the status 0, or with one that the caller's process took
  HX_CHILD_FAILED,
  HX_CHILD_KILLED // at the deadline, with all that it had started
} hx_child_fate;

typedef struct {
  hx_child_fate fate;
  char output[4096]; // the start of it, or why it could not be run
} hx_child;

// With no shell and no input, and with `folder` for its temporary files. arguments[0] is its path.
hx_child hx_run_child(hx_report *report, const char *const arguments[], const char *folder, double deadline);

#endif
