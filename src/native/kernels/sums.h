// Merges the threads' shares of a kernel's global sums. Each block leaves its own share in memory, and the
// last to do so merges them all. The sums are of integers, so it does not matter which block that is.
#ifndef HX_KERNELS_SUMS_H
#define HX_KERNELS_SUMS_H

#include "native/kernels/arguments.h"

constexpr int WARPS = HX_THREADS / HX_WARP;

struct sums_layout {
  hx_binned of_warp[2][WARPS];
  int64_t last;
};

// Among each LANES lanes. They first agree on a level, after which merging is plain addition.
template <int LANES> HX_INLINE void merge_lanes(hx_binned *sum) {
  hx_binned total = {sum->level, sum->special};
  HX_UNROLL
  for (int mask = 1; mask < LANES; mask *= 2) {
    const int64_t other = hx_shuffle_xor(total.level << 32 | total.special, mask);
    total.level = total.level > other >> 32 ? total.level : other >> 32;
    total.special |= other & HX_NAN;
  }
  hx_shift_folds(sum->primary, total.level - sum->level);
  hx_shift_folds(sum->carry, total.level - sum->level);
  sum->level = total.level;
  HX_UNROLL
  for (int mask = 1; mask < LANES; mask *= 2) {
    HX_UNROLL
    for (int k = 0; k < HX_FOLDS; k++) {
      sum->primary[k] += hx_shuffle_xor(sum->primary[k], mask);
      sum->carry[k] += hx_shuffle_xor(sum->carry[k], mask);
    }
  }
  hx_binned_merge(&total, *sum);
  *sum = total;
}

// Leaves the block's totals in thread 0.
template <int SUMS> HX_INLINE void merge_block(hx_binned *sums) {
  sums_layout &shared = hx_shared_as<sums_layout>();
  HX_UNROLL
  for (int s = 0; s < SUMS; s++) {
    merge_lanes<HX_WARP>(&sums[s]);
    if (hx_thread() % HX_WARP == 0) shared.of_warp[s][hx_thread() / HX_WARP] = sums[s];
  }
  hx_barrier();
  if (hx_thread() >= HX_WARP) return;
  HX_UNROLL
  for (int s = 0; s < SUMS; s++) {
    sums[s] = shared.of_warp[s][hx_thread() % WARPS];
    merge_lanes<WARPS>(&sums[s]);
  }
}

template <int SUMS>
HX_INLINE void finish_sums(hx_sum_meeting *meeting, const hx_partial *shares, const hx_tally *tallies) {
  sums_layout &shared = hx_shared_as<sums_layout>();
  hx_binned *parts = (hx_binned *)(meeting + 1), sums[SUMS] = {};
  HX_UNROLL
  for (int s = 0; s < SUMS; s++) hx_binned_absorb(&sums[s], shares[s]);
  merge_block<SUMS>(sums);
  if (hx_thread() == 0) {
    HX_UNROLL
    for (int s = 0; s < SUMS; s++) parts[hx_block() * SUMS + s] = sums[s];
    shared.last = __atomic_fetch_add(&meeting->arrived, 1, __ATOMIC_ACQ_REL) == hx_blocks() - 1;
  }
  hx_barrier();
  if (!shared.last) return;

  HX_UNROLL
  for (int s = 0; s < SUMS; s++) sums[s] = {};
  for (int block = hx_thread(); block < hx_blocks(); block += HX_THREADS) {
    HX_UNROLL
    for (int s = 0; s < SUMS; s++) hx_binned_merge(&sums[s], parts[block * SUMS + s]);
  }
  merge_block<SUMS>(sums);
  if (hx_thread() > 0) return;
  HX_UNROLL
  for (int s = 0; s < SUMS; s++) hx_tally_finish(tallies[s], sums[s]);
  meeting->arrived = 0;
}

#endif
