// The device and memory of the tuned back end, and its choice of instruction set.
#define _GNU_SOURCE // madvise
#include "cpu/simd/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

extern const hx_backend hx_cpu_backend;

// ---- Instruction sets

typedef struct {
  const char *name;
  bool present;
  const hx_kernels *f64, *f32;
  const char *flags[HX_TARGET_FLAGS]; // for a compiled program
} instruction_set;

extern const hx_kernels hx_kernels_avx512_f64, hx_kernels_avx512_f32, hx_kernels_avx2_f64,
    hx_kernels_avx2_f32, hx_kernels_neon_f64, hx_kernels_neon_f32, hx_kernels_portable_f64,
    hx_kernels_portable_f32;

// The widest that the processor has, unless HEXACT_CPU_ISA names another.
static instruction_set choose_set(hx_report *report) {
  const instruction_set sets[] = {
#if defined HX_SIMD_X86
      {"avx512",
       __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("fma"),
       &hx_kernels_avx512_f64,
       &hx_kernels_avx512_f32,
       {"-mavx512f", "-mfma"}},
      {"avx2",
       __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"),
       &hx_kernels_avx2_f64,
       &hx_kernels_avx2_f32,
       {"-mavx2", "-mfma"}},
#elif defined HX_SIMD_ARM
      {"neon", true, &hx_kernels_neon_f64, &hx_kernels_neon_f32, {NULL}},
#endif
      {"portable", true, &hx_kernels_portable_f64, &hx_kernels_portable_f32, {"-lm"}}};
  const char *wanted = getenv("HEXACT_CPU_ISA");
  char present[64] = "";
  for (size_t i = 0; i < sizeof sets / sizeof *sets; i++) {
    if (!sets[i].present) continue;
    if (!wanted || !*wanted || strcmp(wanted, sets[i].name) == 0) return sets[i];
    snprintf(present + strlen(present), sizeof present - strlen(present), ", %s", sets[i].name);
  }
  hx_fail(report, HX_ERROR_BACKEND, "HEXACT_CPU_ISA is \"%s\", but this processor has %s", wanted,
          present + 2);
  return (instruction_set){0};
}

// ---- The device

static void describe(hx_cpu *cpu) {
  const int threads = cpu->device.threads;
  snprintf(cpu->device.description, sizeof cpu->device.description, "%s, %d thread%s%s", cpu->instruction_set,
           threads, threads > 1 ? "s" : "", hx_has_openmp() ? "" : " (built without OpenMP)");
}

static void share_host(hx_device *device, int ranks) {
  hx_threads_share(&((hx_cpu *)device)->threads, ranks);
  device->threads = ((hx_cpu *)device)->threads.count;
  describe((hx_cpu *)device);
}

static hx_device *open_cpu(hx_report *report, int ordinal) {
  if (ordinal != 0) hx_fail(report, HX_ERROR_BACKEND, "there is no device %d; the host is device 0", ordinal);
  const instruction_set set = choose_set(report);
  const hx_threads threads = hx_threads_open(report);
  hx_cpu *cpu =
      hx_ok(report) ? hx_allocate(report, 1, sizeof *cpu + threads.count * sizeof *cpu->sums) : NULL;
  if (!cpu) return NULL;
  cpu->device = (hx_device){.backend = &cpu->backend, .report = report, .threads = threads.count};
  hx_compiler_open(&cpu->compiler, &cpu->device, set.flags);
  cpu->device.operations_per_load = hx_has_compiler(&cpu->compiler) ? 20 : 4;
  cpu->backend = hx_cpu_backend;
  cpu->backend.kernels[HX_F64] = set.f64;
  cpu->backend.kernels[HX_F32] = set.f32;
  cpu->threads = threads;
  cpu->instruction_set = set.name;
  describe(cpu);
  return &cpu->device;
}

static void close_cpu(hx_device *device) {
  hx_cpu_release(device, ((hx_cpu *)device)->scratch);
  hx_compiler_close(&((hx_cpu *)device)->compiler);
  hx_free(device);
}

// ---- Memory

// Large arrays would all start at one place in a page, and a kernel that walks many in step would find them
// in one set of the cache. So they are staggered. The word before an array points to its block.
void *hx_cpu_allocate(hx_device *device, size_t bytes) {
  enum { PAGE = 4096, LARGE = 1 << 17, HUGE_PAGE = 1 << 21, STAGGER = 5 * HX_CACHE_LINE };
  const size_t alignment = bytes < LARGE ? HX_CACHE_LINE : PAGE;
  const size_t stagger = bytes < LARGE ? 0 : ((hx_cpu *)device)->arrays++ * STAGGER % PAGE;
  char *block = hx_allocate(device->report, 1, bytes + alignment + stagger);
  if (!block) return NULL;
  char *aligned = block + (alignment - (uintptr_t)block % alignment);
#ifdef MADV_HUGEPAGE
  if (bytes >= HUGE_PAGE) madvise(aligned, bytes, MADV_HUGEPAGE); // only advice, so it may fail
#endif
  memcpy(aligned + stagger - sizeof block, (void *)&block, sizeof block);
  return aligned + stagger;
}

void hx_cpu_release(hx_device *device, void *memory) {
  (void)device;
  if (memory) hx_free(((void **)memory)[-1]);
}

// ---- Loops

// Scratch grows and then stays, so that repeating a call allocates nothing.
static bool reserve_scratch(hx_cpu *cpu, size_t bytes) {
  enum { PAGE = 4096 };
  if (cpu->scratch && bytes <= cpu->scratch_bytes) return true;
  hx_cpu_release(&cpu->device, cpu->scratch);
  cpu->scratch_bytes = (bytes / PAGE + 1) * PAGE;
  cpu->scratch = hx_cpu_allocate(&cpu->device, cpu->scratch_bytes * (size_t)cpu->device.threads);
  return cpu->scratch;
}

int hx_cpu_run(hx_device *device, hx_loop loop, hx_task *task, const void *job) {
  hx_cpu *cpu = (hx_cpu *)device;
  if (!hx_ok(device->report) || !reserve_scratch(cpu, loop.scratch_bytes)) return 0;
  loop.scratch_bytes = cpu->scratch_bytes;
  return hx_loop_run(device->report, cpu->threads, loop, cpu->scratch, task, job);
}

static void synchronize(hx_device *device) { (void)device; }

typedef struct {
  char *to;
  const char *from;
} copy_job;

static void copy_part(const void *argument, hx_part part) {
  const copy_job *job = argument;
  memcpy(job->to + part.first, job->from + part.first, (size_t)(part.end - part.first));
}

static void copy(hx_device *device, hx_direction direction, void *to, const void *from, size_t bytes) {
  (void)direction;
  hx_cpu_run(device, (hx_loop){(int64_t)bytes, 1, HX_CACHE_LINE, 0}, copy_part, &(copy_job){to, from});
}

const hx_backend hx_cpu_backend = {.interface = HX_INTERFACE,
                                   .memory = HX_HOST,
                                   .open = open_cpu,
                                   .close = close_cpu,
                                   .share_host = share_host,
                                   .allocate = hx_cpu_allocate,
                                   .release = hx_cpu_release,
                                   .synchronize = synchronize,
                                   .copy = copy};
