// What the strategies of convection share. A block takes HX_ELEMENTS elements of HX_N^3 points and
// HX_FIELDS fields, and finds the geometry as HX_SOURCE says. The strategies differ in how they take the
// derivatives of the staged arrays: the fields, then the coordinates if those are the source.
#ifndef HX_KERNELS_CONVECTION_H
#define HX_KERNELS_CONVECTION_H

#include "native/kernels/arguments.h"

constexpr int N = HX_N, SIZE = N * N * N, ENTRIES = HX_ELEMENTS * SIZE;
constexpr int ROUNDS = (ENTRIES + HX_THREADS - 1) / HX_THREADS;
constexpr int STAGED = HX_FIELDS + (HX_SOURCE == HX_FROM_COORDINATES ? 3 : 0);

// The block's part of every array.
struct block_range {
  int64_t element, entry; // the first
  int entries;            // fewer than ENTRIES in the last block
};

HX_INLINE block_range own_range(const hx_convection_arguments &job) {
  const int64_t element = (int64_t)hx_block() * HX_ELEMENTS, left = job.elements - element;
  return {element, element * SIZE, left < HX_ELEMENTS ? (int)left * SIZE : ENTRIES};
}

HX_INLINE real load_staged(const hx_convection_arguments &job, int array, int64_t entry) {
  return array < HX_FIELDS ? hx_load(job.u[array], entry)
                           : hx_load(job.geometry, (array - HX_FIELDS) * job.elements * SIZE + entry);
}

// Calls keep(array, entry, value) for the block's entries of the staged arrays, with all loads in flight at
// once.
template <typename Keep>
HX_INLINE void stage(const hx_convection_arguments &job, block_range range, Keep keep) {
  real loaded[ROUNDS][STAGED];
  HX_UNROLL
  for (int round = 0; round < ROUNDS; round++) {
    const int entry = round * HX_THREADS + hx_thread();
    HX_UNROLL
    for (int a = 0; a < STAGED; a++)
      loaded[round][a] = entry < range.entries ? load_staged(job, a, range.entry + entry) : 0;
  }
  HX_UNROLL
  for (int round = 0; round < ROUNDS; round++) {
    const int entry = round * HX_THREADS + hx_thread();
    HX_UNROLL
    for (int a = 0; a < STAGED; a++)
      if (entry < ENTRIES) keep(a, entry, loaded[round][a]);
  }
}

HX_INLINE real derivative_entry(const hx_convection_arguments &job, int r, int row, int column) {
  return hx_load(job.derivative[r], row * job.row_stride + column * job.column_stride);
}

// The multilinear map along the column (i, j) of an element.
HX_INLINE hx_jacobian_line column_map(const hx_convection_arguments &job, int64_t element, int i, int j) {
  if (HX_SOURCE != HX_FROM_MULTILINEAR) return {};
  return hx_multilinear_line(3, (const real *)job.geometry + element * hx_multilinear_size(3),
                             hx_load(job.positions, i), hx_load(job.positions, j));
}

// What a point reads from memory. It needs no derivative, so it can be asked for early.
HX_INLINE hx_flow load_flow(const hx_convection_arguments &job, int64_t entry) {
  hx_flow flow;
  hx_load_velocity(&job.flow, entry, &flow);
  if (HX_SOURCE == HX_FROM_ARRAYS) hx_load_flow_geometry(&job.flow, entry, &flow);
  return flow;
}

// Finishes the point at height k of a column, from the staged arrays' gradients there.
HX_INLINE void finish_point(const hx_convection_arguments &job, int64_t entry, hx_flow flow,
                            const hx_jacobian_line &line, int k, const real gradient[STAGED][3]) {
  if (HX_SOURCE != HX_FROM_ARRAYS) {
    real jacobian[3][3];
    if (HX_SOURCE == HX_FROM_MULTILINEAR) {
      hx_jacobian_on_line(3, &line, hx_load(job.positions, k), jacobian);
    } else {
      HX_UNROLL
      for (int n = 0; n < 9; n++) jacobian[n / 3][n % 3] = gradient[(HX_FIELDS + n % 3) % STAGED][n / 3];
    }
    hx_flow_geometry(jacobian, &flow);
  }
  HX_UNROLL
  for (int f = 0; f < HX_FIELDS; f++) hx_store(job.du[f], entry, hx_convect_point(&flow, gradient[f]));
}

// Calls finish(step, flow) for each of STEPS steps, with load(step) asked for HX_DEPTH steps before. The
// first loads are in flight while prepare() runs.
template <int STEPS, typename Load, typename Prepare, typename Finish>
HX_INLINE void march(Load load, Prepare prepare, Finish finish) {
  hx_flow flows[HX_DEPTH];
  HX_UNROLL
  for (int n = 0; n < HX_DEPTH; n++) flows[n] = load(n);
  prepare();
  HX_ROLLED
  for (int first = 0; first < STEPS; first += HX_DEPTH) {
    HX_UNROLL
    for (int n = 0; n < HX_DEPTH; n++) {
      if (first + n < STEPS) finish(first + n, flows[n]);
      if (first + n + HX_DEPTH < STEPS) flows[n] = load(first + n + HX_DEPTH);
    }
  }
}

// Walks the block's points in chunks of one a thread. differentiate(entry, i, j, k, gradient) does as it
// says.
template <typename Prepare, typename Differentiate>
HX_INLINE void walk_points(const hx_convection_arguments &job, block_range range, Prepare prepare,
                           Differentiate differentiate) {
  const auto load = [&](int round) {
    const int entry = round * HX_THREADS + hx_thread();
    return load_flow(job, range.entry + (entry < range.entries ? entry : range.entries - 1));
  };
  march<ROUNDS>(load, prepare, [&](int round, const hx_flow &flow) {
    const unsigned entry = round * HX_THREADS + hx_thread();
    if (entry >= (unsigned)range.entries) return;
    const int i = entry % N, j = entry / N % N, k = entry / (N * N) % N;
    real gradient[STAGED][3];
    differentiate(entry, i, j, k, gradient);
    finish_point(job, range.entry + entry, flow, column_map(job, range.element + entry / SIZE, i, j), k,
                 gradient);
  });
}

// The staged arrays as they lie in memory, and the derivatives as [r][column][row].
struct packed_layout {
  real staged[STAGED][ENTRIES];
  real derivative[3][N][N];
};

// Stages the derivatives, with their loads in flight while stage_arrays() runs, and ends with a barrier.
template <typename Stage>
HX_INLINE void stage_packed(const hx_convection_arguments &job, packed_layout &shared, Stage stage_arrays) {
  constexpr int TABLE_ROUNDS = (N * N + HX_THREADS - 1) / HX_THREADS;
  real loaded[TABLE_ROUNDS][3];
  HX_UNROLL
  for (int n = 0; n < 3 * TABLE_ROUNDS; n++) {
    const unsigned entry = (n / 3 * HX_THREADS + hx_thread()) % (N * N);
    loaded[n / 3][n % 3] = derivative_entry(job, n % 3, entry % N, entry / N);
  }
  stage_arrays();
  HX_UNROLL
  for (int n = 0; n < 3 * TABLE_ROUNDS; n++) {
    const unsigned entry = n / 3 * HX_THREADS + hx_thread();
    if (entry < N * N) shared.derivative[n % 3][entry / N][entry % N] = loaded[n / 3][n % 3];
  }
  hx_barrier();
}

#endif
