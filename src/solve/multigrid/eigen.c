#include "solve/multigrid/eigen.h"

#include <math.h>

static void rotate(double *x, double *y, double cosine, double sine) {
  const double old_x = *x;
  *x = cosine * old_x - sine * *y;
  *y = sine * old_x + cosine * *y;
}

// Jacobi's method, which converges quadratically: each rotation zeroes one entry.
hx_square hx_diagonalize(hx_square *a) {
  enum { SWEEPS = 12 };
  const int n = a->size;
  hx_square vectors = {.size = n};
  for (int i = 0; i < n; i++) vectors.at[i][i] = 1;
  for (int sweep = 0; sweep < SWEEPS; sweep++)
    for (int p = 0; p < n; p++)
      for (int q = p + 1; q < n; q++) {
        if (fabs(a->at[p][q]) <= 0x1p-60 * (fabs(a->at[p][p]) + fabs(a->at[q][q]))) continue;
        const double theta = (a->at[q][q] - a->at[p][p]) / (2 * a->at[p][q]);
        const double tangent = copysign(1, theta) / (fabs(theta) + sqrt(theta * theta + 1));
        const double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
        for (int i = 0; i < n; i++) rotate(&a->at[i][p], &a->at[i][q], cosine, sine);
        for (int i = 0; i < n; i++) {
          rotate(&a->at[p][i], &a->at[q][i], cosine, sine);
          rotate(&vectors.at[p][i], &vectors.at[q][i], cosine, sine);
        }
      }
  return vectors;
}

// a b, or a b' if transposed.
static hx_square product(const hx_square *a, const hx_square *b, bool transposed) {
  hx_square c = {.size = a->size};
  for (int i = 0; i < c.size; i++)
    for (int j = 0; j < c.size; j++)
      for (int l = 0; l < c.size; l++) c.at[i][j] += a->at[i][l] * (transposed ? b->at[j][l] : b->at[l][j]);
  return c;
}

// With w m w' = I, the problem is the ordinary one for w a w'.
hx_square hx_diagonalize_pair(hx_square *a, hx_square m) {
  hx_square w = hx_diagonalize(&m);
  for (int i = 0; i < m.size; i++)
    for (int j = 0; j < m.size; j++) w.at[i][j] /= sqrt(m.at[i][i]);
  const hx_square wa = product(&w, a, false);
  *a = product(&wa, &w, true);
  const hx_square vectors = hx_diagonalize(a);
  return product(&vectors, &w, false);
}
