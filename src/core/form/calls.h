// What a solver may ask of a form, inside a call. All of these are collective, and their arrays are in the
// back end's memory.
#ifndef HX_CORE_FORM_CALLS_H
#define HX_CORE_FORM_CALLS_H

#include "core/operator/operator.h"
#include "hexact/form.h"

hx_precision hx_form_precision(const hx_form *form);

// Refuses a u that does not fit, a field that is not bound or that overlaps u, and tests that do not pair
// with the unknowns. Not collective.
bool hx_form_check_solvable(hx_form *form, const hx_vector *u);

// Sets the fixed entries of u to their values.
void hx_form_run_fix(hx_form *form, void *u);

void hx_form_run_residual(hx_form *form, const void *u, void *residual);

// A new Jacobian, or NULL. Its hx_operator_fields are those of u and the residual.
hx_operator *hx_form_make_jacobian(hx_form *form, const void *u);

// Moves it to u. That adds 1 to the `version` of each of its terms.
void hx_jacobian_move(hx_operator *jacobian, const void *u);

// Whether it is the same at every u.
bool hx_jacobian_is_constant(const hx_operator *jacobian);

// If the residual or the Jacobian at u makes a NaN or Inf, it fails `outcome` on every rank as HX_NOT_FINITE,
// with the statement and the element.
void hx_form_trace(hx_form *form, const void *u, hx_report *outcome);

#endif
