// AMD's side of kernels/target.h, on the compiler's own built-ins. compiler.c defines HX_WARP.
#ifndef HX_VENDOR_H
#define HX_VENDOR_H

// Some versions of hipRTC declare these types, as long long, and some do not.
typedef int hx_int32;
typedef long hx_int64;
typedef unsigned long hx_uint64;
#define int32_t hx_int32
#define int64_t hx_int64
#define uint64_t hx_uint64
#ifndef NULL
#define NULL 0
#endif

#define HX_INLINE static __device__ __forceinline__
#define HX_UNROLL _Pragma("unroll")
#define HX_ROLLED _Pragma("unroll 1")

// Here the second bound counts the waves on each of a compute unit's four SIMDs. All of them can hold eight.
#define HX_RESIDENT_WAVES ((HX_RESIDENT_BLOCKS * ((HX_THREADS + HX_WARP - 1) / HX_WARP) + 3) / 4)
#define HX_KERNEL(name)                                                                                      \
  extern "C" __global__ void __launch_bounds__(HX_THREADS, (HX_RESIDENT_WAVES < 8 ? HX_RESIDENT_WAVES : 8))  \
      hx_##name##_kernel(const name##_arguments arguments) {                                                 \
    name(arguments);                                                                                         \
  }

// Before Clang 18 these built-ins are approximate instructions. The root in double, rounded, is that in
// float.
#if defined(__HIPCC_RTC__) && __clang_major__ < 18
#define __builtin_sqrt(x) __ocml_sqrt_f64(x)
#define __builtin_sqrtf(x) ((float)__ocml_sqrt_f64(x))
#endif

#define HX_SHARED_LIMIT (64 * 1024)

extern __shared__ __attribute__((aligned(16))) char hx_shared_memory[];

HX_INLINE int hx_thread() { return (int)__builtin_amdgcn_workitem_id_x(); }
HX_INLINE int hx_block() { return (int)__builtin_amdgcn_workgroup_id_x(); }
HX_INLINE int hx_blocks() { return (int)(__builtin_amdgcn_grid_size_x() / HX_THREADS); }
HX_INLINE void *hx_shared() { return hx_shared_memory; }

// The barrier instructions order no memory by themselves.
HX_INLINE void hx_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

HX_INLINE void hx_warp_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// ds_bpermute moves 32 bits, and names a lane by its byte address.
HX_INLINE int64_t hx_shuffle_xor(int64_t word, int mask) {
  const int address = 4 * (hx_thread() % HX_WARP ^ mask);
  const unsigned low = (unsigned)__builtin_amdgcn_ds_bpermute(address, (int)word);
  const unsigned high = (unsigned)__builtin_amdgcn_ds_bpermute(address, (int)(word >> 32));
  return (int64_t)((uint64_t)high << 32 | low);
}

// The same architectures as in compiler.c.
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)

#define HX_MATRIX_SIDE 16
#define HX_MATRIX_SLOTS 4

HX_INLINE int hx_operand_index(int lane) { return lane % 16; }
HX_INLINE int hx_operand_depth(int lane) { return lane / 16; }
HX_INLINE int hx_result_column(int lane, int) { return lane % 16; }

#if HX_REAL_BITS == 64
typedef double hx_entry;
#define HX_MFMA __builtin_amdgcn_mfma_f64_16x16x4f64
HX_INLINE int hx_result_row(int lane, int slot) { return 4 * slot + lane / 16; }
#else
typedef float hx_entry;
#define HX_MFMA __builtin_amdgcn_mfma_f32_16x16x4f32
HX_INLINE int hx_result_row(int lane, int slot) { return lane / 16 * 4 + slot; }
#endif

HX_INLINE void hx_matrix_fma(hx_entry a, hx_entry b, hx_entry c[HX_MATRIX_SLOTS]) {
  typedef hx_entry slots __attribute__((vector_size(HX_MATRIX_SLOTS * sizeof(hx_entry))));
  const slots old = {c[0], c[1], c[2], c[3]}, sum = HX_MFMA(a, b, old, 0, 0, 0);
  HX_UNROLL
  for (int slot = 0; slot < HX_MATRIX_SLOTS; slot++) c[slot] = sum[slot];
}

#endif

#endif
