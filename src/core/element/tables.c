#include "core/element/tables.h"

#include <math.h>
#include <stdbool.h>

typedef struct {
  double value, slope;
} legendre_value;

// P_n(x) and P_n'(x), by the three-term recurrence.
static legendre_value legendre(int n, double x) {
  legendre_value p = {1, 0};
  double before = 0;
  for (int k = 0; k < n; k++) {
    const double next = fma((2 * k + 1) * x, p.value, -(k * before)) / (k + 1);
    p.slope = fma(x, p.slope, (k + 1) * p.value);
    before = p.value;
    p.value = next;
  }
  return p;
}

static double legendre_or_slope(int n, bool slope, double x) {
  const legendre_value p = legendre(n, x);
  return slope ? p.slope : p.value;
}

// The `count` roots of P_n or of P_n', ascending. A scan brackets the negative ones, bisection closes each
// bracket to adjacent doubles, and symmetry gives the rest. No cosine is needed for a first guess.
static void find_roots(int n, bool slope, int count, double *roots) {
  const int steps = 1024; // finer than the gaps between the roots of P_24
  int found = 0;
  for (int step = 0; step < steps && found < count / 2; step++) {
    double low = (double)step / steps - 1, high = (double)(step + 1) / steps - 1;
    const bool negative = legendre_or_slope(n, slope, low) < 0;
    if (negative == (legendre_or_slope(n, slope, high) < 0)) continue;
    double middle = (low + high) / 2;
    while (low < middle && middle < high) {
      *((legendre_or_slope(n, slope, middle) < 0) == negative ? &low : &high) = middle;
      middle = (low + high) / 2;
    }
    const bool lower = fabs(legendre_or_slope(n, slope, low)) < fabs(legendre_or_slope(n, slope, high));
    roots[found] = lower ? low : high;
    roots[count - 1 - found] = -roots[found];
    found++;
  }
  if (count % 2) roots[count / 2] = 0;
}

void hx_gauss(int n, double *points, double *weights) {
  find_roots(n, false, n, points);
  for (int i = 0; weights && i < n; i++) {
    const double slope = legendre(n, points[i]).slope;
    weights[i] = 2 / (fma(-points[i], points[i], 1) * (slope * slope));
  }
}

void hx_lobatto(int n, double *points, double *weights) {
  points[0] = -1;
  find_roots(n - 1, true, n - 2, points + 1);
  points[n - 1] = 1;
  for (int i = 0; weights && i < n; i++) {
    const double value = legendre(n - 1, points[i]).value;
    weights[i] = 2 / (n * (n - 1) * (value * value));
  }
}

void hx_uniform(int n, double *points) {
  for (int i = 0; i < n; i++) points[i] = (double)(2 * i - (n - 1)) / (n - 1);
}

// l_i is the product over j != i of (x - x_j) / (x_i - x_j); the product rule carries l_i' along. The
// table's second half takes j descending, so that symmetric nodes and points give exactly mirrored entries.
void hx_lagrange(int node_count, const double *nodes, int point_count, const double *points, double *values,
                 double *derivatives) {
  for (int q = 0; q < point_count; q++)
    for (int i = 0; i < node_count; i++) {
      double value = 1, derivative = 0;
      const bool descending = 2 * (q * node_count + i) >= point_count * node_count;
      for (int step = 0; step < node_count; step++) {
        const int j = descending ? node_count - 1 - step : step;
        if (j == i) continue;
        const double gap = nodes[i] - nodes[j], ratio = (points[q] - nodes[j]) / gap;
        derivative = fma(derivative, ratio, value / gap);
        value *= ratio;
      }
      if (values) values[q * node_count + i] = value + 0.0; // -0 becomes +0
      if (derivatives) derivatives[q * node_count + i] = derivative + 0.0;
    }
}
