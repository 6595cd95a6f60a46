// What the files of kernels share.
#ifndef HX_OMP_KERNELS_H
#define HX_OMP_KERNELS_H

#include "omp_target/team.h"

#include "point/maps.h"
#include "point/steps.h"

void HX_TYPED(hx_omp_dot)(hx_device *device, const hx_dot_job *job);
void HX_TYPED(hx_omp_residual)(hx_device *device, const hx_residual_job *job);
bool HX_TYPED(hx_omp_basis)(hx_device *device, const hx_basis_job *job);
hx_plan *HX_TYPED(hx_omp_plan_apply)(hx_device *device, const hx_apply_job *job);
bool HX_TYPED(hx_omp_convection)(hx_device *device, const hx_convection_job *job);

// The 3D shapes that have fused kernels, as X(n) for P = Q = n with the points at the nodes, and as Y(P, Q).
// Four tiles of 11^3 doubles are as many as fit the 48 KiB of a team.
// clang-format off
#ifdef HX_FEW_SHAPES
#define HX_OMP_SHAPES(X, Y) X(4) X(8) Y(4, 5)
#else
#define HX_OMP_SHAPES(X, Y)                                                                                  \
  X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10)                                                              \
  Y(2, 3) Y(3, 4) Y(4, 5) Y(5, 6) Y(6, 7) Y(7, 8) Y(8, 9) Y(9, 10) Y(10, 11)
#endif
// clang-format on

// Clang passes a struct well only from a local variable: from elsewhere it goes byte by byte on NVIDIA, and
// through an invalid cast on AMD.
HX_INLINE real hx_omp_scalar(const hx_scalar *scalar) {
  const hx_scalar copy = *scalar;
  return hx_scalar_value(copy);
}

#endif
