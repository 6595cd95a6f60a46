// Small symmetric eigenproblems, from + - * / and sqrt alone.
#ifndef HX_SOLVE_MULTIGRID_EIGEN_H
#define HX_SOLVE_MULTIGRID_EIGEN_H

#include "hexact/common.h"

typedef struct {
  int size;
  double at[HX_MAX_NODES][HX_MAX_NODES];
} hx_square;

// Leaves the eigenvalues on the diagonal, and returns the orthonormal eigenvectors as rows.
hx_square hx_diagonalize(hx_square *a);

// The same for a v = lambda m v, with v' m v = 1. m is positive definite.
hx_square hx_diagonalize_pair(hx_square *a, hx_square m);

#endif
