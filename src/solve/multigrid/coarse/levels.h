// The hierarchy as a cycle uses it: matrices and vectors of floats in the back end's memory. A vector is
// [unknown][point], for this rank's points.
#ifndef HX_SOLVE_MULTIGRID_COARSE_LEVELS_H
#define HX_SOLVE_MULTIGRID_COARSE_LEVELS_H

#include "solve/multigrid/coarse/points.h"

typedef struct {
  hx_sparse_job job;    // whose columns are [unknown][point, with ghosts]
  int width;            // the unknowns of a point of its input
  hx_exchange exchange; // that brings the ghosts
} hx_device_matrix;

enum { HX_COARSE_VECTORS = 5 };

typedef struct hx_coarse_level {
  struct hx_coarse_level *next;
  int64_t length;
  void *vectors[HX_COARSE_VECTORS]; // the residual, the solution, and work
  hx_device_matrix down, up;        // to the next level, and back

  // A smoothed level has a matrix with a unit diagonal, and an estimate of its largest eigenvalue.
  hx_device_matrix matrix;
  double top;

  // The last may be factored instead. Every rank then gets the whole residual, and A^-1 = up down.
  bool is_factored;
  hx_division division; // of the residual
} hx_coarse_level;

struct hx_coarse {
  hx_object object;
  bool shared;
  hx_arena arena;
  hx_device_matrix entry, exit; // from the problem's vectors, and back
  hx_coarse_level *levels;
};

// ---- device_matrix.c

// Collective. The blocks left[row] a[row][column] right[column]', where NULL is the identity. It uses up a,
// and makes room in the arena for its messages.
hx_device_matrix hx_device_matrix_make(const hx_setup *setup, hx_coarse *coarse, const double *left,
                                       hx_sparse *a, const double *right);
void hx_device_matrix_release(hx_device *device, hx_device_matrix *a);

// out = a in. It meets its neighbours also after a failure.
void hx_device_matrix_run(hx_coarse *coarse, const hx_device_matrix *a, const void *in, void *out);

// ---- factor.c

// Collective. Makes the level a factored one.
void hx_coarse_factor(const hx_setup *setup, hx_coarse *coarse, hx_coarse_level *level,
                      const hx_points *points, const hx_sparse *a, bool symmetric);
void hx_coarse_run_factors(hx_coarse *coarse, const hx_coarse_level *level, const void *r, void *z);

// ---- cycle.c

// Collective. Sets `top`.
void hx_coarse_estimate(const hx_setup *setup, hx_coarse *coarse, hx_coarse_level *level,
                        const hx_points *points, bool symmetric);

#endif
