// The language that the kernels are written in. Every program is
//
//     #define HX_REAL_BITS, HX_THREADS, HX_RESIDENT_BLOCKS, HX_SHARED_BYTES and the kernel's own shape
//     #include "native/kernels/target.h"
//     #include "native/kernels/FILE.cu"
//     HX_KERNEL(name)
//
// which makes hx_name_kernel from the function name(const name_arguments &). The driver's vendor.h defines
//
//     the C integer types, NULL, HX_INLINE, HX_UNROLL, HX_ROLLED, HX_KERNEL, HX_WARP and HX_SHARED_LIMIT
//     hx_thread(), hx_block(), hx_blocks()
//     hx_shared()                  the block's HX_SHARED_BYTES of shared memory
//     hx_barrier(), hx_warp_barrier()
//     hx_shuffle_xor(word, mask)   the int64_t of lane ^ mask
//
// and, where the precision has a matrix instruction, C[i][j] = fma(A[i][k], B[k][j], C[i][j]) for k = 0 .. 3:
//
//     HX_MATRIX_SIDE, HX_MATRIX_SLOTS           C is square, and a lane holds SLOTS of its entries
//     hx_operand_index(lane), hx_operand_depth(lane)     the i or j, and the k, of a lane's A and B
//     hx_result_row(lane, slot), hx_result_column(lane, slot)
//     hx_matrix_fma(a, b, c[HX_MATRIX_SLOTS])
#ifndef HX_KERNELS_TARGET_H
#define HX_KERNELS_TARGET_H

#include "vendor.h"

#include "point/outputs.h"

static_assert(HX_SHARED_BYTES <= HX_SHARED_LIMIT, "the block's shared memory passes the target's limit");

// The block's shared memory as a Layout.
template <typename Layout> HX_INLINE Layout &hx_shared_as() {
  static_assert(sizeof(Layout) <= HX_SHARED_BYTES, "the host reserved too little shared memory");
  return *(Layout *)hx_shared();
}

HX_INLINE int64_t hx_grid_thread() { return (int64_t)hx_block() * HX_THREADS + hx_thread(); }
HX_INLINE int64_t hx_grid_threads() { return (int64_t)hx_blocks() * HX_THREADS; }

#endif
