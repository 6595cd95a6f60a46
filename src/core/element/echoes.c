#include "core/element/echoes.h"
#include "point/shape.h"

#include <string.h>
#include <xxhash.h>

enum { MOST_INDICES = HX_MAX_NODES * HX_MAX_NODES * HX_MAX_NODES, MOST_MODELS = 1 << 15 };

// An item's indices, each less one of two origins. Items with the same outline echo each other.
typedef struct {
  int32_t origin[2];
  int length; // 0 for an item that can have no echo
  int32_t indices[MOST_INDICES];
} outline;

typedef struct {
  void (*draw)(const void *source, int64_t item, outline *o);
  const void *source;
  hx_echo *echoes;
} search;

typedef struct {
  outline own, model;
  int32_t models[MOST_MODELS]; // by the hash of their outlines, and counted from 1
} search_scratch;

static void search_part(const void *job, hx_part part) {
  const search *s = job;
  search_scratch *scratch = part.scratch;
  const outline *own = &scratch->own, *model = &scratch->model;
  for (int64_t item = part.first; item < part.end; item++) {
    s->draw(s->source, item, &scratch->own);
    if (!own->length) continue;
    const size_t bytes = (size_t)own->length * sizeof *own->indices;
    int32_t *known = &scratch->models[XXH3_64bits(own->indices, bytes) % MOST_MODELS];
    if (*known) s->draw(s->source, *known - 1, &scratch->model);
    if (*known && model->length == own->length && memcmp(model->indices, own->indices, bytes) == 0)
      s->echoes[item] = (hx_echo){.back = (int32_t)item + 1 - *known,
                                  {own->origin[0] - model->origin[0], own->origin[1] - model->origin[1]}};
    else *known = (int32_t)item + 1;
  }
}

// An echo is one more load, which pays if half the items are spared theirs.
static const hx_echo *find(hx_context *context, search s, int64_t items, int64_t weight) {
  if (context->device->backend->memory == HX_HOST || items < 2) return NULL;
  s.echoes = hx_allocate(&context->report, items, sizeof *s.echoes);
  hx_host_run(context, (hx_loop){items, weight, .scratch_bytes = sizeof(search_scratch)}, search_part, &s);
  int64_t found = 0;
  for (int64_t item = 0; s.echoes && item < items; item++) found += s.echoes[item].back > 0;
  const hx_echo *echoes =
      2 * found >= items ? hx_device_clone(context->device, s.echoes, items, sizeof *s.echoes) : NULL;
  hx_free(s.echoes);
  return echoes;
}

// ---- Runs of rows

static void draw_rows(const void *source, int64_t run, outline *o) {
  const hx_node_map *map = source;
  const int64_t first = run * HX_ECHO_ROWS, end = first + HX_ECHO_ROWS;
  o->length = 0;
  if (end > map->rows || map->starts[end] - map->starts[first] > MOST_INDICES - 2 * HX_ECHO_ROWS) return;
  const int32_t start = map->starts[first];
  const int32_t node = o->origin[0] = map->nodes ? map->nodes[first] : (int32_t)first;
  const int32_t slot = o->origin[1] = map->slots[start];
  int32_t *next = o->indices;
  for (int64_t row = first; row < end; row++) *next++ = map->starts[row + 1] - start;
  for (int64_t row = first; map->nodes && row < end; row++) *next++ = map->nodes[row] - node;
  for (int32_t n = start, last = map->starts[end]; n < last; n++) *next++ = map->slots[n] - slot;
  o->length = (int)(next - o->indices);
}

const hx_echo *hx_find_row_echoes(hx_context *context, const hx_node_map *map) {
  return find(context, (search){draw_rows, .source = map}, (map->rows + HX_ECHO_ROWS - 1) / HX_ECHO_ROWS,
              INT64_C(4) * HX_ECHO_ROWS);
}

// ---- Elements

typedef struct {
  const int32_t *offsets;
  int nodes, first_inside;
  bool is_inside[MOST_INDICES];
} elements;

static void draw_element(const void *source, int64_t element, outline *o) {
  const elements *all = source;
  const int32_t *offsets = all->offsets + element * all->nodes;
  const int32_t surface = o->origin[0] = offsets[0], inside = o->origin[1] = offsets[all->first_inside];
  const int nodes = o->length = all->nodes;
  for (int l = 0; l < nodes; l++) o->indices[l] = offsets[l] - (all->is_inside[l] ? inside : surface);
}

const hx_echo *hx_find_element_echoes(const hx_restriction *restriction, int dimension, int nodes) {
  elements all = {restriction->offsets, .nodes = hx_power(nodes, dimension)};
  for (int l = all.nodes - 1; l >= 0; l--) {
    const int index[3] = {l % nodes, l / nodes % nodes, l / nodes / nodes};
    all.is_inside[l] = hx_surface_slot(dimension, nodes, index) < 0;
    if (all.is_inside[l]) all.first_inside = l;
  }
  return find(restriction->object.context, (search){draw_element, .source = &all}, restriction->elements,
              all.nodes);
}
