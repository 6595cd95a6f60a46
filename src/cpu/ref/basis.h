// A tensor basis, with P nodes and Q points a direction. B is the Q x P interpolation, G the Q x P
// derivative, and D the Q x Q derivative among the points.
#ifndef HX_CPU_REF_BASIS_H
#define HX_CPU_REF_BASIS_H

#include "cpu/ref/tensor.h"

static inline matrix interpolation_of(const hx_tensor *t) {
  return by_rows(t->interpolation.host, t->points, t->nodes);
}

// D if the basis is collocated, else G.
static inline matrix derivative_of(const hx_tensor *t) {
  return by_rows(t->derivative.host, t->points, t->collocated ? t->points : t->nodes);
}

// Bz By Bx u
static inline tensor interpolate(batch *b, const hx_tensor *t, tensor u) {
  for (int axis = 0; axis < t->dimension; axis++) u = along(b, axis, interpolation_of(t), u);
  return u;
}

// Bx' By' Bz' v
static inline tensor interpolate_transposed(batch *b, const hx_tensor *t, tensor v) {
  for (int axis = t->dimension - 1; axis >= 0; axis--) v = along(b, axis, transpose(interpolation_of(t)), v);
  return v;
}

// collocated    (Dx w, Dy w, Dz w), with w = Bz By Bx u
// direct        (Bz By Gx u, Bz Gy Bx u, Gz By Bx u)
static inline void gradient(batch *b, const hx_tensor *t, tensor u, tensor du[3]) {
  if (t->collocated) {
    const tensor w = interpolate(b, t, u);
    for (int r = 0; r < t->dimension; r++) du[r] = along(b, r, derivative_of(t), w);
    return;
  }
  for (int r = 0; r < t->dimension; r++) {
    du[r] = u;
    for (int axis = 0; axis < t->dimension; axis++)
      du[r] = along(b, axis, axis == r ? derivative_of(t) : interpolation_of(t), du[r]);
  }
}

// The transpose of the gradient, with that of the interpolation if there is a v.
//
// collocated    Bx' By' Bz' (((Dx' vx + Dy' vy) + Dz' vz) + v)
// direct        ((Gx' By' Bz' vx + Bx' Gy' Bz' vy) + Bx' By' Gz' vz) + Bx' By' Bz' v
static inline tensor gradient_transposed(batch *b, const hx_tensor *t, const tensor dv[3], const tensor *v) {
  tensor sum = {0};
  if (t->collocated) {
    for (int r = 0; r < t->dimension; r++)
      sum = plus(b, sum, along(b, r, transpose(derivative_of(t)), dv[r]));
    return interpolate_transposed(b, t, v ? plus(b, sum, *v) : sum);
  }
  for (int r = 0; r < t->dimension; r++) {
    tensor term = dv[r];
    for (int axis = t->dimension - 1; axis >= 0; axis--)
      term = along(b, axis, transpose(axis == r ? derivative_of(t) : interpolation_of(t)), term);
    sum = plus(b, sum, term);
  }
  return v ? plus(b, sum, interpolate_transposed(b, t, *v)) : sum;
}

#endif
