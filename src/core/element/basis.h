// A basis: its tables in double, and their roundings on the device.
#ifndef HX_CORE_ELEMENT_BASIS_H
#define HX_CORE_ELEMENT_BASIS_H

#include "core/runtime/context.h"
#include "point/shape.h"

struct hx_basis {
  hx_object object;
  int dimension, nodes, points; // a dense basis has one dimension
  int dense;              // the modes of a dense basis, whose tables are the storage; 0 for a tensor basis
  hx_basis_tables tables; // gradient is never the default; the pointers are into storage
  double *storage;

  // A face's basis has one point along its last axis, at -1. See face.h.
  bool is_face;
  double end[2][HX_MAX_NODES]; // B and G at that point

  // By precision, each made on first use.
  hx_tensor tensor[2];
  void *element_weights[2]; // [Q^d], on the device
  void *dense_tables[2][2]; // [precision][by_node]
};

// A basis with nothing but zeroed storage, or NULL.
hx_basis *hx_basis_allocate(hx_context *context, int64_t storage);

// These two are for callers inside a call. They check their arguments, and return NULL on failure.
hx_basis *hx_basis_make_lagrange(hx_context *context, const hx_lagrange_options *options);
hx_basis *hx_basis_make(hx_context *context, const hx_basis_tables *tables);

// The Lagrange basis from the node positions to the point positions. It computes the interpolation, the
// derivative and, unless one is given, the collocated derivative.
hx_basis *hx_basis_make_interpolant(hx_context *context, hx_basis_tables tables);

bool hx_basis_check_positions(const hx_basis *basis); // that it has node_positions

// The Lagrange basis from those nodes to other points.
hx_basis *hx_basis_redirect(const hx_basis *basis, int points, const double *positions);

// NULL after a failure.
const hx_tensor *hx_basis_tensor(hx_basis *basis, hx_precision precision);

// One element's (wx wy) wz on the device, made on first use.
const void *hx_basis_element_weights(hx_basis *basis, hx_precision precision);

// The job, but for its tensor, on a dense basis.
void hx_basis_run_dense(hx_basis *basis, hx_precision precision, const hx_basis_job *job);

// The same with no adding, for modes that are contiguous, as a table [node][depth] or transposed
// [depth][node]. A NULL table is the identity.
void hx_apply_dense_table(hx_scratch s, const void *table, int nodes, int depth, const hx_basis_job *job);

// In these two, a NULL basis is the identity. First, B[q][i] or G[q][i], rounded; a missing G is zero.
// On a face, q = points is the point of the last axis.
double hx_direct_entry(const hx_basis *basis, hx_precision precision, bool derivative, int q, int i);

// A new device array of the modes whose bits are set: [mode][point][node], or by node, [node][mode][point].
void *hx_mode_tables(hx_device *device, hx_precision precision, const hx_basis *basis, unsigned modes,
                     int nodes, bool by_node);

// The bits of a tensor basis's modes but the value.
static inline unsigned hx_derivative_modes(int dimension) { return (2U << dimension) - 2; }

static inline int hx_basis_element_nodes(const hx_basis *basis) {
  return hx_power(basis->nodes, basis->dimension);
}

static inline int hx_basis_element_points(const hx_basis *basis) {
  return hx_power(basis->points, basis->dimension - basis->is_face);
}

#endif
