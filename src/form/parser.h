// What statements.c and expressions.c share. After a failure no token matches, so every loop ends.
#ifndef HX_FORM_PARSER_H
#define HX_FORM_PARSER_H

#include "form/syntax.h"

#include <string.h>

// What a word means so far. Each is 1 + a number, or 0 for nothing.
typedef struct {
  int statement, result; // the statements that define it as a name and as a result
  int parameter;         // of the def in progress
} hx_meaning;

typedef struct {
  hx_report *report;
  hx_script *script;
  hx_syntax *syntax;
  const hx_token *next;
  hx_meaning *meanings; // [symbol]
  int depth, actions;
} hx_parser;

#define HX_REFUSE(p, token, ...) hx_fail_at((p)->report, (p)->syntax, (token)->offset, __VA_ARGS__)

static inline bool hx_sees_kind(const hx_parser *p, hx_token_kind kind) {
  return hx_ok(p->report) && p->next->kind == kind;
}

static inline bool hx_sees(const hx_parser *p, const char *word) {
  return (hx_sees_kind(p, HX_TOKEN_NAME) || hx_sees_kind(p, HX_TOKEN_SIGN)) && !strcmp(p->next->word, word);
}

static inline bool hx_accept(hx_parser *p, const char *word) {
  if (!hx_sees(p, word)) return false;
  p->next++;
  return true;
}

static inline void hx_refuse_next(hx_parser *p, const char *expected) {
  HX_REFUSE(p, p->next, "expected %s, but found %s", expected, hx_token_phrase(p->next).text);
}

static inline void hx_expect(hx_parser *p, const char *word) {
  if (!hx_accept(p, word))
    hx_refuse_next(p, hx_token_phrase(&(hx_token){.kind = HX_TOKEN_SIGN, .word = word}).text);
}

// Appends its steps.
void hx_parse_expression(hx_parser *p);

hx_group_words hx_parse_groups(hx_parser *p);

// The number of a place in a list, to which it is added if it is new.
int hx_find_place(hx_parser *p, hx_script_place *places, int *count, hx_script_place place);

void hx_refuse_unknown_name(hx_parser *p, const hx_token *name);

#endif
