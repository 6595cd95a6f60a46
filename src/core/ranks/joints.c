// Sums the joints of a shared restriction, over whatever its own scatter left there.
#include "core/ranks/sharing.h"

static void *old_values(hx_workspace *workspace, const hx_sharing *sharing, hx_precision precision,
                        int components) {
  return hx_scratch(workspace, HX_SCRATCH_OLD, components * sharing->exchange.map.rows,
                    hx_real_size(precision));
}

// An adding sum starts from the old values, so they are set aside meanwhile.
hx_transfer hx_joints_open(hx_call *call, hx_workspace *workspace, const hx_sharing *sharing,
                           hx_precision precision, const hx_scatter_job *job) {
  const hx_node_map *map = &sharing->exchange.map;
  void *old = old_values(workspace, sharing, precision, job->components);
  if (job->add)
    HX_RUN(workspace->device, precision, gather,
           &(hx_gather_job){map->rows, job->component_stride, job->components, map->nodes, .in = job->out,
                            .out = old});
  return hx_transfer_open(call, workspace, &sharing->exchange, precision, job->components);
}

void hx_joints_finish(const hx_transfer *transfer, const hx_sharing *sharing, const hx_scatter_job *job) {
  const hx_node_map *map = &sharing->exchange.map;
  const void *old = old_values(transfer->workspace, sharing, transfer->precision, job->components);
  if (job->add)
    HX_RUN(transfer->workspace->device, transfer->precision, scatter,
           &(hx_scatter_job){{map->rows, map->nodes, sharing->device_counting, sharing->device_counting},
                             job->component_stride,
                             map->rows,
                             job->components,
                             .local = old,
                             .out = job->out});
  hx_transfer_sum(transfer, *job);
}

const double *hx_joints_sum(hx_call *call, const hx_sharing *sharing, const double *exported) {
  hx_workspace *workspace = &call->context->workspace;
  hx_exchange by_row = sharing->exchange;
  by_row.map.nodes = NULL;
  double *sums = hx_call_allocate(call, by_row.map.rows, sizeof *sums);
  if (!hx_agree(call)) return NULL;
  const hx_transfer transfer = hx_transfer_open(call, workspace, &by_row, HX_F64, 1);
  void *out = old_values(workspace, sharing, HX_F64, 1);
  hx_device_copy(workspace->device, HX_TO_DEVICE, transfer.values, exported, by_row.own * sizeof *exported);
  hx_transfer_send(&transfer);
  hx_transfer_sum(&transfer, (hx_scatter_job){.out = out});
  hx_device_copy(workspace->device, HX_TO_HOST, sums, out, by_row.map.rows * sizeof *sums);
  return hx_ok(call->report) ? sums : NULL;
}
