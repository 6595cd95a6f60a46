// The V-cycle on matrices. They have unit diagonals, so the smoother is a polynomial in A: Richardson steps
// at the two roots of Chebyshev's. As on the levels above, a third step joins the coarse correction, and
// keeps the cycle definite whatever the estimate of the largest eigenvalue.
#include "core/vector/columns.h"
#include "solve/multigrid/coarse/levels.h"
#include "solve/multigrid/eigen.h"

#include <math.h>

static hx_list_shape shape_of(const hx_coarse *coarse, const hx_coarse_level *level) {
  return (hx_list_shape){coarse->arena.device, HX_F32, 1, level->length, .column = level->length};
}

// out = a x + y. It may be x.
static void combine(const hx_list_shape *shape, double a, void *x, void *y, void *out) {
  if (shape->length) hx_run_direction(shape, (hx_scalar){.constant = a}, &x, &y, NULL, &out);
}

// out = r - step A d.
static void advance(hx_coarse *coarse, const hx_coarse_level *level, void *r, double step, const void *d,
                    void *out) {
  const hx_list_shape shape = shape_of(coarse, level);
  hx_device_matrix_run(coarse, &level->matrix, d, out);
  combine(&shape, -step, out, r, out);
}

// NOLINTNEXTLINE(misc-no-recursion): a smaller level
static void cycle(hx_coarse *coarse, const hx_coarse_level *level) {
  void *r0 = level->vectors[0], *x = level->vectors[1], *r1 = level->vectors[2], *r2 = level->vectors[3],
       *r3 = level->vectors[4], *r4 = r2;
  if (level->is_factored) {
    hx_coarse_run_factors(coarse, level, r0, x);
    return;
  }
  const hx_list_shape shape = shape_of(coarse, level);
  const double bottom = level->top / 4, centre = (level->top + bottom) / 2,
               radius = (level->top - bottom) / 2;
  const double small = 1 / (centre + sqrt(0.5) * radius), large = 1 / (centre - sqrt(0.5) * radius);
  advance(coarse, level, r0, small, r0, r1);
  advance(coarse, level, r1, large, r1, r2);
  if (level->next) {
    hx_device_matrix_run(coarse, &level->down, r2, level->next->vectors[0]);
    cycle(coarse, level->next);
    hx_device_matrix_run(coarse, &level->up, level->next->vectors[1], r3);
    combine(&shape, 1 / level->top, r2, r3, x);
  } else if (shape.length) {
    HX_RUN(shape.device, HX_F32, map,
           &(hx_map_job){HX_MAP_MULTIPLY, shape.length, 1 / level->top, .a = r2, .out = x});
  }
  advance(coarse, level, r2, 1, x, r3);
  advance(coarse, level, r3, small, r3, r4);
  const hx_scalar steps[] = {
      {.constant = small}, {.constant = large}, {.constant = small}, {.constant = large}};
  if (shape.length) hx_run_solution(&shape, 4, steps, (void *[]){r0, r1, r3, r4}, &x);
}

void hx_coarse_solve(hx_coarse *coarse, const void *r, void *z) {
  const hx_coarse_level *first = coarse->levels;
  if (first->is_factored && !coarse->shared) { // its vectors are laid out as the problem's
    hx_coarse_run_factors(coarse, first, r, z);
    return;
  }
  hx_device_matrix_run(coarse, &coarse->entry, r, first->vectors[0]);
  cycle(coarse, first);
  hx_device_matrix_run(coarse, &coarse->exit, first->vectors[1], z);
}

// ---- The largest eigenvalue

// NaN after a failure.
static double dot(const hx_setup *setup, const hx_list_shape *shape, hx_binned *sum, void *a, void *b) {
  hx_consensus all = {0};
  hx_run_dot(shape, &a, &b, NULL, (hx_tally){.sum = sum});
  if (setup->shared) all = hx_sum_together(setup->call, 1, sum);
  else hx_device_copy(shape->device, HX_TO_HOST, all.sums, sum, sizeof *sum);
  return hx_ok(setup->report) ? hx_sum_value(all.sums) : (double)NAN;
}

typedef struct {
  const hx_points *points;
  float *values;
} noise;

static void make_noise(const void *argument, hx_part part) {
  const noise *job = argument;
  for (int i = 0; i < job->points->size; i++)
    for (int64_t p = part.first; p < part.end; p++)
      job->values[(int64_t)i * job->points->count + p] =
          (float)(hx_point_hash(job->points, (int32_t)p, i + 1) >> 40) * 0x1p-23F - 1;
}

// Lanczos's steps, from noise. Each vector is made orthogonal to the two before it by dots of its own, so
// that for a nonsymmetric matrix the estimate grows with the skew part and no faster.
void hx_coarse_estimate(const hx_setup *setup, hx_coarse *coarse, hx_coarse_level *level,
                        const hx_points *points, bool symmetric) {
  enum { STEPS = 10 };
  const double margin = 1.02, exhausted = 0x1p-12;
  const hx_list_shape shape = shape_of(coarse, level);
  const noise job = {points, hx_call_allocate(setup->call, shape.length, sizeof *job.values)};
  hx_binned *sum = hx_device_allocate(shape.device, 1, sizeof *sum);
  hx_host_run(setup->context, (hx_loop){.items = points->count, .weight = points->size}, make_noise, &job);
  hx_device_copy(shape.device, HX_TO_DEVICE, level->vectors[0], job.values,
                 shape.length * sizeof *job.values);

  hx_square lanczos = {0};
  double square = hx_setup_agree(setup) ? dot(setup, &shape, sum, level->vectors[0], level->vectors[0]) : 0,
         last_square = 0;
  for (int k = 0; k < STEPS && square > 0; k++) {
    void *last = level->vectors[(k + 2) % 3], *v = level->vectors[k % 3], *next = level->vectors[(k + 1) % 3];
    hx_device_matrix_run(coarse, &level->matrix, v, next);
    const hx_scalar steps[] = {{.constant = -dot(setup, &shape, sum, v, next) / square},
                               {.constant = k == 0 ? 0
                                            : symmetric
                                                ? -square / last_square
                                                : -dot(setup, &shape, sum, last, next) / last_square}};
    if (!isfinite(steps[0].constant)) break;
    lanczos.size = k + 1;
    lanczos.at[k][k] = -steps[0].constant;
    if (k > 0) lanczos.at[k][k - 1] = lanczos.at[k - 1][k] = sqrt(square / last_square);
    if (shape.length) hx_run_solution(&shape, k ? 2 : 1, steps, (void *[]){v, last}, &next);
    last_square = square;
    square = dot(setup, &shape, sum, next, next);
    if (!(square > exhausted * exhausted * last_square) || isinf(square)) break;
  }
  hx_device_release(shape.device, sum);
  hx_diagonalize(&lanczos);
  double largest = 1; // the diagonal's
  for (int k = 0; k < lanczos.size; k++) largest = fmax(largest, lanczos.at[k][k]);
  level->top = margin * largest;
}
