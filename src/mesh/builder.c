#include "mesh/builder.h"

#include "mesh/shape.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
  hx_mesh mesh;
  int32_t *vertices;
  double *coordinates;
} stored_mesh;

static void destroy(void *object) {
  stored_mesh *stored = object;
  hx_free(stored->vertices);
  hx_free(stored->coordinates);
  hx_mesh_destroy(object);
}

// The entries of [element][node].
static int64_t plane_of(const hx_mesh_info *info) {
  return info->elements * hx_power(info->order + 1, info->dimension);
}

static void write_vertices(const hx_mesh *mesh, int32_t *vertices) {
  const int64_t count = mesh->info.elements << mesh->info.dimension;
  memcpy(vertices, ((const stored_mesh *)mesh)->vertices, count * sizeof *vertices);
}

static void write_coordinates(const hx_mesh *mesh, double *coordinates) {
  const int64_t count = mesh->info.dimension * plane_of(&mesh->info);
  memcpy(coordinates, ((const stored_mesh *)mesh)->coordinates, count * sizeof *coordinates);
}

bool hx_build_begin(hx_mesh_builder *b, hx_context *context, hx_mesh_info info, hx_spacing spacing) {
  hx_report *report = &context->report;
  const int d = info.dimension;
  if (info.elements > INT32_MAX >> d)
    return hx_refuse_mesh(b->source, HX_NOWHERE, "%" PRId64 " cells pass the limit of 2^31 corners",
                          info.elements);
  stored_mesh *stored = hx_mesh_check_size(report, (double)info.elements, d, info.order, 1)
                            ? hx_object_create(context, sizeof *stored, destroy)
                            : NULL;
  if (!stored) return false;
  hx_mesh *mesh = b->mesh = &stored->mesh;
  mesh->info = (hx_mesh_info){.elements = info.elements, .dimension = d, .order = info.order};
  mesh->spacing = spacing;
  mesh->write_vertices = write_vertices;
  mesh->write_coordinates = write_coordinates;
  mesh->tags = hx_allocate(report, info.elements, sizeof *mesh->tags);
  b->vertices = stored->vertices = hx_allocate(report, info.elements << d, sizeof *b->vertices);
  b->coordinates = stored->coordinates = hx_allocate(report, d * plane_of(&info), sizeof *b->coordinates);
  mesh->geometry = (hx_geometry){d, info.order, info.elements, .coordinates = b->coordinates};
  return mesh->tags && b->vertices && b->coordinates;
}

// ---- Joining the elements

static int64_t place_of(const hx_mesh_builder *b, int64_t e) { return b->places ? b->places[e] : HX_NOWHERE; }

static void measure_box(const hx_mesh_builder *b) {
  hx_mesh_info *info = &b->mesh->info;
  const int64_t plane = plane_of(info);
  for (int a = 0; a < info->dimension && plane; a++) {
    const double *x = b->coordinates + a * plane;
    info->lower[a] = info->upper[a] = x[0];
    for (int64_t i = 1; i < plane; i++) {
      if (x[i] < info->lower[a]) info->lower[a] = x[i];
      if (x[i] > info->upper[a]) info->upper[a] = x[i];
    }
  }
}

static bool refuse_tangle(const hx_mesh_builder *b, int64_t e) {
  const char *other_cure = "";
  if (b->source->is_arrays) other_cure = ", or put its nodes in Gmsh's order, which goes round a face";
  if (b->source->is_gmsh && b->mesh->info.order > 1) other_cure = ", or use gmsh -optimize_ho";
  return hx_refuse_mesh(
      b->source, place_of(b, e),
      "element %" PRId64
      " is tangled: its Jacobian changes sign or vanishes; refine or smooth the mesh there%s",
      b->mesh->tags[e], other_cure);
}

void hx_build_mirror(hx_mesh_builder *b, int64_t element) {
  const hx_mesh_info *info = &b->mesh->info;
  const int d = info->dimension;
  b->turned[element] = true;
  for (int a = 0; a < d; a++)
    hx_shape_mirror(d, info->order,
                    b->coordinates + (a * info->elements + element) * hx_power(info->order + 1, d));
  for (int32_t *pair = b->vertices + (element << d); pair < b->vertices + ((element + 1) << d); pair += 2) {
    const int32_t kept = pair[0];
    pair[0] = pair[1];
    pair[1] = kept;
  }
}

static bool orient_elements(hx_mesh_builder *b) {
  const hx_mesh *mesh = b->mesh;
  int8_t *signs = hx_shape_signs(mesh->object.context, &mesh->geometry, mesh->spacing, 0);
  b->turned = hx_allocate(b->source->report, mesh->info.elements, sizeof *b->turned);
  bool good = signs && b->turned;
  for (int64_t e = 0; good && e < mesh->info.elements; e++) {
    if (signs[e] == 0) good = refuse_tangle(b, e);
    if (signs[e] < 0) hx_build_mirror(b, e);
  }
  hx_free(signs);
  return good;
}

static bool check_hubs(const hx_mesh_builder *b) {
  const int d = b->incidence.dimension;
  for (int64_t e = 0; e < b->mesh->info.elements; e++) {
    int hubs = 0;
    for (int c = 0; c < 1 << d; c++)
      hubs += hx_elements_around(&b->incidence, b->vertices[(e << d) + c]) > HX_HUB_ELEMENTS;
    if (hubs > 1) return hx_refuse_hubs(b->source, place_of(b, e), b->mesh->tags[e], hubs);
  }
  return true;
}

bool hx_refuse_hubs(const hx_source *source, int64_t place, int64_t tag, int hubs) {
  return hx_refuse_mesh(source, place,
                        "element %" PRId64 " passes a limit: %d of its corners are each in more than %d "
                        "cells, and only one may be; remesh there",
                        tag, hubs, HX_HUB_ELEMENTS);
}

// An element that is folded right over has a sound Jacobian once turned round, but lies on its neighbour. The
// two may be pieces of one cell.
static bool find_neighbours(hx_mesh_builder *b) {
  const hx_mesh *mesh = b->mesh;
  const int d = mesh->info.dimension, facets = 2 * d;
  b->open = hx_allocate(b->source->report, mesh->info.elements * facets, sizeof(bool));
  if (!b->open) return false;
  memset(b->open, true, (size_t)mesh->info.elements * facets);
  for (int64_t f = 0; f < mesh->info.elements * facets; f++) {
    const hx_patch facet = hx_patch_facet(d, f / facets, (int)(f % facets));
    for (hx_patch other = facet;
         hx_patch_find_same(&b->incidence, &mesh->geometry, facet, other.element + 1, &other);) {
      b->open[f] = b->open[hx_facet_index(d, other)] = false;
      if (hx_facet_is_mirrored(d, other) != hx_facet_is_mirrored(d, facet)) continue;
      if (mesh->tags[facet.element] == mesh->tags[other.element]) return refuse_tangle(b, facet.element);
      return hx_refuse_mesh(b->source, place_of(b, facet.element),
                            "elements %" PRId64 " and %" PRId64 " are tangled: they lie on the same side of "
                            "the face that they share; refine or smooth the mesh there",
                            mesh->tags[facet.element], mesh->tags[other.element]);
    }
  }
  return true;
}

bool hx_build_join(hx_mesh_builder *b) {
  const hx_mesh *mesh = b->mesh;
  measure_box(b);
  return orient_elements(b) &&
         hx_incidence_build(b->source->report, mesh->info.dimension, mesh->info.elements, b->vertices,
                            mesh->vertex_count, &b->incidence) &&
         check_hubs(b) && find_neighbours(b);
}

// The mesh has no seams until the end, so the nodes that have one number have one position.
bool hx_build_weld(hx_mesh_builder *b) {
  const hx_mesh_info *info = &b->mesh->info;
  hx_report *report = b->source->report;
  if (!hx_mesh_check_size(report, (double)info->elements, info->dimension, info->order, info->order))
    return false;
  const int64_t plane = plane_of(info);
  int32_t *numbers = hx_mesh_number(b->mesh, info->order), highest = 0;
  for (int64_t i = 0; numbers && i < plane; i++)
    if (numbers[i] > highest) highest = numbers[i];
  int32_t *first = numbers ? hx_allocate(report, highest + 1, sizeof *first) : NULL; // its place, from 1
  for (int32_t i = 0; first && i < plane; i++) {
    if (!first[numbers[i]]) first[numbers[i]] = i + 1;
    for (int a = 0; a < info->dimension; a++)
      b->coordinates[a * plane + i] = b->coordinates[a * plane + first[numbers[i]] - 1];
  }
  hx_free(first);
  hx_free(numbers);
  return hx_ok(report);
}

// ---- Seams, groups and the boundary

void hx_build_seam(hx_mesh_builder *b, hx_patch one, hx_patch other) {
  const int d = b->mesh->info.dimension;
  HX_APPEND(b->source->report, b->seams, (hx_seam){{one, other}});
  if (hx_patch_dimension(one) == d - 1)
    b->open[hx_facet_index(d, one)] = b->open[hx_facet_index(d, other)] = false;
}

void hx_build_group(hx_mesh_builder *b, hx_listed_run run) { HX_APPEND(b->source->report, b->runs, run); }

// Whether two vertices were in different sets, in a forest whose parents count from 1.
static bool unite(int32_t *parents, int32_t one, int32_t other) {
  int32_t roots[2] = {one, other};
  for (int32_t *v = roots; v < roots + 2; v++)
    for (; parents[*v]; *v = parents[*v] - 1)
      if (parents[parents[*v] - 1]) parents[*v] = parents[parents[*v] - 1];
  if (roots[0] == roots[1]) return false;
  parents[roots[roots[0] < roots[1]]] = roots[roots[0] > roots[1]] + 1;
  return true;
}

static void count_pieces(const hx_mesh_builder *b) {
  hx_mesh *mesh = b->mesh;
  const int d = mesh->info.dimension;
  int32_t *parents = hx_allocate(b->source->report, mesh->vertex_count, sizeof *parents);
  if (!parents) return;
  for (int32_t v = 0; v < mesh->vertex_count; v++)
    mesh->info.pieces += hx_elements_around(&b->incidence, v) > 0;
  for (int64_t i = 0; i < mesh->info.elements << d; i++)
    mesh->info.pieces -= unite(parents, b->vertices[i >> d << d], b->vertices[i]);
  for (int64_t s = 0; s < b->seams.count; s++) {
    const hx_patch *side = b->seams.at[s].side;
    mesh->info.pieces -= unite(parents, b->vertices[((int64_t)side[0].element << d) + side[0].origin],
                               b->vertices[((int64_t)side[1].element << d) + side[1].origin]);
  }
  hx_free(parents);
}

bool hx_build_boundary(hx_mesh_builder *b) {
  hx_mesh *mesh = b->mesh;
  count_pieces(b);
  const int facets = 2 * mesh->info.dimension;
  HX_LIST(hx_patch) boundary = {0};
  for (int64_t f = 0; f < mesh->info.elements * facets; f++)
    if (b->open[f])
      HX_APPEND(b->source->report, boundary,
                hx_patch_facet(mesh->info.dimension, f / facets, (int)(f % facets)));
  mesh->boundary = boundary.at;
  mesh->boundary_count = boundary.count;
  return hx_ok(b->source->report);
}

static bool has_new_name(const hx_mesh_builder *b, int64_t run) {
  return b->runs.at[run].name && (!run || b->runs.at[run].name != b->runs.at[run - 1].name);
}

static void keep_groups(const hx_mesh_builder *b) {
  hx_mesh *mesh = b->mesh;
  int64_t bytes = 0;
  for (int64_t i = 0; i < b->runs.count; i++)
    if (has_new_name(b, i)) bytes += (int64_t)strlen(b->runs.at[i].name) + 1;
  char *name = NULL, *next = mesh->group_names = hx_allocate(b->source->report, bytes, 1);
  mesh->groups = hx_allocate(b->source->report, b->runs.count, sizeof *mesh->groups);
  for (int64_t i = 0; next && mesh->groups && i < b->runs.count; i++) {
    const hx_listed_run *run = &b->runs.at[i];
    if (has_new_name(b, i)) {
      name = next;
      next = stpcpy(name, run->name) + 1;
    }
    const int64_t count = run->patches.end - run->patches.first;
    mesh->groups[mesh->group_count++] =
        (hx_group_run){.dimension = run->dimension,
                       .number = run->number,
                       .name = run->name ? name : NULL,
                       .patches = count ? b->patches.at + run->patches.first : NULL,
                       .count = count};
  }
}

hx_mesh *hx_build_end(hx_mesh_builder *b) {
  hx_mesh *mesh = b->mesh;
  if (mesh) {
    mesh->seams = b->seams.at;
    mesh->seam_count = b->seams.count;
    mesh->info.periodic = b->seams.count > 0;
    mesh->group_patches = b->patches.at;
    if (hx_ok(b->source->report)) keep_groups(b);
  }
  hx_incidence_clear(&b->incidence);
  hx_free(b->turned);
  hx_free(b->open);
  hx_free(b->runs.at);
  *b = (hx_mesh_builder){0};
  return hx_object_finish(mesh);
}
