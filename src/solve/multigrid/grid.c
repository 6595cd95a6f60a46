#include "solve/multigrid/grid.h"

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

typedef struct {
  const hx_restriction *fine;
  int cells, each;   // the new elements in an old one, and their nodes
  const int *places; // [each]: in the old element
  int32_t *offsets;
  int64_t *elements; // their global numbers; may be NULL
} choice;

static void choose_part(const void *argument, hx_part part) {
  const choice job = *(const choice *)argument;
  for (int64_t e = part.first; e < part.end; e++) {
    const int32_t *old = job.fine->offsets + e * job.fine->element_nodes;
    for (int k = 0; k < job.each; k++) job.offsets[e * job.each + k] = old[job.places[k]];
    for (int cell = 0; job.elements && cell < job.cells; cell++)
      job.elements[e * job.cells + cell] = hx_global_element(job.fine, e) * job.cells + cell;
  }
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
  hx_host_run(call->context, (hx_loop){.items = fine->elements, .weight = each}, choose_part,
              &(choice){fine, cells, each, places, offsets, numbers});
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

typedef struct {
  const int32_t *chosen;
  int32_t *numbers, *offsets;
  int64_t *counts; // [part]: its chosen nodes, and then the first of their numbers
} renumbering;

static void mark_chosen(const void *argument, hx_part part) {
  const renumbering job = *(const renumbering *)argument;
  for (int64_t i = part.first; i < part.end; i++)
    __atomic_store_n(&job.numbers[job.chosen[i]], 1, __ATOMIC_RELAXED);
}

static void count_marks(const void *argument, hx_part part) {
  const renumbering job = *(const renumbering *)argument;
  int64_t count = 0;
  for (int64_t node = part.first; node < part.end; node++) count += job.numbers[node];
  job.counts[part.index] = count;
}

static void number_marks(const void *argument, hx_part part) {
  const renumbering job = *(const renumbering *)argument;
  int32_t next = (int32_t)job.counts[part.index];
  for (int64_t node = part.first; node < part.end; node++)
    job.numbers[node] = job.numbers[node] ? next++ : -1;
}

static void look_up(const void *argument, hx_part part) {
  const renumbering job = *(const renumbering *)argument;
  for (int64_t i = part.first; i < part.end; i++) job.offsets[i] = job.numbers[job.chosen[i]];
}

static hx_loop each_offset(const hx_numbering *n) {
  return (hx_loop){.items = n->elements * n->element_nodes, .weight = 1};
}

// Numbers the chosen ones among `span` nodes, and returns how many they are.
static int64_t number_chosen(hx_call *call, const hx_numbering *n, int64_t span, int32_t *numbers) {
  const renumbering job = {n->offsets, numbers,
                           .counts = hx_call_allocate(call, call->context->threads.count, sizeof(int64_t))};
  const hx_loop nodes = {.items = span, .weight = 1};
  hx_host_run(call->context, each_offset(n), mark_chosen, &job);
  const int parts = hx_host_run(call->context, nodes, count_marks, &job);
  int64_t total = 0;
  for (int part = 0; part < parts; part++) {
    total += job.counts[part];
    job.counts[part] = total - job.counts[part];
  }
  hx_host_run(call->context, nodes, number_marks, &job);
  return total;
}

static int32_t *renumbered(hx_call *call, const hx_numbering *n, int32_t *numbers) {
  const renumbering job = {n->offsets, numbers,
                           .offsets = hx_call_allocate(call, each_offset(n).items, sizeof(int32_t))};
  hx_host_run(call->context, each_offset(n), look_up, &job);
  return job.offsets;
}

// The chosen nodes keep their order, but for what sharing them does to it. If all are chosen, that is
// nothing.
static hx_restriction *number_whole(hx_call *call, const hx_restriction *fine, hx_numbering n,
                                    int32_t *numbers) {
  const int32_t *chosen = n.offsets;
  n.nodes = number_chosen(call, &n, fine->span, numbers);
  n.offsets = renumbered(call, &n, numbers);
  if (fine->sharing && hx_ok(call->report))
    n.global_nodes = name_joints(call, fine->sharing, numbers, n.nodes);
  if (!hx_ok(call->report)) return NULL;
  if (!fine->sharing)
    return hx_restriction_make(call->context,
                               &(hx_restriction_options){n.elements, n.element_nodes, .offsets = n.offsets});
  hx_restriction *whole = hx_restriction_make_shared(call, &n, (hx_restriction_options){0});
  for (int64_t i = 0; whole && i < hx_restriction_entries(whole); i++) numbers[chosen[i]] = whole->offsets[i];
  return whole;
}

static hx_restriction *number_part(hx_call *call, hx_restriction *whole, hx_numbering n, int32_t *numbers) {
  n.offsets = renumbered(call, &n, numbers);
  if (!hx_ok(call->report)) return NULL;
  if (n.element_nodes == whole->element_nodes) return hx_restriction_make_part(whole, &n);
  return hx_restriction_make(call->context, &(hx_restriction_options){n.elements, n.element_nodes, n.offsets,
                                                                      .length = whole->length});
}

typedef struct {
  const hx_grid *grid, *fine;
  const int32_t *numbers;
  int components;
} heritage;

static void inherit_part(const void *argument, hx_part part) {
  const heritage job = *(const heritage *)argument;
  const int64_t nodes = job.grid->restrictions[0]->length,
                stride = job.fine->restrictions[0]->component_stride;
  for (int64_t old = part.first; old < part.end; old++) {
    const int32_t node = job.numbers[old];
    if (node < 0) continue;
    job.grid->origins[node] = (int32_t)old;
    for (int c = 0; job.fine->mask && c < job.components; c++)
      job.grid->mask[c * nodes + node] = job.fine->mask[c * stride + old];
  }
}

static void inherit(const hx_model *model, hx_grid *grid, const hx_grid *fine, const int32_t *numbers) {
  hx_context *context = grid->object.context;
  const int64_t nodes = grid->restrictions[0]->length;
  grid->length = model->components * nodes;
  grid->origins = hx_call_allocate(context->call, nodes, sizeof *grid->origins);
  if (fine->mask) grid->mask = hx_allocate(&context->report, grid->length, sizeof *grid->mask);
  hx_host_run(context, (hx_loop){.items = fine->restrictions[0]->span, .weight = 1}, inherit_part,
              &(heritage){grid, fine, numbers, model->components});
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
