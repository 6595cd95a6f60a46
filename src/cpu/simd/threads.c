// How a loop is shared among OpenMP's threads.
#include "cpu/simd/cpu.h"
#include "cpu/simd/leader.h"

#include <fenv.h>

#ifdef _OPENMP
#include <omp.h>
int hx_cpu_threads(void) { return omp_get_max_threads(); }
#else
int hx_cpu_threads(void) { return 0; }
#endif

static int64_t units_of(hx_loop loop) { return (loop.items + loop.unit - 1) / loop.unit; }

int hx_cpu_parts(const hx_device *device, hx_loop loop) {
  int64_t parts = loop.items * loop.weight / ((const hx_cpu *)device)->grain;
  if (parts > units_of(loop)) parts = units_of(loop);
  if (parts > device->threads) parts = device->threads;
  return parts > 1 ? (int)parts : 1;
}

int64_t hx_cpu_cut(hx_loop loop, int parts, int index) {
  return index == parts ? loop.items : units_of(loop) * index / parts * loop.unit;
}

// Scratch grows and then stays, so that repeating a call allocates nothing.
static bool reserve_scratch(hx_cpu *cpu, size_t bytes) {
  enum { PAGE = 4096 };
  if (cpu->scratch && bytes <= cpu->scratch_bytes) return true;
  hx_cpu_release(&cpu->device, cpu->scratch);
  cpu->scratch_bytes = (bytes / PAGE + 1) * PAGE;
  cpu->scratch = hx_cpu_allocate(&cpu->device, cpu->scratch_bytes * (size_t)cpu->device.threads);
  return cpu->scratch;
}

static hx_part part_of(const hx_cpu *cpu, hx_loop loop, int parts, int index) {
  return (hx_part){index, hx_cpu_cut(loop, parts, index), hx_cpu_cut(loop, parts, index + 1),
                   cpu->scratch + cpu->scratch_bytes * (size_t)index};
}

#ifdef _OPENMP
typedef struct {
  const hx_cpu *cpu;
  hx_loop loop;
  int parts;
  hx_task *task;
  const void *job;
} shared_loop;

// The team has one size, since a runtime may end the threads that a smaller one leaves out. Inside the
// caller's parallel region it may be a single thread, which then takes every part.
static void run_parts(const void *argument) {
  const shared_loop *work = argument;
#pragma omp parallel for schedule(static, 1) num_threads(work->cpu->device.threads)
  for (int index = 0; index < work->parts; index++) {
    fenv_t callers_mode; // the threads are also the caller's
    fegetenv(&callers_mode);
    fesetenv(FE_DFL_ENV);
    work->task(work->job, part_of(work->cpu, work->loop, work->parts, index));
    fesetenv(&callers_mode);
  }
}
#endif

int hx_cpu_run(hx_device *device, hx_loop loop, hx_task *task, const void *job) {
  hx_cpu *cpu = (hx_cpu *)device;
  if (!hx_ok(device->report) || !reserve_scratch(cpu, loop.scratch_bytes)) return 0;
#ifdef _OPENMP
  const shared_loop work = {cpu, loop, hx_cpu_parts(device, loop), task, job};
  if (work.parts > 1) return hx_cpu_lead(device->report, run_parts, &work) ? work.parts : 0;
#endif
  task(job, part_of(cpu, loop, 1, 0));
  return 1;
}
