// du = v . grad u on curved elements, in both forms: from a space, and from a Nek-style code's arrays.
#include "example.h"

#include <string.h>

enum { ELEMENTS = 8, N = 6, POINTS = ELEMENTS * N * N * N };

static double xyz[3][POINTS], field[POINTS], from_space[POINTS], from_arrays[POINTS];
static double derivative[N][N], cofactors[3][3][POINTS];

// The caller supplies the geometry: ten more arrays to read.
static void convect_with_arrays(hx_space *space, hx_vector *const v[3], const hx_vector *u, hx_vector *du) {
  hx_basis_tables tables;
  check(hx_basis_get_tables(hx_space_basis(space), &tables));
  for (int i = 0; i < N; i++)
    for (int l = 0; l < N; l++) derivative[l][i] = tables.collocated_derivative[i * N + l]; // column-major

  hx_vector *d = borrow((double *)derivative, N * N), *jacinv = new_vector(POINTS);
  hx_vector *all_cofactors = borrow((double *)cofactors, 9 * POINTS), *cofactor[9];
  check(hx_space_geometry(space, HX_COFACTORS, all_cofactors));
  check(hx_space_geometry(space, HX_INVERSE_DETERMINANT, jacinv));

  hx_convect_arrays arrays = {.elements = ELEMENTS,
                              .n = N,
                              .derivative = {d, d, d},
                              .velocity = {v[0], v[1], v[2]},
                              .inverse_determinant = jacinv};
  for (int r = 0; r < 3; r++)
    for (int i = 0; i < 3; i++) arrays.cofactor[r][i] = cofactor[3 * r + i] = borrow(cofactors[r][i], POINTS);
  check(hx_convect(&arrays, u, du));

  for (int k = 0; k < 9; k++) hx_release(cofactor[k]);
  release_all((void *[]){d, jacinv, all_cofactors, NULL});
}

int main(void) {
  check(hx_context_create(NULL, &context));
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  check(hx_mesh_box(context, &(hx_box_options){.cells = {2, 2, 2}, .order = 2, .warp = 0.5}, &mesh));
  check(hx_space_create(mesh, &(hx_space_options){.degree = N - 1, .quadrature = HX_LOBATTO}, &space));

  // With u = x y and v = (y, z, x), du = y^2 + z x.
  hx_vector *coordinates = borrow((double *)xyz, 3 * POINTS);
  check(hx_space_geometry(space, HX_POINT_COORDINATES, coordinates));
  const double *x = xyz[0], *y = xyz[1], *z = xyz[2];
  for (int i = 0; i < POINTS; i++) field[i] = x[i] * y[i];
  hx_vector *v[3] = {borrow(xyz[1], POINTS), borrow(xyz[2], POINTS), borrow(xyz[0], POINTS)};
  hx_vector *u = borrow(field, POINTS), *du = borrow(from_space, POINTS);

  check(hx_space_convect(space, v, 1, &u, &du));
  for (int i = 0; i < POINTS; i++) expect_near(from_space[i], y[i] * y[i] + z[i] * x[i], 1e-12);

  check(hx_vector_rebind(du, HX_HOST, from_arrays));
  convect_with_arrays(space, v, u, du);
  const bool same = memcmp(from_space, from_arrays, sizeof from_space) == 0;
  printf("%s: the two forms %s\n", hx_context_backend(context), same ? "have the same bits" : "differ");

  release_all((void *[]){coordinates, v[0], v[1], v[2], u, du, space, mesh, context, NULL});
  return same ? 0 : EXIT_FAILURE;
}
