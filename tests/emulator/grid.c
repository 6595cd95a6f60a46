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
  meeting *waiting; // NULL once the thread has returned
} fiber;

struct grid {
  machine machine;
  hx_report *report;
  int warp;
  const grid_kernel *kernel;
  unsigned turn, seed; // of the orders
  int *order;          // of the blocks
  int64_t order_room;
  place scheduler;
  fiber fibers[MAX_THREADS];
  _Alignas(16) char shared[]; // with its guard zones
};

// ---- Fibers

static void meet(machine *self, meeting *part) {
  grid *g = (grid *)self;
  fiber *own = &g->fibers[self->thread];
  own->waiting = part;
  if (!__builtin_setjmp(own->resume)) jump(g->scheduler);
}

static _Thread_local grid *starting; // makecontext cannot pass a pointer

static void run_fiber(void) {
  grid *g = starting;
  for (;;) {
    meet(&g->machine, NULL);
    g->kernel->function(&g->machine);
  }
}

// Leaves the fiber waiting for a kernel to run.
static bool start_fiber(grid *g, int thread) {
  char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (stack == MAP_FAILED) {
    hx_fail(g->report, HX_ERROR_MEMORY, "out of memory for the emulator's stacks");
    return false;
  }
  mprotect(stack, STACK_GUARD, PROT_NONE);
  g->fibers[thread].stack = stack;
  ucontext_t context;
  getcontext(&context);
  // The tops are staggered, or they would all compete for the same lines of the cache.
  context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES - (size_t)thread % 128 * 448};
  makecontext(&context, run_fiber, 0);
  starting = g;
  g->machine.thread = (unsigned)thread;
  if (!__builtin_setjmp(g->scheduler)) setcontext(&context);
  return true;
}

static void resume(grid *g, int thread) {
  g->machine.thread = (unsigned)thread;
  if (!__builtin_setjmp(g->scheduler)) jump(g->fibers[thread].resume);
}

static void drop_fibers(grid *g) {
  for (fiber *f = g->fibers; f < g->fibers + MAX_THREADS && f->stack; f++) {
    munmap(f->stack, STACK_BYTES);
    f->stack = NULL;
  }
}

grid *grid_create(hx_report *report, const hx_target *target) {
  grid *g = hx_allocate(report, 1, sizeof *g + (size_t)target->shared_bytes + 2 * GUARD_BYTES);
  if (!g) return NULL;
  g->machine = (machine){.shared = g->shared + GUARD_BYTES, .meet = meet};
  g->report = report;
  g->warp = target->warp;
  return g;
}

void grid_destroy(grid *g) {
  drop_fibers(g);
  hx_free(g->order);
  hx_free(g);
}

// ---- The schedule

static void arrange(grid *g, int count, int order[]) {
  for (int i = 0; i < count; i++) {
    const int other = g->turn % 3 == 2 ? rand_r(&g->seed) % (i + 1) : i;
    order[i] = g->turn % 3 == 1 ? count - 1 - i : i;
    const int displaced = order[other];
    order[other] = order[i];
    order[i] = displaced;
  }
}

static const char *name_of(const meeting *part) {
  static const char *const names[] = {"a barrier", "a warp barrier", "a shuffle"};
  return !part ? "the end" : part->kind <= MEET_SHUFFLE ? names[part->kind] : "a matrix instruction";
}

// Whether two threads have stopped at one place, as they must.
static bool agree(grid *g, int one, int other) {
  const meeting *a = g->fibers[one].waiting, *b = g->fibers[other].waiting;
  if (a && b ? a->kind == b->kind && a->site == b->site : a == b) return true;
  hx_fail(g->report, HX_ERROR_DEVICE, "%s, block %u: thread %d reached %s, but thread %d reached %s%s",
          g->kernel->symbol, g->machine.block, one, name_of(a), other, name_of(b),
          a && b ? " elsewhere" : "");
  return false;
}

// Runs the threads from `first` to a block's barrier or their end.
static bool run_warp(grid *g, int first) {
  const int count = g->kernel->threads - first < g->warp ? g->kernel->threads - first : g->warp;
  int order[64];
  arrange(g, count, order);
  for (;;) {
    meeting *lanes[64] = {NULL};
    for (int i = 0; i < count; i++) resume(g, first + order[i]);
    for (int lane = 0; lane < count; lane++) {
      if (!agree(g, first, first + lane)) return false;
      lanes[lane] = g->fibers[first + lane].waiting;
    }
    if (!lanes[0] || lanes[0]->kind == MEET_BARRIER) return true;
    if (count < g->warp && lanes[0]->kind != MEET_WARP_BARRIER) {
      hx_fail(g->report, HX_ERROR_DEVICE, "%s: a warp of only %d threads reached %s", g->kernel->symbol,
              count, name_of(lanes[0]));
      return false;
    }
    execute_together(lanes, count);
  }
}

static bool run_block(grid *g) {
  const int warps = (g->kernel->threads + g->warp - 1) / g->warp;
  const size_t shared_bytes = (size_t)g->kernel->shared_bytes;
  memset(g->shared, POISON, shared_bytes + 2 * GUARD_BYTES);
  do {
    int order[MAX_THREADS / 32];
    arrange(g, warps, order);
    for (int i = 0; i < warps; i++)
      if (!run_warp(g, order[i] * g->warp)) return false;
    for (int i = 0; i < warps; i++)
      if (!agree(g, 0, i * g->warp)) return false;
  } while (g->fibers[0].waiting);
  if (!is_guarded(g->machine.shared, shared_bytes))
    hx_fail(g->report, HX_ERROR_DEVICE, "%s, block %u: a write outside the %zu bytes of shared memory",
            g->kernel->symbol, g->machine.block, shared_bytes);
  return hx_ok(g->report);
}

void grid_run(grid *g, const grid_kernel *kernel, int64_t blocks, const void *argument) {
  for (int thread = 0; thread < kernel->threads; thread++)
    if (!g->fibers[thread].stack && !start_fiber(g, thread)) return;
  if (blocks > g->order_room) {
    int *grown = hx_reallocate(g->report, g->order, blocks, sizeof *grown);
    if (!grown) return;
    g->order = grown;
    g->order_room = blocks;
  }
  int *order = g->order;
  g->kernel = kernel;
  g->machine.blocks = (unsigned)blocks;
  g->machine.argument = argument;
  g->turn = (unsigned)rand_r(&g->seed); // or a loop of three launches would give each the same order for ever
  arrange(g, (int)blocks, order);
  bool sound = true;
  for (int64_t i = 0; i < blocks && sound; i++, g->turn++) {
    g->machine.block = (unsigned)order[i];
    sound = run_block(g);
  }
  if (!sound) drop_fibers(g); // some are still inside the kernel
}
