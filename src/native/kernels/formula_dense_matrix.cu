// A program between dense bases, on matrix cores.
#include "native/kernels/formula_dense.h"

struct by_warps {
  static constexpr int LANES = HX_WARP, SIDE = HX_MATRIX_SIDE, STEP = 4, SLOTS = HX_MATRIX_SLOTS;
  static_assert(LANES == STEP * SIDE, "the host takes the side from the warp");

  HX_INLINE int operand_index(int lane) { return hx_operand_index(lane); }
  HX_INLINE int operand_depth(int lane) { return hx_operand_depth(lane); }
  HX_INLINE int result_row(int lane, int slot) { return hx_result_row(lane, slot); }
  HX_INLINE int result_column(int lane, int slot) { return hx_result_column(lane, slot); }
  HX_INLINE void multiply(real left, real right, real *sums) { hx_matrix_fma(left, right, sums); }
};

typedef dense_formula formula_dense_matrix_arguments;
HX_INLINE void formula_dense_matrix(const dense_formula &arguments) { formula_dense<by_warps>(arguments); }
