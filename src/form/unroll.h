// Unrolls expressions on scalars, vectors and matrices into the wires of one builder.
//
// A failure here has no place in the text at first. hx_unroll gives it that of the step in progress.
#ifndef HX_FORM_UNROLL_H
#define HX_FORM_UNROLL_H

#include "form/lower.h"
#include "form/syntax.h"

// A value. The rules for fma and for powers read the syntax, so it also tells how it was written. A name
// forgets that, and a def, which substitutes, does not.
typedef struct {
  hx_extents shape;
  const hx_wire *at; // [entries]
  bool is_literal;   // a number, perhaps with a sign
  hx_wire scale;
  const hx_wire *scaled; // if it is written as a product, at[n] = scale scaled[n]; else NULL
} hx_tensor;

typedef struct hx_unroller {
  hx_report *report;
  const hx_script *script;
  int dimension;
  hx_builder *builder;
  hx_tensor *values;      // [statement], once it is unrolled
  hx_tensor *stack;       // [step]
  const hx_postfix *step; // in progress
  int64_t size;           // so far, of HX_MAX_UNROLLED
  struct hx_block *blocks;
  hx_wire spare[HX_MAX_ENTRIES]; // takes the entries after a failure
} hx_unroller;

// False after a failure. Either way it needs hx_unroller_clear.
bool hx_unroller_start(hx_unroller *u, hx_report *report, const hx_script *script);
void hx_unroller_clear(hx_unroller *u);

// Zeroed memory that lasts until then. NULL after a failure.
void *hx_unroller_take(hx_unroller *u, int64_t count, size_t size);

// Room for a value's entries, all HX_ZERO. Never NULL.
hx_wire *hx_new_entries(hx_unroller *u, int count);

// Returns a statement's subscripts and then its value, which stay until the next call; NULL after a failure.
// The definitions that it uses must have been unrolled.
const hx_tensor *hx_unroll(hx_unroller *u, int statement);

static inline hx_extents hx_vector_of(int length) { return (hx_extents){1, {length, 1}}; }
static inline hx_extents hx_matrix_of(int rows, int columns) { return (hx_extents){2, {rows, columns}}; }

static inline bool hx_same_shape(hx_extents a, hx_extents b) {
  return a.rank == b.rank && a.extents[0] == b.extents[0] && a.extents[1] == b.extents[1];
}

hx_tensor hx_scalar(hx_unroller *u, hx_wire wire);

// Fails with a message, and returns a scalar to go on with.
#define HX_REFUSAL(u, ...) (hx_fail((u)->report, HX_ERROR_ARGUMENT, __VA_ARGS__), hx_scalar(u, HX_ZERO))

// A constant whole number from least to most. After a refusal, which calls it `what`, it is least.
int hx_whole_number(hx_unroller *u, hx_tensor value, const char *what, int least, int most);

// ---- Inputs (inputs.c)

// Keys of one kind ascend by item, mode and component.
int64_t hx_key_of(hx_reading reading);
hx_reading hx_reading_of(int64_t key);

static inline hx_wire hx_read_input(hx_unroller *u, hx_reading reading) {
  return hx_variable(u->builder, hx_key_of(reading));
}

hx_tensor hx_declared_value(hx_unroller *u, int item);

// HX_USES_*
unsigned hx_uses_of_item(hx_form_kind kind);
unsigned hx_uses_of(hx_unroller *u, hx_tensor value);

// The coefficients of the inputs of kind HX_READ_TEST in sum_n cotangents[n] outputs[n], by ascending key.
// Structural zeros are left out.
typedef struct {
  hx_linearity linearity;
  int count;
  int64_t *keys;
  hx_wire *wires;
} hx_coefficients;

hx_coefficients hx_coefficients_of(hx_unroller *u, int count, const hx_wire *outputs,
                                   const hx_wire *cotangents);

// ---- Geometry (calculus.c)

// The weight times the element of volume, or of area.
hx_wire hx_measure(hx_unroller *u, bool is_on_faces);

#endif
