#include "mesh/tree.h"

#include <xxhash.h>

enum { TWIG = 8 }; // a branch of this many pieces or fewer has no children

typedef struct hx_leaf {
  int64_t piece;
  double key; // where it lies along the direction that its branch is being halved in
} leaf;

// Half the extent of a box along a unit direction.
static double half_along(const hx_bounds *box, hx_xyz direction) {
  double half = 0;
  for (int a = 0; a < 3; a++) half += box->half[a] * fabs(hx_xyz_dot(box->axis[a], direction));
  return half;
}

// ---- Building

static const hx_bounds *longest(const hx_tree *tree, const leaf *leaves, int64_t count) {
  const hx_bounds *best = &tree->pieces[leaves->piece];
  for (int64_t i = 1; i < count; i++) {
    const hx_bounds *piece = &tree->pieces[leaves[i].piece];
    if (piece->half[1] + piece->half[2] > best->half[1] + best->half[2]) best = piece;
  }
  return best;
}

// Returns the axis to halve along: that on which the centres are the most pieces apart.
static int enclose(const hx_tree *tree, const leaf *leaves, int64_t count, hx_bounds *box) {
  const hx_bounds frame = *box = *longest(tree, leaves, count);
  struct {
    double low, high, first, last, halves; // of the pieces, of their centres, and the sum of their own
  } extent[3] = {0};
  for (int64_t i = 0; i < count; i++) {
    const hx_bounds *piece = &tree->pieces[leaves[i].piece];
    const double spread = piece->spread + hx_xyz_distance(piece->axis[0], frame.axis[0]);
    if (spread > box->spread) box->spread = spread;
    for (int a = 0; a < 3; a++) {
      const double at = hx_xyz_dot(hx_xyz_minus(piece->centre, frame.centre), frame.axis[a]),
                   half = half_along(piece, frame.axis[a]);
      if (at - half < extent[a].low) extent[a].low = at - half;
      if (at + half > extent[a].high) extent[a].high = at + half;
      if (at < extent[a].first) extent[a].first = at;
      if (at > extent[a].last) extent[a].last = at;
      extent[a].halves += half;
    }
  }
  int best = 0;
  for (int a = 0; a < 3; a++) {
    box->centre = hx_xyz_step(box->centre, (extent[a].high + extent[a].low) / 2, frame.axis[a]);
    box->half[a] = (extent[a].high - extent[a].low) / 2;
    if ((extent[a].last - extent[a].first) * extent[best].halves >
        (extent[best].last - extent[best].first) * extent[a].halves)
      best = a;
  }
  return best;
}

// Hoare's selection: brings the lower half of the keys to the front.
static void halve(leaf *leaves, int64_t count) {
  for (int64_t low = 0, high = count - 1; low < high;) {
    const uint64_t draw = XXH3_64bits_withSeed(&low, sizeof low, (uint64_t)high);
    const double pivot = leaves[low + (int64_t)(draw % (uint64_t)(high - low + 1))].key;
    int64_t i = low, j = high;
    while (i <= j) {
      while (leaves[i].key < pivot) i++;
      while (leaves[j].key > pivot) j--;
      if (i > j) break;
      const leaf kept = leaves[i];
      leaves[i++] = leaves[j];
      leaves[j--] = kept;
    }
    if (j < count / 2) low = i;
    if (i > count / 2) high = j;
  }
}

// NOLINTNEXTLINE(misc-no-recursion): the count halves each time
static void grow(const hx_tree *tree, hx_bounds *branches, int64_t branch, leaf *leaves, int64_t count) {
  hx_bounds *box = &branches[branch];
  const int axis = enclose(tree, leaves, count, box);
  if (count <= TWIG) return;
  for (int64_t i = 0; i < count; i++)
    leaves[i].key =
        hx_xyz_dot(hx_xyz_minus(tree->pieces[leaves[i].piece].centre, box->centre), box->axis[axis]);
  halve(leaves, count);
  grow(tree, branches, 2 * branch + 1, leaves, count / 2);
  grow(tree, branches, 2 * branch + 2, leaves + count / 2, count - count / 2);
}

static hx_trunk *trunk_for(hx_tree *tree, const hx_bounds *piece) {
  const double *normal = piece->axis[0].at;
  int axis = 0;
  for (int a = 1; a < 3; a++)
    if (fabs(normal[a]) > fabs(normal[axis])) axis = a;
  return &tree->trunks[2 * axis + (normal[axis] > 0)];
}

bool hx_tree_build(hx_report *report, const hx_bounds *pieces, int64_t count, hx_tree *tree) {
  *tree = (hx_tree){.pieces = pieces};
  for (int64_t i = 0; i < count; i++) trunk_for(tree, &pieces[i])->count++;
  for (hx_trunk *t = tree->trunks; t < tree->trunks + HX_TRUNKS; t++) {
    if (!t->count) continue;
    int64_t twigs = 1;
    while (twigs * TWIG < t->count) twigs *= 2;
    t->leaves = hx_allocate(report, t->count, sizeof *t->leaves);
    t->branches = hx_allocate(report, 2 * twigs - 1, sizeof *t->branches);
    if (!t->leaves || !t->branches) return false;
    for (int64_t i = 0, placed = 0; i < count; i++)
      if (trunk_for(tree, &pieces[i]) == t) t->leaves[placed++].piece = i;
    grow(tree, t->branches, 0, t->leaves, t->count);
  }
  return true;
}

void hx_tree_clear(hx_tree *tree) {
  for (int t = 0; t < HX_TRUNKS; t++) {
    hx_free(tree->trunks[t].leaves);
    hx_free(tree->trunks[t].branches);
  }
  *tree = (hx_tree){0};
}

// ---- Searching

typedef struct {
  hx_tree *tree;
  const hx_bounds *branches, *bounds;
  hx_tree_visitor *accepts;
  void *user;
} search;

// False if the normals cannot be opposite, or if an axis of either box separates the two.
static bool may_meet(const search *s, const hx_bounds *box) {
  const hx_bounds *own = s->bounds;
  s->tree->steps++;
  if (hx_xyz_length(hx_xyz_step(own->axis[0], 1, box->axis[0])) > own->spread + box->spread + HX_OPPOSITE)
    return false;
  const hx_xyz offset = hx_xyz_minus(own->centre, box->centre);
  for (int a = 0; a < 3; a++)
    if (fabs(hx_xyz_dot(offset, box->axis[a])) > box->half[a] + half_along(own, box->axis[a]) ||
        fabs(hx_xyz_dot(offset, own->axis[a])) > own->half[a] + half_along(box, own->axis[a]))
      return false;
  return true;
}

// NOLINTNEXTLINE(misc-no-recursion): the count halves each time
static bool descend(const search *s, int64_t branch, const leaf *leaves, int64_t count) {
  if (!may_meet(s, &s->branches[branch])) return false;
  if (count > TWIG)
    return descend(s, 2 * branch + 1, leaves, count / 2) ||
           descend(s, 2 * branch + 2, leaves + count / 2, count - count / 2);
  for (int64_t i = 0; i < count; i++)
    if (may_meet(s, &s->tree->pieces[leaves[i].piece]) && s->accepts(s->user, leaves[i].piece)) return true;
  return false;
}

bool hx_tree_search(hx_tree *tree, const hx_bounds *bounds, hx_tree_visitor *accepts, void *user) {
  for (const hx_trunk *t = tree->trunks; t < tree->trunks + HX_TRUNKS; t++) {
    const search s = {
        .tree = tree, .branches = t->branches, .bounds = bounds, .accepts = accepts, .user = user};
    if (t->count && descend(&s, 0, t->leaves, t->count)) return true;
  }
  return false;
}
