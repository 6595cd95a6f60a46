#include "solve/pieces.h"

#include <string.h>

hx_term_summary hx_summary_of(const hx_operator *op, int n) {
  const hx_term *term = op->terms[n];
  const hx_field *in = term->side[HX_IN].field;
  const hx_physics *physics = &term->physics;
  const int pattern = term->space && !(physics->pattern & HX_CONVECTION) ? physics->pattern : 0;
  return (hx_term_summary){.restriction = in->restriction,
                           .has_one_layout = hx_term_has_one_restriction(term),
                           .components = in->components,
                           .space = pattern ? term->space : NULL,
                           .diffuses =
                               pattern & HX_DIFFUSION && (physics->diffusion != 0 || physics->diffusion_at),
                           .has_mass = pattern & HX_MASS && (physics->mass != 0 || physics->mass_at),
                           .diffusion = physics->diffusion_at,
                           .mass = physics->mass_at};
}

// ---- Disjoint sets of 0, 1, ..., each named by its least member

static int32_t *make_sets(hx_call *call, int64_t count) {
  int32_t *parents = hx_mail_make(call, count, sizeof *parents).items;
  for (int32_t i = 0; parents && i < count; i++) parents[i] = i;
  return parents;
}

static inline int32_t peek(const int32_t *at) { return __atomic_load_n(at, __ATOMIC_RELAXED); }

// Sets *at to `value` if it is `expected`, and returns what it was.
// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to it
static inline int32_t swap_if(int32_t *at, int32_t expected, int32_t value) {
  __atomic_compare_exchange_n(at, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

// Threads may use these two together. A parent is always a lower member of the set, so no order matters.
// NOLINTNEXTLINE(readability-non-const-parameter): likewise
static int32_t find(int32_t *parents, int32_t i) {
  for (int32_t parent; (parent = peek(&parents[i])) != i;) {
    const int32_t above = peek(&parents[parent]);
    if (above != parent) __atomic_store_n(&parents[i], above, __ATOMIC_RELAXED);
    i = above;
  }
  return i;
}

static void unite(int32_t *parents, int32_t i, int32_t j) {
  while ((i = find(parents, i)) != (j = find(parents, j))) {
    const int32_t high = i > j ? i : j;
    if (swap_if(&parents[high], high, i > j ? j : i) == high) return;
  }
}

// Replaces each parent by the number of its set, and returns how many there are. A -1 is in none, and stays.
static int32_t number_sets(int32_t *parents, int64_t count) {
  int32_t sets = 0;
  for (int32_t i = 0; i < count; i++)
    if (parents[i] >= 0) parents[i] = parents[i] == i ? sets++ : parents[parents[i]];
  return sets;
}

// ---- This rank's parts

// Collective. Sets the layout, and returns whether the terms share it and can leave a piece free.
static bool lay_out(hx_pieces *p, hx_call *call, const hx_operator *op) {
  const hx_term_summary first = hx_summary_of(op, 0);
  const bool is_all_held = op->count == 1 && first.has_mass && !first.mass && hx_operator_elements(op) > 0;
  bool diffuses = false, fits = !is_all_held;
  p->components = first.components;
  p->stride = first.restriction->component_stride;
  for (int n = 0; n < op->count; n++) {
    const hx_term_summary term = hx_summary_of(op, n);
    const hx_restriction *r = term.restriction;
    fits &= term.has_one_layout && term.components == p->components && r->component_stride == p->stride;
    diffuses |= term.diffuses;
    if (r->span > p->nodes) p->nodes = r->span;
    if (!p->sharing) p->sharing = r->sharing;
  }
  return !hx_count_together(call, !(fits && diffuses)) && hx_ok(call->report);
}

// For each element, whether a coefficient of the term is anywhere other than zero. NULL after a failure.
static const bool *support_of(hx_call *call, const hx_operator *op, hx_term_summary term, bool is_present,
                              const void *at_points) {
  const int64_t elements = term.restriction->elements, count = at_points ? hx_space_points(term.space) : 0;
  bool *support = hx_call_allocate(call, elements, sizeof *support);
  void *values = hx_allocate(call->report, count, hx_real_size(op->precision));
  if (count)
    hx_device_copy(call->context->device, HX_TO_HOST, values, at_points, count * hx_real_size(op->precision));
  for (int64_t e = 0; hx_ok(call->report) && e < elements; e++) {
    support[e] = is_present && !at_points;
    for (int64_t i = e * (count / elements); !support[e] && i < (e + 1) * (count / elements); i++)
      support[e] = hx_host_get(values, op->precision, i) != 0;
  }
  hx_free(values);
  return hx_ok(call->report) ? support : NULL;
}

// The sets are of the terms' elements, end to end. Meanwhile part_of is one more than some element at each
// node, whichever came first.
typedef struct {
  int32_t *sets, *part_of;
  const hx_restriction *restriction;
  const bool *joins; // [element]
  int32_t first;     // its first element, among all
} joining;

static void join_elements(const void *argument, hx_part part) {
  const joining job = *(const joining *)argument;
  const int64_t nodes = job.restriction->element_nodes;
  for (int64_t e = part.first; e < part.end; e++) {
    const int32_t own = job.first + (int32_t)e, *offsets = job.restriction->offsets + e * nodes;
    if (!job.joins[e]) job.sets[own] = -1;
    int32_t root = own; // as last seen: what hangs from it needs no search
    for (int64_t l = 0; job.joins[e] && l < nodes; l++) {
      int32_t *first = &job.part_of[offsets[l]], other = peek(first);
      if (!other) other = swap_if(first, 0, own + 1);
      if (!other || peek(&job.sets[other - 1]) == root) continue;
      unite(job.sets, other - 1, own);
      root = find(job.sets, own);
    }
  }
}

static void name_parts(const void *argument, hx_part part) {
  const joining job = *(const joining *)argument;
  for (int64_t node = part.first; node < part.end; node++)
    job.part_of[node] = job.part_of[node] ? job.sets[job.part_of[node] - 1] : -1;
}

// A node that nothing joins is a part by itself.
static void find_parts(hx_pieces *p, hx_call *call, const hx_operator *op) {
  joining job = {.sets = make_sets(call, hx_operator_elements(op))};
  job.part_of = p->part_of = hx_allocate(call->report, p->nodes, sizeof *p->part_of);
  bool joins_all = true;
  for (int n = 0; n < op->count; n++) {
    const hx_term_summary term = hx_summary_of(op, n);
    const hx_restriction *r = job.restriction = term.restriction;
    job.joins = support_of(call, op, term, term.diffuses, term.diffusion);
    if (!job.joins) return;
    hx_host_run(call->context, (hx_loop){.items = r->elements, .weight = r->element_nodes}, join_elements,
                &job);
    joins_all &= !memchr(job.joins, false, (size_t)r->elements);
    job.first += (int32_t)r->elements;
  }
  p->own_parts = number_sets(job.sets, job.first);
  if (!hx_host_run(call->context, (hx_loop){.items = p->nodes, .weight = 1}, name_parts, &job)) return;
  for (int n = 0; !joins_all && n < op->count; n++) {
    const hx_restriction *r = hx_summary_of(op, n).restriction;
    for (int64_t i = 0; i < hx_restriction_entries(r); i++)
      if (p->part_of[r->offsets[i]] < 0) p->part_of[r->offsets[i]] = p->own_parts++;
  }
}

// Sets is_held[own part][component].
static void find_holds(const hx_pieces *p, hx_call *call, const hx_operator *op, bool *is_held) {
  const bool *mask = hx_operator_host_mask(op);
  for (int c = 0; mask && c < p->components; c++)
    for (int64_t node = 0; node < p->nodes; node++)
      if (mask[c * p->stride + node] && p->part_of[node] >= 0)
        is_held[(int64_t)p->part_of[node] * p->components + c] = true;
  for (int n = 0; n < op->count; n++) {
    const hx_term_summary term = hx_summary_of(op, n);
    const hx_restriction *r = term.restriction;
    const bool *holds = support_of(call, op, term, term.has_mass || !term.space, term.mass);
    for (int64_t e = 0; holds && e < r->elements; e++)
      for (int64_t i = e * r->element_nodes; holds[e] && i < (e + 1) * r->element_nodes; i++)
        for (int c = 0; c < p->components; c++)
          is_held[(int64_t)p->part_of[r->offsets[i]] * p->components + c] = true;
  }
}

// Sets landmarks[own part]. The position is half way between the first node of the geometry and the last.
static void find_landmarks(const hx_pieces *p, const hx_operator *op, hx_landmark *landmarks) {
  for (int32_t part = 0; part < p->own_parts; part++) landmarks[part].element = INT64_MAX;
  for (int n = 0; n < op->count; n++) {
    const hx_space *space = hx_summary_of(op, n).space;
    if (!space) continue;
    const hx_restriction *r = space->restriction;
    const int nodes = hx_basis_element_nodes(space->shape);
    const int64_t telling = p->own_parts == 1 ? 1 : r->element_nodes; // of an element's nodes
    for (int64_t e = 0; e < r->elements; e++)
      for (int64_t l = 0; l < telling; l++) {
        hx_landmark *mark = &landmarks[p->part_of[r->offsets[e * r->element_nodes + l]]];
        if (hx_global_element(r, e) >= mark->element) continue;
        mark->element = hx_global_element(r, e);
        for (int d = 0; d < space->basis->dimension; d++) {
          const double *x = space->coordinates + (d * r->elements + e) * nodes;
          mark->position[d] = (x[0] + x[nodes - 1]) / 2;
        }
      }
  }
}

// ---- All ranks' pieces

// Collective. Each ghost tells its owner which part it is in, and all ranks hear which parts so meet.
static void join_parts(hx_pieces *p, hx_call *call) {
  typedef struct {
    hx_home home;
    int32_t part;
  } greeting;
  const int64_t ghosts = p->sharing ? p->nodes - p->sharing->owned : 0;
  const hx_mail sent = hx_mail_make(call, ghosts, sizeof(greeting));
  for (int64_t i = 0; p->sharing && i < sent.count; i++)
    ((greeting *)sent.items)[i] =
        (greeting){p->sharing->homes[i], p->first_part + p->part_of[p->sharing->owned + i]};
  const hx_mail arrived = hx_route(call, sent);
  int32_t(*own)[2] = hx_call_allocate(call, arrived.count, sizeof *own);
  int32_t *sets = make_sets(call, p->parts);
  int64_t count = 0, total = 0;
  for (int64_t i = 0; own && sets && i < arrived.count; i++) {
    const greeting *from = &((const greeting *)arrived.items)[i];
    own[count][0] = find(sets, from->part);
    own[count][1] = find(sets, p->first_part + p->part_of[from->home.node]);
    unite(sets, own[count][0], own[count][1]);
    count += own[count][0] != own[count][1]; // only news travels on
  }
  hx_division division = {0};
  hx_divide(call, count, &division, &total);
  int32_t(*all)[2] = hx_call_allocate(call, total, sizeof *all);
  p->piece_of = hx_allocate(call->report, p->parts, sizeof *p->piece_of);
  if (hx_collect(call, own, sizeof *own, division, all) && all && sets && p->piece_of) {
    for (int64_t i = 0; i < total; i++) unite(sets, all[i][0], all[i][1]);
    p->count = number_sets(sets, p->parts);
    memcpy(p->piece_of, sets, (size_t)p->parts * sizeof *sets);
  }
  hx_free(division.counts);
}

// Collective. Returns whether some piece is free in some component.
static bool gather_holds(hx_pieces *p, hx_call *call, const hx_operator *op) {
  const size_t size = (size_t)p->components * sizeof(bool);
  bool *all = hx_call_allocate(call, p->parts, size), *own = hx_call_allocate(call, p->own_parts, size);
  p->is_held = hx_allocate(call->report, p->count, size);
  if (hx_ok(call->report)) find_holds(p, call, op, own);
  if (!hx_collect(call, own, size, p->division, all)) return false;
  for (int64_t part = 0; part < p->parts; part++)
    for (int c = 0; c < p->components; c++)
      p->is_held[(int64_t)p->piece_of[part] * p->components + c] |= all[part * p->components + c];
  return memchr(p->is_held, false, p->count * size);
}

static void gather_landmarks(hx_pieces *p, hx_call *call, const hx_operator *op) {
  hx_landmark *all = hx_call_allocate(call, p->parts, sizeof *all);
  hx_landmark *own = hx_call_allocate(call, p->own_parts, sizeof *own);
  p->landmarks = hx_allocate(call->report, p->count, sizeof *p->landmarks);
  if (hx_ok(call->report)) find_landmarks(p, op, own);
  if (!hx_collect(call, own, sizeof *own, p->division, all)) return;
  for (int32_t piece = 0; piece < p->count; piece++) p->landmarks[piece].element = INT64_MAX;
  for (int32_t part = 0; part < p->parts; part++)
    if (all[part].element < p->landmarks[p->piece_of[part]].element)
      p->landmarks[p->piece_of[part]] = all[part];
}

static int64_t sum_count(const hx_pieces *p) { return (int64_t)p->own_parts + p->parts + p->count; }

void hx_pieces_find(hx_pieces *p, hx_call *call, const hx_operator *op) {
  int64_t parts = 0;
  if (!lay_out(p, call, op)) return;
  find_parts(p, call, op);
  if (!hx_divide(call, p->own_parts, &p->division, &parts)) return;
  p->parts = (int32_t)parts;
  p->first_part = p->division.starts[hx_rank(call->context)];
  join_parts(p, call);
  if (gather_holds(p, call, op)) gather_landmarks(p, call, op);
  else hx_pieces_release(p);
  if (p->count > 1) p->sums = hx_allocate(call->report, sum_count(p), sizeof *p->sums);
}

void hx_pieces_release(hx_pieces *p) {
  void *const arrays[] = {p->landmarks, p->is_held, p->part_of, p->piece_of, p->division.counts, p->sums};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) hx_free(arrays[i]);
  *p = (hx_pieces){0};
}

void hx_pieces_dot(const hx_pieces *p, hx_call *call, hx_precision precision, const void *a, const void *b,
                   double *dots) {
  hx_binned *own = memset(p->sums, 0, (size_t)sum_count(p) * sizeof *own), *all = own + p->own_parts;
  const int64_t owned = p->sharing ? p->sharing->owned : p->nodes;
  for (int64_t node = 0; hx_ok(call->report) && node < owned;) {
    const int32_t part = p->part_of[node];
    hx_partial run = {0};
    for (int terms = 0; node < owned && p->part_of[node] == part && terms < HX_PARTIAL_TERMS; terms++, node++)
      hx_partial_add(&run, hx_host_get(a, precision, node) * hx_host_get(b, precision, node));
    if (part >= 0) hx_binned_absorb(&own[part], run);
  }
  if (hx_collect(call, own, sizeof *own, p->division, all)) {
    hx_binned *sums = all + p->parts;
    for (int32_t part = 0; part < p->parts; part++) hx_binned_merge(&sums[p->piece_of[part]], all[part]);
    for (int32_t piece = 0; piece < p->count; piece++) dots[piece] = hx_binned_value(&sums[piece]);
  }
}
