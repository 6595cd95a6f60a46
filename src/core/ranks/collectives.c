#include "core/ranks/collectives.h"

#include <inttypes.h>
#include <string.h>

static bool check_count(hx_report *report, int64_t count) {
  return HX_REQUIRE(report, count <= INT32_MAX,
                    "the ranks would trade %" PRId64 " items, past the limit of 2^31 - 1", count);
}

// Sets the starts, and returns the total.
static int64_t accumulate(hx_division division, int ranks) {
  int64_t total = 0;
  for (int rank = 0; rank < ranks; total += division.counts[rank++]) division.starts[rank] = (int)total;
  return total;
}

hx_mail hx_mail_make(hx_call *call, int64_t count, size_t size) {
  void *items =
      hx_ok(call->report) && check_count(call->report, count) ? hx_call_allocate(call, count, size) : NULL;
  return (hx_mail){items, items ? count : 0, size};
}

static void sort_by_rank(hx_call *call, hx_mail mail, hx_division to) {
  char *sorted = hx_allocate(call->report, mail.count, mail.size);
  if (!sorted) return;
  for (int64_t i = 0; i < mail.count; i++) to.counts[*hx_address_of(mail, i)]++;
  accumulate(to, hx_ranks(call->context));
  for (int64_t i = 0; i < mail.count; i++)
    memcpy(sorted + mail.size * to.starts[*hx_address_of(mail, i)]++, hx_address_of(mail, i), mail.size);
  accumulate(to, hx_ranks(call->context));
  if (mail.count) memcpy(mail.items, sorted, mail.count * mail.size);
  hx_free(sorted);
}

hx_mail hx_route(hx_call *call, hx_mail mail) {
  hx_transport *transport = call->context->transport;
  const hx_mail none = {.size = mail.size};
  if (!transport) return hx_ok(call->report) ? mail : none;
  const int64_t ranks = transport->size;
  int *numbers = hx_call_allocate(call, 4 * ranks, sizeof *numbers);
  if (!numbers) return none;
  const hx_division to = {numbers, numbers + ranks}, from = {numbers + 2 * ranks, numbers + 3 * ranks};
  sort_by_rank(call, mail, to);
  if (!hx_agree(call)) return none;
  transport->trade_counts(transport, to.counts, from.counts);
  const hx_mail arrived = hx_mail_make(call, accumulate(from, transport->size), mail.size);
  if (!hx_agree(call)) return none;
  transport->trade(transport, mail.size, mail.items, to, arrived.items, from);
  for (int rank = 0; rank < ranks; rank++)
    for (int i = 0; i < from.counts[rank]; i++) *hx_address_of(arrived, from.starts[rank] + i) = rank;
  return arrived;
}

bool hx_divide(hx_call *call, int64_t count, hx_division *division, int64_t *total) {
  hx_transport *transport = call->context->transport;
  const int ranks = hx_ranks(call->context);
  division->counts =
      check_count(call->report, count) ? hx_allocate(call->report, 2 * (int64_t)ranks, sizeof(int)) : NULL;
  if (!hx_agree(call) || !division->counts) return false;
  division->starts = division->counts + ranks;
  for (int rank = 0; rank < ranks; rank++) division->counts[rank] = division->starts[rank] = (int)count;
  if (transport) transport->trade_counts(transport, division->starts, division->counts);
  *total = accumulate(*division, ranks);
  return check_count(call->report, *total);
}

bool hx_collect(hx_call *call, const void *items, size_t size, hx_division division, void *all) {
  hx_transport *transport = call->context->transport;
  if (!hx_agree(call)) return false;
  if (transport) transport->collect(transport, size, items, all, division);
  else memcpy(all, items, division.counts[0] * size);
  return true;
}

bool hx_broadcast(hx_call *call, void *bytes, size_t size) {
  hx_transport *transport = call->context->transport;
  if (hx_agree(call) && transport) transport->broadcast(transport, 0, bytes, 1, size);
  return hx_ok(call->report);
}

bool hx_check_common(hx_call *call, uint64_t value, const char *what) {
  uint64_t first = value;
  hx_broadcast(call, &first, sizeof first);
  (void)HX_REQUIRE(call->report, value == first, "%s differs among the ranks", what);
  return hx_agree(call);
}
