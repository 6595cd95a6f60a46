// A space is a restriction, a tensor basis and the geometry of the elements. It serves both precisions.
//
// At a point, J[r][i] = dx_i/dr is the Jacobian, det its determinant and w the quadrature weight. The
// cofactors are C[r][i] = det dr/dx_i.
//
// This gives two lines, of the lengths 1 and 2, to the restriction in restriction.h's example:
//
//     const double ends[] = {0, 1, 1, 3};
//     hx_basis_lagrange(context, &(hx_lagrange_options){.dimension = 1, .nodes = 2}, &basis);
//     hx_space_from_arrays(restriction, basis, &(hx_geometry_options){.coordinates = ends}, &space);
//     hx_vector_create(context, HX_F64, hx_space_points(space), &values);
//     hx_space_geometry(space, HX_MEASURE, values); // w det, whose sum is the whole length, 3
#ifndef HEXACT_SPACE_H
#define HEXACT_SPACE_H

#include "common.h"

HX_BEGIN_DECLARATIONS

typedef enum { HX_SPACING_LOBATTO = 0, HX_SPACING_UNIFORM } hx_spacing;

// Each element is the Lagrange map through (order + 1)^d nodes, x fastest. Its det must be positive.
typedef struct {
  int order;                 // 1 to 15; default 1, the vertices
  hx_spacing spacing;        // of those nodes on [-1,1]
  const double *coordinates; // [dimension][element][node], host; copied
} hx_geometry_options;

// A space for a code that has its own mesh. For one on an hx_mesh, see hx_space_create.
HX_API hx_status hx_space_from_arrays_sized(hx_restriction *restriction, hx_basis *basis,
                                            const hx_geometry_options *geometry, size_t size,
                                            hx_space **space);
static inline hx_status hx_space_from_arrays(hx_restriction *restriction, hx_basis *basis,
                                             const hx_geometry_options *geometry, hx_space **space) {
  return hx_space_from_arrays_sized(restriction, basis, geometry, sizeof *geometry, space);
}

// The space's own references: retain them to keep them longer than the space.
HX_API hx_restriction *hx_space_restriction(const hx_space *space);
HX_API hx_basis *hx_space_basis(const hx_space *space);

HX_API int64_t hx_space_nodes(const hx_space *space);  // the restriction's length
HX_API int64_t hx_space_points(const hx_space *space); // elements * Q^d

// Adds elements of this rank, counted from 0, to the group of that name, which it starts if need be. With
// sides it adds their faces instead: side 2 a + end is at that end of reference axis a, so 0 is r = -1 and 1
// is r = 1.
HX_API hx_status hx_space_add_group(hx_space *space, const char *name, int64_t count,
                                    const int32_t *elements /* [count], host */,
                                    const int32_t *sides /* [count], host, or NULL */);

// Sets marks[node] for the nodes of a group, given by name or number, and leaves the other marks. NULL is the
// boundary: every face that has one element.
HX_API hx_status hx_space_mark(const hx_space *space, const char *group, bool *marks /* [node], host */);

typedef enum {
  HX_NODE_COORDINATES,   // [dimension][node], each from the first element that holds the node
  HX_POINT_COORDINATES,  // [dimension][element][point]
  HX_MEASURE,            // [element][point]: w det
  HX_COFACTORS,          // [r][i][element][point]: C[r][i], so drdx, drdy, drdz, dsdx, ...
  HX_INVERSE_DETERMINANT // [element][point]: 1 / det
} hx_quantity;

// Computes a geometric quantity in the precision of out.
HX_API hx_status hx_space_geometry(hx_space *space, hx_quantity quantity, hx_vector *out);

HX_END_DECLARATIONS

#endif
