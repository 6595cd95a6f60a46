// An operator: a sum of terms, of which most operators have one, under a Dirichlet mask.
#ifndef HX_CORE_OPERATOR_OPERATOR_H
#define HX_CORE_OPERATOR_OPERATOR_H

#include "core/operator/schedule.h"
#include "hexact/operator.h"

// The caller's own factors, and where the term's copy of them comes from.
typedef struct {
  int planes, kept;
  int64_t stride[3], reach; // between points, elements and planes; and the least length
  int32_t *source;          // [kept]: the caller's plane
} hx_factor_layout;

struct hx_operator {
  hx_object object;
  hx_precision precision;
  int64_t rows, columns;
  const bool *mask; // on the device; may be NULL
  int count;
  hx_term **terms;             // [count], references
  hx_schedule (*schedules)[2]; // [count], by whether the term is transposed
  hx_arena arena;              // its own, so that other calls move no array that a captured graph holds

  hx_space *space;              // that of its term, if it is a built-in operator
  hx_factor_layout layout;      // if it has the caller's own D
  bool is_jacobian;             // of a form, and not a sum that has one
  void *multigrid, *null_space; // objects that the solver makes on first use
};

// ---- For constructors. Those that return an operator return NULL on failure.

// The sum of terms of one size and precision, with no mask.
hx_operator *hx_operator_of(int count, hx_term *const terms[]);

// The operator of one finished term, which may be NULL. It takes over the caller's reference.
hx_operator *hx_operator_adopt(hx_term *term);

// A shared D with a built-in pattern: with room for its factors, or whole on a space.
hx_operator *hx_operator_of_pattern(hx_restriction *restriction, hx_basis *basis, hx_precision precision,
                                    int components, int pattern);
hx_operator *hx_operator_on_space(hx_space *space, hx_precision precision, int components,
                                  const hx_physics *physics);

// Collective. Ends a public constructor: sets the mask, which is on the host, and delivers the operator,
// unless the ranks disagree on its terms or its mask.
void hx_operator_deliver(hx_operator *op, const bool *mask, hx_operator **result);

// ---- For callers inside a call

// The fields of the operator's vectors: those of its first term with global numbers, if it has one.
const hx_field_list *hx_operator_fields(const hx_operator *op, int side);

// That of an operator on one field.
static inline const hx_field *hx_operator_field(const hx_operator *op) {
  return hx_operator_fields(op, HX_IN)->field;
}

bool hx_check_square(const hx_operator *op);
bool hx_check_global_indices(const hx_operator *op); // that all terms have them, or none

// A copy that lasts until the call ends, or NULL.
const bool *hx_operator_host_mask(const hx_operator *op);

// On arrays in the back end's memory. Without `masked`, the Dirichlet mask is ignored.
void hx_operator_run(hx_operator *op, hx_action action, bool masked, const void *in, void *out);

// p = the new direction, and out = A p, in one pass; out may be the direction's z. If the operator cannot,
// this does nothing and returns false.
bool hx_operator_run_on_direction(hx_operator *op, bool masked, const hx_new_direction *direction, void *p,
                                  void *out);

#endif
