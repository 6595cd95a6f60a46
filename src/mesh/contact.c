#include "mesh/contact.h"

#include "core/element/tables.h"
#include "hexact/common.h"

// The map of a cell at a point (r, s) of a facet. Directions that the mesh lacks have unit tangents.
typedef struct {
  hx_xyz x;
  hx_xyz along[2], inward; // dx/dr, dx/ds, and the derivative into the cell
  hx_xyz normal;           // outward, of length 1
} frame;

static frame frame_at(const hx_geometry *geometry, hx_patch facet, const double r[2]) {
  const int d = geometry->dimension, n = geometry->order + 1;
  hx_patch cell = facet;
  cell.axis[d - 1] = (uint8_t)(((1 << d) - 1) ^ hx_patch_axes(facet));
  const hx_walk walk = hx_patch_walk(cell, d, geometry->order, true);

  double nodes[HX_MAX_NODES], value[3][HX_MAX_NODES] = {{1}, {1}, {1}}, slope[3][HX_MAX_NODES] = {{0}};
  hx_uniform(n, nodes);
  for (int a = 0; a < 3 && a < d; a++)
    hx_lagrange(n, nodes, 1, a < d - 1 && a < 2 ? &r[a] : nodes, value[a], slope[a]);

  const hx_xyz first = hx_geometry_node(geometry, walk.first);
  hx_xyz sum = {0}, tangent[3] = {0};
  for (int k = 0; k < walk.count[2]; k++)
    for (int j = 0; j < walk.count[1]; j++)
      for (int i = 0; i < walk.count[0]; i++) {
        const hx_xyz x = hx_xyz_minus(hx_geometry_node(geometry, hx_walk_at(&walk, i, j, k)), first);
        sum = hx_xyz_step(sum, value[0][i] * value[1][j] * value[2][k], x);
        tangent[0] = hx_xyz_step(tangent[0], slope[0][i] * value[1][j] * value[2][k], x);
        tangent[1] = hx_xyz_step(tangent[1], value[0][i] * slope[1][j] * value[2][k], x);
        tangent[2] = hx_xyz_step(tangent[2], value[0][i] * value[1][j] * slope[2][k], x);
      }
  for (int a = d; a < 3; a++) tangent[a].at[a] = 1;

  frame f = {.x = hx_xyz_step(first, 1, sum),
             .along = {tangent[d == 1], tangent[d == 3 ? 1 : 2]},
             .inward = tangent[d - 1]};
  const double outward = hx_facet_is_mirrored(d, facet) == (d == 2) ? -1 : 1;
  f.normal = hx_xyz_step((hx_xyz){0}, outward, hx_xyz_unit(hx_xyz_cross(f.along[0], f.along[1])));
  return f;
}

// ---- Bounds

// The multilinear map through the corners.
static hx_xyz flat_position(const hx_xyz corners[4], const double r[2]) {
  hx_xyz x = corners[0];
  for (int c = 1; c < 4; c++)
    x = hx_xyz_step(x, (c & 1 ? 1 + r[0] : 1 - r[0]) * (c & 2 ? 1 + r[1] : 1 - r[1]) / 4,
                    hx_xyz_minus(corners[c], corners[0]));
  return x;
}

hx_facet hx_facet_measure(const hx_geometry *geometry, hx_patch patch, hx_bounds *bounds) {
  const int d = geometry->dimension;
  const frame middle = frame_at(geometry, patch, (double[]){0, 0});
  const double lengths[2] = {2 * hx_xyz_length(middle.along[0]), 2 * hx_xyz_length(middle.along[1])};
  const int longer = d == 3 && lengths[1] > lengths[0];
  *bounds = (hx_bounds){.centre = middle.x, .axis = {middle.normal, hx_xyz_unit(middle.along[longer])}};
  bounds->axis[2] = hx_xyz_cross(bounds->axis[0], bounds->axis[1]);

  hx_xyz corners[4];
  for (int c = 0; c < 4; c++) corners[c] = hx_patch_position(geometry, patch, c);
  const int samples = geometry->order == 1 ? 2 : 2 * geometry->order + 1;
  double sagitta = 0; // how far it bulges
  for (int q = 0; q < hx_power(samples, d - 1); q++) {
    const int i = q % samples, j = q / samples;
    const double r[2] = {2.0 * i / (samples - 1) - 1, 2.0 * j / (samples - 1) - 1};
    const frame f = frame_at(geometry, patch, r);
    for (int a = 0; a < 3; a++)
      bounds->half[a] = fmax(bounds->half[a], fabs(hx_xyz_dot(hx_xyz_minus(f.x, middle.x), bounds->axis[a])));
    bounds->spread = fmax(bounds->spread, hx_xyz_distance(f.normal, middle.normal));
    sagitta = fmax(sagitta, hx_xyz_distance(f.x, flat_position(corners, r)));
  }

  // A parabola through three points of a circle, with sagitta s and length h, leaves it by about s^3 / h^2.
  const double bend = sagitta / lengths[longer];
  hx_facet facet = {.patch = patch,
                    .width = 2 * fabs(hx_xyz_dot(middle.inward, middle.normal)),
                    .misfit = sagitta * fmin(2 * bend * bend, 0.1) + hx_xyz_rounding(middle.x)};
  for (int a = 0; a < 2 && a < d - 1; a++) facet.width = fmin(facet.width, lengths[a]);
  for (int a = 0; a < 2; a++) facet.margin[a] = d == 3 ? 0.01 * lengths[!longer] / lengths[a] : 0.01;

  // The box holds what lies between the samples, and reaches a little way into the cell.
  for (int a = 0; a < 3; a++) bounds->half[a] += sagitta / 16 + facet.misfit + HX_NEGLIGIBLE * facet.width;
  bounds->half[0] += facet.width / 16;
  bounds->centre = hx_xyz_step(bounds->centre, -facet.width / 16, middle.normal);
  return facet;
}

// ---- Contact

typedef struct {
  const hx_facet *facet;
  double r[2];
  frame frame; // at r
} foot;

// Newton's method for x = frame.x + depth frame.inward, with r held `inset` margins inside the facet. False
// if x lies beyond that.
static bool drop(const hx_geometry *geometry, hx_xyz x, double inset, foot *f, double *depth) {
  enum { MOST_STEPS = 10 };
  const double *margin = f->facet->margin, settled = 0.01; // in margins
  for (int step = 0; step < MOST_STEPS; step++) {
    const frame *at = &f->frame;
    const hx_xyz offset = hx_xyz_minus(x, at->x), across = hx_xyz_cross(at->along[0], at->along[1]);
    const double det = hx_xyz_dot(across, at->inward);
    const double change[2] = {hx_xyz_dot(hx_xyz_cross(offset, at->along[1]), at->inward) / det,
                              hx_xyz_dot(hx_xyz_cross(at->along[0], offset), at->inward) / det};
    *depth = hx_xyz_dot(across, offset) / det;
    if (fabs(change[0]) / margin[0] + fabs(change[1]) / margin[1] < settled) return true;
    double moved = 0;
    for (int a = 0; a < 2; a++) {
      const double end = 1 - inset * margin[a], r = fmin(fmax(f->r[a] + change[a], -end), end);
      moved += fabs(r - f->r[a]) / margin[a];
      f->r[a] = r;
    }
    if (moved < settled / 2) break;
    f->frame = frame_at(geometry, f->facet->patch, f->r);
  }
  return false;
}

static foot middle_of(const hx_geometry *geometry, const hx_facet *facet) {
  return (foot){.facet = facet, .frame = frame_at(geometry, facet->patch, (double[]){0, 0})};
}

// Alternating projections lead from the middles to a point that the two have in common, if there is one.
bool hx_facets_touch(const hx_geometry *geometry, const hx_facet *one, const hx_facet *other,
                     double allowance) {
  enum { MOST_TURNS = 8 };
  const double tolerance =
      allowance + one->misfit + other->misfit + HX_NEGLIGIBLE * fmin(one->width, other->width);
  foot feet[2] = {middle_of(geometry, one), middle_of(geometry, other)};
  for (int turn = 0; turn < MOST_TURNS; turn++) {
    const frame *from = &feet[turn % 2].frame;
    foot *onto = &feet[1 - turn % 2];
    const foot before = *onto;
    double depth = 0; // 2 at the far side of the cell
    if (drop(geometry, from->x, 1, onto, &depth)) {
      const hx_xyz normal = onto->frame.normal;
      const double gap = hx_xyz_dot(hx_xyz_minus(from->x, onto->frame.x), normal);
      const bool overlaps = gap < 0 && one->patch.element != other->patch.element;
      return hx_xyz_length(hx_xyz_step(normal, 1, from->normal)) < HX_OPPOSITE && depth < 0.5 &&
             (overlaps || fabs(gap) <= tolerance);
    }
    if (turn > 0 && fabs(onto->r[0] - before.r[0]) + fabs(onto->r[1] - before.r[1]) < 1e-3) break;
  }
  return false;
}

bool hx_facet_is_under(const hx_geometry *geometry, const hx_facet *facet, hx_xyz x) {
  foot f = middle_of(geometry, facet);
  return drop(geometry, x, -1, &f, &(double){0});
}
