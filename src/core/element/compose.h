// Bases and convection, composed of the plain kernels over bounded batches of elements.
//
// hx_compose_X defines the bits of X. hx_run_X takes the back end's fused kernel where it has one.
#ifndef HX_CORE_ELEMENT_COMPOSE_H
#define HX_CORE_ELEMENT_COMPOSE_H

#include "core/runtime/arena.h"

void hx_compose_basis(hx_scratch s, const hx_basis_job *job);
void hx_run_basis(hx_scratch s, const hx_basis_job *job);

// A basis job on the default layouts. The caller sets what it does, and its arrays.
hx_basis_job hx_packed_basis_job(const hx_tensor *tensor, int components, int64_t elements);

// The table of one direction, points x nodes; NULL is the identity.
typedef struct {
  const void *table;
  int points, nodes;
  int point_stride, node_stride; // zeros are row-major
} hx_axis;

// out (+)= the product of the axes' tables times in: x, y, z in turn, or z, y, x if transposed.
typedef struct {
  int dimension;
  hx_axis axis[3];
  bool transpose, add;
  int64_t elements, in_stride, out_stride; // a stride of 0 is packed
  const void *in;
  void *out;
} hx_sweep;

void hx_compose_sweep(hx_scratch s, const hx_sweep *sweep);

// out[element][row][inner] = table in[element][column][inner], for a table [column][row] of any size: the sum
// is cut at HX_MAX_CHAIN. Of the job it reads those three extents, the elements, their strides and the
// arrays.
void hx_compose_dense(hx_device *device, hx_precision precision, hx_contract_job job);

void hx_compose_convection(hx_scratch s, const hx_convection_job *job);
void hx_run_convection(hx_scratch s, const hx_convection_job *job);

// Points flow at geometry held as planes: the nine cofactors, then the inverse determinant.
enum { HX_FLOW_PLANES = 10 };
void hx_point_at_flow_geometry(hx_flow_arrays *flow, hx_precision precision, const void *planes,
                               int64_t stride);

#endif
