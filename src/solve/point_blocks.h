// Point-block Jacobi: M holds the entries of an operator that couple the components of one node.
//
// A block is made of consecutive components on one restriction, of one field or of several, and of at most
// HX_WIDEST_BLOCK. So Taylor-Hood flow has one for the velocity at each of its nodes, and one for the
// pressure.
#ifndef HX_SOLVE_POINT_BLOCKS_H
#define HX_SOLVE_POINT_BLOCKS_H

#include "core/operator/operator.h"

enum { HX_WIDEST_BLOCK = 16 };

// M^-1, as a sparse matrix on the device. All zeros until it is made.
typedef struct {
  int32_t *starts, *columns;
  void *values;
} hx_point_blocks;

// Collective. Makes it, or gives it new values.
void hx_point_blocks_invert(hx_point_blocks *blocks, hx_call *call, hx_operator *op);
void hx_point_blocks_release(hx_point_blocks *blocks, hx_device *device);

void hx_point_blocks_run(const hx_point_blocks *blocks, const hx_operator *op, const void *r, void *z);

#endif
