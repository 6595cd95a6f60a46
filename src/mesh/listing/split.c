// Splits cells into quadrilaterals or hexahedra, and their faces and edges to match. pieces.h has the
// geometry. The new vertices are the centres of edges, faces and cells, which neighbours find again by their
// corners.
#include "mesh/listing/stages.h"

#include "core/element/patch.h"

// An element as seen from one of its corners.
typedef struct {
  const hx_stages *stages;
  hx_cell_type type;
  const hx_pieces *pieces;
  const int64_t *listed; // its nodes
  const int16_t *order;  // that they have from here
  hx_xyz corner;
  hx_xyz offsets[HX_CELL_MAX_NODES]; // from the corner, in that order
} view;

static bool look_from(hx_stages *s, const hx_listed_element *element, int corner, view *v) {
  const hx_cell_type type = v->type = element->type;
  hx_pieces **pieces = &s->pieces[type.shape][type.order][type.is_complete];
  if (!*pieces) *pieces = hx_pieces_make(s->report, type);
  if (!*pieces) return false;
  v->stages = s;
  v->pieces = *pieces;
  v->listed = hx_nodes_of(s, element);
  v->order = v->pieces->nodes[corner];
  v->corner = hx_node_position(s, v->listed[corner]);
  for (int i = 0; i < type.nodes; i++)
    v->offsets[i] = hx_xyz_minus(hx_node_position(s, v->listed[v->order[i]]), v->corner);
  return true;
}

// From the corner to a node of its piece. Offsets keep a face that is flat along an axis flat to the bit.
static hx_xyz offset_of(const view *v, int node) {
  const double *weights = v->pieces->weights + node * v->type.nodes;
  hx_xyz sum = {0};
  for (int i = 1; i < v->type.nodes; i++) sum = hx_xyz_step(sum, weights[i], v->offsets[i]);
  return sum;
}

// The corner, edge or face whose centre is vertex c of the piece: the one that the axes in c span.
static hx_cell_part part_at(const view *v, int c) {
  const hx_cell_outline *outline = hx_outline_of(v->type);
  hx_cell_part part = {0};
  hx_xyz sum = {0};
  for (int k = 0; k < outline->corner_count; k++) {
    if (outline->corners[k] & ~c) continue;
    part.corners[part.count++] = v->stages->vertex_of[v->listed[v->order[k]]];
    sum = hx_xyz_step(sum, 1, v->offsets[k]);
  }
  if (v->type.order > 1)
    part.bulge = hx_xyz_step(offset_of(v, v->type.order * hx_axes_stride(c, v->type.order + 1)),
                             -1.0 / part.count, sum);
  return part;
}

// How far apart the bulges of one part may be. Each of its corners must find it again, so this goes by its
// shortest edge, and not by those that meet here.
static double tolerance_at(const view *v, int c) {
  if (v->type.order == 1) return 0;
  const hx_cell_outline *outline = hx_outline_of(v->type);
  double shortest = HUGE_VAL;
  for (int e = 0; e < outline->edge_count; e++) {
    const uint8_t *ends = outline->edges[e];
    if (!((outline->corners[ends[0]] | outline->corners[ends[1]]) & ~c))
      shortest = fmin(shortest, hx_xyz_distance(v->offsets[ends[0]], v->offsets[ends[1]]));
  }
  return HX_NEGLIGIBLE * shortest + hx_xyz_rounding(v->corner);
}

static int32_t first_part_centre(const hx_stages *s) {
  return (int32_t)(s->vertex_tags.count + s->cells.count);
}

bool hx_split_cell(hx_stages *s, int64_t cell) {
  const hx_listed_element *listed = hx_cell_at(s, cell);
  const int d = s->info.dimension, last = (1 << d) - 1;
  view v;
  for (int corner = 0; corner < hx_piece_count(s, listed) && look_from(s, listed, corner, &v); corner++) {
    const int64_t e = s->first_element[s->cells.at[cell]] + corner, nodes = v.pieces->piece_nodes;
    for (int l = 0; l < nodes; l++) {
      const hx_xyz x = hx_xyz_step(v.corner, 1, offset_of(&v, l));
      for (int a = 0; a < 3 && a < d; a++)
        s->builder.coordinates[(a * s->info.elements + e) * nodes + l] = x.at[a];
    }
    int32_t *vertices = s->builder.vertices + (e << d);
    vertices[0] = s->vertex_of[v.listed[corner]];
    for (int c = 1; c < last; c++) {
      const hx_cell_part part = part_at(&v, c);
      vertices[c] = first_part_centre(s) + hx_parts_enter(s->report, &s->parts, &part, tolerance_at(&v, c));
    }
    vertices[last] = (int32_t)(s->vertex_tags.count + cell);
  }
  return hx_ok(s->report);
}

int32_t hx_find_centre(const hx_stages *s, const hx_cell_part *part, int64_t place) {
  for (int c = 0; c < part->count; c++)
    if (part->corners[c] < 0) return -1;
  if (part->count == 1) return part->corners[0];
  const int32_t number = hx_parts_find(&s->parts, part);
  if (number == HX_UNCLEAR_PART)
    hx_refuse_mesh(
        s->listing->source, place,
        "two curved edges or faces have the same corners, and it is not clear which is meant here; "
        "refine the mesh there");
  return number < 0 ? -1 : first_part_centre(s) + number;
}

hx_cell_part hx_part_around(const hx_stages *s, int32_t vertex) {
  return hx_parts_get(&s->parts, vertex - first_part_centre(s));
}

bool hx_find_piece(hx_stages *s, const hx_listed_element *element, int corner, int32_t vertices[8],
                   hx_xyz *middle) {
  view v;
  if (!look_from(s, element, corner, &v)) return false;
  for (int c = 0; c < 1 << v.type.dimension; c++) {
    const hx_cell_part part = part_at(&v, c);
    vertices[c] = hx_find_centre(s, &part, element->place);
    if (vertices[c] < 0) return false;
  }
  *middle = (hx_xyz){0};
  for (int l = 0; l < v.pieces->piece_nodes; l++)
    *middle = hx_xyz_step(*middle, 1.0 / v.pieces->piece_nodes, offset_of(&v, l));
  return true;
}
