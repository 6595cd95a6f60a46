// The vector steps of conjugate gradients, for HX_COLUMNS columns, with weights if HX_WEIGHTED and with
// Jacobi's scales if HX_SCALED. They only stream, so each thread issues all its loads before its first store.
#include "native/kernels/arguments.h"

enum { DEPTH = HX_STEP_DEPTH, WARPS = HX_THREADS / HX_WARP };

// Calls use(i, load(i)) for every i < length.
template <typename Load, typename Use> HX_INLINE void stream(int64_t length, Load load, Use use) {
  HX_ROLLED
  for (int64_t first = (int64_t)hx_block() * DEPTH * HX_THREADS + hx_thread(); first < length;
       first += DEPTH * hx_grid_threads()) {
    decltype(load(0)) loaded[DEPTH];
    HX_UNROLL
    for (int n = 0; n < DEPTH; n++)
      loaded[n] = load(first + n * HX_THREADS < length ? first + n * HX_THREADS : first);
    HX_UNROLL
    for (int n = 0; n < DEPTH; n++)
      if (first + n * HX_THREADS < length) use(first + n * HX_THREADS, loaded[n]);
  }
}

struct entries {
  real a[HX_COLUMNS], b[HX_COLUMNS], scale[HX_COLUMNS], weight;
};

HX_INLINE entries load_entries(const void *const *a, const void *const *b, const void *const *scale,
                               const void *weights, int64_t i) {
  entries at;
  HX_UNROLL
  for (int c = 0; c < HX_COLUMNS; c++) {
    at.a[c] = hx_load(a[c], i);
    at.b[c] = hx_load(b[c], i);
    at.scale[c] = HX_SCALED ? hx_load(scale[c], i) : 1;
  }
  at.weight = HX_WEIGHTED ? hx_load(weights, i) : 1;
  return at;
}

// ---- Global sums

HX_INLINE void merge_across_warp(hx_binned *sum) {
  HX_ROLLED
  for (int mask = 1; mask < HX_WARP; mask *= 2) {
    hx_binned other;
    other.level = hx_shuffle_xor(sum->level, mask);
    other.special = hx_shuffle_xor(sum->special, mask);
    HX_UNROLL
    for (int k = 0; k < HX_FOLDS; k++) {
      other.primary[k] = hx_shuffle_xor(sum->primary[k], mask);
      other.carry[k] = hx_shuffle_xor(sum->carry[k], mask);
    }
    hx_binned_merge(sum, other);
  }
}

// Leaves the block's total in thread 0. Each sum of a kernel has its own `which`.
HX_INLINE void merge_across_block(hx_binned *sum, int which) {
  hx_binned *of_warp = hx_shared_as<hx_binned[2][WARPS]>()[which];
  merge_across_warp(sum);
  if (hx_thread() % HX_WARP == 0) of_warp[hx_thread() / HX_WARP] = *sum;
  hx_barrier();
  if (hx_thread() >= HX_WARP) return;
  *sum = hx_thread() < WARPS ? of_warp[hx_thread()] : hx_binned{};
  merge_across_warp(sum);
}

HX_INLINE void leave_part(hx_partial own, int which, hx_binned *parts) {
  hx_binned sum = {};
  hx_binned_absorb(&sum, own);
  merge_across_block(&sum, which);
  if (hx_thread() == 0) parts[which * hx_blocks() + hx_block()] = sum;
}

typedef hx_merge_arguments merge_arguments;
HX_INLINE void merge(const merge_arguments &arguments) {
  hx_binned sum = {};
  for (int part = hx_thread(); part < arguments.blocks; part += HX_THREADS)
    hx_binned_merge(&sum, arguments.parts[hx_block() * arguments.blocks + part]);
  merge_across_block(&sum, 0);
  if (hx_thread() == 0) hx_tally_finish(arguments.tally[hx_block()], sum);
}

// ---- The steps

typedef hx_dot_arguments dot_arguments;
HX_INLINE void dot(const dot_arguments &arguments) {
  const hx_dot_job &job = arguments.job;
  hx_partial sum = {};
  stream(
      job.length, [&](int64_t i) { return load_entries(job.a, job.b, job.b, job.weights, i); },
      [&](int64_t, const entries &at) {
        HX_UNROLL
        for (int c = 0; c < HX_COLUMNS; c++) hx_partial_add(&sum, hx_dot_term(at.a[c], at.b[c], at.weight));
      });
  leave_part(sum, 0, arguments.parts);
}

typedef hx_residual_arguments residual_arguments;
HX_INLINE void residual(const residual_arguments &arguments) {
  const hx_residual_job &job = arguments.job;
  const real alpha = hx_scalar_value(job.alpha);
  hx_partial rr = {}, rz = {};
  stream(
      job.length, [&](int64_t i) { return load_entries(job.ap, job.r, job.scale, job.weights, i); },
      [&](int64_t i, const entries &at) {
        HX_UNROLL
        for (int c = 0; c < HX_COLUMNS; c++) {
          const real r = real_fma(-alpha, at.a[c], at.b[c]);
          hx_store(job.r[c], i, r);
          hx_partial_add(&rr, hx_dot_term(r, r, at.weight));
          if (HX_SCALED) hx_partial_add(&rz, hx_dot_term(r, at.scale[c] * r, at.weight));
        }
      });
  leave_part(rr, 0, arguments.parts);
  if (HX_SCALED) leave_part(rz, 1, arguments.parts);
}

typedef hx_direction_job direction_arguments;
HX_INLINE void direction(const direction_arguments &job) {
  const real beta = hx_scalar_value(job.beta);
  stream(
      job.length, [&](int64_t i) { return load_entries(job.p_old, job.z, job.scale, NULL, i); },
      [&](int64_t i, const entries &at) {
        HX_UNROLL
        for (int c = 0; c < HX_COLUMNS; c++)
          hx_store(job.p_new[c], i, real_fma(beta, at.a[c], HX_SCALED ? at.scale[c] * at.b[c] : at.b[c]));
      });
}

// Here the columns are the directions.
typedef hx_solution_job solution_arguments;
HX_INLINE void solution(const solution_arguments &job) {
  real alpha[HX_COLUMNS];
  HX_UNROLL
  for (int j = 0; j < HX_COLUMNS; j++) alpha[j] = hx_scalar_value(job.alpha[j]);
  stream(
      job.length,
      [&](int64_t i) {
        real x = hx_load(job.x, i);
        HX_UNROLL
        for (int j = 0; j < HX_COLUMNS; j++) x = real_fma(alpha[j], hx_load(job.p[j], i), x);
        return x;
      },
      [&](int64_t i, real x) { hx_store(job.x, i, x); });
}
