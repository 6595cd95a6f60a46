// The diagonal of an operator: each element's share, local[component][element][node], then the ordered sum.
//
// An element's share for a row is the sum of the entries of its matrix whose column is the same entry of the
// vector. Mostly that is A_ii alone, which a tensor basis gives by sum factorisation, and a dense one by the
// kernel `diagonal`.
#include "core/assembly/matrices.h"
#include "core/vector/vector.h"

// ---- Blocks that do not factorise

static hx_diagonal_job matches_of(hx_block block, hx_batch batch, hx_matrices_job a) {
  const hx_component in = block.of[HX_IN], out = block.of[HX_OUT];
  const hx_restriction *columns = in.field->restriction, *rows = out.field->restriction;
  if (rows == columns && in.start == out.start && !rows->repeats) return (hx_diagonal_job){.a = a};
  return (hx_diagonal_job){a, .row_offsets = rows->device_offsets + batch.first * rows->element_nodes,
                           .column_offsets = columns->device_offsets + batch.first * columns->element_nodes,
                           .shift = out.start - in.start};
}

// The entries of tensor bases have the bits of sum factorisation, so they come from whole matrices.
static void add_from_matrices(hx_scratch s, hx_diagonal_job job) {
  hx_matrices_job whole = job.a;
  whole.out_stride = (int64_t)whole.out_orientation.nodes * whole.in_orientation.nodes;
  job.matrices = whole.out = hx_take(&s, whole.elements * whole.out_stride);
  hx_run_matrices(s, &whole);
  HX_RUN(s.device, s.precision, diagonal, &job);
}

static void add_matches(hx_scratch s, hx_block block, hx_batch batch, const hx_matrices_job *a) {
  if (a->dimension == 0) {
    const hx_diagonal_job job = matches_of(block, batch, *a);
    hx_note_strategy(s.device, "composed");
    HX_RUN(s.device, s.precision, diagonal, &job);
    return;
  }
  HX_EACH_BATCH (b, s.device, batch.count, hx_block_size(block))
    add_from_matrices(s, matches_of(block, (hx_batch){batch.first + b.first, b.count},
                                    hx_matrices_part(a, s.precision, b)));
}

// ---- Blocks that factorise

// Twins are the local nodes of an element that are one node. Numbers each element's sets of them from 1,
// leaves 0 at the other nodes, and returns the most sets in an element. first_use[offset] is and stays 0.
static int number_twins(const hx_restriction *r, hx_batch batch, int32_t *first_use, int32_t *set) {
  const int nodes = (int)r->element_nodes;
  int most = 0;
  for (int64_t e = 0; e < batch.count; e++, set += nodes) {
    const int32_t *offsets = r->offsets + (batch.first + e) * nodes;
    int sets = 0;
    for (int l = 0; l < nodes; l++) {
      int32_t *first = &first_use[offsets[l]]; // counted from 1
      if (!*first) *first = l + 1;
      else if (set[*first - 1]) set[l] = set[*first - 1];
      else set[l] = set[*first - 1] = ++sets;
    }
    for (int l = 0; l < nodes; l++) first_use[offsets[l]] = 0;
    if (sets > most) most = sets;
  }
  return most;
}

// For a D with a built-in pattern, a twin's share becomes its row times the indicator of its set.
static void couple_twins(hx_scratch s, hx_term *term, hx_batch batch, hx_factors factors, int32_t *first_use,
                         void *local) {
  const int nodes = hx_field_nodes(term->side->field);
  const int64_t length = batch.count * nodes;
  int32_t *set = hx_allocate(s.device->report, length, sizeof *set);
  bool *in_set = hx_allocate(s.device->report, length, sizeof *in_set), *mask = hx_take_bytes(&s, length);
  void *indicator = hx_take(&s, length), *rows = hx_take(&s, length);
  const int sets = set && in_set ? number_twins(term->side->field->restriction, batch, first_use, set) : 0;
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

static void sum_factorise(hx_scratch s, hx_block block, hx_batch batch, const hx_matrices_job *a,
                          int32_t *first_use) {
  const hx_field *field = block.of[HX_OUT].field;
  const hx_tensor *tensor = hx_basis_tensor(field->basis, s.precision);
  const int nodes = hx_field_nodes(field);
  HX_EACH_BATCH (b, s.device, batch.count, nodes > block.term->points ? nodes : block.term->points) {
    const hx_matrices_job part = hx_matrices_part(a, s.precision, b);
    if (tensor) hx_compose_diagonals(s, &part, !tensor->interpolation.host, part.out);
    if (first_use)
      couple_twins(s, block.term, (hx_batch){batch.first + b.first, b.count},
                   (hx_factors){part.factors, part.factor_stride}, first_use, part.out);
  }
}

// ---- A term

typedef struct {
  hx_term *term;
  const int *partners;
  bool alike;                 // whether all components have the first one's diagonal
  void *local[HX_MAX_FIELDS]; // [component][element][node], for each field of the output
  int32_t *first_use;         // for number_twins, if the term is built in and has any
} shares;

// Whether a row and a column of the block could be the same entry of the vector.
static bool may_cross_diagonal(hx_block block) {
  const hx_component in = block.of[HX_IN], out = block.of[HX_OUT];
  if (hx_term_has_one_restriction(block.term)) return in.index == out.index;
  return in.start < out.start + out.field->restriction->span &&
         out.start < in.start + in.field->restriction->span;
}

static void add_block(hx_scratch s, const shares *p, hx_block block, hx_batch batch, hx_factors factors) {
  const hx_component out = block.of[HX_OUT];
  hx_matrices_job a = hx_matrices_job_of(s, block, batch, factors);
  a.out_stride = hx_field_nodes(out.field);
  a.out = hx_at(p->local[out.field - p->term->side[HX_OUT].field], s.precision,
                (out.index * p->term->elements + batch.first) * a.out_stride);
  if (factorises(block)) sum_factorise(s, block, batch, &a, p->first_use);
  else add_matches(s, block, batch, &a);
}

// The blocks of a batch share one run of the program or kernel that makes its factors.
static void add_batch(hx_scratch s, const shares *p, hx_batch batch) {
  hx_factors factors = {0};
  for (int out = 0; out < (p->alike ? 1 : p->term->side[HX_OUT].components); out++)
    for (int in = 0; in < p->term->side[HX_IN].components; in++) {
      hx_block block = hx_block_of(p->term, out, in);
      if (p->partners) block.of[HX_IN].start = block.of[HX_OUT].start; // so that entries match by their nodes
      if (!(p->partners ? in == p->partners[out] : may_cross_diagonal(block)) || !hx_block_is_declared(block))
        continue;
      if (!factors.planes) factors = hx_term_factors(&s, p->term, batch);
      add_block(s, p, block, batch, factors);
    }
}

// out (+)= the term's diagonal.
static void add_term(hx_scratch s, hx_term *term, const int *partners, bool add, void *out) {
  const hx_field_list *fields = &term->side[HX_OUT];
  shares p = {term, partners, .alike = term->shared && hx_term_has_one_restriction(term) && !partners};
  for (int f = 0; f < fields->count; f++) {
    const hx_field *field = &fields->field[f];
    const int64_t length = (p.alike ? 1 : field->components) * hx_restriction_entries(field->restriction);
    p.local[f] = hx_take(&s, length);
    HX_RUN(s.device, s.precision, map, &(hx_map_job){HX_MAP_COPY, length, .out = p.local[f]});
  }
  if (hx_term_is_built_in(term) && fields->field->restriction->repeats)
    p.first_use = hx_allocate(s.device->report, fields->field->restriction->span, sizeof *p.first_use);
  HX_EACH_FACTORS_BATCH (batch, term, hx_all_elements(fields->field->restriction)) add_batch(s, &p, batch);
  hx_free(p.first_use);
  for (int f = 0; f < fields->count; f++) {
    const hx_field *field = &fields->field[f];
    hx_scatter_job sum = hx_restriction_scatter_job(field->restriction, field->components);
    if (p.alike) sum.local_stride = 0;
    sum.add = add;
    sum.local = p.local[f];
    sum.out = hx_at(out, s.precision, field->start);
    hx_restriction_run_scatter(s, field->restriction, sum);
  }
}

void hx_operator_run_pairs(hx_operator *op, const int *partners, void *out) {
  hx_arena arena = {.device = op->arena.device}; // its own, so that none of it stays
  for (int n = 0; n < op->count; n++)
    add_term(hx_scratch_of(&arena, op->precision), op->terms[n], partners, n > 0, out);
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
