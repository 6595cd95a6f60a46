// Any processor: two lanes of the compiler's generic vectors. lanes.h says what a target defines.
//
// Where there is no fma instruction the C library computes it, slowly but exactly.
#define HX_SIMD(name) HX_TYPED(name##_portable)
enum { HX_VECTOR_BYTES = 2 * sizeof(real), HX_REGISTERS = 16 };

typedef real hx_value __attribute__((vector_size(HX_VECTOR_BYTES)));

HX_INLINE hx_value hx_splat(real a) { return (hx_value){a, a}; }

HX_INLINE hx_value hx_fma(hx_value a, hx_value b, hx_value c) {
  return (hx_value){real_fma(a[0], b[0], c[0]), real_fma(a[1], b[1], c[1])};
}

HX_INLINE void hx_zip(int stage, hx_value a, hx_value b, hx_value out[2]) {
  (void)stage;
  out[0] = (hx_value){a[0], b[0]};
  out[1] = (hx_value){a[1], b[1]};
}
