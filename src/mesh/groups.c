// Finds a physical group by its name or number, and marks its nodes.
#include "mesh/mesh.h"

#include "core/space.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void mark_patches(const hx_space *space, const hx_patch *patches, int64_t count, bool *marks) {
  const int32_t *offsets = space->restriction->offsets;
  for (int64_t p = 0; p < count; p++) {
    hx_patch patch = patches[p];
    if (space->mesh->share.places) patch.element = space->mesh->share.places[patch.element];
    if (patch.element < 0) continue;
    const hx_walk walk = hx_patch_walk(patch, space->basis->dimension, space->basis->nodes - 1, true);
    for (int k = 0; k < walk.count[2]; k++)
      for (int j = 0; j < walk.count[1]; j++)
        for (int i = 0; i < walk.count[0]; i++) marks[offsets[hx_walk_at(&walk, i, j, k)]] = true;
  }
}

// How well a group answers to a word, or 0 if it does not. A name beats a number. Then, since Gmsh numbers
// each dimension apart and marks are mostly for boundaries, facets come first, then lower dimensions, then
// cells.
static int rank(const hx_mesh *mesh, const hx_group *group, const char *word) {
  const int by_dimension = group->dimension < mesh->info.dimension ? 2 + group->dimension : 1;
  if (group->name && !strcmp(group->name, word)) return 8 + by_dimension;
  char number[24];
  snprintf(number, sizeof number, "%" PRId64, group->number);
  return strcmp(number, word) ? 0 : by_dimension;
}

static void refuse_unknown(hx_report *report, const hx_mesh *mesh, const char *word) {
  static const char *const kinds[] = {"points", "curves", "surfaces", "volumes"};
  char list[768] = "no groups";
  size_t used = 0;
  for (int64_t g = 0; g < mesh->group_count && used < sizeof list; g++) {
    const hx_group *group = &mesh->groups[g];
    if (g && group->dimension == group[-1].dimension && group->number == group[-1].number) continue;
    const char *quote = group->name ? "\"" : "";
    used += (size_t)snprintf(list + used, sizeof list - used, "%s%" PRId64 " %s%s%s%s(%s)", g ? ", " : "",
                             group->number, quote, group->name ? group->name : "", quote,
                             group->name ? " " : "", kinds[group->dimension]);
  }
  hx_fail(report, HX_ERROR_ARGUMENT, "unknown group \"%.128s\": the mesh has %s%s", word, list,
          used >= sizeof list ? "..." : "");
}

static void mark_group(hx_report *report, const hx_space *space, const char *word, bool *marks) {
  const hx_mesh *mesh = space->mesh;
  int best = 0;
  for (int64_t g = 0; g < mesh->group_count; g++) {
    const int its = rank(mesh, &mesh->groups[g], word);
    if (its > best) best = its;
  }
  if (!best) {
    refuse_unknown(report, mesh, word);
    return;
  }
  int64_t marked = 0;
  for (int64_t g = 0; g < mesh->group_count; g++) {
    const hx_group *group = &mesh->groups[g];
    if (rank(mesh, group, word) != best) continue;
    mark_patches(space, group->patches, group->count, marks);
    marked += group->count;
  }
  if (!hx_count_together(space->object.context->call, (uint64_t)marked))
    hx_fail(report, HX_ERROR_ARGUMENT, "group \"%.128s\" holds no cell, and no face, edge or vertex of one",
            word);
}

// A node may lie on a patch that only another rank's element has.
static void share_marks(hx_call *call, const hx_restriction *restriction, bool *marks) {
  const hx_sharing *sharing = restriction->sharing;
  double *exported = hx_call_allocate(call, sharing->exchange.own, sizeof *exported);
  for (int64_t i = 0; exported && i < sharing->exchange.own; i++)
    exported[i] = marks[restriction->offsets[sharing->exports[i]]];
  const double *sums = hx_joints_sum(call, sharing, exported);
  for (int64_t row = 0; sums && row < sharing->exchange.map.rows; row++)
    marks[sharing->joints[row]] = sums[row] > 0;
}

hx_status hx_space_mark(const hx_space *space, const char *group, bool *marks) {
  hx_call call;
  if (hx_begin_together(&call, space, __func__) && HX_GIVEN(call.report, marks) &&
      HX_REQUIRE(call.report, space->mesh, "space has no mesh: it does not come from hx_space_create")) {
    if (group) mark_group(call.report, space, group, marks);
    else mark_patches(space, space->mesh->boundary, space->mesh->boundary_count, marks);
    if (space->restriction->sharing) share_marks(&call, space->restriction, marks);
  }
  return hx_end(&call);
}
