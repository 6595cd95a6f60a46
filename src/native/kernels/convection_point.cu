// Convection with a thread to a point, which reads its three lines from shared memory.
#include "native/kernels/convection.h"

typedef hx_convection_arguments convection_point_arguments;

HX_INLINE void convection_point(const hx_convection_arguments &job) {
  packed_layout &shared = hx_shared_as<packed_layout>();
  const block_range range = own_range(job);
  const auto prepare = [&] {
    stage_packed(job, shared, [&] {
      stage(job, range, [&](int array, int entry, real value) { shared.staged[array][entry] = value; });
    });
  };
  walk_points(job, range, prepare, [&](int entry, int i, int j, int k, real gradient[STAGED][3]) {
    const int index[3] = {i, j, k}, stride[3] = {1, N, N * N};
    HX_UNROLL
    for (int r = 0; r < 3; r++) {
      HX_UNROLL
      for (int a = 0; a < STAGED; a++) {
        const real *line = shared.staged[a] + entry - index[r] * stride[r];
        real sum = 0;
        HX_UNROLL
        for (int l = 0; l < N; l++)
          sum = real_fma(shared.derivative[r][l][index[r]], line[l * stride[r]], sum);
        gradient[a][r] = sum;
      }
    }
  });
}
