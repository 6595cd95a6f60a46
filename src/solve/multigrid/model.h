// The problem that every level discretises: the operator's, rescaled by powers of two so that a typical
// element and its matrix are of size 1. Floats then serve whatever the caller's units.
#ifndef HX_SOLVE_MULTIGRID_MODEL_H
#define HX_SOLVE_MULTIGRID_MODEL_H

#include "solve/multigrid/level.h"
#include "solve/multigrid/matrix.h"

typedef struct {
  double constant;
  double *at_points, *means; // [element][point] and [element], on the host; NULL for a constant
} hx_coefficient;

// Its arrays last until the call ends.
typedef struct {
  hx_call *call;
  const hx_operator *op;
  int dimension, components;
  int length_exponent, exponent; // the caller's lengths and operator are 2^these times the model's
  hx_coefficient diffusion, mass;

  // [element][dimension + 1]: the means of K[r][r] / w, and of M / w. They describe a rectangular element
  // that is like the true one. hx_vertices_make sets them.
  float *boxes;
} hx_model;

// ---- model.c

bool hx_model_open(hx_model *model, hx_call *call, const hx_operator *op); // collective

// Collective. With any basis but the caller's, a coefficient is its mean in each element, or 0 if that is
// negative. NULL after a failure.
hx_operator *hx_model_operator(const hx_model *model, hx_restriction *restriction, hx_basis *basis,
                               hx_precision precision);

// ---- degrees.c

// The node of an element of `fine` nodes a direction that stands for node l of one of `coarse`.
int hx_representative(int dimension, int fine, int coarse, int l);

// A number for one of a restriction's nodes, on which all its holders agree.
int64_t hx_node_name(const hx_restriction *restriction, int32_t node);

// Collective. Appends the levels of elements, of which the last interpolates from `corners`.
void hx_append_degrees(const hx_model *model, const bool *mask, hx_restriction *corners, hx_level **list);

// ---- schwarz.c

// Collective. Gives a level that has its operator its S, its scale and its polynomial. The mask is on the
// device.
void hx_schwarz_make(const hx_model *model, hx_level *level, const bool *mask);

// ---- vertices.c

typedef struct {
  hx_restriction *corners; // from all vertices to this rank's elements
  hx_gathering gathering;
  hx_matrix matrix; // on [component][vertex]; masked rows and columns are empty
} hx_vertices;

// Collective. The problem at degree 1, whole on every rank, in a numbering that the partition does not
// affect.
hx_vertices hx_vertices_make(hx_model *model, const bool *mask);

// ---- aggregation.c

// Appends the levels of matrices, from this one, which it frees.
void hx_append_aggregates(hx_call *call, hx_matrix matrix, hx_level **list);

#endif
