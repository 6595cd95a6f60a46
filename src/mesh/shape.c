#include "mesh/shape.h"

#include "core/element/tables.h"

#include <math.h>

// Interpolates linearly between the two ends of each axis in the mask, at the node with these indices.
static double blend(int dimension, int order, const double *x, const int index[3], int mask) {
  double sum = 0;
  for (int ends = 0; ends < 1 << dimension; ends++) {
    if (ends & ~mask) continue;
    double weight = 1;
    int node = 0;
    for (int a = dimension - 1; a >= 0; a--) {
      const bool blended = mask >> a & 1, high = ends >> a & 1;
      if (blended) weight *= (double)(high ? index[a] : order - index[a]) / order;
      node = node * (order + 1) + (blended ? high * order : index[a]);
    }
    sum += weight * (x[node] - x[0]);
  }
  return sum;
}

void hx_shape_complete(int dimension, int order, double *x) {
  const int n = order + 1, all = (1 << dimension) - 1;
  for (int node = 0; node < hx_power(n, dimension); node++) {
    const int index[3] = {node % n, node / n % n, node / (n * n)};
    if ((index[0] % order != 0) + (index[1] % order != 0) + (index[2] % order != 0) < 2) continue;
    double sum = (1 - dimension) * blend(dimension, order, x, index, all);
    for (int a = 0; a < dimension; a++) sum += blend(dimension, order, x, index, all ^ 1 << a);
    x[node] = x[0] + sum;
  }
}

void hx_shape_mirror(int dimension, int order, double *x) {
  for (int row = 0; row < hx_power(order + 1, dimension - 1); row++, x += order + 1)
    for (int i = 0; 2 * i < order; i++) {
      const double kept = x[i];
      x[i] = x[order - i];
      x[order - i] = kept;
    }
}

// The scratch is [array][point]: the Jacobian's nine entries, the nodes, and two stages of a contraction.
enum { NODES = 9, STAGES = 10, ARRAYS = 12 };

bool hx_shape_sampler_init(hx_report *report, int dimension, int order, hx_spacing spacing,
                           hx_shape_sampler *sampler) {
  *sampler = (hx_shape_sampler){.dimension = dimension, .nodes = order + 1, .points = 2 * order + 1};
  double nodes[HX_MAX_NODES], points[2 * HX_MAX_NODES];
  if (spacing == HX_SPACING_UNIFORM) hx_uniform(sampler->nodes, nodes);
  else hx_lobatto(sampler->nodes, nodes, NULL);
  hx_lobatto(sampler->points, points, NULL);
  hx_lagrange(sampler->nodes, nodes, sampler->points, points, sampler->value, sampler->slope);
  const int64_t count = hx_power(sampler->points, dimension);
  sampler->scratch = hx_allocate(report, ARRAYS * count, sizeof(double));
  if (!sampler->scratch) return false;
  for (int a = dimension; a < 3; a++) // lower dimensions are padded with the identity
    for (int q = 0; q < count; q++) sampler->scratch[(3 * a + a) * count + q] = 1;
  return true;
}

// out[q][rest] = sum_l table[q][l] in[rest][l]. After one for each axis, the axes are in order again.
static void contract(const hx_shape_sampler *s, const double *table, int rest, const double *in,
                     double *out) {
  for (int q = 0; q < s->points; q++)
    for (int r = 0; r < rest; r++) {
      double sum = 0;
      for (int l = 0; l < s->nodes; l++) sum += table[q * s->nodes + l] * in[r * s->nodes + l];
      *out++ = sum;
    }
}

static void sample_jacobian(const hx_shape_sampler *s, const double *x, int64_t stride) {
  const int d = s->dimension;
  const int64_t count = hx_power(s->points, d);
  double *nodes = s->scratch + NODES * count;
  for (int i = 0; i < d; i++, x += stride) {
    for (int l = 0; l < hx_power(s->nodes, d); l++) nodes[l] = x[l] - x[0];
    for (int r = 0; r < d; r++) {
      const double *in = nodes;
      for (int a = 0; a < d; a++) {
        double *out = s->scratch + (a == d - 1 ? 3 * i + r : STAGES + a) * count;
        contract(s, a == r ? s->slope : s->value, hx_power(s->points, a) * hx_power(s->nodes, d - 1 - a), in,
                 out);
        in = out;
      }
    }
  }
}

static bool is_inside(int dimension, int points, int q) {
  const int index[3] = {q % points, q / points % points, q / (points * points)};
  return hx_surface_slot(dimension, points, index) < 0;
}

int hx_shape_sign(const hx_shape_sampler *s, const double *x, int64_t stride) {
  sample_jacobian(s, x, stride);
  const int count = hx_power(s->points, s->dimension);
  double *det = s->scratch + (int64_t)STAGES * count;
  for (int q = 0; q < count; q++) {
    double j[9];
    for (int k = 0; k < 9; k++) j[k] = s->scratch[k * count + q];
    det[q] = j[0] * (j[4] * j[8] - j[5] * j[7]) - j[1] * (j[3] * j[8] - j[5] * j[6]) +
             j[2] * (j[3] * j[7] - j[4] * j[6]);
  }
  const double middle = det[count / 2];
  if (!isnormal(middle)) return 0;
  const double rounding = 1e-8; // what the digits of a file may leave of a zero
  for (int q = 0; q < count; q++) {
    const double ratio = det[q] / middle;
    if (!isfinite(ratio) || ratio < -rounding || (ratio <= 0 && is_inside(s->dimension, s->points, q)))
      return 0;
  }
  return middle > 0 ? 1 : -1;
}
