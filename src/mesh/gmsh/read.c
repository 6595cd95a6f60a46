// hx_mesh_read: runs the stages of the reader.
#include "mesh/gmsh/reader.h"

#include "point/shape.h"

#include <locale.h>
#include <string.h>

static void destroy(void *object) {
  hx_stored_mesh *stored = object;
  hx_free(stored->vertices);
  hx_free(stored->coordinates);
  hx_mesh_destroy(object);
}

static void write_vertices(const hx_mesh *mesh, int32_t *vertices) {
  const int64_t count = mesh->info.elements << mesh->info.dimension;
  memcpy(vertices, ((const hx_stored_mesh *)mesh)->vertices, count * sizeof *vertices);
}

static void write_coordinates(const hx_mesh *mesh, double *coordinates) {
  const hx_mesh_info *info = &mesh->info;
  const int64_t count = info->elements * info->dimension * hx_power(info->order + 1, info->dimension);
  memcpy(coordinates, ((const hx_stored_mesh *)mesh)->coordinates, count * sizeof *coordinates);
}

static bool list_boundary(const hx_gmsh_reader *r, hx_mesh *mesh) {
  const int facets = 2 * mesh->info.dimension;
  HX_LIST(hx_patch) boundary = {0};
  for (int64_t f = 0; f < mesh->info.elements * facets; f++)
    if (r->open[f])
      HX_APPEND(r->report, boundary, hx_patch_facet(mesh->info.dimension, f / facets, (int)(f % facets)));
  mesh->boundary = boundary.at;
  mesh->boundary_count = boundary.count;
  return hx_ok(r->report);
}

static hx_mesh *read_mesh(hx_context *context, const char *path) {
  hx_gmsh_reader r = {.report = &context->report,
                      .stored = hx_object_create(context, sizeof(hx_stored_mesh), destroy)};
  if (!r.stored) return NULL;
  hx_mesh *mesh = &r.stored->mesh;
  mesh->spacing = HX_SPACING_UNIFORM;
  mesh->write_vertices = write_vertices;
  mesh->write_coordinates = write_coordinates;
  if (hx_gmsh_parse(r.report, path, &r.file) && hx_gmsh_make_cells(&r) && hx_gmsh_make_seams(&r) &&
      list_boundary(&r, mesh))
    hx_gmsh_make_groups(&r);
  if (hx_ok(r.report)) hx_gmsh_find_slits(&r);
  hx_gmsh_clear(&r.file);
  hx_incidence_clear(&r.incidence);
  hx_free(r.cells.at);
  hx_free(r.vertex_of);
  hx_free(r.open);
  return hx_object_finish(mesh);
}

// The "C" locale, for this thread alone, makes a point the decimal mark whatever the program has set.
static hx_mesh *read_in_c_locale(hx_context *context, const char *path) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) {
    hx_fail(&context->report, HX_ERROR_MEMORY, "out of host memory: cannot make a locale");
    return NULL;
  }
  locale_t callers = uselocale(plain);
  hx_mesh *mesh = read_mesh(context, path);
  uselocale(callers);
  freelocale(plain);
  return mesh;
}

hx_status hx_mesh_read(hx_context *context, const char *path, hx_mesh **mesh) {
  hx_call call;
  if (hx_begin_together(&call, context, __func__) && HX_GIVEN(call.report, path) &&
      HX_GIVEN(call.report, mesh)) {
    hx_mesh *made = read_in_c_locale(context, path);
    if (made && context->transport) hx_mesh_partition(&call, made);
    if (hx_object_finish_together(&call, made)) *mesh = made;
  }
  return hx_end(&call);
}
