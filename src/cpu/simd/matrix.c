// A small matrix times the lines of a tile. Each output is one chain, which stays in a register.
#include "cpu/simd/tile.h"

// Some consecutive rows of a matrix.
typedef struct {
  int rows, columns; // rows is a constant
  int first, all_rows;
  bool fixed; // whether all four are
} panel;

// Lines taken at once share each load of the matrix. A line's entries are `step` apart.
typedef struct {
  int count; // a constant: 1 or 2
  int64_t step, in_apart, out_apart;
} line_set;

HX_INLINE void add_column(int rows, line_set lines, const real *column, const hx_value *in,
                          hx_value sum[][HX_MOST_ROWS]) {
  const hx_value entry[2] = {in[0], in[(lines.count - 1) * lines.in_apart]};
  HX_UNROLL
  for (int q = 0; q < rows; q++) {
    const hx_value factor = hx_splat(column[q]);
    HX_UNROLL
    for (int n = 0; n < lines.count; n++) sum[n][q] = hx_fma(factor, entry[n], sum[n][q]);
  }
}

HX_INLINE void times_lines(panel p, line_set lines, const real *restrict entries, bool add,
                           const hx_value *in, hx_value *out) {
  __asm__ volatile("" : "+r"(entries)); // or the compiler would try to hold the matrix, and spill it
  hx_value sum[2][HX_MOST_ROWS];
  HX_UNROLL
  for (int q = 0; q < p.rows; q++) sum[0][q] = sum[1][q] = hx_splat(0);
  if (p.fixed) {
    HX_UNROLL
    for (int l = 0; l < p.columns; l++, in += lines.step)
      add_column(p.rows, lines, entries + l * p.all_rows, in, sum);
  } else {
    for (int l = 0; l < p.columns; l++, in += lines.step)
      add_column(p.rows, lines, entries + l * p.all_rows, in, sum);
  }
  if (add) {
    const hx_value *old = out;
    HX_UNROLL
    for (int q = 0; q < p.rows; q++, old += lines.step) {
      HX_UNROLL
      for (int n = 0; n < lines.count; n++) sum[n][q] += old[n * lines.out_apart];
    }
  }
  HX_UNROLL
  for (int q = 0; q < p.rows; q++, out += lines.step) {
    HX_UNROLL
    for (int n = 0; n < lines.count; n++) out[n * lines.out_apart] = sum[n][q];
  }
}

HX_INLINE void times_panel(const hx_matrix *matrix, panel p, int outer, int inner, bool add,
                           const hx_value *in, hx_value *out) {
  // Along x the lines follow each other; along y and z they are interleaved, in `outer` groups.
  const bool along_x = inner == 1;
  const int groups = along_x ? 1 : outer, lines = along_x ? outer : inner;
  const line_set one = {1, inner, along_x ? p.columns : 1, along_x ? p.all_rows : 1};
  const line_set two = {2, one.step, one.in_apart, one.out_apart};
  const bool pairs = p.fixed && p.rows > 4 && 2 * p.rows + 3 <= HX_REGISTERS;
  const int work = p.rows * p.columns;
  const bool tiny = p.rows <= 4; // then a line is too little work to report
  const real *entries = matrix->entries + p.first;
  if (tiny) hx_look_step(matrix->ahead, outer * inner * work);
  for (int o = 0; o < groups; o++) {
    const hx_value *from = in + o * p.columns * inner;
    hx_value *to = out + (o * p.all_rows + p.first) * inner;
    int left = lines;
    for (; pairs && left > 1; left -= 2, from += 2 * one.in_apart, to += 2 * one.out_apart) {
      hx_look_step(matrix->ahead, 2 * work);
      times_lines(p, two, entries, add, from, to);
    }
    for (; left > 0; left--, from += one.in_apart, to += one.out_apart) {
      if (!tiny) hx_look_step(matrix->ahead, work);
      times_lines(p, one, entries, add, from, to);
    }
  }
}

// ---- A matrix that stays in the registers, with a line's sums, its entry and a zero

HX_INLINE bool is_held(int rows, int columns) { return rows * (columns + 1) + 2 <= HX_REGISTERS; }

HX_INLINE void times_held(const hx_matrix *matrix, int rows, int columns, int outer, int64_t inner, bool add,
                          const hx_value *in, hx_value *out) {
  hx_look_step(matrix->ahead, outer * inner * rows * columns);
  hx_value factor[HX_REGISTERS];
  HX_UNROLL_BY(32)
  for (int n = 0; n < rows * columns; n++) factor[n] = hx_splat(matrix->entries[n]);
  for (int o = 0; o < outer; o++, in += (columns - 1) * inner, out += (rows - 1) * inner)
    for (const hx_value *end = in + inner; in < end; in++, out++) {
      hx_value sum[HX_MOST_ROWS];
      HX_UNROLL
      for (int l = 0; l < columns; l++) {
        const hx_value entry = in[l * inner];
        HX_UNROLL
        for (int q = 0; q < rows; q++) sum[q] = hx_fma(factor[l * rows + q], entry, l ? sum[q] : hx_splat(0));
      }
      if (add) {
        HX_UNROLL
        for (int q = 0; q < rows; q++) sum[q] += out[q * inner];
      }
      HX_UNROLL
      for (int q = 0; q < rows; q++) out[q * inner] = sum[q];
    }
}

// ---- Any shape, in panels of nearly equal height

#define PANEL_HEIGHTS(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12)
#define PANEL_CASE(ROWS)                                                                                     \
  case ROWS:                                                                                                 \
    times_panel(matrix, (panel){ROWS, matrix->columns, first, matrix->rows, false}, outer, inner, add, in,   \
                out);                                                                                        \
    break;

static void times_any(const hx_matrix *matrix, int outer, int inner, bool add, const hx_value *in,
                      hx_value *out) {
  for (int first = 0, panels = (matrix->rows + HX_MOST_ROWS - 1) / HX_MOST_ROWS; panels > 0; panels--) {
    const int rows = panels == 1 ? matrix->rows - first : (matrix->rows - first) / panels;
    switch (rows) { PANEL_HEIGHTS(PANEL_CASE) default : break; }
    first += rows;
  }
}

// ---- The shapes of degrees 1 to 9, unrolled: n x n, and n + 1 points on n nodes both ways

#define AROUND(X, N, NEXT) X(N, N) X(NEXT, N) X(N, NEXT)
#ifdef HX_FEW_SHAPES
#define SHAPES(X) AROUND(X, 4, 5)
#else
// clang-format off
#define SHAPES(X)                                                                                            \
  AROUND(X, 2, 3) AROUND(X, 3, 4) AROUND(X, 4, 5) AROUND(X, 5, 6) AROUND(X, 6, 7) AROUND(X, 7, 8)            \
  AROUND(X, 8, 9) AROUND(X, 9, 10) AROUND(X, 10, 11) X(11, 11)
// clang-format on
#endif

#define DEFINE_SHAPE(ROWS, COLUMNS)                                                                          \
  static void times_##ROWS##_by_##COLUMNS(const hx_matrix *matrix, int outer, int inner, bool add,           \
                                          const hx_value *in, hx_value *out) {                               \
    if (is_held(ROWS, COLUMNS)) times_held(matrix, ROWS, COLUMNS, outer, inner, add, in, out);               \
    else times_panel(matrix, (panel){ROWS, COLUMNS, 0, ROWS, true}, outer, inner, add, in, out);             \
  }
SHAPES(DEFINE_SHAPE)

#define CHOOSE_SHAPE(ROWS, COLUMNS)                                                                          \
  if (rows == (ROWS) && columns == (COLUMNS)) return times_##ROWS##_by_##COLUMNS;

static hx_product *choose_kernel(int rows, int columns) {
  SHAPES(CHOOSE_SHAPE)
  return times_any;
}

void HX_SIMD(hx_matrix_pack)(hx_matrix *matrix, hx_lookahead *ahead, const real *table, int rows, int columns,
                             int row_stride, int column_stride) {
  matrix->times = table ? choose_kernel(rows, columns) : NULL;
  matrix->ahead = ahead;
  matrix->rows = rows;
  matrix->columns = columns;
  for (int l = 0; table && l < columns; l++)
    for (int q = 0; q < rows; q++) matrix->entries[l * rows + q] = table[q * row_stride + l * column_stride];
}
