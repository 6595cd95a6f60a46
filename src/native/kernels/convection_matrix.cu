// Convection with the derivatives on matrix cores. Along each direction the block's lines are the columns of
// one long matrix, which the warps take a tile at a time, whatever element a line belongs to. So a large
// element has several warps, and a tile may hold several small ones.
#include "native/kernels/convection.h"

typedef hx_convection_arguments convection_matrix_arguments;

constexpr int PITCH = HX_PITCH(N), TILE = HX_TILE_SIZE(3, N), SIDE = HX_MATRIX_SIDE;
constexpr int LINES = STAGED * HX_ELEMENTS * N * N, DEPTHS = (N + 3) / 4, ROW_TILES = (N + SIDE - 1) / SIDE;

// One copy of the staged arrays for each direction, which its derivative then replaces.
typedef real copies[3][STAGED * HX_ELEMENTS * TILE];

HX_INLINE int in_tiles(int array, unsigned entry) {
  return array * HX_ELEMENTS * TILE + (int)(entry / N * PITCH + entry % N);
}

template <int R> HX_INLINE int line_start(unsigned line) {
  if (R == 0) return (int)line * PITCH;
  if (R == 1) return (int)(line / N * N * PITCH + line % N);
  return (int)(line / (N * N) * TILE + line / N % N * PITCH + line % N);
}

// The tables are padded with -0 and the lines with +0: a product of -0 changes no sum.
template <int R> HX_INLINE void differentiate(const hx_convection_arguments &job, real *tiles) {
  constexpr int STRIDE = R == 0 ? 1 : R == 1 ? PITCH : N * PITCH;
  const int lane = hx_thread() % HX_WARP, index = hx_operand_index(lane), depth = hx_operand_depth(lane);
  real table[ROW_TILES][DEPTHS];
  HX_UNROLL
  for (int t = 0; t < ROW_TILES * DEPTHS; t++) {
    const int row = t / DEPTHS * SIDE + index, l = t % DEPTHS * 4 + depth;
    table[t / DEPTHS][t % DEPTHS] = row < N && l < N ? derivative_entry(job, R, row, l) : (real)-0.0;
  }
  for (int first = hx_thread() / HX_WARP * SIDE; first < LINES; first += HX_THREADS / HX_WARP * SIDE) {
    real operand[DEPTHS];
    HX_UNROLL
    for (int step = 0; step < DEPTHS; step++) {
      const int l = step * 4 + depth;
      operand[step] = l < N && first + index < LINES ? tiles[line_start<R>(first + index) + l * STRIDE] : 0;
    }
    hx_warp_barrier(); // the results overwrite the operands
    HX_UNROLL
    for (int t = 0; t < ROW_TILES; t++) {
      real result[HX_MATRIX_SLOTS] = {};
      HX_UNROLL
      for (int step = 0; step < DEPTHS; step++) hx_matrix_fma(table[t][step], operand[step], result);
      HX_UNROLL
      for (int slot = 0; slot < HX_MATRIX_SLOTS; slot++) {
        const int row = t * SIDE + hx_result_row(lane, slot), line = first + hx_result_column(lane, slot);
        if (row < N && line < LINES) tiles[line_start<R>(line) + row * STRIDE] = result[slot];
      }
    }
  }
}

HX_INLINE void convection_matrix(const hx_convection_arguments &job) {
  copies &shared = hx_shared_as<copies>();
  const block_range range = own_range(job);
  const auto prepare = [&] {
    stage(job, range, [&](int array, int entry, real value) {
      const int at = in_tiles(array, entry);
      shared[0][at] = shared[1][at] = shared[2][at] = value;
    });
    hx_barrier();
    differentiate<0>(job, shared[0]);
    differentiate<1>(job, shared[1]);
    differentiate<2>(job, shared[2]);
    hx_barrier();
  };
  walk_points(job, range, prepare, [&](int entry, int, int, int, real gradient[STAGED][3]) {
    HX_UNROLL
    for (int n = 0; n < 3 * STAGED; n++) gradient[n / 3][n % 3] = shared[n % 3][in_tiles(n / 3, entry)];
  });
}
