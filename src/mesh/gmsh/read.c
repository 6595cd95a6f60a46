// Runs the stages of the reader.
#include "mesh/gmsh/reader.h"

hx_mesh *hx_gmsh_read(hx_context *context, const char *path) {
  hx_gmsh_reader r = {.report = &context->report, .builder.source = &r.file.scanner.source};
  if (hx_gmsh_parse(r.report, path, &r.file) && hx_gmsh_make_cells(&r, context) && hx_gmsh_make_seams(&r) &&
      hx_gmsh_make_groups(&r) && hx_build_boundary(&r.builder))
    hx_build_warn_of_slits(&r.builder);
  hx_mesh *mesh = hx_build_end(&r.builder);
  hx_gmsh_clear(&r.file);
  hx_free(r.cells.at);
  hx_free(r.vertex_of);
  hx_free(r.vertex_tags.at);
  hx_free(r.places);
  return mesh;
}
