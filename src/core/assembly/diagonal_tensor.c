// The diagonal of an element matrix, by sum factorisation:
//
//     A_ii = sum over mode pairs (m, n), sum over points q, of D_mn(q) B_m[q][i] B_n[q][i]
//
// B_m B_n is again a tensor product. Along each direction it is one of three pair tables, B B, B G or G G,
// so each term is a transposed sweep over a plane of factors.
#include "core/element/compose.h"

enum { TABLES = 3 }; // by the number of derivatives

// Sets the tables of the sweeps, and returns their memory.
static void *make_pair_tables(hx_device *device, hx_precision precision, const hx_tensor *t,
                              const double *derivative, hx_pair_sweeps *sweeps) {
  const int size = t->points * t->nodes;
  void *host = hx_allocate(device->report, (int64_t)TABLES * size, hx_real_size(precision));
  for (int i = 0; host && i < size; i++) {
    const double b = t->interpolation.host ? hx_host_get(t->interpolation.host, precision, i)
                                           : i / t->nodes == i % t->nodes;
    const double g = derivative ? hx_round(precision, derivative[i]) : 0;
    const double product[TABLES] = {b * b, b * g, g * g};
    for (int n = 0; n < TABLES; n++) hx_host_set(host, precision, n * size + i, product[n]);
  }
  void *tables = hx_device_clone(device, host, (int64_t)TABLES * size, hx_real_size(precision));
  hx_free(host);
  for (int n = 0; n < TABLES; n++)
    sweeps->tables[n] = (hx_axis){hx_at(tables, precision, (int64_t)n * size), t->points, t->nodes, false};
  if (!t->interpolation.host) sweeps->tables[0].table = NULL;
  return tables;
}

// Twins are the local nodes of an element that are one shared node. Numbers each element's sets of twins
// from 1, leaves 0 at the other nodes, and returns the most sets in an element. first_seen is zeroed scratch
// as long as a shared vector.
static int number_twins(const int32_t *offsets, int64_t elements, int nodes, int16_t *first_seen,
                        int16_t *set) {
  int most = 0;
  for (int64_t e = 0; e < elements; e++, offsets += nodes, set += nodes) {
    int16_t sets = 0;
    for (int l = 0; l < nodes; l++) {
      const int first = first_seen[offsets[l]] - 1;
      if (first < 0) first_seen[offsets[l]] = (int16_t)(l + 1);
      else if (set[first] == 0) set[first] = ++sets;
      set[l] = (int16_t)(first < 0 ? 0 : set[first]);
    }
    for (int l = 0; l < nodes; l++) first_seen[offsets[l]] = 0;
    if (sets > most) most = sets;
  }
  return most;
}

// A twin's entry becomes its row of the element matrix times the indicator of its set.
static void couple_twins(hx_workspace *workspace, hx_precision precision, const hx_apply_job *job,
                         const int32_t *offsets, int16_t *first_seen, hx_batch batch, hx_factors factors,
                         void *out) {
  hx_device *device = workspace->device;
  const int nodes = hx_power(job->tensor.nodes, job->tensor.dimension);
  const int64_t length = batch.count * nodes;
  int16_t *set = hx_allocate(device->report, length, sizeof *set);
  bool *outside = hx_allocate(device->report, length, sizeof *outside);
  bool *mask = hx_device_allocate(device, length, sizeof *mask);
  void *indicator = hx_scratch(workspace, HX_SCRATCH_NODES, 3 * length, hx_real_size(precision));
  void *zeros = hx_at(indicator, precision, length), *rows = hx_at(indicator, precision, 2 * length);
  const int sets =
      set && outside ? number_twins(offsets + batch.first * nodes, batch.count, nodes, first_seen, set) : 0;
  HX_RUN(device, precision, map, &(hx_map_job){HX_MAP_COPY, length, .out = zeros});
  for (int current = 1; current <= sets; current++) {
    for (int64_t i = 0; i < length; i++) outside[i] = set[i] != current;
    hx_device_copy(device, HX_TO_DEVICE, mask, outside, (size_t)length);
    HX_RUN(device, precision, map, &(hx_map_job){HX_MAP_SELECT, length, 1, mask, zeros, NULL, indicator});
    hx_compose_elements(workspace, precision, job, batch, factors, indicator, rows);
    HX_RUN(device, precision, map, &(hx_map_job){HX_MAP_SELECT, length, 0, mask, out, rows, out});
  }
  hx_device_release(device, mask);
  hx_free(outside);
  hx_free(set);
}

void hx_compose_diagonal(hx_workspace *workspace, hx_precision precision, const hx_apply_job *job,
                         const hx_mode_planes *planes, const double *derivative, const int32_t *offsets,
                         void *local) {
  hx_device *device = workspace->device;
  hx_pair_sweeps sweeps = {job->tensor.dimension, .table_of = {0, 1, 1, 2}, .planes = *planes};
  void *tables = make_pair_tables(device, precision, &job->tensor, derivative, &sweeps);
  int16_t *first_seen = offsets ? hx_allocate(device->report, job->length, sizeof *first_seen) : NULL;
  for (hx_batch b = {0};
       (b = hx_tensor_batch(device, &job->tensor, job->elements, b.first + b.count)).count;) {
    sweeps.elements = b.count;
    sweeps.factors = hx_compose_factors(workspace, precision, job, b);
    sweeps.out = hx_at(local, precision, b.first * hx_power(job->tensor.nodes, job->tensor.dimension));
    hx_compose_pair_sweeps(workspace, precision, &sweeps);
    if (first_seen)
      couple_twins(workspace, precision, job, offsets, first_seen, b, sweeps.factors, sweeps.out);
  }
  hx_free(first_seen);
  hx_device_release(device, tables);
}
