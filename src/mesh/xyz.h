// Positions and directions. The coordinates that a mesh lacks are zero.
#ifndef HX_MESH_XYZ_H
#define HX_MESH_XYZ_H

#include <math.h>

typedef struct {
  double at[3];
} hx_xyz;

static inline hx_xyz hx_xyz_of(const double x[3]) { return (hx_xyz){{x[0], x[1], x[2]}}; }

// x + t direction.
static inline hx_xyz hx_xyz_step(hx_xyz x, double t, hx_xyz direction) {
  for (int a = 0; a < 3; a++) x.at[a] += t * direction.at[a];
  return x;
}

static inline hx_xyz hx_xyz_minus(hx_xyz x, hx_xyz y) { return hx_xyz_step(x, -1, y); }

static inline double hx_xyz_dot(hx_xyz x, hx_xyz y) {
  return x.at[0] * y.at[0] + x.at[1] * y.at[1] + x.at[2] * y.at[2];
}

static inline hx_xyz hx_xyz_cross(hx_xyz x, hx_xyz y) {
  return (hx_xyz){{x.at[1] * y.at[2] - x.at[2] * y.at[1], x.at[2] * y.at[0] - x.at[0] * y.at[2],
                   x.at[0] * y.at[1] - x.at[1] * y.at[0]}};
}

static inline double hx_xyz_length(hx_xyz x) { return sqrt(hx_xyz_dot(x, x)); }
static inline double hx_xyz_distance(hx_xyz x, hx_xyz y) { return hx_xyz_length(hx_xyz_minus(x, y)); }
static inline hx_xyz hx_xyz_unit(hx_xyz x) { return hx_xyz_step((hx_xyz){0}, 1 / hx_xyz_length(x), x); }

// Two positions are one if they differ by this share of a cell's size, as the digits of a file may make them,
// or by what arithmetic leaves.
#define HX_NEGLIGIBLE 1e-4
static inline double hx_xyz_rounding(hx_xyz x) { return 1e-14 * hx_xyz_length(x); }

#endif
