// The entries of the table, for one instruction set and precision.
#ifndef HX_CPU_SIMD_KERNELS_H
#define HX_CPU_SIMD_KERNELS_H

#include "cpu/simd/lanes.h"

#define HX_DECLARE_KERNEL(name) void HX_SIMD(hx_cpu_##name)(hx_device * device, const hx_##name##_job *job);
HX_PLAIN_KERNELS(HX_DECLARE_KERNEL)

bool HX_SIMD(hx_fused_basis)(hx_device *device, const hx_basis_job *job);
bool HX_SIMD(hx_fused_convection)(hx_device *device, const hx_convection_job *job);
bool HX_SIMD(hx_fused_matrices)(hx_device *device, const hx_matrices_job *job);
hx_plan *HX_SIMD(hx_plan_apply)(hx_device *device, const hx_apply_job *job);
hx_plan *HX_SIMD(hx_plan_formula)(hx_device *device, const hx_formula_job *job);

// The contraction, for tables too large for tiles.
void HX_SIMD(hx_contract_dense)(hx_device *device, const hx_contract_job *job);

#endif
