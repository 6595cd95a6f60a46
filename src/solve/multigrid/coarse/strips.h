// The rows of a term's element matrices, or strips, listed for each node that this rank owns in the order of
// their sum: by global element, then local node.
//
// A strip's slot is element * nodes + node. Those of joints go to the owner by mail, even on one rank, and
// have the slots past `own` there.
#ifndef HX_SOLVE_MULTIGRID_COARSE_STRIPS_H
#define HX_SOLVE_MULTIGRID_COARSE_STRIPS_H

#include "core/operator/operator.h"
#include "solve/multigrid/coarse/sparse.h"

typedef struct {
  int32_t first, end;
} hx_range;

// Its arrays last until the call ends.
typedef struct {
  hx_term *term;
  const hx_restriction *restriction;
  int width;            // of a strip: the nodes of an element
  int32_t own, arrived; // strips
  hx_range *ranges;     // [node], in slots
  int32_t *slots;       // ascending in each range

  // Of those that arrived.
  int32_t *nodes;
  hx_home *homes;   // [strip][width]: the columns
  int32_t *columns; // the same as nodes of this rank, or as numbers past those; left for the caller to set
} hx_strips;

hx_strips hx_strips_make(const hx_setup *setup, hx_term *term); // collective

static inline const int32_t *hx_strip_columns(const hx_strips *s, int32_t slot) {
  return slot < s->own ? s->restriction->offsets + (slot - slot % s->width)
                       : s->columns + (int64_t)(slot - s->own) * s->width;
}

// The values of the strips in a range of slots. A pair is (layer, row, column) of a block.
typedef struct {
  hx_range slots;
  const int32_t *nodes;   // [slot - first]
  const double *values;   // a strip's are at values + (slot - first) stride + offsets[pair]
  const int64_t *offsets; // -1 for a pair that is not coupled
  int64_t stride;
} hx_strip_values;

// Collective. Hands all the term's strips to `add`, a batch at a time and in the order of their slots. Each
// of the layers has `size` consecutive components.
typedef void hx_strip_task(const void *job, const hx_strips *strips, const hx_strip_values *batch);
void hx_strips_evaluate(const hx_setup *setup, const hx_strips *strips, int layers, int size,
                        hx_strip_task *add, const void *job);

static inline hx_home hx_node_home(const hx_setup *setup, const hx_restriction *r, int32_t node) {
  return r->sharing ? hx_home_of(r->sharing, setup->rank, node) : (hx_home){setup->rank, node};
}

#endif
