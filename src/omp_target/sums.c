// The kernels that end in a global sum. Threads deposit terms, and all that follows is integer addition:
// within each team, then over the teams by whichever of them finishes last.
#include "omp_target/kernels.h"

// A thread fetches this many entries side by side.
enum { AHEAD = 4, PART = AHEAD * HX_OMP_THREADS };

// A thread's terms: the latest in registers, the rest in its slot of the team's array.
typedef struct {
  hx_partial latest;
  int terms;
  hx_binned *slots; // [HX_OMP_THREADS]
} running_sum;

HX_INLINE running_sum start(hx_team team, hx_binned *slots) {
  slots[team.thread] = (hx_binned){0};
  return (running_sum){.slots = slots};
}

HX_INLINE void bank(hx_team team, running_sum *sum) {
  hx_binned_absorb(&sum->slots[team.thread], sum->latest);
  *sum = (running_sum){.slots = sum->slots};
}

HX_INLINE void deposit(hx_team team, running_sum *sum, const double term[AHEAD]) {
  HX_UNROLL
  for (int n = 0; n < AHEAD; n++) hx_partial_add(&sum->latest, term[n]);
  sum->terms += AHEAD;
  if (sum->terms == HX_PARTIAL_TERMS) bank(team, sum);
}

// Structs are copied before they are passed: see hx_omp_scalar.
HX_INLINE void merge(hx_binned *sum, const hx_binned *other) {
  const hx_binned copy = *other;
  hx_binned_merge(sum, copy);
}

// Merges the threads' slots into the first.
HX_INLINE void merge_slots(hx_team team, hx_binned *slots) {
  HX_ROLLED
  for (int half = HX_OMP_THREADS / 2; half > 0; half /= 2) {
    HX_BARRIER
    if (team.thread < half && team.thread + half < team.threads)
      merge(&slots[team.thread], &slots[team.thread + half]);
  }
}

// Delivers one sum or two, whose terms are in slots[count][HX_OMP_THREADS].
HX_INLINE void finish(hx_team team, hx_omp_meeting *meeting, int count, const hx_tally *first,
                      const hx_tally *second, hx_binned *slots) {
  for (int s = 0; s < count; s++) merge_slots(team, slots + s * HX_OMP_THREADS);
  int64_t *ticket = &slots[1].level; // free now
  if (team.thread == 0) {
    for (int s = 0; s < count; s++) meeting->sums[s][team.rank] = slots[s * HX_OMP_THREADS];
    int arrived;
#pragma omp flush
#pragma omp atomic capture
    arrived = ++meeting->arrived;
#pragma omp flush
    *ticket = arrived;
  }
  HX_BARRIER
  const bool last = *ticket == team.count;
  HX_BARRIER
  if (!last) return;
  for (int s = 0; s < count; s++) {
    hx_binned sum = {0};
    HX_EACH(rank, team.count) merge(&sum, &meeting->sums[s][rank]);
    slots[s * HX_OMP_THREADS + team.thread] = sum;
    merge_slots(team, slots + s * HX_OMP_THREADS);
    if (team.thread != 0) continue;
    const hx_tally tally = *(s ? second : first);
    sum = slots[s * HX_OMP_THREADS];
    hx_tally_finish(tally, sum);
  }
  if (team.thread == 0) meeting->arrived = 0;
}

// Entries i + n HX_OMP_THREADS of an array; `absent` past its end, or if it is NULL.
HX_INLINE void fetch(const real *array, int64_t i, int64_t length, real absent, real entry[AHEAD]) {
  HX_UNROLL
  for (int n = 0; n < AHEAD; n++, i += HX_OMP_THREADS) entry[n] = array && i < length ? array[i] : absent;
}

static hx_omp_grid plan_sum(hx_device *device, int64_t length) {
  return hx_omp_plan(device, hx_least(length / PART + 1, HX_OMP_SUM_TEAMS), HX_OMP_THREADS);
}

HX_INLINE void dot(hx_team team, const hx_dot_job *job, hx_omp_meeting *meeting, hx_binned *slots) {
  const int64_t length = job->length;
  running_sum sum = start(team, slots);
  HX_EACH_PART(first, length, PART) HX_EACH(t, HX_OMP_THREADS) {
    real w[AHEAD], a[AHEAD], b[AHEAD];
    fetch(job->weights, first + t, length, 1, w);
    HX_ROLLED
    for (int c = 0; c < job->count; c++) {
      fetch(job->a[c], first + t, length, 0, a);
      fetch(job->b[c], first + t, length, 0, b);
      double term[AHEAD];
      HX_UNROLL
      for (int n = 0; n < AHEAD; n++) term[n] = hx_dot_term(a[n], b[n], w[n]);
      deposit(team, &sum, term);
    }
  }
  bank(team, &sum);
  finish(team, meeting, 1, &job->dot, &job->dot, slots);
}

HX_INLINE void residual(hx_team team, const hx_residual_job *job, hx_omp_meeting *meeting, hx_binned *slots) {
  const int64_t length = job->length;
  const real alpha = hx_omp_scalar(&job->alpha);
  const bool scaled = job->scale[0];
  running_sum rr = start(team, slots), rz = start(team, slots + HX_OMP_THREADS);
  HX_EACH_PART(first, length, PART) HX_EACH(t, HX_OMP_THREADS) {
    real w[AHEAD], ap[AHEAD], r[AHEAD], scale[AHEAD];
    fetch(job->weights, first + t, length, 1, w);
    HX_ROLLED
    for (int c = 0; c < job->count; c++) {
      real *out = job->r[c];
      fetch(job->ap[c], first + t, length, 0, ap);
      fetch(out, first + t, length, 0, r);
      fetch(job->scale[c], first + t, length, 0, scale);
      double rr_term[AHEAD], rz_term[AHEAD];
      HX_UNROLL
      for (int n = 0; n < AHEAD; n++) {
        const int64_t i = first + t + n * HX_OMP_THREADS;
        if (i < length) out[i] = r[n] = real_fma(-alpha, ap[n], r[n]);
        rr_term[n] = hx_dot_term(r[n], r[n], w[n]);
        rz_term[n] = hx_dot_term(r[n], scale[n] * r[n], w[n]);
      }
      deposit(team, &rr, rr_term);
      if (scaled) deposit(team, &rz, rz_term);
    }
  }
  bank(team, &rr);
  bank(team, &rz);
  finish(team, meeting, scaled ? 2 : 1, &job->rr, &job->rz, slots);
}

void HX_TYPED(hx_omp_dot)(hx_device *device, const hx_dot_job *job) {
  const struct {
    hx_dot_job job;
    hx_omp_meeting *meeting;
  } both = {*job, ((hx_omp *)device)->meeting}, *sent = &both;
  HX_LAUNCH(plan_sum(device, job->length), sent, hx_binned, HX_OMP_THREADS,
            dot(team, &sent->job, sent->meeting, shared));
}

void HX_TYPED(hx_omp_residual)(hx_device *device, const hx_residual_job *job) {
  const struct {
    hx_residual_job job;
    hx_omp_meeting *meeting;
  } both = {*job, ((hx_omp *)device)->meeting}, *sent = &both;
  HX_LAUNCH(plan_sum(device, job->length), sent, hx_binned, 2 * HX_OMP_THREADS,
            residual(team, &sent->job, sent->meeting, shared));
}
