// Carries an array between the ranks and the file that rank 0 has open. It goes in batches of rows, by
// ascending global element, so no rank holds more than its own share and one batch.
#ifndef HX_FILES_ROWS_H
#define HX_FILES_ROWS_H

#include "core/runtime/store.h"
#include "core/vector/digest.h"

typedef struct {
  hx_array whole;
  hx_keys keys; // of this rank's share
  void *values; // on the host
} hx_rows;

// Both are collective, and follow the store's `array`. Only rank 0 has a store.
void hx_rows_write(hx_call *call, hx_store *store, const hx_rows *rows);
void hx_rows_read(hx_call *call, hx_store *store, const hx_rows *rows);

#endif
