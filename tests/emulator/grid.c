// Runs a block's threads as fibers, as far apart as the barriers allow: a thread runs alone until it must
// meet others, and a warp until it reaches a block's barrier. The order of threads, warps and blocks is by
// turns ascending, descending and shuffled. So without a barrier, some thread reads too early or too late.
//
// setcontext only starts a fiber, since it makes a system call. The compiler's own jumps then switch between
// them: they are the quickest, and neither the C library nor a sanitizer objects that they change stacks.
#define _GNU_SOURCE // ucontext, MAP_ANONYMOUS
#include "emulator.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 256 << 10, STACK_GUARD = 64 << 10 };

typedef void *place[5];

// Through a pointer, so that the compiler neither inlines it nor trusts any register to survive it.
static void go_to(place to) { __builtin_longjmp(to, 1); }
static void (*const volatile jump)(place to) = go_to;

typedef struct {
  place resume;
  char *stack;
} fiber;

typedef struct {
  machine machine;
  hx_report *report;
  const grid_kernel *kernel;
  unsigned turn, *seed; // of the orders
  place scheduler;
  const int *queue, *queue_end; // the threads that run before the scheduler does again
  fiber fibers[MAX_THREADS];
  meeting waiting[MAX_THREADS];
  _Alignas(16) char shared[GUARD_BYTES + MAX_SHARED_BYTES + GUARD_BYTES];
} grid;

// Fibers are slow to make, so all the devices of a host thread share them for as long as the process lives.
static _Thread_local grid *threads_grid;

// ---- Fibers

static void **next_place(grid *g) {
  if (g->queue == g->queue_end) return g->scheduler;
  g->machine.thread = (unsigned)*g->queue++;
  return g->fibers[g->machine.thread].resume;
}

static long meet(machine *self, meeting_kind kind, const void *site, int source, long word,
                 matrix_operands *matrix) {
  grid *g = (grid *)self;
  meeting *part = &g->waiting[self->thread];
  *part = (meeting){kind, source, site, word, matrix};
  if (!__builtin_setjmp(g->fibers[self->thread].resume)) jump(next_place(g));
  return part->word;
}

static void run_fiber(void) {
  grid *g = threads_grid;
  for (;;) {
    meet(&g->machine, MEET_END, NULL, 0, 0, NULL);
    g->kernel->function(&g->machine);
  }
}

static void *map_zeros(size_t bytes) {
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) emulator_abort("there is no memory for the fibers");
  return memory;
}

// Leaves the fiber waiting for a kernel to run.
static void start_fiber(grid *g, int thread) {
  char *stack = map_zeros(STACK_BYTES);
  mprotect(stack, STACK_GUARD, PROT_NONE);
  g->fibers[thread].stack = stack;
  ucontext_t context;
  getcontext(&context);
  // The tops are staggered, or they would all compete for the same lines of the cache.
  context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES - (size_t)thread % 128 * 448};
  makecontext(&context, run_fiber, 0);
  g->machine.thread = (unsigned)thread;
  if (!__builtin_setjmp(g->scheduler)) setcontext(&context);
}

// Runs each of these threads in turn to its next meeting.
static void resume(grid *g, const int *threads, int count) {
  g->queue = threads;
  g->queue_end = threads + count;
  if (!__builtin_setjmp(g->scheduler)) jump(next_place(g));
}

static void drop_fibers(grid *g) {
  for (fiber *f = g->fibers; f < g->fibers + MAX_THREADS && f->stack; f++) {
    munmap(f->stack, STACK_BYTES);
    f->stack = NULL;
  }
}

// ---- The schedule

static void arrange(grid *g, int count, int order[]) {
  for (int i = 0; i < count; i++) {
    const int other = g->turn % 3 == 2 ? rand_r(g->seed) % (i + 1) : i;
    order[i] = g->turn % 3 == 1 ? count - 1 - i : i;
    const int displaced = order[other];
    order[other] = order[i];
    order[i] = displaced;
  }
}

static const char *name_of(const meeting *part) {
  static const char *const names[] = {"the end", "a barrier", "a warp barrier", "a shuffle"};
  return part->kind <= MEET_SHUFFLE ? names[part->kind] : "a matrix instruction";
}

// Whether two threads have stopped at one place, as they must.
static inline bool agree(grid *g, int one, int other) {
  const meeting *a = &g->waiting[one], *b = &g->waiting[other];
  if (a->kind == b->kind && a->site == b->site) return true;
  hx_fail(g->report, HX_ERROR_DEVICE, "%s, block %u: thread %d reached %s, but thread %d reached %s%s",
          g->kernel->symbol, g->machine.block, one, name_of(a), other, name_of(b),
          a->site && b->site ? " elsewhere" : "");
  return false;
}

// Runs the threads from `first` to a block's barrier or their end.
static bool run_warp(grid *g, int first) {
  const int warp = g->kernel->warp, left = g->kernel->threads - first, count = left < warp ? left : warp;
  int order[64];
  arrange(g, count, order);
  for (int i = 0; i < count; i++) order[i] += first;
  for (meeting *lanes = &g->waiting[first];;) {
    resume(g, order, count);
    for (int lane = 1; lane < count; lane++)
      if (!agree(g, first, first + lane)) return false;
    if (lanes->kind <= MEET_BARRIER) return true;
    if (count < warp && lanes->kind != MEET_WARP_BARRIER) {
      hx_fail(g->report, HX_ERROR_DEVICE, "%s: a warp of only %d threads reached %s", g->kernel->symbol,
              count, name_of(lanes));
      return false;
    }
    execute_together(lanes, count);
  }
}

static bool run_block(grid *g) {
  const int warp = g->kernel->warp, warps = (g->kernel->threads + warp - 1) / warp;
  const size_t shared_bytes = (size_t)g->kernel->shared_bytes;
  memset(g->shared, POISON, shared_bytes + 2 * GUARD_BYTES);
  do {
    int order[MAX_THREADS / 32];
    arrange(g, warps, order);
    for (int i = 0; i < warps; i++)
      if (!run_warp(g, order[i] * warp)) return false;
    for (int i = 0; i < warps; i++)
      if (!agree(g, 0, i * warp)) return false;
  } while (g->waiting[0].kind != MEET_END);
  if (!is_guarded(g->machine.shared, shared_bytes))
    hx_fail(g->report, HX_ERROR_DEVICE, "%s, block %u: a write outside the %zu bytes of shared memory",
            g->kernel->symbol, g->machine.block, shared_bytes);
  return hx_ok(g->report);
}

void grid_run(hx_report *report, const grid_kernel *kernel, int64_t blocks, const void *argument,
              unsigned *seed) {
  // A step that shares no factor with the count visits each block once: the last is a prime past all counts.
  const int64_t steps[] = {1, blocks - 1, INT64_C(2654435761) % blocks};
  if (!threads_grid) threads_grid = map_zeros(sizeof *threads_grid);
  grid *g = threads_grid;
  g->machine = (machine){0, 0, (unsigned)blocks, g->shared + GUARD_BYTES, argument, meet};
  g->report = report;
  g->kernel = kernel;
  g->seed = seed;
  g->turn = (unsigned)rand_r(seed); // or a loop of three launches would give each the same order for ever
  for (int thread = 0; thread < kernel->threads; thread++)
    if (!g->fibers[thread].stack) start_fiber(g, thread);
  const int64_t step = steps[g->turn % 3], first = g->turn % 3 ? step : 0;
  bool sound = true;
  for (int64_t i = 0; i < blocks && sound; i++, g->turn++) {
    g->machine.block = (unsigned)((first + i * step) % blocks);
    sound = run_block(g);
  }
  if (!sound) drop_fibers(g); // some are still inside the kernel
}
