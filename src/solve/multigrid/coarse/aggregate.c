// Groups points into aggregates along their strong couplings, so that stretched cells coarsen only across
// their short sides.
//
// Roots are a maximal set of points more than two strong couplings apart, which Luby's rounds find from
// hashed priorities. A second such set fills the gaps that a random one leaves (Kelley and Rajamanickam's
// idea). Each step reads only what the step before it wrote, so the ranks and the threads can share it in any
// way.
#include "solve/multigrid/coarse/points.h"

// A point's key is one of these, or between them the priority of a candidate.
static const uint64_t out = 0, root = UINT64_MAX;
static bool is_decided(uint64_t key) { return key == out || key == root; }

typedef struct {
  const hx_points *points;
  const hx_sparse *a;
  const float *pulls;
  hx_aggregates made;

  // With the matrix's ghosts.
  uint64_t *keys;
  uint64_t *near;  // the highest key among a point and its strong neighbours; once decided, it stays
  hx_home *joined; // made.homes, after one more step
  int64_t *left;   // [part]: its candidates
} aggregation;

static void run(const hx_setup *setup, const aggregation *job, hx_task *task) {
  hx_host_run(setup->context, hx_sparse_loop(job->a), task, job);
}

static uint64_t priority(const aggregation *job, int32_t point) {
  return (hx_point_hash(job->points, point, 0) >> 1) + 1;
}

// ---- Roots

// Every point with a strong coupling is a candidate.
static void nominate(const void *argument, hx_part part) {
  const aggregation *job = argument;
  for (int32_t p = (int32_t)part.first; p < part.end; p++) {
    int32_t k = job->a->starts[p];
    while (k < job->a->starts[p + 1] && !(job->pulls[k] > 0)) k++;
    job->keys[p] = k < job->a->starts[p + 1] ? priority(job, p) : out;
    job->near[p] = out + 1;
  }
}

static uint64_t highest(const aggregation *job, const uint64_t *keys, int32_t point) {
  uint64_t most = keys[point];
  HX_EACH_BLOCK (k, job->a, point) {
    const uint64_t key = keys[job->a->columns[k]] & -(uint64_t)(job->pulls[k] > 0);
    most = key > most ? key : most;
  }
  return most;
}

static void look_near(const void *argument, hx_part part) {
  const aggregation *job = argument;
  for (int32_t p = (int32_t)part.first; p < part.end; p++)
    if (!is_decided(job->near[p])) job->near[p] = highest(job, job->keys, p);
}

// A candidate is out if a root is within two steps, and is one if it outranks every candidate there.
static void look_far(const void *argument, hx_part part) {
  const aggregation *job = argument;
  int64_t left = 0;
  for (int32_t p = (int32_t)part.first; p < part.end; p++) {
    if (is_decided(job->keys[p])) continue;
    const uint64_t far = job->near[p] == root ? root : highest(job, job->near, p);
    if (far == root) job->keys[p] = out;
    else if (far == job->keys[p]) job->keys[p] = root;
    else left++;
  }
  job->left[part.index] = left;
}

// Collective. Decides every candidate, and leaves `near` up to date.
static void choose_roots(const hx_setup *setup, const aggregation *job) {
  const hx_halo *halo = &job->a->halo;
  for (int64_t left = 1; hx_halo_fetch(setup, halo, job->keys, sizeof *job->keys);) {
    run(setup, job, look_near);
    if (!hx_halo_fetch(setup, halo, job->near, sizeof *job->near) || left == 0) return;
    left = 0;
    const int parts = hx_host_run(setup->context, hx_sparse_loop(job->a), look_far, job);
    for (int n = 0; n < parts; n++) left += job->left[n];
    left = hx_setup_count(setup, left);
  }
}

// A point is free if it has no root beside it. It is a candidate again if enough of its neighbours are free.
static void find_gaps(const void *argument, hx_part part) {
  const aggregation *job = argument;
  for (int32_t p = (int32_t)part.first; p < part.end; p++) {
    if (job->near[p] == root) continue;
    int strong = 0, free = 0;
    HX_EACH_BLOCK (k, job->a, p) {
      strong += job->pulls[k] > 0;
      free += (job->pulls[k] > 0) & (job->near[job->a->columns[k]] != root);
    }
    if (free >= 2 && free >= 0.4 * strong) job->keys[p] = priority(job, p);
  }
}

// The second set is sought among the free points alone.
static void reopen(const void *argument, hx_part part) {
  const aggregation *job = argument;
  for (int64_t p = part.first; p < part.end; p++) job->near[p] = job->near[p] == root ? out : out + 1;
}

// ---- Members

// A point with no aggregate joins that of its strongest neighbour with one.
static void join(const void *argument, hx_part part) {
  const aggregation *job = argument;
  const hx_sparse *a = job->a;
  for (int32_t p = (int32_t)part.first; p < part.end; p++) {
    job->joined[p] = job->made.homes[p];
    if (job->joined[p].rank >= 0) continue;
    float strongest = 0;
    HX_EACH_BLOCK (k, a, p) {
      if (job->made.homes[a->columns[k]].rank < 0 || job->pulls[k] <= strongest) continue;
      strongest = job->pulls[k];
      job->joined[p] = job->made.homes[a->columns[k]];
    }
  }
}

static void number_roots(const hx_setup *setup, aggregation *job) {
  hx_aggregates *made = &job->made;
  for (int32_t p = 0; p < job->a->rows; p++)
    made->homes[p] = job->keys[p] == root ? (hx_home){setup->rank, made->count++} : (hx_home){.rank = -1};
  made->roots = hx_call_allocate(setup->call, made->count, sizeof *made->roots);
  for (int32_t p = 0; made->roots && p < job->a->rows; p++)
    if (job->keys[p] == root) made->roots[made->homes[p].node] = p;
}

hx_aggregates hx_aggregate(const hx_setup *setup, const hx_points *points, const hx_sparse *a,
                           const float *pulls) {
  hx_call *call = setup->call;
  const int32_t length = hx_halo_length(&a->halo);
  aggregation job = {points,
                     a,
                     pulls,
                     {.homes = hx_call_allocate(call, length, sizeof(hx_home))},
                     .keys = hx_call_allocate(call, length, sizeof *job.keys),
                     .near = hx_call_allocate(call, length, sizeof *job.near),
                     .joined = hx_call_allocate(call, length, sizeof *job.joined),
                     .left = hx_call_allocate(call, setup->context->threads.count, sizeof *job.left)};
  if (!hx_ok(setup->report)) return job.made;
  run(setup, &job, nominate);
  choose_roots(setup, &job);
  run(setup, &job, find_gaps);
  run(setup, &job, reopen);
  choose_roots(setup, &job);
  number_roots(setup, &job);
  for (int step = 0; hx_halo_fetch(setup, &a->halo, job.made.homes, sizeof(hx_home)) && step < 2; step++) {
    run(setup, &job, join);
    hx_home *before = job.made.homes;
    job.made.homes = job.joined;
    job.joined = before;
  }
  return job.made;
}
