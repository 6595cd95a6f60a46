// Shows how the device rounds, for probe.c to compare with the host.
#include "native/kernels/arguments.h"

HX_INLINE real probe_operand(const hx_probe_arguments &job, int which, int i) {
  return hx_load(job.in, which * HX_PROBE_SIZE + i);
}

typedef hx_probe_arguments probe_arguments;
HX_INLINE void probe(const hx_probe_arguments &job) {
  const int i = hx_thread();
  const real a = probe_operand(job, 0, i), b = probe_operand(job, 1, i), c = probe_operand(job, 2, i);
  hx_store(job.out, i, real_fma(a, b, c));
  hx_store(job.out, HX_PROBE_SIZE + i, a * b + c);
  hx_store(job.out, 2 * HX_PROBE_SIZE + i, a / b);
#if HX_REAL_BITS == 64
  hx_store(job.out, 3 * HX_PROBE_SIZE + i, __builtin_sqrt(c < 0 ? -c : c));
#else
  hx_store(job.out, 3 * HX_PROBE_SIZE + i, __builtin_sqrtf(c < 0 ? -c : c));
#endif
}

#ifdef HX_MATRIX_SIDE

// out = c + a b, all 16 x 16, by one warp.
typedef hx_probe_arguments probe_matrix_arguments;
HX_INLINE void probe_matrix(const hx_probe_arguments &job) {
  const int lane = hx_thread(), index = hx_operand_index(lane), depth = hx_operand_depth(lane);
  for (int row = 0; row < 16; row += HX_MATRIX_SIDE)
    for (int column = 0; column < 16; column += HX_MATRIX_SIDE) {
      real sum[HX_MATRIX_SLOTS];
      int at[HX_MATRIX_SLOTS];
      HX_UNROLL
      for (int slot = 0; slot < HX_MATRIX_SLOTS; slot++) {
        at[slot] = (row + hx_result_row(lane, slot)) * 16 + column + hx_result_column(lane, slot);
        sum[slot] = probe_operand(job, 2, at[slot]);
      }
      for (int k = depth; k < 16; k += 4)
        hx_matrix_fma(probe_operand(job, 0, (row + index) * 16 + k),
                      probe_operand(job, 1, k * 16 + column + index), sum);
      HX_UNROLL
      for (int slot = 0; slot < HX_MATRIX_SLOTS; slot++) hx_store(job.out, at[slot], sum[slot]);
    }
}

#endif
