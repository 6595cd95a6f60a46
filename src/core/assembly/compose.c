// Element matrices B_out' D B_in: by sum factorisation for tensor bases, as matrix products for dense ones.
#include "core/element/compose.h"
#include "core/assembly/matrices.h"

// ---- Tensor bases

// The table of an axis, from that of a pair of modes.
static hx_axis along(hx_scratch s, const hx_matrices_job *job, int axis, hx_axis pair) {
  if (!job->is_face || axis < job->dimension - 1) return pair;
  pair.table = hx_at(pair.table, s.precision, (int64_t)job->points * job->rows * job->columns);
  pair.points = 1;
  return pair;
}

// out = the sum over pairs of modes of their transposed pair tables times their plane of factors. Pairs that
// have the same table along x, the last one, are added before that contraction. With `merged`, G B counts as
// B G.
static void sweep_pairs(hx_scratch s, const hx_matrices_job *job, const hx_axis tables[HX_PAIRS], bool merged,
                        void *out) {
  const int d = job->dimension, Q = along(s, job, 0, *tables).points, width = tables->nodes;
  const int table_of[HX_PAIRS] = {0, 1, merged ? 1 : 2, 3};
  void *sum = hx_take(&s, job->elements * Q * hx_power(width, d - 1));
  hx_sweep along_x = {d, .transpose = true, .elements = job->elements, .in = sum, .out = out};
  along_x.axis[1] = along_x.axis[2] = (hx_axis){.points = width, .nodes = width};
  for (int table = 0; table < HX_PAIRS; table++) {
    hx_sweep across = {
        d, {{.points = Q, .nodes = Q}}, .transpose = true, .elements = job->elements, .out = sum};
    for (int m = 0; m <= d; m++)
      for (int n = 0; n <= d; n++) {
        if (job->planes[m][n] < 0 || table_of[hx_pair_along(0, m, n)] != table) continue;
        for (int axis = 1; axis < d; axis++)
          across.axis[axis] = along(s, job, axis, tables[hx_pair_along(axis, m, n)]);
        across.in = hx_at(job->factors, s.precision, job->planes[m][n] * job->factor_stride);
        hx_compose_sweep(s, &across);
        across.add = true;
      }
    if (!across.add) continue;
    along_x.axis[0] = along(s, job, 0, tables[table]);
    hx_compose_sweep(s, &along_x);
    along_x.add = true;
  }
}

// A_ii needs only the entries i = j of the pair tables.
void hx_compose_diagonals(hx_scratch s, const hx_matrices_job *job, bool b_is_identity, void *out) {
  const int Q = job->points, P = job->rows;
  hx_axis tables[HX_PAIRS];
  for (int pair = 0; pair < HX_PAIRS; pair++)
    tables[pair] = (hx_axis){hx_at(job->pairs, s.precision, pair * (Q + job->is_face) * P * P), Q, P,
                             .point_stride = P * P, .node_stride = P + 1};
  if (b_is_identity && !job->is_face) tables[0].table = NULL;
  sweep_pairs(s, job, tables, true, out);
}

// The sweeps leave [e][iz][jz][iy][jy][ix][jx], and a matrix is [e][iz][iy][ix][jz][jy][jx].
static void multiply_tensors(hx_scratch s, const hx_matrices_job *job) {
  const int d = job->dimension, Q = job->points, width = job->rows * job->columns;
  hx_axis tables[HX_PAIRS];
  for (int pair = 0; pair < HX_PAIRS; pair++)
    tables[pair] =
        (hx_axis){hx_at(job->pairs, s.precision, pair * (Q + job->is_face) * width), Q, .nodes = width};
  void *swept = hx_take(&s, job->elements * hx_power(width, d));
  sweep_pairs(s, job, tables, false, swept);
  hx_reorder_job reorder = {.rank = 2 * d + 1, .in = swept, .out = job->out};
  for (int a = 0; a < d; a++) {
    reorder.axis[a] = (hx_reorder_axis){job->columns, hx_power(width, a), hx_power(job->columns, a)};
    reorder.axis[d + a] = (hx_reorder_axis){job->rows, hx_power(width, a) * job->columns,
                                            hx_power(job->rows, a) * hx_power(job->columns, d)};
  }
  reorder.axis[2 * d] = (hx_reorder_axis){job->elements, hx_power(width, d), job->out_stride};
  HX_RUN(s.device, s.precision, reorder, &reorder);
}

// ---- Dense bases

static void multiply_dense_tables(hx_scratch s, const hx_matrices_job *job) {
  const int depth = job->out_modes * job->points;
  const int64_t size = (int64_t)depth * job->columns;
  void *db = hx_take(&s, job->elements * size);
  HX_RUN(s.device, s.precision, couple,
         &(hx_couple_job){.elements = job->elements,
                          .factor_stride = job->factor_stride,
                          .points = job->points,
                          .inner = job->columns,
                          .rows = job->out_modes,
                          .columns = job->in_modes,
                          .row_stride = job->planes_stride,
                          .column_stride = 1,
                          .planes = job->device_planes,
                          .factors = job->factors,
                          .in = job->in_table,
                          .out = db});
  hx_compose_dense(s.device, s.precision,
                   (hx_contract_job){job->elements, .in_stride = size, .out_stride = job->out_stride,
                                     .rows = job->rows, .columns = depth, .inner = job->columns,
                                     .table = job->out_table, .in = db, .out = job->out});
}

// ---- Either

// (T_out' S_out A) S_in T_in, which is the transposed orientation along both indices.
static void multiply_and_orient(hx_scratch s, const hx_matrices_job *job) {
  const int rows = job->out_orientation.nodes, columns = job->in_orientation.nodes;
  hx_matrices_job plain = *job;
  plain.out_orientation = plain.in_orientation = (hx_orientation){0};
  plain.out_stride = (int64_t)rows * columns;
  plain.out = hx_take(&s, job->elements * plain.out_stride);
  hx_run_matrices(s, &plain);

  hx_orient_job first = hx_orient_job_of(job->out_orientation, job->elements, 1, columns);
  hx_orient_job second = hx_orient_job_of(job->in_orientation, job->elements, rows, 1);
  const bool both = hx_is_oriented(job->out_orientation) && hx_is_oriented(job->in_orientation);
  hx_orient_job *last = hx_is_oriented(job->in_orientation) ? &second : &first;
  first.transpose = second.transpose = true;
  first.in = second.in = plain.out;
  last->out = job->out;
  last->out_stride = job->out_stride;
  if (both) {
    second.in = first.out = hx_take(&s, job->elements * plain.out_stride);
    HX_RUN(s.device, s.precision, orient, &first);
  }
  HX_RUN(s.device, s.precision, orient, last);
}

void hx_compose_matrices(hx_scratch s, const hx_matrices_job *job) {
  const bool oriented = hx_matrices_are_oriented(job);
  const int64_t size =
      oriented ? (int64_t)job->out_orientation.nodes * job->in_orientation.nodes : hx_matrices_size(job);
  HX_EACH_BATCH (b, s.device, job->elements, size) {
    const hx_matrices_job part = hx_matrices_part(job, s.precision, b);
    (oriented ? multiply_and_orient : job->dimension ? multiply_tensors : multiply_dense_tables)(s, &part);
  }
  if (!oriented) hx_note_strategy(s.device, "composed");
}

void hx_run_matrices(hx_scratch s, const hx_matrices_job *job) {
  if (job->elements && (job->is_face || !HX_FUSED(s.device, s.precision, fused_matrices, job)))
    hx_compose_matrices(s, job);
}
