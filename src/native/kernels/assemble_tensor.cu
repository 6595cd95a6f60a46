// Element matrices of tensor bases, by sum factorisation in one pass.
//
// A sheet is the part of a matrix whose row and column have one pair of z indices; in 2D it is the matrix. A
// block takes HX_ELEMENTS consecutive sheets, so a matrix of any size is tiled. A sheet has a thread for each
// pair of y indices. They contract the factors along z into shared memory, and from there each goes on along
// y and x in its registers. Bit HX_MAX_MODES m + n of HX_DECLARED says whether D[m][n] is.
#include "native/kernels/assemble_arguments.h"

constexpr int D = HX_DIMENSION, Q = HX_POINTS, ROWS = HX_ROWS, COLUMNS = HX_COLUMNS, WIDTH = ROWS * COLUMNS;
constexpr int LAYERS = D == 3 ? Q : 1, SHEETS = D == 3 ? WIDTH : 1; // of an element
constexpr int MODE_PAIRS = HX_MAX_MODES * HX_MAX_MODES, PITCH = HX_EVEN(Q);

struct with_direct_tables {
  hx_sheet_arguments job;
  real copies[HX_TABLES_BY_VALUE ? 2 * Q * (ROWS + COLUMNS) : 1];
};
typedef with_direct_tables assemble_tensor_arguments;

union shared_memory {
  real sheets[HX_ELEMENTS][HX_SHEET_SIZE(HX_DECLARED_COUNT, Q)]; // [declared pair][qy][qx]
  real results[2][HX_THREADS * HX_PITCH(COLUMNS)];               // of every other x row
};

HX_INLINE bool is_declared(int pair) { return HX_DECLARED >> pair & 1; }
HX_INLINE int table_along(int axis, int pair) {
  return hx_pair_along(axis, pair / HX_MAX_MODES, pair % HX_MAX_MODES);
}

// Where one of the block's sheets belongs. Past the end, the last element stands in and nothing is written.
struct sheet {
  int64_t element;
  bool exists;
  int z_pair;
};

HX_INLINE sheet sheet_of(const hx_sheet_arguments &job, unsigned local) {
  const uint64_t first = (uint64_t)hx_block() * HX_ELEMENTS;
  const unsigned within = (unsigned)(first % SHEETS) + local;
  const int64_t element = (int64_t)(first / SHEETS + within / SHEETS);
  return {element < job.elements ? element : job.elements - 1, element < job.elements,
          (int)(within % SHEETS)};
}

// The weights that each table gives the points, for one pair of indices.
HX_INLINE void load_weights(const hx_sheet_arguments &job, int index_pair, real weights[HX_PAIRS][Q]) {
  HX_UNROLL
  for (int n = 0; n < HX_PAIRS * Q; n++) weights[n / Q][n % Q] = hx_load(job.pairs, n * WIDTH + index_pair);
}

// The compiler loads a plane once if it can see that two pairs share it.
HX_INLINE int64_t plane_start(const hx_sheet_arguments &job, int pair) {
  const int m = pair / HX_MAX_MODES, n = pair % HX_MAX_MODES;
  return HX_SYMMETRIC && m > n ? job.plane_starts[n][m] : job.plane_starts[m][n];
}

HX_INLINE void contract_z(const hx_sheet_arguments &job, real *own_sheet) {
  const sheet own = sheet_of(job, hx_thread() / WIDTH);
  real weights[HX_PAIRS][Q];
  if (D == 3) load_weights(job, own.z_pair, weights);
  HX_ROLLED
  for (int point = hx_thread() % WIDTH; point < Q * Q; point += WIDTH) {
    const real *factors = (const real *)job.factors + own.element * (LAYERS * Q * Q) + point;
    real sums[MODE_PAIRS];
    HX_UNROLL
    for (int pair = 0; pair < MODE_PAIRS; pair++) {
      if (!is_declared(pair)) continue;
      const real *column = factors + plane_start(job, pair);
      sums[pair] = D == 3 ? 0 : column[0];
      HX_UNROLL
      for (int q = 0; q < (D == 3 ? Q : 0); q++)
        sums[pair] = real_fma(weights[table_along(2, pair)][q], column[q * Q * Q], sums[pair]);
    }
    real *to = own_sheet + point / Q * PITCH + point % Q;
    HX_UNROLL
    for (int pair = 0; pair < MODE_PAIRS; pair++) {
      if (!is_declared(pair)) continue;
      *to = sums[pair];
      to += Q * PITCH;
    }
  }
}

// Each sum starts from -0, which is to start from its first term.
HX_INLINE void contract_y(const hx_sheet_arguments &job, const real *own_sheet, real sums[HX_PAIRS][Q]) {
  real weights[HX_PAIRS][Q];
  load_weights(job, hx_thread() % WIDTH, weights);
  HX_UNROLL
  for (int n = 0; n < HX_PAIRS * Q; n++) sums[n / Q][n % Q] = (real)-0.0;
  HX_UNROLL
  for (int pair = 0; pair < MODE_PAIRS; pair++) {
    if (!is_declared(pair)) continue;
    HX_UNROLL
    for (int x = 0; x < Q; x++) {
      real chain = 0;
      HX_UNROLL
      for (int y = 0; y < Q; y++)
        chain = real_fma(weights[table_along(1, pair)][y], own_sheet[y * PITCH + x], chain);
      sums[table_along(0, pair)][x] += chain;
    }
    own_sheet += Q * PITCH;
  }
}

HX_INLINE bool is_used_along_x(int table) {
  bool used = false;
  HX_UNROLL
  for (int pair = 0; pair < MODE_PAIRS; pair++) used |= is_declared(pair) && table_along(0, pair) == table;
  return used;
}

// Multiplying two constants costs less than loading their product.
HX_INLINE real pair_entry(const with_direct_tables &arguments, int table, int q, int row, int column) {
  if (!HX_TABLES_BY_VALUE)
    return hx_load(arguments.job.pairs, (table * Q + q) * WIDTH + row * COLUMNS + column);
  const real *out = arguments.copies, *in = out + (HX_TABLES_BY_VALUE ? 2 * Q * ROWS : 0);
  return out[(table / 2 * Q + q) * ROWS + row] * in[(table % 2 * Q + q) * COLUMNS + column];
}

// One x row of the thread's part of the sheet.
HX_INLINE void contract_x(const with_direct_tables &arguments, const real sums[HX_PAIRS][Q], int row,
                          real results[COLUMNS]) {
  HX_UNROLL
  for (int j = 0; j < COLUMNS; j++) results[j] = (real)-0.0;
  HX_UNROLL
  for (int table = 0; table < HX_PAIRS; table++) {
    if (!is_used_along_x(table)) continue;
    real chains[COLUMNS] = {};
    HX_UNROLL
    for (int n = 0; n < Q * COLUMNS; n++) {
      const int q = n / COLUMNS, j = n % COLUMNS;
      chains[j] = real_fma(pair_entry(arguments, table, q, row, j), sums[table][q], chains[j]);
    }
    HX_UNROLL
    for (int j = 0; j < COLUMNS; j++) results[j] += chains[j];
  }
}

// Where entry n of the block's first x rows goes, or NULL. Neighbouring n are neighbours there.
HX_INLINE real *destination(const hx_sheet_arguments &job, unsigned n) {
  const sheet s = sheet_of(job, n / COLUMNS / WIDTH);
  const int y_pair = (int)(n / COLUMNS % WIDTH);
  const int row = (s.z_pair / COLUMNS * ROWS + y_pair / COLUMNS) * ROWS;
  const int column = (s.z_pair % COLUMNS * COLUMNS + y_pair % COLUMNS) * COLUMNS + (int)(n % COLUMNS);
  return s.exists ? (real *)job.out + s.element * job.out_stride + (row * hx_power(COLUMNS, D) + column)
                  : NULL;
}

HX_INLINE void assemble_tensor(const with_direct_tables &arguments) {
  const hx_sheet_arguments &job = arguments.job;
  shared_memory &shared = hx_shared_as<shared_memory>();
  real sums[HX_PAIRS][Q], *out[COLUMNS];
  contract_z(job, shared.sheets[hx_thread() / WIDTH]);
  hx_barrier();
  contract_y(job, shared.sheets[hx_thread() / WIDTH], sums);
  hx_barrier();
  HX_UNROLL
  for (int k = 0; k < COLUMNS; k++) out[k] = destination(job, k * HX_THREADS + hx_thread());
  HX_ROLLED
  for (int row = 0; row < ROWS; row++) {
    real results[COLUMNS], *staged = shared.results[row % 2];
    contract_x(arguments, sums, row, results);
    HX_UNROLL
    for (int j = 0; j < COLUMNS; j++) staged[hx_thread() * HX_PITCH(COLUMNS) + j] = results[j];
    hx_barrier();
    HX_UNROLL
    for (int k = 0; k < COLUMNS; k++) {
      const unsigned n = k * HX_THREADS + hx_thread();
      if (out[k]) out[k][row * hx_power(COLUMNS, D)] = staged[n / COLUMNS * HX_PITCH(COLUMNS) + n % COLUMNS];
    }
  }
}
