// The points go in a k-d tree. Each element looks there for those in a box around it, and inverts its map at
// each by Newton's method.
#include "core/element/locate.h"
#include "core/element/tables.h"

#define HX_REAL_BITS 64
#include "point/geometry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double on_the_face = 0x1p-30; // an overstep that counts as none

hx_point_basis hx_point_basis_at(const hx_basis *basis, const double r[3]) {
  hx_point_basis b = {.nodes = {1, 1, 1}, .values = {{1}, {1}, {1}}};
  for (int axis = 0; axis < basis->dimension; axis++) {
    b.nodes[axis] = basis->nodes;
    hx_lagrange(basis->nodes, basis->tables.node_positions, 1, &r[axis], b.values[axis], b.derivatives[axis]);
  }
  return b;
}

void hx_point_basis_apply(const hx_point_basis *b, const double *nodal, double out[4]) {
  memset(out, 0, 4 * sizeof *out);
  for (int k = 0; k < b->nodes[2]; k++) {
    double plane[3] = {0};
    for (int j = 0; j < b->nodes[1]; j++) {
      double line[2] = {0};
      for (int i = 0; i < b->nodes[0]; i++, nodal++) {
        line[0] = fma(b->values[0][i], *nodal, line[0]);
        line[1] = fma(b->derivatives[0][i], *nodal, line[1]);
      }
      for (int m = 0; m < 2; m++) plane[m] = fma(b->values[1][j], line[m], plane[m]);
      plane[2] = fma(b->derivatives[1][j], line[0], plane[2]);
    }
    for (int m = 0; m < 3; m++) out[m] = fma(b->values[2][k], plane[m], out[m]);
    out[3] = fma(b->derivatives[2][k], plane[0], out[3]);
  }
}

// ---- One element

typedef struct {
  const hx_basis *shape;
  int32_t number; // on this rank
  int dimension, nodes;
  double origin[3];          // its first node
  double *x;                 // [dimension][node], from the origin
  double lower[3], upper[3]; // a box around it
  double size, tolerance;
} element;

// A curved element may bulge past its nodes, and gets half their extent more on each side.
static void load_element(element *e, const hx_space *space) {
  const double margin = (e->shape->nodes > 2 ? 0.5 : 0) + 2 * (e->tolerance + on_the_face);
  e->size = 0;
  for (int i = 0; i < e->dimension; i++) {
    const double *x = space->coordinates + (i * space->restriction->elements + e->number) * e->nodes;
    double least = e->origin[i] = *x, most = *x;
    for (int n = 0; n < e->nodes; n++) {
      e->x[i * e->nodes + n] = x[n] - *x;
      if (x[n] < least) least = x[n];
      if (x[n] > most) most = x[n];
    }
    e->lower[i] = fma(-margin, most - least, least);
    e->upper[i] = fma(margin, most - least, most);
    if (most - least > e->size) e->size = most - least;
  }
}

// Sets the cofactors and the determinant at l->r, and miss = the target less the position there. Returns the
// largest of its magnitudes.
static double evaluate_map(const element *e, const double target[3], hx_location *l, double miss[3]) {
  const hx_point_basis b = hx_point_basis_at(e->shape, l->r);
  double jacobian[3][3] = {0}, largest = 0;
  for (int i = 0; i < e->dimension; i++) {
    double x[4];
    hx_point_basis_apply(&b, e->x + i * e->nodes, x);
    for (int r = 0; r < 3; r++) jacobian[r][i] = x[1 + r];
    miss[i] = target[i] - x[0];
    if (!(fabs(miss[i]) <= largest)) largest = fabs(miss[i]);
  }
  l->determinant = hx_cofactors(e->dimension, jacobian, l->cofactor);
  return largest;
}

// Newton's method from l->r, held near the element, since the map may fold further out. Two more steps follow
// the first that is near enough. Returns whether it has converged.
static bool invert_map(const element *e, const double target[3], hx_location *l) {
  enum { MOST_STEPS = 48 };
  const double reach = 1.0625 + e->tolerance;
  for (int step = 0, times_near = 0; step < MOST_STEPS; step++) {
    double miss[3] = {0};
    const bool is_near = evaluate_map(e, target, l, miss) <= 0x1p-36 * e->size;
    times_near = is_near ? times_near + 1 : 0;
    if (times_near == 3 || !isnormal(l->determinant)) return is_near;
    bool has_moved = false, is_held = false;
    for (int r = 0; r < e->dimension; r++) {
      const double wanted = l->r[r] + hx_inner(e->dimension, l->cofactor[r], miss) / l->determinant;
      const double next = wanted > reach ? reach : wanted < -reach ? -reach : wanted;
      is_held |= next != wanted;
      has_moved |= fabs(next - l->r[r]) > 0x1p-10;
      l->r[r] = next;
    }
    if (is_held && !has_moved) break;
  }
  return false;
}

// A little inside the nearest node, since the determinant may vanish at a corner.
static void start_near(const element *e, const double target[3], double r[3]) {
  int nearest = 0;
  double least = HUGE_VAL;
  for (int n = 0; n < e->nodes; n++) {
    double gap[3] = {0};
    for (int i = 0; i < e->dimension; i++) gap[i] = (e->x[i * e->nodes + n] - target[i]) / e->size;
    const double square = hx_inner(e->dimension, gap, gap);
    if (square < least) least = square, nearest = n;
  }
  for (int axis = 0; axis < e->dimension; axis++, nearest /= e->shape->nodes)
    r[axis] = 0.875 * e->shape->tables.node_positions[nearest % e->shape->nodes];
}

static bool has_found(const element *e, const double target[3], hx_location *l) {
  if (!invert_map(e, target, l)) return false;
  for (int r = 0; r < e->dimension; r++)
    if (fabs(l->r[r]) - 1 > l->overstep) l->overstep = fabs(l->r[r]) - 1;
  if (l->overstep <= on_the_face) l->overstep = 0;
  return l->overstep <= e->tolerance;
}

// From the centre; and if that fails, from the nearest node.
static bool holds(const element *e, const double point[3], hx_location *l) {
  double target[3] = {0};
  for (int i = 0; i < e->dimension; i++) target[i] = point[i] - e->origin[i];
  *l = (hx_location){.element = e->number};
  if (has_found(e, target, l)) return true;
  *l = (hx_location){.element = e->number};
  start_near(e, target, l->r);
  return has_found(e, target, l);
}

// ---- The tree is an array. Its middle entry divides the rest along its axis, and each half is again a tree.

typedef struct {
  double x[3];
  int32_t point, axis;
} leaf;

static int along_axis(const void *a, const void *b) {
  const leaf *first = a, *second = b;
  return (first->x[first->axis] > second->x[first->axis]) - (first->x[first->axis] < second->x[first->axis]);
}

static int widest_axis(const leaf *tree, int64_t count) {
  int widest = 0;
  double widths[3];
  for (int axis = 0; axis < 3; axis++) {
    double least = HUGE_VAL, most = -HUGE_VAL;
    for (const leaf *l = tree; l < tree + count; l++) {
      if (l->x[axis] < least) least = l->x[axis];
      if (l->x[axis] > most) most = l->x[axis];
    }
    widths[axis] = most - least;
    if (widths[axis] > widths[widest]) widest = axis;
  }
  return widest;
}

static void grow(leaf *tree, int64_t count) { // NOLINT(misc-no-recursion): each level halves the count
  if (count < 2) return;
  const int axis = widest_axis(tree, count);
  for (leaf *l = tree; l < tree + count; l++) l->axis = axis;
  qsort(tree, (size_t)count, sizeof *tree, along_axis);
  grow(tree, count / 2);
  grow(tree + count / 2 + 1, (count - 1) / 2);
}

static void offer(const hx_restriction *restriction, const element *e, const leaf *l, hx_location *best) {
  for (int i = 0; i < e->dimension; i++)
    if (l->x[i] < e->lower[i] || l->x[i] > e->upper[i]) return;
  const int64_t own = hx_global_element(restriction, e->number),
                other = best->element < 0 ? INT64_MAX : hx_global_element(restriction, best->element);
  hx_location found;
  if (hx_has_better_claim(0, own, best->overstep, other) && holds(e, l->x, &found) &&
      hx_has_better_claim(found.overstep, own, best->overstep, other))
    *best = found;
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the count
static void search(const hx_restriction *restriction, const element *e, const leaf *tree, int64_t count,
                   hx_location *locations) {
  if (count == 0) return;
  const leaf *middle = tree + count / 2;
  const int axis = middle->axis;
  offer(restriction, e, middle, &locations[middle->point]);
  if (e->lower[axis] <= middle->x[axis]) search(restriction, e, tree, count / 2, locations);
  if (e->upper[axis] >= middle->x[axis]) search(restriction, e, middle + 1, (count - 1) / 2, locations);
}

hx_location *hx_locate(hx_call *call, const hx_space *space, int64_t count, const double *points,
                       double tolerance) {
  element e = {.shape = space->shape,
               .dimension = space->shape->dimension,
               .nodes = hx_basis_element_nodes(space->shape),
               .tolerance = tolerance};
  e.x = hx_call_allocate(call, e.dimension * e.nodes, sizeof *e.x);
  leaf *tree = hx_call_allocate(call, count, sizeof *tree);
  hx_location *locations = hx_call_allocate(call, count, sizeof *locations);
  if (!e.x || !tree || !locations) return NULL;
  for (int32_t p = 0; p < count; p++) {
    tree[p].point = p;
    memcpy(tree[p].x, points + (int64_t)p * e.dimension, e.dimension * sizeof *points);
    locations[p] = (hx_location){.element = -1, .overstep = HUGE_VAL};
  }
  grow(tree, count);
  for (e.number = 0; e.number < space->restriction->elements; e.number++) {
    load_element(&e, space);
    search(space->restriction, &e, tree, count, locations);
  }
  return locations;
}
