// Finds where points lie in a space's elements, on the host and in double. What is found for a point and an
// element depends on those two alone, and so on no partition. docs/arithmetic.md has the order.
#ifndef HX_CORE_ELEMENT_LOCATE_H
#define HX_CORE_ELEMENT_LOCATE_H

#include "core/element/space.h"

// A basis's values and derivatives along each axis, at one point of the reference element.
typedef struct {
  int nodes[3]; // 1 past the dimension
  double values[3][HX_MAX_NODES], derivatives[3][HX_MAX_NODES];
} hx_point_basis;

hx_point_basis hx_point_basis_at(const hx_basis *basis, const double r[3]);

// out = u, du/dr, du/ds and du/dt.
void hx_point_basis_apply(const hx_point_basis *b, const double *nodal, double out[4]);

typedef struct {
  int32_t element; // of this rank, or -1
  double overstep; // by how much r leaves [-1,1]; 0 if that is only rounding
  double r[3];
  double cofactor[3][3], determinant;
} hx_location;

// Whether a point belongs to the first of two elements, by their oversteps and their global numbers.
static inline bool hx_has_better_claim(double overstep, int64_t element, double other_overstep,
                                       int64_t other_element) {
  return overstep < other_overstep || (overstep == other_overstep && element < other_element);
}

// For each of points[count][dimension], the best of this rank's elements that it oversteps by no more than
// the tolerance. The result lasts until the call ends; NULL after a failure.
hx_location *hx_locate(hx_call *call, const hx_space *space, int64_t count, const double *points,
                       double tolerance);

#endif
