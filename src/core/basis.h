// A tensor basis: its tables in double, and their roundings on the device.
#ifndef HX_CORE_BASIS_H
#define HX_CORE_BASIS_H

#include "core/context.h"
#include "point/surface.h"

struct hx_basis {
  hx_object object;
  int dimension, nodes, points;
  hx_basis_tables tables; // gradient is never the default; the pointers are into storage
  double *storage;
  hx_tensor tensor[2]; // by precision, each made on first use
};

// These two are for callers inside a call. They check their arguments, and return NULL on failure.
hx_basis *hx_basis_make_lagrange(hx_context *context, const hx_lagrange_options *options);
hx_basis *hx_basis_make(hx_context *context, const hx_basis_tables *tables);

const hx_tensor *hx_basis_tensor(hx_basis *basis, hx_precision precision);

static inline int hx_basis_element_nodes(const hx_basis *basis) {
  return hx_power(basis->nodes, basis->dimension);
}

static inline int hx_basis_element_points(const hx_basis *basis) {
  return hx_power(basis->points, basis->dimension);
}

#endif
