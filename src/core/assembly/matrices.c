// From a block of a term to the job that gives its element matrices.
#include "core/assembly/matrices.h"

// The basis whose points both sides factorise over, or NULL if they need dense tables.
static const hx_basis *common_tensor(const hx_basis *in, const hx_basis *out) {
  if ((in && in->dense) || (out && out->dense) || (in && out && in->dimension != out->dimension)) return NULL;
  return in ? in : out;
}

// B then G, [2][points][nodes].
static void write_direct_tables(hx_precision precision, const hx_basis *basis, int points, int nodes,
                                void *out) {
  for (int n = 0; n < 2 * points * nodes; n++)
    hx_host_set(out, precision, n,
                hx_direct_entry(basis, precision, n >= points * nodes, n / nodes % points, n % nodes));
}

static void *make_pairs(hx_scratch s, const hx_matrices_job *job) {
  const int Q = job->points + job->is_face, count = HX_PAIRS * Q * job->rows * job->columns;
  void *host = hx_allocate(s.device->report, count, hx_real_size(s.precision));
  for (int n = 0; host && n < count; n++) {
    const int j = n % job->columns, i = n / job->columns % job->rows, line = n / job->columns / job->rows;
    const int q = line % Q, pair = line / Q;
    hx_host_set(host, s.precision, n,
                hx_host_get(job->out_table, s.precision, (pair / 2 * Q + q) * job->rows + i) *
                    hx_host_get(job->in_table, s.precision, (pair % 2 * Q + q) * job->columns + j));
  }
  void *pairs = hx_device_clone(s.device, host, count, hx_real_size(s.precision));
  hx_free(host);
  return pairs;
}

static void describe_tensors(hx_scratch s, hx_block block, const hx_basis *tensor, hx_matrices_job *job) {
  const hx_field *in = block.of[HX_IN].field, *out = block.of[HX_OUT].field;
  hx_term *term = block.term;
  hx_pair_tables *tables = &term->pair_tables[out - term->side[HX_OUT].field][in - term->side[HX_IN].field];
  const int Q = tensor->points + tensor->is_face; // in a table
  job->points = tensor->points;
  job->is_face = tensor->is_face;
  job->dimension = tensor->dimension;
  job->rows = out->basis ? out->basis->nodes : Q;
  job->columns = in->basis ? in->basis->nodes : Q;
  job->out_modes = job->in_modes = HX_MAX_MODES;
  for (int m = 0; m < HX_MAX_MODES; m++)
    for (int n = 0; n < HX_MAX_MODES; n++) job->planes[m][n] = hx_block_plane(block, m, n);
  if (!tables->direct)
    tables->direct =
        hx_allocate(s.device->report, 2 * Q * (job->rows + job->columns), hx_real_size(s.precision));
  void *in_table = hx_at(tables->direct, s.precision, 2 * Q * job->rows);
  job->out_table = tables->direct;
  job->in_table = in_table;
  if (tables->direct && !tables->pairs) {
    write_direct_tables(s.precision, out->basis, Q, job->rows, tables->direct);
    write_direct_tables(s.precision, in->basis, Q, job->columns, in_table);
    tables->pairs = make_pairs(s, job);
  }
  job->pairs = tables->pairs;
}

static void describe_dense_tables(hx_scratch s, hx_block block, hx_matrices_job *job) {
  hx_field *in = block.of[HX_IN].field, *out = block.of[HX_OUT].field;
  job->points = block.term->points;
  job->rows = hx_field_nodes(out);
  job->columns = hx_field_nodes(in);
  job->out_modes = hx_field_modes(out);
  job->in_modes = hx_field_modes(in);
  for (int m = 0; m < job->out_modes; m++)
    for (int n = 0; n < job->in_modes; n++)
      job->planes[m][n] = block.term->planes[hx_block_entry(block, m, n)];
  job->device_planes = block.term->device_planes + hx_block_entry(block, 0, 0);
  job->planes_stride = block.term->side[HX_IN].rows;
  job->out_table = hx_field_tables(out, s.precision, false);
  const bool are_alike = in->basis && in->basis == out->basis && in->modes == out->modes;
  job->in_table = are_alike ? job->out_table : hx_field_tables(in, s.precision, false);
}

hx_matrices_job hx_matrices_job_of(hx_scratch s, hx_block block, hx_batch batch, hx_factors factors) {
  const hx_field *in = block.of[HX_IN].field, *out = block.of[HX_OUT].field;
  hx_matrices_job job = {.elements = batch.count,
                         .factor_stride = factors.stride,
                         .factors = factors.planes,
                         .out_orientation = hx_orientation_from(out->restriction->orientation, batch.first),
                         .in_orientation = hx_orientation_from(in->restriction->orientation, batch.first)};
  const hx_basis *tensor = common_tensor(in->basis, out->basis);
  if (tensor) describe_tensors(s, block, tensor, &job);
  else describe_dense_tables(s, block, &job);
  return job;
}

hx_matrices_job hx_matrices_part(const hx_matrices_job *job, hx_precision precision, hx_batch part) {
  hx_matrices_job result = *job;
  result.elements = part.count;
  result.factors = hx_at(job->factors, precision, part.first * hx_matrices_points(job));
  result.out_orientation = hx_orientation_from(job->out_orientation, part.first);
  result.in_orientation = hx_orientation_from(job->in_orientation, part.first);
  result.out = hx_at(job->out, precision, part.first * job->out_stride);
  return result;
}

int64_t hx_distinct_entries(hx_term *term) {
  int64_t entries = 0;
  for (int in = 0; in < term->side[HX_IN].components; in++)
    HX_EACH_COUPLED (out, term, in) {
      const hx_block block = hx_block_of(term, out, in);
      if (hx_block_is_distinct(block)) entries += hx_block_size(block);
    }
  return entries;
}

hx_batch hx_factors_batch_at(const hx_term *term, hx_batch range, int64_t first) {
  const hx_device *device = term->object.context->device;
  const int64_t size = hx_factors_size(term), end = range.first + range.count;
  if (size) return hx_batch_at(device, end, size, first);
  return (hx_batch){first, hx_ok(device->report) ? end - first : 0};
}

// The blocks of a batch share one run of the program or kernel that makes its factors.
static void write_batch(hx_scratch s, hx_term *term, hx_batch range, hx_batch batch,
                        hx_matrices_layout layout, void *out) {
  const hx_factors factors = hx_term_factors(&s, term, batch);
  int64_t before = 0; // the entries of an element in the earlier blocks
  for (int in = 0; in < (term->shared ? 1 : term->side[HX_IN].components); in++)
    HX_EACH_COUPLED (to, term, in) {
      const hx_block block = hx_block_of(term, to, in);
      const bool is_declared = hx_block_is_declared(block), by_blocks = layout == HX_BY_BLOCKS;
      if (is_declared) {
        hx_matrices_job job = hx_matrices_job_of(s, block, batch, factors);
        job.out_stride =
            by_blocks ? hx_block_size(block) : term->side[HX_OUT].nodes * term->side[HX_IN].nodes;
        job.out =
            hx_at(out, s.precision,
                  before * (by_blocks ? range.count : 1) + (batch.first - range.first) * job.out_stride);
        hx_run_matrices(s, &job);
      }
      if (is_declared || !by_blocks) before += hx_block_size(block);
    }
}

void hx_term_matrices(hx_scratch s, hx_term *term, hx_batch range, hx_matrices_layout layout, void *out) {
  HX_EACH_FACTORS_BATCH (batch, term, range) write_batch(s, term, range, batch, layout, out);
}

void hx_block_matrices(hx_scratch s, hx_block block, hx_batch range, void *out, int64_t stride) {
  HX_EACH_FACTORS_BATCH (batch, block.term, range) {
    hx_scratch rest = s;
    const hx_factors factors = hx_term_factors(&rest, block.term, batch);
    hx_matrices_job job = hx_matrices_job_of(rest, block, batch, factors);
    job.out = hx_at(out, s.precision, (batch.first - range.first) * stride);
    job.out_stride = stride;
    hx_run_matrices(rest, &job);
  }
}
