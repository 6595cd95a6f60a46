// How a kernel is launched, and how its teams and threads share the work. Include this first.
//
// A kernel is correct for any number of teams and any number of threads up to HX_OMP_THREADS. It is a series
// of phases, each a loop that the team shares, with a barrier between them and nothing kept in registers
// across one. So the source that fills a GPU also runs on the host, with teams of one thread.
#ifndef HX_OMP_TEAM_H
#define HX_OMP_TEAM_H

#include <fenv.h>
#include <omp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HX_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define HX_BARRIER HX_PRAGMA(omp barrier)
#define HX_ROLLED HX_PRAGMA(nounroll)

// On a GPU everything is inlined and unrolled for its shape, and a team's array is static, which lets Clang
// start all the threads at once (SPMD mode). The host's image keeps one copy of a kernel for all shapes.
#if defined(__NVPTX__) || defined(__AMDGCN__)
#define HX_ON_GPU
#define HX_INLINE static inline __attribute__((always_inline))
#define HX_UNROLL HX_PRAGMA(unroll)
#define HX_TEAM_ARRAY(type, name, count)                                                                     \
  static type name[count] __attribute__((loader_uninitialized, aligned(16)));                                \
  HX_PRAGMA(omp allocate(name) allocator(omp_pteam_mem_alloc))
#else
#define HX_INLINE static inline
#define HX_UNROLL HX_ROLLED
#define HX_TEAM_ARRAY(type, name, count) type name[count];
#endif

#include "omp_target/device.h"

typedef struct {
  int rank, count;     // of the team among the teams
  int thread, threads; // of the caller within it
} hx_team;

// The host's workers also serve the program's own regions, and may be in any floating-point mode.
HX_INLINE hx_team hx_join_team(__attribute__((unused)) fenv_t *own_mode) {
#ifndef HX_ON_GPU
  fegetenv(own_mode);
  fesetenv(FE_DFL_ENV);
#endif
  return (hx_team){omp_get_team_num(), omp_get_num_teams(), omp_get_thread_num(), omp_get_num_threads()};
}

HX_INLINE void hx_leave_team(__attribute__((unused)) const fenv_t *own_mode) {
#ifndef HX_ON_GPU
  fesetenv(own_mode);
#endif
}

// Runs a statement on every thread of a grid. It sees `team`, the team's `type shared[count]`, and a device
// copy of *job, whose pointers are device pointers and travel as they are.
//
// Clang names a kernel after the function around it, so that name must differ between the precisions.
// clang-format off
#define HX_LAUNCH(grid, job, type, count, ...)                                                               \
  do {                                                                                                       \
    const hx_omp_grid on = grid;                                                                             \
    if (on.teams == 0) break;                                                                                \
    HX_PRAGMA(omp target teams device(on.device) num_teams(on.teams) thread_limit(on.threads)                \
              map(to : job[0 : 1]))                                                                          \
    {                                                                                                        \
      HX_TEAM_ARRAY(type, shared, count)                                                                     \
      HX_PRAGMA(omp parallel)                                                                                \
      {                                                                                                      \
        fenv_t own_mode;                                                                                     \
        const hx_team team = hx_join_team(&own_mode);                                                        \
        (void)shared;                                                                                        \
        __VA_ARGS__;                                                                                         \
        hx_leave_team(&own_mode);                                                                            \
      }                                                                                                      \
    }                                                                                                        \
  } while (0)
// clang-format on

HX_INLINE int64_t hx_least(int64_t a, int64_t b) { return a < b ? a : b; }
HX_INLINE int64_t hx_parts(int64_t length, int64_t size) { return (length + size - 1) / size; }

// The teams share the parts of 0 .. length - 1 that have `size` entries; `first` starts each of this team's.
#define HX_EACH_PART(first, length, size)                                                                    \
  HX_ROLLED                                                                                                  \
  for (int64_t first = (int64_t)team.rank * (size); (first) < (length);                                      \
       (first) += (int64_t)team.count * (size))

// The threads of a team share 0 .. count - 1.
#define HX_EACH(t, count)                                                                                    \
  HX_ROLLED                                                                                                  \
  for (int t = team.thread; (t) < (count); (t) += team.threads)

#endif
