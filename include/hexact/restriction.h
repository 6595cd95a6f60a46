// A restriction E maps a vector of shared nodes to element-local values:
//
//     local[c][e][l] = shared[offsets[e][l] - base + c component_stride]
//
// Here two lines share their middle node:
//
//     const int32_t offsets[] = {0, 1, 1, 2};
//     const hx_restriction_options options = {.elements = 2, .element_nodes = 2, .offsets = offsets};
//     hx_restriction_create(context, &options, &restriction);
//     hx_restriction_gather(restriction, u, v);  // u = (a, b, c) gives v = (a, b, b, c)
//     hx_restriction_scatter(restriction, v, u); // and that gives u = (a, b + b, c)
//
// An oriented restriction, as H(div) and H(curl) need, then multiplies each element's values by a tridiagonal
// T, and then negates those that have a sign. All components are oriented alike.
//
// In E', a shared node starts from its first contribution (from its old value when adding; it is +0 with
// none) and takes the rest one at a time, by ascending element, then local node.
//
// With global numbers, that order is by global element, and E' takes in the elements of all the context's
// ranks. A rank's vector then holds every node of its own elements: first those that it owns, then its copies
// of others'. Copies must agree, as they do in every result.
#ifndef HEXACT_RESTRICTION_H
#define HEXACT_RESTRICTION_H

#include "common.h"

HX_BEGIN_DECLARATIONS

typedef struct {
  int64_t elements;
  int64_t element_nodes;    // elements * element_nodes < 2^31
  const int32_t *offsets;   // [element][node], host; copied
  int64_t length;           // of the shared vector, all components; default: the least that holds them
  int64_t component_stride; // default: length / components, or else one past the largest offset
  int components;           // default 1
  int base;                 // of the offsets: 0 or 1
  const bool *signs;        // [element][node], host; copied; true negates
  // [element][node][3], host; copied: the sub-, main and super-diagonal of T by rows. The two corners are
  // ignored.
  const int8_t *tridiagonal;
  // In place of offsets, length, component_stride and base, which the library then chooses. The numbers may
  // be any that are not negative, in any order. Elements that touch another rank's are best listed first:
  // only those after them overlap the messages.
  const int64_t *global_nodes;    // [element][node], host
  const int64_t *global_elements; // [element], host; copied
} hx_restriction_options;

HX_API hx_status hx_restriction_create_sized(hx_context *context, const hx_restriction_options *options,
                                             size_t size, hx_restriction **restriction);
static inline hx_status hx_restriction_create(hx_context *context, const hx_restriction_options *options,
                                              hx_restriction **restriction) {
  return hx_restriction_create_sized(context, options, sizeof *options, restriction);
}

// The shared vector has the restriction's length. A restriction of one component also takes any number of
// such vectors end to end, as components. The local vector is [component][element][node].
HX_API hx_status hx_restriction_gather(hx_restriction *restriction, const hx_vector *shared,
                                       hx_vector *local); // local = E shared
HX_API hx_status hx_restriction_scatter(hx_restriction *restriction, const hx_vector *local,
                                        hx_vector *shared); // shared = E' local
HX_API hx_status hx_restriction_scatter_add(hx_restriction *restriction, const hx_vector *local,
                                            hx_vector *shared); // shared += E' local

// local = E E' local, in place: the direct stiffness sum of a code with element-local storage.
HX_API hx_status hx_restriction_gather_scatter(hx_restriction *restriction, hx_vector *local);

// Collective. The dot product of two shared vectors over all ranks, in which each node counts once, at its
// owner. The result, on the host, has the bits of hx_step_dot in a serial run.
HX_API hx_status hx_restriction_dot(const hx_restriction *restriction, const hx_vector *a, const hx_vector *b,
                                    double *dot);

// This rank's place in the whole. Without global numbers, it owns all that it holds.
typedef struct {
  int64_t nodes, owned_nodes; // of one component, here
  int64_t first_node;         // how many the lower ranks own
  int64_t all_nodes, all_elements;
  const int64_t *global_elements;  // [element], host, valid while the restriction lives; or NULL
  int64_t neighbours, sent_values; // the messages of one E', and their entries for each component
} hx_share;

HX_API hx_status hx_restriction_get_share_sized(const hx_restriction *restriction, hx_share *share,
                                                size_t size);
static inline hx_status hx_restriction_get_share(const hx_restriction *restriction, hx_share *share) {
  return hx_restriction_get_share_sized(restriction, share, sizeof *share);
}

HX_API int64_t hx_restriction_length(const hx_restriction *restriction);
HX_API int64_t hx_restriction_elements(const hx_restriction *restriction);
HX_API int64_t hx_restriction_element_nodes(const hx_restriction *restriction);

// [element][node], host, based at 0; valid while the restriction lives.
HX_API const int32_t *hx_restriction_offsets(const hx_restriction *restriction);

HX_END_DECLARATIONS

#endif
