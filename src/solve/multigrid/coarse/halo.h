// The items of other ranks that a rank reads. An array with a halo holds the rank's own items, and then
// ghosts.
#ifndef HX_SOLVE_MULTIGRID_COARSE_HALO_H
#define HX_SOLVE_MULTIGRID_COARSE_HALO_H

#include "core/ranks/sharing.h"

// Who builds a hierarchy. Unless it is shared, this rank has all of it, and nothing is collective.
typedef struct {
  hx_call *call;
  hx_context *context;
  hx_report *report;
  int rank;
  bool shared;
} hx_setup;

// hx_agree, hx_count_together and hx_route, among those ranks.
bool hx_setup_agree(const hx_setup *setup);
int64_t hx_setup_count(const hx_setup *setup, int64_t count);
hx_mail hx_setup_route(const hx_setup *setup, hx_mail mail);

typedef struct {
  int rank;
  int32_t own, ghosts;
  hx_home *homes; // [ghost], ascending

  // Set by hx_halo_connect.
  hx_exchange exchange;
  int32_t *sends; // the exchange's, on the host
} hx_halo;

// Its ghosts are those of the homes that are on other ranks. They may repeat, and a negative rank is no home.
hx_halo hx_halo_make(const hx_setup *setup, int32_t own, const hx_home *homes, int64_t count);
void hx_halo_connect(const hx_setup *setup, hx_halo *halo); // collective
void hx_halo_release(hx_device *device, hx_halo *halo);

static inline int32_t hx_halo_length(const hx_halo *halo) { return halo->own + halo->ghosts; }

static inline hx_home hx_halo_home(const hx_halo *halo, int32_t place) {
  return place < halo->own ? (hx_home){halo->rank, place} : halo->homes[place - halo->own];
}

int32_t hx_halo_place(const hx_halo *halo, hx_home home); // of one that it has

// Collective. Sets the ghosts of a host array, whose items have `size` bytes. False after a failure.
bool hx_halo_fetch(const hx_setup *setup, const hx_halo *halo, void *items, size_t size);

// The same for an array with no room for ghosts. The result lasts until the call ends; NULL after a failure.
const void *hx_halo_spread(const hx_setup *setup, const hx_halo *halo, const void *own, size_t size);

#endif
