// An operator is A = E' B' D B E on a space: gather, evaluate at the points, couple, and transpose back.
// It acts on each component alike. Vectors are [component][node], or as the restriction lays them out.
//
// A Dirichlet mask marks entries of such a vector. Masked inputs are read as +0, and masked rows are those
// of the identity.
#ifndef HEXACT_OPERATOR_H
#define HEXACT_OPERATOR_H

#include "common.h"

HX_BEGIN_DECLARATIONS

// (v, A u) = (k grad v, grad u) + (m v, u). A term is absent if its constant is zero and it has no values
// at the points, so this is also the mass and the diffusion operator.
typedef struct {
  double diffusion, mass;               // k and m
  const hx_vector *diffusion_at_points; // [element][point], in place of the constant; copied
  const hx_vector *mass_at_points;
  const bool *mask; // one for each entry of a vector, host; copied
  int components;   // default: the restriction's
  hx_precision precision;
} hx_helmholtz_options;

HX_API hx_status hx_operator_helmholtz_sized(hx_space *space, const hx_helmholtz_options *options,
                                             size_t size, hx_operator **op);
static inline hx_status hx_operator_helmholtz(hx_space *space, const hx_helmholtz_options *options,
                                              hx_operator **op) {
  return hx_operator_helmholtz_sized(space, options, sizeof *options, op);
}

// (v, A u) = (v, c . grad u), dealiased when the space has more points than nodes. Give the velocity c in
// one of the two forms; it is read once, and its precision is the operator's.
typedef struct {
  const hx_vector *velocity;           // [dimension][node]
  const hx_vector *velocity_at_points; // [dimension][element][point]
  const bool *mask;
  int components;
} hx_convection_options;

HX_API hx_status hx_operator_convection_sized(hx_space *space, const hx_convection_options *options,
                                              size_t size, hx_operator **op);
static inline hx_status hx_operator_convection(hx_space *space, const hx_convection_options *options,
                                               hx_operator **op) {
  return hx_operator_convection_sized(space, options, sizeof *options, op);
}

// The length of the operator's vectors.
HX_API int64_t hx_operator_length(const hx_operator *op);

// Compiles and allocates what the first application would. After it, an application on device memory
// allocates nothing and does not synchronise.
HX_API hx_status hx_operator_prepare(hx_operator *op);

HX_API hx_status hx_operator_act(hx_operator *op, hx_action action, const hx_vector *in, hx_vector *out);

// out = A in.
HX_API hx_status hx_operator_apply(hx_operator *op, const hx_vector *in, hx_vector *out);

// The diagonal of A, exact to rounding, also where a node occurs twice in one element.
HX_API hx_status hx_operator_diagonal(hx_operator *op, hx_vector *diagonal);

HX_END_DECLARATIONS

#endif
