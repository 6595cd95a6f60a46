// The Gmsh reader. It makes a listing of what a file of any format says, and a mesh of that.
#ifndef HX_MESH_GMSH_READER_H
#define HX_MESH_GMSH_READER_H

#include "mesh/mesh.h"

#include <stdio.h>

// The mesh, not yet partitioned, or NULL if the call has failed. The thread's locale must be "C".
hx_mesh *hx_gmsh_read(hx_context *context, const char *path, FILE *stream);

#endif
