// How an operator's threads keep the order of the sum at each shared node, with no element-local vector.
//
// Each part takes consecutive batches of elements, in order. A node belongs to the part that holds its first
// contribution, which opens it with -0 just before that batch and adds into it directly. Contributions from
// later parts wait in a list by node and by element, and are added once every part has finished.
//
// Under a mask, a masked node's first contribution is replaced by its input, and the rest by -0.
#ifndef HX_CPU_SIMD_ORDER_H
#define HX_CPU_SIMD_ORDER_H

#include "cpu/simd/cpu.h"

// Each batch has these lists, the last one for each component. An entry is [element][node] in the batch.
enum { HX_OPENED, HX_DEFERRED, HX_MASKED };

typedef union {
  struct {
    int32_t first, count; // consecutive nodes
  } opened;
  struct {
    int32_t entry, place; // where it waits
  } deferred;
  struct {
    int32_t entry, is_first;
  } masked;
} hx_note;

typedef struct {
  int64_t lists;   // of a batch
  int64_t *starts; // [batch][list], and one more, into notes
  hx_note *notes;

  int32_t late_rows, places;
  int32_t *late_nodes;  // [late_rows]: the nodes that have contributions waiting
  int32_t *late_starts; // [late_rows + 1]: their places
  void *waiting;        // reals, [component][place]
} hx_sum_order;

// That of an output, under a loop over its elements whose unit is a batch. For hx_free; NULL after a failure.
hx_sum_order *hx_sum_order_make(hx_device *device, const hx_stage_field *field, hx_loop loop,
                                size_t real_size);

typedef struct {
  const hx_note *first, *end;
} hx_notes;

static inline hx_notes hx_notes_of(const hx_sum_order *order, int64_t batch, int64_t list) {
  const int64_t *start = &order->starts[batch * order->lists + list];
  return (hx_notes){order->notes + start[0], order->notes + start[1]};
}

#endif
