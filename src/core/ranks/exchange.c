#include "core/ranks/exchange.h"

static int32_t rank_at(hx_mail mail, int32_t i) {
  return i < mail.count ? *hx_address_of(mail, i) : INT32_MAX;
}

// Walks both lists, which are sorted by rank. With no arrays, it only counts.
static void list_neighbours(hx_neighbours *list, hx_mail sent, hx_mail arrived) {
  list->count = 0;
  for (int32_t out = 0, in = 0; out < sent.count || in < arrived.count; list->count++) {
    const int32_t rank =
        rank_at(sent, out) < rank_at(arrived, in) ? rank_at(sent, out) : rank_at(arrived, in);
    while (rank_at(sent, out) == rank) out++;
    while (rank_at(arrived, in) == rank) in++;
    if (!list->ranks) continue;
    list->ranks[list->count] = rank;
    list->send_starts[list->count + 1] = out;
    list->receive_starts[list->count + 1] = in;
  }
}

void hx_exchange_connect(hx_exchange *exchange, hx_device *device, hx_mail sent, hx_mail arrived) {
  hx_neighbours *list = &exchange->neighbours;
  list_neighbours(list, sent, arrived);
  list->ranks = hx_allocate(device->report, list->count, sizeof *list->ranks);
  list->send_starts = hx_allocate(device->report, list->count + 1, sizeof *list->send_starts);
  list->receive_starts = hx_allocate(device->report, list->count + 1, sizeof *list->receive_starts);
  int32_t *sends = hx_allocate(device->report, sent.count, sizeof *sends);
  if (list->ranks && list->send_starts && list->receive_starts && sends) {
    list_neighbours(list, sent, arrived);
    for (int64_t i = 0; i < sent.count; i++) sends[i] = ((const hx_parcel *)hx_address_of(sent, i))->value;
    exchange->sends = hx_device_clone(device, sends, sent.count, sizeof *sends);
  }
  hx_free(sends);
}

void hx_exchange_release(hx_exchange *exchange, hx_device *device) {
  hx_free(exchange->neighbours.ranks);
  hx_free(exchange->neighbours.send_starts);
  hx_free(exchange->neighbours.receive_starts);
  hx_device_release(device, exchange->sends);
  hx_node_map_release(device, &exchange->map);
}

// ---- A transfer

static int64_t sent_by(const hx_exchange *x) { return x->neighbours.send_starts[x->neighbours.count]; }
static int64_t received_by(const hx_exchange *x) { return x->neighbours.receive_starts[x->neighbours.count]; }
static size_t item_size(const hx_transfer *t) { return t->components * hx_real_size(t->scratch.precision); }

static bool travels(const hx_transfer *t) {
  return t->exchange->neighbours.count > 0 && !t->call->all_failed;
}

static void *incoming(const hx_transfer *t, void *messages) {
  return hx_at(messages, t->scratch.precision, sent_by(t->exchange) * t->components);
}

hx_transfer hx_transfer_open(hx_scratch *s, hx_call *call, const hx_exchange *exchange, int components) {
  const int64_t sent = sent_by(exchange), received = received_by(exchange);
  hx_transfer t = {.call = call,
                   .scratch = *s,
                   .exchange = exchange,
                   .components = components,
                   .stride = exchange->own + received};
  t.values = hx_take(s, components * t.stride);
  t.wire = hx_take(s, components * (sent + received + (components > 1 ? sent : 0)));
  return t;
}

// Several components are gathered past the messages, and then interleaved.
static void pack(const hx_transfer *t) {
  hx_device *device = t->scratch.device;
  const int64_t sent = sent_by(t->exchange);
  const int components = t->components;
  void *gathered = hx_at(t->wire, t->scratch.precision,
                         components > 1 ? (sent + received_by(t->exchange)) * components : 0);
  HX_RUN(device, t->scratch.precision, gather,
         &(hx_gather_job){sent, t->stride, components, t->exchange->sends, .in = t->values, .out = gathered});
  if (components > 1)
    HX_RUN(device, t->scratch.precision, reorder,
           &(hx_reorder_job){2, {{components, sent, 1}, {sent, 1, components}}, gathered, t->wire});
}

void hx_transfer_send(hx_transfer *t) {
  if (!travels(t)) return;
  hx_device *device = t->scratch.device;
  hx_transport *transport = t->call->context->transport;
  pack(t);
  if (device->backend->memory == HX_DEVICE && !transport->device_aware)
    t->staged = hx_staging(t->scratch.arena,
                           (sent_by(t->exchange) + received_by(t->exchange)) * (int64_t)item_size(t));
  if (t->staged) hx_device_copy(device, HX_TO_HOST, t->staged, t->wire, sent_by(t->exchange) * item_size(t));
  else device->backend->synchronize(device);
  void *messages = t->staged ? t->staged : t->wire;
  transport->start(transport, &t->exchange->neighbours, hx_ok(device->report) ? item_size(t) : 0, messages,
                   incoming(t, messages));
}

static void receive(const hx_transfer *t) {
  hx_device *device = t->scratch.device;
  hx_transport *transport = t->call->context->transport;
  const int64_t received = received_by(t->exchange);
  transport->wait(transport);
  if (t->staged)
    hx_device_copy(device, HX_TO_DEVICE, incoming(t, t->wire), incoming(t, t->staged),
                   received * item_size(t));
  HX_RUN(device, t->scratch.precision, reorder,
         &(hx_reorder_job){2,
                           {{received, t->components, 1}, {t->components, 1, t->stride}},
                           incoming(t, t->wire),
                           hx_at(t->values, t->scratch.precision, t->exchange->own)});
}

void hx_transfer_sum(const hx_transfer *t, hx_scatter_job job) {
  if (travels(t)) receive(t);
  job.map = t->exchange->map;
  job.components = t->components;
  job.local = t->values;
  job.local_stride = t->stride;
  if (job.map.rows) HX_RUN(t->scratch.device, t->scratch.precision, scatter, &job);
}
