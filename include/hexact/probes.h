// Probes read a function, and its gradient, at any points of a mesh. For each point x they find, once, the
// element and the r in [-1,1]^d that it maps to x. A value is then that element's polynomial at r.
//
//     const double points[2][2] = {{0.15, 0.2}, {0.25, 0.2}};
//     double found[2];
//     hx_probes_create(space, &(hx_probe_options){.count = 2, .points = *points}, &probes);
//     hx_vector_borrow(context, HX_F64, 2, HX_HOST, found, &values);
//     hx_probes_evaluate(probes, u, values, NULL);
//
// A point belongs to the lowest global element that holds it to within 2^-30 in each reference coordinate.
// Every rank gives the same points and gets all the results, whose bits depend on no partition.
#ifndef HEXACT_PROBES_H
#define HEXACT_PROBES_H

#include "common.h"

HX_BEGIN_DECLARATIONS

typedef struct {
  int64_t count;
  const double *points; // [count][dimension], host
  // A point that no element holds goes to the one whose [-1,1] it oversteps least, if that is by no more than
  // this, as a point on a curved wall may need. At most 0.25; default 1e-6.
  double tolerance;
} hx_probe_options;

// A point outside the mesh is no failure. It leaves a warning for hx_context_next_warning, its element is -1,
// and its results are NaN. The space's basis needs node_positions.
HX_API hx_status hx_probes_create_sized(hx_space *space, const hx_probe_options *options, size_t size,
                                        hx_probes **probes);
static inline hx_status hx_probes_create(hx_space *space, const hx_probe_options *options,
                                         hx_probes **probes) {
  return hx_probes_create_sized(space, options, sizeof *options, probes);
}

// [count], host: each point's global element, or -1. It is valid while the probes live.
HX_API const int64_t *hx_probes_elements(const hx_probes *probes);

// u is a vector of shared nodes with any number of components. The outputs have its precision, and either may
// be NULL.
HX_API hx_status hx_probes_evaluate(hx_probes *probes, const hx_vector *u,
                                    hx_vector *values /* [component][point] */,
                                    hx_vector *gradients /* [component][dimension][point] */);

HX_END_DECLARATIONS

#endif
