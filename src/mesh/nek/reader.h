// The reader of Nek5000's .re2 files. records.c lists what a file says; vertices.c joins its corners,
// curves.c shapes its cells, and links.c and groups.c take its boundary records.
#ifndef HX_MESH_NEK_READER_H
#define HX_MESH_NEK_READER_H

#include "mesh/builder.h"

// A curved side, or a boundary condition of one field. Numbers count from 0 here, and from 1 in the file.
typedef struct {
  int64_t place, field;
  int32_t element, side;
  double values[5];
  char code[4]; // without trailing blanks
} hx_nek_record;

typedef struct {
  hx_source source;
  int dimension;
  int64_t elements, fluid_elements; // the fluid's come first
  HX_LIST(int64_t) places;          // [element]
  HX_LIST(hx_xyz) corners;          // [element][corner], in the library's order
  HX_LIST(hx_nek_record) curves;
  HX_LIST(hx_nek_record) conditions; // by ascending field
} hx_nek_file;

// Nek counts corners round the bottom face and then round the top. This turns its count into the library's,
// and back.
static inline int hx_nek_corner(int corner) { return corner ^ (corner >> 1 & 1); }

// Its faces go round in the same way, from s = -1. The bottom and the top follow.
static inline hx_patch hx_nek_face(int dimension, int64_t element, int side) {
  return hx_patch_facet(dimension, element, (const int[]){2, 1, 3, 0, 4, 5}[side]);
}

// Of a patch, in the file's corners.
static inline hx_xyz hx_nek_position(const hx_nek_file *file, hx_patch patch, int corner) {
  return file->corners.at[((int64_t)patch.element << file->dimension) + hx_patch_corner(patch, corner)];
}

// Whether a number of the file is one of 1, 2, .., last.
static inline bool hx_nek_counts_to(double number, int64_t last) {
  return number >= 1 && number <= (double)last && number == floor(number);
}

// Fills a file that has only its source.
bool hx_nek_parse(FILE *stream, hx_nek_file *file);

// Sets vertices[element][corner], and moves each corner to its vertex. Returns their count, or 0.
int64_t hx_nek_join_corners(hx_nek_file *file, int32_t *vertices);

// Begins the mesh, at the order that its curves need, and fills in its coordinates, vertices and tags.
bool hx_nek_make_cells(const hx_nek_file *file, const int32_t *vertices, int64_t vertex_count,
                       hx_context *context, hx_mesh_builder *b);

// Both follow hx_build_join.
bool hx_nek_make_seams(const hx_nek_file *file, hx_mesh_builder *b);
char *hx_nek_make_groups(const hx_nek_file *file, hx_mesh_builder *b); // returns their names, for hx_free

// The mesh, not yet partitioned, or NULL.
hx_mesh *hx_nek_read(hx_context *context, const char *path, FILE *stream);

#endif
