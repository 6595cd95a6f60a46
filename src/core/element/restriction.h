// A restriction: its offsets, and the same map by rows, which is what an ordered sum reads.
#ifndef HX_CORE_ELEMENT_RESTRICTION_H
#define HX_CORE_ELEMENT_RESTRICTION_H

#include "core/ranks/sharing.h"
#include "hexact/restriction.h"

struct hx_restriction {
  hx_object object;
  int64_t elements, element_nodes, length, component_stride;
  int64_t span; // one past the largest offset
  int components;
  int32_t *offsets; // [element][node], host, based at 0
  const int32_t *device_offsets;
  hx_node_map all;
  hx_node_map gaps;           // entries of the vector that no rank's element holds: rows with no slots
  hx_node_map surface;        // that all its operators share, once one has asked
  int surface_width;          // the nodes a direction that it was sought for, or 0
  const hx_echo *echoes;      // [element], on the device; may be NULL
  int echo_width;             // as surface_width, for those
  bool repeats;               // whether some element holds a node twice
  hx_orientation orientation; // on the device
  hx_sharing *sharing;        // NULL without global numbers
  hx_restriction *whole;      // of a part: the one whose vector it reads
};

static inline int64_t hx_restriction_entries(const hx_restriction *restriction) {
  return restriction->elements * restriction->element_nodes;
}

static inline bool hx_restriction_is_oriented(const hx_restriction *restriction) {
  return hx_is_oriented(restriction->orientation);
}

static inline hx_batch hx_all_elements(const hx_restriction *restriction) {
  return (hx_batch){0, restriction->elements};
}

// out = S T in, or T' S in. Both are [component][element][node] of the batch.
void hx_restriction_orient(hx_scratch s, const hx_restriction *restriction, hx_batch batch, int components,
                           bool transpose, const void *in, void *out);

// out = S T E in on a batch. The caller sets the job's components and arrays; its stride may be left 0, for
// the restriction's.
void hx_restriction_run_gather(hx_scratch s, const hx_restriction *restriction, hx_batch batch,
                               hx_gather_job job);

// hx_restriction_create, for a caller inside a call. It checks its arguments, and returns NULL on failure.
hx_restriction *hx_restriction_make(hx_context *context, const hx_restriction_options *options);

// The same for offsets from hx_allocate, within the limits, which it takes over even if it fails.
hx_restriction *hx_restriction_adopt(hx_context *context, int64_t elements, int64_t element_nodes,
                                     int32_t *offsets);

// One with global numbers, which are here by node. It is collective, and uses up the offsets. The
// options give only components, signs and tridiagonal.
hx_restriction *hx_restriction_make_shared(hx_call *call, const hx_numbering *numbering,
                                           hx_restriction_options options);

// The same from the options' own global numbers.
hx_restriction *hx_restriction_make_global(hx_call *call, const hx_restriction_options *options);

// Other elements on the nodes of `whole`, with its layout and its owners. It is collective.
hx_restriction *hx_restriction_make_part(hx_restriction *whole, const hx_numbering *part);

// Numbers the nodes of given[element][node] as they first occur. It sets all but global_elements, until the
// call ends.
bool hx_number_by_first_use(hx_call *call, int64_t elements, int64_t element_nodes, const int64_t *given,
                            hx_numbering *n);

// This rank's copies of others' nodes, which end each component.
static inline int64_t hx_restriction_ghosts(const hx_restriction *restriction) {
  return restriction->sharing ? restriction->sharing->nodes - restriction->sharing->owned : 0;
}

static inline int64_t hx_global_element(const hx_restriction *restriction, int64_t element) {
  return restriction->sharing ? restriction->sharing->global_elements[element] : element;
}

// Refuses one that has none on a context of several ranks.
bool hx_check_global_numbers(const hx_restriction *restriction);

// The components that a shared vector holds, or 0 if it does not fit the restriction, which is refused.
int hx_restriction_components(const hx_restriction *restriction, const hx_vector *shared, const char *name);

// A scatter of `components` components through the map of all nodes; the caller sets the arrays.
hx_scatter_job hx_restriction_scatter_job(const hx_restriction *restriction, int components);

// Runs that job across the ranks, and then fills the gaps.
void hx_restriction_run_scatter(hx_scratch s, const hx_restriction *restriction, hx_scatter_job job);

// Does for the gaps what a scatter or an apply does for the other entries.
void hx_restriction_fill_gaps(hx_scratch s, const hx_restriction *restriction, hx_scatter_job job);

#endif
