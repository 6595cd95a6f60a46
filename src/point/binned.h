// Binned summation with three 40-bit folds (Demmel, Ahrens and Nguyen).
//
// Bin b holds multiples of its unit 2^(40 b - 1055). A term's slice in a bin is what the higher bins leave
// of it, rounded to that unit with ties away from zero. A sum at level L keeps bins L .. L + 2, and L is the
// least level whose bins hold its largest term. Slices depend on the term alone and are added as integers,
// so neither order nor grouping matters.
#ifndef HX_POINT_BINNED_H
#define HX_POINT_BINNED_H

#include "point/types.h"

enum {
  HX_FOLDS = 3,
  HX_FOLD_BITS = 40,
  HX_CARRY_BITS = 50,
  HX_TOP_LEVEL = 49,
  HX_PARTIAL_TERMS = 1 << 23 // a slice is at most 2^39 units, so this many fit an int64_t
};

enum { HX_PLUS_INFINITY = 1, HX_MINUS_INFINITY = 2, HX_NAN = HX_PLUS_INFINITY | HX_MINUS_INFINITY };

// Up to HX_PARTIAL_TERMS terms. All zeros is the empty sum.
typedef struct {
  int level;
  int special;            // the infinities met; a NaN counts as both
  int64_t fold[HX_FOLDS]; // in units of bin level + k
} hx_partial;

// Any number of terms: fold k is carry[k] 2^50 + primary[k] units, with 0 <= primary[k] < 2^50.
typedef struct {
  int64_t level, special;
  int64_t primary[HX_FOLDS], carry[HX_FOLDS];
} hx_binned;

HX_INLINE int64_t hx_bits_of(double x) {
  union {
    double value;
    int64_t bits;
  } pun = {x};
  return pun.bits;
}

HX_INLINE double hx_double_of(int64_t bits) {
  union {
    int64_t bits;
    double value;
  } pun = {bits};
  return pun.value;
}

// 2^exponent, for -1022 <= exponent <= 1023.
HX_INLINE double hx_two_to(int exponent) { return hx_double_of((int64_t)(exponent + 1023) << 52); }

// The bits of 1.5 2^52 units of a bin. Adding it rounds to the unit and leaves the slice in the low bits.
HX_INLINE int64_t hx_shifter(int bin) {
  return ((int64_t)(HX_FOLD_BITS * bin + 20) << 52) | ((int64_t)1 << 51);
}

// Moves the folds up by `steps` bins, dropping those that fall out.
HX_INLINE void hx_shift_folds(int64_t fold[HX_FOLDS], int64_t steps) {
  fold[0] = steps == 0 ? fold[0] : steps == 1 ? fold[1] : steps == 2 ? fold[2] : 0;
  fold[1] = steps == 0 ? fold[1] : steps == 1 ? fold[2] : 0;
  fold[2] = steps == 0 ? fold[2] : 0;
}

HX_INLINE void hx_partial_raise(hx_partial *sum, int level) {
  hx_shift_folds(sum->fold, level - sum->level);
  sum->level = level;
}

HX_INLINE void hx_partial_add(hx_partial *sum, double term) {
  const int exponent = (int)(hx_bits_of(term) >> 52) & 0x7ff;
  if (exponent > 86 + HX_FOLD_BITS * sum->level) { // |term| >= 2^(40 level - 936)
    if (exponent == 0x7ff) {
      sum->special |= term > 0 ? HX_PLUS_INFINITY : term < 0 ? HX_MINUS_INFINITY : HX_NAN;
      return;
    }
    hx_partial_raise(sum, (exponent - 47) / HX_FOLD_BITS);
  }
  // The top bin's shifter would overflow, so that level works one bin lower on a scaled term.
  const bool top = sum->level == HX_TOP_LEVEL;
  const int level = top ? HX_TOP_LEVEL - 1 : sum->level;
  double rest = top ? term * 0x1p-40 : term;
  HX_UNROLL
  for (int k = HX_FOLDS - 1; k >= 0; k--) {
    // Setting the last bit of the addend breaks ties away from zero.
    const int64_t shifter = hx_shifter(level + k);
    const double shifted = hx_double_of(shifter) + hx_double_of(hx_bits_of(rest) | 1);
    sum->fold[k] += hx_bits_of(shifted) - shifter;
    rest -= shifted - hx_double_of(shifter);
  }
}

HX_INLINE void hx_binned_merge(hx_binned *sum, hx_binned other) {
  const int64_t level = sum->level > other.level ? sum->level : other.level;
  hx_shift_folds(sum->primary, level - sum->level);
  hx_shift_folds(sum->carry, level - sum->level);
  hx_shift_folds(other.primary, level - other.level);
  hx_shift_folds(other.carry, level - other.level);
  sum->level = level;
  sum->special |= other.special;
  HX_UNROLL
  for (int k = 0; k < HX_FOLDS; k++) {
    const int64_t primary = sum->primary[k] + other.primary[k];
    sum->carry[k] += other.carry[k] + (primary >> HX_CARRY_BITS);
    sum->primary[k] = primary & (((int64_t)1 << HX_CARRY_BITS) - 1);
  }
}

HX_INLINE void hx_binned_absorb(hx_binned *sum, hx_partial part) {
  const hx_binned other = {part.level, part.special, {part.fold[0], part.fold[1], part.fold[2]}, {0, 0, 0}};
  hx_binned_merge(sum, other);
}

// Carries and primaries are added by descending weight, in units of the lowest bin so that only the final
// scaling can overflow.
HX_INLINE double hx_binned_value(const hx_binned *sum) {
  if (sum->special == HX_NAN) return hx_double_of(0x7ff8000000000000);
  if (sum->special) return hx_double_of(0x7ff0000000000000) * (sum->special == HX_PLUS_INFINITY ? 1 : -1);
  double units = (double)sum->carry[2] * 0x1p130;
  units += (double)sum->carry[1] * 0x1p90;
  units += (double)sum->primary[2] * 0x1p80;
  units += (double)sum->carry[0] * 0x1p50;
  units += (double)sum->primary[1] * 0x1p40;
  units += (double)sum->primary[0];
  return units * 0x1p-55 * hx_two_to(HX_FOLD_BITS * (int)sum->level - 1000);
}

#endif
