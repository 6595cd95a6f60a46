// Which couplings of a point are strong.
//
// A coupling pulls if it is negative. On stretched cells a point is also pulled by neighbours across the long
// side, though smooth errors jump freely there: those pulls only offset the positive coupling to the point
// between them. So each positive coupling is first spread over the pulls that its own point shares, in
// proportion to that point's, and cancels them. What is left is strong if it comes near the row's strongest.
#include "solve/multigrid/coarse/points.h"

typedef struct {
  const hx_points *points;
  const hx_sparse *a;
  const hx_sparse *rows; // a, and then its ghosts' rows
  float *pulls;
} strength;

static bool is_null(const hx_points *points, int64_t point) {
  const int size = points->size * points->size;
  for (int i = 0; i < size; i++)
    if (points->scales[point * size + i] != 0) return false;
  return true;
}

// The pull of an entry of another row, if `marks` has its column among the pulls of the row that starts at
// `first`.
static double shared_pull(const strength *job, const int32_t *marks, int32_t first, int32_t entry) {
  const double pull = -hx_coupling(job->rows, job->points->constants, entry);
  return marks[job->rows->columns[entry]] > first && pull > 0 ? pull : 0;
}

static void cancel(const strength *job, int32_t *marks, int32_t point, float least) {
  const int32_t first = job->a->starts[point];
  const int constants = job->points->constants;
  HX_EACH_BLOCK (k, job->a, point)
    if (job->pulls[k] > 0) marks[job->rows->columns[k]] = k + 1;
  HX_EACH_BLOCK (k, job->a, point) {
    const double push = hx_coupling(job->a, constants, k);
    if (job->a->columns[k] == point || push <= (double)least) continue;
    double total = 0;
    HX_EACH_BLOCK (l, job->rows, job->a->columns[k]) total += shared_pull(job, marks, first, l);
    HX_EACH_BLOCK (l, job->rows, job->a->columns[k]) {
      const double pull = shared_pull(job, marks, first, l);
      if (pull > 0) job->pulls[marks[job->rows->columns[l]] - 1] -= (float)(push * pull / total);
    }
  }
}

static void find_pulls(const void *argument, hx_part part) {
  const float threshold = 0.45F, slight = 0.1F;
  const strength *job = argument;
  const hx_sparse *a = job->a;
  float *pulls = job->pulls;
  for (int32_t p = (int32_t)part.first; p < part.end; p++) {
    if (is_null(job->points, p)) continue;
    float strongest = 0, weakest = 0;
    HX_EACH_BLOCK (k, a, p) {
      pulls[k] = a->columns[k] == p ? 0 : (float)-hx_coupling(a, job->points->constants, k);
      strongest = pulls[k] > strongest ? pulls[k] : strongest;
      weakest = pulls[k] < weakest ? pulls[k] : weakest;
    }
    if (-weakest > slight * strongest) {
      cancel(job, part.scratch, p, slight * strongest);
      strongest = 0;
      HX_EACH_BLOCK (k, a, p) strongest = pulls[k] > strongest ? pulls[k] : strongest;
    }
    HX_EACH_BLOCK (k, a, p) pulls[k] = pulls[k] >= threshold * strongest ? pulls[k] : 0;
  }
}

const float *hx_strong_pulls(const hx_setup *setup, const hx_points *points, const hx_sparse *a) {
  hx_sparse extended = setup->shared ? hx_sparse_extend(setup, a, &a->halo) : (hx_sparse){0};
  const strength job = {points, a, setup->shared ? &extended : a,
                        hx_call_allocate(setup->call, a->starts[a->rows], sizeof *job.pulls)};
  hx_loop loop = hx_sparse_loop(a);
  loop.scratch_bytes = hx_halo_length(&job.rows->halo) * sizeof(int32_t);
  hx_host_run(setup->context, loop, find_pulls, &job);
  hx_sparse_free(setup, &extended);
  return job.pulls;
}
