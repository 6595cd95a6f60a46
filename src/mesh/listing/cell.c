#include "mesh/listing/cell.h"

#include "point/shape.h"

enum { THREE = HX_CELL_TRIANGLE, FOUR = HX_CELL_QUADRILATERAL };

// clang-format off
const hx_cell_outline hx_cell_outlines[HX_CELL_SHAPES] = {
    [HX_CELL_POINT] = {.name = "point", .plural = "points", .max_order = 1, .corner_count = 1},
    [HX_CELL_LINE] = {
        .name = "line", .plural = "lines", .dimension = 1, .max_order = 10,
        .corner_count = 2, .corners = {0, 1}, .neighbours = {{1}, {0}},
        .edge_count = 1, .edges = {{0, 1}}},
    [HX_CELL_TRIANGLE] = {
        .name = "triangle", .plural = "triangles", .dimension = 2, .simplex = 2, .max_order = 10,
        .corner_count = 3, .corners = {0, 1, 2}, .neighbours = {{1, 2}, {2, 0}, {0, 1}},
        .edge_count = 3, .edges = {{0, 1}, {1, 2}, {2, 0}}},
    [HX_CELL_QUADRILATERAL] = {
        .name = "quadrilateral", .plural = "quadrilaterals", .dimension = 2, .max_order = 10,
        .corner_count = 4, .corners = {0, 1, 3, 2}, .neighbours = {{1, 3}, {2, 0}, {3, 1}, {0, 2}},
        .edge_count = 4, .edges = {{0, 1}, {1, 2}, {2, 3}, {3, 0}}},
    [HX_CELL_TETRAHEDRON] = {
        .name = "tetrahedron", .plural = "tetrahedra", .dimension = 3, .simplex = 3, .max_order = 10,
        .corner_count = 4, .corners = {0, 1, 2, 4}, .neighbours = {{1, 2, 3}, {0, 3, 2}, {3, 0, 1}, {2, 1, 0}},
        .edge_count = 6, .edges = {{0, 1}, {1, 2}, {2, 0}, {3, 0}, {3, 2}, {3, 1}},
        .face_count = 4, .faces = {{THREE, {0, 2, 1}}, {THREE, {0, 1, 3}}, {THREE, {0, 3, 2}}, {THREE, {3, 1, 2}}}},
    [HX_CELL_PRISM] = {
        .name = "prism", .plural = "prisms", .dimension = 3, .simplex = 2, .max_order = 9,
        .corner_count = 6, .corners = {0, 1, 2, 4, 5, 6},
        .neighbours = {{1, 2, 3}, {2, 0, 4}, {0, 1, 5}, {5, 4, 0}, {3, 5, 1}, {4, 3, 2}},
        .edge_count = 9, .edges = {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 4}, {2, 5}, {3, 4}, {3, 5}, {4, 5}},
        .face_count = 5, .faces = {{THREE, {0, 2, 1}}, {THREE, {3, 4, 5}},
                                   {FOUR, {0, 1, 3}}, {FOUR, {0, 3, 2}}, {FOUR, {1, 2, 4}}}},
    [HX_CELL_HEXAHEDRON] = {
        .name = "hexahedron", .plural = "hexahedra", .dimension = 3, .max_order = 9,
        .corner_count = 8, .corners = {0, 1, 3, 2, 4, 5, 7, 6},
        .neighbours = {{1, 3, 4}, {2, 0, 5}, {3, 1, 6}, {0, 2, 7}, {7, 5, 0}, {4, 6, 1}, {5, 7, 2}, {6, 4, 3}},
        .edge_count = 12, .edges = {{0, 1}, {0, 3}, {0, 4}, {1, 2}, {1, 5}, {2, 3},
                                    {2, 6}, {3, 7}, {4, 5}, {4, 7}, {5, 6}, {6, 7}},
        .face_count = 6, .faces = {{FOUR, {0, 3, 1}}, {FOUR, {0, 1, 4}}, {FOUR, {0, 4, 3}},
                                   {FOUR, {1, 2, 5}}, {FOUR, {2, 3, 6}}, {FOUR, {4, 5, 7}}}}};
// clang-format on

hx_cell_type hx_cell_type_of(hx_cell_shape shape, int order, bool is_complete) {
  const hx_cell_outline *outline = &hx_cell_outlines[shape];
  int all = hx_power(order + 1, outline->dimension - outline->simplex);
  for (int k = 1; k <= outline->simplex; k++) all = all * (order + k) / k;
  const int nodes = is_complete ? all : outline->corner_count + outline->edge_count * (order - 1);
  return (hx_cell_type){.nodes = (int16_t)nodes,
                        .shape = (uint8_t)shape,
                        .dimension = (uint8_t)outline->dimension,
                        .order = (uint8_t)order,
                        .is_complete = nodes == all};
}

// The order of the cell that the inner nodes of one form.
static int inner_order(int shape, int order) {
  return order - (hx_cell_outlines[shape].simplex ? hx_cell_outlines[shape].simplex + 1 : 2);
}

// Lists the nodes of a cell that is `order` steps long each way: its corners, the insides of its edges, then
// the insides of its faces and of itself, each as a smaller cell. Returns the end of the list.
// NOLINTNEXTLINE(misc-no-recursion): the rule is recursive, and the order falls each time
static int *list_cell(int shape, int order, int origin, const int step[3], int *list) {
  if (order == 0) *list++ = origin;
  if (order <= 0) return list;
  const hx_cell_outline *outline = &hx_cell_outlines[shape];
  int unit[8] = {0}; // the corners, in steps of the whole cell
  for (int v = 0; v < outline->corner_count; v++) {
    for (int a = 0; a < 3; a++) unit[v] += (outline->corners[v] >> a & 1) * step[a];
    *list++ = origin + order * unit[v];
  }
  for (int e = 0; e < outline->edge_count; e++)
    for (int i = 1; i < order; i++)
      *list++ = origin + (order - i) * unit[outline->edges[e][0]] + i * unit[outline->edges[e][1]];
  for (int f = 0; f < outline->face_count; f++) {
    const uint8_t face = outline->faces[f].shape, *frame = outline->faces[f].frame;
    const int first = unit[frame[0]], along[3] = {unit[frame[1]] - first, unit[frame[2]] - first, 0};
    list =
        list_cell(face, inner_order(face, order), origin + order * first + along[0] + along[1], along, list);
  }
  if (outline->dimension < 2) return list;
  origin += step[0] + step[1] + (outline->dimension == 3 ? step[2] : 0);
  if (shape != HX_CELL_PRISM) return list_cell(shape, inner_order(shape, order), origin, step, list);

  int base[HX_CELL_MAX_ORDER * HX_CELL_MAX_ORDER]; // a line stands on each of a triangle's nodes
  const int *end = list_cell(HX_CELL_TRIANGLE, order - 3, origin, step, base);
  for (const int *foot = base; foot < end; foot++)
    list = list_cell(HX_CELL_LINE, order - 2, *foot, (int[3]){step[2]}, list);
  return list;
}

void hx_cell_positions(hx_cell_type type, int positions[HX_CELL_MAX_NODES]) {
  const int n = type.order + 1;
  list_cell(type.shape, type.order, 0, (int[]){1, n, n * n}, positions);
}
