// Errors that show their place in the text, and the phrases that they are made of.
#include "form/syntax.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN = 60, LONGEST_WORD = 64 }; // bytes: on each side of an error, and of a word in a message

static bool ends_line(char c) { return c == '\n' || c == '\r'; }
static bool continues_character(char c) { return (c & 0xC0) == 0x80; } // in UTF-8

int hx_line_at(const hx_syntax *syntax, int offset) {
  int line = 1;
  for (const char *c = syntax->text; c < syntax->text + offset; c++)
    line += *c == '\n' || (*c == '\r' && c[1] != '\n');
  return line;
}

static int count_characters(const char *from, const char *to) {
  int count = 0;
  for (; from < to; from++) count += !continues_character(*from);
  return count;
}

// line 3, column 9: the message
//     the text of that line
//         ^
static void frame(hx_report *report, const hx_syntax *syntax, int offset, hx_status status,
                  const char *message) {
  const char *start = syntax->text + syntax->prefix,
             *at = offset > syntax->prefix ? syntax->text + offset : start;
  const char *line = at, *line_end = at + strcspn(at, "\r\n");
  while (line > start && !ends_line(line[-1])) line--;
  const char *from = at - line > SHOWN ? at - SHOWN : line;
  const char *to = line_end - from > SHOWN + SHOWN ? from + SHOWN + SHOWN : line_end;
  while (from < at && continues_character(*from)) from++;
  while (to > at && continues_character(*to)) to--;

  char shown[SHOWN + SHOWN + 1] = "";
  memcpy(shown, from, (size_t)(to - from));
  for (char *c = shown; *c; c++)
    if ((unsigned char)*c < ' ' || *c == 0x7F) *c = ' ';
  const char *before = from > line ? "..." : "", *after = to < line_end ? "..." : "";
  hx_fail(report, status, "line %d, column %d: %.700s\n    %s%s%s\n    %*s^", hx_line_at(syntax, offset),
          1 + count_characters(line, at), message, before, shown, after,
          (int)strlen(before) + count_characters(from, at), "");
}

__attribute__((format(printf, 5, 0))) static void fail(hx_report *report, const hx_syntax *syntax, int offset,
                                                       hx_status status, const char *format,
                                                       va_list arguments) {
  if (!hx_ok(report)) return;
  char message[sizeof report->message];
  vsnprintf(message, sizeof message, format, arguments);
  frame(report, syntax, offset, status, message);
}

void hx_fail_at(hx_report *report, const hx_syntax *syntax, int offset, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail(report, syntax, offset, HX_ERROR_ARGUMENT, format, arguments);
  va_end(arguments);
}

void hx_script_fail(hx_report *report, const hx_script *script, int statement, hx_status status,
                    const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail(report, script->syntax, script->syntax->wordings[statement].start->offset, status, format, arguments);
  va_end(arguments);
}

void hx_blame_at(hx_report *report, const hx_syntax *syntax, int offset) {
  if (hx_ok(report) || report->status == HX_ERROR_MEMORY) return;
  const hx_report cause = *report;
  hx_report empty = {.call = report->call}; // shows how a message of this kind starts
  hx_fail(&empty, cause.status, "%s", "");
  const size_t start =
      strncmp(cause.message, empty.message, strlen(empty.message)) ? 0 : strlen(empty.message);
  report->status = HX_SUCCESS;
  frame(report, syntax, offset, cause.status, cause.message + start);
}

void hx_script_blame(hx_report *report, const hx_script *script, int statement) {
  const hx_wording *wording = &script->syntax->wordings[statement];
  hx_blame_at(report, script->syntax, (wording->place ? wording->place : wording->start)->offset);
}

// ---- Spelling

static int lower_case(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }
static int least(int a, int b) { return a < b ? a : b; }

// The Damerau-Levenshtein distance, in halves of an edit. A change of case is one half.
static int edit_distance(const char *a, int m, const char *b, int n) {
  int d[LONGEST_WORD + 1][LONGEST_WORD + 1];
  for (int i = 0; i <= m; i++)
    for (int j = 0; j <= n; j++) {
      if (!i || !j) {
        d[i][j] = 2 * (i + j);
        continue;
      }
      const int change = (a[i - 1] != b[j - 1]) + (lower_case(a[i - 1]) != lower_case(b[j - 1]));
      d[i][j] = least(d[i - 1][j - 1] + change, 2 + least(d[i - 1][j], d[i][j - 1]));
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        d[i][j] = least(d[i][j], 2 + d[i - 2][j - 2]);
    }
  return d[m][n];
}

void hx_try_spelling(hx_spelling *search, const char *word) {
  const size_t m = strlen(search->wrong), n = strlen(word);
  if (m > LONGEST_WORD || n > LONGEST_WORD) return;
  const int distance = edit_distance(search->wrong, (int)m, word, (int)n);
  const bool is_close = distance <= (int)(m > n ? m : n); // at most half of the longer word differs
  if (!is_close || (search->nearest && distance >= search->distance)) return;
  search->nearest = word;
  search->distance = distance;
}

const char *hx_script_nearest(const hx_script *script, const char *name, hx_form_kind first,
                              hx_form_kind last) {
  hx_spelling search = {.wrong = name};
  for (int n = 0; n < script->item_count; n++)
    if (script->items[n].kind >= first && script->items[n].kind <= last)
      hx_try_spelling(&search, script->items[n].name);
  return search.nearest;
}

// ---- Phrases

hx_phrase hx_spelling_phrase(const hx_spelling *search) {
  hx_phrase phrase = {""};
  if (search->nearest) snprintf(phrase.text, sizeof phrase.text, ": did you mean `%s`?", search->nearest);
  return phrase;
}

hx_phrase hx_shape_phrase(hx_extents shape) {
  hx_phrase phrase = {"a scalar"};
  if (shape.rank == 1) snprintf(phrase.text, sizeof phrase.text, "a vector of %d", shape.extents[0]);
  if (shape.rank == 2)
    snprintf(phrase.text, sizeof phrase.text, "a %dx%d matrix", shape.extents[0], shape.extents[1]);
  return phrase;
}

hx_phrase hx_index_phrase(hx_extents shape) {
  hx_phrase phrase;
  snprintf(phrase.text, sizeof phrase.text, "an index into %.64s", hx_shape_phrase(shape).text);
  return phrase;
}

hx_phrase hx_token_phrase(const hx_token *token) {
  hx_phrase phrase = {"the end of the line"};
  if (token->kind == HX_TOKEN_STRING) return (hx_phrase){"a quoted name"};
  if (token->kind != HX_TOKEN_END)
    snprintf(phrase.text, sizeof phrase.text, "`%.*s`", LONGEST_WORD, token->word);
  return phrase;
}
