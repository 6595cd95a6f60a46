// Whether facets, flat or curved, lie against each other.
#ifndef HX_MESH_CONTACT_H
#define HX_MESH_CONTACT_H

#include "mesh/patch.h"
#include "mesh/tree.h"

typedef struct {
  hx_patch patch;
  double width;     // the least of its extents and of its cell's thickness
  double margin[2]; // along r and s on [-1,1]: its rim, which is equally wide all round
  double misfit;    // how far it may be from the smooth surface that its nodes lie on
} hx_facet;

// The bounds hold all that can be in contact with it.
hx_facet hx_facet_measure(const hx_geometry *geometry, hx_patch patch, hx_bounds *bounds);

// Whether the two face each other at a point inside both, where their cells overlap, touch, or leave a gap no
// wider than `allowance` and their misfits explain. Facets that only meet at their rims do not.
bool hx_facets_touch(const hx_geometry *geometry, const hx_facet *one, const hx_facet *other,
                     double allowance);

// Whether a position lies over the facet or its rim, at whatever height.
bool hx_facet_is_under(const hx_geometry *geometry, const hx_facet *facet, hx_xyz x);

#endif
