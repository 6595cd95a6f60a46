// Sum factorisation with Q^(D - 1) threads to an element. Thread (a, b) starts with the column i = a, j = b
// along the last direction, and threads trade lines through shared memory to work along the others.
//
// A buffer's plane l has entry l of every thread's own line. Read across, it gives a thread another line:
//
//     SWAP_A   entry a of the lines of threads (., b)
//     SWAP_B   entry b of the lines of threads (a, .)
//     ROTATE   entry a of the lines of threads (b, .)
//
// Threads with a or b past an element's extent trade values that nobody uses, which spares every test.
#ifndef HX_KERNELS_COLUMNS_H
#define HX_KERNELS_COLUMNS_H

#include "native/kernels/tables.h"

constexpr int COLUMNS = power<Q, D - 1>;

typedef real buffer[HX_BUFFER_SIZE(D, Q, HX_THREADS)];

enum trade { SWAP_A, SWAP_B, ROTATE };

template <trade TRADE> struct layout {
  static constexpr int STEP = TRADE == SWAP_A ? 1 : Q; // between the entries of a line across

  HX_INLINE constexpr unsigned start_across(unsigned thread, unsigned plane) {
    const unsigned a = thread % Q, b = thread % COLUMNS / Q, first = thread - thread % COLUMNS;
    return first + (TRADE == SWAP_A ? a * plane + b * Q : TRADE == SWAP_B ? b * plane + a : a * plane + b);
  }

  // Shared memory serves 128 bytes at once, from different banks. This counts the turns that a read across
  // takes in the block's first few threads.
  HX_INLINE constexpr int turns(int plane) {
    constexpr int BANKS = 128 / sizeof(real);
    int total = 0;
    for (int first = 0; first < HX_THREADS && first < 4 * BANKS; first += BANKS) {
      int hits[BANKS] = {}, most = 0;
      for (int thread = first; thread < first + BANKS && thread < HX_THREADS; thread++)
        if (++hits[start_across(thread, plane) % BANKS] > most) most++;
      total += most;
    }
    return total;
  }

  HX_INLINE constexpr int best_plane() {
    int best = HX_THREADS;
    for (int plane = best + 1; plane <= HX_THREADS + HX_PLANE_PADDING; plane++)
      if (turns(plane) < turns(best)) best = plane;
    return best;
  }
};

template <trade TRADE> constexpr int plane_size = layout<TRADE>::best_plane();

template <trade TRADE> HX_INLINE strided<plane_size<TRADE>> own(real *planes) {
  return {planes + hx_thread()};
}

template <trade TRADE> HX_INLINE strided<layout<TRADE>::STEP> across(real *planes) {
  return {planes + layout<TRADE>::start_across(hx_thread(), plane_size<TRADE>)};
}

// From a column of nodes to a column of points. In 3D, (a, b, line) goes through (i, j, k), (k, j, i),
// (k, i, j) and (i, j, k).
HX_INLINE void interpolate(interpolation_table matrix, buffer *shared, const real *nodes, real *points) {
  real column[P];
  if constexpr (D == 1) return contract<false>(matrix, nodes, points);
  store_line<P>(nodes, own<SWAP_A>(shared[0]));
  hx_barrier();
  if constexpr (D == 2) {
    contract_between<false>(matrix, across<SWAP_A>(shared[0]), across<SWAP_A>(shared[0]));
  } else if constexpr (D == 3) {
    contract_between<false>(matrix, across<SWAP_A>(shared[0]), own<SWAP_B>(shared[1]));
    hx_barrier();
    contract_between<false>(matrix, across<SWAP_B>(shared[1]), across<ROTATE>(shared[0]));
  }
  hx_barrier();
  load_line<P>(own<(D == 3 ? ROTATE : SWAP_A)>(shared[0]), column);
  contract<false>(matrix, column, points);
}

// The same way back.
HX_INLINE void interpolate_transposed(interpolation_table matrix, buffer *shared, const real *points,
                                      real *nodes) {
  contract<true>(matrix, points, nodes);
  if constexpr (D == 1) return;
  store_line<P>(nodes, own<(D == 3 ? ROTATE : SWAP_A)>(shared[0]));
  hx_barrier();
  if constexpr (D == 2) {
    contract_between<true>(matrix, across<SWAP_A>(shared[0]), across<SWAP_A>(shared[0]));
  } else if constexpr (D == 3) {
    contract_between<true>(matrix, across<ROTATE>(shared[0]), across<SWAP_B>(shared[1]));
    hx_barrier();
    contract_between<true>(matrix, own<SWAP_B>(shared[1]), across<SWAP_A>(shared[0]));
  }
  hx_barrier();
  load_line<P>(own<SWAP_A>(shared[0]), nodes);
}

// Differentiates the columns in own<SWAP_A>(shared[0]) along x and those in own<SWAP_B>(shared[1]) along y,
// in place.
template <bool TRANSPOSE> HX_INLINE void differentiate_across(derivative_table matrix, buffer *shared) {
  if constexpr (D > 1) {
    real in[2 * Q], out[2 * Q];
    hx_barrier();
    load_line<Q>(across<SWAP_A>(shared[0]), in);
    if (D > 2) load_line<Q>(across<SWAP_B>(shared[1]), in + Q);
    contract<TRANSPOSE, D - 1>(matrix, in, out);
    store_line<Q>(out, across<SWAP_A>(shared[0]));
    if (D > 2) store_line<Q>(out + Q, across<SWAP_B>(shared[1]));
    hx_barrier();
  }
}

#endif
