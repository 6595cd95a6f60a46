// A listing's nodes: their tags, and the plane or line that they lie in.
#include "mesh/listing/stages.h"

#include <inttypes.h>
#include <stdio.h>

// What six digits, or single precision, may leave of a length, as a share of it.
#define SHORT_DIGITS 1e-6

static double extent_of_nodes(const hx_listing *listing) {
  double extent = 0;
  for (int a = 0; a < 3; a++) {
    double lower = HUGE_VAL, upper = -HUGE_VAL;
    for (int64_t i = 0; i < listing->nodes.count; i++) {
      const double x = listing->nodes.at[i].x[a];
      if (isfinite(x) && x < lower) lower = x;
      if (isfinite(x) && x > upper) upper = x;
    }
    extent = fmax(extent, upper - lower);
  }
  return extent;
}

bool hx_settle_nodes(hx_listing *listing) {
  HX_SORT(listing->nodes);
  const double tolerance = SHORT_DIGITS * extent_of_nodes(listing);
  hx_listed_node *nodes = listing->nodes.at;
  int64_t kept = 0;
  for (int64_t i = 0; i < listing->nodes.count; i++) {
    if (!kept || nodes[i].tag != nodes[kept - 1].tag) {
      nodes[kept++] = nodes[i];
      continue;
    }
    const hx_xyz first = hx_xyz_of(nodes[kept - 1].x);
    const double gap = hx_xyz_distance(hx_xyz_of(nodes[i].x), first);
    if (!(gap <= tolerance + hx_xyz_rounding(first)))
      return hx_refuse_mesh(listing->source, nodes[i].place,
                            "node %" PRId64 " is listed twice, at different positions, %g apart",
                            nodes[i].tag, gap);
  }
  listing->nodes.count = kept;
  return true;
}

int64_t hx_find_node(const hx_listing *listing, int64_t tag) {
  const hx_listed_node *nodes = listing->nodes.at;
  if (!listing->nodes.count || tag < nodes[0].tag) return -1;
  int64_t i = tag - nodes[0].tag; // right when the tags are consecutive, as they mostly are
  if (i >= listing->nodes.count || nodes[i].tag != tag) i = HX_SEEK(listing->nodes, tag);
  return i < listing->nodes.count && nodes[i].tag == tag ? i : -1;
}

bool hx_resolve_node_tags(hx_listing *listing) {
  for (int64_t e = 0; e < listing->elements.count; e++) {
    const hx_listed_element *element = &listing->elements.at[e];
    for (int64_t i = element->first; i < element->first + element->type.nodes; i++) {
      const int64_t tag = listing->element_nodes.at[i];
      listing->element_nodes.at[i] = hx_find_node(listing, tag);
      if (listing->element_nodes.at[i] < 0)
        return hx_refuse_mesh(listing->source, element->place,
                              "element %" PRId64 " uses node %" PRId64 ", which $Nodes does not list",
                              element->tag, tag);
    }
  }
  return true;
}

// ---- The plane or line

static bool bound_cells(const hx_stages *s, double lower[3], double upper[3]) {
  for (int a = 0; a < 3; a++) upper[a] = -(lower[a] = HUGE_VAL);
  for (int64_t e = 0; e < s->cells.count; e++)
    for (int i = 0; i < hx_cell_at(s, e)->type.nodes; i++) {
      const hx_listed_node *node = &s->listing->nodes.at[hx_nodes_of(s, hx_cell_at(s, e))[i]];
      for (int a = 0; a < 3; a++) {
        if (!isfinite(node->x[a]))
          return hx_refuse_mesh(s->listing->source, node->place,
                                "a coordinate of node %" PRId64 " is not finite", node->tag);
        if (node->x[a] < lower[a]) lower[a] = node->x[a];
        if (node->x[a] > upper[a]) upper[a] = node->x[a];
      }
    }
  return true;
}

// The widest axes, in their order, and then the others.
static void choose_axes(int dimension, const double width[3], int axes[3]) {
  for (int a = 0, kept = 0, dropped = dimension; a < 3; a++) {
    int wider = 0;
    for (int b = 0; b < 3; b++) wider += width[b] > width[a] || (width[b] == width[a] && b < a);
    axes[wider < dimension ? kept++ : dropped++] = a;
  }
}

static bool refuse_tilt(const hx_stages *s, int axis, double lower, double upper) {
  const bool surface = s->info.dimension == 2;
  char cure[160] = "";
  if (s->listing->source->is_gmsh)
    snprintf(cure, sizeof cure, ". If only the boundary was saved, " HX_CURE_BOUNDARY, s->info.dimension + 1,
             surface ? "volume" : "surface");
  return hx_refuse_mesh(
      s->listing->source, HX_NOWHERE,
      "the cells form a %s: even %c runs from %.9g to %.9g, and %s must be constant in a %dD "
      "mesh%s",
      surface ? "surface that is curved or tilted in 3D" : "curve that is not along an axis", 'x' + axis,
      lower, upper, surface ? "one coordinate" : "two coordinates", s->info.dimension, cure);
}

// The coordinates past the mesh's dimension lose their rounding, so that it cannot mislead a link.
static void turn_listing(const hx_stages *s, const double lower[3]) {
  const hx_listing *listing = s->listing;
  for (int64_t i = 0; i < listing->nodes.count; i++) {
    double *x = listing->nodes.at[i].x;
    const hx_xyz listed = hx_xyz_of(x);
    for (int a = 0; a < 3; a++) x[a] = (a < s->info.dimension ? listed.at : lower)[s->axes[a]];
  }
  for (int64_t i = 0; i < listing->links.count; i++) {
    const hx_listed_link listed = listing->links.at[i];
    for (int a = 0; a < 3; a++)
      for (int b = 0; b < 4; b++)
        listing->links.at[i].map[a][b] = listed.map[s->axes[a]][b < 3 ? s->axes[b] : b];
  }
}

// How far a coordinate may vary and still be constant. Short digits must not tilt even a narrow mesh.
static double flat_tolerance(const hx_mesh_info *info, double coordinate) {
  double widest = 0, narrowest = HUGE_VAL;
  for (int a = 0; a < 3 && a < info->dimension; a++) {
    widest = fmax(widest, info->upper[a] - info->lower[a]);
    narrowest = fmin(narrowest, info->upper[a] - info->lower[a]);
  }
  const double digits = fmin(SHORT_DIGITS * (widest + fabs(coordinate)), HX_NEGLIGIBLE * narrowest);
  return fmax(digits, 1e-8 * widest) + 1e-14 * fabs(coordinate);
}

bool hx_lay_flat(hx_stages *s) {
  double lower[3], upper[3], width[3];
  if (!bound_cells(s, lower, upper)) return false;
  for (int a = 0; a < 3; a++) width[a] = upper[a] - lower[a];
  choose_axes(s->info.dimension, width, s->axes);
  for (int a = 0; a < 3; a++) {
    const int axis = s->axes[a];
    if (a < s->info.dimension) {
      s->info.lower[a] = lower[axis];
      s->info.upper[a] = upper[axis];
    } else if (width[axis] > flat_tolerance(&s->info, upper[axis])) {
      return refuse_tilt(s, axis, lower[axis], upper[axis]);
    }
  }
  if (s->info.dimension < 3) turn_listing(s, lower);
  return true;
}
