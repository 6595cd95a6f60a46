// Cuts a text into tokens, matches its brackets, and explains the characters that the language lacks.
#define _GNU_SOURCE // strtod_l
#include "form/syntax.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  hx_report *report;
  hx_syntax *syntax;
  locale_t plain;                  // whose decimal mark is a point, whatever the program has set
  char *free_word;                 // in syntax->words
  int depth, open[HX_MAX_NESTING]; // the offsets of the open brackets
} scanner;

static bool starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }
static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

static const char *skip_digits(const char *at) {
  while (is_digit(*at)) at++;
  return at;
}

static const char *skip_name(const char *at) {
  while (is_letter(*at) || is_digit(*at)) at++;
  return at;
}

static int offset_of(const scanner *s, const char *at) { return (int)(at - s->syntax->text); }

static hx_token *add(scanner *s, hx_token_kind kind, const char *at, const char *end) {
  hx_token *token = &s->syntax->tokens[s->syntax->token_count++];
  const int quote = kind == HX_TOKEN_STRING;
  const size_t length = (size_t)(end - at - quote - quote);
  *token = (hx_token){.kind = kind, .offset = offset_of(s, at), .word = s->free_word};
  memcpy(s->free_word, at + quote, length);
  s->free_word += length + 1;
  return token;
}

// What other languages and word processors put in place of ours. NULL if the text starts with none of them.
static const char *advice_on(const char *at) {
  static const struct {
    const char *start, *advice;
  } known[] = {
      {"**", "a power is written `^`"},
      {"&", "write `and`"},
      {"|", "write `or`, or `abs` or `norm` for a size"},
      {"//", "a comment starts with `#`"},
      {"/*", "a comment starts with `#`"},
      {"%", "a comment starts with `#`, and there is no remainder"},
      {"'", "a group's name takes double quotes, and a transpose is `transpose(A)`"},
      {";", "each statement has a line of its own, and a matrix is `[[a, b], [c, d]]`"},
      {"\\", "a statement goes on to the next line only while a bracket is open"},
      {"?", "a choice is written `where(condition, a, b)`"},
      {"\xE2\x88\x92", "this is a Unicode minus sign: write `-`"},
      {"\xE2\x80\x93", "this is a Unicode dash: write `-` for a minus sign"},
      {"\xE2\x80\x94", "this is a Unicode dash: write `-` for a minus sign"},
      {"\xE2\x80\x9C", "this is a curly quote: write `\"`"},
      {"\xE2\x80\x9D", "this is a curly quote: write `\"`"},
      {"\xC3\x97", "this is a Unicode multiplication sign: write `*`"},
      {"\xE2\x80\x8B", "there is a zero-width space here: delete it"},
      {"\xFF\xFE", "the text is in UTF-16: save it as UTF-8"},
      {"\xFE\xFF", "the text is in UTF-16: save it as UTF-8"},
  };
  for (size_t n = 0; n < sizeof known / sizeof *known; n++)
    if (starts_with(at, known[n].start)) return known[n].advice;
  if (*at == '!' && at[1] != '=') return "write `not`, or `#` for a comment";
  return (unsigned char)*at >= 0x80 ? "only comments and quoted names may hold characters outside ASCII"
                                    : NULL;
}

static const char *scan_number(scanner *s, const char *at) {
  const char *end = skip_digits(at);
  if (*end == '.') end = skip_digits(end + 1);
  if (*end == 'e' || *end == 'E') {
    const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
    if (is_digit(*exponent)) end = skip_digits(exponent);
  }
  hx_token *token = add(s, HX_TOKEN_NUMBER, at, end);
  token->number = strtod_l(token->word, NULL, s->plain);
  if (is_letter(*end) || *end == '.')
    hx_fail_at(s->report, s->syntax, token->offset,
               "a number is written as 2, 0.5 or 1e-3, and a product needs `*`");
  if (isinf(token->number))
    hx_fail_at(s->report, s->syntax, token->offset, "this number is too large for a double");
  return end;
}

static const char *scan_name(scanner *s, const char *at) {
  const char *end = skip_name(at);
  hx_token *token = add(s, HX_TOKEN_NAME, at, end);
  if (!strcmp(token->word, "and") || !strcmp(token->word, "or") || !strcmp(token->word, "not"))
    token->kind = HX_TOKEN_SIGN;
  return end;
}

static const char *scan_string(scanner *s, const char *at) {
  const char *last = at + 1 + strcspn(at + 1, "\"\r\n");
  if (*last == '"') add(s, HX_TOKEN_STRING, at, last + 1);
  else hx_fail_at(s->report, s->syntax, offset_of(s, at), "this quote is not closed on its line");
  return last + 1;
}

static void match_bracket(scanner *s, const char *at) {
  const int offset = offset_of(s, at);
  if (*at == '(' || *at == '[') {
    if (s->depth < HX_MAX_NESTING) s->open[s->depth++] = offset;
    else hx_fail_at(s->report, s->syntax, offset, "brackets are nested more than %d deep", HX_MAX_NESTING);
  } else if (!s->depth) {
    hx_fail_at(s->report, s->syntax, offset, "this `%c` closes no bracket", *at);
  } else {
    const int open = s->open[--s->depth];
    if ((s->syntax->text[open] == '(') != (*at == ')'))
      hx_fail_at(s->report, s->syntax, offset, "this `%c` does not match the `%c` on line %d", *at,
                 s->syntax->text[open], hx_line_at(s->syntax, open));
  }
}

static const char *scan_sign(scanner *s, const char *at) {
  const char *advice = advice_on(at), *end = at + 1 + (strchr("<>=!", *at) && at[1] == '=');
  if (advice) hx_fail_at(s->report, s->syntax, offset_of(s, at), "%s", advice);
  else if (strchr("()[]", *at)) match_bracket(s, at);
  else if (*at < ' ' || *at > '~')
    hx_fail_at(s->report, s->syntax, offset_of(s, at), "unexpected control character %d", *at);
  else if (!strchr("+-*/^<>=!,:", *at))
    hx_fail_at(s->report, s->syntax, offset_of(s, at), "unexpected character `%c`", *at);
  add(s, HX_TOKEN_SIGN, at, end);
  return end;
}

static const char *scan(scanner *s, const char *at) {
  if (strchr(" \t\f\v", *at)) return at + 1;
  if (starts_with(at, "\xC2\xA0")) return at + 2; // a no-break space, from a web page
  if (*at == '#') return at + strcspn(at, "\r\n");
  if (*at == '\r' || *at == '\n') {
    if (!s->depth) add(s, HX_TOKEN_END, at, at);
    return at + 1;
  }
  if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) return scan_number(s, at);
  if (is_letter(*at)) return scan_name(s, at);
  return *at == '"' ? scan_string(s, at) : scan_sign(s, at);
}

static int compare_words(const void *left, const void *right) {
  return strcmp((*(hx_token *const *)left)->word, (*(hx_token *const *)right)->word);
}

static void number_symbols(hx_report *report, hx_syntax *syntax) {
  hx_token **sorted = hx_allocate(report, syntax->token_count, sizeof(hx_token *));
  if (!sorted) return;
  for (int t = 0; t < syntax->token_count; t++) sorted[t] = &syntax->tokens[t];
  qsort(sorted, (size_t)syntax->token_count, sizeof(hx_token *), compare_words);
  for (int t = 1; t < syntax->token_count; t++)
    sorted[t]->symbol = sorted[t - 1]->symbol + (compare_words(&sorted[t - 1], &sorted[t]) != 0);
  hx_free(sorted);
}

void hx_tokenize(hx_report *report, hx_syntax *syntax, const char *text) {
  if (starts_with(text, "\xEF\xBB\xBF")) text += 3; // a byte-order mark
  const int length = (int)strnlen(text, HX_MAX_TEXT + 1);
  if (!HX_REQUIRE(report, length <= HX_MAX_TEXT, "the form is longer than the limit of %d bytes",
                  HX_MAX_TEXT))
    return;
  syntax->text = hx_allocate(report, length + 1, 1);
  syntax->words = hx_allocate(report, 2 * length + 1, 1);
  syntax->tokens = hx_allocate(report, length + 1, sizeof *syntax->tokens);
  if (!hx_ok(report)) return;
  memcpy(syntax->text, text, (size_t)length);

  scanner s = {.report = report, .syntax = syntax, .free_word = syntax->words};
  s.plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!s.plain) {
    hx_fail(report, HX_ERROR_MEMORY, "out of host memory: cannot make a locale");
    return;
  }
  const char *end = syntax->text + length;
  for (const char *at = syntax->text; at < end && hx_ok(report);) at = scan(&s, at);
  freelocale(s.plain);
  if (s.depth) hx_fail_at(report, syntax, s.open[s.depth - 1], "this bracket is never closed");
  if (!hx_ok(report)) return;
  add(&s, HX_TOKEN_END, end, end);
  number_symbols(report, syntax);
}
