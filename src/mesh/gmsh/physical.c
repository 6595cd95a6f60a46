// Turns physical groups into runs of patches.
#include "mesh/gmsh/reader.h"

// False for a stray element: one that is no cell, and no face, edge or vertex of one.
static bool find_patch(const hx_gmsh_reader *r, const hx_gmsh_element *element, hx_patch *patch) {
  if (element->type.triangle) return false;
  int32_t vertices[8];
  for (int c = 0; c < 1 << element->type.dimension; c++) {
    vertices[c] = r->vertex_of[r->file.element_nodes.at[element->first + hx_gmsh_corner(c)]];
    if (vertices[c] < 0) return false;
  }
  return hx_gmsh_find_patch(r, element->type.dimension, vertices, hx_gmsh_middle(r, element), element->place,
                            patch);
}

// Lists the patches of the elements that are in a group, by label. Entry i of labels is for patch i.
static void list_patches(hx_gmsh_reader *r, hx_pairs *labels) {
  const hx_gmsh_file *file = &r->file;
  for (int64_t e = 0; e < file->elements.count; e++) {
    const hx_range groups = hx_pairs_range(&file->groups, file->elements.at[e].label);
    if (groups.first < groups.end) HX_APPEND(r->report, *labels, (hx_pair){file->elements.at[e].label, e});
  }
  HX_SORT(*labels);
  int64_t kept = 0;
  for (int64_t i = 0; i < labels->count; i++) {
    hx_patch patch;
    if (!find_patch(r, &file->elements.at[labels->at[i].value], &patch)) continue;
    HX_APPEND(r->report, r->builder.patches, patch);
    labels->at[kept++] = labels->at[i];
  }
  labels->count = kept;
}

bool hx_gmsh_make_groups(hx_gmsh_reader *r) {
  const hx_gmsh_file *file = &r->file;
  hx_pairs labels = {0}, runs = {0}; // runs: group -> label, with -1 for a group that may have only a name
  for (int64_t i = 0; i < file->groups.count; i++)
    HX_APPEND(r->report, runs, (hx_pair){file->groups.at[i].value, file->groups.at[i].key});
  for (int64_t i = 0; i < file->names.count; i++)
    HX_APPEND(r->report, runs, (hx_pair){file->names.at[i].key, -1});
  HX_SORT(runs);
  list_patches(r, &labels);
  for (int64_t i = 0; i < runs.count; i++) {
    const int64_t key = runs.at[i].key;
    const hx_range name = hx_pairs_range(&file->names, key);
    hx_build_group(&r->builder,
                   (hx_listed_run){.dimension = hx_gmsh_key_dimension(key),
                                   .number = hx_gmsh_key_number(key),
                                   .name = name.first < name.end
                                               ? file->scanner.bytes + file->names.at[name.first].value
                                               : NULL,
                                   .patches = hx_pairs_range(&labels, runs.at[i].value)});
  }
  hx_free(labels.at);
  hx_free(runs.at);
  return hx_ok(r->report);
}
