// What the source of a compiled program starts with, after HX_REAL_BITS and HX_VECTOR_BYTES. It is for GCC or
// Clang. It does without the headers of intrinsics, which take longer to parse than a program to compile.
#include <stdbool.h>
#include <stdint.h>

#define HX_INLINE static inline __attribute__((always_inline))
#define HX_UNROLL _Pragma("GCC unroll 16")
#define HX_OWN_VALUE
#include "point/real.h"

typedef real hx_value __attribute__((vector_size(HX_VECTOR_BYTES)));

HX_INLINE hx_value hx_splat(real a) { return a - (hx_value){0}; }

#ifndef __has_builtin
#define __has_builtin(name) 0
#endif

HX_INLINE hx_value hx_fma(hx_value a, hx_value b, hx_value c) {
#if __has_builtin(__builtin_elementwise_fma)
  return __builtin_elementwise_fma(a, b, c);
#elif HX_VECTOR_BYTES == 64 && HX_REAL_BITS == 64
  return __builtin_ia32_vfmaddpd512_mask(a, b, c, 0xff, 4); // all lanes, in the current rounding
#elif HX_VECTOR_BYTES == 64
  return __builtin_ia32_vfmaddps512_mask(a, b, c, 0xffff, 4);
#elif HX_VECTOR_BYTES == 32 && HX_REAL_BITS == 64
  return __builtin_ia32_vfmaddpd256(a, b, c);
#elif HX_VECTOR_BYTES == 32
  return __builtin_ia32_vfmaddps256(a, b, c);
#else
  HX_UNROLL
  for (int lane = 0; lane < (int)(sizeof a / sizeof(real)); lane++)
    c[lane] = real_fma(a[lane], b[lane], c[lane]);
  return c;
#endif
}

#include "cpu/simd/ports.h"

#define HX_LOAD(kind, port) hx_port_read(tiles, kind, ports[port], at)
#define HX_STORE(kind, port, value) *(hx_value *)hx_port_entry(tiles, kind, ports[port], at) = (value)
