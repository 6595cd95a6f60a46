// Writes a stream of indices into the caller's array, in its type and its memory.
#ifndef HX_CORE_ASSEMBLY_INDICES_H
#define HX_CORE_ASSEMBLY_INDICES_H

#include "core/operator/operator.h"
#include "hexact/assembly.h"

enum { HX_INDEX_BUFFER = 1 << 18 };

typedef struct {
  hx_device *device;
  hx_index_type type;
  hx_memory memory;
  char *next;   // in the caller's array
  void *buffer; // NULL after a failure
  int used;
} hx_index_writer;

// An array that is to take `count` indices, none above `largest`.
typedef struct {
  const char *name;
  const void *data;
  int64_t count, largest;
} hx_index_array;

bool hx_check_indices(hx_context *context, hx_index_type type, hx_memory memory, hx_index_array rows,
                      hx_index_array columns);

hx_index_writer hx_open_indices(hx_call *call, hx_index_type type, hx_memory memory, void *array);
void hx_flush_indices(hx_index_writer *writer);

static inline void hx_put_index(hx_index_writer *writer, int64_t index) {
  if (writer->type == HX_INT32) ((int32_t *)writer->buffer)[writer->used] = (int32_t)index;
  else ((int64_t *)writer->buffer)[writer->used] = index;
  if (++writer->used == HX_INDEX_BUFFER) hx_flush_indices(writer);
}

// ---- Global indices. Each rank's owned entries are [field][component][node], and follow the lower ranks'.

// The first of a rank; for one past the last rank, their number.
int64_t hx_first_index(const hx_field_list *fields, int rank);

// Where an entry that an element holds is owned, with its number among that rank's entries.
typedef struct {
  int rank;
  int64_t entry;
} hx_owner;

hx_owner hx_owner_of(const hx_field_list *fields, hx_component component, int64_t local);

int64_t hx_global_index(const hx_field_list *fields, hx_component component, int64_t local);
int64_t hx_last_index(const hx_operator *op, int side);

#endif
