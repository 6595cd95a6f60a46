// Convection with a thread to a column, which marches along z. Its rows of Dx and Dy and its own column stay
// in registers, and the planes come from shared memory.
#include "native/kernels/convection.h"

typedef hx_convection_arguments convection_slab_arguments;

HX_INLINE void convection_slab(const hx_convection_arguments &job) {
  packed_layout &shared = hx_shared_as<packed_layout>();
  const block_range range = own_range(job);
  const int i = hx_thread() % N, j = hx_thread() / N % N, element = hx_thread() / (N * N);
  const int foot = element * SIZE + j * N + i;
  const bool exists = foot < range.entries;
  const int64_t first = range.entry + (exists ? foot : 0);

  real column[STAGED][N], dx[N], dy[N];
  HX_UNROLL
  for (int n = 0; n < STAGED * N; n++) column[n / N][n % N] = load_staged(job, n / N, first + n % N * N * N);
  hx_jacobian_line line;
  const auto prepare = [&] {
    stage_packed(job, shared, [&] {
      line = column_map(job, range.element + (exists ? element : 0), i, j);
      HX_UNROLL
      for (int n = 0; n < STAGED * N; n++) shared.staged[n / N][foot + n % N * N * N] = column[n / N][n % N];
    });
    HX_UNROLL
    for (int l = 0; l < N; l++) {
      dx[l] = shared.derivative[0][l][i];
      dy[l] = shared.derivative[1][l][j];
    }
  };
  const auto load = [&](int k) { return load_flow(job, first + k * N * N); };
  march<N>(load, prepare, [&](int k, const hx_flow &flow) {
    if (!exists) return;
    real gradient[STAGED][3] = {};
    HX_UNROLL
    for (int l = 0; l < N; l++) {
      const real dz = shared.derivative[2][l][k];
      HX_UNROLL
      for (int a = 0; a < STAGED; a++) {
        const real *plane = shared.staged[a] + element * SIZE + k * N * N;
        gradient[a][0] = real_fma(dx[l], plane[j * N + l], gradient[a][0]);
        gradient[a][1] = real_fma(dy[l], plane[l * N + i], gradient[a][1]);
        gradient[a][2] = real_fma(dz, column[a][l], gradient[a][2]);
      }
    }
    finish_point(job, first + k * N * N, flow, line, k, gradient);
  });
}
