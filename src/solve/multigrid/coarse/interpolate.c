// The interpolation from aggregates. One damped Jacobi step on the strong couplings smooths their indicators
// into weights w that add to 1 wherever a constant is a null vector. Each weight multiplies the whole near
// null space:
//
//     P[point][aggregate] = w [I  N(point) - N(root)]        N: the further modes, as [constant][mode]
//                             [0  I                 ]        these rows are absent at degree 1
//
// So the coarse level holds every mode exactly, and a rotation turns about its aggregate's own root.
#include "solve/multigrid/coarse/points.h"

#include <math.h>
#include <string.h>

typedef struct {
  const hx_points *points;
  const hx_sparse *a, *p;
  const float *pulls;
  const int32_t *columns; // [point, with a's ghosts]: that of its aggregate, or -1
  const double *at_roots; // N, with p's ghosts
} interpolation;

// What a row has beyond its couplings, from a mask or a mass: the least over the constants, so that fixing
// one component does not cost the others theirs.
static double excess_of(const hx_sparse *a, int constants, int32_t row) {
  double least = HUGE_VAL;
  for (int c = 0; c < constants; c++) {
    double sum = 0;
    HX_EACH_BLOCK (k, a, row) sum += hx_sparse_block(a, k)[c * (a->width + 1)];
    least = sum < least ? sum : least;
  }
  return least > 0 ? constants * least : 0;
}

// From the weight that stands first in the block.
static void expand(const interpolation *job, int32_t point, int32_t column, double *block) {
  const int constants = job->points->constants, modes = job->points->modes, width = constants + modes;
  const double weight = block[0], *here = job->points->near_null + (int64_t)point * constants * modes,
               *there = job->at_roots + (int64_t)column * constants * modes;
  for (int i = 0; i < job->p->height; i++) block[i * width + i] = weight;
  for (int c = 0; c < constants; c++)
    for (int m = 0; m < modes; m++)
      block[c * width + constants + m] = weight * (here[c * modes + m] - there[c * modes + m]);
}

static int32_t interpolate_row(const void *argument, hx_sparse_row r) {
  const double damping = 0.75;
  const interpolation *job = argument;
  const hx_sparse *a = job->a;
  const int constants = job->points->constants, size = job->p->height * job->p->width;
  if (job->columns[r.row] < 0) return r.end;
  double *own = hx_row_visit(&r, job->columns[r.row], size), total = 0;
  HX_EACH_BLOCK (k, a, r.row) {
    if (!(job->pulls[k] > 0)) continue;
    const int32_t column = job->columns[a->columns[k]];
    double *weight = column < 0 ? NULL : hx_row_visit(&r, column, size);
    total += (double)job->pulls[k];
    if (weight) *weight += (double)job->pulls[k];
  }
  if (!own) return r.end;
  const double factor = damping / (total + excess_of(a, constants, r.row));
  for (int32_t k = r.first; k < r.end; k++) {
    double *block = r.values + (int64_t)k * size;
    *block = factor * *block + (block == own ? 1 - damping : 0);
    if (size > 1) expand(job, r.row, r.columns[k], block);
  }
  return r.end;
}

hx_sparse hx_interpolation(const hx_setup *setup, const hx_points *points, const hx_sparse *a,
                           hx_points *coarse) {
  const float *pulls = hx_strong_pulls(setup, points, a);
  const hx_aggregates aggregates = hx_aggregate(setup, points, a, pulls);
  const int32_t length = hx_halo_length(&a->halo);
  const int64_t values = (int64_t)points->constants * points->modes;
  *coarse = (hx_points){.count = aggregates.count,
                        .size = points->constants + points->modes,
                        .constants = points->constants,
                        .modes = points->modes,
                        .depth = points->depth + 1};
  hx_sparse p = {a->rows, points->size, coarse->size,
                 .halo = hx_halo_make(setup, coarse->count, aggregates.homes, length)};
  int32_t *columns = hx_call_allocate(setup->call, length, sizeof *columns);
  if (!hx_points_reserve(setup, coarse) || !columns) return p;
  for (int32_t i = 0; i < coarse->count; i++) {
    coarse->names[i] = points->names[aggregates.roots[i]];
    memcpy(coarse->near_null + i * values, points->near_null + aggregates.roots[i] * values,
           values * sizeof(double));
  }
  for (int32_t i = 0; i < length; i++)
    columns[i] = aggregates.homes[i].rank < 0 ? -1 : hx_halo_place(&p.halo, aggregates.homes[i]);
  if (values) hx_halo_connect(setup, &p.halo);
  const interpolation job = {
      points, a,       &p,
      pulls,  columns, hx_halo_spread(setup, &p.halo, coarse->near_null, values * sizeof(double))};
  hx_sparse_build(setup, &p, hx_sparse_loop(a).weight, interpolate_row, &job);
  hx_sparse_connect(setup, &p);
  return p;
}
