// Binned sums, a vector of terms at a time. point/binned.h defines them.
//
// A block of terms is sliced at the level that the sum has reached, in the hope that none is too large for
// it. If one is, the scalar code takes that block instead and raises the level, which can happen only 49
// times.
#ifndef HX_CPU_SIMD_SUMS_H
#define HX_CPU_SIMD_SUMS_H

#include "cpu/simd/lanes.h"
#include "point/steps.h"

enum {
  HX_SUM_BLOCK = 512,
  HX_SUM_AHEAD = 2048 / sizeof(real),
  HX_TERM_LANES = HX_VECTOR_BYTES / sizeof(double)
};

typedef double hx_terms __attribute__((vector_size(HX_VECTOR_BYTES)));
typedef uint64_t hx_term_bits __attribute__((vector_size(HX_VECTOR_BYTES)));
typedef real hx_term_factors __attribute__((vector_size(HX_TERM_LANES * sizeof(real))));

// The terms (a (scale b)) w. scale and weights may be NULL.
typedef struct {
  const real *a, *b, *scale, *weights;
} hx_products;

HX_INLINE hx_term_factors hx_read_factors(const real *from) {
  hx_term_factors factors;
  memcpy(&factors, from, sizeof factors);
  return factors;
}

HX_INLINE hx_terms hx_widen(hx_term_factors factors) {
  hx_terms wide = {0};
  HX_UNROLL
  for (int lane = 0; lane < HX_TERM_LANES; lane++) wide[lane] = (double)factors[lane];
  return wide;
}

HX_INLINE hx_terms hx_terms_at(hx_products p, int64_t i) {
  const hx_term_factors b = hx_read_factors(p.b + i);
  const hx_terms terms =
      hx_widen(hx_read_factors(p.a + i)) * hx_widen(p.scale ? hx_read_factors(p.scale + i) * b : b);
  return p.weights ? terms * hx_widen(hx_read_factors(p.weights + i)) : terms;
}

// Adds `count` terms, a multiple of HX_TERM_LANES, unless one of them is beyond the sum's level.
HX_INLINE bool hx_try_block(hx_partial *sum, hx_products p, int64_t first, int count) {
  if (sum->level == HX_TOP_LEVEL) return false;
  const uint64_t sign = UINT64_C(1) << 63, bound = (uint64_t)(87 + HX_FOLD_BITS * sum->level) << 52;
  int64_t shifter[HX_FOLDS];
  hx_term_bits fold[HX_FOLDS] = {{0}}, beyond = {0};
  HX_UNROLL
  for (int k = 0; k < HX_FOLDS; k++) shifter[k] = hx_shifter(sum->level + k);

  for (int64_t i = first; i < first + count; i += HX_TERM_LANES) {
    __builtin_prefetch(p.a + i + HX_SUM_AHEAD);
    __builtin_prefetch(p.b + i + HX_SUM_AHEAD);
    hx_terms rest = hx_terms_at(p, i);
    beyond |= ((hx_term_bits)rest & ~sign) + (sign - bound); // carries into the sign from the bound up
    HX_UNROLL
    for (int k = HX_FOLDS - 1; k >= 0; k--) {
      const hx_terms shifted = hx_double_of(shifter[k]) + (hx_terms)((hx_term_bits)rest | 1);
      fold[k] += (hx_term_bits)shifted; // modulo 2^64; the shifters come off at the end
      rest -= shifted - hx_double_of(shifter[k]);
    }
  }

  uint64_t any = 0;
  for (int lane = 0; lane < HX_TERM_LANES; lane++) any |= beyond[lane];
  if (any & sign) return false;
  HX_UNROLL
  for (int k = 0; k < HX_FOLDS; k++) {
    uint64_t units = -(uint64_t)shifter[k] * (uint64_t)count;
    for (int lane = 0; lane < HX_TERM_LANES; lane++) units += fold[k][lane];
    sum->fold[k] += (int64_t)units;
  }
  return true;
}

typedef struct {
  hx_binned total;
  hx_partial recent;
  int recent_terms;
} hx_running_sum;

// Keeps the level, for the next block to try.
static inline hx_binned hx_settle(hx_running_sum *sum) {
  hx_binned_absorb(&sum->total, sum->recent);
  sum->recent = (hx_partial){.level = sum->recent.level};
  sum->recent_terms = 0;
  return sum->total;
}

// Adds up to HX_SUM_BLOCK terms.
static inline void hx_deposit(hx_running_sum *sum, hx_products p, int64_t first, int count) {
  const int whole = count - count % HX_TERM_LANES;
  for (int64_t i = first + (hx_try_block(&sum->recent, p, first, whole) ? whole : 0); i < first + count; i++)
    hx_partial_add(&sum->recent,
                   hx_dot_term(p.a[i], p.scale ? p.scale[i] * p.b[i] : p.b[i], p.weights ? p.weights[i] : 1));
  sum->recent_terms += count;
  if (sum->recent_terms > HX_PARTIAL_TERMS - HX_SUM_BLOCK) hx_settle(sum);
}

#endif
