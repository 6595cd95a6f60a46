// Usage: test_starvation BACKEND [MOST]
// Fails each allocation of each call in turn. The call says so, the same objects then give the right bits,
// and nothing leaks, in whatever order they are released. An emulated device takes its memory from the same
// heap.
// MOST is for slow back ends: it stops there in each call.
#include "calls.h"
#include "starve.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void starve_after(int64_t granted, bool stays_empty) {
  heap = (allocator){heap.live, granted, stays_empty, .paused = &here.is_preparing};
}

// False once the call has no more allocations.
static bool survives(const char *backend, int index, int64_t granted, bool stays_empty,
                     uint64_t good_digest) {
  open_world(backend);
  starve_after(granted, stays_empty);
  const outcome starved = make_call(index, GOOD);
  heap.granted = -1;
  if (starved.status != HX_SUCCESS) { // a cache may do without
    expect(starved.status == HX_ERROR_MEMORY && !here.memory.made, "%s, allocation %" PRId64 ": %s",
           starved.name, granted, hx_status_name(starved.status));
    reset_memory();
    expect(make_call(index, GOOD).status == HX_SUCCESS, "%s, allocation %" PRId64 ": the next call fails",
           starved.name, granted);
  }
  expect(digest_of_memory() == good_digest, "%s, allocation %" PRId64 ": the bits are wrong", starved.name,
         granted);
  close_world((unsigned)granted);
  expect(heap.live == 0, "%s, allocation %" PRId64 ": %" PRId64 " blocks leak", starved.name, granted,
         heap.live);
  return heap.has_failed;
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

int main(int argc, char **argv) {
  expect(argc >= 2, "which back end?");
  const int64_t most = argc > 2 ? strtoll(argv[2], NULL, 10) : INT64_MAX;
  int failures = 0;
  for (int index = 0;; index++) {
    open_world(argv[1]);

    const outcome good = make_call(index, GOOD);
    const uint64_t digest = digest_of_memory();
    close_world(0);
    if (!good.name) break;
    for (int stays_empty = 0; stays_empty <= (argc == 2); stays_empty++)
      for (int64_t granted = 0; granted < most && survives(argv[1], index, granted, stays_empty, digest);
           granted++)
        failures++;
  }
  for (int64_t granted = 0; creation_survives(argv[1], granted); granted++) failures++;
  expect(failures > 0, "the allocator is not wrapped");
  printf("%d allocations were failed\n", failures);
}
