// The kernels of verify:NAME. Each says how far its job's arrays reach, and `m` is that job on the mirrors.
#include "core/assembly/matrices.h"
#include "core/element/compose.h"
#include "core/operator/compose.h"
#include "core/verify/verify.h"
#include "point/real.h"

#include <string.h>

static const hx_precision precision = HX_REAL_BITS == 64 ? HX_F64 : HX_F32;

static void *items(hx_device *d, const char *output, hx_item item, const void *array, int64_t count) {
  return hx_verify_mirror(d, (hx_mirrored){output, item, array, count, .planes = 1});
}

static const void *in(hx_device *d, const void *array, int64_t count) {
  return items(d, NULL, (hx_item)precision, array, count);
}

static void *out(hx_device *d, const char *name, void *array, int64_t count) {
  return items(d, name, (hx_item)precision, array, count);
}

// Mirrors planes side by side, and makes *stride theirs.
static void *planes(hx_device *d, const char *output, const void *array, int count, int64_t length,
                    int64_t *stride) {
  const hx_mirrored strided = {output, (hx_item)precision, array, length, count, .stride = *stride};
  *stride = length;
  return hx_verify_mirror(d, strided);
}

// The reach of `count` runs of `length` entries.
static int64_t reach(int64_t count, int64_t stride, int64_t length) {
  return count > 0 && length > 0 ? (count - 1) * stride + length : 0;
}

static int64_t reach_of_indices(const int32_t *indices, int64_t count) {
  int64_t end = 0;
  for (int64_t i = 0; indices && i < count; i++) end = indices[i] < end ? end : (int64_t)indices[i] + 1;
  return end;
}

static int64_t slots_of(const hx_node_map *map) { return map->starts ? map->starts[map->rows] : 0; }

static void mirror_map(hx_device *d, hx_node_map *map) {
  map->nodes = items(d, NULL, HX_ITEM_INT32, map->nodes, map->rows);
  map->starts = items(d, NULL, HX_ITEM_INT32, map->starts, map->rows + 1);
  map->slots = items(d, NULL, HX_ITEM_INT32, map->slots, slots_of(map));
  map->echoes = NULL;
}

static void mirror_flow(hx_device *d, hx_flow_arrays *flow, int64_t length) {
  for (int i = 0; i < 3; i++) flow->velocity[i] = in(d, flow->velocity[i], length);
  for (int n = 0; n < 9; n++) flow->cofactor[n / 3][n % 3] = in(d, flow->cofactor[n / 3][n % 3], length);
  flow->inverse_determinant = in(d, flow->inverse_determinant, length);
}

static void mirror_columns(hx_device *d, const void *columns[], int count, int64_t length) {
  for (int c = 0; c < count; c++) columns[c] = in(d, columns[c], length);
}

static void mirror_scalar(hx_device *d, hx_scalar *scalar) {
  scalar->numerator = items(d, NULL, HX_ITEM_F64, scalar->numerator, 1);
  scalar->denominator = items(d, NULL, HX_ITEM_F64, scalar->denominator, 1);
}

static void mirror_tally(hx_device *d, const char *value, const char *accumulator, hx_tally *tally) {
  tally->value = items(d, value, HX_ITEM_F64, tally->value, 1);
  tally->sum = items(d, accumulator, HX_ITEM_INT64, tally->sum, sizeof(hx_binned) / sizeof(int64_t));
}

static void mirror_orientation(hx_device *d, const bool **signs, const signed char **tridiagonal,
                               int64_t nodes) {
  *signs = items(d, NULL, HX_ITEM_BOOL, *signs, nodes);
  *tridiagonal = items(d, NULL, HX_ITEM_BOOL, *tridiagonal, 3 * nodes); // bytes too
}

static void mirror_tensor(hx_tensor *t) {
  hx_table *const tables[] = {&t->interpolation, &t->derivative, &t->weights, &t->positions, &t->ends};
  for (size_t n = 0; n < sizeof tables / sizeof *tables; n++) tables[n]->device = tables[n]->host;
}

// All but the output.
static void mirror_matrices(hx_device *d, hx_matrices_job *m) {
  int64_t count = 0;
  for (int mode = 0; mode < m->out_modes; mode++)
    if (reach_of_indices(m->planes[mode], m->in_modes) > count)
      count = reach_of_indices(m->planes[mode], m->in_modes);
  m->device_planes = (const int32_t *)m->planes;
  m->planes_stride = HX_MAX_DENSE_MODES;
  if (m->dimension) {
    m->pairs = in(d, m->pairs, HX_PAIRS * m->points * m->rows * m->columns);
  } else {
    m->out_table = in(d, m->out_table, (int64_t)m->out_modes * m->points * m->rows);
    m->in_table = in(d, m->in_table, (int64_t)m->in_modes * m->points * m->columns);
  }
  m->factors =
      planes(d, NULL, m->factors, (int)count, m->elements * hx_matrices_points(m), &m->factor_stride);
  mirror_orientation(d, &m->out_orientation.signs, &m->out_orientation.tridiagonal,
                     m->elements * m->out_orientation.nodes);
  mirror_orientation(d, &m->in_orientation.signs, &m->in_orientation.tridiagonal,
                     m->elements * m->in_orientation.nodes);
}

// ---- Plain kernels

#define CHECK(entry)                                                                                         \
  (HX_RUN(((hx_verify *)d)->oracle.device, precision, entry, &m),                                            \
   HX_RUN(hx_verify_checked(d), precision, entry, job), hx_verify_compare(d, #entry))

static void gather(hx_device *d, const hx_gather_job *job) {
  hx_gather_job m = *job;
  m.offsets = items(d, NULL, HX_ITEM_INT32, m.offsets, m.entries);
  const int64_t length = reach(m.components, m.component_stride, reach_of_indices(m.offsets, m.entries));
  m.mask = items(d, NULL, HX_ITEM_BOOL, m.mask, length);
  m.in = in(d, m.in, length);
  m.out = out(d, "out", m.out, m.components * m.entries);
  CHECK(gather);
}

static void scatter(hx_device *d, const hx_scatter_job *job) {
  hx_scatter_job m = *job;
  mirror_map(d, &m.map);
  const int64_t nodes = m.map.nodes ? reach_of_indices(m.map.nodes, m.map.rows) : m.map.rows;
  const int64_t length = reach(m.components, m.component_stride, nodes);
  m.mask = items(d, NULL, HX_ITEM_BOOL, m.mask, length);
  m.identity = in(d, m.mask ? m.identity : NULL, length);
  m.local =
      in(d, m.local, reach(m.components, m.local_stride, reach_of_indices(m.map.slots, slots_of(&m.map))));
  m.out = out(d, "out", m.out, length);
  CHECK(scatter);
}

static void orient(hx_device *d, const hx_orient_job *job) {
  hx_orient_job m = *job;
  const int size = m.outer * m.nodes * m.inner;
  mirror_orientation(d, &m.signs, &m.tridiagonal, m.elements * m.nodes);
  m.in = in(d, m.in, reach(m.elements, m.in_stride, size));
  m.out = out(d, "out", m.out, reach(m.elements, m.out_stride, size));
  CHECK(orient);
}

static void reorder(hx_device *d, const hx_reorder_job *job) {
  hx_reorder_job m = *job;
  int64_t from = 1, to = 1;
  for (int a = 0; a < m.rank; a++) {
    from = reach(m.axis[a].extent, m.axis[a].in_stride, from);
    to = reach(m.axis[a].extent, m.axis[a].out_stride, to);
  }
  m.in = in(d, m.in, from);
  m.out = out(d, "out", m.out, to);
  CHECK(reorder);
}

static void contract(hx_device *d, const hx_contract_job *job) {
  hx_contract_job m = *job;
  m.table = in(d, m.table, reach(m.rows, m.row_stride, reach(m.columns, m.column_stride, 1)));
  m.in = in(d, m.in, reach(m.elements, m.in_stride, m.outer * m.columns * m.inner));
  m.out = out(d, "out", m.out, reach(m.elements, m.out_stride, m.outer * m.rows * m.inner));
  CHECK(contract);
}

static void map(hx_device *d, const hx_map_job *job) {
  hx_map_job m = *job;
  m.mask = items(d, NULL, HX_ITEM_BOOL, m.mask, m.length);
  m.a = in(d, m.a, m.length);
  m.b = in(d, m.b, m.length);
  m.out = out(d, "out", m.out, m.length);
  CHECK(map);
}

static void convert(hx_device *d, const hx_convert_job *job) {
  hx_convert_job m = *job;
  m.in = items(d, NULL, m.in_is_double ? HX_ITEM_F64 : (hx_item)precision, m.in, m.length);
  m.out = items(d, "out", m.out_is_double ? HX_ITEM_F64 : (hx_item)precision, m.out, m.length);
  CHECK(convert);
}

static void sparse(hx_device *d, const hx_sparse_job *job) {
  hx_sparse_job m = *job;
  m.starts = items(d, NULL, HX_ITEM_INT32, m.starts, m.rows + 1);
  const int64_t entries = m.starts ? m.starts[m.rows] : 0;
  m.columns = items(d, NULL, HX_ITEM_INT32, m.columns, entries);
  m.values = in(d, m.values, entries);
  m.in = in(d, m.in, reach_of_indices(m.columns, entries));
  m.out = out(d, "out", m.out, m.rows);
  CHECK(sparse);
}

static void geometry(hx_device *d, const hx_geometry_job *job) {
  hx_geometry_job m = *job;
  const int64_t length = m.elements * hx_power(m.points, m.dimension);
  const int square = m.dimension * m.dimension, factors = hx_planes(m.physics.pattern, m.dimension);
  m.physics.diffusion_at = in(d, m.physics.diffusion_at, length);
  m.physics.mass_at = in(d, m.physics.mass_at, length);
  mirror_columns(d, m.physics.velocity_at, m.dimension, length);
  m.positions = in(d, m.positions, m.points);
  m.weights = in(d, m.weights, m.points);
  m.multilinear = in(d, m.multilinear, m.elements * hx_multilinear_size(m.dimension));
  m.jacobian = in(d, m.jacobian, square * length);
  const int outputs = m.kind == HX_WANT_FACTORS               ? factors
                      : m.kind == HX_WANT_INVERSE_DETERMINANT ? 1
                                                              : square;
  m.out = planes(d, "out", m.out, outputs, length, &m.out_stride);
  CHECK(geometry);
}

static void couple(hx_device *d, const hx_couple_job *job) {
  hx_couple_job m = *job;
  const int64_t entries = reach(m.rows, m.row_stride, reach(m.columns, m.column_stride, 1));
  const int64_t size = (int64_t)m.points * m.inner;
  m.planes = items(d, NULL, HX_ITEM_INT32, m.planes, entries);
  m.order = items(d, NULL, HX_ITEM_INT32, m.order, m.columns);
  m.factors = planes(d, NULL, m.factors, (int)reach_of_indices(m.planes, entries), m.elements * m.points,
                     &m.factor_stride);
  m.in = in(d, m.in, reach(m.elements, m.in_stride, m.columns * size));
  m.out = out(d, "out", m.out, m.elements * m.rows * size);
  CHECK(couple);
}

static void diagonal(hx_device *d, const hx_diagonal_job *job) {
  hx_diagonal_job m = *job;
  const int64_t rows = m.a.elements * m.a.out_orientation.nodes, columns = m.a.in_orientation.nodes;
  if (!m.matrices) mirror_matrices(d, &m.a);
  m.matrices = in(d, m.matrices, rows * columns);
  m.row_offsets = items(d, NULL, HX_ITEM_INT32, m.row_offsets, rows);
  m.column_offsets = items(d, NULL, HX_ITEM_INT32, m.column_offsets, m.a.elements * columns);
  m.a.out = out(d, "out", m.a.out, rows);
  CHECK(diagonal);
}

static void convect(hx_device *d, const hx_convect_job *job) {
  hx_convect_job m = *job;
  mirror_flow(d, &m.flow, m.length);
  m.gradient = in(d, m.gradient, 3 * m.length);
  m.out = out(d, "out", m.out, m.length);
  CHECK(convect);
}

// Planes that lie apart are mirrored without what is between them.
static void mirror_program(hx_device *d, hx_program_job *m) {
  int counts[HX_MAX_ARRAYS];
  bool is_written[HX_MAX_ARRAYS];
  hx_survey_arrays(&m->code, counts, is_written);
  for (int a = 0; a < HX_MAX_ARRAYS; a++) {
    hx_plane_array *array = &m->arrays[a];
    const char *name = is_written[a] ? "out" : NULL;
    if (counts[a] == 0) continue;
    const int64_t length =
        reach(m->elements, array->element_stride, reach(m->points, array->point_stride, 1));
    array->data =
        array->plane_stride > length
            ? planes(d, name, array->data, counts[a], length, &array->plane_stride)
            : items(d, name, (hx_item)precision, array->data, reach(counts[a], array->plane_stride, length));
  }
}

static void program(hx_device *d, const hx_program_job *job) {
  hx_program_job m = *job;
  mirror_program(d, &m);
  CHECK(program);
}

static void product(hx_device *d, const hx_product_job *job) {
  hx_product_job m = *job;
  mirror_columns(d, m.a, m.count, m.length);
  mirror_columns(d, m.b, m.count, m.length);
  m.out = out(d, "out", m.out, m.length);
  CHECK(product);
}

static void dot(hx_device *d, const hx_dot_job *job) {
  hx_dot_job m = *job;
  mirror_columns(d, m.a, m.count, m.length);
  mirror_columns(d, m.b, m.count, m.length);
  m.weights = in(d, m.weights, m.length);
  mirror_tally(d, "dot", "dot.accumulator", &m.dot);
  CHECK(dot);
}

static void direction(hx_device *d, const hx_direction_job *job) {
  static const char *const names[HX_MAX_COLUMNS] = {"p_new[0]", "p_new[1]", "p_new[2]", "p_new[3]"};
  hx_direction_job m = *job;
  mirror_scalar(d, &m.beta);
  mirror_columns(d, m.p_old, m.count, m.length);
  mirror_columns(d, m.z, m.count, m.length);
  mirror_columns(d, m.scale, m.count, m.length);
  for (int c = 0; c < m.count; c++) m.p_new[c] = out(d, names[c], m.p_new[c], m.length);
  CHECK(direction);
}

static void residual(hx_device *d, const hx_residual_job *job) {
  static const char *const names[HX_MAX_COLUMNS] = {"r[0]", "r[1]", "r[2]", "r[3]"};
  hx_residual_job m = *job;
  mirror_scalar(d, &m.alpha);
  mirror_columns(d, m.ap, m.count, m.length);
  mirror_columns(d, m.scale, m.count, m.length);
  m.weights = in(d, m.weights, m.length);
  for (int c = 0; c < m.count; c++) m.r[c] = out(d, names[c], m.r[c], m.length);
  mirror_tally(d, "rr", "rr.accumulator", &m.rr);
  if (m.scale[0]) mirror_tally(d, "rz", "rz.accumulator", &m.rz);
  CHECK(residual);
}

static void solution(hx_device *d, const hx_solution_job *job) {
  hx_solution_job m = *job;
  for (int j = 0; j < m.directions; j++) mirror_scalar(d, &m.alpha[j]);
  mirror_columns(d, m.p, m.directions, m.length);
  m.x = out(d, "x", m.x, m.length);
  CHECK(solution);
}

// ---- Fused kernels, against the compositions that they replace

static hx_scratch oracle_of(hx_device *d) { return hx_scratch_of(&((hx_verify *)d)->oracle, precision); }

static bool conclude(hx_device *d, const char *kernel, bool taken) {
  if (taken) memcpy(d->strategy, hx_verify_checked(d)->strategy, sizeof d->strategy);
  hx_verify_compare(d, taken ? kernel : NULL);
  return taken;
}

#define CHECK_FUSED(entry, composition)                                                                      \
  conclude(d, #entry,                                                                                        \
           HX_FUSED(hx_verify_checked(d), precision, entry, job) && (composition(oracle_of(d), &m), true))

static int64_t reach_of_side(const hx_basis_job *job, bool points) {
  const hx_tensor *t = &job->tensor;
  const hx_strides s = points ? job->point_strides : job->node_strides;
  const int64_t one = reach(job->elements, s.element, hx_power(points ? t->points : t->nodes, t->dimension));
  return reach(points && job->gradient ? t->dimension : 1, s.direction,
               reach(job->components, s.component, one));
}

static bool fused_basis(hx_device *d, const hx_basis_job *job) {
  hx_basis_job m = *job;
  mirror_tensor(&m.tensor);
  m.in = in(d, m.in, reach_of_side(job, m.transpose));
  m.out = out(d, "out", m.out, reach_of_side(job, !m.transpose));
  return CHECK_FUSED(fused_basis, hx_compose_basis);
}

static void mirror_input(hx_device *d, hx_stage_field *m) {
  m->offsets = items(d, NULL, HX_ITEM_INT32, m->offsets, m->elements * m->nodes);
  m->mask = items(d, NULL, HX_ITEM_BOOL, m->mask, m->length);
  m->in = in(d, m->in, m->length);
}

// The oracle leaves all its local values in scratch.
static void mirror_output(hx_device *d, hx_scratch *s, hx_stage_field *m) {
  mirror_input(d, m);
  mirror_map(d, &m->all);
  if (m->local) m->exports.count = 0;
  m->exports.slots = items(d, NULL, HX_ITEM_INT32, m->exports.slots, m->exports.count);
  m->exports.values =
      planes(d, "exports", m->exports.values, m->components, m->exports.count, &m->exports.stride);
  m->out = out(d, "out", m->out, m->length);
  m->surface_nodes = 0;
  m->local = hx_take(s, m->components * m->elements * m->nodes);
}

static void sum_output(hx_scratch s, const hx_stage_field *m) {
  const hx_scatter_job sum = hx_local_sum_of(m);
  HX_RUN(s.device, precision, scatter, &sum);
  hx_export(s, m->exports, m->components, m->local, sum.local_stride);
}

// The composition of the job's term, on the job's own elements and arrays.
static void compose_apply(hx_scratch s, const hx_apply_job *job) {
  const hx_stage_field *field = &job->field;
  hx_term term = *job->term;
  hx_restriction restriction = *term.side->field->restriction;
  hx_basis basis = *term.side->field->basis;
  restriction.device_offsets = field->offsets;
  basis.tensor[precision] = job->tensor;
  term.elements = field->elements;
  term.factors = (void *)job->factors;
  term.loan = (hx_loan){0};
  term.multilinear = job->multilinear;
  term.device_planes = term.planes;
  for (hx_field_list *side = term.side; side <= term.side + HX_OUT; side++) {
    side->field->restriction = &restriction;
    side->field->basis = &basis;
    side->order = NULL; // ascending, for one component
  }
  const hx_operands operands = {
      .transpose = job->physics.pattern != term.physics.pattern, .mask = field->mask, .in = field->in};
  const int64_t nodes = field->nodes, size = hx_composed_size(&term);
  void *part = hx_take(&s, field->components * nodes * hx_batch_at(s.device, term.elements, size, 0).count);
  HX_EACH_BATCH (b, s.device, term.elements, size) {
    hx_compose_batch(s, &term, b, operands, &part);
    for (int c = 0; c < field->components; c++)
      memcpy((real *)field->local + (c * term.elements + b.first) * nodes, (real *)part + c * b.count * nodes,
             b.count * nodes * sizeof(real));
  }
}

static void fused_apply(hx_device *d, const hx_apply_job *job) {
  hx_scratch s = oracle_of(d);
  hx_apply_job m = *job, checked = *job;
  checked.plan = job->plan->inner;
  const int dimension = m.tensor.dimension;
  mirror_tensor(&m.tensor);
  mirror_output(d, &s, &m.field);
  m.factors = planes(d, NULL, m.factors, hx_planes(m.physics.pattern, dimension),
                     m.field.elements * hx_power(m.tensor.points, dimension), &m.factor_stride);
  m.multilinear = in(d, m.multilinear, m.field.elements * hx_multilinear_size(dimension));
  if (hx_ok(d->report)) checked.plan->run(hx_verify_checked(d), &checked);
  compose_apply(s, &m);
  sum_output(s, &m.field);
  conclude(d, "fused_apply", true);
}

static hx_nodal_planes mirror_basis(hx_device *d, hx_nodal_planes m) {
  mirror_tensor(&m.basis.tensor);
  m.basis.table = in(d, m.basis.table, (int64_t)hx_mode_count(&m.basis) * m.basis.points * m.basis.nodes);
  mirror_orientation(d, &m.orientation.signs, &m.orientation.tridiagonal, m.field.elements * m.field.nodes);
  return m;
}

static void mirror_totals(hx_device *d, hx_totals *m) {
  m->values = m->kind == HX_TOTAL_SUM ? items(d, "totals", HX_ITEM_INT64, m->values,
                                              m->planes * (int64_t)(sizeof(hx_binned) / sizeof(int64_t)))
                                      : out(d, "totals", m->values, m->planes);
}

static void fused_formula(hx_device *d, const hx_formula_job *job) {
  hx_scratch s = oracle_of(d);
  hx_formula_job checked = *job;
  hx_formula_work work;
  hx_formula_job *m = &work.job;
  *m = *job;
  checked.plan = job->plan->inner;
  m->inputs = work.inputs;
  m->outputs = work.outputs;
  for (int f = 0; f < m->input_count; f++) {
    work.inputs[f] = mirror_basis(d, job->inputs[f]);
    mirror_input(d, &work.inputs[f].field);
  }
  for (int f = 0; f < m->output_count; f++) {
    work.outputs[f] = mirror_basis(d, job->outputs[f]);
    mirror_output(d, &s, &work.outputs[f].field);
  }
  mirror_program(d, &m->program);
  mirror_totals(d, &m->totals);
  m->jacobian.positions.device = m->jacobian.positions.host;
  m->jacobian.coefficients =
      in(d, m->jacobian.coefficients, m->program.elements * hx_multilinear_size(m->jacobian.dimension));
  if (hx_ok(d->report)) checked.plan->run_formula(hx_verify_checked(d), &checked);
  hx_compose_formula(s, m);
  for (int f = 0; f < m->output_count; f++) sum_output(s, &work.outputs[f].field);
  conclude(d, "fused_formula", true);
}

static hx_plan *wrap(hx_device *d, hx_plan *inner) {
  hx_plan *plan = inner ? hx_plan_make(d, sizeof *plan,
                                       (hx_plan){.run = fused_apply,
                                                 .run_formula = fused_formula,
                                                 .leaves_local = inner->leaves_local,
                                                 .inner = inner})
                        : NULL;
  if (!plan) hx_plan_release(inner);
  return plan;
}

static hx_plan *plan_apply(hx_device *d, const hx_apply_job *job) {
  hx_device *checked = hx_verify_checked(d);
  return wrap(d, HX_PLAN(checked, precision, plan_apply, job));
}

static hx_plan *plan_formula(hx_device *d, const hx_formula_job *job) {
  hx_device *checked = hx_verify_checked(d);
  return wrap(d, HX_PLAN(checked, precision, plan_formula, job));
}

static bool fused_convection(hx_device *d, const hx_convection_job *job) {
  static const char *const names[HX_MAX_COLUMNS] = {"du[0]", "du[1]", "du[2]", "du[3]"};
  hx_convection_job m = *job;
  const int64_t length = m.elements * hx_power(m.n, 3);
  mirror_columns(d, m.derivative, 3, m.n * m.n);
  mirror_flow(d, &m.flow, length);
  m.multilinear = in(d, m.multilinear, m.elements * hx_multilinear_size(3));
  m.positions = in(d, m.positions, m.n);
  m.coordinates = in(d, m.coordinates, 3 * length);
  mirror_columns(d, m.u, m.count, length);
  for (int c = 0; c < m.count; c++) m.du[c] = out(d, names[c], m.du[c], length);
  return CHECK_FUSED(fused_convection, hx_compose_convection);
}

static bool fused_matrices(hx_device *d, const hx_matrices_job *job) {
  hx_matrices_job m = *job;
  mirror_matrices(d, &m);
  m.out = out(d, "out", m.out,
              reach(m.elements, m.out_stride, hx_power(m.rows * m.columns, m.dimension ? m.dimension : 1)));
  return CHECK_FUSED(fused_matrices, hx_compose_matrices);
}

const hx_kernels HX_TYPED(hx_verify_kernels) = {.fused_basis = fused_basis,
                                                .fused_convection = fused_convection,
                                                .fused_matrices = fused_matrices,
                                                .plan_apply = plan_apply,
                                                .plan_formula = plan_formula,
                                                HX_PLAIN_KERNELS(HX_ENTRY)};
