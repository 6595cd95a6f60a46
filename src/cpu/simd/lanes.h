// The vector of this translation unit, which point/ then computes with. Include this header first.
//
// The header that HX_SIMD_TARGET names defines
//
//     HX_SIMD(name)                    a symbol for this instruction set and precision
//     HX_VECTOR_BYTES, HX_REGISTERS    the size of a vector register, and their number
//     hx_value, hx_splat, hx_fma       as point/real.h asks
//     hx_zip(stage, a, b, out)         one stage of a transpose: it interleaves a and b
//     hx_read_first, hx_write_first    only with HX_MASKED_MEMORY
#ifndef HX_CPU_SIMD_LANES_H
#define HX_CPU_SIMD_LANES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined __OPTIMIZE__ && !defined HX_SANITIZED
#define HX_INLINE static inline __attribute__((always_inline))
#define HX_PRAGMA(words) _Pragma(#words)
#define HX_UNROLL_BY(count) HX_PRAGMA(GCC unroll count)
#else // the copies would take minutes to compile, and gain nothing
#define HX_INLINE static inline
#define HX_UNROLL_BY(count)
#endif
#define HX_UNROLL HX_UNROLL_BY(16)
#define HX_ROLLED _Pragma("GCC unroll 1")
#define HX_OWN_VALUE
#include "point/real.h"

#include HX_SIMD_TARGET

#include "cpu/simd/cpu.h"
#include "point/physics.h"

enum { HX_LANES = HX_VECTOR_BYTES / sizeof(real) };

HX_INLINE int hx_at_most(int64_t count, int most) { return count < most ? (int)count : most; }

#ifndef HX_MASKED_MEMORY
HX_INLINE hx_value hx_read_first(const real *from, int count) {
  hx_value a = hx_splat(0);
  HX_UNROLL
  for (int lane = 0; lane < HX_LANES; lane++)
    if (lane < count) a[lane] = from[lane];
  return a;
}

HX_INLINE void hx_write_first(real *to, int count, hx_value a) {
  HX_UNROLL
  for (int lane = 0; lane < HX_LANES; lane++)
    if (lane < count) to[lane] = a[lane];
}
#endif

typedef real hx_unaligned __attribute__((vector_size(HX_VECTOR_BYTES), aligned(sizeof(real))));

// Entries i .. i + count - 1 of an array of reals, at any alignment. The other lanes are +0.
HX_INLINE hx_value hx_read(const void *array, int64_t i, int count) {
  if (count < HX_LANES) return hx_read_first((const real *)array + i, count);
  return *(const hx_unaligned *)((const real *)array + i);
}

HX_INLINE void hx_write(void *array, int64_t i, int count, hx_value a) {
  if (count < HX_LANES) hx_write_first((real *)array + i, count, a);
  else *(hx_unaligned *)((real *)array + i) = a;
}

// An array that is NULL is the constant.
HX_INLINE hx_value hx_read_or(const void *array, int64_t i, int count, double constant) {
  return array ? hx_read(array, i, count) : hx_splat((real)constant);
}

// Each stage moves one bit of a vector's number into its lanes' numbers, and one the other way.
HX_INLINE void hx_transpose(hx_value rows[HX_LANES]) {
  HX_UNROLL
  for (int stage = 0; stage < __builtin_ctz(HX_LANES); stage++) {
    hx_value zipped[HX_LANES];
    HX_UNROLL
    for (int n = 0; n < HX_LANES / 2; n++) hx_zip(stage, rows[n], rows[n + HX_LANES / 2], &zipped[2 * n]);
    HX_UNROLL
    for (int n = 0; n < HX_LANES; n++) rows[n] = zipped[n];
  }
}

// A loop over the entries of arrays. All such loops cut an array at the same places, on cache lines, so a
// thread keeps to the memory that it touched first.
HX_INLINE hx_loop hx_entry_loop(int64_t length, int weight) {
  return (hx_loop){length, weight, HX_CACHE_LINE / sizeof(real), 0};
}

// Walks first .. end - 1 a vector at a time: from i, with `count` lanes in use.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares them
#define HX_EACH_VECTOR(i, count, first, end)                                                                 \
  for (int64_t i = (first); (i) < (end); (i) += HX_LANES)                                                    \
    for (int count = hx_at_most((end) - (i), HX_LANES); count; (count) = 0)
// NOLINTEND(bugprone-macro-parentheses)

#endif
