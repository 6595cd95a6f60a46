#include "mesh/gmsh/types.h"

#include "point/shape.h"

#include <stddef.h>

// Type numbers by order, from 1.
static const uint8_t complete[3][HX_GMSH_MAX_ORDER] = {{1, 8, 26, 27, 28, 62, 63, 64, 65, 66},
                                                       {3, 10, 36, 37, 38, 47, 48, 49, 50, 51},
                                                       {5, 12, 92, 93, 94, 95, 96, 97, 98}};
static const uint8_t incomplete[3][HX_GMSH_MAX_ORDER] = {
    {0}, {0, 16, 39, 40, 41, 57, 58, 59, 60, 61}, {0, 17, 99, 100, 101, 102, 103, 104, 105}};
static const uint8_t triangles[HX_GMSH_MAX_ORDER] = {2, 9, 21, 23, 25, 42, 43, 44, 45, 46};
static const uint8_t incomplete_triangles[HX_GMSH_MAX_ORDER] = {0, 0, 20, 22, 24, 52, 53, 54, 55, 56};
enum { POINT = 15 };

static hx_gmsh_type make_type(int nodes, int dimension, int order, bool triangle) {
  return (hx_gmsh_type){(int16_t)nodes, (uint8_t)dimension, (uint8_t)order, triangle};
}

hx_gmsh_type hx_gmsh_type_of(int number) {
  if (number == POINT) return make_type(1, 0, 1, false);
  for (int p = 1; number && p <= HX_GMSH_MAX_ORDER; p++) {
    for (int d = 1; d <= 3; d++) {
      const int corners = 1 << d, edges = d * corners / 2;
      if (number == complete[d - 1][p - 1]) return make_type(hx_power(p + 1, d), d, p, false);
      if (number == incomplete[d - 1][p - 1]) return make_type(corners + edges * (p - 1), d, p, false);
    }
    if (number == triangles[p - 1]) return make_type((p + 1) * (p + 2) / 2, 2, p, true);
    if (number == incomplete_triangles[p - 1]) return make_type(3 * p, 2, p, true);
  }
  return (hx_gmsh_type){0};
}

static bool within(int number, int first, int last) { return number >= first && number <= last; }

const char *hx_gmsh_solid_name(int n) {
  if (n == 4 || n == 11 || within(n, 29, 33) || within(n, 71, 75) || within(n, 79, 83) || n == 137)
    return "tetrahedra";
  if (n == 6 || n == 13 || n == 18 || within(n, 90, 91) || within(n, 106, 117)) return "prisms";
  if (n == 7 || n == 14 || n == 19 || within(n, 118, 131)) return "pyramids";
  return NULL;
}

// In Gmsh's numbers of corners. A face is its first corner and that corner's two neighbours.
static const uint8_t square_edges[4][2] = {{0, 1}, {1, 2}, {2, 3}, {3, 0}};
static const uint8_t cube_edges[12][2] = {{0, 1}, {0, 3}, {0, 4}, {1, 2}, {1, 5}, {2, 3},
                                          {2, 6}, {3, 7}, {4, 5}, {4, 7}, {5, 6}, {6, 7}};
static const uint8_t cube_faces[6][3] = {{0, 3, 1}, {0, 1, 4}, {0, 4, 3}, {1, 2, 5}, {2, 3, 6}, {4, 5, 7}};

// Lists the nodes of a block that is `order` steps long each way: its corners, the insides of its edges,
// then the insides of its faces and of itself, each as a block of order - 2. Returns the end of the list.
// NOLINTNEXTLINE(misc-no-recursion): the rule is recursive, and the order falls by 2 each time
static int *list_block(int dimension, int order, int origin, const int step[3], int *list) {
  if (order == 0) *list++ = origin;
  if (order <= 0) return list;
  int unit[8] = {0}; // the corners, in steps of the whole block
  for (int v = 0; v < 1 << dimension; v++) {
    for (int a = 0; a < 3; a++) unit[v] += (hx_gmsh_corner(v) >> a & 1) * step[a];
    *list++ = origin + order * unit[v];
  }
  for (int e = 0; e < (dimension << dimension) / 2; e++) {
    const uint8_t *ends = dimension == 3 ? cube_edges[e] : square_edges[e];
    for (int i = 1; i < order; i++) *list++ = origin + (order - i) * unit[ends[0]] + i * unit[ends[1]];
  }
  for (int f = 0; dimension == 3 && f < 6; f++) {
    const int first = unit[cube_faces[f][0]];
    const int along[3] = {unit[cube_faces[f][1]] - first, unit[cube_faces[f][2]] - first, 0};
    list = list_block(2, order - 2, origin + order * first + along[0] + along[1], along, list);
  }
  if (dimension == 1) return list;
  return list_block(dimension, order - 2, origin + unit[dimension == 3 ? 6 : 2], step, list);
}

void hx_gmsh_node_positions(int dimension, int order, int *positions) {
  list_block(dimension, order, 0, (int[]){1, order + 1, (order + 1) * (order + 1)}, positions);
}
