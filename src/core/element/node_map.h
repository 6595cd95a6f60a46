// Turns a restriction's offsets into rows, each in ascending order.
#ifndef HX_CORE_ELEMENT_NODE_MAP_H
#define HX_CORE_ELEMENT_NODE_MAP_H

#include "core/element/restriction.h"

// Sets the restriction's all, gaps and repeats. Refuses components that overlap.
void hx_map_all_nodes(hx_restriction *restriction);

// The maps below are for some of the elements, whose slots count from the first of them. One for all the
// elements is the restriction's own, which this leaves alone.
void hx_restriction_release_map(const hx_restriction *restriction, hx_node_map *map);

hx_node_map hx_map_nodes_of(const hx_restriction *restriction, hx_batch elements);

// For elements of nodes^dimension nodes: the map of their surface nodes, if they have interior nodes and none
// of those is shared. Otherwise it has no arrays.
hx_node_map hx_map_surfaces_of(hx_restriction *restriction, hx_batch elements, int dimension, int nodes);

// Sets the restriction's echoes, for the first such shape of its elements that asks.
void hx_map_echoes(hx_restriction *restriction, int dimension, int nodes);

// What the batches before have left. It starts as zeros, and `nodes` is for hx_free.
typedef struct {
  struct hx_node_state *nodes;
} hx_batch_mapper;

// For each batch in turn: the map of the nodes that it is the first to hold, and that of its others.
void hx_map_batch(hx_batch_mapper *mapper, const hx_restriction *restriction, hx_batch batch,
                  hx_node_map *opened, hx_node_map *continued);

#endif
