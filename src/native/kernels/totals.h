// A formula's HX_TOTALS totals: binned sums, or with an HX_EXTREME of -1 or 1 the least or greatest values.
// Neither depends on the order of its terms. They are merged as in sums.h, but in blocks of any size.
#ifndef HX_KERNELS_TOTALS_H
#define HX_KERNELS_TOTALS_H

#include "native/kernels/arguments.h"

#if HX_EXTREME

typedef real total;
struct share_of_total {
  bool has_terms;
  real value;
};

HX_INLINE void merge(total &into, total other) {
  into = HX_EXTREME < 0 ? hx_minimum(into, other) : hx_maximum(into, other);
}
HX_INLINE total total_of(share_of_total share) {
  return share.has_terms ? share.value : (real)(-HX_EXTREME * hx_double_of(0x7ff0000000000000));
}
HX_INLINE void add_term(share_of_total &share, real term) {
  merge(term, total_of(share));
  share = {true, term};
}

#else

typedef hx_binned total;
typedef hx_partial share_of_total;

HX_INLINE void merge(total &into, total other) { hx_binned_merge(&into, other); }
HX_INLINE void add_term(share_of_total &share, real term) { hx_partial_add(&share, (double)term); }
HX_INLINE total total_of(share_of_total share) {
  total sum = {};
  hx_binned_absorb(&sum, share);
  return sum;
}

#endif

// A thread's shares. They start as {}.
struct shares {
  share_of_total of[HX_TOTALS + 1];
};

HX_INLINE void add_terms(shares &own, const real *terms) {
  HX_UNROLL
  for (int n = 0; n < HX_TOTALS; n++) add_term(own.of[n], terms[n]);
}

// It takes over the shared memory.
struct totals_layout {
  total of_thread[HX_THREADS];
  int64_t is_last;
};

// The upper half of the threads that are left hands over to the lower, until thread 0 has all.
HX_INLINE total merge_threads(totals_layout &shared, total own) {
  const int thread = hx_thread();
  hx_barrier();
  HX_ROLLED
  for (int left = HX_THREADS, half = (left + 1) / 2; left > 1; left = half, half = (left + 1) / 2) {
    if (thread >= half && thread < left) shared.of_thread[thread] = own;
    hx_barrier();
    if (thread + half < left) merge(own, shared.of_thread[thread + half]);
  }
  return own;
}

// A template, so that a kernel with no totals needs no room for them.
template <typename Layout = totals_layout>
HX_INLINE void finish_totals(const hx_formula_head &job, const shares &own) {
  if constexpr (HX_TOTALS > 0) {
    Layout &shared = hx_shared_as<Layout>();
    total *parts = (total *)(job.meeting + 1);
    HX_UNROLL
    for (int n = 0; n < HX_TOTALS; n++) {
      const total part = merge_threads(shared, total_of(own.of[n]));
      if (hx_thread() == 0) parts[n * hx_blocks() + hx_block()] = part;
    }
    if (hx_thread() == 0)
      shared.is_last = __atomic_fetch_add(&job.meeting->arrived, 1, __ATOMIC_ACQ_REL) == hx_blocks() - 1;
    hx_barrier();
    if (!shared.is_last) return;

    HX_ROLLED
    for (int n = 0; n < HX_TOTALS; n++) {
      total all = total_of({});
      for (int block = hx_thread(); block < hx_blocks(); block += HX_THREADS)
        merge(all, parts[n * hx_blocks() + block]);
      all = merge_threads(shared, all);
      if (hx_thread() == 0) ((total *)job.totals)[n] = all;
    }
    if (hx_thread() == 0) job.meeting->arrived = 0;
  }
}

#endif
