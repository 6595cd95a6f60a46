#include "mesh/shape.h"

#include "core/element/tables.h"
#include "core/runtime/context.h"
#include "core/runtime/threads.h"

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

void hx_shape_nodes(hx_spacing spacing, int count, double *nodes) {
  if (spacing == HX_SPACING_UNIFORM) hx_uniform(count, nodes);
  else hx_lobatto(count, nodes, NULL);
}

// ---- The sign of the determinant

typedef struct {
  const hx_geometry *geometry;
  int nodes, points; // per direction
  double value[2 * HX_MAX_NODES * HX_MAX_NODES], slope[2 * HX_MAX_NODES * HX_MAX_NODES];
  double least_thickness;
  int8_t *signs;
} sampler;

// The scratch is [array][point]: the Jacobian's nine entries, the nodes, and two stages of a contraction.
enum { NODES = 9, STAGES = 10, ARRAYS = 12 };

// out[outer][q][inner] = sum_l table[q][l] in[outer][l][inner]. Four sums at a time keep the processor busy.
static void contract(const sampler *s, const double *table, int outer, int inner, const double *in,
                     double *out) {
  enum { AT_ONCE = 4 };
  for (int o = 0; o < outer; o++, in += s->nodes * inner)
    for (const double *row = table; row < table + s->points * s->nodes; row += s->nodes) {
      int i = 0;
      for (; i + AT_ONCE <= inner; i += AT_ONCE) {
        double sums[AT_ONCE] = {0};
        for (int l = 0; l < s->nodes; l++)
#pragma GCC unroll 4
          for (int k = 0; k < AT_ONCE; k++) sums[k] += row[l] * in[l * inner + i + k];
        for (int k = 0; k < AT_ONCE; k++) *out++ = sums[k];
      }
      for (; i < inner; i++) {
        double sum = 0;
        for (int l = 0; l < s->nodes; l++) sum += row[l] * in[l * inner + i];
        *out++ = sum;
      }
    }
}

static void sample_jacobian(const sampler *s, int64_t element, double *scratch) {
  const int d = s->geometry->dimension, size = hx_power(s->nodes, d);
  const int64_t count = hx_power(s->points, d);
  double *nodes = scratch + NODES * count;
  for (int i = 0; i < d; i++) {
    const double *x = s->geometry->coordinates + (i * s->geometry->elements + element) * size;
    for (int l = 0; l < size; l++) nodes[l] = x[l] - x[0];
    for (int r = 0; r < d; r++) {
      const double *in = nodes;
      for (int a = 0; a < d; a++) {
        double *out = scratch + (a == d - 1 ? 3 * i + r : STAGES + a) * count;
        contract(s, a == r ? s->slope : s->value, hx_power(s->nodes, d - 1 - a), hx_power(s->points, a), in,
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

// About the least width of a cell over its greatest, from a Jacobian whose entries are `stride` apart.
static double thickness_of(int dimension, const double *jacobian, int stride, double det) {
  double sine = fabs(det), shortest = HUGE_VAL, longest = 0;
  for (const double *x = jacobian; x < jacobian + dimension * stride; x += stride) {
    const double length = fabs(x[0]) + fabs(x[3 * stride]) + fabs(x[6 * stride]);
    sine /= length;
    shortest = length < shortest ? length : shortest;
    longest = length > longest ? length : longest;
  }
  return sine * shortest / longest;
}

static int8_t sign_of(const sampler *s, int64_t element, double *scratch) {
  sample_jacobian(s, element, scratch);
  const int d = s->geometry->dimension, count = hx_power(s->points, d);
  double *det = scratch + (int64_t)STAGES * count;
  for (int q = 0; q < count; q++) {
    const double *x = scratch + q, *y = x + 3 * count, *z = y + 3 * count;
    const int r = 0, t = count, u = 2 * count;
    det[q] = x[r] * (y[t] * z[u] - y[u] * z[t]) - x[t] * (y[r] * z[u] - y[u] * z[r]) +
             x[u] * (y[r] * z[t] - y[t] * z[r]);
  }
  const double middle = det[count / 2];
  if (!isnormal(middle) || thickness_of(d, scratch + count / 2, count, middle) < s->least_thickness) return 0;
  const double rounding = 1e-8; // what the digits of a file may leave of a zero
  for (int q = 0; q < count; q++) {
    const double ratio = det[q] / middle;
    if (!isfinite(ratio) || ratio < -rounding || (ratio <= 0 && is_inside(d, s->points, q))) return 0;
  }
  return middle > 0 ? 1 : -1;
}

static void find_signs(const void *job, hx_part part) {
  const sampler *s = job;
  const int count = hx_power(s->points, s->geometry->dimension);
  double *scratch = part.scratch;
  for (int a = s->geometry->dimension; a < 3; a++) // lower dimensions are padded with the identity
    for (int q = 0; q < count; q++) scratch[(3 * a + a) * count + q] = 1;
  for (int64_t e = part.first; e < part.end; e++) s->signs[e] = sign_of(s, e, scratch);
}

int8_t *hx_shape_signs(hx_context *context, const hx_geometry *geometry, hx_spacing spacing,
                       double least_thickness) {
  sampler s = {.geometry = geometry,
               .least_thickness = least_thickness,
               .nodes = geometry->order + 1,
               .points = 2 * geometry->order + 1};
  double nodes[HX_MAX_NODES], points[2 * HX_MAX_NODES];
  hx_shape_nodes(spacing, s.nodes, nodes);
  hx_lobatto(s.points, points, NULL);
  hx_lagrange(s.nodes, nodes, s.points, points, s.value, s.slope);
  s.signs = hx_allocate(&context->report, geometry->elements, sizeof *s.signs);
  const int64_t count = hx_power(s.points, geometry->dimension);
  const hx_loop loop = {
      .items = geometry->elements, .weight = count, .scratch_bytes = ARRAYS * sizeof(double) * count};
  if (s.signs) hx_host_run(context, loop, find_signs, &s);
  if (hx_ok(&context->report)) return s.signs;
  hx_free(s.signs);
  return NULL;
}
