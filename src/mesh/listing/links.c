// Turns periodic links into seams. Each link is taken alone, as a map from the vertices of its slave entity
// to those of its master: a vertex, edge or face that it maps whole is sewn to its image.
//
// A link need not list its pairs of nodes: Debian's Gmsh lists none for a transfinite or extruded surface.
// Those missing are found by position.
#include "mesh/listing/stages.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
  hx_stages *stages;
  const hx_listed_link *link;
  hx_pairs sites;         // entity of the model -> a node in it that is a vertex
  int32_t *image;         // [corner vertex]: one more than its master under the link, or 0
  HX_LIST(int64_t) moved; // the nodes that have an image
  int64_t steps_left;
} linker;

// Links may name the same entities again and again, so their work is held to a multiple of the file's size.
enum { STEPS_A_BYTE = 64, STEPS_A_SITE = 16 }; // the latter is for what may be stored

static bool spend(linker *l, int64_t steps) {
  l->steps_left -= steps;
  if (l->steps_left < 0)
    hx_refuse_mesh(
        l->stages->listing->source, l->link->place,
        "the periodic links pass a limit: they cover the same entities or positions too many times; "
        "list each link once");
  return hx_ok(l->stages->report);
}

// ---- The vertices of an entity

static void add_site(linker *l, int64_t entity, int64_t node) {
  const hx_stages *s = l->stages;
  if (entity < 0 || s->vertex_of[node] < 0) return;
  const hx_range parent = hx_pairs_range(&s->listing->parents, entity);
  if (parent.first < parent.end) entity = s->listing->parents.at[parent.first].value;
  if (hx_key_dimension(entity) < s->info.dimension) HX_APPEND(s->report, l->sites, (hx_pair){entity, node});
}

static void list_sites(linker *l) {
  const hx_listing *listing = l->stages->listing;
  for (int64_t node = 0; node < listing->nodes.count; node++)
    add_site(l, listing->nodes.at[node].entity, node);
  for (int64_t e = 0; e < listing->elements.count; e++) {
    const hx_listed_element *element = &listing->elements.at[e];
    if (element->type.dimension == l->stages->info.dimension) continue;
    for (int i = 0; i < element->type.nodes; i++)
      add_site(l, element->entity, listing->element_nodes.at[element->first + i]);
  }
  hx_pairs_settle(&l->sites);
}

// Appends (0, node) for the vertices in an entity and on its boundary, some of them more than once.
// NOLINTNEXTLINE(misc-no-recursion): the dimension falls each time
static void collect(linker *l, int64_t entity, hx_pairs *nodes) {
  const hx_pairs *bounds = &l->stages->listing->bounds;
  for (hx_range i = hx_pairs_range(&l->sites, entity); i.first < i.end && spend(l, STEPS_A_SITE); i.first++)
    HX_APPEND(l->stages->report, *nodes, (hx_pair){0, l->sites.at[i.first].value});
  for (hx_range i = hx_pairs_range(bounds, entity); i.first < i.end && spend(l, 1); i.first++)
    collect(l, bounds->at[i.first].value, nodes);
}

// ---- The map of vertices

static void add_pair(linker *l, int64_t slave, int64_t master) {
  const hx_stages *s = l->stages;
  if (slave < 0 || master < 0 || s->vertex_of[slave] < 0 || s->vertex_of[master] < 0) return;
  int32_t *image = &l->image[s->vertex_of[slave]];
  if (!*image) HX_APPEND(s->report, l->moved, slave);
  else if (*image != s->vertex_of[master] + 1)
    hx_refuse_mesh(s->listing->source, l->link->place, "a periodic link gives node %" PRId64 " two masters",
                   s->listing->nodes.at[slave].tag);
  *image = s->vertex_of[master] + 1;
}

static const double *position(const linker *l, hx_pair entry) {
  return l->stages->listing->nodes.at[entry.value].x;
}

// The link's map, or else the translation between the lowest corners of the two entities' boxes.
static void find_map(const linker *l, const hx_pairs *slaves, const hx_pairs *masters, double map[3][4]) {
  memcpy(map, l->link->map, sizeof l->link->map);
  for (int a = 0; a < 3 && !l->link->has_map; a++) {
    double to = HUGE_VAL, from = HUGE_VAL;
    for (int64_t i = 0; i < slaves->count; i++) to = fmin(to, position(l, slaves->at[i])[a]);
    for (int64_t i = 0; i < masters->count; i++) from = fmin(from, position(l, masters->at[i])[a]);
    map[a][a] = 1;
    map[a][3] = to - from;
  }
}

static void apply_map(double map[3][4], const double x[3], double y[3]) {
  for (int a = 0; a < 3; a++) y[a] = map[a][0] * x[0] + map[a][1] * x[1] + map[a][2] * x[2] + map[a][3];
}

// How far a point is along a direction that no grid lines up with, in units of the tolerance. Points within
// the tolerance of each other differ by at most 1.
static int64_t depth(const hx_mesh_info *info, const double x[3], double tolerance) {
  static const double direction[3] = {0.2360679775, 0.3183098862, 0.4142135624};
  double sum = 0;
  for (int a = 0; a < 3 && a < info->dimension; a++) sum += direction[a] * (x[a] - info->lower[a]);
  return (int64_t)fmin(fmax(sum / tolerance, -1e18), 1e18);
}

// Pairs each slave that has no master yet with the master whose image is nearest. Returns a slave that has
// none within the tolerance, or -1.
static int64_t pair_by_position(linker *l, const hx_pairs *slaves, hx_pairs *masters) {
  const hx_mesh_info *info = &l->stages->builder.mesh->info;
  double map[3][4], y[3], tolerance = 0;
  find_map(l, slaves, masters, map);
  for (int a = 0; a < 3; a++) tolerance = fmax(tolerance, 1e-6 * (info->upper[a] - info->lower[a]));
  for (int64_t m = 0; m < masters->count; m++) {
    apply_map(map, position(l, masters->at[m]), y);
    masters->at[m].key = depth(info, y, tolerance);
  }
  HX_SORT(*masters);

  int64_t unpaired = -1;
  for (int64_t i = 0; i < slaves->count; i++) {
    if (l->image[l->stages->vertex_of[slaves->at[i].value]]) continue;
    const double *x = position(l, slaves->at[i]);
    const int64_t key = depth(info, x, tolerance);
    int64_t nearest = -1;
    double least = tolerance;
    for (int64_t m = HX_SEEK(*masters, key - 1);
         m < masters->count && masters->at[m].key <= key + 1 && spend(l, 1); m++) {
      apply_map(map, position(l, masters->at[m]), y);
      const double distance = fabs(y[0] - x[0]) + fabs(y[1] - x[1]) + fabs(y[2] - x[2]);
      if (distance < least) {
        least = distance;
        nearest = masters->at[m].value;
      }
    }
    if (nearest < 0) unpaired = slaves->at[i].value;
    add_pair(l, slaves->at[i].value, nearest);
  }
  return unpaired;
}

static void map_vertices(linker *l) {
  const hx_listing *listing = l->stages->listing;
  for (int64_t i = l->link->pairs.first; i < l->link->pairs.end; i++)
    add_pair(l, hx_find_node(listing, listing->linked_nodes.at[i].key),
             hx_find_node(listing, listing->linked_nodes.at[i].value));
  const bool listed = l->moved.count > 0;

  hx_pairs slaves = {0}, masters = {0};
  collect(l, l->link->slave, &slaves);
  collect(l, l->link->master, &masters);
  hx_pairs_settle(&slaves);
  hx_pairs_settle(&masters);

  // Where pairs are listed they have the last word, since programs other than Gmsh make up the entities.
  const int64_t unpaired = slaves.count && masters.count ? pair_by_position(l, &slaves, &masters) : -1;
  if (unpaired >= 0 && !listed)
    hx_refuse_mesh(listing->source, l->link->place,
                   "a periodic link lists no nodes, and %s takes no node of entity %" PRId64
                   " to node %" PRId64 " of entity %" PRId64
                   "; mesh both sides alike, and give the link its Translate or Rotate",
                   l->link->has_map ? "its affine map" : "a translation", hx_key_number(l->link->master),
                   listing->nodes.at[unpaired].tag, hx_key_number(l->link->slave));
  hx_free(slaves.at);
  hx_free(masters.at);
}

// ---- Seams

// Takes a direction on the slave to the master. A link's map is rigid, so its inverse is its transpose.
static hx_xyz turn_back(const hx_listed_link *link, hx_xyz direction) {
  if (!link->has_map) return direction;
  hx_xyz turned = {0};
  for (int a = 0; a < 3; a++) turned = hx_xyz_step(turned, direction.at[a], hx_xyz_of(link->map[a]));
  return turned;
}

// The master of a vertex, or -1. A centre goes where the corners around it go.
static int32_t image_of(const linker *l, int32_t vertex) {
  if (vertex < l->stages->vertex_tags.count) return l->image[vertex] - 1;
  hx_cell_part part = hx_part_around(l->stages, vertex);
  for (int c = 0; c < part.count; c++) part.corners[c] = l->image[part.corners[c]] - 1;
  part.bulge = turn_back(l->link, part.bulge);
  return hx_find_centre(l->stages, &part, l->link->place);
}

// Whether the link has a master for a vertex, or for all the corners around it.
static bool is_mapped(const linker *l, int32_t vertex) {
  if (vertex < l->stages->vertex_tags.count) return l->image[vertex];
  const hx_cell_part part = hx_part_around(l->stages, vertex);
  for (int c = 0; c < part.count; c++)
    if (!l->image[part.corners[c]]) return false;
  return true;
}

static void sew(linker *l, hx_patch patch) {
  hx_stages *s = l->stages;
  const int d = s->info.dimension;
  int32_t vertices[8];
  const int dimension = hx_patch_vertices(&s->builder.incidence, patch, vertices);
  for (int c = 0; c < 1 << dimension; c++)
    if (!is_mapped(l, vertices[c])) return;
  bool moves = false, has_image = true;
  for (int c = 0; c < 1 << dimension; c++) {
    const int32_t image = image_of(l, vertices[c]);
    has_image = has_image && image >= 0;
    moves = moves || image != vertices[c];
    vertices[c] = image;
  }

  const hx_geometry *geometry = &s->builder.mesh->geometry;
  hx_patch image;
  if (has_image &&
      hx_find_listed_patch(s, dimension, vertices, turn_back(l->link, hx_patch_middle(geometry, patch)),
                           l->link->place, &image)) {
    if (!moves && hx_patch_is_same(geometry, patch, image)) return; // on the axis of a rotation
    hx_build_seam(&s->builder, patch, image);
  } else if (dimension == d - 1 && s->builder.open[hx_facet_index(d, patch)]) {
    hx_refuse_mesh(s->listing->source, l->link->place,
                   "a periodic link takes a face of element %" PRId64
                   " to no face of the mesh; mesh both sides alike",
                   s->builder.mesh->tags[patch.element]);
  }
}

// Tries each vertex, edge and face of the elements around a mapped vertex, from its lowest corner. A piece of
// a split cell has no other corner to try them from.
static void sew_around(linker *l, int32_t vertex) {
  const hx_incidence *incidence = &l->stages->builder.incidence;
  const int all = (1 << incidence->dimension) - 1;
  for (int32_t i = incidence->starts[vertex]; i < incidence->starts[vertex + 1] && spend(l, STEPS_A_SITE);
       i++) {
    const int32_t element = incidence->slots[i] >> incidence->dimension, origin = incidence->slots[i] & all;
    for (int axes = i == incidence->starts[vertex] ? 0 : 1; axes < all; axes++)
      if (l->stages->is_split || !(axes & origin)) sew(l, hx_patch_spanning(element, origin, axes));
  }
}

static void follow_link(linker *l) {
  const hx_stages *s = l->stages;
  map_vertices(l);
  if (l->moved.count && hx_key_dimension(l->link->slave) >= s->info.dimension)
    hx_refuse_mesh(
        s->listing->source, l->link->place,
        "a periodic link joins whole cells, and only boundaries can be joined; if it served only to copy "
        "a mesh, delete the $Periodic section");
  for (int64_t i = 0; i < l->moved.count; i++) sew_around(l, s->vertex_of[l->moved.at[i]]);
  for (int64_t i = 0; i < l->moved.count; i++) l->image[s->vertex_of[l->moved.at[i]]] = 0;
  l->moved.count = 0;
}

bool hx_make_seams(hx_stages *s) {
  if (!s->listing->links.count) return true;
  linker l = {.stages = s,
              .image = hx_allocate(s->report, s->vertex_tags.count, sizeof(int32_t)),
              .steps_left = STEPS_A_BYTE * s->listing->source->size};
  list_sites(&l);
  for (int64_t i = 0; i < s->listing->links.count && l.image && hx_ok(s->report); i++) {
    l.link = &s->listing->links.at[i];
    follow_link(&l);
  }
  hx_free(l.sites.at);
  hx_free(l.image);
  hx_free(l.moved.at);
  return hx_ok(s->report);
}
