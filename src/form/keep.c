// The cheapest choice is a minimum cut. Each steady value has two vertices, and the source's side of the cut
// holds the first if the value is needed, and the second if it is worked out:
//
//     source ───► needed ──load──► worked out ──its operation──► sink
//                                      └───► each operand's "needed", or its bundle ──price──► sink
//
// The source leads to the values that changing ones read. Edges with no label cannot be cut.
#include "form/keep.h"
#include "form/builder.h"

enum { SOURCE, SINK, FIRST_BUNDLE };
enum { UNCUT = INT32_MAX / 2, MOST_WIRES = 1 << 15, MOST_VISITS = 1 << 24 };

// ---- Flow

// Edge n ^ 1 is the reverse of edge n. Both lists end at 0, so the first two edges are not used.
typedef struct {
  int to, next, room;
} edge;

typedef struct {
  int first;           // of its edges
  int search, arrival; // the last that reached it, and by which edge
} vertex;

typedef struct {
  vertex *vertices;
  edge *edges;
  int *queue;
  int edge_count, searches, visits;
} network;

static void connect(network *net, int from, int to, int room) {
  for (int back = 0; back < 2; back++) {
    vertex *start = &net->vertices[back ? to : from];
    net->edges[net->edge_count] = (edge){back ? from : to, start->first, back ? 0 : room};
    start->first = net->edge_count++;
  }
}

static bool is_reached(const network *net, int v) { return net->vertices[v].search == net->searches; }

// Breadth first, along the edges that have room.
static bool reaches_sink(network *net) {
  net->vertices[SOURCE].search = ++net->searches;
  net->queue[0] = SOURCE;
  for (int head = 0, tail = 1; head < tail && !is_reached(net, SINK); head++)
    for (int n = net->vertices[net->queue[head]].first; n; n = net->edges[n].next, net->visits++) {
      const edge e = net->edges[n];
      if (e.room == 0 || is_reached(net, e.to)) continue;
      net->vertices[e.to].search = net->searches;
      net->vertices[e.to].arrival = n;
      net->queue[tail++] = e.to;
    }
  return is_reached(net, SINK);
}

// By Edmonds and Karp. If it succeeds, the vertices that are still reached are the source's side.
static bool cut(network *net) {
  while (reaches_sink(net)) {
    if (net->visits > MOST_VISITS) return false;
    int flow = UNCUT;
    for (int v = SINK, n; v != SOURCE; v = net->edges[n ^ 1].to) {
      n = net->vertices[v].arrival;
      if (net->edges[n].room < flow) flow = net->edges[n].room;
    }
    for (int v = SINK, n; v != SOURCE; v = net->edges[n ^ 1].to) {
      n = net->vertices[v].arrival;
      net->edges[n].room -= flow;
      net->edges[n ^ 1].room += flow;
    }
  }
  return true;
}

// ---- Programs

static int price_of(hx_operation operation) {
  enum { DIVISION = 12, FUNCTION = 60 };
  if (operation >= HX_OP_EXP) return operation >= HX_OP_POW ? 2 * FUNCTION : FUNCTION;
  return operation == HX_OP_DIVIDE || operation == HX_OP_SQRT ? DIVISION : 1;
}

// A wire's notes hold its variation as `uses`, and its vertex "needed" as `place`.
static hx_notes *notes_of(const hx_builder *b, hx_wire wire) { return &hx_gate_of(b, wire)->notes; }
static bool is_steady(const hx_builder *b, hx_wire wire) { return notes_of(b, wire)->uses == HX_STEADY; }

// Prices are doubled and a load costs one more, so that a tie keeps nothing.
static void add_wire(network *net, const hx_builder *b, const hx_market *market, hx_wire wire, int needed) {
  const hx_definition *is = &hx_gate_of(b, wire)->is;
  const hx_supply supply = is->operation == HX_OP_LOAD ? market->supply(market->user, is->key)
                                                       : (hx_supply){.variation = HX_UNIFORM};
  hx_notes *notes = notes_of(b, wire);
  *notes = (hx_notes){.uses = (int)supply.variation, .place = needed};
  for (int n = 0; n < 3; n++)
    if (notes_of(b, is->operands[n])->uses > notes->uses) notes->uses = notes_of(b, is->operands[n])->uses;
  for (int n = 0; n < 3; n++)
    if (is_steady(b, is->operands[n]))
      connect(net, is_steady(b, wire) ? needed + 1 : SOURCE, notes_of(b, is->operands[n])->place, UNCUT);
  if (!is_steady(b, wire)) return;
  connect(net, needed, needed + 1, 2 * market->load + 1);
  if (is->operation != HX_OP_LOAD) {
    connect(net, needed + 1, SINK, 2 * price_of(is->operation));
    return;
  }
  const int bundle = FIRST_BUNDLE + supply.bundle;
  if (!net->vertices[bundle].first) connect(net, bundle, SINK, 2 * supply.price);
  connect(net, needed + 1, bundle, UNCUT);
}

static int list_kept(const network *net, const hx_builder *b, hx_order order, hx_wire kept[HX_MAX_KEPT]) {
  int count = 0;
  HX_EACH_WIRE (wire, b, order) {
    const int needed = notes_of(b, wire)->place;
    if (!is_reached(net, needed) || is_reached(net, needed + 1)) continue;
    if (count == HX_MAX_KEPT) return 0;
    kept[count++] = wire;
  }
  return count;
}

static int choose(const hx_builder *b, const hx_market *market, hx_order order, int count,
                  const hx_wire *values, hx_wire kept[HX_MAX_KEPT]) {
  int wires = 0, chosen = 0;
  HX_EACH_WIRE (wire, b, order) wires++;
  if (wires > MOST_WIRES) return 0;
  const int vertices = FIRST_BUNDLE + market->bundles + 2 * wires;
  network net = {.vertices = hx_allocate(b->report, vertices, sizeof *net.vertices),
                 .edges = hx_allocate(b->report, 2 * (1 + 5 * (int64_t)wires + count), sizeof *net.edges),
                 .queue = hx_allocate(b->report, vertices, sizeof *net.queue),
                 .edge_count = 2};
  if (net.vertices && net.edges && net.queue) {
    int next = FIRST_BUNDLE + market->bundles;
    HX_EACH_WIRE (wire, b, order) {
      add_wire(&net, b, market, wire, next);
      next += 2;
    }
    for (int i = 0; i < count; i++)
      if (is_steady(b, values[i])) connect(&net, SOURCE, notes_of(b, values[i])->place, UNCUT);
    if (cut(&net)) chosen = list_kept(&net, b, order, kept);
  }
  hx_free(net.queue);
  hx_free(net.edges);
  hx_free(net.vertices);
  return chosen;
}

int hx_keep(hx_builder *builder, const hx_market *market, int count, hx_wire *values,
            hx_wire kept[HX_MAX_KEPT]) {
  const hx_order order = hx_walk_from(builder, count, values);
  const int chosen = choose(builder, market, order, count, values, kept);
  if (chosen == 0) return 0;
  notes_of(builder, HX_ONE)->image = HX_ONE;
  int next = 0;
  HX_EACH_WIRE (wire, builder, order) {
    const hx_definition is = hx_gate_of(builder, wire)->is;
    hx_wire image = wire;
    if (next < chosen && wire == kept[next]) image = hx_variable(builder, market->first_key + next++);
    else if (is.operation >= HX_OP_ADD)
      image = hx_ternary(builder, is.operation, hx_image_of(builder, is.operands[0]),
                         hx_image_of(builder, is.operands[1]), hx_image_of(builder, is.operands[2]));
    notes_of(builder, wire)->image = image;
  }
  for (int i = 0; i < count; i++) values[i] = hx_image_of(builder, values[i]);
  return chosen;
}
