// An operator: a form, or a sum of operators that have one.
#ifndef HX_CORE_OPERATOR_OPERATOR_H
#define HX_CORE_OPERATOR_OPERATOR_H

#include "core/element/space.h"
#include "core/operator/schedule.h"
#include "core/operator/term.h"
#include "hexact/operator.h"

// The caller's own factors, and where the operator's copy of them comes from.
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
  hx_operator **terms;    // [count]: references to a sum's, or else the operator itself
  hx_schedule *schedules; // [count]: for the terms that have a job; NULL in a sum that can use theirs
  hx_workspace workspace;

  // A sum has none of these.
  hx_form form;            // the operator owns its factors
  hx_apply_job job;        // that of the form: all but the action, the vectors and a schedule's part
  hx_space *space;         // of a built-in operator
  hx_physics physics;      // and its terms; a Helmholtz operator owns copies of its values at the points
  hx_factor_layout layout; // of the caller's own D

  void *multigrid, *null_space; // objects that the solver makes on first use
};

// ---- For constructors. Those that return an operator return NULL on failure.

// An operator with room for `terms` terms.
hx_operator *hx_operator_allocate(hx_context *context, hx_precision precision, int64_t rows, int64_t columns,
                                  int terms);

// An operator with an open copy of the form. The mask is on the host.
hx_operator *hx_operator_open(const hx_form *form, const bool *mask);

// Built-in terms: with no factors yet, or whole on a space.
hx_operator *hx_operator_of_terms(hx_restriction *restriction, hx_basis *basis, hx_precision precision,
                                  int components, const bool *mask, int terms);
hx_operator *hx_operator_on_space(hx_space *space, hx_precision precision, int components, const bool *mask,
                                  const hx_physics *physics);

// Gives a form that amounts to built-in terms its job, all but the factors.
void hx_operator_set_up_job(hx_operator *op, int terms);

// Gives a sum with a mask its own schedules, where they depend on it.
void hx_operator_schedule_sum(hx_operator *sum);

// ---- Across ranks

// The side that says how the operator's vectors are shared: the first with global numbers, if there is one.
const hx_form_side *hx_operator_layout(const hx_operator *op, int side);

// Collective. Refuses a host mask whose copies of a node differ. Returns it, or else an empty one if only
// other ranks have one.
const bool *hx_agree_on_mask(hx_call *call, const hx_restriction *restriction, int components,
                             const bool *mask);

bool hx_check_terms_together(hx_call *call, const hx_operator *sum); // collective
bool hx_check_global_indices(const hx_operator *op);                 // that all terms have them, or none

// ---- For callers inside a call

bool hx_check_square(const hx_operator *op);

// The largest global row or column.
static inline int64_t hx_operator_last_index(const hx_operator *op, int side) {
  return hx_side_global_length(&op->terms[0]->form.side[side]) - 1;
}

// A copy that lasts until the call ends, or NULL.
const bool *hx_operator_host_mask(const hx_operator *op);

// On arrays in the back end's memory. Without `masked`, the Dirichlet mask is ignored.
void hx_operator_run(hx_operator *op, hx_action action, bool masked, const void *in, void *out);
void hx_operator_run_diagonal(hx_operator *op, void *out);

#endif
