// Dense element matrices on matrix cores: a warp has all the tile's rows, and two instructions' columns.
#include "native/kernels/assemble_dense.h"

struct by_warps {
  static constexpr int SIDE = HX_MATRIX_SIDE, SLOTS = HX_MATRIX_SLOTS, DOWN = TILE_ROWS / SIDE;
  static_assert(HX_WARP == 4 * SIDE && 2 * DOWN * SLOTS == OWN, "the warps must cover the tile");

  HX_INLINE int lane() { return hx_thread() % HX_WARP; }
  HX_INLINE int first_column(int across) { return (hx_thread() / HX_WARP * 2 + across) * SIDE; }

  // A thread's entries are [down][across][slot].
  HX_INLINE int row(int n) { return n / SLOTS / 2 * SIDE + hx_result_row(lane(), n % SLOTS); }
  HX_INLINE int column(int n) { return first_column(n / SLOTS % 2) + hx_result_column(lane(), n % SLOTS); }

  HX_INLINE void multiply(const slices &shared, real chain[OWN]) {
    const int index = hx_operand_index(lane());
    HX_UNROLL
    for (int step = 0; step < HX_SLICE; step += 4) {
      const int k = step + hx_operand_depth(lane());
      const real right[2] = {shared.right[k][first_column(0) + index],
                             shared.right[k][first_column(1) + index]};
      HX_UNROLL
      for (int down = 0; down < DOWN; down++) {
        const real left = shared.left[k][down * SIDE + index];
        hx_matrix_fma(left, right[0], chain + 2 * down * SLOTS);
        hx_matrix_fma(left, right[1], chain + (2 * down + 1) * SLOTS);
      }
    }
  }
};

typedef hx_dense_arguments assemble_dense_matrix_arguments;
HX_INLINE void assemble_dense_matrix(const hx_dense_arguments &job) { assemble_tile<by_warps>(job); }
