// What the core needs from a message-passing library. src/mpi/ supplies it, so the core never links MPI.
#ifndef HX_CORE_RUNTIME_TRANSPORT_H
#define HX_CORE_RUNTIME_TRANSPORT_H

#include "core/runtime/report.h"
#include "hexact/sum.h"

// The one reduction. Global sums and failures share it, so a rank that has failed and left its work early
// still meets the others, at whatever reduction they reach next.
typedef struct {
  hx_sum sums[2];           // merged
  uint64_t count, failures; // added, modulo 2^64
  int64_t culprit;          // the least
} hx_consensus;

// One message each way for each neighbour. Neighbour n has the items starts[n] .. starts[n + 1] - 1.
typedef struct {
  int count;
  int *ranks;
  int32_t *send_starts, *receive_starts;
} hx_neighbours;

// How a buffer's items are divided among all ranks.
typedef struct {
  int *counts, *starts; // [size]
} hx_division;

typedef struct hx_transport hx_transport;
struct hx_transport {
  const char *interface; // HX_VERSION
  hx_report *report;     // set by the core
  int rank, size;
  int host_rank, host_size; // among those on this machine
  bool device_aware;        // whether messages may be in device memory

  void (*close)(hx_transport *transport);

  // Collectives. They run also after a failure.
  void (*reduce)(hx_transport *transport, hx_consensus *consensus);
  void (*broadcast)(hx_transport *transport, int root, void *items, int count, size_t size);
  void (*trade_counts)(hx_transport *transport, const int *sent, int *received); // one for each rank
  void (*trade)(hx_transport *transport, size_t size, const void *sent, hx_division to, void *received,
                hx_division from);
  void (*collect)(hx_transport *transport, size_t size, const void *sent, void *received, hx_division from);

  // Starts the messages, and waits for them. A rank that has failed passes a size of 0: its messages are then
  // empty, and fail its neighbours, whose own it discards.
  void (*start)(hx_transport *transport, const hx_neighbours *neighbours, size_t size, const void *sent,
                void *received);
  void (*wait)(hx_transport *transport);

  // Gives each element a rank, so that few facets are cut. Not collective.
  void (*partition)(hx_transport *transport, int dimension, int32_t elements, int32_t vertex_count,
                    const int32_t *vertices /* [element][corner] */, int32_t *ranks /* [element] */);
};

// hx_context_create on a transport, which it takes over even if it fails. After a failure in `opening` there
// is none, and the context only carries the message.
HX_API hx_status hx_context_create_on(const char *backend, hx_transport *transport, const hx_report *opening,
                                      hx_context **context);

#endif
