// NVIDIA's side of kernels/target.h.
#ifndef HX_VENDOR_H
#define HX_VENDOR_H

typedef int int32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
#ifndef NULL
#define NULL 0
#endif

#define HX_INLINE static __device__ __forceinline__
#define HX_UNROLL _Pragma("unroll")
#define HX_ROLLED _Pragma("unroll 1")

// The built-ins of GCC and Clang that the kernels use.
#ifdef __CUDACC_RTC__
#define __builtin_fma __fma_rn
#define __builtin_fmaf __fmaf_rn
#define __builtin_sqrt __dsqrt_rn
#define __builtin_sqrtf __fsqrt_rn
#define __atomic_fetch_add(counter, step, order) hx_add_acquire_release(counter, step)
HX_INLINE int hx_add_acquire_release(int *counter, int step) {
  int old;
  asm volatile("atom.acq_rel.gpu.add.s32 %0, [%1], %2;" : "=r"(old) : "l"(counter), "r"(step) : "memory");
  return old;
}
#endif

// From sm_90 on, driver.c lets a kernel start while the one before it drains. It must wait here for that
// one's results, before it touches memory. Only then may the next start: a whole queue that starts at once is
// slower.
HX_INLINE void hx_follow_previous_kernel() {
#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// __grid_constant__ leaves the argument in the constant bank, where an fma can read a table's entry directly.
#define HX_KERNEL(name)                                                                                      \
  extern "C" __global__ void __launch_bounds__(HX_THREADS, HX_RESIDENT_BLOCKS)                               \
      hx_##name##_kernel(const __grid_constant__ name##_arguments arguments) {                               \
    hx_follow_previous_kernel();                                                                             \
    name(arguments);                                                                                         \
  }

#define HX_WARP 32
#define HX_SHARED_LIMIT ((__CUDA_ARCH__ >= 900 ? 227 : __CUDA_ARCH__ >= 800 ? 163 : 96) * 1024)

extern __shared__ __align__(16) char hx_shared_memory[];

HX_INLINE int hx_thread() { return (int)threadIdx.x; }
HX_INLINE int hx_block() { return (int)blockIdx.x; }
HX_INLINE int hx_blocks() { return (int)gridDim.x; }
HX_INLINE void *hx_shared() { return hx_shared_memory; }
HX_INLINE void hx_barrier() { __syncthreads(); }
HX_INLINE void hx_warp_barrier() { __syncwarp(); }
HX_INLINE int64_t hx_shuffle_xor(int64_t word, int mask) { return __shfl_xor_sync(0xffffffffU, word, mask); }

#if HX_REAL_BITS == 64 && __CUDA_ARCH__ >= 800

#define HX_MATRIX_SIDE 8
#define HX_MATRIX_SLOTS 2

HX_INLINE int hx_operand_index(int lane) { return lane / 4; }
HX_INLINE int hx_operand_depth(int lane) { return lane % 4; }
HX_INLINE int hx_result_row(int lane, int) { return lane / 4; }
HX_INLINE int hx_result_column(int lane, int slot) { return lane % 4 * 2 + slot; }

HX_INLINE void hx_matrix_fma(double a, double b, double c[HX_MATRIX_SLOTS]) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(c[0]), "+d"(c[1])
               : "d"(a), "d"(b));
}

#endif

#endif
