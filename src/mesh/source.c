#include "mesh/source.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

hx_source hx_source_named(hx_report *report, const char *name) {
  hx_source source = {.report = report};
  const size_t length = strlen(name), room = sizeof source.name - sizeof "...";
  if (length > room) snprintf(source.name, sizeof source.name, "...%s", name + length - room);
  else snprintf(source.name, sizeof source.name, "%s", name);
  return source;
}

void hx_fail_to_read(const hx_source *source) {
  char cause[128] = "";
  strerror_r(errno, cause, sizeof cause);
  hx_fail(source->report, HX_ERROR_FILE, "cannot read %s: %s", source->name, cause);
}

bool hx_refuse_mesh(const hx_source *source, int64_t place, const char *format, ...) {
  if (!hx_ok(source->report)) return false;
  char where[40] = "", cause[640];
  if (place != HX_NOWHERE) {
    int64_t line = 1;
    for (int64_t i = 0; source->text && i < place; i++) line += source->text[i] == '\n';
    snprintf(where, sizeof where, ", %s %" PRId64, source->text ? "line" : "byte",
             source->text ? line : place);
  }
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  hx_fail(source->report, HX_ERROR_MESH, "%s%s: %s", source->name, where, cause);
  return false;
}
