// Cells are joined only through their corners, so where nodes were not merged, or hang, a slit of boundary
// runs through the domain. It may be meant, as a crack or a baffle, and so it earns a warning and no more.
#include "mesh/builder.h"

#include "mesh/contact.h"

#include <inttypes.h>
#include <stdio.h>

// The work is held to a multiple of the boundary's size. A step is the test of a box.
enum { STEPS_A_FACET = 2048, STEPS_A_CONTACT = 32, FREE_STEPS = 1 << 22 };

typedef enum { COINCIDENT, HANGING, UNLIKE, KINDS } slit_kind;

typedef struct {
  int64_t facets;
  int32_t elements[2], vertices[2]; // of the first example
  hx_xyz x;                         // of its first vertex
} slit;

typedef struct {
  const hx_incidence *incidence;
  const hx_geometry *geometry;
  int64_t named_vertices; // those before the centres
  hx_facet *facets;       // [boundary facet]
  hx_tree tree;
  const hx_facet *own; // the one whose opposite is being sought
  slit slits[KINDS];
} finder;

typedef struct {
  int count;
  int32_t vertex[8];
  hx_xyz x[4];
} corners;

static corners corners_of(const finder *f, hx_patch facet) {
  corners c;
  c.count = 1 << hx_patch_vertices(f->incidence, facet, c.vertex);
  for (int i = 0; i < 4; i++) c.x[i] = hx_patch_position(f->geometry, facet, i);
  return c;
}

// The corner that is this vertex, or -1.
static int find_vertex(const corners *c, int32_t vertex) {
  for (int i = 0; i < c->count; i++)
    if (c->vertex[i] == vertex) return i;
  return -1;
}

// The corner at this position, or -1.
static int find_position(const corners *c, hx_xyz x, double tolerance) {
  for (int i = 0; i < c->count; i++)
    if (hx_xyz_distance(c->x[i], x) <= tolerance) return i;
  return -1;
}

// A wider gap counts between facets that have the same corners, or where edges of theirs close a triangle, as
// they do at a hanging node that was moved onto a curve. Such a sliver is seldom meant as a hole.
static double sliver_width(const finder *f, const corners *one, const corners *other) {
  const double thin = 0.125; // of an edge
  int shared = 0;
  for (int i = 0; i < one->count; i++) {
    const int j = find_vertex(other, one->vertex[i]);
    if (j < 0) continue;
    shared++;
    for (int a = 1; a < one->count; a *= 2)
      for (int b = 1; b < other->count; b *= 2) {
        const int32_t ends[2] = {one->vertex[i ^ a], other->vertex[j ^ b]};
        if (hx_patch_find(f->incidence, 1, ends, 0, &(hx_patch){0}))
          return thin * fmin(hx_xyz_distance(one->x[i], one->x[i ^ a]),
                             hx_xyz_distance(other->x[j], other->x[j ^ b]));
      }
  }
  return shared == one->count ? thin * hx_xyz_distance(one->x[0], one->x[1]) : 0;
}

// Tells what kind of slit lies between two facets that touch, and by which vertices. A centre is no node of
// the source, so a node that lies on one hangs.
static slit_kind classify(const finder *f, const hx_facet *pair[2], const corners c[2], slit *example) {
  const double tolerance = fmin(pair[0]->width, pair[1]->width) / 100 + hx_xyz_rounding(c->x[0]);
  int twins = 0, strangers = 0;
  for (int side = 0; side < 2; side++)
    for (int i = 0; i < c[side].count; i++) {
      const int32_t vertex = c[side].vertex[i];
      const int j = find_position(&c[!side], c[side].x[i], tolerance);
      strangers += j < 0;
      if (vertex >= f->named_vertices) continue;
      if (j < 0 ? hx_facet_is_under(f->geometry, pair[!side], c[side].x[i])
                : c[!side].vertex[j] >= f->named_vertices) {
        *example = (slit){.elements = {pair[side]->patch.element, pair[!side]->patch.element},
                          .vertices = {vertex},
                          .x = c[side].x[i]};
        return HANGING;
      }
      if (j >= 0 && c[!side].vertex[j] != vertex && !twins++)
        *example = (slit){.vertices = {vertex, c[!side].vertex[j]}, .x = c[side].x[i]};
    }
  for (int side = 0; side < 2; side++) example->elements[side] = pair[side]->patch.element;
  return twins && !strangers ? COINCIDENT : UNLIKE;
}

static bool try_facet(void *user, int64_t index) {
  finder *f = user;
  const hx_facet *pair[2] = {f->own, &f->facets[index]};
  if (pair[0] == pair[1]) return false;
  f->tree.steps += STEPS_A_CONTACT;
  const corners c[2] = {corners_of(f, pair[0]->patch), corners_of(f, pair[1]->patch)};
  if (!hx_facets_touch(f->geometry, pair[0], pair[1], sliver_width(f, &c[0], &c[1]))) return false;
  slit example = {0};
  slit *kind = &f->slits[classify(f, pair, c, &example)];
  if (!kind->facets) *kind = example;
  kind->facets++;
  return true;
}

// ---- Warnings

static int64_t tag_of(const hx_mesh_builder *b, int32_t vertex) {
  return b->vertex_tags ? b->vertex_tags[vertex] : vertex;
}

static void warn_of(const hx_mesh_builder *b, slit_kind kind, const slit *s) {
  static const char *const cures[2][2] = {
      {"mesh both sides alike", "mesh both sides alike: BooleanFragments or Coherence in Gmsh"},
      {"merge the nodes", "merge the nodes: Coherence Mesh in Gmsh"}};
  const hx_mesh *mesh = b->mesh;
  const int64_t one = mesh->tags[s->elements[0]], other = mesh->tags[s->elements[1]];
  const double *x = s->x.at;
  char cause[320];
  if (kind == COINCIDENT)
    snprintf(cause, sizeof cause,
             "boundary faces of elements %" PRId64 " and %" PRId64 " coincide: nodes %" PRId64 " and %" PRId64
             " are both at (%g, %g, %g)",
             one, other, tag_of(b, s->vertices[0]), tag_of(b, s->vertices[1]), x[0], x[1], x[2]);
  else if (kind == HANGING)
    snprintf(cause, sizeof cause,
             "hanging node %" PRId64 ", at (%g, %g, %g), is a corner of element %" PRId64
             " and lies on a face of element %" PRId64,
             tag_of(b, s->vertices[0]), x[0], x[1], x[2], one, other);
  else
    snprintf(cause, sizeof cause,
             "boundary faces of elements %" PRId64 " and %" PRId64
             " lie against each other, but their nodes differ",
             one, other);
  hx_warn(mesh->object.context,
          "%s: %s. The cells are not joined there, and both sides are boundary (faces like this: %" PRId64
          "). Unless a slit is meant, %s",
          b->source->name, cause, s->facets, cures[kind == COINCIDENT][b->source->is_gmsh]);
}

void hx_build_warn_of_slits(const hx_mesh_builder *b) {
  const hx_mesh *mesh = b->mesh;
  hx_report *report = b->source->report;
  const int64_t count = mesh->boundary_count;
  finder f = {.incidence = &b->incidence,
              .geometry = &mesh->geometry,
              .named_vertices = mesh->vertex_count - b->centres,
              .facets = hx_allocate(report, count, sizeof(hx_facet))};
  hx_bounds *bounds = f.facets ? hx_allocate(report, count, sizeof *bounds) : NULL;
  for (int64_t i = 0; bounds && i < count; i++)
    f.facets[i] = hx_facet_measure(f.geometry, mesh->boundary[i], &bounds[i]);
  if (bounds && hx_tree_build(report, bounds, count, &f.tree)) {
    int64_t done = 0;
    for (; done < count && f.tree.steps < FREE_STEPS + STEPS_A_FACET * count; done++) {
      f.own = &f.facets[done];
      hx_tree_search(&f.tree, &bounds[done], try_facet, &f);
    }
    // Where a node shows the cause, the pieces beside it that have only centres there add nothing.
    if (b->centres && (f.slits[COINCIDENT].facets || f.slits[HANGING].facets)) f.slits[UNLIKE].facets = 0;
    for (slit_kind kind = 0; kind < KINDS; kind++)
      if (f.slits[kind].facets) warn_of(b, kind, &f.slits[kind]);
    if (done < count)
      hx_warn(mesh->object.context,
              "%s: the boundary's faces crowd each other so closely that only %" PRId64 " of %" PRId64
              " were checked for unmerged or hanging nodes",
              b->source->name, done, count);
  }
  hx_tree_clear(&f.tree);
  hx_free(bounds);
  hx_free(f.facets);
}
