// Digests and test data, by keys that depend on no numbering of the nodes.
#ifndef HX_CORE_VECTOR_DIGEST_H
#define HX_CORE_VECTOR_DIGEST_H

#include "core/ranks/sharing.h"
#include "core/vector/vector.h"
#include "hexact/digest.h"

// The keys of a vector, and where each one's entry is.
typedef struct {
  int64_t elements, nodes, components, component_stride;
  const int32_t *offsets;    // NULL for an element-local vector
  const hx_sharing *sharing; // may be NULL
} hx_keys;

// The global number of one of the rank's elements.
static inline int64_t hx_keyed_element(const hx_keys *keys, int64_t element) {
  return keys->sharing ? keys->sharing->global_elements[element] : element;
}

static inline int64_t hx_keyed_entry(const hx_keys *keys, int64_t element, int64_t node, int64_t component) {
  const int64_t local = element * keys->nodes + node;
  return (keys->offsets ? keys->offsets[local] : local) + component * keys->component_stride;
}

void hx_digest_entries(const hx_vector *vector, const hx_keys *keys, uint64_t *digest);
void hx_randomize_entries(hx_vector *vector, const hx_keys *keys, uint64_t seed);

#endif
