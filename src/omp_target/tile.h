// Sum factorisation on a team's elements, in the team's memory.
//
// There is a tile for each mode, [element][Q][Q][pitch], whose odd pitch spreads lines over the memory banks.
// A thread takes a whole line into registers and contracts it, so a tile can be overwritten in place.
#ifndef HX_OMP_TILE_H
#define HX_OMP_TILE_H

#include "omp_target/kernels.h"

// A team has a thread to a line, and as many elements as that allows.
#define HX_TILE_ELEMENTS(Q) (HX_OMP_THREADS / ((Q) * (Q)))
#define HX_TILE_SIZE(Q) (HX_TILE_ELEMENTS(Q) * (Q) * (Q) * ((Q) | 1))
#define HX_TABLE_SIZE(Q) (((Q) * (Q) + 3) / 4 * 4)
#define HX_TILE_MEMORY(Q) (4 * HX_TABLE_SIZE(Q) + HX_MAX_MODES * HX_TILE_SIZE(Q))

static inline hx_omp_grid hx_plan_tiles(hx_device *device, int64_t elements, int Q) {
  return hx_omp_plan(device, hx_parts(elements, HX_TILE_ELEMENTS(Q)), HX_TILE_ELEMENTS(Q) * Q * Q);
}

// Whether a tensor is the 3D shape P, Q, with the identity for its interpolation if those are equal.
static inline bool hx_has_shape(const hx_tensor *t, int P, int Q) {
  return t->dimension == 3 && t->nodes == P && t->points == Q && (P == Q) == !t->interpolation.device;
}

// P and Q are constants wherever this is used.
typedef struct {
  hx_team team;
  int P, Q;
  real *memory;
  int64_t first; // the elements in hand
  int elements;
} hx_tiles;

typedef enum { HX_INTERPOLATION, HX_DERIVATIVE } hx_table_kind;

HX_INLINE real *hx_table_of(hx_tiles s, hx_table_kind kind, bool transpose) {
  return s.memory + (2 * (int)kind + transpose) * HX_TABLE_SIZE(s.Q);
}

// Mode 0 is the value, and modes 1 to 3 are the derivatives.
HX_INLINE real *hx_tile(hx_tiles s, int mode) {
  return s.memory + 4 * HX_TABLE_SIZE(s.Q) + mode * HX_TILE_SIZE(s.Q);
}

HX_INLINE int hx_tile_stride(hx_tiles s, int axis) {
  return axis == 0 ? 1 : (s.Q | 1) * (axis == 1 ? 1 : s.Q);
}

// A line along some axis: its element, its indices along the other two, and where it starts in a tile.
typedef struct {
  int element, a, b, start;
} hx_line;

// Line t, where each element has a_count x b_count of them.
HX_INLINE hx_line hx_line_at(hx_tiles s, int axis, int a_count, int b_count, unsigned t) {
  const int a = (int)(t % a_count), b = (int)(t / a_count % b_count), e = (int)(t / a_count / b_count);
  return (hx_line){e, a, b,
                   e * s.Q * hx_tile_stride(s, 2) + a * hx_tile_stride(s, axis == 0 ? 1 : 0) +
                       b * hx_tile_stride(s, axis == 2 ? 1 : 2)};
}

// The first barrier that follows makes the table ready.
HX_INLINE void hx_load_table(hx_tiles s, hx_table_kind kind, const real *table, int columns) {
  const hx_team team = s.team;
  HX_EACH(t, table ? s.Q * columns : 0) {
    hx_table_of(s, kind, false)[t] = hx_table_of(s, kind, true)[t % columns * s.Q + t / columns] = table[t];
  }
}

HX_INLINE hx_tiles hx_open_tiles(hx_team team, int P, int Q, const hx_tensor *tensor, real *memory) {
  const hx_tiles s = {team, P, Q, .memory = memory};
  if (P != Q) hx_load_table(s, HX_INTERPOLATION, tensor->interpolation.device, P);
  if (tensor->collocated) hx_load_table(s, HX_DERIVATIVE, tensor->derivative.device, Q);
  return s;
}

HX_INLINE void hx_read_line(const real *from, int stride, int count, real line[]) {
  HX_UNROLL
  for (int l = 0; l < count; l++) line[l] = from[l * stride];
}

HX_INLINE void hx_write_line(const real line[], int count, real *to, int stride) {
  HX_UNROLL
  for (int l = 0; l < count; l++) to[l * stride] = line[l];
}

HX_INLINE real hx_chain(const real *row, int count, const real line[]) {
  real sum = 0;
  HX_UNROLL
  for (int l = 0; l < count; l++) sum = real_fma(row[l], line[l], sum);
  return sum;
}

// The axes before this one are at the points, and those after it at the nodes.
HX_INLINE void hx_interpolate_along(hx_tiles s, int axis, bool transpose) {
  const hx_team team = s.team;
  const int a_count = axis > 0 ? s.Q : s.P, b_count = axis > 1 ? s.Q : s.P, stride = hx_tile_stride(s, axis);
  const int rows = transpose ? s.P : s.Q, columns = transpose ? s.Q : s.P;
  const real *table = hx_table_of(s, HX_INTERPOLATION, transpose);
  HX_EACH(t, s.elements * a_count * b_count) {
    real *value = hx_tile(s, 0) + hx_line_at(s, axis, a_count, b_count, t).start, line[HX_MAX_POINTS];
    hx_read_line(value, stride, columns, line);
    HX_ROLLED
    for (int q = 0; q < rows; q++) value[q * stride] = hx_chain(table + q * columns, columns, line);
  }
  HX_BARRIER
}

// value = Bz By Bx value, or its transpose.
HX_INLINE void hx_interpolate(hx_tiles s, bool transpose) {
  if (s.P == s.Q) return;
  hx_interpolate_along(s, transpose ? 2 : 0, transpose);
  hx_interpolate_along(s, 1, transpose);
  hx_interpolate_along(s, transpose ? 0 : 2, transpose);
}

// Mode 1 + r = D_r value; or, transposed, D_r' times that mode. The three share each entry of the table.
HX_INLINE void hx_differentiate(hx_tiles s, bool transpose) {
  const hx_team team = s.team;
  const real *table = hx_table_of(s, HX_DERIVATIVE, transpose);
  HX_EACH(t, s.elements * s.Q * s.Q) {
    real line[3][HX_MAX_POINTS], *out[3];
    HX_UNROLL
    for (int r = 0; r < 3; r++) {
      const int start = hx_line_at(s, r, s.Q, s.Q, t).start;
      out[r] = hx_tile(s, 1 + r) + start;
      hx_read_line(transpose ? out[r] : hx_tile(s, 0) + start, hx_tile_stride(s, r), s.Q, line[r]);
    }
    HX_ROLLED
    for (int q = 0; q < s.Q; q++) {
      real row[HX_MAX_POINTS];
      hx_read_line(table + q * s.Q, 1, s.Q, row);
      HX_UNROLL
      for (int r = 0; r < 3; r++) out[r][q * hx_tile_stride(s, r)] = hx_chain(row, s.Q, line[r]);
    }
  }
  HX_BARRIER
}

HX_INLINE real hx_divergence_at(hx_tiles s, int at) {
  return (hx_tile(s, 1)[at] + hx_tile(s, 2)[at]) + hx_tile(s, 3)[at];
}

// value (+)= the transposed gradient of the other three modes.
HX_INLINE void hx_diverge(hx_tiles s, bool add) {
  const hx_team team = s.team;
  hx_differentiate(s, true);
  HX_EACH(t, s.elements * s.Q * s.Q) {
    HX_ROLLED
    for (int k = 0; k < s.Q; k++) {
      const int at = hx_line_at(s, 2, s.Q, s.Q, t).start + k * hx_tile_stride(s, 2);
      const real sum = hx_divergence_at(s, at);
      hx_tile(s, 0)[at] = add ? hx_tile(s, 0)[at] + sum : sum;
    }
  }
  HX_BARRIER
}

#endif
