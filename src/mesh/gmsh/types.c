#include "mesh/gmsh/types.h"

// [shape][order - 1]
static const uint8_t complete[HX_CELL_SHAPES][HX_CELL_MAX_ORDER] = {
    [HX_CELL_POINT] = {15},
    [HX_CELL_LINE] = {1, 8, 26, 27, 28, 62, 63, 64, 65, 66},
    [HX_CELL_TRIANGLE] = {2, 9, 21, 23, 25, 42, 43, 44, 45, 46},
    [HX_CELL_QUADRILATERAL] = {3, 10, 36, 37, 38, 47, 48, 49, 50, 51},
    [HX_CELL_TETRAHEDRON] = {4, 11, 29, 30, 31, 71, 72, 73, 74, 75},
    [HX_CELL_PRISM] = {6, 13, 90, 91, 106, 107, 108, 109, 110},
    [HX_CELL_HEXAHEDRON] = {5, 12, 92, 93, 94, 95, 96, 97, 98}};
static const uint8_t incomplete[HX_CELL_SHAPES][HX_CELL_MAX_ORDER] = {
    [HX_CELL_TRIANGLE] = {0, 0, 20, 22, 24, 52, 53, 54, 55, 56},
    [HX_CELL_QUADRILATERAL] = {0, 16, 39, 40, 41, 57, 58, 59, 60, 61},
    [HX_CELL_TETRAHEDRON] = {0, 0, 137, 32, 33, 79, 80, 81, 82, 83},
    [HX_CELL_PRISM] = {0, 18, 111, 112, 113, 114, 115, 116, 117},
    [HX_CELL_HEXAHEDRON] = {0, 17, 99, 100, 101, 102, 103, 104, 105}};

hx_cell_type hx_gmsh_type_of(int number) {
  for (int p = 1; number && p <= HX_CELL_MAX_ORDER; p++)
    for (hx_cell_shape shape = 0; shape <= HX_CELL_HEXAHEDRON; shape++)
      if (number == complete[shape][p - 1] || number == incomplete[shape][p - 1])
        return hx_cell_type_of(shape, p, number == complete[shape][p - 1]);
  return (hx_cell_type){0};
}

bool hx_gmsh_is_pyramid(int number) {
  return number == 7 || number == 14 || number == 19 || (number >= 118 && number <= 131);
}
