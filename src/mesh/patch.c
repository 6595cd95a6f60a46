#include "mesh/patch.h"

bool hx_facet_is_mirrored(int dimension, hx_patch facet) {
  facet.axis[dimension - 1] = (uint8_t)(((1 << dimension) - 1) ^ hx_patch_axes(facet));
  int flips = __builtin_popcount(facet.origin);
  for (int a = 0; a < dimension; a++)
    for (int b = 0; b < a; b++) flips += facet.axis[b] > facet.axis[a];
  return flips % 2;
}

hx_xyz hx_patch_position(const hx_geometry *geometry, hx_patch patch, int corner) {
  patch.origin = (uint8_t)hx_patch_corner(patch, corner);
  return hx_geometry_node(geometry, hx_patch_walk(patch, geometry->dimension, geometry->order, true).first);
}

static hx_xyz walk_node(const hx_geometry *geometry, const hx_walk *walk, int node) {
  const int n = walk->count[0], row = node / n;
  return hx_geometry_node(geometry, hx_walk_at(walk, node % n, row % n, row / n));
}

hx_xyz hx_patch_middle(const hx_geometry *geometry, hx_patch patch) {
  const hx_walk walk = hx_patch_walk(patch, geometry->dimension, geometry->order, true);
  const int nodes = hx_power(geometry->order + 1, hx_patch_dimension(patch));
  const hx_xyz first = walk_node(geometry, &walk, 0);
  hx_xyz middle = {0};
  for (int node = 1; node < nodes; node++)
    middle = hx_xyz_step(middle, 1.0 / nodes, hx_xyz_minus(walk_node(geometry, &walk, node), first));
  return middle;
}

// The tolerance goes by the shortest edge, so that faces that are the same have edges that are.
bool hx_patch_is_same(const hx_geometry *geometry, hx_patch one, hx_patch other) {
  const int dimension = hx_patch_dimension(one);
  if (hx_vertices_suffice(geometry) || dimension == 0) return true;
  const hx_walk a = hx_patch_walk(one, geometry->dimension, geometry->order, true),
                b = hx_patch_walk(other, geometry->dimension, geometry->order, true);
  double gap = 0;
  for (int node = 1; node < hx_power(geometry->order + 1, dimension); node++)
    gap = fmax(gap, hx_xyz_distance(walk_node(geometry, &a, node), walk_node(geometry, &b, node)));
  gap -= hx_xyz_rounding(walk_node(geometry, &a, 0));
  for (int c = 0; gap > 0 && c < 1 << dimension; c++)
    for (int bit = 1; bit < 1 << dimension; bit *= 2)
      if (gap > HX_NEGLIGIBLE * hx_xyz_distance(hx_patch_position(geometry, one, c),
                                                hx_patch_position(geometry, one, c ^ bit)))
        return false;
  return true;
}

bool hx_incidence_build(hx_report *report, int dimension, int64_t elements, const int32_t *vertices,
                        int64_t vertex_count, hx_incidence *incidence) {
  const int64_t entries = elements << dimension;
  int32_t *starts = hx_allocate(report, vertex_count + 1, sizeof *starts);
  int32_t *slots = hx_allocate(report, entries, sizeof *slots);
  *incidence = (hx_incidence){dimension, vertices, starts, slots};
  if (!starts || !slots) return false;
  for (int64_t i = 0; i < entries; i++) starts[vertices[i]]++;
  for (int64_t v = 0; v < vertex_count; v++) starts[v + 1] += starts[v];
  for (int64_t i = entries - 1; i >= 0; i--) slots[--starts[vertices[i]]] = (int32_t)i;
  return true;
}

void hx_incidence_clear(hx_incidence *incidence) {
  hx_free(incidence->starts);
  hx_free(incidence->slots);
  *incidence = (hx_incidence){0};
}

int hx_patch_vertices(const hx_incidence *incidence, hx_patch patch, int32_t vertices[8]) {
  const int32_t *element = incidence->vertices + ((int64_t)patch.element << incidence->dimension);
  const int dimension = hx_patch_dimension(patch);
  for (int c = 0; c < 1 << dimension; c++) vertices[c] = element[hx_patch_corner(patch, c)];
  return dimension;
}

// The bit of the axis that leads from the corner at `slot` to a vertex, or 0.
static inline int axis_to(const hx_incidence *incidence, int32_t slot, int32_t vertex) {
  const int all = (1 << incidence->dimension) - 1;
  int axis = 0;
  for (int bit = 1; bit < 8; bit *= 2) axis |= incidence->vertices[slot ^ (bit & all)] == vertex ? bit : 0;
  return axis & all;
}

// Whether the element that has vertices[pivot] at `slot` holds the whole patch.
static inline bool holds(const hx_incidence *incidence, int32_t slot, int dimension, const int32_t *vertices,
                         int pivot, hx_patch *found) {
  int axis[3] = {0}, spanned = 0;
  int32_t origin = slot;
  for (int a = 0; a < 3 && a < dimension; a++) {
    axis[a] = axis_to(incidence, slot, vertices[pivot ^ 1 << a]);
    if (!(axis[a] & ~spanned)) return false;
    spanned |= axis[a];
    if (pivot >> a & 1) origin ^= axis[a];
  }
  const int all = (1 << incidence->dimension) - 1;
  const hx_patch patch = {slot >> incidence->dimension,
                          (uint8_t)(origin & all),
                          {(uint8_t)axis[0], (uint8_t)axis[1], (uint8_t)axis[2]}};
  for (int c = 0; dimension > 1 && c < 1 << dimension; c++)
    if (incidence->vertices[(slot & ~all) + hx_patch_corner(patch, c)] != vertices[c]) return false;
  *found = patch;
  return true;
}

// Searching around the vertex with the fewest elements keeps the work linear in the mesh, even where very
// many elements meet. Of those, the one whose elements begin latest has the fewest to try in vain.
bool hx_patch_find(const hx_incidence *incidence, int dimension, const int32_t *vertices, int64_t from,
                   hx_patch *found) {
  int pivot = 0;
  int32_t fewest = INT32_MAX, latest = 0;
  for (int c = 0; c < 1 << dimension; c++) {
    const int32_t around = hx_elements_around(incidence, vertices[c]);
    const int32_t earliest = around ? incidence->slots[incidence->starts[vertices[c]]] : 0;
    if (around < fewest || (around == fewest && earliest > latest)) {
      fewest = around;
      latest = earliest;
      pivot = c;
    }
  }
  if (dimension > 0 && fewest > HX_HUB_ELEMENTS) return false;
  const int32_t *slots = incidence->slots + incidence->starts[vertices[pivot]];
  int32_t first = 0; // by bisection, since a caller may come back for each element in turn
  for (int32_t end = from > 0 ? fewest : 0; first < end;) {
    const int32_t middle = first + (end - first) / 2;
    if (slots[middle] >> incidence->dimension < from) first = middle + 1;
    else end = middle;
  }
  for (int32_t i = first; i < fewest; i++)
    if (holds(incidence, slots[i], dimension, vertices, pivot, found)) return true;
  return false;
}

bool hx_patch_find_same(const hx_incidence *incidence, const hx_geometry *geometry, hx_patch patch,
                        int64_t from, hx_patch *found) {
  int32_t vertices[8];
  const int dimension = hx_patch_vertices(incidence, patch, vertices);
  for (; hx_patch_find(incidence, dimension, vertices, from, found); from = found->element + 1)
    if (geometry->order <= 1 || hx_patch_is_same(geometry, patch, *found)) return true;
  return false;
}
