// A grid is the nodes of one level: a restriction for each term, and the mask. Its vectors are
// [component][node].
#ifndef HX_SOLVE_MULTIGRID_GRID_H
#define HX_SOLVE_MULTIGRID_GRID_H

#include "solve/multigrid/model.h"

// An object, for hx_release.
typedef struct {
  hx_object object;
  int nodes;        // a direction
  bool is_refined;  // whether its elements are the cells between the nodes of the grid above
  int64_t length;   // of a vector
  bool *mask;       // on the host; may be NULL
  int32_t *origins; // [node]: what it is in the grid above, among the call's temporaries
  int count;
  hx_restriction *restrictions[]; // in the model's order, so the first has every element
} hx_grid;

// Each is collective, and returns NULL after a failure.
hx_grid *
hx_grid_of(const hx_model *model); // the operator's own, whose vectors alone may be laid out otherwise
hx_grid *hx_grid_coarsen(const hx_model *model, const hx_grid *fine, int nodes);
hx_grid *hx_grid_refine(const hx_model *model, const hx_grid *fine);

// The model's terms on a grid, with no D yet; or NULL. `how` gives what the grid does not.
hx_operator *hx_grid_operator(const hx_model *model, const hx_grid *grid, hx_coarsening how);

// Sets their D to the model's, times a scale.
void hx_grid_follow(const hx_model *model, const hx_grid *grid, hx_operator *op, double scale);

// ---- rotations.c

// Collective. The rigid rotations of the first unknown that is a vector, as [mode][component][node] for
// hx_free; NULL if there is none.
double *hx_grid_rotations(const hx_model *model, const hx_grid *grid, int *modes);

#endif
