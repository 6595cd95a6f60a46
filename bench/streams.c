// Times convection and the dot product on a CPU back end, in turn with plain loops that only stream the same
// arrays. It prints the best rate of each, in GB/s. Run it with OMP_NUM_THREADS=1, since the loops have one.
#include "../examples/example.h"

#include <time.h>

enum { ARRAYS = 15, POINTS = 4000000, DOT_LENGTH = 50000000, ROUNDS = 15 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static hx_vector *filled(int64_t length) {
  hx_vector *vector = new_vector(length);
  check(hx_vector_randomize(vector, length, 1, 1));
  return vector;
}

// Integers, so that the compiler may reorder the sums and use vectors.
static void stream_fifteen(hx_vector *const v[ARRAYS], int64_t length) {
  const int64_t *in[ARRAYS - 1];
  for (int k = 0; k < ARRAYS - 1; k++) in[k] = hx_vector_data(v[k]);
  int64_t *restrict out = hx_vector_data(v[ARRAYS - 1]);
#pragma omp simd
  for (int64_t i = 0; i < length; i++) {
    int64_t mixed = 0;
#pragma GCC unroll 16
    for (int k = 0; k < ARRAYS - 1; k++) mixed ^= in[k][i];
    out[i] = mixed;
  }
}

static int64_t stream_two(const int64_t *a, const int64_t *b) {
  int64_t mixed = 0;
  for (int64_t i = 0; i < DOT_LENGTH; i++) mixed ^= a[i] ^ b[i];
  return mixed;
}

static void report(const char *work, int n, double bytes, const double best[2]) {
  printf("%-8s %2d %8.1f %8.1f %6.0f%%\n", work, n, 1e-9 * bytes / best[0], 1e-9 * bytes / best[1],
         100 * best[1] / best[0]);
}

static void time_convection(int n) {
  const int64_t elements = POINTS / (n * n * n), length = elements * n * n * n;
  hx_vector *v[ARRAYS], *derivative = filled((int64_t)n * n);
  for (int k = 0; k < ARRAYS; k++) v[k] = filled(length);
  const hx_convect_arrays arrays = {elements,
                                    n,
                                    {derivative, derivative, derivative},
                                    {v[0], v[1], v[2]},
                                    {{v[3], v[4], v[5]}, {v[6], v[7], v[8]}, {v[9], v[10], v[11]}},
                                    v[12]};
  double best[2] = {(double)INFINITY, (double)INFINITY};
  for (int round = 0; round < ROUNDS; round++) {
    const double start = now();
    check(hx_convect(&arrays, v[13], v[14]));
    const double middle = now();
    stream_fifteen(v, length);
    best[1] = fmin(best[1], now() - middle);
    best[0] = fmin(best[0], middle - start);
  }
  report("convect", n, (double)(8 * ARRAYS * length), best);
  for (int k = 0; k < ARRAYS; k++) hx_release(v[k]);
  hx_release(derivative);
}

static void time_dot(void) {
  hx_vector *a = filled(DOT_LENGTH), *b = filled(DOT_LENGTH);
  double best[2] = {(double)INFINITY, (double)INFINITY}, dot = 0;
  for (int round = 0; round < ROUNDS; round++) {
    const double start = now();
    check(hx_step_dot(1, &a, &b, NULL, (hx_total){.value = &dot}));
    const double middle = now();
    const volatile int64_t kept = stream_two(hx_vector_data(a), hx_vector_data(b));
    (void)kept;
    best[1] = fmin(best[1], now() - middle);
    best[0] = fmin(best[0], middle - start);
  }
  report("dot", 0, 16.0 * (double)DOT_LENGTH, best);
  hx_release(a);
  hx_release(b);
}

int main(void) {
  check(hx_context_create("cpu", &context));
  printf("work      n   hexact     loop   ratio\n");
  for (int n = 4; n <= 12; n++) time_convection(n);
  time_dot();
  hx_release(context);
  return 0;
}
