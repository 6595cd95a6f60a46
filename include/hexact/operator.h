// An operator is A = E_out' B_out' D B_in E_in: gather, evaluate at the points, couple, and transpose back.
// Vectors are [component][node], or as the restriction lays them out. An operator on a space has that space
// on both sides, and acts on each component alike.
//
// This applies -div grad, with the values on the boundary held fixed:
//
//     bool *mask = calloc(hx_space_nodes(space), sizeof *mask);
//     hx_space_mark(space, NULL, mask);
//     hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion = 1, .mask = mask}, &op);
//     hx_operator_apply(op, u, v);
//
// A Dirichlet mask marks entries of a square operator's vectors. Masked inputs are read as +0, and masked
// rows are those of the identity. Across ranks, every copy of a node must have the same mark.
#ifndef HEXACT_OPERATOR_H
#define HEXACT_OPERATOR_H

#include "common.h"

HX_BEGIN_DECLARATIONS

// (v, A u) = (k grad v, grad u) + (m v, u). A term is absent if its constant is zero and it has no values
// at the points, so this is also the mass and the diffusion operator. Diffusion divides by det, so it is
// refused where that vanishes at a point on an element's surface, as at a straight angle under Lobatto's
// rule.
typedef struct {
  double diffusion, mass;               // k and m
  const hx_vector *diffusion_at_points; // [element][point], in place of the constant; copied
  const hx_vector *mass_at_points;
  hx_precision precision;
  int components;   // default: the restriction's
  const bool *mask; // one for each entry of a vector, host; copied
} hx_helmholtz_options;

HX_API hx_status hx_operator_helmholtz_sized(hx_space *space, const hx_helmholtz_options *options,
                                             size_t size, hx_operator **op);
static inline hx_status hx_operator_helmholtz(hx_space *space, const hx_helmholtz_options *options,
                                              hx_operator **op) {
  return hx_operator_helmholtz_sized(space, options, sizeof *options, op);
}

// Each changes one coefficient in place, and the operator then has the bits of a new one. Its sums, solvers
// and CSR matrices see the change too. The term must be present, and its coefficient stays a constant, which
// may become 0 if the other is not, or stays at the points.
HX_API hx_status hx_operator_set_diffusion(hx_operator *op, double diffusion, const hx_vector *at_points);
HX_API hx_status hx_operator_set_mass(hx_operator *op, double mass, const hx_vector *at_points);

// (v, A u) = (v, c . grad u), dealiased when the space has more points than nodes. Give the velocity c in
// one of the two forms; it is read once, and its precision is the operator's.
typedef struct {
  const hx_vector *velocity;           // [dimension][node]
  const hx_vector *velocity_at_points; // [dimension][element][point]
  int components;
  const bool *mask;
} hx_convection_options;

HX_API hx_status hx_operator_convection_sized(hx_space *space, const hx_convection_options *options,
                                              size_t size, hx_operator **op);
static inline hx_status hx_operator_convection(hx_space *space, const hx_convection_options *options,
                                               hx_operator **op) {
  return hx_operator_convection_sized(space, options, sizeof *options, op);
}

// Changes the velocity in place, as hx_operator_set_mass does a coefficient. Give either of the two forms.
HX_API hx_status hx_operator_set_velocity(hx_operator *op, const hx_vector *velocity,
                                          const hx_vector *velocity_at_points);

// The input or the output of an operator with the caller's own D.
typedef struct {
  hx_restriction *restriction;
  hx_basis *basis;      // NULL is the identity, with one mode: the points are the nodes
  int components;       // default: the restriction's
  int modes;            // that D couples; default: all of the basis's
  const int *mode_list; // [modes], in D's order; default: 0, 1, ...
} hx_side;

// D holds the weights, the geometry and any Piola maps. Each of its entries is a plane of factors,
// [element][point]. By default there is a plane for every entry, [mode_in][comp_in][mode_out][comp_out].
typedef struct {
  hx_side in, out; // they share elements and points; the default out is in

  const hx_vector *factors;                           // its precision is the operator's
  int64_t plane_stride, element_stride, point_stride; // a zero means packed after the next one

  bool shared;    // one block, [mode_in][mode_out], serves each component, and none couples two
  bool symmetric; // the planes are those of the upper triangle, by rows
  // For any other order or sparsity, the plane of each entry; or -1 for an entry that takes no part.
  const int *planes; // [mode_in][comp_in][mode_out][comp_out], or [mode_in][mode_out] if shared

  const bool *mask;

  // Factors in the back end's memory are then read in place, not copied. Their array must outlast the
  // operator, and after a change of its values the operator needs hx_operator_set_factors.
  bool borrow;
} hx_operator_options;

HX_API hx_status hx_operator_create_sized(hx_context *context, const hx_operator_options *options,
                                          size_t size, hx_operator **op);
static inline hx_status hx_operator_create(hx_context *context, const hx_operator_options *options,
                                           hx_operator **op) {
  return hx_operator_create_sized(context, options, sizeof *options, op);
}

// Takes new factors, laid out as the first ones; or if those were read in place, new or changed ones in the
// same kind of memory. The operator's sums, solvers and CSR matrices see them too.
HX_API hx_status hx_operator_set_factors(hx_operator *op, const hx_vector *factors);

// The sum of operators of one size and precision: the first acts, and the others add, in order. An entry
// that any term masks is masked in the sum. Across ranks, a term on plain offsets is refused if it reaches a
// node that several ranks hold: give it the restriction of the others.
HX_API hx_status hx_operator_sum(hx_context *context, int count, hx_operator *const terms[],
                                 hx_operator **op);

HX_API int64_t hx_operator_rows(const hx_operator *op);     // the length of its output
HX_API int64_t hx_operator_columns(const hx_operator *op);  // and of its input
HX_API int64_t hx_operator_elements(const hx_operator *op); // those of a sum are its terms', end to end

// Compiles and allocates what the first use of each hx_action would. After it, any action on device memory
// allocates nothing and does not synchronise.
HX_API hx_status hx_operator_prepare(hx_operator *op);

HX_API hx_status hx_operator_act(hx_operator *op, hx_action action, const hx_vector *in, hx_vector *out);

// out = A in.
HX_API hx_status hx_operator_apply(hx_operator *op, const hx_vector *in, hx_vector *out);

// The diagonal of a square A, exact to rounding, also under T and where a node occurs twice in one element.
HX_API hx_status hx_operator_diagonal(hx_operator *op, hx_vector *diagonal);

HX_END_DECLARATIONS

#endif
