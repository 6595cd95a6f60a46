// A checkpoint is the state of a simulation in one HDF5 file, by global element and local node. A run that
// reads it goes on with the bits of an unbroken one, on any back end and any number of ranks. docs/files.md
// has the format.
//
//     const hx_checkpoint_item state[] = {{.name = "velocity", .at_nodes = u},
//                                         {.name = "time", .scalar = &time},
//                                         {.name = "pressure solver", .solver = solver}};
//     if (is_restart) hx_checkpoint_read(space, "flow.h5", 3, state);
//     // Take some steps, and then:
//     hx_checkpoint_write(space, "flow.h5", 3, state);
//
// In a build without HDF5, both calls fail with HX_ERROR_FILE.
#ifndef HEXACT_CHECKPOINT_H
#define HEXACT_CHECKPOINT_H

#include "common.h"

HX_BEGIN_DECLARATIONS

// A name, and exactly one of the next five.
typedef struct {
  const char *name;       // distinct, in UTF-8, with no "/" and no leading "."
  hx_vector *at_nodes;    // [component][node]
  hx_vector *at_points;   // [component][element][point]
  hx_vector *per_element; // [component][element]
  double *scalar;         // on the host; that of rank 0 is written
  hx_solver *solver;      // its earlier solutions
  hx_space *space;        // of a vector, on the same elements; default: the call's
} hx_checkpoint_item;

// Replaces the file whole or not at all, so a kill or a full disk leaves the last one. Only rank 0 opens it.
HX_API hx_status hx_checkpoint_write_sized(hx_space *space, const char *path, int count,
                                           const hx_checkpoint_item *items /* [count] */, size_t size);
static inline hx_status hx_checkpoint_write(hx_space *space, const char *path, int count,
                                            const hx_checkpoint_item *items /* [count] */) {
  return hx_checkpoint_write_sized(space, path, count, items, sizeof *items);
}

// Fills the items, which may be any of the file's. A file that is damaged, or whose mesh, degree, components
// or precision differ, is refused with HX_ERROR_FILE, and every item stays as it was.
HX_API hx_status hx_checkpoint_read_sized(hx_space *space, const char *path, int count,
                                          const hx_checkpoint_item *items /* [count] */, size_t size);
static inline hx_status hx_checkpoint_read(hx_space *space, const char *path, int count,
                                           const hx_checkpoint_item *items /* [count] */) {
  return hx_checkpoint_read_sized(space, path, count, items, sizeof *items);
}

HX_END_DECLARATIONS

#endif
