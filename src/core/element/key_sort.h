// Turns keys[element][place] around, into a row for each key that lists where it occurs, in ascending order:
//
//     keys    0 1 | 1 2 | 2 0          starts  0 2 4 6
//     slots   0 1   2 3   4 5          slots   0 5 | 1 2 | 3 4
//
// It is a counting sort on the host's threads. Each takes a range of the keys, so none writes where another
// does, and the result depends on no cut. Each passes over the runs of elements that have no key of its own.
#ifndef HX_CORE_ELEMENT_KEY_SORT_H
#define HX_CORE_ELEMENT_KEY_SORT_H

#include "core/runtime/context.h"

typedef struct {
  const int32_t *keys; // [elements][places], each below span
  int64_t elements, places, span;
  const int
      *slot; // [places]: each one's among the `slots` of an element, or -1 to leave it out. NULL takes all
  int64_t slots;
} hx_keyed;

typedef struct {
  int64_t count; // of the keys that occur
  bool repeats;  // whether some element has one twice
} hx_rows_found;

// starts[span + 1] and slots[] need not be zeroed. With no slots it only counts the rows.
hx_rows_found hx_sort_by_key(hx_context *context, hx_keyed keyed, int32_t *starts, int32_t *slots);

#endif
