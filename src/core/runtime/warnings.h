// What succeeded, but perhaps not as the user meant. A context keeps its warnings until they are taken.
#ifndef HX_CORE_RUNTIME_WARNINGS_H
#define HX_CORE_RUNTIME_WARNINGS_H

#include "hexact/common.h"

enum { HX_KEPT_WARNINGS = 16 };

typedef struct {
  char text[1024];
  int64_t dropped_after; // how many came next, and found no room
} hx_warning;

typedef struct {
  hx_warning waiting[HX_KEPT_WARNINGS]; // the oldest first
  int count;
  hx_warning taken;
} hx_warnings;

// It cannot fail and needs no call in progress, so it also serves a context that is being opened. Only this
// rank hears it.
__attribute__((format(printf, 2, 3))) void hx_warn(hx_context *context, const char *format, ...);

#endif
