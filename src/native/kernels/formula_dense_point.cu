// A program between dense bases by plain fma, which is a matrix instruction of side 1.
#include "native/kernels/formula_dense.h"

struct by_threads {
  static constexpr int LANES = 1, SIDE = 1, STEP = 1, SLOTS = 1;

  HX_INLINE int operand_index(int) { return 0; }
  HX_INLINE int operand_depth(int) { return 0; }
  HX_INLINE int result_row(int, int) { return 0; }
  HX_INLINE int result_column(int, int) { return 0; }
  HX_INLINE void multiply(real left, real right, real *sum) { *sum = real_fma(left, right, *sum); }
};

typedef dense_formula formula_dense_point_arguments;
HX_INLINE void formula_dense_point(const dense_formula &arguments) { formula_dense<by_threads>(arguments); }
