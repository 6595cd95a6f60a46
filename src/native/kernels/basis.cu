// Interpolation, or the gradient if HX_GRADIENT, transposed if HX_TRANSPOSE. HX_IDENTITY skips the
// interpolation table, HX_ADD adds to the output, and HX_PACKED says that there is no gap between elements.
//
// A block takes several elements of one component: it copies them to shared memory in the order of their
// addresses, contracts their lines there, and copies them out in the same way.
#include "native/kernels/lines.h"

typedef with_tables<hx_basis_arguments> basis_arguments;

constexpr int TILE_SETS = !HX_GRADIENT ? 1 : HX_TRANSPOSE ? D : 2;

// The block's elements in a caller's array, with N entries a direction.
template <int N> struct block_run {
  static constexpr int SIZE = power<N, D>, ENTRIES = HX_ELEMENTS * SIZE;
  real *first;
  int64_t element_stride;
  int entries; // fewer in the last block

  // Each row, plane and element before an entry adds its padding.
  HX_INLINE unsigned in_tiles(unsigned entry) {
    unsigned index = entry + entry / N * (stride<1> - N);
    if (D > 1) index += entry / (N * N) * ((WIDTH - N) * stride<1>);
    if (D > 2) index += entry / SIZE * ((WIDTH - N) * stride<2>);
    return index;
  }
};

template <int N> HX_INLINE real *in_memory(const block_run<N> &run, unsigned entry) {
  return run.first + (HX_PACKED ? entry : entry / run.SIZE * run.element_stride + entry % run.SIZE);
}

// Copies SETS runs, `apart` entries from one another, with all loads in flight at once.
template <int SETS, int N> HX_INLINE void copy_in(const block_run<N> &run, int64_t apart, tiles *to) {
  constexpr int ROUNDS = (block_run<N>::ENTRIES + HX_THREADS - 1) / HX_THREADS;
  real loaded[ROUNDS][SETS];
  HX_UNROLL
  for (int round = 0; round < ROUNDS; round++) {
    const int entry = round * HX_THREADS + hx_thread();
    HX_UNROLL
    for (int set = 0; set < SETS; set++)
      loaded[round][set] = entry < run.entries ? in_memory(run, entry)[set * apart] : 0;
  }
  HX_UNROLL
  for (int round = 0; round < ROUNDS; round++) {
    const int entry = round * HX_THREADS + hx_thread();
    HX_UNROLL
    for (int set = 0; set < SETS; set++)
      if (entry < run.ENTRIES) to[set][run.in_tiles(entry)] = loaded[round][set];
  }
  hx_barrier();
}

// Threads are skewed so that each warp writes whole 128-byte lines, wherever the run starts.
template <int N> HX_INLINE void copy_out(const real *from, const block_run<N> &run, int64_t shift) {
  constexpr int LINE = 128 / sizeof(real);
  const int skew = (int)((uint64_t)(run.first + shift) / sizeof(real) % LINE);
  HX_UNROLL
  for (int first = 0; first < run.ENTRIES + LINE - 1; first += HX_THREADS) {
    const unsigned entry = first + hx_thread() - skew;
    if (entry >= (unsigned)run.entries) continue;
    real *to = in_memory(run, entry) + shift;
    const real value = from[run.in_tiles(entry)];
    *to = HX_ADD ? *to + value : value;
  }
}

// Direction R's own stage of the gradient; see core/element/compose_basis.c.
template <int R> HX_INLINE void differentiate(const basis_arguments &arguments, real *from, real *to) {
  if constexpr (HX_COLLOCATED) contract_lines<R, HX_TRANSPOSE>(derivative_of(arguments), from, to);
  else sweep<HX_TRANSPOSE, R>(interpolation_of(arguments), derivative_of(arguments), from, to);
}

template <int R>
HX_INLINE void gradient_out(const basis_arguments &arguments, tiles *shared, const block_run<Q> &out) {
  if constexpr (R < D) {
    real *to = shared[R == D - 1 ? 0 : 1]; // the last direction needs the values no longer
    if (R > 0 && R < D - 1) hx_barrier();
    differentiate<R>(arguments, shared[0], to);
    if (HX_COLLOCATED) hx_barrier();
    copy_out(to, out, R * arguments.job.direction);
    gradient_out<R + 1>(arguments, shared, out);
  }
}

// shared[0] = (x + y) + z, of the transposed derivatives.
HX_INLINE void gradient_in(const basis_arguments &arguments, tiles *shared) {
  differentiate<0>(arguments, shared[0], shared[0]);
  if constexpr (D > 1) differentiate<1>(arguments, shared[1], shared[1]);
  if constexpr (D > 2) differentiate<2>(arguments, shared[2], shared[2]);
  if (HX_COLLOCATED) hx_barrier();
  if constexpr (D > 1) {
    HX_UNROLL
    for (int first = 0; first < HX_ELEMENTS * TILE; first += HX_THREADS) {
      const int i = first + hx_thread();
      if (i >= HX_ELEMENTS * TILE) break;
      const real sum = shared[0][i] + shared[1][i];
      shared[0][i] = D > 2 ? sum + shared[D - 1][i] : sum;
    }
    hx_barrier();
  }
}

HX_INLINE void basis(const basis_arguments &arguments) {
  const hx_basis_arguments &job = arguments.job;
  tiles *shared = hx_shared_as<tiles[TILE_SETS]>();
  const int component = (unsigned)hx_block() % job.components;
  const int64_t first = (int64_t)((unsigned)hx_block() / job.components) * HX_ELEMENTS;
  const int count = job.elements - first < HX_ELEMENTS ? (int)(job.elements - first) : HX_ELEMENTS;

  typedef block_run<HX_TRANSPOSE ? Q : P> input;
  typedef block_run<HX_TRANSPOSE ? P : Q> output;
  const input in = {(real *)job.in + component * job.in_component + first * job.in_element, job.in_element,
                    count * input::SIZE};
  const output out = {(real *)job.out + component * job.out_component + first * job.out_element,
                      job.out_element, count * output::SIZE};

  copy_in<HX_TRANSPOSE ? TILE_SETS : 1>(in, job.direction, shared);
#if HX_GRADIENT && HX_TRANSPOSE
  gradient_in(arguments, shared);
#endif
#if !HX_IDENTITY && (HX_COLLOCATED || !HX_GRADIENT)
  sweep<HX_TRANSPOSE>(interpolation_of(arguments), derivative_of(arguments), shared[0], shared[0]);
#endif
#if HX_GRADIENT && !HX_TRANSPOSE
  gradient_out<0>(arguments, shared, out);
#else
  copy_out(shared[0], out, 0);
#endif
}
