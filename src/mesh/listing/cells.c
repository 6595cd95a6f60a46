// Picks the cells out of a listing's elements, checks them, and makes the mesh's elements of them.
#include "mesh/listing/stages.h"

#include "mesh/shape.h"

#include <inttypes.h>

bool hx_pick_cells(hx_stages *s) {
  const hx_listing *listing = s->listing;
  const hx_source *source = listing->source;
  hx_mesh_info *info = &s->info;
  for (int64_t e = 0; e < listing->elements.count; e++)
    if (listing->elements.at[e].type.dimension > info->dimension)
      info->dimension = listing->elements.at[e].type.dimension;
  if (!info->dimension)
    return hx_refuse_mesh(source, HX_NOWHERE,
                          source->is_gmsh
                              ? "the file has no cells: it is truncated, or was saved before meshing, "
                                "or its physical groups leave the cells out"
                              : "there are no cells but points");
  if (info->dimension < listing->model_dimension)
    return hx_refuse_mesh(source, HX_NOWHERE, "only the boundary of a %dD model was saved; " HX_CURE_BOUNDARY,
                          listing->model_dimension, listing->model_dimension,
                          listing->model_dimension == 3 ? "volume" : "surface");

  int64_t pieces = 0;
  for (int64_t e = 0; e < listing->elements.count && hx_ok(s->report); e++) {
    const hx_listed_element *element = &listing->elements.at[e];
    if (element->type.dimension != info->dimension) continue;
    if (!info->order) info->order = element->type.order;
    if (element->type.order != info->order)
      return hx_refuse_mesh(source, element->place,
                            "element %" PRId64 " has order %d, and element %" PRId64
                            " has order %d; give all cells one order%s",
                            element->tag, element->type.order, hx_cell_at(s, 0)->tag, info->order,
                            source->is_gmsh ? " with gmsh -order" : "");
    s->is_split |= hx_outline_of(element->type)->simplex > 0;
    pieces += hx_outline_of(element->type)->corner_count;
    HX_APPEND(s->report, s->cells, e);
  }
  if ((s->is_split ? pieces << info->dimension : pieces) > INT32_MAX)
    hx_refuse_mesh(source, HX_NOWHERE, "%" PRId64 " cells pass the limit of 2^31 corners%s", s->cells.count,
                   s->is_split ? ", once they are split" : "");
  return hx_ok(s->report);
}

// ---- Corners

// Also counts the cells around each node.
static bool number_vertices(hx_stages *s, int32_t *around) {
  const hx_listing *listing = s->listing;
  for (int64_t node = 0; node < listing->nodes.count; node++) s->vertex_of[node] = -1;
  for (int64_t e = 0; e < s->cells.count; e++) {
    const hx_listed_element *cell = hx_cell_at(s, e);
    const int64_t *nodes = hx_nodes_of(s, cell);
    const hx_cell_outline *outline = hx_outline_of(cell->type);
    for (int c = 0; c < outline->corner_count; c++) {
      const int64_t node = nodes[outline->simplex ? c : hx_cell_corner(c)], tag = listing->nodes.at[node].tag;
      if (!around[node]++) {
        s->vertex_of[node] = (int32_t)s->vertex_tags.count;
        HX_APPEND(s->report, s->vertex_tags, tag);
      }
      for (int before = 0; before < c; before++)
        if (nodes[before] == nodes[c])
          return hx_refuse_mesh(listing->source, cell->place,
                                "element %" PRId64 " is collapsed: node %" PRId64
                                " is two of its corners; remesh it",
                                cell->tag, listing->nodes.at[nodes[c]].tag);
    }
  }
  return hx_ok(s->report);
}

static bool check_hubs(const hx_stages *s, const int32_t *around) {
  for (int64_t e = 0; e < s->cells.count; e++) {
    const hx_listed_element *cell = hx_cell_at(s, e);
    int hubs = 0;
    for (int c = 0; c < hx_outline_of(cell->type)->corner_count; c++)
      hubs += around[hx_nodes_of(s, cell)[c]] > HX_HUB_ELEMENTS;
    if (hubs > 1) return hx_refuse_hubs(s->listing->source, cell->place, cell->tag, hubs);
  }
  return true;
}

static hx_xyz mean_offset(const hx_stages *s, const int64_t *nodes, int count) {
  const hx_xyz first = hx_node_position(s, nodes[0]);
  hx_xyz mean = {0};
  for (int i = 1; i < count; i++)
    mean = hx_xyz_step(mean, 1.0 / count, hx_xyz_minus(hx_node_position(s, nodes[i]), first));
  return mean;
}

hx_xyz hx_listed_middle(const hx_stages *s, const hx_listed_element *element) {
  return mean_offset(s, hx_nodes_of(s, element), element->type.nodes);
}

// The two halves of a ring have the same corners, but lie in different places.
static int32_t enter_cell(const hx_stages *s, hx_part_table *known, const hx_listed_element *cell) {
  const int64_t *nodes = hx_nodes_of(s, cell);
  hx_cell_part part = {.count = hx_outline_of(cell->type)->corner_count};
  for (int c = 0; c < part.count; c++) part.corners[c] = s->vertex_of[nodes[c]];
  if (!known->are_curved) return hx_parts_enter(s->report, known, &part, 0);
  const hx_xyz middle = hx_listed_middle(s, cell);
  part.bulge = hx_xyz_minus(middle, mean_offset(s, nodes, part.count));
  return hx_parts_enter(s->report, known, &part,
                        HX_NEGLIGIBLE * hx_xyz_length(middle) +
                            hx_xyz_rounding(hx_node_position(s, nodes[0])));
}

// Format 2.2 and the caller's arrays list a cell once for each of its groups. The first listing stays.
static bool drop_repeats(hx_stages *s) {
  hx_part_table known = {.width = 1 << s->info.dimension, .are_curved = s->info.order > 1};
  int64_t kept = 0;
  for (int64_t e = 0; e < s->cells.count; e++) {
    const hx_listed_element *cell = hx_cell_at(s, e);
    const int32_t number = enter_cell(s, &known, cell);
    if (number == HX_NO_PART) break;
    if (number < kept) {
      s->first_element[s->cells.at[e]] = s->first_element[s->cells.at[number]];
      continue;
    }
    s->first_element[s->cells.at[e]] = (int32_t)s->info.elements;
    s->info.elements += hx_piece_count(s, cell);
    s->shape_counts[cell->type.shape]++;
    s->cells.at[kept++] = s->cells.at[e];
  }
  s->cells.count = kept;
  hx_parts_clear(&known);
  return hx_ok(s->report);
}

bool hx_number_corners(hx_stages *s) {
  s->vertex_of = hx_allocate(s->report, s->listing->nodes.count, sizeof *s->vertex_of);
  s->first_element = hx_allocate(s->report, s->listing->elements.count, sizeof *s->first_element);
  int32_t *around = hx_allocate(s->report, s->listing->nodes.count, sizeof *around);
  const bool good =
      s->vertex_of && s->first_element && around && number_vertices(s, around) && check_hubs(s, around);
  hx_free(around);
  return good && drop_repeats(s);
}

// ---- Elements

static void copy_cell(const hx_stages *s, int64_t e, const int *positions) {
  const hx_listed_element *cell = hx_cell_at(s, e);
  const int64_t *nodes = hx_nodes_of(s, cell);
  const int d = s->info.dimension;
  for (int c = 0; c < 1 << d; c++) s->builder.vertices[(e << d) + c] = s->vertex_of[nodes[hx_cell_corner(c)]];
  for (int a = 0; a < d; a++) {
    double *x = s->builder.coordinates + (a * s->info.elements + e) * hx_power(s->info.order + 1, d);
    for (int i = 0; i < cell->type.nodes; i++) x[positions[i]] = s->listing->nodes.at[nodes[i]].x[a];
    if (!cell->type.is_complete) hx_shape_complete(d, s->info.order, x);
  }
}

bool hx_fill_elements(hx_stages *s) {
  hx_mesh_builder *b = &s->builder;
  b->places = s->places = hx_allocate(s->report, s->info.elements, sizeof *s->places);
  if (!s->places) return false;
  int positions[HX_CELL_MAX_NODES];
  hx_cell_positions(hx_cell_at(s, 0)->type, positions);
  s->parts = (hx_part_table){.width = 1 << (s->info.dimension - 1), .are_curved = s->info.order > 1};
  for (int64_t cell = 0, e = 0; cell < s->cells.count; cell++) {
    for (int piece = 0; piece < hx_piece_count(s, hx_cell_at(s, cell)); piece++, e++) {
      b->mesh->tags[e] = hx_cell_at(s, cell)->tag;
      s->places[e] = hx_cell_at(s, cell)->place;
    }
    if (!s->is_split) copy_cell(s, cell, positions);
    else if (!hx_split_cell(s, cell)) return false;
  }
  b->vertex_tags = s->vertex_tags.at;
  b->centres = s->is_split ? s->cells.count + s->parts.count : 0;
  b->mesh->vertex_count = s->vertex_tags.count + b->centres;
  return true;
}
