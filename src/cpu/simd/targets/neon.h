// NEON on 64-bit Arm. lanes.h says what a target defines.
#include <arm_neon.h>

#define HX_SIMD(name) HX_TYPED(name##_neon)
enum { HX_VECTOR_BYTES = 16, HX_REGISTERS = 32 };

#if HX_REAL_BITS == 64
typedef float64x2_t hx_value;
#else
typedef float32x4_t hx_value;
#endif

// The intrinsics end as HX_TYPED's names do.
HX_INLINE hx_value hx_splat(real a) { return HX_TYPED(vdupq_n)(a); }
HX_INLINE hx_value hx_fma(hx_value a, hx_value b, hx_value c) { return HX_TYPED(vfmaq)(c, a, b); }

HX_INLINE void hx_zip(int stage, hx_value a, hx_value b, hx_value out[2]) {
  (void)stage;
  out[0] = HX_TYPED(vzip1q)(a, b);
  out[1] = HX_TYPED(vzip2q)(a, b);
}
