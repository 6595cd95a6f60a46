#include "core/element/facets.h"
#include "core/element/space.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void hx_groups_release(hx_groups *groups) {
  for (const hx_group_run *run = groups->runs; run && run < groups->runs + groups->count; run++)
    if (run->is_added) hx_free((void *)run->patches); // its name follows them
  hx_free(groups->runs);
  hx_free(groups->words);
  hx_free(groups->neighbours);
}

// ---- Finding a group

static const char *const kinds[] = {"points", "curves", "surfaces", "volumes"};

// A name or a number that a run of a group answers to.
struct hx_word {
  const hx_group_run *group;
  int rank;
  char digits[12]; // "" for its name
};

static const char *text_of(const hx_word *word) { return *word->digits ? word->digits : word->group->name; }

// By text, and then the best first.
static int compare_words(const void *left, const void *right) {
  const hx_word *a = left, *b = right;
  const int order = text_of(a) == text_of(b) ? 0 : strcmp(text_of(a), text_of(b));
  return order ? order : b->rank - a->rank;
}

// A name beats a number. Then, since Gmsh numbers each dimension apart and marks are mostly for boundaries,
// facets come first, then lower dimensions, then cells.
static bool index_words(hx_space *space) {
  hx_groups *groups = &space->groups;
  hx_word *next = groups->words =
      hx_allocate(&space->object.context->report, 2 * groups->count, sizeof *next);
  if (!next) return false;
  for (int64_t g = 0; g < groups->count; g++) {
    const hx_group_run *group = &groups->runs[g];
    const int rank = group->dimension < space->basis->dimension ? 2 + group->dimension : 1;
    if (group->name) *next++ = (hx_word){.group = group, .rank = 8 + rank};
    if (group->number == HX_NO_NUMBER) continue;
    *next = (hx_word){.group = group, .rank = rank};
    snprintf(next->digits, sizeof next->digits, "%" PRIu32, (uint32_t)group->number);
    next++;
  }
  groups->word_count = next - groups->words;
  qsort(groups->words, (size_t)groups->word_count, sizeof *next, compare_words);
  return true;
}

static void refuse_unknown(hx_report *report, const hx_groups *groups, const char *word) {
  char list[768] = "no groups";
  size_t used = 0;
  for (int64_t g = 0; g < groups->count && used < sizeof list; g++) {
    const hx_group_run *run = &groups->runs[g];
    char number[24] = "", entry[sizeof list];
    if (run->number != HX_NO_NUMBER) snprintf(number, sizeof number, "%" PRId64 " ", run->number);
    snprintf(entry, sizeof entry, "%s%s%s%s(%s)", number, run->name ? "\"" : "", run->name ? run->name : "",
             run->name ? "\" " : "", kinds[run->dimension]);
    const bool is_listed = run->is_added ? strstr(list, entry) != NULL : g && hx_run_continues(run);
    if (!is_listed) used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", g ? ", " : "", entry);
  }
  hx_fail(report, HX_ERROR_ARGUMENT, "unknown group \"%.128s\": the mesh has %s%s", word, list,
          used >= sizeof list ? "..." : "");
}

static bool answers(const hx_groups *groups, const hx_word *word, const char *text) {
  return word < groups->words + groups->word_count && !strcmp(text_of(word), text);
}

// The best answer to a text, which the others follow; or NULL after a refusal.
static const hx_word *find_word(hx_space *space, const char *text) {
  const hx_groups *groups = &space->groups;
  if (!groups->words && !index_words(space)) return NULL;
  int64_t first = 0;
  for (int64_t end = groups->word_count; first < end;) {
    const int64_t middle = first + (end - first) / 2;
    if (strcmp(text_of(&groups->words[middle]), text) < 0) first = middle + 1;
    else end = middle;
  }
  if (answers(groups, &groups->words[first], text)) return &groups->words[first];
  refuse_unknown(&space->object.context->report, groups, text);
  return NULL;
}

const hx_word *hx_find_group(hx_space *space, const char *text, bool is_number, int dimension) {
  hx_report *report = &space->object.context->report;
  const hx_word *first = find_word(space, text), *found[2] = {NULL}, *rival[2] = {NULL}; // [by number]
  if (!first) return NULL;
  for (const hx_word *word = first; answers(&space->groups, word, text); word++) {
    const bool by_number = *word->digits;
    if (dimension >= 0 && word->group->dimension != dimension) continue;
    if (!found[by_number]) found[by_number] = word;
    if (found[by_number]->rank != word->rank) rival[by_number] = word;
  }
  const bool by_number = found[is_number] ? is_number : !is_number;
  const char *quote = is_number ? "" : "\"";
  if (!found[by_number])
    hx_fail(report, HX_ERROR_ARGUMENT, "group %s%.128s%s holds %s, which are not %s", quote, text, quote,
            kinds[first->group->dimension], dimension == space->basis->dimension ? "cells" : "faces");
  else if (rival[by_number])
    hx_fail(report, HX_ERROR_ARGUMENT,
            "there is a group %s%.128s%s of %s and one of %s: write `on faces %s%.128s%s` or `on cells "
            "%s%.128s%s`",
            quote, text, quote, kinds[found[by_number]->group->dimension],
            kinds[rival[by_number]->group->dimension], quote, text, quote, quote, text, quote);
  return hx_ok(report) ? found[by_number] : NULL;
}

int hx_group_dimension(const hx_word *group) { return group->group->dimension; }

// ---- Marking one

static void mark_run(const hx_groups *groups, const hx_group_run *run, hx_marker marker) {
  for (int64_t p = 0; p < run->count; p++) {
    hx_patch patch = run->patches[p];
    if (groups->places && !run->is_added) patch.element = groups->places[patch.element];
    if (patch.element >= 0) marker.mark(marker.space, patch, marker.marks);
  }
}

static void mark_boundary(hx_space *space, hx_marker marker) {
  const int d = space->basis->dimension;
  if (space->mesh) mark_run(&space->groups, &space->groups.boundary, marker);
  const hx_neighbour *neighbours = space->mesh ? NULL : hx_space_neighbours(space);
  for (int64_t f = 0; neighbours && f < 2 * d * space->restriction->elements; f++)
    if (neighbours[f].contact == HX_CONTACT_NONE)
      marker.mark(marker.space, hx_patch_facet(d, f / (2 * d), (int)(f % (2 * d))), marker.marks);
}

void hx_mark_group(hx_space *space, const hx_word *group, hx_marker marker) {
  if (!group) {
    mark_boundary(space, marker);
    return;
  }
  const hx_groups *groups = &space->groups;
  int64_t patches = 0;
  for (const hx_word *w = group; w < groups->words + groups->word_count && !compare_words(w, group); w++) {
    mark_run(groups, w->group, marker);
    patches += w->group->count;
  }
  if (!hx_count_together(space->object.context->call, (uint64_t)patches))
    hx_fail(&space->object.context->report, HX_ERROR_ARGUMENT,
            "group \"%.128s\" holds no cell, and no face, edge or vertex of one", text_of(group));
}

void hx_mark_patch_nodes(const hx_space *space, hx_patch patch, bool *marks) {
  const hx_walk walk = hx_patch_walk(patch, space->basis->dimension, space->basis->nodes - 1, true);
  for (int k = 0; k < walk.count[2]; k++)
    for (int j = 0; j < walk.count[1]; j++)
      for (int i = 0; i < walk.count[0]; i++)
        marks[space->restriction->offsets[hx_walk_at(&walk, i, j, k)]] = true;
}

void hx_share_marks(const hx_restriction *restriction, bool *marks) {
  hx_call *call = restriction->object.context->call;
  const hx_sharing *sharing = restriction->sharing;
  if (!sharing) return;
  double *exported = hx_call_allocate(call, sharing->exchange.own, sizeof *exported);
  for (int64_t i = 0; exported && i < sharing->exchange.own; i++)
    exported[i] = marks[restriction->offsets[sharing->exports[i]]];
  const double *sums = hx_joints_sum(call, sharing, exported);
  for (int64_t row = 0; sums && row < sharing->exchange.map.rows; row++)
    marks[sharing->joints[row]] = sums[row] > 0;
}

hx_status hx_space_mark(const hx_space *space, const char *group, bool *marks) {
  hx_call call;
  if (hx_begin_together(&call, space, __func__) && HX_GIVEN(call.report, marks)) {
    hx_space *indexed = (hx_space *)space; // only what it makes on first use changes
    const hx_word *best = group ? find_word(indexed, group) : NULL;
    if (hx_ok(call.report)) hx_mark_group(indexed, best, (hx_marker){hx_mark_patch_nodes, space, marks});
    hx_share_marks(space->restriction, marks);
  }
  return hx_end(&call);
}

// ---- The caller's groups

static bool check_members(hx_report *report, const hx_space *space, int64_t count, const int32_t *elements,
                          const int32_t *sides) {
  const int last_side = 2 * space->basis->dimension - 1;
  for (int64_t i = 0; i < count; i++)
    if (!HX_REQUIRE(report, elements[i] >= 0 && elements[i] < space->restriction->elements,
                    "elements[%" PRId64 "] is %" PRId32 ", but the space has %" PRId64 " elements", i,
                    elements[i], space->restriction->elements) ||
        !HX_REQUIRE(report, !sides || (sides[i] >= 0 && sides[i] <= last_side),
                    "sides[%" PRId64 "] is %" PRId32 ", not 0 to %d", i, sides[i], last_side))
      return false;
  return true;
}

static void add_run(hx_call *call, hx_space *space, const char *name, int64_t count, const int32_t *elements,
                    const int32_t *sides) {
  hx_groups *groups = &space->groups;
  const int d = space->basis->dimension;
  const bool has_faces = hx_count_together(call, sides != NULL); // a rank that has none need not say
  if (!HX_REQUIRE(call->report, sides || !has_faces || !count, "sides is NULL here, but not on every rank"))
    return;
  hx_free(groups->words);
  groups->words = NULL;
  hx_group_run *runs = hx_reallocate(call->report, groups->runs, groups->count + 1, sizeof *runs);
  if (runs) groups->runs = runs;
  const size_t bytes = strlen(name) + 1;
  hx_patch *patches =
      hx_allocate(call->report, count + (int64_t)(bytes / sizeof *patches) + 1, sizeof *patches);
  if (!hx_agree(call) || !runs || !patches) {
    hx_free(patches);
    return;
  }
  for (int64_t i = 0; i < count; i++)
    patches[i] =
        sides ? hx_patch_facet(d, elements[i], sides[i]) : hx_patch_spanning(elements[i], 0, (1 << d) - 1);
  runs[groups->count++] = (hx_group_run){.dimension = d - has_faces,
                                         .number = HX_NO_NUMBER,
                                         .name = memcpy(patches + count, name, bytes),
                                         .patches = patches,
                                         .count = count,
                                         .is_added = true};
}

hx_status hx_space_add_group(hx_space *space, const char *name, int64_t count, const int32_t *elements,
                             const int32_t *sides) {
  hx_call call;
  if (hx_begin_together(&call, space, __func__) && HX_GIVEN(call.report, name) &&
      HX_REQUIRE(call.report, *name, "name is empty") &&
      HX_REQUIRE(call.report, count >= 0 && count <= INT32_MAX, "count is %" PRId64 ", not 0 to 2^31 - 1",
                 count) &&
      HX_REQUIRE(call.report, elements || !count, "elements is NULL") &&
      check_members(call.report, space, count, elements, sides))
    add_run(&call, space, name, count, elements, sides);
  return hx_end(&call);
}
