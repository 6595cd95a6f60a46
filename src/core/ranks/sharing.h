// How a restriction's nodes are shared with other ranks.
//
// Every rank that holds a node has its value. The one with its first contribution owns it, and the others'
// copies are ghosts. Owned nodes come first, so a dot product takes a prefix of each component.
//
// The rim is the elements up to the last that holds a node of another rank. A joint is a node whose ordered
// sum the rim or the rest cannot form alone: one that another rank holds, that both hold, or whose elements
// are not in ascending global order. The contributions to joints are exported, and summed by an exchange.
#ifndef HX_CORE_RANKS_SHARING_H
#define HX_CORE_RANKS_SHARING_H

#include "core/ranks/exchange.h"

// What orders the contributions to a node.
typedef struct {
  int64_t element; // global
  int32_t node;    // in that element
} hx_key;

typedef struct {
  int32_t rank, node;
} hx_home;

typedef struct hx_sharing {
  const struct hx_sharing *layout; // whose numbers and owners its nodes have: itself, unless it is a part
  int64_t *global_elements;        // [element]
  int64_t all_elements, rim, nodes, owned;
  int64_t *first_nodes; // [rank + 1]: the owned nodes of the ranks before
  hx_home *homes;       // [ghost]: where each is owned

  hx_exchange exchange; // its own values are the exports, and its rows the joints
  int32_t *exports;     // element * element_nodes + node, ascending
  int32_t *joints;
  hx_key *first_keys;                              // [joint]
  const int32_t *device_exports, *device_counting; // the latter is 0, 1, .. joints
} hx_sharing;

// A rank's elements, with any local numbering of their nodes.
typedef struct {
  int64_t elements, element_nodes, nodes;
  int32_t *offsets;               // [element][node]
  const int64_t *global_elements; // [element]
  const int64_t *global_nodes;    // [node]; negative where no other rank can hold it
} hx_numbering;

// Collective. It renumbers the offsets, owned nodes first and otherwise in order. NULL after a failure.
hx_sharing *hx_sharing_make(hx_call *call, const hx_numbering *numbering);

// The same for other elements on the nodes of `whole`, which must outlive it. They keep their numbers and
// owners, and a sum reaches every rank that holds the node. It does not read the part's nodes and
// global_nodes.
hx_sharing *hx_sharing_make_part(hx_call *call, const hx_sharing *whole, hx_numbering part);

void hx_sharing_release(hx_sharing *sharing, hx_device *device); // ignores NULL

static inline hx_home hx_home_of(const hx_sharing *sharing, int rank, int64_t node) {
  return node < sharing->owned ? (hx_home){rank, (int32_t)node} : sharing->homes[node - sharing->owned];
}

static inline int64_t hx_global_node(const hx_sharing *sharing, int rank, int64_t node) {
  const hx_home home = hx_home_of(sharing, rank, node);
  return sharing->first_nodes[home.rank] + home.node;
}

// Finishes the joints of a scatter. Once it is open, the caller writes the sum's output as if there were no
// joints, and exports their contributions to the transfer's values. With no sharing, there is nothing to do.
typedef struct {
  const hx_sharing *sharing;
  hx_scatter_job sum;
  hx_transfer transfer;
  void *old; // the joints' values, which an adding sum starts from
} hx_joints;

hx_joints hx_joints_open(hx_scratch *s, hx_call *call, const hx_sharing *sharing, hx_scatter_job sum);
void hx_joints_send(hx_joints *joints);
void hx_joints_finish(const hx_joints *joints);

// Copies the exports' values from their slots of local[component][local_stride].
void hx_export(hx_scratch s, hx_exports exports, int components, const void *local, int64_t local_stride);

// Collective. The ordered sums of doubles on the host, from [export] to [joint]; they last until the call
// ends.
const double *hx_joints_sum(hx_call *call, const hx_sharing *sharing, const double *exported);

#endif
