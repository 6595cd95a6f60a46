// A form: its script, bound to spaces and regions. Each statement has become a formula, and the residual an
// operator with no input, whose formulas read u as they read any field.
#ifndef HX_CORE_FORM_FORM_H
#define HX_CORE_FORM_FORM_H

#include "core/form/calls.h"
#include "core/vector/vector.h"
#include "form/lower.h"

enum {
  HX_MAX_DATA_FIELDS = 64,
  HX_MAX_COMPONENTS = 1024 // of all unknowns, and of all tests
};

// The slots of the data that formulas read: the unknowns, the fields, all params, and all `inside` marks.
enum {
  HX_FIELD_SLOTS = HX_MAX_FIELDS,
  HX_PARAMS_SLOT = HX_FIELD_SLOTS + HX_MAX_DATA_FIELDS,
  HX_INSIDES_SLOT,
  HX_SLOTS
};

// The entries of a param or a global result, on the host.
typedef union {
  double f64[HX_MAX_ENTRIES];
  float f32[HX_MAX_ENTRIES];
} hx_small_array;

// What the form adds to a declaration.
typedef struct {
  hx_space *space;
  int64_t start, length;
  int number; // the slot of an unknown or a field, a test's place among the tests, or a param's first entry
  hx_vector *bound;
  void *mirror; // on the device, of a vector that is bound on the host
} hx_item;

// The nodes of a space, as the points of its elements.
typedef struct {
  hx_region *region;
  const bool
      *is_later; // [element][node] on the device: whether an earlier one, on any rank, is the same node
  void *positions, *counts; // [dimension][node] and [node] on the device, each made on first use
} hx_node_points;

// What the form adds to a result, a `fix` or a `start`.
typedef struct {
  hx_formula *formula;
  hx_node_points *nodes; // if it is at the nodes
  hx_operator *sum;      // of the formula over each node's elements, if it depends on them
  const bool *marks;     // [node] on the device: where a `fix` acts
} hx_rule;

// The `residual` and `energy` statements of one place.
typedef struct {
  hx_region *region;
  int count;
  const int *statements;
} hx_form_part;

// The unknowns or the tests. In a form with no tests, the unknowns are both.
typedef struct {
  int count, items[HX_MAX_FIELDS];
  int64_t length;
} hx_lineup;

struct hx_form {
  hx_object object;
  hx_precision precision;
  hx_space *space;
  hx_script *script;
  hx_item *items;      // like the script's
  hx_rule *rules;      // like its statements
  hx_region **regions; // like its places; NULL where only `fix` acts
  hx_lineup side[2];   // by HX_IN and HX_OUT

  int node_points_count, part_count;
  hx_node_points *node_points;
  hx_form_part *parts; // every cell, then groups of cells, then of faces
  int *part_statements;
  hx_operator *residual; // NULL if there is neither a test nor an unknown

  const void *data[HX_SLOTS]; // see hx_form_load
  int param_count;
  void *params, *insides; // on the device: [param_count] and [inside][element]

  // Each is like u, or NULL if there is no `fix`.
  bool *mask;
  const bool *device_mask;
  void *fixed;            // on the device, and worked out again only if what it is fixed by may have changed
  hx_node_map fixed_rows; // the masked entries, each with one slot, its own number
  bool fixes_by_fields, fixes_by_params, is_fixed_stale;

  hx_arena arena;
};

static inline hx_call *hx_form_call(const hx_form *form) { return form->object.context->call; }
static inline hx_report *hx_form_report(const hx_form *form) { return &form->object.context->report; }
static inline hx_scratch hx_form_scratch(hx_form *form) {
  return hx_scratch_of(&form->arena, form->precision);
}

static inline int hx_item_components(const hx_form *form, int item) {
  return hx_entries(form->script->items[item].shape);
}

static inline bool hx_is_field(hx_form_kind kind) {
  return kind >= HX_FORM_NODAL_FIELD && kind <= HX_FORM_ELEMENT_FIELD;
}

static inline bool hx_is_result(hx_form_kind kind) { return kind >= HX_FORM_GLOBAL_RESULT; }

// ---- items.c

// Gives each item its space and its place in the vectors, and the params their defaults.
bool hx_form_lay_out(hx_form *form, const hx_form_options *options);

// Its number among the items, or -1 after a refusal.
int hx_form_find_result(const hx_form *form, const char *name);

// Each of these refuses the call if it fails.
bool hx_form_check_state(const hx_form *form, const hx_vector *u);
bool hx_form_check_output(const hx_form *form, const hx_vector *out, const char *name, int64_t length);
bool hx_form_check_bound(const hx_form *form, const hx_formula *formula); // the fields that it reads
bool hx_form_check_pairs(const hx_form *form); // that the residual is laid out as u

// Points the form's data at u, which may be NULL, and at the bound fields.
void hx_form_load(hx_form *form, const void *u);

// ---- places.c. Each is collective.

// Makes the regions, the parts and the marks of `inside`.
bool hx_form_find_places(hx_form *form);

// Sets marks[node] where a `fix` acts.
void hx_form_mark_nodes(hx_form *form, int statement, bool *marks);

// ---- formulas.c

// Where a formula finds its data. In a term, its operand and results are the rows of two sides.
typedef struct {
  const void *const *data;
  void *keeper;
  const hx_field_list *from, *to; // with no `to`, result n is plane n
} hx_wiring;

// Collective, as the first use of a region with a space is. Both return NULL after a failure.
hx_formula *hx_form_wire(hx_form *form, hx_region *region, const hx_lowered *lowered, hx_wiring wiring);
hx_formula *hx_form_formula(hx_form *form, hx_region *region, hx_request request); // on the form's own data

// An item on a region, with no modes yet. Collective.
hx_field hx_form_field(hx_form *form, hx_region *region, int item);

// Refuses a derivative that the item's basis does not have.
bool hx_form_check_mode(const hx_form *form, int item, int mode);

// The row or column of D for an unknown or a test.
int hx_form_row(const hx_form *form, const hx_field_list *side, int item, int component, int mode);

// hx_script_lower, on cells or faces as the region is. No statements give no outputs.
hx_lowered hx_form_lower(const hx_form *form, const hx_region *region, hx_request request);

static inline hx_request hx_part_request(const hx_form_part *part, hx_purpose purpose) {
  return (hx_request){.purpose = purpose, .count = part->count, .statements = part->statements};
}

// ---- terms.c

// Collective. The sum of the parts' terms, for HX_FOR_RESIDUAL or HX_FOR_JACOBIAN, with no mask; or NULL.
hx_operator *hx_form_operator(hx_form *form, hx_purpose purpose, hx_wiring wiring);

// ---- nodes.c

// Each is NULL after a failure.
hx_node_points *hx_form_node_points(hx_form *form, hx_space *space);
hx_operator *hx_sum_at_nodes(hx_formula *formula);

// Collective. out[result][node] = each node's value in its first element, or with a sum, its mean over them
// all.
void hx_rule_run_at_nodes(hx_scratch s, const hx_rule *rule, void *out);

// ---- fix.c

// Where in u a component begins, of those that a `fix` or `start` sets.
int64_t hx_form_start_of(const hx_form *form, const hx_statement *statement, int component);

// Collective. Makes the marks of each `fix`, and the mask.
bool hx_form_mark_fixed(hx_form *form);

// Checks the fields that the statements of a kind read.
bool hx_form_check_rules(const hx_form *form, hx_statement_kind kind);

// Collective. Brings form->fixed up to date with the data that are loaded.
void hx_form_refresh_fixed(hx_form *form);

// ---- residual.c

// Checks the fields that the residual reads.
bool hx_form_check_residual(const hx_form *form);

#endif
