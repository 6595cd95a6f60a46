// Turns a restriction's offsets into rows, by a counting sort that keeps each row in ascending order.
#ifndef HX_CORE_ELEMENT_NODE_MAP_H
#define HX_CORE_ELEMENT_NODE_MAP_H

#include "core/element/restriction.h"

// Sets the restriction's all, gaps and repeats. Refuses components that overlap.
void hx_map_all_nodes(hx_restriction *restriction);

// The map of all nodes, for a view of some of a restriction's elements. The caller releases it.
hx_node_map hx_map_held_nodes(const hx_restriction *restriction);

// For elements of nodes^dimension nodes: the map of their surface nodes, if they have interior nodes and
// none of those is shared; otherwise *surface is left alone. The caller releases it.
void hx_map_surface_nodes(const hx_restriction *restriction, int dimension, int nodes, hx_node_map *surface);

void hx_node_map_release(hx_device *device, hx_node_map *map);

#endif
