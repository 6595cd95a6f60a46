// The kernels of verify:NAME. Each says how far its job's arrays reach, and `m` is that job on the mirrors.
#include "core/element/compose.h"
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

static void mirror_tensor(hx_tensor *t) {
  hx_table *const tables[] = {&t->interpolation, &t->derivative, &t->weights, &t->positions};
  for (int n = 0; n < 4; n++) tables[n]->device = tables[n]->host;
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
  m.signs = items(d, NULL, HX_ITEM_BOOL, m.signs, m.elements * m.nodes);
  m.tridiagonal = items(d, NULL, HX_ITEM_BOOL, m.tridiagonal, 3 * m.elements * m.nodes); // bytes too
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
  const int outputs = m.kind == HX_WANT_FACTORS ? factors : m.kind == HX_WANT_COFACTORS ? square : 1;
  m.out = planes(d, "out", m.out, outputs, length, &m.out_stride);
  CHECK(geometry);
}

static void couple(hx_device *d, const hx_couple_job *job) {
  hx_couple_job m = *job;
  m.factors = planes(d, NULL, m.factors, hx_planes(m.pattern, m.dimension), m.length, &m.factor_stride);
  if (m.pattern != HX_DIFFUSION) m.value = out(d, "value", m.value, m.length);
  if (m.pattern != HX_MASS) m.gradient = out(d, "gradient", m.gradient, m.dimension * m.length);
  CHECK(couple);
}

static void mix(hx_device *d, const hx_mix_job *job) {
  hx_mix_job m = *job;
  const int64_t entries = (int64_t)m.out_components * m.in_components * m.out_modes * m.in_modes;
  const int64_t size = (int64_t)m.points * m.inner;
  m.planes = items(d, NULL, HX_ITEM_INT32, m.planes, entries);
  m.factors = planes(d, NULL, m.factors, (int)reach_of_indices(m.planes, entries), m.elements * m.points,
                     &m.factor_stride);
  m.in = in(d, m.in, (m.in_is_table ? 1 : m.in_components * m.elements) * m.in_modes * size);
  m.out = out(d, "out", m.out, m.out_components * m.elements * m.out_modes * size);
  CHECK(mix);
}

static void convect(hx_device *d, const hx_convect_job *job) {
  hx_convect_job m = *job;
  mirror_flow(d, &m.flow, m.length);
  m.gradient = in(d, m.gradient, 3 * m.length);
  m.out = out(d, "out", m.out, m.length);
  CHECK(convect);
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

static bool conclude(hx_device *d, const char *kernel, bool taken) {
  if (taken) memcpy(d->strategy, hx_verify_checked(d)->strategy, sizeof d->strategy);
  hx_verify_compare(d, taken ? kernel : NULL);
  return taken;
}

#define CHECK_FUSED(entry, composition)                                                                      \
  conclude(d, #entry,                                                                                        \
           HX_FUSED(hx_verify_checked(d), precision, entry, job) &&                                          \
               (composition(&((hx_verify *)d)->oracle, precision, &m), true))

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

static bool fused_apply(hx_device *d, const hx_apply_job *job) {
  hx_apply_job m = *job;
  const int dimension = m.tensor.dimension;
  mirror_tensor(&m.tensor);
  mirror_map(d, &m.all);
  m.offsets = items(d, NULL, HX_ITEM_INT32, m.offsets, m.elements * hx_power(m.tensor.nodes, dimension));
  m.mask = items(d, NULL, HX_ITEM_BOOL, m.mask, m.length);
  m.factors = planes(d, NULL, m.factors, hx_planes(m.physics.pattern, dimension),
                     m.elements * hx_power(m.tensor.points, dimension), &m.factor_stride);
  if (!m.plan) m.exports.count = 0;
  m.exports.slots = items(d, NULL, HX_ITEM_INT32, m.exports.slots, m.exports.count);
  m.exports.values = planes(d, "exports", m.exports.values, m.components, m.exports.count, &m.exports.stride);
  m.multilinear = in(d, m.multilinear, m.elements * hx_multilinear_size(dimension));
  m.in = in(d, m.in, m.length);
  m.out = out(d, "out", m.out, m.length);
  return CHECK_FUSED(fused_apply, hx_compose_apply);
}

static void *plan_apply(hx_device *d, const hx_apply_job *job) {
  hx_device *checked = hx_verify_checked(d);
  return checked->backend->kernels[precision]->plan_apply(checked, job);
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

static bool fused_tensor_matrices(hx_device *d, const hx_tensor_matrices_job *job) {
  hx_tensor_matrices_job m = *job;
  int count = 0;
  for (int mode = 0; mode < HX_MAX_MODES; mode++) {
    const int reached = (int)reach_of_indices(m.planes.of[mode], HX_MAX_MODES);
    if (reached > count) count = reached;
  }
  m.pairs = in(d, m.pairs, HX_PAIRS * m.points * m.rows * m.columns);
  m.factors =
      planes(d, NULL, m.factors, count, m.elements * hx_power(m.points, m.dimension), &m.factor_stride);
  m.out = out(d, "out", m.out, reach(m.elements, m.out_stride, hx_power(m.rows * m.columns, m.dimension)));
  return CHECK_FUSED(fused_tensor_matrices, hx_compose_tensor_matrices);
}

static bool fused_dense_matrices(hx_device *d, const hx_dense_matrices_job *job) {
  hx_dense_matrices_job m = *job;
  m.planes = m.host_planes;
  m.out_table = in(d, m.out_table, (int64_t)m.out_modes * m.points * m.rows);
  m.in_table = in(d, m.in_table, (int64_t)m.in_modes * m.points * m.columns);
  m.factors = planes(d, NULL, m.factors, (int)reach_of_indices(m.planes, m.out_modes * m.in_modes),
                     m.elements * m.points, &m.factor_stride);
  m.out = out(d, "out", m.out, reach(m.elements, m.out_stride, m.rows * m.columns));
  return CHECK_FUSED(fused_dense_matrices, hx_compose_dense_matrices);
}

const hx_kernels HX_TYPED(hx_verify_kernels) = {.gather = gather,
                                                .scatter = scatter,
                                                .orient = orient,
                                                .reorder = reorder,
                                                .contract = contract,
                                                .map = map,
                                                .geometry = geometry,
                                                .couple = couple,
                                                .mix = mix,
                                                .convert = convert,
                                                .sparse = sparse,
                                                .convect = convect,
                                                .product = product,
                                                .dot = dot,
                                                .direction = direction,
                                                .residual = residual,
                                                .solution = solution,
                                                .fused_basis = fused_basis,
                                                .fused_apply = fused_apply,
                                                .fused_convection = fused_convection,
                                                .fused_tensor_matrices = fused_tensor_matrices,
                                                .fused_dense_matrices = fused_dense_matrices,
                                                .plan_apply = plan_apply};
