// The diagonals of dense element matrices, from the entries of A that they need: A_jj, or under T the five
// of column j around it. No entry of D B_in serves two columns, so matrix cores have no product to take.
//
// A thread has a few columns of a few elements. It shares its loads of the tables among the elements, and
// those of D among the columns. D passes through shared memory, HX_DEPTH points of one of its rows at a time.
#include "native/kernels/dense_arguments.h"
#include "point/diagonal.h"

typedef hx_band_arguments dense_diagonal_arguments;

constexpr int N = HX_NODES, POINTS = HX_POINTS, DEPTH = HX_OUT_MODES * POINTS, SLICE = HX_DEPTH;
constexpr int ELEMENTS = HX_OWN_ELEMENTS, COLUMNS = HX_OWN_COLUMNS(HX_BANDED),
              GROUPS = HX_ELEMENTS / ELEMENTS;
constexpr int REACH = HX_BANDED, BAND = 1 + 4 * REACH, OWN = ELEMENTS * COLUMNS * BAND;

union block_memory {
  real factors[HX_WIDTH][HX_ELEMENTS][HX_PITCH(SLICE)];
  real rows[HX_ELEMENTS][N][1 + 2 * REACH]; // of T_out' S_out A, around the diagonal
};

HX_INLINE int own_element(int e) { return e * GROUPS + hx_thread() % GROUPS; }
HX_INLINE int own_column(int c) { return hx_thread() / GROUPS * COLUMNS + c; }
HX_INLINE int64_t first_element() { return (int64_t)hx_block() * HX_ELEMENTS; }

// Past the end, the last element stands in and nothing is written.
HX_INLINE int64_t element_of(const hx_matrices_job &a, int local) {
  return first_element() + local < a.elements ? first_element() + local : a.elements - 1;
}

HX_INLINE hx_orientation as_compiled(hx_orientation o) {
  return {o.nodes, o.signs, HX_BANDED ? o.tridiagonal : NULL};
}

HX_INLINE void stage_factors(const hx_band_arguments &arguments, int m, int first, block_memory &shared) {
  const hx_matrices_job &a = arguments.job.a;
  hx_barrier();
  HX_UNROLL
  for (int w = 0; w < HX_WIDTH; w++) {
    if (!HX_EVEN_ROWS && arguments.modes[m][w] < 0) continue;
    const real *plane = (const real *)a.factors + a.planes[m][arguments.modes[m][w]] * a.factor_stride;
    HX_UNROLL
    for (int start = 0; start < HX_ELEMENTS * SLICE; start += HX_THREADS) {
      const unsigned entry = start + hx_thread(), e = entry / SLICE, q = entry % SLICE;
      const real factor = plane[element_of(a, e) * POINTS + (first + q < POINTS ? first + q : POINTS - 1)];
      if (entry < HX_ELEMENTS * SLICE) shared.factors[w][e][q] = factor;
    }
  }
  hx_barrier();
}

// One more term of each chain, which are [element][column][row of the band].
HX_INLINE void add_point(const hx_band_arguments &arguments, const block_memory &shared, int m, int first,
                         int q, real chain[OWN]) {
  const hx_matrices_job &a = arguments.job.a;
  real db[ELEMENTS * COLUMNS] = {}, out[COLUMNS + BAND - 1];
  HX_UNROLL
  for (int w = 0; w < HX_WIDTH; w++) {
    if (!HX_EVEN_ROWS && arguments.modes[m][w] < 0) continue;
    const real *in = (const real *)a.in_table + (arguments.modes[m][w] * POINTS + first + q) * N;
    HX_UNROLL
    for (int n = 0; n < ELEMENTS * COLUMNS; n++)
      db[n] = real_fma(shared.factors[w][own_element(n / COLUMNS)][q],
                       in[hx_nearest_row(own_column(n % COLUMNS), N)], db[n]);
  }
  HX_UNROLL
  for (int r = 0; r < COLUMNS + BAND - 1; r++)
    out[r] = hx_load(a.out_table, (m * POINTS + first + q) * N + hx_nearest_row(own_column(r - BAND / 2), N));
  HX_UNROLL
  for (int n = 0; n < OWN; n++)
    chain[n] = real_fma(out[n / BAND % COLUMNS + n % BAND], db[n / BAND], chain[n]);
}

// The sum of the finished chains is seldom touched, so `volatile` keeps it out of the registers.
HX_INLINE void multiply(const hx_band_arguments &arguments, block_memory &shared, real chain[OWN]) {
  volatile real total[DEPTH > HX_MAX_CHAIN ? OWN : 1];
  HX_ROLLED
  for (int m = 0, k = 0; m < HX_OUT_MODES; m++) {
    HX_ROLLED
    for (int first = 0; first < POINTS; first += SLICE) {
      stage_factors(arguments, m, first, shared);
      HX_ROLLED
      for (int q = 0; q < SLICE && first + q < POINTS; q++, k++) {
        if (DEPTH > HX_MAX_CHAIN && k > 0 && k % HX_MAX_CHAIN == 0) {
          HX_UNROLL
          for (int n = 0; n < OWN; n++) {
            total[n] = DEPTH > 2 * HX_MAX_CHAIN && k > HX_MAX_CHAIN ? total[n] + chain[n] : chain[n];
            chain[n] = 0;
          }
        }
        add_point(arguments, shared, m, first, q, chain);
      }
    }
  }
  HX_UNROLL
  for (int n = 0; n < (DEPTH > HX_MAX_CHAIN ? OWN : 0); n++) chain[n] = total[n] + chain[n];
}

// Entries are [element][node] of the block.
HX_INLINE real entry_on_diagonal(const hx_matrices_job &a, const block_memory &shared, unsigned entry) {
  return hx_oriented(as_compiled(a.in_orientation), true, first_element() + entry / N, (int)(entry % N),
                     &shared.rows[entry / N][entry % N][REACH], 1);
}

HX_INLINE void add_rows(const hx_diagonal_job &job, const block_memory &shared) {
  constexpr int ROUNDS = (HX_ELEMENTS * N + HX_THREADS - 1) / HX_THREADS;
  const int entries = (int)(element_of(job.a, HX_ELEMENTS - 1) + 1 - first_element()) * N;
  if (HX_MATCHED) {
    HX_ROLLED
    for (int entry = hx_thread(); entry < entries; entry += HX_THREADS) {
      const real known = entry_on_diagonal(job.a, shared, entry);
      hx_add_matches(&job, first_element() + entry / N, entry % N, &known);
    }
    return;
  }
  real *out = (real *)job.a.out + first_element() * N, sum[ROUNDS]; // all loads go before the first store
  HX_UNROLL
  for (int n = 0; n < ROUNDS; n++) {
    const int entry = hx_nearest_row(n * HX_THREADS + hx_thread(), entries);
    sum[n] = out[entry] + entry_on_diagonal(job.a, shared, entry);
  }
  HX_UNROLL
  for (int n = 0; n < ROUNDS; n++)
    if (n * HX_THREADS + hx_thread() < entries) out[n * HX_THREADS + hx_thread()] = sum[n];
}

HX_INLINE void dense_diagonal(const hx_band_arguments &arguments) {
  const hx_matrices_job &a = arguments.job.a;
  block_memory &shared = hx_shared_as<block_memory>();
  real band[OWN] = {};
  multiply(arguments, shared, band);

  // T_out' S_out acts within a thread's column, and then S_in T_in along a row.
  hx_barrier();
  HX_UNROLL
  for (int n = 0; n < ELEMENTS * COLUMNS; n++) {
    const int e = own_element(n / COLUMNS), j = own_column(n % COLUMNS);
    HX_UNROLL
    for (int step = -REACH; step <= REACH; step++)
      if (j < N && j + step >= 0 && j + step < N)
        shared.rows[e][j + step][REACH - step] =
            hx_oriented(as_compiled(a.out_orientation), true, element_of(a, e), j + step,
                        &band[n * BAND + BAND / 2 + step], 1);
  }
  hx_barrier();
  add_rows(arguments.job, shared);
}
