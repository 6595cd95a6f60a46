#include "files/text.h"

#include <string.h>

bool hx_check_name(hx_report *report, const char *name) {
  return HX_REQUIRE(report, name && *name && hx_is_text(name),
                    "a name is missing, is not UTF-8, or holds a control character");
}

void hx_write_escaped(FILE *file, const char *text, size_t length) {
  for (size_t i = 0; i < length; i++)
    if (strchr("<>&\"", text[i])) fprintf(file, "&#%d;", text[i]);
    else fputc(text[i], file);
}

bool hx_check_written(hx_report *report, const char *path, const char *cause) {
  if (cause) hx_fail(report, HX_ERROR_FILE, "cannot write %s: %s", path, cause);
  return !cause;
}
