// The library's warnings and the command's own: each goes to standard error, and is kept for the report.
#include "cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST = 2048 };

static text_list given;

void warn(const char *format, ...) {
  char *text = allocate(LONGEST, 1), **items = allocate(given.count + 1, sizeof *items);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, LONGEST, format, arguments);
  va_end(arguments);
  remark("warning: %s", text);
  for (int i = 0; i < given.count; i++) items[i] = given.items[i];
  items[given.count] = text;
  free((void *)given.items);
  given = (text_list){items, given.count + 1};
}

// A warning that several ranks have is given once.
void relay_warnings(hx_context *context) {
  for (const char *own = hx_context_next_warning(context);;) {
    char text[LONGEST];
    snprintf(text, sizeof text, "%s", own ? own : "");
    const int rank = share_first_text(text, sizeof text);
    if (!*text) return;
    if (rank > 0) warn("on rank %d: %s", rank, text);
    else warn("%s", text);
    if (own && strcmp(own, text) == 0) own = hx_context_next_warning(context);
  }
}

void put_warnings(record *out) {
  if (out->json) put_texts(out, "warnings", given);
}
