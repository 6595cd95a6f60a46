// A dense table times the lines of a block's elements, which lie in shared memory:
//
//     to[column][row] = sum over k of table[k][row] from[column][k]
//
// A Unit is the instruction that multiplies. A team of its LANES threads adds STEP terms to each entry of a
// square of SIDE rows and columns, and a lane holds SLOTS of those entries; target.h has the other names. The
// teams share out tiles of such squares.
#ifndef HX_KERNELS_DENSE_PRODUCT_H
#define HX_KERNELS_DENSE_PRODUCT_H

#include "point/diagonal.h"

struct tile_shape {
  int down, across; // squares
};

// The one with which a team does least, if a square costs as much as an operand's load.
template <typename Unit> HX_INLINE constexpr tile_shape best_tile(int rows, int columns) {
  constexpr int TEAMS = HX_THREADS / Unit::LANES, MOST_SUMS = 16;
  tile_shape best = {1, 1};
  int least = 0;
  for (int across = 1; across <= 4 && columns / Unit::SIDE % across == 0; across *= 2)
    for (int down = 1; down * across * Unit::SLOTS <= MOST_SUMS; down++) {
      const int tiles =
          (rows + down * Unit::SIDE - 1) / (down * Unit::SIDE) * (columns / Unit::SIDE / across);
      const int cost = (tiles + TEAMS - 1) / TEAMS * (down * across + down + across);
      if (least && cost >= least) continue;
      best = {down, across};
      least = cost;
    }
  return best;
}

template <typename Unit, int ROWS, int DEPTH, int COLUMNS> struct dense_product {
  static constexpr int SIDE = Unit::SIDE, STEP = Unit::STEP, SLOTS = Unit::SLOTS;
  static constexpr int DOWN = best_tile<Unit>(ROWS, COLUMNS).down,
                       ACROSS = best_tile<Unit>(ROWS, COLUMNS).across;
  static constexpr int SUMS = DOWN * ACROSS * SLOTS; // of a thread, as [down][across][slot]
  static constexpr int ABREAST = COLUMNS / SIDE / ACROSS,
                       TILES = (ROWS + DOWN * SIDE - 1) / (DOWN * SIDE) * ABREAST;
  static constexpr int SLICE = 8 * STEP; // terms whose loads can be in flight at once
  static_assert(COLUMNS % SIDE == 0 && HX_MAX_CHAIN % SLICE == 0, "squares and slices must fit");

  HX_INLINE int lane() { return (int)((unsigned)hx_thread() % Unit::LANES); }

  // A tile's squares lie apart across, so that teams side by side have columns side by side.
  HX_INLINE int first_row(unsigned tile, int down) { return (int)(tile / ABREAST * DOWN + down) * SIDE; }
  HX_INLINE int first_column(unsigned tile, int across) {
    return (int)(across * ABREAST + tile % ABREAST) * SIDE;
  }

  // Where a lane's first terms are.
  struct operands {
    const real *left[DOWN], *right[ACROSS];
  };

  // Past the depth, the left is -0 and the right +0: a product of -0 changes no sum.
  template <int TERMS> HX_INLINE void add_terms(const operands &at, int first, real chain[SUMS]) {
    HX_UNROLL
    for (int k = 0; k < TERMS; k += STEP) {
      const bool exists = k + STEP <= TERMS || k + Unit::operand_depth(lane()) < TERMS;
      real right[ACROSS];
      HX_UNROLL
      for (int across = 0; across < ACROSS; across++)
        right[across] = exists ? at.right[across][first + k] : 0;
      HX_UNROLL
      for (int down = 0; down < DOWN; down++) {
        const real left = exists ? at.left[down][(first + k) * ROWS] : (real)-0.0;
        HX_UNROLL
        for (int across = 0; across < ACROSS; across++)
          Unit::multiply(left, right[across], chain + (down * ACROSS + across) * SLOTS);
      }
    }
  }

  // total += the chain of TERMS terms.
  template <int TERMS> HX_INLINE void add_chain(const operands &at, int first, real total[SUMS]) {
    real chain[SUMS] = {};
    HX_ROLLED
    for (int slice = 0; slice < TERMS / SLICE; slice++) add_terms<SLICE>(at, first + slice * SLICE, chain);
    add_terms<TERMS % SLICE>(at, first + TERMS / SLICE * SLICE, chain);
    HX_UNROLL
    for (int n = 0; n < SUMS; n++) total[n] += chain[n];
  }

  // from and to give the line of a column. Past the last row, that one stands in.
  template <typename From, typename To> HX_INLINE void run(const real *table, From from, To to) {
    const int index = Unit::operand_index(lane()), depth = Unit::operand_depth(lane());
    HX_ROLLED
    for (unsigned tile = (unsigned)hx_thread() / Unit::LANES; tile < TILES;
         tile += HX_THREADS / Unit::LANES) {
      operands at;
      real total[SUMS];
      HX_UNROLL
      for (int down = 0; down < DOWN; down++)
        at.left[down] = table + depth * ROWS + hx_nearest_row(first_row(tile, down) + index, ROWS);
      HX_UNROLL
      for (int across = 0; across < ACROSS; across++)
        at.right[across] = from(first_column(tile, across) + index) + depth;
      HX_UNROLL
      for (int n = 0; n < SUMS; n++) total[n] = (real)-0.0; // which is to start from the first chain
      HX_ROLLED
      for (int cut = 0; cut < DEPTH / HX_MAX_CHAIN; cut++)
        add_chain<HX_MAX_CHAIN>(at, cut * HX_MAX_CHAIN, total);
      if (DEPTH % HX_MAX_CHAIN)
        add_chain<DEPTH % HX_MAX_CHAIN>(at, DEPTH / HX_MAX_CHAIN * HX_MAX_CHAIN, total);
      HX_UNROLL
      for (int n = 0; n < SUMS; n++) {
        const int row = first_row(tile, n / SLOTS / ACROSS) + Unit::result_row(lane(), n % SLOTS);
        const int column = first_column(tile, n / SLOTS % ACROSS) + Unit::result_column(lane(), n % SLOTS);
        if (row < ROWS) to(column)[row] = total[n];
      }
    }
  }
};

#endif
