// A restriction: its offsets, and the same map by rows, which is what an ordered sum walks.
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
  hx_node_map gaps;    // entries of the vector that no element holds: rows with no slots
  hx_node_map surface; // that all its operators share, once one has asked
  int surface_width;   // the nodes a direction that it was sought for, or 0
  bool repeats;        // whether some element holds a node twice
  const bool *signs;   // these two are on the device, and may be NULL
  const signed char *tridiagonal;
  hx_sharing *sharing; // NULL without global numbers
};

static inline int64_t hx_restriction_entries(const hx_restriction *restriction) {
  return restriction->elements * restriction->element_nodes;
}

static inline bool hx_restriction_is_oriented(const hx_restriction *restriction) {
  return restriction->signs || restriction->tridiagonal;
}

// Runs the job with the orientation of the elements from `first` on. Extents of 0 are 1, and strides packed.
void hx_restriction_orient(const hx_restriction *restriction, hx_precision precision, int64_t first,
                           hx_orient_job job);

// local = E shared for `components` components, `stride` apart. It may use the context's scratch.
void hx_restriction_run_gather(const hx_restriction *restriction, hx_precision precision, int components,
                               int64_t stride, const void *shared, void *local);

// hx_restriction_create, for a caller inside a call. It checks its arguments, and returns NULL on failure.
hx_restriction *hx_restriction_make(hx_context *context, const hx_restriction_options *options);

// The same with global numbers, which are here by node. It is collective, and uses up the offsets. The
// options give only components, signs and tridiagonal.
hx_restriction *hx_restriction_make_shared(hx_call *call, const hx_numbering *numbering,
                                           hx_restriction_options options);

// The same from the options' own global numbers.
hx_restriction *hx_restriction_make_global(hx_call *call, const hx_restriction_options *options);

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

// The components that a shared vector holds, or 0 if it does not fit the restriction, which is refused.
int hx_restriction_components(const hx_restriction *restriction, const hx_vector *shared, const char *name);

// A scatter of `components` components through the map of all nodes; the caller sets the arrays.
hx_scatter_job hx_restriction_scatter_job(const hx_restriction *restriction, int components);

// Runs that job, across the ranks.
void hx_restriction_run_scatter(const hx_restriction *restriction, hx_workspace *workspace,
                                hx_precision precision, const hx_scatter_job *job);

// Does for the gaps what a scatter or an apply does for the other entries.
void hx_restriction_fill_gaps(const hx_restriction *restriction, hx_precision precision, hx_scatter_job job);

#endif
