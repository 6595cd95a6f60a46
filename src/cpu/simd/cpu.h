// The tuned back end for the host: its device, and how it shares work among threads. See README.md here.
#ifndef HX_CPU_SIMD_CPU_H
#define HX_CPU_SIMD_CPU_H

#include "core/runtime/backend.h"

enum { HX_CACHE_LINE = 64 };

typedef struct {
  hx_device device;
  hx_backend backend; // with the kernels of this device's instruction set
  const char *instruction_set;
  int64_t grain; // the fewest entries that are worth a thread
  char *scratch; // [thread][scratch_bytes]
  size_t scratch_bytes;
  unsigned arrays;     // allocated so far
  hx_binned sums[][2]; // [thread]: each part's share of one or two global sums
} hx_cpu;

// Starts on a cache line, and is untouched, so that its pages go to the threads that first write them.
void *hx_cpu_allocate(hx_device *device, size_t bytes);
void hx_cpu_release(hx_device *device, void *memory);

// A loop over items. It is cut into consecutive parts, at most one a thread.
typedef struct {
  int64_t items;
  int64_t weight;       // the entries in an item
  int unit;             // parts are cut at multiples of this many items
  size_t scratch_bytes; // for each part
} hx_loop;

// Items first .. end - 1.
typedef struct {
  int index;
  int64_t first, end;
  void *scratch; // starts on a cache line
} hx_part;

typedef void hx_task(const void *job, hx_part part);

// The cuts depend on the device and the loop alone, not on how many threads turn up to run it.
int hx_cpu_parts(const hx_device *device, hx_loop loop);
int64_t hx_cpu_cut(hx_loop loop, int parts, int index);

// Runs each part in the default floating-point mode, and returns how many there were: 0 after a failure.
int hx_cpu_run(hx_device *device, hx_loop loop, hx_task *task, const void *job);

// How many threads OpenMP offers now; 0 in a build without it.
int hx_cpu_threads(void);

#endif
