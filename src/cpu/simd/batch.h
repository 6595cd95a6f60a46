// The steps that a batch of elements takes through a fused operator, within one thread's cache:
//
//     for each component          gather, open its modes
//     for each few layers         enter them, couple the modes at their points, leave them
//     for each component          close its modes, scatter
//
// A layer is a plane of constant z in 3D, and else the whole element.
#ifndef HX_CPU_SIMD_BATCH_H
#define HX_CPU_SIMD_BATCH_H

#include "cpu/simd/tile.h"

#include "cpu/simd/order.h"

// A thread's tiles start with these, which all components use in turn.
enum { HX_TILE_NODES, HX_TILE_SPARE, HX_COMMON_TILES = HX_TILE_SPARE + 2 };

typedef struct {
  int64_t first; // element
  int lanes;     // and how many it has
  int room;      // of each common tile
  hx_value *tiles;
  hx_lookahead ahead;
} hx_tile_batch;

HX_INLINE hx_value *hx_common_tile(const hx_tile_batch *b, int tile) { return b->tiles + tile * b->room; }

// ---- E and E'

// `order` is that of a sum on the same nodes under the same mask. Only a scatter needs one. It uses up its
// tile.
void HX_SIMD(hx_gather_tile)(hx_tile_batch *b, const hx_stage_field *field, const hx_sum_order *order,
                             int component, hx_value *tile);
void HX_SIMD(hx_scatter_tile)(hx_tile_batch *b, const hx_stage_field *field, const hx_sum_order *order,
                              int component, hx_value *tile);

// Ends the sums, once every batch is scattered.
void HX_SIMD(hx_add_late)(hx_device *device, const hx_stage_field *field, const hx_sum_order *order);

// Of the next batch's nodes, only those that it opens are out of the cache. `vector` is the field's in or
// out.
void HX_SIMD(hx_look_at_nodes)(hx_tile_batch *b, const hx_stage_field *field, const hx_sum_order *order,
                               const void *vector);

// ---- B and B'

// The tiles of one component at the points, as places among the batch's. The derivatives along x and y of a
// collocated gradient hold only the layers in hand, so that they never leave the first cache.
typedef struct {
  bool has_value, has_gradient;
  int32_t mode[HX_MAX_MODES]; // a collocated gradient needs the value's tile too
  int32_t sum;                // where its transpose meets: that tile, unless there is a value
} hx_mode_tiles;

HX_INLINE bool hx_is_in_layers(bool collocated, int mode) { return collocated && (mode == 1 || mode == 2); }

// Where a component's values at the nodes go in and come out.
HX_INLINE hx_value *hx_node_tile(const hx_tile_batch *b, const hx_tile_basis *basis, const hx_mode_tiles *m) {
  return basis->in_place ? b->tiles + m->mode[0] : hx_common_tile(b, HX_TILE_NODES);
}

typedef struct {
  int first, count;
} hx_layers;

void HX_SIMD(hx_open_modes)(const hx_tile_batch *b, const hx_tile_basis *basis, const hx_mode_tiles *m);
void HX_SIMD(hx_enter_layers)(const hx_tile_batch *b, const hx_tile_basis *basis, const hx_mode_tiles *m,
                              hx_layers layers);
void HX_SIMD(hx_leave_layers)(const hx_tile_batch *b, const hx_tile_basis *basis, const hx_mode_tiles *m,
                              hx_layers layers);
void HX_SIMD(hx_close_modes)(const hx_tile_batch *b, const hx_tile_basis *basis, const hx_mode_tiles *m);

// ---- Geometry

// On a multilinear element, dx/dr does not depend on r. So the Jacobian at all Q^3 points is three tables:
// table[b Q + a][r] is dx/dr where the other two coordinates have the indices a and b, in their order.
void HX_SIMD(hx_tabulate_jacobian)(hx_tile_batch *b, const hx_multilinear_planes *geometry,
                                   hx_value (*table)[3][3]);

#endif
