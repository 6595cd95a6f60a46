// A tensor basis maps an element's P^d nodes to its Q^d quadrature points on [-1,1]^d, one direction at a
// time. With B the Q x P interpolation, in 3D:
//
//     interpolation          Bz By Bx u
//     direct gradient        (Bz By Gx u, Bz Gy Bx u, Gz By Bx u)     G is the Q x P derivative
//     collocated gradient    (Dx v, Dy v, Dz v), v = Bz By Bx u       D is the Q x Q derivative
//     weights                (wx wy) wz
//
// A mode is one scalar table from the nodes to the points. A tensor basis has the modes of hx_tensor_mode. A
// dense basis is any list of modes, which covers simplices, H(div) and H(curl).
//
// This takes the gradient of u in 100 cubic hexahedra, at 5^3 Gauss points in each:
//
//     hx_basis_lagrange(context, &(hx_lagrange_options){.dimension = 3, .nodes = 4, .points = 5}, &basis);
//     hx_vector_create(context, HX_F64, 3 * 100 * 125, &values); // [direction][element][point]
//     hx_basis_gradient(basis, &(hx_basis_apply_options){.elements = 100}, u, values); // u is [100][64]
#ifndef HEXACT_BASIS_H
#define HEXACT_BASIS_H

#include "common.h"

HX_BEGIN_DECLARATIONS

typedef enum { HX_GAUSS = 0, HX_LOBATTO } hx_quadrature;

typedef enum { HX_VALUE = 0, HX_D_DR, HX_D_DS, HX_D_DT } hx_tensor_mode;

// The default is collocated for a 2D or 3D Lagrange basis with Q >= P, and for the caller's tables when
// they hold no Q x P derivative; otherwise it is direct.
typedef enum { HX_GRADIENT_DEFAULT = 0, HX_GRADIENT_DIRECT, HX_GRADIENT_COLLOCATED } hx_gradient_form;

// Lagrange polynomials on P Lobatto nodes (on the midpoint if P = 1).
typedef struct {
  int dimension; // 1, 2 or 3
  int nodes;     // P
  int points;    // Q; default: P + 1 for Gauss, P for Lobatto
  hx_quadrature quadrature;
  hx_gradient_form gradient;
} hx_lagrange_options;

HX_API hx_status hx_basis_lagrange_sized(hx_context *context, const hx_lagrange_options *options, size_t size,
                                         hx_basis **basis);
static inline hx_status hx_basis_lagrange(hx_context *context, const hx_lagrange_options *options,
                                          hx_basis **basis) {
  return hx_basis_lagrange_sized(context, options, sizeof *options, basis);
}

// The caller's 1D tables, on the host; they are copied. A call that needs a missing table is refused.
typedef struct {
  int dimension, nodes, points;
  hx_gradient_form gradient;
  const double *interpolation;         // [Q][P]; required
  const double *derivative;            // [Q][P]
  const double *collocated_derivative; // [Q][Q]
  const double *weights;               // [Q]
  const double *point_positions;       // [Q] in [-1,1]; a space needs them
  const double *node_positions;        // [P] in [-1,1]; only a space's HX_NODE_COORDINATES needs them
} hx_basis_tables;

HX_API hx_status hx_basis_from_tables_sized(hx_context *context, const hx_basis_tables *tables, size_t size,
                                            hx_basis **basis);
static inline hx_status hx_basis_from_tables(hx_context *context, const hx_basis_tables *tables,
                                             hx_basis **basis) {
  return hx_basis_from_tables_sized(context, tables, sizeof *tables, basis);
}

typedef struct {
  int modes, points, nodes;
  const double *tables; // [mode][point][node], host; copied
} hx_dense_tables;

HX_API hx_status hx_basis_dense_sized(hx_context *context, const hx_dense_tables *tables, size_t size,
                                      hx_basis **basis);
static inline hx_status hx_basis_dense(hx_context *context, const hx_dense_tables *tables, hx_basis **basis) {
  return hx_basis_dense_sized(context, tables, sizeof *tables, basis);
}

// The 1D tables of a basis, valid while it lives. Those it lacks are NULL. A dense basis has dimension 0.
HX_API hx_status hx_basis_get_tables_sized(const hx_basis *basis, hx_basis_tables *tables, size_t size);
static inline hx_status hx_basis_get_tables(const hx_basis *basis, hx_basis_tables *tables) {
  return hx_basis_get_tables_sized(basis, tables, sizeof *tables);
}

// Distances in entries. The values of one element, component and direction are contiguous. A zero means
// packed after the stride before it, so the defaults are [component][element][node] and
// [direction][component][element][point].
typedef struct {
  int64_t element, component, direction;
} hx_strides;

typedef struct {
  int64_t elements;
  int components; // default 1
  hx_action action;
  hx_strides node_strides, point_strides;
} hx_basis_apply_options;

// From nodes to points, or from points to nodes if transposed. Entries between the strides are not touched.
// A dense basis has all its modes at the points, laid out as a gradient's directions.
HX_API hx_status hx_basis_interpolate_sized(hx_basis *basis, const hx_basis_apply_options *options,
                                            size_t size, const hx_vector *in, hx_vector *out);
static inline hx_status hx_basis_interpolate(hx_basis *basis, const hx_basis_apply_options *options,
                                             const hx_vector *in, hx_vector *out) {
  return hx_basis_interpolate_sized(basis, options, sizeof *options, in, out);
}

HX_API hx_status hx_basis_gradient_sized(hx_basis *basis, const hx_basis_apply_options *options, size_t size,
                                         const hx_vector *in, hx_vector *out);
static inline hx_status hx_basis_gradient(hx_basis *basis, const hx_basis_apply_options *options,
                                          const hx_vector *in, hx_vector *out) {
  return hx_basis_gradient_sized(basis, options, sizeof *options, in, out);
}

// The quadrature weights, laid out as an interpolation's output. The action is HX_APPLY or HX_ADD.
HX_API hx_status hx_basis_weights_sized(hx_basis *basis, const hx_basis_apply_options *options, size_t size,
                                        hx_vector *out);
static inline hx_status hx_basis_weights(hx_basis *basis, const hx_basis_apply_options *options,
                                         hx_vector *out) {
  return hx_basis_weights_sized(basis, options, sizeof *options, out);
}

HX_END_DECLARATIONS

#endif
