// The matrix at degree 1. An entry adds its contributions by term, global element and local node, and a row
// lists its columns as they are first met in that order.
//
// Components that no term couples are layers, each with points of its own: [layer][owned node].
#include "solve/multigrid/coarse/points.h"
#include "solve/multigrid/coarse/strips.h"

#include <math.h>

typedef struct {
  const hx_setup *setup;
  const hx_coarse_problem *problem;
  const hx_restriction *whole;
  int layers, size;
  int32_t nodes, owned;
  hx_strips *strips; // [term]

  // Ghost nodes, then the columns of the strips that arrived, stand for points of other ranks.
  int32_t foreign;
  int32_t *places; // [layer][foreign]: in the matrix's halo

  hx_sparse *matrix;
  int32_t *marks;     // [thread][column]: its entry in the row at hand
  const bool *masked; // [point, with ghosts][size]
} assembler;

static int32_t column_of(const assembler *as, int layer, int32_t node) {
  return node < as->owned ? layer * as->owned + node
                          : as->places[(int64_t)layer * as->foreign + node - as->owned];
}

static hx_home point_home(const assembler *as, int layer, hx_home node) {
  const int64_t *first = as->setup->shared ? &as->whole->sharing->first_nodes[node.rank] : NULL;
  return (hx_home){node.rank, layer * (first ? (int32_t)(first[1] - first[0]) : as->owned) + node.node};
}

// Where the problem's vectors have an unknown of one of this rank's points.
static int64_t entry_of(const assembler *as, int32_t point, int i) {
  return (int64_t)(point / as->owned * as->size + i) * as->nodes + point % as->owned;
}

// ---- Points

static bool couples_components(const hx_operator *op) {
  for (int n = 0; n < op->count; n++)
    for (int in = 0; in < op->terms[n]->side[HX_IN].components; in++)
      HX_EACH_COUPLED (out, op->terms[n], in)
        if (out != in && hx_block_is_declared(hx_block_of(op->terms[n], out, in))) return true;
  return false;
}

// A rank with no elements may know none of these numbers.
static int common_count(const assembler *as, int count) {
  return as->setup->shared ? hx_common_count(as->setup->call, as->whole->elements ? count : 0) : count;
}

static void describe_points(assembler *as, hx_points *points) {
  const hx_coarse_problem *problem = as->problem;
  const int components = common_count(as, hx_operator_fields(problem->op, HX_OUT)->components);
  const bool coupled = common_count(as, couples_components(problem->op));
  as->layers = coupled ? 1 : components;
  as->size = coupled ? components : 1;
  *points = (hx_points){.count = as->layers * as->owned,
                        .size = as->size,
                        .constants = as->size,
                        .modes = coupled ? common_count(as, problem->modes) : 0};
  if (!hx_points_reserve(as->setup, points)) return;

  // Only a joint's first element may be another than the first here.
  const hx_restriction *r = as->whole;
  for (int32_t node = 0; node < as->owned; node++) points->names[node] = (hx_key){-1, node};
  for (int64_t e = r->elements - 1; e >= 0; e--)
    for (int32_t l = (int32_t)r->element_nodes - 1; l >= 0; l--) {
      const int32_t node = r->offsets[e * r->element_nodes + l];
      if (node < as->owned) points->names[node] = (hx_key){hx_global_element(r, e), l};
    }
  for (int64_t row = 0; r->sharing && row < r->sharing->exchange.map.rows; row++)
    if (r->sharing->joints[row] < as->owned)
      points->names[r->sharing->joints[row]] = r->sharing->first_keys[row];
  for (int32_t p = as->owned; p < points->count; p++) {
    points->names[p] = points->names[p - as->owned];
    points->names[p].node += (int32_t)r->element_nodes;
  }

  double *next = points->near_null;
  for (int32_t p = 0; points->modes && p < points->count; p++)
    for (int c = 0; c < components; c++)
      for (int64_t m = 0; m < points->modes; m++)
        *next++ = problem->near_null[m * components * as->nodes + entry_of(as, p, c)];
}

// ---- The pattern

static hx_halo find_ghosts(assembler *as) {
  const hx_setup *setup = as->setup;
  int64_t most = as->nodes - as->owned;
  for (int n = 0; n < as->problem->op->count; n++)
    most += (int64_t)as->strips[n].arrived * as->strips[n].width;
  hx_home *homes = hx_call_allocate(setup->call, as->layers * most, sizeof *homes);
  as->places = hx_call_allocate(setup->call, as->layers * most, sizeof *as->places);
  if (!homes || !as->places || !as->layers) return (hx_halo){.rank = setup->rank};
  for (int32_t node = as->owned; node < as->nodes; node++)
    homes[as->foreign++] = hx_node_home(setup, as->whole, node);
  for (const hx_strips *s = as->strips; s < as->strips + as->problem->op->count; s++)
    for (int64_t i = 0; i < (int64_t)s->arrived * s->width; i++) {
      const bool is_own = s->homes[i].rank == setup->rank;
      s->columns[i] = is_own ? s->homes[i].node : as->owned + as->foreign;
      if (!is_own) homes[as->foreign++] = s->homes[i];
    }
  const int64_t count = (int64_t)as->layers * as->foreign;
  for (int64_t i = as->foreign; i < count; i++)
    homes[i] = point_home(as, (int)(i / as->foreign), homes[i % as->foreign]);
  const hx_halo halo = hx_halo_make(setup, as->layers * as->owned, homes, count);
  for (int64_t i = 0; i < count && hx_ok(setup->report); i++) as->places[i] = hx_halo_place(&halo, homes[i]);
  return halo;
}

static int32_t list_columns(const void *job, hx_sparse_row r) {
  const assembler as = *(const assembler *)job;
  const int layer = r.row / as.owned;
  for (const hx_strips *s = as.strips; s < as.strips + as.problem->op->count; s++) {
    const hx_range range = s->ranges[r.row % as.owned];
    for (int32_t k = range.first; k < range.end; k++) {
      const int32_t *columns = hx_strip_columns(s, s->slots[k]), *end = columns + s->width;
      while (columns < end) hx_row_visit(&r, column_of(&as, layer, *columns++), 0);
    }
  }
  return r.end;
}

// ---- The values

typedef struct {
  const assembler *as;
  const hx_strips *strips;
  const hx_strip_values *batch;
} addition;

// Adds the strips of a range that are in the batch to a row.
static void add_to_row(const addition *job, int32_t *marks, int layer, int32_t node, hx_range range) {
  const assembler *as = job->as;
  const hx_strips *s = job->strips;
  const hx_strip_values *batch = job->batch;
  const int pairs = as->size * as->size;
  HX_EACH_BLOCK (k, as->matrix, layer * as->owned + node) marks[as->matrix->columns[k]] = k * pairs;
  for (int32_t k = range.first; k < range.end && s->slots[k] < batch->slots.end; k++) {
    const int32_t *columns = hx_strip_columns(s, s->slots[k]);
    const double *strip = batch->values + (s->slots[k] - batch->slots.first) * batch->stride;
    for (int pair = 0; pair < pairs; pair++) {
      const int64_t offset = batch->offsets[layer * pairs + pair];
      for (int j = 0; offset >= 0 && j < s->width; j++)
        as->matrix->values[marks[column_of(as, layer, columns[j])] + pair] += strip[offset + j];
    }
  }
}

// Whoever has a node's first strip in the batch adds all of them, so no two threads meet in a row.
static void add_strips(const void *argument, hx_part part) {
  const addition *job = argument;
  const hx_strips *s = job->strips;
  const int32_t first = job->batch->slots.first;
  int32_t *marks = job->as->marks + (int64_t)part.index * hx_halo_length(&job->as->matrix->halo);
  for (int64_t i = part.first; i < part.end; i++) {
    const int32_t node = job->batch->nodes[i];
    hx_range range = s->ranges[node];
    while (range.first < range.end && s->slots[range.first] < first) range.first++;
    if (range.first == range.end || s->slots[range.first] != first + i) continue;
    for (int layer = 0; layer < job->as->layers; layer++) add_to_row(job, marks, layer, node, range);
  }
}

static void add_batch(const void *job, const hx_strips *strips, const hx_strip_values *batch) {
  const assembler *as = job;
  hx_host_run(as->setup->context,
              (hx_loop){.items = batch->slots.end - batch->slots.first, .weight = strips->width}, add_strips,
              &(addition){as, strips, batch});
}

static void scale_and_mask(const void *job, hx_part part) {
  const assembler *as = job;
  const int n = as->size;
  const double factor = ldexp(1, -as->problem->exponent);
  for (int64_t row = part.first; row < part.end; row++)
    HX_EACH_BLOCK (k, as->matrix, row) {
      const bool *columns = as->masked + (int64_t)as->matrix->columns[k] * n;
      double *value = hx_sparse_block(as->matrix, k);
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++, value++)
          *value = (as->masked[row * n + i] || columns[j]) ? 0 : factor * *value;
    }
}

static void assemble(assembler *as) {
  const hx_setup *setup = as->setup;
  const hx_operator *op = as->problem->op;
  hx_sparse *a = as->matrix;
  as->strips = hx_call_allocate(setup->call, op->count, sizeof *as->strips);
  for (int n = 0; as->strips && n < op->count && hx_ok(setup->report); n++)
    as->strips[n] = hx_strips_make(setup, op->terms[n]);
  if (!as->strips || !hx_ok(setup->report)) return;
  *a = (hx_sparse){as->layers * as->owned, as->size, as->size, .halo = find_ghosts(as)};
  hx_sparse_build(setup, a, as->whole->element_nodes * as->whole->element_nodes, list_columns, as);
  as->marks = hx_call_allocate(setup->call, (int64_t)setup->context->threads.count * hx_halo_length(&a->halo),
                               sizeof *as->marks);
  for (int n = 0; n < op->count && as->layers && hx_ok(setup->report); n++)
    hx_strips_evaluate(setup, &as->strips[n], as->layers, as->size, add_batch, as);
  hx_sparse_connect(setup, a);

  bool *masked = hx_call_allocate(setup->call, (int64_t)a->rows * as->size, sizeof *masked);
  for (int32_t p = 0; masked && as->problem->mask && p < a->rows; p++)
    for (int i = 0; i < as->size; i++)
      masked[(int64_t)p * as->size + i] = as->problem->mask[entry_of(as, p, i)];
  as->masked = hx_halo_spread(setup, &a->halo, masked, as->size * sizeof *masked);
  hx_host_run(setup->context, hx_sparse_loop(a), scale_and_mask, as);
}

// ---- The ways in and out, whose blocks are identities

static int32_t visit_identity(const assembler *as, hx_sparse_row r, int32_t column) {
  double *block = hx_row_visit(&r, column, (int64_t)as->size * as->size);
  for (int i = 0; block && i < as->size; i++) block[i * as->size + i] = 1;
  return r.end;
}

static int32_t enter_row(const void *job, hx_sparse_row r) {
  return visit_identity(job, r, (int32_t)entry_of(job, r.row, 0));
}

static int32_t exit_row(const void *job, hx_sparse_row r) {
  const assembler *as = job;
  const hx_home node = hx_node_home(as->setup, as->whole, r.row % as->nodes);
  return visit_identity(as, r, hx_halo_place(&as->matrix->halo, point_home(as, r.row / as->nodes, node)));
}

static void find_ways(assembler *as, hx_assembly *made) {
  const hx_setup *setup = as->setup;
  const int32_t points = made->points.count, all = as->layers * as->nodes, ghosts = as->nodes - as->owned;
  made->entry = (hx_sparse){points, as->size, as->size, .halo = hx_halo_make(setup, all, NULL, 0)};
  hx_sparse_build(setup, &made->entry, 1, enter_row, as);

  hx_home *homes = hx_call_allocate(setup->call, all - points, sizeof *homes);
  for (int layer = 0; homes && layer < as->layers; layer++)
    for (int32_t i = 0; i < ghosts; i++)
      homes[layer * ghosts + i] = point_home(as, layer, hx_node_home(setup, as->whole, as->owned + i));
  made->exit = (hx_sparse){all, as->size, as->size, .halo = hx_halo_make(setup, points, homes, all - points)};
  as->matrix = &made->exit;
  hx_sparse_build(setup, &made->exit, 1, exit_row, as);
  hx_halo_connect(setup, &made->exit.halo);
}

hx_assembly hx_assemble_points(const hx_setup *setup, const hx_coarse_problem *problem) {
  const hx_restriction *r = hx_operator_field(problem->op)->restriction;
  hx_assembly made = {0};
  assembler as = {
      .setup = setup, .problem = problem, .whole = r->whole ? r->whole : r, .matrix = &made.matrix};
  as.nodes = (int32_t)(r->length / r->components);
  as.owned = as.nodes - (int32_t)hx_restriction_ghosts(r);
  describe_points(&as, &made.points);
  assemble(&as);
  hx_points_measure(setup, &made.points, &made.matrix);
  find_ways(&as, &made);
  return made;
}
