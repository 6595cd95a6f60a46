// The one description of an operator's term, E_out' B_out' D B_in E_in: the fields that it reads, the fields
// that it writes, the elements that it covers, and D, which acts at each point. Applying it, its diagonal and
// its matrices all start from here.
//
// A vector holds a list of fields end to end. At a point, each mode of each component of the output is a row
// of D, and each of the input a column, as [field][component][mode]. A Stokes operator in 2D has 7 of each:
//
//     fields    velocity: 2 components, modes {value, d/dr, d/ds}    pressure: 1 component, modes {value}
#ifndef HX_CORE_OPERATOR_TERM_H
#define HX_CORE_OPERATOR_TERM_H

#include "core/operator/formula.h"

enum { HX_IN, HX_OUT };

// What a formula does as a term's D: it gives D u, D' v, or the planes of D's entries.
typedef enum { HX_TO_APPLY, HX_TO_TRANSPOSE, HX_TO_ASSEMBLE, HX_FORMULA_USES } hx_formula_use;

typedef struct {
  int count;
  hx_field field[HX_MAX_FIELDS];

  // Set by hx_term_make.
  int components, rows;  // of all the fields: D has these rows, or columns
  int64_t length, nodes; // of a vector, and the entries of one that an element holds
  const int32_t *order;  // [rows], on the device: that of a chain, by field, then mode, then component
} hx_field_list;

// What assembly keeps for a pair of fields with tensor bases.
typedef struct {
  void *direct; // on the host: see hx_matrices_job
  void *pairs;
} hx_pair_tables;

// The caller's own array, where a term reads its factors in place.
typedef struct {
  hx_vector *vector; // a reference; NULL if the factors are the term's own
  int planes;
  int64_t stride[3]; // between points, elements and planes
  bool is_plain;     // whether it is [plane][element][point], with the planes of a built-in pattern in order
} hx_loan;

struct hx_term {
  hx_object object;
  hx_precision precision;
  hx_field_list side[2];
  int64_t elements;
  int points;      // of an element
  int64_t version; // counts the changes of D

  // D. A shared one has the rows and columns of one component, and serves each alike. It has one field a
  // side.
  bool shared;
  int32_t *planes; // [row][column]: the plane of factors that holds that entry, or -1
  const int32_t *device_planes;
  void *factors;           // [plane][element][point]; or NULL, and then they are recomputed from
  const void *multilinear; // this geometry of the space and the constants of the physics
  hx_loan loan;
  hx_physics physics; // its pattern is 0 unless D has a built-in one; it owns the values at the points
  hx_space *space;    // of a built-in term

  // In place of factors. A residual has only the first, which need not be linear, and no input fields.
  hx_formula *formulas[HX_FORMULA_USES];

  hx_routine couplings[2]; // stored factors as programs, [transposed]; see hx_term_coupling

  hx_pair_tables pair_tables[HX_MAX_FIELDS][HX_MAX_FIELDS]; // [out][in], each made on first use
};

// ---- Construction

// A term from a description's precision, fields and sharing, with no entry of D declared; or NULL.
hx_term *hx_term_make(const hx_term *description);

// Declares the entries of a built-in pattern.
void hx_term_declare_pattern(hx_term *term, int pattern);

// Ends it, once D is declared. With planes >= 0 it makes room for so many planes of factors.
void hx_term_finish(hx_term *term, int planes);

// ---- Fields

// The components of a field that D tells apart.
static inline int hx_distinct_components(const hx_term *term, const hx_field *field) {
  return term->shared ? 1 : field->components;
}

// Whether it maps a single field to the same nodes.
static inline bool hx_term_has_one_restriction(const hx_term *term) {
  const hx_field_list *in = &term->side[HX_IN], *out = &term->side[HX_OUT];
  return in->count == 1 && out->count == 1 && in->field->restriction == out->field->restriction;
}

// Whether it is one of those that back ends have fused kernels for.
static inline bool hx_term_is_built_in(const hx_term *term) {
  return term->physics.pattern && !hx_restriction_is_oriented(term->side->field->restriction);
}

// ---- Components, counted through the fields of a side

typedef struct {
  hx_field *field;
  int index;     // in the field
  int row;       // its first row or column of D
  int64_t start; // in the vector
} hx_component;

hx_component hx_component_of(hx_term *term, int side, int number);

// The entry of the vector that a local node, element * nodes + node, stands for.
static inline int64_t hx_entry_of(hx_component component, int64_t local) {
  return component.start + component.field->restriction->offsets[local];
}

// The part of D between two components.
typedef struct {
  hx_term *term;
  hx_component of[2];
} hx_block;

static inline hx_block hx_block_of(hx_term *term, int out, int in) {
  return (hx_block){term, {hx_component_of(term, HX_IN, in), hx_component_of(term, HX_OUT, out)}};
}

// Where `planes` has the entry for two modes, by their numbers in the fields.
static inline int64_t hx_block_entry(hx_block block, int out, int in) {
  return (int64_t)(block.of[HX_OUT].row + out) * block.term->side[HX_IN].rows + block.of[HX_IN].row + in;
}

// The same entry's plane by the modes of the bases, or -1.
int hx_block_plane(hx_block block, int out, int in);

bool hx_block_is_declared(hx_block block); // whether any entry is

// The entries of its element matrix.
static inline int hx_block_size(hx_block block) {
  return hx_field_nodes(block.of[HX_OUT].field) * hx_field_nodes(block.of[HX_IN].field);
}

// The output components `out` that D could couple to the input component `in`.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares it
#define HX_EACH_COUPLED(out, term, in)                                                                       \
  for (int out = (term)->shared ? (in) : 0;                                                                  \
       (out) < ((term)->shared ? (in) + 1 : (term)->side[HX_OUT].components); (out)++)
// NOLINTEND(bugprone-macro-parentheses)

// ---- Factors

typedef struct {
  const void *planes;
  int64_t stride;
} hx_factors;

// The stored ones from an element on, as they lie.
hx_plane_array hx_stored_factors(const hx_term *term, int64_t first);

// Those of a batch, as [plane][element][point]: stored, or made now in scratch.
hx_factors hx_term_factors(hx_scratch *s, const hx_term *term, hx_batch batch);

// What an element counts as in a batch, for the factors that are made there; 0 if they are stored.
int64_t hx_factors_size(const hx_term *term);

#endif
