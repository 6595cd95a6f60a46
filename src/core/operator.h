// An operator, as the solvers see it.
#ifndef HX_CORE_OPERATOR_H
#define HX_CORE_OPERATOR_H

#include "core/space.h"
#include "hexact/operator.h"

struct hx_operator {
  hx_object object;
  hx_space *space;
  hx_precision precision;
  hx_apply_job job; // all but the action and the vectors; it owns mask, surface, plan and factors
  hx_workspace workspace;
};

// On arrays in the back end's memory. Without `masked`, the Dirichlet mask is ignored.
void hx_operator_run(hx_operator *op, hx_action action, bool masked, const void *in, void *out);
void hx_operator_run_diagonal(hx_operator *op, void *out);

#endif
