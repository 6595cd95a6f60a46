// What a level knows of each point: its magnitudes, and the scale that makes its diagonal block the identity.
#include "solve/multigrid/coarse/points.h"

#include <math.h>
#include <xxhash.h>

bool hx_points_reserve(const hx_setup *setup, hx_points *p) {
  p->names = hx_allocate(setup->report, p->count, sizeof *p->names);
  p->near_null =
      hx_allocate(setup->report, (int64_t)p->count * p->constants * p->modes, sizeof *p->near_null);
  p->magnitudes = hx_allocate(setup->report, (int64_t)p->count * p->size, sizeof *p->magnitudes);
  return hx_ok(setup->report);
}

void hx_points_free(hx_points *p) {
  void *const arrays[] = {p->names, p->near_null, p->magnitudes, p->scales, p->unscales};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) hx_free(arrays[i]);
  *p = (hx_points){0};
}

uint64_t hx_point_hash(const hx_points *points, int32_t point, int seed) {
  const int64_t words[] = {points->names[point].element, points->names[point].node, points->depth, seed};
  return XXH3_64bits(words, sizeof words);
}

typedef struct {
  const hx_points *points;
  const hx_sparse *matrix;
  const double *fine_magnitudes;
} points_job;

// NULL for a vertex that no term reaches.
static const double *diagonal_block(const hx_sparse *a, int32_t row) {
  HX_EACH_BLOCK (k, a, row)
    if (a->columns[k] == row) return hx_sparse_block(a, k);
  return NULL;
}

// ---- Magnitudes

static void measure(const void *argument, hx_part part) {
  const points_job *job = argument;
  const int n = job->points->size;
  for (int64_t p = part.first; p < part.end; p++) {
    const double *block = diagonal_block(job->matrix, (int32_t)p);
    for (int i = 0; block && i < n; i++) job->points->magnitudes[p * n + i] = fabs(block[i * n + i]);
  }
}

void hx_points_measure(const hx_setup *setup, const hx_points *points, const hx_sparse *a) {
  hx_host_run(setup->context, hx_sparse_loop(a), measure, &(points_job){.points = points, .matrix = a});
}

static void inherit(const void *argument, hx_part part) {
  const points_job *job = argument;
  const hx_sparse *down = job->matrix;
  for (int64_t p = part.first; p < part.end; p++)
    HX_EACH_BLOCK (k, down, p) {
      const double *weight = hx_sparse_block(down, k),
                   *fine = job->fine_magnitudes + (int64_t)down->columns[k] * down->width;
      for (int i = 0; i < down->height; i++)
        for (int j = 0; j < down->width; j++, weight++)
          job->points->magnitudes[p * down->height + i] += *weight * *weight * fine[j];
    }
}

void hx_points_inherit(const hx_setup *setup, const hx_points *points, const hx_points *fine,
                       const hx_sparse *down) {
  const points_job job = {points, down,
                          hx_halo_spread(setup, &down->halo, fine->magnitudes, fine->size * sizeof(double))};
  hx_host_run(setup->context, hx_sparse_loop(down), inherit, &job);
}

// ---- Scales

// Elimination turns the rows of [A | I] into those of [D U | L^-1]. A pivot is the energy of its row of L^-1.
void hx_eliminate(int n, bool definite, double *a, const double *magnitudes, double *g) {
  for (int k = 0; k < n * n; k++) g[k] = k % (n + 1) == 0;
  for (int i = 0; i < n; i++) {
    const double pivot = a[i * n + i];
    double magnitude = 0;
    for (int j = 0; j <= i; j++) magnitude += g[i * n + j] * g[i * n + j] * magnitudes[j];
    const bool is_kept = (definite ? pivot : fabs(pivot)) > 0x1p-46 * magnitude;
    for (int row = i + 1; is_kept && row < n; row++) {
      const double multiple = a[row * n + i] / pivot;
      if (multiple == 0) continue;
      for (int j = i + 1; j < n; j++) a[row * n + j] -= multiple * a[i * n + j];
      for (int j = 0; j <= i; j++) g[row * n + j] -= multiple * g[i * n + j];
    }
    const double scale = is_kept ? 1 / sqrt(fabs(pivot)) : 0;
    for (int j = 0; j <= i; j++) g[i * n + j] = is_kept ? scale * g[i * n + j] : 0;
  }
}

// Of the block's symmetric part. Since G D G' = I, G^-T is G D.
static void scale(const void *argument, hx_part part) {
  const points_job *job = argument;
  const int n = job->points->size;
  double *symmetric = part.scratch, *work = symmetric + n * n;
  for (int64_t p = part.first; p < part.end; p++) {
    const double *block = diagonal_block(job->matrix, (int32_t)p);
    if (!block) continue;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        work[i * n + j] = symmetric[i * n + j] = (block[i * n + j] + block[j * n + i]) / 2;
    double *g = job->points->scales + p * n * n;
    hx_eliminate(n, true, work, job->points->magnitudes + p * n, g);
    hx_add_product(n, n, n, g, symmetric, job->points->unscales + p * n * n);
  }
}

void hx_points_scale(const hx_setup *setup, hx_points *points, const hx_sparse *a) {
  const int64_t n = points->size;
  points->scales = hx_allocate(setup->report, points->count * n * n, sizeof *points->scales);
  points->unscales = hx_allocate(setup->report, points->count * n * n, sizeof *points->unscales);
  hx_loop loop = hx_sparse_loop(a);
  loop.scratch_bytes = 2 * n * n * sizeof(double);
  hx_host_run(setup->context, loop, scale, &(points_job){.points = points, .matrix = a});
}
