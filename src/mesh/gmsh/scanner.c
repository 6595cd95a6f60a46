#include "mesh/gmsh/scanner.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static void skip_blanks(hx_scanner *s) {
  while (is_blank(s->bytes[s->at])) s->at++;
  s->last = s->at;
}

static bool word_ends_at(const hx_scanner *s, int64_t at) { return at == s->size || is_blank(s->bytes[at]); }

bool hx_scan_open(hx_scanner *s, hx_report *report, const char *path, FILE *file) {
  *s = (hx_scanner){.source = hx_source_named(report, path)};
  s->source.is_gmsh = true;
  for (int64_t room = 1 << 16;; room *= 2) {
    char *grown = hx_reallocate(report, s->bytes, room + 1, 1);
    if (!grown) break;
    s->source.text = s->bytes = grown;
    s->size += (int64_t)fread(s->bytes + s->size, 1, (size_t)(room - s->size), file);
    s->bytes[s->size] = '\0';
    if (ferror(file)) hx_fail_to_read(&s->source);
    s->at = strncmp(s->bytes, "\xEF\xBB\xBF", 3) ? 0 : 3; // an editor's byte-order mark
    skip_blanks(s);
    if (feof(file) || ferror(file) || (s->at < s->size && s->bytes[s->at] != '$')) break;
  }
  s->source.size = s->size;
  return hx_ok(report);
}

static void fail_truncated(const hx_scanner *s) {
  hx_scan_fail(s, s->size, "the file ends inside $%s, so it is truncated; save or copy it again", s->section);
}

// Copies the start of the word at s->last, with '?' for what cannot be printed, and returns where it ends.
static int64_t copy_word(const hx_scanner *s, char *word, int64_t room) {
  int64_t end = s->last, used = 0;
  for (; !word_ends_at(s, end); end++)
    if (used + 1 < room)
      word[used++] = (char)(s->bytes[end] > ' ' && s->bytes[end] <= '~' ? s->bytes[end] : '?');
  word[used] = '\0';
  return end;
}

static void fail_expecting(const hx_scanner *s, const char *expected) {
  char found[32];
  if (copy_word(s, found, sizeof found) == s->size) fail_truncated(s);
  else hx_scan_fail(s, s->last, "expected %s in $%s, and found \"%s\"", expected, s->section, found);
}

static uint64_t read_raw(hx_scanner *s, int bytes) {
  if (s->size - s->at < bytes) {
    fail_truncated(s);
    return 0;
  }
  s->last = s->at;
  s->at += bytes;
  if (bytes == 4) {
    uint32_t word;
    memcpy(&word, s->bytes + s->last, sizeof word);
    return s->swapped ? __builtin_bswap32(word) : word;
  }
  uint64_t word;
  memcpy(&word, s->bytes + s->last, sizeof word);
  return s->swapped ? __builtin_bswap64(word) : word;
}

static int64_t read_decimal(hx_scanner *s, int64_t least, int64_t most, const char *expected) {
  skip_blanks(s);
  char *end = NULL;
  errno = 0;
  const int64_t value = strtoll(s->bytes + s->at, &end, 10);
  s->at = end - s->bytes;
  if (s->at > s->last && is_blank(s->bytes[s->at]) && !errno && value >= least && value <= most) return value;
  fail_expecting(s, expected);
  return 0;
}

int32_t hx_scan_int(hx_scanner *s) {
  if (!hx_scan_ok(s)) return 0;
  return s->raw ? (int32_t)read_raw(s, 4)
                : (int32_t)read_decimal(s, INT32_MIN, INT32_MAX, "a 32-bit integer");
}

static int64_t read_unsigned(hx_scanner *s, int bytes) {
  if (!hx_scan_ok(s)) return 0;
  if (!s->raw) return read_decimal(s, 0, INT64_MAX, "a count or a tag");
  const uint64_t value = read_raw(s, bytes);
  if (value <= INT64_MAX) return (int64_t)value;
  hx_scan_fail(s, s->last, "a count or a tag in $%s passes 2^63", s->section);
  return 0;
}

int64_t hx_scan_size(hx_scanner *s) { return read_unsigned(s, s->size_bytes); }

int64_t hx_scan_tag(hx_scanner *s) { return read_unsigned(s, s->tag_bytes); }

int64_t hx_scan_signed(hx_scanner *s) {
  if (!hx_scan_ok(s)) return 0;
  return s->raw ? (int64_t)read_raw(s, 8) : read_decimal(s, INT64_MIN, INT64_MAX, "an integer");
}

double hx_scan_real(hx_scanner *s) {
  double value = 0;
  if (!hx_scan_ok(s)) return 0;
  if (s->raw) {
    const uint64_t bits = read_raw(s, sizeof bits);
    memcpy(&value, &bits, sizeof value);
    return value;
  }
  skip_blanks(s);
  char *end = NULL;
  value = strtod(s->bytes + s->at, &end);
  s->at = end - s->bytes;
  if (s->at > s->last && is_blank(s->bytes[s->at])) return value;
  fail_expecting(s, "a number");
  return 0;
}

bool hx_scan_word(hx_scanner *s, const char *word) {
  skip_blanks(s);
  const size_t length = strlen(word);
  if (strncmp(s->bytes + s->at, word, length) != 0 || !word_ends_at(s, s->at + (int64_t)length)) return false;
  s->at += (int64_t)length;
  return true;
}

void hx_scan_line(hx_scanner *s) {
  while (s->bytes[s->at] != '\n' && is_blank(s->bytes[s->at])) s->at++;
  if (s->bytes[s->at] == '\n') s->at++;
}

int64_t hx_scan_name(hx_scanner *s) {
  skip_blanks(s);
  int64_t end = s->at + (int64_t)strcspn(s->bytes + s->at, "\r\n");
  if (end == s->size) fail_truncated(s);
  while (end > s->at && s->bytes[end] != '"') end--;
  if (s->bytes[s->at] != '"' || end == s->at) {
    fail_expecting(s, "a name in double quotes");
    return 0;
  }
  s->bytes[end] = '\0';
  s->at = end + 1;
  return s->last + 1;
}

bool hx_scan_begin_section(hx_scanner *s) {
  // Like Gmsh, pass over stray text between sections.
  for (skip_blanks(s); hx_scan_ok(s) && s->at < s->size; skip_blanks(s)) {
    if (s->bytes[s->at] == '$') {
      s->last++;
      s->at = copy_word(s, s->section, sizeof s->section);
      hx_scan_line(s);
      return true;
    }
    while (s->at < s->size && s->bytes[s->at] != '\n') s->at++;
  }
  return false;
}

void hx_scan_end_section(hx_scanner *s, bool skip) {
  char closing[sizeof s->section + 4];
  const bool is_of_format_1 = !strcmp(s->section, "NOD") || !strcmp(s->section, "ELM");
  snprintf(closing, sizeof closing, "$%s%s", is_of_format_1 ? "END" : "End", s->section);
  s->raw = false;
  while (hx_scan_ok(s) && !hx_scan_word(s, closing)) {
    if (!skip || s->at == s->size) {
      fail_expecting(s, closing);
      return;
    }
    const char *next = memchr(s->bytes + s->at + 1, '$', (size_t)(s->size - s->at - 1));
    s->at = next ? next - s->bytes : s->size;
  }
}
