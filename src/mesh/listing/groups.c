// Turns a listing's groups into runs of patches.
#include "mesh/listing/stages.h"

#include <inttypes.h>

bool hx_find_listed_patch(const hx_stages *s, int dimension, const int32_t *vertices, hx_xyz middle,
                          int64_t place, hx_patch *found) {
  const hx_incidence *incidence = &s->builder.incidence;
  const hx_geometry *geometry = &s->builder.mesh->geometry;
  if (!hx_patch_find(incidence, dimension, vertices, 0, found)) return false;
  if (geometry->order == 1 || dimension == 0) return true;
  double least = hx_xyz_distance(hx_patch_middle(geometry, *found), middle), second = HUGE_VAL;
  for (hx_patch other = *found; hx_patch_find(incidence, dimension, vertices, other.element + 1, &other);) {
    if (hx_patch_is_same(geometry, *found, other)) continue;
    const double distance = hx_xyz_distance(hx_patch_middle(geometry, other), middle);
    second = fmin(second, fmax(least, distance));
    if (distance < least) {
      least = distance;
      *found = other;
    }
  }
  return second > 2 * least ||
         hx_refuse_mesh(s->listing->source, place,
                        "element %" PRId64
                        " and another have curved edges or faces with the same corners, and "
                        "it is not clear which is meant here; refine the mesh there",
                        s->builder.mesh->tags[found->element]);
}

static bool find_whole(const hx_stages *s, const hx_listed_element *element, int32_t vertices[8],
                       hx_xyz *middle) {
  if (hx_outline_of(element->type)->simplex) return false;
  for (int c = 0; c < 1 << element->type.dimension; c++) {
    vertices[c] = s->vertex_of[hx_nodes_of(s, element)[hx_cell_corner(c)]];
    if (vertices[c] < 0) return false;
  }
  *middle = hx_listed_middle(s, element);
  return true;
}

// False for a stray element: one that is no cell, and no face, edge or vertex of one.
static bool find_patch(hx_stages *s, int64_t e, int piece, hx_patch *patch) {
  const hx_listed_element *element = &s->listing->elements.at[e];
  const int dimension = element->type.dimension;
  if (dimension == s->info.dimension) {
    *patch = hx_patch_spanning(s->first_element[e] + piece, 0, (1 << dimension) - 1);
    return true;
  }
  int32_t vertices[8];
  hx_xyz middle;
  return (s->is_split ? hx_find_piece(s, element, piece, vertices, &middle)
                      : find_whole(s, element, vertices, &middle)) &&
         hx_find_listed_patch(s, dimension, vertices, middle, element->place, patch);
}

// Lists the patches of the elements that are in a group, by label. Each label gets its first patch, and a
// last entry ends them.
static void list_patches(hx_stages *s, hx_pairs *labels) {
  const hx_listing *listing = s->listing;
  hx_pairs members = {0}; // label -> element
  for (int64_t e = 0; e < listing->elements.count; e++) {
    const hx_range groups = hx_pairs_range(&listing->groups, listing->elements.at[e].label);
    if (groups.first < groups.end) HX_APPEND(s->report, members, (hx_pair){listing->elements.at[e].label, e});
  }
  HX_SORT(members);
  const hx_listed_element *stray = NULL;
  for (int64_t i = 0; i < members.count && hx_ok(s->report); i++) {
    const hx_pair member = members.at[i];
    if (!i || member.key != members.at[i - 1].key)
      HX_APPEND(s->report, *labels, (hx_pair){member.key, s->builder.patches.count});
    hx_patch patch;
    for (int piece = 0; piece < hx_piece_count(s, &listing->elements.at[member.value]); piece++)
      if (find_patch(s, member.value, piece, &patch)) HX_APPEND(s->report, s->builder.patches, patch);
      else if (!stray) stray = &listing->elements.at[member.value];
  }
  if (stray && listing->source->is_arrays && hx_ok(s->report))
    hx_warn(s->builder.mesh->object.context,
            "%s: element %" PRId64 ", a %s of blocks[%" PRId64
            "], is no face, edge or vertex of a cell. All like it are left out of their groups",
            listing->source->name, stray->tag, hx_outline_of(stray->type)->name, (int64_t)stray->label);
  HX_APPEND(s->report, *labels, (hx_pair){INT64_MAX, s->builder.patches.count});
  hx_free(members.at);
}

bool hx_make_groups(hx_stages *s) {
  const hx_listing *listing = s->listing;
  hx_pairs labels = {0}, runs = {0}; // runs: group -> label, with -1 for a group that may have only a name
  for (int64_t i = 0; i < listing->groups.count; i++)
    HX_APPEND(s->report, runs, (hx_pair){listing->groups.at[i].value, listing->groups.at[i].key});
  for (int64_t i = 0; i < listing->names.count; i++)
    HX_APPEND(s->report, runs, (hx_pair){listing->names.at[i].key, -1});
  HX_SORT(runs);
  list_patches(s, &labels);
  for (int64_t i = 0; i < runs.count && hx_ok(s->report); i++) {
    const int64_t key = runs.at[i].key;
    const hx_range name = hx_pairs_range(&listing->names, key),
                   label = hx_pairs_range(&labels, runs.at[i].value);
    hx_build_group(&s->builder,
                   (hx_listed_run){.dimension = hx_key_dimension(key),
                                   .number = hx_key_number(key),
                                   .name = name.first < name.end
                                               ? listing->words.at[listing->names.at[name.first].value]
                                               : NULL,
                                   .patches = {labels.at[label.first].value, labels.at[label.end].value}});
  }
  hx_free(labels.at);
  hx_free(runs.at);
  return hx_ok(s->report);
}
