// Runs the stages of the reader.
#include "mesh/nek/reader.h"

static bool make_cells(hx_nek_file *file, hx_context *context, hx_mesh_builder *b) {
  int32_t *vertices = hx_allocate(&context->report, file->corners.count, sizeof *vertices);
  const int64_t vertex_count = vertices ? hx_nek_join_corners(file, vertices) : 0;
  const bool is_made = vertex_count && hx_nek_make_cells(file, vertices, vertex_count, context, b);
  hx_free(vertices);
  return is_made;
}

hx_mesh *hx_nek_read(hx_context *context, const char *path, FILE *stream) {
  hx_nek_file file = {.source = hx_source_named(&context->report, path)};
  hx_mesh_builder b = {.source = &file.source};
  const bool has_cells = hx_nek_parse(stream, &file) && make_cells(&file, context, &b);
  hx_free(file.corners.at);
  hx_free(file.curves.at);
  b.places = file.places.at;
  char *names =
      has_cells && hx_build_join(&b) && hx_nek_make_seams(&file, &b) ? hx_nek_make_groups(&file, &b) : NULL;
  if (names && hx_build_boundary(&b)) hx_build_warn_of_slits(&b);
  hx_mesh *mesh = hx_build_end(&b);
  hx_free(names);
  hx_free(file.places.at);
  hx_free(file.conditions.at);
  return mesh;
}
