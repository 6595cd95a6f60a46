// hx_mesh_map: moves the nodes of a mesh's geometry by an expression of the language of forms.
#include "mesh/derived.h"

#include "core/ranks/rendezvous.h"
#include "form/lower.h"
#include "form/routine.h"
#include "mesh/shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// ---- The expression

static bool require_position(hx_report *report, bool is_one, int dimension) {
  static const char *const examples[] = {"2 * x", "[2 * x, y]", "[2 * x, y, z]"};
  return HX_REQUIRE(report, is_one, "a map of a %dD mesh must give the new position, as %s does", dimension,
                    examples[dimension - 1]);
}

// As "2 * x, y" is.
static bool is_bare_list(const char *text) {
  for (int depth = 0; *text && *text != '#'; text++) {
    if (*text == ',' && depth == 0) return true;
    depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
  }
  return false;
}

// It is read as a form of one statement.
static hx_lowered compile(hx_call *call, const char *expression, int dimension, int order) {
  static const char start[] = "nodes map: ";
  hx_report *report = call->report;
  char *text = hx_call_allocate(call, (int64_t)(sizeof start + strlen(expression)), 1);
  if (!text || !require_position(report, !is_bare_list(expression), dimension)) return (hx_lowered){0};
  stpcpy(stpcpy(text, start), expression);
  hx_script *script = hx_script_parse(
      report, text, (hx_script_options){.dimension = dimension, .degree = order, .prefix = sizeof start - 1});
  if (!script) return (hx_lowered){0};
  const hx_extents shape = script->items[0].shape;
  hx_lowered lowered = {0};
  if (HX_REQUIRE(report, script->statement_count == 1,
                 "a map is one expression, and has no further statements") &&
      require_position(report, shape.rank < 2 && hx_entries(shape) == dimension, dimension) &&
      HX_REQUIRE(report, !script->statements[0].depends_on_element,
                 "a map may depend only on x, y and z, or neighbouring cells would part"))
    lowered = hx_script_lower(report, script,
                              (hx_request){.purpose = HX_FOR_VALUES, .count = 1, .statements = (int[]){0}});
  hx_script_free(script);
  return lowered;
}

static hx_routine make_routine(hx_device *device, const hx_lowered *map) {
  hx_plane_place inputs[3];
  for (int n = 0; n < map->read_count; n++) {
    if (!HX_REQUIRE(device->report, map->reads[n].kind == HX_READ_POSITION,
                    "a map may depend only on x, y and z"))
      return (hx_routine){0};
    inputs[n] = (hx_plane_place){0, map->reads[n].component};
  }
  return hx_routine_make(device, map->program, inputs, map->write_count,
                         (hx_plane_place[]){{1, 0}, {1, 1}, {1, 2}});
}

// Refuses a position that is not finite. The device's array is [dimension][node].
static void check_moved(hx_device *device, const hx_geometry *geometry, int64_t first, int64_t count,
                        const double *before, int64_t stride) {
  for (int64_t i = 0; i < count && hx_ok(device->report); i++) {
    const hx_xyz x = hx_geometry_node(geometry, first + i);
    if (isfinite(x.at[0]) && isfinite(x.at[1]) && isfinite(x.at[2])) continue;
    double at[3] = {0};
    for (int a = 0; a < geometry->dimension; a++)
      hx_device_copy(device, HX_TO_HOST, &at[a], before + a * stride + i, sizeof *at);
    hx_fail(device->report, HX_ERROR_MESH, "the map is not finite at (%g, %g, %g)", at[0], at[1], at[2]);
  }
}

// In batches, on the context's back end.
static void move_nodes(hx_device *device, const hx_lowered *map, hx_mesh_builder *b) {
  enum { BATCH_NODES = 1 << 18 };
  const hx_geometry *geometry = &b->mesh->geometry;
  const int d = geometry->dimension, nodes = hx_power(geometry->order + 1, d);
  const int64_t plane = geometry->elements * nodes,
                batch = plane < BATCH_NODES ? plane : BATCH_NODES / nodes * nodes;
  hx_routine routine = make_routine(device, map);
  double *in = plane ? hx_device_allocate(device, 2 * d * batch, sizeof *in) : NULL;
  for (int64_t first = 0; in && first < plane && hx_ok(device->report); first += batch) {
    const int64_t count = plane - first < batch ? plane - first : batch;
    double *out = in + d * batch, *x = b->coordinates + first;
    for (int a = 0; a < d; a++)
      hx_device_copy(device, HX_TO_DEVICE, in + a * batch, x + a * plane, count * sizeof *x);
    HX_RUN(device, HX_F64, program,
           &(hx_program_job){.code = routine.code,
                             .elements = count / nodes,
                             .points = nodes,
                             .arrays = {{in, batch, nodes, 1}, {out, batch, nodes, 1}}});
    for (int a = 0; a < d; a++)
      hx_device_copy(device, HX_TO_HOST, x + a * plane, out + a * batch, count * sizeof *x);
    check_moved(device, geometry, first, count, in, batch);
  }
  hx_device_release(device, in);
  hx_routine_release(device, &routine);
}

// ---- Tangles

static void refuse_tangle(hx_report *report, const hx_mesh *mesh, int64_t e, const char *what) {
  const int d = mesh->info.dimension;
  const hx_xyz x = hx_patch_position(&mesh->geometry, hx_patch_spanning(e, 0, (1 << d) - 1), 0);
  hx_fail(report, HX_ERROR_MESH, "the map tangles element %" PRId64 ", which it takes to (%g, %g, %g): %s",
          mesh->tags ? mesh->tags[e] : hx_mesh_global_element(mesh, e), x.at[0], x.at[1], x.at[2], what);
}

// Collective. A map may mirror all elements, which are then turned round, but not just some.
static void orient(hx_call *call, hx_mesh_builder *b, const hx_mesh *parent) {
  const hx_mesh *mesh = b->mesh;
  const double rounding = 1e-13; // what sin(pi) may leave of a flat element
  int8_t *signs = hx_shape_signs(call->context, &mesh->geometry, mesh->spacing, rounding);
  int64_t first[3] = {-1, -1, -1}; // [1 + sign]
  for (int64_t e = mesh->info.elements - 1; signs && e >= 0; e--)
    if (hx_mesh_holds(parent, e)) first[1 + signs[e]] = e;
  hx_free(signs);
  if (first[1] >= 0)
    refuse_tangle(call->report, mesh, first[1],
                  "its Jacobian changes sign or vanishes. If the map itself is one to one, refine the mesh "
                  "first, or choose another order");
  const bool keeps_some = hx_count_together(call, first[2] >= 0);
  const bool mirrors_some = hx_count_together(call, first[0] >= 0);
  if (keeps_some && first[0] >= 0)
    refuse_tangle(call->report, mesh, first[0], "it is mirrored and others are not, so the mesh is folded");
  if (mirrors_some && hx_ok(call->report)) hx_derive_mirror(b);
}

// ---- Periodic links

// The mean square distance of a patch's nodes from their middle, which no rigid motion changes.
static double spread_of(const hx_geometry *geometry, hx_patch patch) {
  const hx_walk walk = hx_patch_walk(patch, geometry->dimension, geometry->order, true);
  const hx_xyz first = hx_patch_position(geometry, patch, 0), middle = hx_patch_middle(geometry, patch);
  double sum = 0;
  for (int j = 0; j < walk.count[1]; j++)
    for (int i = 0; i < walk.count[0]; i++) {
      const hx_xyz x = hx_geometry_node(geometry, hx_walk_at(&walk, i, j, 0));
      const hx_xyz arm = hx_xyz_minus(hx_xyz_minus(x, first), middle);
      sum += hx_xyz_dot(arm, arm);
    }
  return sum / (walk.count[0] * walk.count[1]);
}

static bool differ(double spread, double other) { return fabs(spread - other) > 1e-3 * (spread + other); }

// Collective. The two sides of a box may be on two ranks, where only the names of their nodes link them.
static bool sides_differ_across_ranks(hx_call *call, const hx_mesh *mesh) {
  typedef struct {
    int32_t rank, facet;
    double spread;
  } letter;
  const int64_t count = hx_mesh_count_group_patches(mesh);
  const hx_patch *facets = mesh->group_patches;
  int64_t *names = hx_call_allocate(call, count, sizeof *names);
  if (!names) return false;
  for (int64_t f = 0; f < count; f++) {
    int middle[3];
    for (int a = 0; a < 3; a++)
      middle[a] = hx_patch_axes(facets[f]) >> a & 1 ? 1 : 2 * (facets[f].origin >> a & 1);
    names[f] = mesh->name_node(mesh, 2, facets[f].element, middle);
  }
  const hx_mail links = hx_rendezvous(call, count, names),
                sent = hx_mail_make(call, links.count, sizeof(letter));
  for (int64_t i = 0; i < sent.count; i++) {
    const hx_link link = ((const hx_link *)links.items)[i];
    ((letter *)sent.items)[i] =
        (letter){link.other_rank, link.other_index, spread_of(&mesh->geometry, facets[link.index])};
  }
  const hx_mail arrived = hx_route(call, sent);
  for (int64_t i = 0; i < arrived.count; i++) {
    const letter *other = (const letter *)arrived.items + i;
    if (differ(other->spread, spread_of(&mesh->geometry, facets[other->facet]))) return true;
  }
  return false;
}

// Collective. Such a link may be meant, as it is for a solution that is similar to itself.
static void warn_of_unlike_sides(hx_call *call, const hx_mesh *mesh) {
  bool are_unlike = mesh->name_node && sides_differ_across_ranks(call, mesh);
  for (int64_t s = 0; s < mesh->seam_count && !are_unlike; s++)
    are_unlike = differ(spread_of(&mesh->geometry, mesh->seams[s].side[0]),
                        spread_of(&mesh->geometry, mesh->seams[s].side[1]));
  if (hx_count_together(call, are_unlike))
    hx_warn(
        call->context,
        "after the map, the two sides of a periodic link differ in shape. Their nodes are still one. Unless "
        "that is meant, use a map under which one side is a translation or a rotation of the other");
}

static hx_mesh *map_mesh(hx_call *call, const hx_mesh *parent, const char *expression, int order) {
  const hx_source source = hx_source_named(call->report, "the mapped mesh");
  const hx_descent descent = {.order = order, .spacing = HX_SPACING_LOBATTO};
  hx_mesh_builder b = {.source = &source};
  hx_lowered map = compile(call, expression, parent->info.dimension, order);
  if (map.program && hx_derive_begin(&b, parent, descent)) {
    parent->write_vertices(parent, b.vertices);
    b.mesh->vertex_count = parent->vertex_count;
    move_nodes(call->context->device, &map, &b);
    if (hx_ok(call->report)) orient(call, &b, parent);
  }
  hx_lowered_clear(&map);
  hx_mesh *mesh = hx_derive_end(&b, parent, descent);
  if (mesh && mesh->info.periodic) warn_of_unlike_sides(call, mesh);
  return hx_object_finish_together(call, mesh);
}

hx_status hx_mesh_map(hx_mesh *mesh, const char *expression, int order, hx_mesh **mapped) {
  hx_call call;
  if (hx_begin_together(&call, mesh, __func__) && HX_GIVEN(call.report, expression) &&
      HX_GIVEN(call.report, mapped) &&
      HX_REQUIRE(call.report, order >= 0 && order < HX_MAX_NODES,
                 "order is %d, and must be 1 to %d, or 0 for the mesh's own", order, HX_MAX_NODES - 1)) {
    hx_mesh *made = map_mesh(&call, mesh, expression, order ? order : mesh->info.order);
    if (made) *mapped = made;
  }
  return hx_end(&call);
}
