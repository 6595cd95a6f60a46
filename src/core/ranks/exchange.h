// Ordered sums whose terms lie on several ranks. The terms themselves travel, never partial sums, and each
// rank adds them in the one global order. A rank's values are its own, followed by those that it receives.
#ifndef HX_CORE_RANKS_EXCHANGE_H
#define HX_CORE_RANKS_EXCHANGE_H

#include "core/ranks/collectives.h"

typedef struct {
  int64_t own;
  hx_neighbours neighbours;
  const int32_t *sends; // on the device: which of its own values go out, by neighbour
  hx_node_map map;      // on the device: the sums, whose slots are the values
} hx_exchange;

// The start of the items of mail that describe an exchange.
typedef struct {
  int32_t rank, value; // at the sender
} hx_parcel;

// Sets neighbours and sends from mail that hx_route has carried, with one item for each value that travels.
void hx_exchange_connect(hx_exchange *exchange, hx_device *device, hx_mail sent, hx_mail arrived);
void hx_exchange_release(hx_exchange *exchange, hx_device *device);

// One use of an exchange. Its three steps run on every rank, even one that has failed, so that none hangs.
typedef struct {
  hx_call *call;
  hx_scratch scratch;
  const hx_exchange *exchange;
  int components;
  int64_t stride;
  void *values;        // [component][stride]; the caller writes its own
  void *wire, *staged; // [sent, then received][component]: on the device, and where messages are if not there
} hx_transfer;

hx_transfer hx_transfer_open(hx_scratch *s, hx_call *call, const hx_exchange *exchange, int components);

// Needs only the values that travel.
void hx_transfer_send(hx_transfer *transfer);

// Waits for the others' values, and runs the job on the exchange's map and all values.
void hx_transfer_sum(const hx_transfer *transfer, hx_scatter_job job);

#endif
