#include "core/operator/compose_formula.h"
#include "core/operator/field.h"
#include "core/vector/extremes.h"

// ---- Fields

// Gives the fields' arrays their scratch, as [element][plane][point]. The fields of an array are together.
static void take_planes(hx_scratch *s, hx_program_job *program, int count, const hx_nodal_planes *fields) {
  for (int f = 0; f < count; f++) {
    if (f + 1 < count && fields[f + 1].array == fields[f].array) continue;
    const int planes = hx_planes_end(&fields[f]);
    program->arrays[fields[f].array] =
        hx_rows_of(hx_take(s, program->elements * planes * program->points), planes, program->points);
  }
}

// B from `nodes` to the field's planes, or B' back.
static void evaluate(hx_scratch s, const hx_program_job *program, const hx_nodal_planes *p, bool transpose,
                     const void *nodes, int64_t component_stride) {
  const hx_plane_array *array = &program->arrays[p->array];
  const int64_t points = program->points;
  void *planes = hx_at(array->data, s.precision, p->plane * points);
  hx_run_modes(s, &p->basis,
               (hx_basis_job){.transpose = transpose,
                              .components = p->field.components,
                              .elements = program->elements,
                              .node_strides = {.element = p->basis.nodes, .component = component_stride},
                              .point_strides = {array->element_stride, p->component_step * points,
                                                p->mode_step * points},
                              .in = transpose ? planes : nodes,
                              .out = transpose ? (void *)nodes : planes});
}

static void orient(hx_scratch s, const hx_nodal_planes *p, hx_batch batch, bool transpose, const void *in,
                   void *out, int64_t out_stride) {
  hx_orient_job job = hx_orient_job_of(hx_orientation_from(p->orientation, batch.first), batch.count, 1, 1);
  job.transpose = transpose;
  for (int c = 0; c < p->field.components; c++) {
    job.in = hx_at(in, s.precision, c * batch.count * p->basis.nodes);
    job.out = hx_at(out, s.precision, c * out_stride);
    HX_RUN(s.device, s.precision, orient, &job);
  }
}

static void read_input(hx_scratch s, const hx_program_job *program, const hx_nodal_planes *p,
                       hx_batch batch) {
  const hx_stage_field *field = &p->field;
  const int64_t first = batch.first * p->basis.nodes, entries = batch.count * p->basis.nodes;
  if (!p->basis.modes) return;
  if (!field->offsets) {
    evaluate(s, program, p, false, hx_at(field->in, s.precision, first), field->component_stride);
    return;
  }
  void *gathered = hx_take(&s, field->components * entries);
  void *oriented = hx_is_oriented(p->orientation) ? hx_take(&s, field->components * entries) : gathered;
  HX_RUN(s.device, s.precision, gather,
         &(hx_gather_job){.entries = entries,
                          .component_stride = field->component_stride,
                          .components = field->components,
                          .offsets = field->offsets + first,
                          .mask = field->mask,
                          .in = field->in,
                          .out = gathered});
  if (oriented != gathered) orient(s, p, batch, false, gathered, oriented, entries);
  evaluate(s, program, p, false, oriented, entries);
}

static void write_output(hx_scratch s, const hx_program_job *program, const hx_nodal_planes *p,
                         hx_batch batch) {
  const int64_t entries = batch.count * p->basis.nodes, stride = p->field.elements * p->basis.nodes;
  void *local = hx_at(p->field.local, s.precision, batch.first * p->basis.nodes);
  if (!hx_is_oriented(p->orientation)) {
    evaluate(s, program, p, true, local, stride);
    return;
  }
  void *plain = hx_take(&s, p->field.components * entries);
  evaluate(s, program, p, true, plain, entries);
  orient(s, p, batch, true, plain, local, stride);
}

// ---- Other arrays

// As [plane][element][point].
static void *take_packed(hx_scratch *s, hx_program_job *program, int array, int planes) {
  const int64_t length = program->elements * program->points;
  void *data = hx_take(s, planes * length);
  program->arrays[array] = (hx_plane_array){data, length, program->points, 1};
  return data;
}

static void recompute(hx_scratch *s, hx_program_job *program, const hx_multilinear_planes *m,
                      hx_batch batch) {
  const int d = m->dimension;
  const hx_geometry_job job = {.kind = HX_WANT_JACOBIAN,
                               .dimension = d,
                               .points = m->points,
                               .elements = batch.count,
                               .out_stride = batch.count * program->points,
                               .positions = m->positions.device,
                               .multilinear =
                                   hx_at(m->coefficients, s->precision, batch.first * hx_multilinear_size(d)),
                               .out = take_packed(s, program, m->array, d * d)};
  HX_RUN(s->device, s->precision, geometry, &job);
}

static hx_extreme extreme_of(const hx_totals *totals) {
  return totals->kind == HX_TOTAL_LEAST ? HX_LEAST : HX_GREATEST;
}

// A sum of all zeros is empty.
static void start_totals(hx_scratch s, const hx_totals *totals) {
  const bool is_sum = totals->kind == HX_TOTAL_SUM;
  HX_RUN(s.device, s.precision, map,
         &(hx_map_job){.kind = HX_MAP_COPY,
                       .length = totals->planes *
                                 (is_sum ? (int64_t)(sizeof(hx_binned) / hx_real_size(s.precision)) : 1),
                       .constant = is_sum ? 0 : hx_extreme_of_none(extreme_of(totals)),
                       .out = totals->values});
}

static void add_to_totals(hx_scratch s, const hx_totals *totals, const void *planes, int64_t length) {
  void *ones = totals->kind == HX_TOTAL_SUM ? hx_take(&s, length) : NULL;
  if (ones) HX_RUN(s.device, s.precision, map, &(hx_map_job){HX_MAP_COPY, length, 1, .out = ones});
  for (int n = 0; n < totals->planes && hx_ok(s.device->report); n++) {
    const void *terms = hx_at(planes, s.precision, n * length);
    if (totals->kind == HX_TOTAL_SUM)
      HX_RUN(s.device, s.precision, dot,
             &(hx_dot_job){.count = 1,
                           .length = length,
                           .a = {terms},
                           .b = {ones},
                           .dot = {(hx_binned *)totals->values + n, .resume = true}});
    else hx_fold_extreme(s, extreme_of(totals), terms, length, hx_at(totals->values, s.precision, n));
  }
}

// ---- The job

static void compose_batch(hx_scratch s, const hx_formula_job *job, hx_batch batch) {
  hx_program_job program = job->program;
  program.elements = batch.count;
  for (hx_plane_array *array = program.arrays; array < program.arrays + HX_MAX_ARRAYS; array++)
    array->data = hx_at(array->data, s.precision, batch.first * array->element_stride);
  take_planes(&s, &program, job->input_count, job->inputs);
  take_planes(&s, &program, job->output_count, job->outputs);
  const void *terms =
      job->totals.kind ? take_packed(&s, &program, job->totals.array, job->totals.planes) : NULL;

  if (job->jacobian.coefficients) recompute(&s, &program, &job->jacobian, batch);
  for (int f = 0; f < job->input_count; f++) read_input(s, &program, &job->inputs[f], batch);
  if (program.code.length) HX_RUN(s.device, s.precision, program, &program);
  for (int f = 0; f < job->output_count; f++) write_output(s, &program, &job->outputs[f], batch);
  if (terms) add_to_totals(s, &job->totals, terms, batch.count * program.points);
}

static int64_t size_of_fields(int count, const hx_nodal_planes *fields) {
  int64_t size = 0;
  for (const hx_nodal_planes *p = fields; p < fields + count; p++)
    size += p->field.components * (p->basis.nodes + (int64_t)hx_mode_count(&p->basis) * p->basis.points);
  return size;
}

// Other compositions count one of their several arrays.
int64_t hx_formula_job_size(const hx_formula_job *job) {
  const int64_t planes = 1 + job->totals.planes + job->jacobian.dimension * job->jacobian.dimension;
  return (size_of_fields(job->input_count, job->inputs) + size_of_fields(job->output_count, job->outputs) +
          planes * job->program.points + 3) /
         4;
}

void hx_compose_formula(hx_scratch s, const hx_formula_job *job) {
  if (job->totals.kind) start_totals(s, &job->totals);
  HX_EACH_BATCH (batch, s.device, job->program.elements, hx_formula_job_size(job))
    compose_batch(s, job, batch);
  hx_note_strategy(s.device, "composed");
}
