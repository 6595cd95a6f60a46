// Element matrices B_out' D B_in: by sum factorisation for tensor bases, as matrix products for dense ones.
#include "core/element/compose.h"

// ---- Tensor bases

// Pairs of modes that share their table along x, the last one, are added before that contraction.
void hx_compose_pair_sweeps(hx_workspace *workspace, hx_precision precision, const hx_pair_sweeps *job) {
  const int d = job->dimension, Q = job->tables[0].points, width = job->tables[0].nodes;
  void *sum = hx_scratch(workspace, HX_SCRATCH_SUM, job->elements * Q * hx_power(width, d - 1),
                         hx_real_size(precision));
  hx_sweep along_x = {d, .transpose = true, .elements = job->elements, .in = sum, .out = job->out};
  along_x.axis[1] = along_x.axis[2] = (hx_axis){NULL, width, width, false};
  for (int table = 0; table < HX_PAIRS; table++) {
    hx_sweep across = {d, {{NULL, Q, Q, false}}, .transpose = true, .elements = job->elements, .out = sum};
    for (int m = 0; m <= d; m++)
      for (int n = 0; n <= d; n++) {
        const int plane = job->planes.of[m][n];
        if (plane < 0 || job->table_of[hx_pair_along(0, m, n)] != table) continue;
        for (int axis = 1; axis < d; axis++)
          across.axis[axis] = job->tables[job->table_of[hx_pair_along(axis, m, n)]];
        across.in = hx_at(job->factors.planes, precision, plane * job->factors.stride);
        hx_compose_sweep(workspace, precision, &across);
        across.add = true;
      }
    if (!across.add) continue;
    along_x.axis[0] = job->tables[table];
    hx_compose_sweep(workspace, precision, &along_x);
    along_x.add = true;
  }
}

// The sweeps leave [e][iz][jz][iy][jy][ix][jx], and a matrix is [e][iz][iy][ix][jz][jy][jx].
static hx_reorder_job separate_rows_from_columns(const hx_tensor_matrices_job *job, int64_t elements) {
  const int d = job->dimension, width = job->rows * job->columns;
  hx_reorder_job reorder = {.rank = 2 * d + 1};
  for (int a = 0; a < d; a++) {
    reorder.axis[a] = (hx_reorder_axis){job->columns, hx_power(width, a), hx_power(job->columns, a)};
    reorder.axis[d + a] = (hx_reorder_axis){job->rows, hx_power(width, a) * job->columns,
                                            hx_power(job->rows, a) * hx_power(job->columns, d)};
  }
  reorder.axis[2 * d] = (hx_reorder_axis){elements, hx_power(width, d), job->out_stride};
  return reorder;
}

void hx_compose_tensor_matrices(hx_workspace *workspace, hx_precision precision,
                                const hx_tensor_matrices_job *job) {
  const int d = job->dimension, Q = job->points, width = job->rows * job->columns;
  hx_pair_sweeps sweeps = {d, .planes = job->planes, .factors.stride = job->factor_stride};
  for (int pair = 0; pair < HX_PAIRS; pair++) {
    sweeps.table_of[pair] = pair;
    sweeps.tables[pair] = (hx_axis){hx_at(job->pairs, precision, pair * Q * width), Q, width, false};
  }
  for (hx_batch b = {0};
       (b = hx_batch_at(workspace->device, job->elements, d, width > Q ? width : Q, b.first + b.count))
           .count;) {
    sweeps.elements = b.count;
    sweeps.factors.planes = hx_at(job->factors, precision, b.first * hx_power(Q, d));
    sweeps.out =
        hx_scratch(workspace, HX_SCRATCH_VALUE, b.count * hx_power(width, d), hx_real_size(precision));
    hx_compose_pair_sweeps(workspace, precision, &sweeps);
    hx_reorder_job reorder = separate_rows_from_columns(job, b.count);
    reorder.in = sweeps.out;
    reorder.out = hx_at(job->out, precision, b.first * job->out_stride);
    HX_RUN(workspace->device, precision, reorder, &reorder);
  }
  hx_note_composed(workspace->device);
}

void hx_run_tensor_matrices(hx_workspace *workspace, hx_precision precision,
                            const hx_tensor_matrices_job *job) {
  if (job->elements && !HX_FUSED(workspace->device, precision, fused_tensor_matrices, job))
    hx_compose_tensor_matrices(workspace, precision, job);
}

// ---- Dense bases

// A contraction of any length, cut at HX_MAX_CHAIN. It has no outer index, and does not add.
static void contract_in_chains(hx_device *device, hx_precision precision, hx_contract_job job) {
  for (int left = job.columns; left > 0; left -= HX_MAX_CHAIN) {
    job.columns = left < HX_MAX_CHAIN ? left : HX_MAX_CHAIN;
    HX_RUN(device, precision, contract, &job);
    job.table = hx_at(job.table, precision, (int64_t)job.columns * job.column_stride);
    job.in = hx_at(job.in, precision, (int64_t)job.columns * job.inner);
    job.add = true;
  }
}

void hx_compose_dense(hx_device *device, hx_precision precision, const void *table, int rows, int columns,
                      int64_t elements, const void *in, void *out) {
  contract_in_chains(device, precision,
                     (hx_contract_job){elements, .in_stride = columns, .out_stride = rows, .outer = 1,
                                       .rows = rows, .columns = columns, .inner = 1, .row_stride = 1,
                                       .column_stride = rows, .table = table, .in = in, .out = out});
}

void hx_compose_dense_matrices(hx_workspace *workspace, hx_precision precision,
                               const hx_dense_matrices_job *job) {
  hx_device *device = workspace->device;
  const int depth = job->out_modes * job->points, size = depth * job->columns;
  const int most = depth > job->rows ? size : job->rows * job->columns;
  for (hx_batch b = {0}; (b = hx_batch_at(device, job->elements, 1, most, b.first + b.count)).count;) {
    const hx_mix_job mix = {
        .elements = b.count,
        .factor_stride = job->factor_stride,
        .points = job->points,
        .inner = job->columns,
        .out_components = 1,
        .in_components = 1,
        .out_modes = job->out_modes,
        .in_modes = job->in_modes,
        .in_is_table = true,
        .planes = job->planes,
        .factors = hx_at(job->factors, precision, b.first * job->points),
        .in = job->in_table,
        .out = hx_scratch(workspace, HX_SCRATCH_VALUE, b.count * size, hx_real_size(precision))};
    HX_RUN(device, precision, mix, &mix);
    contract_in_chains(device, precision,
                       (hx_contract_job){.elements = b.count,
                                         .in_stride = size,
                                         .out_stride = job->out_stride,
                                         .outer = 1,
                                         .rows = job->rows,
                                         .columns = depth,
                                         .inner = job->columns,
                                         .row_stride = 1,
                                         .column_stride = job->rows,
                                         .table = job->out_table,
                                         .in = mix.out,
                                         .out = hx_at(job->out, precision, b.first * job->out_stride)});
  }
  hx_note_composed(device);
}

void hx_run_dense_matrices(hx_workspace *workspace, hx_precision precision,
                           const hx_dense_matrices_job *job) {
  if (job->elements && !HX_FUSED(workspace->device, precision, fused_dense_matrices, job))
    hx_compose_dense_matrices(workspace, precision, job);
}
