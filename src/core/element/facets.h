// What lies across each facet of a space's elements, on any rank. Facets are numbered [element][side].
#ifndef HX_CORE_ELEMENT_FACETS_H
#define HX_CORE_ELEMENT_FACETS_H

#include "core/element/space.h"

typedef enum {
  HX_CONTACT_NONE,
  HX_CONTACT_SEAM, // another facet has the same nodes, but lies elsewhere, as on a periodic mesh
  HX_CONTACT_INNER
} hx_contact;

typedef struct hx_neighbour {
  hx_contact contact;
  bool is_lower;       // these three are for an inner facet: whether its own global element is the lower
  int32_t rank, facet; // of the other side
} hx_neighbour;

// Both are collective, and give NULL after a failure. The space keeps the first's result.
const hx_neighbour *hx_space_neighbours(hx_space *space);

// For each facet, whether it is an inner one whose other side is marked. It lasts until the call ends.
const bool *hx_marked_across(hx_space *space, const bool *marks);

#endif
