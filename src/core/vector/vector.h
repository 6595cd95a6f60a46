// A vector, the checks on vector arguments, and their arrays as kernels see them.
#ifndef HX_CORE_VECTOR_VECTOR_H
#define HX_CORE_VECTOR_VECTOR_H

#include "core/runtime/context.h"
#include "hexact/vector.h"

struct hx_vector {
  hx_object object;
  hx_precision precision;
  hx_memory memory;
  bool owned;
  int64_t length;
  void *data;
  hx_vector *whole; // a reference, if this is a view
};

static inline size_t hx_vector_bytes(const hx_vector *vector) {
  return (size_t)vector->length * hx_real_size(vector->precision);
}

// Where an array lies.
typedef struct {
  hx_memory memory;
  const void *data; // may be NULL
  size_t bytes;
} hx_extent;

static inline hx_extent hx_extent_of(const hx_vector *vector) {
  return (hx_extent){vector->memory, vector->data, hx_vector_bytes(vector)};
}

// hx_vector_create, for a caller inside a call.
hx_vector *hx_vector_make(hx_context *context, hx_precision precision, int64_t length);

// Each check refuses the call if it fails, with a message that gives the argument's name.
bool hx_check_precision(hx_report *report, hx_precision precision);
bool hx_check_action(hx_report *report, hx_action action);
bool hx_check_memory(hx_context *context, hx_memory memory, const char *name);
bool hx_check_given(hx_context *context, const hx_vector *vector, const char *name); // and of this context
bool hx_check_vector(hx_context *context, const hx_vector *vector, const char *name, hx_precision precision,
                     int64_t length); // a negative length is any
bool hx_check_extents(hx_report *report, hx_extent a, const char *a_name, hx_extent b,
                      const char *b_name); // apart
bool hx_check_apart(const hx_vector *a, const char *a_name, const hx_vector *b, const char *b_name);
bool hx_check_same_or_apart(const hx_vector *a, const char *a_name, const hx_vector *b, const char *b_name);

static inline bool hx_adds(hx_action action) { return action == HX_ADD || action == HX_TRANSPOSE_ADD; }
static inline bool hx_transposes(hx_action action) { return action >= HX_TRANSPOSE; }

// The vector's array in the back end's memory, staged until the call ends if need be.
const void *hx_input(const hx_vector *vector); // NULL gives NULL
void *hx_output(hx_vector *vector);            // every entry will be written
void *hx_update(hx_vector *vector);

// A host copy of the entries, for hx_free.
void *hx_vector_fetch(const hx_vector *vector);

// Overwrites the entries from a host array.
void hx_vector_put(hx_vector *vector, const void *host);

#endif
