#include "solve/null_space.h"
#include "solve/pieces.h"

#include <inttypes.h>
#include <math.h>

// What one projection sums over: the whole of a component, on the device, or each piece, on the host.
typedef struct {
  int32_t count;
  double *volume, *vv, *ones_squared; // [count]: 1.v, v.v and 1.1
  double *dots, *squares;             // [count]: scratch
} regions;

// If components interleave, `ones` and `volumes` are zero at the others' entries.
struct hx_null_space {
  hx_object object;
  uint64_t version;    // of the operator's holds
  hx_pieces pieces;    // with node_volumes, only components and stride are set
  bool *is_free;       // [component]: whether no piece is held in it
  hx_list_shape shape; // of one component
  void *ones, *volumes;
  const void *weights; // the caller's, for storage that repeats nodes
  hx_binned *sum;
  regions whole, each; // the latter if there are several pieces
  void *host[2];       // and scratch for it
};

static void destroy(void *object) {
  hx_null_space *null = object;
  hx_device *device = null->object.context->device;
  hx_device_release(device, null->ones);
  hx_device_release(device, null->volumes);
  hx_device_release(device, null->sum);
  hx_pieces_release(&null->pieces);
  void *const arrays[] = {null->is_free, null->whole.volume, null->each.volume, null->host[0], null->host[1]};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) hx_free(arrays[i]);
}

// ---- Sums and updates by region

static size_t bytes_of(const hx_null_space *null) {
  return (size_t)null->shape.length * hx_real_size(null->shape.precision);
}

static void fetch(const hx_null_space *null, const void *a, const void *b) {
  hx_device_copy(null->shape.device, HX_TO_HOST, null->host[0], a, bytes_of(null));
  hx_device_copy(null->shape.device, HX_TO_HOST, null->host[1], b, bytes_of(null));
}

static void dot(const hx_null_space *null, const regions *in, void *a, void *b, double *dots) {
  hx_call *call = null->object.context->call;
  if (in == &null->whole) {
    hx_run_dot(&null->shape, &a, &b, null->weights, (hx_tally){.sum = null->sum});
    const hx_consensus all = hx_sum_together(call, 1, null->sum);
    *dots = hx_sum_value(all.sums);
    return;
  }
  fetch(null, a, b);
  hx_pieces_dot(&null->pieces, call, null->shape.precision, null->host[0], null->host[1], dots);
}

// u -= multiples[region] along.
static void subtract(const hx_null_space *null, const regions *in, const double *multiples, void *along,
                     void *u) {
  if (in == &null->whole) {
    hx_run_solution(&null->shape, 1, &(hx_scalar){.constant = -*multiples}, &along, &u);
    return;
  }
  const hx_precision precision = null->shape.precision;
  fetch(null, along, u);
  for (int64_t i = 0; i < null->shape.length; i++) {
    const int32_t piece = hx_piece_at(&null->pieces, i);
    if (piece >= 0 && multiples[piece] != 0)
      hx_host_set(null->host[1], precision, i,
                  fma(-multiples[piece], hx_host_get(null->host[0], precision, i),
                      hx_host_get(null->host[1], precision, i)));
  }
  hx_device_copy(null->shape.device, HX_TO_DEVICE, u, null->host[1], bytes_of(null));
}

static bool is_loose(const hx_null_space *null, const regions *in, int32_t region, int component) {
  const hx_pieces *pieces = &null->pieces;
  return in->volume[region] > 0 &&
         (in == &null->whole ? null->is_free[component]
                             : !pieces->is_held[(int64_t)region * pieces->components + component]);
}

static const regions *finest(const hx_null_space *null) {
  return null->each.count ? &null->each : &null->whole;
}

static void *component_of(const hx_null_space *null, void *array, int component) {
  return hx_at(array, null->shape.precision, component * null->pieces.stride);
}

// ---- Construction

static void allocate_vectors(hx_null_space *null, hx_precision precision, int64_t length, int64_t room) {
  hx_context *context = null->object.context;
  null->shape = (hx_list_shape){context->device, precision, 1, length, .column = length};
  null->ones = hx_device_allocate(context->device, room, hx_real_size(precision));
  null->volumes = hx_device_allocate(context->device, room, hx_real_size(precision));
  null->sum = hx_device_allocate(context->device, 1, sizeof *null->sum);
  null->is_free = hx_allocate(&context->report, null->pieces.components, sizeof *null->is_free);
  for (int c = 0; null->is_free && c < null->pieces.components; c++) {
    null->is_free[c] = true;
    for (int64_t piece = 0; piece < null->pieces.count; piece++)
      if (null->pieces.is_held[piece * null->pieces.components + c]) null->is_free[c] = false;
  }
}

static bool measure(hx_null_space *null, regions *in, int32_t count) {
  hx_call *call = null->object.context->call;
  double *room = in->volume = hx_allocate(call->report, count, 5 * sizeof *room);
  if (!hx_agree(call) || !room) return false;
  const int64_t n = count;
  *in = (regions){count, room, room + n, room + 2 * n, room + 3 * n, room + 4 * n};
  dot(null, in, null->ones, null->volumes, in->volume);
  dot(null, in, null->volumes, null->volumes, in->vv);
  dot(null, in, null->ones, null->ones, in->ones_squared);
  return true;
}

// Of the caller's operator.
static hx_null_space *adopt(const hx_system *system) {
  hx_null_space *null = hx_object_create(system->call->context, sizeof *null, destroy);
  if (!null) return NULL;
  const hx_vector *volumes = system->options.node_volumes;
  const hx_list_shape *shape = &system->shape;
  null->pieces.stride = volumes->length;
  null->pieces.components =
      hx_common_count(system->call, volumes->length ? (int)(shape->length / volumes->length) : 0);
  allocate_vectors(null, shape->precision, volumes->length, volumes->length);
  null->shape.ghosts = shape->ghosts;
  null->weights = system->weights;
  HX_RUN(shape->device, shape->precision, map,
         &(hx_map_job){HX_MAP_COPY, volumes->length, 1, .out = null->ones});
  const void *given = hx_input(volumes);
  HX_RUN(shape->device, shape->precision, map,
         &(hx_map_job){HX_MAP_COPY, volumes->length, .a = given, .out = null->volumes});
  if (measure(null, &null->whole, 1) && !(*null->whole.volume > 0))
    hx_fail(system->call->report, HX_ERROR_ARGUMENT, "the sum of node_volumes is %g, not positive",
            *null->whole.volume);
  return hx_object_finish_together(system->call, null);
}

// v = M 1, over the terms' spaces. One that brings no new node is another view of the same elements.
static void integrate_ones(hx_null_space *null, hx_call *call, const hx_operator *op) {
  bool *is_covered = hx_call_allocate(call, null->shape.length, sizeof *is_covered);
  hx_action action = HX_APPLY;
  for (int n = 0; is_covered && n < op->count; n++) {
    hx_space *space = hx_summary_of(op, n).space;
    if (!space) continue;
    const hx_restriction *r = space->restriction;
    bool is_new = action == HX_APPLY;
    for (int64_t i = 0; i < hx_restriction_entries(r); i++) {
      is_new |= !is_covered[r->offsets[i]];
      is_covered[r->offsets[i]] = true;
    }
    if (!hx_count_together(call, is_new)) continue;
    hx_operator *mass =
        hx_operator_on_space(space, op->precision, r->components, &(hx_physics){HX_MASS, .mass = 1});
    if (hx_agree(call)) hx_operator_run(mass, action, false, null->ones, null->volumes);
    hx_release(mass);
    action = HX_ADD;
  }
}

static void examine(hx_null_space *null, hx_call *call, const hx_operator *op) {
  hx_pieces *pieces = &null->pieces;
  hx_pieces_find(pieces, call, op);
  if (!hx_agree(call) || !pieces->count) return;
  const size_t size = hx_real_size(op->precision);
  int64_t room = 0;
  for (int n = 0; n < op->count; n++)
    if (hx_summary_of(op, n).restriction->length > room) room = hx_summary_of(op, n).restriction->length;
  void *ones = hx_call_allocate(call, room, size);
  if (!hx_find_ones(pieces, call, op, ones)) {
    hx_pieces_release(pieces);
    return;
  }
  allocate_vectors(null, op->precision, pieces->nodes, room);
  null->shape.ghosts = pieces->sharing ? pieces->nodes - pieces->sharing->owned : 0;
  hx_device_copy(call->context->device, HX_TO_DEVICE, null->ones, ones, room * size);
  integrate_ones(null, call, op);
  if (!measure(null, &null->whole, 1) || pieces->count == 1) return;
  for (int n = 0; n < 2; n++) null->host[n] = hx_allocate(call->report, pieces->nodes, size);
  measure(null, &null->each, pieces->count);
}

// It moves only with what may join or hold a piece, and so not with a time step or a Jacobian's state.
static uint64_t version_of_holds(const hx_operator *op) {
  uint64_t version = 0;
  for (int n = 0; n < op->count; n++) {
    const hx_term_summary term = hx_summary_of(op, n);
    const uint64_t changes = term.diffusion || term.mass ? (uint64_t)op->terms[n]->version : 0;
    version = version * UINT64_C(0x9e3779b97f4a7c15) + (changes << 2 | term.diffuses << 1 | term.has_mass);
  }
  return version;
}

hx_null_space *hx_null_space_of(hx_call *call, hx_operator *op) {
  hx_null_space *null = op->null_space;
  const uint64_t version = version_of_holds(op);
  if (null && !hx_count_together(call, version != null->version)) return hx_ok(call->report) ? null : NULL;
  hx_release(null);
  null = hx_object_create(call->context, sizeof *null, destroy);
  if (null) {
    null->version = version;
    examine(null, call, op);
  }
  return op->null_space = hx_object_finish_together(call, null);
}

static bool is_plain_diffusion(const hx_operator *op) {
  const hx_term_summary term = hx_summary_of(op, 0);
  return op->space && !term.has_mass && !hx_restriction_is_oriented(term.restriction);
}

void hx_null_space_find(hx_system *system) {
  const hx_cg_options *o = &system->options;
  if (o->keep_constants || (!o->node_volumes && !o->op)) return;
  hx_null_space *null = o->node_volumes ? adopt(system) : hx_null_space_of(system->call, o->op);
  if (!null || !null->whole.count) return;
  if (!o->node_volumes) hx_retain(null);
  system->null_space = null;
  if (o->node_volumes || is_plain_diffusion(o->op)) system->projection = HX_PROJECT_COMPONENTS;
}

// ---- Which constants to project

static hx_projection widest(const hx_null_space *null) {
  return null->each.count ? HX_PROJECT_PIECES : HX_PROJECT_COMPONENTS;
}

bool hx_null_space_is_partial(const hx_system *system) {
  return system->null_space && system->projection != widest(system->null_space);
}

// The piece of the least element, among those that have a source and must not.
typedef struct {
  const hx_landmark *landmark;
  int component;
  double source;
} stray;

static void refuse(const hx_system *system, stray piece) {
  const double *x = piece.landmark->position;
  hx_fail(system->call->report, HX_ERROR_ARGUMENT,
          "there is no solution: the mesh is in %" PRId32 " pieces, and nothing holds the one with element "
          "%" PRId64
          " (counted from 0), near (%g, %g, %g), where the source of component %d has a mean of %g. "
          "Give that piece a Dirichlet node or a mass, or join it to the rest",
          system->null_space->pieces.count, piece.landmark->element, x[0], x[1], x[2], piece.component,
          ldexp(piece.source, -system->exponent));
}

// No step changes 1.r, so |r|^2 stays above the sum of (1.r)^2 / 1.1.
bool hx_null_space_widen(hx_system *system, hx_list r, double fraction) {
  if (!hx_null_space_is_partial(system)) return false;
  const hx_null_space *null = system->null_space;
  const regions *in = finest(null);
  hx_sum stuck = {0}, all = {0};
  stray first = {0};
  for (int n = 0; n < system->shape.count; n++)
    for (int c = 0; c < null->pieces.components; c++) {
      void *u = component_of(null, r[n], c);
      dot(null, in, null->ones, u, in->dots);
      dot(null, in, u, u, in->squares);
      hx_sum_add(&all, in->count, in->squares);
      for (int32_t i = 0; i < in->count; i++) {
        if (!is_loose(null, in, i, c)) continue;
        const double square = in->dots[i] / in->ones_squared[i] * in->dots[i];
        hx_sum_add(&stuck, 1, &square);
        const hx_landmark *mark = &null->pieces.landmarks[i];
        if (!null->is_free[c] && square > hx_system_epsilon(system) * in->squares[i] &&
            (!first.landmark || mark->element < first.landmark->element))
          first = (stray){mark, n * null->pieces.components + c, in->dots[i] / in->volume[i]};
      }
    }
  if (!hx_ok(system->call->report) || !(sqrt(hx_sum_value(&stuck)) >= fraction * sqrt(hx_sum_value(&all))))
    return false;
  if (first.landmark) refuse(system, first);
  else system->projection = widest(null);
  return hx_agree(system->call);
}

// ---- Projections

// u -= (probe.u / 1.v) along, in each loose region. The order of the pieces depends on the ranks, and must
// not matter.
static hx_removal project(hx_system *system, hx_list list, void *probe, void *along) {
  const hx_null_space *null = system->null_space;
  const regions *in = system->projection == HX_PROJECT_PIECES ? &null->each : &null->whole;
  double largest = 0;
  hx_sum taken = {0};
  for (int n = 0; n < system->shape.count; n++)
    for (int c = 0; c < null->pieces.components; c++) {
      if (in == &null->whole && !null->is_free[c]) continue;
      void *u = component_of(null, list[n], c);
      double *multiples = in->dots, most = 0;
      dot(null, in, probe, u, multiples);
      for (int32_t i = 0; i < in->count; i++) {
        const double m = multiples[i] = is_loose(null, in, i, c) ? multiples[i] / in->volume[i] : 0;
        if (fabs(m) > fabs(most) || (m > 0 && m == -most)) most = m;
        in->squares[i] = m * in->vv[i] * m;
      }
      subtract(null, in, multiples, along, u);
      hx_sum_add(&taken, in->count, in->squares);
      if (fabs(most) > fabs(largest)) largest = most;
    }
  return (hx_removal){largest, sqrt(hx_sum_value(&taken))};
}

hx_removal hx_make_compatible(hx_system *system, hx_list b) {
  const hx_null_space *null = system->null_space;
  return system->projection ? project(system, b, null->ones, null->volumes) : (hx_removal){0};
}

void hx_remove_mean(hx_system *system, hx_list x) {
  const hx_null_space *null = system->null_space;
  if (system->projection) project(system, x, null->volumes, null->ones);
}
