// VTK's XML format for unstructured grids, with raw appended data. Cells share no points, so periodic meshes
// and fields that jump need no special care. The thread's locale must be "C".
#ifndef HX_FILES_VTK_H
#define HX_FILES_VTK_H

#include "hexact/common.h"

#include <stdio.h>

typedef struct {
  const char *name;
  int components;
  hx_precision precision;
  void *values; // [component][point]
} hx_vtk_array;

// One rank's Lagrange cells.
typedef struct {
  int dimension, width; // width is the points a direction
  int64_t cells, points;
  double *coordinates; // [dimension][point]
  int count;
  hx_vtk_array *arrays; // [count]
  const double *time;   // may be NULL
} hx_vtk_grid;

void hx_vtk_write_piece(FILE *file, const hx_vtk_grid *g);

// The .pvtu file for the pieces STEM_0.vtu, STEM_1.vtu, ... in its folder.
void hx_vtk_write_index(FILE *file, const hx_vtk_grid *g, const char *stem, int pieces);

#endif
