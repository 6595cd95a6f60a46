// Sum factorisation on a block's HX_ELEMENTS elements of HX_NODES and HX_POINTS in HX_DIMENSION directions.
//
// A thread takes a whole line of an element from shared memory into registers, contracts it, and puts it
// back. That is two accesses an entry whatever the degree, and every index into a table is a constant.
#ifndef HX_KERNELS_LINES_H
#define HX_KERNELS_LINES_H

#include "native/kernels/arguments.h"

constexpr int D = HX_DIMENSION, P = HX_NODES, Q = HX_POINTS, WIDTH = P > Q ? P : Q;
constexpr int TILE = HX_TILE_SIZE(D, WIDTH);

typedef real tiles[HX_ELEMENTS * TILE];

template <int BASE, int EXPONENT>
constexpr int power = (EXPONENT > 0 ? BASE : 1) * (EXPONENT > 1 ? BASE : 1) * (EXPONENT > 2 ? BASE : 1);
template <int AXIS>
constexpr int stride = AXIS == 0   ? 1
                       : AXIS == 1 ? HX_PITCH(WIDTH)
                                   : HX_PITCH(WIDTH) * WIDTH;

// A kernel's arguments, with its tables if they fit.
template <typename Job> struct with_tables {
  Job job;
  real copies[HX_TABLES_BY_VALUE ? Q * P + Q * (HX_COLLOCATED ? Q : P) : 1];
};

template <typename Job> HX_INLINE const real *interpolation_of(const with_tables<Job> &arguments) {
  return HX_TABLES_BY_VALUE ? arguments.copies : (const real *)arguments.job.tables.interpolation;
}

template <typename Job> HX_INLINE const real *derivative_of(const with_tables<Job> &arguments) {
  return HX_TABLES_BY_VALUE ? arguments.copies + Q * P : (const real *)arguments.job.tables.derivative;
}

// out = table in, or table' in, for a table [Q][COLUMNS].
template <int COLUMNS, bool TRANSPOSE> HX_INLINE void contract(const real *table, const real *in, real *out) {
  HX_UNROLL
  for (int row = 0; row < (TRANSPOSE ? COLUMNS : Q); row++) {
    real sum = 0;
    HX_UNROLL
    for (int l = 0; l < (TRANSPOSE ? Q : COLUMNS); l++)
      sum = real_fma(table[TRANSPOSE ? l * COLUMNS + row : row * COLUMNS + l], in[l], sum);
    out[row] = sum;
  }
}

// The lines along AXIS of the block's elements, which have Q entries along the axes before it and AFTER
// along those after it: a sweep passes through these shapes in either direction.
template <int AXIS, int AFTER, int BEFORE = Q> struct lines {
  static constexpr int EACH = power<BEFORE, AXIS> * power<AFTER, D - 1 - AXIS>, COUNT = HX_ELEMENTS * EACH;
  static constexpr int FIRST = AXIS == 0 ? 1 : 0, SECOND = AXIS == 2 ? 1 : 2; // the other axes
  static constexpr int LOWER = AXIS > 0 ? BEFORE : AFTER;                     // the extent of the first

  HX_INLINE int start(unsigned line) {
    const unsigned within = line % EACH, lower = within % LOWER, upper = within / LOWER;
    return (int)(line / EACH * TILE + lower * stride<FIRST> + upper * stride<SECOND>);
  }
};

template <int AXIS, int LENGTH> HX_INLINE void load_line(const real *start, real *line) {
  HX_UNROLL
  for (int l = 0; l < LENGTH; l++) line[l] = start[l * stride<AXIS>];
}

template <int AXIS, int LENGTH> HX_INLINE void store_line(const real *line, real *start) {
  HX_UNROLL
  for (int l = 0; l < LENGTH; l++) start[l * stride<AXIS>] = line[l];
}

// Contracts every line along AXIS with a table [Q][COLUMNS]. to may be from.
template <int AXIS, int COLUMNS, bool TRANSPOSE>
HX_INLINE void contract_lines(const real *table, const real *from, real *to) {
  typedef lines<AXIS, COLUMNS> all;
  HX_ROLLED
  for (int first = 0; first < all::COUNT; first += HX_THREADS) {
    if (first + hx_thread() >= all::COUNT) break;
    const int start = all::start(first + hx_thread());
    real in[WIDTH], out[WIDTH];
    load_line<AXIS, TRANSPOSE ? Q : COLUMNS>(from + start, in);
    contract<COLUMNS, TRANSPOSE>(table, in, out);
    store_line<AXIS, TRANSPOSE ? COLUMNS : Q>(out, to + start);
  }
}

// Applies [Q][P] tables along the first AXES axes, x first, or x last if transposed, with a barrier after
// each. The table is `special` along the axis SPECIAL. The first pass reads from, and the rest is done in to.
template <int AXES, bool TRANSPOSE, int SPECIAL = -1, int DONE = 0>
HX_INLINE void sweep(const real *table, const real *special, const real *from, real *to) {
  if constexpr (DONE < AXES) {
    constexpr int AXIS = TRANSPOSE ? AXES - 1 - DONE : DONE;
    contract_lines<AXIS, P, TRANSPOSE>(AXIS == SPECIAL ? special : table, from, to);
    hx_barrier();
    sweep<AXES, TRANSPOSE, SPECIAL, DONE + 1>(table, special, to, to);
  }
}

#endif
