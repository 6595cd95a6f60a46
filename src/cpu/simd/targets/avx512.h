// AVX-512F. lanes.h says what a target defines.
#include <immintrin.h>

#define HX_SIMD(name) HX_TYPED(name##_avx512)
enum { HX_VECTOR_BYTES = 64, HX_REGISTERS = 32 };

typedef real hx_value __attribute__((vector_size(HX_VECTOR_BYTES)));

#if HX_REAL_BITS == 64
typedef __mmask8 hx_lane_mask;
typedef int64_t hx_lane_indices __attribute__((vector_size(64)));
#define HX_INTRINSIC(name) _mm512_##name##_pd
#define HX_ZIP_INDICES {0, 8, 1, 9, 2, 10, 3, 11}
#else
typedef __mmask16 hx_lane_mask;
typedef int32_t hx_lane_indices __attribute__((vector_size(64)));
#define HX_INTRINSIC(name) _mm512_##name##_ps
#define HX_ZIP_INDICES {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23}
#endif

HX_INLINE hx_value hx_splat(real a) { return HX_INTRINSIC(set1)(a); }
HX_INLINE hx_value hx_fma(hx_value a, hx_value b, hx_value c) { return HX_INTRINSIC(fmadd)(a, b, c); }

HX_INLINE void hx_zip(int stage, hx_value a, hx_value b, hx_value out[2]) {
  (void)stage;
  const hx_lane_indices low = HX_ZIP_INDICES, high = low + (int)(HX_VECTOR_BYTES / sizeof(real) / 2);
  out[0] = HX_INTRINSIC(permutex2var)(a, (__m512i)low, b);
  out[1] = HX_INTRINSIC(permutex2var)(a, (__m512i)high, b);
}

#define HX_MASKED_MEMORY

HX_INLINE hx_lane_mask hx_first_lanes(int count) { return (hx_lane_mask)((1U << count) - 1); }

HX_INLINE hx_value hx_read_first(const real *from, int count) {
  return HX_INTRINSIC(maskz_loadu)(hx_first_lanes(count), from);
}

HX_INLINE void hx_write_first(real *to, int count, hx_value a) {
  HX_INTRINSIC(mask_storeu)(to, hx_first_lanes(count), a);
}
