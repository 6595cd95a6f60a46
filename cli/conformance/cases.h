// The cases, and the spaces that several of them stand on.
#ifndef HEXACT_CONFORMANCE_CASES_H
#define HEXACT_CONFORMANCE_CASES_H

#include "trial.h"

case_function fill_case, copy_case, multiply_case;                                  // steps.c
case_function product_case, dot_case, direction_case, residual_case, solution_case; // steps.c
case_function gather_case, scatter_case, scatter_add_case, geometry_case;           // spaces.c
case_function interpolate_case, gradient_case, weights_case;                        // basis.c
case_function operator_case, diagonal_case, hub_case, solve_case, multigrid_case;   // operators.c
case_function orient_case;                                                          // spaces.c
case_function dense_case;                                                           // basis.c
case_function own_operator_case, coo_case, csr_case;                                // assembly.c
case_function dense_operator_case, dense_diagonal_case;                             // assembly.c
case_function convect_case, space_convect_case;                                     // convection.c
case_function random_form_case, gallery_case, program_case, elementary_case;        // forms.c

typedef enum { UNORIENTED, SIGNED, TRIDIAGONAL, SIGNED_TRIDIAGONAL } orientation;

typedef struct {
  hx_restriction *restriction;
  int64_t shared, local; // the lengths of its vectors
} laid_out;

// The variant picks the offsets and the layout.
laid_out draw_offsets(trial *t, int64_t elements, int element_nodes, int components, orientation kind);

// The same with the distinct nodes of a mesh, but for a few twins in every third element if they are wanted.
laid_out draw_mesh_offsets(trial *t, int64_t elements, int element_nodes, int components, orientation kind,
                           bool twins);

typedef enum {
  GRID,     // conforming
  PERIODIC, // in every direction, and one element across the last: a node occurs twice in an element
  TANGLED,  // a grid in which some nodes, interior ones too, are replaced by any other
  HUB       // a grid of 200 elements or more, each with one of its corners moved to one vertex
} topology;

typedef struct {
  hx_lagrange_options basis;
  int order; // of the geometry
  int components;
  topology topology;
} space_shape;

// The variant picks the elements, the numbering and the layout. `cost` divides its budget.
hx_space *draw_space(trial *t, const space_shape *shape, int cost);

void describe_basis(trial *t, const hx_lagrange_options *basis);

#endif
