#include "core/vector/digest.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

static uint64_t hash(int64_t element, int64_t node, int64_t component, uint64_t word) {
  const uint64_t words[] = {(uint64_t)element, (uint64_t)node, (uint64_t)component, word};
  return XXH3_64bits(words, sizeof words);
}

// A float counts as the double that it equals.
static uint64_t canonical_bits(double value) {
  return isnan(value) ? 0x7ff8000000000000 : (uint64_t)hx_bits_of(value);
}

typedef struct {
  const hx_keys *keys;
  hx_precision precision;
  void *values;
  uint64_t seed, *sum;
} keyed_job;

static void digest_elements(const void *argument, hx_part part) {
  const keyed_job job = *(const keyed_job *)argument;
  const hx_keys *keys = job.keys;
  uint64_t sum = 0;
  for (int64_t c = 0; c < keys->components; c++)
    for (int64_t e = part.first; e < part.end; e++)
      for (int64_t l = 0; l < keys->nodes; l++)
        sum += hash(hx_keyed_element(keys, e), l, c,
                    canonical_bits(hx_host_get(job.values, job.precision, hx_keyed_entry(keys, e, l, c))));
  __atomic_add_fetch(job.sum, sum, __ATOMIC_RELAXED);
}

void hx_digest_entries(const hx_vector *vector, const hx_keys *keys, uint64_t *digest) {
  hx_report *report = &vector->object.context->report;
  if (!HX_GIVEN(report, digest)) return;
  void *fetched = vector->memory == HX_HOST ? NULL : hx_vector_fetch(vector);
  uint64_t sum = 0;
  const keyed_job job = {keys, vector->precision, fetched ? fetched : vector->data, .sum = &sum};
  const hx_loop loop = {.items = keys->elements, .weight = keys->nodes * keys->components};
  if (hx_host_run(vector->object.context, loop, digest_elements, &job)) {
    if (keys->sharing) sum = hx_count_together(vector->object.context->call, sum);
    if (hx_ok(report)) *digest = sum;
  }
  hx_free(fetched);
}

static double test_value(int64_t element, int64_t node, int64_t component, uint64_t seed) {
  return (double)(int64_t)(hash(element, node, component, seed) >> 11) * 0x1p-53 - 0.5;
}

// A thread has a range of the offsets. It takes the keys downwards, so that a node's lowest writes last.
static void randomize_nodes(const void *argument, hx_part part) {
  const keyed_job job = *(const keyed_job *)argument;
  const hx_keys keys = *job.keys;
  for (int64_t e = keys.elements - 1; e >= 0; e--)
    for (int64_t l = keys.nodes - 1; l >= 0; l--) {
      const int64_t offset = hx_keyed_entry(&keys, e, l, 0);
      for (int64_t c = 0; offset >= part.first && offset < part.end && c < keys.components; c++)
        hx_host_set(job.values, job.precision, offset + c * keys.component_stride,
                    test_value(hx_keyed_element(&keys, e), l, c, job.seed));
    }
}

// A joint's lowest key may be on another rank.
void hx_randomize_entries(hx_vector *vector, const hx_keys *keys, uint64_t seed) {
  hx_context *context = vector->object.context;
  void *values = hx_allocate(&context->report, vector->length, hx_real_size(vector->precision));
  const hx_loop offsets = {.items = vector->length - (keys->components - 1) * keys->component_stride,
                           .weight = keys->components};
  if (keys->components)
    hx_host_run(context, offsets, randomize_nodes,
                &(keyed_job){keys, vector->precision, values, .seed = seed});
  const hx_sharing *s = keys->sharing;
  for (int64_t c = 0; values && s && c < keys->components; c++)
    for (int64_t row = 0; row < s->exchange.map.rows; row++)
      hx_host_set(values, vector->precision, s->joints[row] + c * keys->component_stride,
                  test_value(s->first_keys[row].element, s->first_keys[row].node, c, seed));
  hx_vector_put(vector, values);
  hx_free(values);
}

static bool local_keys(const hx_vector *local, int64_t elements, int64_t nodes, hx_keys *keys) {
  int64_t size = 0;
  if (!HX_REQUIRE(&local->object.context->report,
                  elements >= 0 && nodes >= 0 && !__builtin_mul_overflow(elements, nodes, &size) &&
                      (size ? local->length % size == 0 : local->length == 0),
                  "local has length %" PRId64 ", which is no multiple of %" PRId64 " elements of %" PRId64
                  " nodes",
                  local->length, elements, nodes))
    return false;
  *keys = (hx_keys){elements, nodes, size ? local->length / size : 0, size, NULL, NULL};
  return true;
}

hx_status hx_vector_digest(const hx_vector *local, int64_t elements, int64_t element_nodes,
                           uint64_t *digest) {
  hx_call call;
  hx_keys keys;
  if (hx_begin(&call, local, __func__) && local_keys(local, elements, element_nodes, &keys))
    hx_digest_entries(local, &keys, digest);
  return hx_end(&call);
}

hx_status hx_vector_randomize(hx_vector *local, int64_t elements, int64_t element_nodes, uint64_t seed) {
  hx_call call;
  hx_keys keys;
  if (hx_begin(&call, local, __func__) && local_keys(local, elements, element_nodes, &keys))
    hx_randomize_entries(local, &keys, seed);
  return hx_end(&call);
}
