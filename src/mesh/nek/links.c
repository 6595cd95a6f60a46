// A condition P names the element and the face that its own face is joined to, but not which way round. That
// is found from their corners.
#include "mesh/nek/reader.h"

#include <string.h>

// How far the corners of two facets are from matching: under a translation, or, for an axis of 0 to 2, under
// a rotation about that coordinate axis.
static double misfit(const hx_geometry *geometry, hx_patch one, hx_patch other, int axis) {
  const hx_xyz shift =
      hx_xyz_minus(hx_patch_position(geometry, other, 0), hx_patch_position(geometry, one, 0));
  double largest = 0;
  for (int c = 0; c < 1 << (geometry->dimension - 1); c++) {
    hx_xyz x = hx_patch_position(geometry, one, c), y = hx_patch_position(geometry, other, c);
    if (axis < 0) {
      largest = fmax(largest, hx_xyz_distance(hx_xyz_step(x, 1, shift), y));
      continue;
    }
    const double along = fabs(x.at[axis] - y.at[axis]);
    x.at[axis] = y.at[axis] = 0;
    largest = fmax(largest, along + fabs(hx_xyz_length(x) - hx_xyz_length(y)));
  }
  return largest;
}

static double shortest_edge(const hx_geometry *geometry, hx_patch facet) {
  const int corners = 1 << (geometry->dimension - 1);
  double shortest = HUGE_VAL;
  for (int c = 0; c < corners; c++)
    for (int bit = 1; bit < corners; bit *= 2)
      shortest = fmin(shortest, hx_xyz_distance(hx_patch_position(geometry, facet, c),
                                                hx_patch_position(geometry, facet, c ^ bit)));
  return shortest;
}

// Gives the other facet the frame that fits best, of those that put its cell on the far side. Returns whether
// that is to a tenth of an edge, where no other frame can fit too.
static bool align(const hx_geometry *geometry, hx_patch one, hx_patch *other) {
  const int d = geometry->dimension, corners = 1 << (d - 1);
  const hx_patch given = *other;
  const double tolerance = shortest_edge(geometry, one) / 10;
  for (int axis = -1; axis < 3; axis++) {
    double least = HUGE_VAL;
    for (int frame = 0; frame < (d - 1) * corners; frame++) {
      const int swap = frame / corners;
      const hx_patch trial = {.element = given.element,
                              .origin = (uint8_t)hx_patch_corner(given, frame % corners),
                              .axis = {given.axis[swap], given.axis[!swap]}};
      if (hx_facet_is_mirrored(d, trial) == hx_facet_is_mirrored(d, one)) continue;
      const double found = misfit(geometry, one, trial, axis);
      if (found < least) {
        least = found;
        *other = trial;
      }
    }
    if (least <= tolerance) return true;
  }
  return false;
}

static bool have_one_set_of_vertices(const hx_mesh_builder *b, hx_patch one, hx_patch other) {
  int32_t vertices[2][8];
  const int dimension = hx_patch_vertices(&b->incidence, one, vertices[0]);
  hx_patch_vertices(&b->incidence, other, vertices[1]);
  return memcmp(vertices[0], vertices[1], sizeof(int32_t) << dimension) == 0;
}

// partners[element][facet] is one more than the facet that each is linked to. Both sides of a link list it,
// and so may each field.
static void link_face(const hx_nek_file *file, hx_mesh_builder *b, const hx_nek_record *record,
                      int64_t *partners) {
  const int d = file->dimension;
  const double element = record->values[0], side = record->values[1];
  const char *fault = NULL;
  if (hx_nek_counts_to(element, file->elements) && hx_nek_counts_to(side, 2 * d)) {
    const hx_patch one = hx_build_turn(b, hx_nek_face(d, record->element, record->side));
    hx_patch other = hx_build_turn(b, hx_nek_face(d, (int64_t)element - 1, (int)side - 1));
    const int64_t i = hx_facet_index(d, one), j = hx_facet_index(d, other);
    if (partners[i] == j + 1) return;
    if (i == j) fault = "that is the same face";
    else if (partners[i] || partners[j]) fault = "one of them is linked to a third face too";
    else if (!align(&b->mesh->geometry, one, &other))
      fault = "no translation, or rotation about a coordinate axis, takes one to the other";
    else if (b->open[i] && b->open[j]) hx_build_seam(b, one, other);
    else if (!have_one_set_of_vertices(b, one, other)) fault = "one of them is not on the boundary";
    partners[i] = j + 1;
    partners[j] = i + 1;
  } else {
    fault = "there is no such face";
  }
  if (fault)
    hx_refuse_mesh(&file->source, record->place,
                   "face %d of element %d is periodic with face %.10g of element %.10g, but %s",
                   record->side + 1, record->element + 1, side, element, fault);
}

bool hx_nek_make_seams(const hx_nek_file *file, hx_mesh_builder *b) {
  hx_report *report = file->source.report;
  int64_t *partners = hx_allocate(report, 2 * file->dimension * file->elements, sizeof *partners);
  for (int64_t i = 0; partners && hx_ok(report) && i < file->conditions.count; i++)
    if (strcmp(file->conditions.at[i].code, "P") == 0) link_face(file, b, &file->conditions.at[i], partners);
  hx_free(partners);
  return hx_ok(report);
}
