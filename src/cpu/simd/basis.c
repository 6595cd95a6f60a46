// Contractions and tensor bases: a batch is transposed into tiles, and its result back out of them.
#include "cpu/simd/kernels.h"
#include "cpu/simd/tile.h"

// ---- One contraction

// The rows of the batch after the one at `array`, unless the part ends first.
static void look_at_next(hx_lookahead *ahead, const real *array, hx_rows rows, int64_t elements_left) {
  const int lanes = hx_at_most(elements_left - HX_LANES, HX_LANES);
  if (rows.stride == rows.size)
    hx_look_at(ahead, array, sizeof(real), HX_LANES * rows.stride, lanes * rows.stride);
  else
    for (int e = 0; e < lanes; e++)
      hx_look_at(ahead, array, sizeof(real), (HX_LANES + e) * rows.stride, rows.size);
}

static int in_size(const hx_contract_job *job) { return job->outer * job->columns * job->inner; }
static int out_size(const hx_contract_job *job) { return job->outer * job->rows * job->inner; }

static void contract_part(const void *argument, hx_part part) {
  const hx_contract_job *job = argument;
  hx_lookahead idle = {0}; // the compositions keep their batches in cache
  hx_matrix matrix;
  HX_SIMD(hx_matrix_pack)(&matrix, &idle, job->table, job->rows, job->columns, job->row_stride,
                          job->column_stride);
  hx_value *in = part.scratch, *out = in + hx_tile_room(in_size(job));
  HX_EACH_VECTOR (e, lanes, part.first, part.end) {
    const hx_rows from = {job->in_stride, in_size(job), lanes}, to = {job->out_stride, out_size(job), lanes};
    HX_SIMD(hx_tile_read)(in, (const real *)job->in + e * from.stride, from, &idle);
    hx_times(&matrix, job->outer, job->inner, false, in, out);
    HX_SIMD(hx_tile_write)(out, (real *)job->out + e * to.stride, to, job->add, &idle);
  }
}

static void identity_part(const void *argument, hx_part part) {
  const hx_contract_job job = *(const hx_contract_job *)argument;
  for (int64_t e = part.first; e < part.end; e++) {
    const real *in = (const real *)job.in + e * job.in_stride;
    real *out = (real *)job.out + e * job.out_stride;
    HX_EACH_VECTOR (n, count, 0, out_size(&job)) {
      const hx_value value = hx_read(in, n, count);
      hx_write(out, n, count, job.add ? hx_read(out, n, count) + value : value);
    }
  }
}

void HX_SIMD(hx_cpu_contract)(hx_device *device, const hx_contract_job *job) {
  if (job->table && (job->rows > HX_MAX_POINTS || job->columns > HX_MAX_POINTS)) {
    HX_SIMD(hx_contract_dense)(device, job);
    return;
  }
  const int64_t room = hx_tile_room(in_size(job)) + hx_tile_room(out_size(job));
  hx_cpu_run(device, (hx_loop){job->elements, room, HX_LANES, job->table ? room * sizeof(hx_value) : 0},
             job->table ? contract_part : identity_part, job);
}

// ---- Interpolation and gradient

enum { INPUT, BETWEEN, OUTPUT, SWEEP, TILES = SWEEP + 2 };

// One component of one batch.
typedef struct {
  const hx_basis_job *job;
  hx_tile_basis *basis;
  hx_rows nodes, points;
  hx_value *tile[TILES];
} batch;

// B or its transpose. Returns the tile that has the result.
static const hx_value *interpolate(const batch *b, const hx_value *in, hx_value *out) {
  if (!b->basis->interpolation[0].times) return in;
  HX_SIMD(hx_tile_sweep)(b->basis, HX_NO_DIRECTION, b->job->transpose, false, in, out, b->tile[SWEEP]);
  return out;
}

// The stage of the gradient that belongs to direction r.
static void differentiate(const batch *b, int r, bool add, const hx_value *in, hx_value *out) {
  const hx_tile_basis *basis = b->basis;
  const hx_matrix *D = &basis->derivative[b->job->transpose];
  if (basis->collocated)
    hx_times(D, hx_power(D->rows, basis->dimension - 1 - r), hx_power(D->rows, r), add, in, out);
  else HX_SIMD(hx_tile_sweep)(basis, r, b->job->transpose, add, in, out, b->tile[SWEEP]);
}

static void forward(const batch *b, const real *in, real *out) {
  const hx_basis_job *job = b->job;
  const hx_value *shared = b->tile[INPUT];
  HX_SIMD(hx_tile_read)(b->tile[INPUT], in, b->nodes, b->basis->ahead);
  if (!job->gradient || b->basis->collocated) shared = interpolate(b, shared, b->tile[BETWEEN]);
  if (!job->gradient) HX_SIMD(hx_tile_write)(shared, out, b->points, job->add, b->basis->ahead);
  for (int r = 0; job->gradient && r < b->basis->dimension; r++) {
    differentiate(b, r, false, shared, b->tile[OUTPUT]);
    HX_SIMD(hx_tile_write)(b->tile[OUTPUT], out + r * job->point_strides.direction, b->points, job->add,
                           b->basis->ahead);
  }
}

static void transposed(const batch *b, const real *in, real *out) {
  const hx_basis_job *job = b->job;
  const hx_value *shared = b->tile[BETWEEN];
  if (!job->gradient) HX_SIMD(hx_tile_read)(b->tile[BETWEEN], in, b->points, b->basis->ahead);
  for (int r = 0; job->gradient && r < b->basis->dimension; r++) { // (x + y) + z
    HX_SIMD(hx_tile_read)(b->tile[INPUT], in + r * job->point_strides.direction, b->points, b->basis->ahead);
    differentiate(b, r, r > 0, b->tile[INPUT], b->tile[BETWEEN]);
  }
  if (!job->gradient || b->basis->collocated) shared = interpolate(b, shared, b->tile[OUTPUT]);
  HX_SIMD(hx_tile_write)(shared, out, b->nodes, job->add, b->basis->ahead);
}

static void evaluate(const batch *b, int64_t c, int64_t first, int64_t end) {
  const hx_basis_job *job = b->job;
  const int64_t at_nodes = c * job->node_strides.component + first * job->node_strides.element;
  const int64_t at_points = c * job->point_strides.component + first * job->point_strides.element;
  const real *in = (const real *)job->in + (job->transpose ? at_points : at_nodes);
  real *out = (real *)job->out + (job->transpose ? at_nodes : at_points);
  hx_lookahead *ahead = b->basis->ahead;
  hx_look_anew(ahead);
  look_at_next(ahead, job->transpose ? out : in, b->nodes, end - first);
  for (int r = 0; r < (job->gradient ? b->basis->dimension : 1); r++)
    look_at_next(ahead, (job->transpose ? in : out) + r * job->point_strides.direction, b->points,
                 end - first);
  hx_look_start(ahead);
  (job->transpose ? transposed : forward)(b, in, out);
}

static void evaluate_part(const void *argument, hx_part part) {
  const hx_basis_job *job = argument;
  hx_tile_basis basis;
  hx_lookahead ahead = {0};
  HX_SIMD(hx_tile_basis_pack)(&basis, &job->tensor, &ahead);
  batch b = {job, &basis, .nodes = {job->node_strides.element, basis.nodes, 0},
             .points = {job->point_strides.element, basis.points, 0}};
  for (int n = 0; n < TILES; n++) b.tile[n] = (hx_value *)part.scratch + n * basis.room;
  for (int c = 0; c < job->components; c++) {
    HX_EACH_VECTOR (e, lanes, part.first, part.end) {
      b.nodes.lanes = b.points.lanes = lanes;
      evaluate(&b, c, e, part.end);
    }
  }
}

bool HX_SIMD(hx_fused_basis)(hx_device *device, const hx_basis_job *job) {
  const int64_t room = hx_tensor_room(&job->tensor);
  hx_cpu_run(device,
             (hx_loop){job->elements, 2 * room * job->components, HX_LANES, TILES * room * sizeof(hx_value)},
             evaluate_part, job);
  return hx_note_fused(device);
}
