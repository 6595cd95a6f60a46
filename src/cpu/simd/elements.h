// B' D B on a batch of elements, in tiles.
#ifndef HX_CPU_SIMD_ELEMENTS_H
#define HX_CPU_SIMD_ELEMENTS_H

#include "cpu/simd/tile.h"

// Components go through in groups, which share the work of finding D.
enum { HX_GROUP = 3 };

// The tiles of one component.
enum {
  HX_TILE_VALUE,
  HX_TILE_GRADIENT,
  HX_TILE_SUM = HX_TILE_GRADIENT + 3,
  HX_TILE_NODES,
  HX_COMPONENT_TILES
};

// One thread's state.
typedef struct {
  const hx_apply_job *job;
  hx_tile_basis *basis;
  int64_t first; // the batch's first element
  int lanes;     // and how many it has
  int count;     // the components in this group

  hx_value *tiles;            // [component][HX_COMPONENT_TILES][room]
  hx_value *sweep;            // two tiles
  hx_value (*jacobian)[3][3]; // see hx_tabulate_jacobian
  real *weights;              // [point]
} hx_batch_state;

HX_INLINE hx_value *hx_tile_of(const hx_batch_state *s, int component, int tile) {
  return s->tiles + (component * HX_COMPONENT_TILES + tile) * s->basis->room;
}

// Where a component's values at the nodes go in and come out. Nodes that are the points need no other tile.
HX_INLINE hx_value *hx_node_tile(const hx_batch_state *s, int component) {
  return hx_tile_of(s, component, s->basis->interpolation[0].times ? HX_TILE_NODES : HX_TILE_VALUE);
}

// Replaces the node tiles of the group by B' D B times them.
void HX_SIMD(hx_apply_elements)(const hx_batch_state *s);

// On a multilinear element, dx/dr does not depend on r. So the Jacobian at all Q^3 points is three tables:
// jacobian[b Q + a][r] is dx/dr where the other two coordinates have the indices a and b, in their order.
void HX_SIMD(hx_tabulate_jacobian)(const hx_batch_state *s);

// Applies D in place at the points of some layers, which are planes of constant z in 3D, and else the whole
// element. modes[m] is mode m of the first component, at the first of those points.
void HX_SIMD(hx_couple_layers)(const hx_batch_state *s, int first, int layers,
                               hx_value *const modes[HX_MAX_MODES]);

#endif
