#include "host/names.h"

#include <iconv.h>
#include <stddef.h>
#include <stdint.h>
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

const char *hx_file_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}
