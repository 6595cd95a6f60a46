// The diagonal of an operator: each element's share, local[component][element][node], then the ordered sum.
//
// An element's share for a row is the sum of the entries of its matrix whose column is the same entry of the
// vector. Mostly that is A_ii alone, which a tensor basis gives by sum factorisation.
#include "core/assembly/matrices.h"
#include "core/vector/vector.h"

// For each row of a batch's matrices, the columns that are the same entry of the vector, in order.
typedef struct {
  int32_t *starts; // [element * rows + 1]
  int32_t *columns;
} matches;

// Counts them if there are no columns. first_column is zeroed scratch as long as the vector.
static void list_matches(hx_block block, hx_batch batch, int32_t *first_column, int32_t *next_column,
                         matches m) {
  const hx_component in = block.of[HX_IN], out = block.of[HX_OUT];
  const int rows = hx_field_nodes(out.field), columns = hx_field_nodes(in.field);
  int32_t row = 0, found = 0;
  for (int64_t e = batch.first; e < batch.first + batch.count; e++) {
    for (int j = columns; j > 0; j--) { // the columns of each entry become a list, numbered from 1
      int32_t *first = &first_column[hx_entry_of(in, e * columns + j - 1)];
      next_column[j] = *first;
      *first = j;
    }
    for (int i = 0; i < rows; i++, m.starts[++row] = found)
      for (int j = first_column[hx_entry_of(out, e * rows + i)]; j; j = next_column[j], found++)
        if (m.columns) m.columns[found] = j - 1;
    for (int j = 0; j < columns; j++) first_column[hx_entry_of(in, e * columns + j)] = 0;
  }
}

// Both arrays are for hx_free. There are no columns if nothing matches, or after a failure.
static matches find_matches(hx_report *report, hx_block block, hx_batch batch, int32_t *first_column) {
  const int64_t rows = batch.count * hx_field_nodes(block.of[HX_OUT].field);
  int32_t *next_column = hx_allocate(report, hx_field_nodes(block.of[HX_IN].field) + 1, sizeof *next_column);
  matches m = {.starts = next_column ? hx_allocate(report, rows + 1, sizeof *m.starts) : NULL};
  if (m.starts) list_matches(block, batch, first_column, next_column, m);
  if (m.starts && m.starts[rows]) m.columns = hx_allocate(report, m.starts[rows], sizeof *m.columns);
  if (m.columns) list_matches(block, batch, first_column, next_column, m);
  hx_free(next_column);
  return m;
}

// Where the diagonal does not factorise, local += the matching entries of the oriented matrices.
static void add_matches(hx_scratch s, hx_block block, hx_batch batch, matches m, void *local) {
  const int64_t rows = batch.count * hx_field_nodes(block.of[HX_OUT].field);
  int32_t *slots = m.columns; // in their place
  for (int32_t row = 0; row < rows; row++)
    for (int32_t k = m.starts[row]; k < m.starts[row + 1]; k++)
      slots[k] += row * hx_field_nodes(block.of[HX_IN].field);
  hx_node_map map = {rows, NULL, hx_device_clone(s.device, m.starts, rows + 1, sizeof *m.starts),
                     hx_device_clone(s.device, slots, m.starts[rows], sizeof *slots)};
  void *matrices = hx_take(&s, batch.count * hx_block_size(block));
  hx_block_matrices(s, block, batch, matrices, hx_block_size(block));
  HX_RUN(s.device, s.precision, scatter,
         &(hx_scatter_job){map, .components = 1, .add = true, .local = matrices, .out = local});
  hx_node_map_release(s.device, &map);
}

// Twins are the local nodes of an element that are one node. Numbers each element's sets of them from 1,
// leaves 0 at the other nodes, and returns the most sets in an element.
static int number_twins(matches m, int64_t elements, int nodes, int32_t *set) {
  int most = 0;
  for (int64_t e = 0; e < elements; e++)
    for (int l = 0, sets = 0; l < nodes; l++) {
      const int32_t *starts = &m.starts[e * nodes + l], first = m.columns[*starts];
      if (starts[1] - starts[0] > 1) set[e * nodes + l] = first == l ? ++sets : set[e * nodes + first];
      if (sets > most) most = sets;
    }
  return most;
}

// For a D with a built-in pattern, a twin's share becomes its row times the indicator of its set.
static void couple_twins(hx_scratch s, hx_term *term, hx_batch batch, matches m, void *local) {
  const int nodes = hx_field_nodes(term->side->field);
  const int64_t length = batch.count * nodes;
  int32_t *set = hx_allocate(s.device->report, length, sizeof *set);
  bool *in_set = hx_allocate(s.device->report, length, sizeof *in_set), *mask = hx_take_bytes(&s, length);
  void *indicator = hx_take(&s, length), *rows = hx_take(&s, length);
  const hx_factors factors = hx_term_factors(&s, term, batch);
  const int sets = set && in_set ? number_twins(m, batch.count, nodes, set) : 0;
  for (int current = 1; current <= sets; current++) {
    for (int64_t i = 0; i < length; i++) in_set[i] = set[i] == current;
    hx_device_copy(s.device, HX_TO_DEVICE, mask, in_set, (size_t)length);
    HX_RUN(s.device, s.precision, map, &(hx_map_job){HX_MAP_COPY, length, .out = indicator});
    HX_RUN(s.device, s.precision, map,
           &(hx_map_job){HX_MAP_SELECT, length, 1, mask, .b = indicator, .out = indicator});
    hx_compose_elements(s, term, false, batch, factors, &indicator, &rows);
    HX_RUN(s.device, s.precision, map,
           &(hx_map_job){HX_MAP_SELECT, length, .mask = mask, .a = rows, .b = local, .out = local});
  }
  hx_free(in_set);
  hx_free(set);
}

// Whether the diagonals of B' D B have pair tables, and need at most their twins. Signs cancel there.
static bool factorises(hx_block block) {
  const hx_field *in = block.of[HX_IN].field, *out = block.of[HX_OUT].field;
  const hx_restriction *r = in->restriction;
  return hx_term_is_built_in(block.term) ||
         (r == out->restriction && block.of[HX_IN].start == block.of[HX_OUT].start &&
          hx_field_is_tensor(in) && in->basis == out->basis && !r->orientation.tridiagonal && !r->repeats);
}

static void sum_factorise(hx_scratch s, hx_block block, hx_batch batch, void *local) {
  const hx_tensor *tensor = hx_basis_tensor(block.of->field->basis, s.precision);
  const hx_matrices_job job = hx_matrices_job_of(&s, block, batch);
  if (tensor) hx_compose_diagonals(s, &job, !tensor->interpolation.host, local);
}

static void write_share(hx_scratch s, hx_block block, void *local) {
  const hx_field *out = block.of[HX_OUT].field;
  const bool factorised = factorises(block);
  int32_t *first_column = !factorised || out->restriction->repeats
                              ? hx_allocate(s.device->report, block.term->side->length, sizeof *first_column)
                              : NULL;
  const int nodes = hx_field_nodes(out), widest = nodes > block.term->points ? nodes : block.term->points;
  const int64_t size = factorised ? widest : hx_block_size(block), factors = hx_factors_size(block.term);
  HX_EACH_BATCH (batch, s.device, block.term->elements, size > factors ? size : factors) {
    void *share = hx_at(local, s.precision, batch.first * nodes);
    const matches m =
        first_column ? find_matches(s.device->report, block, batch, first_column) : (matches){0};
    if (factorised) sum_factorise(s, block, batch, share);
    if (m.columns && factorised) couple_twins(s, block.term, batch, m, share);
    else if (m.columns) add_matches(s, block, batch, m, share);
    hx_free(m.columns);
    hx_free(m.starts);
  }
  hx_free(first_column);
}

// Whether a row and a column of the block could be the same entry of the vector.
static bool may_cross_diagonal(hx_block block) {
  const hx_component in = block.of[HX_IN], out = block.of[HX_OUT];
  if (hx_term_has_one_restriction(block.term)) return in.index == out.index;
  return in.start < out.start + out.field->restriction->span &&
         out.start < in.start + in.field->restriction->span;
}

// out (+)= the diagonal's rows in one field, whose first component is number `first` of the output.
static void add_field(hx_scratch s, hx_term *term, const hx_field *field, int first, const int *partners,
                      bool add, void *out) {
  const bool alike = term->shared && hx_term_has_one_restriction(term) && !partners;
  const int distinct = alike ? 1 : field->components;
  const int64_t entries = hx_restriction_entries(field->restriction);
  void *local = hx_take(&s, distinct * entries);
  HX_RUN(s.device, s.precision, map, &(hx_map_job){HX_MAP_COPY, distinct * entries, .out = local});
  for (int c = 0; c < distinct; c++)
    for (int in = 0; in < term->side[HX_IN].components; in++) {
      hx_block block = hx_block_of(term, first + c, in);
      if (partners) block.of[HX_IN].start = block.of[HX_OUT].start; // so that entries match by their nodes
      if ((partners ? in == partners[first + c] : may_cross_diagonal(block)) && hx_block_is_declared(block))
        write_share(s, block, hx_at(local, s.precision, c * entries));
    }
  hx_scatter_job sum = hx_restriction_scatter_job(field->restriction, field->components);
  sum.local_stride = alike ? 0 : entries;
  sum.add = add;
  sum.local = local;
  sum.out = hx_at(out, s.precision, field->start);
  hx_restriction_run_scatter(s, field->restriction, sum);
}

void hx_operator_run_pairs(hx_operator *op, const int *partners, void *out) {
  hx_arena arena = {.device = op->arena.device}; // its own, so that none of it stays
  const hx_scratch s = hx_scratch_of(&arena, op->precision);
  for (int n = 0; n < op->count; n++) {
    const hx_field_list *fields = &op->terms[n]->side[HX_OUT];
    for (int f = 0, first = 0; f < fields->count; first += fields->field[f++].components)
      add_field(s, op->terms[n], &fields->field[f], first, partners, n > 0, out);
  }
  hx_arena_clear(&arena);
}

void hx_operator_run_diagonal(hx_operator *op, void *out) {
  hx_operator_run_pairs(op, NULL, out);
  if (op->mask)
    HX_RUN(op->arena.device, op->precision, map,
           &(hx_map_job){HX_MAP_SELECT, op->rows, 1, op->mask, .b = out, .out = out});
}

hx_status hx_operator_diagonal(hx_operator *op, hx_vector *diagonal) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(op, diagonal), __func__) && HX_GIVEN(call.report, op) &&
      hx_check_square(op) && hx_check_vector(call.context, diagonal, "diagonal", op->precision, op->rows) &&
      hx_agree(&call))
    hx_operator_run_diagonal(op, hx_output(diagonal));
  return hx_end(&call);
}
