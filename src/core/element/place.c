#include "core/element/place.h"
#include "core/element/facets.h"

static void mark_cell(const hx_space *space, hx_patch patch, bool *marks) {
  (void)space;
  marks[patch.element] = true;
}

static void mark_facet(const hx_space *space, hx_patch patch, bool *marks) {
  marks[hx_facet_index(space->basis->dimension, patch)] = true;
}

// The dimension that a place asks of its groups, or -1.
static int asked_by(const hx_space *space, hx_place_kind kind) {
  return kind == HX_ON_ANY ? -1 : space->basis->dimension - (kind == HX_ON_FACES);
}

// NULL is the boundary, or a refusal.
static const hx_word *find(hx_space *space, hx_group_name name, hx_place_kind kind) {
  if (name.word) return hx_find_group(space, name.word, name.is_number, asked_by(space, kind));
  if (kind == HX_ON_CELLS)
    hx_fail(&space->object.context->report, HX_ERROR_ARGUMENT, "the boundary holds faces, not cells");
  return NULL;
}

static void mark_union(hx_space *space, hx_union groups, hx_place_kind kind, hx_marker marker) {
  for (int n = 0; n < groups.count; n++) {
    const hx_word *group = find(space, groups.names[n], kind);
    if (hx_ok(&space->object.context->report)) hx_mark_group(space, group, marker);
  }
}

int hx_place_dimension(hx_space *space, const hx_place *place) {
  hx_report *report = &space->object.context->report;
  const int d = space->basis->dimension;
  const hx_group_name *names = place->on.names;
  int dimension = d;
  for (int n = 0; n < place->on.count; n++) {
    const hx_word *group = find(space, names[n], place->kind);
    const int own = group ? hx_group_dimension(group) : d - 1;
    if (!hx_ok(report) ||
        !HX_REQUIRE(report, n == 0 || own == dimension,
                    "the groups of a union need one dimension, but \"%.128s\" has %d and \"%.128s\" has %d",
                    names->word ? names->word : "boundary", dimension, group ? names[n].word : "boundary",
                    own))
      return -1;
    dimension = own;
  }
  return HX_REQUIRE(report, !place->from.count || dimension == d - 1,
                    "`from` picks a side of faces, but these are not faces")
             ? dimension
             : -1;
}

void hx_union_mark_cells(hx_space *space, hx_union groups, bool *marks) {
  mark_union(space, groups, HX_ON_CELLS, (hx_marker){mark_cell, space, marks});
}

// ---- Faces

// Most groups lie on a mesh's boundary, and then no facet needs its neighbour.
static bool leaves_boundary(hx_call *call, hx_space *space, int64_t facets, const bool *marks) {
  bool *boundary = hx_call_allocate(call, facets, sizeof *boundary), leaves = false;
  if (!boundary) return false;
  hx_mark_group(space, NULL, (hx_marker){mark_facet, space, boundary});
  for (int64_t f = 0; f < facets; f++) leaves |= marks[f] && !boundary[f];
  return hx_count_together(call, leaves);
}

static void keep_sides_in(hx_call *call, hx_space *space, hx_union from, bool *marks) {
  const int64_t sides = 2 * space->basis->dimension, elements = space->restriction->elements;
  bool *is_inside = hx_call_allocate(call, elements, sizeof *is_inside), is_any_left = false;
  if (!is_inside) return;
  hx_union_mark_cells(space, from, is_inside);
  for (int64_t f = 0; f < elements * sides; f++) is_any_left |= marks[f] &= is_inside[f / sides];
  if (!hx_count_together(call, is_any_left))
    hx_fail(call->report, HX_ERROR_ARGUMENT, "none of these faces touches the cells after `from`");
}

bool hx_place_mark_faces(hx_space *space, const hx_place *place, bool *marks) {
  hx_call *call = space->object.context->call;
  const int64_t facets = space->restriction->elements * 2 * space->basis->dimension;
  mark_union(space, place->on, place->kind, (hx_marker){mark_facet, space, marks});
  const bool *across = leaves_boundary(call, space, facets, marks) ? hx_marked_across(space, marks) : NULL;
  for (int64_t f = 0; across && f < facets; f++) marks[f] |= across[f];
  if (place->from.count) keep_sides_in(call, space, place->from, marks);
  if (across) across = hx_marked_across(space, marks);
  bool is_open = false;
  for (int64_t f = 0; across && f < facets; f++)
    if (marks[f] && across[f]) {
      marks[f] = space->groups.neighbours[f].is_lower;
      is_open = true;
    }
  return hx_count_together(call, is_open);
}

// ---- Nodes

void hx_place_mark_nodes(hx_space *space, const hx_place *place, const hx_space *of, bool *marks) {
  const int d = space->basis->dimension;
  const int64_t elements = space->restriction->elements;
  if (hx_place_dimension(space, place) < 0) return;
  if (place->from.count) {
    bool *faces = hx_call_allocate(space->object.context->call, elements * 2 * d, sizeof *faces);
    if (faces) hx_place_mark_faces(space, place, faces);
    for (int64_t f = 0; faces && f < elements * 2 * d; f++)
      if (faces[f]) hx_mark_patch_nodes(of, hx_patch_facet(d, f / (2 * d), (int)(f % (2 * d))), marks);
  } else if (place->on.count) {
    mark_union(space, place->on, place->kind, (hx_marker){hx_mark_patch_nodes, of, marks});
  } else {
    for (int64_t e = 0; e < elements; e++)
      hx_mark_patch_nodes(of, hx_patch_spanning(e, 0, (1 << d) - 1), marks);
  }
  hx_share_marks(of->restriction, marks);
}
