// Sums the joints of a shared restriction, over whatever its own scatter left there.
#include "core/ranks/sharing.h"

hx_joints hx_joints_open(hx_scratch *s, hx_call *call, const hx_sharing *sharing, hx_scatter_job sum) {
  hx_joints joints = {.sharing = sharing, .sum = sum};
  if (!sharing) return joints;
  const hx_node_map *map = &sharing->exchange.map;
  joints.old = hx_take(s, sum.components * map->rows);
  joints.transfer = hx_transfer_open(s, call, &sharing->exchange, sum.components);
  if (sum.add)
    HX_RUN(s->device, s->precision, gather,
           &(hx_gather_job){map->rows, sum.component_stride, sum.components, map->nodes, .in = sum.out,
                            .out = joints.old});
  return joints;
}

void hx_export(hx_scratch s, hx_exports exports, int components, const void *local, int64_t local_stride) {
  for (int c = 0; exports.count && c < components; c++)
    HX_RUN(s.device, s.precision, gather,
           &(hx_gather_job){exports.count, .components = 1, .offsets = exports.slots,
                            .in = hx_at(local, s.precision, c * local_stride),
                            .out = hx_at(exports.values, s.precision, c * exports.stride)});
}

void hx_joints_send(hx_joints *joints) {
  if (joints->sharing) hx_transfer_send(&joints->transfer);
}

void hx_joints_finish(const hx_joints *joints) {
  if (!joints->sharing) return;
  const hx_node_map *map = &joints->sharing->exchange.map;
  const int32_t *counting = joints->sharing->device_counting;
  if (joints->sum.add)
    HX_RUN(joints->transfer.scratch.device, joints->transfer.scratch.precision, scatter,
           &(hx_scatter_job){.map = {map->rows, map->nodes, .starts = counting, .slots = counting},
                             .component_stride = joints->sum.component_stride,
                             .local_stride = map->rows,
                             .components = joints->sum.components,
                             .local = joints->old,
                             .out = joints->sum.out});
  hx_transfer_sum(&joints->transfer, joints->sum);
}

const double *hx_joints_sum(hx_call *call, const hx_sharing *sharing, const double *exported) {
  hx_scratch s = hx_scratch_of(&call->context->arena, HX_F64);
  hx_exchange by_row = sharing->exchange;
  by_row.map.nodes = NULL;
  double *sums = hx_call_allocate(call, by_row.map.rows, sizeof *sums);
  if (!hx_agree(call)) return NULL;
  hx_transfer transfer = hx_transfer_open(&s, call, &by_row, 1);
  void *out = hx_take(&s, by_row.map.rows);
  hx_device_copy(s.device, HX_TO_DEVICE, transfer.values, exported, by_row.own * sizeof *exported);
  hx_transfer_send(&transfer);
  hx_transfer_sum(&transfer, (hx_scatter_job){.out = out});
  hx_device_copy(s.device, HX_TO_HOST, sums, out, by_row.map.rows * sizeof *sums);
  return hx_ok(call->report) ? sums : NULL;
}
