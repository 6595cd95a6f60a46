// The rigid rotations of a vector unknown, which cost a solid no energy, and so must reach the coarsest
// level.
#include "core/element/compose.h"
#include "core/element/tables.h"
#include "solve/multigrid/grid.h"

// [dimension][node] on the host, until the call ends: the mean over a node's elements, which no partition
// changes.
static const double *node_coordinates(hx_call *call, hx_space *space, const hx_grid *grid) {
  const hx_restriction *r = grid->restrictions[0];
  const int d = space->basis->dimension;
  const int64_t entries = hx_restriction_entries(r), length = (d + 1) * r->length;
  double positions[HX_MAX_NODES];
  hx_lobatto(grid->nodes, positions, NULL);
  hx_arena arena = {.device = call->context->device};
  hx_scratch s = hx_scratch_of(&arena, HX_F64);
  hx_basis *shape = hx_basis_redirect(space->shape, grid->nodes, positions);
  hx_scatter_job sum = hx_restriction_scatter_job(r, d + 1); // the last component counts the elements
  void *local = hx_take(&s, (d + 1) * entries);
  sum.local = local;
  sum.out = hx_take(&s, length);
  sum.component_stride = r->length;
  if (shape && hx_basis_tensor(shape, HX_F64)) {
    hx_basis_job job = hx_packed_basis_job(&shape->tensor[HX_F64], d, r->elements);
    job.in = hx_space_positions(space, HX_F64);
    job.out = local;
    hx_run_basis(s, &job);
  }
  HX_RUN(s.device, HX_F64, map,
         &(hx_map_job){HX_MAP_COPY, entries, 1, .out = hx_at(local, HX_F64, d * entries)});
  double *x = hx_call_allocate(call, length, sizeof *x);
  if (hx_agree(call)) hx_restriction_run_scatter(s, r, sum);
  hx_device_copy(s.device, HX_TO_HOST, x, sum.out, (size_t)length * sizeof *x);
  for (int64_t i = 0; x && i < d * r->length; i++) x[i] /= x[d * r->length + i % r->length];
  hx_release(shape);
  hx_arena_clear(&arena);
  return x;
}

// The first component of an unknown that has one for each axis, and that some D couples; or -1.
static int find_vector(const hx_model *model) {
  for (int n = 0; n < model->op->count; n++) {
    hx_term *term = hx_model_term(model, n);
    const hx_field_list *fields = &term->side[HX_OUT];
    for (int f = 0, first = 0; f < fields->count; first += fields->field[f++].components)
      if (model->dimension > 1 && fields->field[f].components == model->dimension &&
          hx_block_is_declared(hx_block_of(term, first, first + 1)))
        return first;
  }
  return -1;
}

double *hx_grid_rotations(const hx_model *model, const hx_grid *grid, int *modes) {
  hx_call *call = grid->object.context->call;
  const int d = model->dimension, first = model->space ? find_vector(model) : -1;
  *modes = first < 0 ? 0 : d * (d - 1) / 2;
  if (*modes == 0) return NULL;
  const int64_t nodes = grid->length / model->components;
  const double *x = node_coordinates(call, model->space, grid);
  double *rotations = hx_allocate(call->report, *modes * grid->length, sizeof *rotations);
  for (int i = 0; x && rotations && i < *modes; i++) {
    const int j = (i + 1) % d;
    double *u = rotations + i * grid->length + first * nodes;
    for (int64_t node = 0; node < nodes; node++) {
      u[i * nodes + node] = -x[j * nodes + node];
      u[j * nodes + node] = x[i * nodes + node];
    }
  }
  return rotations;
}
