#include "files/text.h"

#include <iconv.h>
#include <string.h>

bool hx_is_text(const char *text) {
  iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
  if ((intptr_t)decoder == -1) return false;
  bool good = true;
  for (size_t left = strlen(text); good && left;) {
    wchar_t letter = 0;
    iconv(decoder, (char **)&text, &left, &(char *){(char *)&letter}, &(size_t){sizeof letter});
    good = letter >= ' ' && letter != 0xfffe && letter != 0xffff && letter <= 0x10ffff;
  }
  iconv_close(decoder);
  return good;
}

bool hx_check_name(hx_report *report, const char *name) {
  return HX_REQUIRE(report, name && *name && hx_is_text(name),
                    "a name is missing, is not UTF-8, or holds a control character");
}

void hx_write_escaped(FILE *file, const char *text, size_t length) {
  for (size_t i = 0; i < length; i++)
    if (strchr("<>&\"", text[i])) fprintf(file, "&#%d;", text[i]);
    else fputc(text[i], file);
}

const char *hx_file_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

bool hx_check_written(hx_report *report, const char *path, const char *cause) {
  if (cause) hx_fail(report, HX_ERROR_FILE, "cannot write %s: %s", path, cause);
  return !cause;
}
