// Memory, contexts and vectors, for callers that end at the first error.
#include "cli.h"

#include "host/memory.h"

#include <stdlib.h>

void *allocate(int64_t count, size_t size) {
  void *memory = calloc(count > 0 ? (size_t)count : 1, size);
  if (!memory) refuse("out of memory for %.3g bytes", (double)count * (double)size);
  return memory;
}

hx_context *open_context(void) {
  hx_context *context = NULL;
  const hx_status status = create_context(&context);
  require(context, status);
  relay_warnings(context);
  return context;
}

void require_memory(const hx_context *context, double bytes) {
  const double memory = hx_host_bytes(), share = bytes / count_ranks();
  if (hx_context_memory(context) == HX_HOST && share > memory)
    refuse("this needs at least %.1f GB of memory%s, and this process may use %.1f GB", 1e-9 * share,
           count_ranks() > 1 ? " a rank" : "", 1e-9 * memory);
}

size_t entry_size(hx_precision precision) { return precision == HX_F32 ? sizeof(float) : sizeof(double); }

hx_vector *new_vector(hx_context *context, hx_precision precision, int64_t length) {
  hx_vector *vector = NULL;
  require(context, hx_vector_create(context, precision, length, &vector));
  return vector;
}

hx_vector *new_view(hx_context *context, hx_vector *whole, int64_t start, int64_t length) {
  hx_vector *view = NULL;
  require(context, hx_vector_view(whole, start, length, &view));
  return view;
}

hx_vector *new_part(hx_context *context, hx_vector *whole, int index, int parts) {
  const int64_t length = hx_vector_length(whole) / parts;
  return new_view(context, whole, index * length, length);
}

void write_doubles(hx_context *context, hx_vector *vector, const double *values) {
  if (hx_vector_precision(vector) == HX_F64) {
    require(context, hx_vector_write(vector, values));
    return;
  }
  const int64_t length = hx_vector_length(vector);
  float *rounded = allocate(length, sizeof *rounded);
  for (int64_t i = 0; i < length; i++) rounded[i] = (float)values[i];
  require(context, hx_vector_write(vector, rounded));
  free(rounded);
}

double *read_doubles(hx_context *context, const hx_vector *vector) {
  const int64_t length = hx_vector_length(vector);
  double *values = allocate(length, sizeof *values);
  if (hx_vector_precision(vector) == HX_F64) {
    require(context, hx_vector_read(vector, values));
    return values;
  }
  float *narrow = allocate(length, sizeof *narrow);
  require(context, hx_vector_read(vector, narrow));
  for (int64_t i = 0; i < length; i++) values[i] = (double)narrow[i];
  free(narrow);
  return values;
}
