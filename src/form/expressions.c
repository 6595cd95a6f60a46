// Parses an expression into postfix steps, by precedence climbing, and binds each name as it meets it.
#include "form/built_in.h"
#include "form/parser.h"

typedef enum { NO_OPERATOR, OR, AND, NOT, COMPARISON, SUM, PRODUCT, PREFIX, POWER } precedence;

static precedence precedence_of_next(const hx_parser *p) {
  static const struct {
    const char *sign;
    precedence level;
  } infix[] = {{"or", OR},        {"and", AND},       {"<", COMPARISON},  {"<=", COMPARISON},
               {">", COMPARISON}, {">=", COMPARISON}, {"==", COMPARISON}, {"!=", COMPARISON},
               {"+", SUM},        {"-", SUM},         {"*", PRODUCT},     {"/", PRODUCT},
               {"^", POWER}};
  for (size_t n = 0; n < sizeof infix / sizeof *infix; n++)
    if (hx_sees(p, infix[n].sign)) return infix[n].level;
  return NO_OPERATOR;
}

static const hx_built_in *const named_tables[] = {hx_functions, hx_matrix_functions, hx_geometric_names,
                                                  NULL};

static const hx_built_in *find_built_in(const char *name) {
  for (const hx_built_in *const *table = named_tables; *table; table++)
    for (const hx_built_in *known = *table; known->name; known++)
      if (!strcmp(known->name, name)) return known;
  return NULL;
}

// No token makes more than one step.
static void emit(hx_parser *p, hx_postfix step) {
  if (hx_ok(p->report)) p->syntax->steps[p->syntax->step_count++] = step;
}

static void emit_operator(hx_parser *p, const hx_token *sign, int count) {
  const hx_built_in *known = hx_operators;
  while (known->name && (known->count != count || strcmp(known->name, sign->word) != 0)) known++;
  emit(p, (hx_postfix){.kind = HX_STEP_BUILT_IN, .count = count, .built_in = known, .token = sign});
}

// ---- Groups

hx_group_words hx_parse_groups(hx_parser *p) {
  hx_group_word *words = p->syntax->groups + p->syntax->group_count;
  int count = 0;
  do {
    const hx_token *token = p->next;
    if (hx_sees_kind(p, HX_TOKEN_STRING)) words[count++] = (hx_group_word){.name = token->word};
    else if (hx_sees(p, "boundary")) words[count++] = (hx_group_word){.number = -1};
    else if (hx_sees_kind(p, HX_TOKEN_NUMBER) && token->number <= UINT32_MAX &&
             token->number == (uint32_t)token->number)
      words[count++] = (hx_group_word){.number = (int64_t)token->number};
    else hx_refuse_next(p, "a group: a name in double quotes, a whole number or `boundary`");
    if (hx_ok(p->report)) p->next++;
  } while (hx_accept(p, ","));
  p->syntax->group_count += count;
  return (hx_group_words){.count = count, .words = words};
}

static bool are_same_groups(hx_group_words a, hx_group_words b) {
  if (a.count != b.count) return false;
  for (int n = 0; n < a.count; n++) {
    const hx_group_word x = a.words[n], y = b.words[n];
    if (x.name && y.name ? strcmp(x.name, y.name) != 0 : x.name || y.name || x.number != y.number)
      return false;
  }
  return true;
}

int hx_find_place(hx_parser *p, hx_script_place *places, int *count, hx_script_place place) {
  for (int n = 0; n < *count; n++)
    if (places[n].kind == place.kind && are_same_groups(places[n].on, place.on) &&
        are_same_groups(places[n].from, place.from))
      return n;
  if (*count == HX_MAX_ACTIONS) HX_REFUSE(p, p->next, "a form may name at most %d places", HX_MAX_ACTIONS);
  if (!hx_ok(p->report)) return 0;
  place.statement = p->script->statement_count;
  places[*count] = place;
  return (*count)++;
}

static void parse_inside(hx_parser *p, const hx_token *name) {
  hx_expect(p, "(");
  const hx_script_place place = {.kind = HX_AS_CELLS, .on = hx_parse_groups(p)};
  hx_expect(p, ")");
  const int which = hx_find_place(p, p->script->insides, &p->script->inside_count, place);
  emit(p, (hx_postfix){.kind = HX_STEP_INSIDE, .which = which, .token = name});
}

// ---- Names

// The token of a later `name =`, or of a declaration of it, or NULL.
static const hx_token *later_definition(const hx_parser *p, const hx_token *name) {
  for (const hx_token *t = name + 1; t < p->syntax->tokens + p->syntax->token_count; t++) {
    if (t->kind != HX_TOKEN_NAME || t->symbol != name->symbol) continue;
    if (t[-1].kind == HX_TOKEN_END && !strcmp(t[1].word, "=")) return t;
    if (t[-1].kind == HX_TOKEN_NAME && t[-2].kind == HX_TOKEN_END && strcmp(t[1].word, ":") != 0) return t;
  }
  return NULL;
}

// Names that mean something elsewhere, and whose nearest spelling would mean something else.
static const struct {
  const char *name, *cure;
} foreign_names[] = {{"dx", "a statement is an integral already"},
                     {"ds", "write `residual on boundary:` for a surface integral"},
                     {"t", "for time, declare `param t = 0`"},
                     {"ln", "write `log`"},
                     {"atan", "write `atan2(a, 1)`"},
                     {"asin", "write `atan2(a, sqrt(1 - a^2))`"},
                     {"acos", "write `atan2(sqrt(1 - a^2), a)`"},
                     {"sinh", "write `(expm1(a) - expm1(-a)) / 2`"},
                     {"cosh", "write `(exp(a) + exp(-a)) / 2`"}};

void hx_refuse_unknown_name(hx_parser *p, const hx_token *name) {
  const hx_phrase quoted = hx_token_phrase(name);
  const hx_wording *current = &p->syntax->wordings[p->script->statement_count];
  const hx_token *later = later_definition(p, name);
  if (p->meanings[name->symbol].result)
    HX_REFUSE(p, name, "%s is a result, which no expression can use", quoted.text);
  if (current->name && current->name->symbol == name->symbol &&
      p->script->statements[p->script->statement_count].kind < HX_STATEMENT_INTEGRAL)
    HX_REFUSE(p, name, "%s is used in its own definition, and there is no recursion", quoted.text);
  if (later)
    HX_REFUSE(p, name, "%s is used before its definition on line %d", quoted.text,
              hx_line_at(p->syntax, later->offset));
  for (size_t n = 0; n < sizeof foreign_names / sizeof *foreign_names; n++)
    if (strcmp(name->word, foreign_names[n].name) == 0)
      HX_REFUSE(p, name, "unknown name %s: %s", quoted.text, foreign_names[n].cure);

  hx_spelling search = {.wrong = name->word};
  for (const hx_token *t = p->syntax->tokens; t < name; t++) {
    const hx_meaning *meaning = &p->meanings[t->symbol];
    if (meaning->parameter || (meaning->statement && p->syntax->wordings[meaning->statement - 1].name == t))
      hx_try_spelling(&search, t->word);
  }
  for (const hx_built_in *const *table = named_tables; *table; table++)
    for (const hx_built_in *known = *table; known->name; known++) hx_try_spelling(&search, known->name);
  hx_try_spelling(&search, "inside");
  HX_REFUSE(p, name, "unknown name %s%s", quoted.text, hx_spelling_phrase(&search).text);
}

// NOLINTBEGIN(misc-no-recursion): parse_above limits the depth

// Up to the closing bracket. Returns how many there were.
static int parse_list(hx_parser *p, const char *closing) {
  int count = 0;
  if (hx_accept(p, closing)) return 0;
  do {
    hx_parse_expression(p);
    count++;
  } while (hx_accept(p, ","));
  if (!hx_accept(p, closing))
    hx_refuse_next(p, *closing == ')' ? "an operator, `,` or `)`" : "an operator, `,` or `]`");
  return count;
}

// A parameter hides the form's names, and those hide the built-in ones.
static void parse_name(hx_parser *p) {
  const hx_token *name = p->next++;
  const hx_meaning meaning = p->meanings[name->symbol];
  hx_postfix step = {.token = name};
  bool is_function = false;
  if (meaning.parameter) {
    step.kind = HX_STEP_ARGUMENT;
    step.which = meaning.parameter - 1;
  } else if (meaning.statement) {
    step.which = meaning.statement - 1;
    is_function = p->script->statements[step.which].kind == HX_STATEMENT_FUNCTION;
    step.kind = is_function ? HX_STEP_CALL : HX_STEP_NAME;
    step.count = p->syntax->wordings[step.which].parameters;
  } else if (!strcmp(name->word, "inside")) {
    parse_inside(p, name);
    return;
  } else {
    step.kind = HX_STEP_BUILT_IN;
    step.built_in = find_built_in(name->word);
    if (step.built_in) step.count = step.built_in->count;
    else hx_refuse_unknown_name(p, name);
    is_function = step.count > 0;
  }

  if (hx_accept(p, "(") != is_function)
    HX_REFUSE(p, name,
              is_function ? "%s is a function, and needs its arguments"
                          : "%s is a value, not a function: a product needs `*`",
              hx_token_phrase(name).text);
  const int given = is_function ? parse_list(p, ")") : 0;
  if (given != step.count)
    HX_REFUSE(p, name, "%s takes %d argument%s, not %d", hx_token_phrase(name).text, step.count,
              step.count == 1 ? "" : "s", given);
  emit(p, step);
}

static void parse_operand(hx_parser *p) {
  const hx_token *first = p->next;
  if (hx_sees_kind(p, HX_TOKEN_NUMBER)) {
    emit(p, (hx_postfix){.kind = HX_STEP_NUMBER, .token = p->next++});
  } else if (hx_sees_kind(p, HX_TOKEN_NAME)) {
    parse_name(p);
  } else if (hx_accept(p, "(")) {
    hx_parse_expression(p);
    if (hx_sees(p, ","))
      HX_REFUSE(p, p->next, "unexpected `,`: a vector is written `[a, b]`, and a decimal mark `.`");
    if (!hx_accept(p, ")")) hx_refuse_next(p, "an operator or `)`");
  } else if (hx_accept(p, "[")) {
    const int count = parse_list(p, "]");
    if (!count) HX_REFUSE(p, first, "a vector needs at least one entry");
    emit(p, (hx_postfix){.kind = HX_STEP_LIST, .count = count, .token = first});
  } else if (hx_sees_kind(p, HX_TOKEN_END)) {
    HX_REFUSE(p, first,
              "expected a value, but the line ends: a statement goes on only while a bracket is open");
  } else {
    hx_refuse_next(p, "a value");
  }

  for (const hx_token *bracket = p->next; hx_accept(p, "["); bracket = p->next) {
    hx_parse_expression(p);
    if (hx_sees(p, ",")) HX_REFUSE(p, p->next, "an entry of a matrix is written `A[i][j]`");
    hx_expect(p, "]");
    emit_operator(p, bracket, 2);
  }
}

// An expression whose operators all bind more tightly than `floor`.
static void parse_above(hx_parser *p, precedence floor) {
  const hx_token *sign = p->next;
  // A bracket that follows an operator of each precedence takes that many levels here.
  if (++p->depth > POWER * HX_MAX_NESTING) HX_REFUSE(p, sign, "operators are nested too deeply");
  if (floor < NOT && hx_accept(p, "not")) {
    parse_above(p, AND);
    emit_operator(p, sign, 1);
  } else if (hx_accept(p, "-")) {
    parse_above(p, PREFIX);
    emit_operator(p, sign, 1);
  } else if (hx_accept(p, "+")) {
    parse_above(p, PREFIX);
  } else {
    parse_operand(p);
  }

  for (precedence level = precedence_of_next(p); level > floor; level = precedence_of_next(p)) {
    sign = p->next++;
    if (level == POWER) parse_above(p, PREFIX); // from the right
    else parse_above(p, level);
    emit_operator(p, sign, 2);
    if (level == COMPARISON && precedence_of_next(p) == COMPARISON)
      HX_REFUSE(p, p->next, "comparisons do not chain: write `a < b and b < c`");
  }
  p->depth--;
}

void hx_parse_expression(hx_parser *p) {
  parse_above(p, NO_OPERATOR);
  if (hx_sees(p, "=") && p->depth) HX_REFUSE(p, p->next, "a comparison is written `==`");
}

// NOLINTEND(misc-no-recursion)
