// AVX2 with FMA. lanes.h says what a target defines.
#include <immintrin.h>

#define HX_SIMD(name) HX_TYPED(name##_avx2)
enum { HX_VECTOR_BYTES = 32, HX_REGISTERS = 16 };

typedef real hx_value __attribute__((vector_size(HX_VECTOR_BYTES)));

#if HX_REAL_BITS == 64
#define HX_INTRINSIC(name) _mm256_##name##_pd
#else
#define HX_INTRINSIC(name) _mm256_##name##_ps
#endif

HX_INLINE hx_value hx_splat(real a) { return HX_INTRINSIC(set1)(a); }
HX_INLINE hx_value hx_fma(hx_value a, hx_value b, hx_value c) { return HX_INTRINSIC(fmadd)(a, b, c); }

// The unpacking instructions keep to their half of a vector, so the first stage exchanges halves instead.
HX_INLINE void hx_zip(int stage, hx_value a, hx_value b, hx_value out[2]) {
  out[0] = stage == 0 ? HX_INTRINSIC(permute2f128)(a, b, 0x20) : HX_INTRINSIC(unpacklo)(a, b);
  out[1] = stage == 0 ? HX_INTRINSIC(permute2f128)(a, b, 0x31) : HX_INTRINSIC(unpackhi)(a, b);
}

#define HX_MASKED_MEMORY

HX_INLINE __m256i hx_first_lanes(int count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(count * (HX_REAL_BITS / 32)),
                            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

HX_INLINE hx_value hx_read_first(const real *from, int count) {
  return HX_INTRINSIC(maskload)(from, hx_first_lanes(count));
}

HX_INLINE void hx_write_first(real *to, int count, hx_value a) {
  HX_INTRINSIC(maskstore)(to, hx_first_lanes(count), a);
}
