// Sum factorisation with WIDTH^(D - 1) threads to an element. Thread (a, b) starts with the column i = a, j =
// b along the last direction, and threads trade lines through shared memory to work along the others.
//
// A buffer's plane l has entry l of every thread's own line. Read across, it gives a thread another line:
//
//     SWAP_A   entry a of the lines of threads (., b)
//     SWAP_B   entry b of the lines of threads (a, .)
//     ROTATE   entry a of the lines of threads (b, .)
//
// Threads with a or b past an element's extent trade values that nobody uses, which spares every test.
// A thread may take N columns through the same barriers. They lie WIDTH apart, and each has a workspace.
#ifndef HX_KERNELS_COLUMNS_H
#define HX_KERNELS_COLUMNS_H

#include "native/kernels/contraction.h"

constexpr int COLUMNS = power<WIDTH, D - 1>;

typedef real buffer[HX_BUFFER_SIZE(D, WIDTH, HX_THREADS, sizeof(real))];
typedef buffer workspace[D == 3 ? 2 : 1]; // for one column of each thread

enum trade { SWAP_A, SWAP_B, ROTATE };

template <trade TRADE> struct layout {
  static constexpr int STEP = TRADE == SWAP_A ? 1 : WIDTH; // between the entries of a line across

  HX_INLINE constexpr unsigned start_across(unsigned thread, unsigned plane) {
    const unsigned a = thread % WIDTH, b = thread % COLUMNS / WIDTH, first = thread - thread % COLUMNS;
    return first + (TRADE == SWAP_A   ? a * plane + b * WIDTH
                    : TRADE == SWAP_B ? b * plane + a
                                      : a * plane + b);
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
    for (int plane = best + 1; plane <= HX_THREADS + (int)HX_PLANE_PADDING(sizeof(real)); plane++)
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

template <int N, typename Visit> HX_INLINE void each_column(Visit visit) {
  HX_UNROLL
  for (int n = 0; n < N; n++) visit(n);
}

// Applies the tables x and y across columns of nodes, as far as there are such axes. In 3D, (a, b, line) goes
// through (i, j, k), (k, j, i), (k, i, j) and (i, j, k).
template <int N, typename X, typename Y>
HX_INLINE void contract_across(X x, Y y, workspace *shared, const real *in, real *out) {
  constexpr int P = X::COLUMNS;
  constexpr trade LAST = D == 3 ? ROTATE : SWAP_A;
  if constexpr (D == 1) return each_column<N>([&](int n) { copy_line<P>(in + n * WIDTH, out + n * WIDTH); });
  each_column<N>([&](int n) { store_line<P>(in + n * WIDTH, own<SWAP_A>(shared[n][0])); });
  hx_barrier();
  if constexpr (D == 2) {
    each_column<N>([&](int n) {
      contract_between<false>(x, across<SWAP_A>(shared[n][0]), across<SWAP_A>(shared[n][0]));
    });
  } else if constexpr (D == 3) {
    each_column<N>(
        [&](int n) { contract_between<false>(x, across<SWAP_A>(shared[n][0]), own<SWAP_B>(shared[n][1])); });
    hx_barrier();
    each_column<N>([&](int n) {
      contract_between<false>(y, across<SWAP_B>(shared[n][1]), across<ROTATE>(shared[n][0]));
    });
  }
  hx_barrier();
  each_column<N>([&](int n) { load_line<P>(own<LAST>(shared[n][0]), out + n * WIDTH); });
}

// The same way back.
template <int N, typename X, typename Y>
HX_INLINE void contract_across_transposed(X x, Y y, workspace *shared, const real *in, real *out) {
  constexpr int P = X::COLUMNS;
  constexpr trade LAST = D == 3 ? ROTATE : SWAP_A;
  if constexpr (D == 1) return each_column<N>([&](int n) { copy_line<P>(in + n * WIDTH, out + n * WIDTH); });
  each_column<N>([&](int n) { store_line<P>(in + n * WIDTH, own<LAST>(shared[n][0])); });
  hx_barrier();
  if constexpr (D == 2) {
    each_column<N>([&](int n) {
      contract_between<true>(x, across<SWAP_A>(shared[n][0]), across<SWAP_A>(shared[n][0]));
    });
  } else if constexpr (D == 3) {
    each_column<N>([&](int n) {
      contract_between<true>(y, across<ROTATE>(shared[n][0]), across<SWAP_B>(shared[n][1]));
    });
    hx_barrier();
    each_column<N>(
        [&](int n) { contract_between<true>(x, own<SWAP_B>(shared[n][1]), across<SWAP_A>(shared[n][0])); });
  }
  hx_barrier();
  each_column<N>([&](int n) { load_line<P>(own<SWAP_A>(shared[n][0]), out + n * WIDTH); });
}

// From columns of nodes to columns of points, with a table for x, for y and for the last axis. points may be
// nodes.
template <int N, typename X, typename Y, typename Last>
HX_INLINE void interpolate(X x, Y y, Last last, workspace *shared, const real *nodes, real *points) {
  real columns[N * WIDTH];
  contract_across<N>(x, y, shared, nodes, columns);
  contract<false, N>(last, columns, points);
}

template <int N, typename X, typename Y, typename Last>
HX_INLINE void interpolate_transposed(X x, Y y, Last last, workspace *shared, const real *points,
                                      real *nodes) {
  real columns[N * WIDTH];
  contract<true, N>(last, points, columns);
  contract_across_transposed<N>(x, y, shared, columns, nodes);
}

// Differentiates the columns in own<SWAP_A>(shared[0]) along x and those in own<SWAP_B>(shared[1]) along y,
// in place. It needs a barrier on either side.
template <bool TRANSPOSE, typename Table>
HX_INLINE void differentiate_across(Table matrix, workspace shared) {
  if constexpr (D > 1) {
    real in[2 * WIDTH], out[2 * WIDTH];
    load_line<Q>(across<SWAP_A>(shared[0]), in);
    if constexpr (D > 2) load_line<Q>(across<SWAP_B>(shared[D / 3]), in + WIDTH);
    contract<TRANSPOSE, D - 1>(matrix, in, out);
    store_line<Q>(out, across<SWAP_A>(shared[0]));
    if constexpr (D > 2) store_line<Q>(out + WIDTH, across<SWAP_B>(shared[D / 3]));
  }
}

#endif
