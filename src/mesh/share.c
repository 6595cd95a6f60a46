// A rank's share of a mesh: which elements it holds, and the numbering of their nodes.
#include "mesh/mesh.h"

#include "core/ranks/rendezvous.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

// ---- Nodes

// Outside a box, a node is named after its first element and its place there.
static void name_nodes(const hx_mesh *mesh, int degree, const int32_t *whole, const int32_t *kept,
                       int64_t *names) {
  const int P = degree + 1, size = hx_power(P, mesh->info.dimension);
  for (int64_t e = mesh->info.elements - 1; e >= 0; e--)
    for (int l = size - 1; l >= 0; l--) {
      const int32_t node = kept[whole[e * size + l]] - 1;
      const int index[3] = {l % P, l / P % P, l / P / P};
      if (node < 0) continue;
      names[node] = hx_surface_slot(mesh->info.dimension, P, index) < 0 ? -1
                    : mesh->name_node ? mesh->name_node(mesh, degree, e, index)
                                      : hx_mesh_global_element(mesh, e) * size + l;
    }
}

// Keeps the nodes of the held elements, in their order.
static void select_nodes(hx_call *call, const hx_mesh *mesh, int degree, const int32_t *whole,
                         hx_numbering *n) {
  const hx_mesh_share *share = &mesh->share;
  const int size = (int)n->element_nodes;
  int64_t span = 0;
  for (int64_t i = 0; i < mesh->info.elements * size; i++)
    if (whole[i] >= span) span = (int64_t)whole[i] + 1;
  int32_t *kept = hx_allocate(call->report, span, sizeof *kept); // from 1
  if (!kept) return;
  for (int64_t e = 0; e < share->count; e++)
    for (int l = 0; l < size; l++) kept[whole[share->elements[e] * size + l]] = 1;
  for (int64_t node = 0; node < span; node++)
    if (kept[node]) kept[node] = (int32_t)++n->nodes;
  for (int64_t e = 0; e < share->count; e++)
    for (int l = 0; l < size; l++) n->offsets[e * size + l] = kept[whole[share->elements[e] * size + l]] - 1;
  int64_t *names = hx_call_allocate(call, n->nodes, sizeof *names);
  if (names) name_nodes(mesh, degree, whole, kept, names);
  n->global_nodes = names;
  hx_free(kept);
}

bool hx_mesh_number_share(hx_call *call, const hx_mesh *mesh, int degree, hx_numbering *numbering) {
  const int size = hx_power(degree + 1, mesh->info.dimension);
  *numbering = (hx_numbering){mesh->share.count, size, .global_elements = mesh->share.global_elements,
                              .offsets = hx_call_allocate(call, mesh->share.count * size, sizeof(int32_t))};
  int32_t *whole = numbering->offsets ? hx_mesh_number(mesh, degree) : NULL;
  if (whole) select_nodes(call, mesh, degree, whole, numbering);
  hx_free(whole);
  return whole && hx_ok(call->report);
}

// ---- Elements

// Puts first the elements that touch another rank's, so that their results can travel while the rest are
// found.
static void put_rim_first(hx_call *call, hx_mesh *mesh) {
  hx_mesh_share *share = &mesh->share;
  hx_numbering vertices;
  if (!hx_mesh_number_share(call, mesh, 1, &vertices)) return;
  const hx_mail links = hx_rendezvous(call, vertices.nodes, vertices.global_nodes);
  bool *is_linked = hx_call_allocate(call, vertices.nodes, sizeof *is_linked);
  int32_t *rest = hx_call_allocate(call, share->count, sizeof *rest);
  if (!is_linked || !rest) return;
  for (int64_t i = 0; i < links.count; i++) is_linked[((const hx_link *)links.items)[i].index] = true;
  int64_t rim = 0;
  for (int64_t e = 0; e < share->count; e++) {
    bool touches = false;
    for (int c = 0; c < vertices.element_nodes; c++)
      touches |= is_linked[vertices.offsets[e * vertices.element_nodes + c]];
    if (touches) share->elements[rim++] = share->elements[e];
    else rest[e - rim] = share->elements[e];
  }
  memcpy(share->elements + rim, rest, (size_t)(share->count - rim) * sizeof *rest);
}

void hx_mesh_take_share(hx_call *call, hx_mesh *mesh, const int32_t *ranks) {
  hx_mesh_share *share = &mesh->share;
  const int rank = hx_rank(call->context);
  for (int64_t e = 0; e < mesh->info.elements; e++) share->count += !ranks || ranks[e] == rank;
  share->elements = hx_allocate(call->report, share->count, sizeof *share->elements);
  share->global_elements = hx_allocate(call->report, share->count, sizeof *share->global_elements);
  share->places = hx_allocate(call->report, mesh->info.elements, sizeof *share->places);
  if (!share->elements || !share->global_elements || !share->places) return;
  for (int32_t e = 0, held = 0; e < mesh->info.elements; e++) {
    share->places[e] = -1;
    if (!ranks || ranks[e] == rank) share->elements[held++] = e;
  }
  put_rim_first(call, mesh);
  for (int32_t place = 0; place < share->count; place++) {
    const int32_t e = share->elements[place];
    share->places[e] = place;
    share->global_elements[place] = hx_mesh_global_element(mesh, e);
  }
  share->all_elements = (int64_t)hx_count_together(call, (uint64_t)share->count);
}

// METIS balances poorly, and complains, with only a few elements to a rank.
int32_t *hx_mesh_choose_ranks(hx_call *call, const hx_mesh *mesh) {
  enum { FEW = 8 };
  hx_transport *transport = call->context->transport;
  const int64_t elements = mesh->info.elements;
  const char *method = getenv("HEXACT_PARTITION");
  if (!method || !*method) method = "metis";
  const bool metis = strcmp(method, "metis") == 0, random = strcmp(method, "random") == 0;
  if (!HX_REQUIRE(call->report, metis || random || strcmp(method, "contiguous") == 0,
                  "HEXACT_PARTITION is \"%s\", not metis, contiguous or random", method))
    return NULL;
  int32_t *ranks = hx_call_allocate(call, elements, sizeof *ranks);
  if (!ranks) return NULL;
  for (int64_t e = 0; e < elements; e++)
    ranks[e] = random ? (int32_t)(XXH3_64bits(&e, sizeof e) % (uint64_t)transport->size)
                      : (int32_t)(e * transport->size / elements);
  if (!metis || transport->size == 1 || elements < FEW * (int64_t)transport->size) return ranks;
  int32_t *vertices = hx_call_allocate(call, elements << mesh->info.dimension, sizeof *vertices);
  if (!vertices) return NULL;
  mesh->write_vertices(mesh, vertices);
  transport->partition(transport, mesh->info.dimension, (int32_t)elements, (int32_t)mesh->vertex_count,
                       vertices, ranks);
  return ranks;
}
