// A picture of a solution: section.c finds its values at the pixels, and picture.c draws them.
#ifndef HEXACT_CLI_PICTURE_H
#define HEXACT_CLI_PICTURE_H

#include "cli.h"

typedef struct {
  int width, height;
  double *values; // [row][column], from the top; -Inf outside the mesh. Free it
} section;

// The first component on a 2D mesh or, in 3D, on the plane that halves the bounding box's shortest side. The
// first rank gets all of it.
section take_section(hx_context *context, const hx_mesh_info *box, hx_space *space, hx_vector *u);

// With a colour bar. It exits if the file cannot be written.
void write_picture(const section *s, const char *path);

#endif
