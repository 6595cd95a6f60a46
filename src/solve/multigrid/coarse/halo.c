#include "solve/multigrid/coarse/halo.h"

#include <stdlib.h>
#include <string.h>

bool hx_setup_agree(const hx_setup *setup) {
  return setup->shared ? hx_agree(setup->call) : hx_ok(setup->report);
}

int64_t hx_setup_count(const hx_setup *setup, int64_t count) {
  if (setup->shared) return (int64_t)hx_count_together(setup->call, (uint64_t)count);
  return hx_ok(setup->report) ? count : 0;
}

hx_mail hx_setup_route(const hx_setup *setup, hx_mail mail) {
  return setup->shared ? hx_route(setup->call, mail) : mail;
}

static int by_home(const void *a, const void *b) {
  const hx_home *x = a, *y = b;
  return x->rank != y->rank ? x->rank - y->rank : x->node - y->node;
}

static bool is_ghost(const hx_setup *setup, hx_home home) {
  return home.rank >= 0 && home.rank != setup->rank;
}

hx_halo hx_halo_make(const hx_setup *setup, int32_t own, const hx_home *homes, int64_t count) {
  hx_halo halo = {.rank = setup->rank, .own = own};
  if (!setup->shared || !hx_ok(setup->report)) return halo;
  int64_t foreign = 0;
  for (int64_t i = 0; i < count; i++) foreign += is_ghost(setup, homes[i]);
  hx_home *list = halo.homes = hx_allocate(setup->report, foreign, sizeof *list), *end = list;
  if (!list) return halo;
  for (int64_t i = 0; i < count; i++)
    if (is_ghost(setup, homes[i])) *end++ = homes[i];
  qsort(list, (size_t)foreign, sizeof *list, by_home);
  for (int64_t i = 0; i < foreign; i++)
    if (i == 0 || by_home(&list[i], &list[i - 1])) list[halo.ghosts++] = list[i];
  return halo;
}

int32_t hx_halo_place(const hx_halo *halo, hx_home home) {
  if (home.rank == halo->rank) return home.node;
  const hx_home *found = bsearch(&home, halo->homes, (size_t)halo->ghosts, sizeof home, by_home);
  return halo->own + (int32_t)(found - halo->homes);
}

// Each rank asks the owners for its ghosts, and what it is asked for is what it sends.
void hx_halo_connect(const hx_setup *setup, hx_halo *halo) {
  if (!setup->shared) return;
  const hx_mail wanted = hx_mail_make(setup->call, halo->ghosts, sizeof(hx_parcel));
  for (int64_t i = 0; i < wanted.count; i++)
    ((hx_parcel *)wanted.items)[i] = (hx_parcel){halo->homes[i].rank, halo->homes[i].node};
  const hx_mail asked = hx_route(setup->call, wanted);
  halo->exchange.own = halo->own;
  hx_exchange_connect(&halo->exchange, setup->context->device, asked, wanted);
  halo->sends = hx_allocate(setup->report, asked.count, sizeof *halo->sends);
  for (int64_t i = 0; halo->sends && i < asked.count; i++)
    halo->sends[i] = ((hx_parcel *)asked.items)[i].value;
}

void hx_halo_release(hx_device *device, hx_halo *halo) {
  hx_exchange_release(&halo->exchange, device);
  hx_free(halo->sends);
  hx_free(halo->homes);
  *halo = (hx_halo){0};
}

bool hx_halo_fetch(const hx_setup *setup, const hx_halo *halo, void *items, size_t size) {
  if (!setup->shared) return hx_ok(setup->report);
  const hx_neighbours *neighbours = &halo->exchange.neighbours;
  const int64_t count = hx_ok(setup->report) ? neighbours->send_starts[neighbours->count] : 0;
  char *sent = hx_allocate(setup->report, count, size);
  if (hx_agree(setup->call) && sent) {
    hx_transport *transport = setup->context->transport;
    for (int64_t i = 0; i < count; i++) memcpy(sent + i * size, (char *)items + halo->sends[i] * size, size);
    transport->start(transport, neighbours, size, sent, (char *)items + halo->own * size);
    transport->wait(transport);
  }
  hx_free(sent);
  return hx_ok(setup->report);
}

const void *hx_halo_spread(const hx_setup *setup, const hx_halo *halo, const void *own, size_t size) {
  if (!hx_ok(setup->report)) return NULL;
  if (!setup->shared || size == 0) return own;
  void *all = hx_call_allocate(setup->call, hx_halo_length(halo), size);
  if (!all) return NULL;
  memcpy(all, own, halo->own * size);
  return hx_halo_fetch(setup, halo, all, size) ? all : NULL;
}
