// Convection of element-local fields on n^3 Lobatto nodes, 2 <= n <= 16. With
// ur(i,j,k) = sum_l Dx(i,l) u(l,j,k), and us and ut likewise from Dy and Dz:
//
//     du = jacinv (vx (drdx ur + dsdx us + dtdx ut) + vy (drdy ur + ...) + vz (drdz ur + ...))
//
// The nine factors are cofactors, jacinv is 1 / det, and neither holds a quadrature weight. The two forms
// agree bit for bit when the first is given the space's own derivative and hx_space_geometry's factors.
//
//     hx_space_create(mesh, &(hx_space_options){.degree = 7, .quadrature = HX_LOBATTO}, &space);
//     hx_space_convect(space, (hx_vector *[]){vx, vy, vz}, 1, &u, &du); // each is [element][8][8][8]
#ifndef HEXACT_CONVECTION_H
#define HEXACT_CONVECTION_H

#include "common.h"

HX_BEGIN_DECLARATIONS

// The arrays as a Nek-style code holds them. All but the derivatives are [element][n][n][n].
typedef struct {
  int64_t elements;
  int n;
  const hx_vector *derivative[3];  // Dx, Dy, Dz: n x n, column-major
  const hx_vector *velocity[3];    // vx, vy, vz
  const hx_vector *cofactor[3][3]; // {drdx, drdy, drdz}, {dsdx, ...}, {dtdx, ...}
  const hx_vector *inverse_determinant;
} hx_convect_arrays;

HX_API hx_status hx_convect_sized(const hx_convect_arrays *arrays, size_t size, const hx_vector *u,
                                  hx_vector *du);
static inline hx_status hx_convect(const hx_convect_arrays *arrays, const hx_vector *u, hx_vector *du) {
  return hx_convect_sized(arrays, sizeof *arrays, u, du);
}

// The same on a 3D space whose points are its nodes, with the geometry recomputed instead of read. Each of
// the count vectors in u and du holds one field, or several end to end.
HX_API hx_status hx_space_convect(hx_space *space, hx_vector *const velocity[3], int count,
                                  hx_vector *const u[], hx_vector *const du[]);

HX_END_DECLARATIONS

#endif
