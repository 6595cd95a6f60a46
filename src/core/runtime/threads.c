// How a loop is shared among OpenMP's threads.
#include "core/runtime/context.h"
#include "core/runtime/leader.h"

#include <stdlib.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>
static int offered(void) { return omp_get_max_threads(); }
#else
static int offered(void) { return 0; }
#endif

bool hx_has_openmp(void) { return offered() > 0; }

static int64_t read_grain(hx_report *report) {
  enum { DEFAULT_GRAIN = 8192 };
  const char *text = getenv("HEXACT_CPU_GRAIN");
  if (!text || !*text) return DEFAULT_GRAIN;
  char *end = NULL;
  const int64_t grain = strtoll(text, &end, 10);
  if (*end || grain < 1)
    hx_fail(report, HX_ERROR_BACKEND, "HEXACT_CPU_GRAIN is \"%s\", not a positive whole number", text);
  return grain;
}

hx_threads hx_threads_open(hx_report *report) {
  return (hx_threads){hx_has_openmp() ? offered() : 1, read_grain(report)};
}

void hx_threads_share(hx_threads *threads, int ranks) {
  const long share = sysconf(_SC_NPROCESSORS_ONLN) / ranks;
  if (!getenv("OMP_NUM_THREADS") && share < threads->count) threads->count = share > 1 ? (int)share : 1;
}

static int unit_of(hx_loop loop) { return loop.unit ? loop.unit : 1; }
static int64_t units_of(hx_loop loop) { return (loop.items + unit_of(loop) - 1) / unit_of(loop); }

int hx_loop_parts(hx_threads threads, hx_loop loop) {
  int64_t parts = loop.items * loop.weight / threads.grain;
  if (parts > units_of(loop)) parts = units_of(loop);
  if (parts > threads.count) parts = threads.count;
  return parts > 1 ? (int)parts : 1;
}

int64_t hx_loop_cut(hx_loop loop, int parts, int index) {
  return index == parts ? loop.items : units_of(loop) * index / parts * unit_of(loop);
}

typedef struct {
  hx_loop loop;
  int threads, parts;
  char *scratch;
  hx_task *task;
  const void *job;
} shared_loop;

static void run_part(const shared_loop *work, int index) {
  work->task(work->job, (hx_part){index, hx_loop_cut(work->loop, work->parts, index),
                                  hx_loop_cut(work->loop, work->parts, index + 1),
                                  work->scratch ? work->scratch + work->loop.scratch_bytes * index : NULL});
}

#ifdef _OPENMP
// The team has one size, since a runtime may end the threads that a smaller one leaves out. Inside the
// caller's parallel region it may be a single thread, which then takes every part.
static void run_parts(const void *argument) {
  const shared_loop *work = argument;
#pragma omp parallel for schedule(static, 1) num_threads(work->threads)
  for (int index = 0; index < work->parts; index++) {
    const fenv_t callers_mode = hx_enter_default_mode(); // the threads are also the caller's
    run_part(work, index);
    fesetenv(&callers_mode);
  }
}
#endif

// NOLINTNEXTLINE(readability-non-const-parameter): the tasks write to it
int hx_loop_run(hx_report *report, hx_threads threads, hx_loop loop, char *scratch, hx_task *task,
                const void *job) {
  if (!hx_ok(report)) return 0;
  const shared_loop work = {loop, threads.count, hx_loop_parts(threads, loop), scratch, task, job};
#ifdef _OPENMP
  if (work.parts > 1) return hx_lead(report, run_parts, &work) ? work.parts : 0;
#endif
  run_part(&work, 0);
  return 1;
}

int hx_host_run(hx_context *context, hx_loop loop, hx_task *task, const void *job) {
  enum { APART = 128 }; // so that no two parts share a cache line
  char *scratch = NULL;
  if (loop.scratch_bytes && hx_ok(&context->report)) {
    loop.scratch_bytes = (loop.scratch_bytes / APART + 2) * APART;
    scratch = hx_allocate(&context->report, hx_loop_parts(context->threads, loop), loop.scratch_bytes);
  }
  const int parts = hx_loop_run(&context->report, context->threads, loop, scratch, task, job);
  hx_free(scratch);
  return parts;
}
