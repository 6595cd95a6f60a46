// The levels' arrays and operators, and the transfers between them.
#include "solve/multigrid/level.h"
#include "core/assembly/matrices.h"
#include "core/element/compose.h"
#include "core/element/tables.h"

#include <math.h>

// ---- Which levels there are

// An even degree has a node in the middle of each edge, so it may only follow an even one.
static int coarser_degree(int degree) { return degree % 2 ? degree / 2 | 1 : degree / 2; }

// On stretched elements, errors that vary slowly across many thin ones and quickly along them escape both the
// smoother and a lower degree. Aggregation on the cells between the nodes follows them, but it assembles a
// matrix on all the nodes.
static bool refines(const hx_model *model, const hx_grid *grid, hx_survey survey) {
  const double least_stretch = 16, most_blocks = 0x1p23;
  const double cells = survey.elements * hx_power(grid->nodes - 1, model->dimension);
  if (survey.stretch < least_stretch || cells * model->components * model->components > most_blocks ||
      !hx_model_diffuses(model))
    return false;
  bool overflows = false; // the global number of a cell
  for (int n = 0; n < grid->count; n++)
    for (int64_t e = 0; e < grid->restrictions[n]->elements; e++)
      overflows |= hx_global_element(grid->restrictions[n], e) > INT64_MAX / hx_power(HX_MAX_NODES, 3);
  return !hx_count_together(grid->object.context->call, overflows);
}

// A subdomain's correction ends at its neighbour's first node, a steep cut-off that elements of high degree
// pay dearly for if they are both sheared and stretched. In the wide basis it tails off across the neighbour,
// so the subdomains overlap, with no more data and no more messages. On milder meshes its longer polynomial
// saves too few iterations.
static bool widens(const hx_grid *grid, hx_survey survey) {
  return grid->nodes > 6 && survey.shear >= 1.5 && survey.stretch >= 3;
}

// ---- Making them

static void *new_array(const hx_level *level) {
  return hx_device_allocate(level->shape.device, level->shape.length, sizeof(float));
}

// It takes over the reference to the grid, which may be NULL.
static hx_level *open_level(const hx_model *model, hx_grid *grid) {
  hx_context *context = model->op->object.context;
  hx_level *level = grid ? hx_allocate(&context->report, 1, sizeof *level) : NULL;
  if (!level) {
    hx_release(grid);
    return NULL;
  }
  *level = (hx_level){.context = context,
                      .grid = grid,
                      .components = model->components,
                      .arena.device = context->device,
                      .shape = {context->device, HX_F32, 1, grid->length, .column = grid->length}};
  const hx_restriction *restriction = hx_level_restriction(level);
  if (restriction->sharing) {
    level->shape.column = restriction->sharing->nodes;
    level->shape.ghosts = hx_restriction_ghosts(restriction);
  }
  level->solution = level->residual = new_array(level);
  return level;
}

// The basis of the term that has every element.
static const hx_basis *basis_of(const hx_model *model, const hx_level *level) {
  return (level->op && !level->is_borrowed ? hx_term_field(level->op->terms[0]) : hx_model_field(model))
      ->basis;
}

// Floats cannot hold the fourth power of a length that is far from 1, so there the geometry is not
// recomputed.
static void make_operator(const hx_model *model, hx_level *level, hx_survey survey) {
  level->is_borrowed = !model->is_built_in && !level->is_wide &&
                       hx_level_restriction(level) == hx_model_field(model)->restriction;
  level->is_scaled = !level->is_borrowed && !model->has_formulas;
  const hx_coarsening how = {.precision = level->is_scaled ? HX_F32 : model->op->precision,
                             .is_wide = level->is_wide,
                             .stores = fabs(survey.size) > 16};
  level->op = level->is_borrowed ? model->op : hx_grid_operator(model, level->grid, how);
}

static void add_smoother(const hx_model *model, hx_level *level, hx_survey survey) {
  void **const arrays[] = {&level->solution, &level->scale, &level->scaled_weights};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) *arrays[i] = new_array(level);
  for (int j = 0; j < HX_LEVEL_RING; j++) level->directions[j] = new_array(level);
  make_operator(model, level, survey);
  if (level->op) level->schwarz = hx_schwarz_make(level, basis_of(model, level));
}

static hx_basis *make_interpolation(const hx_level *level, const hx_basis *fine) {
  const int nodes = level->next->grid->nodes;
  double positions[HX_MAX_NODES], table[HX_MAX_NODES * HX_MAX_NODES];
  hx_lobatto(nodes, positions, NULL);
  hx_lagrange(nodes, positions, fine->nodes, fine->tables.node_positions, table, NULL);
  if (level->next->is_wide) hx_widen(fine->nodes, nodes, table);
  if (level->is_wide) hx_to_wide_coefficients(fine->nodes, nodes, table);
  static const double unused[HX_MAX_NODES * HX_MAX_NODES]; // the fused kernels want a collocated basis
  return hx_basis_make(level->context,
                       &(hx_basis_tables){fine->dimension, nodes, fine->nodes, .interpolation = table,
                                          .collocated_derivative = unused});
}

static void add_transfers(hx_level *level, const hx_basis *fine) {
  level->interpolation = make_interpolation(level, fine);
  if (level->interpolation) hx_basis_tensor(level->interpolation, HX_F32);
  const int64_t entries = hx_restriction_entries(hx_level_restriction(level));
  hx_scratch s = hx_level_scratch(level);
  void *ones = hx_take(&s, entries);
  level->weights = new_array(level);
  if (!hx_agree(level->context->call)) return;
  HX_RUN(s.device, HX_F32, map, &(hx_map_job){HX_MAP_COPY, entries, 1, .out = ones});
  hx_level_assemble(s, level, ones, level->weights);
  hx_level_map(level, HX_MAP_INVERT, level->weights, NULL, level->weights);
  hx_level_mask(level, level->weights);
}

static hx_grid *next_grid(const hx_model *model, hx_grid *grid, bool is_refined) {
  return is_refined ? hx_grid_refine(model, grid)
                    : hx_grid_coarsen(model, grid, coarser_degree(grid->nodes - 1) + 1);
}

hx_level *hx_levels_make(const hx_model *model, hx_grid *grid, hx_survey survey) {
  hx_call *call = model->op->object.context->call;
  const bool is_refined = grid->nodes > 2 && refines(model, grid, survey),
             is_wide = !is_refined && widens(grid, survey);
  hx_retain(grid);
  hx_level *first = open_level(model, grid);
  for (hx_level *level = first; level && level->grid->nodes > 2; level = level->next) {
    const bool only_widens = is_wide && level == first;
    level->spare = new_array(level);
    if (level->grid->mask)
      level->mask =
          hx_device_clone(level->shape.device, level->grid->mask, level->shape.length, sizeof(bool));
    if (!only_widens) add_smoother(model, level, survey);
    if (!hx_agree(call)) break;
    if (only_widens) hx_retain(grid);
    level->next = open_level(model, only_widens ? grid : next_grid(model, level->grid, is_refined));
    if (level->next) level->next->is_wide = is_wide;
    if (level->next && !is_refined) add_transfers(level, basis_of(model, level));
  }
  if (hx_agree(call)) return first;
  hx_levels_release(first);
  return NULL;
}

static void release(hx_level *level) {
  hx_device *device = level->shape.device;
  void *const objects[] = {level->is_borrowed ? NULL : level->op, level->schwarz, level->interpolation,
                           level->coarse, level->grid};
  for (size_t i = 0; i < sizeof objects / sizeof *objects; i++) hx_release(objects[i]);
  const void *const arrays[] = {level->weights,  level->scaled_weights,
                                level->scale,    level->mask,
                                level->residual, level->solution == level->residual ? NULL : level->solution,
                                level->spare};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) hx_device_release(device, arrays[i]);
  for (int j = 0; j < HX_LEVEL_RING; j++) hx_device_release(device, level->directions[j]);
  hx_arena_clear(&level->arena);
  hx_free(level);
}

void hx_levels_release(hx_level *first) {
  for (hx_level *next; first; first = next) {
    next = first->next;
    release(first);
  }
}

void hx_level_refresh(const hx_model *model, hx_level *level, hx_boxes boxes) {
  level->gain = ldexp(1, -boxes.exponent);
  if (!level->is_borrowed) hx_grid_follow(model, level->grid, level->op, level->is_scaled ? level->gain : 1);
  hx_schwarz_refresh(level, basis_of(model, level), boxes.factors);
  if (hx_agree(level->context->call)) hx_level_lanczos(level);
  hx_level_map(level, HX_MAP_INVERT, level->scale, NULL, level->scaled_weights);
  if (level->weights)
    hx_level_map(level, HX_MAP_MULTIPLY, level->weights, level->scaled_weights, level->scaled_weights);
}

// ---- Vectors and the operator

void hx_level_map(const hx_level *level, hx_map_kind kind, const void *a, const void *b, void *out) {
  HX_RUN(level->shape.device, HX_F32, map,
         &(hx_map_job){kind, level->shape.length, .a = a, .b = b, .out = out});
}

void hx_level_mask(const hx_level *level, void *array) {
  if (level->mask)
    HX_RUN(level->shape.device, HX_F32, map,
           &(hx_map_job){HX_MAP_SELECT, level->shape.length, .mask = level->mask, .b = array, .out = array});
}

double hx_level_dot(hx_level *level, hx_precision precision, void *a, void *b) {
  hx_scratch scratch = hx_level_scratch(level);
  hx_list_shape shape = level->shape;
  shape.precision = precision;
  hx_binned *sum = hx_take_bytes(&scratch, sizeof *sum);
  hx_run_dot(&shape, &a, &b, NULL, (hx_tally){.sum = sum});
  hx_consensus all = {0};
  if (hx_level_restriction(level)->sharing) all = hx_sum_together(level->context->call, 1, sum);
  else hx_device_copy(shape.device, HX_TO_HOST, all.sums, sum, sizeof *sum);
  return hx_ok(shape.device->report) ? hx_sum_value(all.sums) : (double)NAN;
}

static void *take_for_operator(hx_scratch *s, const hx_level *level) {
  return hx_take_bytes(s, level->shape.length * (int64_t)hx_real_size(level->op->precision));
}

static void from_operator(const hx_level *level, const void *result, void *out) {
  HX_RUN(level->shape.device, HX_F32, convert,
         &(hx_convert_job){level->shape.length, level->gain, level->op->precision == HX_F64, false, result,
                           out});
}

void hx_level_apply(hx_level *level, const void *in, void *out) {
  if (level->is_scaled) {
    hx_operator_run(level->op, HX_APPLY, false, in, out);
    return;
  }
  hx_scratch s = hx_level_scratch(level);
  void *result = take_for_operator(&s, level);
  if (level->op->precision == HX_F64) {
    void *widened = take_for_operator(&s, level);
    HX_RUN(s.device, HX_F32, convert, &(hx_convert_job){level->shape.length, 1, false, true, in, widened});
    in = widened;
  }
  hx_operator_run(level->op, HX_APPLY, false, in, result);
  from_operator(level, result, out);
}

void hx_level_diagonal(hx_scratch s, hx_level *level, void *out) {
  void *result = level->is_scaled ? out : take_for_operator(&s, level);
  if (!hx_agree(level->context->call)) return;
  hx_operator_run_diagonal(level->op, result);
  if (!level->is_scaled) from_operator(level, result, out);
}

// ---- Transfers

static void scatter(hx_scratch s, const hx_level *level, const void *local, bool alike, void *out) {
  hx_scatter_job job = hx_restriction_scatter_job(hx_level_restriction(level), level->components);
  if (alike) job.local_stride = 0;
  job.local = local;
  job.out = out;
  hx_restriction_run_scatter(s, hx_level_restriction(level), job);
}

void hx_level_assemble(hx_scratch s, const hx_level *level, const void *local, void *out) {
  scatter(s, level, local, true, out);
}

static void *take_local(hx_scratch *s, const hx_level *level) {
  return hx_take(s, level->components * hx_restriction_entries(hx_level_restriction(level)));
}

// out = E' (interpolation) E in, from a level to the next or back.
static void cross(hx_level *level, bool downwards, const void *in, void *out) {
  hx_scratch s = hx_level_scratch(level);
  const hx_restriction *from = hx_level_restriction(downwards ? level : level->next);
  hx_basis_job job =
      hx_packed_basis_job(&level->interpolation->tensor[HX_F32], level->components, from->elements);
  void *fine = take_local(&s, level), *coarse = take_local(&s, level->next);
  hx_restriction_run_gather(
      s, from, hx_all_elements(from),
      (hx_gather_job){.components = job.components, .in = in, .out = downwards ? fine : coarse});
  job.transpose = downwards;
  job.in = downwards ? fine : coarse;
  job.out = downwards ? coarse : fine;
  hx_run_basis(s, &job);
  scatter(s, downwards ? level->next : level, job.out, false, out);
}

void hx_level_restrict(hx_level *level) {
  hx_level_map(level, HX_MAP_MULTIPLY, level->op ? level->scaled_weights : level->weights, level->residual,
               level->interpolation ? level->spare : level->next->residual);
  if (level->interpolation) cross(level, true, level->spare, level->next->residual);
}

void hx_level_prolong(hx_level *level, void *out) {
  if (level->interpolation) {
    cross(level, false, level->next->solution, out);
    hx_level_map(level, HX_MAP_MULTIPLY, level->weights, out, out);
  } else {
    hx_level_map(level, HX_MAP_COPY, level->next->solution, NULL, out);
  }
}
