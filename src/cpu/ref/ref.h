// The reference back end: the oracle that every other one must equal. See README.md in this folder.
#ifndef HX_CPU_REF_H
#define HX_CPU_REF_H

#include "core/runtime/arena.h"

typedef struct {
  hx_device device;
  bool blis;      // whether contractions go through BLIS
  void *matrices; // the unfolded operands of a contraction
  size_t matrix_bytes;
  hx_arena arena; // for the algorithms' tensors
} hx_ref;

extern const hx_kernels hx_ref_kernels_f64, hx_ref_kernels_f32;

#ifdef HX_REAL_BITS
#include "point/real.h"
void HX_TYPED(hx_ref_contract)(hx_device *device, const hx_contract_job *job);
void HX_TYPED(hx_ref_diagonal)(hx_device *device, const hx_diagonal_job *job);
bool HX_TYPED(hx_ref_basis)(hx_device *device, const hx_basis_job *job);
bool HX_TYPED(hx_ref_convection)(hx_device *device, const hx_convection_job *job);
bool HX_TYPED(hx_ref_matrices)(hx_device *device, const hx_matrices_job *job);
hx_plan *HX_TYPED(hx_ref_plan_apply)(hx_device *device, const hx_apply_job *job);
#endif

// The name of BLIS's kernels for this processor if their product is the chain of fma, bit for bit. Else
// NULL, and `why` says what is amiss.
const char *hx_ref_probe_blis_f64(const char **why);
const char *hx_ref_probe_blis_f32(const char **why);

#endif
