// The fused operator of the built-in patterns. batch.h has its steps.
#include "cpu/simd/helmholtz.h"
#include "cpu/simd/kernels.h"
#include "cpu/simd/points.h"

typedef struct {
  hx_plan plan;
  hx_sum_order *order;
} helmholtz_plan;

static const hx_sum_order *order_of(const hx_apply_job *job) {
  return ((const helmholtz_plan *)job->plan)->order;
}

// In tiles. Those of the components follow, and then the Jacobian's tables.
enum { WEIGHTS = HX_COMMON_TILES, COMPONENTS };

static int tiles_of(const hx_apply_job *job) {
  return COMPONENTS + hx_at_most(job->field.components, HX_GROUP) * HX_COMPONENT_TILES;
}

// D acts in place, so a component's tiles serve both ways.
static hx_mode_tiles tiles_of_component(int c, int room, bool has_value, bool has_gradient) {
  const int first = (COMPONENTS + c * HX_COMPONENT_TILES) * room;
  return (hx_mode_tiles){has_value,
                         has_gradient,
                         {first, first + room, first + 2 * room, first + 3 * room},
                         has_value ? first + HX_MAX_MODES * room : first};
}

// The components from `first` on.
static void apply_group(hx_helmholtz_state *s, int first, const hx_mode_tiles *in, const hx_mode_tiles *out) {
  const hx_apply_job *job = s->job;
  const hx_tile_basis *basis = s->basis;
  hx_tile_batch *b = &s->batch;
  const int Q = job->tensor.points, all = basis->dimension == 3 ? Q : 1;
  const int step = basis->collocated ? hx_layers_in_cache(Q, HX_MAX_MODES) : all;
  for (int c = 0; c < s->count; c++) {
    HX_SIMD(hx_gather_tile)(b, &job->field, order_of(job), first + c, hx_node_tile(b, basis, &in[c]));
    HX_SIMD(hx_open_modes)(b, basis, &in[c]);
  }
  for (int k = 0; k < all; k += step) {
    const hx_layers layers = {k, hx_at_most(all - k, step)};
    hx_value *modes[HX_MAX_MODES];
    for (int m = 0; m < HX_MAX_MODES; m++)
      modes[m] = b->tiles + in->mode[m] + (hx_is_in_layers(basis->collocated, m) ? 0 : k * Q * Q);
    for (int c = 0; c < s->count; c++) HX_SIMD(hx_enter_layers)(b, basis, &in[c], layers);
    HX_SIMD(hx_couple_layers)(s, k, layers.count, modes);
    for (int c = 0; c < s->count; c++) HX_SIMD(hx_leave_layers)(b, basis, &out[c], layers);
  }
  for (int c = 0; c < s->count; c++) {
    HX_SIMD(hx_close_modes)(b, basis, &out[c]);
    HX_SIMD(hx_scatter_tile)(b, &job->field, order_of(job), first + c, hx_node_tile(b, basis, &out[c]));
  }
}

// For the next batch, if the part has one.
static void look_ahead(hx_helmholtz_state *s, int64_t end) {
  const hx_apply_job *job = s->job;
  const hx_tile_basis *basis = s->basis;
  hx_lookahead *ahead = basis->ahead;
  const int64_t first = s->batch.first + HX_LANES, lanes = hx_at_most(end - first, HX_LANES);
  if (lanes <= 0) return;
  hx_look_anew(ahead);
  hx_look_at(ahead, job->field.offsets, sizeof(int32_t), first * basis->nodes, lanes * basis->nodes);
  const int size = hx_multilinear_size(basis->dimension);
  if (!job->factors) hx_look_at(ahead, job->multilinear, sizeof(real), first * size, lanes * size);
  for (int n = 0; job->factors && n < hx_planes(job->physics.pattern, basis->dimension); n++)
    hx_look_at(ahead, job->factors, sizeof(real), n * job->factor_stride + first * basis->points,
               lanes * basis->points);
  HX_SIMD(hx_look_at_nodes)(&s->batch, &job->field, order_of(job), job->field.in);
  HX_SIMD(hx_look_at_nodes)(&s->batch, &job->field, order_of(job), job->field.out);
  hx_look_start(ahead);
}

static void apply_part(const void *argument, hx_part part) {
  const hx_apply_job *job = argument;
  const hx_tensor *tensor = &job->tensor;
  const int room = hx_tensor_room(tensor), pattern = job->physics.pattern;
  const hx_multilinear_planes geometry = {job->multilinear, .dimension = tensor->dimension,
                                          .points = tensor->points, .positions = tensor->positions};
  hx_value *tiles = part.scratch;
  hx_tile_basis basis;
  hx_helmholtz_state s = {job, &basis, .jacobian = (hx_value(*)[3][3])(tiles + tiles_of(job) * room),
                          .weights = (real *)(tiles + WEIGHTS * room),
                          .batch = {.room = room, .tiles = tiles}};
  HX_SIMD(hx_tile_basis_pack)(&basis, tensor, &s.batch.ahead);
  if (!job->factors) hx_point_weights(tensor->dimension, tensor->points, tensor->weights.host, s.weights);
  hx_mode_tiles in[HX_GROUP], out[HX_GROUP];
  for (int c = 0; c < HX_GROUP; c++) {
    in[c] = tiles_of_component(c, room, hx_reads_value(pattern), hx_reads_gradient(pattern));
    out[c] = tiles_of_component(c, room, hx_writes_value(pattern), hx_writes_gradient(pattern));
  }
  HX_EACH_VECTOR (e, lanes, part.first, part.end) {
    s.batch.first = e;
    s.batch.lanes = lanes;
    look_ahead(&s, part.end);
    if (!job->factors) HX_SIMD(hx_tabulate_jacobian)(&s.batch, &geometry, s.jacobian);
    for (int first = 0; first < job->field.components; first += s.count) {
      s.count = hx_at_most(job->field.components - first, HX_GROUP);
      apply_group(&s, first, in, out);
    }
  }
}

static hx_loop loop_of(const hx_apply_job *job) {
  const int vectors = tiles_of(job) * hx_tensor_room(&job->tensor) + 9 * hx_power(job->tensor.points, 2);
  return (hx_loop){job->field.elements, (int64_t)job->field.components * job->field.nodes, HX_LANES,
                   vectors * sizeof(hx_value)};
}

static void apply(hx_device *device, const hx_apply_job *job) {
  hx_cpu_run(device, loop_of(job), apply_part, job);
  HX_SIMD(hx_add_late)(device, &job->field, order_of(job));
  hx_note_fused(device);
}

static void release(hx_plan *plan) { hx_free(((helmholtz_plan *)plan)->order); }

hx_plan *HX_SIMD(hx_plan_apply)(hx_device *device, const hx_apply_job *job) {
  hx_sum_order *order = hx_sum_order_make(device, &job->field, loop_of(job), sizeof(real));
  hx_plan *plan =
      order ? hx_plan_make(device, sizeof(helmholtz_plan), (hx_plan){.run = apply, .release = release})
            : NULL;
  if (plan) ((helmholtz_plan *)plan)->order = order;
  else hx_free(order);
  return plan;
}
