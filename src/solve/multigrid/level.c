// A level's arrays, and the transfers between it and the next.
#include "solve/multigrid/level.h"

#include <string.h>
#include <xxhash.h>

void *hx_level_array(const hx_level *level) {
  return hx_device_allocate(level->shape.device, level->shape.length, sizeof(float));
}

hx_level *hx_level_append(hx_context *context, hx_level **list, int64_t length) {
  while (*list) list = &(*list)->next;
  hx_level *level = *list = hx_allocate(&context->report, 1, sizeof *level);
  if (!level) return NULL;
  *level = (hx_level){.context = context,
                      .arena.device = context->device,
                      .shape = {context->device, HX_F32, 1, length, .column = length}};
  level->scale = hx_level_array(level);
  level->residual = hx_level_array(level);
  level->solution = hx_level_array(level);
  level->spare = hx_level_array(level);
  for (int j = 0; j < HX_LEVEL_RING; j++) level->directions[j] = hx_level_array(level);
  return hx_ok(&context->report) ? level : NULL;
}

void hx_gathering_release(hx_gathering gathering) {
  hx_release(gathering.whole);
  hx_free(gathering.division.counts);
  hx_free(gathering.arrivals);
}

static void release(hx_level *level) {
  hx_device *device = level->shape.device;
  void *const objects[] = {level->op, level->schwarz, level->interpolation, level->coarse};
  for (size_t i = 0; i < sizeof objects / sizeof *objects; i++) hx_release(objects[i]);
  const void *const arrays[] = {level->weights,  level->scaled_weights, level->scale,
                                level->residual, level->solution,       level->spare};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) hx_device_release(device, arrays[i]);
  for (int j = 0; j < HX_LEVEL_RING; j++) hx_device_release(device, level->directions[j]);
  const hx_sparse_job matrices[] = {level->matrix, level->up, level->down};
  for (size_t i = 0; i < sizeof matrices / sizeof *matrices; i++) {
    hx_device_release(device, matrices[i].starts);
    hx_device_release(device, matrices[i].columns);
    hx_device_release(device, matrices[i].values);
  }
  hx_gathering_release(level->gathering);
  hx_arena_clear(&level->arena);
  hx_free(level);
}

void hx_levels_release(hx_level *first) {
  for (hx_level *next; first; first = next) {
    next = first->next;
    release(first);
  }
}

void hx_level_map(const hx_level *level, hx_map_kind kind, const void *a, const void *b, void *out) {
  HX_RUN(level->shape.device, HX_F32, map,
         &(hx_map_job){kind, level->shape.length, .a = a, .b = b, .out = out});
}

float hx_level_noise(int64_t key) { return (float)(XXH3_64bits(&key, sizeof key) >> 40) * 0x1p-23F - 1; }

// ---- Transfers

static int components_of(const hx_level *level) { return hx_operator_field(level->op)->components; }
static hx_restriction *restriction_of(const hx_level *level) {
  return hx_operator_field(level->op)->restriction;
}

static void scatter(hx_scratch s, const hx_level *level, const hx_restriction *restriction, const void *local,
                    bool alike, void *out) {
  hx_scatter_job job = hx_restriction_scatter_job(restriction, components_of(level));
  if (alike) job.local_stride = 0;
  job.local = local;
  job.out = out;
  hx_restriction_run_scatter(s, restriction, job);
}

void hx_level_assemble(hx_scratch s, const hx_level *level, const void *local, void *out) {
  scatter(s, level, restriction_of(level), local, true, out);
}

static void *take_local(hx_scratch *s, const hx_level *level, const hx_restriction *restriction) {
  return hx_take(s, components_of(level) * hx_restriction_entries(restriction));
}

// Gathers a vector of one level, and returns the elements' values on the other.
static void *cross(hx_scratch *s, const hx_level *level, bool downwards, const void *in) {
  const hx_restriction *from = downwards ? restriction_of(level) : level->coarse;
  hx_basis_job job =
      hx_packed_basis_job(&level->interpolation->tensor[HX_F32], components_of(level), from->elements);
  void *fine = take_local(s, level, restriction_of(level));
  void *coarse = take_local(s, level, level->coarse);
  hx_restriction_run_gather(
      *s, from, hx_all_elements(from),
      (hx_gather_job){.components = job.components, .in = in, .out = downwards ? fine : coarse});
  job.transpose = downwards;
  job.in = downwards ? fine : coarse;
  job.out = downwards ? coarse : fine;
  hx_run_basis(*s, &job);
  return job.out;
}

void hx_gather_elements(hx_call *call, const hx_gathering *gathering, const void *own, size_t size,
                        void *all) {
  const int64_t elements = gathering->elements;
  char *arrived = hx_allocate(call->report, elements, size);
  if (hx_collect(call, own, size, gathering->division, arrived))
    for (int64_t e = 0; e < elements; e++)
      memcpy((char *)all + e * size, arrived + gathering->arrivals[e] * size, size);
  hx_free(arrived);
}

// From [component][own element][corner] to the same for all elements.
static void *gather_corners(hx_scratch *s, hx_level *level, const void *own) {
  hx_device *device = level->shape.device;
  const hx_restriction *whole = level->gathering.whole;
  const int64_t held = hx_restriction_entries(level->coarse), entries = hx_restriction_entries(whole);
  float *host = hx_staging(&level->arena, (held + entries) * (int64_t)sizeof *host);
  void *all = take_local(s, level, whole);
  for (int c = 0; c < components_of(level); c++) {
    hx_device_copy(device, HX_TO_HOST, host, hx_at(own, HX_F32, c * held), held * sizeof *host);
    hx_gather_elements(level->context->call, &level->gathering, host, whole->element_nodes * sizeof *host,
                       hx_at(host, HX_F32, held));
    hx_device_copy(device, HX_TO_DEVICE, hx_at(all, HX_F32, c * entries), hx_at(host, HX_F32, held),
                   entries * sizeof *host);
  }
  return all;
}

void hx_level_restrict(hx_level *level) {
  if (!level->op) {
    hx_level_multiply(level, level->down, level->residual, level->next->residual);
    return;
  }
  hx_level_map(level, HX_MAP_MULTIPLY, level->scaled_weights, level->residual, level->spare);
  hx_scratch s = hx_level_scratch(level);
  const void *local = cross(&s, level, true, level->spare);
  if (level->gathering.whole) local = gather_corners(&s, level, local);
  scatter(s, level, level->gathering.whole ? level->gathering.whole : level->coarse, local, false,
          level->next->residual);
}

void hx_level_prolong(hx_level *level, void *out) {
  if (!level->op) {
    hx_level_multiply(level, level->up, level->next->solution, out);
    return;
  }
  hx_scratch s = hx_level_scratch(level);
  const void *local = cross(&s, level, false, level->next->solution);
  scatter(s, level, restriction_of(level), local, false, out);
  hx_level_map(level, HX_MAP_MULTIPLY, level->weights, out, out);
}

void hx_level_multiply(const hx_level *level, hx_sparse_job matrix, const void *in, void *out) {
  matrix.in = in;
  matrix.out = out;
  HX_RUN(level->shape.device, HX_F32, sparse, &matrix);
}
