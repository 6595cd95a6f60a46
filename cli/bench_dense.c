// Diffusion as a code with dense tables and its own D would give it: on a space, and on tetrahedra.
#include "bench.h"

#include <inttypes.h>
#include <stdlib.h>

// It takes over the references to the basis and to the factors, which are a symmetric D's.
static hx_operator *diffusion_of(hx_context *context, hx_restriction *nodes, hx_basis *gradient,
                                 hx_vector *factors) {
  const hx_operator_options options = {
      .in = {.restriction = nodes, .basis = gradient}, .factors = factors, .symmetric = true};
  hx_operator *op = NULL;
  require(context, hx_operator_create(context, &options, &op));
  hx_release(gradient);
  hx_release(factors);
  return op;
}

// ---- On a space

// The derivatives of a tensor basis, written out.
static hx_basis *dense_gradient(hx_context *context, const hx_basis_tables *t) {
  hx_dense_tables dense = {.modes = t->dimension, .points = 1, .nodes = 1};
  for (int axis = 0; axis < t->dimension; axis++) {
    dense.points *= t->points;
    dense.nodes *= t->nodes;
  }
  double *tables = allocate((int64_t)dense.modes * dense.points * dense.nodes, sizeof *tables),
         *next = tables;
  for (int mode = 0; mode < dense.modes; mode++)
    for (int n = 0; n < dense.points * dense.nodes; n++, next++) {
      *next = 1;
      for (int axis = 0, q = n / dense.nodes, i = n % dense.nodes; axis < t->dimension; axis++) {
        *next *= (axis == mode ? t->derivative : t->interpolation)[q % t->points * t->nodes + i % t->nodes];
        q /= t->points;
        i /= t->nodes;
      }
    }
  dense.tables = tables;
  hx_basis *basis = NULL;
  require(context, hx_basis_dense(context, &dense, &basis));
  free(tables);
  return basis;
}

// The upper triangle of (w / det) C[r] . C[s], by rows.
static hx_vector *diffusion_factors(const bench_case *c) {
  hx_context *context = c->context;
  const int d = c->dimension, planes = d * (d + 1) / 2;
  const int64_t points = hx_space_points(c->space);
  hx_vector *factors = new_vector(context, c->precision, planes * points);
  hx_vector *all = new_vector(context, c->precision, points * d * d), *cofactor[3][3] = {{NULL}};
  hx_vector *scale = new_vector(context, c->precision, points),
            *inverse = new_vector(context, c->precision, points);
  require(context, hx_space_geometry(c->space, HX_COFACTORS, all));
  require(context, hx_space_geometry(c->space, HX_MEASURE, scale));
  require(context, hx_space_geometry(c->space, HX_INVERSE_DETERMINANT, inverse));
  for (int twice = 0; twice < 2; twice++) require(context, hx_vector_multiply(scale, inverse, scale));
  for (int n = 0; n < d * d; n++) cofactor[n / d][n % d] = new_part(context, all, n, d * d);
  for (int r = 0, next = 0; r < d; r++)
    for (int s = r; s < d; s++) {
      hx_vector *plane = new_part(context, factors, next++, planes);
      require(context, hx_step_product(d, cofactor[r], cofactor[s], plane));
      require(context, hx_vector_multiply(plane, scale, plane));
      hx_release(plane);
    }
  for (int n = 0; n < d * d; n++) hx_release(cofactor[n / d][n % d]);
  hx_release(inverse);
  hx_release(scale);
  hx_release(all);
  return factors;
}

hx_operator *dense_diffusion(const bench_case *c) {
  hx_basis_tables tables;
  require(c->context, hx_basis_get_tables(hx_space_basis(c->space), &tables));
  return diffusion_of(c->context, hx_space_restriction(c->space), dense_gradient(c->context, &tables),
                      diffusion_factors(c));
}

// ---- On tetrahedra

static int tetrahedron_nodes(int degree) { return (degree + 1) * (degree + 2) * (degree + 3) / 6; }

// Those of the symmetric rules that are exact to twice the degree, and then about as many for each node.
static int tetrahedron_points(int degree) {
  static const int points[] = {4, 14, 24, 46, 81};
  return degree <= 5 ? points[degree - 1] : 3 * tetrahedron_nodes(degree) / 2;
}

// Each cell of a box is six tetrahedra, one for each order of the axes: it holds the cell's nodes whose
// coordinates descend in that order. The nodes are numbered x fastest.
static hx_restriction *cut_box(bench_case *c) {
  static const int orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
  const int p = c->degree, nodes = tetrahedron_nodes(p);
  const hx_box_options box = box_near((double)c->requested_dofs, 3, p, 1);
  const int64_t *n = box.cells, step[3] = {1, n[0] * p + 1, (n[0] * p + 1) * (n[1] * p + 1)};
  c->elements = 6 * n[0] * n[1] * n[2];
  if (c->elements > INT32_MAX / nodes)
    refuse("%" PRId64 " tetrahedra of %d nodes pass the limit of 2^31 - 1 offsets", c->elements, nodes);
  int32_t *offsets = allocate(c->elements * nodes, sizeof *offsets), *next = offsets;
  for (int64_t e = 0; e < c->elements; e++) {
    const int64_t cell = e / 6;
    const int64_t corner = p * (cell % n[0] + cell / n[0] % n[1] * step[1] + cell / n[0] / n[1] * step[2]);
    const int *axis = orders[e % 6];
    for (int i = 0; i <= p; i++)
      for (int j = 0; j <= i; j++)
        for (int k = 0; k <= j; k++)
          *next++ = (int32_t)(corner + i * step[axis[0]] + j * step[axis[1]] + k * step[axis[2]]);
  }
  const hx_restriction_options options = {
      .elements = c->elements, .element_nodes = nodes, .offsets = offsets};
  hx_restriction *restriction = NULL;
  require(c->context, hx_restriction_create(c->context, &options, &restriction));
  free(offsets);
  return restriction;
}

static hx_basis *random_gradient(hx_context *context, int points, int nodes) {
  hx_vector *data = new_vector(context, HX_F64, (int64_t)3 * points * nodes);
  require(context, hx_vector_randomize(data, points, nodes, OTHER_SEED + 1));
  double *tables = read_doubles(context, data);
  hx_basis *basis = NULL;
  require(context, hx_basis_dense(context, &(hx_dense_tables){3, points, nodes, tables}, &basis));
  free(tables);
  hx_release(data);
  return basis;
}

// The input, the output and D. The tables and D hold test data, which changes no instruction or byte moved.
void set_up_tetrahedra(bench_case *c) {
  const int points = tetrahedron_points(c->degree);
  hx_basis *basis = random_gradient(c->context, points, tetrahedron_nodes(c->degree));
  make_shared_vectors(c, hold(c, cut_box(c)));
  hx_vector *factors = new_vector(c->context, c->precision, 6 * c->elements * points);
  require(c->context, hx_vector_randomize(factors, c->elements, points, OTHER_SEED));
  c->entries += (double)hx_vector_length(factors);
  c->op = hold(c, diffusion_of(c->context, c->nodes, basis, factors));
}
