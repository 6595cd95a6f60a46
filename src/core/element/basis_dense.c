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

// Copies or adds a batch of one component between the caller's layout and [element][mode][point].
static void move(hx_device *device, hx_precision precision, int modes, int size, hx_strides strides,
                 bool to_caller, hx_contract_job job) {
  const int64_t mode_stride[2] = {to_caller ? size : strides.direction, to_caller ? strides.direction : size};
  job.in_stride = to_caller ? modes * size : strides.element;
  job.out_stride = to_caller ? strides.element : modes * size;
  job.outer = job.rows = job.columns = 1;
  job.inner = size;
  for (int m = 0; m < modes; m++) {
    HX_RUN(device, precision, contract, &job);
    job.in = hx_at(job.in, precision, mode_stride[0]);
    job.out = hx_at(job.out, precision, mode_stride[1]);
  }
}

void hx_basis_run_dense(hx_basis *basis, hx_precision precision, const hx_basis_job *job) {
  hx_workspace *workspace = &basis->object.context->workspace;
  hx_device *device = workspace->device;
  void **table = &basis->dense_tables[precision][!job->transpose];
  if (!*table)
    *table =
        hx_mode_tables(device, precision, basis, (1U << basis->dense) - 1, basis->nodes, !job->transpose);
  const int depth = basis->dense * basis->points, width = depth > basis->nodes ? depth : basis->nodes;
  const int modes[2] = {1, basis->dense}, size[2] = {basis->nodes, basis->points};
  const hx_strides strides[2] = {job->node_strides, job->point_strides};
  const int from = job->transpose, to = !job->transpose;
  for (hx_batch b = {0}; (b = hx_batch_at(device, job->elements, 1, width, b.first + b.count)).count;)
    for (int c = 0; c < job->components; c++) {
      void *in = hx_scratch(workspace, HX_SCRATCH_STAGE_A, b.count * width, hx_real_size(precision));
      void *out = hx_scratch(workspace, HX_SCRATCH_STAGE_B, b.count * width, hx_real_size(precision));
      const void *source =
          hx_at(job->in, precision, c * strides[from].component + b.first * strides[from].element);
      void *target = hx_at(job->out, precision, c * strides[to].component + b.first * strides[to].element);
      move(device, precision, modes[from], size[from], strides[from], false,
           (hx_contract_job){b.count, .in = source, .out = in});
      hx_compose_dense(device, precision, *table, modes[to] * size[to], modes[from] * size[from], b.count, in,
                       out);
      move(device, precision, modes[to], size[to], strides[to], true,
           (hx_contract_job){b.count, .add = job->add, .in = out, .out = target});
    }
  hx_note_composed(device);
}
