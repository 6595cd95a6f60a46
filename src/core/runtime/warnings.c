#include "core/runtime/context.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void hx_warn(hx_context *context, const char *format, ...) {
  hx_warnings *w = &context->warnings;
  if (w->count == HX_KEPT_WARNINGS) {
    w->waiting[w->count - 1].dropped_after++;
    return;
  }
  hx_warning *newest = &w->waiting[w->count++];
  newest->dropped_after = 0;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(newest->text, sizeof newest->text, format, arguments);
  va_end(arguments);
}

const char *hx_context_next_warning(hx_context *context) {
  if (!context) return NULL;
  hx_warnings *w = &context->warnings;
  if (w->taken.dropped_after) {
    snprintf(w->taken.text, sizeof w->taken.text,
             "%" PRId64 " more came while %d warnings were waiting, and were dropped; take them sooner",
             w->taken.dropped_after, HX_KEPT_WARNINGS);
    w->taken.dropped_after = 0;
    return w->taken.text;
  }
  if (w->count == 0) return NULL;
  w->taken = w->waiting[0];
  memmove(w->waiting, w->waiting + 1, (size_t)--w->count * sizeof *w->waiting);
  return w->taken.text;
}
