// How hexact bench measures time.
#include "bench.h"

#include <math.h>
#include <stdlib.h>

enum { BATCHES = 5 };
static const double batch_seconds = 0.01; // long enough to hide the cost of synchronising
static const double patience = 0.3;       // seconds after which a slow measurement takes no more samples

static int compare_doubles(const void *a, const void *b) {
  const double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static double median(double *samples, int count) {
  qsort(samples, (size_t)count, sizeof *samples, compare_doubles);
  return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

static double synchronized_seconds(hx_context *context) {
  require(context, hx_context_synchronize(context));
  return wall_seconds();
}

static double time_batch(bench_case *c, bench_call *call, int repeats) {
  const double start = synchronized_seconds(c->context);
  for (int i = 0; i < repeats; i++) require(c->context, call(c));
  return (synchronized_seconds(c->context) - start) / repeats;
}

double time_call(bench_case *c, bench_call *call) {
  const int repeats = (int)fmin(ceil(batch_seconds / time_batch(c, call, 1)), 1e5);
  const double start = wall_seconds();
  double samples[BATCHES];
  int count = 0;
  while (count < BATCHES && (count < 3 || wall_seconds() - start < patience))
    samples[count++] = time_batch(c, call, repeats);
  return median(samples, count);
}

// Solves A x = out from x = 0, with no tolerance. A tiny problem may run out of residual early, so
// *iterations is replaced with the count that ran.
static double time_solve(bench_case *c, int64_t *iterations) {
  require(c->context, hx_vector_fill(c->spare, 0));
  const hx_cg_options options = {.op = c->op, .max_iterations = *iterations, .keep_constants = true};
  hx_cg_result result = {0};
  const double start = synchronized_seconds(c->context);
  const hx_status status = hx_cg_solve(&options, 1, &c->out, &c->spare, &result);
  if (status != HX_NOT_CONVERGED && status != HX_INDEFINITE) require(c->context, status);
  *iterations = result.iterations > 0 ? result.iterations : 1;
  return synchronized_seconds(c->context) - start;
}

// The difference between a long solve and a short one, in which their set-up cancels. Both counts are
// multiples of the ring of directions, so that each iteration bears its share of updating x.
double time_cg_iteration(bench_case *c, double apply_seconds) {
  enum { RING = 4, PAIRS = 3 };
  const double turns = fmin(ceil(1.5 * batch_seconds / apply_seconds / (double)RING), 16);
  int64_t few = RING, many = few + RING * (int64_t)turns;
  time_solve(c, &few); // compiles the kernels
  const double start = wall_seconds();
  double shorter[PAIRS], longer[PAIRS];
  int count = 0;
  for (; count < PAIRS && (count < 1 || wall_seconds() - start < patience); count++) {
    shorter[count] = time_solve(c, &few);
    longer[count] = time_solve(c, &many);
  }
  const double whole = median(longer, count), difference = whole - median(shorter, count);
  // Where the difference is lost in noise, the whole solve gives an upper bound.
  return many > few && difference > 0 ? difference / (double)(many - few) : whole / (double)many;
}

static hx_status copy(bench_case *c) { return hx_vector_copy(c->in, c->out); }

double copy_bytes_per_second(hx_context *context) {
#ifdef HX_SANITIZED // such a build's times mean nothing
  const int64_t length = INT64_C(1) << 16;
#else
  const int64_t length = INT64_C(1) << 26; // 512 MiB an array
#endif
  bench_case c = {.context = context,
                  .in = new_vector(context, HX_F64, length),
                  .out = new_vector(context, HX_F64, length)};
  require(context, hx_vector_fill(c.in, 1)); // untouched pages would all be one page of zeros
  require(context, copy(&c));
  const double seconds = time_call(&c, copy);
  hx_release(c.in);
  hx_release(c.out);
  return 2 * (double)length * sizeof(double) / seconds;
}
