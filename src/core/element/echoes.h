// Finds where a restriction's indices repeat. In a mesh of blocks or layers, most elements have the offsets
// of an earlier one plus a constant, and the rows of the ordered sum repeat likewise. A GPU then reads those
// few models from its cache, in place of all the indices from memory. The arrays stay whole, so a kernel may
// ignore their echoes.
#ifndef HX_CORE_ELEMENT_ECHOES_H
#define HX_CORE_ELEMENT_ECHOES_H

#include "core/element/restriction.h"

// Both return an array on the device, or NULL if that is the host or too little repeats.

// One for each run of HX_ECHO_ROWS rows of a map whose arrays are on the host.
const hx_echo *hx_find_row_echoes(hx_context *context, const hx_node_map *map);

// One for each element of nodes^dimension nodes.
const hx_echo *hx_find_element_echoes(const hx_restriction *restriction, int dimension, int nodes);

#endif
