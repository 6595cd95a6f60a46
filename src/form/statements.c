// Parses the statements. No keyword is reserved: a line whose second token is `=` defines a name.
#include "form/parser.h"

typedef struct {
  const char *word;
  void (*parse)(hx_parser *p);
  hx_statement_kind kind;
  hx_form_kind item; // if it declares one
} keyword;

// The statement in progress.
static hx_statement *statement_of(const hx_parser *p) {
  return &p->script->statements[p->script->statement_count];
}
static hx_wording *wording_of(const hx_parser *p) { return &p->syntax->wordings[p->script->statement_count]; }

// NULL after a failure.
static const hx_token *expect_name(hx_parser *p) {
  if (hx_sees_kind(p, HX_TOKEN_NAME)) return p->next++;
  if (hx_sees(p, "and") || hx_sees(p, "or") || hx_sees(p, "not"))
    HX_REFUSE(p, p->next, "`%s` is reserved, and cannot be a name", p->next->word);
  hx_refuse_next(p, "a name");
  return NULL;
}

static bool is_result(const hx_parser *p) { return statement_of(p)->kind >= HX_STATEMENT_INTEGRAL; }

// Where the definition of the statement's name is noted. Results have a namespace of their own.
static int *definition_of_name(const hx_parser *p) {
  hx_meaning *meaning = &p->meanings[wording_of(p)->name->symbol];
  return is_result(p) ? &meaning->result : &meaning->statement;
}

static void parse_new_name(hx_parser *p) {
  const hx_token *name = wording_of(p)->name = expect_name(p);
  const int earlier = name ? *definition_of_name(p) : 0;
  if (earlier)
    HX_REFUSE(p, name, "%s%s is already defined on line %d", is_result(p) ? "the result " : "",
              hx_token_phrase(name).text,
              hx_line_at(p->syntax, p->syntax->wordings[earlier - 1].name->offset));
}

static void parse_subscripts(hx_parser *p) {
  while (hx_accept(p, "[")) {
    if (++wording_of(p)->subscripts > 2) HX_REFUSE(p, p->next - 1, "a value has at most two subscripts");
    hx_parse_expression(p);
    if (hx_sees(p, ",")) HX_REFUSE(p, p->next, "two subscripts are written `[i][j]`");
    hx_expect(p, "]");
  }
}

static void parse_value(hx_parser *p, const char *sign) {
  hx_expect(p, sign);
  wording_of(p)->value = p->next;
  hx_parse_expression(p);
}

// [on [cells | faces] GROUPS [from GROUPS]]
static void parse_place(hx_parser *p) {
  if (!hx_accept(p, "on")) return;
  hx_script_place place = {.kind = HX_AS_GROUPED};
  if (hx_accept(p, "cells")) place.kind = HX_AS_CELLS;
  else if (hx_accept(p, "faces")) place.kind = HX_AS_FACES;
  wording_of(p)->place = p->next;
  place.on = hx_parse_groups(p);
  if (hx_sees(p, "from") && (place.kind == HX_AS_CELLS || statement_of(p)->kind == HX_STATEMENT_FIX))
    HX_REFUSE(p, p->next, "`from` picks the side of faces, and has no meaning %s",
              place.kind == HX_AS_CELLS ? "on cells" : "in a `fix`");
  if (hx_accept(p, "from")) place.from = hx_parse_groups(p);
  statement_of(p)->place = hx_find_place(p, p->script->places, &p->script->place_count, place);
}

static void refuse_place(hx_parser *p) {
  if (hx_sees(p, "on"))
    HX_REFUSE(p, p->next, "`%s` covers every cell, and takes no `on`", wording_of(p)->start->word);
}

// ---- What follows each keyword

static void parse_definition(hx_parser *p) {
  parse_new_name(p);
  parse_value(p, "=");
}

static void parse_declaration(hx_parser *p) {
  parse_new_name(p);
  parse_subscripts(p);
  if (hx_sees(p, ",")) HX_REFUSE(p, p->next, "each name needs a declaration of its own");
}

static void parse_field(hx_parser *p) {
  hx_declaration *item = &p->script->items[statement_of(p)->item];
  parse_declaration(p);
  if (hx_accept(p, "at")) {
    if (hx_accept(p, "points")) item->kind = HX_FORM_POINT_FIELD;
    else if (!hx_accept(p, "nodes")) hx_refuse_next(p, "`points` or `nodes`");
  } else if (hx_accept(p, "per")) {
    hx_expect(p, "element");
    item->kind = HX_FORM_ELEMENT_FIELD;
  } else if (!hx_sees_kind(p, HX_TOKEN_END)) {
    hx_refuse_next(p, "`at points`, `per element` or the end of the line");
  }
}

static void parse_param(hx_parser *p) {
  parse_declaration(p);
  parse_value(p, "=");
}

static void parse_def(hx_parser *p) {
  parse_new_name(p);
  hx_expect(p, "(");
  const hx_token *first = p->next;
  if (!hx_sees(p, ")")) do {
      const hx_token *name = expect_name(p);
      if (!name) return;
      int *parameter = &p->meanings[name->symbol].parameter;
      if (*parameter) HX_REFUSE(p, name, "%s is already a parameter", hx_token_phrase(name).text);
      *parameter = ++wording_of(p)->parameters;
    } while (hx_accept(p, ","));
  const hx_token *end = p->next;
  hx_expect(p, ")");
  parse_value(p, "=");
  for (const hx_token *t = first; t < end; t++) p->meanings[t->symbol].parameter = 0;
}

static void parse_integrand(hx_parser *p) {
  parse_place(p);
  parse_value(p, ":");
}

static void parse_global_result(hx_parser *p) {
  if (hx_sees(p, "on") && (p->next[1].kind == HX_TOKEN_STRING || p->next[1].kind == HX_TOKEN_NUMBER ||
                           !strcmp(p->next[1].word, "boundary")))
    HX_REFUSE(p, p->next, "the result needs a name before `on`");
  parse_new_name(p);
  parse_integrand(p);
}

static void parse_output(hx_parser *p) {
  parse_new_name(p);
  refuse_place(p);
  parse_value(p, ":");
}

// u, u[i] or u[i][j]
static void parse_components(hx_parser *p) {
  const hx_token *name = expect_name(p);
  if (!name) return;
  const int declaration = p->meanings[name->symbol].statement - 1;
  const int item = declaration < 0 ? -1 : p->script->statements[declaration].item;
  if (declaration < 0) hx_refuse_unknown_name(p, name);
  if (item < 0 || p->script->items[item].kind != HX_FORM_UNKNOWN)
    HX_REFUSE(p, name, "`%s` takes an unknown, and %s is not one", wording_of(p)->start->word,
              hx_token_phrase(name).text);
  statement_of(p)->item = item;
  parse_subscripts(p);
}

static void parse_fix(hx_parser *p) {
  parse_components(p);
  if (!hx_sees(p, "on")) hx_refuse_next(p, "`on` and a group");
  parse_integrand(p);
}

static void parse_start(hx_parser *p) {
  parse_components(p);
  refuse_place(p);
  parse_value(p, ":");
}

static const keyword keywords[] = {
    {"unknown", parse_declaration, HX_STATEMENT_DECLARATION, HX_FORM_UNKNOWN},
    {"test", parse_declaration, HX_STATEMENT_DECLARATION, HX_FORM_TEST},
    {"field", parse_field, HX_STATEMENT_DECLARATION, HX_FORM_NODAL_FIELD},
    {"param", parse_param, HX_STATEMENT_DECLARATION, HX_FORM_PARAM},
    {.word = "def", .parse = parse_def, .kind = HX_STATEMENT_FUNCTION},
    {.word = "residual", .parse = parse_integrand, .kind = HX_STATEMENT_RESIDUAL},
    {.word = "energy", .parse = parse_integrand, .kind = HX_STATEMENT_ENERGY},
    {.word = "fix", .parse = parse_fix, .kind = HX_STATEMENT_FIX},
    {.word = "start", .parse = parse_start, .kind = HX_STATEMENT_START},
    {"integral", parse_global_result, HX_STATEMENT_INTEGRAL, HX_FORM_GLOBAL_RESULT},
    {"maximum", parse_global_result, HX_STATEMENT_MAXIMUM, HX_FORM_GLOBAL_RESULT},
    {"minimum", parse_global_result, HX_STATEMENT_MINIMUM, HX_FORM_GLOBAL_RESULT},
    {"points", parse_output, HX_STATEMENT_POINTS, HX_FORM_POINT_RESULT},
    {"nodes", parse_output, HX_STATEMENT_NODES, HX_FORM_NODAL_RESULT},
};

// NULL after a failure.
static const keyword *parse_keyword(hx_parser *p) {
  static const keyword none = {.parse = parse_definition, .kind = HX_STATEMENT_DEFINITION};
  const hx_token *first = p->next;
  if (!strcmp(first[1].word, "=")) return &none;
  hx_spelling search = {.wrong = first->word};
  for (size_t n = 0; n < sizeof keywords / sizeof *keywords; n++)
    if (hx_accept(p, keywords[n].word)) return &keywords[n];
  for (size_t n = 0; n < sizeof keywords / sizeof *keywords; n++) hx_try_spelling(&search, keywords[n].word);

  if (first->kind != HX_TOKEN_NAME)
    HX_REFUSE(p, first, "no statement starts with %s, and the last one goes on only while a bracket is open",
              hx_token_phrase(first).text);
  else if (!strcmp(first[1].word, "("))
    HX_REFUSE(p, first, "a function is defined as `def name(a, b) = ...`");
  else if (!strcmp(first[1].word, "[")) HX_REFUSE(p, first, "a name is defined whole, as `name = [a, b]`");
  else
    HX_REFUSE(p, first, "unknown statement %s%s", hx_token_phrase(first).text,
              hx_spelling_phrase(&search).text);
  return NULL;
}

static void parse_statement(hx_parser *p) {
  hx_script *script = p->script;
  hx_statement *statement = statement_of(p);
  hx_wording *wording = wording_of(p);
  *wording = (hx_wording){.start = p->next, .first_step = p->syntax->step_count};
  const keyword *key = parse_keyword(p);
  if (!key) return;
  *statement = (hx_statement){.kind = key->kind, .item = -1};
  if (key->kind != HX_STATEMENT_DEFINITION && key->kind != HX_STATEMENT_FUNCTION &&
      ++p->actions > HX_MAX_ACTIONS)
    HX_REFUSE(p, wording->start, "a form may have at most %d statements besides its definitions",
              HX_MAX_ACTIONS);
  const bool declares = key->kind == HX_STATEMENT_DECLARATION || is_result(p);
  if (declares) {
    statement->item = script->item_count++;
    script->items[statement->item] = (hx_declaration){
        .name = p->next->word, .kind = key->item, .statement = script->statement_count, .test = -1};
  }

  key->parse(p);
  if (!hx_sees_kind(p, HX_TOKEN_END))
    hx_refuse_next(p, wording->value ? "an operator or the end of the line" : "the end of the line");
  if (!hx_ok(p->report)) return;
  wording->end_step = p->syntax->step_count;
  if (wording->name) *definition_of_name(p) = script->statement_count + 1;
  script->statement_count++;
}

void hx_parse_statements(hx_report *report, hx_script *script) {
  hx_syntax *syntax = script->syntax;
  const hx_token *end = syntax->tokens + syntax->token_count;
  int lines = 0, brackets = 0; // bound the statements and the calls of `inside`
  for (const hx_token *t = syntax->tokens; t + 1 < end; t++) {
    lines += t->kind != HX_TOKEN_END && t[1].kind == HX_TOKEN_END;
    brackets += *t->word == '(';
  }
  script->statements = hx_allocate(report, lines, sizeof *script->statements);
  script->items = hx_allocate(report, lines, sizeof *script->items);
  script->places = hx_allocate(report, lines + 1, sizeof *script->places);
  script->insides = hx_allocate(report, brackets, sizeof *script->insides);
  syntax->wordings = hx_allocate(report, lines, sizeof *syntax->wordings);
  syntax->steps = hx_allocate(report, syntax->token_count, sizeof *syntax->steps);
  syntax->groups = hx_allocate(report, syntax->token_count, sizeof *syntax->groups);
  hx_parser p = {.report = report, .script = script, .syntax = syntax, .next = syntax->tokens};
  p.meanings = hx_allocate(report, syntax->token_count, sizeof *p.meanings);
  script->place_count = 1;

  for (; p.next < end && hx_ok(report); p.next++)
    if (p.next->kind != HX_TOKEN_END) parse_statement(&p);
  hx_free(p.meanings);
}
