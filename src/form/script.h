// A form's text, parsed and checked: what it declares, and its statements. docs/forms.md has the language,
// and lower.h makes programs of the statements. Nothing here knows a mesh, so groups are kept by name.
#ifndef HX_FORM_SCRIPT_H
#define HX_FORM_SCRIPT_H

#include "core/runtime/report.h"
#include "hexact/form.h"

enum {
  HX_MAX_TEXT = 1 << 20,     // bytes
  HX_MAX_NESTING = 200,      // brackets inside each other, and defs that call each other
  HX_MAX_ENTRIES = 1024,     // of one value
  HX_MAX_ACTIONS = 4096,     // statements that are not definitions
  HX_MAX_UNROLLED = 1 << 21, // scalar steps, once every def is substituted
};

// A scalar, a vector or a matrix, whose entries go by rows. Unused extents are 1.
typedef struct {
  int rank, extents[2];
} hx_extents;

static inline int hx_entries(hx_extents shape) { return shape.extents[0] * shape.extents[1]; }

// An item: an unknown, a test, a param, a field or a result.
typedef struct {
  const char *name;
  hx_form_kind kind;
  hx_extents shape;
  int statement;  // that declares it
  double *values; // [entries]: a param's default
  // An unknown's test: the one of the same position and shape, or -1. In a form with no tests, each unknown
  // stands for its own.
  int test;
} hx_declaration;

// A quoted name; or else a number; or else, with number = -1, `boundary`.
typedef struct {
  const char *name;
  int64_t number;
} hx_group_word;

// A union of groups.
typedef struct {
  int count;
  const hx_group_word *words;
} hx_group_words;

typedef enum { HX_AS_GROUPED, HX_AS_CELLS, HX_AS_FACES } hx_script_place_kind; // on, on cells, on faces

// Where a statement acts, or what `inside` asks about. With no groups it is every cell.
typedef struct {
  hx_script_place_kind kind;
  hx_group_words on, from;
  int statement; // the first that has it
} hx_script_place;

typedef enum {
  HX_STATEMENT_DECLARATION, // unknown, test, field, param
  HX_STATEMENT_DEFINITION,  // name = ...
  HX_STATEMENT_FUNCTION,    // def
  HX_STATEMENT_RESIDUAL,
  HX_STATEMENT_ENERGY,
  HX_STATEMENT_FIX,
  HX_STATEMENT_START,
  HX_STATEMENT_INTEGRAL,
  HX_STATEMENT_MAXIMUM,
  HX_STATEMENT_MINIMUM,
  HX_STATEMENT_POINTS,
  HX_STATEMENT_NODES,
} hx_statement_kind;

typedef struct {
  hx_statement_kind kind;
  int item;         // what it declares, or the unknown of a `fix` or `start`; else -1
  int first, count; // the components that a `fix` or `start` sets
  int place;        // 0 is every cell. Statements that write their place alike have the same number
  // Two elements that share a point may give it different values: it reads a gradient, `normal`, `jacobian`,
  // `inside` or a field per element. So it depends on the side of a face, and a `nodes` result is a mean.
  bool depends_on_element;
  bool takes_gradients; // so the geometry must be invertible
} hx_statement;

typedef struct {
  int dimension, degree;
  hx_precision precision;
  int prefix; // bytes at the start of the text that are not the user's, and that messages leave out
} hx_script_options;

// The lists are in the order of the text.
typedef struct {
  hx_script_options options;
  int item_count, statement_count, place_count, inside_count;
  hx_declaration *items;
  hx_statement *statements;
  hx_script_place *places;
  hx_script_place *insides; // the distinct arguments of `inside`, all HX_AS_CELLS
  struct hx_syntax *syntax;
} hx_script;

// Finds every error that does not depend on the mesh. The text is copied. NULL after a failure.
hx_script *hx_script_parse(hx_report *report, const char *text, hx_script_options options);
void hx_script_free(hx_script *script); // takes NULL

// Fails with the statement's line and column, the message, and the text of that line.
__attribute__((format(printf, 5, 6))) void hx_script_fail(hx_report *report, const hx_script *script,
                                                          int statement, hx_status status, const char *format,
                                                          ...);

// Gives a failure that is already in the report, such as an unknown group, the same frame. It points at the
// statement's place, if it has one. Does nothing if there is no failure, or if memory ran out.
void hx_script_blame(hx_report *report, const hx_script *script, int statement);

// Of the items whose kind is first to last, the name that is most like this one; or NULL if none is close.
const char *hx_script_nearest(const hx_script *script, const char *name, hx_form_kind first,
                              hx_form_kind last);

#endif
