// Builds a tensor basis.
#include "core/element/basis.h"
#include "core/element/tables.h"

#include <math.h>
#include <string.h>

static bool check_shape(hx_report *report, int dimension, int nodes, int points, hx_gradient_form gradient) {
  return HX_REQUIRE(report, dimension >= 1 && dimension <= 3, "dimension is %d, not 1, 2 or 3", dimension) &&
         HX_REQUIRE(report, nodes >= 1 && nodes <= HX_MAX_NODES, "nodes is %d, not 1 to %d", nodes,
                    HX_MAX_NODES) &&
         HX_REQUIRE(report, points >= 1 && points <= HX_MAX_POINTS, "points is %d, not 1 to %d", points,
                    HX_MAX_POINTS) &&
         HX_REQUIRE(report, (unsigned)gradient <= HX_GRADIENT_COLLOCATED,
                    "gradient is %d, which is no hx_gradient_form", (int)gradient);
}

static bool is_identity(const hx_basis_tables *tables) {
  if (tables->nodes != tables->points) return false;
  for (int q = 0; q < tables->points; q++)
    for (int i = 0; i < tables->nodes; i++)
      if (tables->interpolation[q * tables->nodes + i] != (q == i)) return false;
  return true;
}

static void release_table(hx_device *device, hx_table table) {
  hx_device_release(device, table.device);
  hx_free((void *)table.host);
}

static void release_tensor(hx_device *device, hx_tensor *tensor) {
  release_table(device, tensor->interpolation);
  release_table(device, tensor->derivative);
  release_table(device, tensor->weights);
  release_table(device, tensor->positions);
  release_table(device, tensor->ends);
  *tensor = (hx_tensor){0};
}

static void destroy(void *object) {
  hx_basis *basis = object;
  hx_device *device = basis->object.context->device;
  for (int precision = HX_F64; precision <= HX_F32; precision++) {
    release_tensor(device, &basis->tensor[precision]);
    hx_device_release(device, basis->element_weights[precision]);
    for (int n = 0; n < 2; n++) hx_device_release(device, basis->dense_tables[precision][n]);
  }
  hx_free(basis->storage);
}

hx_basis *hx_basis_allocate(hx_context *context, int64_t storage) {
  hx_basis *basis = hx_object_create(context, sizeof *basis, destroy);
  if (basis) basis->storage = hx_allocate(&context->report, storage, sizeof *basis->storage);
  return hx_object_finish(basis);
}

// Moves a table, if there is one, to *storage, which advances.
static void keep(const double **table, int count, double **storage) {
  if (!*table) return;
  *table = memcpy(*storage, *table, (size_t)count * sizeof(double));
  *storage += count;
}

// G = D B, one chain an entry.
static void derive_direct_table(const hx_basis_tables *tables, double *derivative) {
  const int P = tables->nodes, Q = tables->points;
  for (int q = 0; q < Q; q++)
    for (int i = 0; i < P; i++) {
      double sum = 0;
      for (int l = 0; l < Q; l++)
        sum = fma(tables->collocated_derivative[q * Q + l], tables->interpolation[l * P + i], sum);
      derivative[q * P + i] = sum;
    }
}

hx_basis *hx_basis_make(hx_context *context, const hx_basis_tables *tables) {
  hx_report *report = &context->report;
  hx_basis_tables own = *tables;
  const int P = own.nodes, Q = own.points;
  if (!check_shape(report, own.dimension, P, Q, own.gradient) ||
      !HX_REQUIRE(report, own.interpolation, "interpolation is NULL"))
    return NULL;
  if (own.gradient == HX_GRADIENT_DEFAULT)
    own.gradient = own.collocated_derivative && !own.derivative ? HX_GRADIENT_COLLOCATED : HX_GRADIENT_DIRECT;
  if (is_identity(&own)) { // the two forms are one
    const bool collocated =
        own.gradient == HX_GRADIENT_COLLOCATED ? own.collocated_derivative != NULL : !own.derivative;
    own.derivative = own.collocated_derivative = collocated ? own.collocated_derivative : own.derivative;
  }
  if (!HX_REQUIRE(report, own.gradient != HX_GRADIENT_COLLOCATED || own.collocated_derivative,
                  "the collocated gradient needs collocated_derivative, which is NULL"))
    return NULL;

  hx_basis *basis = hx_basis_allocate(context, 2 * Q * P + Q * Q + 2 * Q + P);
  if (!basis) return NULL;
  double *storage = basis->storage;
  keep(&own.interpolation, Q * P, &storage);
  keep(&own.derivative, Q * P, &storage);
  keep(&own.collocated_derivative, Q * Q, &storage);
  keep(&own.weights, Q, &storage);
  keep(&own.point_positions, Q, &storage);
  keep(&own.node_positions, P, &storage);
  if (!own.derivative && own.collocated_derivative) {
    derive_direct_table(&own, storage);
    own.derivative = storage;
  }
  basis->dimension = own.dimension;
  basis->nodes = P;
  basis->points = Q;
  basis->tables = own;
  return basis;
}

hx_basis *hx_basis_make_interpolant(hx_context *context, hx_basis_tables tables) {
  const int P = tables.nodes, Q = tables.points;
  double interpolation[HX_MAX_POINTS * HX_MAX_NODES], derivative[HX_MAX_POINTS * HX_MAX_NODES],
      collocated[HX_MAX_POINTS * HX_MAX_POINTS];
  hx_lagrange(P, tables.node_positions, Q, tables.point_positions, interpolation, derivative);
  tables.interpolation = interpolation;
  tables.derivative = derivative;
  if (!tables.collocated_derivative) {
    hx_lagrange(Q, tables.point_positions, Q, tables.point_positions, NULL, collocated);
    tables.collocated_derivative = collocated;
  }
  if (tables.gradient == HX_GRADIENT_DEFAULT && tables.dimension > 1 && Q >= P)
    tables.gradient = HX_GRADIENT_COLLOCATED;
  return hx_basis_make(context, &tables);
}

bool hx_basis_check_positions(const hx_basis *basis) {
  return HX_REQUIRE(&basis->object.context->report, basis->tables.node_positions,
                    "the basis has no node_positions");
}

hx_basis *hx_basis_redirect(const hx_basis *basis, int points, const double *positions) {
  return hx_basis_make_interpolant(basis->object.context,
                                   (hx_basis_tables){basis->dimension, basis->nodes, points,
                                                     .point_positions = positions,
                                                     .node_positions = basis->tables.node_positions});
}

hx_basis *hx_basis_make_lagrange(hx_context *context, const hx_lagrange_options *options) {
  hx_report *report = &context->report;
  const bool lobatto = options->quadrature == HX_LOBATTO;
  const int P = options->nodes, Q = options->points ? options->points : P + (!lobatto && P <= HX_MAX_NODES);
  if (!check_shape(report, options->dimension, P, Q, options->gradient) ||
      !HX_REQUIRE(report, lobatto || options->quadrature == HX_GAUSS,
                  "quadrature is %d, not HX_GAUSS or HX_LOBATTO", (int)options->quadrature) ||
      !HX_REQUIRE(report, !lobatto || Q >= 2, "points is 1, but a Lobatto rule has at least 2") ||
      !HX_REQUIRE(report, options->gradient != HX_GRADIENT_COLLOCATED || Q >= P,
                  "points is %d, but the collocated gradient needs at least as many as the %d nodes", Q, P))
    return NULL;
  double nodes[HX_MAX_NODES] = {0}, points[HX_MAX_POINTS], weights[HX_MAX_POINTS];
  if (P > 1) hx_lobatto(P, nodes, NULL);
  (lobatto ? hx_lobatto : hx_gauss)(Q, points, weights);
  return hx_basis_make_interpolant(context, (hx_basis_tables){options->dimension, P, Q, options->gradient,
                                                              .weights = weights, .point_positions = points,
                                                              .node_positions = nodes});
}

static hx_table make_table(hx_device *device, hx_precision precision, const double *values, int count) {
  void *host = values ? hx_allocate(device->report, count, hx_real_size(precision)) : NULL;
  if (!host) return (hx_table){0};
  for (int i = 0; i < count; i++) hx_host_set(host, precision, i, values[i]);
  return (hx_table){hx_device_clone(device, host, count, hx_real_size(precision)), host};
}

const hx_tensor *hx_basis_tensor(hx_basis *basis, hx_precision precision) {
  hx_tensor *tensor = &basis->tensor[precision];
  hx_device *device = basis->object.context->device;
  const hx_basis_tables *tables = &basis->tables;
  const int P = basis->nodes, Q = basis->points;
  if (!hx_ok(device->report)) return NULL;
  if (tensor->dimension) return tensor;
  const bool identity = is_identity(tables);
  const bool collocated = identity || tables->gradient == HX_GRADIENT_COLLOCATED;
  *tensor = (hx_tensor){
      .dimension = basis->dimension,
      .nodes = P,
      .points = Q,
      .collocated = collocated,
      .interpolation = make_table(device, precision, identity ? NULL : tables->interpolation, Q * P),
      .derivative = collocated ? make_table(device, precision, tables->collocated_derivative, Q * Q)
                               : make_table(device, precision, tables->derivative, Q * P),
      .weights = make_table(device, precision, tables->weights, Q),
      .positions = make_table(device, precision, tables->point_positions, Q),
      .ends = make_table(device, precision, basis->is_face ? (const double *)basis->end : NULL,
                         2 * HX_MAX_NODES)};
  if (hx_ok(device->report)) return tensor;
  release_tensor(device, tensor);
  return NULL;
}

// A product of two floats is exact in double, so rounding it gives the float product.
const void *hx_basis_element_weights(hx_basis *basis, hx_precision precision) {
  if (basis->element_weights[precision]) return basis->element_weights[precision];
  hx_device *device = basis->object.context->device;
  const int size = hx_basis_element_points(basis);
  void *host = hx_allocate(device->report, size, hx_real_size(precision));
  for (int point = 0; host && point < size; point++) {
    double weight = 1;
    for (int axis = 0, rest = point; axis < basis->dimension - basis->is_face; axis++, rest /= basis->points)
      weight = hx_round(precision, weight * hx_round(precision, basis->tables.weights[rest % basis->points]));
    hx_host_set(host, precision, point, weight);
  }
  basis->element_weights[precision] = hx_device_clone(device, host, size, hx_real_size(precision));
  hx_free(host);
  return basis->element_weights[precision];
}

hx_status hx_basis_lagrange_sized(hx_context *context, const hx_lagrange_options *options, size_t size,
                                  hx_basis **basis) {
  hx_call call;
  hx_lagrange_options own;
  if (hx_begin(&call, context, __func__) && HX_GIVEN(call.report, basis) &&
      hx_read_options(call.report, &own, sizeof own, options, size)) {
    hx_basis *made = hx_basis_make_lagrange(context, &own);
    if (made) *basis = made;
  }
  return hx_end(&call);
}

hx_status hx_basis_from_tables_sized(hx_context *context, const hx_basis_tables *tables, size_t size,
                                     hx_basis **basis) {
  hx_call call;
  hx_basis_tables own;
  if (hx_begin(&call, context, __func__) && HX_GIVEN(call.report, basis) &&
      hx_read_options(call.report, &own, sizeof own, tables, size)) {
    hx_basis *made = hx_basis_make(context, &own);
    if (made) *basis = made;
  }
  return hx_end(&call);
}

hx_status hx_basis_get_tables_sized(const hx_basis *basis, hx_basis_tables *tables, size_t size) {
  hx_call call;
  if (hx_begin(&call, basis, __func__) && HX_GIVEN(call.report, tables))
    hx_write_results(tables, size, &basis->tables, sizeof basis->tables);
  return hx_end(&call);
}
