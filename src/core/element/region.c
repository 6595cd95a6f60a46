// Lists a region's members, and gives them the restrictions and bases of spaces.
#include "core/element/region.h"
#include "core/element/face.h"

#include <inttypes.h>

typedef struct hx_region_field {
  struct hx_region_field *next;
  hx_space *space;
  hx_restriction *restriction;
  hx_basis *basis;
} region_field;

static void destroy(void *object) {
  hx_region *region = object;
  hx_device *device = region->object.context->device;
  for (region_field *field = region->fields, *next; field; field = next) {
    next = field->next;
    hx_release(field->restriction);
    hx_release(field->basis);
    hx_release(field->space);
    hx_free(field);
  }
  for (int n = 0; n < 2; n++) {
    hx_device_release(device, region->offsets[n]);
    hx_device_release(device, region->normals[n]);
    hx_device_release(device, region->element_jacobians[n]);
  }
  hx_free(region->elements);
  hx_free(region->sides);
  hx_release(region->members);
  hx_release(region->space);
}

// Where a member's nodes are, in its order, in an array [element][node] of n nodes a direction.
static void list_nodes(const hx_region *region, int64_t member, int n, int64_t *slots) {
  const int d = region->space->basis->dimension;
  const int64_t element = hx_region_element(region, member);
  const hx_patch frame = region->sides ? hx_face_frame(d, element, region->sides[member])
                                       : hx_patch_spanning(element, 0, (1 << d) - 1);
  const hx_walk walk = hx_patch_walk(frame, d, n - 1, true);
  for (int l = 0; l < hx_power(n, d); l++) slots[l] = hx_walk_at(&walk, l % n, l / n % n, l / n / n);
}

// ---- Restrictions and bases

// A member's global number is 8 element + side, which orders the sums.
static hx_restriction *restrict_to_members(const hx_region *region, const hx_space *space) {
  hx_call *call = region->object.context->call;
  hx_restriction *whole = space->restriction;
  const int64_t nodes = whole->element_nodes;
  if (!HX_REQUIRE(call->report, !hx_restriction_is_oriented(whole),
                  "a restriction with signs or tridiagonal serves only all cells, not groups"))
    return NULL;
  int32_t *offsets = hx_call_allocate(call, region->count * nodes, sizeof *offsets);
  int64_t *numbers = hx_call_allocate(call, region->count, sizeof *numbers);
  int64_t *slots = hx_call_allocate(call, nodes, sizeof *slots);
  if (!offsets || !numbers || !slots) return NULL;
  for (int64_t m = 0; m < region->count; m++) {
    const int64_t element = hx_global_element(whole, region->elements[m]);
    if (!HX_REQUIRE(call->report, element <= INT64_MAX / 8,
                    "groups need global elements below 2^60, not %" PRId64, element))
      return NULL;
    numbers[m] = 8 * element + (region->sides ? region->sides[m] : 0);
    list_nodes(region, m, space->basis->nodes, slots);
    for (int64_t l = 0; l < nodes; l++) offsets[m * nodes + l] = whole->offsets[slots[l]];
  }
  return hx_restriction_make_part(whole, &(hx_numbering){.elements = region->count,
                                                         .element_nodes = nodes,
                                                         .offsets = offsets,
                                                         .global_elements = numbers});
}

static region_field *field_of(hx_region *region, hx_space *space) {
  region_field **field = &region->fields;
  while (*field && (*field)->space != space) field = &(*field)->next;
  if (!*field) {
    *field = hx_allocate(&region->object.context->report, 1, sizeof **field);
    if (*field) hx_retain((*field)->space = space);
  }
  return hx_ok(&region->object.context->report) ? *field : NULL;
}

hx_restriction *hx_region_restriction(hx_region *region, hx_space *space) {
  if (!region->elements) return space->restriction;
  region_field *field = field_of(region, space);
  if (field && !field->restriction)
    field->restriction =
        hx_object_finish_together(region->object.context->call, restrict_to_members(region, space));
  return field ? field->restriction : NULL;
}

hx_basis *hx_region_basis(hx_region *region, hx_space *space) {
  if (region->kind == HX_REGION_CELLS) return space->basis;
  const hx_basis *own = region->space->basis;
  region_field *field = field_of(region, space);
  if (field && !field->basis && hx_basis_check_positions(own) && hx_basis_check_positions(space->basis))
    field->basis = region->kind == HX_REGION_FACES
                       ? hx_basis_make_face(space->basis)
                       : hx_basis_redirect(space->basis, own->nodes, own->tables.node_positions);
  return field ? field->basis : NULL;
}

// ---- Construction

static hx_space *make_space_of_members(hx_region *region) {
  hx_call *call = region->object.context->call;
  hx_space *space = region->space;
  hx_restriction *restriction = hx_region_restriction(region, space);
  hx_basis *basis = hx_region_basis(region, space);
  if (!restriction || !basis) return NULL;
  const int64_t d = basis->dimension, nodes = hx_basis_element_nodes(space->shape);
  int64_t *slots = hx_call_allocate(call, nodes, sizeof *slots);
  double *coordinates =
      slots ? hx_allocate(call->report, d * region->count * nodes, sizeof *coordinates) : NULL;
  for (int64_t m = 0; coordinates && m < region->count; m++) {
    list_nodes(region, m, space->shape->nodes, slots);
    for (int i = 0; i < d; i++)
      for (int64_t l = 0; l < nodes; l++)
        coordinates[(i * region->count + m) * nodes + l] =
            space->coordinates[i * space->restriction->elements * nodes + slots[l]];
  }
  return hx_space_adopt(restriction, basis, space->shape->nodes - 1, space->spacing, coordinates);
}

static void list_members(hx_region *region, const hx_place *place) {
  hx_call *call = region->object.context->call;
  const bool is_faces = region->kind == HX_REGION_FACES;
  const int sides = is_faces ? 2 * region->space->basis->dimension : 1;
  const int64_t candidates = region->space->restriction->elements * sides;
  bool *marks = hx_call_allocate(call, candidates, sizeof *marks);
  if (!marks) return;
  if (is_faces) region->has_inner_faces = hx_place_mark_faces(region->space, place, marks);
  else hx_union_mark_cells(region->space, place->on, marks);
  region->count = 0;
  for (int64_t i = 0; i < candidates; i++) region->count += marks[i];
  region->elements = hx_allocate(call->report, region->count, sizeof *region->elements);
  if (is_faces) region->sides = hx_allocate(call->report, region->count, sizeof *region->sides);
  for (int64_t i = 0, m = 0; region->elements && i < candidates; i++) {
    if (!marks[i]) continue;
    if (region->sides) region->sides[m] = (uint8_t)(i % sides);
    region->elements[m++] = (int32_t)(i / sides);
  }
}

static hx_region *make(hx_space *space, hx_region_kind kind, const hx_place *place) {
  hx_region *region = hx_object_create(space->object.context, sizeof *region, destroy);
  if (!region) return NULL;
  hx_retain(region->space = space);
  region->kind = kind;
  region->count = space->restriction->elements;
  if (place->on.count) list_members(region, place);
  if (kind == HX_REGION_CELLS && !place->on.count) hx_retain(region->members = space);
  else if (hx_ok(&space->object.context->report)) region->members = make_space_of_members(region);
  if (region->members) region->points = hx_basis_element_points(region->members->basis);
  return hx_object_finish(region);
}

hx_region *hx_region_make(hx_space *space, const hx_place *place) {
  const int d = space->basis->dimension, dimension = hx_place_dimension(space, place);
  if (dimension < 0 ||
      !HX_REQUIRE(&space->object.context->report, dimension >= d - 1,
                  "this group holds %s, which only `fix` takes", dimension ? "edges" : "points"))
    return NULL;
  return make(space, dimension == d ? HX_REGION_CELLS : HX_REGION_FACES, place);
}

hx_region *hx_region_at_nodes(hx_space *space) { return make(space, HX_REGION_NODES, &(hx_place){0}); }
