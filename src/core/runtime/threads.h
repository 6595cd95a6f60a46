// Loops on the host's threads, for cpu's kernels and for set-up on any back end:
//
//     static void fill(const void *job, hx_part part) { for (i = part.first; i < part.end; i++) ... }
//     hx_host_run(context, (hx_loop){.items = rows, .weight = 27}, fill, &job);
//
// The cuts depend on the number of threads, so no result may depend on them. A task must not allocate, report
// a failure or use the device.
#ifndef HX_CORE_RUNTIME_THREADS_H
#define HX_CORE_RUNTIME_THREADS_H

#include "core/runtime/report.h"

// A loop over items. It is cut into consecutive parts, at most one a thread.
typedef struct {
  int64_t items;
  int64_t weight;       // the entries in an item
  int unit;             // parts are cut at multiples of this many items; 0 is 1
  size_t scratch_bytes; // for each part
} hx_loop;

// Items first .. end - 1.
typedef struct {
  int index;
  int64_t first, end;
  void *scratch;
} hx_part;

typedef void hx_task(const void *job, hx_part part);

typedef struct {
  int count;
  int64_t grain; // the fewest entries that are worth a thread
} hx_threads;

// Those that OpenMP offers now, which is one in a build without it.
hx_threads hx_threads_open(hx_report *report);
bool hx_has_openmp(void);

// Unless the user has chosen, the ranks on a host divide its processors.
void hx_threads_share(hx_threads *threads, int ranks);

// The cuts depend on these arguments alone, not on how many threads turn up to run the loop.
int hx_loop_parts(hx_threads threads, hx_loop loop);
int64_t hx_loop_cut(hx_loop loop, int parts, int index);

// Runs each part in the default floating-point mode, and returns how many there were: 0 after a failure.
// Part n has the scratch that starts at n loop.scratch_bytes.
int hx_loop_run(hx_report *report, hx_threads threads, hx_loop loop, char *scratch, hx_task *task,
                const void *job);

// The same on a context's threads, with zeroed scratch that lasts for the loop.
int hx_host_run(hx_context *context, hx_loop loop, hx_task *task, const void *job);

#endif
