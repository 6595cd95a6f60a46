// Errors and progress on standard error, and records on standard output.
#include "cli.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

bool was_launched(void) {
  return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMI_SIZE") || getenv("PMIX_RANK");
}

void remark(const char *format, ...) {
  if (!is_first_rank()) return;
  clear_progress();
  va_list arguments;
  va_start(arguments, format);
  fputs("hexact: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
}

void refuse(const char *format, ...) {
  char message[4096];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  end_with_error(EXIT_BAD_INPUT, message);
}

const char *cause_of(const hx_context *context) {
  const char *message = hx_context_message(context), *colon = strstr(message, ": ");
  return colon && strncmp(message, "hx_", 3) == 0 ? colon + 2 : message;
}

void require(hx_context *context, hx_status status) {
  if (status == HX_SUCCESS) return;
  for (const char *text; (text = hx_context_next_warning(context));) warn("%s", text);
  end_with_error(status == HX_ERROR_MISMATCH ? EXIT_CHECK_FAILED : EXIT_BAD_INPUT,
                 context ? hx_context_message(context) : hx_status_name(status));
}

bool progress_is_shown(void) { return is_first_rank() && isatty(STDERR_FILENO); }

void show_progress(const char *format, ...) {
  if (!progress_is_shown()) return;
  clear_progress();
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
}

void clear_progress(void) {
  if (progress_is_shown()) fputs("\r\033[K", stderr);
}

// Writes ASCII alone. Each byte that is not part of a UTF-8 character becomes U+FFFD.
static void write_json_string(const char *text) {
  putchar('"');
  for (size_t left = strlen(text); left > 0;) {
    wchar_t wide = 0;
    size_t used = mbrtowc(&wide, text, left, &(mbstate_t){0});
    unsigned code = (unsigned)wide;
    if (used > left || code > 0x10FFFF) {
      code = 0xFFFD;
      used = 1;
    }
    if (code == '"' || code == '\\') printf("\\%c", code);
    else if (code >= ' ' && code <= '~') putchar((int)code);
    else if (code <= 0xFFFF) printf("\\u%04x", code);
    else printf("\\u%04x\\u%04x", 0xD800 + ((code - 0x10000) >> 10), 0xDC00 + (code & 0x3FF));
    text += used;
    left -= used;
  }
  putchar('"');
}

static void put_key(record *out, const char *key) {
  if (out->fields == 0) clear_progress();
  if (out->json) printf("%s\"%s\": ", out->fields > 0 ? ", " : "{", key);
  else printf("%s%-*s", out->fields > 0 ? "\n" : "", 15 + out->indent, key);
  out->fields++;
}

void put_text(record *out, const char *key, const char *text) {
  put_key(out, key);
  if (text && out->json) write_json_string(text);
  else fputs(text ? text : "null", stdout);
}

void put_texts(record *out, const char *key, text_list texts) {
  put_key(out, key);
  putchar('[');
  for (int i = 0; i < texts.count; i++) {
    if (i > 0) fputs(", ", stdout);
    write_json_string(texts.items[i]);
  }
  putchar(']');
}

void put_integer(record *out, const char *key, int64_t value) {
  put_key(out, key);
  printf("%" PRId64, value);
}

static void write_real(const record *out, double value, int digits) {
  if (out->json && !isfinite(value)) fputs("null", stdout);
  else printf("%.*g", digits, isnan(value) ? fabs(value) : value); // a NaN's sign depends on the machine
}

void put_real(record *out, const char *key, double value) {
  put_key(out, key);
  write_real(out, value, 17);
}

void put_measurement(record *out, const char *key, double value) {
  put_key(out, key);
  write_real(out, value, 5);
}

static void write_tensor(const record *out, const tensor *t) {
  const int rank = t->item.rank, columns = t->item.extents[1];
  if (!t->values) {
    fputs("null", stdout);
    return;
  }
  printf("%.*s", rank, "[[");
  for (int i = 0; i < t->item.length; i++) {
    if (i > 0) fputs(rank == 2 && i % columns == 0 ? "], [" : ", ", stdout);
    write_real(out, t->values[i], 17);
  }
  printf("%.*s", rank, "]]");
}

void put_tensors(record *out, const char *key, const tensor *tensors, int count) {
  if (out->json) {
    put_key(out, key);
    putchar('{');
  }
  for (int n = 0; n < count; n++) {
    if (out->json) {
      if (n > 0) fputs(", ", stdout);
      write_json_string(tensors[n].item.name);
      fputs(": ", stdout);
    } else {
      put_key(out, n == 0 ? key : "");
      printf("%s = ", tensors[n].item.name);
    }
    write_tensor(out, &tensors[n]);
  }
  if (out->json) putchar('}');
}

void put_tensor_list(record *out, const char *key, const tensor *tensors, int count) {
  if (!out->json) {
    put_tensors(out, key, tensors, count);
    return;
  }
  put_key(out, key);
  putchar('[');
  for (int n = 0; n < count; n++) {
    if (n > 0) fputs(", ", stdout);
    write_tensor(out, &tensors[n]);
  }
  putchar(']');
}

void put_reals(record *out, const char *key, const double *values, int count) {
  put_key(out, key);
  write_tensor(out, &(tensor){{.rank = 1, .length = count}, (double *)values});
}

static void write_json_group(const hx_mesh_group *group) {
  fputs("{\"name\": ", stdout);
  if (group->name) write_json_string(group->name);
  else fputs("null", stdout);
  if (group->number >= 0) printf(", \"number\": %" PRId64, group->number);
  else fputs(", \"number\": null", stdout);
  printf(", \"dimension\": %d, \"size\": %" PRId64 "}", group->dimension, group->size);
}

void put_groups(record *out, const char *key, const hx_mesh_group *groups, int64_t count) {
  put_key(out, key);
  fputs(out->json ? "[" : count ? "dimension        size  number  name" : "none", stdout);
  for (const hx_mesh_group *group = groups; group < groups + count; group++) {
    if (out->json) {
      if (group > groups) fputs(", ", stdout);
      write_json_group(group);
      continue;
    }
    char number[24] = "-";
    if (group->number >= 0) snprintf(number, sizeof number, "%" PRId64, group->number);
    put_key(out, "");
    printf("%9d  %10" PRId64 "  %6s  %s", group->dimension, group->size, number,
           group->name ? group->name : "-");
  }
  if (out->json) putchar(']');
}

void put_truth(record *out, const char *key, bool value) {
  put_key(out, key);
  fputs(value ? "true" : "false", stdout);
}

void put_digest(record *out, const char *key, uint64_t digest) {
  char text[17];
  snprintf(text, sizeof text, "%016" PRIx64, digest);
  put_text(out, key, text);
}

void end_record(record *out) {
  puts(out->json ? "}" : "");
  out->fields = 0;
  if (fflush(stdout) != 0 || ferror(stdout)) refuse("cannot write the output: %s", strerror(errno));
}

double wall_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
