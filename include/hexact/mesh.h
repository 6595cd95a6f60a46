// A mesh of lines, quadrilaterals or hexahedra. Each element is the image of [-1,1]^d under a polynomial map,
// whose degree is the mesh's order. This layer is optional: a code with its own numbering of nodes calls
// hx_space_from_arrays. This bends a square into a quarter of a ring:
//
//     hx_mesh *square;
//     hx_mesh_box(context, &(hx_box_options){.cells = {2, 8}}, &square);
//     hx_mesh_map(square, "(1 + x) * [cos(pi / 2 * y), sin(pi / 2 * y)]", 5, &mesh);
//     hx_space_create(mesh, &(hx_space_options){.degree = 5}, &space);
//
// On a context with a communicator, each rank holds some of the elements, in an order of the library's
// choosing. hx_restriction_get_share gives their numbers.
#ifndef HEXACT_MESH_H
#define HEXACT_MESH_H

#include "basis.h"
#include "space.h"

HX_BEGIN_DECLARATIONS

// Reads a Gmsh file: format 1, 2.2, 4.0 or 4.1, ASCII or binary. Elements are numbered by ascending tag,
// mirrored ones are turned round, and periodic links are honoured. If there are triangles, tetrahedra or
// prisms, each cell is split into one element for each of its corners, with the same geometry. That leaves a
// warning for hx_context_next_warning, and so do unmerged and hanging nodes, which are not joined.
HX_API hx_status hx_mesh_read(hx_context *context, const char *path, hx_mesh **mesh);

typedef enum {
  HX_CELL_POINT = 0,
  HX_CELL_LINE,
  HX_CELL_TRIANGLE,
  HX_CELL_QUADRILATERAL,
  HX_CELL_TETRAHEDRON,
  HX_CELL_PRISM,
  HX_CELL_HEXAHEDRON
} hx_cell_shape;

// Cells of one shape, which may belong to a group. Their nodes are in Gmsh's order: the corners come first,
// and go round each face, so a hexahedron's are its bottom's and then those above them.
typedef struct {
  hx_cell_shape shape;
  int cell_nodes; // which gives the order; default: the corners
  int64_t count;
  const int32_t *cells; // [count][cell_nodes], host
  int group;            // its number; default: no group, or with a name the next free number
  const char *name;     // of the group, or NULL
} hx_cell_block;

typedef struct {
  int dimension; // of the coordinates; default 3
  int64_t node_count;
  const double *coordinates; // [node][dimension], host
  int block_count;
  const hx_cell_block *blocks; // [block_count]
  int base;                    // of the numbers of nodes, and in messages of cells: 0 or 1
} hx_mesh_arrays;

// Makes a mesh as hx_mesh_read does, and copies what it needs. The cells of the highest dimension are the
// mesh's, in their order, and one that is listed again only joins another group. Those of lower dimensions
// put faces, edges and vertices in groups. Every rank gives the same arrays, of the whole mesh.
HX_API hx_status hx_mesh_from_arrays_sized(hx_context *context, const hx_mesh_arrays *arrays, size_t size,
                                           hx_mesh **mesh);
static inline hx_status hx_mesh_from_arrays(hx_context *context, const hx_mesh_arrays *arrays,
                                            hx_mesh **mesh) {
  return hx_mesh_from_arrays_sized(context, arrays, sizeof *arrays, mesh);
}

// The unit line, square or cube, with elements numbered x fastest. Its sides are the groups 1 to 6, named
// xmin, xmax, ymin, ymax, zmin and zmax.
typedef struct {
  int64_t cells[3]; // per direction; trailing zeros lower the dimension
  int order;        // of the geometry; default 1
  bool periodic[3];
  double warp; // in [0,1]: how far a smooth map that keeps the boundary in place bends the elements
} hx_box_options;

HX_API hx_status hx_mesh_box_sized(hx_context *context, const hx_box_options *options, size_t size,
                                   hx_mesh **mesh);
static inline hx_status hx_mesh_box(hx_context *context, const hx_box_options *options, hx_mesh **mesh) {
  return hx_mesh_box_sized(context, options, sizeof *options, mesh);
}

// Kershaw's sheared cube of cells^3 elements, with a box's groups. 0 < epsilon <= 1, and 1 is the box.
HX_API hx_status hx_mesh_kershaw(hx_context *context, int64_t cells, double epsilon, hx_mesh **mesh);

// Makes a mesh in which each element is halved along every axis, `levels` times over. The geometry, its
// order, the groups and the periodic links stay. Each level makes element e into 2^dimension e + c, where bit
// a of c is the child's end of axis a, and leaves those on e's rank.
HX_API hx_status hx_mesh_refine(hx_mesh *mesh, int levels, hx_mesh **refined);

// Makes a mesh whose geometry interpolates, at Lobatto nodes of this order, a map of the mesh's. The order is
// 1 to 15, or 0 for the mesh's own. The expression gives the new position in the language of forms, as in
// "[x, tanh(2 * y)]". Elements, groups and periodic links stay. A map that tangles the mesh is refused, and
// one that mirrors all of it turns the elements round. Refine first, and the geometry converges to the map.
HX_API hx_status hx_mesh_map(hx_mesh *mesh, const char *expression, int order, hx_mesh **mapped);

typedef struct {
  int64_t elements; // of all ranks
  int dimension;
  int order;                 // of the geometry
  bool periodic;             // whether any nodes are linked
  double lower[3], upper[3]; // the box that bounds the mesh's own nodes
  int64_t pieces;            // that share no node with each other
  int64_t groups;
} hx_mesh_info;

HX_API hx_status hx_mesh_get_info_sized(const hx_mesh *mesh, hx_mesh_info *info, size_t size);
static inline hx_status hx_mesh_get_info(const hx_mesh *mesh, hx_mesh_info *info) {
  return hx_mesh_get_info_sized(mesh, info, sizeof *info);
}

typedef struct {
  const char *name; // or NULL; valid while the mesh lives
  int64_t number;   // or -1
  int64_t size;     // how many elements, faces, edges or vertices it holds, on all ranks
  int dimension;
} hx_mesh_group;

// One of the groups, from index 0 on.
HX_API hx_status hx_mesh_get_group_sized(const hx_mesh *mesh, int64_t index, hx_mesh_group *group,
                                         size_t size);
static inline hx_status hx_mesh_get_group(const hx_mesh *mesh, int64_t index, hx_mesh_group *group) {
  return hx_mesh_get_group_sized(mesh, index, group, sizeof *group);
}

typedef struct {
  int degree; // 1 to 15
  int points; // per direction; default: degree + 2 for Gauss, degree + 1 for Lobatto
  hx_quadrature quadrature;
  hx_gradient_form gradient;
} hx_space_options;

// The continuous Lagrange space on a mesh. Nodes on element surfaces come first, then element interiors.
HX_API hx_status hx_space_create_sized(hx_mesh *mesh, const hx_space_options *options, size_t size,
                                       hx_space **space);
static inline hx_status hx_space_create(hx_mesh *mesh, const hx_space_options *options, hx_space **space) {
  return hx_space_create_sized(mesh, options, sizeof *options, space);
}

HX_END_DECLARATIONS

#endif
