// The shapes of a mesh's elements, on average. The sums are of integers, which have no order.
#include "solve/multigrid/model.h"

#include <math.h>

enum { ELEMENTS, CUBES, STRETCH, SHEAR, EXPONENT, SUMS };
static const double steps = 64; // in a unit of shear

typedef struct {
  const hx_model *model;
  int64_t *sums;
} surveyor;

// Fills in edge[axis][i], and returns its length.
static double edge_of(const hx_space *space, int64_t element, int axis, double edge[3][3]) {
  const int d = space->basis->dimension, n = space->shape->nodes;
  double square = 0;
  for (int i = 0; i < d; i++) {
    const double *x = space->coordinates + (i * space->restriction->elements + element) * hx_power(n, d);
    edge[axis][i] = x[(n - 1) * hx_power(n, axis)] - x[0];
    square += edge[axis][i] * edge[axis][i];
  }
  return sqrt(square);
}

static double volume_of(double e[3][3]) {
  double det = 0;
  for (int i = 0; i < 3; i++)
    det += e[0][i] * (e[1][(i + 1) % 3] * e[2][(i + 2) % 3] - e[1][(i + 2) % 3] * e[2][(i + 1) % 3]);
  return fabs(det);
}

// Rounded, and bounded, so that a few slivers do not speak for a large mesh.
static int64_t counted(double ratio) { return ratio > 1 ? (int64_t)(fmin(ratio, 4096) + 0.25) : 1; }

static void survey_part(const void *argument, hx_part part) {
  const double most_shear = 4;
  const surveyor *job = argument;
  const hx_model *model = job->model;
  int64_t sums[SUMS] = {[ELEMENTS] = part.end - part.first};
  for (int64_t e = part.first; e < part.end; e++) {
    double edges[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, shortest = HUGE_VAL, longest = 0, product = 1;
    for (int r = 0; r < model->dimension; r++) {
      const double length = model->space ? edge_of(model->space, e, r, edges) : 1;
      shortest = fmin(shortest, length);
      longest = fmax(longest, length);
      product *= length;
    }
    sums[SHEAR] += counted(steps * fmin(product / volume_of(edges), most_shear));
    for (int r = 0; r < model->dimension; r++) product /= shortest;
    sums[CUBES] += counted(product);
    sums[STRETCH] += counted(longest / shortest);
    sums[EXPONENT] += isnormal(longest) ? ilogb(longest) : 1024;
  }
  for (int n = 0; n < SUMS; n++) __atomic_fetch_add(&job->sums[n], sums[n], __ATOMIC_RELAXED);
}

hx_survey hx_model_survey(const hx_model *model) {
  hx_context *context = model->op->object.context;
  int64_t own[SUMS] = {0};
  hx_host_run(context, (hx_loop){.items = hx_model_field(model)->restriction->elements, .weight = 32},
              survey_part, &(surveyor){model, own});
  double all[SUMS];
  for (int n = 0; n < SUMS; n++) all[n] = (double)(int64_t)hx_count_together(context->call, (uint64_t)own[n]);
  const double elements = fmax(all[ELEMENTS], 1);
  return (hx_survey){.elements = all[ELEMENTS],
                     .cubes = all[CUBES],
                     .stretch = all[STRETCH] / elements,
                     .shear = all[SHEAR] / (steps * elements),
                     .size = all[EXPONENT] / elements};
}
