// The operand MESH of solve and info, and the options that shape it.
#ifndef HEXACT_CLI_MESH_H
#define HEXACT_CLI_MESH_H

#include "cli.h"

enum { DEFAULT_DEGREE = 3 };

typedef struct {
  const char *name, *map; // the latter may be NULL
  int levels;             // of refinement
  int order;              // of the map; 0 if not given
} mesh_request;

#define MESH_HELP                                                                                            \
  "MESH is one of\n"                                                                                         \
  "  FILE                      Nek's .re2, or a Gmsh file, whose triangles, tetrahedra and prisms are "      \
  "split\n"                                                                                                  \
  "  box:NX[xNY[xNZ]]          the unit line, square or cube\n"                                              \
  "  kershaw:N:EPS             Kershaw's sheared cube of N^3 elements, 0 < EPS <= 1\n"                       \
  "The sides of the last two are the groups xmin, xmax, ymin, ymax, zmin and zmax, or 1 to 6.\n\n"           \
  "  --refine N                halve every cell along every axis, N times\n"                                 \
  "  --map EXPR                then move each point to this position, such as '[2 * x, y^2]'\n"              \
  "  --map-order Q             of the moved geometry, 1 to 15; 1 keeps cells straight (default: the\n"       \
  "                            degree of a solve, else 3, or the mesh's order if that is higher)\n"

// Their values are no characters, so a subcommand's own options may have any.
enum { OPTION_REFINE = 256, OPTION_MAP, OPTION_MAP_ORDER };

// clang-format off
#define MESH_OPTIONS                                       \
  {"refine", required_argument, NULL, OPTION_REFINE},      \
  {"map", required_argument, NULL, OPTION_MAP},            \
  {"map-order", required_argument, NULL, OPTION_MAP_ORDER}
// clang-format on

void parse_mesh_option(int option, mesh_request *request); // from optarg

// Reads or generates the mesh, refines it and maps it, and relays the warnings. If the caller is to keep some
// bytes for each node of a space of this degree, a size that they rule out is refused before it is made.
hx_mesh *open_mesh(hx_context *context, const mesh_request *request, int degree, double bytes_a_node);

#endif
