#include "solve/multigrid/grid.h"
#include "core/element/compose.h"
#include "core/element/tables.h"

static void destroy(void *object) {
  hx_grid *grid = object;
  for (int n = 0; n < grid->count; n++) hx_release(grid->restrictions[n]);
  hx_free(grid->mask);
}

static hx_grid *make_grid(const hx_model *model, int nodes, bool is_refined) {
  const int count = model->op->count;
  hx_grid *grid =
      hx_object_create(model->op->object.context, sizeof *grid + count * sizeof(hx_restriction *), destroy);
  if (grid) grid->nodes = nodes, grid->is_refined = is_refined, grid->count = count;
  return grid;
}

hx_grid *hx_grid_of(const hx_model *model) {
  hx_context *context = model->op->object.context;
  hx_grid *grid = make_grid(model, hx_model_field(model)->basis->nodes, false);
  if (grid) {
    for (int n = 0; n < grid->count; n++)
      hx_retain(grid->restrictions[n] = hx_term_field(hx_model_term(model, n))->restriction);
    grid->length = model->op->rows;
    if (model->op->mask) grid->mask = hx_allocate(&context->report, grid->length, sizeof *grid->mask);
    if (grid->mask)
      hx_device_copy(context->device, HX_TO_HOST, grid->mask, model->op->mask, (size_t)grid->length);
  }
  return hx_object_finish_together(context->call, grid);
}

// ---- One grid from another

// A coarse node borrows the identity of a fine one. The choice must look the same from both ends of an edge.
static int representative(int fine, int coarse, int i) {
  const int side = 2 * i - (coarse - 1);
  return side < 0 ? i : side > 0 ? i + fine - coarse : fine / 2;
}

// A term's new elements, on the nodes of the fine grid. A face keeps only the cells that touch it.
static hx_numbering choose_nodes(hx_call *call, const hx_grid *grid, const hx_restriction *fine,
                                 const hx_basis *basis, int P) {
  const int d = basis->dimension, size = hx_power(grid->nodes, d);
  const int cells = grid->is_refined ? hx_power(P - 1, d - basis->is_face) : 1, each = cells * size;
  int *places = hx_call_allocate(call, each, sizeof *places);
  int32_t *offsets = hx_call_allocate(call, fine->elements * each, sizeof *offsets);
  int64_t *numbers = fine->sharing ? hx_call_allocate(call, fine->elements * cells, sizeof *numbers) : NULL;
  if (!hx_ok(call->report)) return (hx_numbering){0};
  for (int k = 0; k < each; k++)
    for (int axis = 0, l = k % size, cell = k / size; axis < d; axis++, l /= grid->nodes, cell /= P - 1)
      places[k] += hx_power(P, axis) * (grid->is_refined ? cell % (P - 1) + l % 2
                                                         : representative(P, grid->nodes, l % grid->nodes));
  for (int64_t e = 0; e < fine->elements; e++) {
    for (int k = 0; k < each; k++) offsets[e * each + k] = fine->offsets[e * fine->element_nodes + places[k]];
    for (int cell = 0; numbers && cell < cells; cell++)
      numbers[e * cells + cell] = hx_global_element(fine, e) * cells + cell;
  }
  return (hx_numbering){fine->elements * cells, size, .offsets = offsets, .global_elements = numbers};
}

// Only a joint can be another rank's too.
static int64_t *name_joints(hx_call *call, const hx_sharing *fine, const int32_t *numbers, int64_t nodes) {
  int64_t *names = hx_call_allocate(call, nodes, sizeof *names);
  for (int64_t node = 0; names && node < nodes; node++) names[node] = -1;
  for (int64_t row = 0; names && row < fine->exchange.map.rows; row++) {
    const int32_t joint = fine->joints[row];
    if (numbers[joint] >= 0) names[numbers[joint]] = hx_global_node(fine, hx_rank(call->context), joint);
  }
  return names;
}

static int32_t *renumbered(hx_call *call, const hx_numbering *n, const int32_t *numbers) {
  int32_t *offsets = hx_call_allocate(call, n->elements * n->element_nodes, sizeof *offsets);
  for (int64_t i = 0; offsets && i < n->elements * n->element_nodes; i++) offsets[i] = numbers[n->offsets[i]];
  return offsets;
}

// The chosen nodes keep their order, but for what sharing them does to it. If all are chosen, that is
// nothing.
static hx_restriction *number_whole(hx_call *call, const hx_restriction *fine, hx_numbering n,
                                    int32_t *numbers) {
  const int32_t *chosen = n.offsets;
  for (int64_t i = 0; i < n.elements * n.element_nodes; i++) numbers[chosen[i]] = 1;
  for (int64_t node = 0; node < fine->span; node++) numbers[node] = numbers[node] ? (int32_t)n.nodes++ : -1;
  n.offsets = renumbered(call, &n, numbers);
  if (fine->sharing) n.global_nodes = name_joints(call, fine->sharing, numbers, n.nodes);
  if (!hx_ok(call->report)) return NULL;
  if (!fine->sharing)
    return hx_restriction_make(call->context,
                               &(hx_restriction_options){n.elements, n.element_nodes, .offsets = n.offsets});
  hx_restriction *whole = hx_restriction_make_shared(call, &n, (hx_restriction_options){0});
  for (int64_t i = 0; whole && i < hx_restriction_entries(whole); i++) numbers[chosen[i]] = whole->offsets[i];
  return whole;
}

static hx_restriction *number_part(hx_call *call, hx_restriction *whole, hx_numbering n,
                                   const int32_t *numbers) {
  n.offsets = renumbered(call, &n, numbers);
  if (!n.offsets) return NULL;
  if (n.element_nodes == whole->element_nodes) return hx_restriction_make_part(whole, &n);
  return hx_restriction_make(call->context, &(hx_restriction_options){n.elements, n.element_nodes, n.offsets,
                                                                      .length = whole->length});
}

static void inherit(const hx_model *model, hx_grid *grid, const hx_grid *fine, const int32_t *numbers) {
  const int64_t nodes = grid->restrictions[0]->length, stride = fine->restrictions[0]->component_stride;
  grid->length = model->components * nodes;
  grid->origins = hx_call_allocate(grid->object.context->call, nodes, sizeof *grid->origins);
  if (!grid->origins) return;
  for (int32_t node = 0; node < fine->restrictions[0]->span; node++)
    if (numbers[node] >= 0) grid->origins[numbers[node]] = node;
  if (!fine->mask) return;
  grid->mask = hx_allocate(&grid->object.context->report, grid->length, sizeof *grid->mask);
  for (int c = 0; grid->mask && c < model->components; c++)
    for (int64_t node = 0; node < nodes; node++)
      grid->mask[c * nodes + node] = fine->mask[c * stride + grid->origins[node]];
}

static hx_grid *derive(const hx_model *model, const hx_grid *fine, int nodes, bool is_refined) {
  hx_call *call = fine->object.context->call;
  hx_grid *grid = make_grid(model, nodes, is_refined);
  int32_t *numbers =
      hx_call_allocate(call, fine->restrictions[0]->span, sizeof *numbers); // of the fine nodes here, or -1
  for (int n = 0; n < fine->count && grid && hx_ok(call->report); n++) {
    const hx_restriction *r = fine->restrictions[n];
    if (n > 0 && r == fine->restrictions[0]) {
      hx_retain(grid->restrictions[n] = grid->restrictions[0]);
      continue;
    }
    const hx_numbering chosen =
        choose_nodes(call, grid, r, hx_model_basis(model, hx_model_term(model, n)), fine->nodes);
    if (hx_ok(call->report))
      grid->restrictions[n] = n ? number_part(call, grid->restrictions[0], chosen, numbers)
                                : number_whole(call, r, chosen, numbers);
  }
  if (grid && hx_ok(call->report)) inherit(model, grid, fine, numbers);
  return hx_object_finish_together(call, grid);
}

hx_grid *hx_grid_coarsen(const hx_model *model, const hx_grid *fine, int nodes) {
  return derive(model, fine, nodes, false);
}
hx_grid *hx_grid_refine(const hx_model *model, const hx_grid *fine) { return derive(model, fine, 2, true); }

// ---- The operator

hx_operator *hx_grid_operator(const hx_model *model, const hx_grid *grid, hx_coarsening how) {
  hx_call *call = grid->object.context->call;
  hx_term **terms = hx_call_allocate(call, grid->count, sizeof(hx_term *));
  how.dimension = model->dimension;
  how.nodes = grid->nodes;
  how.is_refined = grid->is_refined;
  for (int n = 0; terms && n < grid->count; n++) {
    hx_term *term = hx_model_term(model, n);
    if (how.precision == HX_F64 && term->precision == HX_F64 && !how.is_wide &&
        grid->restrictions[n] == hx_term_field(term)->restriction)
      hx_retain(terms[n] = term);
    else terms[n] = hx_term_coarser(term, grid->restrictions[n], how);
  }
  hx_operator *op = terms && hx_ok(call->report) ? hx_operator_of(grid->count, terms) : NULL;
  for (int n = 0; terms && n < grid->count; n++) hx_release(terms[n]);
  return op;
}

void hx_grid_follow(const hx_model *model, const hx_grid *grid, hx_operator *op, double scale) {
  for (int n = 0; op && n < op->count; n++)
    if (op->terms[n] != hx_model_term(model, n))
      hx_term_follow(op->terms[n], hx_model_term(model, n), grid->is_refined, scale);
}

// ---- Rotations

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
