// The steps of conjugate gradients on several coupled components, for a caller that runs its own loop. With
// no preconditioner, and from beta = 0, p = 0, r = b - A x and rr = r . r, an iteration is:
//
//     hx_step_direction(1, (hx_scalars){.values = &beta}, &p, &r, &p); // p = r + beta p
//     hx_operator_apply(op, p, ap);
//     double pap;
//     hx_step_dot(1, &p, &ap, NULL, (hx_total){.value = &pap});
//     const double alpha = rr / pap, old_rr = rr;
//     hx_step_solution(1, 1, (hx_scalars){.values = &alpha}, &p, &x);
//     hx_step_residual(1, (hx_scalars){.values = &alpha}, &ap, &r, NULL, (hx_total){.value = &rr});
//     beta = rr / old_rr;
//
// Each argument is a list of `count` vectors of one length and precision: a vector for each component, or
// one vector that holds them end to end, with the same bits either way. Weights, for storage that repeats
// shared nodes, have the length of one component and may be NULL.
//
// Scalars are doubles, rounded once where a float vector uses them. Only a result on the host synchronises.
// A result may overlap no vector, and a scalar no output.
// On a context with a communicator, sums are over all ranks; give a node's copies the weight 0, or call
// hx_restriction_dot, which leaves them out.
#ifndef HEXACT_STEPS_H
#define HEXACT_STEPS_H

#include "sum.h"

HX_BEGIN_DECLARATIONS

typedef struct {
  const double *values;
  hx_memory memory;
} hx_scalars;

// Where a sum goes. Either pointer may be NULL. A caller with its own communication takes the accumulator
// and merges those of its ranks with hx_sum_merge.
typedef struct {
  double *value;
  hx_sum *accumulator;
  hx_memory memory;
} hx_total;

// t_i = sum_c a_ci b_ci, where t has the length of one component.
HX_API hx_status hx_step_product(int count, hx_vector *const a[], hx_vector *const b[], hx_vector *t);

// dot = sum_ci (a_ci b_ci) w_i.
HX_API hx_status hx_step_dot(int count, hx_vector *const a[], hx_vector *const b[], const hx_vector *weights,
                             hx_total dot);

// p_new = beta p_old + z. p_new may be p_old or z, or the next slot of a ring of directions.
HX_API hx_status hx_step_direction(int count, hx_scalars beta, hx_vector *const p_old[], hx_vector *const z[],
                                   hx_vector *const p_new[]);

// r -= alpha ap, and rr = sum_ci (r_ci r_ci) w_i of the new r, in one pass.
HX_API hx_status hx_step_residual(int count, hx_scalars alpha, hx_vector *const ap[], hx_vector *const r[],
                                  const hx_vector *weights, hx_total rr);

// x += alpha_j p_j for j = 0 .. directions - 1, one fma each, so deferring them changes no bit.
HX_API hx_status hx_step_solution(int count, int directions, hx_scalars alphas /* [directions] */,
                                  hx_vector *const p[] /* [directions][count] */, hx_vector *const x[]);

HX_END_DECLARATIONS

#endif
