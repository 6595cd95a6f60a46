// Deals a mesh out to the ranks, so that none but the first ever has the whole.
//
// A rank's part is its own elements and all that share a vertex with one, also across a seam, in the order of
// the whole. Every element that has a node of the rank's is then there, so hx_mesh_number puts those nodes in
// the order that they have in the whole, and their first element names them.
#include "mesh/derived.h"

#include <string.h>

// What every rank's part has in common.
typedef struct {
  hx_mesh_info info;
  hx_spacing spacing;
  bool vertices_suffice;
  int64_t run_count, name_bytes;
} outline;

typedef struct {
  hx_listed_run run; // without its name
  int64_t name;      // where that starts, or -1
} run_letter;

typedef struct {
  int32_t rank, is_held;
  int64_t number, tag;
  int32_t vertices[8];  // of the part
  double coordinates[]; // [dimension][node]
} element_letter;

typedef enum { OF_A_GROUP, OF_THE_BOUNDARY, OF_A_SEAM } patch_kind;

typedef struct {
  int32_t rank;
  patch_kind kind;
  int64_t index; // among the groups' patches
  hx_seam seam;  // only a seam has the second side
} patch_letter;

static size_t element_bytes(const hx_mesh_info *info) {
  return sizeof(element_letter) +
         sizeof(double) * info->dimension * hx_power(info->order + 1, info->dimension);
}

// ---- Who keeps what

// The copies of the elements, sorted by rank and then by element. Each element's are linked by ascending
// rank.
typedef struct {
  hx_pairs list;  // rank -> element
  int64_t *first; // [element]: a copy, or -1
  int64_t *next;  // [copy]
  int64_t *start; // [rank]: its first copy
} copies;

// The vertices are those of degree 1, in which seams are closed. A rank's turn stamps each vertex and element
// once.
static void list_copies(hx_report *report, const hx_incidence *incidence, const hx_pairs *held,
                        int32_t *vertex_stamps, int32_t *element_stamps, hx_pairs *list) {
  const int d = incidence->dimension;
  for (int64_t i = 0; i < held->count << d; i++) {
    const hx_pair own = held->at[i >> d];
    const int32_t vertex = incidence->vertices[(own.value << d) + (i & ((1 << d) - 1))],
                  stamp = (int32_t)own.key + 1;
    if (vertex_stamps[vertex] == stamp) continue;
    vertex_stamps[vertex] = stamp;
    for (int32_t k = incidence->starts[vertex]; k < incidence->starts[vertex + 1]; k++) {
      const int32_t e = incidence->slots[k] >> d;
      if (element_stamps[e] != stamp) HX_APPEND(report, *list, (hx_pair){own.key, e});
      element_stamps[e] = stamp;
    }
  }
  HX_SORT(*list);
}

static void find_copies(hx_call *call, const hx_mesh *mesh, const int32_t *ranks, copies *c) {
  hx_report *report = call->report;
  const int64_t elements = mesh->info.elements;
  hx_pairs held = {0};
  for (int64_t e = 0; e < elements; e++)
    if (ranks[e] >= 0) HX_APPEND(report, held, (hx_pair){ranks[e], e});
  HX_SORT(held);
  hx_incidence incidence = {0};
  int32_t *stamps = hx_allocate(report, mesh->vertex_count + elements, sizeof *stamps);
  int32_t *vertices = hx_ok(report) ? hx_mesh_number(mesh, 1) : NULL;
  if (vertices &&
      hx_incidence_build(report, mesh->info.dimension, elements, vertices, mesh->vertex_count, &incidence))
    list_copies(report, &incidence, &held, stamps, stamps + mesh->vertex_count, &c->list);
  hx_incidence_clear(&incidence);
  hx_free(vertices);
  hx_free(stamps);
  hx_free(held.at);

  if (!c->list.at) return; // the rank holds nothing
  c->first = hx_allocate(report, elements + c->list.count + hx_ranks(call->context), sizeof *c->first);
  if (!c->first) return;
  c->next = c->first + elements;
  c->start = c->next + c->list.count;
  memset(c->first, -1, (size_t)elements * sizeof *c->first);
  for (int64_t i = c->list.count - 1; i >= 0; i--) {
    c->next[i] = c->first[c->list.at[i].value];
    c->first[c->list.at[i].value] = c->start[c->list.at[i].key] = i;
  }
}

// ---- Sending

// A part numbers its vertices by first use. Meanwhile, renumbered is one more than the count of all the
// vertices that were given out before each.
static hx_mail pack_elements(hx_call *call, const hx_mesh *mesh, const int32_t *ranks, const copies *c) {
  const hx_geometry *geometry = &mesh->geometry;
  const int d = geometry->dimension, nodes = hx_power(geometry->order + 1, d);
  const hx_mail mail = hx_mail_make(call, c->list.count, element_bytes(&mesh->info));
  int32_t *vertices = hx_allocate(call->report, geometry->elements << d, sizeof *vertices);
  int64_t *renumbered = hx_allocate(call->report, mesh->vertex_count, sizeof *renumbered), given = 0,
          before = 0;
  if (vertices) mesh->write_vertices(mesh, vertices);
  for (int64_t i = 0; vertices && renumbered && i < mail.count; i++) {
    const int64_t rank = c->list.at[i].key, e = c->list.at[i].value;
    if (i == c->start[rank]) before = given;
    element_letter *letter = (element_letter *)hx_address_of(mail, i);
    *letter = (element_letter){
        (int32_t)rank, ranks[e] == rank, hx_mesh_global_element(mesh, e), mesh->tags[e], {0}};
    for (int corner = 0; corner < 1 << d; corner++) {
      int64_t *number = &renumbered[vertices[(e << d) + corner]];
      if (*number <= before) *number = ++given;
      letter->vertices[corner] = (int32_t)(*number - before - 1);
    }
    for (int a = 0; a < d; a++)
      memcpy(letter->coordinates + a * nodes, geometry->coordinates + (a * geometry->elements + e) * nodes,
             nodes * sizeof(double));
  }
  hx_free(renumbered);
  hx_free(vertices);
  return mail;
}

typedef HX_LIST(patch_letter) patch_letters;

// Sends a copy to each rank that keeps both patches.
static void pack_patch(hx_report *report, const copies *c, patch_letter letter, hx_patch one, hx_patch other,
                       patch_letters *letters) {
  for (int64_t i = c->first[one.element], j = c->first[other.element]; i >= 0; i = c->next[i]) {
    const int64_t rank = c->list.at[i].key;
    while (j >= 0 && c->list.at[j].key < rank) j = c->next[j];
    if (j < 0 || c->list.at[j].key != rank) continue;
    letter.rank = (int32_t)rank;
    letter.seam = (hx_seam){{one, other}};
    letter.seam.side[0].element = (int32_t)(i - c->start[rank]);
    letter.seam.side[1].element = (int32_t)(j - c->start[rank]);
    HX_APPEND(report, *letters, letter);
  }
}

static void pack_patches(hx_report *report, const hx_mesh *mesh, const copies *c, patch_letters *letters) {
  const hx_patch *grouped = mesh->group_patches, *boundary = mesh->boundary;
  for (int64_t i = 0, count = hx_mesh_count_group_patches(mesh); i < count; i++)
    pack_patch(report, c, (patch_letter){.kind = OF_A_GROUP, .index = i}, grouped[i], grouped[i], letters);
  for (int64_t i = 0; i < mesh->boundary_count; i++)
    pack_patch(report, c, (patch_letter){.kind = OF_THE_BOUNDARY}, boundary[i], boundary[i], letters);
  for (int64_t i = 0; i < mesh->seam_count; i++)
    pack_patch(report, c, (patch_letter){.kind = OF_A_SEAM}, mesh->seams[i].side[0], mesh->seams[i].side[1],
               letters);
}

// ---- Receiving

// Returns ranks[element] for hx_mesh_take_share, until the call ends.
static int32_t *unpack_elements(hx_call *call, hx_mesh_builder *b, hx_mail mail) {
  hx_mesh *mesh = b->mesh;
  const int d = mesh->info.dimension, nodes = hx_power(mesh->info.order + 1, d);
  int32_t *ranks = hx_call_allocate(call, mail.count, sizeof *ranks);
  mesh->numbers = hx_allocate(call->report, mail.count, sizeof *mesh->numbers);
  for (int64_t e = 0; ranks && mesh->numbers && e < mail.count; e++) {
    const element_letter *letter = (const element_letter *)hx_address_of(mail, e);
    ranks[e] = letter->is_held ? hx_rank(call->context) : -1;
    mesh->numbers[e] = letter->number;
    mesh->tags[e] = letter->tag;
    for (int c = 0; c < 1 << d; c++) {
      b->vertices[(e << d) + c] = letter->vertices[c];
      if (letter->vertices[c] >= mesh->vertex_count) mesh->vertex_count = letter->vertices[c] + 1;
    }
    for (int a = 0; a < d; a++)
      memcpy(b->coordinates + (a * mail.count + e) * nodes, letter->coordinates + a * nodes,
             nodes * sizeof(double));
  }
  return ranks;
}

static void unpack_patches(hx_mesh_builder *b, hx_mail mail, const outline *whole, const run_letter *runs,
                           const char *names) {
  hx_report *report = b->source->report;
  HX_LIST(hx_patch) boundary = {0};
  HX_LIST(int64_t) indices = {0}; // ascending
  for (int64_t i = 0; i < mail.count; i++) {
    const patch_letter *letter = (const patch_letter *)mail.items + i;
    if (letter->kind == OF_A_SEAM) HX_APPEND(report, b->seams, letter->seam);
    if (letter->kind == OF_THE_BOUNDARY) HX_APPEND(report, boundary, letter->seam.side[0]);
    if (letter->kind != OF_A_GROUP) continue;
    HX_APPEND(report, b->patches, letter->seam.side[0]);
    HX_APPEND(report, indices, letter->index);
  }
  b->mesh->boundary = boundary.at;
  b->mesh->boundary_count = boundary.count;
  for (int64_t g = 0; g < whole->run_count; g++) {
    hx_listed_run run = runs[g].run;
    run.name = runs[g].name < 0 ? NULL : names + runs[g].name;
    run.patches = (hx_range){HX_SEEK(indices, run.patches.first), HX_SEEK(indices, run.patches.end)};
    hx_build_group(b, run);
  }
  hx_free(indices.at);
}

// ---- Both

static outline outline_of(const hx_mesh *mesh) {
  outline whole = {mesh->info, mesh->spacing, mesh->geometry.vertices_suffice, mesh->group_count, 0};
  for (int64_t g = mesh->group_count - 1; g >= 0 && !whole.name_bytes; g--) {
    const char *last = mesh->groups[g].name;
    if (last) whole.name_bytes = last + strlen(last) + 1 - mesh->group_names;
  }
  return whole;
}

static void describe_runs(const hx_mesh *mesh, const outline *whole, run_letter *runs, char *names) {
  if (whole->name_bytes) memcpy(names, mesh->group_names, (size_t)whole->name_bytes);
  for (int64_t g = 0; g < mesh->group_count; g++) {
    const char *name = mesh->groups[g].name;
    runs[g] = (run_letter){hx_list_run(mesh, g), name ? name - mesh->group_names : -1};
    runs[g].run.name = NULL;
  }
}

// Each element of a rank's mesh, which may be NULL, goes to the rank that `ranks` gives, or with -1 to none.
// A rank receives from one other at most.
static hx_mesh *send_parts(hx_call *call, const hx_mesh *mesh, const int32_t *ranks, const outline *whole,
                           const run_letter *runs, const char *names) {
  copies c = {0};
  patch_letters patches = {0};
  hx_mail elements = {.size = element_bytes(&whole->info)};
  if (mesh) find_copies(call, mesh, ranks, &c);
  if (mesh && c.first && hx_ok(call->report)) {
    elements = pack_elements(call, mesh, ranks, &c);
    pack_patches(call->report, mesh, &c, &patches);
  }
  hx_free(c.list.at);
  hx_free(c.first);
  elements = hx_route(call, elements);
  const hx_mail arrived = hx_route(call, (hx_mail){patches.at, patches.count, sizeof *patches.at});
  hx_free(patches.at);

  const hx_source source = hx_source_named(call->report, "a rank's part of the mesh");
  hx_mesh_builder b = {.source = &source};
  hx_mesh_info info = whole->info;
  info.elements = elements.count;
  const int32_t *held = NULL;
  if (hx_ok(call->report) && hx_build_begin(&b, call->context, info, whole->spacing)) {
    held = unpack_elements(call, &b, elements);
    unpack_patches(&b, arrived, whole, runs, names);
  }
  hx_mesh *part = hx_build_end(&b);
  if (part) {
    part->info = info;
    part->geometry.vertices_suffice = whole->vertices_suffice;
    hx_mesh_take_share(call, part, held);
  }
  return hx_object_finish_together(call, part);
}

hx_mesh *hx_mesh_trim(hx_call *call, const hx_mesh *mesh) {
  const outline whole = outline_of(mesh);
  run_letter *runs = hx_call_allocate(call, whole.run_count, sizeof *runs);
  char *names = hx_call_allocate(call, whole.name_bytes, 1);
  int32_t *ranks = hx_call_allocate(call, mesh->info.elements, sizeof *ranks);
  if (!runs || !names || !ranks) return NULL;
  describe_runs(mesh, &whole, runs, names);
  for (int64_t e = 0; e < mesh->info.elements; e++)
    ranks[e] = hx_mesh_holds(mesh, e) ? hx_rank(call->context) : -1;
  return send_parts(call, mesh, ranks, &whole, runs, names);
}

// The first rank's failure becomes every rank's own, and so do its warnings from the one given on.
static bool spread_news(hx_call *call, const hx_mesh *mesh, int first_warning, outline *whole) {
  hx_context *context = call->context;
  hx_transport *transport = context->transport;
  struct {
    hx_report report;
    int warnings;
    outline whole;
  } news = {*call->report, context->warnings.count - first_warning,
            mesh ? outline_of(mesh) : (outline){.run_count = 0}};
  call->report->status = HX_SUCCESS;
  if (!hx_agree(call)) return false;
  transport->broadcast(transport, 0, &news, 1, sizeof news);
  for (int n = 0; n < news.warnings; n++) {
    hx_warning warning =
        transport->rank == 0 ? context->warnings.waiting[first_warning + n] : (hx_warning){0};
    transport->broadcast(transport, 0, &warning, 1, sizeof warning);
    if (transport->rank > 0) hx_warn(context, "%s", warning.text);
  }
  news.report.call = call->report->call;
  if (!hx_ok(&news.report)) *call->report = news.report;
  *whole = news.whole;
  return hx_ok(call->report);
}

static hx_mesh *deal(hx_call *call, const hx_mesh *mesh, const outline *whole) {
  hx_transport *transport = call->context->transport;
  run_letter *runs = hx_call_allocate(call, whole->run_count, sizeof *runs);
  char *names = hx_call_allocate(call, whole->name_bytes, 1);
  const int32_t *ranks = mesh ? hx_mesh_choose_ranks(call, mesh) : NULL;
  HX_REQUIRE(call->report, whole->run_count <= INT32_MAX && whole->name_bytes <= INT32_MAX,
             "the groups, or the bytes of their names, pass the limit of 2^31 - 1");
  if (!hx_agree(call) || !runs || !names) return NULL;
  if (mesh) describe_runs(mesh, whole, runs, names);
  transport->broadcast(transport, 0, runs, (int)whole->run_count, sizeof *runs);
  transport->broadcast(transport, 0, names, (int)whole->name_bytes, 1);
  return send_parts(call, mesh, ranks, whole, runs, names);
}

hx_mesh *hx_mesh_make_and_deal(hx_call *call, hx_mesh *(*make)(hx_call *call, const void *from),
                               const void *from) {
  const int first_warning = call->context->warnings.count;
  hx_mesh *mesh = hx_rank(call->context) == 0 ? make(call, from) : NULL;
  if (!call->context->transport) return hx_object_finish(mesh);
  outline whole;
  hx_mesh *part = spread_news(call, mesh, first_warning, &whole) ? deal(call, mesh, &whole) : NULL;
  hx_release(mesh);
  return part;
}
