// Dense element matrices by plain fma: a thread has two columns of a quarter of the tile's rows.
#include "native/kernels/assemble_dense.h"

struct by_threads {
  static constexpr int GROUP = HX_THREADS / 4;

  HX_INLINE int row(int n) { return hx_thread() / GROUP * (OWN / 2) + n / 2; }
  HX_INLINE int column(int n) { return n % 2 * GROUP + hx_thread() % GROUP; }

  HX_INLINE void multiply(const slices &shared, real chain[OWN]) {
    HX_UNROLL
    for (int k = 0; k < HX_SLICE; k++) {
      HX_UNROLL
      for (int n = 0; n < OWN; n++)
        chain[n] = real_fma(shared.left[k][row(n)], shared.right[k][column(n)], chain[n]);
    }
  }
};

typedef hx_dense_arguments assemble_dense_point_arguments;
HX_INLINE void assemble_dense_point(const hx_dense_arguments &job) { assemble_tile<by_threads>(job); }
