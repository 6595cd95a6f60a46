// Finds a physical group by its name or number, and marks its nodes.
#include "mesh/mesh.h"

#include "core/element/space.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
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

// A name or a number that a run of a group answers to.
typedef struct hx_word {
  const hx_group *group;
  int rank;
  char digits[12]; // "" for its name
} group_word;

static const char *text_of(const group_word *word) {
  return *word->digits ? word->digits : word->group->name;
}

// By text, and then the best first.
static int compare_words(const void *left, const void *right) {
  const group_word *a = left, *b = right;
  const int order = text_of(a) == text_of(b) ? 0 : strcmp(text_of(a), text_of(b));
  return order ? order : b->rank - a->rank;
}

// A name beats a number. Then, since Gmsh numbers each dimension apart and marks are mostly for boundaries,
// facets come first, then lower dimensions, then cells.
void hx_mesh_index_groups(hx_report *report, hx_mesh *mesh) {
  mesh->words = hx_allocate(report, 2 * mesh->group_count, sizeof *mesh->words);
  if (!mesh->words) return;
  for (const hx_group *group = mesh->groups; group < mesh->groups + mesh->group_count; group++) {
    const int rank = group->dimension < mesh->info.dimension ? 2 + group->dimension : 1;
    if (group->name) mesh->words[mesh->word_count++] = (group_word){.group = group, .rank = 8 + rank};
    group_word *number = &mesh->words[mesh->word_count++];
    *number = (group_word){.group = group, .rank = rank};
    snprintf(number->digits, sizeof number->digits, "%" PRIu32, (uint32_t)group->number);
  }
  qsort(mesh->words, (size_t)mesh->word_count, sizeof *mesh->words, compare_words);
}

// The best answer to a word, or NULL.
static const group_word *find_word(const hx_mesh *mesh, const char *word) {
  int64_t first = 0;
  for (int64_t end = mesh->word_count; first < end;) {
    const int64_t middle = first + (end - first) / 2;
    if (strcmp(text_of(&mesh->words[middle]), word) < 0) first = middle + 1;
    else end = middle;
  }
  return first < mesh->word_count && !strcmp(text_of(&mesh->words[first]), word) ? &mesh->words[first] : NULL;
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
  const group_word *best = find_word(mesh, word);
  if (!best) {
    refuse_unknown(report, mesh, word);
    return;
  }
  int64_t marked = 0;
  for (const group_word *w = best; w < mesh->words + mesh->word_count && !compare_words(w, best); w++) {
    mark_patches(space, w->group->patches, w->group->count, marks);
    marked += w->group->count;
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
