// A dense basis, and the modes of any basis as dense tables.
#include "core/element/basis.h"
#include "core/element/compose.h"

#include <string.h>

static bool check_range(hx_report *report, const char *name, int value, int most) {
  return HX_REQUIRE(report, value >= 1 && value <= most, "%s is %d, not 1 to %d", name, value, most);
}

static hx_basis *make_dense(hx_context *context, const hx_dense_tables *tables) {
  hx_basis *basis = hx_basis_allocate(context, (int64_t)tables->modes * tables->points * tables->nodes);
  if (!basis) return NULL;
  basis->dimension = 1;
  basis->nodes = basis->tables.nodes = tables->nodes;
  basis->points = basis->tables.points = tables->points;
  basis->dense = tables->modes;
  memcpy(basis->storage, tables->tables, sizeof(double) * tables->modes * tables->points * tables->nodes);
  return basis;
}

hx_status hx_basis_dense_sized(hx_context *context, const hx_dense_tables *tables, size_t size,
                               hx_basis **basis) {
  hx_call call;
  hx_dense_tables own;
  if (hx_begin(&call, context, __func__) && HX_GIVEN(call.report, basis) &&
      hx_read_options(call.report, &own, sizeof own, tables, size) &&
      check_range(call.report, "modes", own.modes, HX_MAX_DENSE_MODES) &&
      check_range(call.report, "points", own.points, HX_MAX_DENSE_POINTS) &&
      check_range(call.report, "nodes", own.nodes, HX_MAX_DENSE_NODES) &&
      HX_REQUIRE(call.report, own.tables, "tables is NULL")) {
    hx_basis *made = make_dense(context, &own);
    if (made) *basis = made;
  }
  return hx_end(&call);
}

double hx_direct_entry(const hx_basis *basis, hx_precision precision, bool derivative, int q, int i) {
  if (!basis) return !derivative && q == i;
  if (q == basis->points) return hx_round(precision, basis->end[derivative][i]);
  const double *table = derivative ? basis->tables.derivative : basis->tables.interpolation;
  return table ? hx_round(precision, table[q * basis->nodes + i]) : 0;
}

// Of a tensor basis, (x y) z.
static double mode_entry(const hx_basis *basis, hx_precision precision, int mode, int point, int node) {
  if (!basis) return point == node;
  if (basis->dense) return basis->storage[((int64_t)mode * basis->points + point) * basis->nodes + node];
  double product = 1;
  for (int axis = 0; axis < basis->dimension; axis++, point /= basis->points, node /= basis->nodes)
    product = hx_round(precision, product * hx_direct_entry(basis, precision, mode == axis + 1,
                                                            point % basis->points, node % basis->nodes));
  return product;
}

void *hx_mode_tables(hx_device *device, hx_precision precision, const hx_basis *basis, unsigned modes,
                     int nodes, bool by_node) {
  const int points = basis ? hx_basis_element_points(basis) : nodes;
  const int64_t depth = (int64_t)__builtin_popcount(modes) * points, count = depth * nodes;
  void *host = hx_allocate(device->report, count, hx_real_size(precision));
  int64_t row = 0;
  for (int mode = 0; host && modes >> mode; mode++)
    for (int point = 0; modes >> mode & 1 && point < points; point++, row++)
      for (int node = 0; node < nodes; node++)
        hx_host_set(host, precision, by_node ? node * depth + row : row * nodes + node,
                    mode_entry(basis, precision, mode, point, node));
  void *tables = hx_device_clone(device, host, count, hx_real_size(precision));
  hx_free(host);
  return tables;
}

// Copies or adds `size` entries of each element.
static void move(hx_scratch s, int size, hx_contract_job job) {
  job.outer = job.rows = job.columns = 1;
  job.inner = size;
  HX_RUN(s.device, s.precision, contract, &job);
}

void hx_apply_dense_table(hx_scratch s, const void *table, int nodes, int depth, const hx_basis_job *job) {
  const hx_strides from = job->transpose ? job->point_strides : job->node_strides;
  const hx_strides to = job->transpose ? job->node_strides : job->point_strides;
  for (int c = 0; c < job->components; c++) {
    const hx_contract_job product = {.elements = job->elements,
                                     .in_stride = from.element,
                                     .out_stride = to.element,
                                     .rows = job->transpose ? nodes : depth,
                                     .columns = job->transpose ? depth : nodes,
                                     .inner = 1,
                                     .table = table,
                                     .in = hx_at(job->in, s.precision, c * from.component),
                                     .out = hx_at(job->out, s.precision, c * to.component)};
    if (table) hx_compose_dense(s.device, s.precision, product);
    else move(s, nodes, product);
  }
}

// One component of a batch. Its modes pass through [element][mode][point], and an output through scratch, so
// that adding takes the finished sum.
static void apply_packed(hx_scratch s, const hx_basis *basis, const void *table, const hx_basis_job *job,
                         int c, hx_batch b) {
  const int modes[2] = {1, basis->dense}, size[2] = {basis->nodes, basis->points}, from = job->transpose,
            to = !from;
  const hx_strides strides[2] = {job->node_strides, job->point_strides}, in = strides[from],
                   out = strides[to];
  const int columns = modes[from] * size[from], rows = modes[to] * size[to];
  const void *source = hx_at(job->in, s.precision, c * in.component + b.first * in.element);
  void *target = hx_at(job->out, s.precision, c * out.component + b.first * out.element);
  void *read = hx_take(&s, b.count * columns), *written = hx_take(&s, b.count * rows);
  for (int m = 0; m < modes[from]; m++)
    move(s, size[from],
         (hx_contract_job){b.count, in.element, columns, .in = hx_at(source, s.precision, m * in.direction),
                           .out = hx_at(read, s.precision, m * size[from])});
  hx_compose_dense(s.device, s.precision,
                   (hx_contract_job){b.count, columns, rows, .rows = rows, .columns = columns, .inner = 1,
                                     .table = table, .in = read, .out = written});
  for (int m = 0; m < modes[to]; m++)
    move(s, size[to],
         (hx_contract_job){b.count, rows, out.element, .add = job->add,
                           .in = hx_at(written, s.precision, m * size[to]),
                           .out = hx_at(target, s.precision, m * out.direction)});
}

void hx_basis_run_dense(hx_basis *basis, hx_precision precision, const hx_basis_job *job) {
  const hx_scratch s = hx_scratch_of(&basis->object.context->arena, precision);
  void **table = &basis->dense_tables[precision][!job->transpose];
  if (!*table)
    *table =
        hx_mode_tables(s.device, precision, basis, (1U << basis->dense) - 1, basis->nodes, !job->transpose);
  const int depth = basis->dense * basis->points;
  HX_EACH_BATCH (batch, s.device, job->elements, depth > basis->nodes ? depth : basis->nodes)
    for (int c = 0; c < job->components; c++) apply_packed(s, basis, *table, job, c, batch);
  hx_note_strategy(s.device, "composed");
}
