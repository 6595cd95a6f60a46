// The precision of this translation unit, chosen by HX_REAL_BITS.
#ifndef HX_POINT_REAL_H
#define HX_POINT_REAL_H

#include "point/types.h"

// HX_TYPED gives the two compilations of one source different symbols.
#if HX_REAL_BITS == 64
typedef double real;
#define HX_TYPED(name) name##_f64
HX_INLINE real real_fma(real a, real b, real c) { return __builtin_fma(a, b, c); }
#elif HX_REAL_BITS == 32
typedef float real;
#define HX_TYPED(name) name##_f32
HX_INLINE real real_fma(real a, real b, real c) { return __builtin_fmaf(a, b, c); }
#else
#error "HX_REAL_BITS must be 64 or 32"
#endif

// Through double, which rounds the same: not every compiler's sqrtf is exact on a GPU.
HX_INLINE real real_sqrt(real a) { return (real)__builtin_sqrt((double)a); }

HX_INLINE real hx_load(const void *array, int64_t i) { return ((const real *)array)[i]; }
HX_INLINE void hx_store(void *array, int64_t i, real value) { ((real *)array)[i] = value; }

// The arithmetic of a point is written on hx_value. An includer that works on several points at once
// defines HX_OWN_VALUE, with a vector type and its hx_fma and hx_splat.
#ifndef HX_OWN_VALUE
typedef real hx_value;
HX_INLINE hx_value hx_fma(hx_value a, hx_value b, hx_value c) { return real_fma(a, b, c); }
HX_INLINE hx_value hx_splat(real a) { return a; }
#endif

#endif
