// The entries of the table, for one instruction set and precision.
#ifndef HX_CPU_SIMD_KERNELS_H
#define HX_CPU_SIMD_KERNELS_H

#include "cpu/simd/lanes.h"

// apply.c
void *HX_SIMD(hx_plan_apply)(hx_device *device, const hx_apply_job *job);
bool HX_SIMD(hx_fused_apply)(hx_device *device, const hx_apply_job *job);

// assembly.c
bool HX_SIMD(hx_fused_tensor_matrices)(hx_device *device, const hx_tensor_matrices_job *job);

// basis.c
void HX_SIMD(hx_contract)(hx_device *device, const hx_contract_job *job);
bool HX_SIMD(hx_fused_basis)(hx_device *device, const hx_basis_job *job);

// convection.c
void HX_SIMD(hx_convect)(hx_device *device, const hx_convect_job *job);
bool HX_SIMD(hx_fused_convection)(hx_device *device, const hx_convection_job *job);

// dense.c
void HX_SIMD(hx_contract_dense)(hx_device *device, const hx_contract_job *job);
void HX_SIMD(hx_mix)(hx_device *device, const hx_mix_job *job);

// restriction.c
void HX_SIMD(hx_gather)(hx_device *device, const hx_gather_job *job);
void HX_SIMD(hx_scatter)(hx_device *device, const hx_scatter_job *job);
void HX_SIMD(hx_sparse)(hx_device *device, const hx_sparse_job *job);
void HX_SIMD(hx_orient)(hx_device *device, const hx_orient_job *job);
void HX_SIMD(hx_reorder)(hx_device *device, const hx_reorder_job *job);

// steps.c
void HX_SIMD(hx_map)(hx_device *device, const hx_map_job *job);
void HX_SIMD(hx_convert)(hx_device *device, const hx_convert_job *job);
void HX_SIMD(hx_product_step)(hx_device *device, const hx_product_job *job);
void HX_SIMD(hx_dot)(hx_device *device, const hx_dot_job *job);
void HX_SIMD(hx_direction_step)(hx_device *device, const hx_direction_job *job);
void HX_SIMD(hx_residual)(hx_device *device, const hx_residual_job *job);
void HX_SIMD(hx_solution)(hx_device *device, const hx_solution_job *job);

#endif
