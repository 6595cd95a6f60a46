// Element matrices of dense bases, as one long product: B_out' times all the elements' D B_in side by side.
//
// A block takes a tile of HX_ELEMENTS rows, and of half as many columns as it has threads. The elements are
// dealt into equal runs, and the tile has a strip of columns from the same place in each, so that its strips
// share their entries of B_in. The block walks down the (mode, point) index a slice at a time, forming D B_in
// on its way into shared memory. A Product multiplies the slices, and says which OWN entries a thread holds.
#ifndef HX_KERNELS_ASSEMBLE_DENSE_H
#define HX_KERNELS_ASSEMBLE_DENSE_H

#include "native/kernels/assemble_arguments.h"

constexpr int POINTS = HX_POINTS, ROWS = HX_ROWS, COLUMNS = HX_COLUMNS, DEPTH = HX_OUT_MODES * POINTS;
constexpr int TILE_ROWS = HX_ELEMENTS, TILE_COLUMNS = HX_THREADS / 2, OWN = TILE_ROWS / 2;
constexpr int ROW_TILES = (ROWS + TILE_ROWS - 1) / TILE_ROWS;

struct slices {
  real left[HX_SLICE][HX_SLICE_PITCH(TILE_ROWS)], right[HX_SLICE][HX_SLICE_PITCH(TILE_COLUMNS)];
};

HX_INLINE int first_row() { return hx_block() % ROW_TILES * TILE_ROWS; }

// A column of the tile. Past the end, the last element stands in and nothing is written.
struct long_column {
  int64_t element;
  bool exists;
  int node;
};

HX_INLINE long_column column_of(const hx_dense_arguments &job, unsigned local) {
  const uint64_t first = (uint64_t)(hx_block() / ROW_TILES) * HX_STRIP;
  const unsigned within = (unsigned)(first % COLUMNS) + local % HX_STRIP;
  const int64_t in_run = (int64_t)(first / COLUMNS + within / COLUMNS);
  const int64_t element = in_run < job.run ? local / HX_STRIP * job.run + in_run : job.elements;
  return {element < job.elements ? element : job.elements - 1, element < job.elements,
          (int)(within % COLUMNS)};
}

// Past the depth, the left is -0 and the right +0: a product of -0 changes no sum.
HX_INLINE void load_slices(const hx_dense_arguments &job, int first, slices &shared) {
  const long_column own = column_of(job, hx_thread() % TILE_COLUMNS);
  const real *factors = (const real *)job.factors + own.element * POINTS;
  real left[HX_SLICE * TILE_ROWS / HX_THREADS], right[HX_SLICE / 2];
  HX_UNROLL
  for (int n = 0; n < HX_SLICE * TILE_ROWS / HX_THREADS; n++) {
    const unsigned entry = n * HX_THREADS + hx_thread();
    const int k = first + (int)(entry / TILE_ROWS), row = first_row() + (int)(entry % TILE_ROWS);
    left[n] = k < DEPTH && row < ROWS ? hx_load(job.out_table, k * ROWS + row) : (real)-0.0;
  }
  HX_UNROLL
  for (int n = 0; n < HX_SLICE / 2; n++) {
    const unsigned k = first + 2 * n + hx_thread() / TILE_COLUMNS, point = k % POINTS;
    right[n] = 0;
    HX_UNROLL
    for (int mode = 0; mode < HX_IN_MODES; mode++) {
      const int64_t plane = job.plane_starts[k < DEPTH ? k / POINTS : 0][mode];
      const real term =
          real_fma(factors[(HX_FULL || plane >= 0 ? plane : 0) + point],
                   hx_load(job.in_table, (mode * POINTS + point) * COLUMNS + own.node), right[n]);
      if (k < DEPTH && (HX_FULL || plane >= 0)) right[n] = term;
    }
  }
  hx_barrier();
  HX_UNROLL
  for (int n = 0; n < HX_SLICE * TILE_ROWS / HX_THREADS; n++) {
    const unsigned entry = n * HX_THREADS + hx_thread();
    shared.left[entry / TILE_ROWS][entry % TILE_ROWS] = left[n];
  }
  HX_UNROLL
  for (int n = 0; n < HX_SLICE / 2; n++)
    shared.right[2 * n + hx_thread() / TILE_COLUMNS][hx_thread() % TILE_COLUMNS] = right[n];
  hx_barrier();
}

// Each total starts from -0, which is to start from its first chain.
template <typename Product> HX_INLINE void assemble_tile(const hx_dense_arguments &job) {
  slices &shared = hx_shared_as<slices>();
  real total[OWN];
  HX_UNROLL
  for (int n = 0; n < OWN; n++) total[n] = (real)-0.0;
  HX_ROLLED
  for (int start = 0; start < DEPTH; start += HX_MAX_CHAIN) {
    real chain[OWN] = {};
    HX_ROLLED
    for (int first = start; first < start + HX_MAX_CHAIN && first < DEPTH; first += HX_SLICE) {
      load_slices(job, first, shared);
      Product::multiply(shared, chain);
    }
    HX_UNROLL
    for (int n = 0; n < OWN; n++) total[n] += chain[n];
  }
  HX_UNROLL
  for (int n = 0; n < OWN; n++) {
    const long_column column = column_of(job, Product::column(n));
    const int row = first_row() + Product::row(n);
    if (column.exists && row < ROWS)
      hx_store(job.out, column.element * job.out_stride + (row * COLUMNS + column.node), total[n]);
  }
}

#endif
