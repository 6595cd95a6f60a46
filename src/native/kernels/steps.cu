// The vector steps of conjugate gradients, for HX_COLUMNS columns, with weights if HX_WEIGHTED and with
// Jacobi's scales if HX_SCALED. They only stream, so each thread issues all its loads before its first store.
#include "native/kernels/sums.h"

constexpr int DEPTH = HX_STEP_DEPTH;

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
  finish_sums<1>(arguments.meeting, &sum, &job.dot);
}

typedef hx_residual_arguments residual_arguments;
HX_INLINE void residual(const residual_arguments &arguments) {
  const hx_residual_job &job = arguments.job;
  const real alpha = hx_scalar_value(job.alpha);
  hx_partial sums[2] = {}; // r.r and r.z
  stream(
      job.length, [&](int64_t i) { return load_entries(job.ap, job.r, job.scale, job.weights, i); },
      [&](int64_t i, const entries &at) {
        HX_UNROLL
        for (int c = 0; c < HX_COLUMNS; c++) {
          const real r = real_fma(-alpha, at.a[c], at.b[c]);
          hx_store(job.r[c], i, r);
          hx_partial_add(&sums[0], hx_dot_term(r, r, at.weight));
          if (HX_SCALED) hx_partial_add(&sums[1], hx_dot_term(r, at.scale[c] * r, at.weight));
        }
      });
  const hx_tally tallies[2] = {job.rr, job.rz};
  finish_sums<(HX_SCALED ? 2 : 1)>(arguments.meeting, sums, tallies);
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
        real x = job.is_fresh ? (real)-0.0 : hx_load(job.x, i);
        HX_UNROLL
        for (int j = 0; j < HX_COLUMNS; j++) x = real_fma(alpha[j], hx_load(job.p[j], i), x);
        return x;
      },
      [&](int64_t i, real x) { hx_store(job.x, i, x); });
}
