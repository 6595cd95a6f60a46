#include "core/element/space.h"
#include "core/element/compose.h"
#include "core/element/face.h"
#include "core/element/tables.h"
#include "core/vector/vector.h"

#include <inttypes.h>
#include <string.h>

static void destroy(void *object) {
  hx_space *space = object;
  for (int precision = HX_F64; precision <= HX_F32; precision++) {
    hx_device_release(space->object.context->device, space->nodal[precision]);
    hx_device_release(space->object.context->device, space->convect[precision]);
    hx_device_release(space->object.context->device, space->positions[precision]);
  }
  hx_groups_release(&space->groups);
  hx_free(space->coordinates);
  hx_free(space->tags);
  hx_release(space->shape);
  hx_release(space->mesh);
  hx_release(space->basis);
  hx_release(space->restriction);
}

hx_space *hx_space_adopt(hx_restriction *restriction, hx_basis *basis, int order, hx_spacing spacing,
                         double *coordinates) {
  hx_space *space = hx_object_create(basis->object.context, sizeof *space, destroy);
  if (!space) {
    hx_free(coordinates);
    return NULL;
  }
  hx_retain(space->restriction = restriction);
  hx_retain(space->basis = basis);
  space->spacing = spacing;
  space->coordinates = coordinates;
  double nodes[HX_MAX_NODES];
  if (spacing == HX_SPACING_UNIFORM) hx_uniform(order + 1, nodes);
  else hx_lobatto(order + 1, nodes, NULL);
  space->shape = hx_basis_make_interpolant(
      basis->object.context,
      (hx_basis_tables){basis->dimension, order + 1, basis->points,
                        .collocated_derivative = basis->tables.collocated_derivative,
                        .point_positions = basis->tables.point_positions, .node_positions = nodes});
  if (space->shape && basis->is_face) hx_basis_become_face(space->shape);
  return hx_object_finish(space);
}

static bool check_parts(hx_report *report, const hx_restriction *restriction, const hx_basis *basis,
                        const hx_geometry_options *geometry) {
  return HX_GIVEN(report, basis) &&
         HX_REQUIRE(report, basis->object.context == restriction->object.context,
                    "basis belongs to another context") &&
         HX_REQUIRE(report, restriction->element_nodes == hx_basis_element_nodes(basis),
                    "the restriction has %" PRId64 " nodes an element, but the basis has %d",
                    restriction->element_nodes, hx_basis_element_nodes(basis)) &&
         HX_REQUIRE(report, basis->tables.weights && basis->tables.point_positions,
                    "the basis needs weights and point_positions") &&
         HX_REQUIRE(report, geometry->order >= 0 && geometry->order < HX_MAX_NODES,
                    "order is %d, not 1 to %d", geometry->order, HX_MAX_NODES - 1) &&
         HX_REQUIRE(report, (unsigned)geometry->spacing <= HX_SPACING_UNIFORM,
                    "spacing is %d, which is no hx_spacing", (int)geometry->spacing) &&
         HX_REQUIRE(report, geometry->coordinates || restriction->elements == 0, "coordinates is NULL");
}

hx_status hx_space_from_arrays_sized(hx_restriction *restriction, hx_basis *basis,
                                     const hx_geometry_options *geometry, size_t size, hx_space **space) {
  hx_call call;
  hx_geometry_options own;
  if (hx_begin_together(&call, hx_either(restriction, basis), __func__) &&
      HX_GIVEN(call.report, restriction) && HX_GIVEN(call.report, space) &&
      hx_read_options(call.report, &own, sizeof own, geometry, size) &&
      check_parts(call.report, restriction, basis, &own)) {
    const int order = own.order ? own.order : 1;
    const int64_t count = basis->dimension * restriction->elements * hx_power(order + 1, basis->dimension);
    double *coordinates = hx_allocate(call.report, count, sizeof *coordinates);
    if (coordinates && own.coordinates)
      memcpy(coordinates, own.coordinates, (size_t)count * sizeof *coordinates);
    hx_space *made =
        hx_object_finish_together(&call, hx_space_adopt(restriction, basis, order, own.spacing, coordinates));
    if (made) *space = made;
  }
  return hx_end(&call);
}

bool hx_check_same_elements(const hx_space *a, const hx_space *b, const char *name) {
  const int64_t elements = a->restriction->elements;
  const int64_t count = a->basis->dimension * elements * hx_basis_element_nodes(a->shape);
  const bool is_same =
      a == b || (a->object.context == b->object.context && a->basis->dimension == b->basis->dimension &&
                 elements == b->restriction->elements && a->shape->nodes == b->shape->nodes &&
                 (!count || memcmp(a->coordinates, b->coordinates, (size_t)count * sizeof(double)) == 0));
  return HX_REQUIRE(&a->object.context->report, is_same, "the space of \"%s\" has other elements", name);
}

hx_restriction *hx_space_restriction(const hx_space *space) { return space ? space->restriction : NULL; }
hx_basis *hx_space_basis(const hx_space *space) { return space ? space->basis : NULL; }
int64_t hx_space_nodes(const hx_space *space) { return space ? space->restriction->length : 0; }

int64_t hx_space_points(const hx_space *space) {
  return space ? space->restriction->elements * hx_basis_element_points(space->basis) : 0;
}

void hx_space_interpolate(const hx_space *space, hx_basis *basis, int components, int64_t stride,
                          const hx_vector *in, void *out) {
  hx_context *context = space->object.context;
  const hx_restriction *restriction = space->restriction;
  const hx_tensor *tensor = hx_basis_tensor(basis, in->precision);
  if (!tensor) return;
  void *local = hx_device_allocate(context->device, components * hx_restriction_entries(restriction),
                                   hx_real_size(in->precision));
  const hx_scratch s = hx_scratch_of(&context->arena, in->precision);
  hx_restriction_run_gather(
      s, restriction, hx_all_elements(restriction),
      (hx_gather_job){
          .component_stride = stride, .components = components, .in = hx_input(in), .out = local});
  hx_basis_job job = hx_packed_basis_job(tensor, components, restriction->elements);
  job.in = local;
  job.out = out;
  hx_run_basis(s, &job);
  hx_device_release(context->device, local);
}
