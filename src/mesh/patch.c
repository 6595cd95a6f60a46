#include "mesh/patch.h"

hx_patch hx_patch_spanning(int64_t element, int origin, int axes) {
  hx_patch patch = {.element = (int32_t)element, .origin = (uint8_t)origin};
  for (int bit = 1, used = 0; bit < 8; bit *= 2)
    if (axes & bit) patch.axis[used++] = (uint8_t)bit;
  return patch;
}

hx_patch hx_patch_facet(int dimension, int64_t element, int facet) {
  const int normal = 1 << facet / 2;
  return hx_patch_spanning(element, facet % 2 * normal, ((1 << dimension) - 1) ^ normal);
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
// many elements meet.
bool hx_patch_find(const hx_incidence *incidence, int dimension, const int32_t *vertices, int64_t from,
                   hx_patch *found) {
  int pivot = 0;
  int32_t fewest = INT32_MAX;
  for (int c = 0; c < 1 << dimension; c++) {
    const int32_t around = hx_elements_around(incidence, vertices[c]);
    if (around < fewest) {
      fewest = around;
      pivot = c;
    }
  }
  if (dimension > 0 && fewest > HX_HUB_ELEMENTS) return false;
  const int32_t *slots = incidence->slots + incidence->starts[vertices[pivot]];
  for (int32_t i = 0; i < fewest; i++)
    if (slots[i] >> incidence->dimension >= from &&
        holds(incidence, slots[i], dimension, vertices, pivot, found))
      return true;
  return false;
}
