// A space's diffusion operator as a code with dense tables and its own D would give it.
#include "bench.h"

#include <stdlib.h>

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
  hx_vector *factors = diffusion_factors(c);
  const hx_operator_options options = {
      .in = {.restriction = hx_space_restriction(c->space), .basis = dense_gradient(c->context, &tables)},
      .factors = factors,
      .symmetric = true};
  hx_operator *op = NULL;
  require(c->context, hx_operator_create(c->context, &options, &op));
  hx_release(options.in.basis);
  hx_release(factors);
  return op;
}
