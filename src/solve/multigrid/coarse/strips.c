#include "solve/multigrid/coarse/strips.h"

#include "core/assembly/matrices.h"

#include <stdlib.h>
#include <string.h>

// ---- Joints

typedef struct {
  hx_home row;
  hx_key key;
  double load[]; // the columns' homes, or the values of each pair
} letter;

// One for each export, with room for `words` doubles.
static hx_mail address(const hx_setup *setup, const hx_strips *s, int64_t words) {
  const hx_restriction *r = s->restriction;
  const hx_mail mail = hx_mail_make(setup->call, r->sharing ? r->sharing->exchange.own : 0,
                                    sizeof(letter) + words * sizeof(double));
  for (int64_t i = 0; r->sharing && i < mail.count; i++) {
    const int32_t slot = r->sharing->exports[i];
    letter *l = (letter *)hx_address_of(mail, i);
    l->row = hx_node_home(setup, r, r->offsets[slot]);
    l->key = (hx_key){hx_global_element(r, slot / s->width), slot % s->width};
  }
  return mail;
}

static int in_summing_order(const void *a, const void *b) {
  const letter *x = a, *y = b;
  return x->row.node != y->row.node ? x->row.node - y->row.node : hx_by_name(&x->key, &y->key);
}

// A term on plain offsets is local to its rank.
static hx_mail deliver(const hx_setup *setup, const hx_strips *s, hx_mail mail) {
  const hx_mail arrived = s->restriction->sharing ? hx_setup_route(setup, mail) : mail;
  if (arrived.count) qsort(arrived.items, (size_t)arrived.count, arrived.size, in_summing_order);
  return arrived;
}

static letter *letter_at(hx_mail mail, int64_t i) { return (letter *)hx_address_of(mail, i); }

// ---- Lists

static const int32_t *download(const hx_setup *setup, const int32_t *array, int64_t count, int64_t room) {
  int32_t *host = hx_call_allocate(setup->call, count + room, sizeof *host);
  hx_device_copy(setup->context->device, HX_TO_HOST, host, array, count * sizeof *host);
  return host;
}

static hx_mail trade_columns(const hx_setup *setup, const hx_strips *s) {
  const hx_mail mail = address(setup, s, s->width);
  for (int64_t i = 0; i < mail.count; i++)
    for (int j = 0; j < s->width; j++) {
      const hx_home home =
          hx_node_home(setup, s->restriction, hx_strip_columns(s, s->restriction->sharing->exports[i])[j]);
      memcpy(&letter_at(mail, i)->load[j], &home, sizeof home);
    }
  return deliver(setup, s, mail);
}

hx_strips hx_strips_make(const hx_setup *setup, hx_term *term) {
  hx_call *call = setup->call;
  const hx_restriction *r = term->side[HX_OUT].field->restriction;
  hx_strips s = {term, r, (int)r->element_nodes, .own = (int32_t)hx_restriction_entries(r)};
  const hx_mail arrived = trade_columns(setup, &s);
  s.arrived = (int32_t)arrived.count;
  s.ranges = hx_call_allocate(call, r->length / r->components, sizeof *s.ranges);
  s.slots = (int32_t *)download(setup, r->all.slots, s.own, s.arrived);
  s.nodes = hx_call_allocate(call, s.arrived, sizeof *s.nodes);
  s.homes = hx_call_allocate(call, (int64_t)s.arrived * s.width, sizeof *s.homes);
  s.columns = hx_call_allocate(call, (int64_t)s.arrived * s.width, sizeof *s.columns);
  const int32_t *starts = download(setup, r->all.starts, r->all.rows ? r->all.rows + 1 : 0, 0),
                *nodes = r->all.nodes ? download(setup, r->all.nodes, r->all.rows, 0) : NULL;
  if (!hx_ok(setup->report)) return s;
  for (int64_t row = 0; row < r->all.rows; row++)
    s.ranges[nodes ? nodes[row] : row] = (hx_range){starts[row], starts[row + 1]};
  for (int64_t row = 0; r->sharing && row < r->sharing->exchange.map.rows; row++)
    s.ranges[r->sharing->joints[row]] = (hx_range){0};
  for (int32_t i = 0; i < s.arrived; i++) {
    const int32_t node = s.nodes[i] = letter_at(arrived, i)->row.node;
    if (i == 0 || node != s.nodes[i - 1]) s.ranges[node].first = s.own + i;
    s.ranges[node].end = s.own + i + 1;
    s.slots[s.own + i] = s.own + i;
    memcpy(&s.homes[(int64_t)i * s.width], letter_at(arrived, i)->load, s.width * sizeof *s.homes);
  }
  return s;
}

// ---- Values

// Computes the matrices of each pair that has its own, and sets the offsets.
static hx_strip_values evaluate(hx_scratch scratch, const hx_strips *s, int layers, int size, hx_batch batch,
                                int64_t *offsets) {
  const int64_t strips = batch.count * s->width, plane = strips * s->width;
  double *matrices = hx_take(&scratch, (s->term->shared ? 1 : layers * size * size) * plane);
  int64_t used = 0;
  for (int pair = 0; pair < layers * size * size; pair++) {
    const int out = pair / size, in = out - out % size + pair % size;
    const hx_block block = hx_block_of(s->term, out, in);
    offsets[pair] = !hx_block_is_declared(block) ? -1 : s->term->shared ? 0 : used;
    if (offsets[pair] != used) continue;
    hx_block_matrices(scratch, block, batch, hx_at(matrices, HX_F64, used), hx_block_size(block));
    used += plane;
  }
  double *host = matrices;
  if (scratch.device->backend->memory == HX_DEVICE) {
    host = hx_staging(scratch.arena, used * (int64_t)sizeof *host);
    hx_device_copy(scratch.device, HX_TO_HOST, host, matrices, used * sizeof *host);
  }
  const int32_t first = (int32_t)(batch.first * s->width);
  return (hx_strip_values){
      {first, first + (int32_t)strips}, s->restriction->offsets + first, host, offsets, s->width};
}

// Loads the letters from `next` on that are in a batch, and returns the first that is not.
static int64_t load(const hx_strips *s, const hx_strip_values *batch, int pairs, hx_mail mail, int64_t next) {
  for (; next < mail.count && s->restriction->sharing->exports[next] < batch->slots.end; next++) {
    const double *strip =
        batch->values + (s->restriction->sharing->exports[next] - batch->slots.first) * batch->stride;
    for (int pair = 0; pair < pairs; pair++)
      if (batch->offsets[pair] >= 0)
        memcpy(letter_at(mail, next)->load + pair * s->width, strip + batch->offsets[pair],
               s->width * sizeof *strip);
  }
  return next;
}

void hx_strips_evaluate(const hx_setup *setup, const hx_strips *s, int layers, int size, hx_strip_task *add,
                        const void *job) {
  enum { BATCH_ENTRIES = 1 << 20 };
  const int pairs = layers * size * size;
  const int64_t elements = s->term->elements, most = BATCH_ENTRIES / (pairs * s->width * s->width) + 1;
  const hx_mail mail = address(setup, s, (int64_t)pairs * s->width);
  int64_t *offsets = hx_call_allocate(setup->call, pairs, sizeof *offsets), loaded = 0;
  if (!offsets) return;
  hx_arena arena = {.device = setup->context->device};
  for (int64_t first = 0; first < elements && hx_ok(setup->report); first += most) {
    const hx_batch range = {first, most < elements - first ? most : elements - first};
    const hx_strip_values batch = evaluate(hx_scratch_of(&arena, HX_F64), s, layers, size, range, offsets);
    if (!hx_ok(setup->report)) break;
    loaded = load(s, &batch, pairs, mail, loaded);
    add(job, s, &batch);
  }
  hx_arena_clear(&arena);

  const hx_mail arrived = deliver(setup, s, mail);
  if (!arrived.count || !hx_ok(setup->report)) return;
  for (int pair = 0; pair < pairs; pair++) offsets[pair] = (int64_t)pair * s->width;
  add(job, s,
      &(hx_strip_values){{s->own, s->own + s->arrived},
                         s->nodes,
                         letter_at(arrived, 0)->load,
                         offsets,
                         (int64_t)(arrived.size / sizeof(double))});
}
