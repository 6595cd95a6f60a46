// Usage: test_surroundings BACKEND
// Each call gives ref's bits in two threads at once, each with its own context and its own floating-point
// mode, and leaves that mode as it was.
#define _GNU_SOURCE // feenableexcept
#include "calls.h"

#include <fenv.h>
#include <pthread.h>
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

enum { MAX_CALLS = 128 };

typedef struct {
  const char *backend;
  int rounding;
  bool flushes, traps;
  uint64_t digests[MAX_CALLS];
} visitor;

static void set_mode(const visitor *v) {
  fesetround(v->rounding);
#ifdef __SSE2__
  if (v->flushes) _mm_setcsr(_mm_getcsr() | 0x8040); // flush results to zero, and read subnormals as zero
#endif
  feclearexcept(FE_ALL_EXCEPT);
  if (v->traps) feenableexcept(FE_ALL_EXCEPT);
}

static int state_of_mode(void) {
  int state = fegetround() << 16 | fegetexcept() << 24 | fetestexcept(FE_ALL_EXCEPT);
#ifdef __SSE2__
  state |= (int)_mm_getcsr();
#endif
  return state;
}

static void *make_every_call(void *argument) {
  visitor *v = argument;
  set_mode(v);
  const int state = state_of_mode();
  for (int index = 0; index < MAX_CALLS; index++) {
    open_world(v->backend);
    const outcome done = make_call(index, GOOD);
    expect(done.status == HX_SUCCESS && state_of_mode() == state, "%s fails, or changes the mode", done.name);
    v->digests[index] = digest_of_memory();
    close_world(0);
    if (!done.name) break;
  }
  return NULL;
}

int main(int argc, char **argv) {
  expect(argc == 2, "which back end?");
  static visitor plain = {.backend = "ref", FE_TONEAREST};
  static visitor visitors[] = {{.rounding = FE_UPWARD, .flushes = true},
                               {.rounding = FE_TOWARDZERO, .traps = true}};
  pthread_t threads[COUNT(visitors)];
  open_world(argv[1]); // or skip
  close_world(0);
  for (int n = 0; n < COUNT(visitors); n++) {
    visitors[n].backend = argv[1];
    expect(pthread_create(&threads[n], NULL, make_every_call, &visitors[n]) == 0, "cannot start a thread");
  }
  make_every_call(&plain);
  for (int n = 0; n < COUNT(visitors); n++) {
    pthread_join(threads[n], NULL);
    for (int index = 0; index < MAX_CALLS; index++)
      expect(visitors[n].digests[index] == plain.digests[index], "call %d differs from ref in thread %d",
             index, n);
  }
}
