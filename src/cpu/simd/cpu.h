// The tuned back end for the host: its device, and how it shares work among threads. See README.md here.
#ifndef HX_CPU_SIMD_CPU_H
#define HX_CPU_SIMD_CPU_H

#include "core/runtime/backend.h"
#include "core/runtime/threads.h"
#include "cpu/simd/compiler.h"

enum { HX_CACHE_LINE = 64 };

typedef struct {
  hx_device device;
  hx_backend backend; // with the kernels of this device's instruction set
  const char *instruction_set;
  hx_threads threads;
  hx_compiler compiler;
  char *scratch; // [thread][scratch_bytes]
  size_t scratch_bytes;
  unsigned arrays;     // allocated so far
  hx_binned sums[][2]; // [thread]: each part's share of one or two global sums
} hx_cpu;

// Starts on a cache line, and is untouched, so that its pages go to the threads that first write them.
void *hx_cpu_allocate(hx_device *device, size_t bytes);
void hx_cpu_release(hx_device *device, void *memory);

static inline int hx_cpu_parts(const hx_device *device, hx_loop loop) {
  return hx_loop_parts(((const hx_cpu *)device)->threads, loop);
}

// hx_loop_run on the device's threads. Each part's scratch starts on a cache line, and is not zeroed.
int hx_cpu_run(hx_device *device, hx_loop loop, hx_task *task, const void *job);

// What a part left in its scratch, until the next loop.
static inline void *hx_cpu_scratch(const hx_device *device, int part) {
  return ((const hx_cpu *)device)->scratch + part * ((const hx_cpu *)device)->scratch_bytes;
}

#endif
