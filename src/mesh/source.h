// Where a mesh comes from, for the messages about it.
#ifndef HX_MESH_SOURCE_H
#define HX_MESH_SOURCE_H

#include "core/runtime/report.h"

#include <stdio.h>

typedef struct {
  hx_report *report;
  char name[324];   // starts every message
  const char *text; // the file, if a place in it is to be given as a line and not as a byte
  int64_t size;     // of the file, which bounds the work on its periodic links
  bool is_arrays;   // of the caller, whose likely slips differ from a mesher's
  bool is_gmsh;     // whether cures should be in Gmsh's words
} hx_source;

// Keeps the end of a long name, so that the rest of a message fits.
hx_source hx_source_named(hx_report *report, const char *name);

// Fails with the cause that errno gives.
void hx_fail_to_read(const hx_source *source);

enum { HX_NOWHERE = -1 };

// Refuses the mesh, with the source's name and the line or byte of `place`. Returns false.
__attribute__((format(printf, 3, 4))) bool hx_refuse_mesh(const hx_source *source, int64_t place,
                                                          const char *format, ...);

#endif
