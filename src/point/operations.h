// The arithmetic of a program's instructions, on one value or on a vector of them.
#ifndef HX_POINT_OPERATIONS_H
#define HX_POINT_OPERATIONS_H

#include "point/program.h"
#include "point/real.h"

#if HX_REAL_BITS == 64
typedef uint64_t real_bits;
enum { HX_FRACTION_BITS = 52 };
#else
typedef unsigned real_bits;
enum { HX_FRACTION_BITS = 23 };
#endif

#define HX_SIGN_BIT ((real_bits)1 << (HX_REAL_BITS - 1))
#define HX_UNIT_BIT                                                                                          \
  ((real_bits)1 << HX_FRACTION_BITS) // as a number, the least from which all reals are integers

#ifdef HX_OWN_VALUE // a comparison of vectors gives a mask
typedef real_bits hx_value_bits __attribute__((vector_size(sizeof(hx_value))));
#define HX_CHOOSE(condition, a, b)                                                                           \
  hx_from_bits(((hx_value_bits)(condition) & hx_to_bits(a)) | (~(hx_value_bits)(condition) & hx_to_bits(b)))

HX_INLINE hx_value hx_square_root(hx_value a) {
  HX_UNROLL
  for (int lane = 0; lane < (int)(sizeof a / sizeof(real)); lane++) a[lane] = real_sqrt(a[lane]);
  return a;
}
#else
typedef real_bits hx_value_bits;
#define HX_CHOOSE(condition, a, b) ((condition) ? (a) : (b))

HX_INLINE hx_value hx_square_root(hx_value a) { return real_sqrt(a); }
#endif

#define HX_TRUTH(condition) HX_CHOOSE(condition, hx_splat(1), hx_splat(0))

typedef union {
  hx_value value;
  hx_value_bits bits;
} hx_pun;

HX_INLINE hx_value_bits hx_to_bits(hx_value a) {
  hx_pun pun;
  pun.value = a;
  return pun.bits;
}

HX_INLINE hx_value hx_from_bits(hx_value_bits bits) {
  hx_pun pun;
  pun.bits = bits;
  return pun.value;
}

HX_INLINE hx_value hx_splat_bits(real_bits bits) {
  const hx_value_bits none = {0};
  return hx_from_bits(none | bits);
}

// Signs are changed in the bits, since a compiler may fold a minus into an fma, and lose the sign of a zero.
HX_INLINE hx_value hx_flip_sign(hx_value a) { return hx_from_bits(hx_to_bits(a) ^ HX_SIGN_BIT); }
HX_INLINE hx_value hx_clear_sign(hx_value a) { return hx_from_bits(hx_to_bits(a) & ~HX_SIGN_BIT); }
HX_INLINE hx_value hx_copy_sign(hx_value a, hx_value b) {
  return hx_from_bits((hx_to_bits(a) & ~HX_SIGN_BIT) | (hx_to_bits(b) & HX_SIGN_BIT));
}

// Where neither is less, the union of their bits is NaN if either is, and -0 if they are zeros of both signs.
HX_INLINE hx_value hx_minimum(hx_value a, hx_value b) {
  const hx_value b_or_both = HX_CHOOSE(b < a, b, hx_from_bits(hx_to_bits(a) | hx_to_bits(b)));
  return HX_CHOOSE(a < b, a, b_or_both);
}

HX_INLINE hx_value hx_maximum(hx_value a, hx_value b) {
  return hx_flip_sign(hx_minimum(hx_flip_sign(a), hx_flip_sign(b)));
}

// 2^k, for an integer k that gives a normal number. The sum has k in its lowest bits.
HX_INLINE hx_value hx_power_of_two(hx_value k) {
  const hx_value_bits sum = hx_to_bits(k + hx_splat((real)1.5 * (real)HX_UNIT_BIT));
  return hx_from_bits((sum << HX_FRACTION_BITS) + hx_to_bits(hx_splat(1)));
}

// The e and the m of a normal number +-m 2^e, with 1 <= m < 2. Each reads its own field of the bits alone.
HX_INLINE hx_value hx_exponent_field(hx_value a) {
  const hx_value_bits integers = hx_to_bits(hx_splat((real)HX_UNIT_BIT));
  return hx_from_bits(integers | (hx_to_bits(a) & ~HX_SIGN_BIT) >> HX_FRACTION_BITS) -
         hx_from_bits(integers | hx_to_bits(hx_splat(1)) >> HX_FRACTION_BITS);
}

HX_INLINE hx_value hx_significand_field(hx_value a) {
  return hx_from_bits((hx_to_bits(a) & (HX_UNIT_BIT - 1)) | hx_to_bits(hx_splat(1)));
}

// One of HX_OPERATIONS.
HX_INLINE hx_value hx_operate(int operation, hx_value a, hx_value b, hx_value c) {
#define HX_CASE(name, operands, value)                                                                       \
  case HX_OP_##name: return value;
  switch (operation) {
    HX_OPERATIONS(HX_CASE)
  default: __builtin_unreachable();
  }
#undef HX_CASE
}

HX_INLINE real *hx_plane_entry(const hx_plane_array *array, int plane, int64_t element, int64_t point) {
  return (real *)array->data + plane * array->plane_stride + element * array->element_stride +
         point * array->point_stride;
}

#ifndef HX_OWN_VALUE
// Interprets a job's instructions at its i-th point. Register r is registers[r stride].
HX_INLINE void hx_program_at(const hx_program_job *job, const hx_instruction *instructions, real *registers,
                             int64_t stride, int64_t i) {
  const int64_t element = i / job->points, point = i - element * job->points;
  HX_ROLLED
  for (const hx_instruction *now = instructions; now < instructions + job->code.length; now++) {
    real *to = registers + now->to * stride;
    if (now->operation == HX_OP_CONSTANT) *to = (real)now->constant;
    else if (now->operation == HX_OP_LOAD)
      *to = *hx_plane_entry(&job->arrays[now->array], now->plane, element, point);
    else if (now->operation == HX_OP_STORE)
      *hx_plane_entry(&job->arrays[now->array], now->plane, element, point) =
          registers[now->from[0] * stride];
    else
      *to = hx_operate(now->operation, registers[now->from[0] * stride], registers[now->from[1] * stride],
                       registers[now->from[2] * stride]);
  }
}
#endif

#endif
