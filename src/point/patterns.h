// The built-in patterns of D, which fused kernels know, and where each keeps its factors.
//
// The modes at a point are the value (0) and the reference derivatives (1 .. d). D couples them through
// planes of factors, each [element][point].
#ifndef HX_POINT_PATTERNS_H
#define HX_POINT_PATTERNS_H

#include "point/types.h"

// Mass and diffusion may be combined; convection stands alone.
enum { HX_MASS = 1, HX_DIFFUSION = 2, HX_CONVECTION = 4, HX_CONVECTION_TRANSPOSED = 8 };

enum { HX_MAX_MODES = 4, HX_MAX_PLANES = 7 };

HX_INLINE bool hx_reads_value(int pattern) { return pattern & (HX_MASS | HX_CONVECTION_TRANSPOSED); }
HX_INLINE bool hx_reads_gradient(int pattern) { return pattern & (HX_DIFFUSION | HX_CONVECTION); }
HX_INLINE bool hx_writes_value(int pattern) { return pattern & (HX_MASS | HX_CONVECTION); }
HX_INLINE bool hx_writes_gradient(int pattern) { return pattern & (HX_DIFFUSION | HX_CONVECTION_TRANSPOSED); }

HX_INLINE int hx_transposed_pattern(int pattern) {
  return pattern == HX_CONVECTION              ? HX_CONVECTION_TRANSPOSED
         : pattern == HX_CONVECTION_TRANSPOSED ? HX_CONVECTION
                                               : pattern;
}

// Diffusion's upper triangle by rows, then mass; or convection's d factors.
HX_INLINE int hx_planes(int pattern, int dimension) {
  if (pattern & (HX_CONVECTION | HX_CONVECTION_TRANSPOSED)) return dimension;
  return (pattern & HX_DIFFUSION ? dimension * (dimension + 1) / 2 : 0) + (pattern & HX_MASS ? 1 : 0);
}

// The plane that holds D[out][in], or -1 if that entry is not declared.
HX_INLINE int hx_plane(int pattern, int dimension, int out, int in) {
  if (out > dimension || in > dimension) return -1;
  if (out == 0 && in == 0) return pattern & HX_MASS ? hx_planes(pattern, dimension) - 1 : -1;
  if (out == 0) return pattern & HX_CONVECTION ? in - 1 : -1;
  if (in == 0) return pattern & HX_CONVECTION_TRANSPOSED ? out - 1 : -1;
  const int row = (out < in ? out : in) - 1, column = (out < in ? in : out) - 1;
  return pattern & HX_DIFFUSION ? row * dimension - row * (row + 1) / 2 + column : -1;
}

// The product of an output mode and an input mode is again a tensor product. Along each axis it is one of
// four pair tables, each [point][i][j]: B B, B G, G B and G G, with the output's table first.
enum { HX_PAIRS = 4 };

HX_INLINE int hx_pair_along(int axis, int out, int in) { return 2 * (out == axis + 1) + (in == axis + 1); }

#endif
