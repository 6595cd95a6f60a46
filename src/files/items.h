// The items of a checkpoint: the checks on them, and the arrays that each is stored as.
#ifndef HX_FILES_ITEMS_H
#define HX_FILES_ITEMS_H

#include "core/element/space.h"
#include "files/rows.h"
#include "hexact/checkpoint.h"

enum { HX_LONGEST_ITEM_NAME = 255 };

// Collective. A copy of the caller's items that lasts until the call ends, or NULL if any is refused. Each
// has its space.
hx_checkpoint_item *hx_items_take(hx_call *call, hx_space *space, int count, const hx_checkpoint_item *given,
                                  size_t size);

static inline hx_vector *hx_item_vector(const hx_checkpoint_item *item) {
  return item->at_nodes ? item->at_nodes : item->at_points ? item->at_points : item->per_element;
}

// These describe an array, but for its values. All but the first are collective.
hx_rows hx_rows_of_mesh(const hx_space *space);
hx_rows hx_rows_of_vector(hx_call *call, const hx_checkpoint_item *item);
hx_rows hx_rows_of_unknown(hx_call *call, const hx_solver *solver, int field);

// Why the array that a file has does not fit the one that is wanted. It returns false if it does.
bool hx_array_differs(const hx_array *found, const hx_array *wanted, char *cause, size_t size);

#endif
