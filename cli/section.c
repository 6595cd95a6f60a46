// Elements are cut into small cells, and those into simplices, on which the solution is taken as linear.
#include "picture.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PIXELS = 640, LEAST_PIXELS = 16 }; // along a side

typedef struct {
  double x, y, height, value; // in pixels, and above the plane
} vertex;

static double twice_area(vertex a, vertex b, double x, double y) {
  return (b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x);
}

// Pixels are at whole numbers. A little slack closes the cracks between triangles.
static void fill_triangle(const section *s, const vertex v[3]) {
  const double area = twice_area(v[0], v[1], v[2].x, v[2].y), slack = 1e-6;
  const int left = (int)fmax(0, fmin(v[0].x, fmin(v[1].x, v[2].x))),
            top = (int)fmax(0, fmin(v[0].y, fmin(v[1].y, v[2].y)));
  const int right = (int)fmin(s->width - 1, fmax(v[0].x, fmax(v[1].x, v[2].x)) + slack);
  const int bottom = (int)fmin(s->height - 1, fmax(v[0].y, fmax(v[1].y, v[2].y)) + slack);
  for (int y = top; fabs(area) > 1e-12 && y <= bottom; y++)
    for (int x = left; x <= right; x++) {
      const double a = twice_area(v[1], v[2], x, y) / area, b = twice_area(v[2], v[0], x, y) / area,
                   c = 1 - a - b;
      const double value = v[2].value + a * (v[0].value - v[2].value) + b * (v[1].value - v[2].value);
      if (a >= -slack && b >= -slack && c >= -slack && isfinite(value)) s->values[y * s->width + x] = value;
    }
}

// The plane crosses no edge of a tetrahedron, or three, or four, which in this order make a strip.
static void cut_tetrahedron(const section *s, const vertex v[4]) {
  vertex cut[4];
  int count = 0;
  for (const vertex *a = v; a < v + 4; a++)
    for (const vertex *b = v; a->height < 0 && b < v + 4; b++) {
      if (b->height < 0) continue;
      const double t = a->height / (a->height - b->height);
      cut[count++] = (vertex){a->x + t * (b->x - a->x), a->y + t * (b->y - a->y), 0,
                              a->value + t * (b->value - a->value)};
    }
  for (int first = 0; first + 3 <= count; first++) fill_triangle(s, cut + first);
}

// Each simplex is a path from the first corner to the last, along the axes in some order.
static void fill_cell(const section *s, int dimension, const vertex *corner, const int stride[3]) {
  const vertex last = corner[stride[0] + stride[1] + (dimension == 3 ? stride[2] : 0)];
  for (int i = 0; i < dimension; i++) {
    if (dimension == 2) fill_triangle(s, (vertex[]){*corner, corner[stride[i]], last});
    for (int j = 0; dimension == 3 && j < 3; j++)
      if (j != i)
        cut_tetrahedron(s, (vertex[]){*corner, corner[stride[i]], corner[stride[i] + stride[j]], last});
  }
}

typedef struct {
  int across, up, normal; // axes
  double scale;           // pixels in a unit of length
} view;

static view choose_view(const hx_mesh_info *box, section *s) {
  double size[3];
  int normal = 2;
  for (int axis = 2; axis >= 0; axis--) {
    size[axis] = box->upper[axis] - box->lower[axis];
    if (box->dimension == 3 && size[axis] < 0.999 * size[normal]) normal = axis;
  }
  view v = {normal == 0, normal == 2 ? 1 : 2, .normal = normal};
  v.scale = (double)MOST_PIXELS / fmax(size[v.across], size[v.up]);
  s->width = (int)fmax(LEAST_PIXELS, round(v.scale * size[v.across]));
  s->height = (int)fmax(LEAST_PIXELS, round(v.scale * size[v.up]));
  return v;
}

// Enough for the degree, and for cells of about ten pixels on a coarse mesh.
static int points_across(const hx_mesh_info *box, const hx_space *space) {
  hx_basis_tables tables = {0};
  hx_basis_get_tables(hx_space_basis(space), &tables);
  const double smooth = (double)MOST_PIXELS / 10 / pow((double)box->elements, 1.0 / box->dimension);
  return (int)fmin(HX_MAX_POINTS, fmax(smooth, fmax(tables.nodes, box->order + 1)) + 1);
}

section take_section(hx_context *context, const hx_mesh_info *box, hx_space *space, hx_vector *u) {
  const int d = box->dimension, n = points_across(box, space), size = n * n * (d == 3 ? n : 1),
            stride[3] = {1, n, n * n};
  const int64_t points = hx_restriction_elements(hx_space_restriction(space)) * size;
  hx_vector *first = new_view(context, u, 0, hx_space_nodes(space)),
            *coordinates = new_vector(context, HX_F64, d * points);
  hx_vector *sampled = new_vector(context, hx_vector_precision(u), points);
  require(context, hx_space_sample(space, n, first, coordinates, sampled));
  double *x = read_doubles(context, coordinates), *values = read_doubles(context, sampled);

  section s;
  const view v = choose_view(box, &s);
  s.values = allocate((int64_t)s.width * s.height, sizeof *s.values);
  for (int i = 0; i < s.width * s.height; i++) s.values[i] = -HUGE_VAL;
  const double middle = (box->lower[v.normal] + box->upper[v.normal]) / 2;
  vertex *element = allocate(size, sizeof *element);
  for (int64_t start = 0; start < points; start += size) {
    int below = 0;
    for (int l = 0; l < size; l++) {
      const double *at = x + start + l;
      element[l] = (vertex){v.scale * (at[v.across * points] - box->lower[v.across]) - 0.5,
                            v.scale * (box->upper[v.up] - at[v.up * points]) - 0.5,
                            d == 3 ? at[v.normal * points] - middle : 0, values[start + l]};
      below += element[l].height < 0;
    }
    for (int l = 0; (d == 2 || below % size) && l < size; l++)
      if (l % n < n - 1 && l / n % n < n - 1 && l / n / n < n - 1) fill_cell(&s, d, element + l, stride);
  }
  keep_largest(s.values, s.width * s.height);
  free(element);
  free(values);
  free(x);
  hx_release(sampled);
  hx_release(coordinates);
  hx_release(first);
  return s;
}
