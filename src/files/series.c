#include "files/series.h"
#include "files/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define LIST_END "</Collection>"

static const char empty[] = "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n"
                            "<Collection>\n" LIST_END "\n</VTKFile>\n";

static char *read_text(hx_report *report, const char *path) {
  enum { LONGEST = 1 << 28 };
  struct stat status = {0};
  const char *cause = stat(path, &status) != 0   ? (errno == ENOENT ? NULL : strerror(errno))
                      : !S_ISREG(status.st_mode) ? "it is not a plain file"
                      : status.st_size > LONGEST ? "it is longer than 2^28 bytes"
                                                 : NULL;
  const size_t size = (size_t)status.st_size;
  char *text = hx_check_written(report, path, cause) ? hx_allocate(report, 1, size + sizeof empty) : NULL;
  if (!text || size == 0) return text ? memcpy(text, empty, sizeof empty) : NULL;
  FILE *file = fopen(path, "rb");
  if (!file || fread(text, 1, size, file) != size)
    hx_fail(report, HX_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
  if (file) fclose(file);
  return text;
}

// Where the value of a tag's attribute starts, or NULL.
static const char *attribute(const char *tag, const char *end, const char *name) {
  const size_t length = strlen(name);
  for (const char *c = tag; c + length + 3 < end; c++)
    if (isspace((unsigned char)*c) && strncmp(c + 1, name, length) == 0 && c[length + 1] == '=' &&
        strchr("\"'", c[length + 2]))
      return c + length + 3;
  return NULL;
}

// The 12 of x_000012.vtu, up to the quote that ends it; or -1.
static int64_t number_in(const char *name) {
  int64_t number = -1;
  for (const char *c = name; *c && *c != name[-1]; c++)
    if (*c == '_' && isdigit((unsigned char)c[1])) number = strtoll(c + 1, NULL, 10);
  return number < INT32_MAX ? number : -1;
}

// Returns false if the text is not such a list.
static bool drop_steps(hx_series *series, double time) {
  char *out = series->text;
  const char *in = out;
  for (const char *tag; (tag = strstr(in, "<DataSet"));) {
    const char *end = tag + strcspn(tag, ">") + 1;
    if (end[-1] != '>' || end[-2] != '/') return false;
    const char *when = attribute(tag, end, "timestep"), *name = attribute(tag, end, "file");
    char *rest = NULL;
    const double own_time = when ? strtod(when, &rest) : (double)NAN;
    if (!name || !isfinite(own_time) || rest == when || *rest != when[-1]) return false;
    const bool stays = own_time < time;
    if (stays && number_in(name) >= series->number) series->number = number_in(name) + 1;
    series->drops |= !stays;
    const size_t kept = (size_t)((stays ? end : tag) - in);
    out = (char *)memmove(out, in, kept) + kept;
    in = stays ? end : end + strspn(end, " \t\r\n");
  }
  memmove(out, in, strlen(in) + 1);
  const char *list_end = strstr(series->text, LIST_END);
  return list_end && strstr(list_end, "</VTKFile>");
}

hx_series hx_series_open(hx_report *report, const char *path, double time) {
  hx_series series = {.text = read_text(report, path)};
  if (hx_ok(report) && !drop_steps(&series, time))
    hx_check_written(report, path, "it is there already, but is no whole list of time steps: move it away");
  return series;
}

void hx_series_write(FILE *file, const hx_series *series, double time, const char *name) {
  const char *end = strstr(series->text, LIST_END);
  fwrite(series->text, 1, (size_t)(end - series->text), file);
  if (name) {
    fprintf(file, "<DataSet timestep=\"%.17g\" file=\"", time);
    hx_write_escaped(file, name, strlen(name));
    fputs("\"/>\n", file);
  }
  fputs(end, file);
}
