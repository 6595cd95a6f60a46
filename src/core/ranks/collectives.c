#include "core/ranks/collectives.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// ---- Agreement

// Gives every rank the culprit's failure, as an error or as a solver's outcome, whichever it was.
static void spread_failure(hx_call *call, const hx_consensus *consensus, const hx_report *own) {
  hx_transport *transport = call->context->transport;
  const int culprit = (int)(consensus->culprit % transport->size);
  struct {
    hx_report report;
    bool is_outcome;
  } news = {*own, own != call->report};
  transport->broadcast(transport, culprit, &news, 1, sizeof news);
  hx_report *report = news.is_outcome && call->outcome ? call->outcome : call->report;
  report->status = news.report.status;
  if (consensus->failures == (uint64_t)transport->size)
    memcpy(report->message, news.report.message, sizeof report->message);
  else snprintf(report->message, sizeof report->message, "on rank %d: %.1000s", culprit, news.report.message);
  *(report == call->report ? &call->all_failed : &call->all_stopped) = true;
}

// The culprit is the lowest rank with an error, else with an outcome, else with a neighbour's failure.
bool hx_reduce(hx_call *call, hx_consensus *consensus) {
  hx_transport *transport = call->context->transport;
  if (!transport || call->all_failed) return hx_ok(call->report);
  const bool stops = hx_ok(call->report) && call->outcome && !call->all_stopped;
  const hx_report *own = stops ? call->outcome : call->report;
  const int64_t order = own->status == HX_ERROR_COMMUNICATION ? 1 : stops ? 2 : 0;
  consensus->failures = !hx_ok(own);
  consensus->culprit = hx_ok(own) ? INT64_MAX : order * transport->size + transport->rank;
  transport->reduce(transport, consensus);
  if (consensus->failures) spread_failure(call, consensus, own);
  return hx_ok(call->report);
}

bool hx_agree(hx_call *call) { return hx_reduce(call, &(hx_consensus){0}); }

uint64_t hx_count_together(hx_call *call, uint64_t count) {
  hx_consensus consensus = {.count = count};
  return hx_reduce(call, &consensus) ? consensus.count : 0;
}

int hx_common_count(hx_call *call, int count) {
  const uint64_t knowing = hx_count_together(call, count > 0),
                 total = hx_count_together(call, (uint64_t)count);
  return knowing ? (int)(total / knowing) : 0;
}

void *hx_object_finish_together(hx_call *call, void *object) {
  hx_agree(call);
  return hx_object_finish(object);
}

hx_consensus hx_sum_together(hx_call *call, int count, const hx_binned *sums) {
  hx_consensus consensus = {0};
  hx_device_copy(call->context->device, HX_TO_HOST, consensus.sums, sums, count * sizeof *sums);
  hx_reduce(call, &consensus);
  return consensus;
}

// ---- Moving items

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
