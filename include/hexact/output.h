// Samples a function on a space, or writes it for ParaView. u is a vector of shared nodes with any number of
// components, and the space's basis needs node_positions. docs/files.md has the formats.
//
//     const hx_named_fields fields = {.count = 2, .names = (const char *[]){"velocity", "pressure"},
//                                     .values = (hx_vector *[]){u, p}, .time = &time};
//     hx_space_write_fields(space, "flow.pvd", &fields); // one more step of a series
#ifndef HEXACT_OUTPUT_H
#define HEXACT_OUTPUT_H

#include "common.h"

HX_BEGIN_DECLARATIONS

// Evaluates u and the position at 2 to HX_MAX_POINTS evenly spaced points a direction, from end to end of
// each element. values has u's precision.
HX_API hx_status hx_space_sample(hx_space *space, int points, const hx_vector *u,
                                 hx_vector *coordinates /* [dimension][element][point] */,
                                 hx_vector *values /* [component][element][point] */);

// Writes u, under a name in UTF-8, on Lagrange cells of the space's degree or of the geometry's order,
// whichever is higher. In 2D, two components become a vector of three. A file is replaced whole or not at
// all, and keeps its permissions and the symbolic links to it.
//
// The path ends in ".vtu". On several ranks the call is collective: for "x.vtu", rank N writes "x_N.vtu", and
// the file to open is "x.pvtu".
HX_API hx_status hx_space_write_vtu(hx_space *space, const char *path, const char *name, const hx_vector *u);

// Functions with distinct names, each in either precision.
typedef struct {
  int count;                // 1 to 4,096
  const char *const *names; // [count]
  hx_vector *const *values; // [count]
  hx_space *const *spaces;  // [count], on the same elements; default, for the list or an entry: the call's
  const double *time;       // on the host, or NULL for none
} hx_named_fields;

// The same for several functions in one file, whose cells have the highest of their degrees.
//
// A path that ends in ".pvd" names a series, which gains one step at the given time: step 12 of "x.pvd" is
// "x_000012.vtu". The series first drops any steps at that time or later, so a restarted run just goes on
// writing. It is valid at every moment.
HX_API hx_status hx_space_write_fields_sized(hx_space *space, const char *path, const hx_named_fields *fields,
                                             size_t size);
static inline hx_status hx_space_write_fields(hx_space *space, const char *path,
                                              const hx_named_fields *fields) {
  return hx_space_write_fields_sized(space, path, fields, sizeof *fields);
}

HX_END_DECLARATIONS

#endif
