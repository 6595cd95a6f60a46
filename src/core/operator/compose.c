// At the points, a batch is [element][row of D][point].
#include "core/operator/compose.h"

// modes = B nodes, or nodes = B' modes, for each field of a side.
static void evaluate(hx_scratch s, hx_term *term, hx_field_list *side, bool transpose, int64_t elements,
                     void *const nodes[], void *modes) {
  for (int f = 0; f < side->count; f++) {
    hx_field *field = &side->field[f];
    hx_field_evaluate(
        s, field,
        (hx_field_batch){.transpose = transpose,
                         .elements = elements,
                         .components = hx_distinct_components(term, field),
                         .rows = side->rows,
                         .nodes = nodes[f],
                         .modes = hx_at(modes, s.precision, (int64_t)field->row * term->points)});
  }
}

static void couple(hx_scratch s, const hx_term *term, bool transpose, int64_t elements, hx_factors factors,
                   const void *in, void *out) {
  const hx_field_list *from = &term->side[hx_source_side(transpose)],
                      *to = &term->side[hx_target_side(transpose)];
  HX_RUN(s.device, s.precision, couple,
         &(hx_couple_job){.elements = elements,
                          .in_stride = (int64_t)from->rows * term->points,
                          .factor_stride = factors.stride,
                          .points = term->points,
                          .inner = 1,
                          .rows = to->rows,
                          .columns = from->rows,
                          .row_stride = transpose ? 1 : from->rows,
                          .column_stride = transpose ? to->rows : 1,
                          .planes = term->device_planes,
                          .order = from->order,
                          .factors = factors.planes,
                          .in = in,
                          .out = out});
}

void hx_compose_elements(hx_scratch s, hx_term *term, bool transpose, hx_batch batch, hx_factors factors,
                         void *const in[], void *const out[]) {
  hx_field_list *from = &term->side[hx_source_side(transpose)], *to = &term->side[hx_target_side(transpose)];
  void *read = hx_take(&s, batch.count * from->rows * term->points);
  void *written = hx_take(&s, batch.count * to->rows * term->points);
  evaluate(s, term, from, false, batch.count, in, read);
  couple(s, term, transpose, batch.count, factors, read, written);
  evaluate(s, term, to, true, batch.count, out, written);
}

static void *take_local(hx_scratch *s, const hx_term *term, const hx_field *field, hx_batch batch) {
  return hx_take(s, batch.count * hx_distinct_components(term, field) * hx_field_nodes(field));
}

// All the components that D couples; or, if it is shared, the one numbered `component`.
static void compose_components(hx_scratch s, hx_term *term, hx_batch batch, hx_operands v, hx_factors factors,
                               int component, void *const local[]) {
  const hx_field_list *from = &term->side[hx_source_side(v.transpose)];
  const hx_field_list *to = &term->side[hx_target_side(v.transpose)];
  void *in[HX_MAX_FIELDS] = {NULL}, *out[HX_MAX_FIELDS] = {NULL}, *result[HX_MAX_FIELDS] = {NULL};
  for (int f = 0; f < from->count; f++) {
    const hx_field *field = &from->field[f];
    const int64_t start = field->start + component * field->restriction->component_stride;
    if (!field->modes) continue;
    in[f] = take_local(&s, term, field, batch);
    hx_restriction_run_gather(s, field->restriction, batch,
                              (hx_gather_job){.components = hx_distinct_components(term, field),
                                              .mask = v.mask ? v.mask + start : NULL,
                                              .in = hx_at(v.in, s.precision, start),
                                              .out = in[f]});
  }
  for (int f = 0; f < to->count; f++) {
    const hx_field *field = &to->field[f];
    result[f] = hx_at(local[f], s.precision, component * batch.count * hx_field_nodes(field));
    out[f] = hx_restriction_is_oriented(field->restriction) ? take_local(&s, term, field, batch) : result[f];
  }
  hx_compose_elements(s, term, v.transpose, batch, factors, in, out);
  for (int f = 0; f < to->count; f++)
    if (out[f] != result[f])
      hx_restriction_orient(s, to->field[f].restriction, batch, hx_distinct_components(term, &to->field[f]),
                            true, out[f], result[f]);
}

bool hx_term_describe(hx_scratch *s, hx_term *term, hx_batch batch, hx_operands v, hx_formula_work *work) {
  hx_field_list *from = &term->side[hx_source_side(v.transpose)],
                *to = &term->side[hx_target_side(v.transpose)];
  hx_formula *formula = term->formulas[v.transpose ? HX_TO_TRANSPOSE : HX_TO_APPLY];
  const hx_routine *routine = formula         ? &formula->routine
                              : term->factors ? hx_term_coupling(term, v.transpose)
                                              : NULL;
  if (!routine) return false;
  hx_work_start(work, routine, batch, term->points);
  for (hx_field *field = from->field; field < from->field + from->count; field++) {
    if (!field->modes) continue;
    hx_nodal_planes *input = &work->inputs[work->job.input_count++];
    *input = hx_planes_of(field, s->precision, batch, HX_OPERAND_ARRAY);
    input->field.mask = v.mask ? v.mask + field->start : NULL;
    input->field.in = hx_at(v.in, s->precision, field->start);
  }
  for (hx_field *field = to->field; field < to->field + to->count; field++)
    work->outputs[work->job.output_count++] = hx_planes_of(field, s->precision, batch, HX_RESULT_ARRAY);
  if (formula) hx_work_add_sources(s, work, formula, batch);
  else work->job.program.arrays[HX_FACTOR_ARRAY] = hx_stored_factors(term, batch.first);
  return true;
}

static void compose_formula(hx_scratch s, hx_term *term, hx_batch batch, hx_operands operands,
                            void *const local[]) {
  hx_formula_work work;
  if (!hx_term_describe(&s, term, batch, operands, &work)) return;
  for (int f = 0; f < work.job.output_count; f++) work.outputs[f].field.local = local[f];
  hx_compose_formula(s, &work.job);
}

void hx_compose_batch(hx_scratch s, hx_term *term, hx_batch batch, hx_operands operands,
                      void *const local[]) {
  if (term->formulas[HX_TO_APPLY]) {
    compose_formula(s, term, batch, operands, local);
    return;
  }
  const hx_factors factors = hx_term_factors(&s, term, batch);
  for (int component = 0; component < (term->shared ? term->side->components : 1); component++)
    compose_components(s, term, batch, operands, factors, component, local);
  hx_note_strategy(s.device, "composed");
}

// Other compositions count one of their eight or so arrays.
int64_t hx_composed_size(const hx_term *term) {
  const hx_field_list *in = &term->side[HX_IN], *out = &term->side[HX_OUT];
  const int64_t entries = (int64_t)(in->rows + out->rows) * term->points + in->nodes + out->nodes;
  const hx_formula *formula = term->formulas[HX_TO_APPLY];
  return formula ? (entries + 3) / 4 + hx_formula_size(formula)
                 : (entries + (term->loan.vector ? hx_factors_size(term) : 0) + 7) / 8;
}
