// A copy within the device.
#include "omp_target/team.h"

enum { AHEAD = 8, PART = AHEAD * HX_OMP_THREADS };

typedef struct {
  uint64_t *to;
  const uint64_t *from;
  int64_t words;
} copy_job;

HX_INLINE void copy(hx_team team, uint64_t *to, const uint64_t *from, int64_t words) {
  HX_EACH_PART(first, words, PART) HX_EACH(t, HX_OMP_THREADS) {
    uint64_t word[AHEAD];
    HX_UNROLL
    for (int n = 0; n < AHEAD; n++) word[n] = from[hx_least(first + t + n * HX_OMP_THREADS, words - 1)];
    HX_UNROLL
    for (int n = 0; n < AHEAD; n++)
      if (first + t + n * HX_OMP_THREADS < words) to[first + t + n * HX_OMP_THREADS] = word[n];
  }
}

void hx_omp_copy(hx_device *device, void *to, const void *from, int64_t words) {
  const copy_job *job = &(copy_job){to, from, words};
  HX_LAUNCH(hx_omp_plan(device, hx_parts(words, PART), HX_OMP_THREADS), job, char, 1,
            copy(team, job->to, job->from, job->words));
}
