// Builds the levels: each matrix is P' A P of the one above, down to one that is small enough to factor.
#include "solve/multigrid/coarse/levels.h"

enum { FACTORED_ROWS = 256 };

static void destroy(void *object) {
  hx_coarse *coarse = object;
  hx_device *device = coarse->arena.device;
  for (hx_coarse_level *level = coarse->levels, *next; level; level = next) {
    next = level->next;
    for (int v = 0; v < HX_COARSE_VECTORS; v++) hx_device_release(device, level->vectors[v]);
    hx_device_matrix_release(device, &level->matrix);
    hx_device_matrix_release(device, &level->down);
    hx_device_matrix_release(device, &level->up);
    hx_free(level->division.counts);
    hx_free(level);
  }
  hx_device_matrix_release(device, &coarse->entry);
  hx_device_matrix_release(device, &coarse->exit);
  hx_arena_clear(&coarse->arena);
}

// A level on the host.
typedef struct {
  hx_points points;
  hx_sparse matrix;
  int64_t all_points; // of all ranks
} host_level;

static bool is_small(const host_level *h) { return h->all_points * h->points.size <= FACTORED_ROWS; }

static void free_level(const hx_setup *setup, host_level *h) {
  hx_points_free(&h->points);
  hx_sparse_free(setup, &h->matrix);
}

// Gives a level its transfers, and returns the next. That has no points if too few couplings are strong for
// one to pay, as where mass dominates.
static host_level coarsen(const hx_setup *setup, hx_coarse *coarse, hx_coarse_level *level,
                          const host_level *fine) {
  host_level next = {0};
  const void *mark = setup->call->temporaries;
  hx_sparse up = hx_interpolation(setup, &fine->points, &fine->matrix, &next.points);
  hx_call_free_since(setup->call, mark);
  next.all_points = hx_setup_count(setup, next.points.count);
  if (next.all_points == 0 || 4 * next.all_points > 3 * fine->all_points) {
    hx_sparse_free(setup, &up);
    free_level(setup, &next);
    return (host_level){0};
  }
  hx_sparse down = hx_sparse_transpose(setup, &up, fine->points.names);
  hx_sparse_connect(setup, &down);
  next.matrix = hx_sparse_product(setup, &down, &fine->matrix, &up);
  hx_sparse_connect(setup, &next.matrix);
  hx_points_inherit(setup, &next.points, &fine->points, &down);
  if (!is_small(&next)) hx_points_scale(setup, &next.points, &next.matrix);
  level->down = hx_device_matrix_make(setup, coarse, next.points.scales, &down, fine->points.unscales);
  level->up = hx_device_matrix_make(setup, coarse, fine->points.unscales, &up, next.points.scales);
  hx_call_free_since(setup->call, mark);
  return next;
}

static void add_vectors(hx_device *device, hx_coarse_level *level, int count) {
  for (int v = 0; v < count; v++)
    level->vectors[v] = hx_device_allocate(device, level->length, sizeof(float));
}

static void build(const hx_setup *setup, hx_coarse *coarse, const hx_coarse_problem *problem) {
  const void *mark = setup->call->temporaries;
  hx_assembly first = hx_assemble_points(setup, problem);
  hx_call_free_since(setup->call, mark);
  host_level h = {first.points, first.matrix, hx_setup_count(setup, first.points.count)};
  if (!is_small(&h)) hx_points_scale(setup, &h.points, &h.matrix);
  coarse->entry = hx_device_matrix_make(setup, coarse, h.points.scales, &first.entry, NULL);
  coarse->exit = hx_device_matrix_make(setup, coarse, NULL, &first.exit, h.points.scales);
  hx_coarse_level **link = &coarse->levels;
  do {
    hx_coarse_level *level = *link =
        hx_ok(setup->report) ? hx_allocate(setup->report, 1, sizeof *level) : NULL;
    if (!level) break;
    level->length = (int64_t)h.points.count * h.points.size;
    if (is_small(&h)) {
      add_vectors(coarse->arena.device, level, 2);
      hx_coarse_factor(setup, coarse, level, &h.points, &h.matrix, problem->symmetric);
      break;
    }
    const host_level next = coarsen(setup, coarse, level, &h);
    level->matrix = hx_device_matrix_make(setup, coarse, h.points.scales, &h.matrix, h.points.scales);
    add_vectors(coarse->arena.device, level, HX_COARSE_VECTORS);
    hx_coarse_estimate(setup, coarse, level, &h.points, problem->symmetric);
    free_level(setup, &h);
    h = next;
    link = &level->next;
  } while (h.all_points);
  free_level(setup, &h);
  hx_call_free_since(setup->call, mark);
}

hx_coarse *hx_coarse_make(hx_call *call, const hx_coarse_problem *problem) {
  hx_context *context = call->context;
  const bool shared = hx_ranks(context) > 1 && hx_operator_field(problem->op)->restriction->sharing;
  const hx_setup setup = {call, context, call->report, hx_rank(context), shared};
  hx_coarse *coarse = hx_object_create(context, sizeof *coarse, destroy);
  if (coarse) {
    coarse->shared = shared;
    coarse->arena.device = context->device;
    build(&setup, coarse, problem);
  }
  hx_setup_agree(&setup);
  return hx_object_finish(coarse);
}
