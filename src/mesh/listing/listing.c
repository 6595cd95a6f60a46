// Runs the stages from a listing to a mesh.
#include "mesh/listing/stages.h"

#include <inttypes.h>
#include <stdio.h>

static bool settle(hx_listing *listing) {
  HX_SORT(listing->elements);
  hx_pairs_settle(&listing->names);
  hx_pairs_settle(&listing->groups);
  hx_pairs_settle(&listing->bounds);
  hx_pairs_settle(&listing->parents);
  return hx_settle_nodes(listing);
}

static bool make_elements(hx_context *context, hx_stages *s) {
  hx_mesh_builder *b = &s->builder;
  if (!hx_build_begin(b, context, s->info, HX_SPACING_UNIFORM) || !hx_fill_elements(s) || !hx_build_join(b))
    return false;
  b->mesh->info = s->info; // the box is that of the listed nodes
  return !s->is_split || hx_build_weld(b);
}

static void warn_of_axes(hx_context *context, const hx_stages *s) {
  const int x = 'x' + s->axes[0], y = 'x' + s->axes[1];
  if (s->info.dimension == 1 && x != 'x')
    hx_warn(context, "%s: the mesh lies along %c, which is called x from here on", s->listing->source->name,
            x);
  if (s->info.dimension == 2 && y != 'y')
    hx_warn(context, "%s: the mesh lies in a plane of %c and %c, which are called x and y from here on",
            s->listing->source->name, x, y);
}

static void warn_of_split(hx_context *context, const hx_stages *s) {
  char cells[128] = "";
  int used = 0;
  int64_t left = s->cells.count;
  for (int shape = 0; shape < HX_CELL_SHAPES; shape++) {
    const int64_t count = s->shape_counts[shape];
    if (!count) continue;
    left -= count;
    used += snprintf(cells + used, sizeof cells - used, "%s%" PRId64 " %s",
                     !used  ? ""
                     : left ? ", "
                            : " and ",
                     count, count == 1 ? hx_cell_outlines[shape].name : hx_cell_outlines[shape].plural);
  }
  hx_warn(context, "%s: %s %s split into %" PRId64 " %s, with the same geometry", s->listing->source->name,
          cells, s->cells.count == 1 ? "was" : "were", s->info.elements,
          s->info.dimension == 2 ? "quadrilaterals" : "hexahedra");
}

static void clear(hx_stages *s) {
  const hx_listing *listing = s->listing;
  void *arrays[] = {listing->nodes.at,
                    listing->elements.at,
                    listing->element_nodes.at,
                    listing->links.at,
                    listing->words.at,
                    listing->names.at,
                    listing->linked_nodes.at,
                    listing->groups.at,
                    listing->bounds.at,
                    listing->parents.at,
                    s->cells.at,
                    s->first_element,
                    s->places,
                    s->vertex_of,
                    s->vertex_tags.at};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) hx_free(arrays[i]);
  hx_parts_clear(&s->parts);
  for (int shape = 0; shape < HX_CELL_SHAPES; shape++)
    for (int order = 0; order <= HX_CELL_MAX_ORDER; order++)
      for (int complete = 0; complete < 2; complete++) hx_free(s->pieces[shape][order][complete]);
}

hx_mesh *hx_listing_to_mesh(hx_context *context, hx_listing *listing) {
  hx_stages s = {.report = &context->report, .listing = listing, .builder.source = listing->source};
  if (hx_ok(s.report) && settle(listing) && hx_pick_cells(&s) && hx_resolve_node_tags(listing) &&
      hx_lay_flat(&s) && hx_number_corners(&s) && make_elements(context, &s) && hx_make_seams(&s) &&
      hx_make_groups(&s) && hx_build_boundary(&s.builder)) {
    warn_of_axes(context, &s);
    if (s.is_split) warn_of_split(context, &s);
    hx_build_warn_of_slits(&s.builder);
  }
  hx_mesh *mesh = hx_build_end(&s.builder);
  clear(&s);
  return mesh;
}
