// Contractions of 1D tables with whole lines that a thread holds in registers. Every index into a table is
// then a constant. There are HX_POINTS points and at most HX_NODES nodes in each of HX_DIMENSION directions.
#ifndef HX_KERNELS_CONTRACTION_H
#define HX_KERNELS_CONTRACTION_H

#include "native/kernels/arguments.h"

constexpr int D = HX_DIMENSION, Q = HX_POINTS, WIDTH = HX_NODES > Q ? HX_NODES : Q;

template <int BASE, int EXPONENT>
constexpr int power = (EXPONENT > 0 ? BASE : 1) * (EXPONENT > 1 ? BASE : 1) * (EXPONENT > 2 ? BASE : 1);

// A table [Q][COLUMNS]. If MIRROR is 1 or -1, the host has found that its second half is the first one
// backwards, times MIRROR, so only the first is fetched. The diagonal is exempt from -1: it may hold +0.
template <int COLUMN_COUNT, int MIRROR> struct table {
  static constexpr int COLUMNS = COLUMN_COUNT;
  const real *entries;
};

template <int COLUMNS, int MIRROR> HX_INLINE real entry_of(table<COLUMNS, MIRROR> matrix, int q, int l) {
  const int index = q * COLUMNS + l, mirror = Q * COLUMNS - 1 - index;
  if (MIRROR == 0 || index <= mirror || (MIRROR < 0 && q == l)) return matrix.entries[index];
  return MIRROR < 0 ? -matrix.entries[mirror] : matrix.entries[mirror];
}

// A line in memory.
template <int STEP> struct strided {
  real *start;
};

template <int LENGTH, int STEP> HX_INLINE void load_line(strided<STEP> from, real *line) {
  HX_UNROLL
  for (int l = 0; l < LENGTH; l++) line[l] = from.start[l * STEP];
}

template <int LENGTH, int STEP> HX_INLINE void store_line(const real *line, strided<STEP> to) {
  HX_UNROLL
  for (int l = 0; l < LENGTH; l++) to.start[l * STEP] = line[l];
}

template <int LENGTH> HX_INLINE void copy_line(const real *from, real *to) {
  HX_UNROLL
  for (int l = 0; l < LENGTH; l++) to[l] = from[l];
}

// out = matrix in, or matrix' in. LINES lines, WIDTH apart, share each fetch of an entry.
template <bool TRANSPOSE, int LINES = 1, typename Table>
HX_INLINE void contract(Table matrix, const real *in, real *out) {
  HX_UNROLL
  for (int row = 0; row < (TRANSPOSE ? Table::COLUMNS : Q); row++) {
    real sum[LINES] = {};
    HX_UNROLL
    for (int l = 0; l < (TRANSPOSE ? Q : Table::COLUMNS); l++) {
      const real entry = TRANSPOSE ? entry_of(matrix, l, row) : entry_of(matrix, row, l);
      HX_UNROLL
      for (int n = 0; n < LINES; n++) sum[n] = real_fma(entry, in[n * WIDTH + l], sum[n]);
    }
    HX_UNROLL
    for (int n = 0; n < LINES; n++) out[n * WIDTH + row] = sum[n];
  }
}

// The table of a basis whose nodes are its points, which is skipped.
struct no_table {
  static constexpr int COLUMNS = Q;
};

template <bool TRANSPOSE, int LINES = 1> HX_INLINE void contract(no_table, const real *in, real *out) {
  HX_UNROLL
  for (int n = 0; n < LINES; n++) copy_line<Q>(in + n * WIDTH, out + n * WIDTH);
}

// For one line in memory. to may be from.
template <bool TRANSPOSE, typename Table, typename From, typename To>
HX_INLINE void contract_between(Table matrix, From from, To to) {
  real in[WIDTH], out[WIDTH];
  load_line<(TRANSPOSE ? Q : Table::COLUMNS)>(from, in);
  contract<TRANSPOSE>(matrix, in, out);
  store_line<(TRANSPOSE ? Table::COLUMNS : Q)>(out, to);
}

#endif
