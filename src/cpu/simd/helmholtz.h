// An operator with a built-in pattern, as one thread runs it.
#ifndef HX_CPU_SIMD_HELMHOLTZ_H
#define HX_CPU_SIMD_HELMHOLTZ_H

#include "cpu/simd/batch.h"

// Components go through in groups, which share the work of finding D. Each has a tile for each mode, and one
// for their sum.
enum { HX_GROUP = 3, HX_COMPONENT_TILES = HX_MAX_MODES + 1 };

typedef struct {
  const hx_apply_job *job;
  const hx_tile_basis *basis;
  int count;                  // of the components in this group
  hx_value (*jacobian)[3][3]; // see hx_tabulate_jacobian
  real *weights;              // [point]
  hx_tile_batch batch;
} hx_helmholtz_state;

// Applies D in place at the points of some layers. modes[m] is mode m of the first component, at the first of
// those points.
void HX_SIMD(hx_couple_layers)(const hx_helmholtz_state *s, int first, int layers,
                               hx_value *const modes[HX_MAX_MODES]);

#endif
