// The problem at degree 1. Every rank gets all elements, by ascending global number, numbers the vertices as
// they first occur, and assembles the same matrix.
#include "solve/multigrid/model.h"

#include <stdlib.h>

typedef struct {
  int64_t element; // global
  int32_t place;   // among the ranks' elements, end to end
} arrival;

static int by_element(const void *a, const void *b) {
  const int64_t x = ((const arrival *)a)->element, y = ((const arrival *)b)->element;
  return (x > y) - (x < y);
}

static hx_gathering plan_gathering(hx_call *call, const hx_restriction *fine) {
  hx_gathering g = {.elements = fine->elements};
  if (!fine->sharing || !hx_divide(call, fine->elements, &g.division, &g.elements)) return g;
  int64_t *numbers = hx_call_allocate(call, g.elements, sizeof *numbers);
  arrival *sorted = hx_call_allocate(call, g.elements, sizeof *sorted);
  g.arrivals = hx_allocate(call->report, g.elements, sizeof *g.arrivals);
  if (!hx_collect(call, fine->sharing->global_elements, sizeof *numbers, g.division, numbers)) return g;
  for (int32_t e = 0; e < g.elements; e++) sorted[e] = (arrival){numbers[e], e};
  qsort(sorted, (size_t)g.elements, sizeof *sorted, by_element);
  for (int32_t e = 0; e < g.elements; e++) g.arrivals[e] = sorted[e].place;
  return g;
}

// All elements' items of `size` bytes, until the call ends.
static const void *of_all(hx_call *call, const hx_gathering *g, const void *own, size_t size) {
  if (!g->arrivals) return own;
  void *all = hx_call_allocate(call, g->elements, size);
  hx_gather_elements(call, g, own, size, all);
  return all;
}

// The fine node at a corner, which is counted through the elements.
static int32_t node_at(const hx_model *model, int64_t corner) {
  const hx_space *space = model->op->space;
  const int d = model->dimension, l = hx_representative(d, space->basis->nodes, 2, (int)(corner % (1 << d)));
  return space->restriction->offsets[(corner >> d) * space->restriction->element_nodes + l];
}

static void number_vertices(const hx_model *model, hx_vertices *v) {
  hx_call *call = model->call;
  const hx_restriction *fine = model->op->space->restriction;
  const int size = 1 << model->dimension;
  hx_gathering *g = &v->gathering;
  int64_t *own_names = hx_call_allocate(call, fine->elements * size, sizeof *own_names);
  for (int64_t i = 0; own_names && i < fine->elements * size; i++)
    own_names[i] = hx_node_name(fine, node_at(model, i));
  hx_numbering n;
  if (!hx_number_by_first_use(call, g->elements, size, of_all(call, g, own_names, size * sizeof *own_names),
                              &n))
    return;
  hx_restriction_options options = {n.elements, size, n.offsets, .length = n.nodes};
  v->corners = hx_restriction_make(call->context, &options);
  if (!g->arrivals) return;
  g->whole = v->corners;
  int32_t *own = hx_call_allocate(call, fine->elements * size, sizeof *own);
  for (int64_t i = 0; own && i < g->elements * size; i++) {
    const int64_t e = g->arrivals[i / size] - g->division.starts[hx_rank(call->context)];
    if (e >= 0 && e < fine->elements) own[e * size + i % size] = n.offsets[i];
  }
  options.elements = fine->elements;
  options.offsets = own;
  v->corners = own ? hx_restriction_make(call->context, &options) : NULL;
}

static double *download(hx_call *call, const void *array, int64_t count) {
  double *host = hx_call_allocate(call, count, sizeof *host);
  hx_device_copy(call->context->device, HX_TO_HOST, host, array, count * sizeof *host);
  return host;
}

static void measure_boxes(hx_scratch s, hx_model *model, const hx_term *term) {
  const int d = model->dimension, pattern = term->physics.pattern;
  const int64_t elements = term->elements;
  const hx_factors factors = hx_term_factors(&s, term, (hx_batch){0, elements});
  const double *planes = download(model->call, factors.planes, hx_planes(pattern, d) * factors.stride);
  model->boxes = hx_call_allocate(model->call, (d + 1) * elements, sizeof *model->boxes);
  for (int r = 0; r <= d && hx_ok(model->call->report); r++) {
    const int mode = r < d ? r + 1 : 0, plane = hx_plane(pattern, d, mode, mode);
    for (int64_t e = 0; plane >= 0 && e < elements; e++) {
      double sum = 0; // of 2^d points, whose weights are 1
      for (int q = 0; q < 1 << d; q++) sum += planes[plane * factors.stride + (e << d) + q];
      model->boxes[e * (d + 1) + r] = (float)(sum / (1 << d));
    }
  }
}

// This rank's, as [element][row][column] on the host.
static const double *element_matrices(hx_model *model, hx_restriction *corners) {
  hx_context *context = model->call->context;
  hx_basis *basis = hx_basis_make_lagrange(context, &(hx_lagrange_options){model->dimension, 2, .points = 2});
  hx_operator *op = hx_model_operator(model, corners, basis, HX_F64);
  hx_release(basis);
  if (!op || !corners) return NULL;
  const hx_scratch s = hx_scratch_of(&op->arena, HX_F64);
  const hx_block block = hx_block_of(op->terms[0], 0, 0);
  const int64_t size = hx_block_size(block), count = corners->elements * size;
  void *matrices = hx_device_allocate(context->device, count, sizeof(double));
  hx_block_matrices(s, block, hx_all_elements(corners), matrices, size);
  const double *host = download(model->call, matrices, count);
  hx_device_release(context->device, matrices);
  measure_boxes(s, model, op->terms[0]);
  hx_release(op);
  return host;
}

// E' (the element matrices) E.
static hx_matrix assemble(hx_report *report, const hx_restriction *whole, const double *matrices) {
  const int64_t size = whole->element_nodes, corners = hx_restriction_entries(whole);
  const hx_matrix gather = hx_matrix_make(report, corners, whole->length, corners);
  const hx_matrix rows = hx_matrix_make(report, corners, whole->length, corners * size);
  for (int32_t i = 0; i < rows.rows; i++) {
    hx_matrix_begin_row(gather, i);
    hx_matrix_put(gather, i, whole->offsets[i], 1);
    hx_matrix_begin_row(rows, i);
    for (int64_t j = 0; j < size; j++)
      hx_matrix_put(rows, i, whole->offsets[i - i % size + j], matrices[i * size + j]);
  }
  const hx_matrix scatter = hx_matrix_transpose(report, gather),
                  sum = hx_matrix_product(report, scatter, rows);
  hx_matrix_free(scatter);
  hx_matrix_free(rows);
  hx_matrix_free(gather);
  return sum;
}

// [component][vertex]
static const bool *mask_vertices(const hx_model *model, const hx_gathering *g, const hx_restriction *whole,
                                 const bool *mask) {
  hx_call *call = model->call;
  const hx_restriction *fine = model->op->space->restriction;
  const int64_t size = whole->element_nodes, components = model->components;
  bool *own = hx_call_allocate(call, fine->elements * size * components, sizeof *own); // [corner][component]
  for (int64_t i = 0; own && mask && i < fine->elements * size * components; i++)
    own[i] = mask[i % components * fine->component_stride + node_at(model, i / components)];
  const bool *all = of_all(call, g, own, size * components * sizeof *own);
  bool *masked = hx_call_allocate(call, components * whole->length, sizeof *masked);
  for (int64_t i = 0; hx_ok(call->report) && i < hx_restriction_entries(whole) * components; i++)
    masked[i % components * whole->length + whole->offsets[i / components]] = all[i];
  return masked;
}

static hx_matrix masked_copies(hx_report *report, hx_matrix a, int64_t components, const bool *masked) {
  const hx_matrix copies =
      hx_matrix_make(report, components * a.rows, components * a.rows, components * hx_matrix_entries(a));
  for (int32_t row = 0; row < copies.rows; row++) {
    const int32_t first = row - row % a.rows;
    hx_matrix_begin_row(copies, row);
    HX_EACH_ENTRY (k, a, row - first)
      if (!masked[row] && !masked[first + a.columns[k]])
        hx_matrix_put(copies, row, first + a.columns[k], a.values[k]);
  }
  return copies;
}

hx_vertices hx_vertices_make(hx_model *model, const bool *mask) {
  hx_call *call = model->call;
  hx_vertices v = {.gathering = plan_gathering(call, model->op->space->restriction)};
  if (hx_ok(call->report)) number_vertices(model, &v);
  const double *own = element_matrices(model, v.corners);
  if (!v.corners || !hx_ok(call->report)) return v;
  const hx_restriction *whole = v.gathering.whole ? v.gathering.whole : v.corners;
  const double *matrices =
      of_all(call, &v.gathering, own, whole->element_nodes * whole->element_nodes * sizeof *own);
  const bool *masked = mask_vertices(model, &v.gathering, whole, mask);
  const hx_matrix scalar = assemble(call->report, whole, matrices);
  v.matrix = masked_copies(call->report, scalar, model->components, masked);
  hx_matrix_free(scalar);
  return v;
}
