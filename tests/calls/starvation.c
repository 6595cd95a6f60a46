// Usage: test_starvation BACKEND [PERIOD]
// Fails each allocation of each call in turn, on the host and on the device. The call says so, the same
// objects then give the right bits, and nothing leaks, in whatever order they are released.
//
// Those bits come from repeating the call. Multigrid has hundreds of allocations and is slow to repeat, so
// with a PERIOD, only one trial in that many does so after the first 32. The others apply an operator.
#include "calls.h"
#include "core/runtime/context.h"
#include "starve.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ---- A real device fails for real: when its turn comes, it is asked for more than any machine has.

static const hx_backend *real;

static void *ration(void *allocate(hx_device *, size_t), hx_device *device, size_t bytes) {
  void *memory = allocate(device, is_refused() ? (size_t)1 << 50 : bytes);
  heap.live += memory != NULL;
  return memory;
}

static void *allocate(hx_device *device, size_t bytes) { return ration(real->allocate, device, bytes); }
static void *allocate_pinned(hx_device *device, size_t bytes) {
  return ration(real->allocate_pinned, device, bytes);
}
static void release(hx_device *device, void *memory) { heap.live--, real->release(device, memory); }
static void release_pinned(hx_device *device, void *memory) {
  heap.live--, real->release_pinned(device, memory);
}

static void open_rationed_world(const char *backend) {
  static hx_backend rationed;
  open_world(backend);
  real = here.context->device->backend;
  if (real->memory == HX_HOST || strstr(backend, "starved")) return; // these take their memory from the heap
  rationed = *real;
  rationed.allocate = allocate;
  rationed.release = release;
  if (real->allocate_pinned) rationed.allocate_pinned = allocate_pinned;
  if (real->release_pinned) rationed.release_pinned = release_pinned;
  here.context->device->backend = &rationed;
}

// ---- The trials

typedef struct {
  const char *name; // NULL past the last
  int index;
  uint64_t digest; // of the caller's memory, after a call with all that it needs
} known_call;

static known_call operator_apply;
static long period = 1;

static known_call learn(const char *backend, int index) {
  open_world(backend);
  const char *name = make_call(index, GOOD).name;
  const known_call call = {name, index, digest_of_memory()};
  close_world(0);
  return call;
}

static void starve_after(int64_t granted, bool stays_empty) {
  heap = (allocator){heap.live, granted, stays_empty, .paused = &here.is_preparing};
}

// Returns the allocator as the starved call left it.
static allocator try_call(const char *backend, known_call call, int64_t granted, bool stays_empty) {
  open_rationed_world(backend);
  starve_after(granted, stays_empty);
  const outcome starved = make_call(call.index, GOOD);
  const allocator after = heap;
  heap.granted = -1;
  if (starved.status != HX_SUCCESS) { // a cache may do without
    expect(starved.status == HX_ERROR_MEMORY && !here.memory.made, "%s, allocation %" PRId64 ": %s",
           starved.name, granted, hx_status_name(starved.status));
    reset_memory();
    if (granted >= 32 && (granted + stays_empty) % period) call = operator_apply;
    expect(make_call(call.index, GOOD).status == HX_SUCCESS,
           "%s, allocation %" PRId64 ": the next call fails", starved.name, granted);
  }
  expect(digest_of_memory() == call.digest, "%s, allocation %" PRId64 ": the bits are wrong", starved.name,
         granted);
  close_world((unsigned)granted);
  expect(heap.live == 0, "%s, allocation %" PRId64 ": %" PRId64 " blocks leak", starved.name, granted,
         heap.live);
  return after;
}

// False once the call has no more allocations. If it asks for more after a failure, those then fail too.
static bool survives(const char *backend, known_call call, int64_t granted) {
  const allocator after = try_call(backend, call, granted, false);
  if (after.asked_again) try_call(backend, call, granted, true);
  return after.has_failed;
}

static bool creation_survives(const char *backend, int64_t granted) {
  hx_context *context = NULL;
  here.is_preparing = false;
  starve_after(granted, false);
  const hx_status status = hx_context_create(backend, &context);
  heap.granted = -1;
  expect(status == HX_SUCCESS || status == HX_ERROR_MEMORY, "a context, allocation %" PRId64 ": %s", granted,
         hx_context_message(context));
  hx_release(context);
  expect(heap.live == 0, "a context, allocation %" PRId64 ": %" PRId64 " blocks leak", granted, heap.live);
  return heap.has_failed;
}

// A step of a time loop. Only the first one may allocate, unless verify: makes its copies.
static void expect_a_form_to_repeat(const char *backend) {
  open_rationed_world(backend);
  hx_operator *op = jacobian();
  hx_vector *u = NULL, *r = NULL;
  keep(hx_vector_create(here.context, HX_F64, NODES, &u), (void **)&u);
  keep(hx_vector_create(here.context, HX_F64, NODES, &r), (void **)&r);
  here.is_preparing = false;
  for (int step = 0; step < 2; step++) {
    starve_after(step && !strstr(backend, "verify") ? 0 : -1, false);
    expect(!hx_form_set(form(), "a", 1, &(double){step}) && !hx_form_residual(form(), u, r) &&
               !hx_operator_set_state(op, u) && !hx_operator_apply(op, u, r) && !heap.has_failed,
           "a form allocates in step %d", step);
  }
  heap.granted = -1;
  close_world(0);
}

// A time loop on one solver, whose third solve must not allocate.
static void expect_a_solve_to_repeat(const char *backend, hx_operator *make(void),
                                     hx_solver_options options) {
  open_rationed_world(backend);
  hx_operator *op = make();
  hx_solver *repeated = NULL;
  hx_vector *b = NULL, *x = NULL;
  options.rtol = 1e-3;
  options.history = 1;
  keep(hx_solver_create(op, &options, &repeated), (void **)&repeated);
  keep(hx_vector_create(here.context, HX_F64, hx_operator_rows(op), &b), (void **)&b);
  keep(hx_vector_create(here.context, HX_F64, hx_operator_rows(op), &x), (void **)&x);
  here.is_preparing = false;
  for (int step = 0; step < 3; step++) {
    hx_solver_result result;
    expect(!hx_vector_write(b, here.memory.inputs + step) && !hx_vector_fill(x, 0), "no source");
    starve_after(step == 2 && !strstr(backend, "verify") ? 0 : -1, false);
    expect(!hx_solver_solve(repeated, b, x, &result) && !hx_solver_precondition(repeated, b, x) &&
               !heap.has_failed && result.iterations > 0,
           "solve %d allocates, under method %d and preconditioner %d", step, (int)options.method,
           (int)options.preconditioner);
    heap.granted = -1;
  }
  close_world(0);
}

static void expect_solves_to_repeat(const char *backend) {
  for (hx_preconditioner p = HX_PRECONDITIONER_JACOBI; p <= HX_PRECONDITIONER_BLOCK_JACOBI; p++)
    for (hx_method method = HX_CG; method <= HX_GMRES; method++)
      expect_a_solve_to_repeat(
          backend, helmholtz,
          (hx_solver_options){method, p, .restart = p == HX_PRECONDITIONER_MULTIGRID ? 1 : 3});
  expect_a_solve_to_repeat(backend, singular,
                           (hx_solver_options){.preconditioner = HX_PRECONDITIONER_MULTIGRID});
  expect_a_solve_to_repeat(backend, parted, (hx_solver_options){0});
}

int main(int argc, char **argv) {
  if (argc > 2) period = strtol(argv[2], NULL, 10);
  expect(argc > 1 && period > 0, "usage: test_starvation BACKEND [PERIOD]");
  hx_context *anchor = NULL; // or a GPU would start up for each trial
  hx_context_create(argv[1], &anchor);
  heap.live = 0;
  int failures = 0;
  for (known_call call = learn(argv[1], 0); call.name; call = learn(argv[1], call.index + 1))
    if (strcmp(call.name, "hx_operator_apply") == 0) operator_apply = call;
  for (known_call call = learn(argv[1], 0); call.name; call = learn(argv[1], call.index + 1))
    for (int64_t granted = 0; survives(argv[1], call, granted); granted++) failures++;
  for (int64_t granted = 0; creation_survives(argv[1], granted); granted++) failures++;
  expect_a_form_to_repeat(argv[1]);
  expect_solves_to_repeat(argv[1]);
  hx_release(anchor);
  expect(failures > 0, "the allocator is not wrapped");
  printf("%d allocations were failed\n", failures);
}
