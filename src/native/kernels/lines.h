// Sum factorisation on a block's HX_ELEMENTS elements, which stay in shared memory as tiles. The threads
// share out the lines along each axis in turn, and contract them in place.
#ifndef HX_KERNELS_LINES_H
#define HX_KERNELS_LINES_H

#include "native/kernels/tables.h"

constexpr int TILE = HX_TILE_SIZE(D, WIDTH);

typedef real tiles[HX_ELEMENTS * TILE];

template <int AXIS> constexpr int stride = (AXIS > 0 ? HX_PITCH(WIDTH) : 1) * (AXIS > 1 ? WIDTH : 1);

// The lines along AXIS of the block's elements, which have Q entries along the axes before it and AFTER
// along those after it: a sweep passes through these shapes in either direction.
template <int AXIS, int AFTER> struct lines {
  static constexpr int EACH = power<Q, AXIS> * power<AFTER, D - 1 - AXIS>, COUNT = HX_ELEMENTS * EACH;
  static constexpr int FIRST = AXIS == 0 ? 1 : 0, SECOND = AXIS == 2 ? 1 : 2; // the other axes
  static constexpr int LOWER = AXIS > 0 ? Q : AFTER;                          // the extent of the first

  HX_INLINE strided<stride<AXIS>> in(real *all, unsigned line) {
    const unsigned within = line % EACH, lower = within % LOWER, upper = within / LOWER;
    return {all + (line / EACH * TILE + lower * stride<FIRST> + upper * stride<SECOND>)};
  }
};

// Contracts every line along AXIS, two at a time where a thread has several. to may
// be from.
template <int AXIS, bool TRANSPOSE, typename Table>
HX_INLINE void contract_lines(Table matrix, real *from, real *to) {
  constexpr int COLUMNS = Table::COLUMNS;
  typedef lines<AXIS, COLUMNS> all;
  constexpr int LINES = all::COUNT > HX_THREADS && WIDTH <= 12 ? 2 : 1;
  constexpr int GROUPS = (all::COUNT + LINES - 1) / LINES;
  HX_ROLLED
  for (int group = hx_thread(); group < GROUPS; group += HX_THREADS) {
    real in[LINES * WIDTH], out[LINES * WIDTH];
    int line[LINES];
    HX_UNROLL
    for (int n = 0; n < LINES; n++) {
      line[n] = group + n * GROUPS < all::COUNT ? group + n * GROUPS : group; // an odd one out is done twice
      load_line<(TRANSPOSE ? Q : COLUMNS)>(all::in(from, line[n]), in + n * WIDTH);
    }
    contract<TRANSPOSE, LINES>(matrix, in, out);
    HX_UNROLL
    for (int n = 0; n < LINES; n++)
      store_line<(TRANSPOSE ? COLUMNS : Q)>(out + n * WIDTH, all::in(to, line[n]));
    if (GROUPS <= HX_THREADS) break;
  }
}

// Applies [Q][P] tables along every axis, x first, or x last if transposed, with a barrier after each. The
// table is `special` along the axis SPECIAL. The first pass reads from, and the rest is done in to.
template <bool TRANSPOSE, int SPECIAL = -1, int DONE = 0>
HX_INLINE void sweep(interpolation_table ordinary, derivative_table special, real *from, real *to) {
  if constexpr (DONE < D) {
    constexpr int AXIS = TRANSPOSE ? D - 1 - DONE : DONE;
    if constexpr (AXIS == SPECIAL) contract_lines<AXIS, TRANSPOSE>(special, from, to);
    else contract_lines<AXIS, TRANSPOSE>(ordinary, from, to);
    hx_barrier();
    sweep<TRANSPOSE, SPECIAL, DONE + 1>(ordinary, special, to, to);
  }
}

#endif
