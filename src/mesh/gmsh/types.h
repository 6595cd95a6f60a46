// Gmsh's numbers for the types of elements.
#ifndef HX_MESH_GMSH_TYPES_H
#define HX_MESH_GMSH_TYPES_H

#include "mesh/listing/cell.h"

// One with no nodes if it is not read.
hx_cell_type hx_gmsh_type_of(int number);

bool hx_gmsh_is_pyramid(int number);

#endif
