// The continuous space on a mesh.
#include "mesh/mesh.h"

#include "core/element/space.h"

#include <string.h>

static hx_restriction *make_restriction(const hx_mesh *mesh, int degree) {
  hx_call *call = mesh->object.context->call;
  hx_numbering numbering;
  if (call->context->transport)
    return hx_mesh_number_share(call, mesh, degree, &numbering)
               ? hx_restriction_make_shared(call, &numbering, (hx_restriction_options){0})
               : NULL;
  int32_t *offsets = hx_mesh_number(mesh, degree);
  const int nodes = hx_power(degree + 1, mesh->info.dimension);
  return offsets ? hx_restriction_adopt(call->context, mesh->info.elements, nodes, offsets) : NULL;
}

// [dimension][element][node] of this rank's elements, for hx_free.
static double *make_coordinates(const hx_mesh *mesh) {
  hx_context *context = mesh->object.context;
  const hx_mesh_share *share = &mesh->share;
  const int64_t d = mesh->info.dimension, nodes = hx_power(mesh->info.order + 1, mesh->info.dimension);
  double *whole = hx_allocate(&context->report, d * mesh->info.elements * nodes, sizeof *whole);
  if (whole) mesh->write_coordinates(mesh, whole);
  if (!whole || !context->transport) return whole;
  double *held = hx_allocate(&context->report, d * share->count * nodes, sizeof *held);
  for (int64_t n = 0; held && n < d * share->count; n++)
    memcpy(held + n * nodes,
           whole + (n / share->count * mesh->info.elements + share->elements[n % share->count]) * nodes,
           nodes * sizeof *held);
  hx_free(whole);
  return held;
}

// [element] of this rank's, for hx_free.
static int64_t *copy_tags(const hx_mesh *mesh, int64_t elements) {
  int64_t *tags = hx_allocate(&mesh->object.context->report, elements, sizeof *tags);
  for (int64_t e = 0; tags && e < elements; e++)
    tags[e] = mesh->tags[mesh->share.elements ? mesh->share.elements[e] : e];
  return tags;
}

static hx_groups lend_groups(const hx_mesh *mesh) {
  hx_group_run *runs = hx_allocate(&mesh->object.context->report, mesh->group_count, sizeof *runs);
  if (!runs) return (hx_groups){0};
  for (int64_t g = 0; g < mesh->group_count; g++) runs[g] = mesh->groups[g];
  return (hx_groups){.runs = runs,
                     .count = mesh->group_count,
                     .boundary = {.patches = mesh->boundary, .count = mesh->boundary_count},
                     .places = mesh->share.places};
}

static hx_space *make_space(hx_mesh *mesh, const hx_space_options *options) {
  hx_context *context = mesh->object.context;
  const hx_mesh_info *info = &mesh->info;
  const hx_lagrange_options lagrange = {.dimension = info->dimension,
                                        .nodes = options->degree + 1,
                                        .points = options->points,
                                        .quadrature = options->quadrature,
                                        .gradient = options->gradient};
  hx_basis *basis = hx_basis_make_lagrange(context, &lagrange);
  hx_restriction *restriction = basis ? make_restriction(mesh, options->degree) : NULL;
  double *coordinates = restriction ? make_coordinates(mesh) : NULL;
  hx_space *space =
      coordinates ? hx_space_adopt(restriction, basis, info->order, mesh->spacing, coordinates) : NULL;
  if (space) {
    hx_retain(mesh);
    space->mesh = mesh;
    space->groups = lend_groups(mesh);
    if (mesh->tags) space->tags = copy_tags(mesh, restriction->elements);
  }
  hx_release(restriction);
  hx_release(basis);
  return space;
}

hx_status hx_space_create_sized(hx_mesh *mesh, const hx_space_options *options, size_t size,
                                hx_space **space) {
  hx_call call;
  hx_space_options own;
  if (hx_begin_together(&call, mesh, __func__) && HX_GIVEN(call.report, space) &&
      hx_read_options(call.report, &own, sizeof own, options, size) &&
      HX_REQUIRE(call.report, own.degree >= 1 && own.degree < HX_MAX_NODES,
                 "degree is %d, and must be 1 to %d", own.degree, HX_MAX_NODES - 1) &&
      hx_mesh_check_size(call.report, (double)mesh->info.elements, mesh->info.dimension, mesh->info.order,
                         own.degree)) {
    hx_space *made = hx_object_finish_together(&call, make_space(mesh, &own));
    if (made) *space = made;
  }
  return hx_end(&call);
}
