#include "core/runtime/agreement.h"

#include <stdio.h>
#include <string.h>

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

int hx_components_together(hx_call *call, int components, bool holds_any, const char *name) {
  const int common = hx_common_count(call, holds_any ? components : 0);
  (void)HX_REQUIRE(call->report, !holds_any || components == common,
                   "%s has %d components here, but not on every rank", name, components);
  return !hx_agree(call) ? 0 : common ? common : components;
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
