// Arguments that are lists of vectors: their checks, and their arrays as kernels see them.
#ifndef HX_CORE_VECTOR_LISTS_H
#define HX_CORE_VECTOR_LISTS_H

#include "core/vector/columns.h"
#include "core/vector/vector.h"

typedef enum { HX_READ, HX_WRITE, HX_READ_WRITE } hx_use;

typedef struct {
  const char *name;
  hx_vector *const *vectors;
  hx_use use;
  bool in_place;  // an output that may be the very vectors of another list
  int64_t count;  // default: the call's
  hx_list arrays; // set by hx_reach_lists; valid until the call ends
} hx_list_argument;

// The vector that names the context of a call on lists, or NULL.
static inline const hx_vector *hx_first(int count, hx_vector *const list[]) {
  return count > 0 && list ? list[0] : NULL;
}

// Checks that the lists hold vectors of one length and precision, and that no output overlaps anything.
// `unit`, which may be NULL, is a vector of one component, whose length must divide theirs.
bool hx_check_lists(hx_context *context, int count, int lists, hx_list_argument *arguments,
                    const hx_vector *unit, const char *unit_name, hx_list_shape *shape);

// Checks that no vector of a checked list overlaps some other array.
bool hx_check_clear_of(const hx_list_argument *list, hx_extent extent, const char *name);

bool hx_reach_lists(hx_context *context, int lists, hx_list_argument *arguments);

#endif
