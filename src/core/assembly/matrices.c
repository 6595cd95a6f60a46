// The element matrices of a form.
#include "core/operator/term.h"

// The basis whose points both sides factorise over, or NULL if they need dense tables.
static const hx_basis *common_tensor(const hx_form *form) {
  const hx_basis *in = form->side[HX_IN].basis, *out = form->side[HX_OUT].basis;
  if ((in && in->dense) || (out && out->dense) || (in && out && in->dimension != out->dimension)) return NULL;
  return in ? in : out;
}

static const void *direct_tables(hx_form *form, int s, int points, int nodes) {
  hx_form_side *side = &form->side[s];
  if (side->direct) return side->direct;
  const int count = 2 * points * nodes;
  side->direct = hx_allocate(hx_form_device(form)->report, count, hx_real_size(form->precision));
  for (int n = 0; side->direct && n < count; n++)
    hx_host_set(side->direct, form->precision, n,
                hx_direct_entry(side->basis, form->precision, n >= count / 2, n / nodes % points, n % nodes));
  return side->direct;
}

static void *make_pairs(const hx_form *form, const hx_tensor_matrices_job *job) {
  hx_device *device = hx_form_device(form);
  const int Q = job->points, count = HX_PAIRS * Q * job->rows * job->columns;
  void *host = hx_allocate(device->report, count, hx_real_size(form->precision));
  for (int n = 0; host && n < count; n++) {
    const int j = n % job->columns, i = n / job->columns % job->rows, line = n / job->columns / job->rows;
    const int q = line % Q, pair = line / Q;
    hx_host_set(host, form->precision, n,
                hx_host_get(job->out_tables, form->precision, (pair / 2 * Q + q) * job->rows + i) *
                    hx_host_get(job->in_tables, form->precision, (pair % 2 * Q + q) * job->columns + j));
  }
  void *pairs = hx_device_clone(device, host, count, hx_real_size(form->precision));
  hx_free(host);
  return pairs;
}

// out = B_out' D B_in.
static void multiply(hx_workspace *workspace, hx_form *form, int64_t block, hx_batch batch, void *out,
                     int64_t stride) {
  const hx_form_side *input = &form->side[HX_IN], *output = &form->side[HX_OUT];
  const int points = hx_side_points(input);
  const hx_factors factors = form->factors
                                 ? (hx_factors){hx_at(form->factors, form->precision, batch.first * points),
                                                hx_form_elements(form) * points}
                                 : hx_compose_factors(workspace, form->precision, form->job, batch);
  const hx_basis *tensor = common_tensor(form);
  if (tensor) {
    hx_tensor_matrices_job job = {.dimension = tensor->dimension,
                                  .points = tensor->points,
                                  .rows = output->basis ? output->basis->nodes : tensor->points,
                                  .columns = input->basis ? input->basis->nodes : tensor->points,
                                  .elements = batch.count,
                                  .factor_stride = factors.stride,
                                  .out_stride = stride,
                                  .planes = hx_form_mode_planes(form, block),
                                  .factors = factors.planes,
                                  .out = out};
    job.out_tables = direct_tables(form, HX_OUT, job.points, job.rows);
    job.in_tables = direct_tables(form, HX_IN, job.points, job.columns);
    if (!job.out_tables || !job.in_tables) return;
    if (!form->pairs) form->pairs = make_pairs(form, &job);
    job.pairs = form->pairs;
    hx_run_tensor_matrices(workspace, form->precision, &job);
  } else {
    const hx_dense_matrices_job job = {.points = points,
                                       .rows = hx_side_nodes(output),
                                       .columns = hx_side_nodes(input),
                                       .out_modes = hx_side_modes(output),
                                       .in_modes = hx_side_modes(input),
                                       .elements = batch.count,
                                       .factor_stride = factors.stride,
                                       .out_stride = stride,
                                       .planes = form->device_planes[0] + block,
                                       .host_planes = form->planes + block,
                                       .out_table = hx_form_tables(form, HX_OUT, false),
                                       .in_table = hx_form_tables(form, HX_IN, false),
                                       .factors = factors.planes,
                                       .out = out};
    hx_run_dense_matrices(workspace, form->precision, &job);
  }
}

// out = (T_out' S_out (B_out' D B_in)) S_in T_in, which is the transposed orientation along both indices.
static void multiply_and_orient(hx_workspace *workspace, hx_form *form, int64_t block, hx_batch batch,
                                void *out, int64_t stride) {
  const hx_restriction *input = form->side[HX_IN].restriction, *output = form->side[HX_OUT].restriction;
  const int size = hx_form_block_size(form);
  void *matrices = hx_scratch(workspace, HX_SCRATCH_NODES, batch.count * size, hx_real_size(form->precision));
  multiply(workspace, form, block, batch, matrices, size);

  hx_orient_job rows = {batch.count, .out_stride = stride, .transpose = true, .in = matrices, .out = out};
  hx_orient_job columns = rows;
  rows.inner = (int)input->element_nodes;
  columns.outer = (int)output->element_nodes;
  if (hx_restriction_is_oriented(output) && hx_restriction_is_oriented(input)) {
    rows.out_stride = size;
    columns.in = rows.out =
        hx_scratch(workspace, HX_SCRATCH_ORIENTED, batch.count * size, hx_real_size(form->precision));
  }
  if (hx_restriction_is_oriented(output)) hx_restriction_orient(output, form->precision, batch.first, rows);
  if (hx_restriction_is_oriented(input)) hx_restriction_orient(input, form->precision, batch.first, columns);
}

void hx_form_matrices(hx_workspace *workspace, hx_form *form, int64_t block, hx_batch range, void *out,
                      int64_t stride) {
  const bool oriented = hx_restriction_is_oriented(form->side[HX_IN].restriction) ||
                        hx_restriction_is_oriented(form->side[HX_OUT].restriction);
  if (!hx_ok(workspace->device->report)) return;
  if (form->factors && !oriented) { // nothing needs scratch
    multiply(workspace, form, block, range, out, stride);
    return;
  }
  const int size = oriented ? hx_form_block_size(form) : hx_side_points(form->side);
  hx_batch b;
  for (int64_t done = 0; (b = hx_form_batch(form, range, size, done)).count; done += b.count)
    (oriented ? multiply_and_orient : multiply)(workspace, form, block, b,
                                                hx_at(out, form->precision, done * stride), stride);
}
