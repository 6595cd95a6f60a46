#include "mesh/patch.h"

#include "point/shape.h"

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

hx_walk hx_patch_walk(hx_patch patch, int dimension, int degree, bool with_rim) {
  const int n = degree + 1;
  const int stride[5] = {[1] = 1, [2] = n, [4] = n * n}; // by axis bit
  const int origin = stride[patch.origin & 1] + stride[patch.origin & 2] + stride[patch.origin & 4];
  hx_walk walk = {.first = (int64_t)patch.element * hx_power(n, dimension) + (int64_t)degree * origin};
  for (int a = 0; a < 3; a++) {
    const int bit = patch.axis[a];
    walk.step[a] = patch.origin & bit ? -stride[bit] : stride[bit];
    walk.count[a] = !bit ? 1 : with_rim ? n : n - 2;
    if (!with_rim) walk.first += walk.step[a];
  }
  return walk;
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

// Whether the element that has vertices[pivot] at `slot` holds the whole patch.
static bool holds(const hx_incidence *incidence, int32_t slot, int dimension, const int32_t *vertices,
                  int pivot, hx_patch *found) {
  const int corners = 1 << incidence->dimension;
  hx_patch patch = {.element = slot >> incidence->dimension, .origin = (uint8_t)(slot & (corners - 1))};
  const int32_t *element = incidence->vertices + (slot - patch.origin);
  for (int a = 0; a < dimension; a++) {
    int bit = 1;
    while (bit < corners && incidence->vertices[slot ^ bit] != vertices[pivot ^ 1 << a]) bit *= 2;
    if (bit == corners || bit & hx_patch_axes(patch)) return false;
    patch.axis[a] = (uint8_t)bit;
  }
  patch.origin = (uint8_t)hx_patch_corner(patch, pivot);
  for (int c = 0; c < 1 << dimension; c++)
    if (element[hx_patch_corner(patch, c)] != vertices[c]) return false;
  *found = patch;
  return true;
}

// Searching around the vertex with the fewest elements keeps the work linear in the mesh, even where very
// many elements meet.
bool hx_patch_find(const hx_incidence *incidence, int dimension, const int32_t *vertices, int64_t from,
                   hx_patch *found) {
  const int32_t *starts = incidence->starts;
  int pivot = 0;
  int32_t fewest = INT32_MAX;
  for (int c = 0; c < 1 << dimension; c++) {
    const int32_t around = starts[vertices[c] + 1] - starts[vertices[c]];
    if (around < fewest) {
      fewest = around;
      pivot = c;
    }
  }
  const int32_t *slots = incidence->slots + starts[vertices[pivot]];
  for (int32_t i = 0; i < fewest; i++)
    if (slots[i] >> incidence->dimension >= from &&
        holds(incidence, slots[i], dimension, vertices, pivot, found))
      return true;
  return false;
}
