// The front end's own view of a text: its tokens, and each statement's expressions in postfix order.
//
//     text ─ tokens.c ─► tokens ─ statements.c, expressions.c ─► steps ─ unroll.h ─► scalar values
#ifndef HX_FORM_SYNTAX_H
#define HX_FORM_SYNTAX_H

#include "form/script.h"

typedef enum {
  HX_TOKEN_END, // of a statement
  HX_TOKEN_NAME,
  HX_TOKEN_NUMBER,
  HX_TOKEN_STRING,
  HX_TOKEN_SIGN // an operator, `and`, `or` and `not` among them, or punctuation
} hx_token_kind;

typedef struct {
  hx_token_kind kind;
  int offset;       // in the text
  const char *word; // its characters, less any quotes
  int symbol;       // the same for all tokens of one word, and below their count
  double number;
} hx_token;

typedef enum {
  HX_STEP_NUMBER,
  HX_STEP_NAME,     // of statement `which`
  HX_STEP_ARGUMENT, // number `which` of the def in progress
  HX_STEP_CALL,     // of the def in statement `which`
  HX_STEP_BUILT_IN, // a known name, a function or an operator
  HX_STEP_INSIDE,   // insides[which]
  HX_STEP_LIST
} hx_step_kind;

// Replaces the last `count` values on a stack by one.
typedef struct {
  hx_step_kind kind;
  int which, count;
  const struct hx_built_in *built_in;
  const hx_token *token;
} hx_postfix;

// What a value may be made from, as bits. Some statements and places forbid some of them.
enum {
  HX_USES_UNKNOWN = 1 << 0,
  HX_USES_TEST = 1 << 1,
  HX_USES_PARAM = 1 << 2,
  HX_USES_NODAL_FIELD = 1 << 3,
  HX_USES_POINT_FIELD = 1 << 4,
  HX_USES_ELEMENT_FIELD = 1 << 5,
  HX_USES_INSIDE = 1 << 6,
  HX_USES_POSITION = 1 << 7,
  HX_USES_NORMAL = 1 << 8,
  HX_USES_JACOBIAN = 1 << 9,
  HX_USES_GRADIENT = 1 << 10
};

// How a statement was written. Its steps leave the subscripts on the stack, and then its value if it has one.
typedef struct {
  const hx_token *start, *name, *place, *value; // the last three may be NULL
  int first_step, end_step;
  int subscripts, parameters;
  unsigned mentions; // HX_USES_*, by its words and those of the names in it
  unsigned uses;     // by its value, if it has a colon
} hx_wording;

typedef struct hx_syntax {
  char *text, *words;
  int prefix; // as in the options
  int token_count, step_count, group_count;
  hx_token *tokens; // the last is an HX_TOKEN_END
  hx_postfix *steps;
  hx_wording *wordings; // [statement]
  hx_group_word *groups;
} hx_syntax;

void hx_tokenize(hx_report *report, hx_syntax *syntax, const char *text);

// Fills the script's lists, but for what takes an evaluation: shapes, defaults, components and dependences.
void hx_parse_statements(hx_report *report, hx_script *script);

// Evaluates every statement once, which finds those, and the errors of shape and of use.
void hx_check_statements(hx_report *report, hx_script *script);

// Refuses what a checked statement cannot have on faces, or off them.
void hx_check_place(hx_report *report, const hx_script *script, int statement, bool is_on_faces);

// ---- Messages

__attribute__((format(printf, 4, 5))) void hx_fail_at(hx_report *report, const hx_syntax *syntax, int offset,
                                                      const char *format, ...);

// Shows the place of a failure that is already in the report, unless memory ran out.
void hx_blame_at(hx_report *report, const hx_syntax *syntax, int offset);

int hx_line_at(const hx_syntax *syntax, int offset);

// A search for the word that is most like a wrong one. Start it as {.wrong = word}.
typedef struct {
  const char *wrong, *nearest; // the latter stays NULL until one is close
  int distance;
} hx_spelling;

void hx_try_spelling(hx_spelling *search, const char *word);

// A part of a message, which lives until the end of the expression that made it.
typedef struct {
  char text[112];
} hx_phrase;

hx_phrase hx_shape_phrase(hx_extents shape);             // a 2x3 matrix
hx_phrase hx_index_phrase(hx_extents shape);             // an index into a 2x3 matrix
hx_phrase hx_token_phrase(const hx_token *token);        // `mu`
hx_phrase hx_spelling_phrase(const hx_spelling *search); // : did you mean `mu`?

#endif
